/* Where the sources' rows would not stay in a GPU's cache, a launch takes some columns at a time.
 */
#include "tests/support/support.h"

enum {
    SOURCES = 40000,
    FEATURES = 256,
};

static void every_slab_is_summed(void **state) {
    static const int32_t ends[2][3] = {{0, SOURCES - 1, 7}, {1, 1, 0}};
    float given[3][FEATURES], sums[2][FEATURES];
    gvn_array rows = gvn_matrix(NULL, GVN_FLOAT32, SOURCES, FEATURES);
    gvn_error error;
    ASSERT_OK(gvn_buffer_create(*state, SOURCES * sizeof given[0], &rows.buffer, &error));
    for (int edge = 0; edge < 3; edge++) {
        for (int column = 0; column < FEATURES; column++)
            given[edge][column] = (float)(3 * column + edge);
        ASSERT_OK(gvn_buffer_write(rows.buffer, (size_t)ends[0][edge] * sizeof given[0],
                                   given[edge], sizeof given[0], &error));
    }
    const gvn_array edges = gvn_matrix(ends, GVN_INT32, 2, 3);
    const gvn_array out = gvn_matrix(sums, GVN_FLOAT32, 2, FEATURES);
    gvn_plan *plan;
    ASSERT_OK(gvn_plan_create(*state, &edges, SOURCES, 2, NULL, &plan, &error));
    ASSERT_OK(gvn_aggregate(plan, GVN_REDUCE_SUM, &rows, NULL, &out, NULL, &error));
    gvn_plan_release(plan);
    gvn_buffer_release(rows.buffer);
    for (int column = 0; column < FEATURES; column++) {
        assert_true(sums[0][column] == given[2][column]);
        assert_true(sums[1][column] == given[0][column] + given[1][column]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_slab_is_summed)};
    return TEST_ON_DEVICES(tests, TEST_DRIVERS | TEST_SIMULATOR);
}
