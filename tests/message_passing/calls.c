/* The operators as callers meet them: odd arrays and values, mistakes, threads and cancellation. */
#include "tests/message_passing/reference.h"

#include "base/memory.h"
#include "tests/support/support.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define FLOATS(rows, columns, ...)                                                                 \
    ((const gvn_array[]){                                                                          \
        gvn_matrix((float[(rows) *(columns)]){__VA_ARGS__}, GVN_FLOAT32, rows, columns)})

/* Target 0 hears from 1 and 2, target 1 from itself twice, and target 2 from nobody. */
static const int32_t ends[2][4] = {{1, 1, 2, 1}, {0, 1, 0, 1}};

static gvn_plan *small_plan(gvn_context *context) {
    gvn_error error;
    gvn_plan *plan;
    gvn_array edges = gvn_matrix(ends, GVN_INT32, 2, 4);
    ASSERT_OK(gvn_plan_create(context, &edges, 3, 3, NULL, &plan, &error));
    return plan;
}

static gvn_array on_device(gvn_context *context, gvn_array array, size_t bytes) {
    gvn_error error;
    ASSERT_OK(gvn_buffer_create(context, bytes, &array.buffer, &error));
    ASSERT_OK(gvn_buffer_write(array.buffer, 0, array.data, bytes, &error));
    array.data = NULL;
    return array;
}

static void bad_edges(void **state) {
    gvn_error error;
    gvn_plan *plan;
    /* A list of pairs, which is the transpose. Cut to 32 bits, the third edge would pass. */
    const int64_t pairs[4][2] = {{0, 1}, {2, 0}, {1, 1LL << 32}, {-1, 0}};
    gvn_array edges = {GVN_INT64, 2, {2, 4}, {1, 2}, .data = (void *)pairs};
    gvn_array resident = on_device(*state, edges, sizeof pairs);
    for (int i = 0; i < 2; i++) {
        const gvn_array *given = i ? &resident : &edges;
        ASSERT_FAILS(gvn_plan_create(*state, given, 3, 2, NULL, &plan, &error), GVN_ERROR_INPUT,
                     "edge 2 goes from 1 to 4294967296, and there are 2 targets");
        ASSERT_FAILS(gvn_plan_create(*state, given, 2, 2, NULL, &plan, &error), GVN_ERROR_INPUT,
                     "edge 1 goes from 2 to 0, and there are 2 sources");
        gvn_array index = *given;
        index.rank = 1;
        index.shape[0] = 4;
        index.strides[0] = 2;
        ASSERT_FAILS(gvn_plan_from_index(*state, &index, 3, &plan, &error), GVN_ERROR_INPUT,
                     "entry 3 of the index is -1");
        assert_null(plan);
    }
    gvn_buffer_release(resident.buffer);
    ASSERT_FAILS(gvn_plan_create(*state, FLOATS(2, 1, 0), 3, 3, NULL, &plan, &error),
                 GVN_ERROR_ARGUMENT, "must be int32 or int64");
    ASSERT_FAILS(gvn_plan_create(*state, &edges, 1LL << 31, 3, NULL, &plan, &error),
                 GVN_ERROR_ARGUMENT, "the number of sources is 2147483648");
    gvn_plan_options options = {sizeof options, .self_loops = true};
    ASSERT_FAILS(gvn_plan_create(*state, &edges, 3, 4, &options, &plan, &error), GVN_ERROR_ARGUMENT,
                 "self loops need one set of nodes");
}

