/* Models from named tensors, and back. */
#include "src/gnn/model.h"

#include "base/array.h"
#include "base/error.h"
#include "src/io/safetensors.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#define KIND_KEY "gravane_model"
#define KIND "gnn"
#define VERSION_KEY "gravane_version"
#define VERSION "1"
#define ARCHITECTURE_KEY "architecture"

gvn_array gvn_model_parameter(const gvn_gnn *model, const gvn_stage *stage, int parameter) {
    gvn_array view = gvn_parameter_shape(&stage->form, parameter);
    view.data = model->weights + stage->places[parameter];
    return view;
}

/* Names the tensors and gives them places, but as yet no memory. */
static gvn_status list_tensors(gvn_gnn *model, gvn_tensor *list, gvn_error *error) {
    for (gvn_stage *stage = model->stages; stage < model->stages + model->stage_count; stage++)
        for (int parameter = 0; parameter < GVN_PARAMETERS; parameter++) {
            if (!stage->form.has[parameter])
                continue;
            gvn_tensor *tensor = &list[model->tensors.count++];
            tensor->name =
                gvn_arena_print(&model->arena, "%s%s%s", stage->name, *stage->name ? "." : "",
                                gvn_parameter_key(stage->form.kind, parameter));
            if (!tensor->name)
                return GVN_OUT_OF_MEMORY(error);
            tensor->values = gvn_parameter_shape(&stage->form, parameter);
            stage->places[parameter] = model->weight_count;
            model->weight_count += gvn_round_up((int64_t)gvn_tensor_elements(&tensor->values),
                                                GVN_ALIGNMENT / sizeof(float));
        }
    model->tensors.tensors = list;
    return gvn_tensors_check_names(&model->tensors, GVN_ERROR_INPUT, error);
}

static gvn_status match_tensors(const gvn_tensors *ours, const gvn_tensors *given,
                                gvn_error *error) {
    if (given->count > (int64_t)GVN_MOST_STAGES * GVN_PARAMETERS)
        return GVN_FAIL(error, GVN_ERROR_INPUT,
                        "no architecture has a place for %" PRId64 " tensors", given->count);
    for (const gvn_tensor *each = ours->tensors; each < ours->tensors + ours->count; each++) {
        const gvn_array *found = gvn_tensors_find(given, each->name);
        gvn_error cause;
        if (!found)
            return GVN_FAIL(error, GVN_ERROR_INPUT,
                            "the architecture needs the tensor '%.200s', which is missing",
                            each->name);
        if (gvn_array_check(found, each->name, each->values.rank, each->values.shape, &cause))
            return GVN_FAIL(error, GVN_ERROR_INPUT,
                            "a tensor does not fit the architecture: %.900s", cause.message);
    }
    for (int64_t i = 0; i < given->count; i++)
        if (!gvn_tensors_find(ours, given->tensors[i].name))
            return GVN_FAIL(error, GVN_ERROR_INPUT,
                            "the architecture has no place for the tensor '%.200s'",
                            given->tensors[i].name);
    return GVN_OK;
}

static gvn_status copy_tensor(const gvn_tensor *ours, const gvn_array *given, gvn_error *error) {
    const int last = given->rank - 1;
    const int64_t columns = given->shape[last], rows = last ? given->shape[last - 1] : 1;
    float *target = ours->values.data;
    for (int64_t row = 0; row < rows; row++)
        for (int64_t column = 0; column < columns; column++) {
            double value = gvn_array_at(given, (last ? row * given->strides[last - 1] : 0) +
                                                   column * given->strides[last]);
            if (!(fabs(value) <= FLT_MAX))
                return GVN_FAIL(error, GVN_ERROR_INPUT,
                                "the tensor '%.200s' holds a number that is not finite",
                                ours->name);
            *target++ = (float)value;
        }
    return GVN_OK;
}

static gvn_status number_classes(gvn_gnn *model, gvn_error *error) {
    if (!GVN_NEW(&model->arena, model->classes, model->class_count))
        return GVN_OUT_OF_MEMORY(error);
    for (int64_t i = 0; i < model->class_count; i++) {
        model->classes[i] = gvn_arena_print(&model->arena, "%" PRId64, i);
        if (!model->classes[i])
            return GVN_OUT_OF_MEMORY(error);
    }
    return GVN_OK;
}

