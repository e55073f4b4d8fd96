/* The atoms and bonds that a reader has parsed, as gvn_graphs_add_molecule takes them. */
#ifndef GRAVANE_SRC_IO_SKETCH_H
#define GRAVANE_SRC_IO_SKETCH_H

#include <gravane/graphs.h>

#define GVN_AROMATIC 1.5
#define GVN_DATIVE 0.0

typedef struct gvn_sketch_atom {
    double position[3];
    int32_t element, charge, hydrogens, radicals;
    /* For the parser's own use. */
    int32_t number, valence;
    int32_t before;
    bool aromatic;
    int32_t hydrogen_code; /* A molfile's: 0 if unstated, 1 for no hydrogens, and more for some. */
} gvn_sketch_atom;

typedef struct gvn_sketch_bond {
    int32_t ends[2];
    double order;
} gvn_sketch_bond;

/* Start it zeroed. It serves one molecule after another. */
typedef struct gvn_sketch {
    gvn_sketch_atom *atoms;
    gvn_sketch_bond *bonds;
    int32_t atom_count, bond_count;
    size_t atom_capacity, bond_capacity;
} gvn_sketch;

/* Appends an atom whose hydrogens are unknown; NULL if memory runs out. */
gvn_sketch_atom *gvn_sketch_add_atom(gvn_sketch *sketch);

gvn_status gvn_sketch_add_bond(gvn_sketch *sketch, int32_t one, int32_t other, double order,
                               gvn_error *error);

/* Appends its bond graph to a set, or with an adjacency rule the graph of its positions. */
gvn_status gvn_sketch_append(const gvn_sketch *sketch, const char *id, gvn_adjacency adjacency,
                             gvn_graphs *graphs, gvn_error *error);

void gvn_sketch_release(gvn_sketch *sketch);

#endif
