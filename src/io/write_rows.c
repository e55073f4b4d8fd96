/* Rows of numbers that belong to vertices, written with the vertices' ids. */
#include "base/array.h"
#include "base/error.h"
#include "base/graph.h"
#include "base/memory.h"
#include "base/options.h"
#include "src/context/context.h"
#include "src/io/conventions.h"
#include "src/io/number_text.h"
#include "src/io/output.h"
#include "src/io/tokens.h"
#include "src/io/write_array.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

/* A block's text stays in a core's cache, and is long enough to pass by zlib's buffer. */
#define BLOCK_VALUES 49152

typedef struct writer {
    gvn_rows rows;
    gvn_file_format format;
    int64_t count, id_columns, value_columns;
    int threads;
} writer;

typedef struct block {
    char *text;
    size_t length, capacity;
} block;

void gvn_rows_init(gvn_rows *rows, size_t size) {
    gvn_options_write(rows, size, &(gvn_rows)GVN_ROWS_INIT);
}

const char *gvn_csv_opening(const char *text) {
    if (!text || !*text)
        return "";
    const bool is_formula = gvn_is_formula(gvn_span_of(text));
    if (strpbrk(text, ",;\"\t\r\n") || strchr(" #%", *text) || text[strlen(text) - 1] == ' ')
        return is_formula ? "\"'" : "\"";
    return is_formula ? "'" : "";
}

static char *write_cell(char *target, const char *id) {
    const char *opening = gvn_csv_opening(id);
    target = stpcpy(target, opening);
    for (; *id; id++) {
        if (*id == '"')
            *target++ = '"';
        *target++ = *id;
    }
    if (*opening == '"')
        *target++ = '"';
    return target;
}

/* With the separator after it. False if memory ran out. */
static bool append_id(const writer *self, int64_t row, int64_t column, block *lines) {
    const gvn_array *vertices = &self->rows.vertices;
    int64_t index = row * vertices->strides[0] + column * vertices->strides[1];
    int64_t vertex = vertices->type == GVN_NONE ? row : (int64_t)gvn_array_at(vertices, index);
    const char *id = gvn_graph_id(self->rows.graph, vertex);
    size_t length = id ? strlen(id) : 0;
    if (!gvn_reserve(&lines->text, &lines->capacity, lines->length + 2 * length + GVN_NUMBER_BYTES,
                     1))
        return false;
    char *at = lines->text + lines->length;
    if (!id)
        at = gvn_integer_write(at, vertex);
    else if (self->format == GVN_FORMAT_CSV)
        at = write_cell(at, id);
    else
        at = stpcpy(at, id);
    *at++ = self->format == GVN_FORMAT_CSV ? ',' : ' ';
    lines->length = (size_t)(at - lines->text);
    return true;
}

static bool append_values(const writer *self, int64_t row, block *lines) {
    size_t room = gvn_size_multiply((size_t)self->value_columns, GVN_NUMBER_BYTES);
    if (!gvn_reserve(&lines->text, &lines->capacity, gvn_size_add(lines->length, room), 1))
        return false;
    const gvn_array values = self->rows.values;
    char *at = lines->text + lines->length, separator = self->format == GVN_FORMAT_CSV ? ',' : ' ';
    int decimals =
        values.type == GVN_FLOAT32 || values.type == GVN_FLOAT64 ? self->rows.decimals : 0;
    for (int64_t column = 0, columns = self->value_columns; column < columns; column++) {
        int64_t index = row * values.strides[0] + column * values.strides[1];
        at = decimals ? gvn_decimals_write(at, gvn_array_at(&values, index), decimals)
                      : gvn_element_write(at, &self->rows.values, index);
        *at++ = separator;
    }
    lines->length = (size_t)(at - lines->text);
    return true;
}

static bool fill_block(const writer *self, int64_t first, int64_t end, block *lines) {
    lines->length = 0;
    for (int64_t row = first; row < end; row++) {
        for (int64_t column = 0; column < self->id_columns; column++)
            if (!append_id(self, row, column, lines))
                return false;
        if (!append_values(self, row, lines))
            return false;
        lines->text[lines->length - 1] = '\n';
    }
    return true;
}

/* Threads make their blocks side by side, and write them in turn. */
static bool write_lines(gzFile file, const writer *self) {
    int64_t step = gvn_divide_up(BLOCK_VALUES, self->id_columns + self->value_columns);
    int64_t blocks = gvn_divide_up(self->count, step);
    int cause = 0;
#pragma omp parallel num_threads(blocks > 1 ? self->threads : 1)
    {
        block lines = {0};
        bool failed = false;
#pragma omp for ordered schedule(static, 1)
        for (int64_t index = 0; index < blocks; index++) {
            int64_t first = index * step;
            failed = failed || !fill_block(self, first, GVN_MIN(first + step, self->count), &lines);
#pragma omp ordered
            {
                if (!cause && failed)
                    cause = ENOMEM;
                if (!cause && gzfwrite(lines.text, 1, lines.length, file) != lines.length)
                    cause = errno ? errno : EIO;
                failed = cause != 0;
            }
        }
        gvn_free(lines.text);
    }
    errno = cause;
    return !cause;
}

