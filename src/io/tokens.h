/*
 * The one tokenizer: text into lines, and lines into fields. It only points into its text and has
 * no other state, so threads can each take a stretch of whole lines.
 */
#ifndef GRAVANE_SRC_IO_TOKENS_H
#define GRAVANE_SRC_IO_TOKENS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* A stretch of text, with no NUL after it. */
typedef struct gvn_span {
    const char *begin, *end;
} gvn_span;

static inline size_t gvn_span_length(gvn_span span) {
    return (size_t)(span.end - span.begin);
}

gvn_span gvn_span_of(const char *text);

/* Without the blanks at either end. */
gvn_span gvn_span_trim(gvn_span span);

/* What a line of fixed columns has from `first` to `last`, counted from 1, without blanks. */
static inline gvn_span gvn_fixed_field(gvn_span line, int first, int last) {
    const char *end = line.end - line.begin > last ? line.begin + last : line.end;
    const char *begin = end - line.begin >= first ? line.begin + first - 1 : end;
    while (begin < end && *begin == ' ')
        begin++;
    while (begin < end && end[-1] == ' ')
        end--;
    return (gvn_span){begin, end};
}

/* Takes a prefix off a span, if it starts with that. */
static inline bool gvn_span_take_prefix(gvn_span *span, const char *prefix) {
    size_t length = strlen(prefix);
    if (gvn_span_length(*span) < length || memcmp(span->begin, prefix, length) != 0)
        return false;
    span->begin += length;
    return true;
}

bool gvn_span_equals(gvn_span one, gvn_span other);

/* These ignore the case of ASCII letters. */
bool gvn_span_matches(gvn_span one, gvn_span other);
bool gvn_span_is(gvn_span span, const char *word);
bool gvn_span_ends_with(gvn_span span, const char *suffix);

/* The words end with NULL, and may be NULL. */
bool gvn_span_among(gvn_span span, const char *const *words);

int64_t gvn_span_count(gvn_span text, char wanted);

/* How many bytes of a span a message should quote: a few dozen, ending with a whole character. */
int gvn_span_excerpt(gvn_span span);

/* The arguments of "%.*s". */
#define GVN_EXCERPT(span) gvn_span_excerpt(span), (span).begin

/*
 * Takes the first line off `text`; false if there is no text left. It loses its LF or CRLF, and a
 * byte-order mark: files that were joined with cat have one at the start of each part.
 */
bool gvn_take_line(gvn_span *text, gvn_span *line);

/* False for a blank line, a row of empty cells, Excel's "sep=;", and a line that starts with # or
 * %. */
bool gvn_line_has_data(gvn_span line);

/* Cuts a line at a # or % between blanks. It is not for rows that may hold users' free text. */
gvn_span gvn_line_without_remark(gvn_span line);

/* What parts a line's fields: ';' or else ',' if it has one outside quotes; ' ' for any blanks. */
char gvn_line_separator(gvn_span line);

/* Likewise where cells are users' text. A tab comes first: then commas belong to the text. */
char gvn_cell_separator(gvn_span line);

enum {
    GVN_ANY_SEPARATOR = '\0', /* For the next two functions: a tab, a comma or a semicolon. */
    GVN_WHOLE_LINE = '\n',    /* As a separator, it parts nothing. */
};

/* Whether a quoted cell is open after this line. A quote within a cell, as in 5", opens none. */
bool gvn_leaves_quote_open(gvn_span line, char separator, bool open);

/* Like gvn_take_line, but a quoted cell runs on over lines, if it closes within the text. */
bool gvn_take_row(gvn_span *text, gvn_span *row, char separator);

/* What is left of a line. */
typedef struct gvn_row {
    gvn_span rest;
    char separator; /* It may also be '\t', where fields hold spaces or are empty. */
} gvn_row;

/* Empty cells at the end of a line, which spreadsheets pad rows with, are no fields. */
gvn_row gvn_row_of(gvn_span line, char separator);

/* Takes the next field, without blanks or quotes around it. A quote within stays doubled. */
bool gvn_take_field(gvn_row *row, gvn_span *field);

/* The field in a column from 0; empty if there is none. */
gvn_span gvn_row_field(gvn_row row, int column);
int gvn_row_width(gvn_row row);

/* Whether a whole field is a finite number. Semicolon files may have decimal commas. */
bool gvn_field_number(gvn_span field, char separator, double *value);

/* Likewise for a whole number, which may be written as 3.0 or 3e0. */
bool gvn_field_integer(gvn_span field, char separator, int64_t *value);

#endif
