/* PDB files, by the columns of the wwPDB's format 3.3. Each entry, up to its END, is one graph. */
#include "base/memory.h"
#include "src/graph/elements.h"
#include "src/io/formats.h"
#include "src/io/names.h"
#include "src/io/record.h"
#include "src/io/sketch.h"

#include <string.h>

#define ATOM_COLUMNS 54
/* Names such as OG and SG are not the elements beyond. */
#define LAST_NAMED_ELEMENT 99

typedef struct entry {
    bool has_water, has_sequence, in_model, past_first_model, ended;
    gvn_status fault;
} entry;

typedef struct reader {
    gvn_source source;
    const gvn_graphs_read_options *options;
    gvn_record record;
    entry entry;
    gvn_sketch sketch;
    gvn_text code, title;
    gvn_names residues; /* Those that have alternate locations, */
    gvn_text locations; /* and the first of each. */
} reader;

static bool is_letter(char character) {
    return (character | 0x20) >= 'a' && (character | 0x20) <= 'z';
}

static bool is_water(gvn_span line) {
    static const char *const names[] = {"HOH", "WAT", "DOD", "H2O", "TIP", "T3P", "T4P", "SPC"};
    for (size_t index = 0; index < GVN_COUNT_OF(names); index++)
        if (memcmp(line.begin + 17, names[index], 3) == 0)
            return true;
    /* GROMACS's water has the name of a sugar, but the atoms OW and HW. */
    return memcmp(line.begin + 17, "SOL", 3) == 0 && memchr(line.begin + 12, 'W', 4);
}

/* A name has its element in columns 13 and 14, to the right, unless it needs all four. */
static int element_from_name(gvn_span line, bool hetero) {
    gvn_span name = gvn_fixed_field(line, 13, 16);
    bool ion = gvn_span_matches(name, gvn_fixed_field(line, 18, 21));
    if (name.begin < name.end && !is_letter(*name.begin))
        name.begin++;
    if (name.begin == name.end)
        return 0;
    bool hydrogen = *name.begin == 'H' && gvn_span_length(name) > 2;
    bool two_letters =
        ion || (name.begin == line.begin + 12 && !hydrogen && (hetero || gvn_span_is(name, "SE")));
    int element = two_letters && gvn_span_length(name) > 1 ? gvn_element_number(name.begin, 2) : 0;
    if (ion && gvn_span_length(name) > 2 && is_letter(name.begin[2]))
        return 0; /* SOD and POT are neither sulfur nor polonium. */
    return element && element <= LAST_NAMED_ELEMENT ? element : gvn_element_number(name.begin, 1);
}

static gvn_status read_element(const gvn_source *source, gvn_span line, int32_t *element,
                               gvn_error *error) {
    gvn_span symbol = gvn_fixed_field(line, 77, 78);
    /* Old entries have a line number here. */
    bool stated =
        symbol.begin < symbol.end && is_letter(*symbol.begin) && is_letter(symbol.end[-1]);
    *element = stated ? gvn_element_number(symbol.begin, gvn_span_length(symbol))
                      : element_from_name(line, *line.begin == 'H');
    if (*element > 0)
        return GVN_OK;
    return stated ? GVN_FAIL_HERE(error, source, "'%.*s' in columns 77 and 78 is no element",
                                  GVN_EXCERPT(symbol))
                  : GVN_FAIL_HERE(error, source,
                                  "columns 77 and 78 have no element, nor does the name '%.4s'",
                                  line.begin + 12);
}

static gvn_status is_first_location(reader *self, gvn_span line, bool *first, gvn_error *error) {
    const char *location = line.begin + 16;
    *first = *location == ' ';
    if (*first)
        return GVN_OK;
    if (self->locations.length == 0) {
        gvn_names_close(&self->residues);
        GVN_TRY(gvn_names_open(&self->residues, NULL, error));
    }
    gvn_name name = gvn_name_of(&self->residues, (gvn_span){line.begin + 21, line.begin + 27}, 0);
    int32_t residue;
    GVN_TRY(gvn_names_add(&self->residues, &name, &residue, error));
    if ((size_t)residue == self->locations.length)
        gvn_text_add(&self->locations, location, 1);
    if (self->locations.failed)
        return GVN_OUT_OF_MEMORY(error);
    *first = self->locations.characters[residue] == *location;
    return GVN_OK;
}

static gvn_status read_atom(reader *self, gvn_span line, gvn_error *error) {
    if (gvn_span_length(line) < ATOM_COLUMNS)
        return GVN_FAIL_HERE(error, &self->source,
                             "the atom ends before column 54; is the file truncated?");
    bool wanted = !is_water(line);
    self->entry.has_water |= !wanted;
    if (wanted)
        GVN_TRY(is_first_location(self, line, &wanted, error));
    if (!wanted)
        return GVN_OK;
    gvn_sketch_atom *target = gvn_sketch_add_atom(&self->sketch);
    if (!target)
        return GVN_OUT_OF_MEMORY(error);
    for (int axis = 0; axis < 3; axis++) {
        gvn_span field = gvn_fixed_field(line, 31 + 8 * axis, 38 + 8 * axis);
        if (!gvn_field_number(field, ' ', &target->position[axis]))
            return GVN_FAIL_HERE(error, &self->source,
                                 "the %c coordinate '%.*s', in columns %d to %d, is not a number",
                                 "xyz"[axis], GVN_EXCERPT(field), 31 + 8 * axis, 38 + 8 * axis);
    }
    return read_element(&self->source, line, &target->element, error);
}

