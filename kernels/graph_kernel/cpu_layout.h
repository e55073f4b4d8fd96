/*
 * How the CPU holds graphs. It solves one graph, whose nodes are rows, against a panel of graphs
 * whose nodes lie side by side in the lanes. A vector of unknowns is [chunk][row][half], a chunk
 * being two vectors of lanes, which is what one gvn_lookup can reach.
 *
 * N factors by the kinds of the row graph's edges. A run is a row seen through one kind: the
 * panel's arcs, weighted by their edge kernel with that kind, applied along the row's lanes. The
 * row graph's arcs then only add up runs.
 *
 * The panel's arcs are applied by one of three routes:
 *   lookups     few kinds, and arcs that stay near their chunk
 *   blocks      small dense graphs whose edges all differ, such as molecules with their distances
 *   transposed  everything else
 */
#ifndef GRAVANE_KERNELS_GRAPH_KERNEL_CPU_LAYOUT_H
#define GRAVANE_KERNELS_GRAPH_KERNEL_CPU_LAYOUT_H

#include "kernels/common/evaluate.h"
#include "kernels/graph_kernel/ops.h"

#define gvn_pack_rows GVN_VARIANT_OF(gvn_pack_rows)
#define gvn_group_panels GVN_VARIANT_OF(gvn_group_panels)
#define gvn_pack_panel GVN_VARIANT_OF(gvn_pack_panel)
#define gvn_count_slots GVN_VARIANT_OF(gvn_count_slots)
#define gvn_pack_slots GVN_VARIANT_OF(gvn_pack_slots)
#define gvn_pack_links GVN_VARIANT_OF(gvn_pack_links)
#define gvn_pack_blocks GVN_VARIANT_OF(gvn_pack_blocks)
#define gvn_pack_row_edges GVN_VARIANT_OF(gvn_pack_row_edges)

#define GVN_CHUNK (2 * GVN_LANES)

typedef gvn_floats gvn_chunk[2];

/* The lanes that one permutation takes from. AVX2 would need two and a blend for a chunk. */
#define GVN_WINDOW (GVN_LANES == 8 ? GVN_LANES : GVN_CHUNK)
#define GVN_WINDOWS_IN_CHUNK (GVN_CHUNK / GVN_WINDOW)

/* Looks up in a chunk's window of that number. */
GVN_INLINE gvn_floats gvn_lookup_window(const gvn_floats *chunk, int window, gvn_integers lanes) {
    return gvn_lookup(chunk[window], chunk[GVN_WINDOW < GVN_CHUNK ? window : 1], lanes);
}

/* Rows, runs and kinds are named by their offset in bytes, which saves the inner loops a shift. */
#define GVN_AT(chunks, bytes) ((__typeof__(chunks))((char *)(chunks) + (bytes)))

typedef struct gvn_row_run {
    uint32_t source;
    int32_t kind;
    /* Where runs are not shared, the one arc that this one serves. */
    uint32_t target;
    float probability;
} gvn_row_run;

typedef struct gvn_term {
    uint32_t run;
    float probability;
} gvn_term;

/* A row, as a product comes to it. Its terms follow those of the visit before. */
typedef struct gvn_visit {
    uint32_t row, kind;
    float degree, start;
    int32_t term_count;
} gvn_visit;

/* Visits come in groups: one for each number of terms up to this, after one for all the rest. */
#define GVN_UNROLLED_TERMS 5

typedef struct gvn_row_edge {
    float weight, key;
    float squared_reach;
} gvn_row_edge;

/*
 * Loads limit a product, so one gives all that a step needs. Its low half is where its edge's
 * coefficient lies, and the other is its target.
 */
typedef uint64_t gvn_step;

/* For the route by blocks: each edge once, by key, and in place of each arc a step along one. */
typedef struct gvn_row_edges {
    gvn_row_edge *edges;
    gvn_pairing *pairings;
    gvn_step *steps;
    /* [batch][row]: the row's first step along an edge of that batch or of a later one. */
    uint32_t *places;
    float *inverse_degrees;
    int32_t count;
    int batch_bits; /* A batch is 2^this edges: one, unless there would be too many places. */
} gvn_row_edges;

/*
 * For the transposed route: the runs in slabs, each by kind and padded to a multiple of GVN_LANES.
 * A slab's runs serve only its own rows, so it stays in the cache, and a thread can take it alone.
 * Shared runs are not reordered, and each of their slabs fills its own part of the runs' results.
 */
typedef struct gvn_slabs {
    gvn_row_run *runs;
    int32_t *offsets;
    int32_t count, height;
} gvn_slabs;

