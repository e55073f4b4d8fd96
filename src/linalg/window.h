/* Shows a device one block at a time of a caller's matrix: in place if it can, else as a copy. */
#ifndef GRAVANE_SRC_LINALG_WINDOW_H
#define GRAVANE_SRC_LINALG_WINDOW_H

#include "kernels/linalg/ops.h"

typedef struct gvn_matrix_block {
    int64_t start[2], shape[2];
} gvn_matrix_block;

typedef struct gvn_window {
    gvn_device *device;
    gvn_array array;
    bool copied;
    int inner;              /* The axis that is contiguous in a copy. */
    gvn_memory in_place;    /* Describes a host array to the CPU. */
    gvn_memory *copy;       /* On the device. */
    gvn_memory *packed;     /* On the host, if a block is in pieces there. */
    gvn_matrix_block shown; /* What the copy holds. */
} gvn_window;

gvn_window gvn_window_on(gvn_device *device, const gvn_array *array);

/* The scratch that blocks up to this shape need, and its allocation. */
size_t gvn_window_bytes(const gvn_window *window, const int64_t shape[2]);
gvn_status gvn_window_allocate(gvn_window *window, const int64_t shape[2], gvn_error *error);

/* Moves to a block, whose values are brought along if `load`. Staying on a block does nothing. */
gvn_status gvn_window_show(gvn_window *window, gvn_matrix_block block, bool load,
                           gvn_strided *matrix, gvn_error *error);

/* Returns the block's values to the caller's matrix. */
gvn_status gvn_window_store(gvn_window *window, gvn_error *error);

#endif
