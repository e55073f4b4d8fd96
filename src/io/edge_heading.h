/* What the first lines of an edge list say: its separator, its titles and whether it has a header.
 */
#ifndef GRAVANE_SRC_IO_EDGE_HEADING_H
#define GRAVANE_SRC_IO_EDGE_HEADING_H

#include "src/io/tokens.h"

#define GVN_SAMPLE_ROWS 32

/* The first rows with data. */
typedef struct gvn_edge_sample {
    gvn_span text; /* All that has been read, for as long as the source stands still. */
    gvn_span rows[GVN_SAMPLE_ROWS];
    int count;
    char separator;
    bool tags_are_data;
    int fields; /* As most rows have. */
} gvn_edge_sample;

void gvn_edge_sample_take(gvn_edge_sample *sample, gvn_span text, bool tags_are_data);

int gvn_edge_sample_width(const gvn_edge_sample *sample, int row);

/* Empty if the row has no such column. */
gvn_span gvn_edge_sample_field(const gvn_edge_sample *sample, int row, int column);

/* The column of a row that holds `name`, in any letter case, or -1. */
int gvn_edge_sample_find(const gvn_edge_sample *sample, int row, gvn_span name);

bool gvn_edge_sample_is_number(const gvn_edge_sample *sample, int row, int column);

/* Whether a row has a pair of names such as "source" and "target", and in which columns. */
bool gvn_edge_sample_names_ends(const gvn_edge_sample *sample, int row, int columns[2]);

/* Whether a header is one name short, above rows that are numbered, as R writes them. */
bool gvn_edge_sample_has_row_names(const gvn_edge_sample *sample, int row);

/* Whether such a header has neither quotes nor usual names to tell it from a title. */
bool gvn_edge_sample_may_be_title(const gvn_edge_sample *sample, int row);

/* Whether a row is a header above an index column that has no name, as pandas writes them. */
bool gvn_edge_sample_has_index(const gvn_edge_sample *sample, int row);

/* The first two columns of a header that are neither an index nor named "weight". */
void gvn_edge_sample_first_ids(const gvn_edge_sample *sample, int row, int columns[2]);

/* Whether the edges from this row on are written as in "a -> b". */
bool gvn_edge_sample_has_arrows(const gvn_edge_sample *sample, int row);

/* The number of rows that can only be a title, if a header or an edge of numbers follows them. */
int gvn_edge_sample_titles(const gvn_edge_sample *sample);

/* The other format that the rows seem to be of, with what to do about it; or NULL. */
const char *gvn_edge_sample_lookalike(const gvn_edge_sample *sample, const char **advice);

typedef enum gvn_row_verdict {
    GVN_FIRST_IS_EDGE,
    GVN_FIRST_IS_HEADER,
    GVN_FIRST_SEEMS_HEADER, /* Unless one of its ids turns up further on. */
    GVN_FIRST_IS_UNCLEAR,   /* It is an edge only if one of its ids turns up further on. */
} gvn_row_verdict;

/* Judges a row whose ids would be in these two columns. */
gvn_row_verdict gvn_edge_sample_judge(const gvn_edge_sample *sample, int row, const int columns[2]);

#endif
