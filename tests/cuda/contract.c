/* The CUDA back end's host code, on the doubles of the driver and cuBLAS and on the real NVRTC. */
#include "tests/cuda/double.h"
#include "tests/linalg/trial.h"

#include "src/context/context.h"

#include <string.h>

static int reset_the_doubles(void **state) {
    driver = (struct driver_double){0};
    cublas_will_not_start = cublas_refuses = false;
    return 0;
}

static void check_the_contract(void) {
    assert_string_equal(driver.breach, "");
    assert_int_equal(driver.pushed, 0);
    assert_int_equal(driver.objects, 0);
    assert_false(driver.reading);
}

static int check_at_the_end(void **state) {
    check_the_contract();
    return 0;
}

static gvn_status open_on(const char *name, void *stream, gvn_context **context, gvn_error *error) {
    gvn_context_options options = GVN_CONTEXT_OPTIONS_INIT;
    options.device = name;
    options.stream = stream;
    return gvn_context_open(&options, context, error);
}

static gvn_context *open_card(const char *name) {
    gvn_context *context = NULL;
    gvn_error error;
    ASSERT_OK(open_on(name, NULL, &context, &error));
    return context;
}

static gvn_status multiply(gvn_context *context, gvn_error *error) {
    float values[3][4] = {{0}};
    gvn_array a = gvn_matrix(values[0], GVN_FLOAT32, 2, 2);
    gvn_array b = gvn_matrix(values[1], GVN_FLOAT32, 2, 1);
    gvn_array c = gvn_matrix(values[2], GVN_FLOAT32, 2, 1);
    c.strides[0] = 2;
    return gvn_matrix_multiply(context, 1, &a, &b, 1, &c, error);
}

static gvn_report choose_for(gvn_context *context, double operations) {
    gvn_operation operation;
    gvn_error error;
    gvn_call call = {.name = "test", .operations = operations};
    ASSERT_OK(gvn_operation_begin(context, &call, &operation, &error));
    ASSERT_OK(gvn_operation_end(&operation, GVN_OK, &error));
    return gvn_context_report(context);
}

static void auto_takes_the_discrete_card_for_large_jobs(void **state) {
    gvn_context *context = open_card("auto");
    assert_string_equal(choose_for(context, 1e6).device, "cpu");
    assert_int_equal(driver.objects, 0);
    assert_string_equal(choose_for(context, 1e15).device, "cuda:1");
    assert_string_equal(gvn_context_report(context).passed_over, "");
    assert_string_equal(choose_for(context, 1e6).device, "cpu");
    check_product(context, (trial){GVN_FLOAT32, 2, 2, 2, .on_device = {true}});
    assert_string_equal(gvn_context_report(context).device, "cuda:1");
    gvn_context_close(context);

    context = open_card("auto");
    driver.calls_until_failure = 1;
    assert_string_not_equal(choose_for(context, 1e15).device, "cuda:1");
    gvn_context_close(context);
}

static void cards_are_found_by_name(void **state) {
    gvn_context *context = open_card("cuda");
    assert_string_equal(choose_for(context, 0).device, "cuda:1");
    gvn_context_close(context);
    gvn_error error;
    ASSERT_FAILS(open_on("cuda:2", NULL, &context, &error), GVN_ERROR_DEVICE,
                 "cuda:2 is not available: no NVRTC for this card");
    ASSERT_FAILS(open_on("cuda:3", NULL, &context, &error), GVN_ERROR_DEVICE,
                 "the last cuda device here is cuda:2");
}

static void cublas_gets_the_right_arguments(void **state) {
    gvn_context *context = open_card("cuda:1");
    check_layouts(context, GVN_FLOAT32, PADDED);
    check_layouts(context, GVN_FLOAT64, BY_COLUMNS);
    assert_int_equal(driver.products, 27 + 8);
    assert_int_equal(driver.launches, 0);
    cublas_refuses = true;
    gvn_error error;
    ASSERT_OK(multiply(context, &error));
    assert_int_equal(driver.launches, 1);
    gvn_context_close(context);
}

