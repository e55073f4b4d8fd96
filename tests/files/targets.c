/* Targets from properties and files, and lists of ids. */
#include "base/memory.h"
#include "tests/files/reading.h"

#include <string.h>

#define SET "id,smiles,y,z\na,C,1.5,1\nb b,N,-2,\nc,O,3e0,high\n"

static double values[3];

static gvn_status read_targets(const char *target, gvn_no_target_callback *missing, void *data) {
    gvn_array targets = gvn_vector(values, GVN_FLOAT64, gvn_graphs_count(graphs));
    memset(values, 0, sizeof values);
    return gvn_graphs_targets(graphs, target, &targets, missing, data, &error);
}

static void count_calls(void *data, const char *message) {
    *(int *)data += strstr(message, "graph ") == message;
}

static void come_from_a_property(void **state) {
    (void)state;
    ASSERT_OK(read_as("in.csv", SET));
    ASSERT_OK(read_targets("Y", NULL, NULL));
    assert_memory_equal(values, ((double[]){1.5, -2, 3}), sizeof values);
    ASSERT_FAILS(read_targets("z", NULL, NULL), GVN_ERROR_INPUT, "graph 2 (b b): its z is missing");
    ASSERT_FAILS(read_targets("id", NULL, NULL), GVN_ERROR_INPUT,
                 "graph 1 (a): its id, 'a', is not");
    ASSERT_FAILS(read_targets("w", NULL, NULL), GVN_ERROR_INPUT, "has 'id', 'smiles', 'y', 'z'");
    int calls = 0;
    ASSERT_OK(read_targets("z", count_calls, &calls));
    assert_true(calls == 2 && values[0] == 1 && isnan(values[1]) && isnan(values[2]));
}

static void come_from_a_file(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"t", "1.5\n-2\n3"},
        {"t", "Energies of 2020\nenergy\n1.5\n-2\n3"},
        {"t", ",0\n0,1.5\n1,-2\n2,3\n"},
        {"t", ",y\nc,3\na,1.5\nb b,-2\n"},
        {"t", ",key,y\n0,c,3\n1,a,1.5\n2,b b,-2\n"},
        {"t", "c\t3\nother\tNA\nb b\t-2\na\t1.5\n"},
        {"t", "c 3\n\"b b\" -2\na 1.5\n"},
        {"t", "A title\n\ny;note;ID\n3;x;c\n1,5;y;a\n-2;z;b b\n3;x;c\n"},
        {"t", "Run 7\n1.5\n-2\n3\n"},
        {"t", "0\n1.5\n-2\n3\n"},
        {"t", "0,1\nc,3\na,1.5\nb b,-2\n"},
        {"t", "y\r\n1,5\r\n-2\r\n3,0\r\n"},
        {"t", "sep=;\nid;y\nc;3\na;1,5\nb b;-2\n"},
        {"t", "\"y\"\n\"1\" 1.5\n\"2\" -2\n\"3\" 3\n"},
        {"t", "\"mol\" \"y\"\n\"1\" \"c\" 3\n\"2\" \"a\" 1.5\n\"3\" \"b b\" -2\n"},
        {"t", ",Unnamed: 0,key,y\n0,0,c,3\n1,1,a,1.5\n2,2,b b,-2\n"},
        {"t:y", "molecule,x,y\nc,0,3\na,0,1.5\nb b,0,-2\n"},
        {"t:y", "x,y\n0.5,1.5\n1,-2\n2,3\n"},
    };
    ASSERT_OK(read_as("in.csv", SET));
    for (size_t index = 0; index < GVN_COUNT_OF(cases); index++) {
        scratch_write("t", cases[index][1]);
        ASSERT_OK(read_targets(cases[index][0], NULL, NULL));
        assert_memory_equal(values, ((double[]){1.5, -2, 3}), sizeof values);
    }
    static const char *const faults[][2] = {
        {"1\n2\n", "t has 2 targets for 3 graphs"},
        {"1\n2\n3\n4\n", "t has 4 targets"},
        {"1\nnan\n3\n", "graph 2 (b b): t, line 2: its target, 'nan', is not"},
        {"a,1\nc,3\n", "graph 2 (b b): t has no row with its id"},
        {"a,1\na,2\n", "line 2: the id 'a' has another value on line 1"},
        {"id,x,y\na,1,2\n", "name one, as in t:COLUMN"},
        {"id,y\na,1,5\n", "more cells"},
    };
    for (size_t index = 0; index < GVN_COUNT_OF(faults); index++) {
        scratch_write("t", faults[index][0]);
        ASSERT_FAILS(read_targets("t", NULL, NULL), GVN_ERROR_INPUT, faults[index][1]);
    }
}

static void keep_their_rows_when_graphs_are_left_out(void **state) {
    (void)state;
    scratch_write("t", "1\n2\n3\n4\n5\n");
    scratch_write("ids", "3\n");
    options.skip_invalid = true;
    options.except = "ids";
    options.limit = 3;
    ASSERT_OK(read_as("in.smi", "C(\nC\nN\nO\nF\n"));
    ASSERT_OK(read_targets("t", NULL, NULL));
    assert_memory_equal(values, ((double[]){2, 4, 0}), sizeof values);
    assert_non_null(strstr(gvn_graphs_skipped(graphs, 0), "line 1"));
    /* With a limit, one row too many does not show that a 0 is pandas' header. */
    scratch_write("t", "0\n2\n3\n4\n5\n");
    ASSERT_OK(read_targets("t", NULL, NULL));
    assert_memory_equal(values, ((double[]){2, 4, 0}), sizeof values);
    scratch_write("t", "0\n2.5\n3.5\n4.5\n5.5\n");
    ASSERT_FAILS(read_targets("t", NULL, NULL), GVN_ERROR_INPUT, "put the header target above");
    scratch_write("t", "0\n2\n9\n4\n5\n7\n3\n8\n6\n");
    ASSERT_FAILS(read_targets("t", NULL, NULL), GVN_ERROR_INPUT, "put the header target above");
    scratch_write("t", "0\n1\n0\n0\n1\n1\n0\n1\n0\n");
    ASSERT_OK(read_targets("t", NULL, NULL));
    assert_memory_equal(values, ((double[]){1, 0, 0}), sizeof values);
}

