/* Column-major products by their definition, so that a slip in the arguments gives wrong values. */
#include "tests/cuda/double.h"

#include <stdlib.h>

enum {
    NOT_INITIALIZED = 1
};

struct cublasContext {
    gvn_cuda_stream stream;
};

bool cublas_will_not_start, cublas_refuses;

unsigned cublasCreate_v2(gvn_cublas_handle *handle) {
    if (!has_current_context())
        return breach("cublasCreate needs a context");
    *handle = cublas_will_not_start ? NULL : calloc(1, sizeof **handle);
    driver.objects += *handle != NULL;
    return *handle ? 0 : NOT_INITIALIZED;
}

unsigned cublasDestroy_v2(gvn_cublas_handle handle) {
    free(handle);
    driver.objects--;
    return has_current_context() ? 0 : breach("cublasDestroy needs a context");
}

unsigned cublasSetStream_v2(gvn_cublas_handle handle, gvn_cuda_stream stream) {
    handle->stream = stream;
    return 0;
}

unsigned cublasSetMathMode(gvn_cublas_handle handle, unsigned mode) {
    return mode == GVN_CUBLAS_DEFAULT_MATH ? 0 : breach("the math mode loses precision");
}

static void *reach_matrix(const void *pointer, unsigned form, int rows, int columns, int stride,
                          size_t size) {
    int length = form == GVN_CUBLAS_OP_N ? rows : columns, lines = rows + columns - length;
    if (stride >= length)
        return reach((uintptr_t)pointer, ((size_t)(lines - 1) * stride + length) * size);
    breach("a leading dimension of %d is under %d", stride, length);
    return NULL;
}

#define AT(matrix, form, row, column)                                                              \
    (matrix)[(form) == GVN_CUBLAS_OP_N ? (column)*ld##matrix + (row) : (row)*ld##matrix + (column)]

#define DEFINE_GEMM(name, real)                                                                    \
    unsigned name(gvn_cublas_handle handle, unsigned a_form, unsigned b_form, int m, int n, int k, \
                  const real *alpha, const real *a, int lda, const real *b, int ldb,               \
                  const real *beta, real c[], int ldc) {                                           \
        if (cublas_refuses)                                                                        \
            return GVN_CUBLAS_STATUS_NOT_SUPPORTED;                                                \
        a = reach_matrix(a, a_form, m, k, lda, sizeof *a);                                         \
        b = reach_matrix(b, b_form, k, n, ldb, sizeof *b);                                         \
        c = reach_matrix(c, GVN_CUBLAS_OP_N, m, n, ldc, sizeof *c);                                \
        if (!a || !b || !c)                                                                        \
            return breach(#name " has a bad matrix");                                              \
        for (int row = 0; row < m; row++)                                                          \
            for (int column = 0; column < n; column++) {                                           \
                real sum = *beta == 0 ? 0 : *beta * c[column * ldc + row];                         \
                for (int i = 0; i < k; i++)                                                        \
                    sum += *alpha * AT(a, a_form, row, i) * AT(b, b_form, i, column);              \
                c[column * ldc + row] = sum;                                                       \
            }                                                                                      \
        driver.products++;                                                                         \
        driver.latest_stream = handle->stream;                                                     \
        return 0;                                                                                  \
    }

DEFINE_GEMM(cublasSgemm_v2, float)
DEFINE_GEMM(cublasDgemm_v2, double)
