/* What pandas, R and spreadsheets write into a table, which every reader of rows must know. */
#ifndef GRAVANE_SRC_IO_CONVENTIONS_H
#define GRAVANE_SRC_IO_CONVENTIONS_H

#include "src/io/number_text.h"
#include "src/io/tokens.h"

/* The most lines of title that may stand above a header. */
#define GVN_MOST_TITLES 8

/* What heads an index: nothing, or what pandas and readr call one that they have read back. */
bool gvn_is_index_name(gvn_span name);

/* The number of cells 0, 1, 2... with which pandas heads unnamed columns; 0 if it has others. */
int gvn_numbered_names(gvn_row row);

/* What R and Polars call an unnamed first column: x, V1, column_0 or column_1. */
bool gvn_is_default_name(gvn_span name);

/* numpy.savetxt writes the id 7 as 7.000000000000000000e+00. That gives "7", and all else itself.
 */
gvn_span gvn_whole_if_saved_by_numpy(gvn_span cell, char room[GVN_NUMBER_BYTES]);

/* Whether a row starts with this number, as R counts its rows from 1. */
bool gvn_starts_with_count(gvn_row row, int64_t number);

/* Whether a header that is a cell short is R's, by the row below it and whether all are counted. */
bool gvn_heads_row_names(gvn_row header, gvn_span first, bool counted);

/* Whether such a header could as well be a title, above a first column of 1, 2, 3... */
bool gvn_may_be_title(gvn_row header);

#define GVN_TITLE_DOUBT                                                                            \
    "'%.*s' may be a title, or R's header above row names: put a # before a title, or give "       \
    "--header"

/* Whether a line has cells, and is no sentence, where a space follows each comma. */
bool gvn_is_tightly_parted(gvn_span line, char separator);

/* As #N/A and #DIV/0!, which are no comments. */
bool gvn_starts_with_failure(gvn_span line);

/* Such as 1,5. Only a file with semicolons may have it: elsewhere 1,200 could be 1200. */
bool gvn_field_has_decimal_comma(gvn_span field);

/* Such as 1,05 or -0,5. A column of decimal commas has no semicolon to tell it from two. */
bool gvn_is_surely_one_number(gvn_span line);

/* Whether a spreadsheet would run a cell. Writers put an apostrophe before it. */
bool gvn_is_formula(gvn_span cell);

/* Without that apostrophe. */
gvn_span gvn_unguarded(gvn_span cell);

#endif
