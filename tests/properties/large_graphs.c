/* The properties of PageRank, the densest subgraph and link prediction. */
#include "tests/properties/trial.h"

#include <math.h>

static gvn_graph *draw_graph(trial *self, numbering vertices, gvn_graph_form form) {
    numbering edges = renumbered(self, 1 + draw_size(self, 8 * vertices.count));
    gvn_array ends = draw_edges(self, edges, vertices, vertices);
    gvn_graph_edges listed = GVN_GRAPH_EDGES_INIT;
    listed.vertex_count = vertices.count;
    listed.form = form;
    listed.edges = gvn_matrix(ends.data, ends.type, edges.count, 2);
    listed.edges.strides[0] = 1, listed.edges.strides[1] = edges.count;
    if (draw_between(self, 0, 1))
        listed.weights = draw_matrix(self, edges, 0, 0.01, 5);
    gvn_graph *graph;
    gvn_error error;
    ASSERT_OK(gvn_graph_create(self->context, &listed, &graph, &error));
    return graph;
}

PROPERTY(pagerank, .tolerance = 1e-5, .least_memory = 96 << 10, .seeds = 12) {
    numbering vertices = renumbered(self, draw_size(self, self->small ? 30 : 1000));
    gvn_graph *graph = draw_graph(self, vertices, (gvn_graph_form)draw_between(self, 0, 2));
    gvn_pagerank_options options = GVN_PAGERANK_OPTIONS_INIT;
    options.damping = draw_real(self, 0, self->small ? 0.3 : 0.9);
    if (draw_between(self, 0, 1))
        options.personalization = draw_matrix(self, vertices, 0, 0.001, 1);
    gvn_array scores = new_matrix(self, vertices.count, 0);
    gvn_error error;
    ASSERT_OK(gvn_pagerank(self->context, graph, &options, &scores, NULL, &error));
    note_rows(self, &scores, vertices);
    double sum = 0;
    for (int vertex = 0; vertex < vertices.count; vertex++)
        sum += matrix_at(&scores, vertex, 0);
    ASSERT_CLOSE(sum, 1, 1e-6);
    gvn_graph_release(graph);
}

/* The search breaks ties by number, but on graphs this small it finds the densest either way. */
PROPERTY(densest_subgraphs, .tolerance = 0, .least_memory = 1 << 20, .seeds = 8) {
    numbering vertices = renumbered(self, draw_between(self, 3, 20));
    gvn_graph *graph = draw_graph(self, vertices, (gvn_graph_form)draw_between(self, 0, 2));
    int size = draw_between(self, 2, vertices.count);
    gvn_array chosen = gvn_vector(new_memory(self, size, sizeof(int64_t)), GVN_INT64, size);
    gvn_densest_summary summary;
    gvn_error error;
    ASSERT_OK(gvn_densest(self->context, graph, NULL, &chosen, &summary, &error));
    assert_true(summary.density <= summary.upper_bound);
    note(self, summary.density);
    gvn_graph_release(graph);
}

PROPERTY(predicted_links, .tolerance = 1e-5, .least_memory = 256 << 10, .seeds = 8) {
    numbering vertices = renumbered(self, 1 + draw_size(self, self->small ? 12 : 200));
    gvn_graph *graph = draw_graph(self, vertices, GVN_GRAPH_SIMPLE);
    const int count = vertices.count, dimension = draw_size(self, 70), best = draw_size(self, 9);
    float *rows = new_memory(self, (int64_t)count * dimension, sizeof *rows);
    for (int i = 0; i < count * dimension; i++)
        rows[vertices.places[i / dimension] * dimension + i % dimension] =
            (float)draw_real(self, -1, 1);
    float *found = new_memory(self, (int64_t)count * best, sizeof *found);
    int32_t *partners = new_memory(self, (int64_t)count * best, sizeof *partners);
    gvn_array embedding = gvn_matrix(rows, GVN_FLOAT32, count, dimension);
    gvn_array targets = gvn_matrix(partners, GVN_INT32, count, best);
    gvn_array scores = gvn_matrix(found, GVN_FLOAT32, count, best);
    gvn_error error;
    ASSERT_OK(gvn_links_predict(self->context, graph, &embedding, &targets, &scores, &error));
    for (int i = 0; i < count * best; i++) {
        assert_true((partners[i] == -1) == (found[i] == -INFINITY));
        found[i] = fmaxf(found[i], -10);
    }
    note_rows(self, &scores, vertices);
    gvn_graph_release(graph);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pagerank),
        cmocka_unit_test_setup(predicted_links, test_hide_the_vendors_gemm),
    };
    const struct CMUnitTest on_the_cpu[] = {cmocka_unit_test(densest_subgraphs)};
    return TEST_ON_DEVICES(tests, TEST_EVERY_DEVICE) + TEST_ON_DEVICES(on_the_cpu, TEST_CPU);
}
