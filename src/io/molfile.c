#include "src/io/molfile.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/number.h"
#include "src/graph/elements.h"
#include "src/graph/properties.h"

#include <math.h>
#include <string.h>

/* An atom's `valence` is 0 if the file states none, and this for a valence of 0. */
#define ZERO_VALENCE 15
/* How ChemAxon's programs note the hydrogen of an aromatic nitrogen. */
#define STATED_HYDROGENS "IMPL_H"

#define MOST_UNORDERED_ATOMS 20000

#define FAULT(error, ...) GVN_FAIL(error, GVN_ERROR_INPUT, __VA_ARGS__)

bool gvn_molfile_take_line(gvn_molfile *file, gvn_span *line) {
    bool taken = gvn_take_line(&file->rest, line);
    file->line += taken;
    return taken;
}

static gvn_status next_line(gvn_molfile *self, gvn_span *line, gvn_error *error) {
    return gvn_molfile_take_line(self, line)
               ? GVN_OK
               : FAULT(error, "it ends before M  END; is the file truncated?");
}

/* An empty field is 0. */
static gvn_status read_integer(gvn_span field, const char *name, int32_t *value, gvn_error *error) {
    int64_t number = 0;
    if (field.begin != field.end &&
        (gvn_integer_read(field.begin, field.end, &number) != field.end ||
         number != (int32_t)number))
        return FAULT(error, "expected %s, and found '%.*s'", name, GVN_EXCERPT(field));
    *value = (int32_t)number;
    return GVN_OK;
}

static gvn_span take_word(gvn_row *row) {
    gvn_span word;
    return gvn_take_field(row, &word) ? word : gvn_span_of("");
}

static gvn_status take_integer(gvn_row *row, const char *name, int32_t *value, gvn_error *error) {
    gvn_span word = take_word(row);
    return word.begin == word.end ? FAULT(error, "the line ends before %s", name)
                                  : read_integer(word, name, value, error);
}

static gvn_status add_atom(gvn_molfile *self, gvn_span symbol, const gvn_span coordinates[3],
                           gvn_sketch_atom **atom, gvn_error *error) {
    *atom = gvn_sketch_add_atom(&self->sketch);
    if (!*atom)
        return GVN_OUT_OF_MEMORY(error);
    for (int axis = 0; axis < 3; axis++)
        if (!gvn_field_number(coordinates[axis], ' ', &(*atom)->position[axis]))
            return FAULT(error, "expected the %c coordinate of atom %d, and found '%.*s'",
                         "xyz"[axis], self -> sketch.atom_count, GVN_EXCERPT(coordinates[axis]));
    (*atom)->element = gvn_element_number(symbol.begin, gvn_span_length(symbol));
    (*atom)->number = self->sketch.atom_count;
    return (*atom)->element ? GVN_OK
                            : FAULT(error, "atom %d, '%.*s', is no element",
                                    self->sketch.atom_count, GVN_EXCERPT(symbol));
}

/* V3000 atoms may have any numbers, but nearly always count from 1, or at least rise. */
static gvn_status find_atom(const gvn_sketch *sketch, int32_t number, int32_t *atom,
                            gvn_error *error) {
    *atom = number < 1 ? 0 : number - 1;
    if (*atom < sketch->atom_count && sketch->atoms[*atom].number == number)
        return GVN_OK;
    *atom = 0;
    for (int32_t count = sketch->atom_count; count > 1; count -= count / 2)
        *atom += sketch->atoms[*atom + count / 2].number <= number ? count / 2 : 0;
    if (*atom < sketch->atom_count && sketch->atoms[*atom].number == number)
        return GVN_OK;
    if (sketch->atom_count > MOST_UNORDERED_ATOMS)
        return FAULT(error, "atom %d is not in its place; of over %d atoms, the numbers must rise",
                     number, MOST_UNORDERED_ATOMS);
    for (*atom = 0; *atom < sketch->atom_count; ++*atom)
        if (sketch->atoms[*atom].number == number)
            return GVN_OK;
    return FAULT(error, "there is no atom %d", number);
}

static gvn_status add_bond(gvn_sketch *sketch, const int32_t numbers[2], int32_t type,
                           gvn_error *error) {
    enum {
        AROMATIC = 4,
        COORDINATION = 9,
        HYDROGEN_BOND
    };
    int32_t one, other;
    GVN_TRY(find_atom(sketch, numbers[0], &one, error));
    GVN_TRY(find_atom(sketch, numbers[1], &other, error));
    if (type == HYDROGEN_BOND)
        return GVN_OK;
    if ((type < 1 || type > AROMATIC) && type != COORDINATION)
        return FAULT(error, "bond type %d is a query, or unknown: expected 1 to 4, 9 or 10", type);
    double order = type == AROMATIC ? GVN_AROMATIC : type == COORDINATION ? GVN_DATIVE : type;
    return gvn_sketch_add_bond(sketch, one, other, order, error);
}

