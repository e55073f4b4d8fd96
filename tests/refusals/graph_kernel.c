/* Wrong calls, and empty ones, on sets of graphs, the graph kernel and learning with it. */
#include "tests/refusals/refusals.h"

#include <math.h>
#include <string.h>

/* Paths of 2, 3, ... nodes, which each have the feature "x". */
static gvn_graphs *paths(int count, int width, double value) {
    static const int32_t edges[][2] = {{0, 1}, {1, 2}, {2, 3}, {3, 4}};
    const double values[10] = {value, 2, 3, 4, 5};
    gvn_graphs *graphs;
    ASSERT_OK(gvn_graphs_create(&graphs, &error));
    for (int nodes = 2; nodes < 2 + count; nodes++) {
        gvn_feature feature = {"x", .values = gvn_matrix(values, GVN_FLOAT64, nodes, width)};
        gvn_graph_arrays arrays = GVN_GRAPH_ARRAYS_INIT;
        arrays.node_count = nodes;
        arrays.edges = gvn_matrix(edges, GVN_INT32, nodes - 1, 2);
        arrays.node_features = &feature;
        arrays.node_feature_count = 1;
        ASSERT_OK(gvn_graphs_add(graphs, &arrays, &error));
    }
    return graphs;
}

static void making_sets(void **state) {
    gvn_graphs *set = paths(0, 1, 1);
    const gvn_array *elements = INTEGER_VECTOR(2, 6, 8), *places = REALS(2, 3, 0, 0, 0, 1e30, 0, 0);
    REFUSED(gvn_graphs_create(NULL, &error), "no place");
    REFUSED(gvn_graphs_add(set, NULL, &error), "missing");
    REFUSED(gvn_graphs_add_atoms(NULL, NULL, elements, places, 0, &error), "missing");
    REFUSED(gvn_graphs_add_atoms(set, NULL, elements, places, 9, &error), "9 is no adjacency rule");
    BAD_INPUT(gvn_graphs_add_periodic(set, NULL, elements, places,
                                      REALS(3, 3, 5, 0, 0, 0, 5, 0, 0, 0, 5), NULL, 0, &error),
              "atom");
    gvn_molecule molecule = GVN_MOLECULE_INIT;
    molecule.elements = gvn_vector(NULL, GVN_INT32, 0);
    REFUSED(gvn_graphs_add_molecule(set, NULL, &error), "missing");
    BAD_INPUT(gvn_graphs_add_molecule(set, &molecule, &error), "it has 0 atoms");
    gvn_graph_arrays arrays = GVN_GRAPH_ARRAYS_INIT;
    arrays.node_count = arrays.node_feature_count = 1;
    arrays.node_features = &(gvn_feature){"x", .values = gvn_matrix(NULL, GVN_FLOAT64, 1, 0)};
    REFUSED(gvn_graphs_add(set, &arrays, &error), "cannot have 0 numbers");
    REFUSED(gvn_graphs_add_property(set, "name", "value", &error), "needs a graph");
    assert_int_equal(gvn_graphs_count(set), 0);
    gvn_graphs_release(set);
}

static void using_sets(void **state) {
    gvn_graphs *set = paths(2, 1, 1), *subset;
    const gvn_array *last = INTEGER_VECTOR(1, 1);
    gvn_graphs_part *parts;
    REFUSED(gvn_graphs_check_alike(set, NULL, &error), "missing");
    REFUSED(gvn_graphs_extend(set, set, last, &error), "two different sets");
    REFUSED(gvn_graphs_extend(set, NULL, last, &error), "two different sets");
    REFUSED(gvn_graphs_subset(NULL, last, &subset, &error), "missing");
    REFUSED(gvn_graphs_subset(set, last, NULL, &error), "missing");
    REFUSED(gvn_graphs_pack(set, &parts, NULL, &error), "missing");
    assert_int_equal(gvn_graphs_structure_of(NULL).edges.type, GVN_NONE);
    REFUSED(gvn_graphs_add_property(set, "name", NULL, &error), "a name and a value");
    ASSERT_OK(gvn_graphs_add_property(set, "energy", "-1.5", &error));
    ASSERT_OK(gvn_graphs_subset(set, last, &subset, &error));
    assert_null(gvn_graphs_property(set, 0, "energy"));
    assert_string_equal(gvn_graphs_property(subset, 0, "energy"), "-1.5");
    gvn_graphs_release(subset);
    gvn_graphs_release(set);
}

