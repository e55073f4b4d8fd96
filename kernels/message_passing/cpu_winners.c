/*
 * The gradient of a minimum or maximum in one pass, for a small graph with long rows. A thread has
 * a slab of columns to itself, and takes every target in turn: it finds the one edge behind each
 * result, and hands the gradient to that source alone. Only a target with a tie or a NaN shares it
 * out over all its edges. A source so adds its shares in the order of the targets, which gives the
 * bits of the folds if that is the order of its edges.
 */
#include "kernels/message_passing/cpu.h"

#include "base/error.h"
#include "base/range.h"

#include <omp.h>

#define SLAB_VECTORS 4
#define ROWS_AHEAD 4
/* With fewer edges, adding to each source's row costs less than adding to each column's winner. */
#define FEWEST_EDGES 12
#define LEAST_MEAN_DEGREE 24
/* A thread's memory, in caches of a core's own. */
#define MOST_CACHES 6
#define SAMPLES 8
#define SAMPLED_EDGES 256
/*
 * A tag is the float 2^23 + source, whose low bits are the source. A sum of tags is below twice
 * that only if it has one term at most.
 */
#define TAG_BITS 0x4B000000
#define MOST_SOURCES (1 << 23)
/* Ties are counted in a float. */
#define MOST_EDGES (1 << 24)

typedef struct slab {
    const int32_t *starts, *sources;
    int64_t targets, source_count;
    operand values, extremes, given, out; /* From the slab's first column. */
    int count, vectors;
    gvn_floats *messages, *sums; /* The thread's own: `vectors` for each source. */
} slab;

#define EACH_VECTOR GVN_UNROLL for (int vector = 0; vector < self->vectors; vector++)

GVN_INLINE int lanes_in(const slab *self, int vector) {
    return vector < self->vectors - 1 ? GVN_LANES : self->count - vector * GVN_LANES;
}

GVN_INLINE void load_row(const slab *self, operand array, int64_t row, gvn_floats *vectors) {
    prefetch_whole_row(array, row + ROWS_AHEAD, self->count);
    EACH_VECTOR vectors[vector] =
        gvn_load_first(row_of(array, row) + vector * GVN_LANES, lanes_in(self, vector));
}

GVN_INLINE int64_t place_of(const slab *self, int64_t position) {
    return (int64_t)self->sources[position] * self->vectors;
}

/* Finds each column's place among the floats of `sums`, unless some column has not just one. */
GVN_INLINE bool find_winners(const slab *self, int64_t target, const gvn_floats *extremes,
                             gvn_words *places) {
    gvn_floats tags[SLAB_VECTORS] = {0};
    for (int64_t position = self->starts[target]; position < self->starts[target + 1]; position++) {
        const gvn_floats *message = self->messages + place_of(self, position);
        const gvn_floats tag = (gvn_floats)(gvn_splat_integer(self->sources[position]) | TAG_BITS);
        EACH_VECTOR tags[vector] =
            gvn_add_where(gvn_equal(message[vector], extremes[vector]), tags[vector], tag);
    }
    gvn_integers doubtful = {0};
    EACH_VECTOR {
        const gvn_words source = (gvn_words)tags[vector] - TAG_BITS;
        doubtful |= (source >= MOST_SOURCES) & (gvn_lane_numbers() < lanes_in(self, vector));
        places[vector] =
            (source * self->vectors + vector) * GVN_LANES + (gvn_words)gvn_lane_numbers();
    }
    return !gvn_any(doubtful);
}

GVN_INLINE void share_out(const slab *self, int64_t target, const gvn_floats *extremes,
                          const gvn_floats *given) {
    const int64_t begin = self->starts[target], end = self->starts[target + 1];
    gvn_floats counts[SLAB_VECTORS] = {0}, shares[SLAB_VECTORS];
    for (int64_t position = begin; position < end; position++) {
        const gvn_floats *message = self->messages + place_of(self, position);
        EACH_VECTOR counts[vector] = gvn_add_where(is_extreme(message[vector], extremes[vector]),
                                                   counts[vector], gvn_splat(1));
    }
    EACH_VECTOR shares[vector] = given[vector] / counts[vector];
    for (int64_t position = begin; position < end; position++) {
        const gvn_floats *message = self->messages + place_of(self, position);
        gvn_floats *sum = self->sums + place_of(self, position);
        EACH_VECTOR sum[vector] = gvn_add_where(is_extreme(message[vector], extremes[vector]),
                                                sum[vector], shares[vector]);
    }
}

GVN_INLINE void take_target(const slab *self, int64_t target) {
    gvn_floats extremes[SLAB_VECTORS], given[SLAB_VECTORS];
    gvn_words places[SLAB_VECTORS];
    load_row(self, self->extremes, target, extremes);
    load_row(self, self->given, target, given);
    if (self->starts[target + 1] - self->starts[target] < FEWEST_EDGES ||
        !find_winners(self, target, extremes, places)) {
        share_out(self, target, extremes, given);
        return;
    }
    const float *gradient = row_of(self->given, target);
    GVN_UNROLL
    for (int column = 0; column < self->count; column++)
        ((float *)self->sums)[((const uint32_t *)places)[column]] += gradient[column];
}

