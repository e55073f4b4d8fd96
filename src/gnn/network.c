/* Takes a batch through a model's stages, and its gradient back. */
#include "src/gnn/network.h"

#include "base/error.h"
#include "src/io/safetensors.h"

#include <math.h>

typedef struct gvn_trace {
    gvn_layer_pass pass; /* Its input is that of a stage of any role. */
    gvn_dense_settings activation;
    gvn_grid out;
} gvn_trace;

gvn_call gvn_network_call(const gvn_gnn *model, const gvn_dataset *set, const char *task,
                          double passes) {
    const gvn_features *features = &set->features;
    double operations = 0;
    for (int i = 0; i < model->stage_count; i++) {
        const gvn_layer_form *form = &model->stages[i].form;
        int64_t inputs =
            i == 0 && features->starts ? features->starts[set->nodes] : set->nodes * form->inputs;
        operations += 2 * (double)(inputs + set->edges) * (double)form->width;
    }
    return (gvn_call){.name = task, .operations = passes * operations};
}

/* A parameter as the device holds it, which for sparse features is transposed. */
static gvn_array stored_view(const gvn_network *network, int stage, int parameter) {
    gvn_array view = gvn_model_parameter(network->model, &network->model->stages[stage], parameter);
    if (view.rank != 2)
        return gvn_matrix(view.data, GVN_FLOAT32, 1, (int64_t)gvn_tensor_elements(&view));
    if (!network->sparse || stage > 0 || parameter == GVN_SECOND_WEIGHT)
        return view;
    return (gvn_array){
        GVN_FLOAT32, 2, {view.shape[1], view.shape[0]}, {1, view.shape[1]}, .data = view.data};
}

static gvn_grid parameter_in(const gvn_network *network, gvn_grid all, int stage, int parameter) {
    const gvn_stage *found = &network->model->stages[stage];
    if (!found->form.has[parameter])
        return GVN_NO_GRID;
    gvn_array view = stored_view(network, stage, parameter);
    return gvn_grid_part(all, found->places[parameter], view.shape[0], view.shape[1]);
}

static void exchange_weights(const gvn_network *network, bool store) {
    for (int stage = 0; stage < network->model->stage_count; stage++)
        for (int parameter = 0; parameter < GVN_PARAMETERS; parameter++) {
            gvn_grid grid = parameter_in(network, network->weights, stage, parameter);
            if (!gvn_has(grid))
                continue;
            gvn_array view = stored_view(network, stage, parameter);
            (store ? gvn_grid_store : gvn_grid_load)(network->work, grid, &view);
        }
}

gvn_network gvn_network_open(gvn_work *work, const gvn_gnn *model, gvn_dataset *set) {
    gvn_network network = {work, model, set, .weights = gvn_grid_new(work, model->weight_count, 1)};
    network.sparse =
        set->features.starts && !model->pools && gvn_layer_is_linear_first(&model->stages[0].form);
    if (!GVN_NEW(&set->arena, network.traces, model->stage_count))
        GVN_WORK(work, GVN_OUT_OF_MEMORY(work->error));
    /* Adam also moves the gaps between parameters. */
    gvn_work_scale(work, network.weights, GVN_NO_GRID, 0, GVN_NO_GRID);
    exchange_weights(&network, false);
    return network;
}

void gvn_network_store(const gvn_network *network) {
    exchange_weights(network, true);
}

static gvn_dense_settings activation_of(int activation, gvn_dropout *dropout) {
    gvn_dense_settings settings = GVN_KIND(GVN_ACTIVATE, .activation = activation, .factor = 1);
    if (dropout) {
        settings.seed = dropout->seed;
        settings.draw = dropout->draws++;
        settings.drop_below = (uint32_t)(dropout->rate * 0x10000);
        settings.factor = (float)(0x1p16 / (0x10000 - settings.drop_below));
    }
    return settings;
}

static gvn_aggregation pooling(const gvn_stage *stage, const gvn_trace *trace) {
    return (gvn_aggregation){(gvn_reduction)stage->setting, trace->out.columns, .scatter = true,
                             .values = gvn_row_major_of(trace->pass.input.values),
                             .out = gvn_row_major_of(trace->out)};
}

