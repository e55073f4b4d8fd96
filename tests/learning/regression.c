/* Fits and predictions against the reference, and on data that is hard to fit. */
#include "tests/learning/reference.h"

#include <stdlib.h>
#include <string.h>

#define NOISE 1e-3

static gvn_context *context;

static void check_left_out(const sample *data, int count, const gvn_gp *model, double signal) {
    gvn_error error;
    estimates found = {0};
    const gvn_array mean = gvn_vector(found.means, GVN_FLOAT64, count);
    const gvn_array std = gvn_vector(found.deviations, GVN_FLOAT64, count);
    ASSERT_OK(gvn_gp_leave_one_out(model, NULL, &mean, &std, &error));
    for (int graph = 0; graph < count; graph += count / 2 - 1) {
        const kriging right = krige(data, count, graph, NOISE);
        ASSERT_NEAR(found.means[graph], right.of.means[graph], 0.01);
        ASSERT_CLOSE(found.deviations[graph], sqrt(signal) * right.of.deviations[graph], 1e-3);
    }
}

/* `remainders` is what the sample's kernel lacks of each graph's variance. */
static void check_model(const sample *data, int count, const gvn_gp *model,
                        const double *remainders) {
    const kriging right = krige(data, count, -1, NOISE);
    const estimates found = predict(context, model, data->graphs);
    ASSERT_NEAR(info_of(model).log_likelihood, right.log_likelihood, 0.02);
    ASSERT_CLOSE(info_of(model).signal_std, sqrt(right.signal), 1e-3);
    for (int graph = 0; graph < data->count; graph++) {
        const double variance = pow(right.of.deviations[graph], 2) + remainders[graph];
        ASSERT_NEAR(found.means[graph], right.of.means[graph], 0.01);
        ASSERT_CLOSE(found.deviations[graph], sqrt(right.signal * variance), 1e-3);
    }
    check_left_out(data, count, model, right.signal);
}

/* One set fills a part of a tile of the factorisation, and the other spills into a third. */
static void exact_fits_match_the_reference(void **state) {
    for (int normalize = 0; normalize < 2; normalize++) {
        const int count = normalize ? 60 : 390;
        sample *data = sample_create(context, count + 10, 0.5);
        gvn_graph_kernel_options kernel = GVN_GRAPH_KERNEL_OPTIONS_INIT;
        kernel.normalize = normalize;
        const gvn_gp_options options = with_noise(NOISE);
        gvn_gp *model = sample_fit(context, data, count, &kernel, &options);
        sample_scale(data, count, normalize);
        check_model(data, count, model, (double[MOST_GRAPHS]){0});
        gvn_gp_release(model);
        sample_release(data);
    }
}

/* Leaves in the sample the part of its kernel that the model's graphs explain. */
static void keep_low_rank(sample *data, const gvn_graphs *kept, double *remainders) {
    double(*rest)[MOST_GRAPHS] = gvn_allocate(1, sizeof data->gram);
    memcpy(rest, data->gram, sizeof data->gram);
    for (int index = 0; index < gvn_graphs_count(kept); index++) {
        const int graph = (int)strtol(gvn_graphs_id(kept, index), NULL, 10) - 1;
        condition(rest, data->count, graph, 1e-6 * fmax(data->gram[graph][graph], 1));
    }
    for (int row = 0; row < data->count; row++) {
        remainders[row] = rest[row][row];
        for (int column = 0; column < data->count; column++)
            data->gram[row][column] -= rest[row][column];
    }
    gvn_free(rest);
}

static void low_rank_fits_match_the_reference(void **state) {
    for (int normalize = 0; normalize < 2; normalize++) {
        const int count = normalize ? 60 : 300;
        sample *data = sample_create(context, count + 10, 0.5);
        gvn_graph_kernel_options kernel = GVN_GRAPH_KERNEL_OPTIONS_INIT;
        kernel.normalize = normalize;
        gvn_gp_options options = with_noise(NOISE);
        options.rank = count / 3;
        gvn_gp *model = sample_fit(context, data, count, &kernel, &options);
        assert_true(info_of(model).low_rank && info_of(model).rank == options.rank);
        double remainders[MOST_GRAPHS] = {0};
        sample_scale(data, count, normalize);
        keep_low_rank(data, gvn_gp_graphs(model), remainders);
        check_model(data, count, model, remainders);
        gvn_gp_release(model);
        sample_release(data);
    }
}