SPECIALISED void run_slab_as(slab known, int vectors) {
    known.vectors = vectors;
    const slab copy = known, *self = &copy;
    for (int64_t source = 0; source < self->source_count; source++)
        load_row(self, self->values, source, self->messages + source * vectors);
    memset(self->sums, 0, (size_t)(self->source_count * vectors) * sizeof(gvn_floats));
    for (int64_t target = 0; target < self->targets; target++)
        take_target(self, target);
    for (int64_t source = 0; source < self->source_count; source++)
        EACH_VECTOR gvn_store_first(row_of(self->out, source) + vector * GVN_LANES,
                                    self->sums[source * vectors + vector], lanes_in(self, vector));
}

static void run_slab(const sweep *job, const gvn_side *side, gvn_range vectors, gvn_floats *room) {
    const int64_t column = vectors.begin * GVN_LANES;
    const int count = (int)(vectors.end - vectors.begin);
    const slab self = {.starts = job->starts,
                       .sources = job->arrays[GVN_A].index,
                       .targets = side->rows,
                       .source_count = side->neighbour_count,
                       .values = from_column(job->arrays[GVN_A], column),
                       .extremes = from_column(job->arrays[GVN_B], column),
                       .given = from_column(job->arrays[GVN_C], column),
                       .out = from_column(job->arrays[GVN_OUT], column),
                       .count = (int)GVN_MIN(job->width - column, count * GVN_LANES),
                       .messages = room,
                       .sums = room + side->neighbour_count * count};
    GVN_UNROLL
    for (int known = 1; known <= SLAB_VECTORS; known++)
        if (count == known)
            run_slab_as(self, known);
}

/* Whether a target's first edges show a tie. */
static bool has_tie(const sweep *job, int64_t target) {
    const int64_t begin = job->starts[target];
    const int64_t end = GVN_MIN(job->starts[target + 1], begin + SAMPLED_EDGES);
    for (int64_t column = 0; column < job->width; column += GVN_LANES) {
        const int lanes = (int)GVN_MIN(job->width - column, GVN_LANES);
        const gvn_floats extremes =
            gvn_load_first(row_of(job->arrays[GVN_B], target) + column, lanes);
        gvn_integers counts = {0};
        for (int64_t position = begin; position < end; position++)
            counts -= gvn_load_first(at_position(job->arrays[GVN_A], position) + column, lanes) ==
                      extremes;
        if (gvn_any((counts > 1) & (gvn_lane_numbers() < lanes)))
            return true;
    }
    return false;
}

/* Where ties are common, as after a ReLU, the folds are faster. */
static bool has_few_ties(const sweep *job, const gvn_side *by_target) {
    const int32_t *owners = gvn_host_pointer(by_target->owners);
    int tied = 0;
    for (int sample = 0; sample < SAMPLES; sample++)
        tied += has_tie(job, owners[by_target->positions * sample / SAMPLES]);
    return tied <= SAMPLES / 4;
}

/* Whether the folds too add each source's shares in one run, by rising target. */
static bool keeps_order(const gvn_side *by_source) {
    const int32_t *targets = gvn_host_pointer(by_source->neighbours);
    const int32_t *starts = gvn_host_pointer(by_source->starts);
    if (by_source->split_count > 0)
        return false;
    int32_t falls = 0;
    for (int64_t position = 1; position < by_source->positions; position++)
        falls += targets[position] < targets[position - 1];
    for (int64_t source = 0; source < by_source->rows; source++) {
        const int32_t first = starts[source];
        falls -= first > 0 && first < starts[source + 1] && targets[first] < targets[first - 1];
    }
    return falls == 0;
}

static bool fits(const gvn_device *device, const gvn_side *side, int threads, size_t bytes) {
    return side->positions > LEAST_MEAN_DEGREE * GVN_MAX(side->rows, side->neighbour_count) &&
           side->neighbour_count <= MOST_SOURCES && side->positions <= MOST_EDGES &&
           bytes <= MOST_CACHES * device->capabilities.cache_bytes[1] &&
           threads * bytes <= gvn_device_spare_memory(device);
}

gvn_status gvn_cpu_to_winners(gvn_device *device, const gvn_step *step, const gvn_side *by_source,
                              bool *done, gvn_error *error) {
    const gvn_side *side = step->side;
    const int64_t width = gvn_step_width(step), vectors = gvn_divide_up(width, GVN_LANES);
    const int threads = threads_for(device, side->positions, width);
    const int64_t slabs = gvn_round_up(GVN_MAX(gvn_divide_up(vectors, SLAB_VECTORS), 1), threads);
    const int64_t each = 2 * side->neighbour_count * gvn_divide_up(vectors, slabs);
    const size_t bytes = (size_t)each * sizeof(gvn_floats);
    sweep job;
    gvn_cpu_prepare(step, &job);
    *done = slabs <= vectors && fits(device, side, threads, bytes) && keeps_order(by_source) &&
            has_few_ties(&job, side);
    if (!*done)
        return GVN_OK;
    gvn_memory *memory;
    GVN_TRY(gvn_device_allocate(device, GVN_MEMORY_DEVICE, threads * bytes, &memory, error));
#pragma omp parallel for num_threads(threads) schedule(static)
    for (int64_t part = 0; part < slabs; part++)
        run_slab(&job, side, (gvn_range){vectors * part / slabs, vectors * (part + 1) / slabs},
                 (gvn_floats *)memory->host + omp_get_thread_num() * each);
    gvn_device_free(device, memory);
    return GVN_OK;
}
