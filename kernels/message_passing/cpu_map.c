/* GVN_MAP on the CPU. */
#include "kernels/message_passing/cpu.h"

/* The positions that a thread takes at once. */
#define BLOCK 1024
/* Past this many floats, the processor's own prefetcher has found a row. */
#define PREFETCHED 64
/* Rows so short are copied a float at a time. */
#define FEW_COLUMNS 3
/* Four strips fit the first cache. */
#define STRIP_FLOATS 2048

GVN_INLINE void look_ahead(operand array, int64_t later, int64_t width) {
    if (array.index)
        prefetch_whole_row(array, array.index[later], GVN_MIN(width, PREFETCHED));
}

GVN_INLINE gvn_floats evaluate(int formula, const float *const rows[3], int64_t column, int lanes,
                               float weight, float slope) {
    int count = gvn_operand_count(formula);
    gvn_floats a = gvn_load_short(rows[0] + column, lanes);
    gvn_floats b = count > 1 ? gvn_load_short(rows[1] + column, lanes) : a;
    gvn_floats c = count > 2 ? gvn_load_short(rows[2] + column, lanes) : a;
    return gvn_map_formula(formula, a, b, c, gvn_splat(weight), slope);
}

/* Writes a head's columns to `out`, or if `dot` their sum. */
GVN_INLINE void map_head(const sweep *job, int formula, bool dot, const float *const rows[3],
                         int64_t head, float weight, float *out) {
    int64_t column = head * job->settings.head_width, end = column + job->settings.head_width;
    float slope = job->settings.slope;
    gvn_floats sum = gvn_splat(0);
    for (; column + GVN_LANES <= end; column += GVN_LANES) {
        gvn_floats value = evaluate(formula, rows, column, GVN_LANES, weight, slope);
        if (dot)
            sum += value;
        else
            gvn_store_first(out + column, value, GVN_LANES);
    }
    if (column < end) {
        int lanes = (int)(end - column);
        gvn_floats value = evaluate(formula, rows, column, lanes, weight, slope);
        if (dot)
            sum += gvn_select(gvn_lane_numbers() < lanes, value, gvn_splat(0));
        else
            gvn_store_first(out + column, value, lanes);
    }
    if (dot)
        out[head] = gvn_sum(sum);
}

SPECIALISED void map_positions(const sweep *shared, int formula, bool dot, int64_t begin,
                               int64_t end) {
    const sweep job = *shared;
    const operand out = job.arrays[dot ? GVN_HEAD_OUT : GVN_OUT];
    const operand weights = job.arrays[GVN_WEIGHTS], scales = job.arrays[GVN_SCALES];
    const int ahead = positions_ahead(2 * GVN_MIN(job.width + LINE_FLOATS, PREFETCHED));
    for (int64_t position = begin; position < end; position++) {
        const float *rows[3] = {0};
        GVN_UNROLL
        for (int role = 0; role < 3; role++)
            if (role < gvn_operand_count(formula)) {
                rows[role] = at_position(job.arrays[role], position);
                if (job.far)
                    look_ahead(job.arrays[role], position + ahead, job.width);
            }
        look_ahead(out, position + ahead, 1);
        float scale = scales.base ? *at_position(scales, position) : 1.0F;
        for (int head = 0; head < job.settings.heads; head++)
            map_head(&job, formula, dot, rows, head,
                     weights.base ? scale * at_position(weights, position)[head] : scale,
                     at_position(out, position));
    }
}

static void map_block(const sweep *job, int64_t begin, int64_t end) {
    int formula = job->settings.formula;
    bool dot = job->arrays[GVN_HEAD_OUT].base;
    if (formula == GVN_PRODUCT && dot)
        map_positions(job, GVN_PRODUCT, true, begin, end);
    else
        map_positions(job, formula, dot, begin, end);
}

/* Strips: the operands of consecutive results are packed, so that short rows too fill vectors. */

typedef struct strip {
    int64_t begin, count; /* Of positions. */
    bool far;
} strip;