static void the_noise_is_the_likeliest(void **state) {
    for (int noisy = 0; noisy < 3; noisy++) {
        sample *data = sample_create(context, 150, 4 * noisy * noisy);
        const gvn_gp_options options = with_noise(NAN);
        gvn_gp *model = sample_fit(context, data, data->count, NULL, &options);
        const gvn_gp_info info = info_of(model);
        sample_scale(data, data->count, false);
        const double others[] = {1e-6, fmax(info.noise / 1.2, 1e-6), info.noise * 1.2, 1e-3, 1,
                                 100};
        for (size_t index = 0; index < GVN_COUNT_OF(others); index++)
            assert_true(krige(data, data->count, -1, others[index]).log_likelihood <
                        info.log_likelihood + 0.02);
        if (noisy)
            ASSERT_CLOSE(info.noise_std, 4 * noisy * noisy, 0.3);
        gvn_gp_release(model);
        sample_release(data);
    }
}

/* A target that grows with the molecule suits the plain kernel, and one per atom does not. */
static void the_likelier_scaling_is_taken(void **state) {
    sample *data = sample_create(context, 120, 0);
    for (int turn = 0; turn < 4; turn++) {
        const bool per_atom = turn >= 2;
        for (int graph = 0; turn == 2 && graph < data->count; graph++)
            data->targets[graph] = data->gram[graph][0] / sqrt(data->gram[graph][graph]);
        gvn_gp_options options = GVN_GP_OPTIONS_INIT;
        options.rank = turn % 2 ? 80 : 0;
        gvn_gp *model = sample_fit(context, data, 100, NULL, &options);
        gvn_graph_kernel_options kernel;
        gvn_gp_kernel(model, &kernel, sizeof kernel);
        assert_int_equal(kernel.normalize, per_atom);
        const estimates found = predict(context, model, data->graphs);
        for (int graph = 100; graph < data->count; graph++)
            ASSERT_NEAR(found.means[graph], data->targets[graph], 4 * found.deviations[graph]);
        gvn_gp_release(model);
    }
    sample_release(data);
}

static gvn_gp *fit_chosen(const sample *data, const int32_t *positions, int count,
                          const double *targets) {
    gvn_error error;
    const gvn_array indices = gvn_vector(positions, GVN_INT32, count);
    const gvn_array values = gvn_vector(targets, GVN_FLOAT64, count);
    gvn_graphs *graphs;
    gvn_gp *model;
    ASSERT_OK(gvn_graphs_subset(data->graphs, &indices, &graphs, &error));
    ASSERT_OK(gvn_gp_fit(context, graphs, &values, NULL, NULL, &model, &error));
    gvn_graphs_release(graphs);
    return model;
}

static gvn_gp *fit_again(const sample *data, int count, const double *targets) {
    int32_t positions[MOST_GRAPHS];
    for (int index = 0; index < count; index++)
        positions[index] = index % data->count;
    return fit_chosen(data, positions, count, targets);
}

static void duplicates_count_once_unless_their_targets_differ(void **state) {
    sample *data = sample_create(context, 60, 1);
    double targets[120];
    for (int index = 0; index < 120; index++)
        targets[index] = data->targets[index % 60];
    gvn_gp *once = fit_again(data, 60, targets), *twice = fit_again(data, 120, targets);
    assert_int_equal(info_of(twice).repeats, 60);
    ASSERT_NEAR(info_of(twice).log_likelihood, info_of(once).log_likelihood, 0.05);
    ASSERT_CLOSE(info_of(twice).leave_one_out_rmse, info_of(once).leave_one_out_rmse, 0.01);
    for (int index = 60; index < 120; index++)
        targets[index] += index % 2 ? 2 : -2;
    gvn_gp *measured_again = fit_again(data, 120, targets);
    assert_int_equal(info_of(measured_again).repeats, 0);
    ASSERT_CLOSE(info_of(measured_again).noise_std, sqrt(2), 0.2);
    gvn_gp_release(once);
    gvn_gp_release(twice);
    gvn_gp_release(measured_again);
    sample_release(data);
}

