/* Each subject's scenarios, ending with a zeroed entry. Together they call all that can fail. */
#ifndef GRAVANE_TESTS_FAULTS_SCENARIOS_SCENARIOS_H
#define GRAVANE_TESTS_FAULTS_SCENARIOS_SCENARIOS_H

#include "tests/faults/trial.h"

#define SCENARIO(function, traits)                                                                 \
    { #function, function, traits, 0 }
#define VARIANT(function, traits, variant)                                                         \
    { #function " " #variant, function, traits, variant }

extern const scenario core_scenarios[], file_scenarios[], set_scenarios[], graph_kernel_scenarios[],
    large_graph_scenarios[], message_passing_scenarios[], gnn_scenarios[], moments_scenarios[];

/* These note all of an object, and release it. */
void note_graph(trial *self, gvn_graph *graph);
void note_set(trial *self, gvn_graphs *graphs);

void note_tensors(trial *self, const gvn_tensors *tensors);

/* A plan of the inputs' edges. */
gvn_plan *make_plan(trial *self, bool self_loops);

#endif
