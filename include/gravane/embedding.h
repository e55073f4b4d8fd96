/* Multilevel graph embedding, and link prediction with it. docs/embedding.md has the method. */
#ifndef GRAVANE_EMBEDDING_H
#define GRAVANE_EMBEDDING_H

#include <gravane/graph.h>

#include <math.h>

typedef enum gvn_embed_preset {
    GVN_EMBED_NORMAL = 0,
    GVN_EMBED_FAST,
    GVN_EMBED_SLOW,
} gvn_embed_preset;

/** A field that is NAN, or for `levels` 0, follows from the preset and the graph's size. */
typedef struct gvn_embed_options {
    size_t size;
    gvn_embed_preset preset;
    int levels;    /**< The most to train, counting the graph itself: 1 for no coarsening. */
    int negatives; /**< For each positive, from 1 to 20. */
    uint64_t seed;
    double epochs;    /**< Over all levels. An epoch takes one positive for each vertex. */
    double rate;      /**< The learning rate at the start of each level, up to 1. */
    double smoothing; /**< The share of the epochs that is spread evenly over the levels. */
    /** The chance that the walk to a positive takes another step; 0 gives neighbours. */
    double walk;
} gvn_embed_options;

#define GVN_EMBED_OPTIONS_INIT                                                                     \
    { sizeof(gvn_embed_options), GVN_EMBED_NORMAL, 0, 3, 1, NAN, NAN, NAN, NAN }

/** Sets the defaults for languages without macros; `size` is that of the caller's struct. */
GVN_API void gvn_embed_options_init(gvn_embed_options *options, size_t size);

/** Fills what `options` leaves open with what gvn_embed would choose for this graph. */
GVN_API void gvn_embed_defaults(const gvn_graph *graph, gvn_embed_options *options);

/** What a training did. */
typedef struct gvn_embed_summary {
    int levels;
    int parts;       /**< That the rows were cut into, to keep within the memory limit; else 1. */
    int64_t samples; /**< Positives, over all levels. */
} gvn_embed_summary;

/**
 * Gives each vertex a finite row. The graph is taken as in GVN_GRAPH_SIMPLE, and copied if it has
 * another form. `embedding` is a contiguous row-major (vertices, dimension) array of float32, on
 * the host or the device; it trains fastest if aligned to 64 bytes. A failure leaves its values
 * undefined. `options` and `summary` may be NULL.
 */
GVN_API gvn_status gvn_embed(gvn_context *context, const gvn_graph *graph,
                             const gvn_embed_options *options, const gvn_array *embedding,
                             gvn_embed_summary *summary, gvn_error *error);

/*
 * Link prediction. A pair's score is the dot product of its rows. In a graph that was read as
 * bipartite, only pairs from different sides count. Isolated vertices are in no pair.
 */

typedef struct gvn_link_test {
    /** The chance that a held-out edge scores above a random pair that is no edge. */
    double auc;
    int64_t train_edges;
    int64_t test_edges; /**< The held-out edges whose two ends both kept an edge. */
    gvn_embed_summary summary;
} gvn_link_test;

/**
 * Holds out each edge with the chance `share`, embeds the rest into `embedding`, which must be on
 * the host, and tests how well that finds them. `options` is as for gvn_embed, and has the seed.
 */
GVN_API gvn_status gvn_links_test(gvn_context *context, const gvn_graph *graph, double share,
                                  const gvn_embed_options *options, const gvn_array *embedding,
                                  gvn_link_test *test, gvn_error *error);

/**
 * Scores all pairs, and gives each vertex the k best that are not its neighbours, the best first.
 * `embedding` is as gvn_embed takes it. `targets` (int32) and `scores` (float32) are (vertices, k)
 * host arrays. Where a vertex has fewer candidates, the rest are -1 with the score -INFINITY.
 */
GVN_API gvn_status gvn_links_predict(gvn_context *context, const gvn_graph *graph,
                                     const gvn_array *embedding, const gvn_array *targets,
                                     const gvn_array *scores, gvn_error *error);

#endif
