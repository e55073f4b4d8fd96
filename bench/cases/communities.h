/* A seeded large graph with something to learn. `error` must not be NULL. */
#ifndef GRAVANE_BENCH_CASES_COMMUNITIES_H
#define GRAVANE_BENCH_CASES_COMMUNITIES_H

#include <gravane/graph.h>

/* Vertex v belongs to community v mod `communities`. */
typedef struct community_recipe {
    int vertices, communities;
    int degree;    /* The mean, before repeated edges merge. */
    double mixing; /* The share of edges that lead anywhere. */
    bool weighted; /* Weights span two orders of magnitude. */
    bool isolated; /* Every seventh vertex has no edge. */
} community_recipe;

gvn_status communities_create(gvn_context *context, const community_recipe *recipe, uint64_t seed,
                              gvn_graph **graph, gvn_error *error);

#endif
