/* Moments by their definition, and arrays that a test can put on either side. */
#ifndef GRAVANE_TESTS_MOMENTS_REFERENCE_H
#define GRAVANE_TESTS_MOMENTS_REFERENCE_H

#include "tests/support/support.h"

/* An array that fills memory of its own, which starts as NaN. */
typedef struct held {
    gvn_array array; /* The view on the host. */
    void *memory;
    size_t bytes;
    gvn_buffer *buffer;
} held;

/* `shape` ends with 0. With `reversed`, the first axis is the contiguous one. */
held hold(gvn_type type, const int64_t *shape, bool reversed);
void release(held *memory);

#define SHAPE(...) ((const int64_t[]){__VA_ARGS__, 0})

/* The view to pass to the library: of a copy on the context's device, or without one the host's. */
gvn_array show(held *memory, gvn_context *context);

/* Brings back what the device holds, if it holds anything. */
void bring_back(held *memory);

/* Elements by their place in row-major order. */
double get(const gvn_array *array, int64_t place);
void set(const gvn_array *array, int64_t place, double value);
int64_t count_of(const gvn_array *array);

/* Skewed and correlated values, around `offset`. */
void fill(const gvn_array *array, uint64_t seed, double offset);

/* The array at one index of its first axis. */
gvn_array slice(const gvn_array *array, int64_t index);

/* A packed or full tensor, after an axis of blocks unless `blocks` is 0. */
held hold_tensor(gvn_type type, int64_t blocks, int64_t variables, int order, bool full,
                 bool reversed);

/* Fails unless `tensor` is that of the (n, d) samples, relative to its largest entry. */
void assert_tensor(const gvn_array *samples, const gvn_moments_options *options,
                   const gvn_array *tensor);

#endif
