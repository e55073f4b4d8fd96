/* Files of SMILES: a .smi list, or a table with a column of them. */
#include "base/memory.h"
#include "src/graph/set.h"
#include "src/io/conventions.h"
#include "src/io/formats.h"
#include "src/io/keyed_rows.h"
#include "src/io/record.h"
#include "src/io/sheet.h"
#include "src/io/smiles.h"
#include "src/io/tags.h"

#include <stdio.h>
#include <string.h>

/* Each molecule keeps the names of all columns, which short rows would multiply without end. */
#define MOST_EXCESS_BYTES (128 << 20)
#define MOST_GROWTH 256

typedef struct reader {
    gvn_sheet sheet;
    const gvn_graphs_read_options *options;
    bool is_list; /* A .smi file, whose rows start with their SMILES. */
    gvn_record record;
    gvn_sketch sketch;
    gvn_text names;     /* The header's cells, each ending with a NUL. */
    int width;          /* Of the header; 0 without one. */
    int smiles, id;     /* Columns, or -1. */
    bool has_row_names; /* In a first column that the header has no cell for. */
    gvn_text label;     /* The first cell of the latest row. */
    int64_t excess;     /* The bytes of properties, beyond the most that their rows may grow to. */
    int doubt_count;
    gvn_error
        doubts[GVN_MOST_TITLES]; /* Leading rows: titles if a header follows, and else faults. */
} reader;

static gvn_status try_smiles(reader *self, gvn_span text, bool *valid, gvn_error *error) {
    const gvn_status status = gvn_smiles_parse(text, &self->sketch, NULL);
    *valid = status == GVN_OK;
    return status == GVN_ERROR_MEMORY ? GVN_OUT_OF_MEMORY(error) : GVN_OK;
}

/* A comment that has a SMILES in that column may be a molecule whose name starts with # or %. */
static gvn_status check_comment(reader *self, gvn_error *error) {
    const gvn_sheet *sheet = &self->sheet;
    const gvn_span text = gvn_sheet_cell(sheet, self->smiles);
    if (self->smiles < 1 || text.begin == text.end ||
        (self->label.length > 0 &&
         gvn_is_commented_out(sheet->cells[0], gvn_span_of_text(&self->label))))
        return GVN_OK;
    bool valid;
    GVN_TRY(try_smiles(self, text, &valid, error));
    if (!valid)
        return GVN_OK;
    return GVN_FAIL_AT(error, sheet->source.path, sheet->line,
                       "'%.*s' may be a row or a comment: %s", GVN_EXCERPT(sheet->row),
                       GVN_TAG_ADVICE);
}

/* A name may have commas, but a SMILES has no separator: so the first one in a list counts. */
static gvn_status next_row(reader *self, gvn_error *error) {
    gvn_sheet *sheet = &self->sheet;
    const char *name = self->options->smiles ? self->options->smiles : "smiles";
    GVN_TRY(sheet->line ? gvn_sheet_next(sheet, error) : gvn_sheet_first(sheet, name, error));
    while (sheet->in_doubt) {
        GVN_TRY(check_comment(self, error));
        GVN_TRY(gvn_sheet_next(sheet, error));
    }
    if (!sheet->row.begin || sheet->settled || !self->is_list)
        return GVN_OK;
    gvn_span row = gvn_span_trim(sheet->row);
    while (row.begin < row.end && !strchr(" \t,;", *row.begin))
        row.begin++;
    char separator = row.begin < row.end ? *row.begin : ' ';
    return separator == sheet->separator ? GVN_OK : gvn_sheet_split(sheet, separator, error);
}

/* In a list, "not_a_smiles" is no header: only names such as canonical_smiles are. */
static bool names_smiles(gvn_span cell, bool is_list) {
    gvn_span start = gvn_fixed_field(cell, 1, 3);
    if (is_list && !gvn_span_is(start, "smi") && !gvn_span_is(start, "can") &&
        !gvn_span_is(start, "iso"))
        return false;
    for (const char *at = cell.begin; cell.end - at >= 6; at++)
        if (gvn_span_is((gvn_span){at, at + 6}, "smiles"))
            return true;
    return gvn_span_is(cell, "smi") || gvn_span_is(cell, "smile");
}