static void add_words(gvn_text *text, gvn_span words) {
    if (text->length > 0 && text->characters[text->length - 1] != '-')
        gvn_text_add(text, " ", 1);
    gvn_text_add(text, words.begin, gvn_span_length(words));
}

/* An indent, a tab or a no-break space has moved its columns. */
static bool is_shifted_atom(gvn_span line) {
    line = gvn_span_trim(line);
    return (gvn_span_take_prefix(&line, "ATOM") || gvn_span_take_prefix(&line, "HETATM")) &&
           gvn_span_count(line, '.') >= 3;
}

static void read_line(reader *self, gvn_span line, gvn_error *error) {
    entry *state = &self->entry;
    gvn_span kind = gvn_fixed_field(line, 1, 6);
    /* Serial numbers of six digits reach into the record's name. */
    if (gvn_span_is(gvn_fixed_field(line, 1, 5), "ATOM") || gvn_span_is(kind, "HETATM")) {
        if (!state->past_first_model && !state->fault)
            state->fault = read_atom(self, line, error);
    } else if (is_shifted_atom(line) && !state->fault) {
        state->fault =
            GVN_FAIL_HERE(error, &self->source, "this atom's record is not in its columns");
    } else if (gvn_span_is(kind, "MODEL") || gvn_span_is(kind, "ENDMDL")) {
        state->in_model = gvn_span_is(kind, "MODEL");
        state->past_first_model = self->sketch.atom_count > 0;
    } else if (gvn_span_is(kind, "HEADER") && self->code.length == 0) {
        gvn_span code = gvn_fixed_field(line, 63, 70);
        if (gvn_span_length(code) == 4)
            add_words(&self->code, code);
    } else if (gvn_span_is(kind, "TITLE") && self->sketch.atom_count == 0) {
        add_words(&self->title, gvn_fixed_field(line, 11, 80));
    } else if (gvn_span_is(kind, "COMPND") && self->title.length == 0) {
        gvn_span name = gvn_fixed_field(line, 11, 80);
        if (!memchr(name.begin, ':', gvn_span_length(name)))
            add_words(&self->title, name);
    }
    state->has_sequence |= gvn_span_is(kind, "SEQRES");
    state->ended = gvn_span_is(kind, "END");
}

static gvn_status add_entry(reader *self, gvn_graphs *graphs, gvn_error *error) {
    gvn_record *record = &self->record;
    if (!self->entry.ended && (self->entry.in_model || self->entry.has_sequence))
        return GVN_FAIL_HERE(error, &self->source, "the file is truncated: it ends without %s",
                             self->entry.in_model ? "ENDMDL" : "END");
    if (self->sketch.atom_count == 0)
        return GVN_FAIL_AT(error, self->source.path, record->line, "there are no atoms%s",
                           self->entry.has_water ? " but those of water, which is left out"
                                                 : ": no ATOM or HETATM record");
    if (self->code.failed || self->title.failed)
        return GVN_OUT_OF_MEMORY(error);
    gvn_record_set_title(record, gvn_span_of_text(self->code.length ? &self->code : &self->title));
    gvn_properties_add(&record->properties, gvn_span_of("id"), gvn_span_of_text(&self->code));
    gvn_properties_add(&record->properties, gvn_span_of("title"), gvn_span_of_text(&self->title));
    gvn_adjacency rule = self->options->adjacency ? self->options->adjacency : GVN_ADJACENCY_TENT;
    const char *id;
    gvn_status status = gvn_record_id(record, self->options, &id, error);
    if (status == GVN_OK)
        status = gvn_sketch_append(&self->sketch, id, rule, graphs, error);
    if (status != GVN_OK)
        gvn_error_place(error, self->source.path, record->line);
    return status;
}

static gvn_status read_entries(reader *self, gvn_graphs *graphs, gvn_error *error) {
    for (bool first = true; gvn_graphs_count(graphs) < self->options->limit; first = false) {
        gvn_record_begin(&self->record, self->source.path, self->source.line + 1);
        self->entry = (entry){0};
        self->sketch.atom_count = 0;
        self->code.length = self->title.length = self->locations.length = 0;
        for (gvn_span line; !self->entry.ended; read_line(self, line, error)) {
            GVN_TRY(gvn_source_line(&self->source, &line, error));
            if (!line.begin)
                break;
        }
        gvn_status status = self->entry.fault;
        /* A second END, or remarks after the last, make no entry. */
        if (first || status || self->sketch.atom_count || self->entry.has_water ||
            self->code.length)
            GVN_TRY(gvn_record_end(&self->record, status ? status : add_entry(self, graphs, error),
                                   self->options, graphs, error));
        if (!self->entry.ended)
            break;
    }
    return GVN_OK;
}

gvn_status gvn_pdb_read(const char *path, const gvn_graphs_read_options *options,
                        gvn_graphs *graphs, gvn_error *error) {
    reader self = {.options = options};
    gvn_status status = gvn_source_open(&self.source, path, error);
    if (status == GVN_OK)
        status = read_entries(&self, graphs, error);
    gvn_source_close(&self.source);
    gvn_record_release(&self.record);
    gvn_names_close(&self.residues);
    gvn_text_release(&self.code);
    gvn_text_release(&self.title);
    gvn_text_release(&self.locations);
    gvn_sketch_release(&self.sketch);
    return status;
}
