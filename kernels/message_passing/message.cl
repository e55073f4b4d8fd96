/*
 * A pass of a custom message. A few lanes take each piece, with VECTOR columns each. Generated:
 *   MESSAGE, CONSTANTS, SET_CONSTANTS   the expression, and how to give it its numbers
 *   FOR_INPUTS(X)     X(view, indexing, single)
 *   FOR_OUTPUTS(X)    X(output, view, indexing, single, finish, partner)
 *   FOR_WRITABLE(X)   X(view) for outputs and partners
 *   BATCH             the positions whose loads are in flight together
 *   OUTPUTS, VECTOR, ALIGNED, COMBINATION, and SUMS_COLUMNS if any output is single
 */
#include "kernels/common/no_barriers.cl"
#include "kernels/message_passing/formulas.h"
#include "kernels/message_passing/message_arguments.h"

#define INPUT_PARAMETER(view, indexing, single) INPUT(float, array##view),
#define OUTPUT_PARAMETER(view) OUTPUT(float, array##view),
#define BIND_INPUT(view, indexing, single) BIND(array##view);
#define BIND_OUTPUT(view) BIND(array##view);

#define AT(view, row, column) (array##view + (row)*arguments.strides[view] + (column))
#define PARTIAL(output, slot, column)                                                              \
    (partials + ((int64_t)(slot)*OUTPUTS + (output)) * arguments.width + (column))
#define EXTREME_WANTED ((COMBINATION == GVN_LEAST) | (COMBINATION == GVN_GREATEST))
#define FOR_BATCH UNROLL for (int own = 0; own < BATCH; own++)
#define FOR_PARTS UNROLL for (int part = 0; part < VECTOR; part++)

FUNCTION float message(const float *elements, const float *constants, float *slopes){MESSAGE}

FUNCTION void load_parts(GLOBAL const float *address, bool single, float *parts) {
#if ALIGNED
    if (!single) {
        float4 four = load_float4(address);
        parts[0] = four.x;
        parts[1] = four.y;
        parts[2] = four.z;
        parts[3] = four.w;
        return;
    }
#endif
    FOR_PARTS
    parts[part] = address[single ? 0 : part];
}

FUNCTION void store_parts(GLOBAL float *address, const float *parts) {
#if ALIGNED
    store_float4(address, make_float4(parts[0], parts[1], parts[2], parts[3]));
#else
    FOR_PARTS
    address[part] = parts[part];
#endif
}

FUNCTION float sum_parts(const float *parts) {
    float sum = 0.0f;
    FOR_PARTS
    sum += parts[part];
    return sum;
}

/* Over the lanes of a piece. */
FUNCTION float sum_lanes(team_state team, float value, int lanes) {
    for (int mask = lanes / 2; mask > 0; mask /= 2)
        value += team_shuffle_xor_float(team, value, mask);
    return value;
}

FUNCTION float combine(float so_far, float term) {
    if (EXTREME_WANTED)
        return GVN_BEATS(COMBINATION, term, so_far) ? term : so_far;
    return COMBINATION == GVN_ADDING ? so_far + term : so_far * term;
}

FUNCTION float finish_row(float reduction, int degree, int finish, GLOBAL const float *partner) {
    if ((degree == 0) & EXTREME_WANTED)
        reduction = 0.0f;
    if (finish == GVN_OVER_DEGREE)
        return reduction / (float)max(degree, 1);
    if (finish == GVN_PLUS_PARTNER)
        return add_unfused(*partner, reduction);
    if (finish == GVN_TIMES_PARTNER)
        return *partner * reduction;
    return finish == GVN_UNDER_PARTNER ? *partner / reduction : reduction;
}

#define ROW_OF_EDGE(indexing)                                                                      \
    (int64_t)(indexing == GVN_BY_NEIGHBOUR                     ? neighbours[position]              \
              : indexing == GVN_BY_EDGE && arguments.has_edges ? edges[position]                   \
                                                               : position)
