/* The input is an architecture, and changes to its tensors. */
#include "base/error.h"
#include "src/gnn/model.h"
#include "tests/fuzz/fuzz.h"

#define WIDEST_LAYER 32

static bool is_small(const char *architecture) {
    gvn_gnn model = {0};
    bool small = gvn_architecture_read(architecture, &model, NULL) == GVN_OK &&
                 model.feature_count <= WIDEST_LAYER;
    for (int stage = 0; small && stage < model.stage_count; stage++)
        small = model.stages[stage].form.width <= WIDEST_LAYER &&
                model.stages[stage].form.outputs <= WIDEST_LAYER;
    gvn_arena_release(&model.arena);
    return small;
}

static void use_gnn(const gvn_gnn *model) {
    static const float features[3 * WIDEST_LAYER] = {1, 2, 3, 4, 5};
    float probabilities[3 * WIDEST_LAYER] = {-1};
    gvn_gnn_data data = {sizeof data, gvn_matrix((int32_t[]){0, 1, 1, 2}, GVN_INT32, 2, 2),
                         .features = gvn_matrix(features, GVN_FLOAT32, 3, model->feature_count)};
    const int64_t offsets[] = {0, 3}, classes = gvn_gnn_class_count(model);
    if (model->pools)
        data.graph_offsets = gvn_vector(offsets, GVN_INT64, 2);
    const gvn_array view = gvn_matrix(probabilities, GVN_FLOAT32, model->pools ? 1 : 3, classes);
    REQUIRE(gvn_gnn_class(model, classes - 1));
    if (gvn_gnn_predict(fuzz_context, model, &data, &view, NULL) == GVN_OK)
        REQUIRE(probabilities[0] >= 0 && probabilities[0] <= 1);
}

/* A small architecture gets tensors that fit it, and any other those of the stored model. */
gvn_status fuzz_gnn(fuzz_input input, const char *file) {
    static gvn_tensors *kept;
    const char *architecture = fuzz_take_text(&input);
    gvn_gnn *blank = NULL, *model;
    if (architecture && is_small(architecture))
        GVN_TRY(gvn_model_make(architecture, NULL, &blank, &fuzz_error));
    const gvn_tensors tensors = fuzz_changed(
        blank ? &blank->tensors : fuzz_stored(&kept, "gnn/stored/model.safetensors"), input);
    gvn_status status = gvn_gnn_create(&tensors, architecture, &model, &fuzz_error);
    if (status == GVN_OK)
        use_gnn(model);
    gvn_gnn_release(model);
    gvn_gnn_release(blank);
    return status;
}
