#include "src/io/top_row.h"

#include <math.h>

#define ENOUGH_ROWS 8

/* NaN if the cell is no number. */
static double number_at(gvn_top_rows rows, int64_t line, int column) {
    const gvn_span cell = gvn_row_field(gvn_row_of(rows.lines[line].text, rows.separator), column);
    double number;
    return gvn_field_number(cell, rows.separator, &number) ? number : NAN;
}

bool gvn_top_row_is_out_of_order(gvn_top_rows rows) {
    if (rows.count <= ENOUGH_ROWS)
        return false;
    for (int64_t line = 1; line < rows.count; line++)
        if (!(number_at(rows, line, 0) > number_at(rows, line - 1, 0)))
            return true;
    /* The years 2001, 2002... do not rise from 0. */
    const double second = number_at(rows, 1, 0);
    return second - number_at(rows, 0, 0) > number_at(rows, rows.count - 1, 0) - second;
}

bool gvn_top_number_recurs(gvn_top_rows rows, int column) {
    const double top = number_at(rows, 0, column);
    for (int64_t line = 1; line < rows.count; line++)
        if (number_at(rows, line, column) == top)
            return true;
    return false;
}
