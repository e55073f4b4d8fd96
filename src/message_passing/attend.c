/* Fused attention. Each pass computes the coefficients afresh, so nothing is stored for an edge. */
#include "base/array.h"
#include "base/error.h"
#include "base/options.h"
#include "src/message_passing/binding.h"
#include "src/message_passing/operators.h"
#include "src/message_passing/steps.h"

#include <float.h>
#include <math.h>

static gvn_step step_for(const gvn_attention *job, enum gvn_attention_pass pass) {
    const double chances = 1 << 16;
    gvn_step step = gvn_step_of(GVN_ATTEND, GVN_WEIGHTED, job->heads * job->head_width, job->heads);
    gvn_step_settings *settings = &step.settings;
    settings->pass = pass;
    settings->first_head = (int32_t)job->first_head;
    settings->slope = (float)job->options.slope;
    settings->seed = job->options.seed;
    settings->draw = job->options.draw;
    settings->drop_below = (uint32_t)lround(job->options.dropout * chances);
    settings->factor = job->options.dropout < 1 ? (float)(1 / (1 - job->options.dropout)) : 0;
    bool reversed = pass == GVN_ATTENTION_TO_SOURCES;
    step.views[GVN_ROW_SCORES] =
        gvn_view_of(reversed ? job->source_scores : job->target_scores, GVN_BY_ROW);
    step.views[GVN_NEIGHBOUR_SCORES] =
        gvn_view_of(reversed ? job->target_scores : job->source_scores, GVN_BY_NEIGHBOUR);
    return step;
}

static gvn_status list_coefficients(const gvn_operation *operation, gvn_plan *plan,
                                    const gvn_attention *job, gvn_row_major normalizers,
                                    gvn_error *error) {
    gvn_step step = gvn_step_of(GVN_MAP, GVN_COEFFICIENT, job->heads, 1);
    step.settings.slope = (float)job->options.slope;
    step.views[GVN_A] = gvn_view_of(job->source_scores, GVN_BY_NEIGHBOUR);
    step.views[GVN_B] = gvn_view_of(job->target_scores, GVN_BY_ROW);
    step.views[GVN_C] = gvn_view_of(normalizers, GVN_BY_ROW);
    step.views[GVN_OUT] = gvn_view_of(job->coefficients, GVN_BY_EDGE);
    return gvn_step_run(operation, plan, GVN_GIVEN_ORDER, &step, error);
}

static gvn_status attend(const gvn_operation *operation, gvn_plan *plan, const gvn_attention *job,
                         gvn_temporary *greatest, gvn_temporary *spare, gvn_error *error) {
    int64_t targets = gvn_plan_measure(plan).targets;
    gvn_row_major normalizers = job->normalizers;
    if (job->coefficients.address.memory && !normalizers.address.memory) {
        GVN_TRY(gvn_temporary_allocate(operation->device, targets, job->heads, spare, error));
        normalizers = spare->dense;
    }
    /* LeakyReLU never falls, so the greatest source score gives the greatest logit. */
    GVN_TRY(gvn_temporary_allocate(operation->device, targets, job->heads, greatest, error));
    gvn_aggregation scores = {GVN_REDUCE_MAX, job->heads, .values = job->source_scores,
                              .out = greatest->dense};
    GVN_TRY(gvn_queue_aggregate(GVN_PART(operation, 0, 3), plan, &scores, error));
    gvn_step step = step_for(job, GVN_ATTENTION_FORWARD);
    step.views[GVN_A] = gvn_view_of(job->values, GVN_BY_NEIGHBOUR);
    step.views[GVN_SHIFTS] = gvn_view_of(greatest->dense, GVN_BY_ROW);
    step.views[GVN_BIAS] = gvn_view_of((gvn_row_major){job->bias, 0}, GVN_BY_ROW);
    step.views[GVN_OUT] = gvn_view_of(job->out, GVN_BY_ROW);
    step.views[GVN_HEAD_OUT] = gvn_view_of(normalizers, GVN_BY_ROW);
    GVN_TRY(gvn_step_run(GVN_PART(operation, 1, 3), plan, GVN_TARGET_ORDER, &step, error));
    if (!job->coefficients.address.memory)
        return GVN_OK;
    return list_coefficients(GVN_PART(operation, 2, 3), plan, job, normalizers, error);
}

