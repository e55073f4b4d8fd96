/* Dense features from a table, and which of its columns holds the ids. */
#include "src/gnn/reading.h"

#include "base/array.h"
#include "base/number.h"
#include "src/io/conventions.h"
#include "src/io/graph_formats.h"
#include "src/io/reader.h"
#include "src/io/tags.h"

#include <float.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MOST_CANDIDATES = 4
};

/* A column that may hold the ids. */
typedef struct candidate {
    int64_t column;
    bool certain;
    const char **cells;
    size_t capacity;
} candidate;

typedef struct table {
    gvn_data_reading *reading;
    gvn_reader *reader;
    candidate candidates[MOST_CANDIDATES]; /* The likeliest first. */
    int candidate_count;
    int64_t *lines;
    size_t line_capacity, value_capacity;
    bool top_is_header; /* What was read as the first row, so that the file must be read anew. */
} table;

static void consider(table *self, int64_t column, bool certain) {
    for (int i = 0; i < self->candidate_count; i++)
        if (self->candidates[i].column == column)
            return;
    if (self->candidate_count < MOST_CANDIDATES && column < self->reader->table.width)
        self->candidates[self->candidate_count++] = (candidate){column, certain, NULL, 0};
}

static gvn_status find_candidates(table *self, gvn_error *error) {
    const gvn_text_table *text = &self->reader->table;
    const char *wanted = self->reading->files.id;
    gvn_span given = gvn_span_of(wanted ? wanted : "");
    int64_t number = 0;
    if (gvn_span_is(given, "none"))
        return GVN_OK;
    if (gvn_integer_read(given.begin, given.end, &number) != given.end)
        number = 0;
    for (int64_t column = 0; column < text->width && !self->candidate_count; column++) {
        gvn_span name = gvn_span_of(text->columns[column].name);
        if (number ? column + 1 == number
                   : (wanted ? gvn_span_matches(name, given)
                             : gvn_span_among(name, gvn_node_id_headings)))
            consider(self, column, true);
    }
    if (wanted && !self->candidate_count)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "%s has no column '%s'", self->reader->path,
                        wanted);
    if (self->candidate_count)
        return GVN_OK;
    int64_t first = 0;
    while (first + 1 < text->width && text->columns[first].row_numbers)
        first++;
    consider(self, first, false);
    for (int64_t column = 0; column < text->width; column++)
        if (!text->columns[column].numeric && !text->columns[column].row_numbers)
            consider(self, column, false);
    consider(self, 0, false);
    return GVN_OK;
}

static bool keep_cell(table *self, candidate *each, gvn_span line) {
    int64_t row = self->reading->items;
    const char separator = self->reader->table.separator;
    gvn_span field = gvn_row_field(gvn_row_of(line, separator), (int)each->column);
    char room[GVN_NUMBER_BYTES];
    field = gvn_whole_if_saved_by_numpy(separator == ',' ? gvn_unguarded(field) : field, room);
    if (!gvn_reserve((void *)&each->cells, &each->capacity, (size_t)row + 1, sizeof *each->cells))
        return false;
    each->cells[row] = gvn_field_copy(field, &self->reading->scratch);
    return each->cells[row];
}

static gvn_status keep_row(table *self, gvn_table_line line, const double *values,
                           gvn_error *error) {
    gvn_data_reading *reading = self->reading;
    int64_t row = reading->items, width = self->reader->info.shape[1];
    if (!gvn_reserve(&self->lines, &self->line_capacity, (size_t)row + 1, sizeof(int64_t)) ||
        !gvn_reserve(&reading->owned->dense, &self->value_capacity, (size_t)((row + 1) * width),
                     sizeof(float)))
        return GVN_OUT_OF_MEMORY(error);
    for (int i = 0; i < self->candidate_count; i++)
        if (!keep_cell(self, &self->candidates[i], line.text))
            return GVN_OUT_OF_MEMORY(error);
    for (int64_t column = 0; column < width; column++) {
        if (fabs(values[column]) > FLT_MAX)
            return GVN_FAIL_AT(error, self->reader->path, line.number,
                               "a number is beyond the range of float32");
        reading->owned->dense[row * width + column] = (float)values[column];
    }
    self->lines[reading->items++] = line.number;
    return GVN_OK;
}

