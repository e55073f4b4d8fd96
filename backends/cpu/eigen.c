#include "backends/eigen.h"

#include "backends/cpu/blas.h"
#include "base/error.h"
#include "base/memory.h"

#include <omp.h>

static bool solve(const gvn_eigenproblem *problem) {
    blasint size = problem->size, work_size = 3 * size, outcome = 0;
    if (size > 0)
        gvn_blas.dsyev("V", "L", &size, problem->matrix, &size, problem->values,
                       problem->values + size, &work_size, &outcome, 1, 1);
    return outcome == 0;
}

gvn_status gvn_solve_eigenproblems(const gvn_eigenproblem *problems, int64_t count, int threads,
                                   gvn_error *error) {
    threads = (int)GVN_MIN(threads, count);
    GVN_TRY(gvn_blas_enter(&threads, error));
    int64_t failures = 0;
#pragma omp parallel num_threads(threads) reduction(+ : failures)
    {
        omp_set_num_threads(1);
#pragma omp for schedule(dynamic) nowait
        for (int64_t i = 0; i < count; i++)
            failures += !solve(&problems[i]);
    }
    gvn_blas_leave();
    if (failures > 0)
        return GVN_FAIL(error, GVN_ERROR_CONVERGENCE, "LAPACK's dsyev did not converge");
    return GVN_OK;
}

/* LAPACK gives the lowest eigenvalue first, so the matrix is negated. */
static gvn_status find_leading(gvn_dense matrix, double *values, gvn_dense vectors,
                               gvn_arena *arena, gvn_error *error) {
    const blasint size = (blasint)matrix.rows, stride = (blasint)matrix.stride, first = 1;
    const blasint last = (blasint)vectors.rows, vector_stride = (blasint)vectors.stride;
    const blasint work_size = 80 * size, integer_count = 10 * size;
    blasint *supports, *integers, found = 0, outcome = 0;
    double *work, *all_values, unused = 0;
    if (!GVN_NEW(arena, supports, 2 * size) || !GVN_NEW(arena, integers, integer_count) ||
        !GVN_NEW(arena, work, work_size) || !GVN_NEW(arena, all_values, size))
        return GVN_OUT_OF_MEMORY(error);
    for (int64_t row = 0; row < size; row++)
        for (int64_t column = 0; column <= row; column++)
            GVN_AT(matrix, row, column) *= -1;
    GVN_TRY(gvn_blas_enter(&(int){1}, error));
#pragma omp parallel num_threads(1)
    {
        omp_set_num_threads(1);
        gvn_blas.dsyevr("V", "I", "U", &size, matrix.values, &stride, &unused, &unused, &first,
                        &last, &unused, &found, all_values, vectors.values, &vector_stride,
                        supports, work, &work_size, integers, &integer_count, &outcome, 1, 1, 1);
    }
    gvn_blas_leave();
    if (outcome != 0 || found != last)
        return GVN_FAIL(error, GVN_ERROR_CONVERGENCE, "LAPACK's dsyevr did not converge");
    for (int64_t index = 0; index < last; index++)
        values[index] = -all_values[index];
    return GVN_OK;
}

gvn_status gvn_leading_eigenvectors(gvn_dense matrix, double *values, gvn_dense vectors,
                                    gvn_error *error) {
    gvn_arena arena = {0};
    gvn_status status = find_leading(matrix, values, vectors, &arena, error);
    gvn_arena_release(&arena);
    return status;
}
