/* A small text file of each kind that Gravane reads. */
#include "tests/faults/inputs.h"

#include "base/text.h"
#include "tests/files/scratch.h"

#include <sys/stat.h>

static gvn_text text;

#define LINE(format, ...) gvn_text_append(&text, format "\n", ##__VA_ARGS__)

static void save_as(const char *path) {
    assert_false(text.failed);
    scratch_write(path, text.characters);
    gvn_text_release(&text);
}

static void write_edge_lists(void) {
    const int32_t *sources = inputs.edges.data, *targets = sources + inputs.edge_count;
    LINE("# Friends\nsource,target,weight");
    for (int edge = 0; edge < inputs.edge_count; edge++)
        LINE("é%d,\"é%d\",%d.5%s", sources[edge], targets[edge], edge % 3,
             edge == 9 ? "\n#later" : "");
    save_as("names.csv.gz");
    LINE("A title");
    for (int edge = 0; edge < inputs.edge_count; edge++)
        LINE("%d %d", sources[edge], targets[edge]);
    save_as("numbers.txt");
    LINE("%%%%MatrixMarket matrix coordinate real general\n%d %d %d", inputs.nodes, inputs.nodes,
         inputs.edge_count);
    for (int edge = 0; edge < inputs.edge_count; edge++)
        LINE("%d %d 0.%d5", sources[edge] + 1, targets[edge] + 1, edge % 7);
    save_as("graph.mtx");
    scratch_write("graph.metis", "3 2 1\n2 4\n1 4 3 5\n2 5\n");
    scratch_write("words.txt", "ann bob\nbob cy\ncy ann\n");
    scratch_write("restarts.csv", "id,weight\né1,0.25\né3,1.5\n");
}

static void write_node_tables(void) {
    LINE("id,a,b,c,d,note,label,split");
    for (int node = 0; node < inputs.nodes; node++)
        LINE("é%d,%d.5,0.%d,%d,-1.%d,text,%s,%s", node, node % 5, node % 7, node % 2, node % 3,
             node % 2 ? "odd" : "even", node % 6 < 4 ? "train" : (node % 6 < 5 ? "val" : "test"));
    save_as("nodes.csv");
    LINE("%%%%MatrixMarket matrix coordinate integer general\n%d 64 %d", inputs.nodes,
         2 * inputs.nodes);
    for (int node = 0; node < inputs.nodes; node++)
        LINE("%d %d 1\n%d %d 2", node + 1, node % 32 + 1, node + 1, node % 5 + 40);
    save_as("words.mtx");
    for (int node = 0; node < inputs.nodes; node++)
        LINE("%d", node % 3);
    save_as("labels.txt");
    scratch_write("table.csv", "time,name,heat\n0.5,a,1e-3\n1.5,b,2.25\n2.5,c,4\n");
    scratch_write("variables.txt", "heat\nspeed\n");
}

static void write_atoms(void) {
    for (int graph = 0; graph < inputs.set_size; graph++) {
        const int atoms = 2 + graph % 3;
        LINE("%d\nname=m%d energy=-%d.%d", atoms, graph, 10 * atoms, graph * graph);
        for (int atom = 0; atom < atoms; atom++)
            LINE("%c %d.%02d 0.%d 0", "CHO"[(graph / 3 + atom * atom) % 3], atom,
                 atom * (graph + 3) % 37, atom % 2 * 3);
    }
    save_as("molecules.xyz");
    LINE("id,energy,other");
    for (int graph = inputs.set_size; graph > 0; graph--)
        LINE("%d,%d.25,0", graph, graph);
    save_as("energies.csv");
    mkdir("crystals", 0700);
    scratch_write("crystals/a.xyz", "1\nLattice=\"3.5 0 0 0 3.5 0 0 0 3.5\" "
                                    "Properties=species:S:1:pos:R:3\nC 0.5 0.5 0.5\n");
    scratch_write("crystals/b.xyz.gz", "2\nhydrogen\nH 0 0 0\nH 0.74 0 0\n");
    scratch_write(
        "protein.pdb",
        "TITLE     A PAIR\n"
        "ATOM      1  N  AGLY A   1       0.000   0.000   0.000  1.00  0.00           N\n"
        "ATOM      2  CA  GLY A   1       1.450   0.000   0.000  1.00  0.00           C\nEND\n");
}

static void write_drawings(void) {
    scratch_write("drawn.sdf",
                  "methanol\n  program           3D\n\n  2  1  0  0  0  0  0  0  0  0999 V2000\n"
                  "    0.0000    0.0000    0.0000 C   0  0\n"
                  "    1.4000    0.0000    0.1000 O   0  0\n"
                  "  1  2  1  0\nM  CHG  1   2  -1\nM  END\n> <mass>\n31.03\n\n$$$$\n"
                  "ethene\n  program           3D\n\n  0  0  0  0  0  0  0  0  0  0999 V3000\n"
                  "M  V30 BEGIN CTAB\nM  V30 COUNTS 2 1 0 0 0\nM  V30 BEGIN ATOM\n"
                  "M  V30 1 C 0 0 0 0\nM  V30 7 C 1.3 0 -\nM  V30 0.1 0\nM  V30 END ATOM\n"
                  "M  V30 BEGIN BOND\nM  V30 1 2 1 7\nM  V30 END BOND\nM  V30 END CTAB\n"
                  "M  END\n$$$$\n");
    scratch_write("drawn.smi", "c1ccccc1N(=O)=O nitrobenzene\nc1cc[nH]c1 pyrrole\n");
    scratch_write("drawn.csv",
                  "name,smiles,mass\n\"an\nalcohol\",CCO,46.07\nbroken,C1C,1\nsalt,O[Na],40\n"
                  "water,O,18.02\n");
    scratch_write("headless.tsv", "ethanol\tCCO\t46.07\nwater\tO\t18.02\n");
    scratch_write("unwanted.txt", "water\n");
}

/* Paths of three nodes. */
static void write_set(void) {
    mkdir("set", 0700);
    for (int node = 0; node < 3 * inputs.set_size; node++)
        LINE("%d", node / 3 + 1);
    save_as("set/S_graph_indicator.txt");
    for (int node = 0; node < 3 * inputs.set_size; node++)
        LINE("%d", node * node / 5 % 3);
    save_as("set/S_node_labels.txt");
    for (int node = 0; node < 3 * inputs.set_size; node++)
        LINE("0.%d", node % 7);
    save_as("set/S_node_attributes.txt.gz");
    for (int edge = 0; edge < 2 * inputs.set_size; edge++)
        LINE("%d, %d", edge / 2 * 3 + 2, edge / 2 * 3 + 1 + edge % 2 * 2);
    save_as("set/S_A.txt");
    for (int edge = 0; edge < 2 * inputs.set_size; edge++)
        LINE("%d", edge % 3);
    save_as("set/S_edge_labels.txt");
    for (int graph = 0; graph < inputs.set_size; graph++)
        LINE("%d", graph % 2);
    save_as("set/S_graph_labels.txt");
    for (int graph = 0; graph < inputs.set_size; graph++)
        LINE("%d.5, 2", graph);
    save_as("set/S_graph_attributes.txt");
}

void inputs_write_texts(void) {
    write_edge_lists();
    write_node_tables();
    write_atoms();
    write_drawings();
    write_set();
}
