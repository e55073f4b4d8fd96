/* Shared libraries that are opened on first use, so that Gravane starts without them. */
#ifndef GRAVANE_BACKENDS_LIBRARY_H
#define GRAVANE_BACKENDS_LIBRARY_H

#include <gravane/core.h>

#include <pthread.h>
#include <sys/types.h>

typedef struct gvn_symbol {
    const char *name;
    void *pointer; /* The function pointer to set. */
} gvn_symbol;

/* Opens the first of `files`, which ends with NULL, that has every symbol. It is never closed. */
gvn_status gvn_library_open(const char *const *files, const gvn_symbol *symbols, size_t count,
                            gvn_error *error);

/* Loading that happens once in a process, and remembers how it went. */
typedef struct gvn_once {
    pthread_mutex_t lock;
    _Atomic pid_t process; /* 0 until it has run. */
    gvn_error outcome;
} gvn_once;

#define GVN_ONCE_INIT                                                                              \
    { .lock = PTHREAD_MUTEX_INITIALIZER }

gvn_status gvn_once_run(gvn_once *once, gvn_status (*load)(void *data, gvn_error *error),
                        void *data, gvn_error *error);

/* Fails unless this is `process`: a driver's threads and handles do not survive a fork. */
gvn_status gvn_check_process(pid_t process, gvn_error *error);

#endif