static void a_card_newer_than_nvrtc_gets_ptx(void **state) {
    cublas_will_not_start = true;
    for (int card = FUTURE_CARD; card <= HOPPER_CARD; card++) {
        gvn_context *context = open_card(card == FUTURE_CARD ? "cuda:0" : "cuda:1");
        gvn_error error;
        ASSERT_OK(multiply(context, &error));
        assert_int_equal(driver.ptx_texts, 1);
        assert_int_equal(driver.cubins, card == HOPPER_CARD);
        gvn_context_close(context);
    }
    assert_int_equal(driver.launches, 2);
}

static void any_call_may_fail_without_a_leak(void **state) {
    cublas_will_not_start = true;
    int failures = 0;
    for (int call = 1; driver.calls_until_failure == 0; call++) {
        driver.calls_until_failure = call;
        gvn_context *context = NULL;
        gvn_error error;
        if (open_on("cuda:1", NULL, &context, &error) != GVN_OK ||
            multiply(context, &error) != GVN_OK) {
            assert_non_null(strstr(error.message, "CUDA error 999: an error of the double"));
            failures++;
        }
        gvn_context_close(context);
        check_the_contract();
    }
    assert_true(failures > 20);
}

static void a_kernels_fault_is_said_to_last(void **state) {
    gvn_context *context = open_card("cuda:1");
    gvn_error error;
    driver.calls_until_failure = 1;
    driver.failure = GVN_CUDA_ERROR_ILLEGAL_ADDRESS;
    ASSERT_FAILS(multiply(context, &error), GVN_ERROR_DEVICE, "must start anew");
    gvn_context_close(context);
}

/* What a framework in the same process would hold. */
typedef struct neighbour {
    gvn_cuda_context context;
    gvn_cuda_stream stream;
    gvn_cuda_pointer memory;
} neighbour;

static neighbour move_in(int card) {
    neighbour other;
    cuDevicePrimaryCtxRetain(&other.context, card);
    cuCtxPushCurrent_v2(other.context);
    cuStreamCreate(&other.stream, 0);
    cuMemAlloc_v2(&other.memory, 64);
    cuCtxPopCurrent_v2(&other.context);
    return other;
}

static void move_out(neighbour other, int card) {
    cuCtxPushCurrent_v2(other.context);
    cuStreamDestroy_v2(other.stream);
    cuMemFree_v2(other.memory);
    cuCtxPopCurrent_v2(&other.context);
    cuDevicePrimaryCtxRelease_v2(card);
}

static void *as_handle(gvn_cuda_pointer pointer) {
    return (void *)(uintptr_t)pointer; /* NOLINT(performance-no-int-to-ptr) */
}

static void work_goes_to_the_callers_stream(void **state) {
    neighbour near = move_in(HOPPER_CARD), far = move_in(FUTURE_CARD);
    gvn_context *context = NULL;
    gvn_error error;
    ASSERT_FAILS(open_on("cuda:1", far.stream, &context, &error), GVN_ERROR_ARGUMENT,
                 "does not belong");
    ASSERT_OK(open_on("cuda:1", as_handle(1), &context, &error));
    gvn_context_options options = GVN_CONTEXT_OPTIONS_INIT;
    options.stream = as_handle(GVN_CU_STREAM_PER_THREAD);
    ASSERT_FAILS(gvn_context_configure(context, &options, &error), GVN_ERROR_ARGUMENT,
                 "per-thread");
    ASSERT_OK(multiply(context, &error));
    assert_ptr_equal(driver.latest_stream, as_handle(1));
    options.stream = near.stream;
    ASSERT_OK(gvn_context_configure(context, &options, &error));
    ASSERT_OK(multiply(context, &error));
    assert_ptr_equal(driver.latest_stream, near.stream);
    driver.capturing = true;
    ASSERT_FAILS(multiply(context, &error), GVN_ERROR_ARGUMENT, "CUDA graph");
    move_out(near, HOPPER_CARD);
    move_out(far, FUTURE_CARD);
    gvn_context_close(context);
}

