/* Reading the text of an expression. Blanks may stand between any two tokens. */
#ifndef GRAVANE_BASE_EXPRESSION_SCANNER_H
#define GRAVANE_BASE_EXPRESSION_SCANNER_H

#include <gravane/core.h>

/* The first error sticks, and nothing is accepted after it, so a parser checks only at its end. */
typedef struct gvn_scanner {
    const char *text, *end, *cursor;
    gvn_status status;
    gvn_error *error;
} gvn_scanner;

typedef struct gvn_name {
    const char *start;
    int length;
} gvn_name;

/* Reports an error at the column of `place`. */
__attribute__((format(printf, 3, 4))) void gvn_scanner_fail(gvn_scanner *scanner, const char *place,
                                                            const char *format, ...);

/* Reports that the next token is not `expected`. */
void gvn_scanner_unexpected(gvn_scanner *scanner, const char *expected);

/* Where the next token starts. */
const char *gvn_scanner_peek(gvn_scanner *scanner);

/* Takes the next token if it is this symbol or word. */
bool gvn_scanner_accept(gvn_scanner *scanner, const char *token);
void gvn_scanner_expect(gvn_scanner *scanner, const char *token);

/* Takes a word, or any text in quotes, if one comes next. */
bool gvn_scanner_name(gvn_scanner *scanner, gvn_name *name);

/* Takes a finite number, if one comes next. */
bool gvn_scanner_number(gvn_scanner *scanner, double *value);

bool gvn_name_is(gvn_name name, const char *text);

#endif
