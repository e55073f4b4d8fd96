/* The public calls on one layer: its parameters' names and shapes, and the checks. */
#include "src/gnn/layer.h"

#include "base/array.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/options.h"

#include <math.h>
#include <stdio.h>

const char *gvn_parameter_key(int kind, int parameter) {
    static const char *const keys[][GVN_PARAMETERS] = {
        [GVN_LAYER_GCN] = {"lin.weight", "bias"},
        [GVN_LAYER_SAGE] = {"lin_l.weight", "lin_l.bias", "lin_r.weight"},
        [GVN_LAYER_GAT] = {"lin.weight", "bias", NULL, "att_src", "att_dst"},
        [GVN_LAYER_GIN] = {"nn.0.weight", "nn.0.bias", [GVN_EPSILON] = "eps", "nn.2.weight",
                           "nn.2.bias"},
        [GVN_LAYER_LINEAR] = {"weight", "bias"},
    };
    return keys[kind][parameter];
}

const char *gvn_parameter_name(gvn_layer_kind kind, gvn_parameter parameter) {
    bool known = (unsigned)kind <= GVN_LAYER_GIN && (unsigned)parameter < GVN_PARAMETERS;
    return known ? gvn_parameter_key((int)kind, (int)parameter) : NULL;
}

gvn_array gvn_parameter_shape(const gvn_layer_form *form, int parameter) {
    const int64_t width = form->width, channels = width / form->heads;
    switch (parameter) {
    case GVN_FIRST_BIAS:
        return gvn_vector(NULL, GVN_FLOAT32, form->average_heads ? channels : width);
    case GVN_SOURCE_ATTENTION:
    case GVN_TARGET_ATTENTION:
        return (gvn_array){
            GVN_FLOAT32, 3, {1, form->heads, channels}, .strides = {width, channels, 1}};
    case GVN_EPSILON:
        return gvn_vector(NULL, GVN_FLOAT32, 1);
    case GVN_SECOND_WEIGHT:
        return gvn_matrix(NULL, GVN_FLOAT32, form->outputs, width);
    case GVN_SECOND_BIAS:
        return gvn_vector(NULL, GVN_FLOAT32, form->outputs);
    default:
        return gvn_matrix(NULL, GVN_FLOAT32, width, form->inputs);
    }
}

void gvn_layer_init(gvn_layer *layer, size_t size) {
    gvn_options_write(layer, size, &(gvn_layer)GVN_LAYER_INIT);
}

void gvn_layer_gradients_init(gvn_layer_gradients *gradients, size_t size) {
    gvn_options_write(gradients, size, &(gvn_layer_gradients)GVN_LAYER_GRADIENTS_INIT);
}

typedef struct call {
    gvn_layer layer;
    gvn_layer_pass pass;
    gvn_call_array arrays[2 * (GVN_PARAMETERS + 3)];
    int array_count;
} call;

static gvn_status check(call *self, const gvn_array *array, const char *name, gvn_array like,
                        bool written, gvn_error *error) {
    GVN_TRY(gvn_array_require(array, name, like.rank, like.shape,
                              GVN_REALS | (written ? GVN_WRITTEN : 0), error));
    self->arrays[self->array_count++] = (gvn_call_array){name, array};
    return GVN_OK;
}

static gvn_status check_presence(const gvn_layer *layer, const bool *has, gvn_error *error) {
    const bool bare =
        layer->kind == GVN_LAYER_GIN && !has[GVN_FIRST_WEIGHT] && !has[GVN_SECOND_WEIGHT];
    for (int parameter = 0; parameter < GVN_PARAMETERS; parameter++) {
        const char *key = gvn_parameter_key(layer->kind, parameter);
        bool optional = parameter == GVN_FIRST_BIAS || parameter == GVN_SECOND_BIAS ||
                        parameter == GVN_ROOT_WEIGHT || parameter == GVN_EPSILON;
        if (has[parameter] && (!key || (bare && parameter != GVN_EPSILON)))
            return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "this layer has no use for parameter %d",
                            parameter);
        if (!has[parameter] && key && !optional && !bare)
            return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "%s is missing", key);
    }
    return GVN_OK;
}

