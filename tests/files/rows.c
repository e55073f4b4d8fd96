/* Rows written with their ids. */
#include "tests/files/graph_text.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

static gvn_graph *isolated(const char *const *ids, int64_t count) {
    gvn_context *context = open_threads(1);
    gvn_graph_edges edges = {sizeof edges, count, gvn_matrix(NULL, GVN_INT32, 0, 2), .ids = ids};
    gvn_graph *graph;
    ASSERT_OK(gvn_graph_create(context, &edges, &graph, &error));
    gvn_context_close(context);
    return graph;
}

static gvn_status write_rows(const char *path, const gvn_rows *rows) {
    gvn_context *context = open_threads(3);
    gvn_output *output;
    gvn_status status = gvn_output_open_as(path, GVN_OUTPUT_ROWS, &output, &error);
    if (status == GVN_OK)
        status = gvn_output_write_rows(context, output, rows, &error);
    gvn_output_close(output);
    gvn_context_close(context);
    return status;
}

static const char *written(const char *path, const gvn_rows *rows) {
    ASSERT_OK(write_rows(path, rows));
    return scratch_read(path, &(size_t){0});
}

static void each_format(void **state) {
    const float values[] = {0.5F, -1.25e-5F, 9.9999999F, -123.5F};
    gvn_graph *graph = isolated((const char *[]){"007", "Zoë"}, 2);
    gvn_rows rows = {sizeof rows, graph, .values = gvn_matrix(values, GVN_FLOAT32, 2, 2),
                     .decimals = 5};
    const char *word2vec = "2 2\n007 0.50000 -0.00001\nZoë 10 -123.5\n";
    assert_string_equal(written("e.txt", &rows), word2vec);
    assert_string_equal(written("e.txt.gz", &rows), word2vec);
    rows.decimals = 0;
    assert_string_equal(written("e.csv", &rows),
                        "id,x0,x1\n007,0.5,-1.24999997e-05\nZoë,10,-123.5\n");
    assert_memory_equal(written("e.npy", &rows) + 128, values, sizeof values);
    assert_string_equal(scratch_read("e.ids.txt", &(size_t){0}), "007\nZoë\n");
    assert_int_equal(scratch_count(), 5);

    rows.vertices = gvn_matrix((int32_t[]){1, 0, 0, 0}, GVN_INT32, 2, 2);
    rows.values = gvn_matrix((int64_t[]){INT64_MIN, 0}, GVN_INT64, 2, 1);
    rows.header = "source,target,rank";
    assert_string_equal(written("e.csv", &rows),
                        "source,target,rank\nZoë,007,-9223372036854775808\n007,007,0\n");
    ASSERT_FAILS(write_rows("e.txt", &rows), GVN_ERROR_ARGUMENT, "only a .csv");
    rows.vertices = gvn_matrix((int32_t[]){1, 2}, GVN_INT32, 2, 1);
    ASSERT_FAILS(write_rows("e.csv", &rows), GVN_ERROR_ARGUMENT, "row 1 names a vertex");
    gvn_graph_release(graph);
}

static void ids_stay_text(void **state) {
    const char *ids[] = {"a b", "a,\"b\"", "#tag", "=1+1", "@SUM(1,2)", "@ann", "-7"};
    gvn_graph *graph = isolated(ids, 7);
    gvn_rows rows = {sizeof rows, graph, .values = gvn_matrix(NULL, GVN_FLOAT32, 7, 0)};
    assert_string_equal(written("e.csv", &rows),
                        "id\na b\n\"a,\"\"b\"\"\"\n\"#tag\"\n'=1+1\n\"'@SUM(1,2)\"\n@ann\n-7\n");
    ASSERT_FAILS(write_rows("e.txt", &rows), GVN_ERROR_INPUT, "the id 'a b' has a space");
    assert_int_equal(scratch_count(), 1);
    gvn_graph_release(graph);
}

enum {
    ROWS = 5000,
    COLUMNS = 40
};

static void many_blocks_come_in_order(void **state) {
    static float values[ROWS][COLUMNS];
    for (int index = 0; index < ROWS * COLUMNS; index++)
        values[index / COLUMNS][index % COLUMNS] = (float)(9.99 * sin(index) / (1 + index % 500));
    gvn_graph *graph = isolated(NULL, ROWS);
    gvn_rows rows = {sizeof rows, graph, .values = gvn_matrix(values, GVN_FLOAT32, ROWS, COLUMNS),
                     .decimals = 6};
    ASSERT_OK(write_rows("e.txt", &rows));
    FILE *file = fopen("e.txt", "r");
    char line[1024];
    assert_string_equal(fgets(line, sizeof line, file), "5000 40\n");
    for (int row = 0; row < ROWS; row++) {
        char *at = fgets(line, sizeof line, file);
        assert_int_equal(strtol(at, &at, 10), row);
        for (int column = 0; column < COLUMNS; column++)
            assert_true(fabs(strtod(at, &at) - values[row][column]) < 0.500001e-6);
        assert_string_equal(at, "\n");
    }
    assert_int_equal(fgetc(file), EOF);
    fclose(file);
    gvn_graph_release(graph);
}

static void a_failure_leaves_both_older_files(void **state) {
    gvn_graph *graph = isolated(NULL, 200000);
    gvn_rows rows = {sizeof rows, graph, .values = gvn_matrix(NULL, GVN_FLOAT32, 200000, 0)};
    scratch_write("e.npy", "old");
    scratch_write("e.ids.txt", "old");
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){400000, before.rlim_max});
    gvn_status status = write_rows("e.npy", &rows);
    setrlimit(RLIMIT_FSIZE, &before);
    ASSERT_FAILS(status, GVN_ERROR_FILE, "cannot write e.ids.txt: File too large");
    assert_string_equal(scratch_read("e.npy", &(size_t){0}), "old");
    assert_string_equal(scratch_read("e.ids.txt", &(size_t){0}), "old");
    assert_int_equal(scratch_count(), 2);
    gvn_graph_release(graph);

    gvn_output *output;
    mkdir("f.ids.txt", 0700);
    ASSERT_FAILS(gvn_output_open_as("f.npy", GVN_OUTPUT_ROWS, &output, &error), GVN_ERROR_FILE,
                 "f.ids.txt: it is a directory");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(each_format),
        SCRATCH_TEST(ids_stay_text),
        SCRATCH_TEST(many_blocks_come_in_order),
        SCRATCH_TEST(a_failure_leaves_both_older_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
