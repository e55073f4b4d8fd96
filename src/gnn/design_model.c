/* The architecture that training's options stand for, and its first weights. */
#include "src/gnn/design.h"

#include "base/error.h"
#include "base/text.h"
#include "src/io/json.h"
#include "src/io/safetensors.h"

#include <inttypes.h>
#include <math.h>

static void print_layer(gvn_text *text, const gvn_gnn_options *options, int64_t number,
                        int64_t outputs, int64_t heads) {
    gvn_text_append(text, "{\"type\":\"%s\",\"name\":\"conv%" PRId64 "\",\"out_channels\":%" PRId64,
                    gvn_stage_type(GVN_STAGE_LAYER, (int)options->model), number, outputs);
    if (options->model == GVN_LAYER_GAT)
        gvn_text_append(text, ",\"heads\":%" PRId64, heads);
    if (options->model == GVN_LAYER_GIN)
        gvn_text_append(text, ",\"hidden_channels\":%" PRId64, options->hidden);
    gvn_text_append(text, "}");
}

static void print_stages(gvn_text *text, const gvn_design *design, const gvn_dataset *set) {
    const gvn_gnn_options *options = &design->options;
    const bool graphs = set->node_starts;
    gvn_text_append(text, "{\"features\":%" PRId64 ",\"layers\":[", set->features.count);
    for (int64_t number = 1; number < options->layers + graphs; number++) {
        print_layer(text, options, number, options->hidden, options->heads);
        gvn_text_append(text, ",{\"type\":\"%s\"},",
                        options->model == GVN_LAYER_GAT ? "elu" : "relu");
    }
    if (graphs)
        gvn_text_append(text,
                        "{\"type\":\"%s\"},"
                        "{\"type\":\"Linear\",\"name\":\"lin1\",\"out_channels\":%" PRId64 "},"
                        "{\"type\":\"relu\"},"
                        "{\"type\":\"Linear\",\"name\":\"lin2\",\"out_channels\":%" PRId64 "}",
                        gvn_stage_type(GVN_STAGE_POOL, (int)options->pool),
                        options->hidden * options->heads, design->class_count);
    else
        print_layer(text, options, options->layers, design->class_count, 1);
    gvn_text_append(text, "]}");
}

static bool add_names(cJSON *object, const char *key, const char *const *names, int64_t count) {
    return !names ||
           cJSON_AddItemToObjectCS(object, key, cJSON_CreateStringArray(names, (int)count));
}

static bool add_floats(cJSON *object, const char *key, const float *values, int64_t count) {
    return !values ||
           cJSON_AddItemToObjectCS(object, key, cJSON_CreateFloatArray(values, (int)count));
}

/* For cJSON_free; NULL if memory ran out. */
static char *print_architecture(const gvn_design *design, const gvn_dataset *set,
                                const gvn_feature_scaling *scaling) {
    const int64_t features = set->features.count;
    gvn_text stages = {0};
    print_stages(&stages, design, set);
    cJSON *object = stages.failed ? NULL : cJSON_Parse(stages.characters);
    gvn_text_release(&stages);
    bool whole = object && add_names(object, "classes", set->given.classes, design->class_count) &&
                 add_names(object, "feature_names", set->given.feature_names, features) &&
                 (!scaling->rows || cJSON_AddTrueToObject(object, "normalize_features")) &&
                 add_floats(object, "feature_shifts", scaling->shifts, features) &&
                 add_floats(object, "feature_factors", scaling->factors, features);
    char *text = whole ? gvn_json_print(object) : NULL;
    cJSON_Delete(object);
    return text;
}

/* PyG's: Glorot's rule and no bias for GCN and GAT, and that of torch.nn.Linear for the others. */
static double first_bound(const gvn_layer_form *form, int parameter, const gvn_array *view) {
    if (form->kind == GVN_LAYER_GCN || form->kind == GVN_LAYER_GAT)
        return parameter == GVN_FIRST_BIAS
                   ? 0
                   : sqrt(6 / (double)(view->shape[view->rank - 2] + view->shape[view->rank - 1]));
    return parameter == GVN_EPSILON
               ? 0
               : 1 / sqrt((double)(parameter > GVN_EPSILON ? form->width : form->inputs));
}

static void draw_weights(gvn_gnn *model, uint64_t seed) {
    for (const gvn_stage *stage = model->stages; stage < model->stages + model->stage_count;
         stage++)
        for (int parameter = 0; parameter < GVN_PARAMETERS; parameter++) {
            if (!stage->form.has[parameter])
                continue;
            gvn_array view = gvn_model_parameter(model, stage, parameter);
            const float bound = (float)first_bound(&stage->form, parameter, &view);
            const size_t count = bound > 0 ? gvn_tensor_elements(&view) : 0;
            for (size_t i = 0; i < count; i++) {
                uint64_t place = (uint64_t)stage->places[parameter] + i;
                uint32_t bits = gvn_philox(seed, place, GVN_STREAM_WEIGHTS, 0).x;
                model->weights[place] = bound * (2 * gvn_random_fraction(bits) - 1);
            }
        }
}

gvn_status gvn_design_model(const gvn_design *design, gvn_dataset *set, gvn_gnn **model,
                            gvn_error *error) {
    gvn_feature_scaling scaling;
    GVN_TRY(
        gvn_scaling_choose(&set->features, design->options.scaling, &set->arena, &scaling, error));
    char *architecture = print_architecture(design, set, &scaling);
    if (!architecture)
        return GVN_OUT_OF_MEMORY(error);
    gvn_status status = gvn_model_make(architecture, NULL, model, error);
    cJSON_free(architecture);
    GVN_TRY(status);
    draw_weights(*model, design->options.seed);
    gvn_scaling_apply(&(*model)->scaling, &set->features);
    return GVN_OK;
}
