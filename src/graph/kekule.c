/*
 * A Kekule form is a matching: each atom that needs a double bond has a mate. Both finding one and
 * telling which bonds differ between forms come down to Edmonds' search for alternating paths,
 * which shrinks the odd rings that it meets.
 */
#include "base/error.h"
#include "src/graph/drawing.h"
#include "src/graph/elements.h"

#define NONE (-1)
#define MOST_STEPS (1 << 27)
#define STEPS_AN_ATOM 256

typedef struct gvn_kekule_vertex {
    int32_t mate, parent;
    int32_t base;            /* Leads, from atom to atom, to the base of its shrunken ring. */
    int32_t reached, queued; /* Slots of two lists, which have nothing to do with this atom. */
    bool takes_part;
    bool even; /* An alternating path of even length leads here: it could be the one left over. */
    int64_t visit; /* The latest search for a common base that came by. */
} vertex;

typedef struct search {
    gvn_drawing *drawing;
    vertex *vertices;
    int32_t reached, queued; /* The lengths of the lists. */
    int64_t visits;
} search;

/* A sheet of n conjugated atoms takes about n^2 steps. Past the limit, searches find nothing. */
static bool is_spent(const gvn_drawing *drawing) {
    return drawing->steps > MOST_STEPS + (int64_t)STEPS_AN_ATOM * drawing->atom_count;
}

static gvn_status check_steps(const gvn_drawing *drawing, gvn_error *error) {
    return is_spent(drawing) ? GVN_FAIL(error, GVN_ERROR_INPUT,
                                        "its conjugated rings are past the limit of about 10,000 "
                                        "fused atoms; give positions, and an adjacency rule")
                             : GVN_OK;
}

static gvn_status start(gvn_drawing *drawing, search *self, gvn_error *error) {
    if (!drawing->vertices && !GVN_NEW(&drawing->arena, drawing->vertices, drawing->atom_count))
        return GVN_OUT_OF_MEMORY(error);
    for (int32_t atom = 0; atom < drawing->atom_count; atom++)
        drawing->vertices[atom] = (vertex){.mate = NONE, .parent = NONE, .base = atom};
    *self = (search){.drawing = drawing, .vertices = drawing->vertices};
    return GVN_OK;
}

static void forget_paths(search *self) {
    while (self->reached > 0) {
        int32_t atom = self->vertices[--self->reached].reached;
        self->vertices[atom].parent = NONE;
        self->vertices[atom].base = atom;
        self->vertices[atom].even = false;
    }
    self->queued = 0;
}

static void make_even(search *self, int32_t atom) {
    self->vertices[atom].even = true;
    self->vertices[self->queued++].queued = atom;
}

static int32_t base_of(vertex *vertices, int32_t atom) {
    while (vertices[atom].base != atom)
        atom = vertices[atom].base = vertices[vertices[atom].base].base;
    return atom;
}

/* Climbs towards the root from both atoms in turn, until one meets the other's trail. */
static int32_t common_base(search *self, int32_t one, int32_t other) {
    vertex *vertices = self->vertices;
    int32_t climbers[2] = {one, other};
    self->visits++;
    for (int turn = 0;; turn = !turn) {
        if (climbers[turn] == NONE)
            continue;
        vertex *base = &vertices[base_of(vertices, climbers[turn])];
        if (base->visit == self->visits)
            return base->base;
        base->visit = self->visits;
        climbers[turn] = base->mate == NONE ? NONE : vertices[base->mate].parent;
    }
}

/* Joins one side of an odd ring to its base. */
static void shrink_side(search *self, int32_t atom, int32_t base, int32_t child) {
    vertex *vertices = self->vertices;
    for (; base_of(vertices, atom) != base; atom = vertices[child].parent) {
        vertices[atom].parent = child;
        child = vertices[atom].mate;
        if (!vertices[child].even)
            make_even(self, child);
        if (vertices[atom].base == atom)
            vertices[atom].base = base;
        if (vertices[child].base == child)
            vertices[child].base = base;
        self->drawing->steps++;
    }
}

