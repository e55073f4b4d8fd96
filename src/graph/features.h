/* Callers' features: checking them, and copying them into a set's columns. */
#ifndef GRAVANE_SRC_GRAPH_FEATURES_H
#define GRAVANE_SRC_GRAPH_FEATURES_H

#include "base/graphs.h"

/* The features of one graph's nodes, or of its edges. */
/* Of the nodes, and of the edges. Each is looked for among all. */
#define GVN_MOST_FEATURES 4096

typedef struct gvn_features {
    const char *item; /* "node" or "edge", for messages. */
    const gvn_feature *features;
    int count;
} gvn_features;

/* Checks names, shapes and values, for so many items. The calls below need checked features. */
gvn_status gvn_features_check(gvn_features features, int64_t items, gvn_error *error);

/* The feature of that name, or NULL. */
const gvn_feature *gvn_features_find(gvn_features features, const char *name);

/* The first feature in which two items differ, or NULL. */
const gvn_feature *gvn_features_compare(gvn_features features, int64_t first, int64_t second);

/* Makes an empty column for each feature. Release them even after a failure. */
gvn_status gvn_columns_create(gvn_features features, gvn_columns *columns, gvn_error *error);

/*
 * Copies `count` items to the columns, after their first `held` ones. `items` lists them; NULL
 * stands for 0, 1, 2... Features that do not match the columns are an error.
 */
gvn_status gvn_columns_write(gvn_columns columns, int64_t held, gvn_features features,
                             const int64_t *items, int64_t count, gvn_error *error);

void gvn_columns_release(gvn_columns *columns);

#endif
