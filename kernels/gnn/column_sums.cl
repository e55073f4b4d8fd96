/* The one dense step that has a barrier. */
#include "kernels/gnn/arguments.h"

/* A group takes `span` columns of one slab, and its lanes the rows in turn. */
KERNEL(column_sums)
(OUTPUT(float, a), INPUT(float, b), INPUT(float, c), ARGUMENTS(gvn_dense_settings)) {
    BEGIN_KERNEL;
    BIND(a);
    BIND(b);
    BIND(c);
    LOCAL_ARRAY(float, sums, GROUP_SIZE);
    int span = arguments.span, tiles = (arguments.columns + span - 1) / span;
    int64_t slab = group_index() / tiles,
            end = min((slab + 1) * arguments.slab_rows, arguments.rows);
    int column = (int)(group_index() % tiles) * span + group_lane() % span;
    int head = column / (arguments.columns / arguments.heads);
    float sum = 0.0f;
    if (column < arguments.columns) {
        UNROLL_BY(4)
        for (int64_t row = slab * arguments.slab_rows + group_lane() / span; row < end;
             row += GROUP_SIZE / span)
            sum +=
                b[row * arguments.columns + column] * (c ? c[row * arguments.heads + head] : 1.0f);
    }
    sums[group_lane()] = sum;
    group_barrier();
    if (group_lane() < span && column < arguments.columns) {
        for (int lane = group_lane() + span; lane < GROUP_SIZE; lane += span)
            sum += sums[lane];
        a[slab * arguments.columns + column] = sum;
    }
}
