/* SMILES and SDF files, and the one bond graph that every drawing of a molecule gives. */
#include "base/graphs.h"
#include "base/memory.h"
#include "base/text.h"
#include "tests/files/reading.h"

#include <stdlib.h>
#include <string.h>

#define ATOM(symbol) "    0.0000    0.0000    0.0000 " symbol "\n"
#define HEADER(title, counts) title "\n\n\n" counts "  0  0  0  0  0  0  0  0999 V2000\n"
#define METHANOL(title) HEADER(title, "  2  1") ATOM("C") ATOM("O") "  1  2  1\nM  END\n"
#define FIVE_RING "  1  2  4\n  2  3  4\n  3  4  4\n  4  5  4\n  5  1  4\n"
#define V3000(lines)                                                                               \
    "\n\n\n  0  0  0     0  0            999 V3000\nM  V30 BEGIN CTAB\n" lines                     \
    "M  V30 END CTAB\nM  END\n"

static int compare_words(const void *one, const void *other) {
    return strcmp(one, other);
}

/*
 * The atoms in the order of the alphabet, each as its symbol, hydrogens and charge, and then its
 * bonds' symbols (: for order 1.5), each with an r if it is in a ring.
 */
static void describe(int64_t graph, gvn_text *text) {
    static char words[64][40];
    const gvn_column *nodes = graphs->node_features.columns, *edges = graphs->edge_features.columns;
    int64_t first = graphs->node_offsets[graph], count = graphs->node_offsets[graph + 1] - first;
    for (int32_t node = 0; node < count; node++) {
        int charge = (int)nodes[1].values[first + node], degree = 0;
        char *at = stpcpy(words[node], gvn_element_symbol((int)nodes[0].values[first + node]));
        for (int left = (int)nodes[3].values[first + node]; left > 0; left--)
            *at++ = 'h';
        for (int left = abs(charge); left > 0; left--)
            *at++ = charge > 0 ? 'p' : 'm';
        for (int kind = 0; kind < 10; kind++)
            for (int64_t edge = graphs->edge_offsets[graph]; edge < graphs->edge_offsets[graph + 1];
                 edge++)
                if ((graphs->edges[edge].low == node || graphs->edges[edge].high == node) &&
                    4 * (edges[1].values[edge] - 1) + edges[0].values[edge] == kind) {
                    *at++ = "-:= #"[kind / 2];
                    at = stpcpy(at, kind % 2 ? "r" : "");
                    degree++;
                }
        *at = '\0';
        assert_true(nodes[2].values[first + node] == degree);
    }
    qsort(words, (size_t)count, sizeof *words, compare_words);
    for (int32_t node = 0; node < count; node++)
        gvn_text_append(text, "%s%s", node ? " " : "", words[node]);
}

static void assert_all_are(const char *expected) {
    for (int64_t graph = 0; graph < graphs->count; graph++) {
        gvn_text text = {0};
        describe(graph, &text);
        assert_string_equal(text.characters, expected);
        gvn_text_release(&text);
    }
}

