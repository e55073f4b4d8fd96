#include "src/learning/study.h"

#include "base/array.h"
#include "base/options.h"
#include "kernels/common/philox.h"

#include <inttypes.h>

/* Sums of squares of such numbers stay finite. */
#define LARGEST_NUMBER 1e100

gvn_status gvn_study_begin(gvn_study *study, gvn_context *context, const char *name,
                           const gvn_graphs *graphs, const gvn_graph_kernel_options *kernel,
                           gvn_error *error) {
    *study = (gvn_study){.kernel = GVN_GRAPH_KERNEL_OPTIONS_INIT, .error = error};
    if (graphs->count > INT32_MAX)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "%s takes at most 2^31 - 1 graphs", name);
    GVN_TRY(gvn_options_read(&study->kernel, kernel, error));
    gvn_graph_kernel_defaults(graphs, &study->kernel);
    study->normalize = study->kernel.normalize;
    study->kernel.normalize = false;
    GVN_TRY(gvn_series_begin(context, name, &study->series, error));
    study->threads = study->series.threads;
    return GVN_OK;
}

gvn_status gvn_study_end(gvn_study *study, gvn_status status) {
    gvn_arena_release(&study->arena);
    return gvn_series_end(&study->series, status, study->error);
}

gvn_status gvn_study_next(gvn_study *study, double share) {
    return gvn_series_next(&study->series, share, study->error);
}

gvn_status gvn_choice_copy(gvn_choice choice, gvn_graphs **copy, gvn_error *error) {
    int64_t *positions = gvn_allocate((size_t)choice.count, sizeof *positions);
    if (!positions)
        return GVN_OUT_OF_MEMORY(error);
    for (int64_t index = 0; index < choice.count; index++)
        positions[index] = gvn_position(choice, index);
    gvn_array indices = gvn_vector(positions, GVN_INT64, choice.count);
    gvn_status status = gvn_graphs_subset(choice.graphs, &indices, copy, error);
    gvn_free(positions);
    return status;
}

double gvn_study_random(const gvn_study *study, int64_t index) {
    return (gvn_philox(study->seed, (uint64_t)index, 0, 0).x + 0.5) * 0x1p-32;
}

gvn_status gvn_study_sample(gvn_study *study, const gvn_graphs *graphs, int64_t most,
                            gvn_choice *sample) {
    *sample = gvn_all_of(graphs);
    if (graphs->count <= most)
        return GVN_OK;
    int64_t *positions, taken = 0;
    if (!GVN_NEW(&study->arena, positions, most))
        return GVN_OUT_OF_MEMORY(study->error);
    for (int64_t index = 0; taken < most; index++)
        if (gvn_study_random(study, ~index) * (double)(graphs->count - index) <
            (double)(most - taken))
            positions[taken++] = index;
    *sample = (gvn_choice){graphs, positions, most};
    return GVN_OK;
}

double *gvn_study_gather(gvn_study *study, gvn_choice choice, const double *values) {
    double *chosen;
    if (!GVN_NEW(&study->arena, chosen, choice.count))
        return NULL;
    for (int64_t index = 0; index < choice.count; index++)
        chosen[index] = values[gvn_position(choice, index)];
    return chosen;
}

gvn_status gvn_study_gram(gvn_study *study, double share, gvn_choice rows, gvn_choice columns,
                          gvn_dense gram) {
    const bool symmetric = rows.graphs == columns.graphs && rows.positions == columns.positions &&
                           rows.count == columns.count;
    gvn_array output = gvn_matrix(gram.values, GVN_FLOAT64, gram.rows, gram.columns);
    output.strides[0] = gram.stride;
    gvn_graphs *copies[2] = {NULL, NULL};
    gvn_status status = gvn_study_next(study, share);
    if (status == GVN_OK && rows.positions)
        status = gvn_choice_copy(rows, &copies[0], study->error);
    if (status == GVN_OK && columns.positions && !symmetric)
        status = gvn_choice_copy(columns, &copies[1], study->error);
    const gvn_graphs *second = copies[1] ? copies[1] : columns.graphs;
    if (status == GVN_OK)
        status = gvn_gram(study->series.context, copies[0] ? copies[0] : rows.graphs,
                          symmetric ? NULL : second, &study->kernel, &output, study->error);
    gvn_graphs_release(copies[0]);
    gvn_graphs_release(copies[1]);
    return status;
}

gvn_status gvn_study_diagonal(gvn_study *study, double share, const gvn_graphs *graphs,
                              double *diagonal) {
    GVN_TRY(gvn_study_next(study, share));
    gvn_array output = gvn_vector(diagonal, GVN_FLOAT64, graphs->count);
    return gvn_gram_diagonal(study->series.context, graphs, &study->kernel, &output, study->error);
}

gvn_kernel_scaling gvn_kernel_scaling_of(const double *diagonal, int64_t count, bool normalize) {
    gvn_kernel_scaling scaling = {normalize, 0};
    for (int64_t index = 0; index < count; index++)
        scaling.mean_diagonal += diagonal[index] / (double)count;
    return scaling;
}

gvn_status gvn_check_output(const gvn_array *array, const char *name, int64_t count,
                            gvn_error *error) {
    return array ? gvn_array_require(array, name, 1, &count, GVN_HOST_OUTPUT | GVN_REALS, error)
                 : GVN_OK;
}

gvn_status gvn_check_output_matrix(const gvn_array *array, const char *name, int64_t rows,
                                   int64_t columns, gvn_error *error) {
    return gvn_array_require(array, name, 2, (int64_t[]){rows, columns},
                             GVN_HOST_OUTPUT | GVN_REALS, error);
}

void gvn_fill_output(const gvn_array *array, int64_t first, const double *values, int64_t count) {
    for (int64_t index = 0; array && index < count; index++)
        gvn_array_set(array, (first + index) * array->strides[0], values[index]);
}

gvn_status gvn_study_targets(gvn_study *study, const gvn_graphs *graphs, const gvn_array *targets,
                             double **copy) {
    GVN_TRY(gvn_host_array_check(targets, "the targets", 1, &graphs->count, study->error));
    if (!GVN_NEW(&study->arena, *copy, graphs->count))
        return GVN_OUT_OF_MEMORY(study->error);
    for (int64_t index = 0; index < graphs->count; index++) {
        double target = (*copy)[index] = gvn_array_at(targets, index * targets->strides[0]);
        if (!(fabs(target) <= LARGEST_NUMBER))
            return GVN_FAIL(study->error, GVN_ERROR_INPUT,
                            "graph %" PRId64 " ('%.200s'): its target is %s", index + 1,
                            graphs->ids[index], isnan(target) ? "not a number" : "beyond 1e100");
    }
    return GVN_OK;
}

gvn_status gvn_check_noise(double noise, gvn_error *error) {
    if (noise < 0 || noise > LARGEST_NUMBER)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "the noise is a variance, and must be from 0 to 1e100");
    return GVN_OK;
}
