/* What the library leaves alone in its process, and how it fares after a fork. */
#include "tests/linalg/trial.h"

#include "backends/cpu/blas.h"

#include <omp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SIDE = 400,
    SECONDS_BEFORE_A_HANG = 60
};

static gvn_status multiply(gvn_context *context, gvn_error *error) {
    static float values[2][SIDE * SIDE];
    /* By columns, it goes to OpenBLAS on every instruction set. */
    gvn_array a = {GVN_FLOAT32, 2, {SIDE, SIDE}, {1, SIDE}, .data = values[0]};
    gvn_array c = gvn_matrix(values[1], GVN_FLOAT32, SIDE, SIDE);
    return gvn_matrix_multiply(context, 1, &a, &a, 0, &c, error);
}

static void holds_in_a_child(bool (*claim)(gvn_context *), gvn_context *context) {
    pid_t child = fork();
    if (child == 0) {
        alarm(SECONDS_BEFORE_A_HANG);
        _exit(claim(context) ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
}

/* It must be the first to load the drivers. */
static void drivers_leave_the_signal_handlers(void **state) {
    struct sigaction before[NSIG] = {0};
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &before[number]);
    for (const char *const *name = test_devices(TEST_DRIVERS); *name; name++) {
        gvn_context *context = test_open(*name, NULL);
        check_product(context, (trial){GVN_FLOAT32, 5, 7, 3, 0, {SCATTERED}, {true}});
        gvn_context_close(context);
    }
    for (int number = 1; number < NSIG; number++) {
        struct sigaction after;
        if (sigaction(number, NULL, &after) == 0 && after.sa_handler != before[number].sa_handler)
            TEST_FAIL("the handler of signal %d changed", number);
    }
}

/* With more callers than it has buffers, it would print. */
static void openblas_gets_no_more_threads_than_it_was_built_for(void **state) {
    int many = 100000, few = 2;
    gvn_error error;
    ASSERT_OK(gvn_blas_enter(&many, &error));
    gvn_blas_leave();
    ASSERT_OK(gvn_blas_enter(&few, &error));
    gvn_blas_leave();
    assert_in_range(many, 25, 4096);
    assert_int_equal(few, 2);
}

static bool works_on_one_thread(gvn_context *context) {
    return multiply(context, NULL) == GVN_OK && gvn_context_report(context).threads == 1;
}

static void a_child_works_on_one_thread(void **state) {
    int threads = omp_get_max_threads();
    gvn_context_options options = GVN_CONTEXT_OPTIONS_INIT;
    options.threads = threads + 1;
    gvn_context *context = test_open("cpu", &options);
    gvn_error error;
    ASSERT_OK(multiply(context, &error));
    assert_int_equal(gvn_context_report(context).threads, threads + 1);
    assert_int_equal(omp_get_max_threads(), threads);
    holds_in_a_child(works_on_one_thread, context);
    gvn_context_close(context);
}

static bool refuses_to_work(gvn_context *context) {
    gvn_error error;
    bool refused = multiply(context, &error) == GVN_ERROR_DEVICE && strstr(error.message, "forked");
    gvn_context_close(context);
    return refused;
}

static void a_child_is_refused_its_parents_driver(void **state) {
    for (const char *const *name = test_devices(TEST_DRIVERS); *name; name++) {
        gvn_context *context = test_open(*name, NULL);
        holds_in_a_child(refuses_to_work, context);
        gvn_context_close(context);
    }
}

static bool runs_out_of_address_space(gvn_context *context) {
    gvn_error error;
    return setrlimit(RLIMIT_AS, &(struct rlimit){1 << 28, 1 << 28}) == 0 &&
           multiply(context, &error) == GVN_ERROR_MEMORY && strstr(error.message, "ulimit -v");
}

static void too_little_address_space_is_an_error(void **state) {
    gvn_context *context = test_open("cpu", NULL);
    holds_in_a_child(runs_out_of_address_space, context);
    gvn_context_close(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(drivers_leave_the_signal_handlers),
        cmocka_unit_test(a_child_works_on_one_thread),
        cmocka_unit_test(openblas_gets_no_more_threads_than_it_was_built_for),
        cmocka_unit_test(a_child_is_refused_its_parents_driver),
        cmocka_unit_test(too_little_address_space_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
