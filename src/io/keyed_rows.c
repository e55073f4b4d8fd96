#include "src/io/conventions.h"
#include "src/io/keyed_table.h"

const char *const gvn_node_id_headings[] = {"id",     "node",      "node_id",  "nodeid", "node id",
                                            "vertex", "vertex_id", "graph_id", NULL};

/* Most of ChEMBL's molecules have no name. */
const char *const gvn_molecule_id_headings[] = {"id",
                                                "chembl id",
                                                "chembl_id",
                                                "molecule chembl id",
                                                "molecule_chembl_id",
                                                "name",
                                                "title",
                                                "mol_id",
                                                "compound_id",
                                                "compound id",
                                                "cid",
                                                "compound_cid",
                                                "pubchem_cid",
                                                "zinc_id",
                                                NULL};

/* numpy.savetxt writes 7 as 7.000000000000000000e+00, but 007 and +7 are names. */
static int64_t row_number(gvn_span id, int64_t count) {
    int64_t number;
    const bool plain = *id.begin >= '1' || gvn_span_length(id) == 1 || id.begin[1] == '.';
    return plain && gvn_field_integer(id, ' ', &number) && number >= 0 && number < count ? number
                                                                                         : -1;
}

static int32_t find_name(const gvn_names *names, gvn_span text) {
    const gvn_name name = gvn_name_of(names, text, 0);
    return gvn_names_find(names, &name);
}

int64_t gvn_key_of(gvn_keys keys, gvn_span id) {
    if (!keys.names)
        return id.begin == id.end ? -1 : row_number(id, keys.count);
    const int32_t key = find_name(keys.names, id);
    if (key >= 0)
        return key;
    char room[GVN_NUMBER_BYTES];
    const gvn_span plain = gvn_whole_if_saved_by_numpy(gvn_unguarded(id), room);
    return plain.begin == id.begin ? -1 : find_name(keys.names, plain);
}

gvn_row gvn_keyed_line(const gvn_keyed_table *table, int64_t line) {
    const gvn_span text = table->lines[line].text;
    return gvn_row_of(table->separator == ' ' ? gvn_line_without_remark(text) : text,
                      table->separator);
}

int64_t gvn_keyed_find(gvn_keyed_table *table, gvn_span cell) {
    table->unquoted.length = 0;
    return gvn_key_of(table->request->keys, gvn_field_unquote(cell, &table->unquoted));
}

bool gvn_keyed_has_number(const gvn_keyed_table *table, int64_t line) {
    gvn_row row = gvn_keyed_line(table, line);
    for (gvn_span cell; gvn_take_field(&row, &cell);)
        if (gvn_keyed_is_number(table, cell))
            return true;
    return false;
}

bool gvn_keyed_has_id(gvn_keyed_table *table, int64_t line) {
    return gvn_keyed_find(table, gvn_keyed_cell(table, line, 0)) >= 0;
}

bool gvn_keyed_recurs(const gvn_keyed_table *table, int64_t line, int column) {
    const gvn_span cell = gvn_keyed_cell(table, line, column);
    while (++line < table->count)
        if (gvn_span_equals(gvn_keyed_cell(table, line, column), cell))
            return true;
    return false;
}

int64_t gvn_keyed_count_ids(gvn_keyed_table *table, int column, int64_t end, int width) {
    int64_t count = 0;
    table->stamp++;
    for (int64_t line = table->first; line < end; line++) {
        const int64_t key = gvn_keyed_find(table, gvn_keyed_cell(table, line, column));
        if (key < 0 || table->seen[key] == table->stamp ||
            (width > 1 && gvn_row_width(gvn_keyed_line(table, line)) < width))
            continue;
        table->seen[key] = table->stamp;
        count++;
    }
    return count;
}

static bool starts_with_id(gvn_keyed_table *table, gvn_span line) {
    for (const char *separator = "\t;, "; *separator; separator++)
        if (gvn_keyed_find(table, gvn_row_field(gvn_row_of(line, *separator), 0)) >= 0)
            return true;
    return false;
}

