#include "cli/gnn_input.h"

#include "cli/graph_input.h"

#include <inttypes.h>

static gvn_gnn_files files = GVN_GNN_FILES_INIT;
static gvn_graph_read_options edges_options;
static bool directed, undirected;
static int first_row;

const option gnn_input_options[] = {
    {"edges", "GRAPH", OPTION_INPUT, &files.edges, .help = "an edge list, or another graph file"},
    {"features", "FILE", OPTION_INPUT, &files.features, .help = "a row of numbers for each node"},
    {"graphs", "FOLDER", OPTION_INPUT, &files.graphs, .help = "a TU set, in place of those two"},
    {"labels", "FILE", OPTION_INPUT, &files.labels, .help = "classes, as text; ? if not known"},
    {"split", "FILE", OPTION_INPUT, &files.split, .help = "train, val, test or none for each"},
    {"directed", NULL, OPTION_FLAG, &directed, .help = "messages go only from source to target"},
    {"undirected", NULL, OPTION_FLAG, &undirected,
     .help = "add each edge's reverse if it lacks one"},
    {"id", "COLUMN|none", OPTION_TEXT, &files.id,
     .help = "the features' ids, if they are not found"},
    {"first-row", "auto|names|data", OPTION_CHOICE, &first_row,
     .help = "of the features, labels and split; --header is for the edges"},
    {0},
};

static bool is_sparse(const gvn_gnn_data *data) {
    return data->feature_offsets.type != GVN_NONE;
}

static int64_t node_count(const gvn_gnn_data *data) {
    return is_sparse(data) ? data->feature_offsets.shape[0] - 1 : data->features.shape[0];
}

void gnn_input_describe(invocation *call, const gvn_gnn_data *data) {
    const int64_t features = is_sparse(data) ? data->feature_count : data->features.shape[1];
    const bool weighted = data->edge_weights.type != GVN_NONE;
    say(call, "data     ");
    if (files.graphs) {
        cJSON_AddNumberToObject(call->results, "graphs", (double)gvn_gnn_item_count(data));
        say(call, "%" PRId64 " graphs, ", gvn_gnn_item_count(data));
    }
    cJSON_AddNumberToObject(call->results, "nodes", (double)node_count(data));
    cJSON_AddNumberToObject(call->results, "edges", (double)data->edges.shape[1]);
    cJSON_AddNumberToObject(call->results, "features", (double)features);
    cJSON_AddBoolToObject(call->results, "weighted", weighted);
    say(call, "%" PRId64 " nodes, %" PRId64 " one-way edges%s, %" PRId64 " features%s\n",
        node_count(data), data->edges.shape[1], weighted ? " with weights (for GCN only)" : "",
        features, data->ids && !files.graphs ? ", joined by id" : "");
    cJSON *left_out = cJSON_AddArrayToObject(call->results, "left_out");
    for (const char *const *name = data->left_out; *name; name++) {
        cJSON_AddItemToArray(left_out, cJSON_CreateString(*name));
        say(call, name[1] ? "%s%s" : "%s%s\n",
            name == data->left_out ? "         left out of the features: " : ", ", *name);
    }
    if (!data->unused_edge_column)
        return;
    cJSON_AddNumberToObject(call->results, "unused_column", data->unused_edge_column);
    say(call, "         the edges' column %d was left unused; --weighted takes it for weights\n",
        data->unused_edge_column);
}

gvn_status gnn_input_read(invocation *call, bool needs_labels, gvn_gnn_data **data) {
    if (directed && undirected)
        return FAIL(&call->error, GVN_ERROR_ARGUMENT, "give either --directed or --undirected");
    if (needs_labels && files.edges && !files.labels)
        return FAIL(&call->error, GVN_ERROR_ARGUMENT, "--labels FILE is missing");
    TRY(graph_input_options(call, &edges_options));
    files.edges_options = &edges_options;
    files.direction = directed ? GVN_DIRECTED : undirected ? GVN_UNDIRECTED : GVN_DIRECTION_AUTO;
    files.first_row = (gvn_first_row)first_row;
    invocation_enter(call, PHASE_READ);
    TRY(gvn_gnn_data_read(call->context, &files, data, &call->error));
    invocation_enter(call, PHASE_COMPUTE);
    if (needs_labels && (*data)->labels.type == GVN_NONE)
        return FAIL(&call->error, GVN_ERROR_INPUT, "%s has no graph labels: give --labels FILE",
                    files.graphs);
    return GVN_OK;
}
