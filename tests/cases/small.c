/* The small cases, on every device. */
#include "tests/cases/run.h"

static void small_cases_agree(void **state) {
    assert_cases_pass(*state, CASE_SMALL);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(small_cases_agree)};
    return TEST_ON_DEVICES(tests, TEST_EVERY_DEVICE);
}
