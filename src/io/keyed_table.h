/*
 * A keyed file's lines, while their layout is found, in these steps:
 *
 *   keyed_separator.c  takes the separator that brings out the most of the known ids;
 *   keyed_heading.c    finds the first row, and the header among the titles above it;
 *   keyed_numbered.c   judges pandas' header 0,1, which looks like a row;
 *   keyed_columns.c    picks the column of ids and that of values.
 *
 * A `line` is an index into `lines`. docs/files.md gives the rules as users see them.
 */
#ifndef GRAVANE_SRC_IO_KEYED_TABLE_H
#define GRAVANE_SRC_IO_KEYED_TABLE_H

#include "src/io/keyed_rows.h"
#include "src/io/sheet.h"

enum {
    GVN_LINES_JUDGED = 200,
    GVN_COLUMNS_JUDGED = 4,
};

typedef struct gvn_keyed_table {
    const gvn_keyed_request *request;
    gvn_table_line *lines;
    int64_t count;
    unsigned char *seen, stamp; /* For each key, the latest count that met it. */
    gvn_text unquoted;

    char separator;
    bool shows_ids;        /* Most of the first lines have one. */
    int64_t header, first; /* The header's line, or -1; and the first row's. */
    bool has_row_names;    /* In a first column that the header has no cell for. */

    int width, id, value; /* The last two are columns, or -1. */
} gvn_keyed_table;

gvn_row gvn_keyed_line(const gvn_keyed_table *table, int64_t line);

static inline gvn_span gvn_keyed_cell(const gvn_keyed_table *table, int64_t line, int column) {
    return gvn_row_field(gvn_keyed_line(table, line), column);
}

static inline bool gvn_keyed_is_number(const gvn_keyed_table *table, gvn_span cell) {
    return gvn_field_number(cell, table->separator, &(double){0});
}

/* How many of the lines decide the separator and the header. */
static inline int64_t gvn_keyed_judged(const gvn_keyed_table *table) {
    return GVN_MIN(table->count, GVN_LINES_JUDGED);
}

static inline int gvn_keyed_width(const gvn_keyed_table *table, int64_t line) {
    return gvn_row_width(gvn_keyed_line(table, line));
}

/* The width of a line that is surely a row: the last of those judged. */
static inline int gvn_keyed_row_width(const gvn_keyed_table *table) {
    return gvn_keyed_width(table, gvn_keyed_judged(table) - 1);
}

/* Whether each row must have an id; the other kinds may go by position. */
static inline bool gvn_keyed_needs_ids(const gvn_keyed_table *table) {
    return table->request->kind == GVN_KEYED_IDS || table->request->kind == GVN_KEYED_WEIGHTS;
}

bool gvn_keyed_has_number(const gvn_keyed_table *table, int64_t line);

/* Whether a line's first cell is a known id. */
bool gvn_keyed_has_id(gvn_keyed_table *table, int64_t line);

/* Whether a cell comes again further down its column. */
bool gvn_keyed_recurs(const gvn_keyed_table *table, int64_t line, int column);

/* The key of a cell as it stands in the file, or -1. */
int64_t gvn_keyed_find(gvn_keyed_table *table, gvn_span cell);

/* How many different ids a column has, in the rows before `end` that have at least this width. */
int64_t gvn_keyed_count_ids(gvn_keyed_table *table, int column, int64_t end, int width);

/* Sets `separator` and `shows_ids`. */
void gvn_keyed_choose_separator(gvn_keyed_table *table);

/* Sets `header`, `first` and `has_row_names`. */
gvn_status gvn_keyed_find_heading(gvn_keyed_table *table, gvn_error *error);

/* Whether a line is surely what pandas heads unnamed columns with. */
bool gvn_keyed_is_numbered_header(gvn_keyed_table *table, int64_t line);

/* If the first row may be that, gives a header that would settle the doubt; else NULL. */
const char *gvn_keyed_header_in_doubt(gvn_keyed_table *table);

/* Sets `width`, `id` and `value`. */
gvn_status gvn_keyed_find_columns(gvn_keyed_table *table, gvn_error *error);

#endif
