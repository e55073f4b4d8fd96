#include "src/linalg/product.h"

#include "base/error.h"
#include "base/memory.h"

/* The stride of a matrix that is stored row by row, or 0. An axis of one element has no say. */
static int64_t row_major_stride(int64_t rows, int64_t row_stride, int64_t columns,
                                int64_t column_stride) {
    if (columns > 1 && column_stride != 1)
        return 0;
    if (rows <= 1 || columns == 0)
        return GVN_MAX(columns, 1);
    return row_stride >= columns && row_stride <= INT32_MAX ? row_stride : 0;
}

/* Its stride is 0 if no BLAS takes the matrix. */
static gvn_operand as_operand(gvn_strided matrix, int64_t rows, int64_t columns) {
    int64_t stride = row_major_stride(rows, matrix.strides[0], columns, matrix.strides[1]);
    if (stride > 0)
        return (gvn_operand){matrix.address, stride, false};
    stride = row_major_stride(columns, matrix.strides[1], rows, matrix.strides[0]);
    return (gvn_operand){matrix.address, stride, true};
}

bool gvn_suits_blas(const int64_t strides[2], int64_t rows, int64_t columns) {
    return as_operand((gvn_strided){.strides = {strides[0], strides[1]}}, rows, columns).stride > 0;
}

static gvn_operand flipped(gvn_operand operand) {
    operand.transposed = !operand.transposed;
    return operand;
}

static gvn_status multiply_with_blas(gvn_device *device, const gvn_product *product,
                                     gvn_error *error) {
    gvn_operand a = as_operand(product->a, product->rows, product->depth);
    gvn_operand b = as_operand(product->b, product->depth, product->columns);
    gvn_operand c = as_operand(product->c, product->rows, product->columns);
    if (a.stride == 0 || b.stride == 0 || c.stride == 0)
        return GVN_FAIL(error, GVN_ERROR_UNSUPPORTED, "the strides do not suit a BLAS");
    bool flip = c.transposed; /* Then c' = b' a' is row-major. */
    gvn_gemm gemm = {
        .type = product->type,
        .rows = flip ? product->columns : product->rows,
        .columns = flip ? product->rows : product->columns,
        .depth = product->depth,
        .alpha = product->alpha,
        .beta = product->beta,
        .a = flip ? flipped(b) : a,
        .b = flip ? flipped(a) : b,
        .c = flip ? flipped(c) : c,
    };
    static const gvn_linalg_ops *const builds[] = GVN_CPU_BUILDS(gvn_linalg_cpu);
    const gvn_linalg_ops *ours = builds[device->capabilities.instruction_set];
    return !gvn_device_runs_kernels(device) && ours->beats_blas(&gemm)
               ? ours->multiply(device, &gemm, error)
               : gvn_device_gemm(device, &gemm, error);
}

gvn_status gvn_device_multiply(gvn_device *device, const gvn_product *product, gvn_error *error) {
    if (product->rows == 0 || product->columns == 0)
        return GVN_OK;
    if (!gvn_device_runs_kernels(device))
        return multiply_with_blas(device, product, error);
    if (product->depth == 0)
        return gvn_multiply_in_tiles(device, product, error);
    gvn_error cause;
    gvn_status status = multiply_with_blas(device, product, &cause);
    if (status != GVN_ERROR_UNSUPPORTED)
        return status == GVN_OK ? GVN_OK : GVN_FAIL(error, status, "%s", cause.message);
    device->tally.fallbacks |= GVN_FALLBACK_OWN_GEMM;
    gvn_device_log(device, "multiplying with Gravane's own kernel: %s", cause.message);
    return gvn_multiply_in_tiles(device, product, error);
}
