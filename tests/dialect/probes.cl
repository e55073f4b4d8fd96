/* Kernels that use every operation of the dialect. */
#include "kernels/common/group.cl"
#include "tests/dialect/arguments.h"

FUNCTION void probe_collectives(team_state team, GLOBAL uint32_t *results, uint32_t word,
                                float number, float scale) {
    int source = (int)(word % TEAM_WIDTH);
    int small = (int)(word % 2001u) - 1500;
    results[SHUFFLE_UINT] = team_shuffle_uint(team, word, source);
    results[SHUFFLE_INT] = (uint32_t)team_shuffle_int(team, small, TEAM_WIDTH - 1);
    results[SHUFFLE_FLOAT] = float_to_bits(team_shuffle_float(team, number, source));
    results[XOR_UINT] = team_shuffle_xor_uint(team, word, 1);
    results[XOR_INT] = (uint32_t)team_shuffle_xor_int(team, small, 5);
    results[XOR_FLOAT] = float_to_bits(team_shuffle_xor_float(team, number, TEAM_WIDTH / 2));
    uint64_t votes = team_ballot(team, word & 256u);
    results[BALLOT_LOW] = (uint32_t)votes;
    results[BALLOT_HIGH] = (uint32_t)(votes >> 32);
    results[SUM_INT] = (uint32_t)team_sum_int(team, small);
    results[MAX_INT] = (uint32_t)team_max_int(team, small);
    results[SCAN_INT] = (uint32_t)team_scan_int(team, small);
    results[SUM_FLOAT] = float_to_bits(team_sum_float(team, number * scale));
    results[MAX_FLOAT] = float_to_bits(team_max_float(team, -number));
    results[SCAN_FLOAT] = float_to_bits(team_scan_float(team, number));
    results[GROUP_SUM] = float_to_bits(group_sum_float(team, number * scale));
}

FUNCTION void probe_arithmetic(GLOBAL uint32_t *results, uint32_t word, float number) {
    uint64_t wide = (uint64_t)(word | 1u) << (word % 64u);
    results[POPCOUNT32] = (uint32_t)popcount32(word);
    results[POPCOUNT64] = (uint32_t)popcount64(wide);
    results[ZEROS32] = (uint32_t)trailing_zeros32((word | 1u) << (word % 32u));
    results[ZEROS64] = (uint32_t)trailing_zeros64(wide);
    results[SMALLER] = (uint32_t)min((int)word, 7);
    results[LARGER] = max(word, 0x80000000u);
    results[EXP] = float_to_bits(expf(-number));
    results[EXP2] = float_to_bits(exp2f(number));
    results[FAST_EXP2] = float_to_bits(fast_exp2f(-number));
    results[LOG] = float_to_bits(logf(number + 2.0f));
    results[LOG2] = float_to_bits(log2f(number + 2.0f));
    results[POW] = float_to_bits(powf(number, -1.5f));
    results[SQRT] = float_to_bits(sqrtf(number));
    results[RSQRT] = float_to_bits(rsqrtf(number));
    results[FMA] = float_to_bits(fmaf(number, number, -2.0f));
    results[CLAMPED] =
        float_to_bits(fminf(fmaxf(fabsf(-number), FLT_MIN), fminf(INFINITY, FLT_MAX)));
}

KERNEL(operations)
(INPUT(uint32_t, words), INPUT(float, numbers), OUTPUT(uint32_t, all_results),
 ARGUMENTS(probe_arguments)) {
    BEGIN_KERNEL;
    BIND(words);
    BIND(numbers);
    BIND(all_results);
    LOCAL_ARRAY(uint32_t, exchanged, GROUP_SIZE);
    int64_t index = group_index() * GROUP_SIZE + group_lane();
    GLOBAL uint32_t *results = all_results + index * RESULT_COUNT;
    results[GROUP_LANE] = (uint32_t)group_lane();
    results[TEAM_LANE] = (uint32_t)team_lane();
    results[TEAM_INDEX] = (uint32_t)team_index();
    results[GROUP_INDEX] = (uint32_t)group_index();
    results[GROUP_COUNT] = (uint32_t)group_count();
    results[WIDE_ARGUMENT] = (uint32_t)(arguments.wide >> 32);
    probe_collectives(team, results, words[index], numbers[index], arguments.scale);
    probe_arithmetic(results, words[index], numbers[index]);

    exchanged[group_lane()] = words[index];
    team_barrier();
    results[TEAM_NEIGHBOUR] = exchanged[group_lane() ^ 3];
    results[GLOBAL_NEIGHBOUR] = all_results[(index ^ 1) * RESULT_COUNT + POPCOUNT32];
    group_barrier();
    results[GROUP_NEIGHBOUR] = exchanged[GROUP_SIZE - 1 - group_lane()];
}

