/* The forward and backward passes of each kind of layer. */
#include "src/gnn/layer.h"

#include "base/memory.h"

bool gvn_layer_is_linear_first(const gvn_layer_form *form) {
    return form->has[GVN_FIRST_WEIGHT] && form->reduce != GVN_REDUCE_MIN &&
           form->reduce != GVN_REDUCE_MAX;
}

/* A linear combination and a product commute, so the narrower rows go over the edges. */
static bool gathers_first(const gvn_layer_pass *pass) {
    const gvn_layer_form *form = &pass->form;
    return form->has[GVN_FIRST_WEIGHT] && form->kind != GVN_LAYER_GAT &&
           form->kind != GVN_LAYER_LINEAR && !pass->input.entries &&
           (form->inputs < form->width || !gvn_layer_is_linear_first(form));
}

static gvn_grid carve(const gvn_layer_pass *pass, int64_t *used, bool wanted, int64_t rows,
                      int64_t columns) {
    if (!wanted)
        return GVN_NO_GRID;
    gvn_grid part = gvn_grid_part(pass->saved, *used, rows, columns);
    *used += gvn_round_up(rows * columns, GVN_ALIGNMENT / sizeof(float));
    return part;
}

static gvn_saved lay_out(const gvn_layer_pass *pass, int64_t *used) {
    const gvn_layer_form *form = &pass->form;
    const int64_t rows = pass->input.rows, edges = gvn_plan_measure(pass->plan).edges;
    const bool attends = form->kind == GVN_LAYER_GAT;
    gvn_saved saved;
    saved.gathered = carve(pass, used, gathers_first(pass), rows, form->inputs);
    saved.hidden = carve(pass, used, attends || form->unit_rows || form->has[GVN_SECOND_WEIGHT],
                         rows, form->width);
    saved.scales = carve(pass, used, form->normalized, rows, 1);
    saved.weights = carve(pass, used, pass->weighted && form->self_loops, edges, 1);
    saved.source_scores = carve(pass, used, attends, rows, form->heads);
    saved.target_scores = carve(pass, used, attends, rows, form->heads);
    saved.normalizers = carve(pass, used, attends, rows, form->heads);
    return saved;
}

int64_t gvn_pass_saved_length(const gvn_layer_pass *pass) {
    int64_t used = 0;
    lay_out(pass, &used);
    return used;
}

static gvn_layer_input dense_input(gvn_grid rows) {
    return (gvn_layer_input){rows, NULL, rows.rows};
}

/* out = input weight' + bias; or with `accumulate`, out += input weight'. */
static void linear(gvn_work *work, gvn_layer_input input, gvn_grid weight, gvn_grid bias,
                   bool accumulate, gvn_grid out) {
    if (!input.entries) {
        GVN_STEP(work,
                 GVN_KIND(GVN_MULTIPLY, .depth = (int32_t)weight.columns, .transposed = true,
                          .accumulate = accumulate),
                 out, accumulate ? GVN_UPDATE(out) : GVN_WRITE(out), GVN_READ(input.values),
                 GVN_READ_WHOLE(weight), GVN_READ_WHOLE(bias));
        return;
    }
    gvn_aggregation job = {.width = out.columns,
                           .values = gvn_row_major_of(weight),
                           .weights = gvn_row_major_of(input.values),
                           .out = gvn_row_major_of(out),
                           .addend = gvn_row_major_of(accumulate ? out : GVN_NO_GRID),
                           .bias = bias.address};
    GVN_WORK(work, gvn_queue_aggregate(&work->operation, input.entries, &job, work->error));
}

