/* One launch of a kernel on host arrays, for the dialect's suites. */
#ifndef GRAVANE_TESTS_DIALECT_TRIAL_H
#define GRAVANE_TESTS_DIALECT_TRIAL_H

#include "kernels/dialect/program.h"

#define TRIAL_ARRAYS 3

typedef struct trial {
    gvn_kernel_text text;
    int groups;
    struct {
        void *data;
        size_t bytes;
    } arrays[TRIAL_ARRAYS]; /* Copied in, each at an offset in its buffer, and back out. */
    const void *arguments;
    size_t argument_bytes;
} trial;

gvn_status trial_run(gvn_context *context, const trial *run, gvn_error *error);

/* Runs statements as the body of a kernel that has `data`, 1024 zeros, and `tile`, a local array.
 */
gvn_status trial_statements(gvn_context *context, int teams, const char *statements,
                            gvn_error *error);

#endif
