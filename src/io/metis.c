/* METIS: after a header, line i lists the neighbours of vertex i, from 1. It may be empty. */
#include "base/memory.h"
#include "src/io/edge_rows.h"
#include "src/io/graph_formats.h"

typedef struct metis {
    gvn_source *source;
    int64_t vertices, edges;
    int64_t leading; /* The size and weights of a vertex, which come before its neighbours. */
    bool has_weights, keeps_weights;
    char separator;
    gvn_csr *rows;
    int64_t entries, loops;
    size_t offset_capacity, neighbour_capacity, weight_capacity;
} metis;

static gvn_status read_header(metis *self, gvn_error *error) {
    gvn_span line, field;
    GVN_TRY(gvn_source_data_line(self->source, &line, error));
    line = gvn_line_without_remark(line.begin ? line : gvn_span_of(""));
    self->separator = gvn_line_separator(line);
    gvn_row row = gvn_row_of(line, self->separator);
    int64_t numbers[4] = {0, -1, 0, 1};
    bool valid = true;
    for (int count = 0; valid && gvn_take_field(&row, &field); count++)
        valid = count < 4 && gvn_field_integer(field, ' ', &numbers[count]) && numbers[count] >= 0;
    int64_t format = numbers[2];
    if (!valid || numbers[0] < 1 || numbers[1] < 0 || numbers[1] > INT64_MAX / 2 || format > 111 ||
        format % 10 > 1 || format / 10 % 10 > 1 || numbers[3] > INT32_MAX)
        return GVN_FAIL_HERE(error, self->source,
                             "expected a METIS header, 'vertices edges [format [constraints]]'; "
                             "--format edges reads an edge list");
    self->vertices = numbers[0];
    self->edges = numbers[1];
    self->has_weights = format % 10;
    self->leading = format / 100 + format / 10 % 10 * GVN_MAX(numbers[3], 1);
    return gvn_claim_check(self->source, self->vertices, self->edges, error);
}

static gvn_status read_neighbour(metis *self, gvn_span field, gvn_row *row, gvn_error *error) {
    gvn_csr *rows = self->rows;
    size_t count = (size_t)self->entries + 1;
    int64_t number;
    if (!gvn_field_integer(field, ' ', &number) || number < 1 || number > self->vertices)
        return GVN_FAIL_HERE(error, self->source, "'%.*s' is not a vertex from 1 to %" PRId64,
                             GVN_EXCERPT(field), self->vertices);
    if (self->has_weights && !gvn_take_field(row, &field))
        return GVN_FAIL_HERE(error, self->source, "the last neighbour has no weight");
    if (!gvn_reserve(&rows->neighbours, &self->neighbour_capacity, count, sizeof(int32_t)) ||
        (self->keeps_weights &&
         !gvn_reserve(&rows->weights, &self->weight_capacity, count, sizeof(float))))
        return GVN_OUT_OF_MEMORY(error);
    if (self->keeps_weights && gvn_weight_read(field, self->separator, false,
                                               &rows->weights[self->entries], error) != GVN_OK) {
        gvn_error_place(error, self->source->path, self->source->line);
        return GVN_ERROR_INPUT;
    }
    rows->neighbours[self->entries++] = (int32_t)(number - 1);
    self->loops += number - 1 == rows->vertex_count;
    return GVN_OK;
}

static gvn_status end_vertex(metis *self, gvn_error *error) {
    gvn_csr *rows = self->rows;
    if (!gvn_reserve(&rows->offsets, &self->offset_capacity, (size_t)rows->vertex_count + 2,
                     sizeof(int64_t)))
        return GVN_OUT_OF_MEMORY(error);
    rows->offsets[0] = 0;
    rows->offsets[++rows->vertex_count] = self->entries;
    return GVN_OK;
}

static gvn_status read_vertex(metis *self, gvn_span line, gvn_error *error) {
    gvn_row row = gvn_row_of(gvn_line_without_remark(line), self->separator);
    gvn_span field;
    for (int64_t skipped = 0; skipped < self->leading; skipped++)
        if (!gvn_take_field(&row, &field) ||
            !gvn_field_number(field, self->separator, &(double){0}))
            return GVN_FAIL_HERE(error, self->source,
                                 "the header declares %" PRId64 " numbers before the neighbours",
                                 self->leading);
    while (gvn_take_field(&row, &field))
        GVN_TRY(read_neighbour(self, field, &row, error));
    return end_vertex(self, error);
}

static gvn_status read_vertices(metis *self, gvn_error *error) {
    for (gvn_span line;;) {
        GVN_TRY(gvn_source_line(self->source, &line, error));
        if (!line.begin)
            return GVN_OK;
        line = gvn_span_trim(line);
        if (line.begin < line.end && (*line.begin == '%' || *line.begin == '#'))
            continue;
        if (self->rows->vertex_count < self->vertices)
            GVN_TRY(read_vertex(self, line, error));
        else if (gvn_line_has_data(line))
            return GVN_FAIL_HERE(error, self->source,
                                 "there are more lines than the %" PRId64 " vertices of the METIS "
                                 "header; a blank line counts, as a vertex without edges",
                                 self->vertices);
    }
}

gvn_status gvn_metis_read(const gvn_graph_reading *reading, gvn_error *error) {
    metis self = {.source = reading->source, .rows = &reading->graph->rows};
    GVN_TRY(read_header(&self, error));
    self.keeps_weights = self.has_weights && reading->options.weights != GVN_WEIGHTS_NONE;
    GVN_TRY(read_vertices(&self, error));
    if (self.entries + self.loops != 2 * self.edges && self.entries != 2 * self.edges)
        return GVN_FAIL_HERE(
            error, self.source,
            "%sthe METIS header declares %" PRId64
            " edges, each listed at both ends, and the lines list %" PRId64 " neighbours",
            self.rows->vertex_count < self.vertices ? "the file is truncated: " : "", self.edges,
            self.entries);
    /* Editors drop the empty lines of the last vertices. No edge is missing, so that is all. */
    while (self.rows->vertex_count < self.vertices)
        GVN_TRY(end_vertex(&self, error));
    if (!gvn_csr_is_symmetric(self.rows, reading->threads))
        return GVN_FAIL(error, GVN_ERROR_INPUT,
                        "%s: some edge is not listed at both of its ends with the same weight",
                        self.source->path);
    return gvn_ids_number(&reading->graph->ids, self.vertices, 0, error);
}
