/*
 * GVN_ATTEND on the CPU. One vector holds an edge's coefficients for all of a tile's heads, and
 * their exponential costs less than the wait for the neighbour's row.
 */
#include "kernels/message_passing/cpu.h"

#include "kernels/message_passing/dropout.h"

#define TILE_VECTORS 4
#define DRAWN_TOGETHER 256

/* The u and v of ops.h, and for each head the sum that goes with them. */
typedef struct sums {
    gvn_floats u[TILE_VECTORS], v[TILE_VECTORS], of_heads;
} sums;

/* For each of some positions, a bit for each of a tile's heads that dropout keeps. */
typedef struct kept_heads {
    int64_t begin, end;
    uint32_t bits[DRAWN_TOGETHER];
} kept_heads;

GVN_APART void draw(const sweep *job, const tile *columns, int64_t begin, int64_t end,
                    kept_heads *kept) {
    const gvn_step_settings settings = job->settings;
    const int32_t *edges = job->edges + begin;
    int first = settings.first_head + columns->head, count = GVN_MIN(end - begin, DRAWN_TOGETHER);
    *kept = (kept_heads){.begin = begin, .end = begin + count};
    int block = first / GVN_HEADS_IN_A_DRAW, skipped = first % GVN_HEADS_IN_A_DRAW;
    for (int shift = 0; shift < skipped + columns->heads; shift += GVN_HEADS_IN_A_DRAW, block++)
#pragma omp simd simdlen(GVN_LANES)
        for (int i = 0; i < count; i++)
            kept->bits[i] |=
                gvn_kept_heads(settings.seed, settings.draw, settings.drop_below, edges[i], block)
                    << shift >>
                skipped;
}

GVN_INLINE gvn_floats heads_in(operand array, int64_t row, const tile *columns) {
    return gvn_load_short(row_of(array, row) + columns->head, columns->heads);
}

/* For a pass over targets, whose shifts go by row. */
GVN_INLINE gvn_floats shifts_of(const sweep *job, int pass, const tile *columns, int64_t row) {
    gvn_floats shifts = heads_in(job->arrays[GVN_SHIFTS], row, columns);
    if (pass != GVN_ATTENTION_FORWARD)
        return shifts;
    return gvn_leaky(shifts + heads_in(job->arrays[GVN_ROW_SCORES], row, columns),
                     job->settings.slope);
}

GVN_INLINE void finish_forward(const sweep *job, const tile *columns, int vectors, int64_t row,
                               const sums *total) {
    gvn_integers empty = total->of_heads == 0.0F;
    gvn_floats denominators = gvn_select(empty, gvn_splat(1), total->of_heads);
    gvn_floats inverses = job->settings.factor / denominators;
    const float *bias = job->arrays[GVN_BIAS].base;
    GVN_UNROLL
    for (int vector = 0; vector < vectors; vector++) {
        int64_t column = columns->column + vector * GVN_LANES;
        int lanes = lanes_of(vector, vectors, columns->last);
        gvn_floats value = total->u[vector] * spread(inverses, columns->head_of_lane[vector]);
        if (bias)
            value += gvn_load_first(bias + column, lanes);
        store_out(job, row, column, value, lanes);
    }
    if (job->arrays[GVN_HEAD_OUT].base)
        gvn_store_first(row_of(job->arrays[GVN_HEAD_OUT], row) + columns->head,
                        shifts_of(job, GVN_ATTENTION_FORWARD, columns, row) + gvn_log(denominators),
                        columns->heads);
}

/* The sums of a tile's columns over each head. */
GVN_INLINE gvn_floats sum_heads(const gvn_floats *values, const tile *columns, int vectors) {
    gvn_floats result = gvn_splat(0);
    for (int head = 0; head < columns->heads; head++) {
        gvn_floats sum = gvn_splat(0);
        GVN_UNROLL
        for (int vector = 0; vector < vectors; vector++)
            sum += gvn_select(columns->head_of_lane[vector] == head, values[vector], gvn_splat(0));
        result = gvn_select(gvn_lane_numbers() == head, gvn_splat(gvn_sum(sum)), result);
    }
    return result;
}

