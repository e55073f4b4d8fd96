/* The graph kernel, and learning with it. */
#include "tests/faults/scenarios/scenarios.h"

static gvn_graph_kernel_options normalized(void) {
    gvn_graph_kernel_options options = GVN_GRAPH_KERNEL_OPTIONS_INIT;
    options.normalize = true;
    return options;
}

static void gram(trial *self) {
    const int count = inputs.set_size;
    const gvn_graph_kernel_options options = normalized();
    CALL(gvn_gram, self->context, inputs.molecules, NULL, &options, FLOATS(count, count));
    CALL(gvn_gram_diagonal, self->context, inputs.molecules, NULL, FLOATS(count));
}

static void gram_of_two_sets(trial *self) {
    const int count = inputs.set_size;
    CALL(gvn_gram, self->context, inputs.molecules, gvn_gp_graphs(inputs.process), NULL,
         FLOATS(count, count));
}

static void gram_of_labels(trial *self) {
    const int count = inputs.set_size;
    CALL(gvn_gram, self->context, inputs.labelled, NULL, NULL, FLOATS(count, count));
}

static void gram_gradient(trial *self) {
    const int count = inputs.set_size;
    const gvn_graph_kernel_options options = normalized();
    CALL(gvn_gram_gradient, self->context, inputs.molecules, NULL, &options, FLOATS(count, count),
         FLOATS(count, count, 3));
    CALL(gvn_gram_diagonal_gradient, self->context, inputs.molecules, NULL, FLOATS(count),
         FLOATS(count, 3));
}

static void gram_of_nodes(trial *self) {
    const gvn_graphs *set = inputs.molecules;
    const int64_t nodes = gvn_graphs_node_count(set);
    const gvn_graph_kernel_options options = normalized();
    CALL(gvn_gram_nodal, self->context, set, NULL, &options, FLOATS(nodes, nodes));
    CALL(gvn_gram_nodal_diagonal, self->context, set, NULL, FLOATS(nodes));
    CALL(gvn_gram_shares, self->context, set, NULL, &options, FLOATS(nodes, inputs.set_size));
}

static void hyperparameters(trial *self) {
    gvn_graph_kernel_options options = GVN_GRAPH_KERNEL_OPTIONS_INIT;
    options.node = "0.5 * delta(label, 0.3 in [0.01, 0.9]) + fixed(0.25) * "
                   "normalized(rational_quadratic(attributes, 1.5, 2.5)) ^ 1.5";
    gvn_hyperparameters *list;
    CALL(gvn_hyperparameters_create, inputs.labelled, &options, &list);
    CALL(gvn_hyperparameters_set, list, DOUBLES(gvn_hyperparameters_count(list)), &options);
    note_text(self, options.node);
    note_text(self, gvn_hyperparameters_at(list, 2)->name);
    gvn_hyperparameters_release(list);
}

static void gram_file(trial *self) {
    gvn_gram_target target = GVN_GRAM_TARGET_INIT;
    const char *path = trial_older_file(self, "gram.npy");
    CALL(gvn_output_open, path, &target.output);
    CALL(gvn_gram_write, self->context, inputs.molecules, NULL, NULL, &target, NULL);
    gvn_output_close(target.output);
    note_files(self);
}

enum {
    NPY,
    CSV
};

static void gram_blocks(trial *self) {
    const int side = (inputs.set_size + 1) / 2;
    gvn_gram_target target = GVN_GRAM_TARGET_INIT;
    gvn_gram_blocks *blocks;
    const char *path = trial_older_file(self, self->scenario->variant == NPY ? "K.npy" : "K.csv");
    CALL(gvn_output_open, path, &target.output);
    CALL(gvn_gram_blocks_create, self->context, inputs.molecules, NULL, NULL, &blocks);
    CALL(gvn_gram_blocks_cut, blocks, side);
    CALL(gvn_gram_blocks_aim, blocks, &target);
    double *values = DOUBLES(side, side)->data;
    CALL(gvn_gram_blocks_compute, blocks, 0, values);
    CALL(gvn_gram_blocks_store, blocks, 0, values);
    gvn_gram_blocks_release(blocks);
    CALL(gvn_gram_write, self->context, inputs.molecules, NULL, NULL, &target, NULL);
    gvn_output_close(target.output);
    note_files(self);
}

static void gram_blocks_in_memory(trial *self) {
    const int count = inputs.set_size;
    const gvn_gram_target target = {sizeof target, .array = *DOUBLES(count, count)};
    gvn_gram_blocks *blocks;
    CALL(gvn_gram_blocks_create, self->context, inputs.molecules, NULL, NULL, &blocks);
    CALL(gvn_gram_blocks_cut, blocks, count);
    CALL(gvn_gram_blocks_aim, blocks, &target);
    CALL(gvn_gram_blocks_store, blocks, 0, DOUBLES(count, count)->data);
    CALL(gvn_gram_blocks_finish, blocks);
    gvn_gram_blocks_release(blocks);
}

static void note_process(trial *self, gvn_gp *model) {
    const int count = inputs.set_size;
    gvn_graph_kernel_options kernel;
    gvn_gp_kernel(model, &kernel, sizeof kernel);
    note_text(self, kernel.edge);
    CALL(gvn_gp_leave_one_out, model, DOUBLES(count), DOUBLES(count), DOUBLES(count));
    gvn_gp_release(model);
}

