/* The second line of an XYZ frame: a title, or the key=value pairs of extended XYZ. */
#ifndef GRAVANE_SRC_IO_XYZ_COMMENT_H
#define GRAVANE_SRC_IO_XYZ_COMMENT_H

#include "src/io/source.h"

typedef struct gvn_xyz_comment {
    gvn_span id;     /* Empty if the frame has none. */
    int64_t element; /* The column of the element, from 0. */
    int64_t x;       /* The first of the position's three columns. */
    int64_t columns; /* How many an atom's line has at least. */
} gvn_xyz_comment;

/* Reads `line`, the latest of `source`. `id_key` may be NULL, for the title. */
gvn_status gvn_xyz_comment_read(const gvn_source *source, gvn_span line, const char *id_key,
                                gvn_xyz_comment *comment, gvn_error *error);

#endif
