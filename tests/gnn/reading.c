/* The rarer forms of a classifier's files, and the refusals of wrong ones. */
#include "base/array.h"
#include "tests/files/scratch.h"

#include <string.h>

static gvn_error error;
static gvn_gnn_data *data;

static gvn_status read_files(gvn_gnn_files files) {
    gvn_context *context = test_open("cpu", NULL);
    gvn_gnn_data_release(data);
    files.size = sizeof files;
    gvn_status status = gvn_gnn_data_read(context, &files, &data, &error);
    gvn_context_close(context);
    return status;
}

#define READ(...) read_files((gvn_gnn_files){__VA_ARGS__})
#define READ_NODES(...) READ(.edges = "e.txt", .direction = GVN_UNDIRECTED, __VA_ARGS__)

static void save(const char *path, gvn_array array) {
    gvn_output *output;
    ASSERT_OK(gvn_output_open(path, &output, &error));
    ASSERT_OK(gvn_output_write(output, &array, &error));
    gvn_output_close(output);
}

static void assert_vector(const gvn_array *found, int length, const double *expected) {
    assert_int_equal(found->shape[0], length);
    for (int i = 0; i < length; i++)
        ASSERT_CLOSE(gvn_array_at(found, i * found->strides[0]), expected[i], 0);
}

static void weights_follow_their_edges_both_ways(void **state) {
    scratch_write("e.txt", "source,target,weight\nc,a,0.5\nb,c,3\n");
    scratch_write("x.csv", "id,size\na,1\nb,2\nc,3\n");
    ASSERT_OK(READ_NODES(.features = "x.csv"));
    const gvn_array *edges = &data->edges;
    double matrix[3][3] = {{0}};
    for (int64_t edge = 0; edge < edges->shape[1]; edge++) {
        int64_t at = edge * edges->strides[1];
        matrix[(int)gvn_array_at(edges, at)][(int)gvn_array_at(edges, at + edges->strides[0])] +=
            gvn_array_at(&data->edge_weights, edge);
    }
    assert_memory_equal(matrix, ((double[]){0, 0, 0.5, 0, 0, 3, 0.5, 3, 0}), sizeof matrix);
}

static void arrays_of_features_and_labels(void **state) {
    const double values[] = {10, NAN, 2, 1e300};
    scratch_write("e.txt", "0 1\n1 2\n");
    save("x.npy", gvn_vector((float[]){4, 5, 6}, GVN_FLOAT32, 3));
    save("y.npy", gvn_matrix(values, GVN_FLOAT64, 3, 1));
    ASSERT_OK(READ_NODES(.features = "x.npy", .labels = "y.npy"));
    assert_vector(&data->features, 3, (double[]){4, 5, 6});
    assert_vector(&data->labels, 3, (double[]){1, -1, 0});
    assert_string_equal(data->classes[1], "10");
    scratch_write("y.txt", "vertex\nedge\nedge\n");
    ASSERT_OK(READ_NODES(.features = "x.npy", .labels = "y.txt"));
    assert_vector(&data->labels, 3, (double[]){1, 0, 0});
    save("y.npy", gvn_vector(values, GVN_FLOAT64, 2));
    ASSERT_FAILS(READ_NODES(.features = "x.npy", .labels = "y.npy"), GVN_ERROR_INPUT,
                 "y.npy needs the shape (3)");
    ASSERT_FAILS(READ_NODES(.features = "x.npy", .id = "1"), GVN_ERROR_ARGUMENT, "no id column");
    save("x.npy", gvn_matrix(values + 2, GVN_FLOAT64, 1, 2));
    ASSERT_FAILS(READ_NODES(.features = "x.npy"), GVN_ERROR_INPUT, "element [0, 1]");
    save("x.npy", (gvn_array){GVN_FLOAT64, 3, {1, 1, 1}, {1, 1, 1}, .data = (void *)values});
    ASSERT_FAILS(READ_NODES(.features = "x.npy"), GVN_ERROR_INPUT, "has 3 axes");
}