static gvn_status check_settings(const gvn_layer *layer, gvn_error *error) {
    if ((unsigned)layer->kind > GVN_LAYER_GIN || (unsigned)layer->reduce > GVN_REDUCE_MAX)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the layer's kind or reduction is out of range");
    if (!(layer->dropout >= 0 && layer->dropout <= 1) || !isfinite(layer->negative_slope) ||
        layer->negative_slope < 0)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "dropout must be from 0 to 1, and the slope finite and not negative");
    if (!layer->plan)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the layer has no plan");
    if (layer->edge_weights.type != GVN_NONE && layer->kind != GVN_LAYER_GCN)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "only GCN takes edge weights");
    return GVN_OK;
}

/* Takes the extents from the arrays, whose shapes are checked against them afterwards. */
static gvn_status find_form(const gvn_layer *layer, gvn_layer_form *form, gvn_error *error) {
    const gvn_array *parameters = layer->parameters;
    const bool gcn = layer->kind == GVN_LAYER_GCN, gat = layer->kind == GVN_LAYER_GAT;
    *form = (gvn_layer_form){
        .kind = (int)layer->kind,
        .inputs = layer->input.shape[1],
        .normalized = gcn && !layer->unnormalized,
        .self_loops = !layer->no_self_loops && (gat || (gcn && !layer->unnormalized)),
        .unit_rows = layer->kind == GVN_LAYER_SAGE && layer->unit_rows,
        .average_heads = gat && layer->average_heads,
        .reduce = layer->kind == GVN_LAYER_SAGE ? layer->reduce : GVN_REDUCE_SUM,
        .attention = {sizeof form->attention, layer->negative_slope, layer->dropout, layer->seed,
                      0},
    };
    for (int parameter = 0; parameter < GVN_PARAMETERS; parameter++)
        form->has[parameter] = parameters[parameter].type != GVN_NONE;
    GVN_TRY(check_presence(layer, form->has, error));
    form->width =
        form->has[GVN_FIRST_WEIGHT] ? parameters[GVN_FIRST_WEIGHT].shape[0] : form->inputs;
    form->heads = gat && parameters[GVN_SOURCE_ATTENTION].rank == 3
                      ? parameters[GVN_SOURCE_ATTENTION].shape[1]
                      : 1;
    form->outputs =
        form->has[GVN_SECOND_WEIGHT] ? parameters[GVN_SECOND_WEIGHT].shape[0] : form->width;
    GVN_TRY(gvn_layer_check_extents(form, GVN_ERROR_ARGUMENT, error));
    form->outputs /= form->average_heads ? form->heads : 1;
    return GVN_OK;
}

gvn_status gvn_layer_check_extents(const gvn_layer_form *form, gvn_status status,
                                   gvn_error *error) {
    const int64_t other = GVN_MAX(form->inputs, form->has[GVN_SECOND_WEIGHT] ? form->outputs : 0);
    if (GVN_MIN(GVN_MIN(form->inputs, form->width), form->outputs) < 1 ||
        GVN_MAX(other, form->width) > GVN_WIDEST_LAYER ||
        (form->has[GVN_FIRST_WEIGHT] && other * form->width > GVN_LARGEST_PARAMETER))
        return GVN_FAIL(error, status,
                        "a layer has from 1 to 2^26 channels at each end, and under 2^31 elements "
                        "in a weight");
    if (form->heads < 1 || form->width % form->heads != 0)
        return GVN_FAIL(error, status, "the heads of att_src do not divide the rows of lin.weight");
    return GVN_OK;
}

