/* The Khatri-Rao product on the CPU, in runs along the axis where the product is contiguous. */
#include "base/range.h"
#include "kernels/moments/cpu.h"

#include <stdlib.h>

enum {
    RUN = 1 << 14, /* The elements that a thread takes at a time. */
    PATTERN = 256, /* Short rows are multiplied many at once, by copies of a's row. */
};

/* Some lines of a matrix, which are rows or columns. */
typedef struct lines {
    void *first;
    int64_t step, pitch; /* Along a line, and to the next. */
} lines;

/* A copy costs more than a product, so it must be used often. Eight rows fill whole vectors. */
static int64_t pattern_rows(int64_t count, int64_t length) {
    return GVN_MIN(GVN_MIN(PATTERN / length, count), 8 * (1 + count / 128));
}

#define DEFINE_MULTIPLY(real)                                                                      \
    GVN_INLINE void multiply_line_##real(const real *x, int64_t x_step, const real *y,             \
                                         int64_t y_step, real *restrict z, int64_t z_step,         \
                                         int64_t length) {                                         \
        for (int64_t i = 0; i < length; i++)                                                       \
            z[i * z_step] = x[i * x_step] * y[i * y_step];                                         \
    }                                                                                              \
    static void multiply_##real(lines a, lines b, lines product, int64_t count, int64_t length) {  \
        const real *x = a.first, *y = b.first;                                                     \
        real *z = product.first;                                                                   \
        const bool plain = product.step == 1 && b.step == 1;                                       \
        if (plain && b.pitch == length && product.pitch == length && 2 * length <= PATTERN) {      \
            real pattern[PATTERN];                                                                 \
            const int64_t all = count * length, most = pattern_rows(count, length) * length;       \
            for (int64_t i = 0; i < length; i++)                                                   \
                for (int64_t at = i; at < most; at += length)                                      \
                    pattern[at] = x[i * a.step];                                                   \
            for (int64_t at = 0; at < all; at += most)                                             \
                multiply_line_##real(pattern, 1, y + at, 1, z + at, 1, GVN_MIN(most, all - at));   \
            return;                                                                                \
        }                                                                                          \
        for (int64_t line = 0; line < count; line++) {                                             \
            const real *from = y + line * b.pitch;                                                 \
            real *to = z + line * product.pitch;                                                   \
            if (plain && a.step == 1)                                                              \
                multiply_line_##real(x, 1, from, 1, to, 1, length);                                \
            else if (plain && a.step == 0)                                                         \
                multiply_line_##real(x, 0, from, 1, to, 1, length);                                \
            else                                                                                   \
                multiply_line_##real(x, a.step, from, b.step, to, product.step, length);           \
        }                                                                                          \
    }
DEFINE_MULTIPLY(float)
DEFINE_MULTIPLY(double)

static lines lines_at(gvn_strided matrix, gvn_type type, int64_t row, int64_t column, int axis) {
    int64_t index = row * matrix.strides[0] + column * matrix.strides[1];
    char *first = (char *)matrix.address.memory->host + matrix.address.offset;
    return (lines){first + index * (type == GVN_FLOAT32 ? 4 : 8), matrix.strides[axis],
                   matrix.strides[1 - axis]};
}

/* Takes the rows that share a row of a together. Down a column, there is only that one. */
static void multiply_block(const gvn_khatri_rao_step *step, gvn_range rows, gvn_range columns,
                           bool down) {
    const int64_t width = columns.end - columns.begin;
    for (int64_t row = rows.begin, height; row < rows.end; row += height) {
        const int64_t a_row = (step->first_row + row) / step->b_rows;
        const int64_t b_row = (step->first_row + row) % step->b_rows;
        height = GVN_MIN(rows.end - row, step->b_rows - b_row);
        lines a = lines_at(step->a, step->type, a_row, columns.begin, 1);
        a.step = down ? 0 : a.step;
        (step->type == GVN_FLOAT32 ? multiply_float : multiply_double)(
            a, lines_at(step->b, step->type, b_row, columns.begin, !down),
            lines_at(step->product, step->type, row, columns.begin, !down), down ? 1 : height,
            down ? height : width);
    }
}

gvn_status gvn_khatri_rao_on_cpu(gvn_device *device, const gvn_khatri_rao_step *step,
                                 gvn_error *error) {
    const bool down =
        step->columns == 1 || llabs(step->product.strides[0]) < llabs(step->product.strides[1]);
    const int64_t width = down ? 1 : GVN_MIN(step->columns, RUN), height = RUN / width;
    const int64_t across = gvn_divide_up(step->columns, width);
    const int64_t along = gvn_divide_up(step->rows, height);
#pragma omp parallel for num_threads(device->threads) if (step->rows * step->columns > 2 * RUN)
    for (int64_t task = 0; task < across * along; task++) {
        const int64_t top = (down ? task % along : task / across) * height;
        const int64_t left = (down ? task / along : task % across) * width;
        multiply_block(step, (gvn_range){top, GVN_MIN(top + height, step->rows)},
                       (gvn_range){left, GVN_MIN(left + width, step->columns)}, down);
    }
    return GVN_OK;
}
