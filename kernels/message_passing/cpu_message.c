/* A pass of a custom message on the CPU: strips of positions are evaluated, then folded by row. */
#include "base/error.h"
#include "kernels/common/arithmetic.h"
#include "kernels/message_passing/cpu_strips.h"

#include <math.h>
#include <omp.h>

/* Vectors of a row that are reduced side by side. */
#define BLOCK 4
/* Enough sums over columns to hide the latency of an addition. */
#define SUMS_TOGETHER 8

typedef struct worker {
    const gvn_step *step;
    const gvn_strip_layout *layout;
    gvn_floats *strips;
    const int32_t *starts;
    float *partials;
} worker;

GVN_INLINE gvn_floats combine(enum gvn_combiner how, gvn_floats a, gvn_floats b) {
    switch (how) {
    case GVN_ADDING:
        return a + b;
    case GVN_LEAST:
        return gvn_select(gvn_is_nan(b), b, gvn_min(b, a));
    case GVN_GREATEST:
        return gvn_select(gvn_is_nan(b), b, gvn_max(b, a));
    default:
        return a * b;
    }
}

/* Rows of values to reduce onto `from`, which is NULL at a row's start, giving `to`. */
typedef struct folding {
    const float *values;
    int64_t count, stride, width;
    const float *from;
    float *to;
} folding;

/* `vectors` from `column`, of which the last has `lanes`. */
GVN_INLINE void fold_block(enum gvn_combiner how, folding job, int64_t column, int vectors,
                           int lanes) {
    gvn_floats results[BLOCK];
    GVN_UNROLL
    for (int vector = 0; vector < vectors; vector++)
        results[vector] = job.from ? gvn_load_first(job.from + column + vector * GVN_LANES, lanes)
                                   : gvn_splat(gvn_identity(how));
    const float *values = job.values + column;
    for (int64_t index = 0; index < job.count; index++, values += job.stride) {
        GVN_UNROLL
        for (int vector = 0; vector < vectors; vector++)
            results[vector] =
                combine(how, results[vector], gvn_load_first(values + vector * GVN_LANES, lanes));
    }
    GVN_UNROLL
    for (int vector = 0; vector < vectors; vector++)
        gvn_store_first(job.to + column + vector * GVN_LANES, results[vector], lanes);
}

GVN_INLINE void fold(enum gvn_combiner how, folding job) {
    int64_t column = 0;
    for (; column + BLOCK * GVN_LANES <= job.width; column += BLOCK * GVN_LANES)
        fold_block(how, job, column, BLOCK, GVN_LANES);
    for (; column + GVN_LANES <= job.width; column += GVN_LANES)
        fold_block(how, job, column, 1, GVN_LANES);
    if (column < job.width)
        fold_block(how, job, column, 1, (int)(job.width - column));
}

/* One output, as its rows are reached. */
typedef struct target {
    enum gvn_finish finish;
    int64_t width;
    operand array, partner;
    /* If the array has one column: where a row's are reduced, and whether their sum is added on. */
    float *columns;
    bool adds;
} target;

static target target_of(const worker *self, int index) {
    const gvn_strip_layout *layout = self->layout;
    const gvn_message_output *output = &layout->pass->outputs[index];
    const bool single = gvn_is_single(&layout->step->views[output->view]);
    return (target){output->finish,
                    layout->job.width,
                    layout->job.arrays[output->view],
                    layout->job.arrays[output->partner],
                    single ? (float *)(self->strips + index * layout->vectors) : NULL,
                    layout->pass->later_columns || output->finish == GVN_PLUS_PARTNER};
}

/* Where a row's reduction starts, and where it goes. */
GVN_INLINE const float *origin(const target *out, int64_t row) {
    return out->finish == GVN_PLUS_PARTNER && !out->columns ? row_of(out->partner, row) : NULL;
}

GVN_INLINE float *destination(const target *out, int64_t row) {
    return out->columns ? out->columns : row_of(out->array, row);
}

/*
 * Sums the columns of `count` rows side by side. Each takes its own one after another, so that the
 * bits do not depend on where the memory limit cuts them.
 */
GVN_INLINE void sum_columns(const target *out, const float *values, int count,
                            float *const *totals) {
    float sums[SUMS_TOGETHER];
    GVN_UNROLL
    for (int row = 0; row < count; row++)
        sums[row] = out->adds ? *totals[row] : 0;
    for (int64_t column = 0; column < out->width; column++) {
        GVN_UNROLL
        for (int row = 0; row < count; row++)
            sums[row] += values[row * out->width + column];
    }
    GVN_UNROLL
    for (int row = 0; row < count; row++)
        *totals[row] = sums[row];
}

