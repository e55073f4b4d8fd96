/* Matrix Market and METIS files, and the public graphs in every format. */
#include "tests/files/graph_text.h"

#include "base/memory.h"

#define BANNER "%%MatrixMarket matrix coordinate "

static const char *matrix(const char *text, const gvn_graph_read_options *options) {
    return read_text("g.mtx.gz", text, options);
}

static const char *metis(const char *text, const gvn_graph_read_options *options) {
    return read_text("g.graph", text, options);
}

static void matrix_market(void **state) {
    const char *symmetric = BANNER "real symmetric\r\n% note\r\n\r\n 4 4 2\r\n2 1 .5\r\n 03  3 2";
    assert_string_equal(matrix(symmetric, NULL), "1>2=0.5 2>1=0.5 3>3=2 4");
    assert_string_equal(matrix(symmetric, WITH(.weights = GVN_WEIGHTS_NONE)), "1>2 2>1 3>3 4");
    assert_string_equal(read_text("g.txt", BANNER "PATTERN General\n2 2 1\n2 1\n", NULL), "1 2>1");
    assert_string_equal(matrix(BANNER "real general\n2 2 0\n", NULL), "1 2");
    assert_string_equal(matrix("%%MatrixMarket matrix array real general\n2 2\n0\n3\n0\n1\n", NULL),
                        "1 2>1=3 2>2=1");
    assert_string_equal(matrix("%%MatrixMarket matrix array real symmetric\n2 2\n0\n3\n0\n", NULL),
                        "1>2=3 2>1=3");
    const char *wide = BANNER "integer general\n1 2 1\n1 2 5\n";
    assert_string_equal(matrix(wide, WITH(.bipartite = true)),
                        "row:1>column:2=5 column:1 column:2");
    ASSERT_HOLDS(matrix(wide, NULL), "line 2: the matrix is 1 x 2: --bipartite");
    ASSERT_HOLDS(matrix(wide, WITH(.columns = "1,2")), "takes no --columns");
    const char *const faults[][2] = {
        {BANNER "pattern general\n2 2 2\n1 2\n", "truncated: it declares 2 entries, and has 1"},
        {BANNER "pattern general\n2 2 1\n1 2\n2 1\n", "is too long"},
        {BANNER "pattern general\n2 2 1\n0 1\n", "line 3: '0' is not a row from 1 to 2"},
        {BANNER "pattern general\n2 2 1\n1 3\n", "line 3: '3' is not a column from 1 to 2"},
        {BANNER "real general\n2 2 1\n1 2\n", "line 3: expected 3 fields"},
        {BANNER "real general\n2 2 1\n1 2 -1\n", "negative; --unweighted"},
        {BANNER "complex general\n2 2 1\n1 2 1 1\n", "matrix are no weights"},
        {BANNER "real general\n", "expected the numbers of rows"},
        {BANNER "real general\n2000000000 2000000000 1\n1 1 1\n", "claims 2000000000 vertices"},
        {BANNER "real general\n2000000000 2000000000 99999999999\n1 1 1\n", "truncated"},
        {"%%MatrixMarket vector array real general\n1 1\n1\n", "expected a banner such as"},
        {"%%MatrixMarket matrix array real general\n2 2\n1\n", "truncated"},
        {"2 2 1\n1 2 1\n", "does not start as its ending says"},
    };
    for (size_t index = 0; index < GVN_COUNT_OF(faults); index++)
        ASSERT_HOLDS(matrix(faults[index][0], NULL), faults[index][1]);
}

static void metis_files(void **state) {
    assert_string_equal(metis("% a\n4 1\n3\n\n% b\n1 \n\n\n", NULL), "1>3 2 3>1 4");
    assert_string_equal(metis("4 1 0\r\n3\r\n\r\n1", NULL), "1>3 2 3>1 4");
    const char *full = "2 1 111 2\n9 8 7 2 5\n9 8 7 1 5\n";
    assert_string_equal(metis(full, NULL), "1>2=5 2>1=5");
    assert_string_equal(
        read_text("g.txt", full,
                  WITH(.format = GVN_GRAPH_FORMAT_METIS, .weights = GVN_WEIGHTS_NONE)),
        "1>2 2>1");
    assert_string_equal(metis("4 1\n", WITH(.format = GVN_GRAPH_FORMAT_EDGES)), "4>1 1");
    const char *const faults[][2] = {
        {"3 2\n2\n1 3\n", "truncated"},
        {"2 1\n2\n1\n1\n", "line 4: there are more lines"},
        {"2 1\n3\n1\n", "line 2: '3' is not a vertex from 1 to 2"},
        {"3 1\n2\n3\n\n", "not listed at both of its ends"},
        {"2 1 1\n2 5\n1 6\n", "not listed at both of its ends"},
        {"2 1 1\n2 5\n1\n", "line 3: the last neighbour has no weight"},
        {"2 1 10\n\n1\n", "line 2: the header declares 1 numbers"},
        {"a b\n", "expected a METIS header"},
        {"2000000000 1\n2\n1\n", "claims 2000000000 vertices"},
    };
    for (size_t index = 0; index < GVN_COUNT_OF(faults); index++)
        ASSERT_HOLDS(metis(faults[index][0], NULL), faults[index][1]);
}

static void public_graphs_have_their_published_counts(void **state) {
    const struct {
        const char *name;
        int64_t vertices, edges;
    } graphs[] = {
        {"data/graphs/com-dblp.csv.gz", 317080, 1049866},
        {"data/graphs/web-NotreDame.txt.gz", 325729, 1090108},
        {"data/graphs/email-Enron.txt.gz", 36692, 183831},
        {"data/graphs/ca-AstroPh.txt.gz", 18772, 198050},
        {"data/graphs/facebook_combined.txt.gz", 4039, 88234},
        {"data/graphs/musae_facebook_edges.csv.gz", 22470, 170823},
        {"data/graphs/blogcatalog_edges.txt.gz", 10312, 333983},
        {"data/graphs/netscience.mtx.gz", 1589, 2742},
        {"data/graphs/astro-ph.graph.gz", 16706, 121251},
    };
    for (size_t index = 0; index < GVN_COUNT_OF(graphs); index++) {
        const char *path = test_shared_path(graphs[index].name);
        gvn_context *context = open_threads(2);
        gvn_graph *graph;
        ASSERT_OK(gvn_graph_read(context, path, WITH(.form = GVN_GRAPH_SIMPLE), &graph, &error));
        assert_int_equal(gvn_graph_vertex_count(graph), graphs[index].vertices);
        assert_int_equal(gvn_graph_edge_count(graph), graphs[index].edges);
        gvn_graph_release(graph);
        gvn_context_close(context);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(matrix_market),
        SCRATCH_TEST(metis_files),
        cmocka_unit_test(public_graphs_have_their_published_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
