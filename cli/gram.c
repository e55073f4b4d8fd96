/* gravane gram */
#include "cli/command.h"

#include <inttypes.h>
#include <stdlib.h>

static gvn_graph_kernel_options kernel = GVN_GRAPH_KERNEL_OPTIONS_INIT;
static gvn_graphs_read_options reading = GVN_GRAPHS_READ_OPTIONS_INIT;
static int adjacency = -1;
static bool diagonal, float32;

static const option options[] = {
    {"node", "EXPR", OPTION_TEXT, &kernel.node,
     .help = "base kernel on nodes, such as 'delta(element, 0.3)'"},
    {"edge", "EXPR", OPTION_TEXT, &kernel.edge,
     .help = "base kernel on edges, such as 'square_exponential(length, 0.1)'"},
    {"stop", "Q", OPTION_NUMBER, &kernel.stop,
     .help = "stopping probability of the walks, between 0 and 1"},
    {"lmin", "0|1", OPTION_CHOICE, &kernel.lmin, .help = "1 leaves out the walks of no edges"},
    {"normalize", NULL, OPTION_FLAG, &kernel.normalize,
     .help = "give K(x, y) / sqrt(K(x, x) K(y, y))"},
    {"tolerance", "T", OPTION_NUMBER, &kernel.tolerance,
     .help = "relative residual of each pair (default 1e-6)"},
    {"adjacency", "gaussian|tent", OPTION_CHOICE, &adjacency,
     .help = "how distances between atoms become weights (default gaussian)"},
    {"limit", "N", OPTION_COUNT, &reading.limit, .help = "use the first N graphs of each input"},
    {"id", "NAME", OPTION_TEXT, &reading.id,
     .help = "the key of the XYZ comment line that holds each id"},
    {"diagonal", NULL, OPTION_FLAG, &diagonal, .help = "give only K(x, x), as a vector"},
    {"float32", NULL, OPTION_FLAG, &float32, .help = "write float32, not float64"},
    {0},
};

/* The second set is NULL if there is one input. */
typedef gvn_graphs *graph_sets[2];

static double count_pairs(const graph_sets sets) {
    double rows = (double)gvn_graphs_count(sets[0]);
    if (sets[1])
        return rows * (double)gvn_graphs_count(sets[1]);
    return diagonal ? rows : rows * (rows + 1) / 2;
}

static void add_results(invocation *call, const graph_sets sets, const gvn_array *result) {
    cJSON *shape = cJSON_AddArrayToObject(call->results, "shape");
    for (int axis = 0; axis < result->rank; axis++)
        cJSON_AddItemToArray(shape, cJSON_CreateNumber((double)result->shape[axis]));
    cJSON_AddStringToObject(call->results, "type", float32 ? "float32" : "float64");
    cJSON_AddNumberToObject(call->results, "pairs", count_pairs(sets));
    cJSON_AddNumberToObject(call->results, "pairs_per_second",
                            count_pairs(sets) / call->seconds[PHASE_COMPUTE]);
    cJSON *used = cJSON_AddObjectToObject(call->results, "kernel");
    cJSON_AddStringToObject(used, "node", kernel.node);
    cJSON_AddStringToObject(used, "edge", kernel.edge);
    cJSON_AddNumberToObject(used, "stop", kernel.stop);
    cJSON_AddNumberToObject(used, "lmin", kernel.lmin);
    cJSON_AddBoolToObject(used, "normalize", kernel.normalize);
    cJSON_AddNumberToObject(used, "tolerance", kernel.tolerance);
    for (int set = 0; set < call->operand_count; set++) {
        cJSON *ids = cJSON_AddArrayToObject(call->results, set == 0 ? "ids" : "column_ids");
        for (int64_t graph = 0; graph < gvn_graphs_count(sets[set]); graph++)
            cJSON_AddItemToArray(ids, cJSON_CreateString(gvn_graphs_id(sets[set], graph)));
    }
}

