/* XYZ files, and folders of them. */
#include "base/graphs.h"
#include "base/memory.h"
#include "tests/files/reading.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define ATOMS "Cl 0 0 0\nH 1.25 -0.5 0.001\n"

static gvn_status read_text(const char *text) {
    return read_as("in.xyz", text);
}

static void reads_every_spelling_alike(void **state) {
    (void)state;
    static const char *const texts[] = {
        "2\n\n" ATOMS,
        "2\n# a title\n" ATOMS "\n\n",
        "\xEF\xBB\xBF 2 \r\ntitle\r\nCL\t0\t0\t0\r\nh\t1.25\t-.5\t1e-3",
        "# made by hand\n\n2 atoms\nit's \"odd = \n17 0 0 0\n\n% here\n1 +1.25 -0.5 1D-3\n",
        "2,,,\ntitle,,,\n\"cl\",0,0,0\n,,,\nD, 1.25, -0.5, \"0.001\"\n",
        "2;;;\n;;;\nCl1;0;0;0\nH2;1,25;-0,5;0,001\n",
        "2\n\nCl 0 0 0 -0.2 # so, more\nH 1.25 -0.5 0.001 0.2\n",
        "2\nProperties=id:I:1:forces:R:3:pos:R:3:species:S:1\n"
        "1 9 9 9 0 0 0 Cl\n2 9 9 9 1.25 -0.5 0.001 H\n",
        "2\nnote=\"no \\\" Lattice=1\" properties = \"pos:R:3:Z:I:1\"\n0 0 0 17\n1.25 -0.5 0.001 1",
        "2\nLattice=\"9 0 0 0 9 0 0 0 9\" pbc=\"F F F\" length_unit=Angstrom\n" ATOMS,
    };
    gvn_graphs *expected;
    gvn_array elements = gvn_vector((int32_t[]){17, 1}, GVN_INT32, 2);
    gvn_array positions = gvn_matrix((double[]){0, 0, 0, 1.25, -0.5, 0.001}, GVN_FLOAT64, 2, 3);
    ASSERT_OK(gvn_graphs_create(&expected, &error));
    ASSERT_OK(gvn_graphs_add_atoms(expected, NULL, &elements, &positions, 0, &error));
    for (size_t index = 0; index < GVN_COUNT_OF(texts); index++) {
        ASSERT_OK(read_text(texts[index]));
        assert_same_graphs(graphs, expected);
    }
    gvn_graphs_release(expected);
}

static void names_the_line_and_the_cause(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "in.xyz is empty"},
        {ATOMS, "in.xyz, line 1: expected the number of atoms"},
        {"0\n\n", "line 1: a molecule cannot have 0 atoms"},
        {"2\n", "line 1: the file is truncated"},
        {"2\n" ATOMS, "line 3: the file is truncated"},
        {"9000000000000\n\n" ATOMS, "after 2 of the 9000000000000 atoms that line 1 announces"},
        {"3\n\n" ATOMS "2\n\n" ATOMS, "line 5: expected the 4 columns of an atom, and found 1"},
        {"1\n\n" ATOMS, "line 4: expected the number of atoms that starts the next frame"},
        {"1\n\n6 0 0 0\n1 1 0 0\n\nH 0 0 0\n", "line 4: expected the number of atoms"},
        {"1\n\nC 0 0", "line 3: expected the 4 columns"},
        {"1\n\nXx 0 0 0\n", "line 3: 'Xx' is no element"},
        {"1\n\n119 0 0 0\n", "'119' is no element"},
        {"2\n\nC 6.0 0 0 0\nO 8.0 0 0 1.1\n", "line 1: this frame has atomic numbers where x"},
        {"2\n\n1 6 0 0 0\n2 8 0 0 1.1\n", "line 1: this frame has atomic numbers where x"},
        {"1\n\nC 0 nan 0\n", "line 3: the y coordinate 'nan'"},
        {"1\n\nC 0 0 1.0.0\n", "the z coordinate '1.0.0'"},
        {"2\nLattice=\"9 0 0 0 9 0 0 0\"\n" ATOMS, "line 2: Lattice is '9 0 0 0 9 0 0 0'"},
        {"2\nLattice=\"9 0 0 0 9 0 9 9 0\"\n" ATOMS, "the periodic cell is flat"},
        {"2\npbc=[F, T] lattice=\"9 0 0 0 9 0 0 0 9\"\n" ATOMS, "needs three of T and F"},
        {"2\nLattice=\".5 0 0 0 .5 0 0 0 .5\"\n" ATOMS, "too small for its atoms"},
        {"2\nlength_unit=bohr\n" ATOMS, "must be in angstrom"},
        {"2\nProperties=species:S:1\n" ATOMS, "lacks pos:R:3"},
        {"2\nProperties=species:S\n" ATOMS, "name:type:count"},
        {"2\nProperties=species:S:1:pos:R:3:charge:R:1\n" ATOMS, "expected the 5 columns"},
    };
    for (size_t index = 0; index < GVN_COUNT_OF(cases); index++)
        ASSERT_FAILS(read_text(cases[index][0]), GVN_ERROR_INPUT, cases[index][1]);
}

