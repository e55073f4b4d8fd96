/* TU-format folders. */
#include "base/graphs.h"
#include "base/memory.h"
#include "base/text.h"
#include "tests/files/scratch.h"

#include <unistd.h>

static gvn_error error;

/* A path of three nodes, a single node, and a pair whose nodes stand apart in the indicator. */
static void write_set(void) {
    scratch_write("S_graph_indicator.txt", "1\n1\n3\n1\n2\n3\n");
    scratch_write("S_A.txt", "1, 2\n2, 1\n6, 3\n2, 4\n4, 2\n");
    scratch_write("S_node_labels.txt", "10\n11\n12\n13\n14\n15\n");
    scratch_write("S_node_attributes.txt", "0.5, 1\n1.5, 2\n2.5, 3\n3.5, 4\n4.5, 5\n5.5, 6\n");
    scratch_write("S_edge_labels.txt", "7, 0\n7, 0\n9, 1\n8, 0\n8, 0\n");
    scratch_write("S_graph_labels.txt", "1\n-1\n1\n");
}

static gvn_graphs *read_set(const char *path) {
    gvn_graphs *graphs;
    ASSERT_OK(gvn_graphs_read(path, NULL, &graphs, &error));
    return graphs;
}

static void assert_refused(const gvn_graphs_read_options *options, gvn_status status,
                           const char *words) {
    gvn_graphs *graphs;
    ASSERT_FAILS(gvn_graphs_read(".", options, &graphs, &error), status, words);
}

static void reads_nodes_edges_and_features(void **state) {
    (void)state;
    write_set();
    gvn_graphs *graphs = read_set("./");
    const gvn_edge edges[] = {{0, 1, 1}, {1, 2, 1}, {0, 1, 1}};
    const double labels[] = {10, 11, 13, 14, 12, 15}, edge_labels[] = {7, 0, 8, 0, 9, 1};
    assert_int_equal(graphs->count, 3);
    assert_memory_equal(graphs->node_offsets, ((int64_t[]){0, 3, 4, 6}), 4 * sizeof(int64_t));
    assert_memory_equal(graphs->edge_offsets, ((int64_t[]){0, 2, 2, 3}), 4 * sizeof(int64_t));
    assert_memory_equal(graphs->edges, edges, sizeof edges);
    const gvn_column *nodes = graphs->node_features.columns;
    assert_string_equal(nodes[0].name, "label");
    assert_memory_equal(nodes[0].values, labels, sizeof labels);
    assert_string_equal(nodes[1].name, "attributes");
    assert_true(nodes[1].width == 2 && nodes[1].values[4] == 3.5 && nodes[1].values[5] == 4);
    assert_memory_equal(graphs->edge_features.columns[0].values, edge_labels, sizeof edge_labels);
    gvn_graphs_release(graphs);

    gvn_graphs_read_options options = GVN_GRAPHS_READ_OPTIONS_INIT;
    options.limit = 2;
    ASSERT_OK(gvn_graphs_read(".", &options, &graphs, &error));
    assert_int_equal(gvn_graphs_node_count(graphs), 4);
    gvn_graphs_release(graphs);
}

static void reads_every_spelling_alike(void **state) {
    (void)state;
    static const char *const parts[][2] = {
        {"S_A.txt", "1 2 # first, of five\n2\t1\n\n6 3\n# more\n2 4\n4 2"},
        {"S_A.txt", "\xEF\xBB\xBFMy edges\r\n\r\nfrom,to\r\n\"1\",\"2\"\r\n2,1\r\n6,3\r\n,\r\n"
                    "2,4\r\n4.0,+2\r\n"},
        {"S_node_attributes.txt", "x;y\n0,5;1\n1,5;2\n2,5;3\n3,5;4\n4,5;5\n5,5;6;\n"},
        {"S_node_labels.txt", "label\n1e1\n11\n12\n13\n14\n15\n"},
        {"S_A.txt.gz", "1, 2\n2, 1\n3, 6\n2, 4\n4, 2\n"},
    };
    write_set();
    gvn_graphs *expected = read_set(".");
    for (size_t index = 0; index < GVN_COUNT_OF(parts); index++) {
        if (index + 1 == GVN_COUNT_OF(parts))
            unlink("S_A.txt");
        scratch_write(parts[index][0], parts[index][1]);
        gvn_graphs *found = read_set(".");
        assert_same_graphs(found, expected);
        gvn_graphs_release(found);
    }
    gvn_graphs_release(expected);
}

