/*
 * A line such as "#tea,ann" may be a comment, a row that was commented out, or a row whose first
 * cell is a hashtag: no program quotes that. Its first cell is called a tag here.
 */
#ifndef GRAVANE_SRC_IO_TAGS_H
#define GRAVANE_SRC_IO_TAGS_H

#include "base/memory.h"
#include "src/io/edge_rows.h"

#define GVN_TAG_ADVICE "quote its first cell, or put a space after the # or % of a comment"

/* Whether a line or a cell starts with # or %, and then with neither a blank nor another. */
bool gvn_starts_with_tag(gvn_span text);

/* Whether all rows below a header start with a tag, or one of those is also a second cell. */
bool gvn_tags_are_data(gvn_span text);

/* Like gvn_line_has_data, for a file of either kind. */
bool gvn_line_is_row(gvn_span line, bool tags_are_data);

/* Whether a tag is a cell like this one that was commented out, as "#run7" is beside "run1". */
bool gvn_is_commented_out(gvn_span tag, gvn_span cell);

/* The lines of an edge list that start with a tag. Start it zeroed, and release `arena`. */
typedef struct gvn_comments {
    struct gvn_comment *latest;
    gvn_arena arena;
} gvn_comments;

/* Takes any line that is no edge. */
gvn_status gvn_comments_note(gvn_comments *self, gvn_span line, int64_t number, gvn_error *error);

/* Once all vertices are known, fails if one may be an edge. `first_line` is that of the first. */
gvn_status gvn_comments_check(const gvn_edge_layout *layout, const gvn_names *names,
                              const char *path, int64_t first_line, gvn_error *error);

#endif
