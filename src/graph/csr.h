/* Building compressed sparse rows in parallel. No result depends on the number of threads. */
#ifndef GRAVANE_SRC_GRAPH_CSR_H
#define GRAVANE_SRC_GRAPH_CSR_H

#include "base/graph.h"

#define GVN_SMALLEST_PART (1 << 15) /* Fewer edges are not worth a thread. */

/* A list of fewer edges is read and sorted in less time than a process's threads take to start. */
#define GVN_SHORT_LIST (1 << 17)

/* How many of the threads a pass over these rows is worth. They are started, if they are new. */
int gvn_csr_threads(const gvn_csr *rows, int threads);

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

/* Gives each row the reverses of the edges that enter it, but self loops, and then its own. */
gvn_status gvn_csr_mirror(const gvn_csr *rows, int threads, gvn_csr *mirrored, gvn_error *error);

/*
 * The first step to GVN_GRAPH_SIMPLE, after which `rows` can be freed. It puts each edge, but self
 * loops, in the row of its higher end, with its weight negated if it leads down.
 */
gvn_status gvn_csr_fold(const gvn_csr *rows, int threads, gvn_csr *folded, gvn_error *error);

/*
 * For gvn_random_by_thresholds, each entry's share of its row's weight in the entries before it,
 * times 2^32. In a row that weighs nothing they are all UINT32_MAX.
 */
void gvn_csr_thresholds(const gvn_csr *rows, int threads, uint32_t *thresholds);

/* Whether each edge has a reverse of its weight. It compares hashes, and errs once in 2^64. */
bool gvn_csr_is_symmetric(const gvn_csr *rows, int threads);

void gvn_csr_release(gvn_csr *rows);

#endif