/* Sets the gradients that are present; with `accumulate`, the input's is added to. */
static void linear_backward(gvn_work *work, gvn_layer_input input, gvn_grid weight, gvn_grid given,
                            gvn_grid weight_gradient, bool accumulate, gvn_grid input_gradient) {
    gvn_aggregation job = {.width = given.columns,
                           .reversed = true,
                           .values = gvn_row_major_of(given),
                           .weights = gvn_row_major_of(input.values),
                           .out = gvn_row_major_of(weight_gradient)};
    if (!input.entries)
        gvn_work_sum_outer_products(work, weight_gradient, given, input.values);
    else if (gvn_has(weight_gradient))
        GVN_WORK(work, gvn_queue_aggregate(&work->operation, input.entries, &job, work->error));
    if (gvn_has(input_gradient))
        GVN_STEP(
            work, GVN_KIND(GVN_MULTIPLY, .depth = (int32_t)weight.rows, .accumulate = accumulate),
            input_gradient, accumulate ? GVN_UPDATE(input_gradient) : GVN_WRITE(input_gradient),
            GVN_READ(given), GVN_READ_WHOLE(weight));
}

static gvn_grid transform(gvn_work *work, const gvn_layer_pass *pass) {
    gvn_grid values = gvn_grid_new(work, pass->input.rows, pass->form.width);
    linear(work, pass->input, pass->parameters[GVN_FIRST_WEIGHT], GVN_NO_GRID, false, values);
    return values;
}

/* What GCN, SAGE and GIN start with. */
static void convolve(gvn_work *work, const gvn_layer_pass *pass, const gvn_saved *saved,
                     gvn_grid out) {
    const gvn_grid *parameters = pass->parameters;
    if (gathers_first(pass)) {
        gvn_propagate(work, pass, saved, pass->input.values, GVN_NO_GRID, saved->gathered);
        linear(work, dense_input(saved->gathered), parameters[GVN_FIRST_WEIGHT],
               parameters[GVN_FIRST_BIAS], false, out);
    } else {
        gvn_grid values =
            pass->form.has[GVN_FIRST_WEIGHT] ? transform(work, pass) : pass->input.values;
        gvn_propagate(work, pass, saved, values, parameters[GVN_FIRST_BIAS], out);
    }
    if (pass->form.has[GVN_ROOT_WEIGHT])
        linear(work, pass->input, parameters[GVN_ROOT_WEIGHT], GVN_NO_GRID, true, out);
}

static void convolve_backward(gvn_work *work, const gvn_layer_pass *pass, const gvn_saved *saved,
                              gvn_grid given, const gvn_pass_gradients *gradients) {
    const gvn_grid weight = pass->parameters[GVN_FIRST_WEIGHT], *wanted = gradients->parameters;
    const gvn_grid input = pass->input.values;
    const bool own_numbers = gvn_has(gradients->edge_weights) || gvn_has(wanted[GVN_EPSILON]);
    gvn_work_sum_columns(work, wanted[GVN_FIRST_BIAS], given, GVN_NO_GRID);
    if (gathers_first(pass) || !pass->form.has[GVN_FIRST_WEIGHT]) {
        gvn_grid gathered = given;
        if (pass->form.has[GVN_FIRST_WEIGHT]) {
            bool goes_on = own_numbers || gvn_has(gradients->input);
            gathered = goes_on ? gvn_grid_new(work, input.rows, input.columns) : GVN_NO_GRID;
            linear_backward(work, dense_input(saved->gathered), weight, given,
                            wanted[GVN_FIRST_WEIGHT], false, gathered);
        }
        gvn_propagate_backward(work, pass, saved, input, gathered, gradients->input);
        gvn_propagation_gradients(work, pass, saved, input, gathered, gradients);
    } else {
        if (own_numbers)
            gvn_propagation_gradients(work, pass, saved, transform(work, pass), given, gradients);
        gvn_grid values = gvn_grid_new(work, given.rows, given.columns);
        gvn_propagate_backward(work, pass, saved, GVN_NO_GRID, given, values);
        linear_backward(work, pass->input, weight, values, wanted[GVN_FIRST_WEIGHT], false,
                        gradients->input);
    }
    if (pass->form.has[GVN_ROOT_WEIGHT])
        linear_backward(work, pass->input, pass->parameters[GVN_ROOT_WEIGHT], given,
                        wanted[GVN_ROOT_WEIGHT], true, gradients->input);
}

