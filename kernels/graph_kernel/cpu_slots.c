/* Packing a panel's arcs as slots: a lane's n-th arc into a window takes its n-th slot there. */
#include "kernels/graph_kernel/cpu_layout.h"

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

static int32_t count_windows(const gvn_panel *panel) {
    return panel->chunk_count * GVN_WINDOWS_IN_CHUNK;
}

/* Finds for each window the most arcs that one lane has into it. `counts` starts and ends zeroed.
 */
static void measure_depths(const gvn_panel *panel, int32_t vector, int32_t *counts,
                           int32_t *depths) {
    memset(depths, 0, (size_t)count_windows(panel) * sizeof *depths);
    for (int lane = 0; lane < GVN_LANES; lane++) {
        lane_arcs arcs = arcs_of(panel, vector, lane);
        for (const gvn_arc *arc = arcs.begin; arc < arcs.end; arc++)
            counts[arcs.lanes[arc->target] / GVN_WINDOW]++;
        for (const gvn_arc *arc = arcs.begin; arc < arcs.end; arc++) {
            int32_t window = arcs.lanes[arc->target] / GVN_WINDOW;
            depths[window] = GVN_MAX(depths[window], counts[window]);
            counts[window] = 0;
        }
    }
}

bool gvn_count_slots(gvn_panel *panel) {
    gvn_slots *slots = &panel->slots;
    const int64_t chunks = panel->chunk_count, windows = count_windows(panel);
    int32_t *counts, *depths[2], band_count = 0;
    if (!GVN_NEW(&panel->arena, slots->band_offsets, chunks + 1) ||
        !GVN_NEW(&panel->arena, slots->bands, GVN_MIN(chunks * windows, panel->arc_count) + 1) ||
        !GVN_NEW(&panel->arena, counts, 3 * windows))
        return false;
    for (int32_t chunk = 0; chunk < chunks; chunk++) {
        for (int half = 0; half < 2; half++)
            measure_depths(panel, 2 * chunk + half, counts,
                           depths[half] = counts + (1 + half) * windows);
        for (int32_t source = 0; source < windows; source++) {
            int32_t first = depths[0][source], second = depths[1][source];
            if (first + second > 0)
                slots->bands[band_count++] = (gvn_band){source, slots->count, {first, second}};
            slots->count += first + second;
        }
        slots->band_offsets[chunk + 1] = band_count;
    }
    slots->bands[band_count].first = slots->count;
    return true;
}

/* `next` holds the first slot for each source window, before and after. */
static void fill_lane(gvn_slots *slots, const gvn_base_kernel *kernel, lane_arcs arcs, int lane,
                      int32_t *next) {
    int64_t words = kernel->expression.item_words;
    for (const gvn_arc *arc = arcs.begin; arc < arcs.end; arc++) {
        int32_t source = arcs.lanes[arc->target], slot = next[source / GVN_WINDOW]++;
        slots->sources[slot][lane] = source % GVN_WINDOW;
        slots->probabilities[slot][lane] = arc->probability;
        gvn_place_item(slots->items + slot * words, lane, arcs.items + arc->kind * words,
                       (int)words);
    }
    for (const gvn_arc *arc = arcs.begin; arc < arcs.end; arc++)
        next[arcs.lanes[arc->target] / GVN_WINDOW]--;
}

bool gvn_pack_slots(gvn_panel *panel, const gvn_base_kernel *kernel) {
    gvn_slots *slots = &panel->slots;
    int32_t *next;
    if (!GVN_NEW(&panel->arena, slots->sources, slots->count) ||
        !GVN_NEW(&panel->arena, slots->probabilities, slots->count) ||
        !GVN_NEW(&panel->arena, slots->items,
                 (int64_t)slots->count * kernel->expression.item_words) ||
        !GVN_NEW(&panel->arena, next, count_windows(panel)))
        return false;
    for (int32_t vector = 0; vector < 2 * panel->chunk_count; vector++) {
        const int32_t *offsets = slots->band_offsets + vector / 2;
        for (const gvn_band *band = slots->bands + offsets[0]; band < slots->bands + offsets[1];
             band++)
            next[band->source] = band->first + (vector % 2 ? band->counts[0] : 0);
        for (int lane = 0; lane < GVN_LANES; lane++)
            fill_lane(slots, kernel, arcs_of(panel, vector, lane), lane, next);
    }
    return true;
}
