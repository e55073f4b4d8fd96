/* The launches on CUDA and OpenCL. */
#include "kernels/analytics/ops.h"
#include "kernels/analytics/pagerank.cl.h"
#include "kernels/analytics/spectral.cl.h"
#include "kernels/common/launch.h"

#define GROUPS_A_UNIT 8 /* So many of the largest groups fill a multiprocessor. */

#define LAUNCH(source, name, groups, addresses, arguments)                                         \
    gvn_launch_lanes(graph->device, source##_source, name,                                         \
                     (groups) * (int64_t)gvn_analytics_group(&graph->device->capabilities),        \
                     GVN_LAUNCH_WITH(addresses, arguments), error)

static int64_t groups_for(const gvn_sparse *graph, int64_t lanes) {
    return gvn_divide_up(lanes, gvn_analytics_group(&graph->device->capabilities));
}

static int64_t resident_groups(const gvn_sparse *graph) {
    return (int64_t)GROUPS_A_UNIT * graph->device->capabilities.info.compute_units;
}

/* For a kernel whose lanes stride over a vector. */
static int64_t striding_groups(const gvn_sparse *graph, int64_t length) {
    return GVN_MIN(groups_for(graph, length), resident_groups(graph));
}

static gvn_status multiply(const gvn_sparse *graph, gvn_address values, gvn_address sums,
                           gvn_address ledger, uint64_t enough, gvn_error *error) {
    const product_arguments arguments = {graph->piece, enough, ledger.memory != NULL};
    const gvn_address addresses[] = {
        graph->offsets, graph->neighbours, graph->weights, graph->tile_rows, values, sums, ledger};
    const int64_t tiles = gvn_divide_up(graph->piece.entry_count, gvn_tile_entries(graph->device));
    return LAUNCH(pagerank, "product", tiles, addresses, arguments);
}

static gvn_status update(const gvn_sparse *graph, update_arguments rule,
                         const gvn_power_vectors *vectors, gvn_address ledger, gvn_error *error) {
    const gvn_address addresses[] = {vectors->sums,   vectors->factors, vectors->restarts,
                                     vectors->scores, vectors->shares,  vectors->steps,
                                     ledger};
    const int64_t groups = striding_groups(graph, rule.vertex_count);
    return LAUNCH(pagerank, "update", groups, addresses, rule);
}

static gvn_status collect(const gvn_sparse *graph, const gvn_walk_vectors *vectors,
                          gvn_address alive, gvn_error *error) {
    const gvn_address addresses[] = {vectors->arrivals, vectors->coupons, vectors->visits, alive};
    const int64_t groups = striding_groups(graph, graph->piece.vertex_count);
    return LAUNCH(pagerank, "collect", groups, addresses, graph->piece);
}

static gvn_status move(const gvn_sparse *graph, walk_arguments rule,
                       const gvn_walk_vectors *vectors, gvn_error *error) {
    static const int32_t no_counts[2];
    GVN_TRY(gvn_device_write(graph->device, GVN_QUEUE_COMPUTE, vectors->crowded, no_counts,
                             sizeof no_counts, error));
    rule.piece = graph->piece;
    const gvn_address classes[] = {vectors->coupons, vectors->crowded};
    int64_t groups = striding_groups(graph, rule.piece.row_count);
    GVN_TRY(LAUNCH(pagerank, "classify", groups, classes, rule.piece));
    const gvn_address addresses[] = {graph->offsets,   graph->neighbours, graph->weights,
                                     vectors->coupons, vectors->crowded,  vectors->arrivals};
    /* Few rows may still have many coupons. */
    groups = GVN_MAX(groups_for(graph, rule.piece.row_count),
                     GVN_MIN(resident_groups(graph), 1 + rule.piece.row_count / 16));
    return LAUNCH(pagerank, "move", groups, addresses, rule);
}

static gvn_status extend(const gvn_sparse *graph, int32_t earlier,
                         const gvn_lanczos_vectors *vectors, gvn_error *error) {
    const gvn_address addresses[] = {vectors->sums, vectors->values, vectors->basis,
                                     vectors->tridiagonal, vectors->partials};
    lanczos_arguments arguments = {graph->rows.vertex_count, earlier, 0};
    const int groups = gvn_lanczos_parts(arguments.length);
    for (; arguments.phase < 4; arguments.phase++)
        GVN_TRY(LAUNCH(spectral, "extend", groups, addresses, arguments));
    return GVN_OK;
}

static gvn_status combine(const gvn_sparse *graph, combine_arguments shape,
                          gvn_address coefficients, gvn_address basis, gvn_address result,
                          gvn_error *error) {
    const gvn_address addresses[] = {coefficients, basis, result};
    const int64_t groups = groups_for(graph, shape.length) * gvn_divide_up(shape.rows, COMBINED);
    return LAUNCH(spectral, "combine", groups, addresses, shape);
}

static gvn_status select_candidates(const gvn_sparse *graph, top_k_arguments shape,
                                    const gvn_candidate_vectors *vectors, gvn_error *error) {
    GVN_TRY(gvn_top_k_launch(graph->device, shape, vectors->scores, vectors->keys, vectors->floors,
                             error));
    const gvn_address addresses[] = {graph->offsets, graph->neighbours, vectors->scores,
                                     vectors->keys,  vectors->floors,   vectors->edges};
    const int64_t sharing =
        GVN_MIN(gvn_divide_up(shape.k, 64), gvn_divide_up(resident_groups(graph), shape.rows));
    return LAUNCH(spectral, "count_edges", sharing * shape.rows, addresses, shape);
}

const gvn_analytics_ops gvn_analytics_gpu = {multiply, update,  collect,          move,
                                             extend,   combine, select_candidates};
