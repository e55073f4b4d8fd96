/* Specialises and launches message.cl. */
#include "kernels/common/launch.h"
#include "kernels/message_passing/message.cl.h"
#include "kernels/message_passing/message.h"

/* The arrays that a kernel takes after those of the side. */
typedef struct array_list {
    gvn_address addresses[GVN_MESSAGE_VIEWS];
    int count;
} array_list;

typedef struct launcher {
    gvn_device *device;
    const gvn_step *step;
    const gvn_message_pass *pass;
    gvn_text generated;
    gvn_message_arguments arguments;
    array_list inputs, writable;
} launcher;

/* Whether every row of features can be moved 16 bytes at a time. */
static bool is_aligned(const gvn_step *step) {
    bool aligned = gvn_step_width(step) % 4 == 0;
    for (int index = 0; index < GVN_MESSAGE_VIEWS; index++) {
        const gvn_view *view = &step->views[index];
        if (view->by != GVN_ABSENT && !gvn_is_single(view))
            aligned = aligned && gvn_is_wide(view->dense);
    }
    return aligned;
}

static void define_expression(launcher *self) {
    const gvn_expression *expression = &self->pass->expression;
    gvn_text *text = &self->generated;
    gvn_text_append(text, "#define MESSAGE ");
    gvn_expression_print(expression, text);
    gvn_text_append(text, "\n#define CONSTANTS %d\n#define SET_CONSTANTS",
                    expression->instruction_count);
    for (int position = 0, number = 0; position < expression->instruction_count; position++)
        if (expression->instructions[position].handed_over) {
            gvn_text_append(text, " constants[%d] = arguments.numbers[%d];", position, number);
            self->arguments.numbers[number++] = self->pass->constants[position];
        }
    gvn_text_append(text, "\n#define FOR_INPUTS(X)");
    for (int position = 0; position < expression->instruction_count; position++) {
        const gvn_instruction *instruction = &expression->instructions[position];
        if (instruction->code != GVN_ARRAY)
            continue;
        const gvn_view *view = &self->step->views[instruction->index];
        gvn_text_append(text, " X(%d, %d, %d)", instruction->index, view->by, gvn_is_single(view));
        self->inputs.addresses[self->inputs.count++] = view->dense.address;
    }
}

static void define_outputs(launcher *self) {
    const gvn_message_pass *pass = self->pass;
    gvn_text *text = &self->generated;
    bool writable[GVN_MESSAGE_VIEWS] = {0}, sums_columns = false;
    gvn_text_append(text, "\n#define FOR_OUTPUTS(X)");
    for (int index = 0; index < pass->expression.output_count; index++) {
        const gvn_message_output *output = &pass->outputs[index];
        const gvn_view *view = &self->step->views[output->view];
        gvn_text_append(text, " X(%d, %d, %d, %d, %d, %d)", index, output->view, view->by,
                        gvn_is_single(view), output->finish, output->partner);
        writable[output->view] = writable[output->partner] = true;
        sums_columns |= gvn_is_single(view);
    }
    gvn_text_append(text, "\n#define FOR_WRITABLE(X)");
    for (int view = 0; view < GVN_MESSAGE_VIEWS; view++)
        if (writable[view]) {
            gvn_text_append(text, " X(%d)", view);
            self->writable.addresses[self->writable.count++] =
                self->step->views[view].dense.address;
        }
    gvn_text_append(text, "\n#define OUTPUTS %d\n#define SUMS_COLUMNS %d\n#define COMBINATION %d\n",
                    pass->expression.output_count, sums_columns, self->step->settings.combination);
}

/* `addresses` starts with `count` of the side, and has room for the rest. */
static gvn_status launch(launcher *self, const char *name, int64_t lanes, gvn_address *addresses,
                         int count, gvn_error *error) {
    const gvn_kernel_text text = {message_source, self->generated.characters, name, 0};
    for (int index = 0; index < self->writable.count; index++)
        addresses[count++] = self->writable.addresses[index];
    gvn_launch settings = {.addresses = addresses,
                           .address_count = count,
                           .arguments = &self->arguments,
                           .argument_bytes = sizeof self->arguments};
    return gvn_launch_text(self->device, text, lanes, settings, error);
}

static gvn_status launch_both(launcher *self, gvn_error *error) {
    const gvn_address partials = self->step->scratch;
    const gvn_side *side = self->step->side;
    gvn_address addresses[GVN_MAX_ADDRESSES] = {side->pieces, side->neighbours, side->edges,
                                                partials};
    memcpy(addresses + 4, self->inputs.addresses, sizeof self->inputs.addresses);
    self->arguments.count = side->rows + side->slot_count;
    self->arguments.slots = side->slot_count;
    GVN_TRY(launch(self, "message_pieces", self->arguments.count << self->arguments.lane_shift,
                   addresses, 4 + self->inputs.count, error));
    if (side->split_count == 0)
        return GVN_OK;
    gvn_address for_splits[GVN_MAX_ADDRESSES] = {side->splits, side->starts, partials};
    self->arguments.count = side->split_count;
    return launch(self, "message_splits", side->split_count * self->arguments.width, for_splits, 3,
                  error);
}

static gvn_status run(gvn_device *device, const gvn_step *step, gvn_error *error) {
    launcher self = {device, step, step->state,
                     .arguments = {.width = (int32_t)gvn_step_width(step),
                                   .has_edges = step->side->edges.memory != NULL}};
    /* The lanes do not depend on alignment, so neither does the order of a sum over them. */
    const int vector = self.arguments.width % 4 == 0 ? 4 : 1;
    while (1 << self.arguments.lane_shift < gvn_widest_crew(&device->capabilities) &&
           vector << self.arguments.lane_shift < self.arguments.width)
        self.arguments.lane_shift++;
    for (int view = 0; view < GVN_MESSAGE_VIEWS; view++)
        self.arguments.strides[view] = step->views[view].dense.stride;
    gvn_text_append(&self.generated, "#define VECTOR %d\n#define ALIGNED %d\n", vector,
                    is_aligned(step));
    define_expression(&self);
    define_outputs(&self);
    /* Many arrays keep enough loads in flight by themselves, and need the registers. */
    gvn_text_append(&self.generated, "#define BATCH %d\n",
                    self.inputs.count <= 3   ? 4
                    : self.inputs.count <= 5 ? 2
                                             : 1);
    gvn_status status =
        self.generated.failed ? GVN_OUT_OF_MEMORY(error) : launch_both(&self, error);
    gvn_text_release(&self.generated);
    return status;
}

const gvn_message_ops gvn_message_gpu = {run};