/* Ids are nearly all distinct and name most of the edges' nodes; what is amiss is then an error. */
static gvn_status judge(const table *self, const candidate *each, bool *ids, gvn_error *error) {
    const gvn_data_reading *reading = self->reading;
    int64_t vertices = gvn_graph_vertex_count(reading->graph), named = 0;
    /* R counts its rows from 1, even where the edges count them from 0. */
    const bool is_index = self->reader->table.columns[each->column].row_numbers;
    bool lacks_zero = false;
    gvn_names cells;
    gvn_status status = gvn_names_open(&cells, NULL, error);
    for (int64_t row = 0; status == GVN_OK && row < reading->items; row++) {
        gvn_name name = gvn_name_of(&cells, gvn_span_of(each->cells[row]), 0);
        status = gvn_names_add(&cells, &name, &(int32_t){0}, error);
    }
    for (int64_t vertex = 0; status == GVN_OK && vertex < vertices; vertex++) {
        char room[24];
        const gvn_span id = gvn_vertex_id(reading->graph, vertex, room);
        const bool found = gvn_key_of((gvn_keys){&cells, cells.count}, id) >= 0;
        named += found;
        lacks_zero |= !found && gvn_span_is(id, "0");
    }
    *ids = !(is_index && lacks_zero && reading->items > 0 && strcmp(each->cells[0], "1") == 0) &&
           2 * named > vertices && 10 * (int64_t)cells.count >= 9 * reading->items;
    gvn_names_close(&cells);
    return status;
}

/* Leaves `*ids` alone if no column holds them. */
static gvn_status find_ids(const table *self, const candidate **ids, gvn_error *error) {
    for (int i = 0; i < self->candidate_count && !*ids; i++) {
        bool found = self->candidates[i].certain;
        if (!found && self->reader->table.width > 1)
            GVN_TRY(judge(self, &self->candidates[i], &found, error));
        *ids = found ? &self->candidates[i] : NULL;
    }
    return GVN_OK;
}

static gvn_status name_rows(table *self, const candidate *ids, gvn_error *error) {
    for (int64_t row = 0; row < self->reading->items; row++) {
        gvn_status status = *ids->cells[row] ? gvn_item_name(self->reading, ids->cells[row], error)
                                             : GVN_FAIL(error, GVN_ERROR_INPUT, "the id is empty");
        if (status != GVN_OK) {
            gvn_error_place(error, self->reader->path, self->lines[row]);
            return status;
        }
    }
    return GVN_OK;
}

/* Whether an edge names the node with this number. */
static bool is_linked(const gvn_data_reading *reading, int64_t number) {
    for (int64_t vertex = 0; vertex < gvn_graph_vertex_count(reading->graph); vertex++) {
        char room[24];
        const gvn_span id = gvn_vertex_id(reading->graph, vertex, room);
        if (gvn_key_of((gvn_keys){.count = number + 1}, id) == number)
            return true;
    }
    return false;
}

static bool top_id_recurs(const table *self, const candidate *ids) {
    for (int64_t row = 1; row < self->reading->items; row++)
        if (strcmp(ids->cells[row], ids->cells[0]) == 0)
            return true;
    return false;
}

/*
 * A first row 0,1,2... may be pandas' header. It is a row if the edges need it. A row that is spare
 * may still be a node without edges, so only an id that comes again shows it to be the header.
 */
static gvn_status judge_top_row(table *self, const candidate *ids, gvn_error *error) {
    const gvn_data_reading *reading = self->reading;
    const int64_t spare = reading->items - gvn_graph_vertex_count(reading->graph);
    bool is_needed = spare <= 0;
    if (ids) {
        self->top_is_header = top_id_recurs(self, ids);
        is_needed |= is_linked(reading, ids->column);
    } else {
        /* The nodes 1 to n of Matrix Market are the n rows, and need none for 0. */
        is_needed |= is_linked(reading, reading->items - 1) && (spare > 1 || is_linked(reading, 0));
    }
    return self->top_is_header || is_needed ? GVN_OK
                                            : gvn_text_table_refuse_top(self->reader, error);
}

