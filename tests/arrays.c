/* The checks of array views that every operation shares. */
#include "base/array.h"
#include "tests/support/support.h"

static double memory[4096];

static bool elements_collide(const gvn_array *matrix) {
    bool taken[256] = {false};
    for (int64_t row = 0; row < matrix->shape[0]; row++)
        for (int64_t column = 0; column < matrix->shape[1]; column++) {
            bool *place = &taken[128 + row * matrix->strides[0] + column * matrix->strides[1]];
            if (*place)
                return true;
            *place = true;
        }
    return false;
}

static void an_output_is_refused_just_when_its_elements_collide(void **state) {
    for (int shape = 0; shape < 5 * 5; shape++)
        for (int strides = 0; strides < 15 * 15; strides++) {
            gvn_array matrix = gvn_matrix(memory + 128, GVN_FLOAT64, shape / 5, shape % 5);
            matrix.strides[0] = strides / 15 - 7;
            matrix.strides[1] = strides % 15 - 7;
            assert_int_equal(gvn_array_require(&matrix, "it", 2, NULL, GVN_WRITTEN, NULL) != GVN_OK,
                             elements_collide(&matrix));
            assert_int_equal(gvn_array_check(&matrix, "it", 2, NULL, NULL), GVN_OK);
        }
}

static void a_wrong_type_is_named(void **state) {
    gvn_error error;
    const gvn_array reals = gvn_vector(memory, GVN_FLOAT32, 3);
    const gvn_array integers = gvn_vector(memory, GVN_INT64, 3);
    ASSERT_FAILS(gvn_array_require(&reals, "x", 1, NULL, GVN_INTEGERS, &error), GVN_ERROR_ARGUMENT,
                 "x must be int32 or int64");
    ASSERT_FAILS(gvn_array_require(&integers, "x", 1, NULL, GVN_REALS, &error), GVN_ERROR_ARGUMENT,
                 "x must be float32 or float64");
}

static void operations_refuse_a_broadcast_or_borrowed_output(void **state) {
    gvn_context *context = test_open("cpu", NULL);
    gvn_error error;
    const gvn_array factors[] = {gvn_matrix(memory, GVN_FLOAT64, 2, 3),
                                 gvn_matrix(memory + 8, GVN_FLOAT64, 2, 3)};
    gvn_array product = gvn_matrix(memory + 8, GVN_FLOAT64, 4, 3);
    ASSERT_FAILS(gvn_khatri_rao(context, factors, 2, &product, &error), GVN_ERROR_ARGUMENT,
                 "shares memory with matrix 1");
    product.data = memory + 64;
    product.strides[0] = 0;
    ASSERT_FAILS(gvn_khatri_rao(context, factors, 2, &product, &error), GVN_ERROR_ARGUMENT,
                 "overlap");
    const gvn_array tensor = {GVN_FLOAT64, 4, {3, 3, 3, 3}, {27, 9, 1, 1}, .data = memory + 64};
    ASSERT_FAILS(gvn_moments(context, factors, NULL, &tensor, &error), GVN_ERROR_ARGUMENT,
                 "overlap");
    gvn_context_close(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_output_is_refused_just_when_its_elements_collide),
        cmocka_unit_test(a_wrong_type_is_named),
        cmocka_unit_test(operations_refuse_a_broadcast_or_borrowed_output),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
