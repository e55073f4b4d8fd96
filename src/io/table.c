#include "src/io/table.h"

#include "base/memory.h"
#include "base/number.h"
#include "src/io/plain_rows.h"

#include <math.h>

static bool starts_as_number(gvn_span field) {
    double value;
    return gvn_number_read(field.begin, field.end, '.', &value) ||
           gvn_number_read(field.begin, field.end, ',', &value);
}

/* Text followed by numbers alone is no heading, but a damaged row. */
static bool is_heading(gvn_span line) {
    gvn_row row = gvn_row_of(line, gvn_line_separator(line));
    gvn_span field;
    int64_t fields = 0, words = 0;
    for (; gvn_take_field(&row, &field); fields++) {
        if (fields == 0 && starts_as_number(field))
            return false;
        words += !starts_as_number(field);
    }
    return fields == 1 || words > 1;
}

static gvn_status read_number(const gvn_source *source, gvn_span field, char separator,
                              int64_t column, double *value, gvn_error *error) {
    int64_t whole;
    if (gvn_span_length(field) == 0)
        return GVN_FAIL_HERE(error, source, "column %" PRId64 " is empty", column + 1);
    if (!gvn_field_number(field, separator, value))
        return GVN_FAIL_HERE(error, source, "'%.*s' in column %" PRId64 " is not a finite number",
                             GVN_EXCERPT(field), column + 1);
    /* Two such labels could become one. */
    if (fabs(*value) >= 0x1p53 && gvn_field_integer(field, separator, &whole))
        return GVN_FAIL_HERE(error, source, "%" PRId64 " is not under 2^53, and would be rounded",
                             whole);
    return GVN_OK;
}

static gvn_status read_row(const gvn_source *source, gvn_row row, gvn_table *table,
                           gvn_error *error) {
    size_t first = (size_t)(table->rows * table->columns);
    int64_t column = 0;
    for (gvn_span field; gvn_take_field(&row, &field); column++) {
        size_t place = first + (size_t)column;
        if (!gvn_reserve(&table->values, &table->value_capacity, place + 1, sizeof(double)))
            return GVN_OUT_OF_MEMORY(error);
        GVN_TRY(read_number(source, field, row.separator, column, &table->values[place], error));
    }
    if (column == 0)
        return GVN_FAIL_HERE(error, source, "the row has only empty cells before its remark");
    if (table->rows > 0 && column != table->columns)
        return GVN_FAIL_HERE(error, source,
                             "expected %" PRId64 " numbers as on line %" PRId64
                             ", and found %" PRId64,
                             table->columns, gvn_table_line(table, 0), column);
    table->columns = column;
    table->rows++;
    return GVN_OK;
}

/* The rows from `first` on came from the latest lines. */
static gvn_status note_lines(const gvn_source *source, int64_t first, gvn_table *table,
                             gvn_error *error) {
    if (!gvn_reserve(&table->runs, &table->run_capacity, table->run_count + 1, sizeof *table->runs))
        return GVN_OUT_OF_MEMORY(error);
    table->runs[table->run_count++] =
        (gvn_row_run){first, source->line - (table->rows - 1 - first)};
    return GVN_OK;
}

int64_t gvn_table_line(const gvn_table *table, int64_t row) {
    const gvn_row_run *run = &table->runs[table->run_count - 1];
    while (run->row > row)
        run--;
    return run->line + (row - run->row);
}

static gvn_status read_rows(gvn_source *source, gvn_table *table, gvn_error *error) {
    gvn_span line;
    int headings = 0;
    do
        GVN_TRY(gvn_source_data_line(source, &line, error));
    while (line.begin && is_heading(line) && ++headings < 8);
    char separator = gvn_line_separator(gvn_line_without_remark(line));
    gvn_plain_rows plain = {.separator = separator, .limit = 0x1p53};
    while (line.begin) {
        gvn_row row = gvn_row_of(gvn_line_without_remark(line), separator);
        const int64_t first = table->rows;
        GVN_TRY(read_row(source, row, table, error));
        plain.width = plain.numbers = table->columns;
        GVN_TRY(gvn_plain_rows_take(&plain, source, INT64_MAX, &table->values,
                                    &table->value_capacity, &table->rows, error));
        GVN_TRY(note_lines(source, first, table, error));
        GVN_TRY(gvn_source_data_line(source, &line, error));
    }
    if (table->rows == 0 && headings > 1)
        return GVN_FAIL_HERE(error, source, "the file has text, and no row of numbers");
    return GVN_OK;
}

gvn_status gvn_table_read(const char *path, gvn_table *table, gvn_error *error) {
    *table = (gvn_table){0};
    gvn_source source;
    gvn_status status = gvn_source_open(&source, path, error);
    if (status == GVN_OK)
        status = read_rows(&source, table, error);
    gvn_source_close(&source);
    return status;
}

void gvn_table_release(gvn_table *table) {
    gvn_free(table->values);
    gvn_free(table->runs);
    *table = (gvn_table){0};
}
