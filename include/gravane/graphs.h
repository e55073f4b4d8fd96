/* Sets of labelled, weighted, undirected graphs: the input of the graph kernel. */
#ifndef GRAVANE_GRAPHS_H
#define GRAVANE_GRAPHS_H

#include <gravane/core.h>

/** An ordered set of graphs. Several threads may read one that none is adding to. */
typedef struct gvn_graphs gvn_graphs;

/** A named scalar, vector or list on each node, or on each edge. */
typedef struct gvn_feature {
    const char *name;
    gvn_array values;  /**< (items) for scalars, (items, width) for vectors. */
    gvn_array offsets; /**< For lists: item i has rows offsets[i] to offsets[i + 1] of `values`. */
} gvn_feature;

/** One graph, as host arrays of any type and strides. A zeroed array is absent. */
typedef struct gvn_graph_arrays {
    size_t size;
    const char *id; /**< NULL for the position in the set, from 1. */
    int64_t node_count;
    /**
     * (edges, 2) node numbers from 0. An edge counts once and in both directions however often it
     * is listed, and its listings must agree in weight and features.
     */
    gvn_array edges;
    gvn_array weights; /**< (edges), not negative; 1 if absent. An edge of weight 0 is no edge. */
    gvn_array starts;  /**< (nodes) starting weights of the random walks; 1 if absent. */
    const gvn_feature *node_features;
    int node_feature_count;
    const gvn_feature *edge_features;
    int edge_feature_count;
} gvn_graph_arrays;

#define GVN_GRAPH_ARRAYS_INIT                                                                      \
    { .size = sizeof(gvn_graph_arrays) }

/** Sets the defaults for languages without macros; `size` is that of the caller's struct. */
GVN_API void gvn_graph_arrays_init(gvn_graph_arrays *arrays, size_t size);

/** How the distance r between two atoms becomes the weight of their edge. */
typedef enum gvn_adjacency {
    GVN_ADJACENCY_DEFAULT = 0, /**< Gaussian for atoms; nothing for graphs that list edges. */
    GVN_ADJACENCY_GAUSSIAN,    /**< exp(-(r / b)^2 / 2), b being a typical bond length. */
    GVN_ADJACENCY_TENT,        /**< max(0, 1 - r / (3 sqrt(R R'))), with van der Waals radii. */
} gvn_adjacency;

/** Makes an empty set. */
GVN_API gvn_status gvn_graphs_create(gvn_graphs **graphs, gvn_error *error);

/**
 * Checks a graph and appends a copy; a failure leaves the set as it was. All graphs of a set have
 * the same features, but one without edges needs no edge features. Nodes also get `degree`, their
 * number of edges, unless it is given. Messages count graphs from 1, and nodes and edges from 0.
 */
GVN_API gvn_status gvn_graphs_add(gvn_graphs *graphs, const gvn_graph_arrays *arrays,
                                  gvn_error *error);

/**
 * Appends a molecule from (atoms) atomic numbers and (atoms, 3) positions in angstrom. Its nodes
 * have the feature `element`, and its edges `length`. `id` may be NULL. The Gaussian rule joins all
 * atoms, as `degree` says, but stores no edge under 1e-12 of the heaviest one at both of its ends.
 */
GVN_API gvn_status gvn_graphs_add_atoms(gvn_graphs *graphs, const char *id,
                                        const gvn_array *elements, const gvn_array *positions,
                                        gvn_adjacency adjacency, gvn_error *error);

/** The number of graphs. */
GVN_API int64_t gvn_graphs_count(const gvn_graphs *graphs);

/** The number of nodes in all graphs together. */
GVN_API int64_t gvn_graphs_node_count(const gvn_graphs *graphs);

/** The number of edges in all graphs together, each counted once. */
GVN_API int64_t gvn_graphs_edge_count(const gvn_graphs *graphs);

/** The id of a graph, valid until the set changes; NULL if there is no such graph. */
GVN_API const char *gvn_graphs_id(const gvn_graphs *graphs, int64_t index);

/** Frees a set. NULL is ignored. */
GVN_API void gvn_graphs_release(gvn_graphs *graphs);

#endif