/* The column that the row names as that of the SMILES, or -1. */
static int named_column(const reader *self) {
    const gvn_sheet *sheet = &self->sheet;
    int column = gvn_sheet_find(sheet, self->options->smiles ? self->options->smiles : "smiles");
    for (int other = 0; column < 0 && !self->options->smiles && other < sheet->count; other++)
        column = names_smiles(sheet->cells[other], self->is_list) ? other : -1;
    return column;
}

/* The longest cell that is a SMILES, or -1. */
static gvn_status find_parsed_column(reader *self, int *best, gvn_error *error) {
    const gvn_sheet *sheet = &self->sheet;
    *best = -1;
    for (int column = 0; column < (self->is_list ? GVN_MIN(sheet->count, 1) : sheet->count);
         column++) {
        bool valid = false;
        if (gvn_span_length(sheet->cells[column]) > gvn_span_length(gvn_sheet_cell(sheet, *best)))
            GVN_TRY(try_smiles(self, sheet->cells[column], &valid, error));
        *best = valid ? column : *best;
    }
    return GVN_OK;
}

static gvn_status take_header(reader *self, int column, gvn_error *error) {
    const gvn_sheet *sheet = &self->sheet;
    self->names.length = 0;
    for (int place = 0; place < sheet->count; place++) {
        gvn_text_add(&self->names, sheet->cells[place].begin, gvn_span_length(sheet->cells[place]));
        gvn_text_add(&self->names, "", 1);
    }
    self->width = sheet->count;
    self->smiles = column;
    self->id = -1;
    for (const char *const *name = gvn_molecule_id_headings; *name && self->id < 0; name++)
        self->id = gvn_sheet_find(sheet, *name);
    self->doubt_count = 0;
    return self->names.failed ? GVN_OUT_OF_MEMORY(error) : GVN_OK;
}

static void note_doubt(reader *self) {
    gvn_error *doubt = &self->doubts[self->doubt_count++];
    if (self->options->smiles)
        gvn_error_set(doubt, GVN_ERROR_INPUT, "there is no column '%s'", self->options->smiles);
    else if (self->is_list)
        gvn_smiles_parse(gvn_sheet_cell(&self->sheet, 0), &self->sketch, doubt);
    else
        gvn_error_set(doubt, GVN_ERROR_INPUT,
                      "no cell of '%.*s' is a valid SMILES, or is named so; name the column with "
                      "--smiles",
                      GVN_EXCERPT(self->sheet.row));
    gvn_error_place(doubt, self->sheet.source.path, self->sheet.line);
}

/* Leaves the sheet at its first row of data. A title may itself mention SMILES. */
static gvn_status read_heading(reader *self, gvn_error *error) {
    gvn_sheet *sheet = &self->sheet;
    char separator = ' ';
    while (sheet->row.begin && self->doubt_count < GVN_MOST_TITLES) {
        int named = named_column(self), parsed;
        GVN_TRY(find_parsed_column(self, &parsed, error));
        bool exact = named >= 0 && (self->options->smiles || gvn_sheet_find(sheet, "smiles") >= 0);
        bool below_title = exact || sheet->count > self->width || sheet->separator != separator;
        if (named >= 0 && (self->width ? parsed < 0 && below_title : parsed < 0 || exact)) {
            GVN_TRY(take_header(self, named, error));
            separator = sheet->separator;
        } else if (self->width || (parsed >= 0 && !self->options->smiles)) {
            self->smiles = self->width ? self->smiles : parsed;
            break;
        } else if (self->is_list || self->options->smiles ||
                   !gvn_numbered_names(gvn_row_of(sheet->row, sheet->separator))) {
            note_doubt(self);
        } else {
            self->doubt_count = 0; /* The numbers of pandas name no column, but end the titles. */
        }
        GVN_TRY(next_row(self, error));
    }
    if (self->is_list && self->width <= 1 && !(self->options->smiles && !self->width)) {
        self->smiles = self->width = 0;
        return GVN_OK;
    }
    sheet->settled = true;
    return self->width && sheet->row.begin ? gvn_sheet_split(sheet, separator, error) : GVN_OK;
}

