/* Rows of text that each hold an edge, parsed in parallel. */
#ifndef GRAVANE_SRC_IO_EDGE_ROWS_H
#define GRAVANE_SRC_IO_EDGE_ROWS_H

#include "src/graph/csr.h"

#include "src/io/names.h"
#include "src/io/source.h"

enum {
    GVN_SOURCE_COLUMN,
    GVN_TARGET_COLUMN,
    GVN_WEIGHT_COLUMN,
    GVN_EDGE_COLUMNS
};

#define GVN_BRACED_WEIGHT "'weight': "

typedef struct gvn_edge_layout {
    char separator;
    bool remarks;                  /* A # or % between blanks ends a row. */
    int columns[GVN_EDGE_COLUMNS]; /* From 0; -1 for no weight. */
    int fewest_fields, most_fields;
    const char *advice;            /* Ends the message about a row with another number of fields. */
    gvn_span header;               /* Files that were joined repeat it. Empty if there is none. */
    int64_t extents[2];            /* Where ids are not names, they count from 1 up to these. */
    struct gvn_comments *comments; /* Where they are names, this gets the comments. */
    gvn_span first_cell;           /* Of one of the edges. */
    bool tags_are_data;            /* See tags.h. */
    bool braced_weights; /* They are among NetworkX's attributes, and 1 where they are not. */
    bool signed_weights;
} gvn_edge_layout;

/* The fields of a line, without a remark or the attributes that NetworkX puts in braces. */
gvn_row gvn_edge_row(gvn_span line, char separator, bool remarks);

/* Reads a field that holds a weight. Messages have no place yet. */
gvn_status gvn_weight_read(gvn_span field, char separator, bool is_signed, float *weight,
                           gvn_error *error);

/* Appends the rest of the source to `list`. `names` is NULL if the layout has extents. */
gvn_status gvn_edge_rows_read(gvn_source *source, const gvn_edge_layout *layout, gvn_names *names,
                              int threads, gvn_edge_list *list, gvn_error *error);

#endif
