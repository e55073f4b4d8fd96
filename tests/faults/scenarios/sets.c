/* Sets of small graphs, from arrays and from files. */
#include "tests/faults/scenarios/scenarios.h"

#include "src/io/safetensors.h"

#include <string.h>
#include <zlib.h>

static unsigned long add_text(unsigned long checksum, const char *text) {
    return text ? crc32_z(checksum, (const Bytef *)text, strlen(text) + 1) : checksum;
}

void note_set(trial *self, gvn_graphs *graphs) {
    gvn_graphs_part *parts;
    int count;
    gvn_error error;
    ASSERT_OK(gvn_graphs_pack(graphs, &parts, &count, &error));
    unsigned long checksum = add_text(0, gvn_graphs_skipped(graphs, 0));
    for (const gvn_graphs_part *part = parts; part < parts + count; part++)
        checksum = crc32_z(add_text(checksum, part->name), part->array.data,
                           gvn_tensor_elements(&part->array) * gvn_type_size(part->array.type));
    for (int64_t graph = 0; graph < gvn_graphs_count(graphs); graph++) {
        const char *name;
        for (int place = 0; (name = gvn_graphs_property_name(graphs, graph, place)); place++)
            checksum = add_text(checksum, gvn_graphs_property(graphs, graph, name));
    }
    note_bytes(self, &checksum, sizeof checksum);
    gvn_graphs_parts_release(parts);
    gvn_graphs_release(graphs);
}

#define INTEGERS(...)                                                                              \
    gvn_vector((int32_t[]){__VA_ARGS__}, GVN_INT32, GVN_COUNT_OF(((int32_t[]){__VA_ARGS__})))

static void listed_graphs(trial *self) {
    static const int32_t edges[] = {0, 1, 1, 2, 2, 0};
    const gvn_feature features[] = {{"place", .values = *DOUBLES(3, 2)},
                                    {"tags", *DOUBLES(4), INTEGERS(0, 1, 1, 4)}};
    gvn_graph_arrays arrays = {sizeof arrays, "lone", 3, .node_features = features,
                               .node_feature_count = 2};
    gvn_graphs *graphs;
    CALL(gvn_graphs_create, &graphs);
    CALL(gvn_graphs_add, graphs, &arrays);
    arrays.id = NULL;
    arrays.edges = gvn_matrix(edges, GVN_INT32, 3, 2);
    arrays.weights = arrays.starts = *DOUBLES(3);
    arrays.edge_features = features;
    arrays.edge_feature_count = 2;
    for (int copy = 0; copy < 3; copy++) {
        CALL(gvn_graphs_add, graphs, &arrays);
        CALL(gvn_graphs_add_property, graphs, "shape", "a triangle");
    }
    gvn_graphs_part *parts;
    int count;
    gvn_graphs *unpacked;
    CALL(gvn_graphs_pack, graphs, &parts, &count);
    CALL(gvn_graphs_unpack, parts, count, &unpacked);
    gvn_graphs_parts_release(parts);
    note_set(self, graphs);
    note_set(self, unpacked);
}

static void atoms(trial *self) {
    static const double places[] = {0, 0, 0, 1, 0, 0, 0, 1.1, 0};
    static const double sides[] = {4, 0, 0, 0, 4, 0, 0, 1, 4};
    const gvn_array elements = INTEGERS(8, 1, 1), positions = gvn_matrix(places, GVN_FLOAT64, 3, 3);
    const gvn_array cell = gvn_matrix(sides, GVN_FLOAT64, 3, 3);
    const gvn_array some = INTEGERS(2, 0), one = INTEGERS(1);
    gvn_graphs *graphs;
    CALL(gvn_graphs_subset, inputs.molecules, &some, &graphs);
    CALL(gvn_graphs_add_atoms, graphs, "water", &elements, &positions, GVN_ADJACENCY_DEFAULT);
    CALL(gvn_graphs_add_periodic, graphs, NULL, &elements, &positions, &cell, NULL,
         GVN_ADJACENCY_DEFAULT);
    CALL(gvn_graphs_check_alike, graphs, inputs.molecules);
    note_set(self, graphs);
    CALL(gvn_graphs_create, &graphs);
    CALL(gvn_graphs_extend, graphs, inputs.molecules, &one);
    note(self, (double)gvn_graphs_count(graphs) > 0);
    gvn_graphs_release(graphs);
}

