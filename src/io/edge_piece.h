/* One thread's share of an edge list: a chunk of whole lines. */
#ifndef GRAVANE_SRC_IO_EDGE_PIECE_H
#define GRAVANE_SRC_IO_EDGE_PIECE_H

#include "src/io/edge_rows.h"

/* So many bytes may be read past the end of a piece's text. */
#define GVN_PIECE_PADDING 32

/* A name that was not known when its piece was parsed, and where its vertex belongs. */
typedef struct gvn_new_name {
    gvn_name name;
    int32_t *vertex;
} gvn_new_name;

typedef struct gvn_edge_piece {
    char *text; /* It ends with an LF. */
    size_t length, text_capacity;
    int64_t line; /* The number of the line before the first; after a failure, the faulty one. */
    int64_t line_count;
    int64_t first_edge, edge_count; /* In the list, which has room for an edge a line. */
    gvn_new_name
        *new_names; /* Room for two a line, or NULL if no other piece is parsed meanwhile. */
    size_t new_count;
    gvn_status status;
    gvn_error error;
} gvn_edge_piece;

/* Fills the piece's stretch of the list. New names go to `new_names`, or without that to `names`.
 */
void gvn_edge_piece_parse(gvn_edge_piece *piece, const gvn_edge_layout *layout, gvn_names *names,
                          const gvn_edge_list *list);

#endif
