/*
 * The unique entries of a moment tensor, as part of a matrix product over the samples. For order 4
 * the columns are the pairs k <= l in packed order, and the rows are the pairs i <= j sorted by j.
 * A row needs only the columns with k >= j, which are the last ones, and which lie side by side in
 * the packed tensor. Lower orders put the constant 1 in place of some variables.
 */
#ifndef GRAVANE_KERNELS_MOMENTS_STAIRCASE_H
#define GRAVANE_KERNELS_MOMENTS_STAIRCASE_H

#include "base/memory.h"
#include "kernels/moments/arguments.h"

/* Which orders are summed: the highest, and a choice of those below it. */
typedef struct gvn_orders {
    int highest;
    bool second, third;
} gvn_orders;

typedef struct gvn_staircase {
    int64_t variables;
    gvn_orders orders;
    /* The packed sums of each order lie one after another, rising, from these entries. */
    int64_t starts[5], entries;
    int64_t row_count, column_count;
    gvn_pair *rows, *columns; /* One array, with the rows first. */
} gvn_staircase;

/* Sets all but the rows and columns, which take memory. The sizes must pass gvn_packed_size. */
gvn_staircase gvn_staircase_measure(int64_t variables, gvn_orders orders);

/* False if memory ran out. */
bool gvn_staircase_build(gvn_staircase *stairs, gvn_arena *arena);

#endif
