/* Packing for the route by blocks: a panel's links into lanes, and a row graph's edges by key. */
#include "kernels/graph_kernel/cpu_layout.h"

#include <math.h>

/*
 * What unlikely arcs take from the squared reach. An arc's share is its probability times its
 * node's number of arcs, so all that a node loses this way is no more than it loses without.
 */
static float discount(const gvn_base_kernel *kernel, float share) {
    return kernel->key < 0 || share >= 1 ? 0 : -logf(GVN_MAX(share, 1e-37F)) / kernel->rate;
}

static float share_of(const gvn_walk *walk, int32_t node, float probability) {
    return probability * (float)(walk->arc_offsets[node + 1] - walk->arc_offsets[node]);
}

/* The panel */

typedef struct filling {
    const gvn_panel *panel;
    gvn_block *block;
    gvn_integers *items;
    int uses[GVN_CHUNK];
} filling;

static void route_sum(filling *self, int32_t node, int source, float probability) {
    const gvn_panel *panel = self->panel;
    const int use = self->uses[node]++;
    GVN_LANE(self->block->sources[use], node) = source;
    GVN_LANE(self->block->probabilities[use], node) = probability;
    float share = share_of(panel->walks[GVN_LANE(panel->owners, node)],
                           GVN_LANE(panel->nodes, node), probability);
    self->block->discount = GVN_MAX(self->block->discount, share);
}

/* Takes links from the front of those left, moves up the ones it passes over, and returns those. */
static gvn_link *fill_block(filling self, const gvn_base_kernel *kernel, gvn_link *left,
                            const gvn_link *end) {
    const int64_t words = kernel->expression.item_words;
    const uint32_t *items = self.panel->links.items;
    gvn_block *block = self.block;
    block->lowest = gvn_item_key(kernel, items, left->kind);
    int lane = 0;
    for (gvn_link *next = left; next < end && lane < GVN_LANES; next++) {
        const gvn_link link = *next;
        if (self.uses[link.low] == GVN_BLOCK_USES || self.uses[link.high] == GVN_BLOCK_USES)
            continue;
        block->ends[0][lane] = link.low;
        block->ends[1][lane] = link.high;
        block->occupied[lane] = 1;
        block->highest = gvn_item_key(kernel, items, link.kind);
        gvn_place_item(self.items, lane, items + link.kind * words, (int)words);
        route_sum(&self, link.low, lane, link.upward);
        if (link.high != link.low)
            route_sum(&self, link.high, GVN_LANES + lane, link.downward);
        memmove(left + 1, left, (size_t)(next - left) * sizeof *left);
        left++;
        lane++;
    }
    return left;
}

static bool fill_blocks(const gvn_panel *panel, const gvn_base_kernel *kernel, gvn_arena *scratch,
                        gvn_blocks *blocks) {
    const int64_t words = kernel->expression.item_words;
    const int32_t link_count = panel->links.kind_offsets[panel->links.kind_count];
    /* Only full blocks pass a link over, and those in which one of its ends is used up. */
    const int64_t most = link_count / GVN_LANES + 2 * GVN_CHUNK / GVN_BLOCK_USES + 1;
    gvn_link *left;
    if (!GVN_NEW(scratch, left, link_count) || !GVN_NEW(scratch, blocks->blocks, most) ||
        !GVN_NEW(scratch, blocks->items, most * words))
        return false;
    memcpy(left, panel->links.links, (size_t)link_count * sizeof *left);
    for (const gvn_link *end = left + link_count; left < end; blocks->count++)
        left = fill_block((filling){panel, blocks->blocks + blocks->count,
                                    .items = blocks->items + blocks->count * words},
                          kernel, left, end);
    /* Until here, each block's discount has been the largest share of its arcs. */
    float share = 0;
    for (int32_t index = blocks->count - 1; index >= 0; index--) {
        share = GVN_MAX(share, blocks->blocks[index].discount);
        blocks->blocks[index].discount = discount(kernel, share);
    }
    return true;
}

bool gvn_pack_blocks(gvn_panel *panel, const gvn_base_kernel *kernel) {
    gvn_arena scratch = {0};
    gvn_blocks filled = {0}, *kept = &panel->blocks;
    const size_t words = (size_t)kernel->expression.item_words;
    bool packed = fill_blocks(panel, kernel, &scratch, &filled) &&
                  GVN_NEW(&panel->arena, kept->blocks, filled.count) &&
                  GVN_NEW(&panel->arena, kept->items, (size_t)filled.count * words);
    if (packed) {
        kept->count = filled.count;
        memcpy(kept->blocks, filled.blocks, (size_t)filled.count * sizeof *kept->blocks);
        memcpy(kept->items, filled.items, (size_t)filled.count * words * sizeof *kept->items);
    }
    gvn_arena_release(&scratch);
    return packed;
}

/* The rows */

static void list_edges(gvn_rows *rows, const gvn_base_kernel *kernel) {
    const gvn_walk *walk = rows->walk;
    gvn_row_edges *list = &rows->edges;
    for (const gvn_row_run *run = rows->runs; run < rows->runs + rows->run_count; run++) {
        int32_t from = (int32_t)(run->target / sizeof(gvn_chunk));
        int32_t to = (int32_t)(run->source / sizeof(gvn_chunk));
        if (from > to || run->probability == 0)
            continue;
        float weight = run->probability * walk->degrees[from];
        float share = GVN_MAX(share_of(walk, from, run->probability),
                              share_of(walk, to, weight / walk->degrees[to]));
        list->pairings[list->count] = (gvn_pairing){run->kind, 0};
        list->edges[list->count++] = (gvn_row_edge){
            {from, to}, weight, gvn_item_key(kernel, walk->edge_items, run->kind), share};
    }
    /* Until here, each edge's squared reach has been the larger share of its arcs. */
    float share = 0;
    for (int32_t index = list->count - 1; index >= 0; index--) {
        share = GVN_MAX(share, list->edges[index].squared_reach);
        list->edges[index].squared_reach = kernel->reach * kernel->reach - discount(kernel, share);
    }
}

bool gvn_pack_row_edges(gvn_rows *rows, const gvn_base_kernel *kernel) {
    const gvn_walk *walk = rows->walk;
    gvn_row_edges *list = &rows->edges;
    const int64_t most = (walk->arc_count + walk->node_count) / 2;
    int32_t *next;
    if (!GVN_NEW(&rows->arena, list->edges, most) || !GVN_NEW(&rows->arena, list->pairings, most) ||
        !GVN_NEW(&rows->arena, list->steps, walk->arc_count) ||
        !GVN_NEW(&rows->arena, list->inverse_degrees, walk->node_count) ||
        !GVN_NEW(&rows->arena, next, walk->node_count))
        return false;
    list_edges(rows, kernel);
    for (int32_t node = 0; node < walk->node_count; node++) {
        next[node] = walk->arc_offsets[node];
        list->inverse_degrees[node] = 1 / walk->degrees[node];
    }
    for (int32_t index = 0; index < list->count; index++) {
        const int32_t *ends = list->edges[index].ends;
        for (int side = ends[0] == ends[1]; side < 2; side++)
            list->steps[next[ends[side]]++] = (gvn_step){(uint32_t)index * sizeof(gvn_floats),
                                                         (uint32_t)ends[!side] * sizeof(gvn_chunk)};
    }
    return true;
}