static void numbers_as_ids_are_joined_however_programs_write_them(void **state) {
    (void)state;
    ASSERT_OK(read_as("in.smi", "C 70\nN -8\nO 9\n"));
    scratch_write("t", "9.000000000000000000e+00 3\n7.000000000000000000e+01 1.5\n"
                       "-8.000000000000000000e+00 -2\n");
    ASSERT_OK(read_targets("t", NULL, NULL));
    assert_memory_equal(values, ((double[]){1.5, -2, 3}), sizeof values);
    options.only = "ids";
    scratch_write("ids", "0\n9\n");
    ASSERT_OK(read_path("in.smi"));
    assert_true(gvn_graphs_count(graphs) == 1 && gvn_graphs_number(graphs, 0) == 3);
    const char *from_zero = "C 0\nC 1\nC 2\nC 3\nC 4\nC 5\nC 6\nC 7\nC 8\nC 9\n";
    scratch_write("ids", "0\n1\n2\n3\n4\n5\n6\n7\n9\n");
    ASSERT_OK(read_as("in.smi", from_zero));
    assert_int_equal(gvn_graphs_count(graphs), 9);
    scratch_write("ids", "0\n9\n2\n3\n1\n5\n6\n7\n4\n");
    ASSERT_FAILS(read_path("in.smi"), GVN_ERROR_INPUT, "put the header id above it");
}

static void a_list_of_ids_picks_graphs(void **state) {
    (void)state;
    options.only = "ids";
    scratch_write("ids", "rank,id,std\n1,c,0.5\n2,b b,0.25\n");
    ASSERT_OK(read_as("in.csv", SET));
    assert_int_equal(gvn_graphs_count(graphs), 2);
    assert_string_equal(gvn_graphs_property(graphs, 1, "z"), "high");
    scratch_write("ids", "b b\nd\n");
    ASSERT_FAILS(read_path("in.csv"), GVN_ERROR_INPUT, "ids, line 2: no graph has the id 'd'");
    scratch_write("ids", "");
    ASSERT_FAILS(read_path("in.csv"), GVN_ERROR_INPUT, "ids leaves no graph");
    static const char *const lists[] = {"#tea\n# why\n'=a\n",
                                        "Chosen\nid\n#tea\n=a\n",
                                        "0\n#tea\n=a\n",
                                        "column_0\n#tea\n=a\n",
                                        "\"V1\"\n#tea\n=a\n",
                                        ",0\n0,#tea\n1,=a\n",
                                        "\"x\"\n\"1\" \"#tea\"\n\"2\" \"=a\"\n"};
    for (size_t index = 0; index < GVN_COUNT_OF(lists); index++) {
        scratch_write("ids", lists[index]);
        ASSERT_OK(read_as("in.smi", "C =a\nN b\nO #tea\n"));
        assert_true(gvn_graphs_count(graphs) == 2 && gvn_graphs_number(graphs, 1) == 3);
    }
    scratch_write("ids", "0\n2\n");
    ASSERT_FAILS(read_as("in.smi", "C\nN\nO\n"), GVN_ERROR_INPUT, "no graph has the id '0'");
    scratch_write("ids", "2,3\n");
    ASSERT_FAILS(read_path("in.smi"), GVN_ERROR_INPUT, "needs an id a line");
    /* The first molecule's rank is its id by chance. */
    scratch_write("ids", "rank,id\n1,2\n");
    ASSERT_OK(read_as("in.csv", "smiles,rank\nC,1\nN,7\n"));
    assert_int_equal(gvn_graphs_number(graphs, 0), 2);
    scratch_write("ids", "id,graph_number\n'=a,3\n");
    ASSERT_OK(read_as("in.smi", "C =a\nN b\nO =a\n"));
    assert_true(gvn_graphs_count(graphs) == 1 && gvn_graphs_number(graphs, 0) == 3);
    assert_int_equal(gvn_graphs_number(graphs, 1), 0);
    ASSERT_FAILS(read_as("in.smi", "C =a\nO =a\nN b\n"), GVN_ERROR_INPUT,
                 "no graph has both the number 3 and the id '=a'");
}

static void a_tu_set_has_labels_and_attributes(void **state) {
    (void)state;
    scratch_write("S_A.txt", "1, 2\n");
    scratch_write("S_graph_indicator.txt", "1\n1\n2\n");
    scratch_write("S_graph_labels.txt", "-1\n1\n");
    scratch_write("S_graph_attributes.txt", "0, 0.1\n0, 0.30000000000000004\n");
    ASSERT_OK(read_path("."));
    assert_string_equal(gvn_graphs_property(graphs, 0, "label"), "-1");
    ASSERT_OK(read_targets("attributes_2", NULL, NULL));
    assert_true(values[0] == 0.1 && values[1] == 0.30000000000000004);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        READING_TEST(come_from_a_property),
        READING_TEST(come_from_a_file),
        READING_TEST(keep_their_rows_when_graphs_are_left_out),
        READING_TEST(numbers_as_ids_are_joined_however_programs_write_them),
        READING_TEST(a_list_of_ids_picks_graphs),
        READING_TEST(a_tu_set_has_labels_and_attributes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
