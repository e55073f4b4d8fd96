/* The edges, renumbered to the features' rows. They are sorted, so their file's order has no say.
 */
#include "src/gnn/reading.h"

#include "src/graph/csr.h"

#include <stdio.h>

/* As Matrix Market and METIS name them. */
static bool counts_rows_from_one(const gvn_data_reading *reading) {
    if (reading->owned->data.ids || gvn_graph_vertex_count(reading->graph) != reading->items)
        return false;
    for (int64_t vertex = 0; vertex < reading->items; vertex++) {
        char room[24], expected[24];
        snprintf(expected, sizeof expected, "%" PRId64, vertex + 1);
        if (!gvn_span_is(gvn_vertex_id(reading->graph, vertex, room), expected))
            return false;
    }
    return true;
}

static gvn_status refuse_id(const gvn_data_reading *reading, gvn_span id, gvn_error *error) {
    const gvn_gnn_files *files = &reading->files;
    if (reading->owned->data.ids)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "%s has the node '%.*s', and %s has no row for it",
                        files->edges, GVN_EXCERPT(id), files->features);
    return GVN_FAIL(error, GVN_ERROR_INPUT,
                    "%s has the node '%.*s', but %s has no id column, so nodes are its row "
                    "numbers, from 0 to %" PRId64,
                    files->edges, GVN_EXCERPT(id), files->features, reading->items - 1);
}

static gvn_status find_rows(gvn_data_reading *reading, int32_t *rows, gvn_error *error) {
    bool from_one = counts_rows_from_one(reading);
    for (int64_t vertex = 0; vertex < gvn_graph_vertex_count(reading->graph); vertex++) {
        char room[24];
        gvn_span id = gvn_vertex_id(reading->graph, vertex, room);
        if (from_one)
            GVN_TRY(gvn_item_name(reading, id.begin, error));
        rows[vertex] = (int32_t)gvn_key_of(gvn_item_keys(reading), id);
        if (rows[vertex] < 0)
            return refuse_id(reading, id, error);
    }
    return GVN_OK;
}

/* Sets the edges that enter and leave each node, both ascending. */
static gvn_status sort_edges(gvn_data_reading *reading, gvn_csr *entering, gvn_csr *leaving,
                             gvn_error *error) {
    const gvn_csr *listed = &reading->graph->rows;
    gvn_edge_list list = {listed->weights, gvn_csr_entries(listed), .weights = listed->weights};
    int32_t *rows;
    if (!GVN_NEW(&reading->scratch, rows, listed->vertex_count) ||
        !GVN_NEW(&reading->scratch, list.sources, list.count) ||
        !GVN_NEW(&reading->scratch, list.targets, list.count))
        return GVN_OUT_OF_MEMORY(error);
    GVN_TRY(find_rows(reading, rows, error));
    for (int32_t vertex = 0; vertex < listed->vertex_count; vertex++)
        for (int64_t edge = listed->offsets[vertex]; edge < listed->offsets[vertex + 1]; edge++) {
            list.sources[edge] = rows[vertex];
            list.targets[edge] = rows[listed->neighbours[edge]];
        }
    GVN_TRY(gvn_csr_from_edges(&list, (int32_t)reading->items, reading->threads, leaving, error));
    GVN_TRY(gvn_csr_transpose(leaving, reading->threads, entering, error));
    gvn_csr_release(leaving);
    return gvn_csr_transpose(entering, reading->threads, leaving, error);
}

/* With NULL arrays it only counts. */
typedef struct edge_writer {
    int32_t *sources, *targets;
    float *weights;
    int64_t count;
    int32_t lone_source, lone_target; /* The latest edge that was found to lack its reverse. */
} edge_writer;

static void write_edge(edge_writer *writer, int32_t node, const gvn_csr *rows, int64_t entry) {
    if (writer->sources) {
        writer->sources[writer->count] = node;
        writer->targets[writer->count] = rows->neighbours[entry];
    }
    if (writer->weights)
        writer->weights[writer->count] = rows->weights[entry];
    writer->count++;
}

/* The edges that leave a node, merged with the missing reverses of those of `entering`, if given.
 */
static void write_row(edge_writer *writer, int32_t node, const gvn_csr *leaving,
                      const gvn_csr *entering) {
    int64_t out = leaving->offsets[node], end = leaving->offsets[node + 1];
    for (int64_t in = entering ? entering->offsets[node] : 0;
         entering && in < entering->offsets[node + 1]; in++) {
        int32_t other = entering->neighbours[in];
        while (out < end && leaving->neighbours[out] < other)
            write_edge(writer, node, leaving, out++);
        if (out < end && leaving->neighbours[out] == other)
            continue;
        write_edge(writer, node, entering, in);
        writer->lone_source = other;
        writer->lone_target = node;
    }
    while (out < end)
        write_edge(writer, node, leaving, out++);
}

static gvn_status ask_for_direction(const gvn_data_reading *reading, const edge_writer *found,
                                    gvn_error *error) {
    const char *const *ids = reading->owned->data.ids;
    char source[24], target[24];
    snprintf(source, sizeof source, "%" PRId32, found->lone_source);
    snprintf(target, sizeof target, "%" PRId32, found->lone_target);
    return GVN_FAIL(error, GVN_ERROR_INPUT,
                    "%s has an edge from '%.60s' to '%.60s' and none back: give --undirected to "
                    "add the reverses, or --directed to pass messages one way",
                    reading->files.edges, ids ? ids[found->lone_source] : source,
                    ids ? ids[found->lone_target] : target);
}

static gvn_status write_edges(gvn_data_reading *reading, const gvn_csr *entering,
                              const gvn_csr *leaving, gvn_error *error) {
    gvn_owned_data *owned = reading->owned;
    entering = reading->files.direction == GVN_DIRECTED ? NULL : entering;
    edge_writer counter = {0}, writer = {0};
    for (int32_t node = 0; node < leaving->vertex_count; node++)
        write_row(&counter, node, leaving, entering);
    if (counter.count > gvn_csr_entries(leaving) && reading->files.direction == GVN_DIRECTION_AUTO)
        return ask_for_direction(reading, &counter, error);
    if (!GVN_NEW(&owned->arena, writer.sources, 2 * counter.count) ||
        (leaving->weights && !GVN_NEW(&owned->arena, writer.weights, counter.count)))
        return GVN_OUT_OF_MEMORY(error);
    writer.targets = writer.sources + counter.count;
    for (int32_t node = 0; node < leaving->vertex_count; node++)
        write_row(&writer, node, leaving, entering);
    owned->data.edges = gvn_matrix(writer.sources, GVN_INT32, 2, writer.count);
    if (writer.weights)
        owned->data.edge_weights = gvn_vector(writer.weights, GVN_FLOAT32, writer.count);
    return GVN_OK;
}

gvn_status gvn_edges_join(gvn_data_reading *reading, gvn_error *error) {
    gvn_csr entering = {0}, leaving = {0};
    reading->owned->data.unused_edge_column = gvn_graph_unused_column(reading->graph);
    gvn_status status = sort_edges(reading, &entering, &leaving, error);
    if (status == GVN_OK)
        status = write_edges(reading, &entering, &leaving, error);
    gvn_csr_release(&entering);
    gvn_csr_release(&leaving);
    return status;
}
