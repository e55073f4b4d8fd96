/* Inputs past the limits of docs/limits.md, and near them, with little memory and time. */
#include "base/expression/expression.h"
#include "src/io/safetensors.h"
#include "tests/files/scratch.h"

#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

/* The sanitizers reserve terabytes of addresses. */
#ifdef __has_feature
#define SANITIZED (__has_feature(address_sanitizer) || __has_feature(thread_sanitizer))
#elif defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED 1
#else
#define SANITIZED 0
#endif

#define MILLION 1000000

static gvn_error error;
static gvn_text text;

static void repeat(const char *piece, int times) {
    for (int time = 0; time < times; time++)
        gvn_text_add(&text, piece, strlen(piece));
}

/* Starts the next text. The one that it returns lasts until more is added. */
static const char *finish(void) {
    assert_false(text.failed);
    text.length = 0;
    return text.characters;
}

/* A gzip file of a few megabytes, in which the head is followed by 4 GB of one line. */
static void write_endless(const char *path, const char *head, const char *line_end) {
    char member[4096];
    size_t size;
    repeat("xxxxxxxxxx", MILLION / 10);
    repeat(line_end, 1);
    scratch_write("member.gz", finish());
    scratch_write(path, head);
    FILE *source = fopen("member.gz", "rb"), *target = fopen(path, "ab");
    assert_true(source && target);
    assert_in_range(size = fread(member, 1, sizeof member, source), 1, sizeof member - 1);
    for (int time = 0; time < 4000; time++)
        fwrite(member, 1, size, target);
    assert_int_equal(fclose(source) | fclose(target), 0);
}

static gvn_status read_set(const char *path, const char *content) {
    gvn_graphs *graphs;
    if (content)
        scratch_write(path, content);
    const gvn_status status = gvn_graphs_read(path, NULL, &graphs, &error);
    gvn_graphs_release(graphs);
    return status;
}

static void lines_and_records_end(void **state) {
    write_endless("line.xyz.gz", "1\n", "");
    ASSERT_FAILS(read_set("line.xyz.gz", NULL), GVN_ERROR_INPUT, "line 2: the line is longer than");
    write_endless("record.sdf.gz", "", "\n");
    ASSERT_FAILS(read_set("record.sdf.gz", NULL), GVN_ERROR_INPUT, "is its $$$$ missing?");
    write_endless("row.csv.gz", "smiles,id\nC,\"", "\n");
    ASSERT_FAILS(read_set("row.csv.gz", NULL), GVN_ERROR_INPUT, "line 2: the row is longer than");
}

static void claims_take_no_memory(void **state) {
    static const char *const graphs[][3] = {
        {"a.mtx",
         "%%MatrixMarket matrix coordinate pattern general\n2000000000 2000000000 1\n1 1\n",
         "claims 2000000000 vertices"},
        {"b.mtx", "%%MatrixMarket matrix coordinate pattern general\n9 9 9000000000000\n1 1\n",
         "is truncated"},
        {"c.mtx", "%%MatrixMarket matrix array real general\n2000000000 2000000000\n1\n",
         "is truncated"},
        {"a.metis", "2000000000 9000000000\n2\n1\n", "is truncated"},
        {"b.metis", "3000000000 9000000000\n", "at most 2147483647 vertices"},
    };
    gvn_context *context =
        test_open("cpu", &(gvn_context_options){sizeof(gvn_context_options), .threads = 1});
    gvn_graph *graph;
    for (size_t index = 0; index < GVN_COUNT_OF(graphs); index++) {
        scratch_write(graphs[index][0], graphs[index][1]);
        ASSERT_FAILS(gvn_graph_read(context, graphs[index][0], NULL, &graph, &error),
                     GVN_ERROR_INPUT, graphs[index][2]);
    }
    gvn_context_close(context);
    ASSERT_FAILS(read_set("a.xyz", "9000000000\n\nH 0 0 0\n"), GVN_ERROR_INPUT, "is truncated");
    scratch_write("S_A.txt", "1, 2\n");
    scratch_write("S_graph_indicator.txt", "1\n2000000000\n");
    ASSERT_FAILS(read_set(".", NULL), GVN_ERROR_INPUT, "S_graph_indicator.txt");
}

