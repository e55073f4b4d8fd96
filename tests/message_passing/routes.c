/*
 * The CPU chooses a route by the width, the caches and the memory limit. Each gives a column the
 * bits that it has alone, which operators.c compares with the definitions.
 */
#include "tests/support/support.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SOURCES = 47,
    TARGETS = 43,
    EDGES = 4603,
    HUB = 2100, /* The first edges join one source and one target, whose rows are then cut. */
    WIDEST = 257,
};

typedef struct results {
    float out[TARGETS][WIDEST], gradient[SOURCES][WIDEST];
} results;

static float values[SOURCES][WIDEST], flow[TARGETS][WIDEST], weights[EDGES];

static int draw(int count) {
    static uint32_t state = 1;
    state = state * 1664525U + 1013904223U;
    return (int)(state >> 8) % count;
}

/* In any order, with repeats and hubs. */
static int scatter_edges(int32_t (*ends)[EDGES]) {
    for (int edge = 0; edge < EDGES; edge++) {
        ends[1][edge] = edge < HUB ? 0 : draw(TARGETS - 1);
        ends[0][edge] = edge < HUB ? 0 : (ends[1][edge] + draw(6)) % SOURCES;
    }
    return EDGES;
}

/* By source and then by target. Target 1 has few edges, and target 2 has one of them twice. */
static int list_edges(int32_t (*ends)[EDGES]) {
    int count = 0;
    for (int source = 1; source < SOURCES; source++)
        for (int target = 0; target < TARGETS - 1; target++) {
            const int copies = target == 1                  ? source < 5
                               : target == 2 && source == 9 ? 2
                                                            : draw(8) > 0;
            for (int copy = 0; copy < copies && (source != 7 || target == 5); copy++, count++) {
                ends[0][count] = source;
                ends[1][count] = target;
            }
        }
    return count;
}

typedef enum shape {
    SCATTERED, /* Every other column has many ties. */
    LISTED,    /* Ties are rare. */
    REVERSED,  /* The same, from the last edge to the first. */
} shape;

/* A few columns have a NaN, and the last target has no edges. */
static gvn_plan *make_problem(gvn_context *context, shape kind) {
    static int32_t ends[2][EDGES];
    const int count = kind == SCATTERED ? scatter_edges(ends) : list_edges(ends);
    for (int edge = 0; edge < EDGES; edge++)
        weights[edge] = (float)draw(1000) / 777;
    for (int column = 0; column < WIDEST; column++) {
        for (int row = 0; row < SOURCES; row++)
            values[row][column] =
                (float)(draw(column % 2 && kind == SCATTERED ? 3 : 100000) - 1) / 7;
        for (int row = 0; row < TARGETS; row++)
            flow[row][column] = (float)draw(100000) / 13;
        if (column % 16 == 3)
            values[7][column] = NAN;
    }
    gvn_array edges = gvn_matrix(&ends[0][kind == REVERSED ? count - 1 : 0], GVN_INT32, 2, count);
    edges.strides[0] = EDGES;
    edges.strides[1] = kind == REVERSED ? -1 : 1;
    gvn_plan *plan;
    gvn_error error;
    ASSERT_OK(gvn_plan_create(context, &edges, SOURCES, TARGETS, NULL, &plan, &error));
    return plan;
}

static gvn_array columns_of(float *first, int rows, int count) {
    gvn_array array = gvn_matrix(first, GVN_FLOAT32, rows, count);
    array.strides[0] = WIDEST;
    return array;
}

typedef struct task {
    gvn_reduction reduction;
    bool weighted;
} task;

static void run_columns(gvn_plan *plan, task job, int first, int count, results *found) {
    const gvn_array x = columns_of(&values[0][first], SOURCES, count);
    const gvn_array given = columns_of(&flow[0][first], TARGETS, count);
    const gvn_array out = columns_of(&found->out[0][first], TARGETS, count);
    const gvn_array gradient = columns_of(&found->gradient[0][first], SOURCES, count);
    const gvn_array each = gvn_matrix(weights, GVN_FLOAT32, gvn_plan_measure(plan).edges, 1);
    const gvn_array *w = job.weighted ? &each : NULL;
    gvn_error error;
    ASSERT_OK(gvn_aggregate(plan, job.reduction, &x, w, &out, NULL, &error));
    ASSERT_OK(
        gvn_aggregate_backward(plan, job.reduction, &x, w, &out, &given, &gradient, NULL, &error));
}

/* The columns past `width` must still be 0. */
static void assert_row(const float *found, const float *alone, int width) {
    for (int column = 0; column < WIDEST; column++) {
        const float expected = column < width ? alone[column] : 0;
        if (found[column] != expected && !(isnan(found[column]) && isnan(expected)))
            TEST_FAIL("column %d of %d is %.9g, not %.9g", column, width, found[column], expected);
    }
}

static void assert_widths(gvn_plan *plan, task job, const results *alone) {
    static const int widths[] = {4, 7, 17, 20, 21, 32, 35, 65, 80, 100, 130, WIDEST};
    static results found;
    for (size_t i = 0; i < sizeof widths / sizeof *widths; i++) {
        memset(&found, 0, sizeof found);
        run_columns(plan, job, 0, widths[i], &found);
        for (int row = 0; row < TARGETS; row++)
            assert_row(found.out[row], alone->out[row], widths[i]);
        for (int row = 0; row < SOURCES; row++)
            assert_row(found.gradient[row], alone->gradient[row], widths[i]);
    }
}

