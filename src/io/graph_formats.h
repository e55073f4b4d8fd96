/* The formats of one large graph. Each reader fills a zeroed graph with its edges as listed. */
#ifndef GRAVANE_SRC_IO_GRAPH_FORMATS_H
#define GRAVANE_SRC_IO_GRAPH_FORMATS_H

#include "base/graph.h"
#include "src/io/edge_rows.h"
#include "src/io/output.h"
#include "src/io/source.h"

typedef struct gvn_graph_reading {
    gvn_source *source;
    gvn_graph_read_options options;
    int threads;
    gvn_graph *graph;

} gvn_graph_reading;

gvn_status gvn_edge_list_read(const gvn_graph_reading *reading, gvn_error *error);
gvn_status gvn_metis_read(const gvn_graph_reading *reading, gvn_error *error);

/* `banner` is the line that the source has just given. */
bool gvn_is_matrix_market(gvn_span banner);

/* A Matrix Market file. Start it zeroed, and release `list`. */
typedef struct gvn_matrix_file {
    bool array; /* Every value is listed, column by column, with no subscripts. */
    bool symmetric;
    bool has_real_values, lacks_real_values; /* Neither, for a pattern. */
    int64_t entries;
    gvn_edge_layout layout; /* Its extents are the rows and the columns. */
    gvn_edge_list list;
} gvn_matrix_file;

/* Reads the banner and the sizes. */
gvn_status gvn_matrix_file_open(gvn_source *source, gvn_span banner, gvn_matrix_file *file,
                                gvn_error *error);

/* Lists the entries, with both halves of a symmetric matrix, and without an array's zeros. */
gvn_status gvn_matrix_file_read(gvn_source *source, bool with_values, int threads,
                                gvn_matrix_file *file, gvn_error *error);

gvn_status gvn_matrix_graph_read(const gvn_graph_reading *reading, gvn_span banner,
                                 gvn_error *error);

/* Sets `*found`, and leaves the graph alone if the file is not a binary graph. */
gvn_status gvn_binary_graph_open(const char *path, int threads, gvn_graph *graph, bool *found,
                                 gvn_error *error);

/* Its content is a gvn_graph. */
gvn_file_writer gvn_binary_graph_write;
size_t gvn_binary_graph_bytes(const gvn_graph *graph);

/* Refuses a count of vertices, on the latest line, that is out of all proportion to the edges. */
gvn_status gvn_claim_check(const gvn_source *source, int64_t vertices, int64_t edges,
                           gvn_error *error);

#endif
