#include "src/io/reader.h"

#include "base/options.h"

#include <limits.h>
#include <string.h>

void gvn_reader_options_init(gvn_reader_options *options, size_t size) {
    gvn_options_write(options, size, &(gvn_reader_options)GVN_READER_OPTIONS_INIT);
}

static gvn_status open_file(gvn_reader *reader, const char *path, gvn_table_hints hints,
                            gvn_error *error) {
    static const char *const no_names[] = {NULL};
    char *copy;
    if (!GVN_NEW(&reader->arena, copy, strlen(path) + 1))
        return GVN_OUT_OF_MEMORY(error);
    reader->path = memcpy(copy, path, strlen(path) + 1);
    reader->info.left_out = no_names;
    reader->is_text = !gvn_span_ends_with(gvn_span_of(path), ".npy");
    return reader->is_text ? gvn_text_table_open(reader, hints, error)
                           : gvn_npy_open(reader, error);
}

gvn_status gvn_reader_open_as(const char *path, gvn_table_hints hints, gvn_reader **reader,
                              gvn_error *error) {
    gvn_reader *fresh = gvn_allocate(1, sizeof *fresh);
    if (!fresh)
        return GVN_OUT_OF_MEMORY(error);
    fresh->threads = 1;
    gvn_status status = open_file(fresh, path, hints, error);
    if (status == GVN_OK)
        *reader = fresh;
    else
        gvn_reader_close(fresh);
    return status;
}

gvn_status gvn_reader_open(const char *path, const gvn_reader_options *options, gvn_reader **reader,
                           gvn_error *error) {
    if (reader)
        *reader = NULL;
    if (!path || !reader)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "the path or the place for the reader is missing");
    gvn_reader_options chosen = GVN_READER_OPTIONS_INIT;
    GVN_TRY(gvn_options_read(&chosen, options, error));
    if (chosen.threads < 0)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "threads must not be negative");
    GVN_TRY(
        gvn_reader_open_as(path, (gvn_table_hints){.first_row = chosen.first_row}, reader, error));
    (*reader)->threads = (int)GVN_MIN(chosen.threads, INT_MAX);
    return GVN_OK;
}

const gvn_reader_info *gvn_reader_describe(const gvn_reader *reader) {
    return reader ? &reader->info : NULL;
}

gvn_status gvn_reader_next(gvn_reader *reader, int64_t count, gvn_array *piece, gvn_error *error) {
    if (!reader || !piece || count < 1)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "reading needs a reader, a positive count and a place for the piece");
    reader->piece = (gvn_array){0};
    GVN_TRY((reader->is_text ? gvn_text_table_next : gvn_npy_next)(reader, count, piece, error));
    reader->piece = *piece;
    return GVN_OK;
}

void gvn_reader_close(gvn_reader *reader) {
    if (!reader)
        return;
    gvn_npy_close(reader);
    gvn_sheet_close(&reader->table.sheet);
    gvn_free(reader->values);
    gvn_arena_release(&reader->arena);
    gvn_free(reader);
}

static gvn_status report_names(gvn_span line, char separator, gvn_name_callback *found, void *data,
                               gvn_arena *arena, gvn_error *error) {
    gvn_row row = gvn_row_of(line, separator);
    for (gvn_span field; gvn_take_field(&row, &field);) {
        const char *name = gvn_field_copy(field, arena);
        if (!name)
            return GVN_OUT_OF_MEMORY(error);
        found(data, name);
    }
    return GVN_OK;
}

static gvn_status read_names(gvn_source *source, gvn_name_callback *found, void *data,
                             gvn_arena *arena, gvn_error *error) {
    gvn_span line;
    GVN_TRY(gvn_source_data_line(source, &line, error));
    size_t length = gvn_span_length(line);
    char *copy;
    if (!GVN_NEW(arena, copy, length + 1))
        return GVN_OUT_OF_MEMORY(error);
    if (!line.begin)
        return GVN_OK;
    gvn_span first = {memcpy(copy, line.begin, length), copy + length};
    GVN_TRY(gvn_source_data_line(source, &line, error));

    GVN_TRY(report_names(first, line.begin ? GVN_WHOLE_LINE : gvn_line_separator(first), found,
                         data, arena, error));
    while (line.begin) {
        GVN_TRY(report_names(line, GVN_WHOLE_LINE, found, data, arena, error));
        GVN_TRY(gvn_source_data_line(source, &line, error));
    }
    return GVN_OK;
}

gvn_status gvn_names_read(const char *path, gvn_name_callback *found, void *data,
                          gvn_error *error) {
    if (!path || !found)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the path or the callback is missing");
    gvn_source source;
    gvn_arena arena = {0};
    gvn_status status = gvn_source_open(&source, path, error);
    if (status == GVN_OK)
        status = read_names(&source, found, data, &arena, error);
    gvn_source_close(&source);
    gvn_arena_release(&arena);
    return status;
}
