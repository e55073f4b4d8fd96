#include "src/io/tokens.h"

#include "base/memory.h"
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

bool gvn_span_among(gvn_span span, const char *const *words) {
    while (words && *words && !gvn_span_is(span, *words))
        words++;
    return words && *words;
}

int64_t gvn_span_count(gvn_span text, char wanted) {
    int64_t count = 0;
    while (text.begin < text.end) {
        /* A sum of one byte lets each lane of a vector take one character. */
        size_t length = GVN_MIN(gvn_span_length(text), 240);
        unsigned char found = 0;
        for (size_t at = 0; at < length; at++)
            found += text.begin[at] == wanted;
        count += found;
        text.begin += length;
    }
    return count;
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
    while (gvn_span_length(*line) >= 3 && memcmp(line->begin, "\xEF\xBB\xBF", 3) == 0)
        line->begin += 3;
    return true;
}

bool gvn_line_has_data(gvn_span line) {
    const char *at = skip_blanks(line.begin, line.end);
    if (at < line.end && (*at == '#' || *at == '%'))
        return false;
    if (line.end - at == 5 && memcmp(at, "sep=", 4) == 0)
        return false;
    while (at < line.end && (is_blank(*at) || *at == ',' || *at == ';' || *at == '"'))
        at++;
    return at < line.end;
}

gvn_span gvn_line_without_remark(gvn_span line) {
    bool quoted = false;
    for (const char *at = line.begin; line.end - at > 1; at++) {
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

char gvn_cell_separator(gvn_span line) {
    while (line.end > line.begin && is_blank(line.end[-1]))
        line.end--;
    return line.begin < line.end && memchr(line.begin, '\t', gvn_span_length(line))
               ? '\t'
               : gvn_line_separator(line);
}

bool gvn_leaves_quote_open(gvn_span line, char separator, bool open) {
    if (separator == ' ' || !memchr(line.begin, '"', gvn_span_length(line)))
        return open;
    bool may_open = !open;
    for (const char *at = line.begin; at < line.end; at++)
        if (*at == '"' && (open || may_open)) {
            may_open = open; /* A doubled quote closes and opens. */
            open = !open;
        } else if (!open) {
            may_open = (separator ? *at == separator : *at == ',' || *at == ';' || *at == '\t') ||
                       (may_open && *at == ' ');
        }
    return open;
}

bool gvn_take_row(gvn_span *text, gvn_span *row, char separator) {
    if (!gvn_take_line(text, row))
        return false;
    if (!gvn_leaves_quote_open(*row, separator, false) || !gvn_line_has_data(*row))
        return true;
    for (gvn_span rest = *text, line; gvn_take_line(&rest, &line);)
        if (!gvn_leaves_quote_open(line, separator, true)) {
            row->end = line.end;
            *text = rest;
            break;
        }
    return true;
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

gvn_span gvn_row_field(gvn_row row, int column) {
    gvn_span field = gvn_span_of("");
    for (; column >= 0; column--)
        if (!gvn_take_field(&row, &field))
            return gvn_span_of("");
    return field;
}

int gvn_row_width(gvn_row row) {
    int count = 0;
    for (gvn_span field; count < INT32_MAX && gvn_take_field(&row, &field);)
        count++;
    return count;
}

bool gvn_field_number(gvn_span field, char separator, double *value) {
    const char *stop = gvn_number_read(field.begin, field.end, '.', value);
    if (stop != field.end && separator == ';')
        stop = gvn_number_read(field.begin, field.end, ',', value);
    if (stop && stop == field.end)
        return isfinite(*value);
    /* The minus sign of typeset text, and of some locales. */
    if (!gvn_span_take_prefix(&field, "\u2212") || field.begin == field.end || *field.begin < '0' ||
        *field.begin > '9' || !gvn_field_number(field, separator, value))
        return false;
    *value = -*value;
    return true;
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
