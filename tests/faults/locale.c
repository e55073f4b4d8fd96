/* A host program's decimal comma changes no result, file, kernel or message. */
#include "tests/faults/injector.h"
#include "tests/faults/trial.h"
#include "tests/files/scratch.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

/* A machine need have no locale but C, so this makes one. */
static int set_up(void **state) {
    if (inputs_make_tiny(state) != 0)
        return -1;
    scratch_write("comma.txt", "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\n"
                               "END LC_NUMERIC\n");
    scratch_write("ascii.txt", "CHARMAP\n<U0000>..<U007F> \\x00\nEND CHARMAP\n");
    const char *output;
    test_shell(&output, "localedef -c -f ./ascii.txt -i ./comma.txt ./comma 2>&1");
    return setenv("LOCPATH", ".", true);
}

static void assert_comma(void) {
    char text[8];
    snprintf(text, sizeof text, "%.1f", strtod("0,5", NULL));
    assert_string_equal(text, "0,5");
}

static void run_in(const char *locale, trial *self, const scenario *chosen, bool kernels) {
    assert_non_null(setlocale(LC_NUMERIC, locale));
    self->options.threads = chosen->traits & RACING ? 1 : 2;
    self->context = kernels ? open_faulty_device(&self->options) : test_open("cpu", &self->options);
    trial_run(self, chosen);
    gvn_context_close(self->context);
}

static void ignores_the_comma(void **state) {
    const scenario *chosen = *state;
    trial *self = trial_create(), *expected = trial_create();
    for (int kernels = 0; kernels <= (chosen->traits & ON_A_DEVICE); kernels++) {
        run_in("C", expected, chosen, kernels);
        run_in("comma", self, chosen, kernels);
        assert_comma();
        trial_compare(self, expected);
    }
    trial_release(self);
    trial_release(expected);
}

static void messages_have_a_decimal_point(void **state) {
    assert_non_null(setlocale(LC_NUMERIC, "comma"));
    const gvn_graph_arrays arrays = {sizeof arrays, .node_count = 1,
                                     .starts = gvn_vector(&(double){-1.5}, GVN_FLOAT64, 1)};
    gvn_graphs *graphs;
    gvn_error error;
    ASSERT_OK(gvn_graphs_create(&graphs, &error));
    ASSERT_FAILS(gvn_graphs_add(graphs, &arrays, &error), GVN_ERROR_INPUT, "-1.5");
    gvn_graphs_release(graphs);
    assert_comma();
}

int main(void) {
    const struct CMUnitTest others[] = {cmocka_unit_test(messages_have_a_decimal_point)};
    return test_each_scenario("ignores a decimal comma", ignores_the_comma, others,
                              GVN_COUNT_OF(others), set_up);
}