static void every_drawing_gives_one_graph(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"CO\n[H]OC([H])([2H])[H]\n[13CH3:7][OH]\nC1.O1\nC%12.O%12\nC%(345).O%(345)", "Chhh- Oh-"},
        {"Oc1ccccc1Cl\nOC1=CC=CC=C1Cl\nOC1C=CC=CC=1Cl\nO-C1:C:C:C:C:C:1Cl",
         "C-:r:r C-:r:r Ch:r:r Ch:r:r Ch:r:r Ch:r:r Cl- Oh-"},
        {"c1cc[nH]c1\nC1=CNC=C1\n[H]n1cccc1\nc1cccn1(H)", "Ch-r=r Ch-r=r Ch-r=r Ch-r=r Nh-r-r"},
        {"CN(=O)=O\nC[N+](=O)[O-]\n[O-][N+2]([O-])C", "Chhh- Np--= O= Om-"},
        {"O=n1ccccc1\n[O-][n+]1ccccc1\nO=N1=CC=CC=C1",
         "Ch:r:r Ch:r:r Ch:r:r Ch:r:r Ch:r:r Np-:r:r Om-"},
        {"CN=N#N\nCN=[N+]=[N-]\nC[N-][N+]#N", "Chhh- N-= Nm= Np=="},
        {"C=N#N\nC=[N+]=[N-]\n[CH2-][N+]#N", "Chh= Nm= Np=="},
        {"C[N+]#[C-]\nCN=[C]", "Chhh- Cm# Np-#"},
        {"CS(C)=O\nC[S@+](C)[O-]", "Chhh- Chhh- O= S--="},
        {"OCl(=O)(=O)=O\nO[Cl+3]([O-])([O-])[O-]", "Cl-=== O= O= O= Oh-"},
        {"CO[Na]\nC[O-].[Na+]", "Chhh- Nap Om-"},
        {"CN(C)(C)[Pt]\nCN(C)(C)->[Pt]\n[Pt]<-N(C)(C)C", "Chhh- Chhh- Chhh- N---- Pt-"},
        {"[H][H]\n[HH]", "Hh"},
        {"[Fe++]\n[Fe+2]", "Fepp"},
        {"F/C=C\\Br\nFC=CBr", "Br- Ch-= Ch-= F-"},
        {"C1CC1C1CC1", "Ch--r-r Ch--r-r Chh-r-r Chh-r-r Chh-r-r Chh-r-r"},
        /* Azulene has odd rings, and its middle bond is never double. */
        {"c1ccc2cccc2cc1\nc12cccc1ccccc2\nC1=CC2=CC=CC=CC2=C1",
         "C-r:r:r C-r:r:r Ch:r:r Ch:r:r Ch:r:r Ch:r:r Ch:r:r Ch:r:r Ch:r:r Ch:r:r"},
        {"c1ccoc1c1ccco1\nc1ccoc1-c1ccco1",
         "C--r=r C--r=r Ch-r=r Ch-r=r Ch-r=r Ch-r=r Ch-r=r Ch-r=r O-r-r O-r-r"},
    };
    for (size_t index = 0; index < GVN_COUNT_OF(cases); index++) {
        ASSERT_OK(read_as("in.smi", cases[index][0]));
        assert_all_are(cases[index][1]);
    }
    assert_int_equal(gvn_graphs_kind_of(graphs), GVN_GRAPHS_BONDS);
    gvn_graph_kernel_options kernel = GVN_GRAPH_KERNEL_OPTIONS_INIT;
    gvn_graph_kernel_defaults(graphs, &kernel);
    assert_string_equal(kernel.edge, "delta(ring, 0.5)");
}

/* A capital N between colons has its hydrogens as open as an SDF's aromatic bonds leave them. */
static void aromatic_bonds_get_the_hydrogens_that_they_imply(void **state) {
    (void)state;
    static const char *const clear[] = {
        "c1cnc[nH]1\nC:1:C:N:C:N:1",
        "Cc1cc(C)[nH]n1\nCC:1:C:C(C):N:N:1",
        "Clc1ccccc1-c1nc2ccccc2[nH]1\nClC1=CC=CC=C1C:1:N:C:2:C:C:C:C:C:2:N:1",
        "c1c[nH]c(n1)-c1ncc[nH]1\nC:1:C:N:C(:N:1)C:1:N:C:C:N:1",
        "c1ccc2[nH]ccc2c1\nC:1:C:C:C:2:N:C:C:C:2:C:1",
        "O=c1cc[nH][nH]1\nO=C:1:C:C:N:N:1",
        "O=c1[nH]c2ccccc2[nH]c1=O\nO=C:1:N:C:2:C:C:C:C:C:2:N:C:1=O",
        "O=c1[nH]c(=O)c2[nH]c(=O)[nH]c2[nH]1\nO=C:1:N:C(=O):C:2:N:C(=O):N:C:2:N:1",
        "c1cnc2ncncc2n1\nC:1:C:N:C:2:N:C:N:C:C:2:N:1",
    };
    for (size_t index = 0; index < GVN_COUNT_OF(clear); index++) {
        gvn_text expected = {0};
        ASSERT_OK(read_as("in.smi", clear[index]));
        describe(0, &expected);
        assert_all_are(expected.characters);
        gvn_text_release(&expected);
    }
    /* Tautomers: far from their difference, by the place of a second hydrogen; and a diazapyrene.
     */
    static const char *const unclear[] = {
        "ClC:1:C:C:C:2:N:C:N:C:2:C:1",
        "C:1:N:C:2:C:C:3:N:C:N:C:3:C:C:2:N:1",
        "C:1:C:C:2:C:N:C:3:C:C:C:C:4:C:N:C(:C:1):C:2:C:3:4",
    };
    for (size_t index = 0; index < GVN_COUNT_OF(unclear); index++)
        ASSERT_FAILS(read_as("in.smi", unclear[index]), GVN_ERROR_INPUT, "do not say whether");
}

