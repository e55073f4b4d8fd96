/* GVN_MAP on the CPU. */
#include "kernels/message_passing/cpu.h"

/* The positions that a thread takes at once. */
#define BLOCK 1024
/* Past this many floats, the processor's own prefetcher has found a row. */
#define PREFETCHED 64

GVN_INLINE void look_ahead(operand array, int64_t later, int64_t width) {
    if (!array.index)
        return;
    int64_t offset = array.index[later] * array.stride;
    for (int64_t column = 0; column < GVN_MIN(width, PREFETCHED); column += LINE_FLOATS)
        prefetch_row(array.base, offset + column, 1);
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
    else if (formula == GVN_WEIGHTED)
        map_positions(job, GVN_WEIGHTED, false, begin, end);
    else if (formula == GVN_SOFTMAX)
        map_positions(job, GVN_SOFTMAX, false, begin, end);
    else
        map_positions(job, formula, dot, begin, end);
}

gvn_status gvn_cpu_map(gvn_device *device, const gvn_step *step, gvn_error *error) {
    sweep job;
    gvn_cpu_prepare(step, &job);
    int64_t positions = step->side->positions;
#pragma omp parallel for num_threads(threads_for(device, positions, job.width)) schedule(guided)
    for (int64_t begin = 0; begin < positions; begin += BLOCK)
        map_block(&job, begin, GVN_MIN(begin + BLOCK, positions));
    return GVN_OK;
}
