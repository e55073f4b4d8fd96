#include "src/io/smiles.h"

#include "base/error.h"
#include "base/memory.h"
#include "src/graph/elements.h"
#include "src/graph/set.h"

#include <string.h>

#define NONE (-1)
#define UNSTATED (-1.0)
#define MOST_OPEN_RINGS 1000
#define LONGEST_SMILES 1000000

typedef struct ring {
    int32_t number, atom;
    double order;
} ring;

/*
 * Open branches need no stack: each atom's `before` is the atom that the enclosing branch left
 * from. Its `valence` says whether it has a bond fit for an aromatic atom.
 */
typedef struct parser {
    gvn_span text;
    const char *at;
    gvn_sketch *sketch;
    int32_t previous; /* The atom that the next one binds to. */
    int32_t branch;   /* The atom that the innermost branch left from. */
    double order;     /* Of the bond that was just read. */
    bool needs_atom;
    int ring_count;
    ring *rings;
} parser;

static gvn_status fail(const parser *self, const char *cause, gvn_error *error) {
    if (self->at == self->text.end)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "the SMILES '%.*s', at its end: %s",
                        GVN_EXCERPT(self->text), cause);
    return GVN_FAIL(error, GVN_ERROR_INPUT, "the SMILES '%.*s', at character %td: %s",
                    GVN_EXCERPT(self->text), self->at - self->text.begin + 1, cause);
}

static char peek(const parser *self, int ahead) {
    return self->text.end - self->at > ahead ? self->at[ahead] : '\0';
}

static bool take(parser *self, char wanted) {
    bool found = peek(self, 0) == wanted;
    self->at += found;
    return found;
}

static bool is_between(char character, char first, char last) {
    return character >= first && character <= last;
}

/* Takes up to so many digits; `absent` if there are none. */
static int32_t take_number(parser *self, int digits, int32_t absent) {
    if (!is_between(peek(self, 0), '0', '9'))
        return absent;
    int32_t number = 0;
    while (digits-- > 0 && is_between(peek(self, 0), '0', '9'))
        number = 10 * number + (*self->at++ - '0');
    return number;
}

static int organic_element(char letter) {
    switch (letter) {
    case 'B':
    case 'b':
        return 5;
    case 'C':
    case 'c':
        return 6;
    case 'N':
    case 'n':
        return 7;
    case 'O':
    case 'o':
        return 8;
    case 'F':
        return 9;
    case 'P':
    case 'p':
        return 15;
    case 'S':
    case 's':
        return 16;
    case 'I':
        return 53;
    default:
        return 0;
    }
}

static gvn_status read_bare_atom(parser *self, gvn_sketch_atom *atom, gvn_error *error) {
    char letter = *self->at;
    /* Old programs wrote a hydrogen of its own as (H). */
    bool hydrogen =
        letter == 'H' && self->at > self->text.begin && self->at[-1] == '(' && peek(self, 1) == ')';
    atom->element = hydrogen ? 1 : organic_element(letter);
    if (!atom->element)
        return fail(self,
                    letter == '*' ? "a wildcard is no element"
                                  : "expected an atom or a bond; most elements need brackets",
                    error);
    self->at++;
    atom->aromatic = letter >= 'a';
    if (letter == 'C' && take(self, 'l'))
        atom->element = 17;
    if (letter == 'B' && take(self, 'r'))
        atom->element = 35;
    /* An aromatic nitrogen with a hydrogen is written [nH]. */
    atom->hydrogens = letter == 'n' ? 0 : -1;
    return GVN_OK;
}

static gvn_status read_symbol(parser *self, gvn_sketch_atom *atom, gvn_error *error) {
    atom->aromatic = is_between(peek(self, 0), 'a', 'z');
    size_t length = is_between(peek(self, 1), 'a', 'z') ? 2 : 1;
    if (atom->aromatic || is_between(peek(self, 0), 'A', 'Z'))
        atom->element = gvn_element_number(self->at, length);
    if (!atom->element)
        return fail(self, "expected the symbol of an element", error);
    self->at += length;
    return GVN_OK;
}

