/*
 * The fused kernel. A group is one team, and sums one square tile of the staircase over one unit.
 * Each lane forms the products of one row and one column, a slice of samples at a time, in local
 * memory; then it sums its own part of the tile in registers.
 */
#include "kernels/moments/arguments.h"

#define TILE GROUP_SIZE
#define LANES_ACROSS (TILE >= 32 ? 8 : 4)
#define LANES_DOWN (TILE / LANES_ACROSS)
#define OWN_ROWS LANES_ACROSS
#define OWN_COLUMNS LANES_DOWN
/* It divides every piece's length. */
#define SLICE 8

OUTLINED void add_slice(double *RESTRICT own, LOCAL const double *rows,
                        LOCAL const double *columns) {
    UNROLL_BY(2)
    for (int sample = 0; sample < SLICE; sample++) {
        UNROLL
        for (int i = 0; i < OWN_ROWS * OWN_COLUMNS; i++)
            own[i] += rows[sample * TILE + i / OWN_COLUMNS] *
                      columns[sample * TILE + i % OWN_COLUMNS * LANES_ACROSS];
    }
}

KERNEL(sum_tiles)
(INPUT(double, packed), INPUT(gvn_pair, pairs), INPUT(gvn_tile, tiles), OUTPUT(double, sums),
 ARGUMENTS(gvn_moment_arguments)) {
    BEGIN_KERNEL;
    BIND(packed);
    BIND(pairs);
    BIND(tiles);
    BIND(sums);
    LOCAL_ARRAY(double, rows, SLICE *TILE);
    LOCAL_ARRAY(double, columns, SLICE *TILE);
    int64_t unit = group_index() / arguments.tiles;
    gvn_tile tile = tiles[group_index() % arguments.tiles];
    int lane = group_lane(), width = (int)arguments.blocking.variables + 1;
    int down = lane / LANES_ACROSS * OWN_ROWS, across = lane % LANES_ACROSS;
    gvn_pair row = pairs[min(tile.row + lane, (int)arguments.rows - 1)];
    gvn_pair column = pairs[arguments.rows + min(tile.column + lane, (int)arguments.columns - 1)];

    double own[OWN_ROWS * OWN_COLUMNS];
    UNROLL
    for (int i = 0; i < OWN_ROWS * OWN_COLUMNS; i++)
        own[i] = 0.0;
    GLOBAL const double *values = packed + unit * arguments.blocking.piece_samples * width;
    for (int first = 0; first < (int)arguments.blocking.piece_samples; first += SLICE) {
        UNROLL
        for (int sample = 0; sample < SLICE; sample++, values += width) {
            rows[sample * TILE + lane] = values[row.first] * values[row.second];
            columns[sample * TILE + lane] = values[column.first] * values[column.second];
        }
        group_barrier();
        add_slice(own, rows + down, columns + across);
        group_barrier();
    }

    UNROLL
    for (int i = 0; i < OWN_ROWS * OWN_COLUMNS; i++) {
        int j = tile.row + down + i / OWN_COLUMNS;
        int k = tile.column + across + i % OWN_COLUMNS * LANES_ACROSS;
        if (j < arguments.rows && k < arguments.columns && k >= pairs[j].first_column)
            sums[unit * arguments.entries + pairs[j].offset + k] = own[i];
    }
}
