#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void gvn_error_set(gvn_error *error, gvn_status status, const char *format, ...) {
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->status = status;
}

void gvn_error_prefix(gvn_error *error, const char *format, ...) {
    if (!error)
        return;
    gvn_error cause = *error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    size_t used = strlen(error->message);
    snprintf(error->message + used, sizeof error->message - used, "%s", cause.message);
}
