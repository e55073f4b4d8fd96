/*
 * Trains on a pool. A crew of CREW_WIDTH lanes takes a batch at a time: a whole team, or for short
 * rows a part of one. Its lane i holds pieces i, i + CREW_WIDTH, and so on, of every row, so lanes
 * meet only to sum products. Crews take no locks.
 *
 * Given: DIMENSION, NEGATIVES, CREW_WIDTH, and PIECE, the floats in a piece, which is 1 or 4.
 */
#include "kernels/common/no_barriers.cl"
#include "kernels/embedding/batch.h"

#define STRIDE (CREW_WIDTH * PIECE)
#define LOG2_E 1.44269504f

/* The dialect has no vector operators. */
#if PIECE == 4
typedef float4 piece;
#define NO_PIECE make_float4(0.0f, 0.0f, 0.0f, 0.0f)
#define LOAD(address) load_fresh_float4(address)
#define STORE(address, value) store_float4(address, value)
#define ADD_DOT(sum, a, b) sum = sum + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w
#define ADD_SCALED(sum, f, a) sum.x += f * a.x, sum.y += f * a.y, sum.z += f * a.z, sum.w += f * a.w
#else
typedef float piece;
#define NO_PIECE 0.0f
#define LOAD(address) load_fresh_float(address)
#define STORE(address, value) *(address) = value
#define ADD_DOT(sum, a, b) sum += a * b
#define ADD_SCALED(sum, f, a) sum += f * a
#endif

typedef struct batch_state {
    GLOBAL float *sources[BATCH], *positives[BATCH], *negatives[NEGATIVES];
    float factors[BATCH][1 + NEGATIVES]; /* With the positive first. They start as products. */
    float bulks[BATCH];
} batch_state;

FUNCTION void find_rows(GLOBAL const int32_t *batch, GLOBAL float *sources, GLOBAL float *others,
                        batch_state *state) {
    UNROLL
    for (int i = 0; i < BATCH; i++) {
        const int64_t positive = batch[BATCH + i];
        state->sources[i] = sources + (int64_t)batch[i] * DIMENSION;
        state->positives[i] =
            positive == NO_POSITIVE ? state->sources[i] : others + positive * DIMENSION;
        state->bulks[i] = 0.0f;
        UNROLL
        for (int j = 0; j <= NEGATIVES; j++)
            state->factors[i][j] = 0.0f;
    }
    UNROLL
    for (int j = 0; j < NEGATIVES; j++)
        state->negatives[j] = others + (int64_t)batch[FIRST_NEGATIVE + j] * DIMENSION;
}

FUNCTION void add_products(batch_state *state, int column) {
    piece negatives[NEGATIVES];
    UNROLL
    for (int j = 0; j < NEGATIVES; j++)
        negatives[j] = LOAD(state->negatives[j] + column);
    UNROLL
    for (int i = 0; i < BATCH; i++) {
        const piece source = LOAD(state->sources[i] + column);
        const piece positive = LOAD(state->positives[i] + column);
        ADD_DOT(state->bulks[i], source, source);
        ADD_DOT(state->bulks[i], positive, positive);
        ADD_DOT(state->factors[i][0], source, positive);
        UNROLL
        for (int j = 0; j < NEGATIVES; j++)
            ADD_DOT(state->factors[i][1 + j], source, negatives[j]);
    }
}

#if CREW_WIDTH == 1
#define sum_over_crew(team, value) (value)
#else
FUNCTION float sum_over_crew(team_state team, float value) {
    UNROLL
    for (int mask = CREW_WIDTH / 2; mask > 0; mask /= 2)
        value += team_shuffle_xor_float(team, value, mask);
    return value;
}
#endif

/* Sums each product over the crew, and turns it into rate (label - sigmoid(product - bias)). */
FUNCTION void weigh_products(team_state team, update_rule rule, float rate,
                             GLOBAL const int32_t *batch, batch_state *state) {
    UNROLL
    for (int i = 0; i < BATCH; i++) {
        const int32_t positive = batch[BATCH + i];
        const float bulk = sum_over_crew(team, state->bulks[i]);
        const float held = rate / fmaxf(bulk * (rate / MOST_LEVERAGE), 1.0f);
        UNROLL
        for (int j = 0; j <= NEGATIVES; j++) {
            const float product = sum_over_crew(team, state->factors[i][j]);
            const float lead = j == 0 ? product - rule.positive_bias : rule.negative_bias - product;
            const float odds = fast_exp2f(fminf(lead * LOG2_E, 100.0f));
            const bool idle =
                positive == NO_POSITIVE || (j > 0 && positive == batch[FIRST_NEGATIVE + j - 1]);
            state->factors[i][j] = idle ? 0.0f : (j == 0 ? held : -held) / (1.0f + odds);
        }
    }
}

FUNCTION void move_pieces(const batch_state *state, int column) {
    piece old[NEGATIVES], moves[NEGATIVES];
    UNROLL
    for (int j = 0; j < NEGATIVES; j++) {
        old[j] = LOAD(state->negatives[j] + column);
        moves[j] = NO_PIECE;
    }
    UNROLL
    for (int i = 0; i < BATCH; i++) {
        const piece source = LOAD(state->sources[i] + column);
        piece positive = LOAD(state->positives[i] + column), moved = source;
        const float pull = state->factors[i][0];
        ADD_SCALED(moved, pull, positive);
        ADD_SCALED(positive, pull, source);
        UNROLL
        for (int j = 0; j < NEGATIVES; j++) {
            const float push = state->factors[i][1 + j];
            ADD_SCALED(moved, push, old[j]);
            ADD_SCALED(moves[j], push, source);
        }
        STORE(state->sources[i] + column, moved);
        STORE(state->positives[i] + column, positive);
    }
    UNROLL
    for (int j = 0; j < NEGATIVES; j++) {
        piece negative = LOAD(state->negatives[j] + column);
        ADD_SCALED(negative, 1.0f, moves[j]);
        STORE(state->negatives[j] + column, negative);
    }
}

RESIDENT_KERNEL(update, RESIDENT_LANES / GROUP_SIZE)
(INPUT(int32_t, pool), OUTPUT(float, sources), OUTPUT(float, others), ARGUMENTS(update_arguments)) {
    BEGIN_KERNEL;
    BIND(pool);
    BIND(sources);
    BIND(others);
    const int crew = (int)((group_index() * GROUP_SIZE + group_lane()) / CREW_WIDTH);
    const int first_column = group_lane() % CREW_WIDTH * PIECE;
    for (int first = 0; first < arguments.batch_count; first += arguments.crews) {
        const bool busy = crew < arguments.crews && first + crew < arguments.batch_count;
#if CREW_WIDTH == 1 || CREW_WIDTH == TEAM_WIDTH
        if (!busy)
            break;
#endif
        /* An idle crew still joins its team's shuffles, but has no columns. */
        const int index = busy ? first + crew : 0, end = busy ? DIMENSION : 0;
        GLOBAL const int32_t *batch = pool + (int64_t)index * (FIRST_NEGATIVE + NEGATIVES);
        const float rate = gvn_rate_of(arguments.rule, index);
        batch_state state;
        find_rows(batch, sources, others, &state);
        for (int column = first_column; column < end; column += STRIDE)
            add_products(&state, column);
        weigh_products(team, arguments.rule, rate, batch, &state);
        for (int column = first_column; column < end; column += STRIDE)
            move_pieces(&state, column);
    }
}
