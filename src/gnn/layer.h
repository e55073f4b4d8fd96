/* One layer on one graph, within an operation. Everything has been checked. */
#ifndef GRAVANE_SRC_GNN_LAYER_H
#define GRAVANE_SRC_GNN_LAYER_H

#include "src/gnn/work.h"
#include "src/message_passing/operators.h"

#include <gravane/gnn.h>

static inline gvn_row_major gvn_row_major_of(gvn_grid grid) {
    return (gvn_row_major){grid.address, grid.columns};
}

/* A kind of layer that only classifiers have. */
#define GVN_LAYER_LINEAR (GVN_LAYER_GIN + 1)

/* Of any extent of a parameter, and of the elements of one. */
#define GVN_WIDEST_LAYER (1 << 26)
#define GVN_LARGEST_PARAMETER INT32_MAX

typedef struct gvn_layer_form {
    int kind;
    int64_t inputs, width, outputs, heads; /* `width` counts the rows of GVN_FIRST_WEIGHT. */
    bool has[GVN_PARAMETERS];
    bool self_loops, normalized, unit_rows, average_heads;
    gvn_reduction reduce;
    gvn_attention_options attention;
} gvn_layer_form;

/* Like gvn_parameter_name, for every kind. */
const char *gvn_parameter_key(int kind, int parameter);

/* Fails with `status` if a form is past those limits, or its heads do not cut its width. */
gvn_status gvn_layer_check_extents(const gvn_layer_form *form, gvn_status status, gvn_error *error);

/* An array with a parameter's rank and shape, contiguous and of float32, and no memory. */
gvn_array gvn_parameter_shape(const gvn_layer_form *form, int parameter);

/* Whether the layer starts with a product, as sparse input needs. */
bool gvn_layer_is_linear_first(const gvn_layer_form *form);

/*
 * Dense rows; or with `entries`, a plan from features to nodes, the value of each entry. Weights
 * that meet sparse rows, and their gradients, are transposed: (inputs, width).
 */
typedef struct gvn_layer_input {
    gvn_grid values;
    gvn_plan *entries;
    int64_t rows;
} gvn_layer_input;

typedef struct gvn_layer_pass {
    gvn_layer_form form;
    gvn_plan *plan;
    gvn_layer_input input;
    bool weighted;
    gvn_grid edge_weights;
    gvn_grid parameters[GVN_PARAMETERS]; /* One row each, but for the weights. */
    gvn_grid saved;                      /* Written by the forward pass, for the backward one. */
} gvn_layer_pass;

/* Each may be absent. */
typedef struct gvn_pass_gradients {
    gvn_grid parameters[GVN_PARAMETERS], input, edge_weights;
    bool in_place; /* Whether `input` is the memory of the input, or of the output's gradient. */
} gvn_pass_gradients;

/* The elements of `saved`. This looks at no grid. */
int64_t gvn_pass_saved_length(const gvn_layer_pass *pass);

void gvn_pass_forward(gvn_work *work, const gvn_layer_pass *pass, gvn_grid out);
void gvn_pass_backward(gvn_work *work, const gvn_layer_pass *pass, gvn_grid out_gradient,
                       const gvn_pass_gradients *gradients);

/* What the files of a pass share. */

typedef struct gvn_saved {
    gvn_grid scales, weights; /* GCN: 1 over the root of each degree; each of the plan's edges. */
    gvn_grid gathered;        /* The sum over the neighbours, where it precedes the product. */
    gvn_grid hidden;          /* GAT's values; GIN's ReLU; SAGE's rows before they become units. */
    gvn_grid source_scores, target_scores, normalizers;
} gvn_saved;

/* out = the layer's linear combination of the neighbours' values, + bias. */
void gvn_propagate(gvn_work *work, const gvn_layer_pass *pass, const gvn_saved *saved,
                   gvn_grid values, gvn_grid bias, gvn_grid out);

/* Sets `values_gradient`, if present. Only the minimum and maximum need `values` for it. */
void gvn_propagate_backward(gvn_work *work, const gvn_layer_pass *pass, const gvn_saved *saved,
                            gvn_grid values, gvn_grid out_gradient, gvn_grid values_gradient);

/* Sets the gradients of the combination's own numbers: the edge weights, and eps. */
void gvn_propagation_gradients(gvn_work *work, const gvn_layer_pass *pass, const gvn_saved *saved,
                               gvn_grid values, gvn_grid out_gradient,
                               const gvn_pass_gradients *gradients);

#endif
