#include "cli/printable.h"

#include "cli/terminal.h"

#include <stdbool.h>
#include <string.h>

/* No UTF-8 has this byte, so it can stand for a format's own line ends. */
#define LINE_END '\xFF'

enum {
    MOST_BYTES = 8192
};

int character_length(const char *text) {
    const unsigned char *bytes = (const unsigned char *)text, first = bytes[0];
    if (first < 0x80)
        return 1;
    const int length = first < 0xC2   ? 0
                       : first < 0xE0 ? 2
                       : first < 0xF0 ? 3
                       : first < 0xF5 ? 4
                                      : 0;
    for (int at = 1; at < length; at++)
        if ((bytes[at] & 0xC0) != 0x80)
            return 0;
    /* Overlong forms, surrogates, and what lies beyond U+10FFFF. */
    const bool barred = (first == 0xE0 && bytes[1] < 0xA0) || (first == 0xED && bytes[1] >= 0xA0) ||
                        (first == 0xF0 && bytes[1] < 0x90) || (first == 0xF4 && bytes[1] >= 0x90);
    return barred ? 0 : length;
}

/* The code of a control character at the start, or -1. */
static int control_code(const char *text, int length) {
    const unsigned char last = (unsigned char)text[length - 1];
    if (length == 1)
        return last < ' ' || last == 0x7F ? last : -1;
    return *text == '\xC2' && last < 0xA0 ? last : -1;
}

void print_visibly(FILE *file, const char *format, va_list arguments) {
    char marked[MOST_BYTES], text[MOST_BYTES];
    snprintf(marked, sizeof marked, "%s", format);
    for (char *end = marked; (end = strchr(end, '\n'));)
        *end = LINE_END;
    const bool cut = vsnprintf(text, sizeof text, marked, arguments) >= MOST_BYTES;
    for (const char *at = text; *at;) {
        const int length = character_length(at);
        const int code = length > 0 ? control_code(at, length) : (unsigned char)*at;
        if (*at == LINE_END)
            fputc('\n', file);
        else if (code >= 0)
            fprintf(file, "\\x%02x", (unsigned)code);
        else
            fwrite(at, 1, (size_t)length, file);
        at += length > 0 ? length : 1;
    }
    if (cut)
        fputs("...\n", file);
}

void complain(const char *format, ...) {
    /* Standard error has no buffer, and the lines of several ranks must not mix. */
    char line[4 * MOST_BYTES + 8] = "";
    FILE *buffer = fmemopen(line, sizeof line, "w");
    progress_clear();
    va_list arguments;
    va_start(arguments, format);
    print_visibly(buffer ? buffer : stderr, format, arguments);
    va_end(arguments);
    if (buffer && fclose(buffer) == 0)
        fputs(line, stderr);
}

/* cJSON has escaped the controls under a space, so those that are left are its own layout. */
void print_json_text(FILE *file, const char *json) {
    const char *plain = json;
    for (int length; *json; json += length > 0 ? length : 1) {
        length = character_length(json);
        const int code = length > 0 ? control_code(json, length) : 0xFFFD;
        if (code < ' ')
            continue;
        fwrite(plain, 1, (size_t)(json - plain), file);
        fprintf(file, "\\u%04x", (unsigned)code);
        plain = json + (length > 0 ? length : 1);
    }
    fprintf(file, "%s\n", plain);
}
