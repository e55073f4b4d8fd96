/* A caller's own OpenCL queue and memory, and the limits of drivers. */
#include "tests/support/support.h"

#include "backends/opencl/opencl.h"
#include "tests/dialect/trial.h"

typedef struct caller {
    gvn_device_info info;
    cl_device_id id;
    cl_context context;
    cl_command_queue queue;
} caller;

static gvn_opencl_state *opencl_state(gvn_context *context) {
    if (test_device(context)->backend != &gvn_opencl_backend)
        skip();
    return test_device(context)->state;
}

static caller start_caller(gvn_context *on) {
    caller own = {test_device_info(on), .id = opencl_state(on)->device->id};
    own.context = gvn_cl.clCreateContext(NULL, 1, &own.id, NULL, NULL, NULL);
    own.queue = gvn_cl.clCreateCommandQueue(own.context, own.id, 0, NULL);
    assert_non_null(own.queue);
    return own;
}

static void stop_caller(caller own) {
    gvn_cl.clReleaseCommandQueue(own.queue);
    gvn_cl.clReleaseContext(own.context);
}

static void results_are_ordered_on_the_callers_queue(void **state) {
    caller own = start_caller(*state);
    float values[8] = {1, 2, 3, 4};
    cl_mem memory =
        gvn_cl.clCreateBuffer(own.context, CL_MEM_READ_WRITE, sizeof values, NULL, NULL);
    gvn_context_options options = GVN_CONTEXT_OPTIONS_INIT;
    options.stream = own.queue;
    gvn_context *context = test_open(own.info.name, &options);
    gvn_array a = gvn_matrix(NULL, GVN_FLOAT32, 2, 2);
    gvn_error error;
    ASSERT_FAILS(gvn_buffer_wrap(context, memory, 33, &a.buffer, &error), GVN_ERROR_ARGUMENT,
                 "has 32 bytes");
    ASSERT_OK(gvn_buffer_wrap(context, memory, sizeof values, &a.buffer, &error));
    /* The rows of c run backwards, which keeps CLBlast and its long start out of this. */
    gvn_array c = a;
    c.offset = 6 * sizeof(float);
    c.strides[0] = -2;
    gvn_cl.clEnqueueWriteBuffer(own.queue, memory, CL_FALSE, 0, 16, values, 0, NULL, NULL);
    ASSERT_OK(gvn_matrix_multiply(context, 1, &a, &a, 0, &c, &error));
    gvn_cl.clEnqueueReadBuffer(own.queue, memory, CL_TRUE, 16, 16, values + 4, 0, NULL, NULL);
    assert_memory_equal(values + 4, ((float[]){15, 22, 7, 10}), 16);

    ASSERT_OK(gvn_context_configure(context, NULL, &error));
    ASSERT_OK(gvn_buffer_read(a.buffer, 16, values, 16, &error));
    assert_memory_equal(values, values + 4, 16);
    gvn_buffer_release(a.buffer);
    gvn_context_close(context);
    assert_int_equal(gvn_cl.clReleaseMemObject(memory), CL_SUCCESS);
    stop_caller(own);
}

static void objects_of_another_cl_context_are_refused(void **state) {
    caller own = start_caller(*state);
    gvn_context_options options = GVN_CONTEXT_OPTIONS_INIT;
    options.stream = own.queue;
    gvn_error error;
    ASSERT_FAILS(gvn_context_configure(*state, &options, &error), GVN_ERROR_ARGUMENT,
                 "another cl_context");
    cl_mem memory = gvn_cl.clCreateBuffer(own.context, CL_MEM_READ_WRITE, 8, NULL, NULL);
    gvn_buffer *buffer;
    ASSERT_FAILS(gvn_buffer_wrap(*state, memory, 8, &buffer, &error), GVN_ERROR_ARGUMENT,
                 "another cl_context");
    gvn_cl.clReleaseMemObject(memory);
    stop_caller(own);
}

static void a_launch_of_too_many_lanes_goes_in_parts(void **state) {
    static const char source[] = "KERNEL(places)(OUTPUT(int64_t, out), ARGUMENTS(int32_t)) {\n"
                                 "    BIND(out);\n"
                                 "    if (group_lane() == 0)\n"
                                 "        out[group_index()] += group_count();\n"
                                 "}\n";
    const int width = test_capabilities(*state)->team_width;
    opencl_state(*state)->device->most_lanes = (uint32_t)(2 * width + 1);
    int64_t found[6] = {0};
    const trial run = {{source, NULL, "places", width}, 5, {{found, sizeof found}}, &width, 4};
    gvn_error error;
    ASSERT_OK(trial_run(*state, &run, &error));
    assert_memory_equal(found, ((int64_t[]){5, 5, 5, 5, 5, 0}), sizeof found);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_are_ordered_on_the_callers_queue),
        cmocka_unit_test(objects_of_another_cl_context_are_refused),
        cmocka_unit_test(a_launch_of_too_many_lanes_goes_in_parts),
    };
    return TEST_ON_DEVICES(tests, TEST_DRIVERS);
}
