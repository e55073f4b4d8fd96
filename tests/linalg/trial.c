#include "tests/linalg/trial.h"

#include <math.h>
#include <stdlib.h>

enum {
    MARGIN = 3
};

typedef struct matrix {
    gvn_array array;
    void *storage;
    int64_t first, count;
} matrix;

static void set(const matrix *m, int64_t index, double value) {
    if (m->array.type == GVN_FLOAT32)
        ((float *)m->storage)[index] = (float)value;
    else
        ((double *)m->storage)[index] = value;
}

static double get(const matrix *m, int64_t index) {
    return m->array.type == GVN_FLOAT32 ? ((float *)m->storage)[index]
                                        : ((double *)m->storage)[index];
}

static int64_t index_of(const matrix *m, int row, int column) {
    return m->first + row * m->array.strides[0] + column * m->array.strides[1];
}

static double value_at(int which, int row, int column) {
    return (row * (3 + which) + column * 5 + row * column % 11) % 13 - 6;
}

/* What is not an element is NaN; so are the elements, unless `filled`. */
static matrix make(gvn_type type, int rows, int columns, layout form, int which, bool filled) {
    const int64_t strides[LAYOUTS][2] = {
        {columns, 1}, {1, rows}, {columns + 5, 1}, {-(2 * columns + 1), 2}};
    matrix m = {.array = gvn_matrix(NULL, type, rows, columns),
                .first = MARGIN + (form == SCATTERED ? rows * (2 * columns + 1) : 0),
                .count = 2 * MARGIN + (rows + 1) * (2 * columns + 5)};
    m.array.strides[0] = strides[form][0];
    m.array.strides[1] = strides[form][1];
    m.storage = malloc((size_t)m.count * gvn_type_size(type));
    assert_non_null(m.storage);
    for (int64_t i = 0; i < m.count; i++)
        set(&m, i, NAN);
    for (int row = 0; row < rows && filled; row++)
        for (int column = 0; column < columns; column++)
            set(&m, index_of(&m, row, column), value_at(which, row, column));
    return m;
}

static void place(gvn_context *context, matrix *m, bool on_device) {
    size_t size = gvn_type_size(m->array.type), bytes = (size_t)m->count * size;
    if (!on_device) {
        m->array.data = (char *)m->storage + (size_t)m->first * size;
        return;
    }
    gvn_error error;
    m->array.offset = (size_t)m->first * size;
    ASSERT_OK(gvn_buffer_create(context, bytes, &m->array.buffer, &error));
    ASSERT_OK(gvn_buffer_write(m->array.buffer, 0, m->storage, bytes, &error));
}

static void check_result(const matrix *c, const trial *settings, double alpha) {
    for (int row = 0; row < settings->rows; row++)
        for (int column = 0; column < settings->columns; column++) {
            double expected = settings->beta * value_at(2, row, column);
            for (int k = 0; k < settings->depth; k++)
                expected += alpha * value_at(0, row, k) * value_at(1, k, column);
            double found = get(c, index_of(c, row, column));
            if (found != expected)
                TEST_FAIL("(%d, %d) of %d x %d x %d in layouts %d %d %d is %g, not %g", row, column,
                          settings->rows, settings->columns, settings->depth, settings->layouts[0],
                          settings->layouts[1], settings->layouts[2], found, expected);
            set(c, index_of(c, row, column), NAN);
        }
    for (int64_t i = 0; i < c->count; i++)
        assert_true(isnan(get(c, i)));
}

void check_product(gvn_context *context, trial settings) {
    const double alpha = -0.5;
    matrix all[] = {
        make(settings.type, settings.rows, settings.depth, settings.layouts[0], 0, true),
        make(settings.type, settings.depth, settings.columns, settings.layouts[1], 1, true),
        make(settings.type, settings.rows, settings.columns, settings.layouts[2], 2,
             settings.beta != 0),
    };
    for (int i = 0; i < 3; i++)
        place(context, &all[i], settings.on_device[i]);
    const matrix *c = &all[2];
    gvn_error error;
    ASSERT_OK(gvn_matrix_multiply(context, alpha, &all[0].array, &all[1].array, settings.beta,
                                  &c->array, &error));
    if (c->array.buffer)
        ASSERT_OK(gvn_buffer_read(c->array.buffer, 0, c->storage,
                                  (size_t)c->count * gvn_type_size(settings.type), &error));
    check_result(c, &settings, alpha);
    for (int i = 0; i < 3; i++) {
        gvn_buffer_release(all[i].array.buffer);
        free(all[i].storage);
    }
}

void check_layouts(gvn_context *context, gvn_type type, layout last) {
    int number = 0;
    for (layout a = 0; a <= last; a++)
        for (layout b = 0; b <= last; b++)
            for (layout c = 0; c <= last; c++, number++)
                check_product(context, (trial){type,
                                               5,
                                               7,
                                               3,
                                               number % 5 < 2 ? 2 : 0,
                                               {a, b, c},
                                               {number % 2, number % 7 < 4, number % 11 < 6}});
}