/* The codes are singlet, doublet and triplet. */
static int32_t radical_electrons(int32_t code) {
    return code == 2 ? 1 : code == 1 || code == 3 ? 2 : 0;
}

static gvn_status read_v2000_atom(gvn_molfile *self, gvn_error *error) {
    gvn_span line;
    GVN_TRY(next_line(self, &line, error));
    gvn_span coordinates[] = {gvn_fixed_field(line, 1, 10), gvn_fixed_field(line, 11, 20),
                              gvn_fixed_field(line, 21, 30)};
    gvn_sketch_atom *atom;
    int32_t code;
    GVN_TRY(add_atom(self, gvn_fixed_field(line, 31, 34), coordinates, &atom, error));
    GVN_TRY(read_integer(gvn_fixed_field(line, 37, 39), "a charge code", &code, error));
    atom->charge = code >= 1 && code <= 7 ? 4 - code : 0;
    atom->radicals = code == 4;
    GVN_TRY(read_integer(gvn_fixed_field(line, 43, 45), "a count of hydrogens",
                         &atom->hydrogen_code, error));
    return read_integer(gvn_fixed_field(line, 49, 51), "a valence", &atom->valence, error);
}

static gvn_status read_v2000_bond(gvn_molfile *self, gvn_error *error) {
    gvn_span line;
    int32_t numbers[3];
    GVN_TRY(next_line(self, &line, error));
    for (int place = 0; place < 3; place++)
        GVN_TRY(read_integer(gvn_fixed_field(line, 3 * place + 1, 3 * place + 3),
                             "a bond's two atoms and type", &numbers[place], error));
    return add_bond(&self->sketch, numbers, numbers[2], error);
}

/* The first M  CHG or M  RAD overrides every charge and radical of the atom block. */
static gvn_status read_marks(gvn_sketch *sketch, gvn_span rest, bool charges, bool *overridden,
                             gvn_error *error) {
    for (int32_t atom = 0; !*overridden && atom < sketch->atom_count; atom++)
        sketch->atoms[atom].charge = sketch->atoms[atom].radicals = 0;
    *overridden = true;
    gvn_row row = gvn_row_of(rest, ' ');
    int32_t count, number, atom, value;
    GVN_TRY(take_integer(&row, "the number of entries", &count, error));
    for (int32_t entry = 0; entry < count; entry++) {
        GVN_TRY(take_integer(&row, "an atom's number", &number, error));
        GVN_TRY(take_integer(&row, "an atom's value", &value, error));
        GVN_TRY(find_atom(sketch, number, &atom, error));
        if (charges)
            sketch->atoms[atom].charge = value;
        else
            sketch->atoms[atom].radicals = radical_electrons(value);
    }
    return GVN_OK;
}

static gvn_status state_hydrogens(gvn_sketch *sketch, gvn_span number, gvn_span data,
                                  gvn_error *error) {
    int32_t atom;
    if (!gvn_span_take_prefix(&data, STATED_HYDROGENS))
        return GVN_OK;
    GVN_TRY(read_integer(number, "an atom's number", &atom, error));
    GVN_TRY(find_atom(sketch, atom, &atom, error));
    return read_integer(data, "a number of hydrogens", &sketch->atoms[atom].hydrogens, error);
}

/* The exact counts of M  HYD, an extension that RDKit writes. */
static gvn_status read_hydrogens(gvn_sketch *sketch, gvn_span rest, gvn_error *error) {
    gvn_row row = gvn_row_of(rest, ' ');
    int32_t count, atom;
    GVN_TRY(take_integer(&row, "the number of entries", &count, error));
    for (int32_t entry = 0; entry < count; entry++) {
        GVN_TRY(take_integer(&row, "an atom's number", &atom, error));
        GVN_TRY(find_atom(sketch, atom, &atom, error));
        GVN_TRY(take_integer(&row, "a number of hydrogens", &sketch->atoms[atom].hydrogens, error));
    }
    return GVN_OK;
}

