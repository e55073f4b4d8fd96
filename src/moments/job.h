/* One operation's way from a field to the sums of its blocks: a survey, and then batches. */
#ifndef GRAVANE_SRC_MOMENTS_JOB_H
#define GRAVANE_SRC_MOMENTS_JOB_H

#include "kernels/moments/ops.h"
#include "src/context/context.h"

#include <gravane/moments.h>

typedef struct gvn_moment_job gvn_moment_job;

typedef struct gvn_moment_request {
    const char *task;
    gvn_array field; /* Checked and not empty: 1 to 3 axes of space, and then the variables. */
    int64_t block[GVN_SPACE_AXES]; /* For each of those axes. */
    gvn_orders orders;
    bool cumulant;
    gvn_moment_route route;
    const gvn_array *output; /* For the choice of a device; NULL if the results go to the host. */

    /* A message calls a place by these names of the axes, or by its coordinates if they are NULL.
     */
    const char *axis_names[GVN_SPACE_AXES];
    int64_t samples_before; /* Is added to the last axis of space there. */

    void *state;
    /* The centres are now the blocks' means, with a scale of 1, and may be changed. */
    gvn_status (*surveyed)(gvn_moment_job *job, gvn_error *error);
    /* `job->sums` now starts with the whole sums of the batch's blocks. */
    gvn_status (*summed)(gvn_moment_job *job, gvn_batch batch, gvn_error *error);
} gvn_moment_request;

struct gvn_moment_job {
    const gvn_moment_request *request;
    const gvn_operation *operation;
    gvn_capabilities host;
    const gvn_moment_ops *ops, *reader; /* The device's, and those that can reach the field. */
    gvn_moment_plan plan;
    int64_t blocks;
    double *lows, *highs; /* Of each variable, over the whole field. */
    int64_t most_blocks;  /* In a batch; `surveyed` may lower it. */
    gvn_arena arena;      /* It lasts as long as the job. */
    gvn_memory *sums, *fetched, *packed, *staged, *products, *matrix;
};

gvn_status gvn_moment_job_run(gvn_context *context, const gvn_moment_request *request,
                              gvn_error *error);

/* Gives the batch's sums in host memory, where they stay until the next batch. */
gvn_status gvn_moment_job_fetch(const gvn_moment_job *job, gvn_batch batch, double **sums,
                                gvn_error *error);

/* The device's steps. */
const gvn_moment_ops *gvn_moment_ops_of(const gvn_device *device);

/* Between job.c and batches.c */

/* Cuts all units into batches of at most `capacity`: whole blocks, or else parts of one. */
typedef struct gvn_batching {
    gvn_batch largest;
    int64_t blocks, pieces, count;
} gvn_batching;

gvn_batching gvn_batching_for(const gvn_moment_job *job, int64_t capacity);
gvn_batch gvn_batch_at(const gvn_batching *batching, int64_t number);

/* Sums every batch, and hands each whole block on. */
gvn_status gvn_moment_job_sum(gvn_moment_job *job, gvn_error *error);

#endif
