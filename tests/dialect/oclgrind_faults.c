/* The runs under Oclgrind can fail. This program runs itself there, on one kernel at a time. */
#include "tests/dialect/trial.h"
#include "tests/support/support.h"

#include <stdlib.h>
#include <string.h>

static const char *self, *wrapper;

static void check_verdict(const char *statements, int status, const char *words) {
    const char *output;
    int found = test_shell(&output, "'%s' '%s' --run '%s' 2>&1", wrapper, self, statements);
    if (found != status || !strstr(output, words))
        TEST_FAIL("expected status %d and \"%s\", found %d and:\n%s", status, words, found, output);
}

static void a_sound_kernel_passes(void **state) {
    check_verdict("tile[lane] = 1.0f; team_barrier(); data[lane] = tile[lane ^ 1];", 0, "");
}

static void a_race_is_caught(void **state) {
    check_verdict(
        "tile[lane] = 1.0f; team_barrier(); tile[lane] = 2.0f; data[lane] = tile[lane ^ 1];", 1,
        "data race");
}

static void an_overrun_is_caught(void **state) {
    check_verdict("data[1000 + lane] = 1.0f;", 1, "Invalid write");
}

static void an_uninitialised_value_is_caught(void **state) {
    check_verdict("data[lane] = tile[lane];", 1, "Uninitialized");
}

static int run_statements(const char *statements) {
    gvn_context *context = test_open("opencl:0", NULL);
    gvn_status status = trial_statements(context, 1, statements, NULL);
    gvn_context_close(context);
    return status == GVN_OK ? EXIT_SUCCESS : 2;
}

int main(int count, char **words) {
    if (count == 3)
        return run_statements(words[2]);
    self = words[0];
    wrapper = words[1];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sound_kernel_passes),
        cmocka_unit_test(a_race_is_caught),
        cmocka_unit_test(an_overrun_is_caught),
        cmocka_unit_test(an_uninitialised_value_is_caught),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
