/*
 * A keyed file's titles and header. A header may show itself by its own cells; failing that, it is
 * the last of the first lines that can be no rows.
 */
#include "src/io/conventions.h"
#include "src/io/keyed_table.h"

static int64_t most_headings(const gvn_keyed_table *table) {
    return GVN_MIN(table->count, GVN_MOST_TITLES + 1);
}

static bool starts_as_row(gvn_keyed_table *table, int64_t line) {
    return gvn_keyed_has_id(table, line) ||
           gvn_keyed_is_number(table, gvn_keyed_cell(table, line, 0));
}

/* Such as "id", "weight", or the column that the user has named. */
static bool is_usual_name(const gvn_keyed_request *request, gvn_span cell) {
    return (request->column && gvn_span_is(cell, request->column)) ||
           (gvn_span_length(cell) > 1 && gvn_span_among(cell, request->headings)) ||
           gvn_span_among(cell, request->id_headings) ||
           gvn_span_among(cell, gvn_node_id_headings) ||
           (request->kind != GVN_KEYED_TEXTS && gvn_span_among(cell, gvn_molecule_id_headings));
}

static bool has_usual_name(const gvn_keyed_table *table, int64_t line) {
    gvn_row row = gvn_keyed_line(table, line);
    for (gvn_span cell; gvn_take_field(&row, &cell);)
        if (is_usual_name(table->request, cell))
            return true;
    return false;
}

/* In a lone column of labels, "target" or "vertex" may be a class. */
static bool may_be_class(const gvn_keyed_table *table, int64_t line) {
    const gvn_keyed_request *request = table->request;
    const bool heads_file =
        line == 0 && gvn_span_among(gvn_keyed_cell(table, line, 0), request->headings);
    const bool is_needed = table->count == request->rows && !heads_file;
    return request->kind == GVN_KEYED_TEXTS && (is_needed || gvn_keyed_recurs(table, line, 0));
}

/* "id,weight" is a header, even if a vertex is called id; but "id,2" is then a row. */
static bool names_columns(gvn_keyed_table *table, int64_t line) {
    const int width = gvn_keyed_width(table, line);
    /* Between blanks, such a name may be a word of a title. */
    if (!has_usual_name(table, line) ||
        (table->separator == ' ' && width != gvn_keyed_row_width(table)))
        return false;
    if (width == 1)
        return !may_be_class(table, line);
    if (width > 2 || !gvn_keyed_has_id(table, line))
        return true;
    return is_usual_name(table->request, gvn_keyed_cell(table, line, 0)) &&
           !gvn_keyed_has_number(table, line);
}

/* ",score" above "0,1.5": pandas leaves its index unnamed. */
static bool heads_index(const gvn_keyed_table *table, int64_t line) {
    return line + 1 < table->count && gvn_keyed_width(table, line) > 1 &&
           gvn_is_index_name(gvn_keyed_cell(table, line, 0)) &&
           gvn_span_length(gvn_keyed_cell(table, line + 1, 0)) > 0;
}

/* R gives the column of its rows' names no cell in the header. */
static bool heads_row_names(gvn_keyed_table *table, int64_t line) {
    bool counted = true;
    for (int64_t below = line + 1; counted && below < gvn_keyed_judged(table); below++)
        counted = gvn_starts_with_count(gvn_keyed_line(table, below), below - line);
    return line + 1 < gvn_keyed_judged(table) &&
           gvn_keyed_width(table, line) + 1 == gvn_keyed_width(table, line + 1) &&
           !gvn_keyed_has_id(table, line) &&
           gvn_heads_row_names(gvn_keyed_line(table, line), table->lines[line + 1].text, counted);
}

/* Looks for a line that its own cells show to be the header. */
static bool find_sure_header(gvn_keyed_table *table) {
    for (int64_t line = 0; line < most_headings(table); line++) {
        table->has_row_names = heads_row_names(table, line);
        const bool is_title = gvn_keyed_width(table, line) == 1 && gvn_keyed_row_width(table) > 1;
        if (table->has_row_names || heads_index(table, line) ||
            (!is_title &&
             (names_columns(table, line) || gvn_keyed_is_numbered_header(table, line)))) {
            table->header = line;
            return true;
        }
        if (starts_as_row(table, line))
            break;
    }
    return false;
}

