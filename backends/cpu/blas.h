/* OpenBLAS, run on one thread for each of ours that calls it. */
#ifndef GRAVANE_BACKENDS_CPU_BLAS_H
#define GRAVANE_BACKENDS_CPU_BLAS_H

#include <gravane/core.h>

#include <cblas.h>

typedef struct gvn_blas_functions {
    __typeof__(cblas_sgemm) *sgemm;
    __typeof__(cblas_dgemm) *dgemm;
    __typeof__(cblas_dtrsm) *dtrsm;
    /* LAPACK's own entries, with the lengths of their strings: not every build has LAPACKE. */
    void (*dsyev)(const char *job, const char *triangle, const blasint *size, double *matrix,
                  const blasint *stride, double *values, double *work, const blasint *work_size,
                  blasint *outcome, size_t job_length, size_t triangle_length);
    void (*dsyevr)(const char *job, const char *range, const char *triangle, const blasint *size,
                   double *matrix, const blasint *stride, const double *lowest,
                   const double *highest, const blasint *first, const blasint *last,
                   const double *tolerance, blasint *found, double *values, double *vectors,
                   const blasint *vector_stride, blasint *supports, double *work,
                   const blasint *work_size, blasint *integers, const blasint *integer_count,
                   blasint *outcome, size_t job_length, size_t range_length,
                   size_t triangle_length);
    void (*dpotrf)(const char *triangle, const blasint *size, double *matrix, const blasint *stride,
                   blasint *outcome, size_t triangle_length);
    __typeof__(openblas_get_parallel) *threading;
    __typeof__(openblas_get_num_threads) *get_threads;
    __typeof__(openblas_set_num_threads) *set_threads;
} gvn_blas_functions;

extern gvn_blas_functions gvn_blas;

/*
 * Between these, `*threads` threads of a parallel region, a count that entering may lower, may call
 * the functions, each after omp_set_num_threads(1): the OpenMP build asks for that count, which
 * ends with the region.
 */
gvn_status gvn_blas_enter(int *threads, gvn_error *error);
void gvn_blas_leave(void);

#endif
