/* Seeded random graphs and molecules. `error` must not be NULL. */
#ifndef GRAVANE_BENCH_CASES_RANDOM_GRAPHS_H
#define GRAVANE_BENCH_CASES_RANDOM_GRAPHS_H

#include <gravane/graphs.h>

/* Both advance `state`, which starts as any seed. */
uint64_t random_bits(uint64_t *state);
double random_uniform(uint64_t *state); /* From 0, and under 1. */

typedef struct graph_recipe {
    double degree;   /* The mean; as many as there are nodes gives a complete graph. */
    int edge_labels; /* How many different ones there are; 0 is taken as 1. */
    bool weighted;   /* Weights span two orders of magnitude. */
    bool loops;      /* Every third node has a self loop. */
    bool isolated;   /* Every fifth node has no edge. */
    bool hub;        /* One node is joined to all others that are not isolated. */
    bool starts;     /* Starting weights differ, and some are 0. */
} graph_recipe;

/*
 * Appends a graph whose nodes and edges both have these features:
 *   label       a whole number, one of four for nodes
 *   length      a scalar from 1 to 3
 *   attributes  a vector of three numbers from 0.1 to 1
 *   tags        a list of one to three whole numbers under 4
 */
gvn_status random_graph_add(gvn_graphs *graphs, int nodes, const graph_recipe *recipe,
                            uint64_t *state, gvn_error *error);

/* Appends a branched molecule of H, C, N, O and S, with likely bond lengths and no clashes. */
gvn_status random_molecule_add(gvn_graphs *graphs, int atoms, gvn_adjacency adjacency,
                               uint64_t *state, gvn_error *error);

#endif
