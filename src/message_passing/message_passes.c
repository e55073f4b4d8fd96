/*
 * Each pass evaluates an expression for every edge. Forward, that is the message m. Backward, it is
 * the product of m's derivative by an operand with the gradient that reaches m, summed by target
 * for operands at the target and by source for those at the source.
 */
#include "src/message_passing/message_passes.h"

#include "base/error.h"
#include "base/expression/builder.h"
#include "kernels/message_passing/message.h"
#include "src/message_passing/steps.h"

/* The arrays of the expressions: the operands, and then these, which have a row for each target. */
enum {
    GRADIENT = GVN_MESSAGE_NAMES, /* Or what is made from it, once for each target. */
    MARK,                         /* The extreme, the count of zeros, or 1 over the degree. */
    INPUTS,
};

typedef struct composer {
    const gvn_operation *operation;
    gvn_plan *plan;
    gvn_message_job *job;
    unsigned wanted; /* A bit for each operand whose gradient is to be found. */
    gvn_builder builder;
    int message;
    gvn_row_major gradient, mark;
    int passes_done, most_passes; /* For the progress. */
} composer;

/* A pass that is being put together. */
typedef struct draft {
    gvn_step step;
    gvn_message_pass pass;
    gvn_place rows;
    int values[GVN_MESSAGE_OUTPUTS]; /* The builder's position of each output. */
    int count, next_view;
    bool no_columns;
} draft;

static draft start_draft(const composer *self, gvn_place rows, enum gvn_combiner combination) {
    const int64_t width = self->job->width;
    draft started = {gvn_step_of(GVN_FOLD, GVN_WEIGHTED, GVN_MAX(width, 1), 1), .rows = rows,
                     .next_view = INPUTS, .no_columns = width == 0};
    started.step.settings.combination = combination;
    return started;
}

static gvn_view view_of(const draft *in, gvn_row_major dense, gvn_place place, bool single) {
    const enum gvn_indexing by = place == GVN_AT_EDGE ? GVN_BY_EDGE
                                 : place == in->rows  ? GVN_BY_ROW
                                                      : GVN_BY_NEIGHBOUR;
    return (gvn_view){dense, by, single ? GVN_SPAN_ONE : GVN_SPAN_FEATURES, false};
}

static void add_output(draft *to, int value, gvn_view view, enum gvn_finish finish,
                       gvn_row_major partner) {
    if (to->no_columns && !gvn_is_single(&view))
        return;
    gvn_message_output *output = &to->pass.outputs[to->count];
    to->values[to->count++] = to->no_columns ? GVN_ZERO : value;
    *output = (gvn_message_output){to->next_view, finish, to->next_view};
    to->step.views[to->next_view++] = (gvn_view){view.dense, view.by, view.span, true};
    if (finish >= GVN_PLUS_PARTNER) {
        output->partner = to->next_view;
        to->step.views[to->next_view++] = (gvn_view){partner, GVN_BY_ROW, view.span, false};
    }
}

static gvn_view input_view(const composer *self, const draft *in, int index) {
    const gvn_message_job *job = self->job;
    if (index == GRADIENT)
        return view_of(in, self->gradient, GVN_AT_TARGET, false);
    if (index == MARK)
        return view_of(in, self->mark, GVN_AT_TARGET, job->reduction == GVN_REDUCE_MEAN);
    const gvn_message_operand operand = job->operands[index];
    const struct gvn_message_dense *array = &job->arrays[operand.array];
    return view_of(in, array->values, operand.place, array->single);
}

static gvn_step_function *function_for(const gvn_device *device) {
    static const gvn_message_ops *const builds[GVN_INSTRUCTION_SETS] =
        GVN_CPU_BUILDS(gvn_message_cpu);
    return gvn_device_runs_kernels(device) ? gvn_message_gpu.run
                                           : builds[device->capabilities.instruction_set]->run;
}