static gvn_status parse(const char *kernel) {
    gvn_arena arena = {0};
    const gvn_status status =
        gvn_expression_parse(kernel, NULL, 0, &arena, &(gvn_expression){0}, &error);
    gvn_arena_release(&arena);
    return status;
}

static void expressions_are_bounded(void **state) {
    repeat("(", MILLION);
    ASSERT_FAILS(parse(finish()), GVN_ERROR_ARGUMENT, "nested more than 64 deep");
    repeat("1+", 2 * MILLION);
    ASSERT_FAILS(parse(finish()), GVN_ERROR_ARGUMENT, "more than 1048576 bytes");
    /* Each level reads its argument three times. */
    repeat("normalized(", 60);
    repeat("1", 1);
    repeat(")", 60);
    ASSERT_FAILS(parse(finish()), GVN_ERROR_ARGUMENT, "more than 1024 operations");
}

static void json_is_bounded(void **state) {
    gvn_tensors *tensors;
    gvn_gnn *model;
    gvn_text_add(&text, (const char *)&(uint64_t){5 + MILLION}, 8);
    repeat("{\"a\":", 1);
    repeat("[", MILLION);
    const char *file = finish();
    ASSERT_FAILS(gvn_tensors_load(file, 13 + MILLION, &tensors, &error), GVN_ERROR_INPUT,
                 "the header is damaged");
    ASSERT_FAILS(gvn_gnn_create(&(gvn_tensors){0}, file + 8, &model, &error), GVN_ERROR_INPUT,
                 "not a JSON object");
    ASSERT_FAILS(gvn_gnn_create(&(gvn_tensors){0},
                                "{\"features\": 30, \"layers\": [{\"type\": \"Linear\", \"name\": "
                                "\"a\", \"out_channels\": 60000000}]}",
                                &model, &error),
                 GVN_ERROR_INPUT, "which is missing");
}

static void features_are_counted(void **state) {
    static gvn_feature features[4097];
    static gvn_graphs_part parts[20481];
    const gvn_graph_arrays arrays = {sizeof arrays, .node_count = 1, .node_features = features,
                                     .node_feature_count = GVN_COUNT_OF(features)};
    gvn_graphs *graphs;
    ASSERT_OK(gvn_graphs_create(&graphs, &error));
    ASSERT_FAILS(gvn_graphs_add(graphs, &arrays, &error), GVN_ERROR_INPUT, "more than 4096 named");
    gvn_graphs_release(graphs);
    ASSERT_FAILS(gvn_graphs_unpack(parts, GVN_COUNT_OF(parts), &graphs, &error), GVN_ERROR_INPUT,
                 "more than 20480 arrays");
}

static void smiles_nest_freely_up_to_their_length(void **state) {
    repeat("C(", 100000);
    repeat("C", 1);
    repeat(")", 100000);
    ASSERT_OK(read_set("deep.smi", finish()));
    repeat("CCCCCCCCCC", MILLION / 10 + 1);
    ASSERT_FAILS(read_set("long.smi", finish()), GVN_ERROR_INPUT, "more than 1000000 characters");
    for (int ring = 0; ring <= 1000; ring++)
        gvn_text_append(&text, "C%%(%d)", ring);
    ASSERT_FAILS(read_set("open.smi", finish()), GVN_ERROR_INPUT, "too many rings are open");
}

