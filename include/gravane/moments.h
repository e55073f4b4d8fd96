/* Khatri-Rao products, joint moments and co-kurtosis anomaly detection. See docs/moments.md. */
#ifndef GRAVANE_MOMENTS_H
#define GRAVANE_MOMENTS_H

#include <gravane/core.h>

/* Unless said otherwise, an array is float32 or float64, on the host or the device, with any
 * strides. */

/**
 * Sets `product` to the Khatri-Rao product of `count` matrices, at least two, that have its type
 * and its number of columns. For two, row i rows(b) + j is row i of a times row j of b. NaN and
 * infinity pass through, as in a BLAS. The product must share no memory with a factor.
 */
GVN_API gvn_status gvn_khatri_rao(gvn_context *context, const gvn_array *matrices, int count,
                                  const gvn_array *product, gvn_error *error);

/* Moments */

typedef enum gvn_moment_kind {
    GVN_MOMENT_RAW,
    GVN_MOMENT_CENTRAL,
    GVN_MOMENT_CUMULANT, /**< The central moment, below order 4. */
} gvn_moment_kind;

typedef enum gvn_moment_route {
    GVN_ROUTE_AUTO,
    GVN_ROUTE_FUSED, /**< One kernel over the unique entries; it stores no Khatri-Rao product. */
    GVN_ROUTE_GEMM,  /**< Khatri-Rao products of unique pairs, and the device's BLAS. */
} gvn_moment_route;

typedef struct gvn_moments_options {
    size_t size;
    int order; /**< 2, 3 or 4. */
    gvn_moment_kind kind;
    gvn_moment_route route;
} gvn_moments_options;

#define GVN_MOMENTS_OPTIONS_INIT                                                                   \
    { sizeof(gvn_moments_options), 4, GVN_MOMENT_CUMULANT, GVN_ROUTE_AUTO }

/** Sets the defaults for languages without macros; `size` is that of the caller's struct. */
GVN_API void gvn_moments_options_init(gvn_moments_options *options, size_t size);

/**
 * The length of a packed tensor: its entries i <= j <= k <= l, with the last index fastest. It is
 * -1 for an order other than 2, 3 or 4, a negative count, or a length over 2^56.
 */
GVN_API int64_t gvn_packed_size(int64_t variables, int order);

/**
 * Computes, in float64, a moment tensor of `samples`, which has the shape (n, d). Averages divide
 * by n. The shape of `tensor` asks for the packed form, with one axis, or for the full one, with an
 * axis of d for each index. Samples of shape (blocks, n, d) give a tensor for each block, along one
 * more axis in front. NaN or infinity is an error that gives its place. `options` may be NULL.
 */
GVN_API gvn_status gvn_moments(gvn_context *context, const gvn_array *samples,
                               const gvn_moments_options *options, const gvn_array *tensor,
                               gvn_error *error);

/** The moments of the samples so far, in host memory. One thread at a time may change it. */
typedef struct gvn_accumulator gvn_accumulator;

/** Makes an accumulator with no samples. `options` may be NULL. */
GVN_API gvn_status gvn_accumulator_create(int64_t variables, const gvn_moments_options *options,
                                          gvn_accumulator **accumulator, gvn_error *error);

/** Takes in samples of shape (n, d), where n may be 0. A failure leaves it as it was. */
GVN_API gvn_status gvn_accumulator_add(gvn_context *context, gvn_accumulator *accumulator,
                                       const gvn_array *samples, gvn_error *error);

/** Takes in the samples of another accumulator with the same variables and order. */
GVN_API gvn_status gvn_accumulator_merge(gvn_accumulator *accumulator, const gvn_accumulator *other,
                                         gvn_error *error);

/**
 * The float64 numbers of an accumulator's state, by which it can go to another process: its
 * version, 1; the count;
 * for each variable two parts of its mean, its lowest and its highest value; and the packed central
 * sums of the orders from 2 up. Later versions will read them.
 */
GVN_API int64_t gvn_accumulator_state_length(const gvn_accumulator *accumulator);

/** Writes the state into a vector on the host. */
GVN_API gvn_status gvn_accumulator_save(const gvn_accumulator *accumulator, const gvn_array *state,
                                        gvn_error *error);

/** Takes in the samples of a state that was saved with the same variables and order. */
GVN_API gvn_status gvn_accumulator_merge_saved(gvn_accumulator *accumulator, const gvn_array *state,
                                               gvn_error *error);

/** The number of samples so far. */
GVN_API int64_t gvn_accumulator_count(const gvn_accumulator *accumulator);

/** Writes what gvn_moments would give for all the samples so far, to a host array. */
GVN_API gvn_status gvn_accumulator_result(const gvn_accumulator *accumulator,
                                          const gvn_array *tensor, gvn_error *error);

/** Frees an accumulator. NULL is ignored. */
GVN_API void gvn_accumulator_release(gvn_accumulator *accumulator);

/**
 * Decomposes a symmetric tensor of order 4, packed or full. `values` (d) gets the singular values
 * of its d x d^3 unfolding, falling; the columns of `vectors` (d, d) get the left singular vectors,
 * each with its largest entry positive; `metric` (d) gets each variable's share of the kurtosis, or
 * zeros for a tensor of zeros. The last two may be NULL. All are host arrays.
 */
GVN_API gvn_status gvn_principal_kurtosis(const gvn_array *tensor, const gvn_array *values,
                                          const gvn_array *vectors, const gvn_array *metric,
                                          gvn_error *error);