static bool is_one_table(const gvn_gnn_files *files) {
    struct stat labels, features;
    return files->labels && stat(files->labels, &labels) == 0 &&
           stat(files->features, &features) == 0 && labels.st_dev == features.st_dev &&
           labels.st_ino == features.st_ino;
}

/* One table may hold the labels too, which would give the answer away. Elsewhere, y is a place. */
static bool is_answer(const gvn_gnn_files *files, const char *name) {
    return gvn_span_among(gvn_span_of(name), gvn_label_headings) &&
           (strlen(name) > 1 || is_one_table(files));
}

/* Their cells are not read, and so may be empty. */
static void leave_out_answers(table *self) {
    gvn_reader *reader = self->reader;
    for (int64_t index = 0; index < reader->table.width; index++) {
        gvn_table_column *column = &reader->table.columns[index];
        if (column->numeric && is_answer(&self->reading->files, column->name)) {
            column->numeric = false;
            reader->info.shape[1]--;
        }
    }
}

static void close_up(float *values, int64_t rows, int64_t width, const int64_t *kept,
                     int64_t count) {
    for (int64_t row = 0; count < width && row < rows; row++)
        for (int64_t column = 0; column < count; column++)
            values[row * count + column] = values[row * width + kept[column]];
}

static gvn_status keep_features(table *self, int64_t id_column, gvn_error *error) {
    const gvn_text_table *text = &self->reader->table;
    gvn_owned_data *owned = self->reading->owned;
    const char **names, **left_out;
    int64_t *kept, count = 0, numeric = 0;
    if (!GVN_NEW(&owned->arena, names, text->width) ||
        !GVN_NEW(&owned->arena, left_out, text->width + 1) ||
        !GVN_NEW(&self->reading->scratch, kept, text->width))
        return GVN_OUT_OF_MEMORY(error);
    owned->data.left_out = left_out;
    owned->data.feature_names = self->reader->info.names ? names : NULL;
    for (int64_t column = 0; column < text->width; numeric += text->columns[column++].numeric) {
        const char *name = gvn_arena_print(&owned->arena, "%s", text->columns[column].name);
        if (!name)
            return GVN_OUT_OF_MEMORY(error);
        if (column != id_column && text->columns[column].numeric) {
            names[count] = name;
            kept[count++] = numeric;
        } else if (column != id_column) {
            *left_out++ = name;
        }
    }
    if (count == 0)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "%s has no column of features", self->reader->path);
    close_up(owned->dense, self->reading->items, numeric, kept, count);
    owned->data.features = gvn_matrix(owned->dense, GVN_FLOAT32, self->reading->items, count);
    return GVN_OK;
}

static gvn_status read_text(table *self, gvn_error *error) {
    double *values;
    if (!GVN_NEW(&self->reading->scratch, values, self->reader->info.shape[1]))
        return GVN_OUT_OF_MEMORY(error);
    GVN_TRY(find_candidates(self, error));
    leave_out_answers(self);
    for (;;) {
        gvn_table_line line;
        GVN_TRY(gvn_text_table_row(self->reader, &line, values, error));
        if (!line.text.begin)
            break;
        GVN_TRY(keep_row(self, line, values, error));
    }
    const candidate *ids = NULL;
    GVN_TRY(find_ids(self, &ids, error));
    if (self->reader->table.top.is_numbered)
        GVN_TRY(judge_top_row(self, ids, error));
    if (self->top_is_header)
        return GVN_OK;
    if (ids)
        GVN_TRY(name_rows(self, ids, error));
    return keep_features(self, ids ? ids->column : -1, error);
}

