/* Every operation of the dialect, on every device that runs kernels. */
#include "base/memory.h"
#include "tests/dialect/arguments.h"
#include "tests/dialect/probes.cl.h"
#include "tests/dialect/trial.h"
#include "tests/support/support.h"

#include <math.h>
#include <string.h>

enum {
    GROUPS = 2,
    MOST_TEAMS = 3,
    MOST_LANES = GROUPS * MOST_TEAMS * 64,
    SYSTEMS = 7,
};

static const probe_arguments arguments = {.wide = 9LL << 32, .count = SYSTEMS, .scale = 0.37f};

typedef union result {
    uint32_t word;
    int32_t integer;
    float number;
} result;

/* The inputs and results of the kernel `operations`. */
static struct probe {
    int width, group_size, lanes;
    uint32_t words[MOST_LANES];
    float numbers[MOST_LANES];
    result results[MOST_LANES][RESULT_COUNT];
} probe;

static trial prepare(gvn_context *context, const char *name) {
    gvn_capabilities capabilities = *test_capabilities(context);
    probe.width = capabilities.team_width;
    probe.group_size = GVN_MIN(MOST_TEAMS * probe.width, capabilities.largest_group);
    probe.lanes = GROUPS * probe.group_size;
    return (trial){
        .text = {probes_source, NULL, name, probe.group_size},
        .groups = GROUPS,
        .arguments = &arguments,
        .argument_bytes = sizeof arguments,
    };
}

#define SET_ARRAY(run, index, array)                                                               \
    ((run).arrays[index].data = (array), (run).arrays[index].bytes = sizeof(array))

static int run_operations(void **state) {
    trial run = prepare(*state, "operations");
    uint32_t random = 1;
    for (int i = 0; i < probe.lanes; i++) {
        random = random * 1664525 + 1013904223;
        probe.words[i] = random ^ (random >> 15);
        probe.numbers[i] = 0.01f + (float)(random >> 8) * 0x1p-22f;
    }
    memset(probe.results, 0xff, sizeof probe.results);
    SET_ARRAY(run, 0, probe.words);
    SET_ARRAY(run, 1, probe.numbers);
    SET_ARRAY(run, 2, probe.results);
    gvn_error error;
    ASSERT_OK(trial_run(*state, &run, &error));
    return 0;
}

static int small_of(int lane) {
    return (int)(probe.words[lane] % 2001) - 1500;
}

static void lanes_know_their_places(void **state) {
    for (int i = 0; i < probe.lanes; i++) {
        const result *found = probe.results[i];
        assert_int_equal(found[GROUP_LANE].integer, i % probe.group_size);
        assert_int_equal(found[TEAM_LANE].integer, i % probe.width);
        assert_int_equal(found[TEAM_INDEX].integer, i % probe.group_size / probe.width);
        assert_int_equal(found[GROUP_INDEX].integer, i / probe.group_size);
        assert_int_equal(found[GROUP_COUNT].integer, GROUPS);
        assert_int_equal(found[WIDE_ARGUMENT].integer, 9);
    }
}

static void shuffles_and_ballots(void **state) {
    for (int i = 0; i < probe.lanes; i++) {
        const result *found = probe.results[i];
        int first = i - i % probe.width;
        int source = first + (int)(probe.words[i] % (uint32_t)probe.width);
        assert_int_equal(found[SHUFFLE_UINT].word, probe.words[source]);
        assert_int_equal(found[SHUFFLE_INT].integer, small_of(first + probe.width - 1));
        ASSERT_CLOSE(found[SHUFFLE_FLOAT].number, probe.numbers[source], 0);
        assert_int_equal(found[XOR_UINT].word, probe.words[i ^ 1]);
        assert_int_equal(found[XOR_INT].integer, small_of(i ^ 5));
        ASSERT_CLOSE(found[XOR_FLOAT].number, probe.numbers[i ^ (probe.width / 2)], 0);
        uint64_t votes = 0;
        for (int lane = 0; lane < probe.width; lane++)
            votes |= (uint64_t)(probe.words[first + lane] >> 8 & 1) << lane;
        assert_int_equal((uint64_t)found[BALLOT_HIGH].word << 32 | found[BALLOT_LOW].word, votes);
    }
}

