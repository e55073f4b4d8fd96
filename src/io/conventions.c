#include "src/io/conventions.h"

#include "base/memory.h"
#include "base/number.h"

bool gvn_is_index_name(gvn_span name) {
    if (gvn_span_take_prefix(&name, "Unnamed: 0"))
        return name.begin == name.end || *name.begin == '.';
    return name.begin == name.end || gvn_span_is(name, "...1");
}

bool gvn_is_default_name(gvn_span name) {
    return gvn_span_among(name, (const char *const[]){"x", "V1", "column_0", "column_1", NULL});
}

gvn_span gvn_whole_if_saved_by_numpy(gvn_span cell, char room[GVN_NUMBER_BYTES]) {
    static const char model[] = "7.000000000000000000e+00";
    gvn_span digits = cell;
    gvn_span_take_prefix(&digits, "-");
    int64_t whole;
    if (gvn_span_length(digits) != strlen(model) || digits.begin[1] != '.' ||
        digits.end[-4] != 'e' || !gvn_field_integer(cell, ' ', &whole))
        return cell;
    return (gvn_span){room, gvn_integer_write(room, whole)};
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

bool gvn_starts_with_count(gvn_row row, int64_t number) {
    return is_written_as(gvn_row_field(row, 0), number);
}

bool gvn_heads_row_names(gvn_row header, gvn_span first, bool counted) {
    const char separator = header.separator;
    const gvn_span name = gvn_row_field(gvn_row_of(first, separator), 0);
    const bool several = gvn_row_width(header) > 1;
    if (*header.rest.begin == '"' && *first.begin == '"')
        return several ||
               ((separator == ' ' || separator == '\t') && (counted || first.end[-1] != '"'));
    if (gvn_field_number(gvn_row_field(header, 0), separator, &(double){0}))
        return false;
    if (!several)
        return separator == '\t' && counted && gvn_span_count(header.rest, ' ') == 0;
    if (separator == '\t')
        return counted || !gvn_field_number(name, separator, &(double){0});
    return counted && (separator == ' ' || gvn_is_tightly_parted(header.rest, separator));
}

bool gvn_may_be_title(gvn_row header) {
    return *header.rest.begin != '"' && (header.separator == ' ' || gvn_row_width(header) == 1);
}

bool gvn_is_tightly_parted(gvn_span line, char separator) {
    const char *at = separator == ' ' ? NULL : memchr(line.begin, separator, gvn_span_length(line));
    return at && at + 1 < line.end && at[1] != ' ';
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
