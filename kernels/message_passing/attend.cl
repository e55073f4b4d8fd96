/*
 * GVN_ATTEND. Part of steps.cl. Each lane computes its head's coefficients for itself, which is
 * hidden by the wait for the neighbours' rows. In a backward pass it leaves its share of the two
 * dot products in `dots`, and its head's other sum in HEAD_OUT, for attend_heads to combine.
 */
#include "kernels/message_passing/dropout.h"

/* `totals` has the head's sum, B . u and B . v. */
typedef struct attended {
    quad u, totals;
} attended;

FUNCTION float forward_shift(const whole_step *job, int64_t row, int head) {
    return gvn_leaky(ROW(shifts, GVN_SHIFTS, row)[head] +
                         ROW(row_scores, GVN_ROW_SCORES, row)[head],
                     job->arguments.settings.slope);
}

FUNCTION void finish_attention(const whole_step *job, int pass, int64_t row, columns own,
                               attended sums) {
    float sum = sums.totals.at[0], factor = job->arguments.settings.factor;
    if (pass == GVN_ATTENTION_FORWARD) {
        sum = sum == 0.0F ? 1.0F : sum;
        factor /= sum;
        sum = forward_shift(job, row, own.head) + logf(sum);
    } else {
        GLOBAL float *dots = job->dots + 2 * (row * job->arguments.quads + own.quad);
        dots[0] = factor * sums.totals.at[1];
        dots[1] = factor * sums.totals.at[2];
    }
    if (HAS(GVN_HEAD_OUT) && own.quad == own.head * job->arguments.head_quads)
        ROW(head_out, GVN_HEAD_OUT, row)[own.head] = sum;
    if (pass == GVN_ATTENTION_TO_TARGETS)
        return;
    quad bias = HAS(GVN_BIAS) ? load_quad(job->bias, own) : quad_of(0.0F);
    UNROLL
    for (int i = 0; i < 4; i++)
        sums.u.at[i] = fmaf(sums.u.at[i], factor, bias.at[i]);
    store_quad(ROW(out, GVN_OUT, row), own, sums.u);
}

typedef struct neighbour {
    quad values;
    float score, shift, mean;
} neighbour;

FUNCTION neighbour load_neighbour(const whole_step *job, int pass, place here, columns own,
                                  float shift) {
    bool to_sources = pass == GVN_ATTENTION_TO_SOURCES;
    neighbour found;
    found.values = load_quad(AT(a, GVN_A, here), own);
    found.score = AT(neighbour_scores, GVN_NEIGHBOUR_SCORES, here)[own.head];
    found.shift = to_sources ? AT(shifts, GVN_SHIFTS, here)[own.head] : shift;
    found.mean = to_sources ? AT(means, GVN_MEANS, here)[own.head] : 1.0F;
    return found;
}

FUNCTION bool is_kept(const whole_step *job, uint32_t edge, int head) {
    const gvn_step_settings *settings = &job->arguments.settings;
    if (settings->drop_below == 0)
        return true;
    uint32_t number = (uint32_t)(settings->first_head + head);
    uint32_t kept = gvn_kept_heads(settings->seed, settings->draw, settings->drop_below,
                                   (int32_t)edge, (int32_t)(number / GVN_HEADS_IN_A_DRAW));
    return kept >> number % GVN_HEADS_IN_A_DRAW & 1;
}

FUNCTION void take_neighbour(const whole_step *job, int pass, neighbour found, float row_score,
                             bool kept, attended *sums, quad *v) {
    float slope = job->arguments.settings.slope, z = row_score + found.score;
    float p = EXPONENTIAL(gvn_leaky(z, slope) - found.shift), l = z > 0.0F ? 1.0F : slope;
    sums->totals.at[0] =
        fmaf(p, pass == GVN_ATTENTION_FORWARD ? 1.0F : l * found.mean, sums->totals.at[0]);
    p = kept ? p : 0.0F;
    UNROLL
    for (int i = 0; i < 4; i++) {
        sums->u.at[i] = fmaf(p, found.values.at[i], sums->u.at[i]);
        v->at[i] = fmaf(p * l, found.values.at[i], v->at[i]);
    }
}

