/* Singular values and vectors of packed tensors of order 4, from their unfoldings' Gram matrices.
 */
#ifndef GRAVANE_SRC_MOMENTS_SPECTRA_H
#define GRAVANE_SRC_MOMENTS_SPECTRA_H

#include "backends/eigen.h"
#include "kernels/moments/ops.h"

typedef struct gvn_spectrum {
    /* Set by the caller. Index i of the tensor counts times factors[i]. */
    const double *tensor, *factors;

    double scale; /* What the tensor was divided by. */
    int *
        variables; /* By falling norm. The problem leaves out the last ones, whose rows are zero. */
    double *norms; /* Of each variable's row of the unfolding. */
} gvn_spectrum;

typedef struct gvn_spectra {
    gvn_capabilities host;
    gvn_staircase pairs;
    gvn_packing packing;
    int threads;
    gvn_spectrum *spectra;
    gvn_eigenproblem *problems; /* One for each spectrum. */
    char *scratch;
    size_t thread_bytes;
} gvn_spectra;

/* Makes room for `capacity` spectra in the arena; false if memory ran out. */
bool gvn_spectra_create(gvn_spectra *self, const gvn_capabilities *host, int64_t variables,
                        int64_t capacity, int threads, gvn_arena *arena);

/* Solves the first `count`. Their problems' values become the scaled singular values. */
gvn_status gvn_spectra_solve(const gvn_spectra *self, int64_t count, gvn_error *error);

/* F_i = sum_k s_k u_ik^2 / sum_k s_k. For a tensor of zeros it is zeros, and the result false. */
bool gvn_spectra_metric(const gvn_spectra *self, int64_t index, double *metric);

#endif