static gvn_status read_v2000_properties(gvn_molfile *self, gvn_error *error) {
    bool overridden = false;
    for (gvn_span line, group_atom = {0};;) {
        GVN_TRY(next_line(self, &line, error));
        gvn_span rest = line;
        if (gvn_span_take_prefix(&rest, "M  END"))
            return GVN_OK;
        if (gvn_span_take_prefix(&rest, "M  CHG") || gvn_span_take_prefix(&rest, "M  RAD"))
            GVN_TRY(read_marks(&self->sketch, rest, line.begin[3] == 'C', &overridden, error));
        else if (gvn_span_take_prefix(&rest, "M  HYD"))
            GVN_TRY(read_hydrogens(&self->sketch, rest, error));
        else if (gvn_span_take_prefix(&rest, "M  SAL"))
            group_atom = gvn_fixed_field(line, 14, 17);
        else if (gvn_span_take_prefix(&rest, "M  SED"))
            GVN_TRY(
                state_hydrogens(&self->sketch, group_atom, gvn_fixed_field(line, 12, 80), error));
        else if (gvn_span_take_prefix(&rest, "A  ") || gvn_span_take_prefix(&rest, "G  "))
            GVN_TRY(next_line(self, &line, error));
        else if (gvn_field_number(gvn_fixed_field(line, 1, 3), ' ', &(double){0}) &&
                 gvn_field_number(gvn_fixed_field(line, 4, 6), ' ', &(double){0}))
            return FAULT(error, "there are more bonds than the counts line says");
    }
}

static gvn_status read_v2000(gvn_molfile *self, gvn_span counts, gvn_error *error) {
    int32_t atoms, bonds;
    GVN_TRY(read_integer(gvn_fixed_field(counts, 1, 3), "the number of atoms", &atoms, error));
    GVN_TRY(read_integer(gvn_fixed_field(counts, 4, 6), "the number of bonds", &bonds, error));
    for (int32_t atom = 0; atom < atoms; atom++)
        GVN_TRY(read_v2000_atom(self, error));
    for (int32_t bond = 0; bond < bonds; bond++)
        GVN_TRY(read_v2000_bond(self, error));
    return read_v2000_properties(self, error);
}

/* Takes what follows "M  V30 ". A dash at the end continues it. `begin` is NULL at M  END. */
static gvn_status next_entry(gvn_molfile *self, gvn_span *entry, gvn_error *error) {
    self->joined.length = 0;
    for (bool more = true; more;) {
        GVN_TRY(next_line(self, entry, error));
        if (gvn_span_take_prefix(entry, "M  END")) {
            *entry = (gvn_span){0};
            return GVN_OK;
        }
        if (!gvn_span_take_prefix(entry, "M  V30 "))
            continue;
        entry->end = gvn_span_trim(*entry).end;
        more = entry->begin < entry->end && entry->end[-1] == '-';
        if (!more && self->joined.length == 0)
            return GVN_OK;
        gvn_text_add(&self->joined, entry->begin, gvn_span_length(*entry) - more);
        if (self->joined.failed)
            return GVN_OUT_OF_MEMORY(error);
    }
    *entry = gvn_span_of_text(&self->joined);
    return GVN_OK;
}

static gvn_status read_v3000_atom(gvn_molfile *self, gvn_row row, gvn_error *error) {
    int32_t number, code = 0, hydrogens = 0;
    GVN_TRY(take_integer(&row, "an atom's number", &number, error));
    gvn_span symbol = take_word(&row), coordinates[3];
    for (int axis = 0; axis < 3; axis++)
        coordinates[axis] = take_word(&row);
    gvn_sketch_atom *atom;
    GVN_TRY(add_atom(self, symbol, coordinates, &atom, error));
    for (gvn_span word; gvn_take_field(&row, &word);)
        if (gvn_span_take_prefix(&word, "CHG="))
            GVN_TRY(read_integer(word, "a charge", &atom->charge, error));
        else if (gvn_span_take_prefix(&word, "RAD="))
            GVN_TRY(read_integer(word, "a radical's code", &code, error));
        else if (gvn_span_take_prefix(&word, "HCOUNT="))
            GVN_TRY(read_integer(word, "a count of hydrogens", &hydrogens, error));
        else if (gvn_span_take_prefix(&word, "VAL="))
            GVN_TRY(read_integer(word, "a valence", &atom->valence, error));
    atom->number = number;
    atom->hydrogen_code = hydrogens > 0 ? 2 : hydrogens < 0;
    atom->radicals = radical_electrons(code);
    atom->valence = atom->valence < 0 ? ZERO_VALENCE : atom->valence;
    return GVN_OK;
}

static gvn_status read_v3000_bond(gvn_sketch *sketch, gvn_row row, gvn_error *error) {
    int32_t numbers[4];
    for (int place = 0; place < 4; place++)
        GVN_TRY(take_integer(&row, "a bond's number, type and two atoms", &numbers[place], error));
    return add_bond(sketch, numbers + 2, numbers[1], error);
}

static gvn_status read_v3000_group(gvn_sketch *sketch, gvn_row row, gvn_error *error) {
    gvn_span atom = {0}, data = {0};
    for (gvn_span word; gvn_take_field(&row, &word);)
        if (gvn_span_is(word, "ATOMS=(1")) {
            atom = take_word(&row);
            atom.end -= gvn_span_ends_with(atom, ")");
        } else if (gvn_span_take_prefix(&word, "FIELDDATA=")) {
            data = take_word(&(gvn_row){word, ' '});
        }
    return atom.begin ? state_hydrogens(sketch, atom, data, error) : GVN_OK;
}

