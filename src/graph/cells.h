/* Cell lists: the atoms near an atom, in open space or with a lattice. */
#ifndef GRAVANE_SRC_GRAPH_CELLS_H
#define GRAVANE_SRC_GRAPH_CELLS_H

#include "base/memory.h"

#include <gravane/core.h>

typedef struct gvn_lattice {
    double vectors[3][3]; /* Only the periodic ones matter. */
    bool periodic[3];
} gvn_lattice;

typedef struct gvn_neighbour {
    double squared_distance;
    int32_t atom;
} gvn_neighbour;

typedef struct gvn_cells_point {
    double position[3];
    int32_t atom;
} gvn_cells_point;

typedef struct gvn_cells {
    gvn_lattice lattice; /* Its other vectors are of length 1, at right angles to all. */
    double duals[3][3];  /* A position times these gives its place, counted in cells. */
    double density[3];   /* Cells an angstrom. */
    double furthest;     /* No nearest image is further along the periodic vectors; else 0. */
    int32_t counts[3];
    double (*positions)[3];
    gvn_cells_point *points; /* Sorted by cell. */
    int32_t *starts;         /* Of each cell's points. */
    gvn_neighbour *found;
    int32_t *places; /* Of each atom in `found`, if it is there. */
    int64_t
        allowance; /* Searches spend it on each atom that they try. Below 0, they are cut off. */
} gvn_cells;

/* Moves the positions into the lattice's cell, and keeps them. `radius` is the usual search's. */
gvn_status gvn_cells_create(double (*positions)[3], int32_t count, const gvn_lattice *lattice,
                            double radius, gvn_arena *arena, gvn_cells *cells, gvn_error *error);

/*
 * Lists in `found` the nearest image of each atom that is within the radius, and returns their
 * number. The atom's own images count, but not it itself.
 */
int32_t gvn_cells_search(gvn_cells *cells, int32_t atom, double radius);

#endif
