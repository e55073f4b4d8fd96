/* Running a list of pairs on a device, into a matrix on the host. */
#ifndef GRAVANE_SRC_GRAPH_KERNEL_JOB_H
#define GRAVANE_SRC_GRAPH_KERNEL_JOB_H

#include "src/context/context.h"
#include "src/graph_kernel/walks.h"

/* A pair has a term for each node or arc of one graph with each of the other. */
#define GVN_OPERATIONS_A_TERM 2

/* Rounding must not make two graphs more than wholly alike: users take the root of 2 - 2 K. */
static inline double gvn_tidy_similarity(double value) {
    return value > 1 && value < 1 + GVN_RANGE_SLACK ? 1 : value;
}

typedef struct gvn_gram_job {
    gvn_pairs_shape shape;
    gvn_walks *walks[2];      /* Of the rows, and of the columns. */
    const double *factors[2]; /* What each graph's values are multiplied by, by its position. */
    /* A triangle fills one of each two mirrored elements, and a diagonal the first column. */
    gvn_array output;
    bool normalized; /* By the factors. */
    double progress_begin, progress_end;
} gvn_gram_job;

gvn_status gvn_run_gram_job(const gvn_operation *operation, const gvn_graph_kernel *kernel,
                            const gvn_gram_job *job, gvn_error *error);

#endif
