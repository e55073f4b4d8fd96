/* Writing arrays, and keeping older files whole. */
#include "tests/files/scratch.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static gvn_error error;
static const double numbers[] = {1, -0.25, 0.1, 1e-300, 12345678, 1.0 / 3};

static gvn_status save(const char *path, gvn_array array) {
    gvn_output *output;
    gvn_status status = gvn_output_open(path, &output, &error);
    if (status == GVN_OK)
        status = gvn_output_write(output, &array, &error);
    gvn_output_close(output);
    return status;
}

static void writes_csv(void **state) {
    (void)state;
    ASSERT_OK(save("a.csv", gvn_matrix(numbers, GVN_FLOAT64, 2, 3)));
    assert_string_equal(scratch_read("a.csv", NULL),
                        "1,-0.25,0.10000000000000001\n1e-300,12345678,0.33333333333333331\n");
    ASSERT_OK(save("a.CSV", gvn_vector((float[]){0.1F, 2}, GVN_FLOAT32, 2)));
    assert_string_equal(scratch_read("a.CSV", NULL), "0.100000001\n2\n");
    for (int round = 0; round < 2; round++) {
        ASSERT_OK(save("a.csv.gz", gvn_vector((int64_t[]){INT64_MIN}, GVN_INT64, 1)));
        assert_string_equal(scratch_read("a.csv.gz", NULL), "-9223372036854775808\n");
    }
    const char *printed;
    assert_int_equal(test_shell(&printed, "gzip -t a.csv.gz"), 0);
}

static void writes_npy_in_c_order(void **state) {
    (void)state;
    gvn_array transposed = gvn_matrix(numbers, GVN_FLOAT64, 3, 2);
    transposed.strides[0] = 1;
    transposed.strides[1] = 3;
    ASSERT_OK(save("a.npy", transposed));
    size_t size;
    const char *bytes = scratch_read("a.npy", &size);
    const double expected[] = {1, 1e-300, -0.25, 12345678, 0.1, 1.0 / 3};
    assert_int_equal(size, 128 + sizeof expected);
    assert_memory_equal(bytes, "\x93NUMPY\1\0\x76\0", 10);
    assert_non_null(strstr(bytes + 10, "f8', 'fortran_order': False, 'shape': (3, 2, )}"));
    assert_memory_equal(bytes + 128, expected, sizeof expected);

    const int32_t integers[] = {0, 1, 2, 3, 4, 5, 6, 7};
    gvn_array cube = {GVN_INT32, 3, {2, 2, 2}, {2, 4, 1}, .data = (void *)integers};
    ASSERT_OK(save("a.npy", cube));
    assert_memory_equal(scratch_read("a.npy", NULL) + 128, ((int32_t[]){0, 1, 4, 5, 2, 3, 6, 7}),
                        sizeof integers);
    ASSERT_FAILS(save("a.csv", cube), GVN_ERROR_ARGUMENT, "1 to 2 axes");
    assert_int_equal(scratch_count(), 1);
}

static void refuses_before_the_work(void **state) {
    (void)state;
    gvn_output *output;
    assert_int_equal(mkdir("folder.npy", 0700), 0);
    assert_int_equal(mkfifo("pipe.npy", 0600), 0);
    ASSERT_FAILS(gvn_output_open("folder.npy", &output, &error), GVN_ERROR_FILE, "a directory");
    ASSERT_FAILS(gvn_output_open("pipe.npy", &output, &error), GVN_ERROR_FILE, "not a regular");
    ASSERT_FAILS(gvn_output_open("no/a.npy", &output, &error), GVN_ERROR_FILE, "no/a.npy: No such");
    ASSERT_FAILS(gvn_output_open("a.xlsx", &output, &error), GVN_ERROR_ARGUMENT, "end it in .npy");
    ASSERT_OK(gvn_output_open("a.npy", &output, &error));
    assert_int_equal(scratch_count(), 2);
    gvn_output_close(output);
}

static void refuses_a_read_only_file(void **state) {
    (void)state;
    scratch_write("a.csv", "older");
    assert_int_equal(chmod("a.csv", 0444), 0);
    if (geteuid() == 0)
        skip(); /* Root may write any file. */
    ASSERT_FAILS(save("a.csv", gvn_vector(numbers, GVN_FLOAT64, 1)), GVN_ERROR_FILE, "denied");
}

static void keeps_links_and_permissions(void **state) {
    (void)state;
    scratch_write("real", "older");
    assert_int_equal(chmod("real", 0640), 0);
    assert_int_equal(symlink("real", "link.csv"), 0);
    ASSERT_OK(save("link.csv", gvn_vector(numbers, GVN_FLOAT64, 1)));
    assert_string_equal(scratch_read("real", NULL), "1\n");
    struct stat facts;
    assert_true(stat("real", &facts) == 0 && (facts.st_mode & 0777) == 0640);
    assert_true(lstat("link.csv", &facts) == 0 && S_ISLNK(facts.st_mode));
}

/* A limit on the size of files stands in for a full disk. */
static gvn_status save_within(rlim_t bytes, const char *path, int64_t count) {
    gvn_array array = gvn_vector(&numbers[5], GVN_FLOAT64, count);
    array.strides[0] = 0;
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, before.rlim_max});
    gvn_status status = save(path, array);
    setrlimit(RLIMIT_FSIZE, &before);
    return status;
}

static void a_full_disk_leaves_the_older_file(void **state) {
    (void)state;
    static const char *const paths[] = {"a.npy", "a.csv", "a.csv.gz"};
    for (int index = 0; index < 3; index++) {
        ASSERT_FAILS(save_within(16, paths[index], 100), GVN_ERROR_FILE, "too large");
        assert_int_equal(scratch_count(), index);
        scratch_write(paths[index], "older");
        ASSERT_FAILS(save_within(16, paths[index], 100), GVN_ERROR_FILE, "too large");
        ASSERT_FAILS(save_within(1000, paths[index], 500000), GVN_ERROR_FILE, "too large");
        assert_string_equal(scratch_read(paths[index], NULL), "older");
        assert_int_equal(scratch_count(), index + 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(writes_csv),
        SCRATCH_TEST(writes_npy_in_c_order),
        SCRATCH_TEST(refuses_before_the_work),
        SCRATCH_TEST(refuses_a_read_only_file),
        SCRATCH_TEST(keeps_links_and_permissions),
        SCRATCH_TEST(a_full_disk_leaves_the_older_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
