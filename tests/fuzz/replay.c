/*
 * Gives each fuzz target its inputs, which are seeds and earlier findings, whole and cut short. The
 * argument is the folder of the tests.
 */
#include "tests/files/scratch.h"
#include "tests/fuzz/fuzz.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>

/* The name of an input that its parser must refuse starts with this. */
#define REFUSED "/refused_"
#define CUTS 8

static const char *replayed = "";

void fuzz_fail(const char *claim, const char *file, int line) {
    test_fail_at(file, line, "%s: %s (%s)", replayed, claim, fuzz_error.message);
}

static void replay(const fuzz_target *target, const char *path) {
    fuzz_input input;
    input.bytes = scratch_read(replayed = path, &input.size);
    REQUIRE((fuzz_run(target, input) != GVN_OK) == (strstr(path, REFUSED) != NULL));
    for (size_t cut = 0; cut < CUTS; cut++)
        fuzz_run(target, (fuzz_input){input.bytes, input.size * cut / CUTS});
}

static void inputs_are_read_or_refused(void **state) {
    const fuzz_target *target = *state;
    char pattern[4096];
    glob_t found;
    snprintf(pattern, sizeof pattern, "%s/fuzz/inputs/%s/*", fuzz_tests_folder, target->name);
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    for (size_t index = 0; index < found.gl_pathc; index++)
        replay(target, found.gl_pathv[index]);
    globfree(&found);
}

int main(int count, char **arguments) {
    struct CMUnitTest tests[FUZZ_TARGETS];
    for (int index = 0; index < FUZZ_TARGETS; index++)
        tests[index] = (struct CMUnitTest){fuzz_targets[index].name, inputs_are_read_or_refused,
                                           .initial_state = (void *)&fuzz_targets[index]};
    fuzz_start(arguments[count - 1]);
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