/* B . values for each head, added to what earlier tiles left in `out` for the first. */
GVN_INLINE gvn_floats dot_heads(const sweep *job, const tile *columns, int vectors, int64_t row,
                                const gvn_floats *values, operand out) {
    const float *own = row_of(job->arrays[GVN_B], row) + columns->column;
    gvn_floats products[TILE_VECTORS] = {0};
    GVN_UNROLL
    for (int vector = 0; vector < vectors; vector++)
        products[vector] =
            values[vector] *
            gvn_load_first(own + vector * GVN_LANES, lanes_of(vector, vectors, columns->last));
    gvn_floats dots = job->settings.factor * sum_heads(products, columns, vectors);
    if (columns->column > (int64_t)columns->head * job->settings.head_width)
        dots += gvn_load_first(row_of(out, row) + columns->head, 1);
    return dots;
}

GVN_INLINE void finish_backward(const sweep *job, int pass, const tile *columns, int vectors,
                                int64_t row, const sums *total) {
    const operand *arrays = job->arrays;
    gvn_floats correction = total->of_heads;
    if (pass == GVN_ATTENTION_TO_TARGETS) {
        gvn_floats means = dot_heads(job, columns, vectors, row, total->u, arrays[GVN_MEANS_OUT]);
        gvn_store_first(row_of(arrays[GVN_MEANS_OUT], row) + columns->head, means, columns->heads);
        correction *= means;
    } else {
        GVN_UNROLL
        for (int vector = 0; vector < vectors; vector++)
            store_out(job, row, columns->column + vector * GVN_LANES,
                      job->settings.factor * total->u[vector],
                      lanes_of(vector, vectors, columns->last));
    }
    /* A head that goes on in the next tile is corrected there. */
    bool goes_on = (int64_t)(columns->head + columns->heads) * job->settings.head_width >
                   columns->column + vectors * GVN_LANES;
    correction =
        gvn_select(gvn_lane_numbers() < columns->heads - goes_on, correction, gvn_splat(0));
    gvn_floats dots = dot_heads(job, columns, vectors, row, total->v, arrays[GVN_HEAD_OUT]);
    gvn_store_first(row_of(arrays[GVN_HEAD_OUT], row) + columns->head, dots - correction,
                    columns->heads);
}

GVN_INLINE void finish(const sweep *job, int pass, const tile *columns, int vectors, int64_t row,
                       const sums *total) {
    if (pass == GVN_ATTENTION_FORWARD)
        finish_forward(job, columns, vectors, row, total);
    else
        finish_backward(job, pass, columns, vectors, row, total);
}

/* A slot has u, v, and the sums of the heads. */
GVN_INLINE void keep_partial(const sweep *job, const tile *columns, int vectors, int64_t slot,
                             const sums *total) {
    float *partial = job->partials + slot * job->slot_floats;
    GVN_UNROLL
    for (int vector = 0; vector < vectors; vector++) {
        int64_t column = columns->column + vector * GVN_LANES;
        int lanes = lanes_of(vector, vectors, columns->last);
        gvn_store_first(partial + column, total->u[vector], lanes);
        gvn_store_first(partial + job->width + column, total->v[vector], lanes);
    }
    gvn_store_first(partial + 2 * job->width + columns->head, total->of_heads, columns->heads);
}

static void finish_split(const sweep *job, const tile *columns, const gvn_split *split) {
    sums total = {0};
    int vectors = GVN_MIN(columns->vectors, TILE_VECTORS);
    for (int64_t slot = split->first_slot; slot < split->end_slot; slot++) {
        const float *partial = job->partials + slot * job->slot_floats;
        for (int vector = 0; vector < vectors; vector++) {
            int64_t column = columns->column + vector * GVN_LANES;
            int lanes = lanes_of(vector, vectors, columns->last);
            total.u[vector] += gvn_load_first(partial + column, lanes);
            total.v[vector] += gvn_load_first(partial + job->width + column, lanes);
        }
        total.of_heads += gvn_load_first(partial + 2 * job->width + columns->head, columns->heads);
    }
    finish(job, job->settings.pass, columns, vectors, split->row, &total);
}

/* What the loop over a row's positions reads. */
typedef struct sources {
    operand values, scores, shifts, means;
    gvn_floats row_scores, row_shifts;
    float slope;
} sources;