static void drawn_molecule(trial *self) {
    static const int32_t bonds[] = {0, 1, 1, 2, 2, 3, 3, 4, 4, 0};
    static const double orders[] = {1.5, 1.5, 1.5, 1.5, 1.5};
    const gvn_molecule imidazole = {sizeof imidazole, "imidazole", INTEGERS(7, 6, 7, 6, 6),
                                    .bonds = gvn_matrix(bonds, GVN_INT32, 5, 2),
                                    .orders = gvn_vector(orders, GVN_FLOAT64, 5)};
    gvn_graphs *graphs;
    CALL(gvn_graphs_create, &graphs);
    CALL(gvn_graphs_add_molecule, graphs, &imidazole);
    CALL(gvn_graphs_add_smiles, graphs, "pyridine", "c1ccncc1");
    note_set(self, graphs);
}

enum {
    XYZ,
    FOLDER,
    PDB,
    SDF,
    SDF_POSITIONS,
    SMILES,
    SMILES_TABLE,
    HEADLESS_TABLE,
    TU
};

static void set_file(trial *self) {
    static const struct {
        const char *path;
        gvn_graphs_read_options options;
    } files[] = {
        [XYZ] = {"molecules.xyz", {.limit = 3, .id = "name"}},
        [FOLDER] = {"crystals", {.id = "file"}},
        [PDB] = {.path = "protein.pdb"},
        [SDF] = {"drawn.sdf", {.skip_invalid = true}},
        [SDF_POSITIONS] = {"drawn.sdf", {.adjacency = GVN_ADJACENCY_TENT}},
        [SMILES] = {.path = "drawn.smi"},
        [SMILES_TABLE] = {"drawn.csv", {.except = "unwanted.txt", .skip_invalid = true}},
        [HEADLESS_TABLE] = {.path = "headless.tsv"},
        [TU] = {.path = "set"},
    };
    gvn_graphs_read_options options = files[self->scenario->variant].options;
    options.size = sizeof options;
    gvn_graphs *graphs;
    CALL(gvn_graphs_read, files[self->scenario->variant].path, &options, &graphs);
    note_set(self, graphs);
}

static void targets(trial *self) {
    static const char *const sources[] = {"energy", "energies.csv:energy", "energies.npy"};
    for (size_t i = 0; i < GVN_COUNT_OF(sources); i++)
        CALL(gvn_graphs_targets, inputs.molecules, sources[i], DOUBLES(inputs.set_size), NULL,
             NULL);
}

const scenario set_scenarios[] = {
    SCENARIO(listed_graphs, ON_THE_HOST),
    SCENARIO(atoms, ON_THE_HOST),
    SCENARIO(drawn_molecule, ON_THE_HOST),
    VARIANT(set_file, ON_THE_HOST, XYZ),
    VARIANT(set_file, ON_THE_HOST, FOLDER),
    VARIANT(set_file, ON_THE_HOST, PDB),
    VARIANT(set_file, ON_THE_HOST, SDF),
    VARIANT(set_file, ON_THE_HOST, SDF_POSITIONS),
    VARIANT(set_file, ON_THE_HOST, SMILES),
    VARIANT(set_file, ON_THE_HOST, SMILES_TABLE),
    VARIANT(set_file, ON_THE_HOST, HEADLESS_TABLE),
    VARIANT(set_file, ON_THE_HOST, TU),
    SCENARIO(targets, ON_THE_HOST),
    {0},
};
