/* Reads the rows of a text table whose layout is known. */
#include "src/io/reader.h"

#include "src/context/context.h"
#include "src/io/conventions.h"
#include "src/io/tags.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

gvn_status gvn_text_table_check_comment(const gvn_reader *reader, gvn_table_line line,
                                        gvn_error *error) {
    const gvn_text_table *table = &reader->table;
    gvn_row row = gvn_row_of(line.text, table->separator);
    const gvn_span tag = gvn_row_field(row, 0);
    if (!gvn_starts_with_tag(tag) || table->columns[0].numeric)
        return GVN_OK;
    for (int64_t column = 0; column < table->width; column++) {
        gvn_span field = gvn_span_of("");
        gvn_take_field(&row, &field);
        if (table->columns[column].numeric &&
            !gvn_text_table_number(table, field, row.separator, &(double){0}))
            return GVN_OK;
    }
    for (int i = 0; i < table->ahead_count; i++)
        if (gvn_is_commented_out(tag,
                                 gvn_row_field(gvn_row_of(table->ahead[i].text, row.separator), 0)))
            return GVN_OK;
    return GVN_FAIL_AT(error, reader->path, line.number, "'%.*s' may be a row or a comment: %s",
                       GVN_EXCERPT(line.text), GVN_TAG_ADVICE);
}

static gvn_status take_line(gvn_reader *reader, gvn_table_line *line, gvn_error *error) {
    gvn_text_table *table = &reader->table;
    if (table->next < table->ahead_count) {
        *line = table->ahead[table->next++];
        return GVN_OK;
    }
    for (;;) {
        GVN_TRY(gvn_sheet_take(&table->sheet, error));
        *line = (gvn_table_line){table->sheet.row, table->sheet.line};
        if (!table->sheet.in_doubt)
            return GVN_OK;
        GVN_TRY(gvn_text_table_check_comment(reader, *line, error));
    }
}

static gvn_status refuse_cell(const gvn_reader *reader, int64_t line, int64_t column,
                              gvn_span field, gvn_error *error) {
    const gvn_text_table *table = &reader->table;
    char place[128];
    gvn_span name = gvn_span_of(table->columns[column].name);
    if (reader->info.names)
        snprintf(place, sizeof place, "column %" PRId64 " (%.*s)", column + 1, GVN_EXCERPT(name));
    else
        snprintf(place, sizeof place, "column %" PRId64, column + 1);
    if (gvn_span_length(field) == 0)
        return GVN_FAIL_AT(error, reader->path, line, "%s is empty", place);
    if (gvn_field_has_decimal_comma(field))
        return GVN_FAIL_AT(error, reader->path, line,
                           "'%.*s' in %s has a comma: decimal commas need semicolons between cells",
                           GVN_EXCERPT(field), place);
    return GVN_FAIL_AT(
        error, reader->path, line, "'%.*s' in %s is not a finite number%s", GVN_EXCERPT(field),
        place, line == table->top.line ? "; if this line is a header, say so (--header)" : "");
}

static gvn_status read_row(const gvn_reader *reader, gvn_table_line line, double *values,
                           gvn_error *error) {
    const gvn_text_table *table = &reader->table;
    gvn_row row = gvn_row_of(line.text, table->separator);
    gvn_span field;
    for (int64_t column = 0; column < table->width; column++) {
        if (!gvn_take_field(&row, &field))
            field = gvn_span_of("");
        if (table->columns[column].numeric &&
            !gvn_text_table_number(table, field, table->separator, values++))
            return refuse_cell(reader, line.number, column, field, error);
    }
    /* What follows the last column may be a remark. */
    if (gvn_take_field(&row, &field) && (field.begin == field.end || !strchr("#%", *field.begin)))
        return GVN_FAIL_AT(error, reader->path, line.number,
                           "the row has more than the table's %" PRId64 " columns", table->width);
    return GVN_OK;
}

static bool is_total(const gvn_text_table *table, gvn_span line) {
    gvn_row row = gvn_row_of(line, table->separator);
    gvn_span label;
    return !table->columns[0].numeric && gvn_take_field(&row, &label) &&
           (gvn_span_is(label, "total") || gvn_span_is(label, "totals") ||
            gvn_span_is(label, "grand total") || gvn_span_is(label, "sum"));
}

gvn_status gvn_text_table_row(gvn_reader *reader, gvn_table_line *line, double *values,
                              gvn_error *error) {
    gvn_text_table *table = &reader->table;
    GVN_TRY(take_line(reader, line, error));
    if (!line->text.begin && table->total_line > 0)
        return GVN_FAIL_AT(error, reader->path, table->total_line,
                           "the last row is a total, not a sample: remove it");
    if (!line->text.begin)
        return GVN_OK;
    table->total_line = is_total(table, line->text) ? line->number : 0;
    return read_row(reader, *line, values, error);
}

gvn_status gvn_text_table_next(gvn_reader *reader, int64_t count, gvn_array *piece,
                               gvn_error *error) {
    gvn_text_table *table = &reader->table;
    int64_t rows = 0, variables = reader->info.shape[1];
    gvn_plain_rows plain = {table->separator, table->width,
                            variables,        table->columns,
                            INFINITY,         .threads = gvn_host_threads(reader->threads)};
    while (rows < count) {
        gvn_table_line line;
        if (!gvn_reserve(&reader->values, &reader->capacity, (size_t)((rows + 1) * variables),
                         sizeof(double)))
            return GVN_OUT_OF_MEMORY(error);
        GVN_TRY(gvn_text_table_row(reader, &line, reader->values + rows * variables, error));
        if (!line.text.begin)
            break;
        rows++;
        if (table->next == table->ahead_count && table->total_line == 0)
            GVN_TRY(gvn_plain_rows_take(&plain, &table->sheet.source, count, &reader->values,
                                        &reader->capacity, &rows, error));
    }
    *piece = gvn_matrix(reader->values, GVN_FLOAT64, rows, variables);
    return GVN_OK;
}
