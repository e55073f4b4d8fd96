/* Wrong calls, and empty ones, of moments, the Khatri-Rao product and the detector. */
#include "tests/refusals/refusals.h"

#include <math.h>

static void tensors(void **state) {
    gvn_moments_options options = GVN_MOMENTS_OPTIONS_INIT;
    gvn_accumulator *accumulator, *other;
#define CREATE(variables) gvn_accumulator_create(variables, &options, &other, &error)
    WITH(options.order, 1, REFUSED(CREATE(2), "order"))
    WITH(options.kind, 9, REFUSED(CREATE(2), "no kind of moment 9"))
    WITH(options.route, 9, REFUSED(CREATE(2), "no route 9"))
    REFUSED(CREATE(0), "at least one variable");
    REFUSED(gvn_accumulator_create(2, NULL, NULL, &error), "no place");
    REFUSED(gvn_accumulator_add(*state, NULL, REALS(1, 2, 0), &error), "missing");
    REFUSED(gvn_accumulator_result(NULL, REAL_VECTOR(5, 0), &error), "missing");
    assert_int_equal(gvn_accumulator_count(NULL), 0);
    ASSERT_OK(gvn_accumulator_create(2, NULL, &accumulator, &error));
    WITH(options.order, 3, ASSERT_OK(CREATE(2)))
    REFUSED(gvn_accumulator_merge(accumulator, other, &error), "order");
    REFUSED(gvn_accumulator_merge(accumulator, NULL, &error), "two");
    gvn_accumulator_release(accumulator);
    gvn_accumulator_release(other);
    assert_true(gvn_packed_size(3, 1) == -1 && gvn_packed_size(3, 5) == -1);
    assert_int_equal(gvn_packed_size(-1, 4), -1);
    gvn_array no_blocks = {GVN_FLOAT64, 3, {0, 4, 2}, .strides = {8, 2, 1}};
    ASSERT_OK(gvn_moments(*state, &no_blocks, NULL, REALS(0, 5, 0), &error));
}

static void products(void **state) {
    gvn_array factors[] = {*REALS(2, 1, 1, 2), *REALS(2, 1, 3, 4)}, *product = REALS(4, 1, 0);
#define MULTIPLY gvn_khatri_rao(*state, factors, 2, product, &error)
    REFUSED(gvn_khatri_rao(*state, NULL, 2, product, &error), "two");
    WITH(factors[1].type, GVN_FLOAT32, REFUSED(MULTIPLY, "matrix 1 and the product differ in type"))
    factors[0].shape[0] = factors[1].shape[0] = INT64_C(1) << 32;
    factors[0].strides[0] = factors[1].strides[0] = 0;
    REFUSED(MULTIPLY, "over 2^63 rows");
    factors[0].shape[0] = product->shape[0] = 0;
    ASSERT_OK(MULTIPLY);
}

static void detectors(void **state) {
    gvn_detector_options options = GVN_DETECTOR_OPTIONS_INIT;
    gvn_detector *detector;
    double floor = 1;
#define OPEN gvn_detector_create(&options, &detector, &error)
    options.block[0] = 2;
    REFUSED(gvn_detector_create(&options, NULL, &error), "no place");
    WITH(options.block[2], 2, REFUSED(OPEN, "block"))
    WITH(options.threshold, -0.1, REFUSED(OPEN, "threshold"))
    WITH(options.threshold, 1.1, REFUSED(OPEN, "threshold"))
    WITH(options.floor_count, -1, REFUSED(OPEN, "given together"))
    options.floors = &floor;
    REFUSED(OPEN, "given together");
    options.floor_count = 1;
    WITH(floor, NAN, REFUSED(OPEN, "noise floor"))
    WITH(floor, -1, REFUSED(OPEN, "noise floor"))
    ASSERT_OK(OPEN);
    const gvn_scores *scores;
    REFUSED(gvn_detector_update(*state, NULL, REALS(4, 1, 0), &scores, &error), "missing");
    REFUSED(gvn_detector_update(*state, detector, REALS(4, 1, 0), NULL, &error), "missing");
    BAD_INPUT(gvn_detector_update(*state, detector, REALS(0, 1, 0), &scores, &error),
              "axis 0 of the field is empty");
    char bytes[8] = {0};
    REFUSED(gvn_detector_save(detector, NULL, 8, &error), "missing");
    REFUSED(gvn_detector_save(detector, bytes, 8, &error), "bytes, not 8");
    REFUSED(gvn_detector_restore(bytes, 8, NULL, &error), "no place");
    assert_int_equal(gvn_detector_state_size(NULL), 0);
    gvn_detector_release(detector);
    BAD_INPUT(gvn_detector_restore(bytes, 4, &detector, &error), "state");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(tensors), cmocka_unit_test(products),
                                       cmocka_unit_test(detectors)};
    return RUN_ON_THE_CPU(tests);
}