FUNCTION void attend_piece(const whole_step *job, int pass) {
    task piece = task_of(job, false);
    if (piece.row < 0)
        return;
    columns own = columns_of(job, piece.quad, job->arguments.wide);
    float row_score = ROW(row_scores, GVN_ROW_SCORES, piece.row)[own.head], shift = 0.0F;
    if (pass != GVN_ATTENTION_TO_SOURCES)
        shift = pass == GVN_ATTENTION_FORWARD ? forward_shift(job, piece.row, own.head)
                                              : ROW(shifts, GVN_SHIFTS, piece.row)[own.head];
    attended sums;
    quad v = sums.u = sums.totals = quad_of(0.0F);
    EACH_POSITION(
        piece, neighbour, load_neighbour(job, pass, here, own, shift),
        take_neighbour(job, pass, found, row_score, is_kept(job, here.edge, own.head), &sums, &v))
    if (pass != GVN_ATTENTION_FORWARD) {
        quad b = load_quad(ROW(b, GVN_B, piece.row), own);
        UNROLL
        for (int i = 0; i < 4; i++) {
            sums.totals.at[1] = fmaf(b.at[i], sums.u.at[i], sums.totals.at[1]);
            sums.totals.at[2] = fmaf(b.at[i], v.at[i], sums.totals.at[2]);
        }
    }
    if (piece.slot < 0) {
        finish_attention(job, pass, piece.row, own, sums);
        return;
    }
    store_whole_quad(partial_of(job, piece.slot, own.quad, 0), sums.u);
    store_whole_quad(partial_of(job, piece.slot, own.quad, 1), sums.totals);
}

FUNCTION void attend_split(const whole_step *job) {
    task split = task_of(job, true);
    if (split.row < 0)
        return;
    attended sums;
    sums.u = sums.totals = quad_of(0.0F);
    UNROLL_BY(4)
    for (int slot = split.begin; slot < split.end; slot++) {
        quad u = load_whole_quad(partial_of(job, slot, split.quad, 0));
        quad totals = load_whole_quad(partial_of(job, slot, split.quad, 1));
        UNROLL
        for (int i = 0; i < 4; i++) {
            sums.u.at[i] += u.at[i];
            sums.totals.at[i] += totals.at[i];
        }
    }
    finish_attention(job, job->arguments.settings.pass, split.row,
                     columns_of(job, split.quad, job->arguments.wide), sums);
}

/* A lane for each row and head. */
FUNCTION void attend_head(const whole_step *job) {
    int64_t pair = item_index(), row = pair / job->arguments.settings.heads;
    int64_t head = pair - row * job->arguments.settings.heads;
    if (row >= job->arguments.units)
        return;
    GLOBAL const float *dots = job->dots + 2 * pair * job->arguments.head_quads;
    float with_u = 0.0F, with_v = 0.0F;
    for (int i = 0; i < job->arguments.head_quads; i++) {
        with_u += dots[2 * i];
        with_v += dots[2 * i + 1];
    }
    if (HAS(GVN_MEANS_OUT))
        ROW(means_out, GVN_MEANS_OUT, row)[head] = with_u;
    GLOBAL float *result = ROW(head_out, GVN_HEAD_OUT, row) + head;
    *result = with_v - (HAS(GVN_MEANS_OUT) ? with_u : 1.0F) * *result;
}

STEP_KERNEL(attend_forward, attend_piece(&job, GVN_ATTENTION_FORWARD))
STEP_KERNEL(attend_to_targets, attend_piece(&job, GVN_ATTENTION_TO_TARGETS))
STEP_KERNEL(attend_to_sources, attend_piece(&job, GVN_ATTENTION_TO_SOURCES))
STEP_KERNEL(attend_splits, attend_split(&job))
STEP_KERNEL(attend_heads, attend_head(&job))
