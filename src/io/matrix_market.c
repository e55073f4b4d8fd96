/* Matrix Market's coordinate format: entry (i, j) is an edge from i to j. */
#include "base/memory.h"
#include "src/io/edge_rows.h"
#include "src/io/graph_formats.h"

typedef struct matrix {
    gvn_edge_layout layout;
    bool symmetric;
    int64_t entries;
} matrix;

bool gvn_is_matrix_market(gvn_span banner) {
    gvn_row row = gvn_row_of(banner, ' ');
    gvn_span word;
    return gvn_take_field(&row, &word) &&
           (gvn_span_is(word, "%%MatrixMarket") || gvn_span_is(word, "%MatrixMarket"));
}

static gvn_status read_banner(const gvn_graph_reading *reading, gvn_span banner, matrix *self,
                              gvn_error *error) {
    gvn_row row = gvn_row_of(banner, ' ');
    gvn_span words[5];
    for (int word = 0; word < 5; word++)
        if (!gvn_take_field(&row, &words[word]))
            words[word] = gvn_span_of("");
    gvn_span field = words[3], symmetry = words[4];
    bool pattern = gvn_span_is(field, "pattern"), pairs = gvn_span_is(field, "complex");
    bool real = gvn_span_is(field, "real") || gvn_span_is(field, "double") ||
                gvn_span_is(field, "integer") || gvn_span_is(field, "unsigned-integer");
    bool skew = gvn_span_is(symmetry, "skew-symmetric");
    self->symmetric =
        skew || gvn_span_is(symmetry, "symmetric") || gvn_span_is(symmetry, "hermitian");
    if (!gvn_span_is(words[1], "matrix") || !gvn_span_is(words[2], "coordinate") ||
        !(pattern || pairs || real) || !(self->symmetric || gvn_span_is(symmetry, "general")))
        return GVN_FAIL_HERE(error, reading->source,
                             "a graph needs a banner such as '%%%%MatrixMarket matrix coordinate "
                             "real general', not '%.*s'",
                             GVN_EXCERPT(banner));
    bool weighted = !pattern && reading->options.weights != GVN_WEIGHTS_NONE;
    if (weighted && (pairs || skew))
        return GVN_FAIL_HERE(
            error, reading->source,
            "the values of a %s matrix are no weights; --unweighted leaves them out",
            pairs ? "complex" : "skew-symmetric");
    int fields = pattern ? 2 : 3 + pairs;
    self->layout = (gvn_edge_layout){.remarks = true,
                                     .columns = {0, 1, weighted ? 2 : -1},
                                     .fewest_fields = fields,
                                     .most_fields = fields,
                                     .advice = ""};
    return GVN_OK;
}

static gvn_status read_sizes(const gvn_graph_reading *reading, matrix *self, gvn_error *error) {
    gvn_source *source = reading->source;
    gvn_span line, field;
    GVN_TRY(gvn_source_data_line(source, &line, error));
    line = gvn_line_without_remark(line.begin ? line : gvn_span_of(""));
    self->layout.separator = gvn_line_separator(line);
    gvn_row row = gvn_row_of(line, self->layout.separator);
    int64_t *extents = self->layout.extents, *sizes[] = {&extents[0], &extents[1], &self->entries};
    for (int size = 0; size < 3; size++)
        if (!gvn_take_field(&row, &field) || !gvn_field_integer(field, ' ', sizes[size]) ||
            *sizes[size] < (size < 2) || *sizes[size] > INT64_MAX / 2)
            return GVN_FAIL_HERE(error, source,
                                 "expected the numbers of rows, columns and entries");
    bool bipartite = reading->options.bipartite;
    if (extents[0] != extents[1] && (!bipartite || self->symmetric))
        return GVN_FAIL_HERE(error, source, "the matrix is %" PRId64 " x %" PRId64 "%s", extents[0],
                             extents[1],
                             self->symmetric ? ", and so cannot be symmetric"
                                             : ": --bipartite keeps its rows and columns apart");
    return gvn_claim_check(source, extents[0] + (bipartite ? extents[1] : 0), self->entries, error);
}

static gvn_status read_entries(const gvn_graph_reading *reading, const matrix *self,
                               gvn_edge_list *list, gvn_error *error) {
    gvn_graph *graph = reading->graph;
    GVN_TRY(
        gvn_edge_rows_read(reading->source, &self->layout, NULL, reading->threads, list, error));
    if (list->count != self->entries)
        return GVN_FAIL_HERE(error, reading->source,
                             "the file %s: it declares %" PRId64 " entries, and has %" PRId64,
                             list->count < self->entries ? "is truncated" : "is too long",
                             self->entries, list->count);
    if (self->symmetric)
        GVN_TRY(gvn_edge_list_mirror(list, error));
    int64_t rows = self->layout.extents[0];
    int64_t columns = reading->options.bipartite ? self->layout.extents[1] : 0;
    for (int64_t edge = 0; columns && edge < list->count; edge++)
        list->targets[edge] += (int32_t)rows;
    graph->directed = !self->symmetric || columns;
    GVN_TRY(gvn_ids_number(&graph->ids, rows, columns, error));
    return gvn_csr_from_edges(list, (int32_t)(rows + columns), reading->threads, &graph->rows,
                              error);
}

gvn_status gvn_matrix_market_read(const gvn_graph_reading *reading, gvn_span banner,
                                  gvn_error *error) {
    matrix self = {0};
    GVN_TRY(read_banner(reading, banner, &self, error));
    GVN_TRY(read_sizes(reading, &self, error));
    gvn_edge_list list = {0};
    gvn_status status = read_entries(reading, &self, &list, error);
    gvn_edge_list_release(&list);
    return status;
}