static void bad_arrays(void **state) {
    gvn_error error;
    gvn_plan *plan = small_plan(*state);
    const gvn_array *x = FLOATS(3, 4, 0), *out = FLOATS(3, 4, 0), *scores = FLOATS(3, 3, 0);
    const gvn_array numbers = gvn_matrix((int32_t[12]){0}, GVN_INT32, 3, 4);
    const gvn_status wrong = GVN_ERROR_ARGUMENT;
    const gvn_reduction sum = GVN_REDUCE_SUM;
    ASSERT_FAILS(gvn_aggregate(NULL, sum, x, NULL, out, NULL, &error), wrong, "plan is missing");
    ASSERT_FAILS(gvn_aggregate(plan, 9, x, NULL, out, NULL, &error), wrong, "no reduction 9");
    ASSERT_FAILS(gvn_scatter(plan, sum, x, NULL, out, NULL, &error), wrong,
                 "axis 0 of `values` has 3 elements, and needs 4");
    ASSERT_FAILS(gvn_aggregate(plan, sum, x, NULL, scores, NULL, &error), wrong, "axis 1 of `out`");
    ASSERT_FAILS(gvn_aggregate(plan, sum, x, FLOATS(4, 3, 0), out, NULL, &error), wrong, "3 heads");
    ASSERT_FAILS(gvn_aggregate(plan, sum, &numbers, NULL, out, NULL, &error), wrong, "float32 or");
    ASSERT_FAILS(gvn_aggregate(plan, sum, x, NULL, out, &numbers, &error), wrong,
                 "only min and max");
    ASSERT_FAILS(gvn_aggregate(plan, sum, x, NULL, x, NULL, &error), wrong, "shares memory");
    ASSERT_FAILS(gvn_aggregate_backward(plan, GVN_REDUCE_MAX, x, NULL, NULL, x, out, NULL, &error),
                 wrong, "`out` is missing");
    ASSERT_FAILS(gvn_gather(plan, 2, x, FLOATS(4, 4, 0), &error), wrong, "no end 2");
    ASSERT_FAILS(gvn_edge_apply(plan, GVN_EDGE_DOT, x, x, FLOATS(4, 3, 0), &error), wrong,
                 "3 heads");
    ASSERT_FAILS(gvn_attend(plan, NULL, x, scores, scores, out, NULL, NULL, &error), wrong,
                 "3 heads");
    gvn_attention_options options = {sizeof options, .dropout = NAN};
    ASSERT_FAILS(gvn_attend(plan, &options, x, x, x, out, NULL, NULL, &error), wrong, "dropout");
    gvn_plan_release(plan);
}

static void strides_and_float64(void **state) {
    gvn_error error;
    gvn_plan *plan = small_plan(*state);
    const double columns[2][3] = {{1, 2, 3}, {6, 5, 4}}, one = 1;
    double out[3][3] = {{0, 0, 7}};
    float gradient[3][2];
    gvn_array x = {GVN_FLOAT64, 2, {3, 2}, {1, 3}, .data = (void *)columns};
    gvn_array result = {GVN_FLOAT64, 2, {3, 2}, {3, 1}, .data = out};
    gvn_array flow = {GVN_FLOAT64, 2, {3, 2}, {0, 0}, .data = (void *)&one};
    gvn_array reversed = {GVN_FLOAT32, 2, {3, 2}, {-2, 1}, .data = gradient[2]};
    gvn_array weights = gvn_vector((const float[]){1, 2, 3, 4}, GVN_FLOAT32, 4);
    ASSERT_OK(gvn_aggregate(plan, GVN_REDUCE_SUM, &x, &weights, &result, NULL, &error));
    assert_memory_equal(out, ((const double[]){11, 17, 7, 12, 30, 0, 0, 0, 0}), sizeof out);
    ASSERT_OK(gvn_aggregate_backward(plan, GVN_REDUCE_SUM, NULL, &weights, NULL, &flow, &reversed,
                                     NULL, &error));
    assert_memory_equal(gradient, ((const float[]){3, 3, 7, 7, 0, 0}), sizeof gradient);
    gvn_plan_release(plan);
}

static void values_that_are_not_finite(void **state) {
    gvn_error error;
    gvn_plan *plan = small_plan(*state);
    const gvn_array *x = FLOATS(3, 3, 0, 0, 0, NAN, 1, -INFINITY, 5, NAN, -INFINITY);
    const gvn_array *result = FLOATS(3, 3, 0), *shares = FLOATS(4, 1, 0);
    int32_t arg[9];
    const gvn_array args = gvn_matrix(arg, GVN_INT32, 3, 3);
    const float *out = result->data, *share = shares->data;
    for (int i = 0; i < 4; i++) {
        ASSERT_OK(gvn_aggregate(plan, i < 2 ? GVN_REDUCE_MIN : GVN_REDUCE_MAX, x, NULL, result,
                                i % 2 ? &args : NULL, &error));
        assert_true(isnan(out[0]) && isnan(out[1]) && out[2] == -INFINITY && out[8] == 0);
    }
    assert_memory_equal(arg, ((const int32_t[]){0, 2, 0, 1, 1, 1, 4, 4, 4}), sizeof arg);
    ASSERT_OK(
        gvn_segment_softmax(plan, FLOATS(4, 1, -INFINITY, 3e38F, -3e38F, 3e38F), shares, &error));
    assert_true(share[0] == 0 && share[1] == 0.5 && share[2] == 1);
    ASSERT_OK(gvn_attend(plan, NULL, FLOATS(3, 3, 0, 0, 0, 1, 1, 1, 2, 2, 2),
                         FLOATS(3, 1, 0, 500, 900), FLOATS(3, 1, 0, -1e4F, 0), result, NULL, shares,
                         &error));
    assert_true(out[0] == 2 && out[3] == 1 && out[6] == 0 && share[0] == 0 && share[2] == 1);
    gvn_plan_release(plan);
}