static void set_up(gvn_context *context, int threads, size_t own_cache, size_t limit) {
    gvn_context_options options = GVN_CONTEXT_OPTIONS_INIT;
    gvn_error error;
    options.threads = threads;
    options.memory_limit = limit;
    ASSERT_OK(gvn_context_configure(context, &options, &error));
    test_capabilities(context)->cache_bytes[1] = own_cache;
    test_capabilities(context)->cache_bytes[2] = 1 << 24;
}

static void assert_routes(gvn_context *context, shape kind) {
    const task tasks[] = {
        {GVN_REDUCE_SUM, false}, {GVN_REDUCE_SUM, true},  {GVN_REDUCE_MEAN, false},
        {GVN_REDUCE_MIN, false}, {GVN_REDUCE_MAX, false}, {GVN_REDUCE_MAX, true},
    };
    /* Whole rows fit; slabs of 64 columns do; nothing does. Then the limit leaves no room. */
    const size_t settings[][2] = {{1 << 20, 0}, {4100, 0}, {100, 0}, {1 << 20, 16000}};
    static results alone;
    gvn_plan *plan = make_problem(context, kind);
    for (size_t i = 0; i < sizeof tasks / sizeof *tasks; i++) {
        set_up(context, 1, 100, 0);
        for (int column = 0; column < WIDEST; column++)
            run_columns(plan, tasks[i], column, 1, &alone);
        for (size_t j = 0; j < sizeof settings / sizeof *settings; j++) {
            set_up(context, 1 + (int)(i + j) % 3, settings[j][0], settings[j][1]);
            assert_widths(plan, tasks[i], &alone);
        }
    }
    gvn_plan_release(plan);
}

static void columns_keep_their_bits(void **state) {
    for (shape kind = SCATTERED; kind <= REVERSED; kind++)
        assert_routes(*state, kind);
}

/* The way to the winners has a copy of the values and one of the sums, and nothing else. */
static void winners_are_for_ordered_edges_with_few_ties(void **state) {
    static results found;
    for (int turn = 0; turn < 3; turn++) {
        gvn_plan *plan = make_problem(*state, turn == 1 ? REVERSED : LISTED);
        if (turn == 2)
            memset(values, 0, sizeof values);
        set_up(*state, 1, 1 << 20, 0);
        run_columns(plan, (task){GVN_REDUCE_MIN, false}, 0, 16, &found);
        const size_t peak = gvn_context_report(*state).peak_memory;
        assert_int_equal(peak == sizeof(float[2][SOURCES][16]), turn == 0);
        gvn_plan_release(plan);
    }
}

/* The extra memory shows that the first test reaches the marks, which need AVX-512. */
static void marks_are_for_wide_rows_with_room(void **state) {
    static results found;
    const bool marking = test_capabilities(*state)->instruction_set == GVN_AVX512;
    const size_t marks = (size_t)EDGES * 100 / 8;
    gvn_plan *plan = make_problem(*state, SCATTERED);
    set_up(*state, 1, 100, 0);
    run_columns(plan, (task){GVN_REDUCE_MAX, false}, 0, 100, &found);
    assert_int_equal(gvn_context_report(*state).peak_memory > marks, marking);
    set_up(*state, 1, 100, marks);
    run_columns(plan, (task){GVN_REDUCE_MAX, false}, 0, 100, &found);
    assert_true(gvn_context_report(*state).peak_memory <= marks);
    gvn_plan_release(plan);
}

/* Some instructions fault on the lanes that their mask leaves out. */
static void arrays_may_end_where_memory_does(void **state) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 4 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(pages != MAP_FAILED);
    assert_int_equal(mprotect(pages + page, page, PROT_NONE), 0);
    assert_int_equal(mprotect(pages + 3 * page, page, PROT_NONE), 0);
    const gvn_array edges = gvn_matrix((int32_t[]){0, 0, 0, 0}, GVN_INT32, 2, 2);
    gvn_plan *plan;
    gvn_error error;
    ASSERT_OK(gvn_plan_create(*state, &edges, 1, 1, NULL, &plan, &error));
    for (int width = 1; width <= WIDEST; width++) {
        float *row = (float *)(pages + page) - width, *result = (float *)(pages + 3 * page) - width;
        const gvn_array x = gvn_matrix(row, GVN_FLOAT32, 1, width);
        const gvn_array out = gvn_matrix(result, GVN_FLOAT32, 1, width);
        for (int column = 0; column < width; column++)
            row[column] = (float)(width + column);
        for (int copies = 1; copies <= 2; copies++) {
            ASSERT_OK(gvn_aggregate(plan, copies == 2 ? GVN_REDUCE_SUM : GVN_REDUCE_MAX, &x, NULL,
                                    &out, NULL, &error));
            for (int column = 0; column < width; column++)
                assert_true(result[column] == (float)copies * row[column]);
        }
    }
    gvn_plan_release(plan);
    assert_int_equal(munmap(pages, 4 * page), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arrays_may_end_where_memory_does),
        cmocka_unit_test(columns_keep_their_bits),
        cmocka_unit_test(winners_are_for_ordered_edges_with_few_ties),
        cmocka_unit_test(marks_are_for_wide_rows_with_room)};
    return TEST_ON_DEVICES(tests, TEST_CPU);
}