#define LOAD(own, view, single, row)                                                               \
    load_parts(AT(view, (int64_t)(row), single ? 0 : column), single, loaded[own][view]);
#define LOAD_FOR_ROW(view, indexing, single)                                                       \
    if (indexing == GVN_BY_ROW)                                                                    \
    LOAD(0, view, single, piece.row)
#define LOAD_FOR_EDGE(view, indexing, single)                                                      \
    if (indexing != GVN_BY_ROW)                                                                    \
    LOAD(own, view, single, ROW_OF_EDGE(indexing))
#define TAKE_PART(view, indexing, single)                                                          \
    elements[view] = loaded[indexing == GVN_BY_ROW ? 0 : own][view][part];

#define TAKE_RESULT(output, view, indexing, single, finish, partner)                               \
    values[output][part] = results[output];                                                        \
    reductions[output][part] = combine(reductions[output][part], results[output]);

#define STORE_EDGE(output, view, indexing, single, finish, partner)                                \
    if (indexing != GVN_BY_ROW && !single)                                                         \
        store_parts(AT(view, ROW_OF_EDGE(indexing), column), values[output]);

/* The same lane adds each block of columns in turn. */
#define SUM_EDGE(output, view, indexing, single, finish, partner)                                  \
    if (indexing != GVN_BY_ROW && single) {                                                        \
        float sum = sum_lanes(team, busy ? sum_parts(values[output]) : 0.0f, lanes);               \
        if (busy && lane == 0) {                                                                   \
            GLOBAL float *target = AT(view, ROW_OF_EDGE(indexing), 0);                             \
            *target = column == 0 ? sum : *target + sum;                                           \
        }                                                                                          \
    }

#define STORE_ROW(output, view, indexing, single, finish, partner)                                 \
    if (indexing == GVN_BY_ROW && single) {                                                        \
        totals[output] += sum_parts(reductions[output]);                                           \
    } else if (indexing == GVN_BY_ROW && piece.slot >= 0) {                                        \
        store_parts(PARTIAL(output, piece.slot, column), reductions[output]);                      \
    } else if (indexing == GVN_BY_ROW) {                                                           \
        FOR_PARTS                                                                                  \
        reductions[output][part] = finish_row(reductions[output][part], length, finish,            \
                                              AT(partner, (int64_t)piece.row, column + part));     \
        store_parts(AT(view, (int64_t)piece.row, column), reductions[output]);                     \
    }

#define STORE_TOTAL(output, view, indexing, single, finish, partner)                               \
    if (indexing == GVN_BY_ROW && single) {                                                        \
        float total = sum_lanes(team, totals[output], lanes);                                      \
        if (lane == 0 && piece.slot >= 0)                                                          \
            *PARTIAL(output, piece.slot, 0) = total;                                               \
        else if (lane == 0 && piece.row >= 0)                                                      \
            *AT(view, (int64_t)piece.row, 0) =                                                     \
                finish_row(total, length, finish, AT(partner, (int64_t)piece.row, 0));             \
    }

/* The pieces of long rows go first, since they take longest. */
FUNCTION gvn_piece load_piece(GLOBAL const uint32_t *pieces, int64_t index, int64_t count,
                              int64_t slots) {
    gvn_piece piece = {-1, 0, 0, -1};
    int64_t number = index < slots ? count - slots + index : min(index, count - 1) - slots;
    uint4 words = load_uint4(pieces + 4 * number);
    if (index < count && (int32_t)words.x >= 0) {
        piece.row = (int32_t)words.x;
        piece.begin = (int32_t)words.y;
        piece.end = (int32_t)words.z;
        piece.slot = (int32_t)words.w;
    }
    return piece;
}

