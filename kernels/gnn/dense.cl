/*
 * The dense steps of arguments.h. All are bound by memory, so steps of one shape share a kernel,
 * and a branch on the kind that every lane takes alike costs nothing.
 */
#include "kernels/common/no_barriers.cl"
#include "kernels/gnn/arguments.h"

#define ARRAYS                                                                                     \
    OUTPUT(float, a), OUTPUT(float, b), OUTPUT(float, c), OUTPUT(float, d), OUTPUT(float, e)
#define BIND_ARRAYS                                                                                \
    BIND(a);                                                                                       \
    BIND(b);                                                                                       \
    BIND(c);                                                                                       \
    BIND(d);                                                                                       \
    BIND(e)

/* Four elements, of which `count` exist. `whole` allows one access of 16 bytes. */
typedef struct quad {
    int64_t at;
    int count, whole;
} quad;

FUNCTION void load_quad(float *x, GLOBAL const float *source, quad place) {
    if (place.whole) {
        float4 four = load_float4(source + place.at);
        x[0] = four.x;
        x[1] = four.y;
        x[2] = four.z;
        x[3] = four.w;
        return;
    }
    UNROLL
    for (int i = 0; i < 4; i++)
        x[i] = i < place.count ? source[place.at + i] : 0.0f;
}

FUNCTION void store_quad(GLOBAL float *target, const float *x, quad place) {
    if (place.whole) {
        store_float4(target + place.at, make_float4(x[0], x[1], x[2], x[3]));
        return;
    }
    UNROLL
    for (int i = 0; i < 4; i++)
        if (i < place.count)
            target[place.at + i] = x[i];
}

FUNCTION void activate(float *x, int64_t element, gvn_dense_settings settings) {
    uint64_t samples = 0;
    if (settings.drop_below) {
        gvn_random bits =
            gvn_dropout_bits(settings.seed, settings.draw, element / GVN_DROPOUT_BLOCK);
        samples = element % GVN_DROPOUT_BLOCK ? (uint64_t)bits.w << 32 | bits.z
                                              : (uint64_t)bits.y << 32 | bits.x;
    }
    UNROLL
    for (int i = 0; i < 4; i++) {
        if (settings.activation != GVN_IDENTITY && x[i] <= 0.0f)
            x[i] = settings.activation == GVN_ELU ? expf(x[i]) - 1.0f : 0.0f;
        bool dropped = (uint32_t)(samples >> (16 * i) & 0xFFFF) < settings.drop_below;
        x[i] = dropped ? bits_to_float(GVN_DROPPED) : x[i] * settings.factor;
    }
}

FUNCTION float slope_at(float y, gvn_dense_settings settings) {
    if (y > 0.0f)
        return settings.factor;
    bool curved = settings.activation == GVN_ELU && float_to_bits(y) != GVN_DROPPED;
    return curved ? y + settings.factor : 0.0f;
}

FUNCTION void adam(float *weights, const float *gradients, GLOBAL float *firsts,
                   GLOBAL float *seconds, quad place, gvn_dense_settings settings) {
    float first[4], second[4];
    load_quad(first, firsts, place);
    load_quad(second, seconds, place);
    UNROLL
    for (int i = 0; i < 4; i++) {
        float gradient = gradients[i] + settings.decay * weights[i];
        first[i] += GVN_FIRST_MOMENT_PACE * (gradient - first[i]);
        second[i] += GVN_SECOND_MOMENT_PACE * (gradient * gradient - second[i]);
        weights[i] -= settings.factor * first[i] /
                      (sqrtf(second[i]) * settings.correction + GVN_ADAM_EPSILON);
    }
    store_quad(firsts, first, place);
    store_quad(seconds, second, place);
}

/* For this kernel, `span` says whether every array is aligned to 16 bytes. */
KERNEL(dense_quads)(ARRAYS, ARGUMENTS(gvn_dense_settings)) {
    BEGIN_KERNEL;
    BIND_ARRAYS;
    quad place;
    place.at = 4 * (group_index() * GROUP_SIZE + group_lane());
    int64_t left = arguments.rows * arguments.columns - place.at;
    if (left <= 0)
        return;
    place.count = left < 4 ? (int)left : 4;
    place.whole = place.count == 4 && arguments.span;
    float x[4] = {0.0f, 0.0f, 0.0f, 0.0f}, y[4] = {1.0f, 1.0f, 1.0f, 1.0f};
    if (b || arguments.kind == GVN_ACTIVATE)
        load_quad(y, b ? b : a, place);
    if (arguments.kind == GVN_ACTIVATE) {
        activate(y, arguments.first_row * arguments.columns + place.at, arguments);
        store_quad(a, y, place);
        return;
    }
    if (e || arguments.kind == GVN_DEACTIVATE || arguments.kind == GVN_ADAM)
        load_quad(x, e ? e : a, place);
    if (arguments.kind == GVN_ADAM)
        adam(x, y, c, d, place, arguments);
    UNROLL
    for (int i = 0; i < 4; i++)
        if (arguments.kind == GVN_DEACTIVATE)
            x[i] *= slope_at(y[i], arguments);
        else if (arguments.kind == GVN_ROOT)
            x[i] = arguments.inverse && y[i] != 0.0f ? 1.0f / sqrtf(y[i]) : sqrtf(y[i]);
        else if (arguments.kind == GVN_SCALE && i < place.count)
            x[i] += (arguments.factor + (d ? d[0] : 0.0f)) *
                    (c ? c[(place.at + i) / arguments.columns] : 1.0f) * y[i];
    store_quad(a, x, place);
}

