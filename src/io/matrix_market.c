/* Matrix Market, for graphs and for features. */
#include "base/memory.h"
#include "src/io/graph_formats.h"

bool gvn_is_matrix_market(gvn_span banner) {
    const gvn_span word = gvn_row_field(gvn_row_of(banner, ' '), 0);
    return gvn_span_is(word, "%%MatrixMarket") || gvn_span_is(word, "%MatrixMarket");
}

static gvn_status read_banner(const gvn_source *source, gvn_span banner, gvn_matrix_file *self,
                              gvn_error *error) {
    static const char *const reals[] = {"real", "double", "integer", "unsigned-integer", NULL};
    const gvn_row row = gvn_row_of(banner, ' ');
    const gvn_span form = gvn_row_field(row, 2), field = gvn_row_field(row, 3),
                   symmetry = gvn_row_field(row, 4);
    const bool pattern = gvn_span_is(field, "pattern"), pairs = gvn_span_is(field, "complex");
    const bool skew = gvn_span_is(symmetry, "skew-symmetric");
    self->array = gvn_span_is(form, "array") && gvn_span_among(field, reals) && !skew;
    self->symmetric =
        skew || gvn_span_is(symmetry, "symmetric") || gvn_span_is(symmetry, "hermitian");
    if (!gvn_span_is(gvn_row_field(row, 1), "matrix") ||
        !(self->array || gvn_span_is(form, "coordinate")) ||
        !(pattern || pairs || gvn_span_among(field, reals)) ||
        !(self->symmetric || gvn_span_is(symmetry, "general")))
        return GVN_FAIL_HERE(error, source,
                             "expected a banner such as '%%%%MatrixMarket matrix coordinate real "
                             "general', not '%.*s'",
                             GVN_EXCERPT(banner));
    self->lacks_real_values = !pattern && (pairs || skew);
    self->has_real_values = !pattern && !self->lacks_real_values;
    self->layout.fewest_fields = self->layout.most_fields = pattern ? 2 : 3 + pairs;
    return GVN_OK;
}

gvn_status gvn_matrix_file_open(gvn_source *source, gvn_span banner, gvn_matrix_file *file,
                                gvn_error *error) {
    gvn_span line;
    file->layout = (gvn_edge_layout){.remarks = true, .columns = {0, 1, -1}, .advice = ""};
    GVN_TRY(read_banner(source, banner, file, error));
    GVN_TRY(gvn_source_data_line(source, &line, error));
    line = gvn_line_without_remark(line.begin ? line : gvn_span_of(""));
    file->layout.separator = gvn_line_separator(line);
    const gvn_row row = gvn_row_of(line, file->layout.separator);
    int64_t *extents = file->layout.extents, *sizes[] = {&extents[0], &extents[1], &file->entries};
    for (int size = 0; size < (file->array ? 2 : 3); size++)
        if (!gvn_field_integer(gvn_row_field(row, size), ' ', sizes[size]) ||
            *sizes[size] < (size < 2) || *sizes[size] > INT64_MAX / 2)
            return GVN_FAIL_HERE(error, source, "expected the numbers of rows, columns%s",
                                 file->array ? "" : " and entries");
    GVN_TRY(gvn_claim_check(source, GVN_MAX(extents[0], extents[1]),
                            file->array ? INT64_MAX : file->entries, error));
    if (file->symmetric && extents[0] != extents[1])
        return GVN_FAIL_HERE(error, source,
                             "the matrix is %" PRId64 " x %" PRId64 ", and so cannot be symmetric",
                             extents[0], extents[1]);
    if (file->array)
        file->entries =
            file->symmetric ? extents[0] * (extents[0] + 1) / 2 : extents[0] * extents[1];
    return GVN_OK;
}

static gvn_status read_array(gvn_source *source, gvn_matrix_file *self, int64_t *found,
                             gvn_error *error) {
    gvn_edge_list *list = &self->list;
    for (int64_t row = 0, column = 0;; ++*found) {
        gvn_span line;
        float value;
        GVN_TRY(gvn_source_data_line(source, &line, error));
        if (!line.begin)
            return GVN_OK;
        if (gvn_weight_read(gvn_span_trim(gvn_line_without_remark(line)), ' ',
                            self->layout.signed_weights || !list->weighted, &value,
                            error) != GVN_OK) {
            gvn_error_place(error, source->path, source->line);
            return GVN_ERROR_INPUT;
        }
        GVN_TRY(gvn_edge_list_reserve(list, list->count + 1, error));
        list->sources[list->count] = (int32_t)row;
        list->targets[list->count] = (int32_t)column;
        if (list->weighted)
            list->weights[list->count] = value;
        list->count += value != 0;
        if (++row == self->layout.extents[0]) {
            column++;
            row = self->symmetric ? column : 0;
        }
    }
}

gvn_status gvn_matrix_file_read(gvn_source *source, bool with_values, int threads,
                                gvn_matrix_file *file, gvn_error *error) {
    int64_t found = 0;
    file->list.weighted = with_values;
    file->layout.columns[GVN_WEIGHT_COLUMN] = with_values ? 2 : -1;
    GVN_TRY(file->array
                ? read_array(source, file, &found, error)
                : gvn_edge_rows_read(source, &file->layout, NULL, threads, &file->list, error));
    found = file->array ? found : file->list.count;
    if (found != file->entries)
        return GVN_FAIL_HERE(
            error, source, "the file %s: it declares %" PRId64 " entries, and has %" PRId64,
            found < file->entries ? "is truncated" : "is too long", file->entries, found);
    return file->symmetric ? gvn_edge_list_mirror(&file->list, error) : GVN_OK;
}