static gvn_status read_array(gvn_data_reading *reading, gvn_reader *reader, gvn_error *error) {
    gvn_array all;
    if (reader->info.rank > 2)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "%s has %d axes, and features have 2", reader->path,
                        reader->info.rank);
    GVN_TRY(gvn_reader_next(reader, INT64_MAX, &all, error));
    int64_t rows = all.shape[0], width = all.rank == 2 ? all.shape[1] : 1;
    float *values = reading->owned->dense = gvn_allocate((size_t)(rows * width), sizeof(float));
    if (!values)
        return GVN_OUT_OF_MEMORY(error);
    for (int64_t row = 0; row < rows; row++)
        for (int64_t column = 0; column < width; column++) {
            double value = gvn_array_at(&all, row * all.strides[0] + column * all.strides[1]);
            if (!(fabs(value) <= FLT_MAX))
                return GVN_FAIL(error, GVN_ERROR_INPUT,
                                "%s: element [%" PRId64 ", %" PRId64 "] is not a finite float32",
                                reader->path, row, column);
            *values++ = (float)value;
        }
    reading->owned->data.features = gvn_matrix(reading->owned->dense, GVN_FLOAT32, rows, width);
    reading->items = rows;
    return GVN_OK;
}

static bool has_tags(const gvn_graph *graph) {
    for (int64_t vertex = 0; vertex < gvn_graph_vertex_count(graph); vertex++) {
        char room[24];
        if (gvn_starts_with_tag(gvn_vertex_id(graph, vertex, room)))
            return true;
    }
    return false;
}

static gvn_status read_dense(gvn_data_reading *reading, gvn_first_row first_row, gvn_error *error) {
    table self = {.reading = reading};
    const gvn_table_hints hints = {first_row, has_tags(reading->graph), .truths_are_numbers = true,
                                   .caller_judges_numbered = true};
    gvn_status status = gvn_reader_open_as(reading->files.features, hints, &self.reader, error);
    if (status == GVN_OK)
        status = self.reader->is_text ? read_text(&self, error)
                                      : read_array(reading, self.reader, error);
    if (status != GVN_OK && error && strstr(error->message, "(--header"))
        gvn_error_prefix(error, "(for this file, the option is --first-row) ");
    for (int i = 0; i < self.candidate_count; i++)
        gvn_free((void *)self.candidates[i].cells);
    gvn_free(self.lines);
    gvn_reader_close(self.reader);
    if (!self.top_is_header)
        return status;
    reading->items = 0;
    return read_dense(reading, GVN_FIRST_ROW_NAMES, error);
}

/* Leaves the data alone if the file is not Matrix Market. */
static gvn_status try_sparse(gvn_data_reading *reading, gvn_source *source, gvn_error *error) {
    gvn_span line;
    GVN_TRY(gvn_source_open(source, reading->files.features, error));
    do
        GVN_TRY(gvn_source_line(source, &line, error));
    while (line.begin && !gvn_line_has_data(line) && !gvn_is_matrix_market(line));
    if (line.begin && gvn_is_matrix_market(line))
        return gvn_sparse_features_read(reading, source, line, error);
    gvn_span path = gvn_span_of(source->path);
    if (gvn_span_ends_with(path, ".mtx") || gvn_span_ends_with(path, ".mtx.gz"))
        return GVN_FAIL(error, GVN_ERROR_INPUT, "%s lacks the banner of Matrix Market",
                        source->path);
    return GVN_OK;
}

gvn_status gvn_features_read(gvn_data_reading *reading, gvn_error *error) {
    const gvn_gnn_files *files = &reading->files;
    if (!gvn_span_ends_with(gvn_span_of(files->features), ".npy")) {
        gvn_source source;
        gvn_status status = try_sparse(reading, &source, error);
        gvn_source_close(&source);
        GVN_TRY(status);
    }
    if (reading->items == 0)
        GVN_TRY(read_dense(reading, files->first_row, error));
    if (files->id && !reading->owned->data.ids && !gvn_span_is(gvn_span_of(files->id), "none"))
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "%s is a matrix, and has no id column",
                        files->features);
    if (reading->items > INT32_MAX)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "%s has over %d rows", files->features, INT32_MAX);
    return GVN_OK;
}