/* R gives the column of its rows' names no cell in the header, so the others move up. */
static void note_row_names(reader *self) {
    const gvn_sheet *sheet = &self->sheet;
    self->has_row_names =
        self->width > 0 && sheet->count == self->width + 1 && gvn_span_is(sheet->cells[0], "1") &&
        sheet->separator != ',' &&
        gvn_smiles_parse(sheet->cells[self->smiles], &self->sketch, NULL) == GVN_ERROR_INPUT;
}

static gvn_status settle_doubts(reader *self, gvn_graphs *graphs, gvn_error *error) {
    for (int index = 0; index < self->doubt_count; index++) {
        if (!self->options->skip_invalid || self->smiles < 0)
            return GVN_FAIL(error, GVN_ERROR_INPUT, "%s", self->doubts[index].message);
        GVN_TRY(gvn_graphs_skip(graphs, self->doubts[index].message, error));
    }
    if (!self->sheet.row.begin && self->doubt_count == 0)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "%s is empty: it has no molecule",
                        self->sheet.source.path);
    return GVN_OK;
}

/* ChemAxon's extension, between bars after the SMILES, is neither a name nor a column. */
static void drop_extension(gvn_sheet *sheet, int column) {
    gvn_span *cells = sheet->cells, next = gvn_sheet_cell(sheet, column + 1);
    const char *bar = memchr(cells[column].begin, '|', gvn_span_length(cells[column]));
    if (bar && bar > cells[column].begin && bar[-1] == ' ')
        cells[column].end = bar - 1;
    if (sheet->separator == ' ' && gvn_span_ends_with(next, "|") && *next.begin == '|')
        memmove(cells + column + 1, cells + column + 2,
                (size_t)(--sheet->count - column - 1) * sizeof *cells);
}

/* Between blanks, a name may have several words: this is a cell with all that follows it. */
static gvn_span to_end_of_row(const gvn_sheet *sheet, int column) {
    if (sheet->separator != ' ' || column < 0 || column + 1 >= sheet->count)
        return gvn_sheet_cell(sheet, column);
    /* It is found from the row's end, since an extension before it may have been dropped. */
    gvn_row row = gvn_row_of(sheet->row, ' '), all = row;
    gvn_span field;
    for (int64_t taken = 0; gvn_take_field(&all, &field); taken++)
        if (taken >= sheet->count - column)
            gvn_take_field(&row, &field);
    return gvn_span_trim(row.rest);
}

static void add_property(reader *self, const char *name, gvn_span cell) {
    gvn_text *properties = &self->record.properties;
    gvn_properties_add(properties, gvn_span_of(name), cell);
    if (!properties->failed && self->sheet.separator == ';' && gvn_field_has_decimal_comma(cell))
        *strchr(properties->characters + properties->length - gvn_span_length(cell) - 1, ',') = '.';
}

static gvn_span cell_under_header(const reader *self, int column) {
    return column == self->width - 1 ? to_end_of_row(&self->sheet, column)
                                     : gvn_sheet_cell(&self->sheet, column);
}

/* Without a header, columns go by their numbers from 1. */
static void describe(reader *self) {
    const gvn_sheet *sheet = &self->sheet;
    const char *name = self->names.characters;
    for (int column = 0; column < self->width; column++, name += strlen(name) + 1)
        if (*name)
            add_property(self, name, cell_under_header(self, column));
    gvn_span title = self->width ? cell_under_header(self, self->id)
                                 : to_end_of_row(sheet, self->is_list ? 1 : sheet->count);
    for (int column = 0; !self->width && column < sheet->count; column++) {
        char number[16];
        snprintf(number, sizeof number, "%d", column + 1);
        add_property(self, number, sheet->cells[column]);
        if (!self->is_list && column != self->smiles && title.begin == title.end &&
            !gvn_field_number(sheet->cells[column], sheet->separator, &(double){0}))
            title = sheet->cells[column];
    }
    gvn_record_set_title(&self->record, sheet->separator == ',' ? gvn_unguarded(title) : title);
}

