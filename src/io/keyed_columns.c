/* Which of a keyed file's columns holds the ids, and which the values. */
#include "src/io/conventions.h"
#include "src/io/keyed_table.h"

#include <math.h>

static int64_t judged_end(const gvn_keyed_table *table) {
    return GVN_MIN(table->count, table->first + GVN_LINES_JUDGED);
}

/* The column with this heading, or -1. */
static int find_heading(const gvn_keyed_table *table, const char *name) {
    gvn_row row = table->header < 0 ? (gvn_row){0} : gvn_keyed_line(table, table->header);
    gvn_span cell;
    for (int column = table->has_row_names; gvn_take_field(&row, &cell); column++)
        if (gvn_span_is(cell, name))
            return column;
    return -1;
}

/* The leading columns that pandas or R has added. */
static int count_indexes(const gvn_keyed_table *table) {
    int count = 0;
    if (table->header < 0 || table->has_row_names)
        return table->has_row_names;
    while (count + 1 < table->width &&
           gvn_is_index_name(gvn_keyed_cell(table, table->header, count)))
        count++;
    return count;
}

/* Whether most of its cells that are not empty are numbers. */
static bool holds_numbers(const gvn_keyed_table *table, int column) {
    int lead = 0;
    for (int64_t line = table->first; line < judged_end(table); line++) {
        const gvn_span cell = gvn_keyed_cell(table, line, column);
        lead += gvn_keyed_is_number(table, cell) ? 1 : -(cell.begin < cell.end);
    }
    return lead > 0;
}

/* Whether it has 0, 1, 2... or 1, 2, 3... */
static bool counts_rows(const gvn_keyed_table *table, int column) {
    int64_t start = 0, number;
    for (int64_t line = table->first; line < table->count; line++) {
        if (!gvn_field_integer(gvn_keyed_cell(table, line, column), ' ', &number))
            return false;
        start = line == table->first ? number == 1 : start;
        if (number != start + line - table->first)
            return false;
    }
    return true;
}

static int64_t count_ids(gvn_keyed_table *table, int column) {
    return gvn_keyed_count_ids(table, column, table->count, 1);
}

static bool are_enough(const gvn_keyed_table *table, int64_t ids) {
    return ids > 0 && 2 * ids >= GVN_MIN(table->count - table->first, table->request->keys.count);
}

/* Of the columns with a usual name, the one with the most ids. Beside labels, a name is no id. */
static int find_named_ids(gvn_keyed_table *table) {
    const char *const *lists[] = {table->request->id_headings, gvn_node_id_headings,
                                  gvn_molecule_id_headings};
    const size_t count = GVN_COUNT_OF(lists) - (table->request->kind == GVN_KEYED_TEXTS);
    int64_t most = -1;
    int best = -1;
    for (size_t list = 0; list < count; list++)
        for (const char *const *name = lists[list]; *name; name++) {
            const int column = find_heading(table, *name);
            const int64_t ids =
                column < 0 || column == table->value ? -1 : count_ids(table, column);
            best = ids > most ? column : best;
            most = GVN_MAX(most, ids);
        }
    return best;
}

/* Numbers may be ids by chance, so beside other numbers only the first column's count. */
static int find_listed_ids(gvn_keyed_table *table, int first) {
    int64_t most = 0;
    int best = -1;
    for (int column = first; column < GVN_MIN(table->width, first + GVN_COLUMNS_JUDGED); column++) {
        if (column == table->value || (column > first && table->request->kind != GVN_KEYED_TEXTS &&
                                       holds_numbers(table, column)))
            continue;
        const int64_t ids = count_ids(table, column);
        best = ids > most ? column : best;
        most = GVN_MAX(most, ids);
    }
    return are_enough(table, most) ? best : -1;
}

/* An index that only counts the rows is no id, unless each of its numbers is a node. */
static bool index_holds_ids(gvn_keyed_table *table, int column) {
    return !counts_rows(table, column) || table->request->kind <= GVN_KEYED_WEIGHTS ||
           (table->request->kind == GVN_KEYED_TEXTS &&
            count_ids(table, column) == table->count - table->first);
}

static bool starts_with_fraction(const gvn_keyed_table *table, int column) {
    double number;
    return gvn_field_number(gvn_keyed_cell(table, table->first, column), table->separator,
                            &number) &&
           number != floor(number);
}

