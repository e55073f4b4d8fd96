/* The matrix product on the CPU, and Gravane's own kernel on every other device. */
#include "tests/linalg/trial.h"

#include <stdlib.h>
#include <string.h>

static void every_layout(void **state) {
    check_layouts(*state, GVN_FLOAT32, SCATTERED);
}

static void shapes_around_the_tiles(void **state) {
    static const int shapes[][3] = {{1, 1, 1}, {1, 9, 4}, {9, 1, 4},    {9, 4, 1},    {0, 3, 2},
                                    {3, 0, 2}, {3, 4, 0}, {16, 32, 16}, {17, 33, 17}, {65, 63, 15}};
    gvn_type wide = test_device_info(*state).float64 ? GVN_FLOAT64 : GVN_FLOAT32;
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        const int *shape = shapes[i];
        check_product(*state, (trial){GVN_FLOAT32, shape[0], shape[1], shape[2], .beta = 0});
        check_product(*state, (trial){wide,
                                      shape[0],
                                      shape[1],
                                      shape[2],
                                      3,
                                      {BY_COLUMNS, PADDED, BY_COLUMNS},
                                      {i % 2, true, false}});
    }
}

/* In new contexts: Oclgrind misreports a buffer that takes the place of a smaller one. */
static void a_low_limit_cuts_all_three_axes(void **state) {
    gvn_device_info device = test_device_info(*state);
    gvn_context_options options = GVN_CONTEXT_OPTIONS_INIT;
    options.memory_limit = 6500;
    for (layout form = 0; form < LAYOUTS; form++) {
        void *context = test_open(device.name, &options);
        test_hide_the_vendors_gemm(&context);
        check_product(context, (trial){GVN_FLOAT32, 35, 41, 37, form % 2,
                                       .layouts = {SCATTERED, form, SCATTERED - form}});
        assert_in_range(gvn_context_report(context).peak_memory, 1, options.memory_limit);
        gvn_context_close(context);
    }
}

static void wrong_calls_are_refused(void **state) {
    float values[18] = {0};
    gvn_array a = gvn_matrix(values, GVN_FLOAT32, 2, 3), b = gvn_matrix(values, GVN_FLOAT32, 3, 2);
    gvn_array c = gvn_matrix(values + 6, GVN_FLOAT32, 2, 2), wrong = c;
    gvn_error error;
#define REFUSED(a, b, c, words)                                                                    \
    ASSERT_FAILS(gvn_matrix_multiply(*state, 1, a, b, 0, c, &error), GVN_ERROR_ARGUMENT, words)
    REFUSED(&a, &a, &c, "axis 0 of b has 2 elements, and needs 3");
    REFUSED(&a, &b, NULL, "c is missing");
    REFUSED(&c, &c, &c, "must not share memory");
    wrong.type = GVN_FLOAT64;
    REFUSED(&a, &b, &wrong, "all float32 or all float64");
    wrong = c;
    wrong.strides[0] = 1;
    REFUSED(&a, &b, &wrong, "overlap");
    wrong = gvn_matrix(NULL, GVN_FLOAT32, 2, 2);
    ASSERT_OK(gvn_buffer_create(*state, 16, &wrong.buffer, &error));
    wrong.offset = 4;
    REFUSED(&a, &b, &wrong, "c reaches outside its buffer of 16 bytes");
    wrong.strides[0] = -2;
    REFUSED(&a, &b, &wrong, "c reaches outside its buffer");
    wrong.offset = 2;
    REFUSED(&a, &b, &wrong, "not a multiple");
    gvn_buffer_release(wrong.buffer);
}

static void the_bits_do_not_depend_on_the_threads(void **state) {
    enum {
        SIDE = 401,
        COUNT = SIDE * SIDE
    };
    float *values = malloc(3 * COUNT * sizeof *values);
    assert_non_null(values);
    for (int i = 0; i < COUNT; i++)
        values[i] = 1.0f / (float)(1 + i % 977);
    gvn_array a = gvn_matrix(values, GVN_FLOAT32, SIDE, SIDE);
    /* With its columns contiguous, `a` goes to the BLAS on every instruction set. */
    for (int run = 0; run < 6; run++) {
        gvn_context_options options = GVN_CONTEXT_OPTIONS_INIT;
        options.threads = (int[]){1, 3, 8}[run % 3];
        a.strides[run / 3] = SIDE;
        a.strides[1 - run / 3] = 1;
        float *result = values + (run % 3 ? 2 : 1) * COUNT;
        memcpy(result, values, COUNT * sizeof *values);
        gvn_array c = gvn_matrix(result, GVN_FLOAT32, SIDE, SIDE);
        gvn_error error;
        ASSERT_OK(gvn_context_configure(*state, &options, &error));
        ASSERT_OK(gvn_matrix_multiply(*state, 0.3, &a, &a, 0.7, &c, &error));
        assert_memory_equal(result, values + COUNT, COUNT * sizeof *values);
    }
    free(values);
    check_product(
        *state, (trial){GVN_FLOAT64, 390, 801, 3, 1, .layouts = {BY_COLUMNS, BY_COLUMNS, PADDED}});
    check_product(*state,
                  (trial){GVN_FLOAT32, 801, 390, 3, 0, .layouts = {BY_ROWS, PADDED, SCATTERED}});
}