enum {
    EXACT,
    LOW_RANK,
    OPTIMIZED
};

static void fit(trial *self) {
    gvn_gp_options options = GVN_GP_OPTIONS_INIT;
    options.target = "energy";
    options.may_normalize = self->scenario->variant == EXACT;
    options.rank = self->scenario->variant == LOW_RANK ? 3 : 0;
    if (self->scenario->variant == OPTIMIZED) {
        options.optimize = GVN_GP_OBJECTIVE_LIKELIHOOD;
        options.evaluations = 2;
    }
    gvn_gp *model;
    CALL(gvn_gp_fit, self->context, inputs.molecules, &inputs.energies, NULL, &options, &model);
    if (self->scenario->variant == LOW_RANK)
        CALL(gvn_gp_predict, self->context, model, inputs.molecules, NULL, DOUBLES(inputs.set_size),
             NULL);
    note_process(self, model);
}

static void evaluate(trial *self) {
    CALL(gvn_gp_evaluate, self->context, inputs.molecules, &inputs.energies, NULL, NULL, DOUBLES(2),
         DOUBLES(2, 4));
}

static void predict(trial *self) {
    const int count = inputs.set_size;
    CALL(gvn_gp_predict, self->context, inputs.process, inputs.molecules, DOUBLES(count),
         DOUBLES(count), DOUBLES(gvn_graphs_node_count(inputs.molecules)));
}

static void written_process(trial *self) {
    gvn_output *output;
    const char *path = trial_older_file(self, "process");
    CALL(gvn_output_open_as, path, GVN_OUTPUT_TENSORS, &output);
    CALL(gvn_output_write_gp, output, inputs.process);
    gvn_output_close(output);
    note_files(self);
}

static void read_process(trial *self) {
    gvn_gp *model;
    CALL(gvn_gp_read, "process.model", &model);
    note_process(self, model);
}

static void saved_process(trial *self) {
    gvn_gp *model;
    size_t capacity, size;
    CALL(gvn_gp_save, inputs.process, NULL, 0, &capacity);
    void *bytes = HOST_ARRAY(GVN_INT64, (int64_t)capacity / 8 + 1)->data;
    CALL(gvn_gp_save, inputs.process, bytes, capacity, &size);
    CALL(gvn_gp_load, bytes, size, &model);
    note_process(self, model);
}

static void selection(trial *self) {
    gvn_gp_select_options options = GVN_GP_SELECT_OPTIONS_INIT;
    options.criterion = self->scenario->variant;
    options.model = options.criterion == GVN_GP_CRITERION_VARIANCE ? inputs.process : NULL;
    const gvn_array *targets =
        options.criterion == GVN_GP_CRITERION_ERROR ? &inputs.energies : NULL;
    CALL(gvn_gp_select, self->context, inputs.molecules, targets, NULL, &options,
         HOST_ARRAY(GVN_INT32, 2), DOUBLES(2));
}

static void components(trial *self) {
    gvn_kernel_pca_options options = GVN_KERNEL_PCA_OPTIONS_INIT;
    options.rank = self->scenario->variant == LOW_RANK ? 4 : 0;
    CALL(gvn_kernel_pca, self->context, inputs.molecules, NULL, &options,
         DOUBLES(inputs.set_size, 2), DOUBLES(2));
}

const scenario graph_kernel_scenarios[] = {
    SCENARIO(gram, ON_A_DEVICE | ON_A_LIST),
    SCENARIO(gram_of_two_sets, ON_A_DEVICE),
    SCENARIO(gram_of_labels, ON_A_DEVICE),
    SCENARIO(gram_gradient, ON_A_DEVICE),
    SCENARIO(gram_of_nodes, ON_A_DEVICE),
    SCENARIO(hyperparameters, ON_THE_HOST),
    SCENARIO(gram_file, ON_A_DEVICE),
    VARIANT(gram_blocks, ON_THE_HOST, NPY),
    VARIANT(gram_blocks, ON_THE_HOST, CSV),
    SCENARIO(gram_blocks_in_memory, ON_THE_HOST),
    VARIANT(fit, ON_A_DEVICE, EXACT),
    VARIANT(fit, ON_THE_HOST, LOW_RANK),
    VARIANT(fit, ON_THE_HOST, OPTIMIZED),
    SCENARIO(evaluate, ON_THE_HOST),
    SCENARIO(predict, ON_THE_HOST),
    SCENARIO(written_process, ON_THE_HOST),
    SCENARIO(read_process, ON_THE_HOST),
    SCENARIO(saved_process, ON_THE_HOST),
    VARIANT(selection, ON_THE_HOST, GVN_GP_CRITERION_TOTAL_VARIANCE),
    VARIANT(selection, ON_THE_HOST, GVN_GP_CRITERION_VARIANCE),
    VARIANT(selection, ON_THE_HOST, GVN_GP_CRITERION_ERROR),
    VARIANT(components, ON_THE_HOST, EXACT),
    VARIANT(components, ON_THE_HOST, LOW_RANK),
    {0},
};
