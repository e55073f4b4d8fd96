/* The JSON that describes a model. A key that is not known is an error, since it may matter. */
#include "src/gnn/model.h"

#include "base/error.h"
#include "src/io/json.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Keys are removed as they are read. After a failure, reading gives the defaults. */
typedef struct parser {
    gvn_gnn *model;
    cJSON *object;
    gvn_status status;
    gvn_error *error;
} parser;

#define REFUSE(self, ...)                                                                          \
    ((self)->status = (self)->status == GVN_OK                                                     \
                          ? GVN_FAIL((self)->error, GVN_ERROR_INPUT, __VA_ARGS__)                  \
                          : (self)->status)

static void *allocated(parser *self, void *memory) {
    if (!memory && self->status == GVN_OK)
        self->status = GVN_OUT_OF_MEMORY(self->error);
    return memory;
}

static cJSON *take(parser *self, const char *key) {
    return cJSON_DetachItemFromObjectCaseSensitive(self->object, key);
}

static void refuse_the_rest(parser *self) {
    if (self->object->child)
        REFUSE(self, "Gravane does not know the key '%.60s' here", self->object->child->string);
}

/* The key is required if `otherwise` is negative. */
static double take_number(parser *self, const char *key, double otherwise) {
    cJSON *item = take(self, key);
    double value = item ? cJSON_GetNumberValue(item) : otherwise;
    cJSON_Delete(item);
    if (value >= 0 && value <= FLT_MAX)
        return value;
    REFUSE(self, "'%s' is missing, negative or not a number", key);
    return 1;
}

static int64_t take_count(parser *self, const char *key, int64_t otherwise) {
    double value = take_number(self, key, (double)otherwise);
    if (value >= 1 && value <= GVN_WIDEST_LAYER && value == floor(value))
        return (int64_t)value;
    REFUSE(self, "'%s' must be a whole number from 1 to 2^26", key);
    return 1;
}

static bool take_flag(parser *self, const char *key, bool otherwise) {
    cJSON *item = take(self, key);
    bool value = item ? cJSON_IsTrue(item) : otherwise;
    if (item && !cJSON_IsBool(item))
        REFUSE(self, "'%s' must be true or false", key);
    cJSON_Delete(item);
    return value;
}

static const char *keep_text(parser *self, const cJSON *item, const char *key) {
    if (!cJSON_IsString(item))
        REFUSE(self, "'%s' is missing, or not text", key);
    if (self->status != GVN_OK)
        return "";
    const char *copy =
        allocated(self, gvn_arena_print(&self->model->arena, "%s", item->valuestring));
    return copy ? copy : "";
}

/* The key is required if `otherwise` is NULL. */
static const char *take_text(parser *self, const char *key, const char *otherwise) {
    cJSON *item = take(self, key);
    const char *text = item || !otherwise ? keep_text(self, item, key) : otherwise;
    cJSON_Delete(item);
    return text;
}

/* Room for an optional list of `count` items; NULL if there is none. */
static void *room_for(parser *self, const cJSON *list, int64_t count, size_t size) {
    if (list && (!cJSON_IsArray(list) || cJSON_GetArraySize(list) != count))
        REFUSE(self, "'%s' must be a list of %" PRId64, list->string, count);
    if (!list || self->status != GVN_OK)
        return NULL;
    return allocated(self, gvn_arena_allocate(&self->model->arena, (size_t)count, size));
}

static const char **take_names(parser *self, const char *key, int64_t count) {
    cJSON *list = take(self, key);
    const char **names = (const char **)room_for(self, list, count, sizeof *names), **next = names;
    for (const cJSON *item = names ? list->child : NULL; item; item = item->next)
        *next++ = keep_text(self, item, key);
    cJSON_Delete(list);
    return names;
}

static float *take_floats(parser *self, const char *key, int64_t count) {
    cJSON *list = take(self, key);
    float *values = room_for(self, list, count, sizeof *values), *next = values;
    for (const cJSON *item = values ? list->child : NULL; item; item = item->next)
        if (fabs(cJSON_GetNumberValue(item)) <= FLT_MAX)
            *next++ = (float)item->valuedouble;
        else
            REFUSE(self, "'%s' must hold finite numbers", key);
    cJSON_Delete(list);
    return values;
}

static gvn_reduction take_reduction(parser *self) {
    static const char *const words[] = {"sum", "mean", "min", "max"};
    const char *word = take_text(self, "aggr", "mean");
    for (int i = GVN_REDUCE_SUM; i <= GVN_REDUCE_MAX; i++)
        if (strcmp(strcmp(word, "add") ? word : "sum", words[i]) == 0)
            return (gvn_reduction)i;
    REFUSE(self, "'aggr' must be mean, sum, min or max");
    return GVN_REDUCE_SUM;
}

static void read_settings(parser *self, gvn_layer_form *form) {
    if (form->kind == GVN_LAYER_GCN) {
        form->normalized = take_flag(self, "normalize", true);
        form->self_loops = take_flag(self, "add_self_loops", true) && form->normalized;
    } else if (form->kind == GVN_LAYER_SAGE) {
        form->reduce = take_reduction(self);
        form->unit_rows = take_flag(self, "normalize", false);
        form->has[GVN_ROOT_WEIGHT] = take_flag(self, "root_weight", true);
    } else if (form->kind == GVN_LAYER_GAT) {
        form->heads = take_count(self, "heads", 1);
        form->average_heads = !take_flag(self, "concat", true);
        form->self_loops = take_flag(self, "add_self_loops", true);
        form->attention.slope = take_number(self, "negative_slope", form->attention.slope);
        form->width *= form->heads;
        form->outputs *= form->average_heads ? 1 : form->heads;
    } else if (form->kind == GVN_LAYER_GIN) {
        form->width = take_count(self, "hidden_channels", form->outputs);
        form->has[GVN_SECOND_BIAS] = form->has[GVN_FIRST_BIAS];
    }
}