/* With AVX2 these are Gravane's own: rows, columns and depths that end within a tile or block. */
static void large_products_end_anywhere(void **state) {
    static const trial trials[] = {
        {GVN_FLOAT32, 67, 497, 33, 0, .layouts = {BY_ROWS, BY_ROWS, BY_ROWS}},
        {GVN_FLOAT64, 131, 253, 385, 2, .layouts = {PADDED, PADDED, PADDED}},
        {GVN_FLOAT32, 389, 85, 391, 0, .layouts = {PADDED, BY_COLUMNS, PADDED}},
        {GVN_FLOAT64, 4099, 9, 32, 1, .layouts = {BY_ROWS, BY_COLUMNS, BY_ROWS}},
        {GVN_FLOAT32, 11, 3001, 40, 3, .layouts = {BY_COLUMNS, BY_COLUMNS, BY_COLUMNS}},
        {GVN_FLOAT64, 64, 2203, 70, 0, .layouts = {SCATTERED, BY_ROWS, PADDED}},
        {GVN_FLOAT32, 4096, 8, 8, 0, .layouts = {BY_ROWS, BY_ROWS, BY_ROWS}}, /* The least work. */
        {GVN_FLOAT64, 387, 85, 9, 1, .layouts = {PADDED, BY_COLUMNS, PADDED}},
    };
    for (size_t i = 0; i < sizeof trials / sizeof *trials; i++)
        check_product(*state, trials[i]);
}

static void a_deep_product_is_cut_into_slabs(void **state) {
    enum {
        SIDE = 3,
        DEPTH = 9001
    };
    static float values[SIDE * DEPTH];
    float results[2][SIDE * SIDE];
    for (int i = 0; i < SIDE * DEPTH; i++)
        values[i] = 1.0f / (float)(1 + i % 977);
    gvn_array a = gvn_matrix(values, GVN_FLOAT32, SIDE, DEPTH);
    gvn_array b = gvn_matrix(values, GVN_FLOAT32, DEPTH, SIDE);
    for (int run = 0; run < 2; run++) {
        gvn_context_options options = GVN_CONTEXT_OPTIONS_INIT;
        options.threads = 2 * run + 1;
        gvn_array c = gvn_matrix(results[run], GVN_FLOAT32, SIDE, SIDE);
        gvn_error error;
        ASSERT_OK(gvn_context_configure(*state, &options, &error));
        ASSERT_OK(gvn_matrix_multiply(*state, 1, &a, &b, 0, &c, &error));
    }
    assert_memory_equal(results[0], results[1], sizeof results[0]);
    check_product(*state,
                  (trial){GVN_FLOAT64, 5, 7, DEPTH, 1, .layouts = {BY_COLUMNS, BY_ROWS, PADDED}});
    check_product(*state,
                  (trial){GVN_FLOAT32, 130, 3, DEPTH, 0, .layouts = {PADDED, BY_COLUMNS, BY_ROWS}});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(every_layout, test_hide_the_vendors_gemm),
        cmocka_unit_test_setup(shapes_around_the_tiles, test_hide_the_vendors_gemm),
        cmocka_unit_test(a_low_limit_cuts_all_three_axes),
        cmocka_unit_test_setup(wrong_calls_are_refused, test_hide_the_vendors_gemm),
    };
    const struct CMUnitTest on_the_cpu[] = {cmocka_unit_test(the_bits_do_not_depend_on_the_threads),
                                            cmocka_unit_test(large_products_end_anywhere),
                                            cmocka_unit_test(a_deep_product_is_cut_into_slabs)};
    return TEST_ON_DEVICES(tests, TEST_EVERY_DEVICE) + TEST_ON_DEVICES(on_the_cpu, TEST_CPU);
}