static void shrink_blossom(search *self, int32_t one, int32_t other) {
    const int32_t base = common_base(self, one, other);
    shrink_side(self, one, base, other);
    shrink_side(self, other, base, one);
}

/* Follows alternating paths from an atom without a mate, and returns another such atom, or NONE. */
static int32_t explore(search *self, int32_t root) {
    gvn_drawing *drawing = self->drawing;
    vertex *vertices = self->vertices;
    forget_paths(self);
    vertices[self->reached++].reached = root;
    make_even(self, root);
    for (int32_t next = 0; next < self->queued && !is_spent(drawing); next++) {
        int32_t atom = vertices[next].queued;
        drawing->steps += drawing->atoms[atom].arc_count;
        for (GVN_EACH_ARC(arc, drawing, atom)) {
            vertex *other = &vertices[arc->atom];
            if (!other->takes_part || !drawing->bonds[arc->bond].usable ||
                vertices[atom].mate == arc->atom ||
                base_of(vertices, arc->atom) == base_of(vertices, atom))
                continue;
            if (other->even) {
                shrink_blossom(self, atom, arc->atom);
            } else if (other->parent == NONE) {
                other->parent = atom;
                vertices[self->reached++].reached = arc->atom;
                if (other->mate == NONE)
                    return arc->atom;
                vertices[self->reached++].reached = other->mate;
                make_even(self, other->mate);
            }
        }
    }
    return NONE;
}

/* Swaps single and double bonds on the path from an atom back to the root. */
static void swap_path(vertex *vertices, int32_t atom) {
    while (atom != NONE) {
        int32_t parent = vertices[atom].parent, next = vertices[parent].mate;
        vertices[atom].mate = parent;
        vertices[parent].mate = atom;
        atom = next;
    }
}

static bool has_aromatic_ring_bond(const gvn_drawing *drawing, int32_t atom) {
    for (GVN_EACH_ARC(arc, drawing, atom))
        if (drawing->bonds[arc->bond].aromatic && drawing->bonds[arc->bond].ring)
            return true;
    return false;
}

/* An aromatic bond between two rings, as biphenyl is often written, is single. */
static gvn_status choose_aromatic(search *self, gvn_error *error) {
    const gvn_drawing *drawing = self->drawing;
    for (gvn_drawn_bond *bond = drawing->bonds; bond < drawing->bonds + drawing->bond_count;
         bond++) {
        bond->usable = bond->aromatic && bond->ring;
        for (int side = 0; bond->aromatic && side < 2; side++) {
            int32_t atom = bond->ends[side];
            if (bond->ring)
                self->vertices[atom].takes_part = gvn_free_valence(&drawing->atoms[atom]) > 0;
            else if (!has_aromatic_ring_bond(drawing, atom))
                return GVN_FAIL(error, GVN_ERROR_INPUT, "atom %d (%s) is aromatic, but in no ring",
                                atom + 1, gvn_element_symbol(drawing->atoms[atom].element));
        }
    }
    return GVN_OK;
}

static bool may_have_hydrogen(const gvn_drawn_atom *atom) {
    return atom->element == GVN_NITROGEN && atom->charge == 0 && atom->hydrogens < 0 &&
           atom->valence == 2;
}

static bool is_left_over(const vertex *self) {
    return self->takes_part && self->mate == NONE;
}

static void match_all(search *self) {
    for (int32_t atom = 0; atom < self->drawing->atom_count; atom++)
        if (is_left_over(&self->vertices[atom]))
            swap_path(self->vertices, explore(self, atom));
    forget_paths(self);
}

/* Returns the mate that the nitrogen loses, or NONE. */
static int32_t give_hydrogen(const search *self, int32_t atom) {
    const int32_t mate = self->vertices[atom].mate;
    self->drawing->atoms[atom].hydrogens = 1;
    self->vertices[atom].takes_part = false;
    self->vertices[atom].mate = NONE;
    if (mate != NONE)
        self->vertices[mate].mate = NONE;
    return mate;
}

