/*
 * The steps by which a text table's first lines, `ahead`, decide its layout:
 *
 *   table_cells.c        sorts cells into numbers, gaps and words;
 *   table_separator.c    takes the separator that brings out the most numbers;
 *   table_header.c       finds the first row, and the header among the titles above it;
 *   table_numbered.c     judges a header that is made of numbers;
 *   text_table_layout.c  runs these, and then names the columns and sorts out those of text.
 *
 * A `line` is an index into `ahead`. docs/moments.md gives the rules as users see them.
 */
#ifndef GRAVANE_SRC_IO_TABLE_LAYOUT_H
#define GRAVANE_SRC_IO_TABLE_LAYOUT_H

#include "src/io/reader.h"

enum {
    GVN_LINES_AHEAD = 100
};

static inline gvn_row gvn_table_row_at(const gvn_text_table *table, int line) {
    return gvn_row_of(table->ahead[line].text, table->separator);
}

typedef enum gvn_cell_kind {
    GVN_CELL_NUMBER,
    GVN_CELL_GAP, /* It stands where a number should, and will be refused: NA, or 1,200.5. */
    GVN_CELL_WORD,
} gvn_cell_kind;

typedef struct gvn_census {
    int64_t fields, numbers, words;
} gvn_census;

gvn_cell_kind gvn_cell_kind_of(const gvn_text_table *table, gvn_span cell, char separator);
gvn_census gvn_census_of(const gvn_text_table *table, gvn_row row);

/* Whether a line has a cell of one kind in a column where the model line has the other. */
bool gvn_table_has_in_place_of(const gvn_text_table *table, int line, gvn_cell_kind kind, int model,
                               gvn_cell_kind other);

char gvn_table_choose_separator(const gvn_text_table *table);

/* Whether rows without a header, which commas part, could as well be numbers such as 1,05. */
bool gvn_table_may_be_one_column(const gvn_text_table *table);

/* Sets the width and the first row, and gives the header, whose number is 0 if there is none. */
gvn_table_line gvn_table_find_header(gvn_text_table *table, gvn_first_row first_row);

typedef enum gvn_top_line {
    GVN_TOP_IS_ROW,
    GVN_TOP_IS_ODD, /* Unclear too, unless a comment above it names the columns. */
    GVN_TOP_IS_UNCLEAR,
    GVN_TOP_IS_HEADER,
} gvn_top_line;

/* Judges the first line that has numbers. */
gvn_top_line gvn_table_judge_numbers(const gvn_text_table *table, int line);

#endif
