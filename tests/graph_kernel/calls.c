/* What the calls promise beyond their values: layouts, limits, progress and refusals. */
#include "tests/graph_kernel/reference.h"

#include <stdlib.h>
#include <string.h>

static const graph_recipe sparse = {.degree = 2.5, .edge_labels = 2, .starts = true};

static void normalized_forms_agree(void **state) {
    gvn_error error;
    enum {
        COUNT = 4
    };
    gvn_graphs *graphs = random_set(SIZES(5, 1, 12, 9), sparse, 1);
    gvn_graphs *copy = random_set(SIZES(5, 1, 12, 9), sparse, 1);
    gvn_graph_kernel_options options = GVN_GRAPH_KERNEL_OPTIONS_INIT;
    options.lmin = 1; /* The single node then has no walk at all. */
    double diagonal[2 * COUNT] = {0}, *plain = compute_gram(*state, graphs, NULL, &options);
    gvn_array strided = gvn_vector(diagonal, GVN_FLOAT64, COUNT);
    strided.strides[0] = 2;
    ASSERT_OK(gvn_gram_diagonal(*state, graphs, &options, &strided, &error));
    options.normalize = true;
    double *square = compute_gram(*state, graphs, NULL, &options);
    double *rectangle = compute_gram(*state, graphs, copy, &options);
    for (int row = 0; row < COUNT; row++) {
        ASSERT_CLOSE(diagonal[2 * row], plain[row * (COUNT + 1)], ACCURACY);
        assert_true(square[row * (COUNT + 1)] == (row != 1));
        for (int column = 0, index = row * COUNT; column < COUNT; column++, index++) {
            double scale = sqrt(diagonal[2 * row] * diagonal[2 * column]);
            ASSERT_CLOSE(square[index], scale > 0 ? plain[index] / scale : 0, ACCURACY);
            ASSERT_CLOSE(rectangle[index], square[index], ACCURACY);
            assert_true(rectangle[index] <= 1);
        }
    }
    free(plain);
    free(square);
    free(rectangle);
    gvn_graphs_release(graphs);
    gvn_graphs_release(copy);
}

static void outputs_of_any_strides(void **state) {
    gvn_error error;
    gvn_graphs *rows = random_set(SIZES(3, 8), sparse, 2),
               *columns = random_set(SIZES(4, 9, 2), sparse, 3);
    double *expected = compute_gram(*state, rows, columns, NULL);
    const int64_t strides[][2] = {{3, 1}, {5, 1}, {1, 2}, {1, 4}, {7, 2}};
    for (size_t index = 0; index < 2 * GVN_COUNT_OF(strides); index++) {
        float values[16] = {0};
        gvn_array gram = gvn_matrix(values + 1, GVN_FLOAT32, 2, 3);
        memcpy(gram.strides, strides[index / 2], sizeof strides[0]);
        if (index % 2) {
            ASSERT_OK(gvn_buffer_create(*state, sizeof values, &gram.buffer, &error));
            ASSERT_OK(gvn_buffer_write(gram.buffer, 0, values, sizeof values, &error));
            gram.data = NULL;
            gram.offset = sizeof(float);
        }
        ASSERT_OK(gvn_gram(*state, rows, columns, NULL, &gram, &error));
        if (gram.buffer)
            ASSERT_OK(gvn_buffer_read(gram.buffer, 0, values, sizeof values, &error));
        gvn_buffer_release(gram.buffer);
        for (int pair = 0; pair < 6; pair++) {
            float *value = &values[1 + pair / 3 * gram.strides[0] + pair % 3 * gram.strides[1]];
            ASSERT_CLOSE(*value, expected[pair], 1e-7);
            *value = 0;
        }
        assert_memory_equal(values, (float[16]){0}, sizeof values);
    }
    free(expected);
    gvn_graphs_release(rows);
    gvn_graphs_release(columns);
}

/* Halving the limit changes the threads, ranges and caching, and no bit, until it is too small. */
static void limits_and_threads_change_nothing(void **state) {
    gvn_error error;
    enum {
        COUNT = 7
    };
    gvn_graphs *graphs = random_set(SIZES(14, 3, 22, 9, 17, 6, 20), (graph_recipe){.degree = 9}, 4);
    gvn_graph_kernel_options kernel =
        trial_options(&(kernel_trial){by_label, by_length, .stop = 0.3});
    double values[COUNT * COUNT], *expected = compute_gram(*state, graphs, NULL, &kernel);
    gvn_array gram = gvn_matrix(values, GVN_FLOAT64, COUNT, COUNT);
    gvn_context_options options = GVN_CONTEXT_OPTIONS_INIT;
    size_t roomy = gvn_context_report(*state).peak_memory, least = roomy;
    gvn_status status = GVN_OK;
    options.threads = 3;
    for (options.memory_limit = roomy; status == GVN_OK;
         options.memory_limit -= options.memory_limit / 4) {
        ASSERT_OK(gvn_context_configure(*state, &options, &error));
        if ((status = gvn_gram(*state, graphs, NULL, &kernel, &gram, &error)) != GVN_OK)
            break;
        assert_memory_equal(values, expected, sizeof values);
        least = gvn_context_report(*state).peak_memory;
        assert_true(least <= options.memory_limit);
    }
    ASSERT_FAILS(status, GVN_ERROR_MEMORY, "is needed");
    assert_true(least < roomy);
    ASSERT_OK(
        gvn_context_configure(*state, &(gvn_context_options)GVN_CONTEXT_OPTIONS_INIT, &error));
    free(expected);
    gvn_graphs_release(graphs);
}

