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

static bool is_empty(const gvn_array *array) {
    for (int axis = 0; axis < array->rank; axis++)
        if (array->shape[axis] == 0)
            return true;
    return false;
}

static uint64_t step_along(const gvn_array *array, int axis) {
    const uint64_t stride = (uint64_t)array->strides[axis];
    return array->strides[axis] < 0 ? -stride : stride;
}

static uint64_t common_divisor(uint64_t a, uint64_t b) {
    return b == 0 ? a : common_divisor(b, a % b);
}

/* Two axes first meet at the least common multiple of their steps. */
static bool overlaps_itself(const gvn_array *array) {
    for (int axis = 0; axis < array->rank; axis++) {
        const uint64_t step = step_along(array, axis);
        if (step == 0 && array->shape[axis] > 1)
            return true;
        for (int other = 0; step != 0 && other < axis; other++) {
            const uint64_t other_step = step_along(array, other);
            const uint64_t divisor = common_divisor(step, other_step);
            if (other_step / divisor < (uint64_t)array->shape[axis] &&
                step / divisor < (uint64_t)array->shape[other])
                return true;
        }
    }
    return false;
}

static gvn_status check_shape(const gvn_array *array, const char *name, int rank,
                              const int64_t *shape, gvn_error *error) {
    if (array->rank != rank)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "%s has %d axes, and needs %d", name,
                        array->rank, rank);
    for (int axis = 0; axis < rank; axis++) {
        int64_t extent = array->shape[axis];
        if (extent < 0)
            return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "axis %d of %s has a negative extent", axis,
                            name);
        if (shape && shape[axis] != GVN_ANY_EXTENT && extent != shape[axis])
            return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                            "axis %d of %s has %" PRId64 " elements, and needs %" PRId64, axis,
                            name, extent, shape[axis]);
    }
    return GVN_OK;
}

gvn_status gvn_array_require(const gvn_array *array, const char *name, int rank,
                             const int64_t *shape, int needs, gvn_error *error) {
    if (!array || gvn_type_size(array->type) == 0)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "%s is missing, or has no type", name);
    GVN_TRY(check_shape(array, name, rank, shape, error));
    const bool empty = is_empty(array);
    if (!empty && !array->data == !array->buffer)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "%s needs either data or a buffer", name);
    if (needs & GVN_ON_HOST && array->buffer)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "%s must be in host memory", name);
    const bool real = array->type == GVN_FLOAT32 || array->type == GVN_FLOAT64;
    if (needs & (real ? GVN_INTEGERS : GVN_REALS))
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "%s must be %s", name,
                        real ? "int32 or int64" : "float32 or float64");
    if (needs & GVN_WRITTEN && !empty && overlaps_itself(array))
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the strides of %s make its elements overlap",
                        name);
    return GVN_OK;
}

bool gvn_arrays_start_together(const gvn_array *first, const gvn_array *second) {
    return !is_empty(first) && !is_empty(second) && first->buffer == second->buffer &&
           (first->buffer ? first->offset == second->offset : first->data == second->data);
}
