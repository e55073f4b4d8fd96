#include "tests/cases/run.h"

void assert_cases_pass(gvn_context *context, case_size size) {
    gvn_context *reference;
    gvn_error error;
    ASSERT_OK(case_open_reference(test_device_info(context).name, 0, &reference, &error));
    int ran = 0, failed = 0;
    for (size_t index = 0; case_at(index); index++) {
        const case_entry *entry = case_at(index);
        case_result result;
        if (entry->size != size)
            continue;
        bool worked = case_check(entry, 1, context, reference, &result, &error) == GVN_OK;
        ran++;
        if (worked && !result.fault[0])
            continue;
        print_error("%s: %s\n", entry->name, worked ? result.fault : error.message);
        failed++;
    }
    gvn_context_close(reference);
    assert_true(ran > 0);
    assert_int_equal(failed, 0);
}