static void a_fullerene_has_only_resonant_bonds(void **state) {
    (void)state;
    ASSERT_OK(read_as("in.smi",
                      "c12c3c4c5c1c1c6c7c2c2c8c3c3c9c4c4c%10c5c5c1c1c6c6c%11c7c2c2c7c8c3c3c8"
                      "c9c4c4c9c%10c5c5c1c1c6c6c%11c2c2c7c3c3c8c4c4c9c5c1c1c6c2c3c41"));
    assert_int_equal(gvn_graphs_edge_count(graphs), 90);
    for (int edge = 0; edge < 90; edge++)
        assert_true(graphs->edge_features.columns[1].values[edge] == 1.5);
}

static void names_the_fault_of_a_smiles(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"C\nC(C bad", "line 2: graph 2 (bad): the SMILES 'C(C', at its end: a branch is still"},
        {"CC)\nC", "line 1: the SMILES 'CC)', at character 3: no branch is open"},
        {"not_a_smiles x\nC", "line 1: the SMILES 'not_a_smiles'"},
        {"C1CC", "a ring is still open"},
        {"C()C", "character 3: expected an atom"},
        {"C=", "expected an atom after the bond"},
        {"C==C", "expected an atom"},
        {"C.", "expected an atom"},
        {"C=1CC#1", "disagree"},
        {"C11", "bound to itself"},
        {"C1C1", "joined twice"},
        {"[Xx]", "expected the symbol of an element"},
        {"[CH4", "expected ]"},
        {"NaCl", "most elements need brackets"},
        {"*C", "wildcard"},
        {"Cc", "in no aromatic ring"},
        {"cc", "atom 1 (C) is aromatic, but in no ring"},
        {"c1ccnc1", "cannot have alternating bonds"},
        {"CC(C)(C)(C)C", "atom 2 (C) has a valence of 5"},
        {"CN(=O)O", "atom 2 (N) has a valence of 4"},
        {"smiles id\n", "in.smi is empty"},
    };
    for (size_t index = 0; index < GVN_COUNT_OF(cases); index++)
        ASSERT_FAILS(read_as("in.smi", cases[index][0]), GVN_ERROR_INPUT, cases[index][1]);
    options.adjacency = GVN_ADJACENCY_TENT;
    ASSERT_FAILS(read_as("in.smi", "C"), GVN_ERROR_INPUT, "needs 3D positions");
}

