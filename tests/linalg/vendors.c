/* The matrix product through cuBLAS and CLBlast. */
#include "tests/linalg/trial.h"

#if GVN_WITH_OPENCL
#include "backends/device.h"
#include "backends/opencl/opencl.h"
#endif

#include <string.h>

static void count_own_kernels(void *count, const char *message) {
    *(int *)count += strstr(message, "own kernel") != NULL;
}

static void the_library_takes_its_layouts(void **state) {
    int own_kernels = 0;
    gvn_context_options options = GVN_CONTEXT_OPTIONS_INIT;
    options.log = count_own_kernels;
    options.log_data = &own_kernels;
    gvn_error error;
    ASSERT_OK(gvn_context_configure(*state, &options, &error));
    check_layouts(*state, GVN_FLOAT32, PADDED);
    check_product(*state, (trial){GVN_FLOAT32, 1, 9, 1, 0, .layouts = {BY_COLUMNS, BY_COLUMNS}});
    check_product(*state, (trial){GVN_FLOAT32, 129, 65, 70, .beta = 0});
    assert_int_equal(own_kernels, 0);
    check_product(*state, (trial){GVN_FLOAT32, 5, 7, 3, 0, {SCATTERED}, {true}});
    assert_int_equal(own_kernels, 1);
}

#if GVN_WITH_OPENCL
/* CLBlast keeps every cl_context that it has seen, so there must not be ever more. */
static void later_contexts_share_clblasts(void **state) {
    const gvn_device *device = test_device(*state);
    if (device->backend != &gvn_opencl_backend)
        skip();
    check_product(*state, (trial){GVN_FLOAT32, 129, 65, 70, .beta = 0});
    gvn_context *later = test_open(device->capabilities.info.name, NULL);
    const gvn_opencl_state *first = device->state, *second = test_device(later)->state;
    assert_ptr_equal(first->context, second->context);
    gvn_context_close(later);
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_library_takes_its_layouts),
#if GVN_WITH_OPENCL
        cmocka_unit_test(later_contexts_share_clblasts),
#endif
    };
    return TEST_ON_DEVICES(tests, TEST_DRIVERS);
}
