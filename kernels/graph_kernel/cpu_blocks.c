/* Packing for the route by blocks: a panel's links into lanes, and a row graph's edges by key. */
#include "kernels/graph_kernel/cpu_layout.h"

#include <math.h>

#define MOST_PLACES (1 << 18)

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

/* Only full blocks pass a link over, and those in which its ends have two uses between them. */
#define BLOCKS_FOR(links) ((links) / GVN_LANES + GVN_CHUNK + 1)
#define MOST_BLOCKS BLOCKS_FOR(GVN_CHUNK *(GVN_CHUNK + 1) / 2)

typedef struct filling {
    const gvn_panel *panel;
    gvn_blocks *blocks; /* The one after their count is being filled. */
    float share;        /* The largest of its arcs'. */
    int uses[GVN_CHUNK][GVN_WINDOWS_IN_CHUNK];
} filling;

static int next_use(const filling *self, int32_t node, int end) {
    const int window = end % GVN_WINDOWS_IN_CHUNK;
    return self->uses[node][window] * GVN_WINDOWS_IN_CHUNK + window;
}

static void route_sum(filling *self, int32_t node, int end, int lane, float probability) {
    const gvn_panel *panel = self->panel;
    gvn_block *block = &self->blocks->blocks[self->blocks->count];
    const int use = next_use(self, node, end);
    self->uses[node][end % GVN_WINDOWS_IN_CHUNK]++;
    GVN_LANE(block->sources[use], node) = (end * GVN_LANES + lane) % GVN_WINDOW;
    GVN_LANE(block->probabilities[use], node) = probability;
    float share = share_of(panel->walks[GVN_LANE(panel->owners, node)],
                           GVN_LANE(panel->nodes, node), probability);
    self->share = GVN_MAX(self->share, share);
}

static bool has_room(const filling *self, gvn_link link) {
    return next_use(self, link.low, 0) < GVN_USES_IN(link.low / GVN_LANES) &&
           (link.high == link.low ||
            next_use(self, link.high, 1) < GVN_USES_IN(link.high / GVN_LANES));
}

static gvn_link turned(gvn_link link) {
    return (gvn_link){link.high, link.low, link.kind, link.downward, link.upward};
}

/* Takes links from the front of those left, moves up the ones it passes over, and returns those. */
static gvn_link *fill_block(filling self, const gvn_base_kernel *kernel, gvn_link *left,
                            const gvn_link *end) {
    const int64_t words = kernel->expression.item_words;
    const uint32_t *items = self.panel->links.items;
    const int32_t index = self.blocks->count;
    gvn_block *block = &self.blocks->blocks[index];
    GVN_LANE(self.blocks->lowest, index) = gvn_item_key(kernel, items, left->kind);
    int lane = 0;
    for (gvn_link *next = left; next < end && lane < GVN_LANES; next++) {
        const gvn_link link = has_room(&self, *next) ? *next : turned(*next);
        if (!has_room(&self, link))
            continue;
        block->ends[0][lane] = link.low;
        block->ends[1][lane] = link.high;
        block->occupied[lane] = 1;
        GVN_LANE(self.blocks->highest, index) = gvn_item_key(kernel, items, link.kind);
        gvn_place_item(self.blocks->items + index * words, lane, items + link.kind * words,
                       (int)words);
        route_sum(&self, link.low, 0, lane, link.upward);
        if (link.high != link.low)
            route_sum(&self, link.high, 1, lane, link.downward);
        memmove(left + 1, left, (size_t)(next - left) * sizeof *left);
        left++;
        lane++;
    }
    GVN_LANE(self.blocks->discounts, index) = discount(kernel, self.share);
    return left;
}

static bool fill_blocks(gvn_panel *panel, const gvn_base_kernel *kernel, gvn_arena *scratch) {
    gvn_blocks *blocks = &panel->blocks;
    const int32_t link_count = panel->links.kind_offsets[panel->links.kind_count];
    const int64_t most = BLOCKS_FOR(link_count);
    const int64_t vectors = gvn_divide_up(most, GVN_LANES);
    gvn_link *left;
    if (!GVN_NEW(scratch, left, link_count) || !GVN_NEW(scratch, blocks->blocks, most) ||
        !GVN_NEW(scratch, blocks->items, most * kernel->expression.item_words) ||
        !GVN_NEW(&panel->arena, blocks->lowest, vectors) ||
        !GVN_NEW(&panel->arena, blocks->highest, vectors) ||
        !GVN_NEW(&panel->arena, blocks->discounts, vectors))
        return false;
    memcpy(left, panel->links.links, (size_t)link_count * sizeof *left);
    for (const gvn_link *end = left + link_count; left < end; blocks->count++)
        left = fill_block((filling){.panel = panel, .blocks = blocks}, kernel, left, end);
    return true;
}