static void reads_lists_and_tables_of_smiles(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"a.smi", "# mine\nCO wood spirit, pure\r\n\nOC\n", NULL},
        {"a.smi.gz", "CO |$;$| wood spirit, pure\nOC", NULL},
        {"a.smi", "SMILES logS Name\nCO -1.5 wood spirit, pure\nOC 2\n", "logS"},
        {"a.tsv", "name\tsmiles\tlogS\nwood spirit, pure\tCO\t-1.5\n\tOC\t2\n", "logS"},
        {"a.csv",
         "Some SMILES of 2020\n,Name,note,canonical_smiles,logS\n"
         "0,\"wood spirit, pure\",\"two\nlines, \"\"quoted\"\"\",CO,-1.5\n,,,,\n1,,5\",OC,2\n",
         "logS"},
        {"a.csv", "\xEF\xBB\xBFid;Smiles;logS\nwood spirit, pure;CO;-1,5\n;OC;2\n", "logS"},
        {"a.txt", "Name\tSMILES\tlogS\nwood spirit, pure\tCO\t-1.5\n\tOC\t2\n", "logS"},
        {"a.txt", "7\tCO\twood spirit, pure\t-1.5\n8\tOC\t\t2\n", "4"},
        {"a.smi", "#SMILES\tname\tlogS\nCO\twood spirit, pure\t-1.5\nOC\t\t2\n", "logS"},
        {"a.smi", "# smiles, and names\nCO wood spirit, pure\nOC\n", NULL},
        {"a.csv", "#,Name,SMILES,logS\n1,\"wood spirit, pure\",CO,-1.5\n2,,OC,2\n", "logS"},
        {"a.csv", "Name;ChEMBL ID;Smiles\nx;wood spirit, pure;CO\n;;OC\n", NULL},
        {"a.csv",
         "PUBCHEM_RESULT_TAG,PUBCHEM_CID,PUBCHEM_EXT_DATASOURCE_SMILES,logS\nRESULT_TYPE,,,FLOAT\n"
         "RESULT_UNIT,,,NONE\n1,\"wood spirit, pure\",CO,-1.5\n2,,OC,2\n",
         "logS"},
        {"a.csv", "# name,smiles,logS\n\"wood spirit, pure\",CO,-1.5\n,OC,2\n", "logS"},
        {"a.txt",
         "\"name\" \"smiles\" \"logS\"\n\"1\" \"wood spirit, pure\" \"CO\" -1.5\n\"2\" \"\" \"OC\" "
         "2\n",
         "logS"},
        {"a.csv", "0,1,2\n-1.5,CO,\"wood spirit, pure\"\n2,OC\n", "1"},
        {"a.csv", "-1.5,CO,\"wood spirit, pure\"\n2,OC\n", "1"},
    };
    for (size_t index = 0; index < GVN_COUNT_OF(cases); index++) {
        ASSERT_OK(read_as(cases[index][0], cases[index][1]));
        assert_all_are("Chhh- Oh-");
        assert_string_equal(gvn_graphs_id(graphs, 0), "wood spirit, pure");
        assert_string_equal(gvn_graphs_id(graphs, 1), "2");
        if (cases[index][2])
            assert_string_equal(gvn_graphs_property(graphs, 0, cases[index][2]), "-1.5");
    }
    ASSERT_OK(read_as("a.smi", "CO \"wood\" spirit\nCO \"wood spirit\"\n"));
    assert_string_equal(gvn_graphs_id(graphs, 0), "\"wood\" spirit");
    assert_string_equal(gvn_graphs_id(graphs, 1), "wood spirit");
    ASSERT_OK(read_as("a.txt", "# XYZ\n1\t\nargon\nAr\t0\t0\t0\n"));
    assert_int_equal(gvn_graphs_kind_of(graphs), GVN_GRAPHS_ATOMS);
    ASSERT_OK(read_as("a.csv", "name,smiles\n#1,C\n#2,N\n"));
    assert_string_equal(gvn_graphs_id(graphs, 1), "#2");
    ASSERT_OK(read_as("a.csv", "name,smiles\nm1,C\n#m2,N\n#why,not\nm3,O\n"));
    assert_int_equal(gvn_graphs_count(graphs), 2);
    ASSERT_FAILS(read_as("a.csv", "name,smiles\na,C\n#tea,N\n"), GVN_ERROR_INPUT, "or a comment");
    ASSERT_FAILS(read_as("a.csv", "name,smiles\n1,2-diol,OCCO\n"), GVN_ERROR_INPUT, "its quotes");
    ASSERT_FAILS(read_as("a.csv", "name,smiles\n\"a,C\nb,C\n"), GVN_ERROR_INPUT, "never closed");
    ASSERT_FAILS(read_as("a.csv", "id,smiles\na,no_smiles\nb,C\n"), GVN_ERROR_INPUT, "graph 1 (a)");
    ASSERT_FAILS(read_as("a.csv", "key,mol\na,CO\n"), GVN_ERROR_INPUT, "--smiles");
    options.smiles = "mol";
    options.id = "key";
    ASSERT_OK(read_path("a.csv"));
    assert_string_equal(gvn_graphs_id(graphs, 0), "a");
    options.id = "cas";
    ASSERT_FAILS(read_path("a.csv"), GVN_ERROR_INPUT, "no property 'cas' for the id; it has 'key'");
    options.smiles = "other";
    ASSERT_FAILS(read_path("a.csv"), GVN_ERROR_INPUT, "there is no column 'other'");
}

