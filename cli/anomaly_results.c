/* The table of scores, and the list of anomalous blocks. */
#include "cli/anomaly.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_EVENTS_SAID = 10
};

static int compare_events(const void *first, const void *second) {
    const event *a = first, *b = second;
    int64_t difference =
        a->first_step != b->first_step ? a->first_step - b->first_step : a->block - b->block;
    return (difference > 0) - (difference < 0);
}

event *list_events(const score_table *table, int64_t *count) {
    event *events = calloc((size_t)table->blocks, sizeof *events);
    *count = 0;
    for (int64_t block = 0; events && block < table->blocks; block++) {
        event found = {.block = block};
        for (int64_t step = table->steps - 1; step >= 0; step--)
            if (scores_at(table, step, block)->anomalous)
                found = (event){block, step, found.steps + 1};
        if (found.steps > 0)
            events[(*count)++] = found;
    }
    if (events)
        qsort(events, (size_t)*count, sizeof *events, compare_events);
    return events;
}

#define APPEND(text, size, ...) snprintf((text) + strlen(text), (size)-strlen(text), __VA_ARGS__)

/* A name of over 40 bytes is cut before a whole character. */
static int shown_length(const char *name) {
    int length = (int)strnlen(name, 40);
    while (length > 0 && (name[length] & 0xC0) == 0x80)
        length--;
    return length;
}

void describe_event(const score_table *table, event which, char *text, size_t size) {
    const gvn_block_scores *first = scores_at(table, which.first_step, which.block);
    snprintf(text, size, "block %" PRId64 " at ", which.block);
    for (int axis = 0; axis < table->axes; axis++)
        APPEND(text, size, "%s%" PRId64, axis == 0 ? "(" : ", ", first->origin[axis]);
    APPEND(text, size, "): %" PRId64 " step%s from step %" PRId64, which.steps,
           which.steps == 1 ? "" : "s", which.first_step);
    const int32_t *drivers = higher_score(first)->drivers;
    const char *opening =
        table->variables.named ? ", first driven by " : ", first driven by variables ";
    for (int i = 0; i < GVN_DRIVERS && drivers[i] >= 0; i++) {
        const char *name = table->variables.names[drivers[i]];
        APPEND(text, size, "%s%.*s", i == 0 ? opening : ", ", shown_length(name), name);
    }
}

static void print_scores(FILE *file, const void *subject) {
    const score_table *table = subject;
    fputs("step,block,spatial,temporal,anomalous", file);
    for (int axis = 0; axis < table->axes; axis++)
        fprintf(file, ",origin_%d", axis);
    for (int i = 0; i < GVN_DRIVERS; i++)
        fprintf(file, ",variable_%d", i + 1);
    for (int64_t row = 0; row < table->steps * table->blocks; row++) {
        const gvn_block_scores *scores = &table->scores[row];
        fprintf(file, "\n%" PRId64 ",%" PRId64 ",%.9f,%.9f,%d", row / table->blocks,
                row % table->blocks, scores->spatial.value, scores->temporal.value,
                scores->anomalous);
        for (int axis = 0; axis < table->axes; axis++)
            fprintf(file, ",%" PRId64, scores->origin[axis]);
        for (int i = 0; i < GVN_DRIVERS; i++) {
            int32_t driver = higher_score(scores)->drivers[i];
            fputc(',', file);
            print_csv_text(file, driver < 0 ? "" : table->variables.names[driver]);
        }
    }
    fputc('\n', file);
}

static gvn_status write_matrix(invocation *call, const score_table *table) {
    gvn_array matrix =
        gvn_matrix(NULL, GVN_FLOAT64, table->steps * table->blocks, 5 + table->axes + GVN_DRIVERS);
    TRY(invocation_allocate(call, &matrix));
    double *cell = matrix.data;
    for (int64_t step = 0; step < table->steps; step++)
        for (int64_t block = 0; block < table->blocks; block++) {
            const gvn_block_scores *scores = scores_at(table, step, block);
            *cell++ = (double)step;
            *cell++ = (double)block;
            *cell++ = scores->spatial.value;
            *cell++ = scores->temporal.value;
            *cell++ = scores->anomalous;
            for (int axis = 0; axis < table->axes; axis++)
                *cell++ = (double)scores->origin[axis];
            for (int i = 0; i < GVN_DRIVERS; i++)
                *cell++ = higher_score(scores)->drivers[i];
        }
    gvn_status status = invocation_write(call, &matrix);
    free(matrix.data);
    return status;
}

gvn_status write_scores(invocation *call, const score_table *table) {
    if (!gvn_output_takes_text(call->output))
        return write_matrix(call, table);
    return write_printed(call, call->output, print_scores, table);
}

static void add_event(cJSON *list, const score_table *table, event which) {
    const gvn_block_scores *first = scores_at(table, which.first_step, which.block);
    cJSON *item = json_append_object(list);
    cJSON_AddNumberToObject(item, "block", (double)which.block);
    cJSON *origin = cJSON_AddArrayToObject(item, "origin");
    for (int axis = 0; axis < table->axes; axis++)
        cJSON_AddItemToArray(origin, cJSON_CreateNumber((double)first->origin[axis]));
    cJSON_AddNumberToObject(item, "first_step", (double)which.first_step);
    cJSON_AddNumberToObject(item, "steps", (double)which.steps);
    cJSON *names = cJSON_AddArrayToObject(item, "variables");
    const int32_t *drivers = higher_score(first)->drivers;
    for (int i = 0; i < GVN_DRIVERS && drivers[i] >= 0; i++)
        cJSON_AddItemToArray(names, cJSON_CreateString(table->variables.names[drivers[i]]));
}

void report_events(invocation *call, const score_table *table, const event *events, int64_t count) {
    cJSON *list = cJSON_AddArrayToObject(call->results, "anomalies");
    say(call, "flagged  %" PRId64 " of %" PRId64 " blocks, at a threshold of %g\n", count,
        table->blocks, table->threshold);
    for (int64_t i = 0; i < count; i++) {
        add_event(list, table, events[i]);
        if (i >= MOST_EVENTS_SAID)
            continue;
        char text[EVENT_BYTES];
        describe_event(table, events[i], text, sizeof text);
        say(call, "         %s\n", text);
    }
    if (count > MOST_EVENTS_SAID)
        say(call, "         and %" PRId64 " more\n", count - MOST_EVENTS_SAID);
}