gvn_status gvn_queue_attend(const gvn_operation *operation, gvn_plan *plan,
                            const gvn_attention *job, gvn_error *error) {
    gvn_temporary greatest = {0}, spare = {0};
    gvn_status status = attend(operation, plan, job, &greatest, &spare, error);
    gvn_temporary_free(operation->device, &greatest);
    gvn_temporary_free(operation->device, &spare);
    return status;
}

/* `means` gets each softmax's mean, weighted by its coefficients, of their gradients. */
static gvn_status flow_back(const gvn_operation *operation, gvn_plan *plan,
                            const gvn_attention *job, const gvn_attention_gradients *gradients,
                            gvn_temporary *means, gvn_error *error) {
    GVN_TRY(gvn_temporary_allocate(operation->device, gvn_plan_measure(plan).targets, job->heads,
                                   means, error));
    gvn_step step = step_for(job, GVN_ATTENTION_TO_TARGETS);
    step.views[GVN_A] = gvn_view_of(job->values, GVN_BY_NEIGHBOUR);
    step.views[GVN_B] = gvn_view_of(gradients->out, GVN_BY_ROW);
    step.views[GVN_SHIFTS] = gvn_view_of(job->normalizers, GVN_BY_ROW);
    step.views[GVN_MEANS_OUT] = gvn_view_of(means->dense, GVN_BY_ROW);
    step.views[GVN_HEAD_OUT] = gvn_view_of(gradients->target_scores, GVN_BY_ROW);
    GVN_TRY(gvn_step_run(GVN_PART(operation, 0, 2), plan, GVN_TARGET_ORDER, &step, error));
    step = step_for(job, GVN_ATTENTION_TO_SOURCES);
    step.views[GVN_A] = gvn_view_of(gradients->out, GVN_BY_NEIGHBOUR);
    step.views[GVN_B] = gvn_view_of(job->values, GVN_BY_ROW);
    step.views[GVN_SHIFTS] = gvn_view_of(job->normalizers, GVN_BY_NEIGHBOUR);
    step.views[GVN_MEANS] = gvn_view_of(means->dense, GVN_BY_NEIGHBOUR);
    step.views[GVN_OUT] = gvn_view_of(gradients->values, GVN_BY_ROW);
    step.views[GVN_HEAD_OUT] = gvn_view_of(gradients->source_scores, GVN_BY_ROW);
    return gvn_step_run(GVN_PART(operation, 1, 2), plan, GVN_SOURCE_ORDER, &step, error);
}

gvn_status gvn_queue_attend_backward(const gvn_operation *operation, gvn_plan *plan,
                                     const gvn_attention *job,
                                     const gvn_attention_gradients *gradients, gvn_error *error) {
    gvn_temporary means = {0};
    gvn_status status = flow_back(operation, plan, job, gradients, &means, error);
    gvn_temporary_free(operation->device, &means);
    return status;
}

typedef struct call {
    gvn_binding binding;
    gvn_plan_sizes sizes;
    int64_t width;
    gvn_attention job;
    gvn_attention_gradients gradients;
} call;

void gvn_attention_options_init(gvn_attention_options *options, size_t size) {
    gvn_options_write(options, size, &(gvn_attention_options)GVN_ATTENTION_OPTIONS_INIT);
}

static gvn_status read_options(gvn_attention_options *ours, const gvn_attention_options *theirs,
                               gvn_error *error) {
    *ours = (gvn_attention_options)GVN_ATTENTION_OPTIONS_INIT;
    GVN_TRY(gvn_options_read(ours, theirs, error));
    if (!(ours->slope >= 0 && ours->slope <= FLT_MAX))
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the slope must be finite, and not negative");
    if (!(ours->dropout >= 0 && ours->dropout <= 1))
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the dropout must be from 0 to 1");
    return GVN_OK;
}

