/* The list of cases on every device, and proof that its comparison can fail. */
#include "bench/cases/cases.h"
#include "tests/support/support.h"

#include <string.h>

/* With --large, the large cases run instead of the small ones. */
static case_size size = CASE_SMALL;

static void cases_agree_with_the_reference(void **state) {
    gvn_context *context = *state, *reference;
    gvn_error error;
    ASSERT_OK(case_open_reference(test_device_info(context).name, 0, &reference, &error));
    int ran = 0, failed = 0;
    for (size_t index = 0; case_at(index); index++) {
        const case_entry *entry = case_at(index);
        case_result result;
        if (entry->size != size)
            continue;
        bool worked = case_check(entry, 1, context, reference, &result, &error) == GVN_OK;
        ran++;
        if (worked && !result.fault[0])
            continue;
        print_error("%s: %s\n", entry->name, worked ? result.fault : error.message);
        failed++;
    }
    gvn_context_close(reference);
    assert_true(ran > 0);
    assert_int_equal(failed, 0);
}

/* An operation that fills elements `first` to `last` with `value`; the reference has three 1s. */
typedef struct flaw {
    int first, last;
    double value;
    const char *fault;
} flaw;

static gvn_status prepare_three(const void *settings, uint64_t seed, void **inputs,
                                gvn_array *output, gvn_error *error) {
    (void)settings, (void)seed, (void)inputs, (void)error;
    *output = gvn_vector(NULL, GVN_FLOAT64, 3);
    return GVN_OK;
}

static gvn_status run_flawed(gvn_context *context, const void *settings, const void *inputs,
                             const gvn_array *output, gvn_error *error) {
    (void)inputs, (void)error;
    flaw chosen = context ? *(const flaw *)settings : (flaw){0, 2, 1, ""};
    for (int index = chosen.first; index <= chosen.last; index++)
        ((double *)output->data)[index] = chosen.value;
    return GVN_OK;
}

static void release_nothing(void *inputs) {
    (void)inputs;
}

static void flaws_are_found(void **state) {
    static const case_operation operation = {prepare_three, run_flawed, release_nothing, 1e-5};
    static const flaw flaws[] = {{0, 2, 1.000009, ""},   {0, 2, 1.000011, "is 1.000011"},
                                 {0, 1, 1, "element 2"}, {0, 2, NAN, "nan"},
                                 {0, 3, 1, "outside"},   {-1, 2, 1, "outside"}};
    for (size_t index = 0; index < sizeof flaws / sizeof *flaws; index++) {
        case_entry entry = {.name = "flawed", .operation = &operation, .settings = &flaws[index]};
        case_result result;
        gvn_error error;
        ASSERT_OK(case_check(&entry, 1, *state, NULL, &result, &error));
        assert_non_null(strstr(result.fault, flaws[index].fault));
        assert_int_equal(result.fault[0] != '\0', flaws[index].fault[0] != '\0');
    }
}

int main(int count, char **arguments) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(cases_agree_with_the_reference)};
    const struct CMUnitTest frame[] = {cmocka_unit_test(flaws_are_found)};
    if (count > 1 && strcmp(arguments[1], "--large") == 0) {
        size = CASE_LARGE;
        return TEST_ON_DEVICES(tests, TEST_CPU | TEST_DRIVERS);
    }
    return TEST_ON_DEVICES(frame, TEST_CPU) + TEST_ON_DEVICES(tests, TEST_EVERY_DEVICE);
}