static void reads_both_forms_of_molfile(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {HEADER("", "  2  1") ATOM("C   0  0") ATOM("o   0  5") "  1  2  1  0\nM  END",
         "Chhh- Om-"},
        {HEADER("", "  2  1") ATOM("C   0  3") ATOM("O") "  1  2  1\nM  CHG  1   2  -1\nM  END",
         "Chhh- Om-"},
        {HEADER("", "  3  0") ATOM("C   0  4") ATOM("Sn  0  0  0  0  0  4")
             ATOM("S   0  0  0  0  0 15") "M  END",
         "Chhh S Snhhhh"},
        {HEADER("", "  1  0") ATOM("C") "A    1\nM  END\nM  RAD  1   1   3\nM  END", "Chh"},
        {HEADER("", "  5  5") ATOM("C") ATOM("C") ATOM("C") ATOM("N") ATOM("C") FIVE_RING "M  END",
         "Ch-r=r Ch-r=r Ch-r=r Ch-r=r Nh-r-r"},
        {HEADER("", "  5  5") ATOM("C") ATOM("N") ATOM("C") ATOM("N") ATOM("C") FIVE_RING
         "M  SAL   1  1   4\nM  SED   1 IMPL_H1\nM  END",
         "Ch-r=r Ch-r=r Ch-r=r N-r=r Nh-r-r"},
        {HEADER("", "  6  6") ATOM("C") ATOM("N   0  0  0  1") ATOM("C") ATOM("N   0  0  0  2")
             ATOM("C") ATOM("F") FIVE_RING "  1  6  1\nM  END",
         "C--r=r Ch-r=r Ch-r=r F- N-r=r Nh-r-r"},
        {HEADER("", "  2  0") ATOM("Sn") ATOM("C   0  0  0  2") "M  HYD  1   1   4\nM  END",
         "Chhhh Snhhhh"},
        {V3000("M  V30 COUNTS 3 1 0 0 0\nM  V30 BEGIN ATOM\nM  V30 7 C 0 0 0 0 RAD=2\n"
               "M  V30 3 O 1 0 0 0 CH-\nM  V30 G=-1\nM  V30 9 S 0 0 0 0 VAL=-1\nM  V30 END ATOM\n"
               "M  V30 BEGIN BOND\nM  V30 1 1 3 7 CFG=1\nM  V30 END BOND\n"),
         "Chh- Om- S"},
    };
    for (size_t index = 0; index < GVN_COUNT_OF(cases); index++) {
        ASSERT_OK(read_as("in.mol", cases[index][0]));
        assert_all_are(cases[index][1]);
    }
    ASSERT_OK(read_as("in.sdf", METHANOL("# first") "> 25 <log S> (1)\n-1.5\n\n>  <note>\na\nb\n\n"
                                                    "$$$$\n" METHANOL("") "$$$$\n\n" METHANOL(
                                                        "third") "$$$$\n\n"));
    assert_all_are("Chhh- Oh-");
    assert_string_equal(gvn_graphs_id(graphs, 0), "# first");
    assert_string_equal(gvn_graphs_id(graphs, 1), "2");
    assert_string_equal(gvn_graphs_id(graphs, 2), "third");
    assert_string_equal(gvn_graphs_property(graphs, 0, "log S"), "-1.5");
    assert_string_equal(gvn_graphs_property(graphs, 0, "note"), "a\nb");
    assert_null(gvn_graphs_property(graphs, 1, "note"));
}

static void names_the_fault_of_a_molfile(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"\n", "in.sdf is empty"},
        {HEADER("a", "  2  1") ATOM("C"), "line 5: graph 1 (a): it ends before M  END"},
        {HEADER("a", "  1  0") ATOM("R#") "M  END", "line 5: graph 1 (a): atom 1, 'R#', is no"},
        {HEADER("a", "  0  0") "M  END", "it has no atoms"},
        {HEADER("a", "  1  1") ATOM("C") "  1  2  1\nM  END", "there is no atom 2"},
        {HEADER("a", "  2  1") ATOM("C") ATOM("C") "  1  2  8\nM  END", "bond type 8 is a query"},
        {HEADER("a", "  2  0") ATOM("C") ATOM("C") "  1  2  1\nM  END", "more bonds than"},
        {HEADER("", "  6  6") ATOM("C") ATOM("N") ATOM("C") ATOM("N") ATOM("C") ATOM("C") FIVE_RING
         "  1  6  1\nM  END",
         "do not say whether atoms 2 and 4 (N) have a hydrogen"},
        {V3000("M  V30 COUNTS 3 1\n"), "not what COUNTS says"},
        {METHANOL("a") METHANOL("b"), "with no $$$$ before it"},
        {METHANOL("a") "$$$$\n" METHANOL("b") "> <y>\n-1.", "graph 2 (b): the file is truncated"},
    };
    for (size_t index = 0; index < GVN_COUNT_OF(cases); index++)
        ASSERT_FAILS(read_as("in.sdf", cases[index][0]), GVN_ERROR_INPUT, cases[index][1]);
    options.skip_invalid = true;
    ASSERT_OK(read_as("in.sdf", HEADER("a", "  9  9") "$$$$\n" METHANOL("") "$$$$\n"));
    assert_string_equal(gvn_graphs_id(graphs, 0), "2");
    assert_non_null(strstr(gvn_graphs_skipped(graphs, 0), "graph 1 (a)"));
}

