/*
 * A scenario is a few public calls in a straight line, and a trial is one run of it. A call that a
 * suite makes fail is made again, so a scenario needs no error paths, and always has one result.
 */
#ifndef GRAVANE_TESTS_FAULTS_TRIAL_H
#define GRAVANE_TESTS_FAULTS_TRIAL_H

#include "base/memory.h"
#include "tests/faults/inputs.h"

typedef struct trial trial;

/* A scenario's traits, as bits. */
enum {
    ON_THE_HOST = 0, /* Devices add nothing to it that other scenarios lack. */
    ON_A_DEVICE = 1,
    ON_A_LIST = 2, /* Its work can be shared out over several devices. */
    RACING = 4,    /* Threads change its result. */
    TIMED = 8,     /* It runs for as long as the clock says, and sets its own memory limit. */
};

typedef struct scenario {
    const char *name;
    void (*run)(trial *self);
    int traits;
    int variant; /* For scenarios that share their function. */
} scenario;

enum {
    MOST_ARRAYS = 96,
    MOST_FILES = 2,
};

struct trial {
    const scenario *scenario;
    gvn_context *context;
    gvn_context_options options; /* The context's. */
    char label[192];             /* For messages. */

    /* The present call. */
    const char *function;
    int call; /* From 0. */
    gvn_error *error, failure;
    /* Optional. `after` says whether the call is over, and may let it fail. */
    void (*before)(trial *self);
    bool (*after)(trial *self, gvn_status status);

    /* The result: all arrays of the scenario, one after the other. */
    char *room;
    size_t room_bytes;
    gvn_buffer *buffer; /* If set, it is the room, as a device's memory. */
    gvn_array arrays[MOST_ARRAYS];
    size_t ends[MOST_ARRAYS + 1];
    int array_count, arrays_before_call;
    bool may_use_buffers;

    char folder[32]; /* For its outputs, and empty between trials. */
    char older_files[MOST_FILES][64];
    int older_count;
};

/* For suites */

/* Runs `test` with each scenario as its state, and then `others`. Returns how many failed. */
int test_each_scenario(const char *claim, CMUnitTestFunction test, const struct CMUnitTest *others,
                       size_t other_count, CMFixtureFunction make_inputs);
const scenario *scenario_at(size_t index);

/* A trial can be run many times. Set its context, and the options that that was opened with. */
trial *trial_create(void);
void trial_release(trial *self);
void trial_run(trial *self, const scenario *chosen);

/* Fails unless the latest runs of the two gave the same, but for rounding. */
void trial_compare(const trial *found, const trial *expected);

/* Fails unless the older files are whole, and alone but for a Gram matrix's finished blocks. */
void trial_check_folder(const trial *self);

#define TRIAL_FAIL(self, format, ...)                                                              \
    TEST_FAIL("%s, %s: " format, (self)->scenario->name, (self)->label, ##__VA_ARGS__)

/* For scenarios, in which the trial is called `self` */

/* Calls a public function, with the error added to these arguments. */
#define CALL(name, ...)                                                                            \
    for (trial_begin_call(self, #name); !trial_end_call(self, name(__VA_ARGS__, self->error));)    \
    continue
void trial_begin_call(trial *self, const char *function);
bool trial_end_call(trial *self, gvn_status status);

/* A new array of that shape, with arbitrary numbers from 0.25 to 1.25, or with integer zeros. */
#define HOST_ARRAY(type, ...) trial_array(self, type, (int64_t[]){__VA_ARGS__, 0}, false)
/* Likewise, but in the trial's buffer if it has one. */
#define ARRAY(type, ...) trial_array(self, type, (int64_t[]){__VA_ARGS__, 0}, true)
#define FLOATS(...) ARRAY(GVN_FLOAT32, __VA_ARGS__)
#define DOUBLES(...) HOST_ARRAY(GVN_FLOAT64, __VA_ARGS__)
gvn_array *trial_array(trial *self, gvn_type type, const int64_t *shape, bool anywhere);

/* A copy of a contiguous host array, as ARRAY would place it. */
gvn_array *trial_copy(trial *self, const gvn_array *source);

void trial_limit_memory(trial *self, size_t bytes);

/* Makes a file for an output to replace, and gives its path. */
const char *trial_older_file(trial *self, const char *name);

/* These add to the result. */
void note(trial *self, double value);
void note_bytes(trial *self, const void *bytes, size_t count);
void note_text(trial *self, const char *text);
void note_array(trial *self, const gvn_array *contiguous);
/* The files that have replaced the older ones, which it removes. */
void note_files(trial *self);

#endif