/* The fewest first blocks that carry half of all steps, or 0 if that takes over a quarter of them.
 */
static int32_t find_head(const gvn_blocks *blocks) {
    float sums[MOST_BLOCKS + 1] = {0};
    for (int32_t index = 0; index < blocks->count; index++) {
        gvn_floats sum = {0};
        for (int use = 0; use < GVN_BLOCK_USES; use++)
            sum += blocks->blocks[index].probabilities[use][0] +
                   blocks->blocks[index].probabilities[use][1];
        sums[index + 1] = sums[index] + gvn_sum(sum);
    }
    for (int32_t head = 1; 4 * head <= blocks->count; head++)
        if (sums[head] > sums[blocks->count] / 2)
            return head;
    return 0;
}

/* Moves the blocks out of the scratch, now that their number is known. */
static bool keep_blocks(gvn_panel *panel, size_t words) {
    const gvn_blocks filled = panel->blocks;
    gvn_blocks *kept = &panel->blocks;
    if (!GVN_NEW(&panel->arena, kept->blocks, filled.count) ||
        !GVN_NEW(&panel->arena, kept->items, (size_t)filled.count * words))
        return false;
    kept->head = find_head(&filled);
    memcpy(kept->blocks, filled.blocks, (size_t)filled.count * sizeof *kept->blocks);
    memcpy(kept->items, filled.items, (size_t)filled.count * words * sizeof *kept->items);
    return true;
}

bool gvn_pack_blocks(gvn_panel *panel, const gvn_base_kernel *kernel) {
    gvn_arena scratch = {0};
    bool packed = fill_blocks(panel, kernel, &scratch) &&
                  keep_blocks(panel, (size_t)kernel->expression.item_words);
    gvn_arena_release(&scratch);
    return packed;
}

/* The rows */

static void add_edge(gvn_rows *rows, const gvn_base_kernel *kernel, const gvn_row_run *run,
                     const int32_t ends[2]) {
    const gvn_walk *walk = rows->walk;
    gvn_row_edges *list = &rows->edges;
    const int64_t batch = list->count >> list->batch_bits;
    uint32_t *places = list->places + (batch + 1) * walk->node_count;
    if (list->count == batch << list->batch_bits)
        memcpy(places, places - walk->node_count, (size_t)walk->node_count * sizeof *places);
    for (int side = ends[0] == ends[1]; side < 2; side++)
        list->steps[places[ends[side]]++] = (gvn_step)list->count * sizeof(gvn_floats) |
                                            (gvn_step)ends[!side] * sizeof(gvn_chunk) << 32;
    const float weight = run->probability * walk->degrees[ends[0]];
    const float share = GVN_MAX(share_of(walk, ends[0], run->probability),
                                share_of(walk, ends[1], weight / walk->degrees[ends[1]]));
    list->pairings[list->count] = (gvn_pairing){run->kind, 0};
    list->edges[list->count++] =
        (gvn_row_edge){weight, gvn_item_key(kernel, walk->edge_items, run->kind),
                       kernel->reach * kernel->reach - discount(kernel, share)};
}

bool gvn_pack_row_edges(gvn_rows *rows, const gvn_base_kernel *kernel) {
    const gvn_walk *walk = rows->walk;
    gvn_row_edges *list = &rows->edges;
    const int64_t most = gvn_most_edges(walk);
    while ((most >> list->batch_bits) * walk->node_count > MOST_PLACES)
        list->batch_bits++;
    if (!GVN_NEW(&rows->arena, list->edges, most) || !GVN_NEW(&rows->arena, list->pairings, most) ||
        !GVN_NEW(&rows->arena, list->steps, walk->arc_count) ||
        !GVN_NEW(&rows->arena, list->places, ((most >> list->batch_bits) + 2) * walk->node_count) ||
        !GVN_NEW(&rows->arena, list->inverse_degrees, walk->node_count))
        return false;
    for (int32_t node = 0; node < walk->node_count; node++) {
        list->places[node] = (uint32_t)walk->arc_offsets[node];
        list->inverse_degrees[node] = 1 / walk->degrees[node];
    }
    for (const gvn_row_run *run = rows->runs; run < rows->runs + rows->run_count; run++) {
        const int32_t ends[2] = {(int32_t)(run->target / sizeof(gvn_chunk)),
                                 (int32_t)(run->source / sizeof(gvn_chunk))};
        if (ends[0] <= ends[1] && run->probability > 0)
            add_edge(rows, kernel, run, ends);
    }
    return true;
}
