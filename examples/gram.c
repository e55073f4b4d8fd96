/* Compares three small labelled graphs: cc gram.c -lgravane */
#include <gravane/gravane.h>

#include <stdio.h>

typedef struct molecule {
    const char *name;
    int32_t elements[3];
    int32_t orders[2]; /* Of the bonds from the middle atom to the other two. */
} molecule;

static const molecule molecules[] = {
    {"ethanol", {6, 6, 8}, {1, 1}},
    {"acetaldehyde", {6, 6, 8}, {1, 2}},
    {"propane", {6, 6, 6}, {1, 1}},
};

enum {
    COUNT = sizeof molecules / sizeof *molecules
};

static gvn_status add(gvn_graphs *graphs, const molecule *added, gvn_error *error) {
    static const int32_t bonds[2][2] = {{0, 1}, {1, 2}};
    gvn_feature element = {.name = "element", .values = gvn_vector(added->elements, GVN_INT32, 3)};
    gvn_feature order = {.name = "order", .values = gvn_vector(added->orders, GVN_INT32, 2)};
    gvn_graph_arrays arrays = GVN_GRAPH_ARRAYS_INIT;
    arrays.id = added->name;
    arrays.node_count = 3;
    arrays.edges = gvn_matrix(bonds, GVN_INT32, 2, 2);
    arrays.node_features = &element;
    arrays.node_feature_count = 1;
    arrays.edge_features = &order;
    arrays.edge_feature_count = 1;
    return gvn_graphs_add(graphs, &arrays, error);
}

static gvn_status compare(gvn_context *context, gvn_graphs *graphs, gvn_error *error) {
    for (int index = 0; index < COUNT; index++)
        if (add(graphs, &molecules[index], error) != GVN_OK)
            return error->status;

    gvn_graph_kernel_options options = GVN_GRAPH_KERNEL_OPTIONS_INIT;
    options.node = "delta(element, 0.3)";
    options.edge = "delta(order, 0.5)";
    options.normalize = true;
    double values[COUNT][COUNT] = {{0}};
    gvn_array gram = gvn_matrix(values, GVN_FLOAT64, COUNT, COUNT);
    if (gvn_gram(context, graphs, NULL, &options, &gram, error) != GVN_OK)
        return error->status;

    for (int row = 0; row < COUNT; row++)
        printf("%-12s %.4f %.4f %.4f\n", gvn_graphs_id(graphs, row), values[row][0], values[row][1],
               values[row][2]);
    return GVN_OK;
}

int main(void) {
    gvn_context *context = NULL;
    gvn_graphs *graphs = NULL;
    gvn_error error;
    bool failed = gvn_context_open(NULL, &context, &error) != GVN_OK ||
                  gvn_graphs_create(&graphs, &error) != GVN_OK ||
                  compare(context, graphs, &error) != GVN_OK;
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    gvn_graphs_release(graphs);
    gvn_context_close(context);
    return failed;
}
