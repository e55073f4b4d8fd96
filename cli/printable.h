/* Users' text on its way to a terminal, or into a format that takes only whole characters. */
#ifndef GRAVANE_CLI_PRINTABLE_H
#define GRAVANE_CLI_PRINTABLE_H

#include <stdarg.h>
#include <stdio.h>

/* The bytes of the UTF-8 character at the start, or 0 if it is none: a file's name may be Latin-1.
 */
int character_length(const char *text);

/* Like vfprintf, but control characters, other than the format's own line ends, come out as \x1b.
 */
__attribute__((format(printf, 2, 0))) void print_visibly(FILE *file, const char *format,
                                                         va_list arguments);

/* Likewise, on standard error. */
__attribute__((format(printf, 1, 2))) void complain(const char *format, ...);

/* Prints JSON as UTF-8 that cannot steer a terminal. Stray bytes become U+FFFD. */
void print_json_text(FILE *file, const char *json);

#endif
