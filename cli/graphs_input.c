#include "cli/graphs_input.h"
#include "cli/printable.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

gvn_graph_kernel_options kernel_flags = GVN_GRAPH_KERNEL_OPTIONS_INIT;
static gvn_graphs_read_options reading = GVN_GRAPHS_READ_OPTIONS_INIT;
static int adjacency = -1;

const option kernel_options[] = {
    {"node", "EXPR", OPTION_TEXT, &kernel_flags.node,
     .help = "base kernel on nodes, such as 'delta(element, 0.3)'"},
    {"edge", "EXPR", OPTION_TEXT, &kernel_flags.edge,
     .help = "base kernel on edges, such as 'square_exponential(length, 0.1)'"},
    {"stop", "Q", OPTION_NUMBER, &kernel_flags.stop,
     .help = "stopping probability of the walks, between 0 and 1"},
    {"lmin", "0|1", OPTION_CHOICE, &kernel_flags.lmin,
     .help = "1 leaves out the walks of no edges"},
    {"normalize", NULL, OPTION_FLAG, &kernel_flags.normalize,
     .help = "give K(x, y) / sqrt(K(x, x) K(y, y))"},
    {"tolerance", "T", OPTION_NUMBER, &kernel_flags.tolerance,
     .help = "relative residual of each pair (default 1e-6)"},
    {0},
};

const option graphs_options[] = {
    {"adjacency", "gaussian|tent", OPTION_CHOICE, &adjacency,
     .help = "join atoms by distance (default: gaussian for XYZ, tent for PDB)"},
    {"limit", "N", OPTION_COUNT, &reading.limit, .help = "use the first N graphs of each input"},
    {"id", "NAME", OPTION_TEXT, &reading.id,
     .help = "the XYZ key, SDF property or column that holds each id"},
    {"smiles", "NAME", OPTION_TEXT, &reading.smiles,
     .help = "the column that holds SMILES, if its name does not say so"},
    {"only", "FILE", OPTION_INPUT, &reading.only, .help = "keep the graphs whose ids FILE lists"},
    {"except", "FILE", OPTION_INPUT, &reading.except, .help = "leave those out"},
    {"skip-invalid", NULL, OPTION_FLAG, &reading.skip_invalid,
     .help = "leave out, and list, the molecules that cannot be read"},
    {0},
};

/* Even under --quiet: the result lacks a row that the input has. */
static void list_skipped(void *data, const char *message) {
    invocation *call = data;
    cJSON_AddItemToArray(cJSON_GetObjectItem(call->results, "skipped"),
                         cJSON_CreateString(message));
    complain("gravane: skipped %s\n", message);
}

gvn_status graphs_input_read(invocation *call, const char *path, const gvn_graphs *like,
                             gvn_graphs **graphs) {
    invocation_enter(call, PHASE_READ);
    reading.adjacency = adjacency < 0    ? gvn_graphs_adjacency(like)
                        : adjacency == 0 ? GVN_ADJACENCY_GAUSSIAN
                                         : GVN_ADJACENCY_TENT;
    TRY(gvn_graphs_read(path, &reading, graphs, &call->error));
    if (reading.skip_invalid && !cJSON_HasObjectItem(call->results, "skipped"))
        cJSON_AddArrayToObject(call->results, "skipped");
    for (int64_t place = 0; gvn_graphs_skipped(*graphs, place); place++)
        list_skipped(call, gvn_graphs_skipped(*graphs, place));
    gvn_error mismatch;
    if (like && gvn_graphs_check_alike(*graphs, like, &mismatch) != GVN_OK)
        return FAIL(&call->error, GVN_ERROR_INPUT, "%.500s: %.500s", path, mismatch.message);
    return GVN_OK;
}

static gvn_status drop_missing(invocation *call, gvn_graphs **graphs, double *targets) {
    int64_t count = gvn_graphs_count(*graphs);
    gvn_array kept = gvn_vector(NULL, GVN_INT64, count);
    TRY(invocation_allocate(call, &kept));
    kept.shape[0] = 0;
    for (int64_t index = 0; index < count; index++)
        if (!isnan(targets[index])) {
            targets[kept.shape[0]] = targets[index];
            ((int64_t *)kept.data)[kept.shape[0]++] = index;
        }
    gvn_graphs *subset = NULL;
    gvn_status status = kept.shape[0]
                            ? gvn_graphs_subset(*graphs, &kept, &subset, &call->error)
                            : FAIL(&call->error, GVN_ERROR_INPUT, "no graph has a target");
    free(kept.data);
    TRY(status);
    gvn_graphs_release(*graphs);
    *graphs = subset;
    return GVN_OK;
}

gvn_status graphs_input_targets(invocation *call, const char *target, gvn_graphs **graphs,
                                double **targets) {
    gvn_array values = gvn_vector(NULL, GVN_FLOAT64, gvn_graphs_count(*graphs));
    TRY(invocation_allocate(call, &values));
    *targets = values.data;
    TRY(gvn_graphs_targets(*graphs, target, &values, reading.skip_invalid ? list_skipped : NULL,
                           call, &call->error));
    return reading.skip_invalid ? drop_missing(call, graphs, *targets) : GVN_OK;
}

cJSON *kernel_describe(invocation *call, const gvn_graph_kernel_options *kernel) {
    cJSON *used = cJSON_AddObjectToObject(call->results, "kernel");
    cJSON_AddStringToObject(used, "node", kernel->node);
    cJSON_AddStringToObject(used, "edge", kernel->edge);
    cJSON_AddNumberToObject(used, "stop", kernel->stop);
    cJSON_AddNumberToObject(used, "lmin", kernel->lmin);
    cJSON_AddBoolToObject(used, "normalize", kernel->normalize);
    cJSON_AddNumberToObject(used, "tolerance", kernel->tolerance);
    return used;
}

void say_graphs(const invocation *call, const char *path, const gvn_graphs *graphs) {
    say(call, "graphs   %" PRId64 " from %s (%" PRId64 " nodes, %" PRId64 " edges)\n",
        gvn_graphs_count(graphs), path, gvn_graphs_node_count(graphs),
        gvn_graphs_edge_count(graphs));
}

void say_kernel(const invocation *call, const gvn_graph_kernel_options *kernel,
                const gvn_graphs *graphs) {
    gvn_adjacency rule = gvn_graphs_adjacency(graphs);
    say(call, "kernel   --node '%s' --edge '%s' --stop %.15g%s%s%s\n", kernel->node, kernel->edge,
        kernel->stop,
        rule == GVN_ADJACENCY_TENT ? " --adjacency tent"
        : adjacency == 0           ? " --adjacency gaussian"
                                   : "",
        kernel->lmin ? " --lmin 1" : "", kernel->normalize ? " --normalize" : "");
}
