/* Many calls on one context leave its memory flat. $GRAVANE_TEST_CALLS says how many. */
#include "backends/device.h"
#include "base/text.h"
#include "tests/faults/injector.h"
#include "tests/faults/trial.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    WARMING_CALLS = 3,
    /* What the allocator and a driver may keep for good, beside what is counted exactly. */
    SLACK_BYTES = 1 << 17,
    /* More than a device keeps of programs, or of free blocks. */
    ENOUGH_PROGRAMS = 300,
    ENOUGH_BLOCKS = 1100,
};

static int calls(void) {
    const char *text = getenv("GRAVANE_TEST_CALLS");
    return text ? (int)strtol(text, NULL, 10) : 4;
}

static size_t whole_heap(void) {
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static void assert_no_growth(holdings before, double slack, const char *label) {
    const holdings after = holdings_now();
    if (after.blocks > before.blocks || (double)after.bytes > (1 + slack) * (double)before.bytes ||
        after.mappings != before.mappings || after.descriptors != before.descriptors)
        TEST_FAIL("%s: %zd bytes, %zd blocks, %d mappings and %d descriptors more", label,
                  after.bytes - before.bytes, after.blocks - before.blocks,
                  after.mappings - before.mappings, after.descriptors - before.descriptors);
}

static void repeat(const scenario *chosen, gvn_context *context) {
    trial *self = trial_create();
    const gvn_device *device = test_device(self->context = context);
    for (int call = 0; call < WARMING_CALLS; call++)
        trial_run(self, chosen);
    const holdings before = holdings_now();
    const size_t heap = whole_heap(), pooled = device->idle_memory;
    for (int call = 0; call < calls(); call++)
        trial_run(self, chosen);
    assert_no_growth(before, 0, device->capabilities.info.name);
    assert_int_equal(device->used_memory, 0);
    assert_in_range(device->idle_memory, 0, pooled);
    if (device->backend != &faulty_backend) /* Its memory of launches is the test's own. */
        assert_in_range(whole_heap(), 0, heap + SLACK_BYTES);
    trial_release(self);
    gvn_context_close(context);
}

/* Real drivers take long to build so many kernels, so only a run that names them has them. */
static bool names_a_driver(void) {
    const char *names = getenv("GRAVANE_TEST_DEVICES");
    return names && (strstr(names, "opencl") || strstr(names, "cuda"));
}

static void stays_flat(void **state) {
    const scenario *chosen = *state;
    gvn_context_options options = GVN_CONTEXT_OPTIONS_INIT;
    options.threads = 1;
    const bool on_devices = chosen->traits & ON_A_DEVICE;
    if (names_a_driver()) {
        for (const char *const *name = test_devices(TEST_DRIVERS); on_devices && *name; name++) {
            void *context = test_open(*name, &options);
            test_hide_the_vendors_gemm(&context);
            repeat(chosen, context);
        }
        return;
    }
    repeat(chosen, test_open("cpu", &options));
    if (on_devices)
        repeat(chosen, open_faulty_device(&options));
}

/* Calls that are never the same twice */

static void make_a_buffer(gvn_context *context, size_t bytes) {
    gvn_buffer *buffer;
    gvn_error error;
    ASSERT_OK(gvn_buffer_create(context, bytes, &buffer, &error));
    gvn_buffer_release(buffer);
}

/* The pool may keep as much as its largest use, which the second round makes very large. */
static void buffers_of_new_sizes(void **state) {
    gvn_context *context = test_open("cpu", NULL);
    const gvn_device *device = test_device(context);
    for (size_t largest = 1 << 16; largest <= 1 << 28; largest <<= 12) {
        make_a_buffer(context, largest);
        holdings before = {0};
        for (int call = -ENOUGH_BLOCKS; call < GVN_MAX(calls(), 100); call++) {
            if (call == 0)
                before = holdings_now();
            make_a_buffer(context, 60000 - (size_t)(call % 20000));
        }
        assert_no_growth(before, 0, "buffers");
        assert_in_range(device->idle_memory, 0, 3 * largest);
    }
    gvn_context_close(context);
}

static void send(gvn_plan *plan, const char *text) {
    static float rows[2][64 * FEATURES];
    const gvn_message_array x = {"x", .values =
                                          gvn_matrix(rows[0], GVN_FLOAT32, inputs.nodes, FEATURES)};
    const gvn_array out = gvn_matrix(rows[1], GVN_FLOAT32, inputs.nodes, FEATURES);
    gvn_error error;
    ASSERT_OK(gvn_message(plan, GVN_REDUCE_SUM, text, &x, 1, &out, &error));
}

/* A device that runs nothing, and counts its programs. */
static int built, loaded;

static gvn_status build(void *state, const char *source, void **program, bool *cached,
                        gvn_error *error) {
    built++;
    loaded++;
    return GVN_OK;
}

static void unload(void *state, void *program) {
    loaded -= !program;
}

static gvn_status find_kernel(void *state, void *program, const char *name, void **kernel,
                              gvn_error *error) {
    *kernel = NULL;
    return GVN_OK;
}

static gvn_status launch(void *state, void *kernel, const gvn_launch *launch, gvn_error *error) {
    return GVN_OK;
}

static gvn_plan *plan_on_a_counting_device(void) {
    static gvn_backend counting;
    counting = faulty_backend;
    counting.build = build;
    counting.unload = unload;
    counting.kernel = find_kernel;
    counting.launch = launch;
    gvn_context *context = open_faulty_device(NULL);
    gvn_plan *plan;
    gvn_error error;
    ASSERT_OK(
        gvn_plan_create(context, &inputs.edges, inputs.nodes, inputs.nodes, NULL, &plan, &error));
    test_device(context)->backend = &counting;
    gvn_context_close(context);
    built = 0;
    return plan;
}

static void messages_with_new_numbers(void **state) {
    gvn_plan *plan = plan_on_a_counting_device();
    send(plan, "x_j * 0.5");
    const int first = built;
    const holdings before = holdings_now();
    for (int call = 0; call < calls(); call++) {
        char text[32];
        snprintf(text, sizeof text, "x_j * %d.5", call + 1);
        send(plan, text);
    }
    assert_int_equal(built, first);
    assert_no_growth(before, 0, "numbers");
    gvn_plan_release(plan);
}

static void send_a_form(gvn_plan *plan, int number) {
    gvn_text text = {0};
    for (int bit = 0; bit < 16; bit++)
        gvn_text_append(&text, number >> bit & 1 ? "exp(" : "erf(");
    gvn_text_append(&text, "x_j))))))))))))))))");
    send(plan, text.characters);
    gvn_text_release(&text);
}

static void messages_of_new_forms(void **state) {
    gvn_plan *plan = plan_on_a_counting_device();
    holdings before = {0};
    for (int call = -ENOUGH_PROGRAMS; call < calls(); call++) {
        if (call == 0)
            before = holdings_now();
        send_a_form(plan, call + ENOUGH_PROGRAMS);
        const int earlier = built;
        send_a_form(plan, 0);
        assert_int_equal(built, earlier); /* One that is in use stays. */
    }
    assert_true(built >= ENOUGH_PROGRAMS && loaded < ENOUGH_PROGRAMS);
    assert_no_growth(before, 0.01, "forms");
    gvn_plan_release(plan);
    assert_int_equal(loaded, 0);
}

static void graph_kernels_with_new_numbers(void **state) {
    gvn_context *context = open_faulty_device(NULL);
    const gvn_array first = gvn_vector(&(int32_t){0}, GVN_INT32, 1);
    const gvn_array value = gvn_vector(&(float){0}, GVN_FLOAT32, 1);
    gvn_graphs *graph;
    gvn_error error;
    ASSERT_OK(gvn_graphs_subset(inputs.molecules, &first, &graph, &error));
    holdings before = {0};
    for (int call = -1; call < calls(); call++) {
        char text[64];
        snprintf(text, sizeof text, "square_exponential(length, 0.1%d)", call + 1);
        gvn_graph_kernel_options options = GVN_GRAPH_KERNEL_OPTIONS_INIT;
        options.edge = text;
        if (call == 0)
            before = holdings_now();
        ASSERT_OK(gvn_gram_diagonal(context, graph, &options, &value, &error));
    }
    assert_no_growth(before, 0, "graph kernels");
    gvn_graphs_release(graph);
    gvn_context_close(context);
}

int main(void) {
    const struct CMUnitTest others[] = {
        cmocka_unit_test(buffers_of_new_sizes),
        cmocka_unit_test(messages_with_new_numbers),
        cmocka_unit_test(messages_of_new_forms),
        cmocka_unit_test(graph_kernels_with_new_numbers),
    };
    return test_each_scenario("stays flat", stays_flat, others, GVN_COUNT_OF(others),
                              inputs_make_tiny);
}