static void an_adjacency_rule_needs_3d(void **state) {
    (void)state;
#define PAIR(code, place)                                                                          \
    "\n  Program 0101700000" code "\n\n  2  0\n" ATOM("C") place " H\nM  END\n"
    options.adjacency = GVN_ADJACENCY_GAUSSIAN;
    ASSERT_FAILS(read_as("in.sdf", PAIR("2D", "    1.0900    0.0000    0.0000")), GVN_ERROR_INPUT,
                 "2D drawing");
    ASSERT_FAILS(read_as("in.sdf", PAIR("3D", "    0.0000    0.0000    0.0000")), GVN_ERROR_INPUT,
                 "2D drawing");
    ASSERT_OK(read_as("in.sdf", PAIR("3D", "    1.0900    0.0000    0.0000")));
    ASSERT_OK(read_as("in.sdf", PAIR("  ", "    0.0000    0.0000    1.0900")));
    ASSERT_CLOSE(graphs->edges[0].weight, exp(-0.5), 1e-14);
    assert_int_equal(gvn_graphs_kind_of(graphs), GVN_GRAPHS_ATOMS);
}

static void takes_a_molecule_from_arrays(void **state) {
    (void)state;
    gvn_molecule molecule;
    gvn_molecule_init(&molecule, sizeof molecule);
    double order = 2;
    int64_t elements[] = {6, 8}, ends[] = {0, 1};
    molecule.elements = gvn_vector(elements, GVN_INT64, 2);
    molecule.bonds = gvn_matrix(ends, GVN_INT64, 1, 2);
    molecule.orders = gvn_vector(&order, GVN_FLOAT64, 1);
    ASSERT_OK(gvn_graphs_create(&graphs, &error));
    ASSERT_OK(gvn_graphs_add_molecule(graphs, &molecule, &error));
    order = 2.5;
    ASSERT_FAILS(gvn_graphs_add_molecule(graphs, &molecule, &error), GVN_ERROR_INPUT,
                 "order of bond 1");
    ends[1] = 2;
    ASSERT_FAILS(gvn_graphs_add_molecule(graphs, &molecule, &error), GVN_ERROR_INPUT,
                 "none of the 2 atoms");
    elements[1] = 0;
    ASSERT_FAILS(gvn_graphs_add_molecule(graphs, &molecule, &error), GVN_ERROR_INPUT,
                 "graph 2: atom 2 has an impossible atomic");
    assert_all_are("Chh= O=");
}

/* Each record of this file also has its molecule as SMILES, two of which lack the H of an [nH]. */
static void the_solubility_set_equals_its_smiles(void **state) {
    (void)state;
    ASSERT_OK(read_path(test_shared_path("data/molecules/solubility.test.sdf")));
    gvn_text smiles = {0};
    for (int64_t graph = 0; graph < graphs->count; graph++) {
        gvn_text_append(&smiles, "%s ", gvn_graphs_property(graphs, graph, "SMILES"));
        describe(graph, &smiles);
        gvn_text_append(&smiles, "\n");
    }
    options.skip_invalid = true;
    ASSERT_OK(read_as("in.smi", smiles.characters));
    assert_int_equal(graphs->count, 255);
    for (int64_t graph = 0; graph < graphs->count; graph++) {
        smiles.length = 0;
        describe(graph, &smiles);
        assert_string_equal(smiles.characters, gvn_graphs_id(graphs, graph));
    }
    gvn_text_release(&smiles);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        READING_TEST(every_drawing_gives_one_graph),
        READING_TEST(aromatic_bonds_get_the_hydrogens_that_they_imply),
        READING_TEST(a_fullerene_has_only_resonant_bonds),
        READING_TEST(names_the_fault_of_a_smiles),
        READING_TEST(reads_lists_and_tables_of_smiles),
        READING_TEST(reads_both_forms_of_molfile),
        READING_TEST(names_the_fault_of_a_molfile),
        READING_TEST(an_adjacency_rule_needs_3d),
        READING_TEST(takes_a_molecule_from_arrays),
        READING_TEST(the_solubility_set_equals_its_smiles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
