/* The targets for one large graph, and for the files that name its vertices. */
#include "base/array.h"
#include "base/error.h"
#include "src/graph/csr.h"
#include "tests/fuzz/fuzz.h"

#include <float.h>
#include <math.h>
#include <string.h>
#include <zlib.h>

/* A header may claim many isolated vertices, and looking at each finds nothing new. */
#define MOST_CHECKED 4096

static void check_graph(const gvn_graph *graph) {
    const gvn_csr *rows = &graph->rows;
    REQUIRE(rows->vertex_count > 0 && rows->offsets[0] == 0);
    for (int32_t vertex = 0; vertex < GVN_MIN(rows->vertex_count, MOST_CHECKED); vertex++) {
        const char *id = gvn_graph_id(graph, vertex);
        REQUIRE(!id || (*id && !strpbrk(id, "\r\n")));
        REQUIRE(gvn_csr_degree(rows, vertex) >= 0 && gvn_graph_side(graph, vertex) <= 1);
    }
    for (int64_t entry = 0; entry < gvn_csr_entries(rows); entry++) {
        REQUIRE(rows->neighbours[entry] >= 0 && rows->neighbours[entry] < rows->vertex_count);
        REQUIRE(!rows->weights || (isfinite(rows->weights[entry]) && rows->weights[entry] >= 0));
    }
    REQUIRE(graph->directed || gvn_csr_is_symmetric(rows, 1));
}

static gvn_status read_graph(fuzz_input choices, const char *file) {
    gvn_graph_read_options options = GVN_GRAPH_READ_OPTIONS_INIT;
    options.form = fuzz_take_choice(&choices, 3);
    options.weights = fuzz_take_choice(&choices, 3);
    options.bipartite = fuzz_take_choice(&choices, 2);
    options.header = fuzz_take_choice(&choices, 3);
    options.format = fuzz_take_choice(&choices, 2);
    options.columns = fuzz_take_text(&choices);
    gvn_graph *graph;
    GVN_TRY(gvn_graph_read(fuzz_context, file, &options, &graph, &fuzz_error));
    check_graph(graph);
    gvn_graph_release(graph);
    return GVN_OK;
}

gvn_status fuzz_graph(fuzz_input input, const char *file) {
    fuzz_write(file, fuzz_take_part(&input));
    return read_graph(input, file);
}

/* Makes the checksums of docs/files.md fit. */
static void sign_binary_graph(unsigned char *bytes, size_t size) {
    struct {
        uint32_t start[3], flags;
        uint64_t vertices, entries, id_bytes;
        uint32_t checksums[6];
    } head;
    memcpy(&head, bytes, sizeof head);
    const uint64_t offsets = 8 * (head.vertices + 1), entries = 4 * head.entries;
    const uint64_t lengths[] = {offsets, entries, head.flags & 4 ? entries : 0,
                                head.id_bytes ? offsets : 0, head.id_bytes};
    size_t start = sizeof head;
    for (int section = 0; section < 5 && gvn_size_add(start, lengths[section]) <= size; section++) {
        head.checksums[section] = (uint32_t)crc32_z(0, bytes + start, lengths[section]);
        start += (size_t)gvn_round_up((int64_t)lengths[section], 64);
    }
    head.checksums[5] = (uint32_t)crc32_z(0, (const Bytef *)&head, sizeof head - 4);
    memcpy(bytes, &head, sizeof head);
}

/* The options follow the last whole 64 bytes. */
gvn_status fuzz_binary_graph(fuzz_input input, const char *file) {
    const size_t size = input.size < 64 ? input.size : input.size / 64 * 64;
    unsigned char *bytes = memcpy(fuzz_allocate(size, 1), input.bytes, size);
    if (size >= 64)
        sign_binary_graph(bytes, size);
    fuzz_write(file, (fuzz_input){(const char *)bytes, size});
    return read_graph((fuzz_input){input.bytes + size, input.size - size}, file);
}

gvn_status fuzz_personalization(fuzz_input input, const char *file) {
    static const char *const ids[] = {"a", "b", "1", "2.5", "a b", "#c", "id", "x,y"};
    static gvn_graph *graphs[2];
    for (int named = 0; named < 2 && !graphs[named]; named++) {
        gvn_graph_edges edges = {sizeof edges, GVN_COUNT_OF(ids),
                                 gvn_matrix((int32_t[]){0, 1}, GVN_INT32, 1, 2),
                                 .ids = named ? ids : NULL};
        REQUIRE_OK(gvn_graph_create(fuzz_context, &edges, &graphs[named], &fuzz_error));
    }
    double weights[GVN_COUNT_OF(ids)] = {-1};
    const gvn_array view = gvn_vector(weights, GVN_FLOAT64, GVN_COUNT_OF(weights));
    fuzz_write(file, fuzz_take_part(&input));
    const gvn_graph *graph = graphs[!fuzz_take_choice(&input, 2)];
    GVN_TRY(gvn_personalization_read(file, graph, &view, &fuzz_error));
    for (size_t vertex = 0; vertex < GVN_COUNT_OF(weights); vertex++)
        REQUIRE(isfinite(weights[vertex]) && weights[vertex] >= 0);
    return GVN_OK;
}

/* The readers give contiguous arrays. */
static void check_range(const gvn_array *array, double lowest, double highest) {
    const int64_t count = array->shape[0] * (array->rank == 2 ? array->shape[1] : 1);
    for (int64_t index = 0; array->type && index < count; index++)
        REQUIRE(gvn_array_at(array, index) >= lowest && gvn_array_at(array, index) <= highest);
}

gvn_status fuzz_check_gnn_files(const gvn_gnn_files *files) {
    gvn_gnn_data *data;
    GVN_TRY(gvn_gnn_data_read(fuzz_context, files, &data, &fuzz_error));
    const int64_t items = gvn_gnn_item_count(data);
    const int64_t nodes =
        data->feature_offsets.type ? data->feature_offsets.shape[0] - 1 : data->features.shape[0];
    check_range(&data->edges, 0, (double)nodes - 1);
    check_range(&data->edge_weights, 0, FLT_MAX);
    check_range(&data->features, -FLT_MAX, FLT_MAX);
    check_range(&data->feature_columns, 0, (double)data->feature_count - 1);
    check_range(&data->labels, -1, (double)data->class_count - 1);
    check_range(&data->split, 0, GVN_SPLIT_NONE);
    for (int64_t item = 0; data->ids && item < items; item++)
        REQUIRE(data->ids[item]);
    gvn_gnn_data_release(data);
    return GVN_OK;
}

gvn_status fuzz_gnn_files(fuzz_input input, const char *file) {
    gvn_gnn_files files = GVN_GNN_FILES_INIT;
    fuzz_write(files.edges = "edges.txt", fuzz_take_part(&input));
    fuzz_write(files.features = "features.csv", fuzz_take_part(&input));
    files.labels = fuzz_take_file(&input, "labels.csv");
    files.split = fuzz_take_file(&input, "split.csv");
    files.direction = (GVN_DIRECTED + fuzz_take_choice(&input, 3)) % 3;
    files.first_row = fuzz_take_choice(&input, 3);
    files.id = fuzz_take_text(&input);
    return fuzz_check_gnn_files(&files);
}
