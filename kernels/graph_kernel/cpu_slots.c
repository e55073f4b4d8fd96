/* Packing a panel's arcs as slots: the n-th arc that a lane has into a chunk takes its n-th slot.
 */
#include "kernels/graph_kernel/cpu_layout.h"

#include <math.h>

/* The arcs of the node in a lane. */
typedef struct lane_arcs {
    const gvn_arc *begin, *end;
    const int32_t *lanes;
    const uint32_t *items;
} lane_arcs;

static lane_arcs arcs_of(const gvn_panel *panel, int32_t vector, int lane) {
    int owner = panel->owners[vector][lane];
    const gvn_walk *walk = panel->walks[owner];
    const int32_t *offsets = walk->arc_offsets + panel->nodes[vector][lane];
    return (lane_arcs){walk->arcs + offsets[0],
                       walk->arcs + offsets[panel->occupied[vector][lane] > 0], panel->lanes[owner],
                       walk->edge_items};
}

/* Finds for each chunk the most arcs that one lane has into it. `counts` starts and ends zeroed. */
static void measure_depths(const gvn_panel *panel, int32_t vector, int32_t *counts,
                           int32_t *depths) {
    memset(depths, 0, (size_t)panel->chunk_count * sizeof *depths);
    for (int lane = 0; lane < GVN_LANES; lane++) {
        lane_arcs arcs = arcs_of(panel, vector, lane);
        for (const gvn_arc *arc = arcs.begin; arc < arcs.end; arc++)
            counts[arcs.lanes[arc->target] / GVN_CHUNK]++;
        for (const gvn_arc *arc = arcs.begin; arc < arcs.end; arc++) {
            int32_t chunk = arcs.lanes[arc->target] / GVN_CHUNK;
            depths[chunk] = GVN_MAX(depths[chunk], counts[chunk]);
            counts[chunk] = 0;
        }
    }
}

bool gvn_count_slots(gvn_panel *panel) {
    gvn_slots *slots = &panel->slots;
    int64_t vectors = 2 * panel->chunk_count, arc_count = 0;
    for (int owner = 0; owner < panel->walk_count; owner++)
        arc_count += panel->walks[owner]->arc_count;
    int32_t *counts, *depths, band_count = 0;
    if (!GVN_NEW(&panel->arena, slots->band_offsets, vectors + 1) ||
        !GVN_NEW(&panel->arena, slots->bands, GVN_MIN(vectors * panel->chunk_count, arc_count)) ||
        !GVN_NEW(&panel->arena, counts, panel->chunk_count) ||
        !GVN_NEW(&panel->arena, depths, panel->chunk_count))
        return false;
    for (int32_t vector = 0; vector < vectors; vector++) {
        measure_depths(panel, vector, counts, depths);
        for (int32_t chunk = 0; chunk < panel->chunk_count; chunk++) {
            if (depths[chunk] > 0)
                slots->bands[band_count++] = (gvn_band){chunk, slots->count, depths[chunk]};
            slots->count += depths[chunk];
        }
        slots->band_offsets[vector + 1] = band_count;
    }
    return true;
}

/* `next` holds the first slot of the band of each chunk, before and after. */
static void fill_lane(gvn_slots *slots, const gvn_base_kernel *kernel, lane_arcs arcs, int lane,
                      int32_t *next) {
    int64_t words = kernel->expression.item_words;
    for (const gvn_arc *arc = arcs.begin; arc < arcs.end; arc++) {
        int32_t source = arcs.lanes[arc->target], slot = next[source / GVN_CHUNK]++;
        float key = gvn_item_key(kernel, arcs.items, arc->kind);
        slots->sources[slot][lane] = source % GVN_CHUNK;
        slots->probabilities[slot][lane] = arc->probability;
        slots->lowest[slot] = GVN_MIN(slots->lowest[slot], key);
        slots->highest[slot] = GVN_MAX(slots->highest[slot], key);
        gvn_place_item(slots->items + slot * words, lane, arcs.items + arc->kind * words,
                       (int)words);
    }
    for (const gvn_arc *arc = arcs.begin; arc < arcs.end; arc++)
        next[arcs.lanes[arc->target] / GVN_CHUNK]--;
}

/* The lowest keys rise by themselves, but the highest fall where a lane's arcs have run out. */
static void make_bounds_rise(gvn_slots *slots, gvn_band band) {
    for (int32_t slot = band.first + 1; slot < band.first + band.count; slot++)
        slots->highest[slot] = GVN_MAX(slots->highest[slot], slots->highest[slot - 1]);
}

bool gvn_pack_slots(gvn_panel *panel, const gvn_base_kernel *kernel) {
    gvn_slots *slots = &panel->slots;
    int32_t *next;
    if (!GVN_NEW(&panel->arena, slots->sources, slots->count) ||
        !GVN_NEW(&panel->arena, slots->probabilities, slots->count) ||
        !GVN_NEW(&panel->arena, slots->items,
                 (int64_t)slots->count * kernel->expression.item_words) ||
        !GVN_NEW(&panel->arena, slots->lowest, slots->count) ||
        !GVN_NEW(&panel->arena, slots->highest, slots->count) ||
        !GVN_NEW(&panel->arena, next, panel->chunk_count))
        return false;
    for (int32_t slot = 0; slot < slots->count; slot++) {
        slots->lowest[slot] = INFINITY;
        slots->highest[slot] = -INFINITY;
    }
    for (int32_t vector = 0; vector < 2 * panel->chunk_count; vector++) {
        const gvn_band *begin = slots->bands + slots->band_offsets[vector];
        const gvn_band *end = slots->bands + slots->band_offsets[vector + 1];
        for (const gvn_band *band = begin; band < end; band++)
            next[band->chunk] = band->first;
        for (int lane = 0; lane < GVN_LANES; lane++)
            fill_lane(slots, kernel, arcs_of(panel, vector, lane), lane, next);
        for (const gvn_band *band = begin; band < end; band++)
            make_bounds_rise(slots, *band);
    }
    return true;
}
