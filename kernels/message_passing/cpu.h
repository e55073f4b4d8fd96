/* What the CPU's steps share: their arrays as pointers, tiles of columns, and the threads' loop. */
#ifndef GRAVANE_KERNELS_MESSAGE_PASSING_CPU_H
#define GRAVANE_KERNELS_MESSAGE_PASSING_CPU_H

#include "base/memory.h"
#include "kernels/dialect/vector_parts.h"
#include "kernels/message_passing/ops.h"

#include <math.h>
#include <string.h>

/* Exactly 0 where the result would be subnormal, so that a logit of minus infinity masks an edge.
 */
GVN_INLINE gvn_floats exponential(gvn_floats x) {
    return gvn_select(x < -87.0F, gvn_splat(0), gvn_exp2(x * 1.44269504F));
}

#define VALUE gvn_floats
#define CONSTANT gvn_splat
#define CHOOSE gvn_select
#define EXPONENTIAL exponential
#include "kernels/message_passing/formulas.h"

#define gvn_cpu_fold GVN_VARIANT_OF(gvn_cpu_fold)
#define gvn_cpu_map GVN_VARIANT_OF(gvn_cpu_map)
#define gvn_cpu_attend GVN_VARIANT_OF(gvn_cpu_attend)
#define gvn_cpu_sweep GVN_VARIANT_OF(gvn_cpu_sweep)
#define gvn_cpu_prepare GVN_VARIANT_OF(gvn_cpu_prepare)

#define gvn_cpu_fold_in_slabs GVN_VARIANT_OF(gvn_cpu_fold_in_slabs)
#define gvn_cpu_to_winners GVN_VARIANT_OF(gvn_cpu_to_winners)

/* gvn_cpu_fold_in_slabs calls gvn_cpu_fold on all the columns, or on those that fit a cache. */
gvn_step_function gvn_cpu_fold_in_slabs, gvn_cpu_fold, gvn_cpu_map, gvn_cpu_attend;

gvn_status gvn_cpu_to_winners(gvn_device *device, const gvn_step *step, const gvn_side *by_source,
                              bool *done, gvn_error *error);

/* As gvn_if_extreme decides. */
GVN_INLINE gvn_mask is_extreme(gvn_floats message, gvn_floats extreme) {
    return (gvn_mask)(gvn_equal(message, extreme) | ~gvn_equal(message, message));
}

/* A loop with a copy for each use. A sanitizer makes copies slow to build, and no faster to run. */
#ifdef __SANITIZE_ADDRESS__
#define SPECIALISED GVN_APART
#else
#define SPECIALISED GVN_INLINE
#endif

typedef struct operand {
    float *base; /* NULL if absent. */
    int64_t stride;
    const int32_t *index; /* A row for each position; NULL if that is the position. */
} operand;

GVN_INLINE float *row_of(operand array, int64_t row) {
    return array.base + row * array.stride;
}

GVN_INLINE float *at_position(operand array, int64_t position) {
    return row_of(array, array.index ? array.index[position] : position);
}

GVN_INLINE operand from_column(operand array, int64_t column) {
    array.base = array.base ? array.base + column : NULL;
    return array;
}

#define LINE_FLOATS (GVN_ALIGNMENT / (int)sizeof(float))

/*
 * The instruction set stands for the age of a core. With AVX-512 it keeps more misses in flight,
 * and gains by a second copy that passes the caches. Without, both cost more than they save.
 */
#define DEEP_CORE (GVN_LANES == 16)

/*
 * How many positions ahead to ask for rows of so many floats. Where most rows are already cached,
 * only a long reach keeps enough misses in flight; 16 KB of them still fit the first cache.
 */
GVN_INLINE int positions_ahead(int64_t floats) {
    return (int)(DEEP_CORE ? GVN_MIN(GVN_MAX(4096 / floats, 12), GVN_READ_AHEAD)
                           : GVN_MIN(GVN_MAX(1536 / floats, 12), 32));
}

/* The bytes of a core's own cache. Behind a smaller one than this, the next is near enough. */
GVN_INLINE size_t own_cache(const gvn_device *device) {
    return GVN_MAX(device->capabilities.cache_bytes[1], (size_t)1 << 20);
}

/* Asks for `count` floats of a row, which need not exist. */
GVN_INLINE void prefetch_row(const float *base, int64_t offset, int count) {
    uintptr_t first = (uintptr_t)base + (uintptr_t)offset * sizeof(float);
    GVN_UNROLL
    for (int line = 0; line < count; line += LINE_FLOATS)
        __builtin_prefetch((const char *)first + line * sizeof(float)); /* NOLINT: not followed. */
}

/* Asks for the cache lines of a row, which may straddle one more than it fills. */
GVN_INLINE void prefetch_whole_row(operand array, int64_t row, int64_t width) {
    prefetch_row(array.base, row * array.stride, (int)width);
    if (width > 1)
        prefetch_row(array.base, row * array.stride + width - 1, 1);
}

/* Asks for a line that is read once, and should not take a place in the last cache. */
GVN_INLINE void prefetch_once(const void *base, int64_t words) {
    __builtin_prefetch((const char *)((uintptr_t)base + 4 * (uintptr_t)words), 0, 0); /* NOLINT */
}

/* Whether rows of so many floats may end in another cache line than steps of a line reach. */
GVN_INLINE bool straddles(operand array, int64_t count) {
    const uintptr_t places = (uintptr_t)array.base / sizeof(float) | array.stride | LINE_FLOATS;
    const int64_t alignment = (int64_t)(places & -places);
    return (count - 1) % LINE_FLOATS >= alignment;
}