static void mini_batch(void **state) {
    gvn_error error;
    const gvn_array graphs[] = {gvn_matrix(ends, GVN_INT32, 2, 4),
                                gvn_matrix(NULL, GVN_INT64, 2, 0),
                                gvn_matrix((const int64_t[]){1, 0}, GVN_INT64, 2, 1)};
    int64_t joined[2][5];
    int32_t batch[5], starts[4], origins[8];
    gvn_array edges = gvn_matrix(joined, GVN_INT64, 2, 5), index = gvn_vector(batch, GVN_INT32, 5);
    gvn_array first = gvn_vector(starts, GVN_INT32, 4), given = gvn_vector(origins, GVN_INT32, 8);
    ASSERT_FAILS(
        gvn_disjoint_union(3, graphs, (const int64_t[]){3, 1, 1}, &edges, NULL, NULL, &error),
        GVN_ERROR_INPUT, "graph 2: edge 0 goes from 1 to 0");
    ASSERT_OK(
        gvn_disjoint_union(3, graphs, (const int64_t[]){3, 0, 2}, &edges, &index, &first, &error));
    assert_memory_equal(joined, ((const int64_t[]){1, 1, 2, 1, 4, 0, 1, 0, 1, 3}), sizeof joined);
    assert_memory_equal(starts, ((const int32_t[]){0, 3, 3, 5}), sizeof starts);
    gvn_plan *plan;
    gvn_array resident = on_device(*state, edges, sizeof joined);
    gvn_plan_options options = {sizeof options, .self_loops = true};
    ASSERT_OK(gvn_plan_create(*state, &resident, 5, 5, &options, &plan, &error));
    gvn_buffer_release(resident.buffer);
    ASSERT_OK(gvn_plan_edges(plan, NULL, &given, &error));
    assert_memory_equal(origins, ((const int32_t[]){0, 2, 4, -1, 3, -1, -1, -1}), sizeof origins);
    gvn_plan_release(plan);
    resident = on_device(*state, index, sizeof batch);
    ASSERT_OK(gvn_plan_from_index(*state, &resident, 3, &plan, &error));
    gvn_buffer_release(resident.buffer);
    const gvn_array *pooled = FLOATS(3, 1, 0), *gradient = FLOATS(5, 1, 0);
    ASSERT_OK(gvn_scatter(plan, GVN_REDUCE_MEAN, FLOATS(5, 1, 0, 0, 0, 4, 8), NULL, pooled, NULL,
                          &error));
    ASSERT_OK(gvn_aggregate_backward(plan, GVN_REDUCE_MEAN, NULL, NULL, NULL, pooled, gradient,
                                     NULL, &error));
    assert_memory_equal(gradient->data, ((const float[]){0, 0, 0, 3, 3}), 5 * sizeof(float));
    gvn_plan_release(plan);
}

/* One running sum of a million tenths would be off by a hundredth. */
static void hub(void **state) {
    gvn_error error;
    gvn_plan *plan;
    const int64_t count = test_is_slow_device(*state) ? 5000 : 1000000;
    gvn_array edges = {GVN_INT32, 2, {2, count}, {1, 0}, .data = (int32_t[]){1, 0}};
    ASSERT_OK(gvn_plan_create(*state, &edges, 2, 2, NULL, &plan, &error));
    const gvn_array *x = FLOATS(2, 1, 0, 0.1F), *out = FLOATS(2, 1, 0);
    ASSERT_OK(gvn_aggregate(plan, GVN_REDUCE_SUM, x, NULL, out, NULL, &error));
    ASSERT_CLOSE(*(float *)out->data, 0.1 * (double)count, 1e-4);
    ASSERT_OK(gvn_attend(plan, NULL, x, x, x, out, NULL, NULL, &error));
    ASSERT_CLOSE(*(float *)out->data, 0.1, 1e-4);
    gvn_plan_release(plan);
}