/* Reverses each group's floats, and its words, 16 bytes at a time. */
KERNEL(wide_access)(OUTPUT(float, numbers), OUTPUT(uint32_t, words), ARGUMENTS(probe_arguments)) {
    BEGIN_KERNEL;
    BIND(numbers);
    BIND(words);
    LOCAL_ARRAY(float, local_numbers, 4 * GROUP_SIZE);
    LOCAL_ARRAY(uint32_t, local_words, 4 * GROUP_SIZE);
    int64_t start = 4 * (group_index() * GROUP_SIZE + group_lane());
    int mirrored = 4 * (GROUP_SIZE - 1 - group_lane());
    float4 four = load_float4(numbers + start);
    store_local_float4(local_numbers + mirrored, make_float4(four.w, four.z, four.y, four.x));
    store_local_uint4(local_words + mirrored, load_uint4(words + start));
    group_barrier();
    store_float4(numbers + start, load_local_float4(local_numbers + 4 * group_lane()));
    store_uint4(words + start, load_local_uint4(local_words + 4 * group_lane()));
}

KERNEL(atomics)(OUTPUT(int32_t, totals), ARGUMENTS(probe_arguments)) {
    BEGIN_KERNEL;
    BIND(totals);
    LOCAL_ARRAY(uint32_t, local_sum, 1);
    int index = (int)group_index() * GROUP_SIZE + group_lane();
    if (group_lane() == 0)
        local_sum[0] = 0;
    group_barrier();
    atomic_add(totals + ATOMIC_SUM, index);
    atomic_min(totals + ATOMIC_MIN, -index);
    atomic_max(totals + ATOMIC_MAX, index - 5);
    atomic_or(totals + ATOMIC_OR, 1 << (index % 7));
    if (atomic_cmpxchg(totals + ATOMIC_FLAG, 0, arguments.count) == 0)
        atomic_add(totals + ATOMIC_WINNERS, 1);
    atomic_add(local_sum, 3u);
    group_barrier();
    if (group_lane() == 0)
        atomic_add(totals + ATOMIC_LOCAL_SUM, (int)local_sum[0]);
}

#ifdef WHOLE_GROUPS
#define CREWS 1
#define CREW_SIZE GROUP_SIZE
#define crew_draw group_draw
#define crew_sum group_sum_float
#define crew_barrier group_barrier
#else
#define CREWS GROUP_TEAMS
#define CREW_SIZE TEAM_WIDTH
#define crew_draw team_draw
#define crew_sum team_sum_float
#define crew_barrier team_barrier
#endif

/* Conjugate gradients for x[i] (3 + i % 4) - x[i - 1] - x[i + 1] = 1. */
FUNCTION void solve_chain(team_state team, LOCAL float *vectors, GLOBAL float *x, int size) {
    LOCAL float *residual = vectors, *direction = vectors + size, *product = vectors + 2 * size;
    int first = group_lane() % CREW_SIZE;
    for (int i = first; i < size; i += CREW_SIZE) {
        x[i] = 0.0f;
        residual[i] = direction[i] = 1.0f;
    }
    float norm = (float)size;
    while (norm > 1e-12f) {
        crew_barrier();
        float sum = 0.0f;
        UNROLL_BY(1)
        for (int i = first; i < size; i += CREW_SIZE) {
            product[i] = direction[i] * (float)(3 + i % 4) - (i > 0 ? direction[i - 1] : 0.0f) -
                         (i + 1 < size ? direction[i + 1] : 0.0f);
            sum += product[i] * direction[i];
        }
        float step = norm / crew_sum(team, sum);
        sum = 0.0f;
        for (int i = first; i < size; i += CREW_SIZE) {
            x[i] += step * direction[i];
            residual[i] -= step * product[i];
            sum += residual[i] * residual[i];
        }
        float next_norm = crew_sum(team, sum);
        crew_barrier();
        for (int i = first; i < size; i += CREW_SIZE)
            direction[i] = residual[i] + next_norm / norm * direction[i];
        norm = next_norm;
    }
    crew_barrier();
}

/* Persistent teams, or groups, each with its own sizes and numbers of iterations. */
RESIDENT_KERNEL(solver, 2)
(INPUT(int32_t, sizes), OUTPUT(float, solutions), OUTPUT(int32_t, counter),
 ARGUMENTS(probe_arguments)) {
    BEGIN_KERNEL;
    BIND(sizes);
    BIND(solutions);
    BIND(counter);
    LOCAL_ARRAY(float, vectors, CREWS * 3 * SYSTEM_SIZE);
    for (int job = crew_draw(team, counter); job < arguments.count; job = crew_draw(team, counter))
        solve_chain(team, vectors + group_lane() / CREW_SIZE * 3 * SYSTEM_SIZE,
                    solutions + job * SYSTEM_SIZE, sizes[job]);
}
