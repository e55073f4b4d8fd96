#include "src/io/conventions.h"

#include "base/memory.h"
#include "base/number.h"

bool gvn_is_index_name(gvn_span name) {
    if (gvn_span_take_prefix(&name, "Unnamed: 0"))
        return name.begin == name.end || *name.begin == '.';
    return name.begin == name.end || gvn_span_is(name, "...1");
}

static bool is_written_as(gvn_span cell, int64_t number) {
    int64_t found;
    return cell.begin < cell.end && gvn_integer_read(cell.begin, cell.end, &found) == cell.end &&
           found == number;
}

int gvn_numbered_names(gvn_row row) {
    int count = 0;
    for (gvn_span cell; count < INT32_MAX && gvn_take_field(&row, &cell);)
        if (is_written_as(cell, count))
            count++;
        else if (count > 0 || !gvn_is_index_name(cell))
            return 0;
    return count;
}

bool gvn_heads_row_names(gvn_row header, gvn_span first, gvn_span last, int64_t rows) {
    const char separator = header.separator;
    const gvn_span name = gvn_row_field(gvn_row_of(first, separator), 0);
    const gvn_span last_name = gvn_row_field(gvn_row_of(last, separator), 0);
    const bool quoted = *header.rest.begin == '"' && *first.begin == '"';
    const bool counted = is_written_as(name, 1) && is_written_as(last_name, rows);
    if (!quoted && gvn_field_number(gvn_row_field(header, 0), separator, &(double){0}))
        return false;
    if (gvn_row_width(header) > 1)
        return quoted || counted ||
               (separator == '\t' && !gvn_field_number(name, separator, &(double){0}));
    /* One cell is likelier a title. */
    if (!quoted)
        return separator == '\t' && counted && gvn_span_count(header.rest, ' ') == 0;
    return (separator == ' ' || separator == '\t') && (counted || first.end[-1] != '"');
}

bool gvn_starts_with_failure(gvn_span line) {
    static const char *const failures[] = {"#N/A",  "#DIV/0!", "#VALUE!", "#REF!",
                                           "#NUM!", "#NAME?",  "#NULL!"};
    for (size_t index = 0; index < GVN_COUNT_OF(failures); index++)
        if (gvn_span_take_prefix(&line, failures[index]))
            return true;
    return false;
}

bool gvn_field_has_decimal_comma(gvn_span field) {
    double value;
    return gvn_field_number(field, ';', &value) && !gvn_field_number(field, ' ', &value) &&
           field.end[-1] != ',';
}

bool gvn_is_surely_one_number(gvn_span line) {
    line = gvn_span_trim(line);
    if (!gvn_field_has_decimal_comma(line))
        return false;
    const char *comma = memchr(line.begin, ',', gvn_span_length(line));
    return (line.end - comma > 2 && comma[1] == '0' && (comma[2] | 0x20) != 'e') ||
           gvn_span_take_prefix(&line, "-0,");
}

static bool holds_any(gvn_span text, const char *characters) {
    while (text.begin < text.end && !strchr(characters, *text.begin))
        text.begin++;
    return text.begin < text.end;
}

/* "@name" and "-7" are only ids to a spreadsheet, but it would run "+1+1" and "@SUM(A1)". */
bool gvn_is_formula(gvn_span cell) {
    if (cell.begin == cell.end || !strchr("=+-@", *cell.begin))
        return false;
    const gvn_span rest = {cell.begin + 1, cell.end};
    return *cell.begin == '=' || holds_any(rest, "(|!") ||
           (*cell.begin != '@' && holds_any(rest, "+*^&") &&
            !gvn_field_number(cell, ' ', &(double){0}));
}

gvn_span gvn_unguarded(gvn_span cell) {
    gvn_span rest = cell;
    return gvn_span_take_prefix(&rest, "'") && gvn_is_formula(rest) ? rest : cell;
}
