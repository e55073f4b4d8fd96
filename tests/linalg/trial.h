/* Runs one matrix product on a context, and checks it against plain loops. */
#ifndef GRAVANE_TESTS_LINALG_TRIAL_H
#define GRAVANE_TESTS_LINALG_TRIAL_H

#include "tests/support/support.h"

typedef enum layout {
    BY_ROWS,
    BY_COLUMNS,
    PADDED,    /* By rows, with gaps between them. */
    SCATTERED, /* Backwards, with gaps along both axes: no BLAS takes it. */
    LAYOUTS,
} layout;

typedef struct trial {
    gvn_type type;
    int rows, columns, depth;
    double beta;
    layout layouts[3]; /* Of a, b and c. */
    bool on_device[3];
} trial;

/* The values are small whole numbers, so the answer is exact. The gaps of c must not change. */
void check_product(gvn_context *context, trial settings);

/* Every layout of a, b and c up to `last`, on the host and the device, with and without beta. */
void check_layouts(gvn_context *context, gvn_type type, layout last);

#endif
