/* The leading eigenvectors of the core: Lanczos with full reorthogonalization, and no restart. */
#include "src/analytics/search.h"
#include "src/analytics/tridiagonal.h"

#include <math.h>

/* The Spannogram needs only the span, and that roughly. */
static int count_steps(int32_t length, int rank) {
    return GVN_MIN(3 * rank + 12, length);
}

size_t gvn_lanczos_bytes(int32_t length, int rank, size_t *largest) {
    const size_t vectors = (size_t)count_steps(length, rank) + 1;
    const size_t partials = (size_t)GVN_LANCZOS_PARTIALS(length) * sizeof(float);
    *largest = GVN_MAX(vectors * (size_t)length * sizeof(float), partials);
    return ((vectors + (size_t)rank) * (size_t)length + vectors * (size_t)(rank + 2)) *
               sizeof(float) +
           2 * (size_t)length * sizeof(int64_t) + partials;
}

static gvn_status build_basis(gvn_search *self, int steps, gvn_mirror *basis,
                              gvn_mirror *tridiagonal, gvn_error *error) {
    gvn_workspace *workspace = &self->workspace;
    const int64_t length = workspace->graph.rows.vertex_count;
    gvn_mirror sums, values, partials;
    GVN_TRY(gvn_mirror_create(workspace, length, sizeof(int64_t), &sums, error));
    GVN_TRY(gvn_mirror_create(workspace, length, sizeof(int64_t), &values, error));
    GVN_TRY(gvn_mirror_create(workspace, GVN_LANCZOS_PARTIALS((int32_t)length), sizeof(float),
                              &partials, error));
    GVN_TRY(gvn_mirror_create(workspace, (steps + 1) * length, sizeof(float), basis, error));
    GVN_TRY(gvn_mirror_zeros(workspace, steps + 1, 2 * sizeof(float), tridiagonal, error));
    /* The start is positive, as the first eigenvector is. */
    for (int64_t vertex = 0; vertex < length; vertex++)
        ((int64_t *)sums.host)[vertex] = gvn_philox(self->options.seed, (uint64_t)vertex, 0, 0).x;
    GVN_TRY(gvn_mirror_push(workspace, &sums, error));
    const gvn_lanczos_vectors vectors = {sums.at, values.at, basis->at, tridiagonal->at,
                                         partials.at};
    for (int step = 0; step <= steps; step++) {
        if (step > 0)
            GVN_TRY(
                gvn_workspace_multiply(workspace, values.at, sums.at, (gvn_address){0}, 0, error));
        GVN_TRY(workspace->ops->extend(&workspace->graph, step, &vectors, error));
        const double done = (GVN_SPANNOGRAM_PROGRESS - GVN_LANCZOS_PROGRESS) * step / steps;
        GVN_TRY(gvn_workspace_progress(workspace, GVN_LANCZOS_PROGRESS + done, error));
    }
    return gvn_mirror_pull(workspace, tridiagonal, error);
}

/* Fills (rank, steps) coefficients, which make the scaled Ritz vectors of the basis. */
static gvn_status solve_projection(gvn_search *self, int64_t steps, const float *tridiagonal,
                                   float *coefficients, gvn_error *error) {
    gvn_arena *arena = &self->workspace.arena;
    gvn_tridiagonal problem = {.size = steps};
    if (!GVN_NEW(arena, problem.diagonal, steps) || !GVN_NEW(arena, problem.beside, steps) ||
        !GVN_NEW(arena, problem.vectors, steps * steps))
        return GVN_OUT_OF_MEMORY(error);
    for (int64_t row = 0; row < steps; row++) {
        problem.diagonal[row] = tridiagonal[2 * row + 2];
        problem.beside[row] = tridiagonal[2 * row + 3];
    }
    if (!gvn_tridiagonal_solve(problem))
        return GVN_FAIL(error, GVN_ERROR_CONVERGENCE, "the graph's eigenvalues did not converge");
    for (int64_t which = 0; which < self->options.rank; which++) {
        int64_t top = 0;
        for (int64_t row = 1; row < steps; row++)
            top = problem.diagonal[row] > problem.diagonal[top] ? row : top;
        const double *vector = problem.vectors + top * steps;
        const double scale = copysign(sqrt(fmax(problem.diagonal[top], 0)), vector[0]);
        problem.diagonal[top] = -INFINITY;
        for (int64_t step = 0; step < steps; step++)
            coefficients[which * steps + step] = (float)(scale * vector[step]);
    }
    return GVN_OK;
}

gvn_status gvn_lanczos(gvn_search *self, gvn_mirror *leading, gvn_error *error) {
    gvn_workspace *workspace = &self->workspace;
    const int32_t length = workspace->graph.rows.vertex_count;
    const int rank = self->options.rank, steps = count_steps(length, rank);
    gvn_mirror basis, tridiagonal, coefficients;
    GVN_TRY(build_basis(self, steps, &basis, &tridiagonal, error));
    GVN_TRY(
        gvn_mirror_create(workspace, rank, (size_t)steps * sizeof(float), &coefficients, error));
    GVN_TRY(solve_projection(self, steps, tridiagonal.host, coefficients.host, error));
    GVN_TRY(gvn_mirror_push(workspace, &coefficients, error));
    GVN_TRY(gvn_mirror_create(workspace, rank, (size_t)length * sizeof(float), leading, error));
    return workspace->ops->combine(&workspace->graph, (combine_arguments){rank, steps, length},
                                   coefficients.at, basis.at, leading->at, error);
}
