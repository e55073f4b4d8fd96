/* Embeds a graph of two small groups, and asks which link is missing. */
#include <gravane/gravane.h>

#include <stdio.h>

enum {
    VERTICES = 7,
    DIMENSION = 16
};

static gvn_status suggest(gvn_context *context, const gvn_graph *graph, gvn_error *error) {
    float values[VERTICES][DIMENSION] = {{0}}, scores[VERTICES];
    int32_t targets[VERTICES] = {0};
    const gvn_array rows = gvn_matrix(values, GVN_FLOAT32, VERTICES, DIMENSION);
    const gvn_array best = gvn_matrix(targets, GVN_INT32, VERTICES, 1);
    const gvn_array best_scores = gvn_matrix(scores, GVN_FLOAT32, VERTICES, 1);
    gvn_embed_options options = GVN_EMBED_OPTIONS_INIT;
    options.preset = GVN_EMBED_SLOW;
    gvn_status status = gvn_embed(context, graph, &options, &rows, NULL, error);
    if (status == GVN_OK)
        status = gvn_links_predict(context, graph, &rows, &best, &best_scores, error);
    if (status == GVN_OK)
        printf("%s should meet %s\n", gvn_graph_id(graph, 0), gvn_graph_id(graph, targets[0]));
    return status;
}

int main(void) {
    const int32_t ends[][2] = {{0, 1}, {0, 2}, {1, 2}, {1, 3}, {2, 3}, {4, 5}, {5, 6}, {6, 4}};
    gvn_graph_edges edges = GVN_GRAPH_EDGES_INIT;
    edges.vertex_count = VERTICES;
    edges.ids = (const char *const[]){"a", "b", "c", "d", "x", "y", "z"};
    edges.edges = gvn_matrix(ends, GVN_INT32, sizeof ends / sizeof ends[0], 2);
    edges.form = GVN_GRAPH_SIMPLE;
    gvn_context *context = NULL;
    gvn_graph *graph = NULL;
    gvn_error error;
    const bool worked = gvn_context_open(NULL, &context, &error) == GVN_OK &&
                        gvn_graph_create(context, &edges, &graph, &error) == GVN_OK &&
                        suggest(context, graph, &error) == GVN_OK;
    if (!worked)
        fprintf(stderr, "%s\n", error.message);
    gvn_graph_release(graph);
    gvn_context_close(context);
    return !worked;
}
