/* A keyed file's lines, while their layout is found. */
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

/* The key of a cell as it stands in the file, or -1. */
int64_t gvn_keyed_find(gvn_keyed_table *table, gvn_span cell);

/* How many different ids a column has, in the rows before `end` that have at least this width. */
int64_t gvn_keyed_count_ids(gvn_keyed_table *table, int column, int64_t end, int width);

/* keyed_heading.c: sets the second group of fields. */
gvn_status gvn_keyed_find_heading(gvn_keyed_table *table, gvn_error *error);

/* keyed_columns.c: sets the third. */
gvn_status gvn_keyed_find_columns(gvn_keyed_table *table, gvn_error *error);

#endif
