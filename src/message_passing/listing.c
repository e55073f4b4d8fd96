/* Lists of edges on the host: a plan's, and those of a mini-batch. */
#include "base/array.h"
#include "base/error.h"
#include "src/message_passing/binding.h"

#include <inttypes.h>

static int64_t number_at(const gvn_array *array, int64_t place) {
    return array->type == GVN_INT32 ? ((const int32_t *)array->data)[place]
                                    : ((const int64_t *)array->data)[place];
}

static void set_number(const gvn_array *array, int64_t place, int64_t number) {
    if (array->type == GVN_INT32)
        ((int32_t *)array->data)[place] = (int32_t)number;
    else
        ((int64_t *)array->data)[place] = number;
}

/* A list of so many numbers, or with `ends` two such rows. */
static gvn_status check_numbers(const gvn_array *array, const char *name, bool ends, int64_t count,
                                int needs, gvn_error *error) {
    const int64_t shape[] = {2, count};
    return gvn_array_require(array, name, 1 + ends, shape + !ends, needs | GVN_INTEGERS, error);
}

static gvn_status list_edges(gvn_plan *plan, const gvn_array *edges, const gvn_array *origins,
                             gvn_error *error) {
    const gvn_plan_arrays *arrays;
    GVN_TRY(gvn_plan_on_host(plan, &arrays, error));
    const int32_t *sources = gvn_host_pointer(arrays->as_given.neighbours);
    const int32_t *targets = gvn_host_pointer(arrays->as_given.owners);
    const int32_t *given = gvn_host_pointer(arrays->origins);
    int64_t count = arrays->as_given.positions;
    for (int64_t edge = 0; gvn_is_given(edges) && edge < count; edge++) {
        set_number(edges, edge * edges->strides[1], sources[edge]);
        set_number(edges, edge * edges->strides[1] + edges->strides[0], targets[edge]);
    }
    for (int64_t edge = 0; gvn_is_given(origins) && edge < count; edge++)
        set_number(origins, edge * origins->strides[0], given ? given[edge] : edge);
    return GVN_OK;
}

gvn_status gvn_plan_edges(gvn_plan *plan, const gvn_array *edges, const gvn_array *origins,
                          gvn_error *error) {
    gvn_plan_sizes sizes;
    GVN_TRY(gvn_plan_check(plan, &sizes, error));
    if (gvn_is_given(edges))
        GVN_TRY(
            check_numbers(edges, "the array of edges", true, sizes.edges, GVN_HOST_OUTPUT, error));
    if (gvn_is_given(origins))
        GVN_TRY(check_numbers(origins, "the array of origins", false, sizes.edges, GVN_HOST_OUTPUT,
                              error));
    gvn_operation operation;
    GVN_TRY(gvn_operation_begin(gvn_plan_context(plan), &(gvn_call){.name = "listing edges"},
                                &operation, error));
    return gvn_operation_end(&operation, list_edges(plan, edges, origins, error), error);
}

static gvn_status check_graph(const gvn_array *edges, int64_t nodes, gvn_error *error) {
    if (nodes < 0 || nodes > GVN_PLAN_LIMIT)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "the number of nodes is %" PRId64 ", and must be from 0 to %d", nodes,
                        GVN_PLAN_LIMIT);
    GVN_TRY(check_numbers(edges, "the array of edges", true, GVN_ANY_EXTENT, GVN_ON_HOST, error));
    for (int64_t edge = 0; edge < edges->shape[1]; edge++) {
        int64_t source = number_at(edges, edge * edges->strides[1]);
        int64_t target = number_at(edges, edge * edges->strides[1] + edges->strides[0]);
        if (source < 0 || source >= nodes || target < 0 || target >= nodes)
            return GVN_FAIL(error, GVN_ERROR_INPUT,
                            "edge %" PRId64 " goes from %" PRId64 " to %" PRId64
                            ", and there are %" PRId64 " nodes, numbered from 0",
                            edge, source, target, nodes);
    }
    return GVN_OK;
}

static gvn_status measure_union(int64_t count, const gvn_array *edges, const int64_t *nodes,
                                int64_t *all_nodes, int64_t *all_edges, gvn_error *error) {
    if (count < 0 || count > GVN_PLAN_LIMIT || (count > 0 && (!edges || !nodes)))
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "a union needs from 0 to %d graphs, with their edges and counts of nodes",
                        GVN_PLAN_LIMIT);
    *all_nodes = *all_edges = 0;
    for (int64_t graph = 0; graph < count; graph++) {
        gvn_status status = check_graph(&edges[graph], nodes[graph], error);
        if (status != GVN_OK) {
            gvn_error_prefix(error, "graph %" PRId64 ": ", graph);
            return status;
        }
        *all_nodes += nodes[graph];
        *all_edges += edges[graph].shape[1];
    }
    if (*all_nodes > GVN_PLAN_LIMIT)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "the union has %" PRId64 " nodes, and can have %d", *all_nodes,
                        GVN_PLAN_LIMIT);
    return GVN_OK;
}

gvn_status gvn_disjoint_union(int64_t count, const gvn_array *edges, const int64_t *nodes,
                              const gvn_array *joined, const gvn_array *batch,
                              const gvn_array *starts, gvn_error *error) {
    int64_t all_nodes, all_edges, first_node = 0, first_edge = 0;
    GVN_TRY(measure_union(count, edges, nodes, &all_nodes, &all_edges, error));
    GVN_TRY(check_numbers(joined, "the array of joined edges", true, all_edges, GVN_HOST_OUTPUT,
                          error));
    if (gvn_is_given(batch))
        GVN_TRY(check_numbers(batch, "the batch", false, all_nodes, GVN_HOST_OUTPUT, error));
    if (gvn_is_given(starts))
        GVN_TRY(
            check_numbers(starts, "the array of starts", false, count + 1, GVN_HOST_OUTPUT, error));
    for (int64_t graph = 0; graph < count; graph++) {
        const gvn_array *own = &edges[graph];
        for (int end = 0; end < 2; end++)
            for (int64_t edge = 0; edge < own->shape[1]; edge++)
                set_number(
                    joined, end * joined->strides[0] + (first_edge + edge) * joined->strides[1],
                    first_node + number_at(own, end * own->strides[0] + edge * own->strides[1]));
        for (int64_t node = 0; gvn_is_given(batch) && node < nodes[graph]; node++)
            set_number(batch, (first_node + node) * batch->strides[0], graph);
        if (gvn_is_given(starts))
            set_number(starts, graph * starts->strides[0], first_node);
        first_node += nodes[graph];
        first_edge += own->shape[1];
    }
    if (gvn_is_given(starts))
        set_number(starts, count * starts->strides[0], first_node);
    return GVN_OK;
}
