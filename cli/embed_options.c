#include "cli/embed_options.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

static gvn_embed_options given = GVN_EMBED_OPTIONS_INIT;
static int64_t dimension = 128, negatives = 3, levels;
static int preset = 1;

static const struct {
    const char *name;
    gvn_embed_preset value;
} presets[] = {{"fast", GVN_EMBED_FAST}, {"normal", GVN_EMBED_NORMAL}, {"slow", GVN_EMBED_SLOW}};

const option embed_options[] = {
    {"dim", "D", OPTION_COUNT, &dimension, .help = "numbers for each vertex (default 128)"},
    {"preset", "fast|normal|slow", OPTION_CHOICE, &preset,
     .help = "time against quality; it sets the next five (default normal)"},
    {"epochs", "E", OPTION_NUMBER, &given.epochs,
     .help = "positives for each vertex, summed over the levels"},
    {"rate", "R", OPTION_NUMBER, &given.rate, .help = "learning rate at the start of each level"},
    {"levels", "N", OPTION_COUNT, &levels, .help = "the most levels; 1 for no coarsening"},
    {"smoothing", "P", OPTION_NUMBER, &given.smoothing,
     .help = "share of the epochs that is spread evenly over the levels"},
    {"walk", "P", OPTION_NUMBER, &given.walk,
     .help = "chance that the walk to a positive goes on; 0 for neighbours"},
    {"negatives", "N", OPTION_COUNT, &negatives, .help = "for each positive (default 3)"},
    {0},
};

static int at_most_int(int64_t count) {
    return count < INT_MAX ? (int)count : INT_MAX;
}

gvn_status training_prepare(invocation *call, training *self) {
    TRY(graph_input_read(call, GVN_GRAPH_SIMPLE, &self->graph));
    self->options = given;
    self->options.preset = presets[preset].value;
    self->options.negatives = at_most_int(negatives);
    self->options.levels = at_most_int(levels);
    self->options.seed = call->seed;
    gvn_embed_defaults(self->graph, &self->options);
    self->rows = gvn_matrix(NULL, GVN_FLOAT32, gvn_graph_vertex_count(self->graph), dimension);
    return invocation_allocate(call, &self->rows);
}

gvn_status training_run(invocation *call, training *self) {
    TRY(gvn_embed(call->context, self->graph, &self->options, &self->rows, &self->summary,
                  &call->error));
    invocation_record(call, call->context);
    return GVN_OK;
}

void training_report(invocation *call, const training *self) {
    const gvn_embed_options *used = &self->options;
    const gvn_embed_summary *summary = &self->summary;
    cJSON_AddNumberToObject(call->results, "dimension", (double)dimension);
    cJSON_AddStringToObject(call->results, "preset", presets[preset].name);
    cJSON_AddNumberToObject(call->results, "epochs", used->epochs);
    cJSON_AddNumberToObject(call->results, "rate", used->rate);
    cJSON_AddNumberToObject(call->results, "levels", summary->levels);
    cJSON_AddNumberToObject(call->results, "smoothing", used->smoothing);
    cJSON_AddNumberToObject(call->results, "walk", used->walk);
    cJSON_AddNumberToObject(call->results, "negatives", used->negatives);
    cJSON_AddNumberToObject(call->results, "parts", summary->parts);
    cJSON_AddNumberToObject(call->results, "samples", (double)summary->samples);
    say_graph(call, self->graph);
    say(call,
        "training --dim %" PRId64
        " --epochs %g --rate %g --levels %d --smoothing %g --walk %g --negatives %d\n",
        dimension, used->epochs, used->rate, summary->levels, used->smoothing, used->walk,
        used->negatives);
    if (summary->parts > 1)
        say(call, "         in %d parts, to keep within the memory limit\n", summary->parts);
    say_device(call);
}

void training_release(training *self) {
    free(self->rows.data);
    gvn_graph_release(self->graph);
}
