/* A molecule on its way from how it was drawn to its one bond graph. */
#ifndef GRAVANE_SRC_GRAPH_DRAWING_H
#define GRAVANE_SRC_GRAPH_DRAWING_H

#include "base/memory.h"

#include <gravane/core.h>

enum {
    GVN_HYDROGEN = 1,
    GVN_BORON = 5,
    GVN_CARBON,
    GVN_NITROGEN,
    GVN_OXYGEN,
    GVN_FLUORINE
};

typedef struct gvn_drawn_atom {
    int32_t element, charge, radicals;
    int32_t hydrogens; /* Those that are not atoms here; -1 while they are unknown. */
    int32_t valence;   /* The sum of its bonds' orders. */
    int32_t first_arc, arc_count;
} gvn_drawn_atom;

typedef struct gvn_drawn_bond {
    int32_t ends[2];
    int32_t order; /* 0 if dative. An aromatic bond has 1 until it gets its Kekule order. */
    bool aromatic, ring;
    bool resonant; /* It is single in one Kekule form, and double in another. */
    bool ionic;    /* It is no edge. */
    bool usable;   /* For the search of kekule.c. */
} gvn_drawn_bond;

/* A bond as seen from one of its atoms. */
typedef struct gvn_drawn_arc {
    int32_t atom, bond;
} gvn_drawn_arc;

typedef struct gvn_drawing {
    gvn_drawn_atom *atoms;
    gvn_drawn_bond *bonds;
    gvn_drawn_arc *arcs;
    int32_t atom_count, bond_count;
    struct gvn_kekule_vertex *vertices; /* Made when they are first needed. */
    uint64_t *colours;                  /* Likewise. */
    int64_t steps;                      /* Of the searches so far, whose work is limited. */
    gvn_arena arena;
} gvn_drawing;

static inline const gvn_drawn_arc *gvn_arcs_begin(const gvn_drawing *drawing, int32_t atom) {
    return drawing->arcs + drawing->atoms[atom].first_arc;
}

static inline const gvn_drawn_arc *gvn_arcs_end(const gvn_drawing *drawing, int32_t atom) {
    return gvn_arcs_begin(drawing, atom) + drawing->atoms[atom].arc_count;
}

/* The head of a `for` over an atom's bonds. */
#define GVN_EACH_ARC(arc, drawing, atom)                                                           \
    const gvn_drawn_arc *(arc) = gvn_arcs_begin(drawing, atom);                                    \
    (arc) < gvn_arcs_end(drawing, atom);                                                           \
    (arc)++

static inline void gvn_change_order(gvn_drawing *drawing, int32_t bond, int change) {
    drawing->bonds[bond].order += change;
    drawing->atoms[drawing->bonds[bond].ends[0]].valence += change;
    drawing->atoms[drawing->bonds[bond].ends[1]].valence += change;
}

/* valence.c */

/* How many more bonds or hydrogens bring an atom to its next usual valence. */
int gvn_free_valence(const gvn_drawn_atom *atom);

/* Fills in unknown hydrogens, gives charged groups their one form, and refuses excess bonds. */
gvn_status gvn_settle_valences(gvn_drawing *drawing, gvn_error *error);

/* symmetry.c */

/* Whether the drawing looks the same from two atoms. Those of a huge one never count as alike. */
gvn_status gvn_atoms_alike(gvn_drawing *drawing, int32_t one, int32_t other, bool *alike,
                           gvn_error *error);

/* kekule.c */

/* Makes each aromatic bond single or double. Rings must be known. */
gvn_status gvn_kekulize(gvn_drawing *drawing, gvn_error *error);

gvn_status gvn_mark_resonance(gvn_drawing *drawing, gvn_error *error);

#endif
