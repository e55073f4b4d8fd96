/* A graph and its ever coarser copies. */
#ifndef GRAVANE_SRC_EMBEDDING_LEVELS_H
#define GRAVANE_SRC_EMBEDDING_LEVELS_H

#include "base/memory.h"

#define GVN_MOST_LEVELS 32

/* Each arc has its reverse. */
typedef struct gvn_level {
    int32_t vertex_count;
    const int64_t *offsets;
    const int32_t *targets;
    const float *weights; /* NULL if they are all equal. */
    /*
     * Each vertex's super vertex in the next level, if there is one. Those are numbered in the
     * order of their first members, so no parent is above its child's number.
     */
    int32_t *parents;
    gvn_arena arena;
} gvn_level;

static inline int64_t gvn_degree(const gvn_level *level, int32_t vertex) {
    return level->offsets[vertex + 1] - level->offsets[vertex];
}

/* Each of these returns false if memory ran out. */

/* Makes the level of the vertices that have an edge. An isolated one gets any early parent. */
bool gvn_drop_isolated(gvn_level *whole, gvn_level *linked, int threads);

/* Adds levels after `levels[0]`, until there are `most` or it no longer pays. */
bool gvn_coarsen(gvn_level *levels, int most, int threads, int *count);

/* Makes the arcs between the super vertices. `coarse` has only its vertex count. */
bool gvn_contract(const gvn_level *fine, gvn_level *coarse, int threads);

/* Turns weights into the thresholds of gvn_choose_arc. */
bool gvn_make_thresholds(gvn_level *level, int threads, const uint32_t **thresholds);

#endif
