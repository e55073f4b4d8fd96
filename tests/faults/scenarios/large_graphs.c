/* One large graph: making and reading it, its analytics, and its embedding. */
#include "tests/faults/scenarios/scenarios.h"

void note_graph(trial *self, gvn_graph *graph) {
    gvn_array rows[3];
    gvn_graph_rows(graph, &rows[0], &rows[1], &rows[2]);
    for (size_t i = 0; i < GVN_COUNT_OF(rows); i++)
        note_array(self, &rows[i]);
    note_text(self, gvn_graph_id(graph, gvn_graph_vertex_count(graph) - 1));
    gvn_graph_release(graph);
}

static void graph_from_arrays(trial *self) {
    gvn_graph_edges edges = {sizeof edges, .weights = *DOUBLES(inputs.edge_count)};
    edges.edges = (gvn_array){
        GVN_INT32, 2, {inputs.edge_count, 2}, {1, inputs.edge_count}, .data = inputs.edges.data};
    gvn_graph *graph;
    for (edges.form = 0; edges.form <= GVN_GRAPH_UNDIRECTED; edges.form++) {
        CALL(gvn_graph_create, self->context, &edges, &graph);
        note_graph(self, graph);
    }
    edges = (gvn_graph_edges){sizeof edges, 2, gvn_matrix((int32_t[]){0, 1}, GVN_INT32, 1, 2),
                              .ids = (const char *const[]){"ann", "bob"}, .undirected = true};
    CALL(gvn_graph_create, self->context, &edges, &graph);
    note_graph(self, graph);
}

enum {
    NAMES,
    NUMBERS,
    WORDS,
    TWO_SIDES,
    MATRIX_MARKET,
    TWO_SIDED_MATRIX,
    METIS,
    BINARY
};

static void graph_file(trial *self) {
    static const struct {
        const char *path;
        gvn_graph_read_options options;
    } files[] = {
        [NAMES] = {"names.csv.gz", {.form = GVN_GRAPH_SIMPLE}},
        [NUMBERS] = {"numbers.txt", {.form = GVN_GRAPH_UNDIRECTED}},
        [WORDS] = {.path = "words.txt"},
        [TWO_SIDES] = {"names.csv.gz", {.columns = "target,source,3", .bipartite = true}},
        [MATRIX_MARKET] = {.path = "graph.mtx"},
        [TWO_SIDED_MATRIX] = {"words.mtx", {.bipartite = true}},
        [METIS] = {.path = "graph.metis"},
        [BINARY] = {"graph.gvn", {.form = GVN_GRAPH_SIMPLE}},
    };
    gvn_graph_read_options options = files[self->scenario->variant].options;
    options.size = sizeof options;
    gvn_graph *graph;
    CALL(gvn_graph_read, self->context, files[self->scenario->variant].path, &options, &graph);
    note_graph(self, graph);
}

static void personalization(trial *self) {
    CALL(gvn_personalization_read, "restarts.csv", inputs.graph, DOUBLES(inputs.nodes));
}

static void pagerank(trial *self) {
    gvn_pagerank_options options = GVN_PAGERANK_OPTIONS_INIT;
    options.method = self->scenario->variant;
    options.personalization = *DOUBLES(inputs.nodes);
    options.damping = 0.25;
    options.tolerance = 0.05;
    options.coupons = 2;
    CALL(gvn_pagerank, self->context, inputs.graph, &options, FLOATS(inputs.nodes), NULL);
}

static void densest(trial *self) {
    const gvn_densest_options options = {sizeof options, 2, 2, 2, 2, 1};
    const gvn_array *vertices = HOST_ARRAY(GVN_INT32, 6);
    gvn_densest_summary summary;
    CALL(gvn_densest, self->context, inputs.graph, &options, vertices, &summary);
    assert_false(isnan(summary.spannogram_density));
    note(self, summary.upper_bound);
}

static void layout(trial *self) {
    const gvn_array vertices = gvn_vector((int32_t[]){0, 1, 2, 5}, GVN_INT32, 4);
    CALL(gvn_spring_layout, self->context, inputs.graph, &vertices, 1, DOUBLES(4, 2));
}

static gvn_embed_options short_training(void) {
    gvn_embed_options options = GVN_EMBED_OPTIONS_INIT;
    options.epochs = 2;
    return options;
}

static void embedding(trial *self) {
    const gvn_embed_options options = short_training();
    CALL(gvn_embed, self->context, inputs.graph, &options, FLOATS(inputs.nodes, 16), NULL);
}

/* A graph must be this large to be coarsened. */
static void coarsened_embedding(trial *self) {
    enum {
        RING = 1024
    };
    int32_t ends[RING][2];
    for (int vertex = 0; vertex < RING; vertex++) {
        ends[vertex][0] = vertex;
        ends[vertex][1] = (vertex + 1) % RING;
    }
    const gvn_graph_edges edges = {sizeof edges, RING, gvn_matrix(ends, GVN_INT32, RING, 2),
                                   .form = GVN_GRAPH_SIMPLE};
    gvn_embed_options options = short_training();
    options.levels = 2;
    gvn_embed_summary summary;
    gvn_graph *ring;
    CALL(gvn_graph_create, self->context, &edges, &ring);
    CALL(gvn_embed, self->context, ring, &options, FLOATS(RING, 2), &summary);
    assert_true(summary.levels > 1);
    gvn_graph_release(ring);
}

static void link_test(trial *self) {
    const gvn_embed_options options = short_training();
    gvn_link_test test;
    CALL(gvn_links_test, self->context, inputs.graph, 0.25, &options,
         HOST_ARRAY(GVN_FLOAT32, inputs.nodes, 16), &test);
    note(self, test.auc);
}

static void new_links(trial *self) {
    const int nodes = inputs.nodes;
    CALL(gvn_links_predict, self->context, inputs.graph, FLOATS(nodes, 16),
         HOST_ARRAY(GVN_INT32, nodes, 2), HOST_ARRAY(GVN_FLOAT32, nodes, 2));
}

const scenario large_graph_scenarios[] = {
    SCENARIO(graph_from_arrays, ON_THE_HOST),
    VARIANT(graph_file, ON_THE_HOST, NAMES),
    VARIANT(graph_file, ON_THE_HOST, NUMBERS),
    VARIANT(graph_file, ON_THE_HOST, WORDS),
    VARIANT(graph_file, ON_THE_HOST, TWO_SIDES),
    VARIANT(graph_file, ON_THE_HOST, MATRIX_MARKET),
    VARIANT(graph_file, ON_THE_HOST, TWO_SIDED_MATRIX),
    VARIANT(graph_file, ON_THE_HOST, METIS),
    VARIANT(graph_file, ON_THE_HOST, BINARY),
    SCENARIO(personalization, ON_THE_HOST),
    VARIANT(pagerank, ON_A_DEVICE, GVN_PAGERANK_POWER),
    VARIANT(pagerank, ON_A_DEVICE, GVN_PAGERANK_WALKS),
    SCENARIO(densest, ON_A_DEVICE),
    SCENARIO(layout, ON_THE_HOST),
    SCENARIO(embedding, ON_A_DEVICE | RACING),
    SCENARIO(coarsened_embedding, RACING),
    SCENARIO(link_test, ON_A_DEVICE | RACING),
    SCENARIO(new_links, ON_A_DEVICE),
    {0},
};