static gvn_attention attention_of(const gvn_layer_pass *pass, const gvn_saved *saved) {
    return (gvn_attention){
        .options = pass->form.attention,
        .heads = pass->form.heads,
        .head_width = pass->form.width / pass->form.heads,
        .values = gvn_row_major_of(saved->hidden),
        .source_scores = gvn_row_major_of(saved->source_scores),
        .target_scores = gvn_row_major_of(saved->target_scores),
        .normalizers = gvn_row_major_of(saved->normalizers),
    };
}

static void attend(gvn_work *work, const gvn_layer_pass *pass, const gvn_saved *saved,
                   gvn_grid out) {
    const gvn_grid *parameters = pass->parameters, values = saved->hidden;
    const int32_t heads = (int32_t)pass->form.heads;
    const bool average = pass->form.average_heads && heads > 1;
    linear(work, pass->input, parameters[GVN_FIRST_WEIGHT], GVN_NO_GRID, false, values);
    GVN_STEP(work, GVN_KIND(GVN_SCORE, .heads = heads), values, GVN_WRITE(saved->source_scores),
             GVN_WRITE(saved->target_scores), GVN_READ(values),
             GVN_READ_WHOLE(parameters[GVN_SOURCE_ATTENTION]),
             GVN_READ_WHOLE(parameters[GVN_TARGET_ATTENTION]));
    gvn_grid joined = average ? gvn_grid_new(work, values.rows, values.columns) : out;
    gvn_attention job = attention_of(pass, saved);
    job.out = gvn_row_major_of(joined);
    job.bias = (average ? GVN_NO_GRID : parameters[GVN_FIRST_BIAS]).address;
    GVN_WORK(work, gvn_queue_attend(&work->operation, pass->plan, &job, work->error));
    if (average)
        GVN_STEP(work, GVN_KIND(GVN_AVERAGE, .heads = heads), joined, GVN_WRITE(out),
                 GVN_READ(joined), GVN_READ_WHOLE(parameters[GVN_FIRST_BIAS]));
}

static void attend_backward(gvn_work *work, const gvn_layer_pass *pass, const gvn_saved *saved,
                            gvn_grid given, const gvn_pass_gradients *gradients) {
    const gvn_grid *parameters = pass->parameters, *wanted = gradients->parameters;
    const int64_t rows = given.rows, width = pass->form.width;
    const int32_t heads = (int32_t)pass->form.heads;
    gvn_work_sum_columns(work, wanted[GVN_FIRST_BIAS], given, GVN_NO_GRID);
    gvn_grid joined = given.columns < width ? gvn_grid_new(work, rows, width) : given;
    if (given.columns < width)
        GVN_STEP(work, GVN_KIND(GVN_SPREAD, .heads = heads), joined, GVN_WRITE(joined),
                 GVN_READ(given));
    gvn_grid values = gvn_grid_new(work, rows, width);
    gvn_grid sources = gvn_grid_new(work, rows, heads), targets = gvn_grid_new(work, rows, heads);
    gvn_attention job = attention_of(pass, saved);
    gvn_attention_gradients found = {gvn_row_major_of(joined), gvn_row_major_of(values),
                                     gvn_row_major_of(sources), gvn_row_major_of(targets)};
    GVN_WORK(work,
             gvn_queue_attend_backward(&work->operation, pass->plan, &job, &found, work->error));
    gvn_work_sum_columns(work, wanted[GVN_SOURCE_ATTENTION], saved->hidden, sources);
    gvn_work_sum_columns(work, wanted[GVN_TARGET_ATTENTION], saved->hidden, targets);
    GVN_STEP(work, GVN_KIND(GVN_SCORE_BACKWARD, .heads = heads), values, GVN_UPDATE(values),
             GVN_READ(sources), GVN_READ(targets), GVN_READ_WHOLE(parameters[GVN_SOURCE_ATTENTION]),
             GVN_READ_WHOLE(parameters[GVN_TARGET_ATTENTION]));
    linear_backward(work, pass->input, parameters[GVN_FIRST_WEIGHT], values,
                    wanted[GVN_FIRST_WEIGHT], false, gradients->input);
}