static void only_this_cards_memory_is_borrowed(void **state) {
    neighbour near = move_in(HOPPER_CARD), far = move_in(FUTURE_CARD);
    gvn_context *context = open_card("cuda:1");
    gvn_buffer *buffer = NULL;
    gvn_error error;
    ASSERT_FAILS(gvn_buffer_wrap(context, as_handle(far.memory), 8, &buffer, &error),
                 GVN_ERROR_ARGUMENT, "not to memory of cuda:1");
    ASSERT_FAILS(gvn_buffer_wrap(context, &error, 8, &buffer, &error), GVN_ERROR_ARGUMENT,
                 "not to memory of cuda:1");
    ASSERT_FAILS(gvn_buffer_wrap(context, as_handle(near.memory + 8), 57, &buffer, &error),
                 GVN_ERROR_ARGUMENT, "56 bytes after it");
    driver.foreign_memory = true;
    ASSERT_FAILS(gvn_buffer_wrap(context, as_handle(near.memory), 8, &buffer, &error),
                 GVN_ERROR_ARGUMENT, "primary context");
    driver.foreign_memory = false;
    ASSERT_OK(gvn_buffer_wrap(context, as_handle(near.memory + 8), 56, &buffer, &error));
    char text[6];
    ASSERT_OK(gvn_buffer_write(buffer, 50, "words", 6, &error));
    ASSERT_OK(gvn_buffer_read(buffer, 50, text, 6, &error));
    assert_string_equal(text, "words");
    gvn_context_close(context);
    gvn_buffer_release(buffer);
    move_out(near, HOPPER_CARD);
    move_out(far, FUTURE_CARD);
}

static void launches_are_checked_against_the_cubin(void **state) {
    static const char source[] =
        "struct pair { int a, b; };\n"
        "extern \"C\" __global__ void __launch_bounds__(64) put(int *to, long at, pair p) {\n"
        "    to[at] = p.a + p.b;\n"
        "}\n";
    gvn_context *context = open_card("cuda:1");
    gvn_operation operation;
    gvn_error error;
    ASSERT_OK(gvn_operation_begin(context, &(gvn_call){.name = "test"}, &operation, &error));
    gvn_device *device = operation.device;
    const gvn_kernel *kernel;
    ASSERT_FAILS(gvn_device_kernel(device, "misspelt x;", "put", &kernel, &error), GVN_ERROR_DEVICE,
                 "misspelt");
    ASSERT_FAILS(gvn_device_kernel(device, source, "get", &kernel, &error), GVN_ERROR_DEVICE,
                 "cannot build get for cuda:1");
    ASSERT_OK(gvn_device_kernel(device, source, "put", &kernel, &error));
    int numbers[3] = {0};
    gvn_memory *memory;
    ASSERT_OK(gvn_device_upload(device, numbers, sizeof numbers, &memory, &error));
    gvn_address address = gvn_at(memory, 4);
    const struct {
        gvn_launch launch;
        const char *breach;
    } launches[] = {
        {{1, 64, &address, 1, numbers, 12}, "28 bytes of parameters go to a kernel that takes 24"},
        {{1, 96, &address, 1, numbers, 8}, "largest_block"},
    };
    for (size_t i = 0; i < 2; i++) {
        ASSERT_FAILS(gvn_device_launch(device, kernel, &launches[i].launch, &error),
                     GVN_ERROR_DEVICE, "cannot launch put on cuda:1");
        assert_non_null(strstr(driver.breach, launches[i].breach));
        driver.breach[0] = '\0';
    }
    ASSERT_OK(
        gvn_device_launch(device, kernel, &(gvn_launch){1, 64, &address, 1, numbers, 8}, &error));
    ASSERT_OK(gvn_operation_end(&operation, GVN_OK, &error));
    gvn_context_close(context);
}