/* The first feature of each node, or the message. */
static const char *first_features(const char *edges, const char *features) {
    static char text[64];
    scratch_write("e.txt", edges);
    scratch_write("x.csv", features);
    if (READ_NODES(.features = "x.csv") != GVN_OK)
        return strstr(error.message, "--first-row) x.csv, line 1") ? "asks" : error.message;
    for (int64_t node = 0; node < data->features.shape[0]; node++)
        text[node] = (char)('0' + gvn_array_at(&data->features, node * data->features.strides[0]));
    text[data->features.shape[0]] = '\0';
    return text;
}

static void the_edges_tell_the_header_of_pandas_from_a_row(void **state) {
    static const char *const cases[][3] = {
        {"0 1\n1 2\n", "0,1,2\n5,5,5\n7,7,7\n", "057"},
        {"0 1\n1 2\n", "0,1,2\n5,5,5\n7,7,7\n8,8,8\n", "asks"},
        {"0 1\n1 3\n", "0,1,2\n5,5,5\n7,7,7\n8,8,8\n", "0578"},
        {"0 1\n1 2\n", "0,1,2\n5,5,5\n7,7,7\n8,8,8\n9,9,9\n", "asks"},
        {"0 1\n1 2\n", "0\n5.0\n7.0\n8.0\n", "asks"},
        {"0 1\n1 2\n", "0\n1\n0\n", "010"},
        {"0 1\n1 2\n", "0\n1\n0\n1\n", "asks"},
        {"1 2\n2 3\n", "0\n5\n7\n8\n", "asks"},
        {"0 1\n1 2\n", "0,1,2\n1,5,5\n2,7,7\n", "157"},
        {"4 5\n5 6\n", "0,1,2\n4,5,5\n5,7,7\n6,8,8\n", "asks"},
        {"4 5\n5 6\n", "0,1\n6,5\n4,7\n5,8\n9,2\n", "asks"},
        {"1 2\n3 4\n5 6\n7 8\n", "0,1\n8,5\n7,5\n6,5\n5,5\n4,5\n3,5\n2,5\n1,5\n", "asks"},
        {"0 1\n2 3\n4 5\n6 7\n7 8\n",
         "0,1,2\n1,0,1\n1,0,1\n1,0,1\n1,0,1\n1,0,1\n1,0,1\n1,0,1\n1,0,1\n", "011111111"},
        {"4 5\n5 6\n", "node,0\n4,5\n5,7\n6,8\n", "578"},
        {"a b\nb c\nc a\n", "0,1\na,5\nb,7\nc,8\n", "578"},
        {"0 1\n2 3\n4 5\n6 7\n8 9\n", "0,1\n0,5\n1,1\n2,1\n3,1\n4,1\n5,1\n6,1\n7,1\n8,1\n9,2\n",
         "5111111112"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_string_equal(first_features(cases[i][0], cases[i][1]), cases[i][2]);
}

static void features_as_pandas_polars_and_numpy_write_them(void **state) {
    assert_string_equal(first_features("0 1\n", "red,size\nTrue,2\nFalse,3\n"), "10");
    assert_string_equal(first_features("0 1\n", "false,TRUE\ntrue,FALSE\n"), "01");
    assert_string_equal(first_features("0 1\n", "label,size\n1,5\n,7\n"), "57");
    assert_string_equal(
        first_features("3 20\n", "2.000000000000000000e+01 5\n3.000000000000000000e+00 7\n"), "57");
    assert_string_equal(data->ids[0], "20");
    scratch_write("y.csv", "key,val\n3,val\n20,other\n");
    ASSERT_OK(READ_NODES(.features = "x.csv", .labels = "y.csv"));
    assert_vector(&data->labels, 2, (double[]){0, 1});
}

static void a_spare_label_is_no_header_among_ids_that_are_words(void **state) {
    assert_string_equal(first_features("ann bo\nbo ann\n", "id,size\nann,5\nbo,7\n"), "57");
    scratch_write("y.csv", "zoe,cat\nann,cat\nbo,dog\n");
    ASSERT_FAILS(READ_NODES(.features = "x.csv", .labels = "y.csv"), GVN_ERROR_INPUT,
                 "line 1: the id 'zoe' has no features");
}

static void labels_are_no_features_however_their_file_is_spelled(void **state) {
    assert_string_equal(first_features("0 1\n", "id,size,y\n0,5,True\n1,7,False\n"), "57");
    assert_int_equal(data->features.shape[1], 2);
    ASSERT_OK(READ_NODES(.features = "x.csv", .labels = "./x.csv"));
    assert_int_equal(data->features.shape[1], 1);
}

static void attributes_come_before_labels(void **state) {
    scratch_write("T_A.txt", "1, 2\n2, 1\n");
    scratch_write("T_graph_indicator.txt", "1\n1\n2\n");
    scratch_write("T_node_labels.txt", "7\n3\n7\n");
    scratch_write("T_node_attributes.txt", "0.5, 1\n2, 3\n4, 5\n");
    ASSERT_OK(READ(.graphs = "."));
    assert_vector(&data->features, 9, (double[]){0.5, 1, 1, 2, 3, 1, 4, 5, 1});
    assert_vector(&data->feature_columns, 9, (double[]){0, 1, 3, 0, 1, 2, 0, 1, 3});
    assert_string_equal(data->feature_names[1], "attributes[1]");
    assert_string_equal(data->feature_names[3], "label[0]=7");
}

static void wrong_tables(void **state) {
    static const char *const cases[][2] = {
        {"id,size\n0,1\n2,2\n", "has the node '1', and x.csv has no row for it"},
        {"size\n0.5\n", "nodes are its row numbers, from 0 to 0"},
        {"id,size\n0,1\n1,2\n0,3\n", "line 4: the id '0' occurs twice"},
        {"id,size\n0,1e39\n1,2\n", "line 2: a number is beyond the range of float32"},
        {"id,label\n0,1\n1,2\n", "no column of features"},
    };
    scratch_write("e.txt", "0 1\n");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        scratch_write("x.csv", cases[i][0]);
        ASSERT_FAILS(READ_NODES(.features = "x.csv"), GVN_ERROR_INPUT, cases[i][1]);
    }
    scratch_write("x.mtx", "2 1 1\n1 1 5\n");
    ASSERT_FAILS(READ_NODES(.features = "x.mtx"), GVN_ERROR_INPUT, "lacks the banner");
    scratch_write("x.csv", "id,size\n0,1\n1,2\n");
    scratch_write("s.txt", "train\ntesst\n");
    ASSERT_FAILS(READ_NODES(.features = "x.csv", .split = "s.txt"), GVN_ERROR_INPUT, "'tesst'");
    ASSERT_FAILS(READ_NODES(.features = "x.csv", .id = "key"), GVN_ERROR_ARGUMENT,
                 "no column 'key'");
}

static void wrong_calls(void **state) {
    ASSERT_FAILS(READ(.edges = "e.txt"), GVN_ERROR_ARGUMENT, "give either");
    ASSERT_FAILS(READ(.graphs = ".", .features = "x.csv"), GVN_ERROR_ARGUMENT, "give either");
    ASSERT_FAILS(READ(.graphs = ".", .direction = 9), GVN_ERROR_ARGUMENT, "out of range");
    ASSERT_FAILS(READ(.graphs = ".", .id = "1"), GVN_ERROR_ARGUMENT, "takes neither");
    ASSERT_FAILS(gvn_gnn_data_read(NULL, NULL, NULL, &error), GVN_ERROR_ARGUMENT, "no place");
    assert_null(data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(weights_follow_their_edges_both_ways),
        SCRATCH_TEST(arrays_of_features_and_labels),
        SCRATCH_TEST(the_edges_tell_the_header_of_pandas_from_a_row),
        SCRATCH_TEST(features_as_pandas_polars_and_numpy_write_them),
        SCRATCH_TEST(a_spare_label_is_no_header_among_ids_that_are_words),
        SCRATCH_TEST(labels_are_no_features_however_their_file_is_spelled),
        SCRATCH_TEST(attributes_come_before_labels),
        SCRATCH_TEST(wrong_tables),
        SCRATCH_TEST(wrong_calls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
