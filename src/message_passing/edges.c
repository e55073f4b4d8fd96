/* The public calls whose results have a row for each edge: gathering, edge operations, softmax. */
#include "base/array.h"
#include "base/error.h"
#include "src/message_passing/binding.h"
#include "src/message_passing/operators.h"
#include "src/message_passing/steps.h"

typedef struct call {
    gvn_binding binding;
    gvn_plan_sizes sizes;
    int64_t width, heads;
    gvn_edge_end end;
    gvn_edge_operation operation;
    gvn_row_major of_ends[2], gradients_of_ends[2];
    gvn_row_major logits, out, out_gradient;
} call;

static gvn_status begin(call *self, const gvn_plan *plan, gvn_error *error) {
    self->width = self->heads = GVN_ANY_EXTENT;
    if ((unsigned)self->end > GVN_TARGET)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "an edge has no end %d", (int)self->end);
    if ((unsigned)self->operation > GVN_EDGE_DOT)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "there is no edge operation %d",
                        (int)self->operation);
    return gvn_plan_check(plan, &self->sizes, error);
}

static gvn_status bind_end(call *self, gvn_edge_end end, const gvn_array *array, const char *name,
                           int flags, gvn_error *error) {
    gvn_row_major *dense = flags & GVN_BOUND_OUTPUT ? self->gradients_of_ends : self->of_ends;
    return gvn_bind(&self->binding, array, name, flags,
                    end == GVN_SOURCE ? self->sizes.sources : self->sizes.targets, &self->width,
                    &dense[end], error);
}

static gvn_status bind_edges(call *self, const gvn_array *array, const char *name, int flags,
                             gvn_row_major *dense, gvn_error *error) {
    bool dot = self->operation == GVN_EDGE_DOT;
    GVN_TRY(gvn_bind(&self->binding, array, name, flags, self->sizes.edges,
                     dot ? &self->heads : &self->width, dense, error));
    return dot ? gvn_heads_check(self->heads, self->width, name, error) : GVN_OK;
}

static gvn_status run(call *self, gvn_plan *plan, const char *task, int temporaries,
                      gvn_bound_work *work, gvn_error *error) {
    int64_t parts = self->operation == GVN_EDGE_DOT ? self->heads : GVN_MAX(self->width, 1);
    self->binding.parts = parts;
    self->binding.part_scratch =
        gvn_size_multiply(gvn_column_scratch(plan, temporaries), (size_t)(self->width / parts));
    /* No arithmetic is counted: rows for each edge take longer to send than to make on the host. */
    return gvn_binding_run(&self->binding, plan, task, 0, work, self, error);
}

/* A step over the columns whose turn it is. */
static gvn_step step_for(const call *self, gvn_step_kind kind, enum gvn_formula formula) {
    int64_t parts = self->binding.parts_now.end - self->binding.parts_now.begin;
    return gvn_step_of(kind, formula, self->width / self->binding.parts * parts,
                       self->operation == GVN_EDGE_DOT ? parts : 1);
}

static gvn_status gather(const gvn_operation *operation, gvn_plan *plan, void *state,
                         gvn_error *error) {
    const call *self = state;
    gvn_step step = step_for(self, GVN_MAP, GVN_WEIGHTED);
    step.views[GVN_A] = gvn_view_of(self->of_ends[self->end],
                                    self->end == GVN_SOURCE ? GVN_BY_NEIGHBOUR : GVN_BY_ROW);
    step.views[GVN_OUT] = gvn_view_of(self->out, GVN_BY_EDGE);
    return gvn_step_run(operation, plan, GVN_GIVEN_ORDER, &step, error);
}

gvn_status gvn_gather(gvn_plan *plan, gvn_edge_end end, const gvn_array *values,
                      const gvn_array *out, gvn_error *error) {
    call self = {.end = end};
    GVN_TRY(begin(&self, plan, error));
    GVN_TRY(bind_end(&self, end, values, "`values`", 0, error));
    GVN_TRY(bind_edges(&self, out, "`out`", GVN_BOUND_OUTPUT, &self.out, error));
    return run(&self, plan, "gathering", 0, gather, error);
}

