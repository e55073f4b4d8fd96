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
    GVN_TRY(gvn_blas_enter(threads, error));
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
