#include "tests/faults/inputs.h"

#include "base/memory.h"
#include "tests/files/scratch.h"

test_inputs inputs;

static gvn_arena arena;

/* A ring, edges into the first few nodes, and chords. */
static void make_edges(void) {
    const int nodes = inputs.nodes, count = inputs.edge_count = EDGES_A_NODE * nodes;
    int32_t *ends;
    assert_true(GVN_NEW(&arena, ends, 2 * count));
    for (int edge = 0; edge < count; edge++) {
        const int source = edge / EDGES_A_NODE;
        const int targets[EDGES_A_NODE] = {source + 1, source % 3, 5 * source + 2};
        ends[edge] = source;
        ends[count + edge] = targets[edge % EDGES_A_NODE] % nodes;
    }
    inputs.edges = gvn_matrix(ends, GVN_INT32, 2, count);
}

static gvn_output *open_output(const char *path, gvn_output_kind kind) {
    gvn_output *output;
    gvn_error error;
    ASSERT_OK(gvn_output_open_as(path, kind, &output, &error));
    return output;
}

static void write_array(const char *path, gvn_array array) {
    gvn_error error;
    gvn_output *output = open_output(path, GVN_OUTPUT_ARRAY);
    ASSERT_OK(gvn_output_write(output, &array, &error));
    gvn_output_close(output);
}

static void write_binary_files(void) {
    gvn_error error;
    gvn_output *graph = open_output("graph.gvn", GVN_OUTPUT_GRAPH);
    gvn_output *process = open_output("process.model", GVN_OUTPUT_TENSORS);
    gvn_output *classifier = open_output("classifier.model", GVN_OUTPUT_TENSORS);
    ASSERT_OK(gvn_output_write_graph(graph, inputs.graph, &error));
    ASSERT_OK(gvn_output_write_gp(process, inputs.process, &error));
    ASSERT_OK(gvn_output_write_tensors(classifier, gvn_gnn_tensors(inputs.classifier), &error));
    gvn_output_close(graph);
    gvn_output_close(process);
    gvn_output_close(classifier);
    write_array("energies.npy", inputs.energies);
    write_array("features.npy", inputs.node_data->features);
    write_array("labels.npy", inputs.node_data->labels);
}

static void read_sets(gvn_context *context) {
    gvn_error error;
    double *energies;
    assert_true(GVN_NEW(&arena, energies, inputs.set_size));
    inputs.energies = gvn_vector(energies, GVN_FLOAT64, inputs.set_size);
    ASSERT_OK(gvn_graphs_read("molecules.xyz", NULL, &inputs.molecules, &error));
    ASSERT_OK(gvn_graphs_read("set", NULL, &inputs.labelled, &error));
    ASSERT_OK(gvn_graphs_targets(inputs.molecules, "energy", &inputs.energies, NULL, NULL, &error));
    ASSERT_OK(gvn_gp_fit(context, inputs.molecules, &inputs.energies, NULL, NULL, &inputs.process,
                         &error));
}

static void read_networks(gvn_context *context) {
    gvn_error error;
    ASSERT_OK(gvn_graph_read(context, "names.csv.gz", NULL, &inputs.graph, &error));
    gvn_gnn_files files = {sizeof files, "names.csv.gz", "nodes.csv",
                           "nodes.csv",  "nodes.csv",    .direction = GVN_DIRECTED};
    ASSERT_OK(gvn_gnn_data_read(context, &files, &inputs.node_data, &error));
    files = (gvn_gnn_files){sizeof files, "numbers.txt", "words.mtx", "labels.txt",
                            .direction = GVN_UNDIRECTED};
    ASSERT_OK(gvn_gnn_data_read(context, &files, &inputs.sparse_data, &error));
    files = (gvn_gnn_files){sizeof files, .graphs = "set"};
    ASSERT_OK(gvn_gnn_data_read(context, &files, &inputs.graph_data, &error));
    gvn_gnn_options options = GVN_GNN_OPTIONS_INIT;
    options.epochs = 1;
    options.hidden = FEATURES;
    ASSERT_OK(gvn_gnn_train(context, inputs.node_data, &options, &inputs.classifier, NULL, &error));
}

int inputs_make(int nodes, int set_size) {
    if (scratch_enter(NULL) != 0)
        return -1;
    inputs = (test_inputs){nodes, .set_size = set_size};
    make_edges();
    inputs_write_texts();
    gvn_context *context = test_open("cpu", NULL);
    read_sets(context);
    read_networks(context);
    write_binary_files();
    gvn_context_close(context);
    return 0;
}

int inputs_make_tiny(void **state) {
    return inputs_make(12, 6);
}

int inputs_release(void **state) {
    gvn_graph_release(inputs.graph);
    gvn_graphs_release(inputs.molecules);
    gvn_graphs_release(inputs.labelled);
    gvn_gp_release(inputs.process);
    gvn_gnn_data_release(inputs.node_data);
    gvn_gnn_data_release(inputs.sparse_data);
    gvn_gnn_data_release(inputs.graph_data);
    gvn_gnn_release(inputs.classifier);
    gvn_arena_release(&arena);
    return scratch_leave(state);
}