static void kernels(void **state) {
    gvn_graphs *set = paths(2, 1, 1), *wider = paths(2, 2, 1), *huge = paths(2, 1, 1e16);
    gvn_graphs *none = paths(0, 1, 1);
    gvn_graph_kernel_options options = GVN_GRAPH_KERNEL_OPTIONS_INIT;
    options.node = "square_exponential(x, 1)";
#define GRAM(rows, columns) gvn_gram(*state, rows, columns, &options, REALS(2, 2, 0), &error)
    REFUSED(GRAM(NULL, set), "missing");
    REFUSED(GRAM(set, wider), "'x' has different shapes");
    BAD_INPUT(GRAM(set, huge), "'x' has values beyond 1e15");
    WITH(options.tolerance, 0, REFUSED(GRAM(set, set), "tolerance"))
    WITH(options.tolerance, 1, REFUSED(GRAM(set, set), "tolerance"))
    ASSERT_OK(gvn_gram(*state, set, none, &options, REALS(2, 0, 0), &error));
    ASSERT_OK(gvn_gram(*state, none, set, &options, REALS(0, 2, 0), &error));
    gvn_hyperparameters *list;
    REFUSED(gvn_hyperparameters_create(NULL, NULL, &list, &error), "missing");
    REFUSED(gvn_hyperparameters_set(NULL, REAL_VECTOR(1, 1), &options, &error), "missing");
    WITH(options.node, "delta(y, 0.5)",
         REFUSED(gvn_hyperparameters_create(set, &options, &list, &error), "'y'"))
    assert_null(list);
    assert_null(gvn_hyperparameters_at(list, 0));
    for (int i = 0; i < 4; i++)
        gvn_graphs_release((gvn_graphs *[]){set, wider, huge, none}[i]);
}

static void blocks_out_of_turn(void **state) {
    gvn_graphs *set = paths(2, 1, 1);
    gvn_gram_blocks *blocks;
    gvn_gram_target target = GVN_GRAM_TARGET_INIT;
    double values[4];
    REFUSED(gvn_gram_blocks_create(*state, NULL, NULL, NULL, &blocks, &error), "missing");
    ASSERT_OK(gvn_gram_blocks_create(*state, set, NULL, NULL, &blocks, &error));
    REFUSED(gvn_gram_blocks_cut(blocks, 0, &error), "side must be from 1");
    REFUSED(gvn_gram_blocks_cut(blocks, INT64_MAX, &error), "side must be from 1");
    REFUSED(gvn_gram_blocks_compute(blocks, 0, NULL, &error), "missing");
    REFUSED(gvn_gram_blocks_compute(blocks, -1, values, &error), "no block -1");
    REFUSED(gvn_gram_blocks_compute(blocks, 1, values, &error), "no block 1");
    assert_int_equal(gvn_gram_blocks_at(blocks, 1).rows + gvn_gram_blocks_at(NULL, 0).rows, 0);
    assert_int_equal(gvn_gram_blocks_layout(NULL).blocks, 0);
    REFUSED(gvn_gram_blocks_store(blocks, 0, values, &error), "no target");
    REFUSED(gvn_gram_blocks_finish(blocks, &error), "no target");
#define AIM gvn_gram_blocks_aim(blocks, &target, &error)
    REFUSED(AIM, "an array or else an output");
    ASSERT_OK(gvn_output_open_text("plot.svg", &target.output, &error));
    REFUSED(AIM, "plot.svg does not take an array");
    gvn_output_close(target.output);
    target.output = NULL;
    target.array = gvn_matrix(values, GVN_FLOAT64, 2, 2);
    WITH(target.array.type, GVN_INT64, REFUSED(AIM, "float32 or float64"))
    ASSERT_OK(AIM);
    REFUSED(AIM, "have their target");
    REFUSED(gvn_gram_blocks_cut(blocks, 1, &error), "have their target");
    gvn_gram_blocks_release(blocks);
    gvn_graphs_release(set);
}

