#include "src/graph/set.h"

#include "base/array.h"
#include "base/dense_memory.h"
#include "base/error.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

gvn_status gvn_graphs_create(gvn_graphs **graphs, gvn_error *error) {
    if (!graphs)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "there is no place for the new set of graphs");
    *graphs = NULL;
    gvn_graphs *set = gvn_allocate(1, sizeof *set);
    if (!set)
        return GVN_OUT_OF_MEMORY(error);
    set->node_offsets = gvn_allocate(1, sizeof *set->node_offsets);
    set->edge_offsets = gvn_allocate(1, sizeof *set->edge_offsets);
    set->edges = gvn_allocate(0, sizeof *set->edges);
    if (!set->node_offsets || !set->edge_offsets || !set->edges) {
        gvn_graphs_release(set);
        return GVN_OUT_OF_MEMORY(error);
    }
    *graphs = set;
    return GVN_OK;
}

void gvn_graphs_release(gvn_graphs *graphs) {
    if (!graphs)
        return;
    for (int64_t index = 0; index < graphs->count; index++)
        gvn_free(graphs->ids[index]);
    for (int64_t index = 0; index < graphs->skipped_count; index++)
        gvn_free(graphs->skipped[index]);
    gvn_free(graphs->ids);
    gvn_free(graphs->skipped);
    gvn_free(graphs->origins);
    gvn_text_release(&graphs->properties);
    gvn_free(graphs->node_offsets);
    gvn_free(graphs->edge_offsets);
    gvn_free(graphs->edges);
    gvn_free(graphs->starts);
    gvn_columns_release(&graphs->node_features);
    gvn_columns_release(&graphs->edge_features);
    gvn_free(graphs);
}

gvn_status gvn_graphs_settle(gvn_graphs **graphs, gvn_status status) {
    if (status != GVN_OK) {
        gvn_graphs_release(*graphs);
        *graphs = NULL;
    }
    return status;
}

int64_t gvn_graphs_count(const gvn_graphs *graphs) {
    return graphs ? graphs->count : 0;
}

int64_t gvn_graphs_node_count(const gvn_graphs *graphs) {
    return graphs ? graphs->node_offsets[graphs->count] : 0;
}

int64_t gvn_graphs_edge_count(const gvn_graphs *graphs) {
    return graphs ? graphs->edge_offsets[graphs->count] : 0;
}

const char *gvn_graphs_id(const gvn_graphs *graphs, int64_t index) {
    return index >= 0 && index < gvn_graphs_count(graphs) ? graphs->ids[index] : NULL;
}

void gvn_graphs_name_next(const gvn_graphs *graphs, const char *id, gvn_error *error) {
    if (id)
        gvn_error_prefix(error, "graph %" PRId64 " (%s): ", graphs->records + 1, id);
    else
        gvn_error_prefix(error, "graph %" PRId64 ": ", graphs->records + 1);
}

/* Writes past the end of the set, which stays as it was until its count rises. */
static gvn_status write_structure(gvn_graphs *set, const gvn_checked_graph *graph,
                                  gvn_error *error) {
    int64_t nodes = gvn_graphs_node_count(set), edges = gvn_graphs_edge_count(set);
    size_t count = (size_t)set->count + 1;
    if (!gvn_reserve(&set->node_offsets, &set->capacity.node_offsets, count + 1, sizeof nodes) ||
        !gvn_reserve(&set->edge_offsets, &set->capacity.edge_offsets, count + 1, sizeof edges) ||
        !gvn_reserve(&set->ids, &set->capacity.ids, count, sizeof *set->ids) ||
        !gvn_reserve(&set->origins, &set->capacity.origins, count, sizeof *set->origins) ||
        !gvn_reserve_dense(&set->edges, &set->capacity.edges, (size_t)(edges + graph->edge_count),
                           sizeof *set->edges, GVN_KEPT) ||
        !gvn_reserve_dense(&set->starts, &set->capacity.starts, (size_t)(nodes + graph->node_count),
                           sizeof *set->starts, GVN_KEPT))
        return GVN_OUT_OF_MEMORY(error);
    set->origins[set->count] = (gvn_origin){set->records, set->properties.length};
    set->node_offsets[count] = nodes + graph->node_count;
    set->edge_offsets[count] = edges + graph->edge_count;
    for (int64_t edge = 0; edge < graph->edge_count; edge++)
        set->edges[edges + edge] = graph->edges[edge];
    for (int64_t node = 0; node < graph->node_count; node++)
        set->starts[nodes + node] =
            graph->starts ? gvn_array_at(graph->starts, node * graph->starts->strides[0]) : 1;
    return GVN_OK;
}