static gvn_status run_draft(composer *self, draft *whole, gvn_error *error) {
    if (whole->count == 0)
        return GVN_OK;
    gvn_expression *expression = &whole->pass.expression;
    gvn_arena *arena = &self->job->arena;
    *expression = self->job->expression;
    GVN_TRY(
        gvn_builder_finish(&self->builder, whole->values, whole->count, arena, expression, error));
    int numbers = 0;
    for (int position = 0; position < expression->instruction_count; position++) {
        const gvn_instruction *instruction = &expression->instructions[position];
        numbers += instruction->handed_over;
        if (instruction->code == GVN_ARRAY)
            whole->step.views[instruction->index] = input_view(self, whole, instruction->index);
    }
    if (numbers > GVN_MESSAGE_NUMBERS)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "the message, or its gradient, has more than %d numbers",
                        GVN_MESSAGE_NUMBERS);
    if (!GVN_NEW(arena, whole->pass.constants, expression->instruction_count))
        return GVN_OUT_OF_MEMORY(error);
    gvn_expression_constants(expression, whole->pass.constants);
    whole->pass.later_columns = self->job->later_columns;
    whole->step.state = &whole->pass;
    whole->step.slot_scratch = (size_t)whole->count * 4 * sizeof(float);
    const int done = self->passes_done++;
    return gvn_step_stream(GVN_PART(self->operation, done, self->most_passes), self->plan,
                           whole->rows == GVN_AT_TARGET ? GVN_TARGET_ORDER : GVN_SOURCE_ORDER,
                           &whole->step, function_for(self->operation->device), error);
}

/* Reduces one value over each target's edges. A partner is the gradient of the result. */
static gvn_status reduce(composer *self, enum gvn_combiner combination, int value,
                         gvn_row_major out, enum gvn_finish finish, gvn_error *error) {
    draft only = start_draft(self, GVN_AT_TARGET, combination);
    add_output(&only, value, view_of(&only, out, GVN_AT_TARGET, false), finish, self->job->out);
    return run_draft(self, &only, error);
}

/* Backward */

/* The edges that gave the extreme share its gradient. */
static gvn_status pass_extreme(composer *self, int *reaching, gvn_error *error) {
    gvn_builder *builder = &self->builder;
    GVN_TRY(reduce(self, gvn_combination_of(self->job->reduction), self->message, self->mark,
                   GVN_AS_IT_IS, error));
    int tied = gvn_apply(builder, GVN_EQUAL, self->message, gvn_element(builder, MARK));
    *reaching = gvn_apply(builder, GVN_SCALE, tied, gvn_element(builder, GRADIENT));
    return reduce(self, GVN_ADDING, tied, self->gradient, GVN_UNDER_PARTNER, error);
}

/* An edge gets the product of the others: 0 if one of them is, and else that of all but zeros. */
static gvn_status pass_product(composer *self, int *reaching, gvn_error *error) {
    gvn_builder *builder = &self->builder;
    int zero = gvn_apply(builder, GVN_EQUAL, self->message, GVN_ZERO);
    int factor = gvn_apply(builder, GVN_ADD, self->message, zero);
    int no_other_zero = gvn_apply(builder, GVN_EQUAL, zero, gvn_element(builder, MARK));
    int others = gvn_apply(builder, GVN_DIVIDE, gvn_element(builder, GRADIENT), factor);
    *reaching = gvn_apply(builder, GVN_SCALE, no_other_zero, others);
    GVN_TRY(reduce(self, GVN_ADDING, zero, self->mark, GVN_AS_IT_IS, error));
    return reduce(self, GVN_MULTIPLYING, factor, self->gradient, GVN_TIMES_PARTNER, error);
}