/* The detector */

#define GVN_SPACE_AXES 3

typedef struct gvn_detector_options {
    size_t size;
    /** A block's extent along each of the field's 1 to 3 axes of space, and then zeros. */
    int64_t block[GVN_SPACE_AXES];
    bool variables_first; /**< A step has the shape (d, space...), and not (space..., d). */
    double threshold;     /**< From 0 to 1. */
    /**
     * No variable is divided by less than its noise floor. Give none, for 1e-8 times the lesser of
     * 1 and the step's largest magnitude; or one for all variables; or one for each. It is copied.
     */
    const double *floors;
    int64_t floor_count;
    gvn_moment_route route;
} gvn_detector_options;

#define GVN_DETECTOR_OPTIONS_INIT                                                                  \
    { sizeof(gvn_detector_options), {0, 0, 0}, false, 0.5, NULL, 0, GVN_ROUTE_AUTO }

/** Sets the defaults for languages without macros; `size` is that of the caller's struct. */
GVN_API void gvn_detector_options_init(gvn_detector_options *options, size_t size);

#define GVN_DRIVERS 3

/** A Hellinger distance between feature metrics, from 0 to 1. */
typedef struct gvn_score {
    double value;
    int32_t drivers[GVN_DRIVERS]; /**< The variables that add most to it, falling; then -1. */
} gvn_score;

typedef struct gvn_block_scores {
    int64_t origin[GVN_SPACE_AXES]; /**< The block's first cell. */
    gvn_score spatial;              /**< Against the mean of all blocks. */
    gvn_score temporal;             /**< Against itself a step earlier; 0 in the first step. */
    bool anomalous;                 /**< Either score is above the threshold. */
} gvn_block_scores;

typedef enum gvn_scaling {
    GVN_SCALED,  /**< Divided by its largest magnitude. */
    GVN_FLOORED, /**< Smaller than its noise floor, and divided by that. */
    GVN_FLAT,    /**< Left out: its range is at most 1e-6 of its magnitude. */
} gvn_scaling;

/** One step's results. Blocks are numbered with the last axis fastest. */
typedef struct gvn_scores {
    int64_t step; /**< From 0. */
    int64_t block_count, variable_count;
    int64_t grid[GVN_SPACE_AXES]; /**< The blocks along each axis of space, and then ones. */
    const gvn_block_scores *blocks;
    const double *metric;        /**< For each block, each variable's share of its kurtosis. */
    const gvn_scaling *scalings; /**< For each variable. */
} gvn_scores;

/** It holds each block's latest cumulant, in host memory. One thread at a time may use it. */
typedef struct gvn_detector gvn_detector;

/** Makes a detector. Its first step fixes the field's shape. */
GVN_API gvn_status gvn_detector_create(const gvn_detector_options *options, gvn_detector **detector,
                                       gvn_error *error);

/**
 * Scores the next step, which is read in place and not kept. `*scores` belongs to the detector, and
 * is valid until its next update. A failed or cancelled update leaves the detector's state as it
 * was.
 */
GVN_API gvn_status gvn_detector_update(gvn_context *context, gvn_detector *detector,
                                       const gvn_array *field, const gvn_scores **scores,
                                       gvn_error *error);

typedef enum gvn_combination {
    GVN_COMBINE_MAXIMUM,
    GVN_COMBINE_SUM,
} gvn_combination;

/**
 * Replaces each of `values` with its maximum or sum over all parts of a field. `status` says how
 * this part has fared. If any part has failed, it must return a failure, with its cause, to all.
 */
typedef gvn_status gvn_combine_callback(void *data, gvn_status status, gvn_combination how,
                                        double *values, int64_t count, gvn_error *error);

/** A box of a field whose other boxes have detectors of their own. It may be empty. */
typedef struct gvn_field_part {
    size_t size;
    int64_t origin[GVN_SPACE_AXES]; /**< Its first cell, in the whole field. */
    gvn_combine_callback *combine;
    void *combine_data;
} gvn_field_part;

#define GVN_FIELD_PART_INIT                                                                        \
    { .size = sizeof(gvn_field_part) }

/** Sets the defaults for languages without macros; `size` is that of the caller's struct. */
GVN_API void gvn_field_part_init(gvn_field_part *part, size_t size);

/**
 * As gvn_detector_update, with the scales and the mean metric of all parts. Every part calls
 * `combine` three times, or until it fails, with at most twice as many values as variables, plus 4.
 * gravane/mpi.h does this over MPI.
 */
GVN_API gvn_status gvn_detector_update_part(gvn_context *context, gvn_detector *detector,
                                            const gvn_array *field, const gvn_field_part *part,
                                            const gvn_scores **scores, gvn_error *error);

/** The bytes that the detector's state takes now. They stay the same after the first step. */
GVN_API size_t gvn_detector_state_size(const gvn_detector *detector);

/** Writes the options and the state into `size` bytes, in a form that any machine can restore. */
GVN_API gvn_status gvn_detector_save(const gvn_detector *detector, void *state, size_t size,
                                     gvn_error *error);

/** Makes a detector that goes on where the saved one stopped. A damaged state is an error. */
GVN_API gvn_status gvn_detector_restore(const void *state, size_t size, gvn_detector **detector,
                                        gvn_error *error);

/** Frees a detector. NULL is ignored. */
GVN_API void gvn_detector_release(gvn_detector *detector);

#endif
