/* What the readers of a classifier's files share. */
#ifndef GRAVANE_SRC_GNN_READING_H
#define GRAVANE_SRC_GNN_READING_H

#include "base/memory.h"
#include "base/text.h"
#include "src/io/keyed_rows.h"
#include "src/io/source.h"

#include <gravane/gnn.h>

/* The arrays of `data` are in the arena, or are one of the two members after it. */
typedef struct gvn_owned_data {
    gvn_gnn_data data;
    gvn_arena arena;
    float *dense;
    gvn_csr sparse;
} gvn_owned_data;

typedef struct gvn_data_reading {
    gvn_gnn_files files;
    int threads;
    gvn_owned_data *owned;
    gvn_arena scratch;
    gvn_graph *graph; /* The edges, as their file names and numbers them. */
    int64_t items;
    gvn_names ids; /* The items, if `data.ids` is set. */
} gvn_data_reading;

/* Each sets the features and the number of items, and the first also ids where the file has them.
 */
gvn_status gvn_features_read(gvn_data_reading *reading, gvn_error *error);
gvn_status gvn_sparse_features_read(gvn_data_reading *reading, gvn_source *source, gvn_span banner,
                                    gvn_error *error);

/* Sets the edges, from `graph`. */
gvn_status gvn_edges_join(gvn_data_reading *reading, gvn_error *error);

/* Sets everything but the split. */
gvn_status gvn_graph_set_read(gvn_data_reading *reading, gvn_error *error);

/* The texts that a file has for the items, each NULL where it has none, and their lines. */
typedef struct gvn_item_texts {
    const char **texts;
    int64_t *lines;
} gvn_item_texts;

/* Among several columns, takes the one that has one of the `headings`, which end with NULL. */
gvn_status gvn_item_texts_read(gvn_data_reading *reading, const char *path,
                               const char *const *headings, gvn_item_texts *column,
                               gvn_error *error);

extern const char *const gvn_label_headings[], *const gvn_split_headings[];

gvn_status gvn_labels_read(gvn_data_reading *reading, gvn_error *error);
gvn_status gvn_split_read(gvn_data_reading *reading, gvn_error *error);

/* Sets the labels and classes, from a text or NULL for each item. */
gvn_status gvn_labels_number(gvn_data_reading *reading, const char *const *texts, gvn_error *error);

/* Names the next item, after `items` is set. A repeated id is an error, with no place yet. */
gvn_status gvn_item_name(gvn_data_reading *reading, const char *id, gvn_error *error);

/* Each item is its own key. */
gvn_keys gvn_item_keys(const gvn_data_reading *reading);

/* A vertex's id; `room` holds it if the graph's numbers are its names. */
gvn_span gvn_vertex_id(const gvn_graph *graph, int64_t vertex, char room[24]);

#endif
