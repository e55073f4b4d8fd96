/* Opens a text table: its first lines, its columns, and the doubts that need the user. */
#include "src/io/conventions.h"
#include "src/io/table_layout.h"
#include "src/io/tags.h"

#include <stdio.h>

/* Copies the first lines, and apart from them the comments that may be rows or the header. */
static gvn_status read_ahead(gvn_reader *reader, gvn_error *error) {
    gvn_text_table *table = &reader->table;
    gvn_sheet *sheet = &table->sheet;
    if (!GVN_NEW(&reader->arena, table->ahead, GVN_LINES_AHEAD) ||
        !GVN_NEW(&reader->arena, table->comments, 2 * GVN_LINES_AHEAD))
        return GVN_OUT_OF_MEMORY(error);
    while (table->ahead_count < GVN_LINES_AHEAD) {
        GVN_TRY(gvn_sheet_take(sheet, error));
        if (!sheet->row.begin)
            break;
        if (sheet->in_doubt && sheet->line > GVN_LINES_AHEAD &&
            (!gvn_starts_with_tag(sheet->row) || table->comment_count == 2 * GVN_LINES_AHEAD))
            continue;
        if (!gvn_sheet_keep(sheet, &reader->arena,
                            sheet->in_doubt ? &table->comments[table->comment_count++]
                                            : &table->ahead[table->ahead_count++]))
            return GVN_OUT_OF_MEMORY(error);
    }
    return GVN_OK;
}

static bool name_columns(gvn_reader *reader, gvn_table_line header) {
    gvn_text_table *table = &reader->table;
    gvn_row row = header.number > 0 ? gvn_row_of(header.text, table->separator) : (gvn_row){0};
    for (int64_t column = 0; column < table->width; column++) {
        char numbered[32];
        snprintf(numbered, sizeof numbered, "column %" PRId64, column + 1);
        gvn_span field = {0};
        if (column > 0 || !table->has_row_names)
            gvn_take_field(&row, &field);
        table->columns[column].row_numbers = header.number > 0 &&
                                             (column == 0 || gvn_span_length(field) > 0) &&
                                             gvn_is_index_name(field);
        table->columns[column].name = gvn_field_copy(
            gvn_span_length(field) > 0 ? gvn_unguarded(field) : gvn_span_of(numbered),
            &reader->arena);
        if (!table->columns[column].name)
            return false;
    }
    return true;
}

/* A column is text if it has more words than numbers, so that a typing error is not hidden. */
static bool classify_columns(gvn_reader *reader) {
    gvn_text_table *table = &reader->table;
    int *lead;
    if (!GVN_NEW(&reader->arena, lead, table->width))
        return false;
    for (int i = table->next; i < table->ahead_count; i++) {
        gvn_row row = gvn_table_row_at(table, i);
        gvn_span field;
        for (int64_t column = 0; column < table->width && gvn_take_field(&row, &field); column++) {
            gvn_cell_kind kind = gvn_cell_kind_of(table, field, table->separator);
            lead[column] += (kind == GVN_CELL_NUMBER) - (kind == GVN_CELL_WORD);
        }
    }
    for (int64_t column = 0; column < table->width; column++)
        table->columns[column].numeric = lead[column] >= 0 && !table->columns[column].row_numbers;
    return true;
}

static bool describe(gvn_reader *reader, bool has_header) {
    const gvn_text_table *table = &reader->table;
    const char **names, **left_out;
    if (!GVN_NEW(&reader->arena, names, table->width) ||
        !GVN_NEW(&reader->arena, left_out, table->width + 1))
        return false;
    reader->info = (gvn_reader_info){2, {-1, 0}, has_header ? names : NULL, left_out};
    for (int64_t column = 0; column < table->width; column++)
        if (table->columns[column].numeric)
            names[reader->info.shape[1]++] = table->columns[column].name;
        else
            *left_out++ = table->columns[column].name;
    return true;
}

gvn_status gvn_text_table_refuse_top(const gvn_reader *reader, gvn_error *error) {
    const gvn_table_line *top = reader->table.ahead;
    while (top->number < reader->table.top.line)
        top++;
    return GVN_FAIL_AT(error, reader->path, top->number,
                       "'%.*s' may be a sample, or numbers that name the columns: say which "
                       "(--header or --no-header)",
                       GVN_EXCERPT(top->text));
}

static gvn_status check_heading(const gvn_reader *reader, gvn_table_line header, gvn_error *error) {
    const gvn_text_table *table = &reader->table;
    if (table->has_row_names && table->hints.first_row == GVN_FIRST_ROW_AUTO &&
        gvn_may_be_title(gvn_row_of(header.text, table->separator)))
        return GVN_FAIL_AT(error, reader->path, header.number, GVN_TITLE_DOUBT,
                           GVN_EXCERPT(header.text));
    if (table->top.is_unclear && !(table->top.is_numbered && table->hints.caller_judges_numbered))
        return gvn_text_table_refuse_top(reader, error);
    if (table->top.line > 0 && gvn_table_may_be_one_column(table))
        return GVN_FAIL_AT(error, reader->path, table->top.line,
                           "these may be two columns, or one with decimal commas: put two names "
                           "above them, or a semicolon after each number");
    return GVN_OK;
}

static gvn_status refuse_text(const gvn_reader *reader, gvn_error *error) {
    const gvn_text_table *table = &reader->table;
    const bool has_bars = table->ahead_count > 0 &&
                          gvn_span_count(table->ahead[table->ahead_count - 1].text, '|') > 0;
    return GVN_FAIL(error, GVN_ERROR_INPUT, "%s has no column of numbers%s", reader->path,
                    has_bars ? ": put commas in the place of each |" : "");
}

gvn_status gvn_text_table_open(gvn_reader *reader, gvn_table_hints hints, gvn_error *error) {
    gvn_text_table *table = &reader->table;
    table->hints = hints;
    GVN_TRY(gvn_sheet_open(&table->sheet, reader->path, error));
    table->sheet.tags_are_data |= hints.has_tags;
    GVN_TRY(read_ahead(reader, error));
    table->sheet.separator = table->separator = gvn_table_choose_separator(table);
    table->sheet.settled = true;
    const gvn_table_line header = gvn_table_find_header(table, hints.first_row);
    GVN_TRY(check_heading(reader, header, error));
    if (!GVN_NEW(&reader->arena, table->columns, table->width) || !name_columns(reader, header) ||
        !classify_columns(reader) || !describe(reader, header.number > 0))
        return GVN_OUT_OF_MEMORY(error);
    if (reader->info.shape[1] == 0)
        return refuse_text(reader, error);
    for (int i = 0; i < table->comment_count; i++)
        if (table->comments[i].number > header.number)
            GVN_TRY(gvn_text_table_check_comment(reader, table->comments[i], error));
    return GVN_OK;
}