GVN_INLINE void take_position(const sources *from, int pass, const tile *columns, int vectors,
                              int64_t position, const kept_heads *kept, sums *total) {
    const int ahead = positions_ahead(vectors * GVN_LANES + 2 * LINE_FLOATS);
    int64_t neighbour = from->values.index[position], later = from->values.index[position + ahead];
    prefetch_row(from->values.base, later * from->values.stride, vectors * GVN_LANES);
    prefetch_row(from->scores.base, later * from->scores.stride + columns->head, 1);
    gvn_floats shifts = from->row_shifts, means = gvn_splat(1);
    if (pass == GVN_ATTENTION_TO_SOURCES) {
        prefetch_row(from->shifts.base, later * from->shifts.stride + columns->head, 1);
        prefetch_row(from->means.base, later * from->means.stride + columns->head, 1);
        shifts = heads_in(from->shifts, neighbour, columns);
        means = heads_in(from->means, neighbour, columns);
    }
    gvn_floats z = from->row_scores + heads_in(from->scores, neighbour, columns);
    gvn_floats p = exponential(gvn_leaky(z, from->slope) - shifts);
    gvn_floats l = gvn_select(z > 0.0F, gvn_splat(1), gvn_splat(from->slope));
    total->of_heads += pass == GVN_ATTENTION_FORWARD ? p : p * l * means;
    if (kept) {
        gvn_integers bits = gvn_splat_integer((int32_t)kept->bits[position - kept->begin]);
        p = gvn_select((bits & (1 << gvn_lane_numbers())) != 0, p, gvn_splat(0));
    }
    const float *values = row_of(from->values, neighbour);
    GVN_UNROLL
    for (int vector = 0; vector < vectors; vector++) {
        gvn_floats a =
            gvn_load_first(values + vector * GVN_LANES, lanes_of(vector, vectors, columns->last));
        total->u[vector] += spread(p, columns->head_of_lane[vector]) * a;
        if (pass != GVN_ATTENTION_FORWARD)
            total->v[vector] += spread(p * l, columns->head_of_lane[vector]) * a;
    }
}

SPECIALISED void attend_piece(const sweep *job, const tile *shared, const gvn_piece *piece,
                              int pass, int vectors) {
    const tile columns = *shared;
    sources from = {.values = job->arrays[GVN_A],
                    .scores = job->arrays[GVN_NEIGHBOUR_SCORES],
                    .shifts = job->arrays[GVN_SHIFTS],
                    .means = job->arrays[GVN_MEANS],
                    .slope = job->settings.slope};
    from.values.base += columns.column;
    const bool dropping = job->settings.drop_below > 0;
    int64_t position = piece->begin;
    kept_heads kept;
    kept.begin = kept.end = position;
    for (int64_t row = piece->row, last_row = end_row(piece); row < last_row; row++) {
        int64_t end = piece->slot < 0 ? job->starts[row + 1] : piece->end;
        from.row_scores = heads_in(job->arrays[GVN_ROW_SCORES], row, &columns);
        if (pass != GVN_ATTENTION_TO_SOURCES)
            from.row_shifts = shifts_of(job, pass, &columns, row);
        sums total = {0};
        while (position < end) {
            if (dropping && position == kept.end)
                draw(job, shared, position, piece->end, &kept);
            for (int64_t stop = dropping ? GVN_MIN(end, kept.end) : end; position < stop;
                 position++)
                take_position(&from, pass, &columns, vectors, position, dropping ? &kept : NULL,
                              &total);
        }
        if (piece->slot < 0)
            finish(job, pass, &columns, vectors, row, &total);
        else
            keep_partial(job, &columns, vectors, piece->slot, &total);
    }
}

#define DEFINE_PIECE(name, pass, vectors)                                                          \
    static void name##_##vectors(const sweep *job, const tile *columns, const gvn_piece *piece) {  \
        attend_piece(job, columns, piece, pass, vectors);                                          \
    }
#define DEFINE_PASS(name, pass)                                                                    \
    DEFINE_PIECE(name, pass, 1) DEFINE_PIECE(name, pass, 2) DEFINE_PIECE(name, pass, 4)

DEFINE_PASS(forward, GVN_ATTENTION_FORWARD)
DEFINE_PASS(to_targets, GVN_ATTENTION_TO_TARGETS)
DEFINE_PASS(to_sources, GVN_ATTENTION_TO_SOURCES)

gvn_status gvn_cpu_attend(gvn_device *device, const gvn_step *step, gvn_error *error) {
    static piece_function *const passes[][TILE_SIZES] = {
        {forward_1, forward_2, forward_4},
        {to_targets_1, to_targets_2, to_targets_4},
        {to_sources_1, to_sources_2, to_sources_4}};
    sweep job;
    gvn_cpu_prepare(step, &job);
    job.slot_floats = 2 * job.width + job.settings.heads;
    job.run_piece = passes[job.settings.pass];
    job.finish_split = finish_split;
    return gvn_cpu_sweep(device, step, &job, error);
}