/* A strip of fused rings of five, each of which a search must shrink. */
static gvn_status add_strip(int atoms) {
    int32_t(*bonds)[2] = test_calloc(2 * (size_t)atoms, sizeof *bonds), count = 0;
    for (int atom = 0; atom + 1 < atoms; atom++)
        for (int step = 1; step <= (atom % 3 == 0 && atom + 4 < atoms ? 4 : 1); step += 3) {
            bonds[count][0] = atom;
            bonds[count++][1] = atom + step;
        }
    gvn_molecule strip = {sizeof strip, .elements = gvn_vector(&(int32_t){6}, GVN_INT32, atoms),
                          .bonds = gvn_matrix(bonds, GVN_INT32, count, 2),
                          .orders = gvn_vector(&(double){1.5}, GVN_FLOAT64, count)};
    strip.elements.strides[0] = strip.orders.strides[0] = 0;
    gvn_graphs *graphs;
    ASSERT_OK(gvn_graphs_create(&graphs, &error));
    const gvn_status status = gvn_graphs_add_molecule(graphs, &strip, &error);
    gvn_graphs_release(graphs);
    test_free(bonds);
    return status;
}

static void kekule_searches_end(void **state) {
    ASSERT_OK(add_strip(3002));
    ASSERT_FAILS(add_strip(60002), GVN_ERROR_INPUT, "conjugated rings");
}

static void neighbour_searches_end(void **state) {
    repeat("200000\n\n", 1);
    repeat("C 0 0 0\n", 200000);
    ASSERT_FAILS(read_set("heap.xyz", finish()), GVN_ERROR_INPUT, "within 2 angstrom of atom 0");
    /* So far out, they all fall in the last cell. */
    repeat("200000\n\n", 1);
    for (int atom = 1; atom <= 200000; atom++)
        gvn_text_append(&text, "C %de12 0 0\n", atom);
    ASSERT_FAILS(read_set("far.xyz", finish()), GVN_ERROR_INPUT, "search for neighbours");
}

static void look_ups_are_not_quadratic(void **state) {
    enum {
        ATOMS = 200000
    };
    repeat("smiles,", 1);
    repeat("name", MILLION);
    repeat("\nC", MILLION);
    ASSERT_FAILS(read_set("wide.csv", finish()), GVN_ERROR_INPUT, "times as long as the rows");
    repeat("1\n", 1);
    repeat("[ ", MILLION);
    repeat("\nH 0 0 0\n", 1);
    ASSERT_OK(read_set("brackets.xyz", finish()));
    for (int rising = 0; rising < 2; rising++) {
        gvn_text_append(&text, "\n\n\n0 V3000\nM  V30 COUNTS %d %d\nM  V30 BEGIN ATOM\n", ATOMS,
                        ATOMS - 1);
        for (int atom = 1; atom <= ATOMS; atom++)
            gvn_text_append(&text, "M  V30 %d C 0 0 0\n", 2 * (rising ? atom : ATOMS + 1 - atom));
        repeat("M  V30 BEGIN BOND\n", 1);
        for (int atom = 1; atom < ATOMS; atom++)
            gvn_text_append(&text, "M  V30 1 1 %d %d\n", 2 * atom, 2 * atom + 2);
        repeat("M  END\n", 1);
        if (rising)
            ASSERT_OK(read_set("chain.sdf", finish()));
        else
            ASSERT_FAILS(read_set("chain.sdf", finish()), GVN_ERROR_INPUT, "numbers must rise");
    }
}

/* Without its limit, each of these inputs takes many minutes, or many gigabytes. */
int main(void) {
#ifndef __OPTIMIZE__
    puts("Skipped: the cap on time is for an optimised build");
    return 77;
#endif
    const rlim_t seconds = SANITIZED ? 180 : 40, bytes = SANITIZED ? RLIM_INFINITY : 1 << 30;
    setrlimit(RLIMIT_CPU, &(struct rlimit){seconds, seconds});
    setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes});
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(lines_and_records_end),
        SCRATCH_TEST(claims_take_no_memory),
        cmocka_unit_test(expressions_are_bounded),
        cmocka_unit_test(json_is_bounded),
        cmocka_unit_test(features_are_counted),
        SCRATCH_TEST(smiles_nest_freely_up_to_their_length),
        cmocka_unit_test(kekule_searches_end),
        SCRATCH_TEST(neighbour_searches_end),
        SCRATCH_TEST(look_ups_are_not_quadratic),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    gvn_text_release(&text);
    return failures;
}
