/* Small conveniences for the embedding's suites. */
#ifndef GRAVANE_TESTS_EMBEDDING_GRAPHS_H
#define GRAVANE_TESTS_EMBEDDING_GRAPHS_H

#include "base/memory.h"
#include "bench/cases/communities.h"
#include "tests/support/support.h"

#include <stdlib.h>
#include <string.h>

static inline gvn_graph *communities(gvn_context *context, community_recipe recipe) {
    gvn_graph *graph;
    gvn_error error;
    ASSERT_OK(communities_create(context, &recipe, 7, &graph, &error));
    return graph;
}

/* `weights` may be NULL. */
static inline gvn_graph *graph_of(gvn_context *context, int vertices, int count,
                                  const int32_t *ends, const double *weights, gvn_graph_form form) {
    gvn_graph_edges edges = GVN_GRAPH_EDGES_INIT;
    edges.vertex_count = vertices;
    edges.edges = gvn_matrix(ends, GVN_INT32, count, 2);
    if (weights)
        edges.weights = gvn_vector(weights, GVN_FLOAT64, count);
    edges.form = form;
    gvn_graph *graph;
    gvn_error error;
    ASSERT_OK(gvn_graph_create(context, &edges, &graph, &error));
    return graph;
}

static inline size_t bytes_of(const gvn_array *rows) {
    return (size_t)(rows->shape[0] * rows->shape[1]) * gvn_type_size(rows->type);
}

/* A row for each vertex, poisoned, for free(). */
static inline gvn_array new_rows(const gvn_graph *graph, gvn_type type, int columns) {
    gvn_array rows = gvn_matrix(NULL, type, gvn_graph_vertex_count(graph), columns);
    rows.data = malloc(bytes_of(&rows));
    if (!rows.data)
        TEST_FAIL("out of memory");
    memset(rows.data, 0xFF, bytes_of(&rows));
    return rows;
}

/* Another context on the same device. */
static inline gvn_context *reopen(gvn_context *context, int threads, size_t memory_limit) {
    gvn_context_options options = GVN_CONTEXT_OPTIONS_INIT;
    options.threads = threads;
    options.memory_limit = memory_limit;
    return test_open(test_device_info(context).name, &options);
}

#endif
