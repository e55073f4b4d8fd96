/* The simulator's checks can fail: each faulty kernel here is caught. */
#include "tests/dialect/trial.h"
#include "tests/simulator/simulator.h"
#include "tests/support/support.h"

#include <math.h>
#include <string.h>

static void check_fault(void **state, const char *statements, const char *words) {
    gvn_error error;
    ASSERT_FAILS(trial_statements(*state, 2, statements, &error), GVN_ERROR_DEVICE, words);
}

static void sound_kernels_pass(void **state) {
    gvn_error error;
    ASSERT_OK(trial_statements(*state, 2,
                               "tile[lane] = 1.0f; team_barrier(); data[lane] = tile[lane ^ 1];"
                               "if (team_index() == 1) data[lane] = team_sum_float(team, 1.0f);"
                               "group_barrier(); tile[lane ^ TEAM_WIDTH] = data[0];",
                               &error));
}

static void divergence_is_caught(void **state) {
    check_fault(state, "if (lane != 3) data[lane] = team_sum_float(team, 1.0f);", "lanes diverge");
    check_fault(state,
                "if (lane % 2) data[lane] = team_sum_float(team, 1.0f);\n"
                "else data[lane] = team_sum_float(team, 2.0f);",
                "lanes diverge");
    check_fault(state, "if (team_index() == 0) group_barrier();", "lanes diverge");
}

static void races_are_caught(void **state) {
    if (!simulator_checks_races())
        skip();
    check_fault(state,
                "tile[lane] = 1.0f; float sum = team_sum_float(team, 1.0f);"
                "data[lane] = sum + tile[lane ^ 1];",
                "race");
    check_fault(state, "data[lane] = 1.0f; team_barrier(); tile[lane] = data[lane ^ TEAM_WIDTH];",
                "race");
    check_fault(state,
                "float sum = team_sum_float(team, data[team_index()]);"
                "if (team_lane() == 0) data[team_index()] = sum;",
                "race");
    check_fault(state, "tile[0] = (float)lane;", "race");
}

static void bad_operands_are_caught(void **state) {
    check_fault(state, "data[lane] = team_shuffle_float(team, 1.0f, team_lane() + 1);",
                "shuffles from lane");
    check_fault(state, "tile[lane] = load_float4(data + 2).x;", "misaligned");
    check_fault(state, "LOCAL_ARRAY(uint8_t, bytes, LOCAL_MEMORY);", "too much local memory");
    check_fault(state, "data[lane] = data[lane] * 0.1;", "double-promotion");
}

static trial peek_at_local_memory(void **state, float data[2]) {
    static const int32_t zero = 0;
    return (trial){
        .text = {"KERNEL(peek)(OUTPUT(float, data), ARGUMENTS(int32_t)) {\n"
                 "BEGIN_KERNEL; BIND(data); LOCAL_ARRAY(float, tile, 1);\n"
                 "if (group_lane() == 0) { data[group_index()] = tile[0]; tile[0] = 1.0f; } }",
                 NULL, "peek", test_capabilities(*state)->team_width},
        .groups = 2,
        .arrays = {{data, 2 * sizeof(float)}},
        .arguments = &zero,
        .argument_bytes = sizeof zero,
    };
}

static void local_memory_is_poisoned_for_each_group(void **state) {
    float data[2] = {0};
    trial run = peek_at_local_memory(state, data);
    gvn_error error;
    ASSERT_OK(trial_run(*state, &run, &error));
    assert_true(isnan(data[0]) && isnan(data[1]));
}

static void a_launch_must_match_its_kernel(void **state) {
    float data[2] = {0};
    trial run = peek_at_local_memory(state, data);
    gvn_error error;
    run.argument_bytes = 2;
    ASSERT_FAILS(trial_run(*state, &run, &error), GVN_ERROR_DEVICE, "4 bytes of arguments, not 2");
    run.arrays[1] = run.arrays[0];
    ASSERT_FAILS(trial_run(*state, &run, &error), GVN_ERROR_DEVICE, "does not take 2 addresses");
}

#ifdef __SANITIZE_ADDRESS__
/* The sanitizer ends the process, so this program runs itself on each of these. */
static const char *self;

static void overruns_are_caught(void **state) {
    const char *output;
    assert_int_not_equal(test_shell(&output, "'%s' 'data[1020 + lane] = 1.0f;' 2>&1", self), 0);
    assert_non_null(strstr(output, "heap-buffer-overflow"));
    assert_int_not_equal(test_shell(&output, "'%s' 'tile[lane + 1] = 1.0f;' 2>&1", self), 0);
    assert_true(strstr(output, "out of bounds") || strstr(output, "global-buffer-overflow"));
}
#endif

static int open_simulator(void **state) {
    *state = test_open("simulator:16", NULL);
    return 0;
}

static int close_simulator(void **state) {
    gvn_context_close(*state);
    return 0;
}

int main(int count, char **words) {
#ifdef __SANITIZE_ADDRESS__
    self = words[0];
    if (count == 2)
        return (int)trial_statements(test_open("simulator:16", NULL), 1, words[1], NULL);
#endif
    const struct CMUnitTest tests[] = {
#ifdef __SANITIZE_ADDRESS__
        cmocka_unit_test(overruns_are_caught),
#endif
        cmocka_unit_test(sound_kernels_pass),
        cmocka_unit_test(divergence_is_caught),
        cmocka_unit_test(races_are_caught),
        cmocka_unit_test(bad_operands_are_caught),
        cmocka_unit_test(local_memory_is_poisoned_for_each_group),
        cmocka_unit_test(a_launch_must_match_its_kernel),
    };
    return cmocka_run_group_tests(tests, open_simulator, close_simulator);
}