/* Any text may be a label, so a heading shows only by being spare or unlike the rows. */
static bool is_heading_of_texts(gvn_keyed_table *table, int64_t line) {
    const int width = gvn_keyed_width(table, line);
    const bool is_spare = table->count - line > table->request->rows;
    if (!table->shows_ids)
        return is_spare;
    if (width < gvn_keyed_row_width(table))
        return true;
    const bool has_id_second = gvn_keyed_find(table, gvn_keyed_cell(table, line, 1)) >= 0;
    /* Among ids that are words, a spare row may be that of a node whose features are missing. */
    const bool is_above_numbers =
        line + 1 < table->count && gvn_keyed_is_number(table, gvn_keyed_cell(table, line + 1, 0));
    return !has_id_second &&
           ((is_spare && is_above_numbers) || !gvn_keyed_recurs(table, line, width - 1));
}

/* Above a list of ids, a word may be a mistyped one, unless they are numbers. */
static bool is_heading_of_list(const gvn_keyed_table *table, int64_t line) {
    return line + 1 < table->count && (gvn_is_default_name(gvn_keyed_cell(table, line, 0)) ||
                                       gvn_keyed_has_number(table, line + 1));
}

/* Between blanks, a title such as "Energies of 2020" has a number, but not in its place. */
static bool is_heading_of_numbers(const gvn_keyed_table *table, int64_t line) {
    const int row_width = gvn_keyed_row_width(table);
    if (!gvn_keyed_has_number(table, line))
        return true;
    return table->separator == ' ' && gvn_keyed_width(table, line) != row_width &&
           (row_width == 1 || !gvn_keyed_is_number(table, gvn_keyed_cell(table, line, 1)));
}

/* A title or a header, as opposed to a row with a mistyped id. */
static bool is_heading(gvn_keyed_table *table, int64_t line) {
    if (starts_as_row(table, line) || gvn_starts_with_failure(gvn_keyed_cell(table, line, 0)))
        return false;
    if (table->request->kind == GVN_KEYED_TEXTS)
        return is_heading_of_texts(table, line);
    if (gvn_keyed_needs_ids(table) && gvn_keyed_row_width(table) == 1)
        return is_heading_of_list(table, line);
    return is_heading_of_numbers(table, line);
}

static void pass_headings(gvn_keyed_table *table) {
    int64_t line = 0;
    while (line < most_headings(table) && is_heading(table, line))
        line++;
    table->first = line + (line == 0 && table->request->first_row == GVN_FIRST_ROW_NAMES);
    if (table->first == 0 || table->first == table->count)
        return;
    /* What does not fit the rows below it was a title. */
    const int spare =
        gvn_keyed_width(table, table->first - 1) - gvn_keyed_width(table, table->first);
    if (spare == 0 || (spare > 0 && table->separator != ' '))
        table->header = table->first - 1;
}

static gvn_status check_header(gvn_keyed_table *table, gvn_error *error) {
    const char *path = table->request->path;
    const int64_t header = table->header, first = table->first;
    if (header >= 0 && gvn_keyed_width(table, header) == 1 && gvn_keyed_needs_ids(table) &&
        gvn_keyed_has_id(table, header) && !gvn_keyed_recurs(table, header, 0))
        return GVN_FAIL_AT(error, path, table->lines[header].number,
                           "'%.*s' may be an id or a header: put the header 'id' above it",
                           GVN_EXCERPT(table->lines[header].text));
    const char *wanted = gvn_keyed_header_in_doubt(table);
    if (wanted)
        return GVN_FAIL_AT(error, path, table->lines[first].number,
                           "'%.*s' may be a row, or the header that pandas writes: put the header "
                           "%s above it, or in its place",
                           GVN_EXCERPT(table->lines[first].text), wanted);
    return GVN_OK;
}

gvn_status gvn_keyed_find_heading(gvn_keyed_table *table, gvn_error *error) {
    if (table->request->first_row == GVN_FIRST_ROW_DATA)
        return GVN_OK;
    if (find_sure_header(table))
        table->first = table->header + 1;
    else
        pass_headings(table);
    return check_header(table, error);
}
