/* Wrong arrays, options, contexts and buffers, and the functions that stand in for the macros. */
#include "tests/refusals/refusals.h"

#include <string.h>

/* Structs are compared by their bytes, which takes a compiler that can clear their padding. */
#if __has_builtin(__builtin_clear_padding)
#define CLEAR_PADDING __builtin_clear_padding
#else
#define CLEAR_PADDING(address) skip()
#endif

#define CHECK_INIT(type, defaults)                                                                 \
    {                                                                                              \
        static const type expected = defaults;                                                     \
        type found;                                                                                \
        type##_init(memset(&found, 0xff, sizeof found), sizeof found);                             \
        CLEAR_PADDING(&found);                                                                     \
        assert_memory_equal(&found, &expected, sizeof found);                                      \
    }

static void init_functions_match_their_macros(void **state) {
    CHECK_INIT(gvn_attention_options, GVN_ATTENTION_OPTIONS_INIT)
    CHECK_INIT(gvn_context_options, GVN_CONTEXT_OPTIONS_INIT)
    CHECK_INIT(gvn_densest_options, GVN_DENSEST_OPTIONS_INIT)
    CHECK_INIT(gvn_detector_options, GVN_DETECTOR_OPTIONS_INIT)
    CHECK_INIT(gvn_embed_options, GVN_EMBED_OPTIONS_INIT)
    CHECK_INIT(gvn_field_part, GVN_FIELD_PART_INIT)
    CHECK_INIT(gvn_gnn_data, GVN_GNN_DATA_INIT)
    CHECK_INIT(gvn_gnn_files, GVN_GNN_FILES_INIT)
    CHECK_INIT(gvn_gnn_options, GVN_GNN_OPTIONS_INIT)
    CHECK_INIT(gvn_gp_options, GVN_GP_OPTIONS_INIT)
    CHECK_INIT(gvn_gp_select_options, GVN_GP_SELECT_OPTIONS_INIT)
    CHECK_INIT(gvn_gram_target, GVN_GRAM_TARGET_INIT)
    CHECK_INIT(gvn_graph_arrays, GVN_GRAPH_ARRAYS_INIT)
    CHECK_INIT(gvn_graph_edges, GVN_GRAPH_EDGES_INIT)
    CHECK_INIT(gvn_graph_kernel_options, GVN_GRAPH_KERNEL_OPTIONS_INIT)
    CHECK_INIT(gvn_graph_read_options, GVN_GRAPH_READ_OPTIONS_INIT)
    CHECK_INIT(gvn_graphs_read_options, GVN_GRAPHS_READ_OPTIONS_INIT)
    CHECK_INIT(gvn_kernel_pca_options, GVN_KERNEL_PCA_OPTIONS_INIT)
    CHECK_INIT(gvn_layer, GVN_LAYER_INIT)
    CHECK_INIT(gvn_layer_gradients, GVN_LAYER_GRADIENTS_INIT)
    CHECK_INIT(gvn_molecule, GVN_MOLECULE_INIT)
    CHECK_INIT(gvn_moments_options, GVN_MOMENTS_OPTIONS_INIT)
    CHECK_INIT(gvn_pagerank_options, GVN_PAGERANK_OPTIONS_INIT)
    CHECK_INIT(gvn_plan_options, GVN_PLAN_OPTIONS_INIT)
    CHECK_INIT(gvn_reader_options, GVN_READER_OPTIONS_INIT)
    CHECK_INIT(gvn_rows, GVN_ROWS_INIT)
}

static void options_of_other_versions(void **state) {
    gvn_context_options options = {.threads = -7};
    gvn_context_options_init(&options, 1);
    REFUSED(gvn_context_configure(*state, &options, &error), "not initialised");
    gvn_context_options_init(&options, offsetof(gvn_context_options, threads));
    assert_int_equal(options.threads, -7);
    ASSERT_OK(gvn_context_configure(*state, &options, &error));
    options.size = sizeof options + 8;
    REFUSED(gvn_context_configure(*state, &options, &error), "newer version");
}

static void wrong_views(void **state) {
    gvn_array samples = *REALS(3, 2, 1, 2, 3, 4, 5, 6), *tensor = REAL_VECTOR(5, 0);
    gvn_buffer *buffer;
    ASSERT_OK(gvn_buffer_create(*state, 64, &buffer, &error));
#define MOMENTS gvn_moments(*state, &samples, NULL, tensor, &error)
    WITH(samples.shape[0], -3, REFUSED(MOMENTS, "negative extent"))
    WITH(samples.data, NULL, REFUSED(MOMENTS, "either data or a buffer"))
    WITH(samples.buffer, buffer, REFUSED(MOMENTS, "either data or a buffer"))
    WITH(samples.type, GVN_INT64, REFUSED(MOMENTS, "float32 or float64"))
    WITH(tensor->strides[0], 0, REFUSED(MOMENTS, "tensor"))
    gvn_array on_device = {GVN_FLOAT64, 1, {5}, {1}, .buffer = buffer};
    REFUSED(gvn_principal_kurtosis(&on_device, REAL_VECTOR(2, 0), NULL, NULL, &error),
            "host memory");
    samples.type = GVN_NONE;
    assert_int_equal(gvn_moments(*state, &samples, NULL, tensor, NULL), GVN_ERROR_ARGUMENT);
    gvn_buffer_release(buffer);
}

static void wrong_contexts_and_buffers(void **state) {
    gvn_buffer *buffer;
    char byte = 0;
    REFUSED(gvn_context_open(NULL, NULL, &error), "no place to put the context");
    assert_string_equal(gvn_context_report(NULL).device, "");
    assert_false(gvn_context_share(NULL, 0, &(gvn_device_share){0}));
    assert_false(gvn_context_share(*state, 0, NULL));
    REFUSED(gvn_buffer_create(*state, 8, NULL, &error), "no place to put the buffer");
    REFUSED(gvn_buffer_wrap(*state, NULL, 8, &buffer, &error), "memory to borrow");
    REFUSED(gvn_buffer_write(NULL, 0, &byte, 1, &error), "needs a buffer");
    ASSERT_OK(gvn_buffer_create(*state, 8, &buffer, &error));
    REFUSED(gvn_buffer_read(buffer, 0, NULL, 1, &error), "host memory");
    ASSERT_OK(gvn_buffer_read(buffer, 8, NULL, 0, &error));
    gvn_buffer_release(buffer);
    assert_in_range(gvn_host_memory(), 1 << 20, SIZE_MAX - 1);
    assert_true(gvn_core_count() >= 1 &&
                gvn_core_count() >= test_device_info(*state).compute_units);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(init_functions_match_their_macros),
        cmocka_unit_test(options_of_other_versions),
        cmocka_unit_test(wrong_views),
        cmocka_unit_test(wrong_contexts_and_buffers),
    };
    return RUN_ON_THE_CPU(tests);
}