static void check_team(int first) {
    int sum = 0, largest = INT32_MIN;
    double total = 0, least = INFINITY;
    for (int i = first; i < first + probe.width; i++) {
        sum += small_of(i);
        largest = GVN_MAX(largest, small_of(i));
        total += probe.numbers[i];
        least = fmin(least, probe.numbers[i]);
        assert_int_equal(probe.results[i][SCAN_INT].integer, sum);
        ASSERT_CLOSE(probe.results[i][SCAN_FLOAT].number, total, 1e-6);
    }
    for (int i = first; i < first + probe.width; i++) {
        const result *found = probe.results[i];
        assert_int_equal(found[SUM_INT].integer, sum);
        assert_int_equal(found[MAX_INT].integer, largest);
        ASSERT_CLOSE(found[MAX_FLOAT].number, -least, 0);
        ASSERT_CLOSE(found[SUM_FLOAT].number, total * arguments.scale, 1e-6);
        assert_int_equal(found[SUM_FLOAT].word, probe.results[first][SUM_FLOAT].word);
    }
}

static void reductions_and_scans(void **state) {
    for (int first = 0; first < probe.lanes; first += probe.width)
        check_team(first);
    for (int first = 0; first < probe.lanes; first += probe.group_size) {
        double total = 0;
        for (int i = first; i < first + probe.group_size; i++) {
            total += probe.numbers[i];
            assert_int_equal(probe.results[i][GROUP_SUM].word,
                             probe.results[first][GROUP_SUM].word);
        }
        ASSERT_CLOSE(probe.results[first][GROUP_SUM].number, total * arguments.scale, 1e-6);
    }
}

static void barriers_order_memory(void **state) {
    for (int i = 0; i < probe.lanes; i++) {
        const result *found = probe.results[i];
        int mirrored = i + probe.group_size - 1 - 2 * (i % probe.group_size);
        assert_int_equal(found[TEAM_NEIGHBOUR].word, probe.words[i ^ 3]);
        assert_int_equal(found[GROUP_NEIGHBOUR].word, probe.words[mirrored]);
        assert_int_equal(found[GLOBAL_NEIGHBOUR].word, __builtin_popcount(probe.words[i ^ 1]));
    }
}

static void arithmetic(void **state) {
    for (int i = 0; i < probe.lanes; i++) {
        const result *found = probe.results[i];
        uint32_t word = probe.words[i];
        double number = probe.numbers[i];
        assert_int_equal(found[POPCOUNT32].word, __builtin_popcount(word));
        assert_int_equal(found[POPCOUNT64].word,
                         __builtin_popcountll((uint64_t)(word | 1) << word % 64));
        assert_int_equal(found[ZEROS32].word, word % 32);
        assert_int_equal(found[ZEROS64].word, word % 64);
        assert_int_equal(found[SMALLER].integer, GVN_MIN((int32_t)word, 7));
        assert_int_equal(found[LARGER].word, GVN_MAX(word, 0x80000000));
        ASSERT_CLOSE(found[EXP].number, exp(-number), 5e-7);
        ASSERT_CLOSE(found[EXP2].number, exp2(number), 5e-7);
        ASSERT_CLOSE(found[FAST_EXP2].number, exp2(-number), 2e-6);
        ASSERT_CLOSE(found[LOG].number, log(number + 2), 5e-7);
        ASSERT_CLOSE(found[LOG2].number, log2(number + 2), 5e-7);
        ASSERT_CLOSE(found[POW].number, pow(number, -1.5), 2e-6);
        ASSERT_CLOSE(found[SQRT].number, sqrt(number), 5e-7);
        ASSERT_CLOSE(found[RSQRT].number, 1 / sqrt(number), 5e-7);
        ASSERT_CLOSE(found[FMA].number, (float)(number * number - 2), 0);
        ASSERT_CLOSE(found[CLAMPED].number, number, 0);
    }
}