/* Gives the gradient that reaches an edge's message, and sets the arrays that this reads. */
static gvn_status pass_reduction(composer *self, gvn_temporary temporaries[2], int *reaching,
                                 gvn_error *error) {
    const gvn_message_job *job = self->job;
    gvn_device *device = self->operation->device;
    self->gradient = job->out;
    *reaching = gvn_element(&self->builder, GRADIENT);
    if (job->reduction == GVN_REDUCE_MEAN) {
        const gvn_plan_arrays *arrays;
        GVN_TRY(gvn_plan_near(self->plan, device, &arrays, error));
        self->mark = (gvn_row_major){arrays->inverse_degrees, 1};
        *reaching =
            gvn_apply(&self->builder, GVN_MULTIPLY, *reaching, gvn_element(&self->builder, MARK));
    }
    if (job->reduction == GVN_REDUCE_SUM || job->reduction == GVN_REDUCE_MEAN)
        return GVN_OK;
    const int64_t targets = gvn_plan_measure(self->plan).targets;
    for (int index = 0; index < 2; index++)
        GVN_TRY(gvn_temporary_allocate(device, targets, job->width, &temporaries[index], error));
    self->gradient = temporaries[0].dense;
    self->mark = temporaries[1].dense;
    self->most_passes += 2;
    return (job->reduction == GVN_REDUCE_MUL ? pass_product : pass_extreme)(self, reaching, error);
}

static bool is_also_at_target(const gvn_message_job *job, gvn_message_operand operand) {
    for (int index = 0; index < job->operand_count; index++)
        if (job->operands[index].array == operand.array &&
            job->operands[index].place == GVN_AT_TARGET)
            return operand.place == GVN_AT_SOURCE;
    return false;
}

static gvn_status pass_to_operands(composer *self, const int *wanted, int count, const int *slopes,
                                   int reaching, gvn_error *error) {
    const gvn_message_job *job = self->job;
    draft drafts[] = {[GVN_AT_SOURCE] = start_draft(self, GVN_AT_SOURCE, GVN_ADDING),
                      [GVN_AT_TARGET] = start_draft(self, GVN_AT_TARGET, GVN_ADDING)};
    bool needed[GVN_AT_EDGE + 1] = {0};
    for (int index = 0; index < count; index++)
        needed[job->operands[wanted[index]].place] = true;
    /* The gradients of edges ride along, where possible with a pass that runs anyway. */
    const gvn_place carrier =
        needed[GVN_AT_SOURCE] && !needed[GVN_AT_TARGET] ? GVN_AT_SOURCE : GVN_AT_TARGET;
    for (int index = 0; index < count; index++) {
        const gvn_message_operand operand = job->operands[wanted[index]];
        const struct gvn_message_dense *array = &job->arrays[operand.array];
        draft *to = &drafts[operand.place == GVN_AT_EDGE ? carrier : operand.place];
        add_output(to, gvn_apply(&self->builder, GVN_MULTIPLY, slopes[index], reaching),
                   view_of(to, array->gradient, operand.place, array->single),
                   is_also_at_target(job, operand) ? GVN_PLUS_PARTNER : GVN_AS_IT_IS,
                   array->gradient);
    }
    GVN_TRY(run_draft(self, &drafts[GVN_AT_TARGET], error));
    return run_draft(self, &drafts[GVN_AT_SOURCE], error);
}

static gvn_status backward(composer *self, gvn_error *error) {
    const gvn_message_job *job = self->job;
    int wanted[GVN_MESSAGE_NAMES], results[1 + GVN_MESSAGE_NAMES], count = 0, reaching;
    for (int index = 0; index < job->operand_count; index++)
        if (self->wanted >> index & 1)
            wanted[count++] = index;
    if (count == 0)
        return GVN_OK;
    gvn_emit_derivatives(&self->builder, &job->expression, GVN_ARRAY, wanted, count, results);
    self->message = results[0];
    self->most_passes = 2;
    gvn_temporary temporaries[2] = {0};
    gvn_status status = pass_reduction(self, temporaries, &reaching, error);
    if (status == GVN_OK)
        status = pass_to_operands(self, wanted, count, results + 1, reaching, error);
    for (int index = 0; index < 2; index++)
        gvn_temporary_free(self->operation->device, &temporaries[index]);
    return status;
}