static gvn_status check_plan(const gvn_layer_pass *pass, gvn_error *error) {
    gvn_plan_sizes sizes = gvn_plan_measure(pass->plan);
    if (sizes.sources != sizes.targets)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "a layer needs a plan with as many sources as targets");
    if (pass->form.self_loops != gvn_plan_has_loops(pass->plan))
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "this layer needs a plan %s self_loops",
                        pass->form.self_loops ? "made with" : "made without");
    return GVN_OK;
}

static gvn_status read_layer(call *self, const gvn_layer *given, gvn_error *error) {
    const gvn_layer *layer = &self->layer;
    gvn_layer_pass *pass = &self->pass;
    GVN_TRY(gvn_options_read(&self->layer, given, error));
    GVN_TRY(check_settings(layer, error));
    pass->plan = layer->plan;
    pass->input.rows = gvn_plan_measure(layer->plan).targets;
    pass->weighted = layer->edge_weights.type != GVN_NONE;
    GVN_TRY(check(self, &layer->input, "the input",
                  gvn_matrix(NULL, GVN_FLOAT32, pass->input.rows, GVN_ANY_EXTENT), false, error));
    GVN_TRY(find_form(layer, &pass->form, error));
    GVN_TRY(check_plan(pass, error));
    for (int parameter = 0; parameter < GVN_PARAMETERS; parameter++)
        if (pass->form.has[parameter])
            GVN_TRY(check(self, &layer->parameters[parameter],
                          gvn_parameter_key(layer->kind, parameter),
                          gvn_parameter_shape(&pass->form, parameter), false, error));
    if (pass->weighted)
        GVN_TRY(check(self, &layer->edge_weights, "edge_weights",
                      gvn_vector(NULL, GVN_FLOAT32, gvn_plan_given_edges(layer->plan)), false,
                      error));
    return GVN_OK;
}

gvn_status gvn_layer_measure(const gvn_layer *layer, int64_t *outputs, int64_t *saved,
                             gvn_error *error) {
    call self = {.layer = GVN_LAYER_INIT};
    GVN_TRY(read_layer(&self, layer, error));
    if (outputs)
        *outputs = self.pass.form.outputs;
    if (saved)
        *saved = gvn_pass_saved_length(&self.pass);
    return GVN_OK;
}

/* `rows` is the output or its gradient. `saved` may be NULL. */
static gvn_status check_ends(call *self, const gvn_array *rows, const char *name,
                             const gvn_array *saved, bool written, gvn_error *error) {
    const gvn_layer_pass *pass = &self->pass;
    GVN_TRY(check(self, rows, name,
                  gvn_matrix(NULL, GVN_FLOAT32, pass->input.rows, pass->form.outputs), written,
                  error));
    if (!saved)
        return GVN_OK;
    return check(self, saved, "saved", gvn_vector(NULL, GVN_FLOAT32, gvn_pass_saved_length(pass)),
                 written, error);
}

static gvn_status begin(call *self, const char *task, gvn_work *work, gvn_error *error) {
    gvn_layer_pass *pass = &self->pass;
    const double links = (double)pass->input.rows * (double)pass->form.inputs +
                         (double)gvn_plan_measure(pass->plan).edges;
    /* The CPU does four times as much of this in a second as of other systems' arithmetic. */
    gvn_call description = {task, 0.5 * links * (double)pass->form.width, false, self->arrays,
                            self->array_count};
    GVN_TRY(gvn_work_begin(work, gvn_plan_context(pass->plan), &description, error));
    for (int parameter = 0; parameter < GVN_PARAMETERS; parameter++)
        pass->parameters[parameter] =
            gvn_grid_borrow(work, &self->layer.parameters[parameter], true);
    pass->edge_weights = gvn_grid_borrow(work, &self->layer.edge_weights, true);
    return GVN_OK;
}