/* Such as @, @@ or @TB12. */
static void skip_chirality(parser *self) {
    if (!take(self, '@') || take(self, '@'))
        return;
    if (peek(self, 0) != 'H' && is_between(peek(self, 0), 'A', 'Z') &&
        is_between(peek(self, 1), 'A', 'Z')) {
        self->at += 2;
        take_number(self, 2, 0);
    }
}

static gvn_status read_bracket_atom(parser *self, gvn_sketch_atom *atom, gvn_error *error) {
    take_number(self, 3, 0);
    GVN_TRY(read_symbol(self, atom, error));
    skip_chirality(self);
    atom->hydrogens = take(self, 'H') ? take_number(self, 1, 1) : 0;
    char sign = peek(self, 0);
    if (take(self, '+') || take(self, '-')) {
        atom->charge = take_number(self, 2, 1);
        while (atom->charge < INT16_MAX && take(self, sign))
            atom->charge++;
        atom->charge *= sign == '+' ? 1 : -1;
    }
    if (take(self, ':'))
        take_number(self, 9, 0);
    return take(self, ']') ? GVN_OK : fail(self, "expected ]", error);
}

static gvn_status bind(parser *self, int32_t one, int32_t other, double order, gvn_error *error) {
    gvn_sketch_atom *atoms = self->sketch->atoms;
    if (order == UNSTATED)
        order = atoms[one].aromatic && atoms[other].aromatic ? GVN_AROMATIC : 1;
    atoms[one].valence |= order > 1;
    atoms[other].valence |= order > 1;
    self->order = UNSTATED;
    return gvn_sketch_add_bond(self->sketch, one, other, order, error);
}

static gvn_status read_atom(parser *self, gvn_error *error) {
    gvn_sketch_atom *atom = gvn_sketch_add_atom(self->sketch);
    if (!atom)
        return GVN_OUT_OF_MEMORY(error);
    GVN_TRY(take(self, '[') ? read_bracket_atom(self, atom, error)
                            : read_bare_atom(self, atom, error));
    int32_t previous = self->previous;
    self->previous = self->sketch->atom_count - 1;
    self->needs_atom = false;
    atom->before = self->branch;
    return previous == NONE ? GVN_OK : bind(self, previous, self->previous, self->order, error);
}

static int32_t take_ring_number(parser *self) {
    if (!take(self, '%'))
        return take_number(self, 1, NONE);
    if (!take(self, '('))
        return is_between(peek(self, 1), '0', '9') ? take_number(self, 2, NONE) : NONE;
    int32_t number = take_number(self, 9, NONE);
    return take(self, ')') ? number : NONE;
}

static gvn_status read_ring_bond(parser *self, gvn_error *error) {
    if (self->needs_atom)
        return fail(self, "expected an atom", error);
    int32_t number = take_ring_number(self);
    if (number == NONE)
        return fail(self, "expected two digits after %", error);
    ring *open = self->rings;
    while (open < self->rings + self->ring_count && open->number != number)
        open++;
    if (open == self->rings + self->ring_count) {
        if (self->ring_count == MOST_OPEN_RINGS)
            return fail(self, "too many rings are open", error);
        self->rings[self->ring_count++] = (ring){number, self->previous, self->order};
        self->order = UNSTATED;
        return GVN_OK;
    }
    ring closed = *open;
    *open = self->rings[--self->ring_count];
    if (closed.order != UNSTATED && self->order != UNSTATED && closed.order != self->order)
        return fail(self, "the two ends of a ring bond disagree in its order", error);
    return bind(self, closed.atom, self->previous, GVN_MAX(closed.order, self->order), error);
}