RESIDENT_KERNEL(message_pieces, 2)
(INPUT(uint32_t, pieces), INPUT(int32_t, neighbours), INPUT(int32_t, edges),
 OUTPUT(float, partials),
 FOR_INPUTS(INPUT_PARAMETER) FOR_WRITABLE(OUTPUT_PARAMETER) ARGUMENTS(gvn_message_arguments)) {
    BEGIN_KERNEL;
    BIND(pieces);
    BIND(neighbours);
    BIND(edges);
    BIND(partials);
    FOR_INPUTS(BIND_INPUT)
    FOR_WRITABLE(BIND_OUTPUT)
    float constants[CONSTANTS];
    SET_CONSTANTS
    const int lanes = 1 << arguments.lane_shift, lane = team_lane() & (lanes - 1);
    const int64_t index = (group_index() * GROUP_SIZE + group_lane()) >> arguments.lane_shift;
    const gvn_piece piece = load_piece(pieces, index, arguments.count, arguments.slots);
    const int length = piece.end - piece.begin;
#if SUMS_COLUMNS
    const int steps = team_max_int(team, length); /* Every lane must reach each shuffle. */
#else
    const int steps = length;
#endif
    float totals[OUTPUTS] = {0.0f};
    for (int column = lane * VECTOR; column - lane * VECTOR < arguments.width;
         column += lanes * VECTOR) {
        const bool inside = piece.row >= 0 && column < arguments.width;
        if (!SUMS_COLUMNS && !inside)
            break;
        float loaded[BATCH][GVN_MESSAGE_VIEWS][VECTOR], reductions[OUTPUTS][VECTOR];
        UNROLL
        for (int element = 0; element < OUTPUTS * VECTOR; element++)
            reductions[element / VECTOR][element % VECTOR] = gvn_identity(COMBINATION);
        if (inside) {
            FOR_INPUTS(LOAD_FOR_ROW)
        }
        for (int first = 0; first < steps; first += BATCH) {
            FOR_BATCH {
                const int position = piece.begin + first + own;
                if (inside && position < piece.end) {
                    FOR_INPUTS(LOAD_FOR_EDGE)
                }
            }
            FOR_BATCH {
                const int position = piece.begin + first + own;
                const bool busy = inside && position < piece.end;
                float values[OUTPUTS][VECTOR];
                if (busy) {
                    FOR_PARTS {
                        float elements[GVN_MESSAGE_VIEWS], results[OUTPUTS + 1];
                        FOR_INPUTS(TAKE_PART)
                        results[0] = message(elements, constants, results + 1);
                        FOR_OUTPUTS(TAKE_RESULT)
                    }
                    FOR_OUTPUTS(STORE_EDGE)
                }
#if SUMS_COLUMNS
                FOR_OUTPUTS(SUM_EDGE)
#endif
            }
        }
        if (inside) {
            FOR_OUTPUTS(STORE_ROW)
        }
    }
#if SUMS_COLUMNS
    FOR_OUTPUTS(STORE_TOTAL)
#endif
}

#define JOIN_SLOTS(output, view, indexing, single, finish, partner)                                \
    if (indexing == GVN_BY_ROW && (!single || column == 0)) {                                      \
        float reduction = gvn_identity(COMBINATION);                                               \
        UNROLL_BY(8)                                                                               \
        for (int slot = split.first_slot; slot < split.end_slot; slot++)                           \
            reduction = combine(reduction, *PARTIAL(output, slot, column));                        \
        *AT(view, (int64_t)split.row, column) =                                                    \
            finish_row(reduction, degree, finish, AT(partner, (int64_t)split.row, column));        \
    }

/* A lane for each column of each long row. */
KERNEL(message_splits)
(INPUT(gvn_split, splits), INPUT(int32_t, starts), INPUT(float, partials),
 FOR_WRITABLE(OUTPUT_PARAMETER) ARGUMENTS(gvn_message_arguments)) {
    BEGIN_KERNEL;
    BIND(splits);
    BIND(starts);
    BIND(partials);
    FOR_WRITABLE(BIND_OUTPUT)
    const int64_t index = group_index() * GROUP_SIZE + group_lane();
    if (index < arguments.count * arguments.width) {
        const gvn_split split = splits[index / arguments.width];
        const int column = (int)(index % arguments.width);
        const int degree = starts[split.row + 1] - starts[split.row];
        FOR_OUTPUTS(JOIN_SLOTS)
    }
}
