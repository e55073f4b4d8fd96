/* A whole file of numbers in rows of one length, with perhaps a title and a header above. */
#ifndef GRAVANE_SRC_IO_TABLE_H
#define GRAVANE_SRC_IO_TABLE_H

#include <gravane/core.h>

/* From `row` on, until the next run, each row is on the next line. */
typedef struct gvn_row_run {
    int64_t row, line;
} gvn_row_run;

typedef struct gvn_table {
    int64_t rows, columns;
    double *values;
    gvn_row_run *runs;
    size_t value_capacity, run_count, run_capacity;
} gvn_table;

/* Release the table even after a failure. */
gvn_status gvn_table_read(const char *path, gvn_table *table, gvn_error *error);
void gvn_table_release(gvn_table *table);

/* Where a row stood in the file, for a message. */
int64_t gvn_table_line(const gvn_table *table, int64_t row);

#endif