/* Packs rows, times any scales. */
SPECIALISED void pack_as(operand from, operand scales, strip at, int64_t width,
                         float *restrict to) {
    const int ahead = positions_ahead(GVN_MIN(width + LINE_FLOATS, PREFETCHED));
    for (int64_t position = at.begin; position < at.begin + at.count; position++, to += width) {
        if (at.far)
            look_ahead(from, position + ahead, width);
        const float *row = at_position(from, position);
        const float scale = scales.base ? *at_position(scales, position) : 1.0F;
        if (width <= FEW_COLUMNS) {
            for (int64_t column = 0; column < width; column++)
                to[column] = scale * row[column];
        } else if (width < GVN_LANES) {
            gvn_store_first(to, scale * gvn_load_short(row, (int)width), (int)width);
        } else {
            const int64_t last = width - GVN_LANES;
            for (int64_t column = 0; column < last; column += GVN_LANES)
                gvn_store_first(to + column, scale * gvn_load_first(row + column, GVN_LANES),
                                GVN_LANES);
            gvn_store_first(to + last, scale * gvn_load_first(row + last, GVN_LANES), GVN_LANES);
        }
    }
}

static void pack(operand from, operand scales, strip at, int64_t width, float *restrict to) {
    GVN_UNROLL
    for (int few = 1; few <= FEW_COLUMNS; few++)
        if (width == few)
            pack_as(from, scales, at, few, to);
    if (width > FEW_COLUMNS)
        pack_as(from, scales, at, width, to);
}

/* Where `ahead` is not 0, an operand's next strip lies that far on. */
GVN_INLINE void evaluate_strip(int formula, const float *const rows[3], const int64_t ahead[3],
                               int64_t floats, float slope, float *out) {
    int64_t first = 0;
    for (; first + GVN_LANES <= floats; first += GVN_LANES) {
        GVN_UNROLL
        for (int role = 0; role < 3; role++)
            if (ahead[role])
                prefetch_row(rows[role], first + ahead[role], 1);
        gvn_store_first(out + first, evaluate(formula, rows, first, GVN_LANES, 1, slope),
                        GVN_LANES);
    }
    const int lanes = (int)(floats - first);
    if (lanes > 0)
        gvn_store_first(out + first, evaluate(formula, rows, first, lanes, 1, slope), lanes);
}

static void map_strip(const sweep *job, strip at, float *out) {
    const int formula = job->settings.formula;
    const int64_t width = job->width, floats = at.count * width;
    if (formula == GVN_WEIGHTED) {
        pack(job->arrays[GVN_A], job->arrays[GVN_SCALES], at, width, out);
        return;
    }
    _Alignas(GVN_ALIGNMENT) float packed[3][STRIP_FLOATS];
    const float *rows[3] = {0};
    int64_t ahead[3] = {0};
    for (int role = 0; role < gvn_operand_count(formula); role++) {
        const operand array = job->arrays[role];
        const bool as_it_is = !array.index && array.stride == width;
        rows[role] = as_it_is ? row_of(array, at.begin) : packed[role];
        ahead[role] = as_it_is ? floats : 0;
        if (!as_it_is)
            pack(array, (operand){0}, at, width, packed[role]);
    }
    evaluate_strip(formula, rows, ahead, floats, job->settings.slope, out);
}

static void map_strips(const sweep *job, int64_t begin, int64_t end) {
    _Alignas(GVN_ALIGNMENT) float staged[STRIP_FLOATS];
    const int64_t fitting = STRIP_FLOATS / job->width;
    /* So many rows end with a line, if they start with one. */
    const int64_t rows = fitting > LINE_FLOATS ? fitting - fitting % LINE_FLOATS : fitting;
    for (; begin < end; begin += rows) {
        const strip at = {begin, GVN_MIN(rows, end - begin), job->far};
        float *out = row_of(job->arrays[GVN_OUT], begin);
        map_strip(job, at, job->passing ? staged : out);
        if (job->passing)
            pass_floats(out, staged, at.count * job->width);
    }
    gvn_finish_passing();
}

static bool suits_strips(const sweep *job) {
    const operand *arrays = job->arrays, out = arrays[GVN_OUT];
    return out.base && !out.index && out.stride == job->width && job->width <= STRIP_FLOATS &&
           !arrays[GVN_WEIGHTS].base &&
           (!arrays[GVN_SCALES].base || job->settings.formula == GVN_WEIGHTED);
}

gvn_status gvn_cpu_map(gvn_device *device, const gvn_step *step, gvn_error *error) {
    sweep job;
    gvn_cpu_prepare(step, &job);
    int64_t positions = step->side->positions;
    job.far = is_far(device, step);
    job.passing = DEEP_CORE && is_large(device, job.arrays[GVN_OUT], positions);
    const bool in_strips = suits_strips(&job);
#pragma omp parallel for num_threads(threads_for(device, positions, job.width)) schedule(guided)
    for (int64_t begin = 0; begin < positions; begin += BLOCK)
        (in_strips ? map_strips : map_block)(&job, begin, GVN_MIN(begin + BLOCK, positions));
    return GVN_OK;
}
