/* The library on a machine with neither CUDA nor OpenCL, which this program makes of any. */
#include "tests/support/support.h"

#include "src/context/context.h"

#include <dlfcn.h>
#include <string.h>

static int drivers_asked_for;

/* Takes the place of the system's for the library that is linked into this program. */
void *dlopen(const char *file, int mode) {
    if (file && (strstr(file, "cuda") || strstr(file, "OpenCL."))) {
        drivers_asked_for++;
        file = "/no/such/driver";
    }
    void *(*original)(const char *, int) = dlsym(RTLD_NEXT, "dlopen");
    return original(file, mode);
}

static gvn_report run_a_job(gvn_context *context, double operations) {
    gvn_operation operation;
    gvn_error error;
    gvn_call call = {.name = "test", .operations = operations};
    ASSERT_OK(gvn_operation_begin(context, &call, &operation, &error));
    ASSERT_OK(gvn_operation_end(&operation, GVN_OK, &error));
    return gvn_context_report(context);
}

static void auto_looks_for_drivers_only_when_a_job_is_large(void **state) {
    gvn_context *context = test_open("auto", NULL);
    gvn_report report = run_a_job(context, 1e6);
    assert_string_equal(report.device, "cpu");
    assert_non_null(strstr(report.passed_over, "too small"));
    assert_int_equal(drivers_asked_for, 0);
    report = run_a_job(context, 1e15);
    assert_string_equal(report.device, "cpu");
    assert_non_null(strstr(report.passed_over, "cuda: "));
    assert_non_null(strstr(report.passed_over, "; opencl: "));
    assert_int_equal(drivers_asked_for > 0, GVN_WITH_CUDA || GVN_WITH_OPENCL);
    gvn_context_close(context);
}

static void a_named_device_never_falls_back(void **state) {
    gvn_context_options options = GVN_CONTEXT_OPTIONS_INIT;
    gvn_context *context;
    gvn_error error;
    options.device = "cuda";
    ASSERT_FAILS(gvn_context_open(&options, &context, &error), GVN_ERROR_DEVICE,
                 GVN_WITH_CUDA ? "cuda is not available: no NVIDIA driver" : "leaves");
    options.device = "opencl:0";
    ASSERT_FAILS(gvn_context_open(&options, &context, &error), GVN_ERROR_DEVICE,
                 GVN_WITH_OPENCL ? "opencl:0 is not available: no OpenCL loader" : "leaves");
}

static void count_found(void *counts, const gvn_device_info *device) {
    assert_string_equal(device->name, "cpu");
    ((int *)counts)[0]++;
}

static void count_missing(void *counts, const char *backend, const char *reason) {
    assert_string_not_equal(reason, "");
    ((int *)counts)[1]++;
}

static void the_list_has_the_cpu_and_two_reasons(void **state) {
    int counts[2] = {0};
    gvn_list_devices(count_found, count_missing, counts);
    assert_int_equal(counts[0], 1);
    assert_int_equal(counts[1], 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(auto_looks_for_drivers_only_when_a_job_is_large),
        cmocka_unit_test(a_named_device_never_falls_back),
        cmocka_unit_test(the_list_has_the_cpu_and_two_reasons),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