static gvn_status forward(composer *self, gvn_error *error) {
    const gvn_message_job *job = self->job;
    gvn_emit_derivatives(&self->builder, &job->expression, GVN_ARRAY, NULL, 0, &self->message);
    return reduce(self, gvn_combination_of(job->reduction), self->message, job->out,
                  job->reduction == GVN_REDUCE_MEAN ? GVN_OVER_DEGREE : GVN_AS_IT_IS, error);
}

static gvn_status compose(const gvn_operation *operation, gvn_plan *plan, gvn_message_job *job,
                          unsigned wanted, gvn_error *error) {
    composer self = {operation, plan, job, wanted, .most_passes = 1};
    GVN_TRY(gvn_builder_start(&self.builder, error));
    gvn_status status = job->backward ? backward(&self, error) : forward(&self, error);
    gvn_builder_release(&self.builder);
    return status;
}

/* Cutting the columns of a gradient that is their sum */

static gvn_message_job cut_columns(const gvn_message_job *job, int64_t first, int64_t count) {
    const size_t offset = (size_t)first * sizeof(float);
    gvn_message_job part = *job;
    part.width = GVN_MIN(count, job->width - first);
    part.later_columns = first > 0;
    part.arena = (gvn_arena){0};
    part.out.address.offset += offset;
    for (int array = 0; array < GVN_MESSAGE_NAMES; array++)
        if (!part.arrays[array].single) {
            part.arrays[array].values.address.offset += offset;
            part.arrays[array].gradient.address.offset += offset;
        }
    return part;
}

static gvn_status compose_in_parts(const gvn_operation *operation, gvn_plan *plan,
                                   const gvn_message_job *job, int64_t columns, unsigned wanted,
                                   gvn_error *error) {
    const int64_t parts = gvn_divide_up(job->width, columns);
    for (int64_t index = 0; index < parts; index++) {
        const gvn_operation *share = GVN_PART(operation, (double)index, (double)parts);
        gvn_message_job part = cut_columns(job, index * columns, columns);
        gvn_status status = compose(share, plan, &part, wanted, error);
        gvn_arena_release(&part.arena);
        GVN_TRY(status);
        GVN_TRY(gvn_operation_progress(share, 1, error));
    }
    return GVN_OK;
}

gvn_status gvn_queue_message(const gvn_operation *operation, gvn_plan *plan, gvn_message_job *job,
                             gvn_error *error) {
    /* A sum over columns at both ends takes all the target's first, wherever they are cut. */
    unsigned early = 0, late = 0;
    for (int index = 0; index < job->operand_count; index++) {
        const gvn_message_operand operand = job->operands[index];
        const struct gvn_message_dense *array = &job->arrays[operand.array];
        if (array->gradient.address.memory)
            *(array->single && is_also_at_target(job, operand) ? &late : &early) |= 1U << index;
    }
    const size_t each = GVN_MAX(gvn_message_column_scratch(plan, job), 1);
    const size_t fitting = GVN_MAX(gvn_device_spare_memory(operation->device) / each, 1);
    if (gvn_device_runs_kernels(operation->device) || fitting >= (size_t)job->width)
        return compose(operation, plan, job, early | late, error);
    const int rounds = late ? 2 : 1;
    for (int round = 0; round < rounds; round++)
        GVN_TRY(compose_in_parts(GVN_PART(operation, round, rounds), plan, job, (int64_t)fitting,
                                 round == 0 ? early : late, error));
    return GVN_OK;
}

size_t gvn_message_column_scratch(const gvn_plan *plan, const gvn_message_job *job) {
    const gvn_plan_sizes sizes = gvn_plan_measure(plan);
    const bool temporaries = job->backward && gvn_combination_of(job->reduction) != GVN_ADDING;
    const int64_t most_slots = 2 * (sizes.edges / GVN_CPU_PIECE);
    const int64_t outputs = job->backward ? job->operand_count : 1;
    return (size_t)((temporaries ? 2 * sizes.targets : 0) + outputs * most_slots) * sizeof(float);
}