typedef struct gvn_rows {
    const gvn_walk *walk;
    /* By kind, an even number for each, padded in all to a multiple of GVN_LANES. */
    gvn_row_run *runs;
    int32_t *kind_offsets;
    int32_t run_count;
    bool
        shared; /* Few kinds: arcs share runs, and add them up as terms. Else there are no terms. */
    gvn_visit *visits;
    const gvn_visit *group_ends[GVN_UNROLLED_TERMS + 1];
    gvn_term *terms;
    gvn_slabs slabs;
    gvn_row_edges edges; /* Empty where the route by blocks does not suit. */
    gvn_arena arena;
} gvn_rows;

typedef struct gvn_stretch {
    int32_t first, count;
} gvn_stretch;

/* The slots that bring the values of a source window to each half of a chunk. */
typedef struct gvn_band {
    int32_t source, first, counts[2];
} gvn_band;

/* A panel's arcs as lookups. A slot gives each lane of a vector at most one of its arcs. */
typedef struct gvn_slots {
    int32_t *band_offsets;     /* For each chunk. */
    gvn_band *bands;           /* One more closes the list. */
    gvn_integers *sources;     /* Lanes of the band's source. */
    gvn_floats *probabilities; /* 0 in an empty lane. */
    gvn_integers *items;
    int32_t count;
} gvn_slots;

typedef struct gvn_link {
    int32_t low, high, kind;
    float upward, downward; /* From low to high, and back. A self loop has only the first. */
} gvn_link;

/* A panel's edges as a list, for rows that are transposed into the lanes. */
typedef struct gvn_links {
    gvn_link *links; /* By kind. */
    int32_t *kind_offsets;
    uint32_t *items; /* Kinds rise with their key. */
    int32_t kind_count;
} gvn_links;

/*
 * The most links of one block that share a node. Those of the second half, the less busy, have
 * fewer. Where a window is one vector, even uses are for low ends, and odd ones for high ends.
 */
#define GVN_BLOCK_USES (2 + GVN_WINDOWS_IN_CHUNK)
#define GVN_USES_IN(half) (GVN_BLOCK_USES - (half)*GVN_WINDOWS_IN_CHUNK)

/* Links with close keys, one in each lane, of a panel of one chunk. */
typedef struct gvn_block {
    gvn_integers ends[2];
    gvn_floats occupied;
    /* Lookups that bring each node its sums, from those for low ends and those for high ends. */
    gvn_integers sources[GVN_BLOCK_USES][2];
    gvn_chunk probabilities[GVN_BLOCK_USES];
} gvn_block;

typedef struct gvn_blocks {
    gvn_block *blocks;
    gvn_integers *items;
    /* A lane for each block: the range of its keys, and what it takes from the squared reach. */
    gvn_floats *lowest, *highest, *discounts;
    int32_t count;
    int32_t head; /* The first few, if they carry so much that they make a preconditioner. */
} gvn_blocks;

typedef struct gvn_panel {
    const gvn_walk *const *walks;
    int walk_count; /* At most GVN_LANES: a solver keeps one scalar of each in a vector. */
    int64_t first_column;
    int32_t chunk_count, arc_count;
    int32_t *lanes[GVN_LANES]; /* Of each walk's nodes. */
    /* For each vector. An empty lane belongs to the first walk, and has no degree. */
    gvn_integers *owners, *nodes, *node_items;
    gvn_floats *degrees, *starts, *occupied;
    /* Slots or links, whichever is cheaper to apply. Blocks come on top of links. */
    bool transposed;
    gvn_slots slots;
    gvn_links links;
    gvn_blocks blocks;
    gvn_arena arena;
} gvn_panel;

/* An edge has two arcs, and a self loop one. */
static inline int64_t gvn_most_edges(const gvn_walk *walk) {
    return ((int64_t)walk->arc_count + walk->node_count) / 2;
}

/* Those that return a bool return false if memory runs out. */

/* `meets_blocks` is whether any panel has them. */
bool gvn_pack_rows(gvn_rows *rows, const gvn_walk *walk, const gvn_base_kernel *kernel,
                   bool meets_blocks);

/* Reorders the columns so that each panel's follow one another, and sets only which those are. */
bool gvn_group_panels(const gvn_pairs *pairs, gvn_panel *panels, int64_t *panel_count);
bool gvn_pack_panel(gvn_panel *panel, const gvn_graph_kernel *kernel);

/* Makes the bands, from which the cost of the slots is known before they are filled. */
bool gvn_count_slots(gvn_panel *panel);
bool gvn_pack_slots(gvn_panel *panel, const gvn_base_kernel *kernel);
bool gvn_pack_links(gvn_panel *panel, const gvn_base_kernel *kernel);
bool gvn_pack_blocks(gvn_panel *panel, const gvn_base_kernel *kernel);
bool gvn_pack_row_edges(gvn_rows *rows, const gvn_base_kernel *kernel);

/* The same lane of a per-vector array, as a scalar. */
#define GVN_LANE(vectors, lane) ((vectors)[(lane) / GVN_LANES][(lane) % GVN_LANES])

#endif
