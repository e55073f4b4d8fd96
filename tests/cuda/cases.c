/* Every system's host code on the double of the CUDA driver, with its real cubins. */
#include "tests/cuda/double.h"
#include "tests/support/support.h"

#include "bench/cases/cases.h"

/* No kernel runs, so the values are wrong; the calls must succeed all the same. */
static void every_small_case_keeps_the_contract(void **state) {
    gvn_context *context = test_open("cuda:1", NULL), *reference = test_open("cpu", NULL);
    const case_entry *entry;
    for (size_t index = 0; (entry = case_at(index)); index++) {
        case_result result;
        gvn_error error;
        if (case_is_chosen(entry, CASE_SMALL, NULL) &&
            case_check(entry, 1, context, reference, &result, &error) != GVN_OK)
            TEST_FAIL("%s: %s (%s)", entry->name, error.message, driver.breach);
        assert_false(driver.reading);
    }
    gvn_context_close(reference);
    gvn_context_close(context);
    assert_true(driver.launches > 0);
    assert_string_equal(driver.breach, "");
    assert_int_equal(driver.pushed, 0);
    assert_int_equal(driver.objects, 0);
}

int main(void) {
    if (!find_nvrtc())
        return SKIPPED;
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_small_case_keeps_the_contract)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
