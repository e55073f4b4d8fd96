/* gvn_embed on the CPU: odd graphs, repeatability, wrong calls and progress. */
#include "tests/embedding/graphs.h"

static gvn_array embed(gvn_context *context, const gvn_graph *graph, int dimension,
                       const gvn_embed_options *options) {
    gvn_array rows = new_rows(graph, GVN_FLOAT32, dimension);
    gvn_error error;
    ASSERT_OK(gvn_embed(context, graph, options, &rows, NULL, &error));
    return rows;
}

/* A row that is merely finite could be on its way to diverging. Releases the graph. */
static void assert_rows_are_modest(gvn_context *context, gvn_graph *graph) {
    const int dimensions[] = {1, 2, 17, 1024};
    gvn_embed_options options = GVN_EMBED_OPTIONS_INIT;
    for (size_t trial = 0; trial < GVN_COUNT_OF(dimensions); trial++) {
        const bool heavy = gvn_graph_vertex_count(graph) * dimensions[trial] > 100000;
        options.epochs = heavy ? 4 : NAN;
        options.levels = trial % 2 ? 1 : 5;
        gvn_array rows = embed(context, graph, dimensions[trial], &options);
        for (int64_t at = 0; at < rows.shape[0] * rows.shape[1]; at++)
            if (!(fabsf(((float *)rows.data)[at]) < 100))
                TEST_FAIL("dimension %d has %g", dimensions[trial], ((float *)rows.data)[at]);
        free(rows.data);
    }
    gvn_graph_release(graph);
}

static void odd_graphs_get_finite_rows(void **state) {
    enum {
        LEAVES = 1100
    };
    static int32_t star[LEAVES][2], pairs[LEAVES][2];
    static double extremes[LEAVES];
    for (int at = 0; at < LEAVES; at++) {
        star[at][1] = at + 1;
        pairs[at][0] = 2 * at;
        pairs[at][1] = 2 * at + 1;
        extremes[at] = at % 2 ? 3e38 : 1e-38;
    }
    const int32_t untidy[] = {0, 0, 0, 1, 1, 0, 0, 1, 3, 3};
    const gvn_graph_form form = GVN_GRAPH_AS_LISTED;
    assert_rows_are_modest(*state, graph_of(*state, 1, 1, untidy, NULL, form));
    assert_rows_are_modest(*state, graph_of(*state, 2, 1, star[0], NULL, form));
    assert_rows_are_modest(*state, graph_of(*state, 6, 5, untidy, NULL, form));
    assert_rows_are_modest(*state, graph_of(*state, 1500, 0, untidy, NULL, form));
    assert_rows_are_modest(*state, graph_of(*state, 21, 20, star[0], NULL, form));
    assert_rows_are_modest(*state, graph_of(*state, LEAVES + 1, LEAVES, star[0], extremes, form));
    assert_rows_are_modest(*state, graph_of(*state, 2 * LEAVES, LEAVES, pairs[0], NULL, form));
}

static void one_thread_repeats_its_bits(void **state) {
    gvn_graph *graph = communities(*state, (community_recipe){3000, 60, 8, 0.1, true, true});
    gvn_embed_options options = GVN_EMBED_OPTIONS_INIT;
    options.levels = 3;
    options.epochs = 60;
    for (size_t limit = 0; limit <= 100000; limit += 100000) {
        gvn_context *context = reopen(*state, 1, limit);
        gvn_array rows[3];
        for (int run = 0; run < 3; run++) {
            options.seed = run / 2;
            rows[run] = embed(context, graph, 24, &options);
        }
        assert_memory_equal(rows[0].data, rows[1].data, bytes_of(rows));
        assert_memory_not_equal(rows[0].data, rows[2].data, bytes_of(rows));
        for (int run = 0; run < 3; run++)
            free(rows[run].data);
        gvn_context_close(context);
    }
    gvn_graph_release(graph);
}

static void any_form_of_a_graph_gives_the_same_rows(void **state) {
    const int32_t ends[] = {2, 0, 0, 1, 1, 0, 3, 3, 4, 2, 2, 0};
    gvn_array rows[2];
    for (int form = 0; form < 2; form++) {
        gvn_graph *graph = graph_of(*state, 5, 6, ends, NULL, form);
        rows[form] = embed(*state, graph, 5, NULL);
        gvn_graph_release(graph);
    }
    assert_memory_equal(rows[0].data, rows[1].data, bytes_of(rows));
    free(rows[0].data);
    free(rows[1].data);
}

/* So many would also call for more levels, if they counted. */
static void isolated_vertices_change_no_other_row(void **state) {
    const int32_t ends[] = {0, 1, 1, 2, 2, 0, 2, 3, 3, 4}, spacings[] = {1, 14000};
    gvn_array rows[2];
    for (int trial = 0; trial < 2; trial++) {
        int32_t spaced[GVN_COUNT_OF(ends)];
        for (size_t at = 0; at < GVN_COUNT_OF(ends); at++)
            spaced[at] = ends[at] * spacings[trial] + trial;
        gvn_graph *graph = graph_of(*state, 5 * spacings[trial], 5, spaced, NULL, 0);
        rows[trial] = embed(*state, graph, 3, NULL);
        gvn_graph_release(graph);
    }
    const float(*close)[3] = rows[0].data, (*apart)[3] = rows[1].data;
    for (int vertex = 0; vertex < 5 * spacings[1]; vertex++)
        if (vertex % spacings[1] == 1)
            assert_memory_equal(apart[vertex], close[vertex / spacings[1]], sizeof *close);
        else
            assert_true(fabsf(apart[vertex][0]) < 0.05F);
    free(rows[0].data);
    free(rows[1].data);
}