static gvn_status apply(const gvn_operation *operation, gvn_plan *plan, void *state,
                        gvn_error *error) {
    static const enum gvn_formula formulas[] = {GVN_SUM, GVN_DIFFERENCE, GVN_PRODUCT, GVN_PRODUCT};
    const call *self = state;
    bool dot = self->operation == GVN_EDGE_DOT;
    gvn_step step = step_for(self, GVN_MAP, formulas[self->operation]);
    step.views[GVN_A] = gvn_view_of(self->of_ends[GVN_SOURCE], GVN_BY_NEIGHBOUR);
    step.views[GVN_B] = gvn_view_of(self->of_ends[GVN_TARGET], GVN_BY_ROW);
    step.views[dot ? GVN_HEAD_OUT : GVN_OUT] = gvn_view_of(self->out, GVN_BY_EDGE);
    /* A dot product writes little, so it can afford the order that reads each target's row once. */
    return gvn_step_run(operation, plan, dot ? GVN_TARGET_ORDER : GVN_GIVEN_ORDER, &step, error);
}

gvn_status gvn_edge_apply(gvn_plan *plan, gvn_edge_operation operation,
                          const gvn_array *source_values, const gvn_array *target_values,
                          const gvn_array *out, gvn_error *error) {
    call self = {.operation = operation};
    GVN_TRY(begin(&self, plan, error));
    GVN_TRY(bind_end(&self, GVN_SOURCE, source_values, "`source_values`", 0, error));
    GVN_TRY(bind_end(&self, GVN_TARGET, target_values, "`target_values`", 0, error));
    GVN_TRY(bind_edges(&self, out, "`out`", GVN_BOUND_OUTPUT, &self.out, error));
    return run(&self, plan, "edge operation", 0, apply, error);
}

static gvn_status flow_to_ends(const gvn_operation *operation, gvn_plan *plan, void *state,
                               gvn_error *error) {
    const call *self = state;
    bool multiplied = self->operation == GVN_EDGE_MULTIPLY;
    for (int end = GVN_SOURCE; end <= GVN_TARGET; end++) {
        if (!self->gradients_of_ends[end].address.memory)
            continue;
        gvn_step step = step_for(self, GVN_FOLD, multiplied ? GVN_PRODUCT : GVN_WEIGHTED);
        gvn_view gradient = gvn_view_of(self->out_gradient, GVN_BY_EDGE);
        if (multiplied || self->operation == GVN_EDGE_DOT) {
            step.views[GVN_A] = gvn_view_of(self->of_ends[1 - end], GVN_BY_NEIGHBOUR);
            step.views[multiplied ? GVN_B : GVN_WEIGHTS] = gradient;
        } else {
            step.views[GVN_A] = gradient;
        }
        step.settings.factor = self->operation == GVN_EDGE_SUBTRACT && end == GVN_TARGET ? -1 : 1;
        step.views[GVN_OUT] = gvn_view_of(self->gradients_of_ends[end], GVN_BY_ROW);
        GVN_TRY(gvn_step_run(GVN_PART(operation, end, 2), plan,
                             end == GVN_SOURCE ? GVN_SOURCE_ORDER : GVN_TARGET_ORDER, &step,
                             error));
    }
    return GVN_OK;
}

gvn_status gvn_gather_backward(gvn_plan *plan, gvn_edge_end end, const gvn_array *out_gradient,
                               const gvn_array *values_gradient, gvn_error *error) {
    call self = {.end = end, .operation = GVN_EDGE_ADD};
    GVN_TRY(begin(&self, plan, error));
    GVN_TRY(bind_edges(&self, out_gradient, "`out_gradient`", 0, &self.out_gradient, error));
    GVN_TRY(bind_end(&self, end, values_gradient, "`values_gradient`", GVN_BOUND_OUTPUT, error));
    return run(&self, plan, "gathering", 0, flow_to_ends, error);
}

gvn_status gvn_edge_apply_backward(gvn_plan *plan, gvn_edge_operation operation,
                                   const gvn_array *source_values, const gvn_array *target_values,
                                   const gvn_array *out_gradient, const gvn_array *source_gradient,
                                   const gvn_array *target_gradient, gvn_error *error) {
    call self = {.operation = operation};
    const int optional_output = GVN_BOUND_OUTPUT | GVN_BOUND_OPTIONAL;
    GVN_TRY(begin(&self, plan, error));
    if (operation == GVN_EDGE_MULTIPLY || operation == GVN_EDGE_DOT) {
        GVN_TRY(bind_end(&self, GVN_SOURCE, source_values, "`source_values`", 0, error));
        GVN_TRY(bind_end(&self, GVN_TARGET, target_values, "`target_values`", 0, error));
    }
    GVN_TRY(bind_edges(&self, out_gradient, "`out_gradient`", 0, &self.out_gradient, error));
    GVN_TRY(
        bind_end(&self, GVN_SOURCE, source_gradient, "`source_gradient`", optional_output, error));
    GVN_TRY(
        bind_end(&self, GVN_TARGET, target_gradient, "`target_gradient`", optional_output, error));
    return run(&self, plan, "edge operation", 0, flow_to_ends, error);
}

