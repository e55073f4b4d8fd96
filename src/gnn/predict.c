/* gvn_gnn_predict */
#include "src/gnn/network.h"

#include "base/error.h"

#include <inttypes.h>
#include <math.h>

static void predict_batch(gvn_network *network, const int32_t *graphs, int64_t first, int64_t count,
                          gvn_array rows) {
    gvn_batch batch = gvn_batch_open(network, graphs, count);
    gvn_grid logits = gvn_network_forward(network, &batch, NULL);
    gvn_grid shares = gvn_grid_new(network->work, logits.rows, logits.columns);
    GVN_STEP(network->work, GVN_KIND(GVN_CROSS_ENTROPY, .factor = 1), logits, GVN_WRITE(shares),
             GVN_READ(logits));
    rows.data = (char *)rows.data + first * rows.strides[0] * (int64_t)gvn_type_size(rows.type);
    rows.shape[0] = count;
    gvn_grid_store(network->work, shares, &rows);
    gvn_batch_close(network, &batch);
}

static gvn_status predict(gvn_context *context, const gvn_gnn *model, gvn_dataset *set,
                          const gvn_array *out, gvn_error *error) {
    int32_t *graphs = NULL;
    GVN_TRY(gvn_array_require(out, "probabilities", 2, (int64_t[]){set->items, model->class_count},
                              GVN_HOST_OUTPUT | GVN_REALS, error));
    if (model->pools && !GVN_NEW(&set->arena, graphs, set->items))
        return GVN_OUT_OF_MEMORY(error);
    for (int32_t graph = 0; graphs && graph < set->items; graph++)
        graphs[graph] = graph;
    gvn_call call = gvn_network_call(model, set, "predicting", 1);
    gvn_work work;
    GVN_TRY(gvn_work_begin(&work, context, &call, error));
    gvn_network network = gvn_network_open(&work, model, set);
    for (int64_t first = 0, count; first < set->items && work.status == GVN_OK; first += count) {
        count = graphs ? gvn_batch_fit(&network, graphs + first, set->items - first) : set->items;
        predict_batch(&network, graphs ? graphs + first : NULL, first, count, *out);
        gvn_work_report(&work, (double)(first + count) / (double)set->items);
    }
    GVN_TRY(gvn_work_end(&work));
    for (int64_t item = 0; item < set->items; item++)
        if (isnan(gvn_array_at(out, item * out->strides[0])))
            return GVN_FAIL(error, GVN_ERROR_INPUT,
                            "the logits of item %" PRId64 " overflow float32", item);
    return GVN_OK;
}

gvn_status gvn_gnn_predict(gvn_context *context, const gvn_gnn *model, const gvn_gnn_data *data,
                           const gvn_array *probabilities, gvn_error *error) {
    if (!model || !data)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the model or the data are missing");
    gvn_dataset set = {0};
    gvn_status status = gvn_dataset_prepare(&set, data, model, error);
    if (status == GVN_OK)
        status = predict(context, model, &set, probabilities, error);
    gvn_arena_release(&set.arena);
    return status;
}
