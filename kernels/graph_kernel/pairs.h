/* The pairs of a job, numbered row by row. */
#ifndef GRAVANE_KERNELS_GRAPH_KERNEL_PAIRS_H
#define GRAVANE_KERNELS_GRAPH_KERNEL_PAIRS_H

#include "base/memory.h"
#include "base/range.h"

typedef enum gvn_pairs_shape {
    GVN_RECTANGLE,
    GVN_TRIANGLE, /* Each row from the diagonal on. `rows` and `columns` are one list. */
    GVN_DIAGONAL, /* Likewise one list. */
} gvn_pairs_shape;

typedef struct gvn_pairs {
    gvn_pairs_shape shape;
    const struct gvn_walk **rows, **columns;
    int64_t row_count, column_count;
} gvn_pairs;

static inline int64_t gvn_first_column(const gvn_pairs *pairs, int64_t row) {
    return pairs->shape == GVN_RECTANGLE ? 0 : row;
}

/* The number of a row's first pair; for `row_count`, the number of pairs. */
static inline int64_t gvn_first_pair(const gvn_pairs *pairs, int64_t row) {
    if (pairs->shape == GVN_DIAGONAL)
        return row;
    return row * pairs->column_count - (pairs->shape == GVN_TRIANGLE ? row * (row - 1) / 2 : 0);
}

/* Adding a column to this gives the number of its pair with `row`. */
static inline int64_t gvn_pair_origin(const gvn_pairs *pairs, int64_t row) {
    return gvn_first_pair(pairs, row) - gvn_first_column(pairs, row);
}

static inline int64_t gvn_row_of_pair(const gvn_pairs *pairs, int64_t pair) {
    int64_t low = 0, high = pairs->row_count - 1;
    while (low < high) {
        int64_t middle = high - (high - low) / 2;
        if (gvn_first_pair(pairs, middle) <= pair)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

/* The rows that a range of pairs, which is not empty, touches. */
static inline gvn_range gvn_rows_of(const gvn_pairs *pairs, gvn_range range) {
    return (gvn_range){gvn_row_of_pair(pairs, range.begin),
                       gvn_row_of_pair(pairs, range.end - 1) + 1};
}

/* The columns that a range of pairs has in one of its rows. */
static inline gvn_range gvn_columns_of(const gvn_pairs *pairs, gvn_range range, int64_t row) {
    int64_t origin = gvn_pair_origin(pairs, row);
    return (gvn_range){GVN_MAX(range.begin, gvn_first_pair(pairs, row)) - origin,
                       GVN_MIN(range.end, gvn_first_pair(pairs, row + 1)) - origin};
}

#endif