static gvn_status fail_unclear(int32_t one, int32_t other, gvn_error *error) {
    return GVN_FAIL(error, GVN_ERROR_INPUT,
                    "the aromatic bonds do not say whether atoms %d and %d (N) have a hydrogen; "
                    "draw it, or the double bonds",
                    GVN_MIN(one, other) + 1, GVN_MAX(one, other) + 1);
}

/*
 * An atom is left over. Aromatic bonds do not tell pyridine's N from pyrrole's NH, so a nitrogen
 * that could be the one left over has a hydrogen, if any other would give the same molecule.
 */
static gvn_status place_hydrogen(search *self, int32_t root, gvn_error *error) {
    const gvn_drawn_atom *atoms = self->drawing->atoms;
    int32_t chosen = NONE;
    explore(self, root);
    for (int32_t place = 0; place < self->queued; place++) {
        GVN_TRY(check_steps(self->drawing, error));
        const int32_t atom = self->vertices[place].queued;
        bool alike = true;
        if (!may_have_hydrogen(&atoms[atom]))
            continue;
        if (chosen != NONE)
            GVN_TRY(gvn_atoms_alike(self->drawing, chosen, atom, &alike, error));
        if (!alike)
            return fail_unclear(chosen, atom, error);
        chosen = atom;
    }
    if (chosen == NONE)
        return GVN_FAIL(error, GVN_ERROR_INPUT,
                        "the aromatic ring of atom %d (%s) cannot have alternating bonds; is a "
                        "hydrogen, as in [nH], or a charge missing?",
                        root + 1, gvn_element_symbol(atoms[root].element));
    swap_path(self->vertices, give_hydrogen(self, chosen));
    return GVN_OK;
}

static int count_usable(const gvn_drawing *drawing, int32_t atom) {
    int count = 0;
    for (GVN_EACH_ARC(arc, drawing, atom))
        count += drawing->bonds[arc->bond].usable;
    return count;
}

/* Rings around an atom that is not on their rim, as in pyrene, need not follow Hueckel's rule. */
static bool is_inner(const gvn_drawing *drawing, int32_t atom) {
    int forks = 0;
    for (GVN_EACH_ARC(arc, drawing, atom))
        forks += drawing->bonds[arc->bond].usable && count_usable(drawing, arc->atom) > 2;
    return forks > 2;
}

/*
 * Two NH that were taken for N leave their rings with 4n electrons, not Hueckel's 4n + 2. If those
 * are the last two nitrogens there, all have a hydrogen. The rings' atoms join the queue.
 */
static gvn_status count_electrons(search *self, int32_t root, gvn_error *error) {
    const gvn_drawing *drawing = self->drawing;
    vertex *vertices = self->vertices;
    const int32_t first = self->queued;
    int32_t electrons = 0, spare_nitrogens = 0, last = root, next = first;
    bool has_inner = false;
    for (make_even(self, root); next < self->queued; next++) {
        const int32_t atom = vertices[next].queued;
        const gvn_drawn_atom *drawn = &drawing->atoms[atom];
        const bool has_pair = drawn->element > GVN_CARBON || drawn->charge < 0;
        electrons += vertices[atom].takes_part ? 1 + is_left_over(&vertices[atom]) : 2 * has_pair;
        spare_nitrogens += may_have_hydrogen(drawn) - is_left_over(&vertices[atom]);
        last = may_have_hydrogen(drawn) ? atom : last;
        has_inner |= is_inner(drawing, atom);
        for (GVN_EACH_ARC(arc, drawing, atom))
            if (drawing->bonds[arc->bond].usable && !vertices[arc->atom].even)
                make_even(self, arc->atom);
    }
    if (spare_nitrogens < 2 || electrons % 4 != 0)
        return GVN_OK;
    if (spare_nitrogens > 2 || has_inner)
        return fail_unclear(root, last, error);
    for (next = first; next < self->queued; next++)
        if (may_have_hydrogen(&drawing->atoms[vertices[next].queued]))
            give_hydrogen(self, vertices[next].queued);
    return GVN_OK;
}

