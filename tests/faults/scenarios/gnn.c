/* Layers, classifiers, and their files. */
#include "tests/faults/scenarios/scenarios.h"

/* New arrays for each parameter that the kind has. */
static void make_parameters(trial *self, gvn_layer_kind kind, gvn_array *parameters) {
    for (int each = 0; each < GVN_PARAMETERS; each++) {
        if (!gvn_parameter_name(kind, each))
            continue;
        if (each == GVN_SOURCE_ATTENTION || each == GVN_TARGET_ATTENTION)
            parameters[each] = *FLOATS(1, 1, FEATURES);
        else if (each == GVN_FIRST_BIAS || each == GVN_SECOND_BIAS || each == GVN_EPSILON)
            parameters[each] = *FLOATS(each == GVN_EPSILON ? 1 : FEATURES);
        else
            parameters[each] = *FLOATS(FEATURES, FEATURES);
    }
}

static void layer(trial *self) {
    gvn_layer made = GVN_LAYER_INIT;
    gvn_layer_gradients gradients = GVN_LAYER_GRADIENTS_INIT;
    made.kind = self->scenario->variant;
    made.plan = make_plan(self, made.kind == GVN_LAYER_GCN || made.kind == GVN_LAYER_GAT);
    made.unit_rows = made.kind == GVN_LAYER_SAGE;
    made.average_heads = made.kind == GVN_LAYER_GAT;
    made.input = *FLOATS(inputs.nodes, FEATURES);
    gradients.input = *DOUBLES(inputs.nodes, FEATURES);
    make_parameters(self, made.kind, made.parameters);
    make_parameters(self, made.kind, gradients.parameters);
    if (made.kind == GVN_LAYER_GCN) {
        made.edge_weights = *FLOATS(inputs.edge_count);
        gradients.edge_weights = *FLOATS(inputs.edge_count);
    }
    int64_t length;
    CALL(gvn_layer_measure, &made, NULL, &length);
    const int before_saved = self->array_count;
    const gvn_array *saved = FLOATS(length);
    CALL(gvn_layer_forward, &made, FLOATS(inputs.nodes, FEATURES), saved);
    CALL(gvn_layer_backward, &made, saved, FLOATS(inputs.nodes, FEATURES), &gradients);
    self->arrays[before_saved].shape[0] = 0; /* Its padding is no result. */
    gvn_plan_release(made.plan);
}

enum {
    TABLE,
    SPARSE,
    ARRAYS,
    GRAPHS
};

static void data_files(trial *self) {
    static const gvn_gnn_files all[] = {
        [TABLE] = {0, "names.csv.gz", "nodes.csv", "nodes.csv", "nodes.csv",
                   .direction = GVN_UNDIRECTED},
        [SPARSE] = {0, "graph.mtx", "words.mtx", "labels.txt", .direction = GVN_DIRECTED},
        [ARRAYS] = {0, "numbers.txt", "features.npy", "labels.npy", .direction = GVN_UNDIRECTED},
        [GRAPHS] = {.graphs = "set"},
    };
    gvn_gnn_files files = all[self->scenario->variant];
    files.size = sizeof files;
    gvn_gnn_data *data;
    CALL(gvn_gnn_data_read, self->context, &files, &data);
    const gvn_array *arrays[] = {&data->edges,  &data->edge_weights, &data->features,
                                 &data->labels, &data->split,        &data->feature_columns};
    for (size_t i = 0; i < GVN_COUNT_OF(arrays); i++)
        note_array(self, arrays[i]);
    note_text(self, data->classes ? data->classes[1] : NULL);
    note_text(self, data->feature_names ? data->feature_names[1] : NULL);
    note_text(self, data->left_out[0]);
    gvn_gnn_data_release(data);
}

static void classify(trial *self, const gvn_gnn *model, const gvn_gnn_data *data) {
    CALL(gvn_gnn_predict, self->context, model, data,
         DOUBLES(gvn_gnn_item_count(data), gvn_gnn_class_count(model)));
}

static void training(trial *self) {
    const int variant = self->scenario->variant;
    const gvn_gnn_data *data = variant == TABLE    ? inputs.node_data
                               : variant == SPARSE ? inputs.sparse_data
                                                   : inputs.graph_data;
    gvn_gnn_options options = GVN_GNN_OPTIONS_INIT;
    options.model = variant == TABLE    ? GVN_LAYER_GAT
                    : variant == SPARSE ? GVN_LAYER_GCN
                                        : GVN_LAYER_GIN;
    options.layers = variant == TABLE ? 2 : 1;
    options.epochs = options.heads = 1;
    options.hidden = FEATURES;
    gvn_gnn *model;
    gvn_gnn_summary summary;
    CALL(gvn_gnn_train, self->context, data, &options, &model, &summary);
    note(self, summary.loss[GVN_SPLIT_TRAIN]);
    note_tensors(self, gvn_gnn_tensors(model));
    if (variant != TABLE)
        classify(self, model, data);
    gvn_gnn_release(model);
}

static void prediction(trial *self) {
    classify(self, inputs.classifier, inputs.node_data);
}

static void stored_classifier(trial *self) {
    gvn_gnn *read, *created;
    CALL(gvn_gnn_read, "classifier.model", &read);
    CALL(gvn_gnn_create, gvn_gnn_tensors(inputs.classifier), NULL, &created);
    note_tensors(self, gvn_gnn_tensors(read));
    note_text(self, gvn_gnn_class(created, 1));
    gvn_gnn_release(read);
    gvn_gnn_release(created);
}

const scenario gnn_scenarios[] = {
    VARIANT(layer, ON_A_DEVICE, GVN_LAYER_GCN), VARIANT(layer, ON_A_DEVICE, GVN_LAYER_SAGE),
    VARIANT(layer, ON_A_DEVICE, GVN_LAYER_GAT), VARIANT(layer, ON_A_DEVICE, GVN_LAYER_GIN),
    VARIANT(data_files, ON_THE_HOST, TABLE),    VARIANT(data_files, ON_THE_HOST, SPARSE),
    VARIANT(data_files, ON_THE_HOST, ARRAYS),   VARIANT(data_files, ON_THE_HOST, GRAPHS),
    VARIANT(training, ON_A_DEVICE, TABLE),      VARIANT(training, ON_A_DEVICE, SPARSE),
    VARIANT(training, ON_A_DEVICE, GRAPHS),     SCENARIO(prediction, ON_A_DEVICE),
    SCENARIO(stored_classifier, ON_THE_HOST),   {0},
};