/* Fills `fresh` if this graph decides which features the set has, and else adds to `columns`. */
static gvn_status write_features(gvn_columns columns, int64_t held, gvn_features features,
                                 const int64_t *items, int64_t count, gvn_columns *fresh,
                                 gvn_error *error) {
    if (held == 0 && (count > 0 || features.count > 0)) {
        GVN_TRY(gvn_columns_create(features, fresh, error));
        columns = *fresh;
    }
    return count > 0 ? gvn_columns_write(columns, held, features, items, count, error) : GVN_OK;
}

static gvn_status write_id(gvn_graphs *set, const char *id, gvn_error *error) {
    char position[24];
    if (!id)
        snprintf(position, sizeof position, "%" PRId64, set->records + 1);
    set->ids[set->count] = gvn_copy_text(id ? id : position);
    return set->ids[set->count] ? GVN_OK : GVN_OUT_OF_MEMORY(error);
}

static void settle_columns(gvn_columns *columns, gvn_columns *fresh, bool keep) {
    if (!fresh->columns)
        return;
    gvn_columns_release(keep ? columns : fresh);
    if (keep)
        *columns = *fresh;
}

static gvn_status append(gvn_graphs *set, const gvn_checked_graph *graph, gvn_error *error) {
    GVN_TRY(write_structure(set, graph, error));
    gvn_columns nodes = {0}, edges = {0};
    gvn_status status =
        write_features(set->node_features, gvn_graphs_node_count(set), graph->node_features, NULL,
                       graph->node_count, &nodes, error);
    if (status == GVN_OK)
        status =
            write_features(set->edge_features, gvn_graphs_edge_count(set), graph->edge_features,
                           graph->edge_items, graph->edge_count, &edges, error);
    if (status == GVN_OK)
        status = write_id(set, graph->id, error);
    settle_columns(&set->node_features, &nodes, status == GVN_OK);
    settle_columns(&set->edge_features, &edges, status == GVN_OK);
    GVN_TRY(status);
    if (set->count++ == 0)
        set->kind = graph->kind;
    set->records++;
    return GVN_OK;
}

static gvn_status add_degrees(gvn_checked_graph *graph, gvn_arena *arena, gvn_error *error) {
    gvn_features *given = &graph->node_features;
    gvn_feature *features;
    int32_t *degrees;
    if (!GVN_NEW(arena, features, given->count + 1) || !GVN_NEW(arena, degrees, graph->node_count))
        return GVN_OUT_OF_MEMORY(error);
    for (int64_t index = 0; index < graph->edge_count; index++) {
        gvn_edge edge = graph->edges[index];
        degrees[edge.low]++;
        degrees[edge.high] += edge.high != edge.low;
    }
    for (int index = 0; index < given->count; index++)
        features[index] = given->features[index];
    features[given->count++] = (gvn_feature){
        .name = "degree", .values = gvn_vector(degrees, GVN_INT32, graph->node_count)};
    given->features = features;
    return GVN_OK;
}

gvn_status gvn_graphs_append(gvn_graphs *graphs, const gvn_checked_graph *graph, gvn_error *error) {
    gvn_checked_graph whole = *graph;
    gvn_arena arena = {0};
    gvn_status status = GVN_OK;
    if (!gvn_features_find(graph->node_features, "degree"))
        status = add_degrees(&whole, &arena, error);
    if (status == GVN_OK)
        status = append(graphs, &whole, error);
    gvn_arena_release(&arena);
    return status;
}
