/* One public call of the graph kernel. */
#ifndef GRAVANE_SRC_GRAPH_KERNEL_REQUEST_H
#define GRAVANE_SRC_GRAPH_KERNEL_REQUEST_H

#include "src/graph_kernel/job.h"
#include "src/graph_kernel/settings.h"

typedef struct gvn_gram_request {
    gvn_pairs_shape shape;
    gvn_detail detail;
    const gvn_graphs *graphs[2]; /* Rows and columns; one set unless the shape is a rectangle. */
    gvn_gram_settings settings;
    gvn_operation operation;
    gvn_walks walks[2];
    gvn_gram_side sides[2];
    int threads; /* Of the operation's, those that the request is worth. */
    double progress;
    gvn_arena arena;
} gvn_gram_request;

/* A rough count of the arithmetic. */
double gvn_count_gram_operations(const gvn_gram_request *request);

/* Begins the request's operation, for a call whose operations are those of the whole request. */
gvn_status gvn_begin_gram_operation(gvn_context *context, const gvn_call *call,
                                    gvn_gram_request *request, gvn_error *error);

/* Makes a set's walks and factors. With `normalized` it runs their diagonal for the norms. */
gvn_status gvn_prepare_gram_side(gvn_gram_request *request, int set, bool normalized,
                                 gvn_error *error);

void gvn_release_gram_request(gvn_gram_request *request);

/* Runs the jobs of a request that has its settings and its operation. */
gvn_status gvn_compute_request(gvn_gram_request *request, const gvn_gram_outputs *outputs,
                               gvn_error *error);

/*
 * Completes the outputs of a triangle over graphs. Unless `norms` is NULL, its factors and slopes
 * normalise all but the diagonal.
 */
gvn_status gvn_mirror_outputs(gvn_gram_request *request, const gvn_gram_outputs *outputs,
                              const gvn_gram_side *norms, gvn_error *error);

#endif