static void takes_ids_from_a_key_or_the_title(void **state) {
    (void)state;
    ASSERT_OK(read_text("2\n acide chlorhydré, T=3 \n" ATOMS "2\n\n" ATOMS "2\nid=007\n" ATOMS));
    assert_string_equal(gvn_graphs_id(graphs, 0), "acide chlorhydré, T=3");
    assert_string_equal(gvn_graphs_id(graphs, 1), "2");
    assert_string_equal(gvn_graphs_id(graphs, 2), "3");
    options.id = "id";
    ASSERT_FAILS(read_path("in.xyz"), GVN_ERROR_INPUT, "line 2: the comment line has no key 'id'");
    ASSERT_OK(read_text("2\ngrid=1 id=007\n" ATOMS "2\nempty= id=\"a b\" x=1\n" ATOMS));
    assert_string_equal(gvn_graphs_id(graphs, 0), "007");
    assert_string_equal(gvn_graphs_id(graphs, 1), "a b");
    ASSERT_OK(read_text("2\nid=\"a \\\"b\\\" \\c\" x=1\n" ATOMS));
    assert_string_equal(gvn_graphs_id(graphs, 0), "a \"b\" \\c");
    assert_string_equal(gvn_graphs_property(graphs, 0, "x"), "1");
}

static void reads_a_folder_in_order_up_to_a_limit(void **state) {
    (void)state;
    assert_int_equal(mkdir("set", 0700), 0);
    ASSERT_FAILS(read_path("set"), GVN_ERROR_INPUT, "set holds no XYZ, SDF");
    scratch_write("set/c.extxyz", "2\nfourth\n" ATOMS);
    scratch_write("set/b.XYZ.gz", "2\nsecond\n" ATOMS "2\nthird\n" ATOMS);
    scratch_write("set/a.xyz", "2\nfirst\n" ATOMS);
    scratch_write("set/._a.xyz", "not a molecule");
    scratch_write("set/targets.csv", "nor this");
    ASSERT_OK(read_path("set/"));
    assert_int_equal(gvn_graphs_count(graphs), 4);
    assert_string_equal(gvn_graphs_id(graphs, 3), "fourth");
    scratch_write("set/d.xyz", "1\n");
    ASSERT_FAILS(read_path("set/"), GVN_ERROR_INPUT, "set/d.xyz, line 1");
    options.limit = 2;
    options.adjacency = GVN_ADJACENCY_TENT;
    ASSERT_OK(read_path("set"));
    assert_int_equal(gvn_graphs_count(graphs), 2);
    assert_string_equal(gvn_graphs_id(graphs, 1), "second");
    assert_int_equal(graphs->adjacency, GVN_ADJACENCY_TENT);
}