typedef struct v3000_state {
    enum {
        OUTSIDE,
        ATOMS,
        BONDS,
        GROUPS,
        FINISHED
    } block;
    int32_t atoms, bonds_left;
} v3000_state;

static gvn_status read_v3000_entry(gvn_molfile *self, gvn_span entry, v3000_state *state,
                                   gvn_error *error) {
    gvn_row row = gvn_row_of(entry, ' '), rest = row;
    gvn_span first = take_word(&rest);
    if (gvn_span_is(first, "BEGIN")) {
        gvn_span name = take_word(&rest);
        state->block = gvn_span_is(name, "ATOM")     ? ATOMS
                       : gvn_span_is(name, "BOND")   ? BONDS
                       : gvn_span_is(name, "SGROUP") ? GROUPS
                                                     : OUTSIDE;
    } else if (gvn_span_is(first, "END")) {
        state->block = gvn_span_is(take_word(&rest), "CTAB") ? FINISHED : OUTSIDE;
    } else if (gvn_span_is(first, "COUNTS")) {
        GVN_TRY(take_integer(&rest, "the number of atoms", &state->atoms, error));
        return take_integer(&rest, "the number of bonds", &state->bonds_left, error);
    } else if (state->block == ATOMS) {
        return read_v3000_atom(self, row, error);
    } else if (state->block == BONDS) {
        if (state->bonds_left <= 0)
            return FAULT(error, "there are more bonds than COUNTS says");
        state->bonds_left--;
        return read_v3000_bond(&self->sketch, row, error);
    }
    return state->block == GROUPS ? read_v3000_group(&self->sketch, rest, error) : GVN_OK;
}

static gvn_status read_v3000(gvn_molfile *self, gvn_error *error) {
    v3000_state state = {OUTSIDE, 0, 0};
    gvn_span entry;
    GVN_TRY(next_entry(self, &entry, error));
    while (entry.begin) {
        if (state.block != FINISHED)
            GVN_TRY(read_v3000_entry(self, entry, &state, error));
        GVN_TRY(next_entry(self, &entry, error));
    }
    if (state.atoms != self->sketch.atom_count || state.bonds_left != 0)
        return FAULT(error, "it has %d atoms and %d bonds, which is not what COUNTS says",
                     self->sketch.atom_count, self->sketch.bond_count);
    return GVN_OK;
}

/* A stated valence counts hydrogens too. `before` sums the bonds, in halves. */
static void apply_valences(gvn_sketch *sketch) {
    gvn_sketch_atom *atoms = sketch->atoms;
    for (int32_t index = 0; index < sketch->bond_count; index++) {
        const gvn_sketch_bond *bond = &sketch->bonds[index];
        int32_t halves = (int32_t)(2 * bond->order);
        atoms[bond->ends[0]].before += halves;
        atoms[bond->ends[1]].before += bond->order == GVN_DATIVE ? 2 : halves;
    }
    for (gvn_sketch_atom *atom = atoms; atom < atoms + sketch->atom_count; atom++)
        if (atom->valence > 0 && atom->hydrogens < 0)
            atom->hydrogens =
                atom->valence == ZERO_VALENCE ? 0 : GVN_MAX(atom->valence - atom->before / 2, 0);
}

/* The atom block's count is only a least one, but it does tell an aromatic NH from an N. */
static void apply_hydrogen_codes(gvn_sketch *sketch) {
    enum {
        NITROGEN = 7
    };
    for (int32_t bond = 0; bond < sketch->bond_count; bond++)
        for (int side = 0; side < 2 && sketch->bonds[bond].order == GVN_AROMATIC; side++) {
            gvn_sketch_atom *atom = &sketch->atoms[sketch->bonds[bond].ends[side]];
            if (atom->element == NITROGEN && atom->hydrogen_code > 0 && atom->hydrogens < 0)
                atom->hydrogens = atom->hydrogen_code > 1;
        }
}

gvn_status gvn_molfile_read_table(gvn_molfile *file, gvn_error *error) {
    gvn_span counts;
    file->sketch.atom_count = file->sketch.bond_count = 0;
    GVN_TRY(next_line(file, &counts, error));
    GVN_TRY(gvn_span_ends_with(gvn_span_trim(counts), "V3000") ? read_v3000(file, error)
                                                               : read_v2000(file, counts, error));
    if (file->sketch.atom_count == 0)
        return FAULT(error, "it has no atoms");
    apply_hydrogen_codes(&file->sketch);
    apply_valences(&file->sketch);
    return GVN_OK;
}