typedef struct watcher {
    int calls, patience;
    double latest;
} watcher;

static bool watch(void *data, const char *task, double done) {
    watcher *self = data;
    assert_true(done >= self->latest && done <= 1);
    self->latest = done;
    return ++self->calls != self->patience;
}

static void progress_rises_and_can_cancel(void **state) {
    gvn_error error;
    gvn_graphs *rows = random_set(SIZES(5), sparse, 5), *columns = random_set(SIZES(4), sparse, 6);
    double value;
    gvn_array gram = gvn_matrix(&value, GVN_FLOAT64, 1, 1);
    gvn_graph_kernel_options kernel = GVN_GRAPH_KERNEL_OPTIONS_INIT;
    kernel.normalize = true;
    watcher seen = {0};
    gvn_context_options options = GVN_CONTEXT_OPTIONS_INIT;
    options.progress = watch;
    options.progress_data = &seen;
    ASSERT_OK(gvn_context_configure(*state, &options, &error));
    ASSERT_OK(gvn_gram(*state, rows, columns, &kernel, &gram, &error));
    assert_true(seen.latest == 1);
    for (int patience = seen.calls; patience > 0; patience--) {
        seen = (watcher){.patience = patience};
        ASSERT_FAILS(gvn_gram(*state, rows, columns, &kernel, &gram, &error), GVN_ERROR_CANCELLED,
                     "cancelled");
    }
    ASSERT_OK(
        gvn_context_configure(*state, &(gvn_context_options)GVN_CONTEXT_OPTIONS_INIT, &error));
    gvn_graphs_release(rows);
    gvn_graphs_release(columns);
}

static void hyperparameters_compile_nothing(void **state) {
    gvn_graphs *graphs = random_set(SIZES(5), sparse, 7);
    kernel_trial trial = {by_label, by_length, .stop = 0.3};
    gvn_graph_kernel_options first = trial_options(&trial);
    double *before = compute_gram(*state, graphs, NULL, &first);
    trial = (kernel_trial){
        {.text = "delta(label, 0.1)"}, {.text = "square_exponential(length, 0.7)"}, 0.001, 1};
    gvn_graph_kernel_options second = trial_options(&trial);
    double *after = compute_gram(*state, graphs, NULL, &second);
    assert_true(gvn_context_report(*state).compile_seconds == 0);
    assert_true(*before != *after);
    free(before);
    free(after);
    gvn_graphs_release(graphs);
}

static void wrong_calls_are_refused(void **state) {
    gvn_error error;
    gvn_graphs *graphs = random_set(SIZES(4), sparse, 8), *plain = empty_set();
    add_graph(plain, 2, NULL, 1, (const int32_t[][2]){{0, 1}}, NULL, NULL);
    double value;
    gvn_array gram = gvn_matrix(&value, GVN_FLOAT64, 1, 1);
    const struct {
        kernel_trial trial;
        const char *words;
    } calls[] = {
        {{by_label, by_label, .stop = 0}, "stopping probability"},
        {{by_label, by_label, .stop = 1}, "stopping probability"},
        {{by_label, by_label, 0.1, 2}, "lmin must be 0 or 1"},
        {{{.text = "delta(colour, 0.5)"}, by_label, .stop = 0.1},
         "node kernel 'delta(colour, 0.5)': column 7: unknown feature 'colour'"},
        {{by_label, by_length, .stop = 0.1}, "unknown feature 'length' in the second set"},
    };
    for (size_t index = 0; index < GVN_COUNT_OF(calls); index++) {
        gvn_graph_kernel_options options = trial_options(&calls[index].trial);
        ASSERT_FAILS(gvn_gram(*state, graphs, plain, &options, &gram, &error), GVN_ERROR_ARGUMENT,
                     calls[index].words);
    }
    gram.type = GVN_INT64;
    ASSERT_FAILS(gvn_gram(*state, graphs, NULL, NULL, &gram, &error), GVN_ERROR_ARGUMENT,
                 "float32");
    gram.shape[1] = 2;
    ASSERT_FAILS(gvn_gram(*state, graphs, NULL, NULL, &gram, &error), GVN_ERROR_ARGUMENT, "axis 1");
    gvn_graphs_release(graphs);
    gvn_graphs_release(plain);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(normalized_forms_agree),
        cmocka_unit_test(outputs_of_any_strides),
        cmocka_unit_test(limits_and_threads_change_nothing),
        cmocka_unit_test(progress_rises_and_can_cancel),
        cmocka_unit_test(hyperparameters_compile_nothing),
        cmocka_unit_test(wrong_calls_are_refused),
    };
    return TEST_ON_DEVICES(tests, TEST_CPU | TEST_DRIVERS);
}