/* `span` neighbouring lanes walk along each row. */
KERNEL(dense_elements)(ARRAYS, ARGUMENTS(gvn_dense_settings)) {
    BEGIN_KERNEL;
    BIND_ARRAYS;
    int64_t row = group_index() * (GROUP_SIZE / arguments.span) + group_lane() / arguments.span;
    if (row >= arguments.rows)
        return;
    int heads = arguments.heads, width = arguments.columns / heads;
    int columns = arguments.kind == GVN_AVERAGE ? width : arguments.columns;
    for (int column = group_lane() % arguments.span; column < columns; column += arguments.span) {
        int64_t at = row * columns + column;
        if (arguments.kind == GVN_ADD_BIAS) {
            a[at] += b[column];
        } else if (arguments.kind == GVN_AVERAGE) {
            float sum = 0.0f;
            for (int head = 0; head < heads; head++)
                sum += b[(row * heads + head) * width + column];
            a[at] = sum / (float)heads + (c ? c[column] : 0.0f);
        } else if (arguments.kind == GVN_SPREAD) {
            a[at] = b[row * width + column % width] / (float)heads;
        } else if (arguments.kind == GVN_SCORE_BACKWARD) {
            int64_t head = row * heads + column / width;
            a[at] += b[head] * d[column] + c[head] * e[column];
        } else {
            int index = ((GLOBAL const int32_t *)b)[at];
            if (arguments.kind == GVN_TAKE)
                a[at] = index < 0 ? 1.0f : c[index];
            else if (index >= 0)
                a[index] = c[at];
        }
    }
}

/* The lanes of a team that share a row, or a head. Those past the last row have no columns. */
typedef struct crew {
    int64_t start;
    int64_t lane, span, columns;
} crew;

#define EACH_COLUMN(self)                                                                          \
    for (int column = (int)self.lane; column < (int)self.columns; column += (int)self.span)

FUNCTION float crew_sum(team_state team, crew self, float value) {
    for (int mask = (int)self.span / 2; mask > 0; mask /= 2)
        value += team_shuffle_xor_float(team, value, mask);
    return value;
}

FUNCTION float crew_dot(team_state team, crew self, GLOBAL const float *first,
                        GLOBAL const float *second) {
    float sum = 0.0f;
    EACH_COLUMN(self) {
        sum += first[column] * second[column];
    }
    return crew_sum(team, self, sum);
}

FUNCTION crew crew_for(int64_t unit, int64_t units, int columns, int span) {
    crew self;
    self.start = unit < units ? unit * columns : 0;
    self.lane = group_lane() % span;
    self.span = span;
    self.columns = unit < units ? columns : 0;
    return self;
}

/* Each of these kinds needs two dot products with one row, or with one head of it. */
KERNEL(dense_dots)(ARRAYS, ARGUMENTS(gvn_dense_settings)) {
    BEGIN_KERNEL;
    BIND_ARRAYS;
    int64_t unit = group_index() * (GROUP_SIZE / arguments.span) + group_lane() / arguments.span;
    int width = arguments.columns / arguments.heads, shift = (int)(unit % arguments.heads) * width;
    crew self = crew_for(unit, arguments.rows * arguments.heads, width, arguments.span);
    bool scores = arguments.kind == GVN_SCORE;
    GLOBAL const float *x = (scores ? c : b) + self.start;
    GLOBAL const float *other = scores ? e + shift : c ? c + self.start : x;
    float first = crew_dot(team, self, x, scores ? d + shift : x);
    float second = crew_dot(team, self, x, other);
    if (scores) {
        if (self.lane == 0 && self.columns) {
            a[unit] = first;
            b[unit] = second;
        }
        return;
    }
    float norm = sqrtf(first), inverse = 1.0f / (norm < GVN_LEAST_NORM ? GVN_LEAST_NORM : norm);
    float along = c && norm >= GVN_LEAST_NORM ? second * inverse * inverse : 0.0f;
    EACH_COLUMN(self) {
        a[self.start + column] = (other[column] - along * x[column]) * inverse;
    }
}

/* Left to itself, ptxas would spill to fit twice as many groups. */
RESIDENT_KERNEL(cross_entropy, 4)(ARRAYS, ARGUMENTS(gvn_dense_settings)) {
    BEGIN_KERNEL;
    BIND_ARRAYS;
    int64_t row = group_index() * (GROUP_SIZE / arguments.span) + group_lane() / arguments.span;
    crew self = crew_for(row, arguments.rows, arguments.columns, arguments.span);
    GLOBAL const float *logits = b + self.start;
    int label = c && self.columns ? ((GLOBAL const int32_t *)c)[row] : -1;
    float top = -INFINITY, own = label >= 0 ? logits[label] : 0.0f, sum = 0.0f, rivals = 0.0f;
    EACH_COLUMN(self) {
        top = fmaxf(top, logits[column]);
    }
    for (int mask = arguments.span / 2; mask > 0; mask /= 2)
        top = fmaxf(top, team_shuffle_xor_float(team, top, mask));
    EACH_COLUMN(self) {
        sum += expf(logits[column] - top);
        rivals += logits[column] > own || (logits[column] == own && column < label) ? 1.0f : 0.0f;
    }
    sum = crew_sum(team, self, sum);
    rivals = crew_sum(team, self, rivals);
    bool counts = !c || label >= 0;
    EACH_COLUMN(self) {
        float change = expf(logits[column] - top) / sum - (column == label ? 1.0f : 0.0f);
        if (a)
            a[self.start + column] = counts ? change * arguments.factor : 0.0f;
    }
    if (c && self.lane == 0 && self.columns) {
        d[2 * row] = counts ? logf(sum) + (top - own) : 0.0f;
        d[2 * row + 1] = counts && rivals == 0.0f ? 1.0f : 0.0f;
    }
}
