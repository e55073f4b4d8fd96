/* Tells atoms apart by colour refinement, which sees all that a kernel of walks can. */
#include "base/error.h"
#include "base/mix.h"
#include "src/graph/drawing.h"

/* The work grows with the square of the atoms. */
#define MOST_ATOMS 1000

static uint64_t first_colour(const gvn_drawn_atom *atom, bool marked) {
    const int32_t parts[] = {atom->element, atom->charge, atom->radicals, atom->hydrogens};
    uint64_t colour = marked;
    for (size_t part = 0; part < GVN_COUNT_OF(parts); part++)
        colour = gvn_mix(colour + (uint64_t)parts[part]);
    return colour;
}

/* A hash of the whole molecule as one atom sees it. */
static uint64_t view_from(const gvn_drawing *drawing, int32_t marked) {
    uint64_t *colours = drawing->colours, *next = colours + drawing->atom_count;
    for (int32_t atom = 0; atom < drawing->atom_count; atom++)
        colours[atom] = first_colour(&drawing->atoms[atom], atom == marked);
    for (int32_t round = 0; round < drawing->atom_count; round++) {
        for (int32_t atom = 0; atom < drawing->atom_count; atom++) {
            next[atom] = gvn_mix(colours[atom]);
            for (GVN_EACH_ARC(arc, drawing, atom)) {
                const gvn_drawn_bond *bond = &drawing->bonds[arc->bond];
                const int kind = 1 + 2 * bond->order + bond->aromatic;
                next[atom] += gvn_mix(colours[arc->atom] + (uint64_t)kind);
            }
        }
        uint64_t *former = colours;
        colours = next;
        next = former;
    }
    return colours[marked];
}

gvn_status gvn_atoms_alike(gvn_drawing *drawing, int32_t one, int32_t other, bool *alike,
                           gvn_error *error) {
    *alike = false;
    if (drawing->atom_count > MOST_ATOMS)
        return GVN_OK;
    if (!drawing->colours && !GVN_NEW(&drawing->arena, drawing->colours, 2 * drawing->atom_count))
        return GVN_OUT_OF_MEMORY(error);
    drawing->steps += (int64_t)drawing->atom_count * (drawing->atom_count + drawing->bond_count);
    *alike = view_from(drawing, one) == view_from(drawing, other);
    return GVN_OK;
}