static void refuses_other_formats_by_name(void **state) {
    (void)state;
    ASSERT_FAILS(read_path("absent.xyz"), GVN_ERROR_FILE, "absent.xyz: No such file");
    scratch_write("a.mol2.gz", "");
    ASSERT_FAILS(read_path("a.mol2.gz"), GVN_ERROR_INPUT, "MOL2 files are not supported");
    ASSERT_FAILS(read_path("."), GVN_ERROR_INPUT, "MOL2 files are not supported");
    scratch_write("a.sdf", "");
    scratch_write("b.pdb", "");
    ASSERT_FAILS(read_path("."), GVN_ERROR_INPUT, "two formats, as in a.sdf and b.pdb");
    options.limit = -1;
    ASSERT_FAILS(read_path("."), GVN_ERROR_ARGUMENT, "limit");
}

static void joins_atoms_across_a_periodic_cell(void **state) {
    (void)state;
    static const struct {
        const char *keys;
        double length;
    } cases[] = {{"Lattice=\"30 0 0 0 40 0 0 0 50\"", 1.5},
                 {"Lattice=[[30, 0, 0], [0, 0, 0], [0, 0, 0]] pbc=[T, F, F]", 1.5},
                 {"pbc=\"F T T\" Lattice=\"30 0 0 0 40 0 0 0 50\"", 28.5}};
    for (size_t index = 0; index < GVN_COUNT_OF(cases); index++) {
        char text[256];
        snprintf(text, sizeof text, "2\n%s\nC 0.5 0 0\nC 29 0 0\n", cases[index].keys);
        ASSERT_OK(read_text(text));
        assert_int_equal(gvn_graphs_edge_count(graphs), 1);
        ASSERT_CLOSE(graphs->edge_features.columns[0].values[0], cases[index].length, 1e-14);
    }
}

static void skips_a_frame_and_keeps_properties(void **state) {
    (void)state;
    options.skip_invalid = true;
    ASSERT_OK(read_text("2\n\nXx 0 0 0\nH 0 0 1\n2\nenergy=-1.5 note=\"a b\"\n" ATOMS));
    assert_string_equal(gvn_graphs_id(graphs, 0), "2");
    assert_string_equal(gvn_graphs_property(graphs, 0, "Energy"), "-1.5");
    assert_string_equal(gvn_graphs_property_name(graphs, 0, 1), "note");
    assert_null(gvn_graphs_property_name(graphs, 0, 2));
    assert_non_null(strstr(gvn_graphs_skipped(graphs, 0), "line 3: 'Xx' is no element"));
    assert_null(gvn_graphs_skipped(graphs, 1));
    ASSERT_FAILS(read_text("2\n\n" ATOMS "2\n\nH 0 0 0\n"), GVN_ERROR_INPUT, "truncated");
    ASSERT_FAILS(read_text("1\n\nXx 0 0 0\n"), GVN_ERROR_INPUT, "none of the molecules");
}

static void reads_qm7(void **state) {
    (void)state;
    options.id = "id";
    ASSERT_OK(read_path(test_shared_path("data/molecules/qm7.xyz.gz")));
    assert_int_equal(gvn_graphs_count(graphs), 7101);
    assert_int_equal(gvn_graphs_node_count(graphs), 109600);
    assert_string_equal(gvn_graphs_id(graphs, 1), "0002");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        READING_TEST(reads_every_spelling_alike),
        READING_TEST(names_the_line_and_the_cause),
        READING_TEST(takes_ids_from_a_key_or_the_title),
        READING_TEST(reads_a_folder_in_order_up_to_a_limit),
        READING_TEST(refuses_other_formats_by_name),
        READING_TEST(reads_qm7),
        READING_TEST(joins_atoms_across_a_periodic_cell),
        READING_TEST(skips_a_frame_and_keeps_properties),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