GVN_INLINE void finish_row(const target *out, int64_t row, int32_t degree) {
    if (out->columns)
        sum_columns(out, out->columns, 1, (float *[]){row_of(out->array, row)});
    if (out->finish == GVN_AS_IT_IS || out->finish == GVN_PLUS_PARTNER)
        return;
    float *results = row_of(out->array, row);
    for (int64_t column = 0; column < out->width; column += GVN_LANES) {
        const int lanes = (int)GVN_MIN(out->width - column, GVN_LANES);
        gvn_floats value = gvn_load_first(results + column, lanes);
        if (out->finish == GVN_OVER_DEGREE) {
            value /= (float)GVN_MAX(degree, 1);
        } else {
            gvn_floats partner = gvn_load_first(row_of(out->partner, row) + column, lanes);
            value = out->finish == GVN_TIMES_PARTNER ? partner * value : partner / value;
        }
        gvn_store_first(results + column, value, lanes);
    }
}

static float *slot_of(const worker *self, int64_t slot, int output) {
    return self->partials + slot * gvn_message_slot_floats(self->step) +
           output * self->layout->job.width;
}

/* The positions of a strip, within a piece. */
typedef struct stretch {
    gvn_piece piece;
    int32_t first, count;
    const int32_t *rows;
} stretch;

GVN_INLINE void fold_strip_as(enum gvn_combiner how, const worker *self, stretch at, int output,
                              const float *values) {
    const target out = target_of(self, output);
    if (at.piece.slot >= 0) {
        float *slot = slot_of(self, at.piece.slot, output);
        fold(how, (folding){values, at.count, out.width, out.width,
                            at.first == at.piece.begin ? NULL : slot, slot});
        return;
    }
    for (int32_t position = at.first, end = at.first + at.count; position < end;) {
        const int32_t row = at.rows[position - at.first];
        const int32_t begin = self->starts[row], stop = GVN_MIN(self->starts[row + 1], end);
        float *results = destination(&out, row);
        fold(how, (folding){values + (position - at.first) * out.width, stop - position, out.width,
                            out.width, position == begin ? origin(&out, row) : results, results});
        if (stop == self->starts[row + 1])
            finish_row(&out, row, stop - begin);
        position = stop;
    }
}

static void fold_strip(const worker *self, stretch at, int output, const float *values) {
    switch (self->step->settings.combination) {
    case GVN_ADDING:
        return fold_strip_as(GVN_ADDING, self, at, output, values);
    case GVN_LEAST:
        return fold_strip_as(GVN_LEAST, self, at, output, values);
    case GVN_GREATEST:
        return fold_strip_as(GVN_GREATEST, self, at, output, values);
    default:
        return fold_strip_as(GVN_MULTIPLYING, self, at, output, values);
    }
}

static void store_sums(const target *out, stretch at, const float *values) {
    for (int done = 0; done < at.count;) {
        const int count = at.count - done >= SUMS_TOGETHER ? SUMS_TOGETHER : 1;
        float *totals[SUMS_TOGETHER];
        for (int index = 0; index < count; index++)
            totals[index] = at_position(out->array, at.first + done + index);
        if (count == 1)
            sum_columns(out, values + done * out->width, 1, totals);
        else
            sum_columns(out, values + done * out->width, SUMS_TOGETHER, totals);
        done += count;
    }
}

static void store_strip(const worker *self, stretch at, int output, const float *values) {
    const gvn_side *side = self->step->side;
    const target out = target_of(self, output);
    const int32_t *edges = out.array.index;
    const int64_t ahead = self->layout->ahead;
    for (int64_t position = at.first; position < at.first + at.count; position++) {
        if (edges && position + ahead < side->positions)
            prefetch_whole_row(out.array, edges[position + ahead], out.columns ? 1 : out.width);
        if (out.columns)
            continue;
        float *results = at_position(out.array, position);
        for (int64_t column = 0; column < out.width; column += GVN_LANES) {
            const int lanes = (int)GVN_MIN(out.width - column, GVN_LANES);
            gvn_store_short(results + column, gvn_load_first(values + column, lanes), lanes);
        }
        values += out.width;
    }
    if (out.columns)
        store_sums(&out, at, values);
}

static bool is_by_row(const worker *self, int output) {
    return self->step->views[self->layout->pass->outputs[output].view].by == GVN_BY_ROW;
}

