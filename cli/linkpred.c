/* gravane linkpred */
#include "cli/embed_options.h"

#include <inttypes.h>
#include <stdlib.h>

#define USUAL_HOLDOUT 0.2
#define USUAL_TOP 10

static double holdout = NAN;
static int64_t top;
static const char *output_path;

static const option options[] = {
    {"holdout", "SHARE", OPTION_NUMBER, &holdout,
     .help = "the share of the edges to test on (default 0.2)"},
    {"top", "K", OPTION_COUNT, &top, .help = "new links for each vertex, with -o (default 10)"},
    {"output", "FILE", OPTION_TEXT, &output_path, "the new links: .csv or .csv.gz", 'o'},
    {0},
};

static gvn_status test(invocation *call, training *self) {
    gvn_link_test result;
    TRY(gvn_links_test(call->context, self->graph, isnan(holdout) ? USUAL_HOLDOUT : holdout,
                       &self->options, &self->rows, &result, &call->error));
    invocation_record(call, call->context);
    invocation_enter(call, PHASE_COMPUTE);
    self->summary = result.summary;
    training_report(call, self);
    cJSON_AddNumberToObject(call->results, "auc", result.auc);
    cJSON_AddNumberToObject(call->results, "train_edges", (double)result.train_edges);
    cJSON_AddNumberToObject(call->results, "test_edges", (double)result.test_edges);
    say(call, "AUC      %.4f on %" PRId64 " held-out edges, after training on %" PRId64 "\n",
        result.auc, result.test_edges, result.train_edges);
    return GVN_OK;
}

/* The library's results, and the table that is made of them. */
typedef struct links {
    gvn_array targets, scores, ends, values;
} links;

static gvn_status tabulate(invocation *call, links *found) {
    const int64_t count = found->targets.shape[0], each = found->targets.shape[1];
    found->ends = gvn_matrix(NULL, GVN_INT32, count * each, 2);
    found->values = gvn_matrix(NULL, GVN_FLOAT32, count * each, 2);
    TRY(invocation_allocate(call, &found->ends));
    TRY(invocation_allocate(call, &found->values));
    const int32_t *targets = found->targets.data;
    int32_t *ends = found->ends.data;
    float *values = found->values.data;
    int64_t rows = 0;
    for (int64_t at = 0; at < count * each; at++) {
        if (targets[at] < 0)
            continue;
        ends[2 * rows] = (int32_t)(at / each);
        ends[2 * rows + 1] = targets[at];
        values[2 * rows] = (float)(at % each + 1);
        values[2 * rows++ + 1] = ((const float *)found->scores.data)[at];
    }
    found->ends.shape[0] = found->values.shape[0] = rows;
    return GVN_OK;
}

static gvn_status predict(invocation *call, training *self, links *found) {
    const int64_t count = self->rows.shape[0], wanted = top ? top : USUAL_TOP;
    found->targets = gvn_matrix(NULL, GVN_INT32, count, wanted < count ? wanted : count);
    found->scores = found->targets;
    found->scores.type = GVN_FLOAT32;
    TRY(invocation_allocate(call, &found->targets));
    TRY(invocation_allocate(call, &found->scores));
    TRY(training_run(call, self));
    TRY(gvn_links_predict(call->context, self->graph, &self->rows, &found->targets, &found->scores,
                          &call->error));
    invocation_record(call, call->context);
    TRY(tabulate(call, found));
    gvn_rows rows = GVN_ROWS_INIT;
    rows.graph = self->graph;
    rows.vertices = found->ends;
    rows.values = found->values;
    rows.header = "source,target,rank,score";
    TRY(invocation_write_rows(call, &rows));
    training_report(call, self);
    cJSON_AddNumberToObject(call->results, "links", (double)rows.values.shape[0]);
    say(call, "output   %s, %" PRId64 " new links\n", call->output_path, rows.values.shape[0]);
    return GVN_OK;
}

static gvn_status run(invocation *call) {
    if (top && !output_path)
        return FAIL(&call->error, GVN_ERROR_ARGUMENT, "--top needs -o FILE for the links");
    if (output_path && !isnan(holdout))
        return FAIL(&call->error, GVN_ERROR_ARGUMENT,
                    "give either --holdout or -o: new links are learnt from all the edges");
    call->output_path = output_path;
    if (output_path)
        TRY(gvn_output_open_as(output_path, GVN_OUTPUT_CSV, &call->output, &call->error));
    training self = {0};
    links found = {0};
    gvn_status status = training_prepare(call, &self);
    if (status == GVN_OK)
        status = output_path ? predict(call, &self, &found) : test(call, &self);
    if (status == GVN_OK)
        say_times(call);
    free(found.targets.data);
    free(found.scores.data);
    free(found.ends.data);
    free(found.values.data);
    training_release(&self);
    return status;
}

const command linkpred_command = {
    .name = "linkpred",
    .summary = "test how well a graph's links can be predicted, or list new ones",
    .usage = "GRAPH [--top K -o FILE] [options]",
    .details =
        "Holds out some edges, embeds the rest, and gives the AUC: the chance that a held-out\n"
        "edge scores above a random pair that is no edge. A score is a dot product.\n"
        "\n"
        "With -o it embeds the whole graph, and lists each vertex's best new links as\n"
        "source,target,rank,score. With --bipartite, only pairs across the two sides count.\n",
    .example = "gravane linkpred ratings.csv --bipartite --top 5 -o suggestions.csv",
    .options = options,
    .shared_options = embed_options,
    .fewest_operands = 1,
    .most_operands = 1,
    .needs_context = true,
    .reads_graph = true,
    .run = run,
};
