/* What scenarios read: files in the working directory, and objects that never change. */
#ifndef GRAVANE_TESTS_FAULTS_INPUTS_H
#define GRAVANE_TESTS_FAULTS_INPUTS_H

#include "tests/support/support.h"

enum {
    FEATURES = 4,
    EDGES_A_NODE = 3
};

typedef struct test_inputs {
    int nodes, edge_count, set_size;
    gvn_array edges;  /* (2, edge_count). */
    gvn_graph *graph; /* Those edges, with names and weights. */
    gvn_graphs *molecules, *labelled;
    gvn_array energies;
    gvn_gp *process;
    gvn_gnn_data *node_data, *sparse_data, *graph_data;
    gvn_gnn *classifier;
} test_inputs;

extern test_inputs inputs;

/* Enters a scratch directory, and makes a graph of so many nodes and sets of so many graphs. */
int inputs_make(int nodes, int set_size);

/* A group's set-up, with the least that reaches every step, and its tear-down. */
int inputs_make_tiny(void **state);
int inputs_release(void **state);

/* input_files.c */
void inputs_write_texts(void);

#endif
