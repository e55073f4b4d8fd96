/* gvn_personalization_read: rows of an id, and perhaps a weight. */
#include "base/array.h"
#include "base/memory.h"
#include "src/io/edge_heading.h"
#include "src/io/edge_rows.h"
#include "src/io/number_text.h"
#include "src/io/reader.h"

#include <gravane/analytics.h>

#include <float.h>
#include <string.h>

#define MOST_HEADINGS 9 /* Titles, and a header. */

/* What a line was taken for, which is in doubt if it starts with an id that the graph has. */
typedef enum doubt {
    NO_DOUBT,
    TITLE,
    HEADER,
    COMMENT
} doubt;

typedef struct named_weight {
    double weight;
    int64_t line; /* The id's first row; 0 if it has none. */
    doubt doubt;
    int64_t doubt_line;
    bool found;
} named_weight;

typedef struct listing {
    gvn_source source;
    gvn_edge_sample sample;
    const char *header;   /* The line that names the columns, until it has gone by. */
    bool may_have_header; /* For ids alone. */
    bool has_weights, in_body;
    int id_column, weight_column, width;
    int64_t rows;
    gvn_names names;
    named_weight *entries;
    size_t capacity;
    gvn_arena arena;
} listing;

static gvn_status add(listing *self, gvn_span id, named_weight entry, gvn_error *error) {
    const int32_t known = self->names.count;
    if (id.begin < id.end && memchr(id.begin, '"', gvn_span_length(id))) {
        const char *plain = gvn_field_copy(id, &self->arena);
        if (!plain)
            return GVN_OUT_OF_MEMORY(error);
        id = gvn_span_of(plain);
    }
    const gvn_name name = gvn_name_of(&self->names, id, 0);
    int32_t index;
    GVN_TRY(gvn_names_add(&self->names, &name, &index, error));
    if (!gvn_reserve(&self->entries, &self->capacity, (size_t)known + 1, sizeof entry))
        return GVN_OUT_OF_MEMORY(error);
    named_weight *sum = &self->entries[index];
    if (index == known)
        *sum = (named_weight){0};
    sum->weight += entry.weight;
    sum->line = sum->line ? sum->line : entry.line;
    /* A header that is also a later row's id is no longer in doubt. */
    if (entry.doubt || sum->doubt == HEADER) {
        sum->doubt = entry.doubt;
        sum->doubt_line = entry.doubt_line;
    }
    return GVN_OK;
}

/* The column of a row that has a usual name for ids, or -1. */
static int find_id_name(const gvn_edge_sample *sample, int row) {
    static const char *const names[] = {"id", "node", "vertex"};
    int column = -1;
    for (size_t name = 0; name < GVN_COUNT_OF(names) && column < 0; name++)
        column = gvn_edge_sample_find(sample, row, gvn_span_of(names[name]));
    return column;
}

static bool has_numbers(const gvn_edge_sample *sample, int row) {
    for (int column = GVN_MIN(gvn_edge_sample_width(sample, row), 64); column-- > 0;)
        if (gvn_edge_sample_is_number(sample, row, column))
            return true;
    return false;
}

/* Takes a row for the header if it names the ids or the weights, or is above an index. */
static bool choose_by_header(listing *self, int row) {
    const gvn_edge_sample *sample = &self->sample;
    const int width = gvn_edge_sample_width(sample, row);
    const bool has_index = gvn_edge_sample_has_index(sample, row);
    int id = find_id_name(sample, row), others[2];
    int weight = gvn_edge_sample_find(sample, row, gvn_span_of("weight"));
    if (width < 2 || (!has_index && ((id < 0 && weight < 0) || has_numbers(sample, row))))
        return false;
    /* Between blanks, the words may be a title, or one id. */
    if (sample->separator == ' ' && (row + 1 == sample->count || !has_numbers(sample, row + 1) ||
                                     width != gvn_edge_sample_width(sample, row + 1)))
        return false;
    gvn_edge_sample_first_ids(sample, row, others);
    id = id >= 0 ? id : others[others[0] == weight];
    const int other = others[others[0] == id];
    const bool is_index = gvn_span_length(gvn_edge_sample_field(sample, row, other)) == 0;
    if (weight < 0 && (others[1] + 1 < width || is_index) && width > 2)
        return false;
    const int shift = gvn_edge_sample_has_row_names(sample, row);
    self->has_weights = weight >= 0 || !is_index;
    self->id_column = id + shift;
    self->weight_column = (weight >= 0 ? weight : other) + shift;
    self->width = width + shift;
    self->header = sample->rows[row].begin;
    return true;
}

