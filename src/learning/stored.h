/* What the writer and the reader of a model's file share. docs/learning.md has the format. */
#ifndef GRAVANE_SRC_LEARNING_STORED_H
#define GRAVANE_SRC_LEARNING_STORED_H

#include "src/io/safetensors.h"
#include "src/learning/model.h"

#define GVN_MODEL_KIND "gp"
#define GVN_MODEL_VERSION "1"

typedef struct gvn_model_number {
    const char *name;
    gvn_type type;
    void *value;
} gvn_model_number;

/* One array of a model, which is a vector if it has no rows. */
typedef struct gvn_model_array {
    const char *name;
    double **values;
    int64_t rows, columns;
} gvn_model_array;

static inline gvn_array gvn_model_view(const gvn_model_array *array) {
    return array->rows > 0 ? gvn_matrix(*array->values, GVN_FLOAT64, array->rows, array->columns)
                           : gvn_vector(*array->values, GVN_FLOAT64, array->columns);
}

enum {
    GVN_MODEL_NUMBERS = 20,
    GVN_MODEL_ARRAYS = 10
};

typedef struct gvn_model_fields {
    gvn_model_number numbers[GVN_MODEL_NUMBERS];
    /* Their shapes follow from the numbers and the graphs. The factor and the ids are apart. */
    gvn_model_array arrays[GVN_MODEL_ARRAYS];
} gvn_model_fields;

/* The kernel's `normalize`, which is no number, is stored through `normalize`. */
gvn_model_fields gvn_model_fields_of(gvn_gp *model, int32_t *normalize);

/* Reading checks each array's type anyway. */
static inline gvn_checksum gvn_model_checksum(const gvn_tensors *tensors) {
    return gvn_tensors_checksum(tensors, "checksum", false);
}

#endif
