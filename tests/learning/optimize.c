/* The scores' gradients against differences, and fitting the kernel by them. */
#include "backends/minimize.h"
#include "tests/learning/reference.h"

#include <stdio.h>
#include <string.h>

enum {
    COUNT = 50,
    SIZE = 4 /* q, the node kernel's h, the edge kernel's l, and the noise. */
};

static gvn_context *context;
static sample *data;

static void score(const double numbers[SIZE], bool normalize, double scores[2],
                  double gradients[2][SIZE]) {
    gvn_error error;
    gvn_graph_kernel_options kernel = GVN_GRAPH_KERNEL_OPTIONS_INIT;
    kernel.normalize = normalize;
    gvn_hyperparameters *list;
    const gvn_array values = gvn_vector(numbers, GVN_FLOAT64, SIZE - 1);
    ASSERT_OK(gvn_hyperparameters_create(data->graphs, &kernel, &list, &error));
    ASSERT_OK(gvn_hyperparameters_set(list, &values, &kernel, &error));
    const gvn_gp_options options = with_noise(numbers[SIZE - 1]);
    const gvn_array targets = gvn_vector(data->targets, GVN_FLOAT64, COUNT);
    const gvn_array both = gvn_vector(scores, GVN_FLOAT64, 2);
    const gvn_array slopes = gvn_matrix(gradients, GVN_FLOAT64, 2, SIZE);
    ASSERT_OK(gvn_gp_evaluate(context, data->graphs, &targets, &kernel, &options, &both,
                              gradients ? &slopes : NULL, &error));
    gvn_hyperparameters_release(list);
}

static void gradients_match_differences(void **state) {
    const double numbers[SIZE] = {0.2, 0.3, 0.1, 1e-3}, step = 0.02;
    for (int normalize = 0; normalize < 2; normalize++) {
        double scores[2] = {0}, gradients[2][SIZE] = {{0}};
        score(numbers, normalize, scores, gradients);
        for (int index = 0; index < SIZE; index++) {
            double moved[SIZE], above[2] = {0}, below[2] = {0};
            memcpy(moved, numbers, sizeof moved);
            moved[index] = numbers[index] * exp(step);
            score(moved, normalize, above, NULL);
            moved[index] = numbers[index] * exp(-step);
            score(moved, normalize, below, NULL);
            for (int which = 0; which < 2; which++)
                ASSERT_NEAR(gradients[which][index], (above[which] - below[which]) / (2 * step),
                            0.01 * fabs(gradients[which][index]) + 1e-4 * fabs(scores[which]));
        }
    }
}

static void scores_are_those_of_a_fit(void **state) {
    double scores[2] = {0};
    score((double[]){0.2, 0.3, 0.1, 1e-3}, false, scores, NULL);
    const gvn_gp_options options = with_noise(1e-3);
    gvn_gp *model = sample_fit(context, data, COUNT, NULL, &options);
    ASSERT_CLOSE(scores[0], info_of(model).log_likelihood, 1e-6);
    ASSERT_CLOSE(sqrt(scores[1]), info_of(model).leave_one_out_rmse, 1e-6);
    gvn_gp_release(model);
}

/* Gives the model's node kernel in `node`. */
static gvn_gp_info optimize(gvn_gp_options options, gvn_gp_objective objective, char node[200]) {
    if (gvn_minimizer_check(NULL) != GVN_OK) {
        print_message("Skipped: there is no NLopt\n");
        skip();
    }
    gvn_graph_kernel_options kernel = GVN_GRAPH_KERNEL_OPTIONS_INIT;
    kernel.node = node;
    options.optimize = objective;
    gvn_gp *model = sample_fit(context, data, COUNT, &kernel, &options);
    gvn_gp_kernel(model, &kernel, sizeof kernel);
    snprintf(node, 200, "%s", kernel.node);
    const gvn_gp_info info = info_of(model);
    gvn_gp_release(model);
    return info;
}

static gvn_gp_info optimize_default(gvn_gp_options options, gvn_gp_objective objective) {
    return optimize(options, objective, (char[200]){"delta(element, 0.3)"});
}

static void each_objective_improves_its_own_score(void **state) {
    const gvn_gp_options options = with_noise(NAN);
    const gvn_gp_info plain = optimize_default(options, GVN_GP_OBJECTIVE_NONE);
    const gvn_gp_info likely = optimize_default(options, GVN_GP_OBJECTIVE_LIKELIHOOD);
    const gvn_gp_info close = optimize_default(options, GVN_GP_OBJECTIVE_LEAVE_ONE_OUT);
    assert_true(likely.log_likelihood > fmax(plain.log_likelihood + 1, close.log_likelihood));
    /* The noise falls to its floor, where rounding decides which search has the lower error. */
    assert_true(close.leave_one_out_rmse < 0.7 * plain.leave_one_out_rmse);
    assert_true(plain.evaluations == 0 && likely.evaluations > 2);
}

static void bounds_and_fixed_numbers_hold(void **state) {
    gvn_gp_options options = with_noise(1e-3);
    options.evaluations = 8;
    char node[200] = "delta(element, 0.3 in [0.29, 0.31]) * delta(degree, fixed(0.9))";
    const gvn_gp_info info = optimize(options, GVN_GP_OBJECTIVE_LIKELIHOOD, node);
    assert_true(strstr(node, "(element, 0.29 in") || strstr(node, "(element, 0.31 in"));
    assert_non_null(strstr(node, "fixed(0.9)"));
    assert_true(info.noise == 1e-3 && info.evaluations <= 8);
}

/* A larger weight takes this sum over 1. */
static void the_search_backs_off_from_an_illegal_kernel(void **state) {
    char node[200] = "0.5 * delta(element, 0.3) + 0.5 * delta(degree, 0.9)";
    const gvn_gp_info plain = optimize(with_noise(NAN), GVN_GP_OBJECTIVE_NONE, node);
    const gvn_gp_info fitted = optimize(with_noise(NAN), GVN_GP_OBJECTIVE_LIKELIHOOD, node);
    assert_true(fitted.log_likelihood > plain.log_likelihood);
}

int main(void) {
    context = test_open("cpu", NULL);
    data = sample_create(context, COUNT, 0.2);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_match_differences),
        cmocka_unit_test(scores_are_those_of_a_fit),
        cmocka_unit_test(each_objective_improves_its_own_score),
        cmocka_unit_test(bounds_and_fixed_numbers_hold),
        cmocka_unit_test(the_search_backs_off_from_an_illegal_kernel),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    sample_release(data);
    gvn_context_close(context);
    return failures;
}