/* With constant base kernels the matrix has rank 1, and with a loose tolerance it is far off. */
static void singular_matrices_still_fit(void **state) {
    sample *data = sample_create(context, 80, 0);
    for (int turn = 0; turn < 4; turn++) {
        gvn_graph_kernel_options kernel = GVN_GRAPH_KERNEL_OPTIONS_INIT;
        if (turn < 2)
            kernel.node = kernel.edge = "constant(1)";
        else
            kernel.tolerance = 0.1;
        gvn_gp_options options = with_noise(turn == 3 ? NAN : 0);
        options.rank = turn == 1 ? 40 : 0;
        gvn_gp *model = sample_fit(context, data, 70, &kernel, &options);
        const double noise = info_of(model).noise;
        assert_true(noise >= 1e-6 && noise < (turn < 2 ? 1e-4 : kernel.tolerance));
        assert_int_equal(info_of(model).rank, turn == 1 ? 1 : 70);
        const estimates found = predict(context, model, data->graphs);
        for (int graph = 70; graph < data->count; graph++)
            ASSERT_CLOSE(found.means[graph], data->targets[graph], 0.2);
        gvn_gp_release(model);
    }
    sample_release(data);
}

static bool is_definite(const sample *data, double noise) {
    double(*rest)[MOST_GRAPHS] = gvn_allocate(1, sizeof data->gram);
    memcpy(rest, data->gram, sizeof data->gram);
    int pivot = 0;
    for (; pivot < data->count && rest[pivot][pivot] + noise > 0; pivot++)
        condition(rest, data->count, pivot, noise);
    gvn_free(rest);
    return pivot == data->count;
}

/* A smooth kernel with a loose tolerance has negative eigenvalues even on a small set. */
static void the_noise_keeps_clear_of_rounding(void **state) {
    sample *data = sample_create(context, 200, 0);
    gvn_graph_kernel_options kernel = GVN_GRAPH_KERNEL_OPTIONS_INIT;
    kernel.edge = "square_exponential(length, 2)";
    kernel.tolerance = 1e-3;
    gvn_error error;
    gvn_array gram = gvn_matrix(data->gram, GVN_FLOAT64, data->count, data->count);
    gram.strides[0] = MOST_GRAPHS;
    ASSERT_OK(gvn_gram(context, data->graphs, NULL, &kernel, &gram, &error));
    sample_scale(data, data->count, false);
    const gvn_gp_options options = with_noise(0);
    gvn_gp *model = sample_fit(context, data, data->count, &kernel, &options);
    const double noise = info_of(model).noise;
    assert_true(noise > 2e-6);
    assert_true(is_definite(data, noise / 1.5));
    assert_false(is_definite(data, noise / 2.3));
    gvn_gp_release(model);
    sample_release(data);
}

static void constant_targets_and_tiny_sets(void **state) {
    sample *data = sample_create(context, 20, 0);
    for (int count = 2; count <= 20; count += count < 6 ? 1 : 14) {
        const double constant = count % 2 ? 0 : 7.5;
        for (int graph = 0; graph < data->count; graph++)
            data->targets[graph] = constant;
        gvn_gp *model = sample_fit(context, data, count, NULL, NULL);
        const estimates found = predict(context, model, data->graphs);
        for (int graph = 0; graph < data->count; graph++) {
            ASSERT_NEAR(found.means[graph], constant, 1e-9);
            assert_true(found.deviations[graph] > 0 && isfinite(found.deviations[graph]));
        }
        gvn_gp_release(model);
    }
    sample_release(data);
}

static gvn_gp *fit_without_sulfur(const sample *data, int with_sulfur, int *count) {
    int32_t positions[MOST_GRAPHS];
    double targets[MOST_GRAPHS];
    *count = 0;
    for (int graph = 0; graph < data->count; graph++)
        if (data->terms[graph][TERMS - 1] == 0 || with_sulfur-- > 0) {
            targets[*count] = data->targets[graph];
            positions[(*count)++] = graph;
        }
    return fit_chosen(data, positions, *count, targets);
}

