/* What parts a text table's cells. The later lines decide, since a title may hold anything. */
#include "src/io/conventions.h"
#include "src/io/table_layout.h"

#include <string.h>

/* The numbers that a separator parts from other cells. */
static int64_t count_parted(const gvn_text_table *table, char separator) {
    int64_t numbers = 0;
    for (int line = table->ahead_count / 2; line < table->ahead_count; line++) {
        const gvn_span text = table->ahead[line].text;
        if (separator == ' ' || memchr(text.begin, separator, gvn_span_length(text)))
            numbers += gvn_census_of(table, gvn_row_of(text, separator)).numbers;
    }
    return numbers;
}

static bool leaves_words(const gvn_text_table *table, char separator) {
    const gvn_span last = table->ahead[table->ahead_count - 1].text;
    return gvn_census_of(table, gvn_row_of(last, separator)).words > 0;
}

/* Whether each line below the first is a number with a decimal comma, or two whole numbers. */
static bool fits_one_column(const gvn_text_table *table) {
    for (int line = 1; line < table->ahead_count; line++)
        if (!gvn_field_number(gvn_span_trim(table->ahead[line].text), ';', &(double){0}))
            return false;
    return true;
}

/* Likewise, and one of them is such as 1,05. */
static bool shows_decimal_commas(const gvn_text_table *table) {
    for (int line = 0; line < table->ahead_count; line++)
        if (gvn_is_surely_one_number(table->ahead[line].text))
            return fits_one_column(table);
    return false;
}

bool gvn_table_may_be_one_column(const gvn_text_table *table) {
    /* A line that was passed over as a title may be that column's name. */
    return table->separator == ',' &&
           (table->next == 1 ? fits_one_column(table) : shows_decimal_commas(table));
}

char gvn_table_choose_separator(const gvn_text_table *table) {
    if (shows_decimal_commas(table) && !gvn_is_tightly_parted(table->ahead[0].text, ','))
        return ';';
    const int64_t semicolons = count_parted(table, ';'), tabs = count_parted(table, '\t');
    const int64_t commas = count_parted(table, ','), blanks = count_parted(table, ' ');
    /* Semicolons may also stand within a cell of text. */
    if (semicolons > 0 && (semicolons >= GVN_MAX(commas, tabs) || !leaves_words(table, ';')))
        return ';';
    /* Tabs may also pad after commas, or stand among spaces that part numbers too. */
    if (tabs > 0 && tabs >= commas && (tabs >= blanks || leaves_words(table, ' ')))
        return '\t';
    /* Commas may also be the decimal marks of numbers with spaces between. */
    if (commas > 0 && (commas > blanks || leaves_words(table, ' ')))
        return ',';
    return ' ';
}
