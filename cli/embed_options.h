/* What `embed` and `linkpred` share: the options of the training, its rows, JSON and summary. */
#ifndef GRAVANE_CLI_EMBED_OPTIONS_H
#define GRAVANE_CLI_EMBED_OPTIONS_H

#include "cli/graph_input.h"

extern const option embed_options[];

/* One training. Start it zeroed, and release it in any case. */
typedef struct training {
    gvn_graph *graph;
    gvn_embed_options options;
    gvn_array rows;
    gvn_embed_summary summary;
} training;

/* Reads the graph, settles the options, and allocates the rows. */
gvn_status training_prepare(invocation *call, training *self);

/* Embeds the whole graph. */
gvn_status training_run(invocation *call, training *self);

/* Adds the settings and the summary to the JSON, and prints their lines. */
void training_report(invocation *call, const training *self);

void training_release(training *self);

#endif
