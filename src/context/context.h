/* How a public operation takes its turn on a context, and gets a device. */
#ifndef GRAVANE_SRC_CONTEXT_CONTEXT_H
#define GRAVANE_SRC_CONTEXT_CONTEXT_H

#include "backends/device.h"

/* In a list. */
#define GVN_MOST_DEVICES 32

/* An argument that may live on a device. It has passed gvn_array_check. */
typedef struct gvn_call_array {
    const char *name;
    const gvn_array *array;
} gvn_call_array;

/* What the choice of a device depends on. */
typedef struct gvn_call {
    const char *name;  /* The task that the progress callback hears of. */
    double operations; /* A rough count of the arithmetic. */
    bool float64;      /* Whether the device must compute in float64. */
    const gvn_call_array *arrays;
    int array_count;
} gvn_call;

typedef struct gvn_operation {
    gvn_context *context;
    gvn_device *device;
    const char *name;
    bool host_arrays; /* The caller may touch them on return, so the end waits for the device. */
    /* The devices that share the work, of which `device` is the first. */
    gvn_device *members[GVN_MOST_DEVICES];
    int member_count;
    int threads;                         /* For the host's work while no member is running. */
    double progress_begin, progress_end; /* What its shares of 0 and 1 are to the caller. */
} gvn_operation;

/* The operation, for work that makes up its progress from `begin` to `end`. */
static inline gvn_operation gvn_operation_part(const gvn_operation *operation, double begin,
                                               double end) {
    gvn_operation part = *operation;
    double length = operation->progress_end - operation->progress_begin;
    part.progress_begin += begin * length;
    part.progress_end -= (1 - end) * length;
    return part;
}

/* Takes the context's lock and chooses a device. If it succeeds, gvn_operation_end must follow. */
gvn_status gvn_operation_begin(gvn_context *context, const gvn_call *call, gvn_operation *operation,
                               gvn_error *error);

/* The same for work that gvn_run_shared can spread over a list of devices. */
gvn_status gvn_operation_begin_shared(gvn_context *context, const gvn_call *call,
                                      gvn_operation *operation, gvn_error *error);

/*
 * Waits for the device, unless the work succeeded and all the call's arrays live there; frees the
 * scratch, writes the report and unlocks. Returns `status`, or the failure that the wait revealed.
 */
gvn_status gvn_operation_end(gvn_operation *operation, gvn_status status, gvn_error *error);

/* Tells the caller the share that is done, on the calling thread. It may answer by cancelling. */
gvn_status gvn_operation_progress(const gvn_operation *operation, double done, gvn_error *error);

/* How many threads host work gets that needs no device, such as reading a file. */
gvn_status gvn_context_threads(gvn_context *context, int *threads, gvn_error *error);

/* Likewise where there is no context, if `wanted` were asked for; 0 is the default. */
int gvn_host_threads(int wanted);

/* Keeps the context alive until one more gvn_context_close. */
void gvn_context_retain(gvn_context *context);

/* Gives back kept memory, whether or not this thread is in an operation. NULL is ignored. */
void gvn_context_free(gvn_context *context, gvn_device *device, gvn_memory *memory);

/* Where the first element is of an array that has a buffer. */
gvn_address gvn_array_address(const gvn_array *array);

/* The array with `data` set, if the host can reach it, as it can every buffer on the CPU. */
gvn_array gvn_array_on_host(const gvn_array *array);

/* Opens a context on a back end that has no name, such as a test's. `options` may be NULL. */
gvn_status gvn_context_open_on(const gvn_backend *backend, int index,
                               const gvn_context_options *options, gvn_context **context,
                               gvn_error *error);

#endif
