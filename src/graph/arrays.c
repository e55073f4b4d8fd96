/* Graphs from a caller's arrays. */
#include "base/array.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/options.h"
#include "src/graph/set.h"

#include <inttypes.h>
#include <math.h>

void gvn_graph_arrays_init(gvn_graph_arrays *arrays, size_t size) {
    gvn_options_write(arrays, size, &(gvn_graph_arrays)GVN_GRAPH_ARRAYS_INIT);
}

static gvn_status check_weights(const gvn_array *weights, const char *name, const char *item,
                                int64_t count, gvn_error *error) {
    if (weights->type == GVN_NONE)
        return GVN_OK;
    GVN_TRY(gvn_host_array_check(weights, name, 1, &count, error));
    for (int64_t index = 0; index < count; index++) {
        double weight = gvn_array_at(weights, index * weights->strides[0]);
        if (!isfinite(weight) || weight < 0)
            return GVN_FAIL(error, GVN_ERROR_INPUT, "%s: %s %" PRId64 " has a %s weight, %g", name,
                            item, index, isfinite(weight) ? "negative" : "non-finite", weight);
    }
    return GVN_OK;
}

static gvn_status read_edge(const gvn_graph_arrays *arrays, int64_t index, gvn_edge *edge,
                            gvn_error *error) {
    const gvn_array *edges = &arrays->edges, *weights = &arrays->weights;
    int32_t ends[2];
    for (int side = 0; side < 2; side++) {
        double node = gvn_array_at(edges, index * edges->strides[0] + side * edges->strides[1]);
        if (!(node >= 0 && node < (double)arrays->node_count) || node != (int32_t)node)
            return GVN_FAIL(error, GVN_ERROR_INPUT,
                            "edge %" PRId64 " names node %.15g, but the nodes are 0 to %" PRId64,
                            index, node, arrays->node_count - 1);
        ends[side] = (int32_t)node;
    }
    *edge = (gvn_edge){.low = GVN_MIN(ends[0], ends[1]),
                       .high = GVN_MAX(ends[0], ends[1]),
                       .weight =
                           weights->type ? gvn_array_at(weights, index * weights->strides[0]) : 1};
    return GVN_OK;
}

/* A stable counting sort of the listings by their lower end. `places` has a 0 for each node, and
 * one more. */
static void order_by_low(const gvn_edge *listed, int64_t count, int64_t nodes, int64_t *places,
                         int64_t *order) {
    for (int64_t index = 0; index < count; index++)
        places[listed[index].low + 1]++;
    for (int64_t node = 0; node < nodes; node++)
        places[node + 1] += places[node];
    for (int64_t index = 0; index < count; index++)
        order[places[listed[index].low]++] = index;
}

static gvn_status check_agreement(const gvn_edge *listed, int64_t first, int64_t second,
                                  gvn_features features, gvn_error *error) {
    const gvn_feature *feature =
        features.count > 0 ? gvn_features_compare(features, first, second) : NULL;
    if (!feature && listed[first].weight == listed[second].weight)
        return GVN_OK;
    return GVN_FAIL(error, GVN_ERROR_INPUT,
                    "edges %" PRId64 " and %" PRId64 " both join nodes %d and %d (all counted "
                    "from 0), but disagree in their %s",
                    first, second, listed[first].low, listed[first].high,
                    feature ? feature->name : "weight");
}

/* Keeps the first listing of each edge, unless its weight is 0. */
static gvn_status merge_listings(const gvn_edge *listed, int64_t count, gvn_checked_graph *graph,
                                 gvn_arena *arena, gvn_error *error) {
    const int64_t nodes = graph->node_count;
    int64_t *order;
    gvn_edge *edges;
    if (!GVN_NEW(arena, order, count + 2 * nodes + 1) || !GVN_NEW(arena, edges, count))
        return GVN_OUT_OF_MEMORY(error);
    /* For each higher end, one more than the latest listing that was new. */
    int64_t *latest = order + count;
    order_by_low(listed, count, nodes, latest + nodes, order);
    for (int64_t place = 0; place < count; place++) {
        int64_t index = order[place], earlier = latest[listed[index].high] - 1;
        if (earlier >= 0 && listed[earlier].low == listed[index].low) {
            GVN_TRY(check_agreement(listed, earlier, index, graph->edge_features, error));
            continue;
        }
        latest[listed[index].high] = index + 1;
        if (listed[index].weight > 0) {
            edges[graph->edge_count] = listed[index];
            order[graph->edge_count++] = index;
        }
    }
    graph->edges = edges;
    graph->edge_items = order;
    return GVN_OK;
}

gvn_status gvn_graphs_append_listed(gvn_graphs *graphs, const gvn_checked_graph *listed,
                                    bool in_order, gvn_arena *arena, gvn_error *error) {
    gvn_checked_graph merged = *listed;
    merged.edge_count = 0;
    GVN_TRY(merge_listings(listed->edges, listed->edge_count, &merged, arena, error));
    const bool unchanged = in_order && merged.edge_count == listed->edge_count;
    return gvn_graphs_append(graphs, unchanged ? listed : &merged, error);
}

static gvn_status add(gvn_graphs *graphs, const gvn_graph_arrays *arrays, bool in_order,
                      gvn_arena *arena, gvn_error *error) {
    gvn_checked_graph graph = {
        .id = arrays->id,
        .node_count = arrays->node_count,
        .starts = arrays->starts.type ? &arrays->starts : NULL,
        .node_features = {"node", arrays->node_features, arrays->node_feature_count},
        .edge_features = {"edge", arrays->edge_features, arrays->edge_feature_count}};
    if (graph.node_count < 1 || graph.node_count > INT32_MAX)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "it has %" PRId64 " nodes, and needs 1 to %d",
                        graph.node_count, INT32_MAX);
    if (arrays->edges.type)
        GVN_TRY(gvn_host_array_check(&arrays->edges, "edges", 2, (int64_t[]){GVN_ANY_EXTENT, 2},
                                     error));
    int64_t count = arrays->edges.type ? arrays->edges.shape[0] : 0;
    GVN_TRY(check_weights(&arrays->weights, "weights", "edge", count, error));
    GVN_TRY(check_weights(&arrays->starts, "starts", "node", graph.node_count, error));
    GVN_TRY(gvn_features_check(graph.node_features, graph.node_count, error));
    GVN_TRY(gvn_features_check(graph.edge_features, count, error));
    gvn_edge *listed;
    if (!GVN_NEW(arena, listed, count))
        return GVN_OUT_OF_MEMORY(error);
    for (int64_t index = 0; index < count; index++)
        GVN_TRY(read_edge(arrays, index, &listed[index], error));
    graph.edges = listed;
    graph.edge_count = count;
    return gvn_graphs_append_listed(graphs, &graph, in_order, arena, error);
}

gvn_status gvn_graphs_add_arrays(gvn_graphs *graphs, const gvn_graph_arrays *arrays, bool in_order,
                                 gvn_error *error) {
    gvn_arena arena = {0};
    gvn_status status = add(graphs, arrays, in_order, &arena, error);
    gvn_arena_release(&arena);
    if (status != GVN_OK)
        gvn_graphs_name_next(graphs, arrays->id, error);
    return status;
}

gvn_status gvn_graphs_add(gvn_graphs *graphs, const gvn_graph_arrays *arrays, gvn_error *error) {
    if (!graphs || !arrays)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the set or the graph is missing");
    gvn_graph_arrays ours = GVN_GRAPH_ARRAYS_INIT;
    GVN_TRY(gvn_options_read(&ours, arrays, error));
    return gvn_graphs_add_arrays(graphs, &ours, false, error);
}