/* The id and the weight come first, unless a header says otherwise. */
static void choose_columns(listing *self) {
    gvn_edge_sample *sample = &self->sample;
    self->weight_column = 1;
    self->width = 2;
    for (int row = 0; row < sample->count; row++) {
        if (!self->has_weights && row < MOST_HEADINGS && choose_by_header(self, row))
            return;
        self->has_weights |= gvn_edge_sample_is_number(sample, row, 1);
    }
    self->has_weights |= sample->fields > 1 && sample->separator != ' ';
    if (self->has_weights)
        return;
    /* Without weights a line is one id, whatever spaces it has. */
    sample->separator = ',';
    self->width = 1;
    bool above_numbers = sample->count > 1;
    for (int row = 0; row < sample->count; row++)
        above_numbers &= has_numbers(sample, row) == (row > 0);
    self->may_have_header = above_numbers || (sample->count > 1 && find_id_name(sample, 0) == 0);
}

static gvn_status read_row(listing *self, gvn_span line, gvn_error *error) {
    const char separator = self->sample.separator;
    gvn_row row = gvn_edge_row(line, separator, separator == ' ');
    gvn_span id = gvn_span_of(""), field = id, next;
    int count = 0;
    for (; count <= self->width && gvn_take_field(&row, &next); count++) {
        id = count == self->id_column ? next : id;
        field = count == self->weight_column ? gvn_span_trim(gvn_line_without_remark(next)) : field;
    }
    named_weight entry = {.weight = 1, .line = self->source.line};
    const bool faulty = count > self->width || id.begin == id.end ||
                        (self->has_weights && !gvn_field_number(field, separator, &entry.weight));
    const bool is_heading =
        !self->in_body && !gvn_field_number(id, separator, &(double){0}) &&
        (faulty ? self->rows < MOST_HEADINGS : self->may_have_header && self->rows == 0);
    self->rows++;
    self->in_body = !is_heading;
    if (is_heading)
        entry = (named_weight){.doubt = faulty ? TITLE : HEADER, .doubt_line = self->source.line};
    else if (faulty)
        return GVN_FAIL_HERE(error, &self->source, "expected %s, and found '%.*s'",
                             self->has_weights ? "an id and a finite weight" : "an id alone",
                             GVN_EXCERPT(line));
    if (entry.weight < 0)
        return GVN_FAIL_HERE(error, &self->source, "the weight %.*s is negative",
                             GVN_EXCERPT(field));
    return id.begin < id.end ? add(self, id, entry, error) : GVN_OK;
}

/* Finds the next line with data. On the way, it notes comments that could be rows, as "#tea,2". */
static gvn_status next_row(listing *self, gvn_span *line, gvn_error *error) {
    for (;;) {
        GVN_TRY(gvn_source_line(&self->source, line, error));
        if (!line->begin || gvn_line_has_data(*line))
            return GVN_OK;
        if (gvn_is_false_comment(*line, gvn_line_separator(*line)))
            return GVN_FAIL_HERE(error, &self->source, "'%.*s' may be a row or a comment",
                                 GVN_EXCERPT(*line));
        const gvn_span id = gvn_commented_id(*line);
        if (id.begin < id.end)
            GVN_TRY(add(self, id, (named_weight){.doubt = COMMENT, .doubt_line = self->source.line},
                        error));
    }
}

