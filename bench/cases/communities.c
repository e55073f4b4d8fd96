#include "bench/cases/communities.h"

#include "bench/cases/random_graphs.h"
#include "bench/cases/support.h"

#include <math.h>
#include <stdlib.h>

typedef struct weighted_edge {
    int32_t source, target;
    float weight;
} weighted_edge;

static weighted_edge draw_edge(const community_recipe *recipe, uint64_t *state) {
    const int source = (int)(random_uniform(state) * recipe->vertices);
    const int stride = random_uniform(state) < recipe->mixing ? 1 : recipe->communities;
    const int choices = (recipe->vertices - source % stride + stride - 1) / stride;
    const int target = source % stride + (int)(random_uniform(state) * choices) * stride;
    const float weight = (float)pow(100, random_uniform(state));
    /* A simple graph drops its self loops. */
    const bool dropped = recipe->isolated && (source % 7 == 6 || target % 7 == 6);
    return (weighted_edge){source, dropped ? source : target, weight};
}

gvn_status communities_create(gvn_context *context, const community_recipe *recipe, uint64_t seed,
                              gvn_graph **graph, gvn_error *error) {
    const int64_t count = (int64_t)recipe->vertices * recipe->degree / 2;
    weighted_edge *list = malloc((size_t)count * sizeof *list);
    if (!list)
        return OUT_OF_MEMORY(error);
    for (int64_t edge = 0; edge < count; edge++)
        list[edge] = draw_edge(recipe, &seed);
    gvn_graph_edges edges = GVN_GRAPH_EDGES_INIT;
    edges.vertex_count = recipe->vertices;
    edges.form = GVN_GRAPH_SIMPLE;
    edges.edges = gvn_matrix(&list->source, GVN_INT32, count, 2);
    if (recipe->weighted)
        edges.weights = gvn_vector(&list->weight, GVN_FLOAT32, count);
    edges.edges.strides[0] = edges.weights.strides[0] = sizeof *list / sizeof(int32_t);
    gvn_status status = gvn_graph_create(context, &edges, graph, error);
    free(list);
    return status;
}
