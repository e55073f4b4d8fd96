/*
 * c = alpha a b + beta c for a type REAL. A group makes one tile of c, from slices of a and b that
 * pass through local memory.
 */
#include "kernels/linalg/arguments.h"

#define SIDE MULTIPLY_SIDE
#define LANES_ACROSS MULTIPLY_LANES_ACROSS(GROUP_SIZE)
#define LANES_DOWN (GROUP_SIZE / LANES_ACROSS)
#define TILE_ROWS (LANES_DOWN * SIDE)
#define TILE_COLUMNS (LANES_ACROSS * SIDE)
#define SLICE_DEPTH 16

FUNCTION REAL real_from(uint64_t bits) {
    union {
        uint64_t bits;
        REAL value;
    } both;
    both.bits = bits;
    return both.value;
}

/*
 * Loads `width` rows of a, or columns of b, with zeros past `extent` and `depth`. Neighbouring
 * lanes follow the axis that is contiguous, and the odd pitch keeps them in different banks either
 * way.
 */
OUTLINED void load_slice(int lane, LOCAL REAL *slice, int width, GLOBAL const REAL *source,
                         int64_t extent, int64_t depth, int64_t stride, int64_t depth_stride) {
    for (int place = lane; place < width * SLICE_DEPTH; place += GROUP_SIZE) {
        int i = depth_stride == 1 ? place / SLICE_DEPTH : place % width;
        int k = depth_stride == 1 ? place % SLICE_DEPTH : place / width;
        slice[k * (width + 1) + i] =
            i < extent && k < depth ? source[i * stride + k * depth_stride] : (REAL)0;
    }
}

OUTLINED void add_slices(REAL *RESTRICT sums, LOCAL const REAL *a, LOCAL const REAL *b) {
    UNROLL
    for (int k = 0; k < SLICE_DEPTH; k++) {
        UNROLL
        for (int i = 0; i < SIDE * SIDE; i++)
            sums[i] += a[k * (TILE_ROWS + 1) + i / SIDE * LANES_DOWN] *
                       b[k * (TILE_COLUMNS + 1) + i % SIDE * LANES_ACROSS];
    }
}

KERNEL(multiply)(INPUT(REAL, a), INPUT(REAL, b), OUTPUT(REAL, c), ARGUMENTS(multiply_arguments)) {
    BEGIN_KERNEL;
    BIND(a);
    BIND(b);
    BIND(c);
    LOCAL_ARRAY(REAL, a_slice, (TILE_ROWS + 1) * SLICE_DEPTH);
    LOCAL_ARRAY(REAL, b_slice, (TILE_COLUMNS + 1) * SLICE_DEPTH);
    int64_t tiles_across = (arguments.columns + TILE_COLUMNS - 1) / TILE_COLUMNS;
    int64_t tiles = tiles_across * ((arguments.rows + TILE_ROWS - 1) / TILE_ROWS);
    int64_t slab = group_index() / tiles;
    int64_t top = group_index() % tiles / tiles_across * TILE_ROWS;
    int64_t left = group_index() % tiles_across * TILE_COLUMNS;
    int64_t end = min((slab + 1) * arguments.slab_depth, arguments.depth);
    c += slab * arguments.rows * arguments.c_strides[0];
    int down = group_lane() / LANES_ACROSS, across = group_lane() % LANES_ACROSS;

    REAL sums[SIDE * SIDE];
    UNROLL
    for (int i = 0; i < SIDE * SIDE; i++)
        sums[i] = (REAL)0;
    for (int64_t k = slab * arguments.slab_depth; k < end; k += SLICE_DEPTH) {
        load_slice(group_lane(), a_slice, TILE_ROWS,
                   a + top * arguments.a_strides[0] + k * arguments.a_strides[1],
                   arguments.rows - top, end - k, arguments.a_strides[0], arguments.a_strides[1]);
        load_slice(group_lane(), b_slice, TILE_COLUMNS,
                   b + left * arguments.b_strides[1] + k * arguments.b_strides[0],
                   arguments.columns - left, end - k, arguments.b_strides[1],
                   arguments.b_strides[0]);
        group_barrier();
        add_slices(sums, a_slice + down, b_slice + across);
        group_barrier();
    }

    REAL alpha = real_from(arguments.alpha), beta = real_from(arguments.beta);
    UNROLL
    for (int i = 0; i < SIDE * SIDE; i++) {
        int64_t row = top + down + i / SIDE * LANES_DOWN;
        int64_t column = left + across + i % SIDE * LANES_ACROSS;
        if (row < arguments.rows && column < arguments.columns) {
            GLOBAL REAL *target =
                c + row * arguments.c_strides[0] + column * arguments.c_strides[1];
            *target = alpha * sums[i] + (beta == (REAL)0 ? (REAL)0 : beta * *target);
        }
    }
}
