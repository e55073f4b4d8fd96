/* The few steps that every operator of message passing is made of, on the CPU or a GPU. */
#ifndef GRAVANE_KERNELS_MESSAGE_PASSING_OPS_H
#define GRAVANE_KERNELS_MESSAGE_PASSING_OPS_H

#include "backends/device.h"
#include "base/memory.h"
#include "kernels/message_passing/arguments.h"

/* Rows of floats, each contiguous. Without memory, the array is absent. */
typedef struct gvn_row_major {
    gvn_address address;
    int64_t stride; /* In elements. */
} gvn_row_major;

/*
 * Whether a GPU can move the rows 16 bytes at a time. A borrowed CUDA pointer can start anywhere.
 * An OpenCL handle is a host object, and so aligned.
 */
static inline bool gvn_is_wide(gvn_row_major array) {
    uintptr_t first = (uintptr_t)array.address.memory->handle + array.address.offset;
    return first % 16 == 0 && array.stride % 4 == 0;
}

/* Where the host reaches an address; NULL if it is absent. */
static inline void *gvn_host_pointer(gvn_address address) {
    return address.memory ? (char *)address.memory->host + address.offset : NULL;
}

/*
 * The edges in one order, in which each has a position. Sorted by target, a row is a target and its
 * neighbours are sources; sorted by source, the reverse. Sorts are stable. Numbers are int32,
 * and on a GPU each array is made of whole, aligned groups of four.
 */
typedef struct gvn_side {
    int64_t rows, neighbour_count, positions;
    gvn_address starts;     /* (rows + 1): each row's first position. Absent if not sorted. */
    gvn_address owners;     /* (positions): the row. Absent if sorted by source. */
    gvn_address neighbours; /* (positions) */
    gvn_address edges;      /* (positions): the edge's number. If absent, that is the position. */
    /* The schedule of a sorted side. */
    gvn_address pieces, splits;
    int64_t piece_count, split_count, slot_count;
    /* On the host: whether a few of the rows, or of the neighbours, have much of the edges. */
    bool skewed_rows, skewed_neighbours;
    bool in_order; /* On the host, if set: each edge's number is its position. */
} gvn_side;

/* On the host, prefetching may read this many numbers past the end of a side's array. */
#define GVN_READ_AHEAD 256

/* A plan's arrays in one place: the host, or a GPU. */
typedef struct gvn_plan_arrays {
    gvn_side by_target, by_source;
    gvn_side as_given;           /* Not sorted: owners are targets, and neighbours sources. */
    gvn_address inverse_degrees; /* (targets) floats: 1 over the edges that arrive, or 0. */
    gvn_address origins;         /* As in gvn_plan_edges; absent without self loops. */
} gvn_plan_arrays;

/* What an array has a column for. */
typedef enum gvn_view_span {
    GVN_SPAN_FEATURES,
    GVN_SPAN_HEADS,
    GVN_SPAN_ONE,
} gvn_view_span;

typedef struct gvn_view {
    gvn_row_major dense;
    enum gvn_indexing by;
    /* For streaming. An output goes by row or by edge, and is wholly written. */
    gvn_view_span span;
    bool output;
} gvn_view;

#define GVN_MOST_VIEWS 20

static inline gvn_view gvn_view_of(gvn_row_major dense, enum gvn_indexing by) {
    return (gvn_view){.dense = dense, .by = dense.address.memory ? by : GVN_ABSENT};
}

