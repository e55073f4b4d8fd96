/* The steps that make a gvn_graph, whatever its edges came from. */
#ifndef GRAVANE_SRC_GRAPH_GRAPH_H
#define GRAVANE_SRC_GRAPH_GRAPH_H

#include "src/graph/csr.h"

/* Fails unless this is one of the forms. */
gvn_status gvn_graph_form_check(gvn_graph_form form, gvn_error *error);

/*
 * The last step: if `status` is good, gives `fresh` its form and hands it over as `*graph`. On any
 * failure it frees `fresh`.
 */
gvn_status gvn_graph_finish(gvn_graph *fresh, gvn_status status, gvn_graph_form form, int threads,
                            gvn_graph **graph, gvn_error *error);

#endif
