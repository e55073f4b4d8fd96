/* gvn_gnn_data_read, and the ids by which its files are joined. */
#include "src/gnn/reading.h"

#include "base/options.h"
#include "src/context/context.h"
#include "src/graph/csr.h"

#include <stdio.h>
#include <string.h>

void gvn_gnn_files_init(gvn_gnn_files *files, size_t size) {
    gvn_options_write(files, size, &(gvn_gnn_files)GVN_GNN_FILES_INIT);
}

gvn_span gvn_vertex_id(const gvn_graph *graph, int64_t vertex, char room[24]) {
    const char *id = gvn_graph_id(graph, vertex);
    if (!id)
        snprintf(room, 24, "%" PRId64, vertex);
    return gvn_span_of(id ? id : room);
}

gvn_status gvn_item_name(gvn_data_reading *reading, const char *id, gvn_error *error) {
    gvn_owned_data *owned = reading->owned;
    if (!owned->data.ids && !GVN_NEW(&owned->arena, owned->data.ids, reading->items))
        return GVN_OUT_OF_MEMORY(error);
    gvn_name name = gvn_name_of(&reading->ids, gvn_span_of(id), 0);
    int32_t next = reading->ids.count, item;
    GVN_TRY(gvn_names_add(&reading->ids, &name, &item, error));
    if (item != next)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "the id '%.*s' occurs twice",
                        GVN_EXCERPT(name.text));
    const char **ids = (const char **)owned->data.ids;
    ids[item] = gvn_arena_print(&owned->arena, "%s", id);
    return ids[item] ? GVN_OK : GVN_OUT_OF_MEMORY(error);
}

gvn_keys gvn_item_keys(const gvn_data_reading *reading) {
    return (gvn_keys){reading->owned->data.ids ? &reading->ids : NULL, reading->items};
}

static gvn_status check_files(const gvn_gnn_files *files, gvn_error *error) {
    if (files->graphs ? files->edges || files->features : !files->edges || !files->features)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "give either --edges and --features, or --graphs");
    if ((unsigned)files->direction > GVN_UNDIRECTED ||
        (unsigned)files->first_row > GVN_FIRST_ROW_DATA)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "direction or first_row is out of range");
    if (files->graphs && (files->direction == GVN_DIRECTED || files->id))
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "--graphs takes neither --directed nor --id");
    return GVN_OK;
}

static gvn_status read_files(gvn_context *context, gvn_data_reading *reading, gvn_error *error) {
    static const char *const nothing[] = {NULL};
    const gvn_gnn_files *files = &reading->files;
    reading->owned->data = (gvn_gnn_data){sizeof(gvn_gnn_data), .left_out = nothing};
    GVN_TRY(gvn_names_open(&reading->ids, NULL, error));
    if (files->graphs) {
        GVN_TRY(gvn_graph_set_read(reading, error));
    } else {
        GVN_TRY(
            gvn_graph_read(context, files->edges, files->edges_options, &reading->graph, error));
        GVN_TRY(gvn_features_read(reading, error));
        GVN_TRY(gvn_edges_join(reading, error));
    }
    if (files->labels)
        GVN_TRY(gvn_labels_read(reading, error));
    return files->split ? gvn_split_read(reading, error) : GVN_OK;
}

gvn_status gvn_gnn_data_read(gvn_context *context, const gvn_gnn_files *files, gvn_gnn_data **data,
                             gvn_error *error) {
    if (!data)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "there is no place to put the data");
    *data = NULL;
    gvn_data_reading reading = {.files = GVN_GNN_FILES_INIT};
    GVN_TRY(gvn_options_read(&reading.files, files, error));
    GVN_TRY(check_files(&reading.files, error));
    GVN_TRY(gvn_context_threads(context, &reading.threads, error));
    reading.owned = gvn_allocate(1, sizeof *reading.owned);
    if (!reading.owned)
        return GVN_OUT_OF_MEMORY(error);
    gvn_status status = read_files(context, &reading, error);
    gvn_names_close(&reading.ids);
    gvn_graph_release(reading.graph);
    gvn_arena_release(&reading.scratch);
    if (status == GVN_OK)
        *data = &reading.owned->data;
    else
        gvn_gnn_data_release(&reading.owned->data);
    return status;
}

void gvn_gnn_data_release(gvn_gnn_data *data) {
    gvn_owned_data *owned = (gvn_owned_data *)data;
    if (!owned)
        return;
    gvn_arena_release(&owned->arena);
    gvn_free(owned->dense);
    gvn_csr_release(&owned->sparse);
    gvn_free(owned);
}
