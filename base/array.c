#include "base/array.h"

#include "base/error.h"

#include <inttypes.h>

size_t gvn_type_size(gvn_type type) {
    switch (type) {
    case GVN_FLOAT32:
    case GVN_INT32:
        return 4;
    case GVN_FLOAT64:
    case GVN_INT64:
        return 8;
    default:
        return 0;
    }
}

gvn_array gvn_vector(const void *data, gvn_type type, int64_t length) {
    return (gvn_array){
        .type = type, .rank = 1, .shape = {length}, .strides = {1}, .data = (void *)data};
}

gvn_array gvn_matrix(const void *data, gvn_type type, int64_t rows, int64_t columns) {
    return (gvn_array){.type = type,
                       .rank = 2,
                       .shape = {rows, columns},
                       .strides = {columns, 1},
                       .data = (void *)data};
}

gvn_status gvn_array_check(const gvn_array *array, const char *name, int rank, const int64_t *shape,
                           gvn_error *error) {
    if (!array || gvn_type_size(array->type) == 0)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "%s is missing, or has no type", name);
    if (array->rank != rank)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "%s has %d axes, and needs %d", name,
                        array->rank, rank);
    bool empty = false;
    for (int axis = 0; axis < rank; axis++) {
        int64_t extent = array->shape[axis];
        if (extent < 0)
            return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "axis %d of %s has a negative extent", axis,
                            name);
        if (shape[axis] != GVN_ANY_EXTENT && extent != shape[axis])
            return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                            "axis %d of %s has %" PRId64 " elements, and needs %" PRId64, axis,
                            name, extent, shape[axis]);
        empty |= extent == 0;
    }
    if (!empty && !array->data == !array->buffer)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "%s needs either data or a buffer", name);
    return GVN_OK;
}

gvn_status gvn_host_array_check(const gvn_array *array, const char *name, int rank,
                                const int64_t *shape, gvn_error *error) {
    GVN_TRY(gvn_array_check(array, name, rank, shape, error));
    if (array->buffer)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "%s must be in host memory", name);
    return GVN_OK;
}
