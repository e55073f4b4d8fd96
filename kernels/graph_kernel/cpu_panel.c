/* Grouping graphs into panels, and placing their nodes in the lanes. */
#include "base/sort.h"
#include "kernels/graph_kernel/cpu_layout.h"

/* Enough lanes to hide the latency of a solver's sums, and few enough for the first cache. */
#define PANEL_LANES 64

/* The walks that are still free, by size. The columns come largest first. */
typedef struct shelf {
    int64_t next[PANEL_LANES], end[PANEL_LANES];
} shelf;

static int64_t take_largest(shelf *free, int64_t room) {
    for (int64_t size = GVN_MIN(room, PANEL_LANES - 1); size > 0; size--)
        if (free->next[size] < free->end[size])
            return free->next[size]++;
    return -1;
}

/* Whether so many of its edges differ that little is gained by their kinds. */
static bool has_many_kinds(const gvn_walk *walk) {
    return 6 * (int64_t)walk->edge_kind_count > walk->arc_count;
}

static bool suits_blocks(const gvn_walk *walk) {
    return GVN_LOOKUP_COST < 2 && walk->node_count <= GVN_CHUNK && has_many_kinds(walk) &&
           walk->arc_count > 5 * (int64_t)walk->node_count;
}

static int64_t panel_lanes(const gvn_walk *walk) {
    return gvn_round_up(GVN_MAX(walk->node_count, suits_blocks(walk) ? 1 : PANEL_LANES), GVN_CHUNK);
}

bool gvn_group_panels(const gvn_pairs *pairs, gvn_panel *panels, int64_t *panel_count) {
    const gvn_walk **sorted = gvn_allocate((size_t)pairs->column_count, sizeof(gvn_walk *));
    if (!sorted)
        return false;
    shelf free = {0};
    int64_t large_count = 0, placed = 0;
    for (int64_t column = pairs->column_count - 1; column >= 0; column--) {
        int32_t size = (sorted[column] = pairs->columns[column])->node_count;
        if (size >= PANEL_LANES) {
            large_count++;
            continue;
        }
        free.next[size] = column;
        free.end[size] = GVN_MAX(free.end[size], column + 1);
    }
    /* A panel solves all its walks against a row, of which the diagonal wants one. */
    int most_walks = pairs->shape == GVN_DIAGONAL ? 1 : GVN_LANES;
    for (*panel_count = 0; placed < pairs->column_count; ++*panel_count) {
        gvn_panel *panel = &panels[*panel_count];
        *panel = (gvn_panel){.walks = pairs->columns + placed, .first_column = placed};
        int64_t next = *panel_count < large_count ? *panel_count : take_largest(&free, PANEL_LANES);
        for (int64_t room = panel_lanes(sorted[next]); next >= 0;) {
            room -= (pairs->columns[placed++] = sorted[next])->node_count;
            next = ++panel->walk_count < most_walks ? take_largest(&free, room) : -1;
        }
    }
    gvn_free((void *)sorted);
    return true;
}

static void place_node(gvn_panel *panel, const gvn_base_kernel *kernel, int owner, int32_t node,
                       int32_t lane) {
    const gvn_walk *walk = panel->walks[owner];
    int64_t words = kernel->expression.item_words;
    panel->lanes[owner][node] = lane;
    GVN_LANE(panel->owners, lane) = owner;
    GVN_LANE(panel->nodes, lane) = node;
    GVN_LANE(panel->degrees, lane) = walk->degrees[node];
    GVN_LANE(panel->starts, lane) = walk->starts[node];
    GVN_LANE(panel->occupied, lane) = 1;
    gvn_place_item(panel->node_items + lane / GVN_LANES * words, lane % GVN_LANES,
                   walk->node_items + walk->node_kinds[node] * words, (int)words);
}

/* Like lanes waste fewer slots in a vector: first those with arcs to other chunks, then the busy.
 */
