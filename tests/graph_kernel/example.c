/* The C example, against the oracle's values. */
#include "tests/support/support.h"

#include <string.h>

static const char *program;

static void prints_the_similarities(void **state) {
    const char *output;
    assert_int_equal(test_shell(&output, "'%s'", program), 0);
    assert_non_null(strstr(output, "ethanol      1.0000 0.7815 0.5998\n"));
}

int main(int count, char **arguments) {
    program = arguments[count - 1];
    const struct CMUnitTest tests[] = {cmocka_unit_test(prints_the_similarities)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