/* Rows lie 2^30 elements apart, in memory of which only a few pages are ever touched. */
static void offsets_past_32_bits(void **state) {
    gvn_error error;
    const int64_t stride = 1LL << 30;
    const size_t bytes = (size_t)(2 * stride + 16) * sizeof(float);
    float *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        skip();
    gvn_array x = {GVN_FLOAT32, 2, {3, 4}, {stride, 1}, .data = NULL};
    ASSERT_OK(gvn_buffer_wrap(*state, memory, bytes, &x.buffer, &error));
    gvn_array out = x, gradient = x;
    out.offset = 4 * sizeof(float);
    gradient.offset = 8 * sizeof(float);
    memory[stride] = 2;
    memory[2 * stride] = 4;
    gvn_plan *plan = small_plan(*state);
    ASSERT_OK(gvn_aggregate(plan, GVN_REDUCE_MAX, &x, NULL, &out, NULL, &error));
    ASSERT_OK(
        gvn_aggregate_backward(plan, GVN_REDUCE_MAX, &x, NULL, &out, &x, &gradient, NULL, &error));
    assert_true(memory[4] == 4 && memory[stride + 8] == 2);
    ASSERT_OK(
        gvn_attend(plan, NULL, &x, FLOATS(3, 1, 0), FLOATS(3, 1, 0), &out, NULL, NULL, &error));
    ASSERT_OK(gvn_gather_backward(plan, GVN_SOURCE, FLOATS(4, 4, [8] = 7), &gradient, &error));
    assert_true(memory[4] == 3 && memory[2 * stride + 8] == 7);
    gvn_plan_release(plan);
    gvn_buffer_release(x.buffer);
    munmap(memory, bytes);
}

static bool note_progress(void *data, const char *task, double done) {
    double *seen = data; /* The latest share, and the one at which to cancel. */
    assert_true(done >= seen[0] - 1e-12 && done <= 1);
    seen[0] = done;
    return done < seen[1];
}

/* The limit comes down on a plan that is already on the device. */
static void limits_and_cancellation(void **state) {
    gvn_error error;
    gvn_plan *plan;
    edge_problem *problem =
        problem_from((edge_recipe){EDGE_ATTEND, 0, 200, 200, 400, .width = 8, .heads = 8});
    float *results = results_of(*state, problem);
    ASSERT_OK(edge_problem_plan(*state, problem, &plan, &error));
    ASSERT_OK(edge_problem_run(*state, plan, problem, results, &error));
    double seen[] = {0, 0.5};
    gvn_context_options options = {sizeof options, .memory_limit = 6000, .progress = note_progress,
                                   .progress_data = seen};
    ASSERT_OK(gvn_context_configure(*state, &options, &error));
    ASSERT_FAILS(edge_problem_run(*state, plan, problem, results, &error), GVN_ERROR_CANCELLED,
                 "attention was cancelled");
    assert_true(seen[0] < 1);
    options.progress = NULL;
    ASSERT_OK(gvn_context_configure(*state, &options, &error));
    ASSERT_OK(edge_problem_run(*state, plan, problem, results, &error));
    assert_defined(problem, results);
    options.memory_limit = 16;
    ASSERT_OK(gvn_context_configure(*state, &options, &error));
    ASSERT_FAILS(edge_problem_run(*state, plan, problem, results, &error), GVN_ERROR_MEMORY,
                 "is needed");
    ASSERT_OK(gvn_context_configure(*state, NULL, &error));
    gvn_plan_release(plan);
    free(results);
    free(problem);
}

static void assert_same_with_caches(gvn_context *context, edge_recipe recipe, size_t own,
                                    size_t last) {
    gvn_capabilities *capabilities = test_capabilities(context), before = *capabilities;
    edge_problem *problem = problem_from(recipe);
    float *whole = results_of(context, problem);
    capabilities->cache_bytes[1] = own;
    capabilities->cache_bytes[2] = last;
    float *cramped = results_of(context, problem);
    *capabilities = before;
    assert_memory_equal(whole, cramped, (size_t)problem->result_count * sizeof(float));
    free(whole);
    free(cramped);
    free(problem);
}

/* With tiny caches, the CPU prefetches, copies slabs of columns and writes past the caches. */
static void small_caches(void **state) {
    for (int kind = GVN_REDUCE_SUM; kind <= GVN_REDUCE_MUL; kind++) {
        edge_recipe recipe = {
            EDGE_AGGREGATE,   kind, 32, 32, 7800, 2200, kind % 2 ? 176 : 168, kind < GVN_REDUCE_MIN,
            .on_device = true};
        assert_same_with_caches(*state, recipe, kind % 3 ? 100 : 5600, 5200);
    }
    for (edge_operator task = EDGE_AGGREGATE; task <= EDGE_SOFTMAX; task++)
        for (int width = 3; width <= 33; width += 30)
            assert_same_with_caches(*state, (edge_recipe){task, 1, 400, 400, 1500, .width = width},
                                    100, 1000);
}

