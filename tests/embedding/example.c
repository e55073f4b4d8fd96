/* The documented example, whose path is the argument. */
#include "tests/support/support.h"

static const char *program;

static void finds_the_missing_link(void **state) {
    const char *output;
    assert_int_equal(test_shell(&output, "'%s'", program), 0);
    assert_string_equal(output, "a should meet d\n");
}

int main(int count, char **words) {
    program = words[1];
    const struct CMUnitTest tests[] = {cmocka_unit_test(finds_the_missing_link)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
