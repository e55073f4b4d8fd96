/* A keyed file's separator, titles and header. */
#include "src/io/conventions.h"
#include "src/io/keyed_table.h"

static int64_t judged(const gvn_keyed_table *table) {
    return GVN_MIN(table->count, GVN_LINES_JUDGED);
}

static int width_of(const gvn_keyed_table *table, int64_t line) {
    return gvn_row_width(gvn_keyed_line(table, line));
}

static bool wants_numbers(const gvn_keyed_table *table) {
    return table->request->kind == GVN_KEYED_NUMBERS || table->request->kind == GVN_KEYED_WEIGHTS;
}

static bool has_number(const gvn_keyed_table *table, int64_t line) {
    gvn_row row = gvn_keyed_line(table, line);
    for (gvn_span cell; gvn_take_field(&row, &cell);)
        if (gvn_keyed_is_number(table, cell))
            return true;
    return false;
}

static bool has_id(gvn_keyed_table *table, int64_t line) {
    return gvn_keyed_find(table, gvn_keyed_cell(table, line, 0)) >= 0;
}

/* Takes the separator that brings out the most ids, and gives their number. */
static int64_t part_by_ids(gvn_keyed_table *table) {
    const int width = table->request->kind <= GVN_KEYED_WEIGHTS ? 1 : 2;
    int64_t most = 0;
    char best = ' ';
    for (int column = 0; column < GVN_COLUMNS_JUDGED; column++) {
        for (const char *separator = "\t;, "; *separator; separator++) {
            table->separator = *separator;
            const int64_t found = gvn_keyed_count_ids(table, column, judged(table), width);
            best = found > most ? *separator : best;
            most = GVN_MAX(most, found);
        }
    }
    table->separator = best;
    return most;
}

/* Their whole parts could pass for ids. */
static bool has_decimal_commas(gvn_keyed_table *table) {
    const int64_t last = judged(table) - 1;
    if (table->request->kind != GVN_KEYED_NUMBERS)
        return false;
    for (int64_t line = 0; line <= last; line++)
        if (gvn_is_surely_one_number(table->lines[line].text))
            return true;
    table->separator = ';';
    if (width_of(table, last) > 1)
        return has_number(table, last);
    return !table->shows_ids && gvn_field_has_decimal_comma(table->lines[last].text) &&
           gvn_cell_separator(table->lines[0].text) == ' ';
}

static void choose_separator(gvn_keyed_table *table) {
    const gvn_span last = table->lines[judged(table) - 1].text;
    const int64_t ids = part_by_ids(table);
    char separator = table->separator;
    table->shows_ids = ids > 0 && 2 * ids >= GVN_MIN(judged(table) - 1, table->request->keys.count);
    if (ids == 0 || (!table->shows_ids && table->request->kind >= GVN_KEYED_NUMBERS)) {
        separator = gvn_cell_separator(wants_numbers(table) ? gvn_line_without_remark(last) : last);
        /* Without ids, blanks are part of a name, unless they follow R's quotes. */
        if (separator == ' ' && !wants_numbers(table) &&
            (*last.begin != '"' || gvn_row_width(gvn_row_of(last, ' ')) == 1))
            separator = GVN_WHOLE_LINE;
    }
    table->separator = has_decimal_commas(table) ? ';' : separator;
}

static bool is_name(const gvn_keyed_request *request, gvn_span cell) {
    return (request->column && gvn_span_is(cell, request->column)) ||
           (gvn_span_length(cell) > 1 && gvn_span_among(cell, request->headings)) ||
           gvn_span_among(cell, request->id_headings) ||
           gvn_span_among(cell, gvn_node_id_headings) ||
           (request->kind != GVN_KEYED_TEXTS && gvn_span_among(cell, gvn_molecule_id_headings));
}

static bool recurs(const gvn_keyed_table *table, int64_t line, int column) {
    const gvn_span cell = gvn_keyed_cell(table, line, column);
    while (++line < table->count)
        if (gvn_span_equals(gvn_keyed_cell(table, line, column), cell))
            return true;
    return false;
}