static gvn_status read_bond(parser *self, gvn_error *error) {
    if (self->previous == NONE || self->order != UNSTATED)
        return fail(self, "expected an atom", error);
    char symbol = *self->at++;
    if (symbol == '<' && !take(self, '-'))
        return fail(self, "expected <-", error);
    if (symbol == '<' || (symbol == '-' && take(self, '>')))
        self->order = GVN_DATIVE;
    else if (symbol == ':')
        self->order = GVN_AROMATIC;
    else if (symbol == '/' || symbol == '\\')
        take(self, '\\'); /* Doubled by an export. Within an aromatic ring, these are aromatic. */
    else
        self->order = symbol == '=' ? 2 : symbol == '#' ? 3 : symbol == '$' ? 4 : 1;
    if (!peek(self, 0) || strchr("().", peek(self, 0)))
        return fail(self, "expected an atom after the bond", error);
    return GVN_OK;
}

static gvn_status read_punctuation(parser *self, gvn_error *error) {
    char symbol = *self->at;
    if (self->needs_atom && !(symbol == '.' && self->previous != NONE))
        return fail(self, "expected an atom", error);
    if (symbol == ')' && self->branch == NONE)
        return fail(self, "no branch is open", error);
    gvn_sketch_atom *atoms = self->sketch->atoms;
    self->at++;
    self->needs_atom = symbol != ')';
    if (symbol == '(') {
        self->branch = self->previous;
    } else if (symbol == ')') {
        self->previous = self->branch;
        self->branch = atoms[self->branch].before;
    } else {
        self->previous = NONE;
    }
    return GVN_OK;
}

static gvn_status read_token(parser *self, gvn_error *error) {
    switch (*self->at) {
    case '-':
    case '=':
    case '#':
    case '$':
    case ':':
    case '/':
    case '\\':
    case '<':
        return read_bond(self, error);
    case '(':
    case ')':
    case '.':
        return read_punctuation(self, error);
    default:
        return *self->at == '%' || is_between(*self->at, '0', '9') ? read_ring_bond(self, error)
                                                                   : read_atom(self, error);
    }
}

gvn_status gvn_smiles_parse(gvn_span text, gvn_sketch *sketch, gvn_error *error) {
    if (text.begin == text.end)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "the SMILES is empty");
    if (gvn_span_length(text) > LONGEST_SMILES)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "the SMILES has more than %d characters",
                        LONGEST_SMILES);
    ring rings[MOST_OPEN_RINGS];
    parser self = {text, text.begin, sketch, NONE, NONE, UNSTATED, true, 0, rings};
    sketch->atom_count = sketch->bond_count = 0;
    while (self.at < text.end)
        GVN_TRY(read_token(&self, error));
    if (self.branch != NONE || self.ring_count > 0 || self.needs_atom)
        return fail(&self,
                    self.branch != NONE   ? "a branch is still open"
                    : self.ring_count > 0 ? "a ring is still open"
                                          : "expected an atom",
                    error);
    for (int32_t atom = 0; atom < sketch->atom_count; atom++)
        if (sketch->atoms[atom].aromatic && !sketch->atoms[atom].valence)
            return GVN_FAIL(error, GVN_ERROR_INPUT,
                            "the SMILES '%.*s': atom %d is aromatic, but in no aromatic ring",
                            GVN_EXCERPT(text), atom + 1);
    return GVN_OK;
}

gvn_status gvn_graphs_add_smiles(gvn_graphs *graphs, const char *id, const char *smiles,
                                 gvn_error *error) {
    if (!graphs || !smiles)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the set or the SMILES is missing");
    gvn_sketch sketch = {0};
    gvn_status status = gvn_smiles_parse(gvn_span_of(smiles), &sketch, error);
    if (status == GVN_OK)
        status = gvn_sketch_append(&sketch, id, GVN_ADJACENCY_DEFAULT, graphs, error);
    else
        gvn_graphs_name_next(graphs, id, error);
    gvn_sketch_release(&sketch);
    return status;
}