static bool write_word2vec(gzFile file, const void *content) {
    const writer *self = content;
    return gzprintf(file, "%" PRId64 " %" PRId64 "\n", self->count, self->value_columns) > 0 &&
           write_lines(file, self);
}

static bool write_csv(gzFile file, const void *content) {
    const writer *self = content;
    bool written = gzputs(file, self->rows.header ? self->rows.header : "id") >= 0;
    for (int64_t column = 0; written && !self->rows.header && column < self->value_columns;
         column++)
        written = gzprintf(file, ",x%" PRId64, column) > 0;
    return written && gzputc(file, '\n') >= 0 && write_lines(file, self);
}

static bool write_values(gzFile file, const void *content) {
    return gvn_npy_write(file, &((const writer *)content)->rows.values);
}

static bool write_ids(gzFile file, const void *content) {
    writer ids = *(const writer *)content;
    ids.value_columns = 0;
    return write_lines(file, &ids);
}

gvn_status gvn_output_check_ids(const gvn_output *output, const gvn_graph *graph,
                                gvn_error *error) {
    if (!output || !graph)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the output or the graph is missing");
    if (output->format != GVN_FORMAT_WORD2VEC || !graph->ids.offsets)
        return GVN_OK;
    for (int32_t vertex = 0; vertex < graph->rows.vertex_count; vertex++) {
        const char *id = gvn_graph_id(graph, vertex);
        if (strpbrk(id, " \t\v\f"))
            return GVN_FAIL(error, GVN_ERROR_INPUT,
                            "the id '%.*s' has a space, which the word2vec text of %s cannot "
                            "hold: write .npy or .csv instead",
                            GVN_EXCERPT(gvn_span_of(id)), output->path.characters);
    }
    return GVN_OK;
}

static gvn_status check_vertices(const writer *self, gvn_error *error) {
    const gvn_array *vertices = &self->rows.vertices;
    for (int64_t row = 0; row < self->count; row++)
        for (int64_t column = 0; column < self->id_columns; column++) {
            double vertex =
                gvn_array_at(vertices, row * vertices->strides[0] + column * vertices->strides[1]);
            if (!(vertex >= 0 && vertex < self->rows.graph->rows.vertex_count) ||
                vertex != (int32_t)vertex)
                return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                                "row %" PRId64 " names a vertex that the graph does not have", row);
        }
    return GVN_OK;
}

static gvn_status check_rows(writer *self, gvn_error *error) {
    const gvn_rows *rows = &self->rows;
    int64_t shape[] = {rows->graph->rows.vertex_count, GVN_ANY_EXTENT};
    bool listed = rows->vertices.type != GVN_NONE;
    if (listed) {
        shape[0] = GVN_ANY_EXTENT;
        GVN_TRY(gvn_host_array_check(&rows->vertices, "vertices", 2, shape, error));
        shape[0] = rows->vertices.shape[0];
    }
    GVN_TRY(gvn_host_array_check(&rows->values, "values", 2, shape, error));
    self->count = shape[0];
    self->id_columns = listed ? rows->vertices.shape[1] : 1;
    self->value_columns = rows->values.shape[1];
    if (self->id_columns != 1 &&
        (self->id_columns == 0 || self->format != GVN_FORMAT_CSV || !rows->header))
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "a row needs an id, and only a .csv with a header takes more than one");
    if (rows->decimals < 0 || rows->decimals > GVN_MOST_DECIMALS)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "decimals is %d, and must be from 0 to %d",
                        rows->decimals, GVN_MOST_DECIMALS);
    return listed ? check_vertices(self, error) : GVN_OK;
}

gvn_status gvn_output_write_rows(gvn_context *context, gvn_output *output, const gvn_rows *rows,
                                 gvn_error *error) {
    writer self = {.rows = GVN_ROWS_INIT};
    GVN_TRY(gvn_options_read(&self.rows, rows, error));
    GVN_TRY(gvn_output_check_ids(output, self.rows.graph, error));
    self.format = output->format;
    GVN_TRY(check_rows(&self, error));
    GVN_TRY(gvn_context_threads(context, &self.threads, error));
    if (output->ids) {
        output->coming_bytes = gvn_elements_bytes(&self.rows.values);
        return gvn_output_fill(output, write_values, write_ids, &self, error);
    }
    if (self.format != GVN_FORMAT_CSV && self.format != GVN_FORMAT_WORD2VEC)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "%s was not opened for rows",
                        output->path.characters);
    return gvn_output_fill(output, self.format == GVN_FORMAT_CSV ? write_csv : write_word2vec, NULL,
                           &self, error);
}
