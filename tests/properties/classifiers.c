/* A classifier's answers do not depend on the order of graphs, edges or features, nor on their
 * form. */
#include "tests/properties/trial.h"

#include <math.h>
#include <stdio.h>

enum {
    CLASSES = 3,
    FEATURES = 70, /* Enough to be kept sparse. */
    MOST_GRAPHS = 6,
    MOST_NODES = 9,
    MOST_ENTRIES = 4, /* For a node. */
    MOST_EDGES = 60,
};

typedef struct problem {
    numbering graphs, features;
    int node_count, sizes[MOST_GRAPHS];
    int32_t starts[MOST_GRAPHS + 1]; /* By a graph's place. */
    gvn_array weight;
    float dense[MOST_GRAPHS * MOST_NODES][FEATURES], values[MOST_GRAPHS * MOST_NODES][MOST_ENTRIES];
    int32_t columns[MOST_GRAPHS * MOST_NODES][MOST_ENTRIES], offsets[MOST_GRAPHS * MOST_NODES + 1];
    int32_t ends[2][MOST_EDGES];
    char texts[FEATURES][8];
    const char *names[FEATURES];
    double logits[MOST_GRAPHS][CLASSES];
} problem;

/* A node's entries are in any order, and may repeat a column. */
static void draw_nodes(trial *self, problem *drawn) {
    for (int graph = 0; graph < drawn->graphs.count; graph++)
        drawn->starts[drawn->graphs.places[graph] + 1] = drawn->sizes[graph] =
            draw_between(self, 1, MOST_NODES);
    for (int place = 0; place < drawn->graphs.count; place++)
        drawn->node_count = drawn->starts[place + 1] += drawn->starts[place];
    for (int graph = 0; graph < drawn->graphs.count; graph++)
        for (int i = 0; i < drawn->sizes[graph] * MOST_ENTRIES; i++) {
            int node = drawn->starts[drawn->graphs.places[graph]] + i / MOST_ENTRIES;
            int column = drawn->features.places[draw_size(self, FEATURES) - 1];
            drawn->columns[node][i % MOST_ENTRIES] = column;
            drawn->dense[node][column] += drawn->values[node][i % MOST_ENTRIES] =
                (float)draw_real(self, -1, 1);
            drawn->offsets[node + 1] = (node + 1) * MOST_ENTRIES;
        }
}

/* Each edge adds its weight times its source's product to the logits of its graph. */
static void draw_weighted_edges(trial *self, problem *drawn, gvn_gnn_data *data) {
    numbering edges = renumbered(self, draw_size(self, MOST_EDGES));
    data->edges = gvn_matrix(drawn->ends, GVN_INT32, 2, edges.count);
    data->edges.strides[0] = MOST_EDGES;
    data->edge_weights = draw_matrix(self, edges, 0, 0, 2);
    for (const int *edge = edges.places; edge < edges.places + edges.count; edge++) {
        int graph = draw_between(self, 0, drawn->graphs.count - 1);
        for (int end = 0; end < 2; end++)
            drawn->ends[end][*edge] = drawn->starts[drawn->graphs.places[graph]] +
                                      draw_between(self, 0, drawn->sizes[graph] - 1);
        const float *source = drawn->dense[drawn->ends[0][*edge]];
        for (int i = 0; i < CLASSES * FEATURES; i++)
            drawn->logits[graph][i / FEATURES] +=
                matrix_at(&data->edge_weights, *edge, 0) *
                matrix_at(&drawn->weight, i / FEATURES, i % FEATURES) *
                source[drawn->features.places[i % FEATURES]];
    }
}

static gvn_gnn *make_model(problem *drawn) {
    char text[1024];
    int length = snprintf(text, sizeof text,
                          "{\"features\":%d,\"layers\":[{\"type\":\"GCNConv\",\"name\":\"\","
                          "\"out_channels\":%d,\"bias\":false,\"normalize\":false},"
                          "{\"type\":\"global_add_pool\"}],\"feature_names\":[",
                          FEATURES, CLASSES);
    for (int feature = 0; feature < FEATURES; feature++) {
        snprintf(drawn->texts[feature], sizeof drawn->texts[0], "x%d", feature);
        drawn->names[drawn->features.places[feature]] = drawn->texts[feature];
        length += snprintf(text + length, sizeof text - (size_t)length, "\"x%d\"%s", feature,
                           feature + 1 < FEATURES ? "," : "]}");
    }
    const gvn_tensor tensor = {"lin.weight", drawn->weight};
    gvn_gnn *model;
    gvn_error error;
    ASSERT_OK(gvn_gnn_create(&(gvn_tensors){&tensor, 1, NULL, 0}, text, &model, &error));
    return model;
}

PROPERTY(pooled_graphs, .tolerance = 2e-5, .least_memory = 64 << 10, .seeds = 16) {
    problem *drawn = new_memory(self, 1, sizeof *drawn);
    drawn->graphs = renumbered(self, draw_between(self, 1, MOST_GRAPHS));
    drawn->features = renumbered(self, FEATURES);
    drawn->weight = draw_matrix(self, in_order(self, CLASSES), FEATURES, -0.3, 0.3);
    gvn_gnn *model = make_model(drawn);
    gvn_gnn_data data = GVN_GNN_DATA_INIT;
    draw_nodes(self, drawn);
    draw_weighted_edges(self, drawn, &data);
    data.graph_offsets = gvn_vector(drawn->starts, GVN_INT32, drawn->graphs.count + 1);
    data.feature_names = drawn->names;
    data.features = gvn_matrix(drawn->dense, GVN_FLOAT32, drawn->node_count, FEATURES);
    if (self->disguised) {
        data.feature_count = FEATURES;
        data.feature_offsets = gvn_vector(drawn->offsets, GVN_INT32, drawn->node_count + 1);
        data.features = gvn_vector(drawn->values, GVN_FLOAT32, drawn->offsets[drawn->node_count]);
        data.feature_columns = gvn_vector(drawn->columns, GVN_INT32, data.features.shape[0]);
    }
    gvn_array shares = new_matrix(self, drawn->graphs.count, CLASSES);
    gvn_error error;
    ASSERT_OK(gvn_gnn_predict(self->context, model, &data, &shares, &error));
    note_rows(self, &shares, drawn->graphs);
    for (int graph = 0; graph < drawn->graphs.count; graph++) {
        const double *logits = drawn->logits[graph];
        ASSERT_CLOSE(matrix_at(&shares, drawn->graphs.places[graph], 0),
                     exp(logits[0]) / (exp(logits[0]) + exp(logits[1]) + exp(logits[2])), 1e-4);
    }
    gvn_gnn_release(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(pooled_graphs, test_hide_the_vendors_gemm)};
    return TEST_ON_DEVICES(tests, TEST_EVERY_DEVICE);
}
