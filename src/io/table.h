/* A whole file of numbers in rows of one length, with perhaps a title and a header above. */
#ifndef GRAVANE_SRC_IO_TABLE_H
#define GRAVANE_SRC_IO_TABLE_H

#include <gravane/core.h>

typedef struct gvn_table {
    int64_t rows, columns;
    double *values;
    int64_t *lines; /* Where each row stood in the file. */
    size_t value_capacity, line_capacity;
} gvn_table;

/* Release the table even after a failure. */
gvn_status gvn_table_read(const char *path, gvn_table *table, gvn_error *error);
void gvn_table_release(gvn_table *table);

#endif
