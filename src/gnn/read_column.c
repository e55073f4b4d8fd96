/* One column of text for the items, such as their labels: joined by id, or else by position. */
#include "src/gnn/reading.h"

static gvn_status join_rows(gvn_data_reading *reading, const char *path, const gvn_keyed_rows *rows,
                            gvn_item_texts *column, gvn_error *error) {
    if (!rows->has_ids && rows->count != reading->items)
        return GVN_FAIL(error, GVN_ERROR_INPUT,
                        "%s has %" PRId64 " rows for %" PRId64 " %s, and no column of their ids%s",
                        path, rows->count, reading->items, reading->graph ? "nodes" : "graphs",
                        rows->count == reading->items + 1
                            ? "; if the first is a header, give --first-row names"
                            : "");
    size_t bytes = 0;
    for (int64_t index = 0; index < rows->count; index++)
        bytes += gvn_span_length(rows->rows[index].value) + 1;
    char *room;
    if (!GVN_NEW(&reading->scratch, room, bytes))
        return GVN_OUT_OF_MEMORY(error);
    for (int64_t index = 0; index < rows->count; index++) {
        const gvn_keyed_row *row = &rows->rows[index];
        const int64_t item = rows->has_ids ? row->key : index;
        if (item < 0 || column->lines[item])
            return GVN_FAIL_AT(error, path, row->line, "the id '%.*s' %s", GVN_EXCERPT(row->id),
                               item < 0 ? "has no features" : "occurs twice");
        column->lines[item] = row->line;
        column->texts[item] = memcpy(room, row->value.begin, gvn_span_length(row->value));
        room += gvn_span_length(row->value) + 1;
    }
    return GVN_OK;
}

gvn_status gvn_item_texts_read(gvn_data_reading *reading, const char *path,
                               const char *const *headings, gvn_item_texts *column,
                               gvn_error *error) {
    if (!GVN_NEW(&reading->scratch, column->texts, reading->items) ||
        !GVN_NEW(&reading->scratch, column->lines, reading->items))
        return GVN_OUT_OF_MEMORY(error);
    const gvn_keyed_request request = {
        path,           GVN_KEYED_TEXTS,      gvn_item_keys(reading),
        reading->items, .headings = headings, .first_row = reading->files.first_row};
    gvn_keyed_rows rows;
    gvn_status status = gvn_keyed_rows_read(&request, &rows, error);
    if (status == GVN_OK)
        status = join_rows(reading, path, &rows, column, error);
    gvn_arena_release(&rows.arena);
    return status;
}
