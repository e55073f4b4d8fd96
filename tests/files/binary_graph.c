/* The binary graph. The argument is the folder of files that releases have stored. */
#include "tests/files/graph_text.h"

#include "base/graph.h"
#include "base/memory.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const char *stored;

static gvn_graph *load(const char *path, const gvn_graph_read_options *options) {
    gvn_context *context = open_threads(2);
    gvn_graph *graph;
    ASSERT_OK(gvn_graph_read(context, path, options, &graph, &error));
    gvn_context_close(context);
    return graph;
}

static void store_and_release(gvn_graph *graph) {
    gvn_output *output;
    ASSERT_OK(gvn_output_open_as("g.gvn", GVN_OUTPUT_GRAPH, &output, &error));
    ASSERT_OK(gvn_output_write_graph(output, graph, &error));
    gvn_output_close(output);
    gvn_graph_release(graph);
}

static void gives_what_its_source_gives(void **state) {
    const char *const sources[] = {
        "b a\na b\na a\nb c\nb a\n",
        "from,to,weight\nx y,z,2\nz,x y,3\nx y,z,2\nz,w,0\n",
        "%%MatrixMarket matrix coordinate real symmetric\n3 3 2\n2 1 5\n2 2 1\n",
        "%%MatrixMarket matrix coordinate pattern general\n3 3 0\n",
    };
    for (size_t index = 0; index < GVN_COUNT_OF(sources); index++)
        for (int choice = 0; choice < 8; choice++) {
            gvn_graph_form form = choice & 1 ? GVN_GRAPH_SIMPLE : GVN_GRAPH_AS_LISTED;
            gvn_graph_read_options options =
                *WITH(.form = form,
                      .weights = choice & 2 ? GVN_WEIGHTS_NONE : GVN_WEIGHTS_DECLARED);
            char expected[256];
            snprintf(expected, sizeof expected, "%s", read_text("g.txt", sources[index], &options));
            store_and_release(load("g.txt", choice & 4 ? &options : NULL));
            assert_string_equal(read_path("g.gvn", &options), expected);
        }
    ASSERT_HOLDS(read_path("g.gvn", WITH(.weights = GVN_WEIGHTS_REQUIRED)), "has no weights");
    ASSERT_HOLDS(read_path("g.gvn", WITH(.bipartite = true)), "takes no --bipartite");
}

static void version_1_still_opens(void **state) {
    char path[4096];
    snprintf(path, sizeof path, "%s/ratings-1.gvn", stored);
    gvn_graph *graph = load(path, NULL);
    assert_string_equal(describe(graph), "user:7>film:Léon=4.5 user:7>film:7=1 film:Léon "
                                         "user:ann lee>film:7=2 film:7");
    assert_true(gvn_graph_is_directed(graph));
    for (int vertex = 0; vertex < 4; vertex++)
        assert_int_equal(gvn_graph_side(graph, vertex), vertex % 2);
    gvn_graph_release(graph);
    snprintf(path, sizeof path, "%s/simple-1.gvn", stored);
    graph = load(path, NULL);
    assert_string_equal(describe(graph), "a>b b>a b>c c>b");
    assert_true(graph->simple && gvn_graph_edge_count(graph) == 2 && gvn_graph_side(graph, 0) < 0);
    gvn_graph_release(graph);
}

static void damage_is_found(void **state) {
    scratch_write("g.txt", "from,to,weight\na,b,1\nb,c,2\n");
    store_and_release(load("g.txt", NULL));
    size_t size;
    char bytes[1024] = "";
    const char *whole = scratch_read("g.gvn", &size);
    memcpy(bytes, whole, size);
    const size_t lengths[] = {8, 63, 64, size - 1, size + 1};
    for (size_t index = 0; index < GVN_COUNT_OF(lengths); index++) {
        scratch_write_bytes("h.gvn", bytes, lengths[index]);
        ASSERT_HOLDS(read_path("h.gvn", NULL), lengths[index] < size ? "truncated" : "longer");
    }
    for (size_t place = 8; place < size; place += place < 64 ? 4 : 64) {
        bytes[place] ^= 2;
        scratch_write_bytes("h.gvn", bytes, size);
        ASSERT_HOLDS(read_path("h.gvn", NULL), place == 8 ? "of version 3" : "is damaged");
        bytes[place] ^= 2;
    }
}

/* Other programs may write the format, with the right checksums and the wrong content. */
static void content_is_validated(void **state) {
    const char *const causes[] = {"offsets", "out of range", "out of range",
                                  "an id",   "simple",       "lacks its reverse"};
    scratch_write("g.txt", "from,to,weight\na,b,1\nb,c,2\n");
    for (size_t fault = 0; fault < GVN_COUNT_OF(causes); fault++) {
        gvn_graph *graph = load("g.txt", WITH(.form = GVN_GRAPH_SIMPLE));
        graph->rows.offsets[1] = fault == 0 ? 9 : 1;
        graph->rows.neighbours[0] = fault == 1 ? 3 : fault == 4 ? 0 : 1;
        graph->rows.weights[0] = fault == 2 ? NAN : fault == 5 ? 7 : 1;
        graph->ids.text[5] = fault == 3 ? 'x' : '\0';
        store_and_release(graph);
        ASSERT_HOLDS(read_path("g.gvn", NULL), causes[fault]);
    }
}

int main(int count, char **words) {
    stored = words[1];
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(gives_what_its_source_gives),
        cmocka_unit_test(version_1_still_opens),
        SCRATCH_TEST(damage_is_found),
        SCRATCH_TEST(content_is_validated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
