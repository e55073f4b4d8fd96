/* The host's faults under real drivers, and under their cache of kernels. */
#include "backends/cache.h"
#include "base/memory.h"
#include "tests/faults/injector.h"
#include "tests/files/scratch.h"

#include <stdlib.h>
#include <string.h>

static void assert_nothing_leaked(holdings before) {
    const holdings after = holdings_now();
    assert_int_equal(after.blocks, before.blocks);
    assert_int_equal(after.descriptors, before.descriptors);
}

static void a_fault_in_the_cache_is_a_miss(void **state) {
    const gvn_cache_key key = {"a compiler", "a source"};
    setenv("GRAVANE_CACHE_DIR", ".", true);
    for (fault_plan plan = {.kind = FAULT_HOST_MEMORY}; plan.kind <= FAULT_FILE; plan.kind++)
        for (plan.turn = 0;; plan.turn++) {
            const holdings before = holdings_now();
            size_t bytes;
            fault_arm(plan);
            gvn_cache_store(key, "binary", sizeof "binary");
            char *loaded = gvn_cache_load(key, &bytes);
            const bool struck = fault_disarm() > 0;
            assert_true(loaded ? strcmp(loaded, "binary") == 0 : struck);
            gvn_free(loaded);
            assert_nothing_leaked(before);
            assert_in_range(scratch_count(), 0, 1);
            if (!struck) {
                assert_true(plan.turn > 1);
                break;
            }
        }
}

/* Opens a context if there is none, and builds and runs a kernel. */
static gvn_status multiply(const char *device, gvn_context **context, gvn_error *error) {
    gvn_context_options options = GVN_CONTEXT_OPTIONS_INIT;
    options.device = device;
    float product = 0;
    const gvn_array factors[] = {gvn_matrix(&(float){6}, GVN_FLOAT32, 1, 1),
                                 gvn_matrix(&(float){7}, GVN_FLOAT32, 1, 1)};
    const gvn_array result = gvn_matrix(&product, GVN_FLOAT32, 1, 1);
    gvn_status status = *context ? GVN_OK : gvn_context_open(&options, context, error);
    if (status == GVN_OK)
        status = gvn_khatri_rao(*context, factors, 2, &result, error);
    assert_true(status != GVN_OK || product == 42);
    return status;
}

static void a_driver_outlives_each_failed_allocation(void **state) {
    const gvn_device_info device = test_device_info(*state);
    gvn_error error;
    ASSERT_OK(multiply(device.name, (gvn_context **)state, &error));
    bool struck = true;
    for (int turn = 0; struck; turn++) {
        const holdings before = holdings_now();
        gvn_context *context = NULL;
        fault_arm((fault_plan){FAULT_HOST_MEMORY, .turn = turn});
        const gvn_status status = multiply(device.name, &context, &error);
        struck = fault_disarm() > 0;
        if (status != GVN_OK)
            ASSERT_FAILS(status, GVN_ERROR_MEMORY, "out of host memory");
        ASSERT_OK(multiply(device.name, &context, &error));
        gvn_context_close(context);
        assert_nothing_leaked(before);
    }
}

int main(void) {
    const struct CMUnitTest on_drivers[] = {
        cmocka_unit_test(a_driver_outlives_each_failed_allocation)};
    const struct CMUnitTest tests[] = {SCRATCH_TEST(a_fault_in_the_cache_is_a_miss)};
    const int failed = TEST_ON_DEVICES(on_drivers, TEST_DRIVERS);
    return failed + cmocka_run_group_tests(tests, NULL, NULL);
}
