#include "tests/files/scratch.h"

#include "base/graphs.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

static char folder[4096];

int scratch_enter(void **state) {
    (void)state;
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/gravane-test-XXXXXX", parent ? parent : "/tmp");
    return mkdtemp(folder) ? chdir(folder) : -1;
}

int scratch_leave(void **state) {
    (void)state;
    const char *output;
    return chdir("/") || test_shell(&output, "rm -rf '%s'", folder) ? -1 : 0;
}

static void write_file(const char *path, const char *mode, const void *bytes, size_t count) {
    gzFile file = gzopen(path, mode);
    assert_non_null(file);
    assert_int_equal(gzfwrite(bytes, 1, count, file), count);
    assert_int_equal(gzclose(file), Z_OK);
}

void scratch_write_bytes(const char *path, const void *bytes, size_t count) {
    write_file(path, "wbT", bytes, count);
}

void scratch_write(const char *path, const char *text) {
    write_file(path, strstr(path, ".gz") ? "wb" : "wbT", text, strlen(text));
}

const char *scratch_read(const char *path, size_t *count) {
    static char text[1 << 20];
    gzFile file = gzopen(path, "rb");
    assert_non_null(file);
    size_t length = gzfread(text, 1, sizeof text - 1, file);
    assert_int_equal(gzclose(file), Z_OK);
    text[length] = '\0';
    if (count)
        *count = length;
    return text;
}

int scratch_count(void) {
    DIR *directory = opendir(".");
    if (!directory)
        TEST_FAIL("cannot list the directory");
    int count = 0;
    while (readdir(directory))
        count++;
    closedir(directory);
    return count - 2;
}

static void assert_same_columns(gvn_columns found, gvn_columns expected, int64_t items) {
    assert_int_equal(found.count, expected.count);
    for (int index = 0; index < found.count; index++) {
        const gvn_column *one = &found.columns[index], *other = &expected.columns[index];
        assert_string_equal(one->name, other->name);
        assert_int_equal(one->width, other->width);
        assert_memory_equal(one->values, other->values, items * one->width * sizeof(double));
    }
}

void assert_same_graphs(const gvn_graphs *found, const gvn_graphs *expected) {
    assert_int_equal(found->count, expected->count);
    size_t bytes = (found->count + 1) * sizeof(int64_t);
    assert_memory_equal(found->node_offsets, expected->node_offsets, bytes);
    assert_memory_equal(found->edge_offsets, expected->edge_offsets, bytes);
    int64_t edges = gvn_graphs_edge_count(found);
    assert_memory_equal(found->edges, expected->edges, edges * sizeof(gvn_edge));
    assert_same_columns(found->node_features, expected->node_features,
                        gvn_graphs_node_count(found));
    assert_same_columns(found->edge_features, expected->edge_features, edges);
}