static gvn_status begin(call *self, const gvn_plan *plan, const gvn_attention_options *options,
                        const gvn_array *values, const gvn_array *source_scores,
                        const gvn_array *target_scores, gvn_error *error) {
    gvn_attention *job = &self->job;
    GVN_TRY(gvn_plan_check(plan, &self->sizes, error));
    GVN_TRY(read_options(&job->options, options, error));
    self->width = job->heads = GVN_ANY_EXTENT;
    GVN_TRY(gvn_bind(&self->binding, values, "`values`", 0, self->sizes.sources, &self->width,
                     &job->values, error));
    GVN_TRY(gvn_bind(&self->binding, source_scores, "`source_scores`", 0, self->sizes.sources,
                     &job->heads, &job->source_scores, error));
    GVN_TRY(gvn_bind(&self->binding, target_scores, "`target_scores`", 0, self->sizes.targets,
                     &job->heads, &job->target_scores, error));
    GVN_TRY(gvn_heads_check(job->heads, self->width, "`source_scores`", error));
    if (self->width == 0)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "`values` has no features to attend to");
    job->head_width = self->width / job->heads;
    return GVN_OK;
}

static gvn_status work(const gvn_operation *operation, gvn_plan *plan, void *state,
                       gvn_error *error) {
    const call *self = state;
    gvn_attention job = self->job;
    job.first_head = self->binding.parts_now.begin;
    job.heads = self->binding.parts_now.end - job.first_head;
    return self->gradients.out.address.memory
               ? gvn_queue_attend_backward(operation, plan, &job, &self->gradients, error)
               : gvn_queue_attend(operation, plan, &job, error);
}

static gvn_status run(call *self, gvn_plan *plan, gvn_error *error) {
    self->binding.parts = self->job.heads;
    self->binding.part_scratch =
        gvn_column_scratch(plan, 2) + gvn_column_scratch(plan, 0) * (size_t)self->job.head_width;
    return gvn_binding_run(&self->binding, plan, "attention",
                           2.0 * (double)self->sizes.edges * (double)self->width, work, self,
                           error);
}

gvn_status gvn_attend(gvn_plan *plan, const gvn_attention_options *options, const gvn_array *values,
                      const gvn_array *source_scores, const gvn_array *target_scores,
                      const gvn_array *out, const gvn_array *normalizers,
                      const gvn_array *coefficients, gvn_error *error) {
    call self = {0};
    gvn_attention *job = &self.job;
    const int optional_output = GVN_BOUND_OUTPUT | GVN_BOUND_OPTIONAL;
    GVN_TRY(begin(&self, plan, options, values, source_scores, target_scores, error));
    GVN_TRY(gvn_bind(&self.binding, out, "`out`", GVN_BOUND_OUTPUT, self.sizes.targets, &self.width,
                     &job->out, error));
    GVN_TRY(gvn_bind(&self.binding, normalizers, "`normalizers`", optional_output,
                     self.sizes.targets, &job->heads, &job->normalizers, error));
    GVN_TRY(gvn_bind(&self.binding, coefficients, "`coefficients`", optional_output,
                     self.sizes.edges, &job->heads, &job->coefficients, error));
    return run(&self, plan, error);
}

gvn_status gvn_attend_backward(gvn_plan *plan, const gvn_attention_options *options,
                               const gvn_array *values, const gvn_array *source_scores,
                               const gvn_array *target_scores, const gvn_array *normalizers,
                               const gvn_array *out_gradient, const gvn_array *values_gradient,
                               const gvn_array *source_scores_gradient,
                               const gvn_array *target_scores_gradient, gvn_error *error) {
    call self = {0};
    gvn_binding *binding = &self.binding;
    gvn_attention_gradients *gradients = &self.gradients;
    GVN_TRY(begin(&self, plan, options, values, source_scores, target_scores, error));
    int64_t sources = self.sizes.sources, targets = self.sizes.targets, *heads = &self.job.heads;
    GVN_TRY(gvn_bind(binding, normalizers, "`normalizers`", 0, targets, heads,
                     &self.job.normalizers, error));
    GVN_TRY(gvn_bind(binding, out_gradient, "`out_gradient`", 0, targets, &self.width,
                     &gradients->out, error));
    GVN_TRY(gvn_bind(binding, values_gradient, "`values_gradient`", GVN_BOUND_OUTPUT, sources,
                     &self.width, &gradients->values, error));
    GVN_TRY(gvn_bind(binding, source_scores_gradient, "`source_scores_gradient`", GVN_BOUND_OUTPUT,
                     sources, heads, &gradients->source_scores, error));
    GVN_TRY(gvn_bind(binding, target_scores_gradient, "`target_scores_gradient`", GVN_BOUND_OUTPUT,
                     targets, heads, &gradients->target_scores, error));
    return run(&self, plan, error);
}
