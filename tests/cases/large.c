/* The large cases, on every real device. */
#include "tests/cases/run.h"

static void large_cases_agree(void **state) {
    assert_cases_pass(*state, CASE_LARGE);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(large_cases_agree)};
    return TEST_ON_DEVICES(tests, TEST_CPU | TEST_DRIVERS);
}
