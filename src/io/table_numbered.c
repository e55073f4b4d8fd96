/* Headers that are made of numbers: pandas' 0,1,2, or years or wavelengths. */
#include "base/number.h"
#include "src/io/conventions.h"
#include "src/io/keyed_rows.h"
#include "src/io/table_layout.h"
#include "src/io/top_row.h"

enum {
    TELLING_NUMBERS = 3, /* A row seldom has so many that rise evenly. */
    TELLING_ROWS = 3,    /* So many with fractions make whole numbers above them look odd. */
};

static int rows_below(const gvn_text_table *table, int line) {
    return table->ahead_count - line - 1;
}

static bool has_fraction(const gvn_text_table *table, int line) {
    gvn_row row = gvn_table_row_at(table, line);
    for (gvn_span cell; gvn_take_field(&row, &cell);)
        if (gvn_field_number(cell, ';', &(double){0}) &&
            gvn_integer_read(cell.begin, cell.end, &(int64_t){0}) != cell.end)
            return true;
    return false;
}

static bool is_above_fractions(const gvn_text_table *table, int line) {
    for (int below = line + 1; below < table->ahead_count; below++)
        if (!has_fraction(table, below))
            return false;
    return rows_below(table, line) >= TELLING_ROWS;
}

/* A word, and no date or label such as s1, with which a row might start. */
static bool is_name(const gvn_text_table *table, gvn_span cell) {
    for (const char *at = cell.begin; at < cell.end; at++)
        if (*at >= '0' && *at <= '9')
            return false;
    return gvn_cell_kind_of(table, cell, table->separator) == GVN_CELL_WORD;
}

/* How many columns pandas may have numbered: two in "0,1", in ",0,1" and in "day,0,1". */
static int count_numbered(const gvn_text_table *table, int line) {
    gvn_row row = gvn_table_row_at(table, line), rest = row;
    for (gvn_span cell; gvn_take_field(&rest, &cell) && is_name(table, cell);)
        row = rest;
    return gvn_numbered_names(row);
}

/* Whether a line's numbers are whole and rise evenly, as in "land,2019,2020,2021". */
static bool rises_evenly(const gvn_text_table *table, int line) {
    gvn_row row = gvn_table_row_at(table, line);
    int64_t count = 0, previous = 0, spacing = 0, number;
    for (gvn_span cell; gvn_take_field(&row, &cell);) {
        if (gvn_cell_kind_of(table, cell, table->separator) != GVN_CELL_NUMBER)
            continue;
        if (gvn_integer_read(cell.begin, cell.end, &number) != cell.end || number < previous ||
            (count > 1 && number - previous != spacing))
            return false;
        spacing = number - previous;
        previous = number;
        count++;
    }
    return count >= TELLING_NUMBERS && spacing > 0;
}

/* Whether a line of nothing but 0,1,2... has a number that its column lacks, and starts no series.
 */
static bool stands_out(const gvn_text_table *table, int line, int numbered) {
    const gvn_top_rows rows = {table->ahead + line, table->ahead_count - line, table->separator};
    if (numbered != table->width || !gvn_top_row_is_out_of_order(rows))
        return false;
    for (int column = numbered - 1; column >= 0; column--)
        if (!gvn_top_number_recurs(rows, column))
            return true;
    return false;
}

static bool is_header_of_pandas(const gvn_text_table *table, int line, int usual, int numbered) {
    const gvn_span first = gvn_row_field(gvn_table_row_at(table, line), 0);
    /* ",0,1" or "node,0,1". */
    if (gvn_is_index_name(first) || gvn_span_among(first, gvn_node_id_headings))
        return true;
    if (rows_below(table, line) == 0)
        return false;
    /* "year,0,1" above "2001,4,5". */
    if (gvn_table_has_in_place_of(table, line, GVN_CELL_WORD, line + 1, GVN_CELL_NUMBER) &&
        gvn_table_has_in_place_of(table, line, GVN_CELL_WORD, usual, GVN_CELL_NUMBER))
        return true;
    if (numbered < 2)
        return false;
    /* "0,1" above "1.5,2", or above "ann,2". */
    if (has_fraction(table, line + 1) ||
        gvn_table_has_in_place_of(table, line, GVN_CELL_NUMBER, line + 1, GVN_CELL_WORD))
        return true;
    return numbered >= TELLING_NUMBERS && stands_out(table, line, numbered);
}

gvn_top_line gvn_table_judge_numbers(const gvn_text_table *table, int line, int usual) {
    const int numbered = count_numbered(table, line);
    if (numbered == 0)
        return rises_evenly(table, line) && is_above_fractions(table, line) ? GVN_TOP_IS_UNCLEAR
                                                                            : GVN_TOP_IS_ROW;
    if (is_header_of_pandas(table, line, usual, numbered))
        return GVN_TOP_IS_HEADER;
    if ((numbered >= TELLING_NUMBERS && rows_below(table, line) > 0) ||
        is_above_fractions(table, line) || stands_out(table, line, numbered))
        return GVN_TOP_IS_UNCLEAR;
    return GVN_TOP_IS_ROW;
}
