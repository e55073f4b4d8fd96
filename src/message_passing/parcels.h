/* Streams ranges of a step's rows or positions through a GPU, the copies beside the kernels. */
#ifndef GRAVANE_SRC_MESSAGE_PASSING_PARCELS_H
#define GRAVANE_SRC_MESSAGE_PASSING_PARCELS_H

#include "base/memory.h"
#include "base/range.h"
#include "kernels/message_passing/ops.h"

static inline bool gvn_is_on_host(gvn_address address) {
    return address.memory && !address.memory->handle && address.memory->host;
}

static inline int64_t gvn_view_columns(const gvn_step *step, const gvn_view *view) {
    if (view->span == GVN_SPAN_ONE)
        return 1;
    return view->span == GVN_SPAN_HEADS ? step->settings.heads : gvn_step_width(step);
}

static inline size_t gvn_view_bytes(const gvn_step *step, const gvn_view *view, int64_t rows) {
    return gvn_size_multiply((size_t)rows * sizeof(float), (size_t)gvn_view_columns(step, view));
}

/* Rows of a host array: those that `index` lists, or without it those from `first` on. */
typedef struct gvn_row_selection {
    gvn_row_major array;
    const int32_t *index;
    int64_t first, count, columns;
} gvn_row_selection;

/* Copies the rows to contiguous host memory, or back. */
void gvn_rows_pack(const gvn_device *device, gvn_row_selection rows, void *packed, bool back);

/* All that a range needs, in one block: its edges and inputs, its outputs, and the scratch. */
typedef struct gvn_parcel {
    gvn_memory *on_device, *pinned;
    char *on_host;
    bool launched; /* Its outputs have yet to be fetched. */
    size_t outputs_begin, outputs_end;
    int output_count;
    struct gvn_parcel_output {
        gvn_row_selection rows;
        size_t offset;
    } outputs[GVN_MOST_VIEWS];
} gvn_parcel;

/* Overlapping takes two parcels on the GPU and two in pinned memory, which the limit counts too. */
#define GVN_OVERLAPPING_BLOCKS 4

typedef struct gvn_parcels {
    gvn_device *device;
    size_t capacity;
    int count, next;
    gvn_parcel parcels[2];
} gvn_parcels;

/*
 * The steps here have a side on the host. Their units are rows, or for GVN_MAP positions, and a
 * parcel carries those of their arrays that are on the host.
 */
gvn_range gvn_positions_of(const gvn_step *step, gvn_range units);
size_t gvn_parcel_bytes(const gvn_step *step, gvn_range units);

gvn_status gvn_parcels_open(gvn_device *device, size_t capacity, bool overlap, gvn_parcels *self,
                            gvn_error *error);

/* Starts a range that fits the capacity. Its outputs arrive with the next range, or on a flush. */
gvn_status gvn_parcels_send(gvn_parcels *self, const gvn_step *step, gvn_range units,
                            gvn_step_function *function, gvn_error *error);
gvn_status gvn_parcels_flush(gvn_parcels *self, gvn_error *error);

/* Needed even if opening failed. */
void gvn_parcels_close(gvn_parcels *self);

#endif
