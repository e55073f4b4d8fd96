/* A classifier: a sequence of stages, and their weights. */
#ifndef GRAVANE_SRC_GNN_MODEL_H
#define GRAVANE_SRC_GNN_MODEL_H

#include "base/memory.h"
#include "base/text.h"
#include "src/gnn/layer.h"

#define GVN_MOST_STAGES 1024

typedef enum gvn_stage_role {
    GVN_STAGE_LAYER,
    GVN_STAGE_ACTIVATION,
    GVN_STAGE_POOL,
} gvn_stage_role;

typedef struct gvn_stage {
    gvn_stage_role role;
    int setting;      /* The layer's kind, the gvn_activation, or the pool's gvn_reduction. */
    const char *name; /* Of a layer: what its parameters' keys start with. */
    gvn_layer_form form;
    int64_t places[GVN_PARAMETERS]; /* Where each parameter starts among the weights. */
} gvn_stage;

/* x' = (x - shift) factor; or with `rows`, each row over the sum of its magnitudes. */
typedef struct gvn_feature_scaling {
    bool rows;
    float *shifts, *factors; /* Either may be NULL. */
} gvn_feature_scaling;

struct gvn_gnn {
    gvn_arena arena;
    int64_t feature_count, class_count;
    const char **feature_names, **classes; /* The first may be NULL. */
    gvn_feature_scaling scaling;
    bool pools;
    gvn_stage *stages;
    int stage_count;
    float *weights; /* All parameters, each aligned. */
    int64_t weight_count;
    gvn_metadata metadata[5];
    gvn_tensors tensors; /* Views of the weights. */
};

/* What the architecture calls a stage; NULL if there is none such. */
const char *gvn_stage_type(gvn_stage_role role, int setting);

/* Fills a zeroed model from its JSON, but for the weights, tensors and metadata. */
gvn_status gvn_architecture_read(const char *text, gvn_gnn *model, gvn_error *error);

/* A model with the checked `tensors` as its weights; or if they are NULL, with zeros. */
gvn_status gvn_model_make(const char *architecture, const gvn_tensors *tensors, gvn_gnn **model,
                          gvn_error *error);

/* A view of a parameter. */
gvn_array gvn_model_parameter(const gvn_gnn *model, const gvn_stage *stage, int parameter);

#endif
