/* Khatri-Rao products and moment tensors against their definitions, on every device. */
#include "tests/moments/reference.h"

#include <math.h>
#include <string.h>

/* The bits of `form` choose the type, layout and side of both arrays. */
static void check_moments(gvn_context *context, const int64_t shape[3], gvn_moments_options options,
                          unsigned form) {
    held samples =
        hold(form & 1 ? GVN_FLOAT32 : GVN_FLOAT64, SHAPE(shape[0], shape[1], shape[2]), form & 2);
    held tensors = hold_tensor((form & 96) == 96 ? GVN_FLOAT32 : GVN_FLOAT64, shape[0], shape[2],
                               options.order, form & 4 && shape[2] < 10, form & 32);
    fill(&samples.array, form, 1);
    gvn_array input = show(&samples, form & 8 ? context : NULL);
    gvn_array output = show(&tensors, form & 16 ? context : NULL);
    gvn_error error;
    ASSERT_OK(gvn_moments(context, &input, &options, &output, &error));
    bring_back(&tensors);
    for (int64_t block = 0; block < shape[0]; block++) {
        gvn_array table = slice(&samples.array, block), tensor = slice(&tensors.array, block);
        assert_tensor(&table, &options, &tensor);
    }
    release(&samples);
    release(&tensors);
}

static gvn_moments_options options_for(int order, gvn_moment_kind kind, gvn_moment_route route) {
    return (gvn_moments_options){sizeof(gvn_moments_options), order, kind, route};
}

static bool is_cpu(gvn_context *context) {
    return strncmp(test_device_info(context).name, "cpu", 3) == 0;
}

static void every_order_and_kind(void **state) {
    static const int64_t shapes[][3] = {{2, 9, 3}, {1, 1, 4}, {3, 17, 1}, {1, 33, 5}, {2, 8, 2}};
    for (unsigned i = 0; i < (is_cpu(*state) ? 128 : 18); i++)
        check_moments(*state, shapes[i % 5], options_for(2 + i % 3, i / 3 % 3, GVN_ROUTE_AUTO),
                      i * 37 % 128);
}

static void shapes_straddle_tiles_chunks_and_pieces(void **state) {
    check_moments(*state, SHAPE(1, 70, 67), options_for(2, GVN_MOMENT_CENTRAL, GVN_ROUTE_FUSED), 8);
    if (test_is_slow_device(*state))
        return;
    for (unsigned single = 0; single < 2 && is_cpu(*state); single++)
        check_moments(*state, SHAPE(2, 19, 259), options_for(2, GVN_MOMENT_CENTRAL, 0), single);
    check_moments(*state, SHAPE(2, 8200, 3), options_for(4, GVN_MOMENT_CUMULANT, 0), 12);
    check_moments(*state, SHAPE(1, 310, 23), options_for(4, GVN_MOMENT_CENTRAL, 0), 1);
    check_moments(*state, SHAPE(1, 700, 33), options_for(3, GVN_MOMENT_RAW, 0), 2);
}

/* The edges of a vector, a panel and a block of panels, and several chunks and pieces. */
static void wide_covariances(void **state) {
    static const int64_t shapes[][3] = {{1, 2100, 65}, {3, 1, 72}, {2, 257, 79},
                                        {1, 30, 88},   {1, 5, 97}, {1, 256, 301}};
    for (unsigned i = 0; i < sizeof shapes / sizeof *shapes; i++)
        check_moments(*state, shapes[i], options_for(2, i % 3, GVN_ROUTE_AUTO), i % 2);
}

/* The vendors' libraries are slow to start, and have their turn among the large cases. */
static void both_routes_agree(void **state) {
    bool own_gemm = is_cpu(*state) || strncmp(test_device_info(*state).name, "simulator", 9) == 0;
    for (gvn_moment_route route = GVN_ROUTE_FUSED;
         route <= (own_gemm ? GVN_ROUTE_GEMM : GVN_ROUTE_FUSED); route++) {
        check_moments(*state, SHAPE(1, 9, 12), options_for(4, GVN_MOMENT_CUMULANT, route), 8);
        check_moments(*state, SHAPE(2, is_cpu(*state) ? 2100 : 5, 3),
                      options_for(3, GVN_MOMENT_RAW, route), 21);
        check_moments(*state, SHAPE(2, 7, 4), options_for(2, GVN_MOMENT_CENTRAL, route), 0);
    }
}