static void fitting_and_predicting(void **state) {
    gvn_graphs *set = paths(3, 1, 1), *none = paths(0, 1, 1);
    gvn_gp_options options = GVN_GP_OPTIONS_INIT;
    gvn_gp *model;
    size_t size;
#define FIT(place) gvn_gp_fit(*state, set, REAL_VECTOR(3, 1, 2, 4), NULL, &options, place, &error)
    REFUSED(FIT(NULL), "no place");
    WITH(options.optimize, 9, REFUSED(FIT(&model), "no objective 9"))
    WITH(options.evaluations, 0, REFUSED(FIT(&model), "evaluations"))
    WITH(options.noise, 1e200, REFUSED(FIT(&model), "noise"))
    ASSERT_OK(FIT(&model));
    REFUSED(gvn_gp_predict(*state, NULL, set, NULL, NULL, NULL, &error), "missing");
    REFUSED(gvn_gp_predict(*state, model, NULL, NULL, NULL, NULL, &error), "missing");
    ASSERT_OK(gvn_gp_predict(*state, model, none, REAL_VECTOR(0, 0), NULL, NULL, &error));
    REFUSED(gvn_gp_leave_one_out(NULL, NULL, NULL, NULL, &error), "missing");
    REFUSED(gvn_gp_save(NULL, NULL, 0, &size, &error), "missing");
    REFUSED(gvn_gp_save(model, NULL, 0, NULL, &error), "no place");
    assert_int_equal(gvn_gp_unseen(model, set, 2, 2, NULL, 0), 0);
    assert_null(gvn_gp_id(model, -1));
    gvn_gp_release(model);
    REFUSED(gvn_gp_read(NULL, &model, &error), "missing");
    gvn_graphs_release(set);
    gvn_graphs_release(none);
}

static void choosing_and_components(void **state) {
    gvn_graphs *set = paths(3, 1, 1);
    gvn_gp_select_options options = GVN_GP_SELECT_OPTIONS_INIT;
    gvn_array *chosen = INTEGER_VECTOR(2, 0);
#define SELECT(pool) gvn_gp_select(*state, pool, NULL, NULL, &options, chosen, NULL, &error)
    REFUSED(SELECT(NULL), "missing");
    WITH(options.criterion, 9, REFUSED(SELECT(set), "no such criterion"))
    WITH(options.sample, -1, REFUSED(SELECT(set), "negative"))
    WITH(chosen->type, GVN_FLOAT32, REFUSED(SELECT(set), "int32 or int64"))
    WITH(chosen->shape[0], 0, ASSERT_OK(SELECT(set)))
    gvn_kernel_pca_options settings = GVN_KERNEL_PCA_OPTIONS_INIT;
#define PCA(graphs, count)                                                                         \
    gvn_kernel_pca(*state, graphs, NULL, &settings, REALS(3, count, 0), NULL, &error)
    REFUSED(PCA(NULL, 2), "missing");
    REFUSED(PCA(set, 4), "components");
    WITH(settings.rank, 1, REFUSED(PCA(set, 2), "the rank must be at least"))
    gvn_graphs_release(set);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(making_sets),
        cmocka_unit_test(using_sets),
        cmocka_unit_test(kernels),
        cmocka_unit_test(blocks_out_of_turn),
        cmocka_unit_test(fitting_and_predicting),
        cmocka_unit_test(choosing_and_components),
    };
    return RUN_ON_THE_CPU(tests);
}