/* A vertex may be called "id", and a class "target". */
static bool has_usual_names(gvn_keyed_table *table, int64_t line) {
    const gvn_keyed_request *request = table->request;
    const gvn_span first = gvn_keyed_cell(table, line, 0);
    const int width = width_of(table, line);
    bool named = false;
    gvn_row row = gvn_keyed_line(table, line);
    for (gvn_span cell; !named && gvn_take_field(&row, &cell);)
        named = is_name(request, cell);
    if (!named || (table->separator == ' ' && width != width_of(table, judged(table) - 1)))
        return false;
    if (width == 1)
        return request->kind != GVN_KEYED_TEXTS ||
               ((table->count != request->rows ||
                 (line == 0 && gvn_span_among(first, request->headings))) &&
                !recurs(table, line, 0));
    return width > 2 || gvn_keyed_find(table, first) < 0 ||
           (is_name(request, first) && !has_number(table, line));
}

static bool heads_index(const gvn_keyed_table *table, int64_t line) {
    return line + 1 < table->count && width_of(table, line) > 1 &&
           gvn_is_index_name(gvn_keyed_cell(table, line, 0)) &&
           gvn_span_length(gvn_keyed_cell(table, line + 1, 0)) > 0;
}

static bool heads_row_names(gvn_keyed_table *table, int64_t line) {
    bool counted = true;
    for (int64_t below = line + 1; counted && below < judged(table); below++)
        counted = gvn_starts_with_count(gvn_keyed_line(table, below), below - line);
    return line + 1 < judged(table) && width_of(table, line) + 1 == width_of(table, line + 1) &&
           gvn_keyed_find(table, gvn_keyed_cell(table, line, 0)) < 0 &&
           gvn_heads_row_names(gvn_keyed_line(table, line), table->lines[line + 1].text, counted);
}

/* How the numbers below a line are written: pandas gives every float a point, even 4.0. */
typedef enum spelling {
    BY_HAND,
    FRACTIONS,
    AS_BY_PANDAS
} spelling;

static spelling spelling_below(const gvn_keyed_table *table, int64_t line) {
    const int column = width_of(table, line) - 1;
    spelling found = FRACTIONS;
    while (++line < judged(table)) {
        const gvn_span cell = gvn_keyed_cell(table, line, column);
        int64_t whole;
        if (cell.begin == cell.end || *cell.begin == '.' || *cell.begin == '+')
            return BY_HAND;
        if (!gvn_field_integer(cell, table->separator, &whole))
            continue;
        if (!gvn_span_ends_with(cell, ".0") && !gvn_span_ends_with(cell, ",0"))
            return BY_HAND;
        found = AS_BY_PANDAS;
    }
    return found;
}

/* Whether "0,1" is what pandas heads unnamed columns with, or "gene,0" a series. */
static bool is_numbered_header(gvn_keyed_table *table, int64_t line) {
    const gvn_keyed_request *request = table->request;
    const int64_t below = table->count - line - 1;
    const gvn_span first = gvn_keyed_cell(table, line, 0);
    const bool is_id = gvn_keyed_find(table, first) >= 0;
    const int count = gvn_numbered_names(gvn_keyed_line(table, line));
    if (below == 0 || count == 0)
        return width_of(table, line) == 2 && !is_id && !gvn_keyed_is_number(table, first) &&
               gvn_span_is(gvn_keyed_cell(table, line, 1), "0") && below > 0 &&
               has_id(table, line + 1);
    if (request->kind >= GVN_KEYED_NUMBERS && (count == 1 || !table->shows_ids))
        return below == request->rows;
    if (is_id)
        return request->kind >= GVN_KEYED_NUMBERS && recurs(table, line, 0);
    /* Above numbers, a 0 may be from someone who counts from 0 where the ids count from 1. */
    return !gvn_keyed_is_number(table, gvn_keyed_cell(table, line + 1, 0)) ||
           request->kind == GVN_KEYED_NUMBERS ||
           (request->kind == GVN_KEYED_TEXTS && below == request->rows) ||
           (count > 1 && spelling_below(table, line) != BY_HAND);
}

