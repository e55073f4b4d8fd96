/* The scores of a whole run of `gravane anomaly`, and the forms that they are written in. */
#ifndef GRAVANE_CLI_ANOMALY_H
#define GRAVANE_CLI_ANOMALY_H

#include "cli/text_files.h"
#include "cli/variables.h"

typedef struct score_table {
    int64_t steps, blocks;
    int axes;
    double threshold;
    gvn_block_scores *scores; /* For each step, each block. */
    variables variables;
} score_table;

static inline const gvn_block_scores *scores_at(const score_table *table, int64_t step,
                                                int64_t block) {
    return &table->scores[step * table->blocks + block];
}

static inline const gvn_score *higher_score(const gvn_block_scores *scores) {
    return scores->temporal.value > scores->spatial.value ? &scores->temporal : &scores->spatial;
}

/* A block that was ever anomalous. */
typedef struct event {
    int64_t block, first_step, steps;
} event;

/* Lists them by their first step, for free(); NULL if memory ran out. */
event *list_events(const score_table *table, int64_t *count);

/* The room that a description needs. */
#define EVENT_BYTES 400

/* Says in one line where and when it was, and what drove it. */
void describe_event(const score_table *table, event which, char *text, size_t size);

/* Writes -o, as CSV or as a matrix of the same columns. */
gvn_status write_scores(invocation *call, const score_table *table);

/* Adds the events to the results and the summary. */
void report_events(invocation *call, const score_table *table, const event *events, int64_t count);

typedef struct score_plot {
    const score_table *table;
    const event *events;
    int64_t event_count;
} score_plot;

/* Prints a score_plot as SVG. */
text_printer print_score_plot;

#endif