static void wide_access(void **state) {
    trial run = prepare(*state, "wide_access");
    static float numbers[4 * MOST_LANES];
    static uint32_t words[4 * MOST_LANES];
    for (int i = 0; i < 4 * MOST_LANES; i++) {
        numbers[i] = (float)i;
        words[i] = (uint32_t)i;
    }
    SET_ARRAY(run, 0, numbers);
    SET_ARRAY(run, 1, words);
    gvn_error error;
    ASSERT_OK(trial_run(*state, &run, &error));
    for (int i = 0, span = 4 * probe.group_size; i < GROUPS * span; i++) {
        int mirrored = i + span - 1 - 2 * (i % span);
        ASSERT_CLOSE(numbers[i], mirrored, 0);
        assert_int_equal(words[i], mirrored ^ 3);
    }
}

static void atomics(void **state) {
    trial run = prepare(*state, "atomics");
    int32_t totals[ATOMIC_COUNT] = {0};
    SET_ARRAY(run, 0, totals);
    gvn_error error;
    ASSERT_OK(trial_run(*state, &run, &error));
    assert_int_equal(totals[ATOMIC_SUM], probe.lanes * (probe.lanes - 1) / 2);
    assert_int_equal(totals[ATOMIC_MIN], 1 - probe.lanes);
    assert_int_equal(totals[ATOMIC_MAX], probe.lanes - 6);
    assert_int_equal(totals[ATOMIC_OR], 127);
    assert_int_equal(totals[ATOMIC_FLAG], arguments.count);
    assert_int_equal(totals[ATOMIC_WINNERS], 1);
    assert_int_equal(totals[ATOMIC_LOCAL_SUM], 3 * probe.lanes);
}

static void check_solver(gvn_context *context, const char *generated) {
    trial run = prepare(context, "solver");
    run.text.generated = generated;
    int32_t sizes[SYSTEMS] = {SYSTEM_SIZE, 1, 33, 7, 64, 2, 17}, counter[1] = {0};
    float solutions[SYSTEMS][SYSTEM_SIZE];
    memset(solutions, 0xff, sizeof solutions);
    SET_ARRAY(run, 0, sizes);
    SET_ARRAY(run, 1, solutions);
    SET_ARRAY(run, 2, counter);
    gvn_error error;
    ASSERT_OK(trial_run(context, &run, &error));
    for (int system = 0; system < SYSTEMS; system++) {
        const float *x = solutions[system];
        for (int i = 0; i < sizes[system]; i++) {
            double neighbours = (i > 0 ? x[i - 1] : 0) + (i + 1 < sizes[system] ? x[i + 1] : 0);
            ASSERT_CLOSE(x[i] * (3.0 + i % 4) - neighbours, 1, 1e-5);
        }
    }
    int crews = generated ? GROUPS : probe.lanes / probe.width;
    assert_int_equal(counter[0], SYSTEMS + crews);
}

static void persistent_teams_solve_systems(void **state) {
    check_solver(*state, NULL);
}

static void persistent_groups_solve_systems(void **state) {
    check_solver(*state, "#define WHOLE_GROUPS");
}

static void a_group_is_whole_teams(void **state) {
    trial run = prepare(*state, "atomics");
    run.text.group_size = probe.width / 2;
    gvn_error error;
    ASSERT_FAILS(trial_run(*state, &run, &error), GVN_ERROR_UNSUPPORTED,
                 "cannot run atomics in groups");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(lanes_know_their_places, run_operations),
        cmocka_unit_test_setup(shuffles_and_ballots, run_operations),
        cmocka_unit_test_setup(reductions_and_scans, run_operations),
        cmocka_unit_test_setup(barriers_order_memory, run_operations),
        cmocka_unit_test_setup(arithmetic, run_operations),
        cmocka_unit_test(wide_access),
        cmocka_unit_test(atomics),
        cmocka_unit_test(persistent_teams_solve_systems),
        cmocka_unit_test(persistent_groups_solve_systems),
        cmocka_unit_test(a_group_is_whole_teams),
    };
    return TEST_ON_DEVICES(tests, TEST_DRIVERS | TEST_SIMULATOR);
}