/* Sets a row from its slots, of which a row without edges has none. */
static void join_slots(const worker *self, gvn_split split) {
    const gvn_message_pass *pass = self->layout->pass;
    const int64_t count = split.end_slot - split.first_slot;
    /* The extreme of no edges is 0, as their sum is. */
    const enum gvn_combiner asked = self->step->settings.combination;
    const enum gvn_combiner how = count == 0 && asked != GVN_MULTIPLYING ? GVN_ADDING : asked;
    for (int output = 0; output < pass->expression.output_count; output++) {
        if (!is_by_row(self, output))
            continue;
        const target out = target_of(self, output);
        float *results = destination(&out, split.row);
        fold(how, (folding){count ? slot_of(self, split.first_slot, output) : results, count,
                            gvn_message_slot_floats(self->step), out.width, origin(&out, split.row),
                            results});
        finish_row(&out, split.row, self->starts[split.row + 1] - self->starts[split.row]);
    }
}

/* Lists the row of each position, from `row` on, and returns the last. */
static int32_t list_rows(const int32_t *starts, int32_t row, stretch at, int32_t *rows) {
    for (int32_t done = 0; done < at.count;) {
        while (starts[row + 1] <= at.first + done)
            row++;
        const gvn_integers repeated = gvn_splat_integer(row);
        const int32_t stop = GVN_MIN(starts[row + 1] - at.first, at.count);
        for (; done < stop; done += GVN_LANES)
            memcpy(rows + done, &repeated, sizeof repeated);
        done = stop;
    }
    return row;
}

static void run_piece(const worker *self, const gvn_piece *piece) {
    const gvn_message_pass *pass = self->layout->pass;
    int32_t rows[GVN_MOST_STRIP_POSITIONS + GVN_LANES] = {0}, row = piece->row;
    for (stretch at = {*piece, piece->begin, 0, rows}; at.first < piece->end;
         at.first += at.count) {
        at.count = GVN_MIN(self->layout->positions, piece->end - at.first);
        row = list_rows(self->starts, row, at, rows);
        gvn_strips_evaluate(self->layout, self->strips, at.first, at.count, rows);
        for (int output = 0; output < pass->expression.output_count; output++) {
            const float *values = gvn_strips_output(self->layout, self->strips, output);
            (is_by_row(self, output) ? fold_strip : store_strip)(self, at, output, values);
        }
    }
    for (row = piece->row; row < end_row(piece); row++)
        if (self->starts[row] == self->starts[row + 1])
            join_slots(self, (gvn_split){.row = row});
}

static void run_pass(const gvn_strip_layout *layout, gvn_floats *strips, float *partials,
                     int threads) {
    const gvn_side *side = layout->step->side;
    const gvn_piece *pieces = gvn_host_pointer(side->pieces);
    const gvn_split *splits = gvn_host_pointer(side->splits);
#pragma omp parallel num_threads(threads) if (threads > 1)
    {
        const worker self = {layout->step, layout,
                             strips + omp_get_thread_num() * layout->count * layout->vectors,
                             layout->job.starts, partials};
        gvn_strips_start(layout, self.strips);
#pragma omp for schedule(dynamic)
        for (int64_t piece = 0; piece < side->piece_count; piece++)
            run_piece(&self, &pieces[piece]);
#pragma omp for schedule(dynamic) nowait
        for (int64_t split = 0; split < side->split_count; split++)
            join_slots(&self, splits[split]);
    }
}

static gvn_status run(gvn_device *device, const gvn_step *step, gvn_error *error) {
    const int64_t slot_floats = step->side->slot_count * gvn_message_slot_floats(step);
    gvn_memory *partials = NULL;
    if (slot_floats > 0)
        GVN_TRY(gvn_device_allocate(device, GVN_MEMORY_DEVICE, (size_t)slot_floats * sizeof(float),
                                    &partials, error));
    const int threads =
        threads_for(device, step->side->positions + step->side->rows, gvn_step_width(step));
    gvn_arena arena = {0};
    gvn_strip_layout layout;
    gvn_floats *strips;
    bool allocated = gvn_strips_lay_out(step, &arena, &layout) &&
                     GVN_NEW(&arena, strips, threads * layout.count * layout.vectors);
    if (allocated)
        run_pass(&layout, strips, gvn_host_pointer(gvn_at(partials, 0)), threads);
    gvn_device_free(device, partials);
    gvn_arena_release(&arena);
    return allocated ? GVN_OK : GVN_OUT_OF_MEMORY(error);
}

const gvn_message_ops GVN_VARIANT_OF(gvn_message_cpu) = {run};
