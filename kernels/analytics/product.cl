/*
 * The sparse product. Each group takes a tile of so many entries, whatever rows they are in, and
 * keeps their running sums. A row's sum is the difference of two of those.
 */
#include "kernels/analytics/rules.h"
#include "kernels/analytics/wide.cl"

#define TILE (LANE_ENTRIES * GROUP_SIZE)

/* A lane's words, of which so many exist; `absent` stands for the others. */
FUNCTION void load_words(GLOBAL const uint32_t *source, int64_t first, int64_t count,
                         uint32_t absent, uint32_t *words) {
    UNROLL
    for (int at = 0; at < LANE_ENTRIES; at += 4) {
        if (first + at + 4 <= count) {
            const uint4 four = load_uint4(source + first + at);
            words[at] = four.x;
            words[at + 1] = four.y;
            words[at + 2] = four.z;
            words[at + 3] = four.w;
        } else {
            UNROLL
            for (int one = at; one < at + 4; one++)
                words[one] = first + one < count ? source[first + one] : absent;
        }
    }
}

/* The sum of a tile's first entries. Lanes' sums lie side by side, so no two share a bank. */
FUNCTION uint64_t sum_before(LOCAL const uint64_t *running, int64_t count) {
    const uint32_t last = (uint32_t)min(count, (int64_t)TILE) - 1;
    return count <= 0 ? 0 : running[last % LANE_ENTRIES * GROUP_SIZE + last / LANE_ENTRIES];
}

/* The running sums of a lane's own entries. */
OUTLINED void sum_entries(piece_arguments piece, int64_t first, GLOBAL const uint32_t *neighbours,
                          GLOBAL const uint32_t *weights, GLOBAL const uint64_t *values,
                          uint64_t *terms) {
    uint32_t words[LANE_ENTRIES];
    load_words(neighbours, first, piece.entry_count, ~0U, words);
    UNROLL
    for (int at = 0; at < LANE_ENTRIES; at++) {
        const uint32_t vertex = words[at] - (uint32_t)piece.first_vertex;
        terms[at] = vertex < (uint32_t)piece.vertex_count ? values[vertex] : 0;
    }
    if (piece.weighted) {
        load_words(weights, first, piece.entry_count, 0U, words);
        UNROLL
        for (int at = 0; at < LANE_ENTRIES; at++)
            terms[at] = gvn_weighted(terms[at], words[at]);
    }
    UNROLL
    for (int at = 1; at < LANE_ENTRIES; at++)
        terms[at] += terms[at - 1];
}

KERNEL(product)
(INPUT(int64_t, offsets), INPUT(uint32_t, neighbours), INPUT(uint32_t, weights),
 INPUT(int32_t, tile_rows), INPUT(uint64_t, values), OUTPUT(uint64_t, sums),
 INPUT(ledger_entry, ledger), ARGUMENTS(product_arguments)) {
    BEGIN_KERNEL;
    BIND(offsets);
    BIND(neighbours);
    BIND(weights);
    BIND(tile_rows);
    BIND(values);
    BIND(sums);
    BIND(ledger);
    LOCAL_ARRAY(uint64_t, running, TILE);
    LOCAL_ARRAY(uint64_t, words, GROUP_SIZE);
    if (arguments.gated && ledger->change <= arguments.enough)
        return;
    const int lane = group_lane();
    uint64_t terms[LANE_ENTRIES];
    sum_entries(arguments.piece, launch_lane() * LANE_ENTRIES, neighbours, weights, values, terms);
    const uint64_t own = terms[LANE_ENTRIES - 1], before = group_scan_wide(team, own, words) - own;
    UNROLL
    for (int at = 0; at < LANE_ENTRIES; at++)
        running[at * GROUP_SIZE + lane] = before + terms[at];
    group_barrier();
    const int64_t first = arguments.piece.first_entry + group_index() * TILE;
    const int32_t last_row = tile_rows[group_index() + 1];
    for (int64_t row = (int64_t)tile_rows[group_index()] + lane; row <= last_row;
         row += GROUP_SIZE) {
        const int64_t begin = offsets[row] - first, end = offsets[row + 1] - first;
        const uint64_t sum = sum_before(running, end) - sum_before(running, begin);
        if (begin < 0 || end > TILE)
            add_wide(&sums[row], sum);
        else if (begin < end)
            sums[row] = sum;
    }
}
