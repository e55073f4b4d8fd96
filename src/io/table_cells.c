/* What a cell of a text table is. A gap counts as no word, lest its column be left out as text. */
#include "base/number.h"
#include "src/io/conventions.h"
#include "src/io/table_layout.h"

#include <string.h>

/* Such as 1,200.5 or 1 200,5. */
static bool has_thousands_marks(gvn_span field) {
    bool grouped = false, marked = false;
    int digits = 0;
    for (const char *at = field.begin; at < field.end; at++) {
        bool digit = *at >= '0' && *at <= '9';
        if (!digit && !strchr(",.' \xC2\xA0\xE2\x80\xAF", *at))
            return false;
        grouped |= !digit && marked && digits == 3;
        marked |= !digit;
        digits = digit ? digits + 1 : 0;
    }
    return grouped || (marked && digits == 3);
}

/* As accountants write -1.5: (1.5) or 1.5-. */
static bool is_marked_negative(gvn_span field, char separator) {
    if (gvn_span_ends_with(field, ")") ? !gvn_span_take_prefix(&field, "(")
                                       : !gvn_span_ends_with(field, "-"))
        return false;
    field.end--;
    return field.begin < field.end && gvn_field_number(field, separator, &(double){0});
}

static bool is_gap(gvn_span cell, char separator) {
    static const char *const gaps[] = {"",     "-",    "?",   "na",       "n/a", "#n/a",
                                       "null", "none", "nan", "infinity", "inf", NULL};
    const bool overflows = gvn_number_read(cell.begin, cell.end, '.', &(double){0}) == cell.end;
    cell.begin += gvn_span_length(cell) > 1 && (*cell.begin == '-' || *cell.begin == '+');
    return overflows || gvn_span_among(cell, gaps) || has_thousands_marks(cell) ||
           is_marked_negative(cell, separator);
}

bool gvn_text_table_number(const gvn_text_table *table, gvn_span cell, char separator,
                           double *value) {
    if (gvn_field_number(cell, separator, value))
        return true;
    *value = gvn_span_is(cell, "true");
    return table->hints.truths_are_numbers && (*value == 1 || gvn_span_is(cell, "false"));
}

gvn_cell_kind gvn_cell_kind_of(const gvn_text_table *table, gvn_span cell, char separator) {
    if (gvn_text_table_number(table, cell, separator, &(double){0}) ||
        gvn_field_has_decimal_comma(cell))
        return GVN_CELL_NUMBER;
    return is_gap(cell, separator) ? GVN_CELL_GAP : GVN_CELL_WORD;
}

gvn_census gvn_census_of(const gvn_text_table *table, gvn_row row) {
    gvn_census found = {0};
    for (gvn_span cell; gvn_take_field(&row, &cell); found.fields++) {
        const gvn_cell_kind kind = gvn_cell_kind_of(table, cell, row.separator);
        found.numbers += kind == GVN_CELL_NUMBER;
        found.words += kind == GVN_CELL_WORD;
    }
    return found;
}

bool gvn_table_has_in_place_of(const gvn_text_table *table, int line, gvn_cell_kind kind, int model,
                               gvn_cell_kind other) {
    gvn_row row = gvn_table_row_at(table, line), models = gvn_table_row_at(table, model);
    for (gvn_span cell, expected;
         gvn_take_field(&row, &cell) && gvn_take_field(&models, &expected);)
        if (gvn_cell_kind_of(table, expected, row.separator) == other &&
            gvn_cell_kind_of(table, cell, row.separator) == kind)
            return true;
    return false;
}
