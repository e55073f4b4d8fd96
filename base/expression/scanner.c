#include "base/expression/scanner.h"

#include "base/error.h"
#include "base/number.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static bool starts_word(char character) {
    unsigned char code = (unsigned char)character;
    return code == '_' || code >= 0x80 || ((code | 0x20) >= 'a' && (code | 0x20) <= 'z');
}

static const char *word_end(const char *cursor) {
    while (starts_word(*cursor) || (*cursor >= '0' && *cursor <= '9'))
        cursor++;
    return cursor;
}

void gvn_scanner_fail(gvn_scanner *scanner, const char *place, const char *format, ...) {
    if (scanner->status != GVN_OK)
        return;
    int column = 1;
    for (const char *byte = scanner->text; byte < place; byte++)
        column += (*byte & 0xC0) != 0x80; /* UTF-8 continuation bytes start no character. */
    char cause[sizeof scanner->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    scanner->status = GVN_FAIL(scanner->error, GVN_ERROR_ARGUMENT, "column %d: %s", column, cause);
}

void gvn_scanner_unexpected(gvn_scanner *scanner, const char *expected) {
    const char *place = gvn_scanner_peek(scanner);
    int length = (int)(word_end(place) - place);
    if (place == scanner->end)
        gvn_scanner_fail(scanner, place, "expected %s, but the expression ends", expected);
    else
        gvn_scanner_fail(scanner, place, "expected %s, but found '%.*s'", expected,
                         length ? length : 1, place);
}

const char *gvn_scanner_peek(gvn_scanner *scanner) {
    scanner->cursor += strspn(scanner->cursor, " \t\r\n");
    return scanner->cursor;
}

bool gvn_scanner_accept(gvn_scanner *scanner, const char *token) {
    const char *start = gvn_scanner_peek(scanner);
    size_t length = strlen(token);
    if (scanner->status != GVN_OK || strncmp(start, token, length) != 0 ||
        (starts_word(*token) && word_end(start) != start + length))
        return false;
    scanner->cursor += length;
    return true;
}

void gvn_scanner_expect(gvn_scanner *scanner, const char *token) {
    if (gvn_scanner_accept(scanner, token))
        return;
    char quoted[16];
    snprintf(quoted, sizeof quoted, "'%s'", token);
    gvn_scanner_unexpected(scanner, quoted);
}

bool gvn_scanner_name(gvn_scanner *scanner, gvn_name *name) {
    const char *start = gvn_scanner_peek(scanner);
    if (scanner->status != GVN_OK)
        return false;
    if (starts_word(*start)) {
        scanner->cursor = word_end(start);
        *name = (gvn_name){start, (int)(scanner->cursor - start)};
        return true;
    }
    if (*start != '"' && *start != '\'')
        return false;
    const char *close = strchr(start + 1, *start);
    if (!close) {
        gvn_scanner_fail(scanner, start, "this quotation mark is never closed");
        return false;
    }
    scanner->cursor = close + 1;
    *name = (gvn_name){start + 1, (int)(close - start - 1)};
    return true;
}

bool gvn_scanner_number(gvn_scanner *scanner, double *value) {
    const char *start = gvn_scanner_peek(scanner);
    const char *end = gvn_number_read(start, scanner->end, '.', value);
    if (scanner->status != GVN_OK || !end)
        return false;
    if (!isfinite(*value))
        gvn_scanner_fail(scanner, start, "this number is too large");
    scanner->cursor = end;
    return true;
}

bool gvn_name_is(gvn_name name, const char *text) {
    return strncmp(name.start, text, (size_t)name.length) == 0 && text[name.length] == '\0';
}
