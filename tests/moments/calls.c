/* Accumulators, principal vectors, and wrong calls. */
#include "tests/moments/reference.h"

#include <math.h>

static gvn_array rows_of(const held *samples, int64_t begin, int64_t end) {
    return gvn_matrix(slice(&samples->array, begin).data, GVN_FLOAT64, end - begin,
                      samples->array.shape[1]);
}

static void pieces_add_up_and_merge(void **state) {
    const int64_t cuts[] = {0, 1, 1, 40, 42, 90};
    held samples = hold(GVN_FLOAT64, SHAPE(90, 5), false);
    gvn_error error;
    for (int i = 0; i < 18; i++) {
        gvn_moments_options options = {sizeof options, 2 + i % 3, i / 3 % 3, GVN_ROUTE_AUTO};
        fill(&samples.array, (uint64_t)i, i < 9 ? 0 : 1e9);
        gvn_accumulator *parts[3];
        for (int part = 0; part < 3; part++)
            ASSERT_OK(gvn_accumulator_create(5, &options, &parts[part], &error));
        for (int cut = 0; cut < 5; cut++) {
            gvn_array piece = rows_of(&samples, cuts[cut], cuts[cut + 1]);
            ASSERT_OK(gvn_accumulator_add(*state, parts[1 + cut % 2], &piece, &error));
        }
        ASSERT_OK(gvn_accumulator_merge(parts[1], parts[0], &error));
        ASSERT_OK(gvn_accumulator_merge(parts[0], parts[1], &error));
        ASSERT_OK(gvn_accumulator_merge(parts[0], parts[2], &error));
        assert_int_equal(gvn_accumulator_count(parts[0]), 90);
        held tensor = hold_tensor(GVN_FLOAT64, 0, 5, options.order, i % 2, false);
        ASSERT_OK(gvn_accumulator_result(parts[0], &tensor.array, &error));
        assert_tensor(&samples.array, &options, &tensor.array);
        release(&tensor);
        for (int part = 0; part < 3; part++)
            gvn_accumulator_release(parts[part]);
    }
    release(&samples);
}

static void a_bad_piece_leaves_the_accumulator_whole(void **state) {
    held samples = hold(GVN_FLOAT64, SHAPE(20, 2), false);
    held tensor = hold_tensor(GVN_FLOAT64, 0, 2, 4, false, false);
    fill(&samples.array, 1, 0);
    gvn_array good = rows_of(&samples, 0, 12), bad = rows_of(&samples, 12, 20);
    gvn_accumulator *sums, *other;
    gvn_error error;
    ASSERT_OK(gvn_accumulator_create(2, NULL, &sums, &error));
    ASSERT_OK(gvn_accumulator_create(3, NULL, &other, &error));
    ASSERT_FAILS(gvn_accumulator_result(sums, &tensor.array, &error), GVN_ERROR_INPUT,
                 "no samples");
    ASSERT_OK(gvn_accumulator_add(*state, sums, &good, &error));
    set(&samples.array, 31, INFINITY);
    ASSERT_FAILS(gvn_accumulator_add(*state, sums, &bad, &error), GVN_ERROR_INPUT,
                 "sample 15, variable 1");
    set(&samples.array, 31, 1e90);
    ASSERT_FAILS(gvn_accumulator_add(*state, sums, &bad, &error), GVN_ERROR_INPUT, "too large");
    ASSERT_FAILS(gvn_accumulator_add(*state, other, &good, &error), GVN_ERROR_ARGUMENT, "needs 3");
    ASSERT_FAILS(gvn_accumulator_merge(sums, other, &error), GVN_ERROR_ARGUMENT, "3 variables");
    ASSERT_FAILS(gvn_accumulator_merge(sums, sums, &error), GVN_ERROR_ARGUMENT, "different");
    ASSERT_OK(gvn_accumulator_result(sums, &tensor.array, &error));
    assert_tensor(&good, &(gvn_moments_options)GVN_MOMENTS_OPTIONS_INIT, &tensor.array);
    gvn_accumulator_release(sums);
    gvn_accumulator_release(other);
    release(&samples);
    release(&tensor);
}

