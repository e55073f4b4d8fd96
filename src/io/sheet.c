#include "src/io/sheet.h"

#include "src/graph/properties.h"
#include "src/io/conventions.h"
#include "src/io/tags.h"

#include <limits.h>
#include <string.h>

#define ROOM_BYTES (1 << 16)

gvn_status gvn_sheet_open(gvn_sheet *sheet, const char *path, gvn_error *error) {
    gvn_span line;
    GVN_TRY(gvn_source_open(&sheet->source, path, error));
    GVN_TRY(gvn_source_line(&sheet->source, &line, error));
    if (line.begin) {
        gvn_source_give_back(&sheet->source, line);
        sheet->tags_are_data = gvn_tags_are_data(sheet->source.chunk);
    }
    return GVN_OK;
}

gvn_status gvn_sheet_complete(gvn_sheet *sheet, gvn_error *error) {
    const char separator = (char)(sheet->settled ? sheet->separator : GVN_ANY_SEPARATOR);
    gvn_span line = sheet->row;
    if (!gvn_leaves_quote_open(line, separator, false))
        return GVN_OK;
    sheet->joined.length = 0;
    gvn_text_add(&sheet->joined, line.begin, gvn_span_length(line));
    do {
        GVN_TRY(gvn_source_line(&sheet->source, &line, error));
        if (!line.begin)
            return GVN_FAIL_AT(error, sheet->source.path, sheet->line,
                               "a quote is opened here, and never closed");
        if (sheet->joined.length > GVN_LONGEST_RECORD)
            return GVN_FAIL_AT(error, sheet->source.path, sheet->line,
                               "the row " GVN_TOO_LONG "; is a quote left open?");
        gvn_text_add(&sheet->joined, "\n", 1);
        gvn_text_add(&sheet->joined, line.begin, gvn_span_length(line));
    } while (gvn_leaves_quote_open(line, separator, true));
    sheet->row = gvn_span_of_text(&sheet->joined);
    return sheet->joined.failed ? GVN_OUT_OF_MEMORY(error) : GVN_OK;
}

/* A lone "" is how pandas writes the empty cell of a single column. */
static bool is_row(const gvn_sheet *sheet, gvn_span line) {
    return gvn_line_is_row(line, sheet->tags_are_data) || gvn_starts_with_failure(line) ||
           gvn_span_is(line, "\"\"");
}

gvn_status gvn_sheet_take(gvn_sheet *sheet, gvn_error *error) {
    gvn_span *row = &sheet->row;
    do {
        GVN_TRY(gvn_source_line(&sheet->source, row, error));
        sheet->in_doubt = row->begin && !is_row(sheet, *row);
    } while (sheet->in_doubt && (row->begin == row->end || !strchr("#%", *row->begin)));
    if (!row->begin)
        return GVN_OK;
    sheet->line = sheet->source.line;
    return sheet->in_doubt ? GVN_OK : gvn_sheet_complete(sheet, error);
}

bool gvn_sheet_keep(gvn_sheet *sheet, gvn_arena *arena, gvn_table_line *line) {
    const size_t length = gvn_span_length(sheet->row);
    if (length > sheet->room_left) {
        sheet->room_left =
            GVN_NEW(arena, sheet->room, length + ROOM_BYTES) ? length + ROOM_BYTES : 0;
        if (!sheet->room)
            return false;
    }
    *line = (gvn_table_line){{memcpy(sheet->room, sheet->row.begin, length), sheet->room + length},
                             sheet->line};
    sheet->room += length;
    sheet->room_left -= length;
    return true;
}

/* Gives the end of what it wrote. */
static char *write_unquoted(char *target, gvn_span field) {
    for (const char *at = field.begin; at < field.end; at++) {
        *target++ = *at;
        at += *at == '"' && at + 1 < field.end && at[1] == '"';
    }
    return target;
}

gvn_span gvn_field_unquote(gvn_span field, gvn_text *room) {
    const size_t length = gvn_span_length(field);
    if (length == 0 || !memchr(field.begin, '"', length))
        return field;
    room->failed |= !gvn_reserve(&room->characters, &room->capacity, room->length + length, 1);
    if (room->failed)
        return field;
    char *begin = room->characters + room->length, *end = write_unquoted(begin, field);
    room->length += (size_t)(end - begin);
    return (gvn_span){begin, end};
}

char *gvn_field_copy(gvn_span field, gvn_arena *arena) {
    char *copy;
    if (GVN_NEW(arena, copy, gvn_span_length(field) + 1))
        write_unquoted(copy, field);
    return copy;
}

gvn_status gvn_sheet_split(gvn_sheet *sheet, char separator, gvn_error *error) {
    gvn_text *unquoted = &sheet->unquoted;
    sheet->separator = separator;

    sheet->count = 0;
    unquoted->length = 0;
    /* With room for the whole row, earlier cells stay where they are. */
    if (!gvn_reserve(&unquoted->characters, &unquoted->capacity, gvn_span_length(sheet->row), 1))
        return GVN_OUT_OF_MEMORY(error);
    gvn_row row = gvn_row_of(sheet->row, separator);
    for (gvn_span field; gvn_take_field(&row, &field);) {
        if (sheet->count == INT_MAX ||
            !gvn_reserve(&sheet->cells, &sheet->capacity, (size_t)sheet->count + 1, sizeof field))
            return GVN_OUT_OF_MEMORY(error);
        sheet->cells[sheet->count++] = gvn_field_unquote(field, unquoted);
    }
    return GVN_OK;
}

gvn_status gvn_sheet_next(gvn_sheet *sheet, gvn_error *error) {
    sheet->count = 0;
    do
        GVN_TRY(gvn_sheet_take(sheet, error));
    while (sheet->in_doubt && !gvn_starts_with_tag(sheet->row));
    if (!sheet->row.begin)
        return GVN_OK;
    if (!sheet->settled)
        sheet->separator = gvn_cell_separator(sheet->row);
    return gvn_sheet_split(sheet, sheet->separator, error);
}

gvn_status gvn_sheet_first(gvn_sheet *sheet, const char *name, gvn_error *error) {
    GVN_TRY(gvn_source_line(&sheet->source, &sheet->row, error));
    const gvn_span line = sheet->row;
    if (!line.begin)
        return GVN_OK;
    sheet->line = sheet->source.line;
    sheet->separator = gvn_cell_separator(line);
    if (gvn_span_take_prefix(&sheet->row, "#") && sheet->separator != ' ' &&
        !memmem(line.begin, gvn_span_length(line), ", ", 2) &&
        !gvn_leaves_quote_open(sheet->row, sheet->separator, false)) {
        GVN_TRY(gvn_sheet_split(sheet, sheet->separator, error));
        if (gvn_sheet_find(sheet, name) >= 0)
            return GVN_OK;
    }
    gvn_source_give_back(&sheet->source, line);
    return gvn_sheet_next(sheet, error);
}

gvn_span gvn_sheet_cell(const gvn_sheet *sheet, int column) {
    return column >= 0 && column < sheet->count ? sheet->cells[column] : gvn_span_of("");
}

int gvn_sheet_find(const gvn_sheet *sheet, const char *name) {
    for (int column = 0; column < sheet->count; column++)
        if (gvn_span_is(sheet->cells[column], name))
            return column;
    return -1;
}

void gvn_sheet_close(gvn_sheet *sheet) {
    gvn_source_close(&sheet->source);
    gvn_text_release(&sheet->joined);
    gvn_text_release(&sheet->unquoted);
    gvn_free(sheet->cells);
}
