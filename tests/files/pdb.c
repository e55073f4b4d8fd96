/* PDB files. */
#include "base/graphs.h"
#include "base/memory.h"
#include "tests/files/reading.h"

#include <string.h>

/* `atom` is columns 13 to 26: the name, location, residue, chain and number. */
#define LINE(kind, atom, x, element)                                                               \
    kind "    1 " atom "    " x "   0.000   0.000  1.00  0.00          " element "\n"
#define ATOM(atom, element) LINE("ATOM  ", atom, "   0.000", element)
#define HETATM(atom, element) LINE("HETATM", atom, "   0.000", element)
#define CARBON ATOM(" CA  GLY A   1", " C")

static void assert_elements(const char *expected) {
    char found[128], *at = found;
    for (int64_t node = 0; node < gvn_graphs_node_count(graphs); node++)
        at = stpcpy(at, gvn_element_symbol((int)graphs->node_features.columns[0].values[node]));
    assert_string_equal(found, expected);
}

static void takes_the_first_model_and_location_without_water(void **state) {
    (void)state;
    ASSERT_OK(read_as(
        "in.pdb",
        "TITLE     A SMALL\nTITLE    2 PROTEIN\nMODEL        1\n" ATOM(" N  BGLY A   1", " N")
            LINE("ATOM  ", " OG ASER A   2", "-100.125", " O") ATOM(" N  CGLY A   1", " N")
                ATOM(" SG BCYS A   2", " S") HETATM(" O   HOH A   3", " O")
                    LINE("HETATM", "ZN    ZN A   4", "   2.000",
                         "ZN") "ENDMDL\nMODEL        2\n" CARBON "ENDMDL\nEND\nEND\n"));
    assert_elements("NOZn");
    assert_string_equal(gvn_graphs_id(graphs, 0), "A SMALL PROTEIN");
    assert_int_equal(gvn_graphs_edge_count(graphs), 1);
    ASSERT_CLOSE(graphs->edges[0].weight, 1 - 2 / (3 * sqrt(1.55 * 2.01)), 1e-14);
    options.id = "file";
    options.adjacency = GVN_ADJACENCY_GAUSSIAN;
    ASSERT_OK(read_as("1.x.pdb.gz", CARBON "END\n" CARBON));
    assert_string_equal(gvn_graphs_id(graphs, 1), "1.x");
    assert_int_equal(gvn_graphs_adjacency(graphs), GVN_ADJACENCY_GAUSSIAN);
}

static void tells_elements_from_names(void **state) {
    (void)state;
    ASSERT_OK(read_as("in.pdb", ATOM(" CA  GLY A   1", "") HETATM("CA    CA A   2", "")
                                    ATOM("HG11 VAL A   3", "") ATOM("1HG1 VAL A   3", "12") HETATM(
                                        "FE   HEM A   4", "") HETATM(" NA  HEM A   4", "")
                                        ATOM("CD   PRO A   5", "") HETATM("SE   MSE A   6", "")));
    assert_elements("CCaHHFeNCSe");
}

static void names_the_line_and_the_cause(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "no ATOM or HETATM record"},
        {HETATM(" O   HOH A   3", " O"), "but those of water"},
        {CARBON "ATOM      2  C   GLY A   1       0.000", "line 2: the atom ends before column 54"},
        {LINE("ATOM  ", " CA  GLY A   1", "     nan", " C"), "line 1: the x coordinate 'nan'"},
        {ATOM(" CA  GLY A   1", " X"), "'X' in columns 77 and 78 is no element"},
        {CARBON "  " CARBON, "line 2: this atom's record is not in its columns"},
        {ATOM(" SOD SOD A   1", ""), "nor does the name ' SOD'"},
        {"MODEL        1\n" CARBON, "truncated: it ends without ENDMDL"},
        {"SEQRES   1 A    1  GLY\n" CARBON, "truncated: it ends without END"},
    };
    for (size_t index = 0; index < GVN_COUNT_OF(cases); index++)
        ASSERT_FAILS(read_as("in.pdb", cases[index][0]), GVN_ERROR_INPUT, cases[index][1]);
}

static void reads_two_entries_of_the_archive(void **state) {
    (void)state;
    ASSERT_OK(read_path(test_shared_path("data/molecules/pdb")));
    assert_string_equal(gvn_graphs_id(graphs, 0), "1A8O");
    assert_memory_equal(graphs->node_offsets, ((int64_t[]){0, 556, 556 + 990}),
                        3 * sizeof(int64_t));
    assert_int_equal(graphs->edge_offsets[1], 6016);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        READING_TEST(takes_the_first_model_and_location_without_water),
        READING_TEST(tells_elements_from_names),
        READING_TEST(names_the_line_and_the_cause),
        READING_TEST(reads_two_entries_of_the_archive),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