static gvn_status load_lines(gvn_keyed_table *table, gvn_sheet *sheet, gvn_arena *arena,
                             gvn_error *error) {
    GVN_TRY(gvn_sheet_open(sheet, table->request->path, error));
    sheet->tags_are_data = false;
    for (size_t capacity = 0;;) {
        GVN_TRY(gvn_sheet_take(sheet, error));
        if (!sheet->row.begin)
            return GVN_OK;
        if (sheet->in_doubt && !starts_with_id(table, sheet->row))
            continue;
        if (sheet->in_doubt)
            GVN_TRY(gvn_sheet_complete(sheet, error));
        if (!gvn_reserve(&table->lines, &capacity, (size_t)table->count + 1,
                         sizeof *table->lines) ||
            !gvn_sheet_keep(sheet, arena, &table->lines[table->count++]))
            return GVN_OUT_OF_MEMORY(error);
    }
}

/* False if memory ran out. */
static bool copy_cell(const gvn_keyed_table *table, int64_t line, int column, gvn_arena *arena,
                      gvn_span *cell) {
    *cell = gvn_keyed_cell(table, line, column);
    if (!memchr(cell->begin, '"', gvn_span_length(*cell)))
        return true;
    const char *copy = gvn_field_copy(*cell, arena);
    *cell = gvn_span_of(copy ? copy : "");
    return copy;
}

static gvn_status take_rows(const gvn_keyed_table *table, gvn_keyed_rows *rows, gvn_error *error) {
    const gvn_keyed_request *request = table->request;
    if (!GVN_NEW(&rows->arena, rows->rows, table->count - table->first))
        return GVN_OUT_OF_MEMORY(error);
    for (int64_t line = table->first; line < table->count; line++) {
        gvn_keyed_row *row = &rows->rows[rows->count++];
        row->line = table->lines[line].number;
        if (gvn_row_width(gvn_keyed_line(table, line)) > table->width)
            return GVN_FAIL_AT(error, request->path, row->line,
                               "the row has more cells than the %s; does one lack its quotes?",
                               table->header < 0 ? "first ones" : "header");
        if (!copy_cell(table, line, table->id, &rows->arena, &row->id) ||
            !copy_cell(table, line, table->value, &rows->arena, &row->value))
            return GVN_OUT_OF_MEMORY(error);
        row->key = gvn_key_of(request->keys, row->id);
        row->value = request->kind == GVN_KEYED_TEXTS
                         ? gvn_unguarded(row->value)
                         : gvn_span_trim(gvn_line_without_remark(row->value));
    }
    return GVN_OK;
}

static gvn_status read_rows(gvn_keyed_table *table, gvn_keyed_rows *rows, gvn_error *error) {
    if (table->count == 0)
        return GVN_OK;
    if (!GVN_NEW(&rows->arena, table->seen, table->request->keys.count))
        return GVN_OUT_OF_MEMORY(error);
    gvn_keyed_choose_separator(table);
    GVN_TRY(gvn_keyed_find_heading(table, error));
    if (table->first == table->count)
        return GVN_OK;
    GVN_TRY(gvn_keyed_find_columns(table, error));
    rows->separator = table->separator;
    rows->has_ids = table->id >= 0;
    rows->has_values = table->value >= 0;
    return take_rows(table, rows, error);
}

gvn_status gvn_keyed_rows_read(const gvn_keyed_request *request, gvn_keyed_rows *rows,
                               gvn_error *error) {
    *rows = (gvn_keyed_rows){0};
    gvn_keyed_table table = {request, .header = -1, .id = -1, .value = -1};
    gvn_sheet sheet = {0};
    gvn_status status = load_lines(&table, &sheet, &rows->arena, error);
    gvn_sheet_close(&sheet);
    if (status == GVN_OK)
        status = read_rows(&table, rows, error);
    if (table.unquoted.failed)
        status = GVN_OUT_OF_MEMORY(error);
    gvn_text_release(&table.unquoted);
    gvn_free(table.lines);
    return status;
}
