/*
 * pandas heads unnamed columns 0, 1, 2..., which above whole numbers looks like a row. These tell
 * whether such a top row belongs among the rows below it.
 */
#ifndef GRAVANE_SRC_IO_TOP_ROW_H
#define GRAVANE_SRC_IO_TOP_ROW_H

#include "src/io/sheet.h"

typedef struct gvn_top_rows {
    const gvn_table_line *lines; /* The top row, and then some of those below it. */
    int64_t count;
    char separator;
} gvn_top_rows;

/* Whether there are enough rows to judge by, and the first column does not just rise from its top.
 */
bool gvn_top_row_is_out_of_order(gvn_top_rows rows);

/* Whether the top row's number in a column comes again below it. */
bool gvn_top_number_recurs(gvn_top_rows rows, int column);

#endif