static gvn_status parse(reader *self, const char **id, gvn_error *error) {
    gvn_sheet *sheet = &self->sheet;
    gvn_record_begin(&self->record, sheet->source.path, sheet->line);
    self->label.length = 0;
    const gvn_span first = gvn_sheet_cell(sheet, 0);
    gvn_text_add(&self->label, first.begin, gvn_span_length(first));
    if (self->has_row_names && sheet->count > 0)
        memmove(sheet->cells, sheet->cells + 1, (size_t)--sheet->count * sizeof *sheet->cells);
    if (self->label.failed)
        return GVN_OUT_OF_MEMORY(error);
    if (self->smiles < sheet->count)
        drop_extension(sheet, self->smiles);
    describe(self);
    *id = gvn_record_title(&self->record);
    GVN_TRY(gvn_record_id(&self->record, self->options, id, error));
    if (self->width && sheet->count > self->width && sheet->separator != ' ')
        return GVN_FAIL(error, GVN_ERROR_INPUT,
                        "the row has %d cells, and the header %d; does a cell lack its quotes?",
                        sheet->count, self->width);
    gvn_span text =
        self->width ? cell_under_header(self, self->smiles) : gvn_sheet_cell(sheet, self->smiles);
    return gvn_smiles_parse(text, &self->sketch, error);
}

/* PubChem's assays describe their columns in the rows below the header. */
static gvn_status skip_descriptions(reader *self, gvn_error *error) {
    if (!self->width || strcmp(self->names.characters, "PUBCHEM_RESULT_TAG") != 0)
        return GVN_OK;
    for (;;) {
        gvn_span tag = gvn_sheet_cell(&self->sheet, 0);
        if (!gvn_span_take_prefix(&tag, "RESULT_"))
            return GVN_OK;
        GVN_TRY(next_row(self, error));
    }
}

static gvn_status check_growth(reader *self, gvn_error *error) {
    self->excess += (int64_t)self->names.length + self->width -
                    MOST_GROWTH * (int64_t)gvn_span_length(self->sheet.row);
    if (self->excess > MOST_EXCESS_BYTES)
        return GVN_FAIL_AT(error, self->sheet.source.path, self->sheet.line,
                           "the header is over %d times as long as the rows, which is the limit",
                           MOST_GROWTH);
    return GVN_OK;
}

static gvn_status read_rows(reader *self, gvn_graphs *graphs, gvn_error *error) {
    GVN_TRY(next_row(self, error));
    GVN_TRY(read_heading(self, error));
    GVN_TRY(skip_descriptions(self, error));
    note_row_names(self);
    GVN_TRY(settle_doubts(self, graphs, error));
    while (self->sheet.row.begin) {
        const char *id = NULL;
        GVN_TRY(check_growth(self, error));
        gvn_status status = parse(self, &id, error);
        if (status == GVN_OK)
            status = gvn_sketch_append(&self->sketch, id, GVN_ADJACENCY_DEFAULT, graphs, error);
        else
            gvn_graphs_name_next(graphs, id, error);
        if (status != GVN_OK)
            gvn_error_place(error, self->sheet.source.path, self->sheet.line);
        GVN_TRY(gvn_record_end(&self->record, status, self->options, graphs, error));
        if (gvn_graphs_count(graphs) == self->options->limit)
            break;
        GVN_TRY(next_row(self, error));
    }
    return GVN_OK;
}

static gvn_status read_file(const char *path, bool is_list, const gvn_graphs_read_options *options,
                            gvn_graphs *graphs, gvn_error *error) {
    if (options->adjacency)
        return GVN_FAIL(error, GVN_ERROR_INPUT,
                        "%s has SMILES, and an adjacency rule needs 3D positions", path);
    reader self = {.options = options, .is_list = is_list, .smiles = -1, .id = -1};
    gvn_status status = gvn_sheet_open(&self.sheet, path, error);
    self.sheet.tags_are_data &= !is_list;
    if (status == GVN_OK)
        status = read_rows(&self, graphs, error);
    gvn_sheet_close(&self.sheet);
    gvn_record_release(&self.record);
    gvn_sketch_release(&self.sketch);
    gvn_text_release(&self.names);
    gvn_text_release(&self.label);
    return status;
}

gvn_status gvn_smiles_list_read(const char *path, const gvn_graphs_read_options *options,
                                gvn_graphs *graphs, gvn_error *error) {
    return read_file(path, true, options, graphs, error);
}

gvn_status gvn_smiles_table_read(const char *path, const gvn_graphs_read_options *options,
                                 gvn_graphs *graphs, gvn_error *error) {
    return read_file(path, false, options, graphs, error);
}