/* Threads share out edges that are sorted already, and one row spans several of their parts. */
static void sorted_edges(void **state) {
    enum {
        EDGES = 70000,
        NODES = 3000
    };
    static int32_t index[EDGES];
    static float weights[EDGES], sums[NODES], expected[NODES];
    gvn_error error;
    gvn_plan *plan;
    memset(expected, 0, sizeof expected);
    for (int edge = 0; edge < EDGES; edge++) {
        index[edge] = 1 + (GVN_MIN(edge, 9000) + GVN_MAX(edge - 50000, 0)) / 20 * 2;
        expected[index[edge]] += weights[edge] = (float)(edge % 7);
    }
    const gvn_array given = gvn_vector(index, GVN_INT32, EDGES),
                    out = gvn_vector(sums, GVN_FLOAT32, NODES);
    const gvn_array factors = gvn_vector(weights, GVN_FLOAT32, EDGES);
    const gvn_array ones = {GVN_FLOAT32, 1, {EDGES}, {0}, .data = (float[]){1}};
    ASSERT_OK(gvn_context_configure(
        *state, &(gvn_context_options){sizeof(gvn_context_options), .threads = 5}, &error));
    ASSERT_OK(gvn_plan_from_index(*state, &given, NODES, &plan, &error));
    ASSERT_OK(gvn_context_configure(*state, NULL, &error));
    ASSERT_OK(gvn_scatter(plan, GVN_REDUCE_SUM, &ones, &factors, &out, NULL, &error));
    assert_memory_equal(sums, expected, sizeof sums);
    gvn_plan_release(plan);
}

/* A column of each copy takes 12 bytes. Under the lowest limit, none fits. */
static void copies_under_a_limit(void **state) {
    gvn_error error;
    gvn_plan *plan = small_plan(*state);
    const double columns[5][3] = {{0, 1, 2}, {0, 3, 4}, {0, 5, 6}, {0, 7, 8}, {0, 9, 10}};
    const gvn_array x = {GVN_FLOAT64, 2, {3, 5}, {1, 3}, .data = (void *)columns};
    const gvn_array weights = gvn_vector((const double[]){1, 2, 3, 4}, GVN_FLOAT64, 4);
    for (size_t limit = 16; limit <= 64; limit += 48) {
        double sums[3][5];
        const gvn_array out = gvn_matrix(sums, GVN_FLOAT64, 3, 5);
        gvn_context_options options = {sizeof options, .memory_limit = limit};
        ASSERT_OK(gvn_context_configure(*state, &options, &error));
        ASSERT_OK(gvn_aggregate(plan, GVN_REDUCE_SUM, &x, &weights, &out, NULL, &error));
        assert_int_equal(gvn_context_report(*state).peak_memory, limit == 64 ? 64 : 0);
        assert_memory_equal(sums, ((const double[15]){7, 15, 23, 31, 39, 6, 18, 30, 42, 54}),
                            sizeof sums);
    }
    ASSERT_OK(gvn_context_configure(*state, NULL, &error));
    gvn_plan_release(plan);
}

static void *sum_often(void *plan) {
    const gvn_array *x = FLOATS(3, 1, 1, 2, 4), *out = FLOATS(3, 1, 0);
    for (int turn = 0; turn < 200; turn++)
        if (gvn_aggregate(plan, GVN_REDUCE_SUM, x, NULL, out, NULL, NULL) ||
            *(float *)out->data != 6)
            return NULL;
    return plan;
}

static void shared_after_its_context_closed(void **state) {
    gvn_context *context = test_open("cpu", NULL);
    gvn_plan *plan = small_plan(context);
    gvn_context_close(context);
    pthread_t thread;
    void *theirs;
    assert_int_equal(pthread_create(&thread, NULL, sum_often, plan), 0);
    void *ours = sum_often(plan);
    pthread_join(thread, &theirs);
    assert_true(ours && theirs);
    gvn_plan_release(plan);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_edges),
        cmocka_unit_test(bad_arrays),
        cmocka_unit_test(strides_and_float64),
        cmocka_unit_test(values_that_are_not_finite),
        cmocka_unit_test(mini_batch),
        cmocka_unit_test(hub),
        cmocka_unit_test(limits_and_cancellation),
    };
    const struct CMUnitTest on_the_cpu[] = {
        cmocka_unit_test(small_caches), cmocka_unit_test(sorted_edges),
        cmocka_unit_test(copies_under_a_limit), cmocka_unit_test(shared_after_its_context_closed)};
    const struct CMUnitTest in_host_memory[] = {cmocka_unit_test(offsets_past_32_bits)};
    return TEST_ON_DEVICES(tests, TEST_EVERY_DEVICE) +
           TEST_ON_DEVICES(in_host_memory, TEST_CPU | TEST_SIMULATOR) +
           TEST_ON_DEVICES(on_the_cpu, TEST_CPU);
}
