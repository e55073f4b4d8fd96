/* A Matrix Market file as a graph: entry (i, j) is an edge from i to j. */
#include "src/io/graph_formats.h"

static gvn_status read_graph(const gvn_graph_reading *reading, gvn_matrix_file *file,
                             gvn_error *error) {
    gvn_source *source = reading->source;
    gvn_graph *graph = reading->graph;
    gvn_edge_list *list = &file->list;
    const int64_t *extents = file->layout.extents;
    const int64_t rows = extents[0], columns = reading->options.bipartite ? extents[1] : 0;
    const bool weighted = reading->options.weights != GVN_WEIGHTS_NONE;
    if (weighted && file->lacks_real_values)
        return GVN_FAIL(error, GVN_ERROR_INPUT,
                        "%s: the values of a complex or skew-symmetric matrix are no weights; "
                        "--unweighted leaves them out",
                        source->path);
    if (extents[0] != extents[1] && !columns)
        return GVN_FAIL_HERE(error, source,
                             "the matrix is %" PRId64 " x %" PRId64
                             ": --bipartite keeps its rows and columns apart",
                             extents[0], extents[1]);
    GVN_TRY(gvn_claim_check(source, rows + columns, file->entries, error));
    GVN_TRY(gvn_matrix_file_read(source, weighted && file->has_real_values, reading->threads, file,
                                 error));
    for (int64_t edge = 0; columns && edge < list->count; edge++)
        list->targets[edge] += (int32_t)rows;
    graph->directed = !file->symmetric || columns;
    GVN_TRY(gvn_ids_number(&graph->ids, rows, columns, error));
    return gvn_csr_from_edges(list, (int32_t)(rows + columns), reading->threads, &graph->rows,
                              error);
}

gvn_status gvn_matrix_graph_read(const gvn_graph_reading *reading, gvn_span banner,
                                 gvn_error *error) {
    gvn_matrix_file file = {0};
    GVN_TRY(gvn_matrix_file_open(reading->source, banner, &file, error));
    const gvn_status status = read_graph(reading, &file, error);
    gvn_edge_list_release(&file.list);
    return status;
}