/* The most columns that a slab keeps apart from its whole cache lines. */
#define TAIL_FLOATS 4

#define TILE_SIZES 5
#define MOST_VECTORS (1 << (TILE_SIZES - 1))

/*
 * Columns that stay in registers along a row. Where they do not fill the vectors, the last is
 * partial; or in a fold of several vectors, the first vector has the last columns, and overlaps.
 */
typedef struct tile {
    int64_t column;
    int count, vectors, last;
    int head, heads; /* Those that the tile touches, which fit in one vector. */
    gvn_integers head_of_lane[MOST_VECTORS];
} tile;

/* Where a vector of a fold's tile starts. */
GVN_INLINE int overlapping_offset(int vector, int vectors, int count) {
    return vector > 0 ? (vector - 1) * GVN_LANES : vectors > 1 ? count - GVN_LANES : 0;
}

GVN_INLINE int lanes_of(int vector, int vectors, int last) {
    return vector == vectors - 1 ? last : GVN_LANES;
}

/* Gives each column of a vector the value of its head. */
GVN_INLINE gvn_floats spread(gvn_floats of_heads, gvn_integers head_of_lane) {
    return gvn_lookup(of_heads, of_heads, head_of_lane);
}

typedef struct sweep sweep;
typedef void piece_function(const sweep *job, const tile *columns, const gvn_piece *piece);
typedef void split_function(const sweep *job, const tile *columns, const gvn_split *split);

struct sweep {
    gvn_step_settings settings;
    operand arrays[GVN_MOST_VIEWS];
    const int32_t *starts, *edges;
    uint16_t *marks; /* For each edge, `mark_stride` of them: one for each vector. */
    float *tails;
    int64_t width, mark_stride;
    bool passing;     /* Whether OUT is written past the caches. */
    bool far;         /* Whether the operands' rows are too many for a core's own caches. */
    bool listing;     /* Whether a fold wants `factors`. */
    bool overlapping; /* Whether tiles of several vectors are to have no partial one. */
    /* These are set for each piece. */
    const float *factors; /* If a fold has one weight or scale for a position: their products. */
    float *staged;        /* If set, a fold leaves its rows here, contiguous, and not in OUT. */
    float *partials;
    int64_t slot_floats;
    /* For tiles of 1, 2, 4 and more vectors; the last sizes may be NULL. */
    piece_function *const *run_piece;
    split_function *finish_split;
};

void gvn_cpu_prepare(const gvn_step *step, sweep *job);

/* Runs each piece of a sorted side over each tile, and then finishes each split row. */
gvn_status gvn_cpu_sweep(gvn_device *device, const gvn_step *step, sweep *job, gvn_error *error);

GVN_INLINE int threads_for(const gvn_device *device, int64_t units, int64_t width) {
    const int64_t vectors_for_a_thread = 4096;
    return (int)GVN_MIN(device->threads,
                        1 + units * gvn_divide_up(width, GVN_LANES) / vectors_for_a_thread);
}

/* A large result would only push the neighbours' rows out of the cache. */
GVN_INLINE bool is_large(const gvn_device *device, operand out, int64_t rows) {
    return (size_t)(rows * out.stride) * sizeof(float) > device->capabilities.cache_bytes[2] / 4;
}

/* Copies floats past the caches, but for the lines that they do not fill. */
GVN_INLINE void pass_floats(float *target, const float *source, int64_t count) {
    const int64_t first =
        GVN_MIN((int64_t)(-(uintptr_t)target % GVN_ALIGNMENT / sizeof(float)), count);
    const int64_t end = count - (count - first) % LINE_FLOATS;
    memcpy(target, source, (size_t)first * sizeof(float));
    for (int64_t at = first; at < end; at += GVN_LANES)
        gvn_store_passing(target + at, gvn_load_first(source + at, GVN_LANES));
    memcpy(target + end, source + end, (size_t)(count - end) * sizeof(float));
}

/* Rows that stay near the core come soon enough without prefetching, which has its cost. */
GVN_INLINE bool is_far(const gvn_device *device, const gvn_step *step) {
    const gvn_side *side = step->side;
    int64_t rows = 0;
    for (int role = GVN_A; role <= GVN_C; role++) {
        const enum gvn_indexing by = step->views[role].by;
        rows += by == GVN_BY_EDGE        ? side->positions
                : by == GVN_BY_NEIGHBOUR ? side->neighbour_count
                : by == GVN_BY_ROW       ? side->rows
                                         : 0;
    }
    /* That cost is high beside the few instructions that reduce a narrow row. */
    const bool plain = step->kind == GVN_FOLD && step->settings.formula == GVN_WEIGHTED;
    const int caches = plain && gvn_step_width(step) <= 8 ? 12 : 4;
    return (double)rows * (double)gvn_step_width(step) * sizeof(float) >
           caches * (double)own_cache(device);
}

GVN_INLINE bool has_far_weights(const gvn_device *device, const gvn_side *side) {
    return (size_t)side->positions * sizeof(float) > 4 * own_cache(device);
}

GVN_INLINE void store_out(const sweep *job, int64_t row, int64_t column, gvn_floats value,
                          int lanes) {
    float *target = row_of(job->arrays[GVN_OUT], row) + column;
    if (job->passing)
        gvn_store_passing(target, value);
    else
        gvn_store_first(target, value, lanes);
}

/* The rows of a piece end here. */
GVN_INLINE int32_t end_row(const gvn_piece *piece) {
    return piece->slot < 0 ? piece[1].row : piece->row + 1;
}

#endif
