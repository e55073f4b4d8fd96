/* What the builders of graphs share: appending to a set. */
#ifndef GRAVANE_SRC_GRAPH_SET_H
#define GRAVANE_SRC_GRAPH_SET_H

#include "base/memory.h"
#include "src/graph/features.h"

/* A graph that is known to be valid, and that lists each edge once. */
typedef struct gvn_checked_graph {
    const char *id; /* Or NULL. */
    gvn_graphs_kind kind;
    int64_t node_count;
    const gvn_array *starts; /* Or NULL. */
    const gvn_edge *edges;
    int64_t edge_count;
    const int64_t *edge_items; /* Each edge's item in `edge_features`; NULL for 0, 1, 2... */
    gvn_features node_features, edge_features;
} gvn_checked_graph;

/* Copies the graph, adding `degree` if it lacks that. A failure leaves the set as it was. */
gvn_status gvn_graphs_append(gvn_graphs *graphs, const gvn_checked_graph *graph, gvn_error *error);

/*
 * Likewise, but repeats of an edge, which must agree, are merged, and edges of weight 0 dropped.
 * With `in_order`, a graph that has neither keeps the order of its edges.
 */
gvn_status gvn_graphs_append_listed(gvn_graphs *graphs, const gvn_checked_graph *listed,
                                    bool in_order, gvn_arena *arena, gvn_error *error);

/* gvn_graphs_add, which can keep the edges' order, and with it the rounding of their sums. */
gvn_status gvn_graphs_add_arrays(gvn_graphs *graphs, const gvn_graph_arrays *arrays, bool in_order,
                                 gvn_error *error);

/* Puts "graph 7 (its id): " before the message about a graph that could not be appended. */
void gvn_graphs_name_next(const gvn_graphs *graphs, const char *id, gvn_error *error);

/* Ends the making of a set: after a failure, it is released and set to NULL. Returns `status`. */
gvn_status gvn_graphs_settle(gvn_graphs **graphs, gvn_status status);

#endif