static gvn_status fill(gvn_gnn *model, const char *architecture, const gvn_tensors *given,
                       gvn_error *error) {
    gvn_tensor *list;
    GVN_TRY(gvn_architecture_read(architecture, model, error));
    const char *copy = gvn_arena_print(&model->arena, "%s", architecture);
    if (!copy || !GVN_NEW(&model->arena, list, model->stage_count * GVN_PARAMETERS))
        return GVN_OUT_OF_MEMORY(error);
    GVN_TRY(list_tensors(model, list, error));
    if (model->tensors.count == 0)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "the architecture has no layer with weights");
    if (given)
        GVN_TRY(match_tensors(&model->tensors, given, error));
    if (!GVN_NEW(&model->arena, model->weights, model->weight_count))
        return GVN_OUT_OF_MEMORY(error);
    for (const gvn_stage *stage = model->stages; stage < model->stages + model->stage_count;
         stage++)
        for (int parameter = 0; parameter < GVN_PARAMETERS; parameter++)
            if (stage->form.has[parameter])
                list++->values = gvn_model_parameter(model, stage, parameter);
    for (int64_t i = 0; given && i < model->tensors.count; i++) {
        const gvn_tensor *ours = &model->tensors.tensors[i];
        GVN_TRY(copy_tensor(ours, gvn_tensors_find(given, ours->name), error));
    }
    const gvn_metadata metadata[] = {{"format", "pt"},
                                     {KIND_KEY, KIND},
                                     {VERSION_KEY, VERSION},
                                     {ARCHITECTURE_KEY, copy},
                                     {GVN_CHECKSUM_KEY, ""}};
    model->tensors.metadata = memcpy(model->metadata, metadata, sizeof model->metadata);
    model->tensors.metadata_count = GVN_COUNT_OF(metadata);
    return model->classes ? GVN_OK : number_classes(model, error);
}

gvn_status gvn_model_make(const char *architecture, const gvn_tensors *tensors, gvn_gnn **model,
                          gvn_error *error) {
    gvn_gnn *fresh = gvn_allocate(1, sizeof *fresh);
    gvn_status status =
        fresh ? fill(fresh, architecture, tensors, error) : GVN_OUT_OF_MEMORY(error);
    if (status == GVN_OK)
        *model = fresh;
    else
        gvn_gnn_release(fresh);
    return status;
}

static gvn_status find_architecture(const gvn_tensors *tensors, const char **architecture,
                                    gvn_error *error) {
    const char *kind = gvn_tensors_text(tensors, KIND_KEY);
    const char *version = gvn_tensors_text(tensors, VERSION_KEY);
    *architecture = gvn_tensors_text(tensors, ARCHITECTURE_KEY);
    if (kind && strcmp(kind, KIND) != 0)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "this is a model of the kind '%.60s', not " KIND,
                        kind);
    if (!kind || !version || !*architecture)
        return GVN_FAIL(
            error, GVN_ERROR_INPUT,
            "the metadata lack '" KIND_KEY "', '" VERSION_KEY "' or '" ARCHITECTURE_KEY
            "', and an architecture is never guessed; docs/gnn.md shows how to add them");
    if (strcmp(version, VERSION) != 0)
        return GVN_FAIL(error, GVN_ERROR_INPUT,
                        "the model has version %.20s, and this Gravane reads version " VERSION,
                        version);
    return GVN_OK;
}

gvn_status gvn_gnn_create(const gvn_tensors *tensors, const char *architecture, gvn_gnn **model,
                          gvn_error *error) {
    if (!model)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "there is no place to put the model");
    *model = NULL;
    GVN_TRY(gvn_tensors_check(tensors, error));
    if (!architecture)
        GVN_TRY(find_architecture(tensors, &architecture, error));
    return gvn_model_make(architecture, tensors, model, error);
}

gvn_status gvn_gnn_read(const char *path, gvn_gnn **model, gvn_error *error) {
    gvn_tensors *tensors;
    if (model)
        *model = NULL;
    GVN_TRY(gvn_tensors_read(path, &tensors, error));
    gvn_status status = gvn_gnn_create(tensors, NULL, model, error);
    if (status != GVN_OK)
        gvn_error_prefix(error, "%s: ", path);
    gvn_tensors_release(tensors);
    return status;
}

const gvn_tensors *gvn_gnn_tensors(const gvn_gnn *model) {
    return model ? &model->tensors : NULL;
}

int64_t gvn_gnn_class_count(const gvn_gnn *model) {
    return model ? model->class_count : 0;
}

const char *gvn_gnn_class(const gvn_gnn *model, int64_t index) {
    return index >= 0 && index < gvn_gnn_class_count(model) ? model->classes[index] : NULL;
}

void gvn_gnn_release(gvn_gnn *model) {
    if (model)
        gvn_arena_release(&model->arena);
    gvn_free(model);
}
