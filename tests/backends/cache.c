/* The disk cache of kernels. */
#include "tests/support/support.h"

#include "backends/cache.h"
#include "base/memory.h"
#include "kernels/dialect/program.h"
#include "src/context/context.h"

#if GVN_WITH_OPENCL
#include "backends/opencl/opencl.h"
#endif

#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const gvn_cache_key key = {"a compiler", "a source"};
static const char binary[] = "a\0binary";

static char folder[64];

static int make_folder(void **state) {
    snprintf(folder, sizeof folder, "/tmp/gravane-cache-XXXXXX");
    return mkdtemp(folder) ? setenv("GRAVANE_CACHE_DIR", folder, true) : -1;
}

static int remove_folder(void **state) {
    const char *output;
    return test_shell(&output, "rm -r %s", folder);
}

static const char *only_entry(const char *below) {
    static char path[256];
    snprintf(path, sizeof path, "%s%s/*", folder, below);
    glob_t found;
    assert_int_equal(glob(path, 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, 1);
    snprintf(path, sizeof path, "%s", found.gl_pathv[0]);
    globfree(&found);
    return path;
}

static bool hits(gvn_cache_key asked) {
    size_t bytes;
    char *loaded = gvn_cache_load(asked, &bytes);
    if (!loaded)
        return false;
    assert_int_equal(bytes, sizeof binary);
    assert_memory_equal(loaded, binary, bytes);
    gvn_free(loaded);
    return true;
}

static struct stat facts_of(const char *path) {
    struct stat facts;
    assert_int_equal(stat(path, &facts), 0);
    return facts;
}

static void only_the_same_key_hits(void **state) {
    assert_false(hits(key));
    gvn_cache_store(key, binary, sizeof binary);
    assert_true(hits(key));
    assert_false(hits((gvn_cache_key){"another compiler", key.source}));
    assert_false(hits((gvn_cache_key){key.compiler, "another source"}));
    /* These two have the same CRC-32, and so the same file. */
    gvn_cache_store((gvn_cache_key){"x", "plumless"}, binary, sizeof binary);
    assert_false(hits((gvn_cache_key){"x", "buckeroo"}));
}

static void any_damage_is_a_miss(void **state) {
    gvn_cache_store(key, binary, sizeof binary);
    const char *path = only_entry("");
    for (off_t place = facts_of(path).st_size - 1; place >= 0; place--) {
        FILE *file = fopen(path, "r+b");
        assert_non_null(file);
        fseek(file, place, SEEK_SET);
        fputc('#', file);
        fclose(file);
        assert_false(hits(key));
        assert_int_equal(truncate(path, place), 0);
        assert_false(hits(key));
        gvn_cache_store(key, binary, sizeof binary);
        assert_true(hits(key));
    }
}

static void entries_are_private(void **state) {
    unsetenv("GRAVANE_CACHE_DIR");
    setenv("XDG_CACHE_HOME", folder, true);
    mode_t mask = umask(0);
    gvn_cache_store(key, binary, sizeof binary);
    umask(mask);
    assert_int_equal(facts_of(only_entry("")).st_mode & 0777, 0700);
    assert_int_equal(facts_of(only_entry("/gravane")).st_mode & 0777, 0600);
    assert_true(hits(key));
    chmod(only_entry("/gravane"), 0666);
    assert_false(hits(key));
}

static void a_useless_folder_means_no_cache(void **state) {
    const char *const folders[] = {"", "/dev/null/cache"};
    for (size_t i = 0; i < GVN_COUNT_OF(folders); i++) {
        setenv("GRAVANE_CACHE_DIR", folders[i], true);
        gvn_cache_store(key, binary, sizeof binary);
        assert_false(hits(key));
    }
}

static void a_read_only_cache_still_serves(void **state) {
    gvn_cache_store(key, binary, sizeof binary);
    chmod(only_entry(""), S_IRUSR);
    chmod(folder, S_IRUSR | S_IXUSR);
    gvn_cache_store((gvn_cache_key){key.compiler, "another source"}, binary, sizeof binary);
    assert_true(hits(key));
    chmod(folder, S_IRWXU);
}

static void something_else_in_an_entrys_place_is_a_miss(void **state) {
    gvn_cache_store(key, binary, sizeof binary);
    const char *path = only_entry("");
    assert_int_equal(unlink(path) || mkfifo(path, S_IRWXU), 0);
    assert_false(hits(key));
    assert_int_equal(unlink(path) || mkdir(path, S_IRWXU), 0);
    gvn_cache_store(key, binary, sizeof binary);
    assert_false(hits(key));
    only_entry("");
}

/* Stores a binary of its own length and letter. Returns NULL unless it ever loads a mixture. */
static void *contend(void *letter) {
    char own[4096];
    const char first = *(char *)letter;
    memset(own, first, sizeof own);
    bool whole = true;
    for (int turn = 0; turn < 50 && whole; turn++) {
        size_t bytes;
        gvn_cache_store(key, own, 32 * (size_t)first);
        char *loaded = gvn_cache_load(key, &bytes);
        whole =
            loaded && bytes == 32 * (size_t)*loaded && memcmp(loaded, loaded + 1, bytes - 1) == 0;
        gvn_free(loaded);
    }
    return whole ? NULL : letter;
}

static void rivals_always_find_a_whole_entry(void **state) {
    static char letters[] = "abcd";
    pthread_t rivals[sizeof letters - 1];
    for (size_t i = 0; i < GVN_COUNT_OF(rivals); i++)
        assert_int_equal(pthread_create(&rivals[i], NULL, contend, &letters[i]), 0);
    for (size_t i = 0; i < GVN_COUNT_OF(rivals); i++) {
        void *failure;
        pthread_join(rivals[i], &failure);
        assert_null(failure);
    }
    only_entry("");
}

static const char *old_file(unsigned number, const char *text) {
    static char path[256];
    snprintf(path, sizeof path, "%s/00000000-%08x", folder, number);
    int file = open(path, O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
    assert_int_equal(write(file, text, strlen(text)), strlen(text));
    assert_int_equal(futimens(file, (struct timespec[]){{1, 0}, {1, 0}}) || close(file), 0);
    return path;
}

static void a_full_cache_loses_its_old_entries_and_nothing_else(void **state) {
    for (unsigned number = 1; number < 2048; number++)
        old_file(number, "gvnkern1 and the rest");
    gvn_cache_store(key, binary, sizeof binary);
    const char *count, *users = old_file(0, "a user's file of a like name");
    test_shell(&count, "ls %s | wc -l", folder);
    assert_int_equal(strtol(count, NULL, 10), 2049);
    gvn_cache_store(key, binary, sizeof binary);
    assert_int_equal(unlink(users), 0);
    only_entry("");
    assert_true(hits(key));
}

static void note_cached(void *cached, const char *message) {
    *(bool *)cached |= strstr(message, "cached") != NULL;
}

static bool builds_from_the_cache(const char *name) {
    static const char source[] = "KERNEL(seven)(OUTPUT(int32_t, out), ARGUMENTS(int32_t)) {\n"
                                 "    BEGIN_KERNEL;\n"
                                 "    BIND(out);\n"
                                 "    *out = 7 * arguments;\n"
                                 "}\n";
    bool cached = false;
    gvn_context_options options = GVN_CONTEXT_OPTIONS_INIT;
    options.log = note_cached;
    options.log_data = &cached;
    gvn_context *context = test_open(name, &options);
    gvn_operation operation;
    gvn_error error;
    ASSERT_OK(gvn_operation_begin(context, &(gvn_call){.name = "test"}, &operation, &error));
    gvn_device *device = operation.device;
    int width = device->capabilities.team_width, value = 6;
    const gvn_kernel *kernel;
    gvn_memory *memory;
    ASSERT_OK(gvn_kernel_build(device, &(gvn_kernel_text){source, NULL, "seven", width}, &kernel,
                               &error));
    ASSERT_OK(gvn_device_upload(device, &value, sizeof value, &memory, &error));
    gvn_launch launch = {1, width, &(gvn_address){memory, 0}, 1, &value, sizeof value};
    ASSERT_OK(gvn_device_launch(device, kernel, &launch, &error));
    ASSERT_OK(gvn_device_get(device, &value, gvn_at(memory, 0), sizeof value, &error));
    assert_int_equal(value, 42);
    ASSERT_OK(gvn_operation_end(&operation, GVN_OK, &error));
    assert_true(gvn_context_report(context).compile_seconds > 0);
    gvn_context_close(context);
    return cached;
}

static void a_second_context_loads_the_kernel(void **state) {
    gvn_device_info device = test_device_info(*state);
#if GVN_WITH_OPENCL
    /* PoCL goes without, but stands in for the drivers that do not. */
    if (test_device(*state)->backend == &gvn_opencl_backend)
        gvn_opencl_device_at(test_device(*state)->index)->skips_cache = false;
#endif
    assert_false(builds_from_the_cache(device.name));
    assert_true(builds_from_the_cache(device.name));
    assert_int_equal(truncate(only_entry(""), 100), 0);
    assert_false(builds_from_the_cache(device.name));
}

#define CACHE_TEST(name) cmocka_unit_test_setup_teardown(name, make_folder, remove_folder)

int main(void) {
    const struct CMUnitTest on_devices[] = {CACHE_TEST(a_second_context_loads_the_kernel)};
    const struct CMUnitTest tests[] = {
        CACHE_TEST(only_the_same_key_hits),
        CACHE_TEST(any_damage_is_a_miss),
        CACHE_TEST(entries_are_private),
        CACHE_TEST(a_useless_folder_means_no_cache),
        CACHE_TEST(a_read_only_cache_still_serves),
        CACHE_TEST(something_else_in_an_entrys_place_is_a_miss),
        CACHE_TEST(rivals_always_find_a_whole_entry),
        CACHE_TEST(a_full_cache_loses_its_old_entries_and_nothing_else),
    };
    int failed = TEST_ON_DEVICES(on_devices, TEST_DRIVERS);
    return failed + cmocka_run_group_tests(tests, NULL, NULL);
}
