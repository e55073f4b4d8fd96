/*
 * A round of random walks. A lane for each vertex would leave most waiting for the one with the
 * most coupons. So vertices are put in three classes by their count, and the fullest go first:
 * the whole launch shares a packed vertex's coupons, a group a crowded one's, and a group pools
 * those of its other vertices.
 */
#include "kernels/analytics/rules.h"
#include "kernels/analytics/wide.cl"

#define CROWDED (8 * GROUP_SIZE)
#define PACKED (256 * GROUP_SIZE)

KERNEL(collect)
(OUTPUT(uint32_t, arrivals), OUTPUT(uint32_t, coupons), OUTPUT(uint64_t, visits),
 OUTPUT(uint64_t, alive), ARGUMENTS(piece_arguments)) {
    BEGIN_KERNEL;
    BIND(arrivals);
    BIND(coupons);
    BIND(visits);
    BIND(alive);
    LOCAL_ARRAY(uint64_t, words, GROUP_SIZE);
    uint64_t total = 0;
    for (int64_t vertex = launch_lane(); vertex < arguments.vertex_count;
         vertex += launch_lanes()) {
        const uint32_t count = arrivals[vertex];
        coupons[vertex] = count;
        total += count;
        if (count > 0) {
            arrivals[vertex] = 0;
            visits[vertex] += count;
        }
    }
    group_add_wide(team, alive, total, words);
}

/* After two counts, `crowded` lists the crowded rows from its front, and the packed from its back.
 */
KERNEL(classify)
(INPUT(uint32_t, coupons), OUTPUT(int32_t, crowded), ARGUMENTS(piece_arguments)) {
    BEGIN_KERNEL;
    BIND(coupons);
    BIND(crowded);
    for (int64_t row = launch_lane(); row < arguments.row_count; row += launch_lanes()) {
        if (coupons[row] >= PACKED)
            crowded[(int64_t)arguments.row_count + 1 - atomic_add(&crowded[1], 1)] = (int32_t)row;
        else if (coupons[row] >= CROWDED)
            crowded[(int64_t)2 + atomic_add(&crowded[0], 1)] = (int32_t)row;
    }
}

typedef struct walk_arrays {
    GLOBAL const int64_t *offsets;
    GLOBAL const uint32_t *neighbours, *thresholds, *coupons;
    GLOBAL uint32_t *arrivals;
} walk_arrays;

/*
 * Moves the pairs of a row's coupons from `pair` on, in steps of `stride`. Where the piece has only
 * part of the row, it moves those that pick an edge of that part.
 */
OUTLINED void move_pairs(walk_arguments rule, const walk_arrays *arrays, int32_t row, int64_t pair,
                         int64_t stride) {
    const piece_arguments piece = rule.piece;
    int64_t first = arrays->offsets[row] - piece.first_entry;
    int64_t end = arrays->offsets[row + 1] - piece.first_entry;
    if (first == end)
        return;
    uint32_t lowest = 0; /* Above every draw if no edge weighs anything. */
    if (piece.weighted) {
        first = max(first, (int64_t)0);
        end = min(end, piece.entry_count + 1);
        lowest = arrays->thresholds[first];
    }
    const uint32_t count = arrays->coupons[row];
    for (; 2 * pair < count; pair += stride) {
        const gvn_random bits = gvn_draw_pair(rule, piece.first_row + row, (uint32_t)pair);
        UNROLL
        for (int second = 0; second < 2; second++) {
            const uint32_t pick = second ? bits.w : bits.y;
            if ((second ? bits.z : bits.x) >= rule.damping || 2 * pair + second >= count ||
                (pick & ~1U) < lowest)
                continue;
            const int64_t entry = gvn_pick_entry(piece.weighted != 0, arrays->thresholds, first,
                                                 (int32_t)(end - first), pick);
            if ((uint64_t)entry >= (uint64_t)piece.entry_count)
                continue;
            const uint32_t target = arrays->neighbours[entry] - (uint32_t)piece.first_vertex;
            if (target < (uint32_t)piece.vertex_count)
                atomic_add(&arrays->arrivals[target], 1U);
        }
    }
}

RESIDENT_KERNEL(move, 4)
(INPUT(int64_t, offsets), INPUT(uint32_t, neighbours), INPUT(uint32_t, thresholds),
 INPUT(uint32_t, coupons), INPUT(int32_t, crowded), OUTPUT(uint32_t, arrivals),
 ARGUMENTS(walk_arguments)) {
    BEGIN_KERNEL;
    BIND(offsets);
    BIND(neighbours);
    BIND(thresholds);
    BIND(coupons);
    BIND(crowded);
    BIND(arrivals);
    LOCAL_ARRAY(uint64_t, words, GROUP_SIZE);
    LOCAL_ARRAY(int32_t, ends, GROUP_SIZE);
    const walk_arrays arrays = {offsets, neighbours, thresholds, coupons, arrivals};
    const int lane = group_lane();
    const int64_t rows = arguments.piece.row_count;
    for (int at = 0; at < crowded[1]; at++)
        move_pairs(arguments, &arrays, crowded[rows + 1 - at], launch_lane(), launch_lanes());
    for (int64_t at = group_index(); at < crowded[0]; at += group_count())
        move_pairs(arguments, &arrays, crowded[2 + at], lane, GROUP_SIZE);
    const uint32_t count = launch_lane() < rows ? coupons[launch_lane()] : 0;
    ends[lane] = (int32_t)group_scan_wide(team, count < CROWDED ? (count + 1) / 2 : 0, words);
    group_barrier();
    for (int pair = lane; pair < ends[GROUP_SIZE - 1]; pair += GROUP_SIZE) {
        int owner = 0;
        for (int span = GROUP_SIZE; span > 1; span -= span / 2)
            owner += ends[owner + span / 2 - 1] <= pair ? span / 2 : 0;
        move_pairs(arguments, &arrays, (int32_t)(group_index() * GROUP_SIZE + owner),
                   pair - (owner > 0 ? ends[owner - 1] : 0), CROWDED);
    }
}