static int find_ids(gvn_keyed_table *table) {
    const gvn_keyed_kind kind = table->request->kind;
    const int named = find_named_ids(table), first = count_indexes(table);
    if (named >= 0)
        return named;
    /* A lone column holds the values, if it can. */
    const bool lone = first + 1 == table->width &&
                      (kind >= GVN_KEYED_NUMBERS ||
                       (kind == GVN_KEYED_WEIGHTS && first > 0 && holds_numbers(table, first)));
    const int listed = lone ? -1 : find_listed_ids(table, first);
    if (listed >= 0)
        return listed;
    /* Few of the ids are known: the rest will be errors, or are rows that nothing needs. */
    const int other = first + (first == table->value);
    const bool may_be_ids =
        !lone && kind != GVN_KEYED_TEXTS && other < table->width &&
        (kind != GVN_KEYED_NUMBERS || (other == first && !starts_with_fraction(table, first)));
    if (may_be_ids && (first == 0 || (!holds_numbers(table, other) && counts_rows(table, 0))))
        return other;
    return first > 0 && index_holds_ids(table, first - 1) ? first - 1 : -1;
}

static gvn_status refuse_choice(const gvn_keyed_table *table, int choices, gvn_error *error) {
    const char *path = table->request->path;
    if (table->request->kind == GVN_KEYED_NUMBERS)
        return GVN_FAIL(error, GVN_ERROR_INPUT,
                        "%s has %d columns of numbers beside its ids: name one, as in %s:COLUMN",
                        path, choices, path);
    const char *heading = table->request->headings[0];
    if (choices == 0)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "%s has no %s for anything", path, heading);
    if (table->id < 0 && choices == 2)
        return GVN_FAIL(error, GVN_ERROR_INPUT,
                        "%s has two columns, and neither holds the ids that the other files use; "
                        "without ids, head one '%s'",
                        path, heading);
    return GVN_FAIL(error, GVN_ERROR_INPUT, "%s has %d columns to choose from: head one '%s'%s",
                    path, choices, heading,
                    table->separator == ' ' ? ", or quote names that have spaces" : "");
}

/* The only other column, or the only one of numbers. */
static gvn_status find_values(gvn_keyed_table *table, gvn_error *error) {
    const gvn_keyed_kind kind = table->request->kind;
    const int first = count_indexes(table);
    const int others = table->width - first - (table->id >= first);
    if (kind == GVN_KEYED_IDS || (kind == GVN_KEYED_WEIGHTS && others == 0))
        return GVN_OK;
    int choices = 0;
    for (int column = first; column < GVN_MIN(table->width, GVN_LINES_JUDGED); column++)
        if (column != table->id &&
            (others == 1 || kind == GVN_KEYED_TEXTS || holds_numbers(table, column))) {
            table->value = column;
            choices++;
        }
    return choices == 1 && table->width <= GVN_LINES_JUDGED ? GVN_OK
                                                            : refuse_choice(table, choices, error);
}

/* Beside an index that counts the rows, a few different ids may be a list, or weights. */
static bool may_list_ids(gvn_keyed_table *table) {
    const int64_t rows = table->count - table->first;
    const int first = count_indexes(table);
    return table->request->kind == GVN_KEYED_WEIGHTS && table->value < 0 && first > 0 &&
           table->id == first - 1 && first + 1 == table->width &&
           rows < table->request->keys.count && counts_rows(table, table->id) &&
           count_ids(table, first) == rows;
}

gvn_status gvn_keyed_find_columns(gvn_keyed_table *table, gvn_error *error) {
    const gvn_keyed_request *request = table->request;
    if (table->header >= 0)
        table->width = gvn_row_width(gvn_keyed_line(table, table->header)) + table->has_row_names;
    for (int64_t line = table->first; table->header < 0 && line < judged_end(table); line++)
        table->width = GVN_MAX(table->width, gvn_row_width(gvn_keyed_line(table, line)));
    if (request->kind == GVN_KEYED_IDS && table->header < 0 && table->width > 1)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "%s needs an id a line, or a column headed 'id'",
                        request->path);
    table->value = request->column ? find_heading(table, request->column) : -1;
    if (request->column && table->value < 0)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "%s has no column '%s'", request->path,
                        request->column);
    for (const char *const *name = request->headings; name && *name && table->value < 0; name++)
        table->value = find_heading(table, *name);
    table->id = find_ids(table);
    if (may_list_ids(table))
        return GVN_FAIL(error, GVN_ERROR_INPUT,
                        "%s has one column beside its index, which may hold ids or their weights: "
                        "head it 'id' or 'weight'",
                        request->path);
    return table->value < 0 ? find_values(table, error) : GVN_OK;
}
