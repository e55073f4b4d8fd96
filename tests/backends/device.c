/* The contract of backends/device.h, on every device. */
#include "tests/support/support.h"

#include "src/context/context.h"

#include <string.h>

/* Written without the dialect, so that a fault here is the back end's. */
static const char source[] =
    "#ifdef __OPENCL_VERSION__\n"
    "#define KERNEL __kernel\n#define GLOBAL __global\n#define INDEX get_global_id(0)\n"
    "#else\n"
    "#define KERNEL extern \"C\" __global__\n#define GLOBAL\n"
    "#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)\n"
    "#endif\n"
    "typedef struct { int count, step; } numbers;\n"
    "KERNEL void ramp(GLOBAL int *out, long out_at, GLOBAL int *none, long none_at, numbers n) {\n"
    "    int i = (int)INDEX;\n"
    "    if (i < n.count) out[out_at / 4 + i] = none ? -1 : i * n.step;\n"
    "}\n";

static gvn_operation operation;

static int begin(void **state) {
    gvn_error error;
    ASSERT_OK(gvn_operation_begin(*state, &(gvn_call){.name = "test"}, &operation, &error));
    return 0;
}

static int end(void **state) {
    return gvn_operation_end(&operation, GVN_OK, NULL) == GVN_OK ? 0 : -1;
}

static void copies_follow_events_across_queues(void **state) {
    enum {
        BYTES = 1 << 20
    };
    gvn_device *device = operation.device;
    gvn_memory *staging, *first, *second;
    gvn_error error;
    ASSERT_OK(gvn_device_allocate(device, GVN_MEMORY_PINNED, 2 * (size_t)BYTES, &staging, &error));
    ASSERT_OK(gvn_device_allocate(device, GVN_MEMORY_DEVICE, BYTES + 3, &first, &error));
    ASSERT_OK(gvn_device_allocate(device, GVN_MEMORY_DEVICE, BYTES + 5, &second, &error));
    unsigned char *in = staging->host, *out = in + BYTES;
    for (int i = 0; i < BYTES; i++)
        in[i] = (unsigned char)(i % 251);
    memset(out, 0xff, BYTES);
    ASSERT_OK(gvn_device_wait(device, GVN_QUEUE_COPY, 3, &error));
    ASSERT_OK(gvn_device_write(device, GVN_QUEUE_COPY, gvn_at(first, 3), in, BYTES, &error));
    ASSERT_OK(gvn_device_record(device, GVN_QUEUE_COPY, 0, &error));
    ASSERT_OK(gvn_device_wait(device, GVN_QUEUE_COMPUTE, 0, &error));
    ASSERT_OK(gvn_device_copy(device, GVN_QUEUE_COMPUTE, gvn_at(second, 5), gvn_at(first, 3), BYTES,
                              &error));
    ASSERT_OK(gvn_device_record(device, GVN_QUEUE_COMPUTE, 0, &error));
    ASSERT_OK(gvn_device_wait(device, GVN_QUEUE_COPY, 0, &error));
    ASSERT_OK(gvn_device_read(device, GVN_QUEUE_COPY, out, gvn_at(second, 5), BYTES, &error));
    ASSERT_OK(gvn_device_record(device, GVN_QUEUE_COPY, 1, &error));
    ASSERT_OK(gvn_device_wait(device, GVN_QUEUE_HOST, 1, &error));
    assert_memory_equal(in, out, BYTES);
    ASSERT_FAILS(gvn_device_put(device, gvn_at(first, 4), in, BYTES, &error), GVN_ERROR_ARGUMENT,
                 "do not fit");
}

static void the_pool_keeps_to_the_limit(void **state) {
    gvn_device *device = operation.device;
    device->memory_limit = 4096;
    gvn_memory *first, *second;
    gvn_error error;
    ASSERT_OK(gvn_device_allocate(device, GVN_MEMORY_DEVICE, 3072, &first, &error));
    assert_int_equal(gvn_device_spare_memory(device), 1024);
    ASSERT_FAILS(gvn_device_allocate(device, GVN_MEMORY_PINNED, 1536, &second, &error),
                 GVN_ERROR_MEMORY, "at least 4.5 KiB is needed, and the limit is 4.0 KiB");
    gvn_device_free(device, first);
    ASSERT_OK(gvn_device_allocate(device, GVN_MEMORY_DEVICE, 3072, &second, &error));
    assert_ptr_equal(first, second);
    gvn_device_free(device, second);
    ASSERT_OK(gvn_device_allocate(device, GVN_MEMORY_DEVICE, 4096, &second, &error));
    assert_int_equal(device->idle_memory, 0);
    assert_int_equal(device->peak_memory, 4096);
    ASSERT_OK(gvn_device_upload(device, NULL, 0, &first, &error));
}

static void a_kernel_gets_its_arguments(void **state) {
    gvn_device *device = operation.device;
    const gvn_kernel *kernel, *again;
    gvn_error error;
    if (!gvn_device_runs_kernels(device)) {
        ASSERT_FAILS(gvn_device_kernel(device, source, "ramp", &kernel, &error),
                     GVN_ERROR_UNSUPPORTED, "runs no kernels");
        return;
    }
    ASSERT_OK(gvn_device_kernel(device, source, "ramp", &kernel, &error));
    ASSERT_OK(gvn_device_kernel(device, source, "ramp", &again, &error));
    assert_ptr_equal(kernel, again);
    int values[100] = {0};
    gvn_memory *memory;
    ASSERT_OK(gvn_device_upload(device, values, sizeof values, &memory, &error));
    int numbers[] = {70, 3};
    gvn_address addresses[] = {gvn_at(memory, 10 * sizeof(int)), {0}};
    gvn_launch launch = {9, 8, addresses, 2, numbers, sizeof numbers};
    ASSERT_OK(gvn_device_launch(device, kernel, &launch, &error));
    ASSERT_OK(gvn_device_get(device, values, gvn_at(memory, 0), sizeof values, &error));
    for (int i = 0; i < 100; i++)
        assert_int_equal(values[i], i >= 10 && i < 80 ? (i - 10) * 3 : 0);
    launch.group_size = device->capabilities.largest_group + 1;
    ASSERT_FAILS(gvn_device_launch(device, kernel, &launch, &error), GVN_ERROR_UNSUPPORTED,
                 "cannot launch ramp");
    ASSERT_FAILS(gvn_device_kernel(device, source, "absent", &kernel, &error), GVN_ERROR_DEVICE,
                 "cannot build absent");
    ASSERT_FAILS(gvn_device_kernel(device, "misspelt x;", "ramp", &kernel, &error),
                 GVN_ERROR_DEVICE, "misspelt");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(copies_follow_events_across_queues, begin, end),
        cmocka_unit_test_setup_teardown(the_pool_keeps_to_the_limit, begin, end),
        cmocka_unit_test_setup_teardown(a_kernel_gets_its_arguments, begin, end),
    };
    return TEST_ON_DEVICES(tests, TEST_CPU | TEST_DRIVERS);
}
