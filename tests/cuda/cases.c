/* Every system's host code on the double of the CUDA driver, with its real cubins. */
#include "tests/cuda/double.h"
#include "tests/support/support.h"

#include "bench/cases/cases.h"

/* No kernel runs, so the values are wrong; the calls must succeed all the same. */
static void run_case(const case_entry *entry, gvn_context *context, gvn_context *reference) {
    gvn_context_options options = GVN_CONTEXT_OPTIONS_INIT;
    /* Then under ever lower limits, where the copy stream comes into play, unless they are refused.
     */
    for (int limited = 0; limited < 4; limited++) {
        case_result result;
        gvn_error error;
        ASSERT_OK(gvn_context_configure(context, &options, &error));
        gvn_status status = case_check(entry, 1, context, reference, &result, &error);
        if ((status != GVN_OK && !(limited && status == GVN_ERROR_MEMORY)) || driver.breach[0])
            TEST_FAIL("%s: %s (%s)", entry->name, status ? error.message : "", driver.breach);
        assert_false(driver.reading);
        options.memory_limit =
            (limited ? options.memory_limit : gvn_context_report(context).peak_memory) / 3 * 2;
    }
}

static void every_small_case_keeps_the_contract(void **state) {
    gvn_context *context = test_open("cuda:1", NULL), *reference = test_open("cpu", NULL);
    const case_entry *entry;
    for (size_t index = 0; (entry = case_at(index)); index++)
        if (case_is_chosen(entry, CASE_SMALL, NULL))
            run_case(entry, context, reference);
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
