/* What the files of src/context share. */
#ifndef GRAVANE_SRC_CONTEXT_PRIVATE_H
#define GRAVANE_SRC_CONTEXT_PRIVATE_H

#include "src/context/context.h"

#include <pthread.h>
#include <stdatomic.h>

/* How a device of a list has done. */
typedef struct gvn_pace {
    const char *task; /* That the rate is of. */
    double rate;      /* Work in a second; 0 until it has been timed. */
    double seconds;   /* That it rests on. */
    double work;      /* In all tasks together. */
} gvn_pace;

struct gvn_context {
    atomic_int references;    /* The caller's, and one for each buffer or plan. */
    pthread_mutex_t log_lock; /* The devices of a list write from their own threads. */
    pthread_mutex_t lock;     /* Guards all that follows. */
    gvn_context_options options;
    bool automatic;
    int cores;
    /* Those named, with the CPU first; under "auto", the CPU and the GPUs opened so far. */
    gvn_device **devices;
    size_t device_count, device_capacity;
    gvn_device *first_named;
    gvn_pace paces[GVN_MOST_DEVICES];
    gvn_report report;
};

struct gvn_buffer {
    gvn_context *context;
    gvn_device *device;
    gvn_memory *memory; /* From the pool, or else `borrowed`. */
    gvn_memory borrowed;
};

static inline bool gvn_context_has_list(const gvn_context *context) {
    return !context->automatic && context->device_count > 1;
}

/* Fails, where waiting would never end, if a callback uses the context that called it. */
gvn_status gvn_context_lock(gvn_context *context, gvn_error *error);
void gvn_context_unlock(gvn_context *context);

/* Opens a device and adds it to the context's list. */
gvn_status gvn_context_add_device(gvn_context *context, const gvn_backend *backend, int index,
                                  gvn_device **device, gvn_error *error);

/* Adds the device of one name in a list to a context that has the earlier ones. */
gvn_status gvn_context_extend(gvn_context *context, const gvn_backend *backend, int index,
                              gvn_error *error);

/* Hands the context's present settings to one of its devices. */
void gvn_context_apply(gvn_context *context, gvn_device *device);

/* Turns a name other than "auto" into a device that is present. */
gvn_status gvn_find_device(const char *name, const gvn_backend **backend, int *index,
                           gvn_error *error);

/* The best GPU, opened. If none will do it is NULL, and `reason` says why. */
gvn_device *gvn_best_gpu(gvn_context *context, bool float64, char *reason, size_t reason_size);

/* Checks that an array lies within its buffer, and that the buffer is this context's. */
gvn_status gvn_buffer_check(const gvn_context *context, const gvn_call_array *argument,
                            gvn_error *error);

#endif
