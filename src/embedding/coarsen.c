/* Which vertices each level has. MultiEdgeCollapse merges them into super vertices. */
#include "src/embedding/levels.h"

#include <string.h>

#define FEWEST_VERTICES 1000 /* A level with fewer is the last. */
#define MOST_KEPT 0.8        /* A level that would keep more of its vertices is not made. */
#define UNMARKED (-1)

/* Lists the vertices by falling degree, which is at most their number. */
static bool order_by_degree(const gvn_level *level, gvn_arena *scratch, int32_t *order) {
    int64_t largest = 0;
    for (int32_t vertex = 0; vertex < level->vertex_count; vertex++)
        largest = GVN_MAX(largest, gvn_degree(level, vertex));
    int32_t *starts;
    if (!GVN_NEW(scratch, starts, largest + 2))
        return false;
    for (int32_t vertex = 0; vertex < level->vertex_count; vertex++)
        starts[largest - gvn_degree(level, vertex) + 1]++;
    for (int64_t rank = 0; rank < largest; rank++)
        starts[rank + 1] += starts[rank];
    for (int32_t vertex = 0; vertex < level->vertex_count; vertex++)
        order[starts[largest - gvn_degree(level, vertex)]++] = vertex;
    return true;
}

static bool claim(int32_t *founder, int32_t claimant) {
    int32_t expected = UNMARKED;
    return __atomic_load_n(founder, __ATOMIC_RELAXED) == UNMARKED &&
           __atomic_compare_exchange_n(founder, &expected, claimant, false, __ATOMIC_RELAXED,
                                       __ATOMIC_RELAXED);
}

/*
 * Gives each vertex the one that founded its super vertex. Hubs, which are above the mean degree,
 * come first and never merge with each other, so each founds its own.
 */
static void match(const gvn_level *level, const int32_t *order, int threads, int32_t *founders) {
    const int32_t count = level->vertex_count;
    const int64_t mean_degree = level->offsets[count] / count;
#pragma omp parallel num_threads(threads)
    {
#pragma omp for
        for (int32_t vertex = 0; vertex < count; vertex++)
            founders[vertex] = gvn_degree(level, vertex) > mean_degree ? vertex : UNMARKED;
#pragma omp for schedule(dynamic, 256)
        for (int32_t rank = 0; rank < count; rank++) {
            const int32_t vertex = order[rank];
            if (gvn_degree(level, vertex) <= mean_degree && !claim(&founders[vertex], vertex))
                continue;
            for (int64_t arc = level->offsets[vertex]; arc < level->offsets[vertex + 1]; arc++)
                claim(&founders[level->targets[arc]], vertex);
        }
    }
}

/* Replaces founders by the numbers of their super vertices, and returns how many there are. */
static int32_t number_parents(int32_t count, int32_t *numbers, int32_t *founders) {
    int32_t parent_count = 0;
    memset(numbers, UNMARKED, (size_t)count * sizeof *numbers);
    for (int32_t vertex = 0; vertex < count; vertex++) {
        int32_t *number = &numbers[founders[vertex]];
        if (*number == UNMARKED)
            *number = parent_count++;
        founders[vertex] = *number;
    }
    return parent_count;
}

static bool find_parents(gvn_level *level, int threads, int32_t *parent_count) {
    gvn_arena scratch = {0};
    int32_t *order;
    const bool made = GVN_NEW(&level->arena, level->parents, level->vertex_count) &&
                      GVN_NEW(&scratch, order, level->vertex_count) &&
                      order_by_degree(level, &scratch, order);
    if (made) {
        match(level, order, threads, level->parents);
        *parent_count = number_parents(level->vertex_count, order, level->parents);
    }
    gvn_arena_release(&scratch);
    return made;
}

bool gvn_drop_isolated(gvn_level *whole, gvn_level *linked, int threads) {
    const int64_t arc_count = whole->offsets[whole->vertex_count];
    int32_t count = 0, *targets;
    int64_t *offsets;
    for (int32_t vertex = 0; vertex < whole->vertex_count; vertex++)
        count += gvn_degree(whole, vertex) > 0;
    *linked = *whole;
    if (count == whole->vertex_count)
        return true;
    if (!GVN_NEW(&whole->arena, whole->parents, whole->vertex_count) ||
        !GVN_NEW(&linked->arena, offsets, (int64_t)count + 1) ||
        !GVN_NEW(&linked->arena, targets, arc_count))
        return false;
    for (int32_t vertex = 0, seen = 0; vertex < whole->vertex_count; vertex++)
        if (gvn_degree(whole, vertex) > 0) {
            whole->parents[vertex] = seen++;
            offsets[seen] = whole->offsets[vertex + 1];
        }
#pragma omp parallel for num_threads(threads)
    for (int64_t arc = 0; arc < arc_count; arc++)
        targets[arc] = whole->parents[whole->targets[arc]];
    linked->vertex_count = count;
    linked->offsets = offsets;
    linked->targets = targets;
    return true;
}

bool gvn_coarsen(gvn_level *levels, int most, int threads, int *count) {
    for (*count = 1; *count < most; ++*count) {
        gvn_level *fine = &levels[*count - 1], *coarse = fine + 1;
        if (fine->vertex_count < FEWEST_VERTICES)
            break;
        if (!find_parents(fine, threads, &coarse->vertex_count))
            return false;
        if (coarse->vertex_count > MOST_KEPT * fine->vertex_count)
            break;
        if (!gvn_contract(fine, coarse, threads))
            return false;
    }
    return true;
}
