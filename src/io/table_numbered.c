/* Headers that are made of numbers: pandas' 0,1,2, or years or wavelengths. */
#include "base/number.h"
#include "src/io/conventions.h"
#include "src/io/keyed_rows.h"
#include "src/io/table_layout.h"
#include "src/io/top_row.h"

enum {
    TELLING_NUMBERS = 3, /* A row seldom has so many that rise evenly. */
    TELLING_ROWS = 3,    /* So many with fractions make whole numbers above them look odd. */
    TELLING_SIDE = 8,    /* So many columns and rows of smaller numbers rule out chance. */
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

/* Whether 0,1,2... runs on past every number below it, as it does above many columns of 0 and 1. */
static bool outruns_rows(const gvn_text_table *table, int line, int numbered) {
    if (numbered < TELLING_SIDE || rows_below(table, line) < TELLING_SIDE)
        return false;
    for (int below = line + 1; below < table->ahead_count; below++) {
        gvn_row row = gvn_table_row_at(table, below);
        double number;
        for (gvn_span cell; gvn_take_field(&row, &cell);)
            if (gvn_field_number(cell, table->separator, &number) && number >= numbered - 1)
                return false;
    }
    return true;
}

/* How many of the rows below a line have a cell of the other kind where it has one of this kind. */
static int count_unlike(const gvn_text_table *table, int line, gvn_cell_kind kind,
                        gvn_cell_kind other) {
    int count = 0;
    for (int below = line + 1; below < table->ahead_count; below++)
        count += gvn_table_has_in_place_of(table, line, kind, below, other);
    return count;
}

static bool is_header_of_pandas(const gvn_text_table *table, int line, int numbered) {
    const gvn_span first = gvn_row_field(gvn_table_row_at(table, line), 0);
    const int below = rows_below(table, line);
    /* ",0,1" or "node,0,1". */
    if (gvn_is_index_name(first) || gvn_span_among(first, gvn_node_id_headings))
        return true;
    if (below == 0)
        return false;
    /* "year,0,1" above "2001,4,5". */
    if (count_unlike(table, line, GVN_CELL_WORD, GVN_CELL_NUMBER) == below)
        return true;
    /* "0,1" above "1.5,2", or above "ann,2". */
    return numbered > 1 && (has_fraction(table, line + 1) ||
                            count_unlike(table, line, GVN_CELL_NUMBER, GVN_CELL_WORD) == below ||
                            outruns_rows(table, line, numbered));
}

gvn_top_line gvn_table_judge_numbers(const gvn_text_table *table, int line) {
    const int numbered = count_numbered(table, line), below = rows_below(table, line);
    if (numbered == 0)
        return rises_evenly(table, line) && is_above_fractions(table, line) ? GVN_TOP_IS_UNCLEAR
                                                                            : GVN_TOP_IS_ROW;
    if (is_header_of_pandas(table, line, numbered))
        return GVN_TOP_IS_HEADER;
    if ((numbered >= TELLING_NUMBERS && below > 0) || is_above_fractions(table, line))
        return GVN_TOP_IS_UNCLEAR;
    const bool is_above_text =
        2 * count_unlike(table, line, GVN_CELL_NUMBER, GVN_CELL_WORD) > below;
    return is_above_text || stands_out(table, line, numbered) ? GVN_TOP_IS_ODD : GVN_TOP_IS_ROW;
}
