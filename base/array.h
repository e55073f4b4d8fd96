/* Checking array views, and reading host arrays of any type. */
#ifndef GRAVANE_BASE_ARRAY_H
#define GRAVANE_BASE_ARRAY_H

#include <gravane/core.h>

/* Stands for any extent in an expected shape. */
#define GVN_ANY_EXTENT (-1)

/* Checks that the array called `name` has a type, memory and the expected shape. */
gvn_status gvn_array_check(const gvn_array *array, const char *name, int rank, const int64_t *shape,
                           gvn_error *error);

/* Likewise, for an array that must also be on the host. */
gvn_status gvn_host_array_check(const gvn_array *array, const char *name, int rank,
                                const int64_t *shape, gvn_error *error);

/* The element of a host array at `index`, which is a sum of subscripts times strides. */
static inline double gvn_array_at(const gvn_array *array, int64_t index) {
    switch (array->type) {
    case GVN_FLOAT32:
        return ((const float *)array->data)[index];
    case GVN_INT32:
        return ((const int32_t *)array->data)[index];
    case GVN_INT64:
        return (double)((const int64_t *)array->data)[index];
    default:
        return ((const double *)array->data)[index];
    }
}

/* Sets an element of a host array of float32 or float64. */
static inline void gvn_array_set(const gvn_array *array, int64_t index, double value) {
    if (array->type == GVN_FLOAT32)
        ((float *)array->data)[index] = (float)value;
    else
        ((double *)array->data)[index] = value;
}

#endif