static void offsets_and_constants_cost_nothing(void **state) {
    held samples = hold(GVN_FLOAT64, SHAPE(50, 3), false);
    held tensor = hold_tensor(GVN_FLOAT64, 0, 3, 4, false, false);
    fill(&samples.array, 1, 1e9);
    for (int64_t sample = 0; sample < 50; sample++)
        set(&samples.array, sample * 3, 0.1);
    gvn_error error;
    for (int on_device = 0; on_device < 2; on_device++) {
        gvn_array input = show(&samples, on_device ? *state : NULL);
        ASSERT_OK(gvn_moments(*state, &input, NULL, &tensor.array, &error));
        assert_tensor(&samples.array, &(gvn_moments_options)GVN_MOMENTS_OPTIONS_INIT,
                      &tensor.array);
        for (int entry = 0; entry < 10; entry++)
            assert_true(get(&tensor.array, entry) == 0);
    }
    release(&samples);
    release(&tensor);
}

static void bad_values_are_placed(void **state) {
    held samples = hold(GVN_FLOAT32, SHAPE(3, 40, 9), false);
    held tensors = hold_tensor(GVN_FLOAT32, 3, 9, 4, false, false);
    gvn_error error;
    for (int on_device = 0; on_device < 2; on_device++) {
        fill(&samples.array, 1, 0);
        set(&samples.array, (2 * 40 + 37) * 9, NAN);
        set(&samples.array, (2 * 40 + 21) * 9 + 8, on_device ? NAN : -INFINITY);
        gvn_array input = show(&samples, on_device ? *state : NULL);
        ASSERT_FAILS(gvn_moments(*state, &input, NULL, &tensors.array, &error), GVN_ERROR_INPUT,
                     "block 2, sample 21, variable 8 is NaN or infinite");
        fill(&samples.array, 1, 0);
        set(&samples.array, 4, 1e20);
        input = show(&samples, on_device ? *state : NULL);
        ASSERT_FAILS(gvn_moments(*state, &input, NULL, &tensors.array, &error), GVN_ERROR_INPUT,
                     "variable 4 is too large for moments of order 4 in float32");
    }
    release(&samples);
    release(&tensors);
}

static void bad_values_are_placed_in_wide_rows(void **state) {
    held samples = hold(GVN_FLOAT64, SHAPE(11, 259), false);
    held tensor = hold_tensor(GVN_FLOAT32, 0, 259, 2, false, false);
    const gvn_moments_options options = options_for(2, GVN_MOMENT_CENTRAL, GVN_ROUTE_AUTO);
    gvn_error error;
    fill(&samples.array, 1, 0);
    set(&samples.array, 9 * 259 + 257, NAN);
    ASSERT_FAILS(gvn_moments(*state, &samples.array, &options, &tensor.array, &error),
                 GVN_ERROR_INPUT, "sample 9, variable 257 is NaN or infinite");
    for (int sign = -1; sign <= 1; sign += 2) {
        set(&samples.array, 9 * 259 + 257, sign * 1e30);
        ASSERT_FAILS(gvn_moments(*state, &samples.array, &options, &tensor.array, &error),
                     GVN_ERROR_INPUT, "variable 257 is too large");
    }
    release(&samples);
    release(&tensor);
}

static gvn_context *open_limited(gvn_context *like, int threads, size_t memory_limit) {
    gvn_context_options options = GVN_CONTEXT_OPTIONS_INIT;
    options.threads = threads;
    options.memory_limit = memory_limit;
    return test_open(test_device_info(like).name, &options);
}

/* The limit leaves room for fewer pieces than a block has, or on a slow device for one block. */
static void memory_and_threads_change_no_bit(void **state) {
    bool slow = test_is_slow_device(*state);
    int64_t variables = is_cpu(*state) ? 30 : 4;
    held samples = hold(GVN_FLOAT32, SHAPE(2, slow ? 40 : 9000, variables), false), tensors[3];
    fill(&samples.array, 1, 0);
    gvn_error error;
    size_t panel = test_capabilities(*state)->cache_bytes[1] / 2;
    size_t limit = is_cpu(*state) ? panel + 1300000 : slow ? 7000 : 300000;
    for (int i = 0; i < 3; i++) {
        gvn_context *context = open_limited(*state, i == 1 ? 3 : 1, i == 2 ? limit : 0);
        tensors[i] = hold_tensor(GVN_FLOAT64, 2, variables, 4, false, false);
        ASSERT_OK(gvn_moments(context, &samples.array, NULL, &tensors[i].array, &error));
        assert_memory_equal(tensors[i].array.data, tensors[0].array.data, tensors[0].bytes);
        gvn_context_close(context);
    }
    for (int i = 0; i < 3; i++)
        release(&tensors[i]);
    release(&samples);
}

