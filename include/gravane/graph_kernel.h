/* The marginalized graph kernel. docs/graph-kernel.md has the definition and the base kernels. */
#ifndef GRAVANE_GRAPH_KERNEL_H
#define GRAVANE_GRAPH_KERNEL_H

#include <gravane/graphs.h>

#include <math.h>

typedef struct gvn_graph_kernel_options {
    size_t size;
    const char *node; /**< Such as "delta(element, 0.3)"; NULL for the input's default. */
    const char *edge; /**< Such as "square_exponential(length, 0.1)"; NULL for the default. */
    double stop;      /**< The stopping probability q, between 0 and 1; NAN for the default. */
    double tolerance; /**< The relative residual that each pair is solved to. */
    int lmin;         /**< 1 leaves out the walks of no edges; 0 keeps them. */
    bool normalize;   /**< Gives K(x, y) / sqrt(K(x, x) K(y, y)). */
} gvn_graph_kernel_options;

#define GVN_GRAPH_KERNEL_OPTIONS_INIT                                                              \
    { sizeof(gvn_graph_kernel_options), NULL, NULL, NAN, 1e-6, 0, false }

/** Sets the defaults for languages without macros; `size` is that of the caller's struct. */
GVN_API void gvn_graph_kernel_options_init(gvn_graph_kernel_options *options, size_t size);

/** Fills what `options` leaves open with what the calls below would choose; NULL is ignored. */
GVN_API void gvn_graph_kernel_defaults(const gvn_graphs *graphs, gvn_graph_kernel_options *options);

/**
 * Compares each graph of `rows` with each of `columns`, or of `rows` itself if that is NULL, in
 * which case the result is exactly symmetric. `gram` is a (rows, columns) array of float32 or
 * float64, on the host or the device; a failure leaves its values undefined. `options` may be NULL.
 */
GVN_API gvn_status gvn_gram(gvn_context *context, const gvn_graphs *rows, const gvn_graphs *columns,
                            const gvn_graph_kernel_options *options, const gvn_array *gram,
                            gvn_error *error);

/** Compares each graph with itself. `diagonal` is a (graphs) array; the rest is as for gvn_gram. */
GVN_API gvn_status gvn_gram_diagonal(gvn_context *context, const gvn_graphs *graphs,
                                     const gvn_graph_kernel_options *options,
                                     const gvn_array *diagonal, gvn_error *error);

#endif
