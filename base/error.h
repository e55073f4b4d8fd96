/* Making and passing on errors. */
#ifndef GRAVANE_BASE_ERROR_H
#define GRAVANE_BASE_ERROR_H

#include <gravane/core.h>

__attribute__((format(printf, 3, 4))) void gvn_error_set(gvn_error *error, gvn_status status,
                                                         const char *format, ...);

/* Puts a place, such as "graph 7: ", before the message of an error that is already set. */
__attribute__((format(printf, 2, 3))) void gvn_error_prefix(gvn_error *error, const char *format,
                                                            ...);

/* Sets the error and yields its status. As a macro, it lets analysers see that this is a failure.
 */
#define GVN_FAIL(error, status, ...) (gvn_error_set(error, status, __VA_ARGS__), (status))

#define GVN_OUT_OF_MEMORY(error) GVN_FAIL(error, GVN_ERROR_MEMORY, "out of host memory")

/* Returns from the caller if `call` fails. */
#define GVN_TRY(call)                                                                              \
    do {                                                                                           \
        gvn_status tried = (call);                                                                 \
        if (tried != GVN_OK)                                                                       \
            return tried;                                                                          \
    } while (0)

#endif
