/*
 * The parts of gravane bench. They share a *run*: the JSON object of docs/bench.md, with
 * `devices`, `results` and `left_out`. It may come from a file, so any key may be absent or odd.
 */
#ifndef GRAVANE_CLI_BENCH_H
#define GRAVANE_CLI_BENCH_H

#include "bench/cases/cases.h"
#include "cli/command.h"

/* Goes up when a key of the JSON changes its meaning. */
#define BENCH_FORMAT_VERSION 1

#define BENCH_SIZES "small|medium|large"
#define BENCH_OUT_OF_TIME "the time budget ran out"

typedef struct bench_request {
    const char *filter;
    int largest; /* Among BENCH_SIZES. */
    double seconds;
} bench_request;

/* bench_worker.c: the process that times one device */

/* The chosen cases in the order that they are timed; NULL after the last. */
const case_entry *bench_case_at(const bench_request *request, size_t index);

const char *bench_size_name(int size);

/* A row with the names of a case. */
cJSON *bench_row_create(const case_entry *entry, const char *device);

/* Prints a line of JSON for the device, and then one for each case. */
gvn_status bench_work(invocation *call, const bench_request *request);

/* bench_parent.c */

/* Fills the run in `call->results`, with a worker for each device in turn. */
gvn_status bench_measure(invocation *call, const bench_request *request);

/* bench_compare.c */

/* "" or NAN where the key is absent or of another type. */
const char *json_text(const cJSON *object, const char *key);
double json_number(const cJSON *object, const char *key);

/* Makes one run in `call->results` of the files that the operands name. `filter` may be NULL. */
gvn_status bench_merge(invocation *call, const char *filter);

/* Objects by operation, in them by size, and in them references to the rows by device. */
cJSON *bench_index(const cJSON *run);

/* Sets each row beside the first device's, and each device's geometric mean. */
void bench_add_ratios(cJSON *run);

/* bench_table.c */

typedef struct bench_words {
    char text[256];
} bench_words;

/* Each is "-" for what is not a number. */
bench_words bench_seconds(double seconds);
bench_words bench_rate(double rate, const char *unit);
bench_words bench_percent(double share);
bench_words bench_ratio(const cJSON *row);

/* A device's mean ratio, and what it rests on. */
bench_words bench_mean(const cJSON *device);

/* A device's measured limits. */
bench_words bench_roofline(const cJSON *device);

/* Why a row has no time or no ratio, how it is unlike the first device's, and its fall-backs. */
bench_words bench_notes(const cJSON *row);

/* The figures of a row, as both the table and the report show them. */
enum {
    BENCH_COLUMNS = 7
};
extern const char *const bench_headings[BENCH_COLUMNS];
void bench_cells(const cJSON *row, bench_words cells[BENCH_COLUMNS]);

void bench_say_device(const invocation *call, const cJSON *device);
void bench_say_side_by_side(const invocation *call);

/* bench_report.c */

/* Prints a run as a page of HTML that needs no other file. */
void bench_print_report(FILE *file, const void *run);

#endif