gvn_status gvn_kekulize(gvn_drawing *drawing, gvn_error *error) {
    search self;
    GVN_TRY(start(drawing, &self, error));
    GVN_TRY(choose_aromatic(&self, error));
    vertex *vertices = self.vertices;
    match_all(&self);
    GVN_TRY(check_steps(drawing, error));
    for (int32_t atom = 0; atom < drawing->atom_count; atom++)
        if (may_have_hydrogen(&drawing->atoms[atom]) && vertices[atom].takes_part &&
            !vertices[atom].even)
            GVN_TRY(count_electrons(&self, atom, error));
    while (self.queued > 0)
        vertices[vertices[--self.queued].queued].even = false;
    match_all(&self);
    for (int32_t atom = 0; atom < drawing->atom_count; atom++)
        if (is_left_over(&vertices[atom]))
            GVN_TRY(place_hydrogen(&self, atom, error));
    for (int32_t bond = 0; bond < drawing->bond_count; bond++)
        if (vertices[drawing->bonds[bond].ends[0]].mate == drawing->bonds[bond].ends[1])
            gvn_change_order(drawing, bond, 1);
    return GVN_OK;
}

/* Takes the double bonds in rings as the matching, but none of C=C=C. */
static void choose_double(const search *self) {
    const gvn_drawing *drawing = self->drawing;
    vertex *vertices = self->vertices;
    for (int pass = 0; pass < 2; pass++)
        for (gvn_drawn_bond *bond = drawing->bonds; bond < drawing->bonds + drawing->bond_count;
             bond++) {
            vertex *one = &vertices[bond->ends[0]], *other = &vertices[bond->ends[1]];
            bond->usable = bond->ring && (bond->order == 1 || bond->order == 2);
            if (!bond->ring || bond->order != 2)
                continue;
            if (pass == 1) {
                one->takes_part = other->takes_part =
                    one->mate == bond->ends[1] && other->mate == bond->ends[0];
                continue;
            }
            one->mate = one->mate == NONE ? bond->ends[1] : bond->ends[0];
            other->mate = other->mate == NONE ? bond->ends[0] : bond->ends[1];
        }
}

static bool is_in_doubt(const search *self, const gvn_drawn_arc *arc) {
    const gvn_drawn_bond *bond = &self->drawing->bonds[arc->bond];
    return bond->usable && bond->order == 1 && !bond->resonant &&
           self->vertices[arc->atom].takes_part;
}

/* Without an atom, its mate is left over. A neighbour that could be so instead can mate it. */
static void try_other_mates(search *self, int32_t atom) {
    const gvn_drawn_arc *arc = gvn_arcs_begin(self->drawing, atom),
                        *end = gvn_arcs_end(self->drawing, atom);
    while (arc < end && !is_in_doubt(self, arc))
        arc++;
    if (arc == end)
        return;
    vertex *vertices = self->vertices;
    int32_t mate = vertices[atom].mate;
    vertices[atom].takes_part = false;
    vertices[mate].mate = NONE;
    explore(self, mate);
    vertices[atom].takes_part = true;
    vertices[mate].mate = atom;
    for (; arc < end; arc++)
        if (is_in_doubt(self, arc) && vertices[arc->atom].even)
            self->drawing->bonds[arc->bond].resonant = true;
}

gvn_status gvn_mark_resonance(gvn_drawing *drawing, gvn_error *error) {
    search self;
    GVN_TRY(start(drawing, &self, error));
    choose_double(&self);
    for (int32_t atom = 0; atom < drawing->atom_count; atom++)
        if (self.vertices[atom].takes_part)
            try_other_mates(&self, atom);
    /* A double bond moves if its atom has another to take. */
    for (gvn_drawn_bond *bond = drawing->bonds; bond < drawing->bonds + drawing->bond_count;
         bond++) {
        int32_t atom = bond->ends[0];
        if (!bond->ring || bond->order != 2)
            continue;
        for (GVN_EACH_ARC(arc, drawing, atom))
            bond->resonant |= drawing->bonds[arc->bond].resonant;
    }
    return check_steps(drawing, error);
}