/* Folds the step into a new temporary, and makes that the step's operand `role`. */
static gvn_status fold_into(const gvn_operation *operation, gvn_plan *plan, gvn_step *step,
                            int role, gvn_temporary *temporary, gvn_error *error) {
    GVN_TRY(gvn_temporary_allocate(operation->device, gvn_plan_measure(plan).targets,
                                   gvn_step_width(step), temporary, error));
    step->views[GVN_OUT] = gvn_view_of(temporary->dense, GVN_BY_ROW);
    GVN_TRY(gvn_step_run(operation, plan, GVN_TARGET_ORDER, step, error));
    step->views[role] = gvn_view_of(temporary->dense, GVN_BY_ROW);
    return GVN_OK;
}

static gvn_status map_into(const gvn_operation *operation, gvn_plan *plan, gvn_step *step,
                           enum gvn_formula formula, gvn_row_major out, gvn_error *error) {
    step->kind = GVN_MAP;
    step->settings.formula = formula;
    step->views[GVN_OUT] = gvn_view_of(out, GVN_BY_EDGE);
    return gvn_step_run(operation, plan, GVN_GIVEN_ORDER, step, error);
}

static gvn_status softmax(const gvn_operation *operation, gvn_plan *plan, void *state,
                          gvn_error *error) {
    const call *self = state;
    gvn_temporary greatest = {0}, sums = {0};
    gvn_step step = step_for(self, GVN_FOLD, GVN_WEIGHTED);
    step.settings.combination = GVN_GREATEST;
    step.views[GVN_A] = gvn_view_of(self->logits, GVN_BY_EDGE);
    gvn_status status = fold_into(GVN_PART(operation, 0, 3), plan, &step, GVN_B, &greatest, error);
    step.settings.formula = GVN_EXPONENTIAL;
    step.settings.combination = GVN_ADDING;
    if (status == GVN_OK)
        status = fold_into(GVN_PART(operation, 1, 3), plan, &step, GVN_C, &sums, error);
    if (status == GVN_OK)
        status = map_into(GVN_PART(operation, 2, 3), plan, &step, GVN_SOFTMAX, self->out, error);
    gvn_temporary_free(operation->device, &greatest);
    gvn_temporary_free(operation->device, &sums);
    return status;
}

gvn_status gvn_segment_softmax(gvn_plan *plan, const gvn_array *logits, const gvn_array *out,
                               gvn_error *error) {
    call self = {0};
    GVN_TRY(begin(&self, plan, error));
    GVN_TRY(bind_edges(&self, logits, "`logits`", 0, &self.logits, error));
    GVN_TRY(bind_edges(&self, out, "`out`", GVN_BOUND_OUTPUT, &self.out, error));
    return run(&self, plan, "softmax", 2, softmax, error);
}

static gvn_status softmax_backward(const gvn_operation *operation, gvn_plan *plan, void *state,
                                   gvn_error *error) {
    const call *self = state;
    gvn_temporary means = {0};
    gvn_step step = step_for(self, GVN_FOLD, GVN_PRODUCT);
    step.views[GVN_A] = gvn_view_of(self->out, GVN_BY_EDGE);
    step.views[GVN_B] = gvn_view_of(self->out_gradient, GVN_BY_EDGE);
    gvn_status status = fold_into(GVN_PART(operation, 0, 2), plan, &step, GVN_C, &means, error);
    if (status == GVN_OK)
        status = map_into(GVN_PART(operation, 1, 2), plan, &step, GVN_THROUGH_SOFTMAX, self->logits,
                          error);
    gvn_temporary_free(operation->device, &means);
    return status;
}

gvn_status gvn_segment_softmax_backward(gvn_plan *plan, const gvn_array *out,
                                        const gvn_array *out_gradient,
                                        const gvn_array *logits_gradient, gvn_error *error) {
    call self = {0};
    GVN_TRY(begin(&self, plan, error));
    GVN_TRY(bind_edges(&self, out, "`out`", 0, &self.out, error));
    GVN_TRY(bind_edges(&self, out_gradient, "`out_gradient`", 0, &self.out_gradient, error));
    GVN_TRY(bind_edges(&self, logits_gradient, "`logits_gradient`", GVN_BOUND_OUTPUT, &self.logits,
                       error));
    return run(&self, plan, "softmax", 1, softmax_backward, error);
}