void gvn_pass_forward(gvn_work *work, const gvn_layer_pass *pass, gvn_grid out) {
    const gvn_work_block *mark = work->blocks;
    const gvn_saved saved = lay_out(pass, &(int64_t){0});
    const gvn_grid *parameters = pass->parameters, hidden = saved.hidden;
    if (pass->form.kind == GVN_LAYER_LINEAR)
        linear(work, pass->input, parameters[GVN_FIRST_WEIGHT], parameters[GVN_FIRST_BIAS], false,
               out);
    else if (pass->form.kind == GVN_LAYER_GAT)
        attend(work, pass, &saved, out);
    else
        convolve(work, pass, &saved, gvn_has(hidden) ? hidden : out);
    if (pass->form.unit_rows)
        GVN_STEP(work, GVN_KIND(GVN_UNIT), out, GVN_WRITE(out), GVN_READ(hidden));
    if (pass->form.has[GVN_SECOND_WEIGHT]) {
        GVN_STEP(work, GVN_KIND(GVN_ACTIVATE, .activation = GVN_RELU, .factor = 1), hidden,
                 GVN_UPDATE(hidden));
        linear(work, dense_input(hidden), parameters[GVN_SECOND_WEIGHT],
               parameters[GVN_SECOND_BIAS], false, out);
    }
    gvn_work_release(work, mark);
}

/* Where the product comes first, the input's gradient is wide enough, and is written last. */
static gvn_grid room_for_hidden(gvn_work *work, const gvn_layer_pass *pass, gvn_grid hidden,
                                const gvn_pass_gradients *gradients) {
    const gvn_grid input_gradient = gradients->input;
    const bool idle = gvn_has(input_gradient) && !gradients->in_place && !gathers_first(pass) &&
                      !pass->form.has[GVN_ROOT_WEIGHT] && input_gradient.columns >= hidden.columns;
    return idle ? gvn_grid_part(input_gradient, 0, hidden.rows, hidden.columns)
                : gvn_grid_new(work, hidden.rows, hidden.columns);
}

/* Takes a gradient back through what follows the convolution. */
static gvn_grid undo_ending(gvn_work *work, const gvn_layer_pass *pass, gvn_grid hidden,
                            gvn_grid given, const gvn_pass_gradients *gradients) {
    if (!gvn_has(hidden))
        return given;
    const gvn_grid *wanted = gradients->parameters;
    const gvn_grid gradient = room_for_hidden(work, pass, hidden, gradients);
    if (pass->form.unit_rows) {
        GVN_STEP(work, GVN_KIND(GVN_UNIT_BACKWARD), hidden, GVN_WRITE(gradient), GVN_READ(hidden),
                 GVN_READ(given));
        return gradient;
    }
    gvn_work_sum_columns(work, wanted[GVN_SECOND_BIAS], given, GVN_NO_GRID);
    linear_backward(work, dense_input(hidden), pass->parameters[GVN_SECOND_WEIGHT], given,
                    wanted[GVN_SECOND_WEIGHT], false, gradient);
    GVN_STEP(work, GVN_KIND(GVN_DEACTIVATE, .activation = GVN_RELU, .factor = 1), hidden,
             GVN_UPDATE(gradient), GVN_READ(hidden));
    return gradient;
}

void gvn_pass_backward(gvn_work *work, const gvn_layer_pass *pass, gvn_grid out_gradient,
                       const gvn_pass_gradients *gradients) {
    const gvn_work_block *mark = work->blocks;
    const gvn_saved saved = lay_out(pass, &(int64_t){0});
    const gvn_grid *wanted = gradients->parameters;
    if (pass->form.kind == GVN_LAYER_LINEAR) {
        gvn_work_sum_columns(work, wanted[GVN_FIRST_BIAS], out_gradient, GVN_NO_GRID);
        linear_backward(work, pass->input, pass->parameters[GVN_FIRST_WEIGHT], out_gradient,
                        wanted[GVN_FIRST_WEIGHT], false, gradients->input);
    } else if (pass->form.kind == GVN_LAYER_GAT) {
        attend_backward(work, pass, &saved, out_gradient, gradients);
    } else {
        convolve_backward(work, pass, &saved,
                          undo_ending(work, pass, saved.hidden, out_gradient, gradients),
                          gradients);
    }
    gvn_work_release(work, mark);
}
