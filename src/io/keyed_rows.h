/*
 * A file with a row for some things that are already known: graphs' targets, nodes' labels, lists
 * of ids, personalizations. Knowing their ids is what tells the columns, titles and tags apart.
 */
#ifndef GRAVANE_SRC_IO_KEYED_ROWS_H
#define GRAVANE_SRC_IO_KEYED_ROWS_H

#include "base/graphs.h"
#include "base/memory.h"
#include "src/io/names.h"

#include <gravane/tables.h>

/* The things' ids. A key is a number in `names`; without names, the ids are the keys. */
typedef struct gvn_keys {
    const gvn_names *names;
    int64_t count;
} gvn_keys;

/* The key of an id, or -1. */
int64_t gvn_key_of(gvn_keys keys, gvn_span id);

typedef enum gvn_keyed_kind {
    GVN_KEYED_IDS,     /* Ids, with a value only under one of the headings. */
    GVN_KEYED_WEIGHTS, /* Ids, and perhaps numbers. */
    GVN_KEYED_NUMBERS, /* Numbers, and perhaps ids. */
    GVN_KEYED_TEXTS,   /* Texts, and perhaps ids. */
} gvn_keyed_kind;

#define GVN_MOST_ID_HEADINGS 4

typedef struct gvn_keyed_request {
    const char *path;
    gvn_keyed_kind kind;
    gvn_keys keys;
    int64_t rows;                /* Those that a file without ids should have; -1 if unknown. */
    const char *column;          /* The values' heading, if the user has named it. */
    const char *const *headings; /* Otherwise their usual ones, and then NULL. */
    const char *id_headings[GVN_MOST_ID_HEADINGS + 1]; /* Before the usual ones; then NULL. */
    gvn_first_row first_row;
} gvn_keyed_request;

typedef struct gvn_keyed_row {
    gvn_span id, value;
    int64_t key, line;
} gvn_keyed_row;

typedef struct gvn_keyed_rows {
    gvn_keyed_row *rows;
    int64_t count;
    char separator;
    bool has_ids, has_values;
    gvn_arena arena; /* It holds all; release it even after a failure. */
} gvn_keyed_rows;

gvn_status gvn_keyed_rows_read(const gvn_keyed_request *request, gvn_keyed_rows *rows,
                               gvn_error *error);

/* The names that columns of ids usually have, the likeliest first and then NULL. */
extern const char *const gvn_node_id_headings[], *const gvn_molecule_id_headings[];

/* id_list.c */

/* Makes keys of a set's ids, for a request. Close `names` even after a failure. */
gvn_status gvn_graphs_keys(const gvn_graphs *graphs, gvn_names *names, gvn_keyed_request *request,
                           gvn_error *error);

/* Replaces a set by those of its graphs whose ids a file lists, or by the others. */
gvn_status gvn_graphs_filter(gvn_graphs **graphs, const char *path, bool keep, gvn_error *error);

#endif
