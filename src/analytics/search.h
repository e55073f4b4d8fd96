/* One call of gvn_densest, as its stages see it. */
#ifndef GRAVANE_SRC_ANALYTICS_SEARCH_H
#define GRAVANE_SRC_ANALYTICS_SEARCH_H

#include "src/analytics/workspace.h"

#include <gravane/analytics.h>

/*
 * What peeling leaves. Vertices are numbered from the last to be peeled, so that the first k are
 * its answer, and each core is a prefix.
 */
typedef struct gvn_core {
    gvn_csr rows;      /* Among the vertices that are worth a search; lower neighbours first. */
    int32_t *vertices; /* Their numbers in the whole graph. */
    int32_t *lower;    /* For each that was peeled, how many lower neighbours it has. */
    int64_t peeled_edges;
    int64_t most_edges;    /* The bound that the order of peeling proves. */
    int32_t balanced;      /* Only the loads of so many vertices can matter to the bound; or 0. */
    int32_t outer_load;    /* The most lower neighbours that any of the others has. */
    double edges_a_vertex; /* The most in any prefix of k or more: no loads can all be lower. */
} gvn_core;

typedef struct gvn_search {
    gvn_csr whole;
    int32_t k;
    gvn_densest_options options;
    gvn_workspace workspace;
    gvn_top_k *top_k;
    gvn_core core;
    int64_t most_edges; /* The bound. */
    uint64_t *heaviest; /* The keys of its k largest loads, if it has made any. */

    /* The Spannogram's: k keys, and their edges, for each direction. */
    uint64_t *candidates, *candidate_edges;
} gvn_search;

#define GVN_MOST_COUNT (1 << 20) /* Of directions, starts or passes. */
#define GVN_POLISH_WORK 20000000 /* For one set, beside a few passes over the core. */

/* Where each stage starts on the progress bar. */
#define GVN_BOUND_PROGRESS 0.3
#define GVN_LANCZOS_PROGRESS 0.5
#define GVN_SPANNOGRAM_PROGRESS 0.7
#define GVN_POLISH_PROGRESS 0.8

/* The edges of a clique, or of the whole graph. */
static inline int64_t gvn_plain_bound(const gvn_search *self) {
    return GVN_MIN((int64_t)self->k * (self->k - 1) / 2, gvn_csr_entries(&self->whole) / 2);
}

/* Fills `core`, but for its rows. */
gvn_status gvn_peel(gvn_search *self, gvn_error *error);
gvn_status gvn_core_induce(gvn_search *self, gvn_error *error);

/* Lowers `most_edges`. */
gvn_status gvn_tighten_bound(gvn_search *self, gvn_error *error);

/* The device memory of gvn_lanczos, and the most that it takes in one piece. */
size_t gvn_lanczos_bytes(int32_t length, int rank, size_t *largest);

/* The core's leading eigenvectors, each times the root of its eigenvalue: (rank, length). */
gvn_status gvn_lanczos(gvn_search *self, gvn_mirror *leading, gvn_error *error);

/* Opens the workspace on the core, and fills the candidates. */
gvn_status gvn_spannogram(gvn_search *self, gvn_error *error);

/* Replaces the first k of the core's vertices by the best set that the candidates lead to. */
gvn_status gvn_hold_tournament(gvn_search *self, gvn_densest_summary *summary, gvn_error *error);

/* Local search on one graph, by one thread. */
typedef struct gvn_polisher {
    gvn_csr rows;
    int32_t k;
    gvn_top_k *top_k;
    uint32_t *pulls;  /* Twice a vertex's neighbours in the set, and 1 if it is in it. */
    int32_t *members; /* With room for two sets. */
    struct gvn_seat *weakest, *strongest; /* Members, and outsiders. */
    int32_t size, weak_count, strong_count;
    uint32_t *levels; /* Scratch, as are the keys. */
    uint64_t *keys;
    int64_t edges, work;
    uint64_t random;
} gvn_polisher;

gvn_status gvn_polisher_open(gvn_polisher *self, const gvn_csr *rows, gvn_search *search,
                             gvn_error *error);

typedef struct gvn_effort {
    int64_t most_edges; /* Reaching this ends the search. */
    int64_t patience;   /* So do this many swaps without a gain... */
    int64_t work;       /* ...and about this many steps along edges. */
    uint64_t seed;
} gvn_effort;

/*
 * Replaces k vertices by the best that it finds from there, and returns the edges among them. With
 * a `partner`, another k, it starts from what peeling leaves of both sets.
 */
int64_t gvn_polish(gvn_polisher *self, gvn_effort effort, int32_t *vertices,
                   const int32_t *partner);

#endif
