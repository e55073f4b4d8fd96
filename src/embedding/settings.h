/* The options of an embedding: presets, checks and the schedule. */
#ifndef GRAVANE_SRC_EMBEDDING_SETTINGS_H
#define GRAVANE_SRC_EMBEDDING_SETTINGS_H

#include <gravane/embedding.h>

/* Checks the caller's options, which may be NULL, and fills what they leave open. */
gvn_status gvn_embed_settle(const gvn_graph *graph, const gvn_embed_options *given,
                            gvn_embed_options *settled, gvn_error *error);

/* The epochs of one of `level_count` levels, of which number 0 is the graph itself. */
double gvn_level_epochs(const gvn_embed_options *settled, int level, int level_count);

#endif
