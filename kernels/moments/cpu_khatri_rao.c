/* The Khatri-Rao product on the CPU, in runs along the axis where the product is contiguous. */
#include "kernels/moments/cpu.h"

#include <stdlib.h>

/* A run that is short enough to share among threads. */
enum {
    RUN = 1 << 14
};

typedef struct run {
    void *first;
    int64_t stride;
} run;

#define DEFINE_MULTIPLY(real)                                                                      \
    static void multiply_##real(run a, run b, run product, int64_t count) {                        \
        const real *x = a.first, *y = b.first;                                                     \
        real *restrict z = product.first;                                                          \
        if (product.stride == 1 && b.stride == 1 && a.stride == 1)                                 \
            for (int64_t i = 0; i < count; i++)                                                    \
                z[i] = x[i] * y[i];                                                                \
        else if (product.stride == 1 && b.stride == 1 && a.stride == 0)                            \
            for (int64_t i = 0; i < count; i++)                                                    \
                z[i] = x[0] * y[i];                                                                \
        else                                                                                       \
            for (int64_t i = 0; i < count; i++)                                                    \
                z[i * product.stride] = x[i * a.stride] * y[i * b.stride];                         \
    }
DEFINE_MULTIPLY(float)
DEFINE_MULTIPLY(double)

static run run_at(gvn_strided matrix, gvn_type type, int64_t row, int64_t column, int64_t stride) {
    int64_t index = row * matrix.strides[0] + column * matrix.strides[1];
    char *first = (char *)matrix.address.memory->host + matrix.address.offset;
    return (run){first + index * (type == GVN_FLOAT32 ? 4 : 8), stride};
}

/* A run down a column stays within one row of a. */
static void multiply_run(const gvn_khatri_rao_step *step, int64_t row, int64_t column, int axis,
                         int64_t count) {
    int64_t whole_row = step->first_row + row;
    run a = run_at(step->a, step->type, whole_row / step->b_rows, column,
                   axis == 0 ? 0 : step->a.strides[1]);
    run b = run_at(step->b, step->type, whole_row % step->b_rows, column, step->b.strides[axis]);
    run product = run_at(step->product, step->type, row, column, step->product.strides[axis]);
    (step->type == GVN_FLOAT32 ? multiply_float : multiply_double)(a, b, product, count);
}

static void multiply_down(const gvn_khatri_rao_step *step, int64_t column, int64_t row,
                          int64_t end) {
    for (int64_t count; row < end; row += count) {
        count = GVN_MIN(end - row, step->b_rows - (step->first_row + row) % step->b_rows);
        multiply_run(step, row, column, 0, count);
    }
}

gvn_status gvn_khatri_rao_on_cpu(gvn_device *device, const gvn_khatri_rao_step *step,
                                 gvn_error *error) {
    bool down =
        step->columns == 1 || llabs(step->product.strides[0]) < llabs(step->product.strides[1]);
    int64_t lines = down ? step->columns : step->rows, length = down ? step->rows : step->columns;
    int64_t runs = gvn_divide_up(length, RUN);
#pragma omp parallel for num_threads(device->threads) if (lines * length > GVN_WORK_FOR_THREADS)
    for (int64_t task = 0; task < lines * runs; task++) {
        int64_t line = task / runs, begin = task % runs * RUN, end = GVN_MIN(begin + RUN, length);
        if (down)
            multiply_down(step, line, begin, end);
        else
            multiply_run(step, line, begin, 1, end - begin);
    }
    return GVN_OK;
}