static gvn_status read_rows(listing *self, const char *path, gvn_error *error) {
    gvn_span line;
    GVN_TRY(gvn_source_open(&self->source, path, error));
    GVN_TRY(gvn_names_open(&self->names, NULL, error));
    GVN_TRY(next_row(self, &line, error));
    if (!line.begin)
        return GVN_OK;
    gvn_edge_sample_take(&self->sample, (gvn_span){line.begin, self->source.chunk.end});
    choose_columns(self);
    while (line.begin) {
        if (line.begin == self->header) {
            self->header = NULL;
            self->rows = MOST_HEADINGS;
        } else {
            GVN_TRY(read_row(self, line, error));
        }
        GVN_TRY(next_row(self, &line, error));
    }
    return GVN_OK;
}

/* The file's ids are the ones in a table, since they are far fewer than the graph's. */
static double join(const listing *self, const gvn_graph *graph, const gvn_array *weights) {
    double total = 0;
    for (int32_t vertex = 0; vertex < graph->rows.vertex_count; vertex++) {
        char digits[GVN_NUMBER_BYTES];
        const char *id = gvn_graph_id(graph, vertex);
        const gvn_span text =
            id ? gvn_span_of(id) : (gvn_span){digits, gvn_integer_write(digits, vertex)};
        const gvn_name name = gvn_name_of(&self->names, text, 0);
        const int32_t index = gvn_names_find(&self->names, &name);
        gvn_array_set(weights, vertex * weights->strides[0],
                      index < 0 ? 0 : self->entries[index].weight);
        if (index < 0)
            continue;
        self->entries[index].found = true;
        total += self->entries[index].weight;
    }
    return total;
}

static gvn_status check_entries(const listing *self, double total, double most, gvn_error *error) {
    const char *path = self->source.path;
    for (int32_t index = 0; index < self->names.count; index++) {
        const named_weight *entry = &self->entries[index];
        const gvn_span id = gvn_span_of(self->names.ids.text + self->names.ids.offsets[index]);
        if (entry->found && entry->doubt == TITLE)
            return GVN_FAIL_AT(error, path, entry->doubt_line,
                               "expected '%.*s' and a finite weight", GVN_EXCERPT(id));
        if (entry->found && entry->doubt)
            return GVN_FAIL_AT(
                error, path, entry->doubt_line, "'%.*s' may be a vertex or a %s", GVN_EXCERPT(id),
                entry->doubt == HEADER ? "header: write the rows as id,weight"
                                       : "comment: quote the id, or put a space after the # or %");
        if (!entry->found && entry->line)
            return GVN_FAIL_AT(error, path, entry->line, "the graph has no vertex '%.*s'",
                               GVN_EXCERPT(id));
        if (entry->found && entry->weight > most)
            return GVN_FAIL_AT(error, path, entry->line, "the weight of '%.*s' is too large",
                               GVN_EXCERPT(id));
    }
    if (total == 0 && !self->in_body)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "%s has no rows of id,weight", path);
    if (total == 0)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "%s: the personalization sums to zero", path);
    return GVN_OK;
}

gvn_status gvn_personalization_read(const char *path, const gvn_graph *graph,
                                    const gvn_array *weights, gvn_error *error) {
    if (!path || !graph)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the path or the graph is missing");
    const int64_t count = graph->rows.vertex_count;
    GVN_TRY(
        gvn_array_require(weights, "the weights", 1, &count, GVN_HOST_OUTPUT | GVN_REALS, error));
    listing self = {0};
    gvn_status status = read_rows(&self, path, error);
    if (status == GVN_OK)
        status = check_entries(&self, join(&self, graph, weights),
                               weights->type == GVN_FLOAT32 ? FLT_MAX : DBL_MAX, error);
    gvn_source_close(&self.source);
    gvn_names_close(&self.names);
    gvn_free(self.entries);
    gvn_arena_release(&self.arena);
    return status;
}
