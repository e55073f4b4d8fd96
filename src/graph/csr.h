/* Building compressed sparse rows in parallel. No result depends on the number of threads. */
#ifndef GRAVANE_SRC_GRAPH_CSR_H
#define GRAVANE_SRC_GRAPH_CSR_H

#include "base/graph.h"

/* Checked edges. Start it zeroed but for `weighted`. */
typedef struct gvn_edge_list {
    bool weighted;
    int64_t count;
    int32_t *sources, *targets;
    float *weights;
    size_t capacities[3];
} gvn_edge_list;

/* Makes room for `count` edges in all. */
gvn_status gvn_edge_list_reserve(gvn_edge_list *list, int64_t count, gvn_error *error);

/* Appends the reverse of each edge but the self loops. */
gvn_status gvn_edge_list_mirror(gvn_edge_list *list, gvn_error *error);
void gvn_edge_list_release(gvn_edge_list *list);

/* Each of these leaves its result zeroed on failure. */

/* A row keeps the order of the list. */
gvn_status gvn_csr_from_edges(const gvn_edge_list *list, int32_t vertex_count, int threads,
                              gvn_csr *rows, gvn_error *error);

/* Reverses every edge. The new rows ascend. */
gvn_status gvn_csr_transpose(const gvn_csr *rows, int threads, gvn_csr *transposed,
                             gvn_error *error);

/* Makes GVN_GRAPH_SIMPLE from the transpose of any rows, whose own memory can thus be freed. */
gvn_status gvn_csr_simplify(const gvn_csr *transposed, int threads, gvn_csr *simple,
                            gvn_error *error);

/* Whether each edge has a reverse of its weight. It compares hashes, and errs once in 2^64. */
bool gvn_csr_is_symmetric(const gvn_csr *rows, int threads);

void gvn_csr_release(gvn_csr *rows);

#endif