static void wrong_calls_are_named(void **state) {
    gvn_graph *graph = graph_of(*state, 3, 3, (int32_t[]){0, 1, 1, 2, 2, 0}, NULL, 0);
    float values[3 * 100];
    gvn_array rows = gvn_matrix(values, GVN_FLOAT32, 3, 100), wrong;
    gvn_link_test test;
    gvn_error error;
#define REFUSES(field, value, words)                                                               \
    do {                                                                                           \
        gvn_embed_options options = GVN_EMBED_OPTIONS_INIT;                                        \
        options.field = value;                                                                     \
        ASSERT_FAILS(gvn_embed(*state, graph, &options, &rows, NULL, &error), GVN_ERROR_ARGUMENT,  \
                     words);                                                                       \
    } while (0)
    REFUSES(preset, 3, "preset");
    REFUSES(levels, -1, "levels");
    REFUSES(negatives, 21, "negatives");
    REFUSES(epochs, INFINITY, "epochs");
    REFUSES(rate, 0, "rate");
    REFUSES(smoothing, 1.5, "smoothing");
    REFUSES(walk, 1, "walk");
    ASSERT_FAILS(gvn_embed(*state, NULL, NULL, &rows, NULL, &error), GVN_ERROR_ARGUMENT, "graph");
    wrong = gvn_matrix(values, GVN_FLOAT32, 2, 100);
    ASSERT_FAILS(gvn_embed(*state, graph, NULL, &wrong, NULL, &error), GVN_ERROR_ARGUMENT,
                 "embedding");
    wrong = gvn_matrix(values, GVN_FLOAT64, 3, 50);
    ASSERT_FAILS(gvn_embed(*state, graph, NULL, &wrong, NULL, &error), GVN_ERROR_ARGUMENT,
                 "float32");
    gvn_context *cramped = reopen(*state, 0, 1000);
    ASSERT_FAILS(gvn_embed(cramped, graph, NULL, &rows, NULL, &error), GVN_ERROR_MEMORY, "limit");
    ASSERT_FAILS(gvn_links_test(*state, graph, 1, NULL, &rows, &test, &error), GVN_ERROR_ARGUMENT,
                 "share");
    ASSERT_FAILS(gvn_links_test(*state, graph, 1e-9, NULL, &rows, &test, &error), GVN_ERROR_INPUT,
                 "too small");
    gvn_graph_release(graph);
    graph = communities(*state, (community_recipe){10, 1, 1000, 0, false, false});
    rows = gvn_matrix(values, GVN_FLOAT32, 10, 3);
    ASSERT_FAILS(gvn_links_test(*state, graph, 0.3, NULL, &rows, &test, &error), GVN_ERROR_INPUT,
                 "too dense");
    gvn_graph_release(graph);
    gvn_context_close(cramped);
}

typedef struct watcher {
    double done, stop;
} watcher;

static bool watch(void *data, const char *task, double done) {
    watcher *self = data;
    assert_true(done >= self->done - 1e-12 && done <= 1 + 1e-12);
    self->done = done;
    return done < self->stop;
}

static void progress_rises_and_can_cancel(void **state) {
    gvn_graph *graph = communities(*state, (community_recipe){2000, 40, 8, 0.1, false, false});
    gvn_array rows = new_rows(graph, GVN_FLOAT32, 16);
    gvn_embed_options options = GVN_EMBED_OPTIONS_INIT;
    options.levels = 2;
    options.epochs = 20;
    gvn_error error;
    for (int trial = 0; trial < 4; trial++) {
        watcher seen = {0, trial % 2 ? 0.1 : 2};
        gvn_context_options settings = GVN_CONTEXT_OPTIONS_INIT;
        settings.progress = watch;
        settings.progress_data = &seen;
        settings.memory_limit = trial / 2 * 30000;
        gvn_context *context = test_open(test_device_info(*state).name, &settings);
        assert_int_equal(gvn_embed(context, graph, &options, &rows, NULL, &error),
                         trial % 2 ? GVN_ERROR_CANCELLED : GVN_OK);
        assert_true(trial % 2 ? seen.done < 0.9 : seen.done > 0.999999);
        gvn_context_close(context);
    }
    free(rows.data);
    gvn_graph_release(graph);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(odd_graphs_get_finite_rows),
        cmocka_unit_test(one_thread_repeats_its_bits),
        cmocka_unit_test(any_form_of_a_graph_gives_the_same_rows),
        cmocka_unit_test(isolated_vertices_change_no_other_row),
        cmocka_unit_test(wrong_calls_are_named),
        cmocka_unit_test(progress_rises_and_can_cancel),
    };
    return TEST_ON_DEVICES(tests, TEST_CPU);
}
