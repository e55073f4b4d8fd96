/*
 * The upper bound. However each edge is split between its ends, the edges among k vertices are at
 * most the sum of their loads, and so of the k largest. Frank-Wolfe steps, one edge at a time with
 * an exact line search, even the loads out. They are integers, so rounding cannot spoil the proof.
 */
#include "src/analytics/search.h"

#include <math.h>

#define UNIT 32768        /* A whole edge. */
#define CLOSE_ENOUGH 2e-4 /* The share of the bound that further passes would have to gain. */
#define BETWEEN_CHECKS 4

typedef struct split {
    int64_t *loads;
    uint16_t *shares; /* What each edge's lower end bears, in the order of the lower neighbours. */
    float *rounded;
} split;

/* Moves as much of an edge to its lower end as evens the two loads, and returns how much. */
static inline int64_t shift(int64_t own, int64_t *other, uint16_t *share) {
    const int64_t even = (own - *other) >> 1;
    const int64_t moved = GVN_MIN(GVN_MAX(even, -(int64_t)*share), UNIT - *share);
    *share = (uint16_t)(*share + moved);
    *other += moved;
    return moved;
}

/*
 * A pass over the vertices whose loads are in a band. Edges go two at a time, which halves the
 * chain of steps that wait for each other.
 */
static void balance(const gvn_core *core, split self, gvn_range band) {
    uint16_t *shares = self.shares;
    for (int32_t vertex = 0; vertex < core->balanced; shares += core->lower[vertex++]) {
        const int32_t *others = core->rows.neighbours + core->rows.offsets[vertex];
        const int32_t count = core->lower[vertex];
        int64_t own = self.loads[vertex];
        if (own < band.begin || own >= band.end)
            continue;
        for (int32_t at = 0; at + 1 < count; at += 2)
            own -= shift(own, &self.loads[others[at]], shares + at) +
                   shift(own, &self.loads[others[at + 1]], shares + at + 1);
        if (count % 2)
            own -= shift(own, &self.loads[others[count - 1]], shares + count - 1);
        self.loads[vertex] = own;
    }
}

/*
 * Whatever the level, k loads add up to at most k levels and all that stands above it. Only moves
 * across the level lower that, so most passes keep to the loads that are `near` it.
 */
static int64_t sum_largest(const gvn_search *search, split self, gvn_range *near) {
    const gvn_core *core = &search->core;
    for (int32_t vertex = 0; vertex < core->balanced; vertex++)
        self.rounded[vertex] = (float)self.loads[vertex];
    search->top_k(self.rounded, core->balanced, search->k, search->heaviest);
    const int64_t level =
        GVN_MAX(self.loads[gvn_top_index(search->heaviest[0])], (int64_t)core->outer_load * UNIT);
    *near = (gvn_range){level - UNIT, level + UNIT};
    int64_t sum = level * search->k;
    for (int32_t vertex = 0; vertex < core->balanced; vertex++)
        sum += GVN_MAX(self.loads[vertex] - level, 0);
    return sum;
}

static gvn_status run_passes(gvn_search *search, split self, gvn_error *error) {
    const gvn_core *core = &search->core;
    for (int32_t vertex = 0; vertex < core->balanced; vertex++)
        self.loads[vertex] = (int64_t)core->lower[vertex] * UNIT;
    const double least = floor(fmax(core->edges_a_vertex, core->outer_load) * search->k);
    const int passes = search->options.passes;
    const gvn_range all = {0, INT64_MAX};
    gvn_range near = all;
    double before = INFINITY;
    for (int pass = 1; pass <= passes; pass++) {
        balance(core, self, pass % BETWEEN_CHECKS == 1 ? all : near);
        const double done = (GVN_LANCZOS_PROGRESS - GVN_BOUND_PROGRESS) * pass / passes;
        GVN_TRY(gvn_workspace_progress(&search->workspace, GVN_BOUND_PROGRESS + done, error));
        if (pass % BETWEEN_CHECKS != 0 && pass < passes)
            continue;
        const int64_t sum = sum_largest(search, self, &near);
        search->most_edges = GVN_MIN(search->most_edges, sum / UNIT);
        if ((double)search->most_edges <= least * (1 + CLOSE_ENOUGH) ||
            (before - (double)sum) * pass <= CLOSE_ENOUGH * BETWEEN_CHECKS * (double)sum)
            break;
        before = (double)sum;
    }
    return GVN_OK;
}

gvn_status gvn_tighten_bound(gvn_search *search, gvn_error *error) {
    const gvn_core *core = &search->core;
    if (core->balanced == 0)
        return GVN_OK;
    int64_t edges = 0;
    for (int32_t vertex = 0; vertex < core->balanced; vertex++)
        edges += core->lower[vertex];
    gvn_arena arena = {0};
    split self;
    const bool allocated = GVN_NEW(&arena, self.loads, core->balanced) &&
                           GVN_NEW(&arena, self.shares, edges) &&
                           GVN_NEW(&arena, self.rounded, core->balanced) &&
                           GVN_NEW(&search->workspace.arena, search->heaviest, search->k);
    const gvn_status status =
        allocated ? run_passes(search, self, error) : GVN_OUT_OF_MEMORY(error);
    gvn_arena_release(&arena);
    return status;
}