/* A sum of fourth powers of orthonormal vectors has them as its principal vectors. */
static void principal_vectors_of_a_known_tensor(void **state) {
    const double axes[4][4] = {{2 / 7.0, 0, 3 / 7.0, 6 / 7.0},
                               {-3 / 7.0, 0, 6 / 7.0, -2 / 7.0},
                               {6 / 7.0, 0, 2 / 7.0, -3 / 7.0},
                               {0, 1, 0, 0}};
    const double weights[4] = {-5e200, 2e200, 1e200, 0};
    held tensor = hold_tensor(GVN_FLOAT64, 0, 4, 4, true, true);
    for (int place = 0; place < 256; place++) {
        double entry = 0;
        for (int k = 0; k < 4; k++)
            entry += weights[k] * axes[k][place & 3] * axes[k][place >> 2 & 3] *
                     axes[k][place >> 4 & 3] * axes[k][place >> 6];
        set(&tensor.array, place, entry);
    }
    double values[4], vectors[4][4], metric[4];
    gvn_array outputs[] = {gvn_vector(values, GVN_FLOAT64, 4),
                           gvn_matrix(vectors, GVN_FLOAT64, 4, 4),
                           gvn_vector(metric, GVN_FLOAT64, 4)};
    gvn_error error;
    ASSERT_OK(gvn_principal_kurtosis(&tensor.array, outputs, outputs + 1, outputs + 2, &error));
    for (int i = 0; i < 4; i++) {
        double share = 0;
        for (int k = 0; k < 4; k++) {
            ASSERT_CLOSE(vectors[i][k], axes[k][i], 1e-13);
            share += fabs(weights[k]) / 8e200 * axes[k][i] * axes[k][i];
        }
        ASSERT_CLOSE(values[i], fabs(weights[i]), 1e-13);
        ASSERT_CLOSE(metric[i], share, 1e-13);
    }
    for (int place = 0; place < 256; place++)
        set(&tensor.array, place, 0);
    ASSERT_OK(gvn_principal_kurtosis(&tensor.array, outputs, outputs + 1, outputs + 2, &error));
    assert_true(values[0] == 0 && metric[0] == 0 && vectors[0][0] == 1 && vectors[0][1] == 0);
    set(&tensor.array, 1, NAN);
    ASSERT_FAILS(gvn_principal_kurtosis(&tensor.array, outputs, NULL, NULL, &error),
                 GVN_ERROR_INPUT, "(0, 0, 0, 1)");
    release(&tensor);
}

static void wrong_calls_and_sizes_are_refused(void **state) {
    static double numbers[3000];
    gvn_error error;
    gvn_array samples = gvn_matrix(numbers, GVN_FLOAT64, 4, 3);
    gvn_array tensor = gvn_vector(numbers + 12, GVN_FLOAT64, 14);
    ASSERT_FAILS(gvn_moments(*state, &samples, NULL, &tensor, &error), GVN_ERROR_ARGUMENT,
                 "needs 15");
    ASSERT_FAILS(gvn_moments(*state, NULL, NULL, &tensor, &error), GVN_ERROR_ARGUMENT, "missing");
    gvn_moments_options options = {sizeof options, 5, GVN_MOMENT_RAW, GVN_ROUTE_AUTO};
    ASSERT_FAILS(gvn_moments(*state, &samples, &options, &tensor, &error), GVN_ERROR_ARGUMENT,
                 "not 5");
    gvn_array pair[] = {samples, gvn_matrix(numbers, GVN_FLOAT64, 3, 4)};
    ASSERT_FAILS(gvn_khatri_rao(*state, pair, 2, &samples, &error), GVN_ERROR_ARGUMENT, "matrix 1");
    ASSERT_FAILS(gvn_khatri_rao(*state, pair, 1, &samples, &error), GVN_ERROR_ARGUMENT, "two");
    tensor.shape[0] = 15;
    samples.shape[0] = 0;
    ASSERT_FAILS(gvn_moments(*state, &samples, NULL, &tensor, &error), GVN_ERROR_INPUT,
                 "no samples");

    samples = gvn_matrix(numbers, GVN_FLOAT64, 1, 3000);
    tensor.shape[0] = gvn_packed_size(3000, 4);
    ASSERT_FAILS(gvn_moments(*state, &samples, NULL, &tensor, &error), GVN_ERROR_MEMORY,
                 "3381754125750 unique entries");
    gvn_accumulator *sums;
    ASSERT_FAILS(gvn_accumulator_create(3000, NULL, &sums, &error), GVN_ERROR_MEMORY,
                 "the limit is");
    assert_int_equal(gvn_packed_size(INT64_MAX, 2), -1);
}

int main(void) {
    const struct CMUnitTest everywhere[] = {
        cmocka_unit_test(pieces_add_up_and_merge),
        cmocka_unit_test(a_bad_piece_leaves_the_accumulator_whole),
        cmocka_unit_test(wrong_calls_and_sizes_are_refused),
    };
    const struct CMUnitTest once[] = {cmocka_unit_test(principal_vectors_of_a_known_tensor)};
    return TEST_ON_DEVICES(everywhere, TEST_CPU | TEST_DRIVERS) +
           cmocka_run_group_tests(once, NULL, NULL);
}