/* Three threads share the rows of each piece, and the limit leaves room for only one thread. */
static void a_wide_covariance_repeats(void **state) {
    held samples = hold(GVN_FLOAT64, SHAPE(1, 4200, 130), false), tensors[3];
    const gvn_moments_options options = options_for(2, GVN_MOMENT_CENTRAL, GVN_ROUTE_AUTO);
    fill(&samples.array, 1, 0);
    gvn_error error;
    for (int i = 0; i < 3; i++) {
        gvn_context *context = open_limited(*state, i ? 3 : 1, i == 2 ? 650000 : 0);
        tensors[i] = hold_tensor(GVN_FLOAT64, 1, 130, 2, false, false);
        ASSERT_OK(gvn_moments(context, &samples.array, &options, &tensors[i].array, &error));
        assert_memory_equal(tensors[i].array.data, tensors[0].array.data, tensors[0].bytes);
        gvn_context_close(context);
    }
    for (int i = 0; i < 3; i++)
        release(&tensors[i]);
    release(&samples);
}

/* The sums take two thirds of the limit, and one thread's scratch a quarter. */
static void threads_leave_room_for_the_sums(void **state) {
    gvn_context *context = open_limited(*state, 3, 950000);
    check_moments(context, SHAPE(1, 64, 400), options_for(2, GVN_MOMENT_CENTRAL, GVN_ROUTE_AUTO),
                  0);
    gvn_context_close(context);
}

static void check_product(gvn_context *context, int count, int64_t columns, unsigned form) {
    gvn_type type = form & 1 ? GVN_FLOAT32 : GVN_FLOAT64;
    const int64_t rows[] = {3, 5, 1, 2}, all_rows = count == 4 ? 30 : 15;
    held factors[4], product = hold(type, SHAPE(all_rows, columns), form & 2);
    gvn_array views[4], output = show(&product, form & 4 ? context : NULL);
    for (int i = 0; i < count; i++) {
        factors[i] = hold(type, SHAPE(rows[i], columns), ((form >> 1) + i * (form >> 3)) & 1);
        fill(&factors[i].array, (uint64_t)i, 0);
        views[i] = show(&factors[i], ((form >> 2) + i) & 1 ? context : NULL);
    }
    gvn_error error;
    ASSERT_OK(gvn_khatri_rao(context, views, count, &output, &error));
    bring_back(&product);
    for (int64_t place = 0; place < all_rows * columns; place++) {
        double expected = 1;
        for (int64_t i = count - 1, row = place / columns; i >= 0; row /= rows[i--])
            expected *= get(&factors[i].array, row % rows[i] * columns + place % columns);
        ASSERT_CLOSE(get(&product.array, place), expected, type == GVN_FLOAT32 ? 3e-7 : 1e-15);
    }
    for (int i = 0; i < count; i++)
        release(&factors[i]);
    release(&product);
}

static void khatri_rao_products(void **state) {
    for (unsigned form = 0; form < 16; form++)
        check_product(*state, 2 + form % 3, form % 5 == 0 ? 1 : 19, form);
    /* A product for the host then leaves a GPU in blocks of rows. */
    for (unsigned form = 0; form <= 2; form += 2) {
        gvn_context *context = open_limited(*state, 1, 2600);
        check_product(context, 2, 19, form);
        gvn_context_close(context);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_order_and_kind),
        cmocka_unit_test(shapes_straddle_tiles_chunks_and_pieces),
        cmocka_unit_test(both_routes_agree),
        cmocka_unit_test(offsets_and_constants_cost_nothing),
        cmocka_unit_test(bad_values_are_placed),
        cmocka_unit_test(bad_values_are_placed_in_wide_rows),
        cmocka_unit_test(memory_and_threads_change_no_bit),
        cmocka_unit_test(khatri_rao_products),
    };
    const struct CMUnitTest on_the_cpu[] = {cmocka_unit_test(wide_covariances),
                                            cmocka_unit_test(a_wide_covariance_repeats),
                                            cmocka_unit_test(threads_leave_room_for_the_sums)};
    return TEST_ON_DEVICES(tests, TEST_EVERY_DEVICE) + TEST_ON_DEVICES(on_the_cpu, TEST_CPU);
}