static void read_layer(parser *self, gvn_stage *stage, int64_t *channels) {
    gvn_layer_form *form = &stage->form;
    *form = (gvn_layer_form){stage->setting, *channels, .heads = 1,
                             .attention = GVN_ATTENTION_OPTIONS_INIT};
    stage->name = take_text(self, "name", NULL);
    if (take_count(self, "in_channels", *channels) != *channels)
        REFUSE(self, "'in_channels' is not the %" PRId64 " channels that reach it", *channels);
    form->width = form->outputs = take_count(self, "out_channels", -1);
    for (int parameter = 0; parameter < GVN_PARAMETERS; parameter++)
        form->has[parameter] = gvn_parameter_key(form->kind, parameter);
    form->has[GVN_FIRST_BIAS] = take_flag(self, "bias", true);
    read_settings(self, form);
    if (self->status == GVN_OK)
        self->status = gvn_layer_check_extents(form, GVN_ERROR_INPUT, self->error);
    *channels = form->outputs;
}

static const struct {
    const char *name;
    gvn_stage_role role;
    int setting;
} types[] = {
    {"GCNConv", GVN_STAGE_LAYER, GVN_LAYER_GCN},
    {"SAGEConv", GVN_STAGE_LAYER, GVN_LAYER_SAGE},
    {"GATConv", GVN_STAGE_LAYER, GVN_LAYER_GAT},
    {"GINConv", GVN_STAGE_LAYER, GVN_LAYER_GIN},
    {"Linear", GVN_STAGE_LAYER, GVN_LAYER_LINEAR},
    {"relu", GVN_STAGE_ACTIVATION, GVN_RELU},
    {"elu", GVN_STAGE_ACTIVATION, GVN_ELU},
    {"global_add_pool", GVN_STAGE_POOL, GVN_REDUCE_SUM},
    {"global_mean_pool", GVN_STAGE_POOL, GVN_REDUCE_MEAN},
    {"global_max_pool", GVN_STAGE_POOL, GVN_REDUCE_MAX},
};

const char *gvn_stage_type(gvn_stage_role role, int setting) {
    for (size_t i = 0; i < GVN_COUNT_OF(types); i++)
        if (types[i].role == role && types[i].setting == setting)
            return types[i].name;
    return NULL;
}

static void read_stage(parser *self, gvn_stage *stage, int64_t *channels) {
    const char *type = take_text(self, "type", NULL);
    size_t found = 0;
    while (found < GVN_COUNT_OF(types) && strcmp(type, types[found].name) != 0)
        found++;
    if (found == GVN_COUNT_OF(types)) {
        REFUSE(self, "Gravane has no layer of the type '%.60s'", type);
        return;
    }
    stage->role = types[found].role;
    stage->setting = types[found].setting;
    if (stage->role == GVN_STAGE_LAYER)
        read_layer(self, stage, channels);
    bool needs_nodes = stage->role == GVN_STAGE_POOL ||
                       (stage->role == GVN_STAGE_LAYER && stage->setting != GVN_LAYER_LINEAR);
    if (self->model->pools && needs_nodes)
        REFUSE(self, "%s cannot follow a pool", type);
    self->model->pools |= stage->role == GVN_STAGE_POOL;
    refuse_the_rest(self);
}

static void read_stages(parser *self) {
    gvn_gnn *model = self->model;
    cJSON *list = take(self, "layers"), *whole = self->object;
    int count = cJSON_GetArraySize(list);
    if (count < 1 || count > GVN_MOST_STAGES)
        REFUSE(self, "'layers' must be a list of 1 to %d", GVN_MOST_STAGES);
    model->stages = room_for(self, list, count, sizeof *model->stages);
    model->class_count = model->feature_count;
    for (self->object = model->stages ? list->child : NULL; self->object && self->status == GVN_OK;
         self->object = self->object->next) {
        if (cJSON_IsObject(self->object))
            read_stage(self, &model->stages[model->stage_count], &model->class_count);
        else
            REFUSE(self, "it is not an object");
        model->stage_count++;
        if (self->status != GVN_OK)
            gvn_error_prefix(self->error, "layer %d: ", model->stage_count);
    }
    self->object = whole;
    cJSON_Delete(list);
}

static void read_model(parser *self) {
    gvn_gnn *model = self->model;
    model->feature_count = take_count(self, "features", -1);
    read_stages(self);
    if (model->class_count < 2)
        REFUSE(self, "the last layer must give a logit for each of at least 2 classes");
    model->classes = take_names(self, "classes", model->class_count);
    model->feature_names = take_names(self, "feature_names", model->feature_count);
    model->scaling.rows = take_flag(self, "normalize_features", false);
    model->scaling.shifts = take_floats(self, "feature_shifts", model->feature_count);
    model->scaling.factors = take_floats(self, "feature_factors", model->feature_count);
    refuse_the_rest(self);
}

gvn_status gvn_architecture_read(const char *text, gvn_gnn *model, gvn_error *error) {
    parser self = {model, NULL, GVN_OK, error};
    GVN_TRY(gvn_json_parse(text, strlen(text) + 1, true, &self.object, error));
    if (cJSON_IsObject(self.object))
        read_model(&self);
    else
        REFUSE(&self, "it is not a JSON object");
    cJSON_Delete(self.object);
    if (self.status != GVN_OK)
        gvn_error_prefix(error, "in the architecture, ");
    return self.status;
}
