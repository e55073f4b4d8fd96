#include "src/io/tokens.h"

#include "base/number.h"

#include <math.h>
#include <string.h>

static bool is_blank(char character) {
    return character == ' ' || character == '\t' || character == '\r';
}

static const char *skip_blanks(const char *at, const char *end) {
    while (at < end && is_blank(*at))
        at++;
    return at;
}

static int lower_case(char character) {
    return character >= 'A' && character <= 'Z' ? character | 0x20 : character;
}

gvn_span gvn_span_of(const char *text) {
    return (gvn_span){text, text + strlen(text)};
}

gvn_span gvn_span_trim(gvn_span span) {
    span.begin = skip_blanks(span.begin, span.end);
    while (span.end > span.begin && is_blank(span.end[-1]))
        span.end--;
    return span;
}

bool gvn_span_equals(gvn_span one, gvn_span other) {
    size_t length = gvn_span_length(one);
    return length == gvn_span_length(other) && (!length || !memcmp(one.begin, other.begin, length));
}

bool gvn_span_matches(gvn_span one, gvn_span other) {
    for (; one.begin < one.end && other.begin < other.end; one.begin++, other.begin++)
        if (lower_case(*one.begin) != lower_case(*other.begin))
            return false;
    return one.begin == one.end && other.begin == other.end;
}

bool gvn_span_is(gvn_span span, const char *word) {
    return gvn_span_matches(span, gvn_span_of(word));
}

bool gvn_span_ends_with(gvn_span span, const char *suffix) {
    size_t length = strlen(suffix);
    return gvn_span_length(span) >= length &&
           gvn_span_is((gvn_span){span.end - length, span.end}, suffix);
}

int gvn_span_excerpt(gvn_span span) {
    int length = 60;
    if (gvn_span_length(span) <= (size_t)length)
        return (int)gvn_span_length(span);
    while (length > 0 && (span.begin[length] & 0xC0) == 0x80)
        length--;
    return length;
}

bool gvn_take_line(gvn_span *text, gvn_span *line) {
    if (text->begin == text->end)
        return false;
    const char *newline = memchr(text->begin, '\n', gvn_span_length(*text));
    *line = (gvn_span){text->begin, newline ? newline : text->end};
    text->begin = newline ? newline + 1 : text->end;
    if (line->end > line->begin && line->end[-1] == '\r')
        line->end--;
    return true;
}

gvn_span gvn_line_without_mark(gvn_span line) {
    if (gvn_span_length(line) >= 3 && memcmp(line.begin, "\xEF\xBB\xBF", 3) == 0)
        line.begin += 3;
    return line;
}

bool gvn_line_has_data(gvn_span line) {
    const char *at = skip_blanks(line.begin, line.end);
    if (at < line.end && (*at == '#' || *at == '%'))
        return false;
    while (at < line.end && (is_blank(*at) || *at == ',' || *at == ';' || *at == '"'))
        at++;
    return at < line.end;
}

gvn_span gvn_line_without_remark(gvn_span line) {
    bool quoted = false;
    for (const char *at = line.begin; at + 1 < line.end; at++) {
        if (*at > '%')
            continue;
        quoted ^= *at == '"';
        if ((*at == '#' || *at == '%') && !quoted && at > line.begin && is_blank(at[-1]) &&
            is_blank(at[1]))
            return (gvn_span){line.begin, at};
    }
    return line;
}

char gvn_line_separator(gvn_span line) {
    char separator = ' ';
    bool quoted = false;
    for (const char *at = line.begin; at < line.end; at++) {
        quoted ^= *at == '"';
        if (!quoted && *at == ';')
            return ';';
        if (!quoted && *at == ',')
            separator = ',';
    }
    return separator;
}

gvn_row gvn_row_of(gvn_span line, char separator) {
    while (line.end > line.begin) {
        if (is_blank(line.end[-1]) || line.end[-1] == separator)
            line.end--;
        else if (gvn_span_length(line) > 2 && line.end[-1] == '"' && line.end[-2] == '"' &&
                 line.end[-3] == separator)
            line.end -= 2;
        else
            break;
    }
    return (gvn_row){line, separator};
}

/* The quote that closes the one at `at`, or NULL. */
static const char *closing_quote(const char *at, const char *end) {
    for (at++; at < end; at++)
        if (*at == '"' && (++at == end || *at != '"'))
            return at - 1;
    return NULL;
}

bool gvn_take_field(gvn_row *row, gvn_span *field) {
    const char *end = row->rest.end, *begin = row->rest.begin;
    while (begin < end && is_blank(*begin) && (*begin != '\t' || row->separator != '\t'))
        begin++;
    if (begin == end)
        return false;
    const char *quote = *begin == '"' ? closing_quote(begin, end) : NULL;
    const char *at = quote ? quote : begin;
    if (row->separator == ' ')
        while (at < end && !is_blank(*at))
            at++;
    else
        while (at < end && *at != row->separator)
            at++;
    row->rest.begin = at + (at < end);
    while (at > begin && is_blank(at[-1]))
        at--;
    *field = quote && at == quote + 1 ? gvn_span_trim((gvn_span){begin + 1, quote})
                                      : (gvn_span){begin, at};
    return true;
}

bool gvn_field_number(gvn_span field, char separator, double *value) {
    const char *stop = gvn_number_read(field.begin, field.end, '.', value);
    if (stop != field.end && separator == ';')
        stop = gvn_number_read(field.begin, field.end, ',', value);
    return stop && stop == field.end && isfinite(*value);
}

bool gvn_field_integer(gvn_span field, char separator, int64_t *value) {
    const char *stop = gvn_integer_read(field.begin, field.end, value);
    if (stop && stop == field.end)
        return true;
    double number;
    if (!gvn_field_number(field, separator, &number) || fabs(number) >= 0x1p53 ||
        number != floor(number))
        return false;
    *value = (int64_t)number;
    return true;
}
