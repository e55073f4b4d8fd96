/* gvn_moments */
#include "base/array.h"
#include "base/error.h"
#include "src/moments/checks.h"
#include "src/moments/job.h"

#include <math.h>

typedef struct task {
    gvn_moments_options options;
    gvn_array tensors; /* With an axis of blocks. */
    int64_t samples;
} task;

static gvn_status choose_centres(gvn_moment_job *job, gvn_error *error) {
    const task *self = job->request->state;
    int64_t variables = job->plan.blocking.variables;
    bool raw = self->options.kind == GVN_MOMENT_RAW;
    for (int64_t i = 0; i < variables; i++) {
        double reach = raw ? fmax(job->highs[i], -job->lows[i]) : job->highs[i] - job->lows[i];
        GVN_TRY(gvn_reach_check(reach, i, self->options.order, self->samples, self->tensors.type,
                                error));
    }
    for (int64_t i = 0; raw && i < job->blocks * variables; i++)
        job->plan.centres[i] = (gvn_centre){.scale = 1};
    return GVN_OK;
}

static gvn_status write_tensors(gvn_moment_job *job, gvn_batch batch, gvn_error *error) {
    const task *self = job->request->state;
    const gvn_moment_plan *plan = &job->plan;
    GVN_TRY(job->ops->normalize(plan, batch, job->sums, error));
    gvn_array output = gvn_array_on_host(&self->tensors);
    if (output.buffer)
        return job->ops->store(plan, batch, job->sums, &output, gvn_array_address(&output), error);
    double *sums;
    GVN_TRY(gvn_moment_job_fetch(job, batch, &sums, error));
    gvn_store_tensors(&plan->packing, sums + plan->stairs.starts[self->options.order],
                      plan->stairs.entries, batch.first_block, batch.blocks, &output,
                      plan->device->threads);
    return GVN_OK;
}

gvn_status gvn_moments(gvn_context *context, const gvn_array *samples,
                       const gvn_moments_options *options, const gvn_array *tensor,
                       gvn_error *error) {
    task self;
    GVN_TRY(gvn_moments_options_read(options, &self.options, error));
    if (!samples)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the array of samples is missing");
    bool batched = samples->rank == 3;
    GVN_TRY(
        gvn_array_require(samples, "the array of samples", 2 + batched, NULL, GVN_REALS, error));
    int order = self.options.order;
    int64_t blocks = batched ? samples->shape[0] : -1, variables = samples->shape[1 + batched];
    self.samples = samples->shape[batched];
    GVN_TRY(gvn_tensors_check_room(variables, order, 1, SIZE_MAX, error));
    GVN_TRY(gvn_tensor_check(tensor, blocks, variables, order, GVN_WRITTEN, error));
    if (self.samples == 0)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "there are no samples");
    if (blocks == 0)
        return GVN_OK;
    self.tensors = batched ? *tensor : gvn_with_leading_axis(tensor);
    bool cumulant = order == 4 && self.options.kind == GVN_MOMENT_CUMULANT;
    gvn_moment_request request = {
        .task = "moments",
        .field = *samples,
        .block = {batched ? 1 : self.samples, self.samples},
        .orders = {order, .second = cumulant},
        .cumulant = cumulant,
        .route = self.options.route,
        .output = tensor,
        .axis_names = {batched ? "block" : "sample", "sample"},
        .state = &self,
        .surveyed = choose_centres,
        .summed = write_tensors,
    };
    return gvn_moment_job_run(context, &request, error);
}
