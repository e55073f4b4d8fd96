/* A model as named tensors. */
#include "src/learning/stored.h"

#include <string.h>

gvn_model_fields gvn_model_fields_of(gvn_gp *model, int32_t *normalize) {
    gvn_baseline *baseline = &model->baseline;
    const int64_t rank = model->graphs->count, kinds = baseline->kind_count;
    const gvn_dense spread = gvn_model_spread(model);
    return (gvn_model_fields){{
                                  {"kernel.stop", GVN_FLOAT64, &model->kernel.stop},
                                  {"kernel.stop_lowest", GVN_FLOAT64, &model->kernel.stop_lowest},
                                  {"kernel.stop_highest", GVN_FLOAT64, &model->kernel.stop_highest},
                                  {"kernel.tolerance", GVN_FLOAT64, &model->kernel.tolerance},
                                  {"kernel.lmin", GVN_INT32, &model->kernel.lmin},
                                  {"kernel.normalize", GVN_INT32, normalize},
                                  {"kernel.mean_diagonal", GVN_FLOAT64, &model->mean_diagonal},
                                  {"baseline.kind_count", GVN_INT64, &baseline->kind_count},
                                  {"baseline.term_count", GVN_INT64, &baseline->term_count},
                                  {"baseline.labelled", GVN_INT64, &baseline->labelled},
                                  {"baseline.constant", GVN_FLOAT64, &baseline->constant},
                                  {"baseline.unseen_effect", GVN_FLOAT64, &baseline->unseen_effect},
                                  {"baseline.doubt", GVN_FLOAT64, &baseline->doubt},
                                  {"noise", GVN_FLOAT64, &model->noise},
                                  {"signal", GVN_FLOAT64, &model->signal},
                                  {"low_rank", GVN_INT64, &model->low_rank},
                                  {"training.log_likelihood", GVN_FLOAT64, &model->log_likelihood},
                                  {"training.count", GVN_INT64, &model->count},
                                  {"training.repeats", GVN_INT64, &model->repeats},
                                  {"training.evaluations", GVN_INT64, &model->evaluations},
                              },
                              {
                                  {"baseline.kinds", &baseline->kinds, 0, kinds},
                                  {"baseline.means", &baseline->means, 0, kinds},
                                  {"baseline.effects", &baseline->effects, 0, kinds},
                                  {"baseline.axes", &baseline->axes, kinds, kinds},
                                  {"scales", &model->scales, 0, rank},
                                  {"weights", &model->weights, 0, rank},
                                  {"spread", &model->spread, spread.rows, spread.columns},
                                  {"training.targets", &model->targets, 0, model->count},
                                  {"training.means", &model->left_out_means, 0, model->count},
                                  {"training.stds", &model->left_out_stds, 0, model->count},
                              }};
}

/* It points into itself, so it stays where it was made. */
typedef struct contents {
    gvn_gp model; /* A shallow copy, for the fields to point into. */
    int32_t normalize;
    gvn_graphs_part *parts;
    gvn_metadata metadata[6];
    gvn_checksum checksum;
    gvn_tensors tensors;
    gvn_arena arena;
} contents;

static bool pack_factor(contents *self, gvn_tensor *tensor) {
    const gvn_dense factor = gvn_model_factor(&self->model);
    const int64_t length = factor.rows * (factor.rows + 1) / 2;
    double *packed;
    if (!GVN_NEW(&self->arena, packed, length))
        return false;
    for (int64_t row = 0; row < factor.rows; row++)
        memcpy(packed + row * (row + 1) / 2, &GVN_AT(factor, row, 0),
               (size_t)(row + 1) * sizeof *packed);
    *tensor = (gvn_tensor){"factor", gvn_vector(packed, GVN_FLOAT64, length)};
    return true;
}

static bool pack_ids(contents *self, gvn_tensor *tensor) {
    int64_t bytes = 0;
    for (int64_t graph = 0; graph < self->model.count; graph++)
        bytes += (int64_t)strlen(self->model.ids[graph]) + 1;
    const int64_t length = gvn_divide_up(bytes, sizeof(int32_t));
    int32_t *words;
    if (!GVN_NEW(&self->arena, words, length))
        return false;
    char *text = (char *)words;
    for (int64_t graph = 0; graph < self->model.count; graph++)
        text = stpcpy(text, self->model.ids[graph]) + 1;
    *tensor = (gvn_tensor){"training.ids", gvn_vector(words, GVN_INT32, length)};
    return true;
}

static void describe(contents *self) {
    const gvn_metadata metadata[GVN_COUNT_OF(self->metadata)] = {
        {"gravane_model", GVN_MODEL_KIND}, {"gravane_version", GVN_MODEL_VERSION},
        {"target", self->model.target},    {"node", self->model.kernel.node},
        {"edge", self->model.kernel.edge}, {"checksum", self->checksum.text}};
    memcpy(self->metadata, metadata, sizeof metadata);
    self->tensors.metadata = self->metadata;
    self->tensors.metadata_count = GVN_COUNT_OF(metadata);
    self->checksum = gvn_model_checksum(&self->tensors);
}

static gvn_status gather(const gvn_gp *model, contents *self, gvn_error *error) {
    if (!model)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the model is missing");
    self->model = *model;
    self->normalize = model->kernel.normalize;
    int part_count;
    GVN_TRY(gvn_graphs_pack(model->graphs, &self->parts, &part_count, error));
    const gvn_model_fields fields = gvn_model_fields_of(&self->model, &self->normalize);
    gvn_tensor *next;
    self->tensors.count = GVN_MODEL_NUMBERS + GVN_MODEL_ARRAYS + part_count + 2;
    if (!GVN_NEW(&self->arena, next, self->tensors.count))
        return GVN_OUT_OF_MEMORY(error);
    self->tensors.tensors = next;
    for (int index = 0; index < GVN_MODEL_NUMBERS; index++) {
        const gvn_model_number *number = &fields.numbers[index];
        *next++ = (gvn_tensor){number->name, {number->type, .data = number->value}};
    }
    for (int index = 0; index < GVN_MODEL_ARRAYS; index++)
        *next++ = (gvn_tensor){fields.arrays[index].name, gvn_model_view(&fields.arrays[index])};
    for (int index = 0; index < part_count; index++)
        *next++ = (gvn_tensor){self->parts[index].name, self->parts[index].array};
    if (!pack_factor(self, next) || !pack_ids(self, next + 1))
        return GVN_OUT_OF_MEMORY(error);
    describe(self);
    return GVN_OK;
}

static gvn_status release(contents *self, gvn_status status) {
    gvn_graphs_parts_release(self->parts);
    gvn_arena_release(&self->arena);
    return status;
}

gvn_status gvn_output_write_gp(gvn_output *output, const gvn_gp *model, gvn_error *error) {
    contents self = {0};
    gvn_status status = gather(model, &self, error);
    if (status == GVN_OK)
        status = gvn_output_write_tensors(output, &self.tensors, error);
    return release(&self, status);
}

gvn_status gvn_gp_save(const gvn_gp *model, void *bytes, size_t capacity, size_t *size,
                       gvn_error *error) {
    if (!size)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "there is no place to put the size");
    contents self = {0};
    gvn_status status = gather(model, &self, error);
    if (status == GVN_OK)
        status = gvn_tensors_save(&self.tensors, bytes, capacity, size, error);
    return release(&self, status);
}
