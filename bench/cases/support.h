/* Errors and time for programs that have only the public API: the cases and the command. */
#ifndef GRAVANE_BENCH_CASES_SUPPORT_H
#define GRAVANE_BENCH_CASES_SUPPORT_H

#include <gravane/core.h>

#include <stdio.h>
#include <string.h>
#include <time.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Sets an error, which must not be NULL, and yields its status. */
#define FAIL(error, code, ...)                                                                     \
    (snprintf((error)->message, sizeof(error)->message, __VA_ARGS__), (error)->status = (code))

#define OUT_OF_MEMORY(error) FAIL(error, GVN_ERROR_MEMORY, "out of host memory")

/* Returns from the caller if `call` fails. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        gvn_status tried = (call);                                                                 \
        if (tried != GVN_OK)                                                                       \
            return tried;                                                                          \
    } while (0)

/* Whether a failure only says that the device has no float64, which some systems need. */
static inline bool lacks_float64(const gvn_error *error) {
    return error->status == GVN_ERROR_UNSUPPORTED && strstr(error->message, "has no float64");
}

static inline double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
