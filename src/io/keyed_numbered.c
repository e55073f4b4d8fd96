/* pandas heads unnamed columns 0 or 0,1, which in a keyed file could also be an id and a value. */
#include "src/io/conventions.h"
#include "src/io/keyed_table.h"
#include "src/io/top_row.h"

/* How the numbers below a line are written: pandas gives every float a point, even 4.0. */
typedef enum spelling {
    BY_HAND,      /* Such as 4, .5 or +2; pandas' integers look so too. */
    FRACTIONS,    /* All such as 0.5, which anyone would write so. */
    AS_BY_PANDAS, /* Those, and some such as 4.0. */
} spelling;

static spelling spelling_below(const gvn_keyed_table *table, int64_t line) {
    const int column = gvn_keyed_width(table, line) - 1;
    spelling found = FRACTIONS;
    while (++line < gvn_keyed_judged(table)) {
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

static int64_t rows_below(const gvn_keyed_table *table, int64_t line) {
    return table->count - line - 1;
}

/* "gene,0" above a row with an id: a series whose index has a name. */
static bool heads_series(gvn_keyed_table *table, int64_t line) {
    return gvn_keyed_width(table, line) == 2 && !gvn_keyed_has_id(table, line) &&
           !gvn_keyed_is_number(table, gvn_keyed_cell(table, line, 0)) &&
           gvn_span_is(gvn_keyed_cell(table, line, 1), "0") && gvn_keyed_has_id(table, line + 1);
}

/* Where 0 is no id, a row that has it is a mistake: that of counting from 0 where the ids start
 * at 1. */
static bool may_be_miscounted(gvn_keyed_table *table, int64_t line, int numbered) {
    const gvn_keyed_request *request = table->request;
    if (!gvn_keyed_is_number(table, gvn_keyed_cell(table, line + 1, 0)) ||
        request->kind == GVN_KEYED_NUMBERS)
        return false;
    if (request->kind == GVN_KEYED_TEXTS && rows_below(table, line) == request->rows)
        return false;
    if (numbered > 1 && spelling_below(table, line) != BY_HAND)
        return false;
    return gvn_keyed_find(table, gvn_span_of("1")) >= 0 || !gvn_keyed_has_id(table, line + 1);
}

bool gvn_keyed_is_numbered_header(gvn_keyed_table *table, int64_t line) {
    if (rows_below(table, line) == 0)
        return false;
    const int numbered = gvn_numbered_names(gvn_keyed_line(table, line));
    if (numbered == 0)
        return heads_series(table, line);
    /* Rows that go by position must be of a known number. */
    if (!gvn_keyed_needs_ids(table) && (numbered == 1 || !table->shows_ids))
        return rows_below(table, line) == table->request->rows;
    /* An id has one target or label, but may have several weights. */
    if (gvn_keyed_has_id(table, line))
        return !gvn_keyed_needs_ids(table) && gvn_keyed_recurs(table, line, 0);
    return !may_be_miscounted(table, line, numbered);
}

/* Whether "0" or "0,1" would be an odd start for these rows, were it the first. */
static bool stands_out(gvn_keyed_table *table, int numbered) {
    const gvn_top_rows rows = {table->lines + table->first, gvn_keyed_judged(table) - table->first,
                               table->separator};
    if (!gvn_top_row_is_out_of_order(rows))
        return false;
    if (!gvn_keyed_needs_ids(table))
        return !gvn_top_number_recurs(rows, 0);
    return gvn_keyed_has_id(table, table->first) &&
           (numbered == 1 || !gvn_top_number_recurs(rows, 1));
}

const char *gvn_keyed_header_in_doubt(gvn_keyed_table *table) {
    const gvn_keyed_request *request = table->request;
    const int64_t first = table->first, below = rows_below(table, first);
    const int numbered =
        table->header < 0 && below > 0 ? gvn_numbered_names(gvn_keyed_line(table, first)) : 0;
    if (numbered == 1 && gvn_keyed_needs_ids(table))
        return stands_out(table, numbered) ? "id" : NULL;
    /* A limit on the graphs hides how many targets there should be. */
    if (numbered == 1 && request->kind == GVN_KEYED_NUMBERS && request->rows < 0)
        return spelling_below(table, first) != BY_HAND || stands_out(table, numbered) ? "target"
                                                                                      : NULL;
    if (numbered == 2 && request->kind == GVN_KEYED_WEIGHTS) {
        const spelling telling = below > 1 ? FRACTIONS : AS_BY_PANDAS;
        return spelling_below(table, first) >= telling || stands_out(table, numbered) ? "id,weight"
                                                                                      : NULL;
    }
    return NULL;
}
