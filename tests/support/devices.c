#include "tests/support/support.h"

#include "base/memory.h"
#include "src/context/context.h"
#include "tests/simulator/simulator.h"
#include "tests/support/oclgrind.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_DEVICES = 64,
};

typedef struct found_device {
    char name[32];
    int kind;
} found_device;

static found_device found[MOST_DEVICES];
static int found_count;

static void add_device(const char *name, int kind) {
    if (found_count == MOST_DEVICES)
        return;
    snprintf(found[found_count].name, sizeof found[0].name, "%s", name);
    found[found_count++].kind = kind;
}

static void add_listed_device(void *data, const gvn_device_info *device) {
    (void)data;
    if (strncmp(device->name, "cpu", 3) != 0)
        add_device(device->name, TEST_DRIVERS);
}

static gvn_status open_device(const char *name, const gvn_context_options *options,
                              gvn_context **context, gvn_error *error) {
    gvn_context_options settings = GVN_CONTEXT_OPTIONS_INIT;
    if (options)
        settings = *options;
    settings.device = name;
    if (strcmp(name, "opencl:0") == 0 && getenv("OCLGRIND_UNINITIALIZED"))
        return test_open_oclgrind(&settings, context, error);
    if (strncmp(name, "simulator:", strlen("simulator:")) != 0)
        return gvn_context_open(&settings, context, error);
    int width = (int)strtol(name + strlen("simulator:"), NULL, 10);
    return gvn_context_open_on(&simulator_backend, width, &settings, context, error);
}

/* Tests are alone on their contexts, so they may keep this beyond the operation. */
gvn_device *test_device(gvn_context *context) {
    gvn_operation operation;
    gvn_error error;
    ASSERT_OK(gvn_operation_begin(context, &(gvn_call){.name = "test"}, &operation, &error));
    ASSERT_OK(gvn_operation_end(&operation, GVN_OK, &error));
    return operation.device;
}

gvn_capabilities *test_capabilities(gvn_context *context) {
    return &test_device(context)->capabilities;
}

static void set_team_width(gvn_capabilities *capabilities, const char *width) {
    capabilities->team_width = (int)strtol(width, NULL, 10);
    if (capabilities->dialect == GVN_DIALECT_OPENCL_EMULATED)
        capabilities->largest_group = capabilities->team_width;
}

gvn_context *test_open(const char *name, const gvn_context_options *options) {
    gvn_context *context = NULL;
    gvn_error error;
    ASSERT_OK(open_device(name, options, &context, &error));
    const char *width = getenv("GRAVANE_TEST_TEAM_WIDTH");
    if (width && strncmp(name, "opencl", strlen("opencl")) == 0)
        set_team_width(test_capabilities(context), width);
    /* Oclgrind's buffers are never freed (see oclgrind.c), so its pool keeps them for reuse. */
    if (test_is_oclgrind(context))
        test_device(context)->most_memory = SIZE_MAX;
    return context;
}

gvn_device_info test_device_info(gvn_context *context) {
    return test_capabilities(context)->info;
}

bool test_is_slow_device(gvn_context *context) {
    return strcasestr(test_device_info(context).model, "simulator") != NULL;
}

bool test_is_oclgrind(gvn_context *context) {
    return strstr(test_device_info(context).model, "Oclgrind") != NULL;
}

static void add_simulators(void) {
    static const char *const names[] = {"simulator:8", "simulator:16", "simulator:32",
                                        "simulator:64"};
    for (size_t i = 0; i < GVN_COUNT_OF(names); i++)
        add_device(names[i], TEST_SIMULATOR);
}

static void add_cpu_builds(void) {
    static const char *const builds[] = {"cpu:baseline", "cpu:avx2", "cpu:avx512"};
    for (size_t i = 0; i < GVN_COUNT_OF(builds); i++) {
        gvn_context *context = NULL;
        if (open_device(builds[i], NULL, &context, NULL) != GVN_OK)
            continue;
        add_device(builds[i], TEST_CPU);
        gvn_context_close(context);
    }
}

static const char *next_entry(const char *list) {
    list += strcspn(list, ",");
    return *list ? list + 1 : list;
}

static bool starts_with_entry(const char *name, const char *entry) {
    return strncmp(name, entry, strcspn(entry, ",")) == 0;
}

static void require_expected_devices(void) {
    for (const char *entry = getenv("GRAVANE_EXPECTED_DEVICES"); entry && *entry;
         entry = next_entry(entry)) {
        bool present = false;
        for (int i = 0; i < found_count; i++)
            present |= starts_with_entry(found[i].name, entry);
        if (!present) {
            printf("The expected device %.*s is missing.\n", (int)strcspn(entry, ","), entry);
            exit(EXIT_FAILURE);
        }
    }
}

static bool is_chosen(const char *name) {
    const char *entry = getenv("GRAVANE_TEST_DEVICES");
    if (!entry)
        return true;
    while (*entry && !starts_with_entry(name, entry))
        entry = next_entry(entry);
    return *entry != '\0';
}

const char *const *test_devices(int kinds) {
    static const char *lists[TEST_EVERY_DEVICE + 1][MOST_DEVICES + 1];
    if (found_count == 0) {
        add_cpu_builds();
        gvn_list_devices(add_listed_device, NULL, NULL);
        add_simulators();
        require_expected_devices();
    }
    const char **names = lists[kinds];
    for (int i = 0; i < found_count; i++)
        if ((found[i].kind & kinds) && is_chosen(found[i].name))
            *names++ = found[i].name;
    return lists[kinds];
}

/* cmocka hands a group's set-up nothing but the state to fill. */
static const char *current_device;

static int open_context(void **state) {
    *state = test_open(current_device, NULL);
    return 0;
}

static int close_context(void **state) {
    gvn_context_close(*state);
    return 0;
}

typedef struct test_name {
    char text[160];
} test_name;

int test_on_devices(const struct CMUnitTest *tests, size_t count, int kinds) {
    gvn_arena arena = {0};
    struct CMUnitTest *named = NULL;
    test_name *names = NULL;
    if (!GVN_NEW(&arena, named, count) || !GVN_NEW(&arena, names, count))
        abort();
    int failed = 0;
    for (const char *const *device = test_devices(kinds); *device; device++) {
        current_device = *device;
        for (size_t i = 0; i < count; i++) {
            snprintf(names[i].text, sizeof names[i].text, "%s on %s", tests[i].name, *device);
            named[i] = tests[i];
            named[i].name = names[i].text;
        }
        failed += _cmocka_run_group_tests(*device, named, count, open_context, close_context);
    }
    gvn_arena_release(&arena);
    return failed;
}

int test_hide_the_vendors_gemm(void **state) {
    static gvn_backend without;
    gvn_operation operation;
    gvn_error error;
    ASSERT_OK(gvn_operation_begin(*state, &(gvn_call){.name = "test"}, &operation, &error));
    if (gvn_device_runs_kernels(operation.device)) {
        without = *operation.device->backend;
        without.gemm = NULL;
        operation.device->backend = &without;
    }
    ASSERT_OK(gvn_operation_end(&operation, GVN_OK, &error));
    return 0;
}