static void events_join_the_queues(void **state) {
    gvn_context *context = open_card("cuda:1");
    gvn_operation operation;
    gvn_error error;
    ASSERT_OK(gvn_operation_begin(context, &(gvn_call){.name = "test"}, &operation, &error));
    gvn_device *device = operation.device;
    gvn_memory *memory;
    char text[8] = "abc";
    ASSERT_OK(gvn_device_upload(device, text, sizeof text, &memory, &error));
    ASSERT_OK(gvn_device_copy(device, GVN_QUEUE_COMPUTE, gvn_at(memory, 3), gvn_at(memory, 0), 2,
                              &error));
    ASSERT_OK(gvn_device_record(device, GVN_QUEUE_COMPUTE, 0, &error));
    ASSERT_OK(gvn_device_wait(device, GVN_QUEUE_COPY, 0, &error));
    ASSERT_OK(
        gvn_device_read(device, GVN_QUEUE_COPY, text, gvn_at(memory, 0), sizeof text, &error));
    ASSERT_OK(gvn_device_record(device, GVN_QUEUE_COPY, 1, &error));
    ASSERT_OK(gvn_device_wait(device, GVN_QUEUE_HOST, 1, &error));
    assert_false(driver.reading);
    assert_string_equal(text, "abcab");
    ASSERT_OK(gvn_operation_end(&operation, GVN_OK, &error));
    gvn_context_close(context);
}

static void the_double_sees_a_missing_wait(void **state) {
    gvn_context *context = open_card("cuda:1");
    gvn_device *device = test_device(context);
    gvn_memory *memory, *pinned;
    gvn_error error;
    ASSERT_OK(gvn_device_allocate(device, GVN_MEMORY_DEVICE, 4, &memory, &error));
    ASSERT_OK(gvn_device_allocate(device, GVN_MEMORY_PINNED, 4, &pinned, &error));
    const gvn_address address = gvn_at(memory, 0);
    for (int late_change = 0; late_change < 2; late_change++) {
        ASSERT_OK(gvn_device_write(device, GVN_QUEUE_COPY, address, pinned->host, 4, &error));
        if (late_change)
            *(char *)pinned->host = 1;
        else
            ASSERT_OK(gvn_device_read(device, GVN_QUEUE_COMPUTE, &(char){0}, address, 1, &error));
        ASSERT_OK(gvn_device_sync(device, &error));
        assert_non_null(strstr(driver.breach, late_change ? "pinned memory" : "two streams"));
        driver.breach[0] = '\0';
    }
    gvn_context_close(context);
}

/* As pip installs it, NVRTC is on no path of the loader's, and would not find this by itself. */
static void nvrtcs_builtins_are_loaded_for_it(void **state) {
    gvn_context *context = open_card("cuda:1");
    char file[64];
    snprintf(file, sizeof file, "libnvrtc-builtins.so.%s",
             strrchr(test_device_info(context).driver, ' ') + 1);
    assert_non_null(dlopen(file, RTLD_LAZY | RTLD_NOLOAD));
    gvn_context_close(context);
}

#define CONTRACT_TEST(name)                                                                        \
    cmocka_unit_test_setup_teardown(name, reset_the_doubles, check_at_the_end)

int main(void) {
    if (!find_nvrtc())
        return SKIPPED;
    const struct CMUnitTest tests[] = {
        CONTRACT_TEST(nvrtcs_builtins_are_loaded_for_it), /* Before anything is compiled. */
        CONTRACT_TEST(auto_takes_the_discrete_card_for_large_jobs),
        CONTRACT_TEST(cards_are_found_by_name),
        CONTRACT_TEST(cublas_gets_the_right_arguments),
        CONTRACT_TEST(a_card_newer_than_nvrtc_gets_ptx),
        CONTRACT_TEST(any_call_may_fail_without_a_leak),
        CONTRACT_TEST(a_kernels_fault_is_said_to_last),
        CONTRACT_TEST(work_goes_to_the_callers_stream),
        CONTRACT_TEST(only_this_cards_memory_is_borrowed),
        CONTRACT_TEST(launches_are_checked_against_the_cubin),
        CONTRACT_TEST(events_join_the_queues),
        CONTRACT_TEST(the_double_sees_a_missing_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