static void names_the_file_line_and_cause(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"S_A.txt", "1,2\n2,1\n6,3\n2,4\n4,5\n", "S_A.txt, line 5: the edge joins node 4 of graph"},
        {"S_A.txt", "1,2\n\n2,1\n6,7\n2,4\n4,2\n", "S_A.txt, line 4: there is no node 7"},
        {"S_A.txt", "0,1\n1,0\n5,2\n1,3\n3,1\n", "line 1: there is no node 0"},
        {"S_A.txt", "1,2\n2,1.5\n6,3\n2,4\n4,2\n", "there is no node 1.5"},
        {"S_A.txt", "1,2\n2,1\n6,3\n2,4\n4,", "line 5: expected 2 numbers"},
        {"S_A.txt", "x,2\n2,1\n6,3\n2,4\n4,2\n", "line 1: 'x' in column 1"},
        {"S_A.txt", "1\n2\n6\n2\n4\n", "line 1: expected 2 node numbers, and found 1"},
        {"S_A.txt", "1,2\n2,1\n6,3\n", "from line 1 on, for the 3 edges of ./S_A.txt"},
        {"S_node_labels.txt", "1\n2\n3\n", "S_node_labels.txt, line 3: it has 3 rows"},
        {"S_node_labels.txt", "C\nN\nO\nC\nC\nC\n", "no row of numbers"},
        {"S_node_labels.txt", "1\n9007199254740993\n", "line 2: 9007199254740993 is not under"},
        {"S_node_attributes.txt", "1,2\n,3\n", "line 2: column 1 is empty"},
        {"S_node_attributes.txt", "1,2\n3,NaN\n", "line 2: 'NaN' in column 2"},
        {"S_edge_labels.txt", "1\n2\n3\n3\n3\n", "disagree in their label"},
        {"S_graph_indicator.txt", "1\n1\n3\n1\n3\n3\n", "line 3: graph 2 has no nodes"},
        {"S_graph_indicator.txt", "1\n1\n1e15\n1\n2\n3\n", "line 3: there is no graph 1e+15"},
        {"S_graph_labels.txt", "1\n1\n1\n1\n", "for the 3 graphs"},
        {"T_A.txt", "", "two TU sets, S and T"},
    };
    for (size_t index = 0; index < GVN_COUNT_OF(cases); index++) {
        write_set();
        scratch_write(cases[index][0], cases[index][1]);
        assert_refused(NULL, GVN_ERROR_INPUT, cases[index][2]);
    }
}

static void refuses_wrong_calls(void **state) {
    (void)state;
    write_set();
    gvn_graphs_read_options options = GVN_GRAPHS_READ_OPTIONS_INIT;
    options.id = "name";
    assert_refused(&options, GVN_ERROR_ARGUMENT, "no id 'name'");
    options.adjacency = GVN_ADJACENCY_TENT;
    assert_refused(&options, GVN_ERROR_ARGUMENT, "is for atoms");
    gvn_graphs *graphs;
    ASSERT_FAILS(gvn_graphs_read("S_A.txt", NULL, &graphs, &error), GVN_ERROR_INPUT, "its folder");
    unlink("S_graph_indicator.txt");
    assert_refused(NULL, GVN_ERROR_FILE, "S_graph_indicator.txt is missing");
}

/* Twenty graphs of two nodes, with the first `rows` of their forty listings. */
static void write_pairs(int rows) {
    gvn_text indicator = {0}, edges = {0};
    gvn_text_append(&edges, "\n");
    for (int node = 0; node < 40; node++) {
        gvn_text_append(&indicator, "%d\n", node / 2 + 1);
        if (node < rows)
            gvn_text_append(&edges, "%d, %d\n", node + 1, (node ^ 1) + 1);
    }
    scratch_write("S_graph_indicator.txt", indicator.characters);
    scratch_write("S_A.txt", edges.characters);
    gvn_text_release(&indicator);
    gvn_text_release(&edges);
}

static void sees_a_cut_in_edges_without_labels(void **state) {
    (void)state;
    write_pairs(39);
    assert_refused(NULL, GVN_ERROR_INPUT, "S_A.txt, line 40: the file looks truncated");
    write_pairs(26);
    assert_refused(NULL, GVN_ERROR_INPUT, "after graph 13 of 20 there are no edges");
    write_pairs(0);
    assert_refused(NULL, GVN_ERROR_INPUT, "S_A.txt is empty");
    static const int whole[] = {40, 38, 0};
    for (size_t index = 0; index < GVN_COUNT_OF(whole); index++) {
        write_pairs(whole[index]);
        if (whole[index] == 0)
            scratch_write("S_edge_labels.txt", "");
        gvn_graphs *graphs = read_set(".");
        assert_int_equal(gvn_graphs_edge_count(graphs), whole[index] / 2);
        gvn_graphs_release(graphs);
    }
}

static void reads_enzymes(void **state) {
    (void)state;
    gvn_graphs *graphs = read_set(test_shared_path("data/molecules/ENZYMES"));
    assert_int_equal(gvn_graphs_count(graphs), 600);
    assert_int_equal(gvn_graphs_node_count(graphs), 19580);
    assert_int_equal(gvn_graphs_edge_count(graphs), 37282);
    assert_int_equal(graphs->node_features.columns[1].width, 18);
    gvn_graphs_release(graphs);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(reads_nodes_edges_and_features),     SCRATCH_TEST(reads_every_spelling_alike),
        SCRATCH_TEST(names_the_file_line_and_cause),      SCRATCH_TEST(refuses_wrong_calls),
        SCRATCH_TEST(sees_a_cut_in_edges_without_labels), cmocka_unit_test(reads_enzymes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
