/* Wrong calls on one large graph: making it, ranking, drawing and embedding it. */
#include "tests/refusals/refusals.h"

#include <math.h>

static const int32_t ring[][2] = {{0, 1}, {1, 2}, {2, 3}, {3, 0}};

static gvn_graph_edges ring_edges(void) {
    gvn_graph_edges edges = GVN_GRAPH_EDGES_INIT;
    edges.edges = gvn_matrix(ring, GVN_INT32, 4, 2);
    return edges;
}

static gvn_graph *make_ring(gvn_context *context) {
    const gvn_graph_edges edges = ring_edges();
    gvn_graph *graph;
    ASSERT_OK(gvn_graph_create(context, &edges, &graph, &error));
    return graph;
}

static void making(void **state) {
    gvn_graph_edges edges = ring_edges();
    gvn_graph *graph;
#define CREATE gvn_graph_create(*state, &edges, &graph, &error)
    REFUSED(gvn_graph_create(*state, NULL, &graph, &error), "missing");
    REFUSED(gvn_graph_create(*state, &edges, NULL, &error), "missing");
    WITH(edges.form, 9, REFUSED(CREATE, "9 is not a gvn_graph_form"))
    WITH(edges.vertex_count, -1, REFUSED(CREATE, "vertices, not -1"))
    WITH(edges.vertex_count, INT64_MAX, REFUSED(CREATE, "vertices, not"))
    WITH(edges.edges.shape[0], 0, REFUSED(CREATE, "needs a vertex_count"))
    WITH(edges.ids, ((const char *[]){"a", "b", "c", "d"}), REFUSED(CREATE, "needs a vertex_count"))
    assert_null(graph);
}

static void ranking(void **state) {
    gvn_graph *graph = make_ring(*state);
    gvn_pagerank_options options = GVN_PAGERANK_OPTIONS_INIT;
    gvn_array *scores = REAL_VECTOR(4, 0);
#define RANK gvn_pagerank(*state, graph, &options, scores, NULL, &error)
    WITH(options.tolerance, 2, REFUSED(RANK, "tolerance"))
    WITH(options.coupons, -1, REFUSED(RANK, "coupons"))
    WITH(options.personalization, *REAL_VECTOR(4, 1, INFINITY), BAD_INPUT(RANK, "personalization"))
    WITH(scores->strides[0], 0, REFUSED(RANK, "scores"))
    gvn_graph_release(graph);
}

static void searching_and_drawing(void **state) {
    gvn_graph *graph = make_ring(*state);
    gvn_densest_options options = GVN_DENSEST_OPTIONS_INIT;
    gvn_array *vertices = INTEGER_VECTOR(2, 0, 1);
#define SEARCH gvn_densest(*state, graph, &options, vertices, NULL, &error)
    WITH(graph, NULL, REFUSED(SEARCH, "the graph is NULL"))
    WITH(vertices->strides[0], 0, REFUSED(SEARCH, "vertices"))
    WITH(options.rank, -1, REFUSED(SEARCH, "rank"))
    WITH(options.directions, -1, REFUSED(SEARCH, "directions"))
    WITH(options.passes, -1, REFUSED(SEARCH, "passes"))
#define DRAW(chosen, positions) gvn_spring_layout(*state, graph, chosen, 1, positions, &error)
    WITH(graph, NULL, REFUSED(DRAW(vertices, REALS(2, 2, 0)), "the graph is NULL"))
    REFUSED(DRAW(vertices, INTEGERS(2, 2, 0)), "float32 or float64");
    REFUSED(DRAW(INTEGER_VECTOR(2, 0, -1), REALS(2, 2, 0)), "vert");
    REFUSED(DRAW(INTEGER_VECTOR(2, 0, 4), REALS(2, 2, 0)), "vert");
    REFUSED(DRAW(REAL_VECTOR(2, 0, 1.5), REALS(2, 2, 0)), "vert");
    gvn_graph_release(graph);
}

static void embedding(void **state) {
    gvn_graph *graph = make_ring(*state);
    gvn_embed_options options = GVN_EMBED_OPTIONS_INIT;
    gvn_array *rows = FLOATS(4, 4, 0);
    rows->shape[1] = rows->strides[0] = 2;
#define EMBED gvn_embed(*state, graph, &options, rows, NULL, &error)
    WITH(graph, NULL, REFUSED(EMBED, "the graph is NULL"))
    WITH(rows->shape[1], 0, REFUSED(EMBED, "dimension"))
    WITH(rows->strides[0], 4, REFUSED(EMBED, "contiguous"))
    WITH(options.negatives, 0, REFUSED(EMBED, "negatives"))
    WITH(options.epochs, 0, REFUSED(EMBED, "epochs"))
    WITH(options.rate, 2, REFUSED(EMBED, "rate"))
    WITH(options.smoothing, -1, REFUSED(EMBED, "smoothing"))
    WITH(options.walk, -1, REFUSED(EMBED, "walk"))
    REFUSED(gvn_links_test(*state, graph, 0.5, NULL, rows, NULL, &error), "needs a place");
    REFUSED(gvn_links_test(*state, graph, 0, NULL, rows, &(gvn_link_test){0}, &error), "share");
#define PREDICT(targets, scores) gvn_links_predict(*state, graph, rows, targets, scores, &error)
    REFUSED(PREDICT(FLOATS(4, 1, 0), FLOATS(4, 1, 0)), "int32");
    REFUSED(PREDICT(INTEGERS(4, 1, 0), REALS(4, 1, 0)), "float32");
    REFUSED(PREDICT(INTEGERS(4, 0, 0), FLOATS(4, 0, 0)), "at least one column");
    gvn_graph_release(graph);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(making), cmocka_unit_test(ranking),
                                       cmocka_unit_test(searching_and_drawing),
                                       cmocka_unit_test(embedding)};
    return RUN_ON_THE_CPU(tests);
}
