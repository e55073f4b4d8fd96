/* Checking array views, and reading host arrays of any type. */
#ifndef GRAVANE_BASE_ARRAY_H
#define GRAVANE_BASE_ARRAY_H

#include <gravane/core.h>

/* Stands for any extent in an expected shape. */
#define GVN_ANY_EXTENT (-1)

/* What a call needs of an array, as bits. */
enum {
    GVN_ON_HOST = 1,
    GVN_REALS = 2,    /* float32 or float64 */
    GVN_INTEGERS = 4, /* int32 or int64 */
    GVN_WRITTEN = 8,  /* Its strides give each element a place of its own. */
    GVN_REAL_OUTPUT = GVN_REALS | GVN_WRITTEN,
    GVN_HOST_OUTPUT = GVN_ON_HOST | GVN_WRITTEN,
};

/* Checks that the array called `name` has a type, memory, its needs, and any `shape` given. */
gvn_status gvn_array_require(const gvn_array *array, const char *name, int rank,
                             const int64_t *shape, int needs, gvn_error *error);

static inline gvn_status gvn_array_check(const gvn_array *array, const char *name, int rank,
                                         const int64_t *shape, gvn_error *error) {
    return gvn_array_require(array, name, rank, shape, 0, error);
}

static inline gvn_status gvn_host_array_check(const gvn_array *array, const char *name, int rank,
                                              const int64_t *shape, gvn_error *error) {
    return gvn_array_require(array, name, rank, shape, GVN_ON_HOST, error);
}

/* The slip of working in place. Overlaps in general cannot be told from interleaved views. */
bool gvn_arrays_start_together(const gvn_array *first, const gvn_array *second);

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
