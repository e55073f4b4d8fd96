/* Lanczos' small eigenproblem. Loading LAPACK for it would take as long as many a whole search. */
#ifndef GRAVANE_SRC_ANALYTICS_TRIDIAGONAL_H
#define GRAVANE_SRC_ANALYTICS_TRIDIAGONAL_H

#include <stdbool.h>
#include <stdint.h>

typedef struct gvn_tridiagonal {
    int64_t size;
    double *diagonal; /* Becomes the eigenvalues, in no order. */
    double *beside;   /* Element i joins rows i and i + 1. It is lost. */
    double *vectors;  /* (size, size), of zeros. Its rows become the eigenvectors. */
} gvn_tridiagonal;

/* False if it does not converge, as with NaN. Squares of the elements must not overflow. */
bool gvn_tridiagonal_solve(gvn_tridiagonal self);

#endif