/* Looks for a line that its own cells show to be the header. */
static bool find_sure_header(gvn_keyed_table *table) {
    for (int64_t line = 0; line < GVN_MIN(table->count, GVN_MOST_TITLES + 1); line++) {
        table->has_row_names = heads_row_names(table, line);
        const bool is_title = width_of(table, line) == 1 && width_of(table, judged(table) - 1) > 1;
        if (table->has_row_names || heads_index(table, line) ||
            (!is_title && (has_usual_names(table, line) || is_numbered_header(table, line)))) {
            table->header = line;
            return true;
        }
        if (has_id(table, line) || gvn_keyed_is_number(table, gvn_keyed_cell(table, line, 0)))
            break;
    }
    return false;
}

/* A title or a header, as opposed to a row with a mistyped id. */
static bool is_heading(gvn_keyed_table *table, int64_t line) {
    const int width = width_of(table, line), row_width = width_of(table, judged(table) - 1);
    const gvn_span first = gvn_keyed_cell(table, line, 0);
    if (has_id(table, line) || gvn_keyed_is_number(table, first) || gvn_starts_with_failure(first))
        return false;
    if (table->request->kind == GVN_KEYED_TEXTS)
        return table->shows_ids ? width < row_width ||
                                      (gvn_keyed_find(table, gvn_keyed_cell(table, line, 1)) < 0 &&
                                       !recurs(table, line, width - 1))
                                : table->count - line > table->request->rows;
    if (row_width == 1 && table->request->kind <= GVN_KEYED_WEIGHTS) /* R heads a vector with x. */
        return line + 1 < table->count && (gvn_span_is(first, "x") || has_number(table, line + 1));
    return !has_number(table, line) ||
           (table->separator == ' ' && width != row_width &&
            (row_width == 1 || !gvn_keyed_is_number(table, gvn_keyed_cell(table, line, 1))));
}

static void pass_headings(gvn_keyed_table *table) {
    int64_t line = 0;
    while (line < GVN_MIN(table->count, GVN_MOST_TITLES + 1) && is_heading(table, line))
        line++;
    table->first = line + (line == 0 && table->request->first_row == GVN_FIRST_ROW_NAMES);
    if (table->first == 0 || table->first == table->count)
        return;
    /* What does not fit the rows below it was a title. */
    const int spare = width_of(table, table->first - 1) - width_of(table, table->first);
    if (spare == 0 || (spare > 0 && table->separator != ' '))
        table->header = table->first - 1;
}

/* If the first row may be pandas' header, gives one that would settle the doubt; else NULL. */
static const char *header_in_doubt(const gvn_keyed_table *table) {
    const gvn_keyed_request *request = table->request;
    const int64_t first = table->first, below = table->count - first - 1;
    if (table->header >= 0 || below < 1)
        return NULL;
    const int names = gvn_numbered_names(gvn_keyed_line(table, first));
    const spelling written = names > 0 ? spelling_below(table, first) : BY_HAND;
    if (request->kind == GVN_KEYED_WEIGHTS && names == 2 &&
        written >= (below > 1 ? FRACTIONS : AS_BY_PANDAS))
        return "id,weight";
    return request->kind == GVN_KEYED_NUMBERS && request->rows < 0 && names == 1 &&
                   written != BY_HAND
               ? "target"
               : NULL;
}

static gvn_status check_header(gvn_keyed_table *table, gvn_error *error) {
    const char *path = table->request->path;
    const int64_t header = table->header, first = table->first;
    if (header >= 0 && width_of(table, header) == 1 && table->request->kind <= GVN_KEYED_WEIGHTS &&
        has_id(table, header) && !recurs(table, header, 0))
        return GVN_FAIL_AT(error, path, table->lines[header].number,
                           "'%.*s' may be an id or a header: put the header 'id' above it",
                           GVN_EXCERPT(table->lines[header].text));
    const char *wanted = header_in_doubt(table);
    if (wanted)
        return GVN_FAIL_AT(error, path, table->lines[first].number,
                           "'%.*s' may be a row, or the header that pandas writes: put the header "
                           "%s above it, or in its place",
                           GVN_EXCERPT(table->lines[first].text), wanted);
    return GVN_OK;
}

gvn_status gvn_keyed_find_heading(gvn_keyed_table *table, gvn_error *error) {
    choose_separator(table);
    if (table->request->first_row == GVN_FIRST_ROW_DATA)
        return GVN_OK;
    if (find_sure_header(table))
        table->first = table->header + 1;
    else
        pass_headings(table);
    return check_header(table, error);
}
