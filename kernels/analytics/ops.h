/* The steps of PageRank and of the Spannogram. For the CPU's, each address is in host memory. */
#ifndef GRAVANE_KERNELS_ANALYTICS_OPS_H
#define GRAVANE_KERNELS_ANALYTICS_OPS_H

#include "backends/device.h"
#include "base/graph.h"
#include "kernels/analytics/rules.h"
#include "kernels/common/top_k.h"

/* Where the steps run, and the graph that they run on. */
typedef struct gvn_sparse {
    gvn_device *device;
    gvn_csr rows; /* On the host. For walks, its weights are the bits of thresholds. */

    /* For the CPU. */
    int threads;
    bool outgoing; /* A row lists where its value goes, and not where its sum comes from. */
    int copies;    /* Of a vector that threads scatter into, one after the other. */

    /* For kernels: the part of the rows that is on the device. */
    piece_arguments piece;
    gvn_address offsets, neighbours, weights;
    gvn_address tile_rows; /* The row of each tile's first entry, and then the last row. */
} gvn_sparse;

typedef struct gvn_power_vectors {
    gvn_address sums, factors, restarts, scores, shares;
    gvn_address steps; /* What the last iteration added to each score. Only momentum needs it. */
} gvn_power_vectors;

typedef struct gvn_walk_vectors {
    gvn_address arrivals, coupons; /* uint32 */
    gvn_address visits;            /* uint64 */
    gvn_address crowded;           /* For kernels: an int32 for each row, and two more. */
} gvn_walk_vectors;

typedef struct gvn_lanczos_vectors {
    gvn_address sums, values; /* int64 */
    gvn_address basis;
    gvn_address tridiagonal; /* For each vector, the diagonal before it, and its norm. */
    gvn_address partials;    /* GVN_LANCZOS_PARTIALS floats. */
} gvn_lanczos_vectors;

/* A sum over a Lanczos vector has at most so many parts. */
static inline int gvn_lanczos_parts(int32_t length) {
    return length < 512 * 1024 ? 1 + length / 1024 : 512;
}

#define GVN_LANCZOS_PARTIALS(length) (2 * MOST_BASIS * gvn_lanczos_parts(length))

typedef struct gvn_candidate_vectors {
    gvn_address scores; /* A row of floats for each direction, which `select` may overwrite. */
    gvn_address keys, floors;
    gvn_address edges; /* A uint64 for each direction. */
} gvn_candidate_vectors;

typedef struct gvn_analytics_ops {
    /* The one sparse product. `sums` is zeros, or as this table's own steps left it. */
    gvn_status (*multiply)(const gvn_sparse *graph, gvn_address values, gvn_address sums,
                           gvn_address ledger, uint64_t enough, gvn_error *error);
    /* Turns the sums into scores and shares, and adds to the ledger's next entry. */
    gvn_status (*update)(const gvn_sparse *graph, update_arguments rule,
                         const gvn_power_vectors *vectors, gvn_address ledger, gvn_error *error);

    /* Turns the arrivals into coupons and visits, zeroes them, and adds their number to `alive`. */
    gvn_status (*collect)(const gvn_sparse *graph, const gvn_walk_vectors *vectors,
                          gvn_address alive, gvn_error *error);
    /* Stops each coupon, or makes it an arrival. */
    gvn_status (*move)(const gvn_sparse *graph, walk_arguments rule,
                       const gvn_walk_vectors *vectors, gvn_error *error);

    /* Makes the sums the next orthonormal vector and the values of the next product; zeroes them.
     */
    gvn_status (*extend)(const gvn_sparse *graph, int32_t earlier,
                         const gvn_lanczos_vectors *vectors, gvn_error *error);
    gvn_status (*combine)(const gvn_sparse *graph, combine_arguments shape,
                          gvn_address coefficients, gvn_address basis, gvn_address result,
                          gvn_error *error);
    /* Takes each row's top k, and adds the edges among them. Rows list lower neighbours first. */
    gvn_status (*select)(const gvn_sparse *graph, top_k_arguments shape,
                         const gvn_candidate_vectors *vectors, gvn_error *error);
} gvn_analytics_ops;

static inline void *gvn_host_at(gvn_address address) {
    return (char *)address.memory->host + address.offset;
}

static inline int gvn_analytics_group(const gvn_capabilities *device) {
    return device->largest_group < GVN_LARGEST_GROUP ? device->largest_group : GVN_LARGEST_GROUP;
}

static inline int64_t gvn_tile_entries(const gvn_device *device) {
    return (int64_t)LANE_ENTRIES * gvn_analytics_group(&device->capabilities);
}

GVN_DECLARE_CPU_BUILDS(gvn_analytics_ops, gvn_analytics_cpu);
extern const gvn_analytics_ops gvn_analytics_gpu;

#endif
