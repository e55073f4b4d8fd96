/* Prediction takes many graphs a block at a time, and that changes no answer. */
#include "tests/graph_kernel/reference.h"

enum {
    KNOWN = 256,
    ASKED = 3,
    NODES =
        12000, /* Two such graphs fill a block of shares. Their nodes merge, so they are quick. */
};

static gvn_gp *fit_small_graphs(gvn_context *context) {
    gvn_graphs *graphs = empty_set();
    double targets[KNOWN];
    for (int graph = 0; graph < KNOWN; graph++) {
        add_graph(graphs, 2, (double[]){graph % 16, graph >> 4}, 0, NULL, NULL, NULL);
        targets[graph] = graph % 7;
    }
    gvn_gp_options options = GVN_GP_OPTIONS_INIT;
    options.noise = 0.1;
    options.may_normalize = false;
    const gvn_array array = gvn_vector(targets, GVN_FLOAT64, KNOWN);
    gvn_gp *model;
    gvn_error error;
    ASSERT_OK(gvn_gp_fit(context, graphs, &array, NULL, &options, &model, &error));
    gvn_graphs_release(graphs);
    return model;
}

static void shares_add_up_in_every_block(void **state) {
    static double labels[NODES], shares[ASKED][NODES];
    gvn_context *context = test_open("cpu", NULL);
    gvn_gp *model = fit_small_graphs(context);
    gvn_graphs *graphs = empty_set();
    for (int graph = 0; graph < ASKED; graph++) {
        for (int node = 0; node < NODES; node++)
            labels[node] = graph + node % 2;
        add_graph(graphs, NODES, labels, 0, NULL, NULL, NULL);
    }
    double whole[2][ASKED], cut[2][ASKED];
    const gvn_array outputs[] = {
        gvn_vector(whole[0], GVN_FLOAT64, ASKED), gvn_vector(whole[1], GVN_FLOAT64, ASKED),
        gvn_vector(cut[0], GVN_FLOAT64, ASKED), gvn_vector(cut[1], GVN_FLOAT64, ASKED),
        gvn_vector(shares, GVN_FLOAT64, ASKED * NODES)};
    gvn_error error;
    ASSERT_OK(gvn_gp_predict(context, model, graphs, outputs, outputs + 1, NULL, &error));
    ASSERT_OK(
        gvn_gp_predict(context, model, graphs, outputs + 2, outputs + 3, outputs + 4, &error));
    for (int graph = 0; graph < ASKED; graph++) {
        double sum = 0;
        for (int node = 0; node < NODES; node++)
            sum += shares[graph][node];
        ASSERT_CLOSE(cut[0][graph], whole[0][graph], 1e-9);
        ASSERT_CLOSE(cut[1][graph], whole[1][graph], 1e-9);
        ASSERT_CLOSE(sum, whole[0][graph], 1e-4);
    }
    gvn_graphs_release(graphs);
    gvn_gp_release(model);
    gvn_context_close(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(shares_add_up_in_every_block)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
