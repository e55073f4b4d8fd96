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

/** The symbol of an atomic number, such as "Cl" for 17; NULL if there is no such element. */
GVN_API const char *gvn_element_symbol(int number);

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

/**
 * Likewise for atoms that repeat along those rows of the (3, 3) `cell` for which `periodic` is
 * true, or along all if that is NULL. Each atom is joined to the nearest image of each atom, itself
 * included.
 */
GVN_API gvn_status gvn_graphs_add_periodic(gvn_graphs *graphs, const char *id,
                                           const gvn_array *elements, const gvn_array *positions,
                                           const gvn_array *cell, const bool periodic[3],
                                           gvn_adjacency adjacency, gvn_error *error);

/** A molecule as it was drawn, in host arrays of any type and strides. A zeroed array is absent. */
typedef struct gvn_molecule {
    size_t size;
    const char *id;     /**< NULL for the position in the set, from 1. */
    gvn_array elements; /**< (atoms) atomic numbers. */
    gvn_array charges;  /**< (atoms) formal charges; 0 if absent. */
    /** (atoms) hydrogens not listed as atoms. If absent, or at -1, they fill the usual valence. */
    gvn_array hydrogens;
    gvn_array bonds;    /**< (bonds, 2) atom numbers from 0, each bond once. */
    gvn_array orders;   /**< (bonds) 1 to 4, 1.5 for aromatic or 0 for dative; 1 if absent. */
    gvn_array radicals; /**< (atoms) unpaired electrons, which take such hydrogens' place. */
} gvn_molecule;

#define GVN_MOLECULE_INIT                                                                          \
    { .size = sizeof(gvn_molecule) }

/** Sets the defaults for languages without macros; `size` is that of the caller's struct. */
GVN_API void gvn_molecule_init(gvn_molecule *molecule, size_t size);

/**
 * Appends a molecule's bond graph, which is the same however it was drawn. Hydrogens become counts,
 * and the other atoms keep their order. Nodes have `element`, `charge`, `degree` and `hydrogens`,
 * and edges `ring` and `order`. Messages count atoms and bonds from 1.
 */
GVN_API gvn_status gvn_graphs_add_molecule(gvn_graphs *graphs, const gvn_molecule *molecule,
                                           gvn_error *error);

/** Likewise from a SMILES. `id` may be NULL. */
GVN_API gvn_status gvn_graphs_add_smiles(gvn_graphs *graphs, const char *id, const char *smiles,
                                         gvn_error *error);

/** Makes a set of the graphs at (count) `indices`, from 0, with their ids and properties. */
GVN_API gvn_status gvn_graphs_subset(const gvn_graphs *graphs, const gvn_array *indices,
                                     gvn_graphs **subset, gvn_error *error);

/**
 * Appends those graphs of another set. Unless `graphs` is empty, the two must be alike. A failure
 * may leave some of them added.
 */
GVN_API gvn_status gvn_graphs_extend(gvn_graphs *graphs, const gvn_graphs *source,
                                     const gvn_array *indices, gvn_error *error);

/** Gives the latest graph a property. */
GVN_API gvn_status gvn_graphs_add_property(gvn_graphs *graphs, const char *name, const char *value,
                                           gvn_error *error);

/* Looking into a set. Views and text are read-only, and valid until the set changes. */

/** What the graphs of a set were made from: that of its first graph. */
typedef enum gvn_graphs_kind {
    GVN_GRAPHS_LISTED = 0, /**< Listed nodes and edges: TU sets and gvn_graphs_add. */
    GVN_GRAPHS_ATOMS,      /**< Atoms in space, joined by an adjacency rule. */
    GVN_GRAPHS_BONDS,      /**< Atoms and their bonds. */
} gvn_graphs_kind;

/** The kind of a set. */
GVN_API gvn_graphs_kind gvn_graphs_kind_of(const gvn_graphs *graphs);

/** The rule that joined a set's atoms, or the default if it has none: what reads more like it. */
GVN_API gvn_adjacency gvn_graphs_adjacency(const gvn_graphs *graphs);

/** Fails, naming both, if `graphs` differs in kind or adjacency rule from `reference`. */
GVN_API gvn_status gvn_graphs_check_alike(const gvn_graphs *graphs, const gvn_graphs *reference,
                                          gvn_error *error);

/** The number of graphs. */
GVN_API int64_t gvn_graphs_count(const gvn_graphs *graphs);

/** The number of nodes in all graphs together. */
GVN_API int64_t gvn_graphs_node_count(const gvn_graphs *graphs);

/** The number of edges in all graphs together, each counted once. */
GVN_API int64_t gvn_graphs_edge_count(const gvn_graphs *graphs);

/** The id of a graph, valid until the set changes; NULL if there is no such graph. */
GVN_API const char *gvn_graphs_id(const gvn_graphs *graphs, int64_t index);

/** The nodes and edges of all graphs, one graph after the other. */
typedef struct gvn_graphs_structure {
    gvn_array node_offsets; /**< (graphs + 1) int64: where each graph's nodes start. */
    gvn_array edge_offsets; /**< Likewise for its edges. */
    gvn_array edges;   /**< (edges, 2) int32, strided: each edge once, numbered within its graph. */
    gvn_array weights; /**< (edges) float64, strided. */
    gvn_array starts;  /**< (nodes) float64. */
} gvn_graphs_structure;

/** Views a set's structure. */
GVN_API gvn_graphs_structure gvn_graphs_structure_of(const gvn_graphs *graphs);

/**
 * Views the node feature at `place`, from 0, over all nodes of the set. Its values are (rows,
 * width) float64, and its offsets int64. Past the last feature, the name is NULL.
 */
GVN_API gvn_feature gvn_graphs_node_feature(const gvn_graphs *graphs, int place);

/** Likewise for the edges. */
GVN_API gvn_feature gvn_graphs_edge_feature(const gvn_graphs *graphs, int place);

/**
 * The text of a graph's property, or NULL: a key of an XYZ comment line, an SDF property, a column,
 * or `label` and `attributes` of a TU set (`attributes_1`... if there are several). A name in
 * another letter case will do where none matches exactly.
 */
GVN_API const char *gvn_graphs_property(const gvn_graphs *graphs, int64_t index, const char *name);

/** The name of a graph's property at `place`, from 0; NULL past the last. */
GVN_API const char *gvn_graphs_property_name(const gvn_graphs *graphs, int64_t index, int place);

/* Storing a set */

typedef struct gvn_graphs_part {
    const char *name; /**< It starts with "graphs.". */
    gvn_array array;
} gvn_graphs_part;

/**
 * Copies all of a set but its properties into `*count` named, contiguous host arrays, one of which
 * holds the version of this layout. They need not be kept in order.
 */
GVN_API gvn_status gvn_graphs_pack(const gvn_graphs *graphs, gvn_graphs_part **parts, int *count,
                                   gvn_error *error);

/** Frees what gvn_graphs_pack made. NULL is ignored. */
GVN_API void gvn_graphs_parts_release(gvn_graphs_part *parts);

/** Checks such arrays, and makes their set again. Names of other beginnings are passed over. */
GVN_API gvn_status gvn_graphs_unpack(const gvn_graphs_part *parts, int count, gvn_graphs **graphs,
                                     gvn_error *error);

/** Frees a set. NULL is ignored. */
GVN_API void gvn_graphs_release(gvn_graphs *graphs);

#endif
