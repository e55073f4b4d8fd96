/* What parts a keyed file's cells. */
#include "src/io/conventions.h"
#include "src/io/keyed_table.h"

static bool wants_numbers(const gvn_keyed_table *table) {
    return table->request->kind == GVN_KEYED_NUMBERS || table->request->kind == GVN_KEYED_WEIGHTS;
}

/* Takes the separator that brings out the most ids, and gives their number. */
static int64_t part_by_ids(gvn_keyed_table *table) {
    const int width = gvn_keyed_needs_ids(table) ? 1 : 2;
    int64_t most = 0;
    char best = ' ';
    for (int column = 0; column < GVN_COLUMNS_JUDGED; column++) {
        for (const char *separator = "\t;, "; *separator; separator++) {
            table->separator = *separator;
            const int64_t found =
                gvn_keyed_count_ids(table, column, gvn_keyed_judged(table), width);
            best = found > most ? *separator : best;
            most = GVN_MAX(most, found);
        }
    }
    table->separator = best;
    return most;
}

/* For a file that shows no ids, by the look of a row. */
static char separator_of(const gvn_keyed_table *table, gvn_span row) {
    if (wants_numbers(table))
        return gvn_cell_separator(gvn_line_without_remark(row));
    const char separator = gvn_cell_separator(row);
    /* Blanks are part of a name, unless they follow R's quotes. */
    const bool is_quoted = *row.begin == '"' && gvn_row_width(gvn_row_of(row, ' ')) != 1;
    if (separator == ' ' && !is_quoted)
        return GVN_WHOLE_LINE;
    return separator;
}

/* The whole parts of such numbers could pass for ids. It changes the separator. */
static bool has_decimal_commas(gvn_keyed_table *table) {
    const int64_t last = gvn_keyed_judged(table) - 1;
    for (int64_t line = 0; line <= last; line++)
        if (gvn_is_surely_one_number(table->lines[line].text))
            return true;
    table->separator = ';';
    if (gvn_keyed_width(table, last) > 1)
        return gvn_keyed_has_number(table, last);
    /* A lone column of 1,5 and the like, below a name without a comma. */
    return !table->shows_ids && gvn_field_has_decimal_comma(table->lines[last].text) &&
           gvn_cell_separator(table->lines[0].text) == ' ';
}

void gvn_keyed_choose_separator(gvn_keyed_table *table) {
    const int64_t last = gvn_keyed_judged(table) - 1, ids = part_by_ids(table);
    table->shows_ids = ids > 0 && 2 * ids >= GVN_MIN(last, table->request->keys.count);
    char separator = table->separator;
    if (ids == 0 || (!table->shows_ids && !gvn_keyed_needs_ids(table)))
        separator = separator_of(table, table->lines[last].text);
    if (table->request->kind == GVN_KEYED_NUMBERS && has_decimal_commas(table))
        separator = ';';
    table->separator = separator;
}