typedef enum gvn_step_kind {
    /*
     * For each row, OUT = factor ROW_SCALES r + ADDEND + BIAS, where r combines the formula over
     * the row's positions, and ARG is the edge of the first extreme. ADDEND may be OUT, and BIAS
     * has a stride of 0. Only GVN_WEIGHTED has those two, and every combination. GVN_UNLESS_ZERO
     * multiplies, and gives C r; GVN_IS_EXTREME gives C / r. formulas.h says which arrays go by
     * row.
     */
    GVN_FOLD,
    /* For each position, OUT is the formula, or HEAD_OUT its sum over each head's columns. */
    GVN_MAP,
    /*
     * For each row and head, with z = ROW_SCORES + NEIGHBOUR_SCORES, p = exp(LeakyReLU(z) - shift),
     * l the slope at z, and k the factor of dropout, these are sums over the row's positions:
     *   u = sum(p k A),  v = sum(p k l A).
     * Forward, SHIFTS is the row's greatest neighbour score, and the shift is its LeakyReLU(z):
     *   OUT = u / sum(p) + BIAS,  HEAD_OUT = shift + log sum(p).
     * In the backward passes SHIFTS is that HEAD_OUT. To targets:
     *   MEANS_OUT = B . u,  HEAD_OUT = B . v - MEANS_OUT sum(p l).
     * To sources:
     *   OUT = u,  HEAD_OUT = B . v - sum(p l MEANS).
     */
    GVN_ATTEND,
    GVN_STEP_KINDS,
} gvn_step_kind;

typedef struct gvn_step {
    gvn_step_kind kind;
    const gvn_side *side;
    gvn_step_settings settings;
    gvn_view views[GVN_MOST_VIEWS]; /* By role. */
    /* What a GPU needs for each slot and row, in bytes for each of gvn_step_quads. */
    size_t slot_scratch, row_scratch;
    gvn_address scratch; /* On a GPU, that memory: the slots' and then the rows'. */
    const void *state;   /* For a function that is not in gvn_step_ops. */
    /*
     * Optional, for a sum without weights where gvn_step_ops takes them: for each edge, uint16
     * with a bit for each column. GVN_IS_EXTREME writes them, and GVN_WEIGHTED adds only where
     * they are set.
     */
    gvn_row_major marks;
    /* From the CPU's slabs to its folds. */
    gvn_address tails;   /* The last four columns of A, if A has only its whole cache lines. */
    int64_t copy_floats; /* From one thread's tails and operands by neighbour to the next one's. */
} gvn_step;

static inline int64_t gvn_step_width(const gvn_step *step) {
    return (int64_t)step->settings.heads * step->settings.head_width;
}

static inline int64_t gvn_marks_for(int64_t columns) {
    return gvn_divide_up(columns, 16);
}

/* On a GPU a lane takes a quad: up to four columns of one head. */
static inline int64_t gvn_step_quads(const gvn_step *step) {
    return (int64_t)step->settings.heads * ((step->settings.head_width + 3) / 4);
}

static inline size_t gvn_step_scratch(const gvn_step *step, int64_t rows, int64_t slots) {
    return gvn_size_multiply((size_t)gvn_step_quads(step),
                             (size_t)rows * step->row_scratch + (size_t)slots * step->slot_scratch);
}

/* The slot_scratch of folds and attention, and the row_scratch of attention's backward passes. */
#define GVN_SLOT_SCRATCH 32
#define GVN_ROW_SCRATCH 8

/* Queues a step that has work to do, and whose arrays are all on the device. */
typedef gvn_status gvn_step_function(gvn_device *device, const gvn_step *step, gvn_error *error);

typedef struct gvn_step_ops {
    gvn_step_function *run[GVN_STEP_KINDS];
    bool takes_marks; /* They pay only where a comparison gives bits. */
    /*
     * The CPU's alone. If it suits the step, sets `done` and does both of the folds that take a
     * gradient C through the extremes B of A, without weights. The side is by target, and OUT goes
     * by neighbour.
     */
    gvn_status (*to_winners)(gvn_device *device, const gvn_step *step, const gvn_side *by_source,
                             bool *done, gvn_error *error);
} gvn_step_ops;

GVN_DECLARE_CPU_BUILDS(gvn_step_ops, gvn_steps_cpu);
extern const gvn_step_ops gvn_steps_gpu;

#endif
