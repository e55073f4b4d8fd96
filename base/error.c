#include "base/error.h"

#include "base/c_locale.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

__attribute__((format(printf, 2, 0))) static void
print_message(gvn_error *error, const char *format, va_list arguments) {
    locale_t earlier = gvn_enter_c_locale();
    vsnprintf(error->message, sizeof error->message, format, arguments);
    gvn_leave_c_locale(earlier);
}

void gvn_error_set(gvn_error *error, gvn_status status, const char *format, ...) {
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    print_message(error, format, arguments);
    va_end(arguments);
    error->status = status;
}

void gvn_error_prefix(gvn_error *error, const char *format, ...) {
    if (!error)
        return;
    gvn_error cause = *error;
    va_list arguments;
    va_start(arguments, format);
    print_message(error, format, arguments);
    va_end(arguments);
    size_t used = strlen(error->message);
    snprintf(error->message + used, sizeof error->message - used, "%s", cause.message);
}
