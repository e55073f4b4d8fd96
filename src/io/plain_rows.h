/* The quick way through a table: runs of rows that hold numbers, and nothing that needs a thought.
 */
#ifndef GRAVANE_SRC_IO_PLAIN_ROWS_H
#define GRAVANE_SRC_IO_PLAIN_ROWS_H

#include "src/io/source.h"

typedef struct gvn_table_column {
    const char *name;
    bool numeric;
    bool row_numbers; /* An index that pandas has written. */
} gvn_table_column;

typedef struct gvn_plain_rows {
    char separator;                  /* As in gvn_row. */
    int64_t width, numbers;          /* A row's cells, and how many of those are read. */
    const gvn_table_column *columns; /* NULL if all are. */
    double limit;                    /* No plain number is as large. */
    int threads;
    int64_t streak; /* The plain rows that have come in a row: so many more are tried at once. */
    int64_t rows, bytes; /* Of all the plain rows so far. */
} gvn_plain_rows;

/*
 * Appends to the `*count` rows of `*values`, which grows as by gvn_reserve, up to `most` rows in
 * all. It stops at the end of the source's chunk or before any other row, and leaves that to the
 * caller.
 */
gvn_status gvn_plain_rows_take(gvn_plain_rows *self, gvn_source *source, int64_t most,
                               double **values, size_t *capacity, int64_t *count, gvn_error *error);

#endif
