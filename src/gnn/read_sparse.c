/* Features in Matrix Market, which unlike a graph's weights may be negative. */
#include "src/gnn/reading.h"

#include "src/io/graph_formats.h"

/* Drops the zeros, and gives a pattern its ones. */
static bool settle_values(gvn_edge_list *list) {
    if (!list->weighted && !(list->weights = gvn_allocate((size_t)list->count, sizeof(float))))
        return false;
    int64_t kept = 0;
    for (int64_t entry = 0; entry < list->count; entry++) {
        list->sources[kept] = list->sources[entry];
        list->targets[kept] = list->targets[entry];
        list->weights[kept] = list->weighted ? list->weights[entry] : 1;
        kept += list->weights[kept] != 0;
    }
    list->count = kept;
    list->weighted = true;
    return true;
}

static gvn_status read_rows(gvn_data_reading *reading, gvn_source *source, gvn_matrix_file *file,
                            gvn_error *error) {
    const int64_t *extents = file->layout.extents;
    if (file->lacks_real_values)
        return GVN_FAIL(error, GVN_ERROR_INPUT,
                        "%s: features need a real matrix that is general or symmetric",
                        source->path);
    if ((GVN_MAX(extents[0], extents[1]) - (1 << 20)) / 64 > file->entries)
        return GVN_FAIL_HERE(error, source,
                             "the header claims %" PRId64 " x %" PRId64 " for only %" PRId64
                             " entries",
                             extents[0], extents[1], file->entries);
    file->layout.signed_weights = true;
    GVN_TRY(gvn_matrix_file_read(source, file->has_real_values, reading->threads, file, error));
    if (!settle_values(&file->list))
        return GVN_OUT_OF_MEMORY(error);
    return gvn_csr_from_edges(&file->list, (int32_t)extents[0], reading->threads,
                              &reading->owned->sparse, error);
}

gvn_status gvn_sparse_features_read(gvn_data_reading *reading, gvn_source *source, gvn_span banner,
                                    gvn_error *error) {
    gvn_matrix_file file = {0};
    GVN_TRY(gvn_matrix_file_open(source, banner, &file, error));
    const gvn_status status = read_rows(reading, source, &file, error);
    gvn_edge_list_release(&file.list);
    GVN_TRY(status);
    const gvn_csr *rows = &reading->owned->sparse;
    gvn_gnn_data *data = &reading->owned->data;
    reading->items = file.layout.extents[0];
    data->features = gvn_vector(rows->weights, GVN_FLOAT32, gvn_csr_entries(rows));
    data->feature_columns = gvn_vector(rows->neighbours, GVN_INT32, gvn_csr_entries(rows));
    data->feature_offsets = gvn_vector(rows->offsets, GVN_INT64, reading->items + 1);
    data->feature_count = file.layout.extents[1];
    return GVN_OK;
}
