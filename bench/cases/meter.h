/* The stopwatch of a case. Every function takes NULL, which stands for a run that is not timed. */
#ifndef GRAVANE_BENCH_CASES_METER_H
#define GRAVANE_BENCH_CASES_METER_H

#include <gravane/measure.h>

/* What one run does. docs/bench.md has the rules for counting. */
typedef struct case_work {
    double count;
    const char *unit; /* Of `count`, in the plural. */
    double flops, bytes;
    gvn_type precision;
} case_work;

enum {
    CASE_MOST_RUNS = 255,
    CASE_MOST_STAGED = 4,
};

typedef struct case_meter {
    gvn_context *context;
    double patience; /* The seconds from the end of the first run after which no more start. */

    case_work work;
    char input[64]; /* In words. */
    int runs;       /* After the first. */
    double first_seconds;
    double seconds[CASE_MOST_RUNS]; /* Without transfers. */
    /* Its transfers are those of one run, and the copies before and after the runs. */
    gvn_tally tally;

    double started, warm_since, repeated_transfers;
    gvn_buffer *staged[CASE_MOST_STAGED];
    int staged_count;
} case_meter;

/* Yields the status of `call`, which it makes once, or for a meter as often as that wants. */
#define CASE_TIMED(meter, error, call)                                                             \
    ({                                                                                             \
        gvn_status timed = case_meter_start(meter, error);                                         \
        for (bool again = true; again && timed == GVN_OK;)                                         \
            timed = case_meter_lap(meter, call, &again, error);                                    \
        timed;                                                                                     \
    })

gvn_status case_meter_start(case_meter *meter, gvn_error *error);
gvn_status case_meter_lap(case_meter *meter, gvn_status status, bool *again, gvn_error *error);

/* Moves a contiguous host array to the device, until the meter is finished. */
gvn_status case_stage(case_meter *meter, gvn_array *array, gvn_error *error);

__attribute__((format(printf, 3, 4))) void case_describe(case_meter *meter, case_work work,
                                                         const char *input, ...);

/* Releases what was staged, completes the tally, and sorts `seconds`. */
void case_meter_finish(case_meter *meter);

#endif
