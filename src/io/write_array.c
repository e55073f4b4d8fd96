#include "src/io/write_array.h"

#include "base/array.h"
#include "src/io/number_text.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define BATCH_BYTES 16384

static bool put(gzFile file, const void *bytes, size_t count) {
    return gzfwrite(bytes, 1, count, file) == count;
}

/* A row runs along the last axis; the rows come in C order. */
static int64_t row_count(const gvn_array *array) {
    int64_t count = 1;
    for (int axis = 0; axis < array->rank - 1; axis++)
        count *= array->shape[axis];
    return count;
}

static int64_t row_start(const gvn_array *array, int64_t row) {
    int64_t index = 0;
    for (int axis = array->rank - 2; axis >= 0; row /= array->shape[axis--])
        index += row % array->shape[axis] * array->strides[axis];
    return index;
}

/* Version 1.0: a magic string, a length, and a Python dictionary padded to 64 bytes. */
size_t gvn_npy_header(const gvn_array *array, char header[GVN_NPY_HEADER_BYTES]) {
    memcpy(header, (char[10]){"\x93NUMPY\x01"}, 10);
    bool integer = array->type == GVN_INT32 || array->type == GVN_INT64;
    size_t length = 10;
    length += (size_t)snprintf(header + length, GVN_NPY_HEADER_BYTES - length,
                               "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (",
                               __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<',
                               integer ? 'i' : 'f', gvn_type_size(array->type));
    for (int axis = 0; axis < array->rank; axis++)
        length += (size_t)snprintf(header + length, GVN_NPY_HEADER_BYTES - length, "%" PRId64 ", ",
                                   array->shape[axis]);
    header[length++] = ')';
    header[length++] = '}';
    while (length % 64 != 63)
        header[length++] = ' ';
    header[length++] = '\n';
    header[8] = (char)(length - 10);
    return length;
}

size_t gvn_elements_bytes(const gvn_array *array) {
    return (size_t)(row_count(array) * array->shape[array->rank - 1]) * gvn_type_size(array->type);
}

/* Rows that follow each other become one, since a long run passes by zlib's buffer. */
static gvn_array with_long_rows(gvn_array array) {
    for (int last = array.rank - 1;
         last > 0 && array.strides[last - 1] == array.shape[last] * array.strides[last]; last--) {
        array.shape[last - 1] *= array.shape[last];
        array.strides[last - 1] = array.strides[last];
        array.rank--;
    }
    return array;
}

bool gvn_elements_write(gzFile file, const gvn_array *array) {
    const gvn_array joined = with_long_rows(*array);
    int64_t size = (int64_t)gvn_type_size(joined.type), rows = row_count(&joined);
    int64_t length = joined.shape[joined.rank - 1], stride = joined.strides[joined.rank - 1];
    int64_t run = stride == 1 ? length : 1;
    for (int64_t row = 0; row < rows; row++)
        for (int64_t place = 0; place < length; place += run) {
            int64_t index = row_start(&joined, row) + place * stride;
            if (!put(file, (const char *)array->data + index * size, (size_t)(run * size)))
                return false;
        }
    return true;
}

bool gvn_npy_write(gzFile file, const gvn_array *array) {
    char header[GVN_NPY_HEADER_BYTES];
    return put(file, header, gvn_npy_header(array, header)) && gvn_elements_write(file, array);
}

char *gvn_element_write(char *target, const gvn_array *array, int64_t index) {
    if (array->type == GVN_INT64)
        return gvn_integer_write(target, ((const int64_t *)array->data)[index]);
    return gvn_number_write(target, gvn_array_at(array, index),
                            array->type == GVN_FLOAT32 ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG);
}

bool gvn_csv_write(gzFile file, const gvn_array *array) {
    int64_t columns = array->rank == 2 ? array->shape[1] : 1;
    char batch[BATCH_BYTES + GVN_NUMBER_BYTES], *at = batch;
    for (int64_t row = 0; row < array->shape[0]; row++)
        for (int64_t column = 0; column < columns; column++) {
            at = gvn_element_write(at, array, row * array->strides[0] + column * array->strides[1]);
            *at++ = column + 1 < columns ? ',' : '\n';
            if (at - batch < BATCH_BYTES)
                continue;
            if (!put(file, batch, (size_t)(at - batch)))
                return false;
            at = batch;
        }
    return put(file, batch, (size_t)(at - batch));
}