static void run_layer(gvn_network *network, const gvn_batch *batch, int index,
                      gvn_dropout *dropout) {
    gvn_trace *trace = &network->traces[index];
    gvn_layer_pass *pass = &trace->pass;
    pass->form = network->model->stages[index].form;
    pass->plan = batch->plans[pass->form.self_loops];
    pass->weighted = pass->form.kind == GVN_LAYER_GCN && gvn_has(batch->edge_weights);
    pass->edge_weights = pass->weighted ? batch->edge_weights : GVN_NO_GRID;
    if (dropout) {
        pass->form.attention.dropout = dropout->rate;
        pass->form.attention.seed = dropout->seed;
        pass->form.attention.draw = dropout->draws++;
    }
    for (int parameter = 0; parameter < GVN_PARAMETERS; parameter++)
        pass->parameters[parameter] = parameter_in(network, network->weights, index, parameter);
    pass->saved = gvn_grid_new(network->work, gvn_pass_saved_length(pass), 1);
    trace->out = gvn_grid_new(network->work, pass->input.rows, pass->form.outputs);
    gvn_pass_forward(network->work, pass, trace->out);
}

static void run_stage(gvn_network *network, const gvn_batch *batch, int index,
                      gvn_dropout *dropout) {
    gvn_work *work = network->work;
    const gvn_stage *stage = &network->model->stages[index];
    gvn_trace *trace = &network->traces[index];
    const gvn_grid values = trace->pass.input.values;
    if (stage->role == GVN_STAGE_LAYER) {
        run_layer(network, batch, index, dropout);
    } else if (stage->role == GVN_STAGE_POOL) {
        trace->out = gvn_grid_new(work, batch->items, values.columns);
        gvn_aggregation job = pooling(stage, trace);
        GVN_WORK(work, gvn_queue_aggregate(&work->operation, batch->pool, &job, work->error));
    } else {
        /* No layer's backward pass reads its own output. */
        trace->out = values;
        trace->activation = activation_of(stage->setting, dropout);
        GVN_STEP(work, trace->activation, values, GVN_UPDATE(values));
    }
}

gvn_grid gvn_network_forward(gvn_network *network, const gvn_batch *batch, gvn_dropout *dropout) {
    gvn_work *work = network->work;
    gvn_layer_input input = batch->input;
    if (dropout && network->sparse) {
        input.values = gvn_grid_new(work, input.values.rows, 1);
        GVN_STEP(work, activation_of(GVN_IDENTITY, dropout), input.values, GVN_WRITE(input.values),
                 GVN_READ(batch->input.values));
    }
    /* A classifier of graphs has dropout only after its pool. */
    bool drops = !network->model->pools;
    for (int index = 0; index < network->model->stage_count && work->status == GVN_OK; index++) {
        gvn_trace *trace = &network->traces[index];
        trace->pass.input = input;
        run_stage(network, batch, index, drops ? dropout : NULL);
        drops |= network->model->stages[index].role == GVN_STAGE_POOL;
        input = (gvn_layer_input){trace->out, NULL, trace->out.rows};
    }
    return input.values;
}

static gvn_grid undo_stage(const gvn_network *network, const gvn_batch *batch, int index,
                           gvn_grid given, gvn_grid gradients) {
    gvn_work *work = network->work;
    const gvn_stage *stage = &network->model->stages[index];
    const gvn_trace *trace = &network->traces[index];
    if (stage->role == GVN_STAGE_ACTIVATION) {
        gvn_dense_settings settings = trace->activation;
        settings.kind = GVN_DEACTIVATE;
        GVN_STEP(work, settings, given, GVN_UPDATE(given), GVN_READ(trace->out));
        return given;
    }
    const gvn_grid input = trace->pass.input.values;
    gvn_pass_gradients wanted = {.input = index ? gvn_grid_new(work, input.rows, input.columns)
                                                : GVN_NO_GRID};
    if (stage->role == GVN_STAGE_POOL) {
        gvn_aggregation job = pooling(stage, trace);
        gvn_aggregation_gradients found = {gvn_row_major_of(given),
                                           .values = gvn_row_major_of(wanted.input)};
        GVN_WORK(work, gvn_queue_aggregate_backward(&work->operation, batch->pool, &job, &found,
                                                    work->error));
        return wanted.input;
    }
    /* As by default in PyG, eps is not learnt. */
    for (int parameter = 0; parameter < GVN_PARAMETERS; parameter++)
        if (parameter != GVN_EPSILON)
            wanted.parameters[parameter] = parameter_in(network, gradients, index, parameter);
    gvn_pass_backward(work, &trace->pass, given, &wanted);
    return wanted.input;
}

void gvn_network_backward(const gvn_network *network, const gvn_batch *batch, gvn_grid given,
                          gvn_grid gradients) {
    for (int index = network->model->stage_count - 1; index >= 0; index--)
        if (network->work->status == GVN_OK)
            given = undo_stage(network, batch, index, given, gradients);
}