static void say_summary(const invocation *call, const graph_sets sets, const gvn_array *result) {
    for (int set = 0; set < call->operand_count; set++)
        say(call, "graphs   %" PRId64 " from %s (%" PRId64 " nodes, %" PRId64 " edges)\n",
            gvn_graphs_count(sets[set]), call->operands[set], gvn_graphs_node_count(sets[set]),
            gvn_graphs_edge_count(sets[set]));
    say(call, "kernel   --node '%s' --edge '%s' --stop %.15g%s%s%s\n", kernel.node, kernel.edge,
        kernel.stop, reading.adjacency == GVN_ADJACENCY_TENT ? " --adjacency tent" : "",
        kernel.lmin ? " --lmin 1" : "", kernel.normalize ? " --normalize" : "");
    say_device(call);
    say(call, "output   %s, %" PRId64, call->output_path, result->shape[0]);
    if (result->rank == 2)
        say(call, " x %" PRId64, result->shape[1]);
    say(call, " %s (%.0f pairs, %.0f a second)\n", float32 ? "float32" : "float64",
        count_pairs(sets), count_pairs(sets) / call->seconds[PHASE_COMPUTE]);
    say_times(call);
}

static gvn_status compute(invocation *call, const graph_sets sets, gvn_array *result) {
    invocation_enter(call, PHASE_COMPUTE);
    gvn_type type = float32 ? GVN_FLOAT32 : GVN_FLOAT64;
    int64_t rows = gvn_graphs_count(sets[0]), columns = sets[1] ? gvn_graphs_count(sets[1]) : rows;
    *result = diagonal ? gvn_vector(NULL, type, rows) : gvn_matrix(NULL, type, rows, columns);
    TRY(invocation_allocate(call, result));
    gvn_graph_kernel_defaults(sets[0], &kernel);
    TRY(diagonal ? gvn_gram_diagonal(call->context, sets[0], &kernel, result, &call->error)
                 : gvn_gram(call->context, sets[0], sets[1], &kernel, result, &call->error));
    invocation_record(call, call->context);
    return GVN_OK;
}

static gvn_status read_compute_write(invocation *call, graph_sets sets, gvn_array *result) {
    invocation_enter(call, PHASE_READ);
    for (int set = 0; set < call->operand_count; set++)
        TRY(gvn_graphs_read(call->operands[set], &reading, &sets[set], &call->error));
    TRY(compute(call, sets, result));
    TRY(invocation_write(call, result));
    add_results(call, sets, result);
    say_summary(call, sets, result);
    return GVN_OK;
}

static gvn_status run(invocation *call) {
    if (diagonal && call->operand_count == 2)
        return FAIL(&call->error, GVN_ERROR_ARGUMENT, "--diagonal takes one set of graphs");
    if (adjacency >= 0)
        reading.adjacency = adjacency == 0 ? GVN_ADJACENCY_GAUSSIAN : GVN_ADJACENCY_TENT;
    graph_sets sets = {0};
    gvn_array result = {0};
    gvn_status status = read_compute_write(call, sets, &result);
    free(result.data);
    gvn_graphs_release(sets[0]);
    gvn_graphs_release(sets[1]);
    return status;
}

const command gram_command = {
    .name = "gram",
    .summary = "compare graphs or molecules with the marginalized graph kernel",
    .usage = "GRAPHS [GRAPHS2] -o FILE [options]",
    .details =
        "Compares each graph of GRAPHS with each of GRAPHS2, or of GRAPHS itself. An input is a\n"
        "TU-format folder, an XYZ file or a folder of XYZ files; any file may be gzipped.\n"
        "\n"
        "Base kernels: constant(c), delta(f, h), square_exponential(f, l),\n"
        "rational_quadratic(f, l, a), dot(f), convolution(k) and normalized(k), joined by + * ^.\n"
        "Features f: 'element' of atoms and 'length' of their edges; 'label' and 'attributes' in\n"
        "TU sets; 'degree' of any node. The defaults suit the input, and the summary names them.\n",
    .example = "gravane gram molecules.xyz --limit 2000 --normalize -o K.npy",
    .options = options,
    .fewest_operands = 1,
    .most_operands = 2,
    .needs_context = true,
    .needs_output = true,
    .run = run,
};
