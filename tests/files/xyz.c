/* XYZ files, and folders of them. */
#include "base/graphs.h"
#include "base/memory.h"
#include "tests/files/scratch.h"

#include <sys/stat.h>

#define ATOMS "Cl 0 0 0\nH 1.25 -0.5 0.001\n"

static gvn_error error;
static gvn_graphs *graphs;
static gvn_graphs_read_options options;

static gvn_status read_path(const char *path) {
    gvn_graphs_release(graphs);
    gvn_status status = gvn_graphs_read(path, &options, &graphs, &error);
    assert_true((status == GVN_OK) == (graphs != NULL));
    return status;
}

static gvn_status read_text(const char *text) {
    scratch_write("in.xyz", text);
    return read_path("in.xyz");
}

static int set_up(void **state) {
    gvn_graphs_read_options_init(&options, sizeof options);
    return scratch_enter(state);
}

static int tear_down(void **state) {
    gvn_graphs_release(graphs);
    graphs = NULL;
    return scratch_leave(state);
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
        {"1\n\n104 0 0 0\n", "'104' is no element"},
        {"2\n\nC 6.0 0 0 0\nO 8.0 0 0 1.1\n", "line 1: this frame has atomic numbers where x"},
        {"2\n\n1 6 0 0 0\n2 8 0 0 1.1\n", "line 1: this frame has atomic numbers where x"},
        {"1\n\nC 0 nan 0\n", "line 3: the y coordinate 'nan'"},
        {"1\n\nC 0 0 1.0.0\n", "the z coordinate '1.0.0'"},
        {"2\nLattice=\"9 0 0 0 9 0 0 0 9\"\n" ATOMS, "line 2: the structure is periodic"},
        {"2\npbc=[F, T, F] lattice=\"9 0 0 0 9 0 0 0 9\"\n" ATOMS, "periodic"},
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
}

static void reads_a_folder_in_order_up_to_a_limit(void **state) {
    (void)state;
    assert_int_equal(mkdir("set", 0700), 0);
    ASSERT_FAILS(read_path("set"), GVN_ERROR_INPUT, "set holds no XYZ files");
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
    scratch_write("a.sdf.gz", "");
    scratch_write("b.pdb", "");
    ASSERT_FAILS(read_path("a.sdf.gz"), GVN_ERROR_INPUT, "SDF files are not supported");
    ASSERT_FAILS(read_path("b.pdb"), GVN_ERROR_INPUT, "PDB files are not supported");
    ASSERT_FAILS(read_path("."), GVN_ERROR_INPUT, "SDF files are not supported");
    options.limit = -1;
    ASSERT_FAILS(read_path("."), GVN_ERROR_ARGUMENT, "limit");
}

static void reads_qm7(void **state) {
    (void)state;
    options.id = "id";
    ASSERT_OK(read_path(test_shared_path("data/molecules/qm7.xyz.gz")));
    assert_int_equal(gvn_graphs_count(graphs), 7101);
    assert_int_equal(gvn_graphs_node_count(graphs), 109600);
    assert_string_equal(gvn_graphs_id(graphs, 1), "0002");
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(reads_every_spelling_alike),        TEST(names_the_line_and_the_cause),
        TEST(takes_ids_from_a_key_or_the_title), TEST(reads_a_folder_in_order_up_to_a_limit),
        TEST(refuses_other_formats_by_name),     TEST(reads_qm7),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
