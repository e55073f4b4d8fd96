/*
 * An open device, as systems see it: checks, a memory pool and compiled kernels above the vtable.
 * Its context's lock guards it.
 */
#ifndef GRAVANE_BACKENDS_DEVICE_H
#define GRAVANE_BACKENDS_DEVICE_H

#include "backends/backend.h"

#include <gravane/measure.h>

#include <sys/types.h>

typedef struct gvn_device {
    gvn_capabilities capabilities;

    /* Set for each operation. */
    int threads; /* Goes in the num_threads clause of every parallel region. */
    size_t memory_limit;
    gvn_log_callback *log;
    void *log_data;

    /* Measured over each operation. */
    double compile_seconds;
    double transfer_seconds;
    size_t peak_memory;

    gvn_tally tally; /* Since gvn_context_tally took the last. */

    /* Private to backends/. */
    const gvn_backend *backend;
    int index;
    void *state;
    void *stream;
    pid_t process;
    struct gvn_block *blocks;
    size_t used_memory, idle_memory, most_memory;
    struct gvn_program *programs;
} gvn_device;

/* A compiled kernel, valid until the operation ends. */
typedef struct gvn_kernel gvn_kernel;

/* Systems may use the events below this number. */
#define GVN_SYSTEM_EVENTS (GVN_EVENTS - 1)

gvn_status gvn_device_open(const gvn_backend *backend, int index, void *stream, gvn_device **device,
                           gvn_error *error);
void gvn_device_close(gvn_device *device);

/* Fails if the device has a driver, and this is a child of the process that opened it. */
gvn_status gvn_device_check(const gvn_device *device, gvn_error *error);

/* Moves to the caller's stream, or with NULL to the device's own, after the work so far. */
gvn_status gvn_device_use_stream(gvn_device *device, void *stream, gvn_error *error);

/* Ends an operation: waits for its work if asked to, and takes back its scratch. */
gvn_status gvn_device_finish(gvn_device *device, bool wait, gvn_error *error);

__attribute__((format(printf, 2, 3))) void gvn_device_log(const gvn_device *device,
                                                          const char *format, ...);

/* Whether a system runs its gpu.c here, and not its cpu.c. */
static inline bool gvn_device_runs_kernels(const gvn_device *device) {
    return device->capabilities.dialect != GVN_DIALECT_NONE;
}

/* Memory */

/* How many more bytes the limit admits. Allocations count exactly what they asked for. */
size_t gvn_device_spare_memory(const gvn_device *device);

/* Fails, saying what is needed and what the limit is, unless that many more bytes are spare. */
gvn_status gvn_device_check_room(const gvn_device *device, size_t bytes, gvn_error *error);

/*
 * Scratch, not zeroed, which lasts until the operation ends, so a failure needs no unwinding. On
 * the CPU both kinds are host memory, aligned to GVN_ALIGNMENT.
 */
gvn_status gvn_device_allocate(gvn_device *device, gvn_memory_kind kind, size_t bytes,
                               gvn_memory **memory, gvn_error *error);

/* The pool reuses a block only for its own size, so sizes that vary from range to range take this.
 */
static inline size_t gvn_reusable_size(size_t bytes) {
    size_t size = 64;
    while (size < bytes && size <= SIZE_MAX / 2)
        size *= 2;
    return size < bytes ? bytes : size;
}

/* Likewise, but at most an eighth larger: for large blocks whose sizes vary a little. */
static inline size_t gvn_nearby_size(size_t bytes) {
    size_t step = gvn_reusable_size(bytes) / 16;
    return bytes > SIZE_MAX - step ? bytes : (bytes + step - 1) / step * step;
}

/* Makes scratch outlive the operation, until gvn_device_free. */
void gvn_device_keep(gvn_memory *memory);

/* Gives memory back early. Only the compute queue may still be using it. NULL is ignored. */
void gvn_device_free(gvn_device *device, gvn_memory *memory);

/* Describes the caller's own device memory, which is not counted. */
gvn_status gvn_device_wrap(gvn_device *device, void *handle, size_t bytes, gvn_memory *memory,
                           gvn_error *error);

static inline gvn_address gvn_at(const gvn_memory *memory, size_t offset) {
    return (gvn_address){memory, offset};
}

/* Copies that follow the compute queue's work, wait, and count as transfer time. */

/* Allocates scratch and fills it. */
gvn_status gvn_device_upload(gvn_device *device, const void *source, size_t bytes,
                             gvn_memory **memory, gvn_error *error);
gvn_status gvn_device_put(gvn_device *device, gvn_address target, const void *source, size_t bytes,
                          gvn_error *error);
gvn_status gvn_device_get(gvn_device *device, void *target, gvn_address source, size_t bytes,
                          gvn_error *error);

/* Copies that return at once. Host memory must stay as it is until they have been waited for. */

gvn_status gvn_device_write(gvn_device *device, gvn_queue queue, gvn_address target,
                            const void *source, size_t bytes, gvn_error *error);
gvn_status gvn_device_read(gvn_device *device, gvn_queue queue, void *target, gvn_address source,
                           size_t bytes, gvn_error *error);
/* The two ranges must not overlap. */
gvn_status gvn_device_copy(gvn_device *device, gvn_queue queue, gvn_address target,
                           gvn_address source, size_t bytes, gvn_error *error);

/* Work on the compute queue */

/* Finds a kernel in a complete source text, which the device keeps compiled. */
gvn_status gvn_device_kernel(gvn_device *device, const char *source, const char *name,
                             const gvn_kernel **kernel, gvn_error *error);

/* A launch of no groups does nothing. */
gvn_status gvn_device_launch(gvn_device *device, const gvn_kernel *kernel, const gvn_launch *launch,
                             gvn_error *error);

/* The vendor's GEMM, or GVN_ERROR_UNSUPPORTED. Systems call src/linalg, which always has one. */
gvn_status gvn_device_gemm(gvn_device *device, const gvn_gemm *gemm, gvn_error *error);

/* Order */

/* Makes `event` stand for all that `queue` has been given so far. */
gvn_status gvn_device_record(gvn_device *device, gvn_queue queue, int event, gvn_error *error);

/* Holds back the later work of `queue`, or with GVN_QUEUE_HOST this thread, until `event`. */
gvn_status gvn_device_wait(gvn_device *device, gvn_queue queue, int event, gvn_error *error);

/* Waits for both queues. */
gvn_status gvn_device_sync(gvn_device *device, gvn_error *error);

#endif