gvn_status gvn_layer_forward(const gvn_layer *layer, const gvn_array *output,
                             const gvn_array *saved, gvn_error *error) {
    call self = {.layer = GVN_LAYER_INIT};
    gvn_work work;
    saved = saved && saved->type != GVN_NONE ? saved : NULL;
    GVN_TRY(read_layer(&self, layer, error));
    GVN_TRY(check_ends(&self, output, "the output", saved, true, error));
    GVN_TRY(begin(&self, "layer", &work, error));
    self.pass.input.values = gvn_grid_borrow(&work, &self.layer.input, true);
    self.pass.saved = saved ? gvn_grid_borrow(&work, saved, false)
                            : gvn_grid_new(&work, gvn_pass_saved_length(&self.pass), 1);
    gvn_grid out = gvn_grid_borrow(&work, output, false);
    gvn_pass_forward(&work, &self.pass, out);
    gvn_grid_return(&work, out, output);
    gvn_grid_return(&work, self.pass.saved, saved);
    return gvn_work_end(&work);
}

static gvn_status check_gradient(call *self, const gvn_array *gradient, const gvn_array *subject,
                                 const char *name, gvn_error *error) {
    if (gradient->type == GVN_NONE)
        return GVN_OK;
    if (subject->type == GVN_NONE)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "a gradient is wanted for %s, which is absent",
                        name ? name : "a parameter");
    gvn_status status = check(self, gradient, name, *subject, true, error);
    if (status != GVN_OK)
        gvn_error_prefix(error, "among the gradients, ");
    return status;
}

static void run_backward(call *self, gvn_work *work, const gvn_array *saved,
                         const gvn_array *output_gradient, const gvn_layer_gradients *wanted) {
    gvn_pass_gradients grids = {.in_place =
                                    gvn_arrays_start_together(&wanted->input, &self->layer.input) ||
                                    gvn_arrays_start_together(&wanted->input, output_gradient)};
    for (int parameter = 0; parameter < GVN_PARAMETERS; parameter++)
        grids.parameters[parameter] = gvn_grid_borrow(work, &wanted->parameters[parameter], false);
    self->pass.input.values = gvn_grid_borrow(work, &self->layer.input, true);
    self->pass.saved = gvn_grid_borrow(work, saved, true);
    grids.input = gvn_grid_borrow(work, &wanted->input, false);
    grids.edge_weights = gvn_grid_borrow(work, &wanted->edge_weights, false);
    gvn_pass_backward(work, &self->pass, gvn_grid_borrow(work, output_gradient, true), &grids);
    for (int parameter = 0; parameter < GVN_PARAMETERS; parameter++)
        gvn_grid_return(work, grids.parameters[parameter], &wanted->parameters[parameter]);
    gvn_grid_return(work, grids.input, &wanted->input);
    gvn_grid_return(work, grids.edge_weights, &wanted->edge_weights);
}

gvn_status gvn_layer_backward(const gvn_layer *layer, const gvn_array *saved,
                              const gvn_array *output_gradient,
                              const gvn_layer_gradients *gradients, gvn_error *error) {
    call self = {.layer = GVN_LAYER_INIT};
    gvn_layer_gradients wanted = GVN_LAYER_GRADIENTS_INIT;
    gvn_work work;
    GVN_TRY(read_layer(&self, layer, error));
    if (!saved || !gradients)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "saved or the gradients are missing");
    GVN_TRY(gvn_options_read(&wanted, gradients, error));
    GVN_TRY(check_ends(&self, output_gradient, "the output's gradient", saved, false, error));
    for (int parameter = 0; parameter < GVN_PARAMETERS; parameter++)
        GVN_TRY(check_gradient(&self, &wanted.parameters[parameter],
                               &self.layer.parameters[parameter],
                               gvn_parameter_key(self.layer.kind, parameter), error));
    GVN_TRY(check_gradient(&self, &wanted.input, &self.layer.input, "the input", error));
    GVN_TRY(check_gradient(&self, &wanted.edge_weights, &self.layer.edge_weights, "edge_weights",
                           error));
    GVN_TRY(begin(&self, "layer's gradients", &work, error));
    run_backward(&self, &work, saved, output_gradient, &wanted);
    return gvn_work_end(&work);
}