static uint32_t rank_node(const gvn_walk *walk, int32_t node, int32_t first_lane) {
    const int32_t *arcs = walk->arc_offsets + node;
    int32_t crossing = 0;
    for (const gvn_arc *arc = walk->arcs + arcs[0]; arc < walk->arcs + arcs[1]; arc++)
        crossing += (first_lane + arc->target) / GVN_CHUNK != (first_lane + node) / GVN_CHUNK;
    return ~((uint32_t)(crossing > 0) << 31 | (uint32_t)(arcs[1] - arcs[0] - crossing));
}

static void place_nodes(gvn_panel *panel, const gvn_graph_kernel *kernel, int32_t lane_count) {
    struct {
        int owner;
        int32_t node;
    } waiting[GVN_CHUNK];
    uint64_t keys[GVN_CHUNK];
    for (int32_t lane = 0, owner = 0, node = 0; lane < lane_count; lane++) {
        const int place = lane % GVN_CHUNK;
        waiting[place].owner = owner;
        waiting[place].node = node;
        keys[place] = gvn_key(rank_node(panel->walks[owner], node, lane - node), place);
        node = node + 1 < panel->walks[owner]->node_count ? node + 1 : 0;
        owner += node == 0;
        if (place < GVN_CHUNK - 1 && lane < lane_count - 1)
            continue;
        gvn_sort_keys(keys, place + 1);
        for (int rank = 0; rank <= place; rank++)
            place_node(panel, &kernel->node, waiting[gvn_key_payload(keys[rank])].owner,
                       waiting[gvn_key_payload(keys[rank])].node, lane - place + rank);
    }
}

static bool fill_lanes(gvn_panel *panel, const gvn_graph_kernel *kernel) {
    int32_t lane_count = 0;
    for (int owner = 0; owner < panel->walk_count; owner++) {
        lane_count += panel->walks[owner]->node_count;
        panel->arc_count += panel->walks[owner]->arc_count;
        if (!GVN_NEW(&panel->arena, panel->lanes[owner], panel->walks[owner]->node_count))
            return false;
    }
    panel->chunk_count = (int32_t)gvn_divide_up(lane_count, GVN_CHUNK);
    int64_t vectors = 2 * panel->chunk_count;
    if (!GVN_NEW(&panel->arena, panel->owners, vectors) ||
        !GVN_NEW(&panel->arena, panel->nodes, vectors) ||
        !GVN_NEW(&panel->arena, panel->degrees, vectors) ||
        !GVN_NEW(&panel->arena, panel->starts, vectors) ||
        !GVN_NEW(&panel->arena, panel->occupied, vectors) ||
        !GVN_NEW(&panel->arena, panel->node_items, vectors * kernel->node.expression.item_words))
        return false;
    place_nodes(panel, kernel, lane_count);
    return true;
}

/* Compares the rough cycles of one run by each route. */
static bool transposing_is_cheaper(const gvn_panel *panel) {
    const gvn_slots *slots = &panel->slots;
    double by_lookups = GVN_LOOKUP_COST * GVN_WINDOW / GVN_CHUNK * slots->count +
                        2.0 * slots->band_offsets[panel->chunk_count];
    return 14.0 * panel->chunk_count + 1.5 * panel->arc_count / GVN_LANES < by_lookups;
}

bool gvn_pack_panel(gvn_panel *panel, const gvn_graph_kernel *kernel) {
    const gvn_base_kernel *edge = &kernel->edge;
    if (!fill_lanes(panel, kernel))
        return false;
    /* Only links are in the order of their keys, and can leave out those beyond reach. */
    const bool blocks = suits_blocks(panel->walks[0]);
    panel->transposed = blocks || (edge->key >= 0 && has_many_kinds(panel->walks[0]));
    if (!panel->transposed) {
        if (!gvn_count_slots(panel))
            return false;
        panel->transposed = transposing_is_cheaper(panel);
    }
    if (!panel->transposed)
        return gvn_pack_slots(panel, edge);
    return gvn_pack_links(panel, edge) && (!blocks || gvn_pack_blocks(panel, edge));
}