static void an_unseen_element_is_named_and_doubted(void **state) {
    sample *data = sample_create(context, 200, 0);
    int count;
    gvn_gp *model = fit_without_sulfur(data, 0, &count);
    assert_in_range(count, 50, 190);
    char names[8];
    assert_int_equal(gvn_gp_unseen(model, data->graphs, 0, data->count, names, sizeof names), 1);
    assert_string_equal(names, "S");
    const estimates found = predict(context, model, data->graphs);
    for (int graph = 0; graph < data->count; graph++) {
        const bool sulfur = data->terms[graph][TERMS - 1] > 0;
        assert_int_equal(gvn_gp_unseen(model, data->graphs, graph, 1, NULL, 0), sulfur);
        ASSERT_NEAR(found.means[graph], data->targets[graph], 2 * found.deviations[graph]);
        assert_int_equal(found.deviations[graph] > 20, sulfur);
    }
    gvn_gp_release(model);
    sample_release(data);
}

static void the_only_graph_with_an_element_cannot_be_left_out(void **state) {
    gvn_error error;
    sample *data = sample_create(context, 80, 0);
    int count, unknown = 0;
    gvn_gp *model = fit_without_sulfur(data, 1, &count);
    double means[MOST_GRAPHS] = {0};
    const gvn_array mean = gvn_vector(means, GVN_FLOAT64, count);
    ASSERT_OK(gvn_gp_leave_one_out(model, NULL, &mean, NULL, &error));
    for (int graph = 0; graph < count; graph++)
        unknown += isnan(means[graph]) != 0;
    assert_int_equal(unknown, 1);
    assert_true(info_of(model).leave_one_out_rmse < 5);
    gvn_gp_release(model);
    sample_release(data);
}

/* With a target that is one graph's kernel, each share is known from the kernel's own. */
static void shares_follow_the_atoms(void **state) {
    gvn_error error;
    sample *data = sample_create(context, 40, 0);
    const int64_t nodes = gvn_graphs_node_count(data->graphs);
    const int64_t *offsets = gvn_graphs_structure_of(data->graphs).node_offsets.data;
    double found[MOST_GRAPHS] = {0}, right[MOST_GRAPHS] = {0};
    const gvn_array shares = gvn_vector(found, GVN_FLOAT64, nodes);
    const gvn_array kernel_shares = gvn_matrix(right, GVN_FLOAT64, nodes, 1);
    gvn_graphs *first = sample_part(data, 0, 1);
    ASSERT_OK(gvn_gram_shares(context, data->graphs, first, NULL, &kernel_shares, &error));
    for (int graph = 0; graph < data->count; graph++)
        data->targets[graph] = data->gram[graph][0] + 3 * data->terms[graph][2];
    const gvn_gp_options options = with_noise(0);
    gvn_gp *model = sample_fit(context, data, data->count, NULL, &options);
    ASSERT_OK(gvn_gp_predict(context, model, data->graphs, NULL, NULL, &shares, &error));
    const double *elements = gvn_graphs_node_feature(data->graphs, 0).values.data;
    for (int graph = 0; graph < data->count; graph++) {
        double sum = 0;
        for (int64_t node = offsets[graph]; node < offsets[graph + 1]; node++)
            sum += found[node];
        ASSERT_CLOSE(sum, data->targets[graph], 1e-4);
    }
    double misfit = 0, size = 0;
    for (int64_t node = 0; node < nodes; node++) {
        misfit += pow(found[node] - right[node] - 3 * (elements[node] == 6), 2);
        size += pow(found[node], 2);
    }
    ASSERT_NEAR(sqrt(misfit / size), 0, 0.05);
    gvn_graphs_release(first);
    gvn_gp_release(model);
    sample_release(data);
}

int main(void) {
    context = test_open("cpu", NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exact_fits_match_the_reference),
        cmocka_unit_test(low_rank_fits_match_the_reference),
        cmocka_unit_test(the_noise_is_the_likeliest),
        cmocka_unit_test(the_likelier_scaling_is_taken),
        cmocka_unit_test(duplicates_count_once_unless_their_targets_differ),
        cmocka_unit_test(singular_matrices_still_fit),
        cmocka_unit_test(the_noise_keeps_clear_of_rounding),
        cmocka_unit_test(constant_targets_and_tiny_sets),
        cmocka_unit_test(an_unseen_element_is_named_and_doubted),
        cmocka_unit_test(the_only_graph_with_an_element_cannot_be_left_out),
        cmocka_unit_test(shares_follow_the_atoms),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    gvn_context_close(context);
    return failures;
}
