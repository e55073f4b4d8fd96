#include "backends/private.h"

#include "backends/library.h"
#include "base/error.h"
#include "base/memory.h"

#include <omp.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

/* Marks the end of the latest operation, as the caller's stream may be gone by the next. */
enum {
    LATEST_WORK = GVN_SYSTEM_EVENTS
};

gvn_status gvn_device_open(const gvn_backend *backend, int index, void *stream, gvn_device **device,
                           gvn_error *error) {
    gvn_device opened = {.backend = backend, .index = index, .stream = stream, .threads = 1};
    GVN_TRY(backend->describe(index, &opened.capabilities, error));
    if (stream && !backend->stream)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "%s has no streams",
                        opened.capabilities.info.name);
    GVN_TRY(backend->open(index, stream, &opened.capabilities, &opened.state, error));
    opened.process = getpid();
    opened.memory_limit = opened.capabilities.available_memory;
    *device = gvn_allocate(1, sizeof opened);
    if (!*device) {
        backend->close(opened.state);
        return GVN_OUT_OF_MEMORY(error);
    }
    **device = opened;
    return GVN_OK;
}

gvn_status gvn_device_check(const gvn_device *device, gvn_error *error) {
    return device->backend->sync ? gvn_check_process(device->process, error) : GVN_OK;
}

void gvn_device_close(gvn_device *device) {
    if (!device || gvn_device_check(device, NULL) != GVN_OK)
        return;
    gvn_device_use_stream(device, NULL, NULL);
    gvn_device_sync(device, NULL);
    gvn_pool_release(device);
    gvn_programs_release(device);
    device->backend->close(device->state);
    gvn_free(device);
}

gvn_status gvn_device_use_stream(gvn_device *device, void *stream, gvn_error *error) {
    if (stream == device->stream)
        return GVN_OK;
    if (!device->backend->stream)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "%s has no streams",
                        device->capabilities.info.name);
    GVN_TRY(gvn_device_check(device, error));
    GVN_TRY(device->backend->stream(device->state, stream, error));
    device->stream = stream;
    return gvn_device_wait(device, GVN_QUEUE_COMPUTE, LATEST_WORK, error);
}

gvn_status gvn_device_finish(gvn_device *device, bool wait, gvn_error *error) {
    gvn_status status = wait ? gvn_device_sync(device, error)
                             : gvn_device_record(device, GVN_QUEUE_COMPUTE, LATEST_WORK, error);
    gvn_pool_collect(device);
    gvn_programs_collect(device);
    return status;
}

void gvn_device_log(const gvn_device *device, const char *format, ...) {
    if (!device->log)
        return;
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    device->log(device->log_data, message);
}

gvn_status gvn_device_wrap(gvn_device *device, void *handle, size_t bytes, gvn_memory *memory,
                           gvn_error *error) {
    if (!device->backend->wrap)
        return GVN_FAIL(error, GVN_ERROR_UNSUPPORTED, "%s cannot borrow memory",
                        device->capabilities.info.name);
    GVN_TRY(gvn_device_check(device, error));
    *memory = (gvn_memory){.handle = handle, .bytes = bytes};
    return device->backend->wrap(device->state, memory, error);
}

static gvn_status check_range(gvn_address address, size_t bytes, gvn_error *error) {
    size_t size = address.memory->bytes;
    if (address.offset > size || bytes > size - address.offset)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "%zu bytes at offset %zu do not fit in a buffer of %zu", bytes,
                        address.offset, size);
    return GVN_OK;
}

gvn_status gvn_device_write(gvn_device *device, gvn_queue queue, gvn_address target,
                            const void *source, size_t bytes, gvn_error *error) {
    GVN_TRY(check_range(target, bytes, error));
    if (bytes == 0)
        return GVN_OK;
    return device->backend->write(device->state, queue, target, source, bytes, error);
}

gvn_status gvn_device_read(gvn_device *device, gvn_queue queue, void *target, gvn_address source,
                           size_t bytes, gvn_error *error) {
    GVN_TRY(check_range(source, bytes, error));
    if (bytes == 0)
        return GVN_OK;
    return device->backend->read(device->state, queue, target, source, bytes, error);
}

gvn_status gvn_device_copy(gvn_device *device, gvn_queue queue, gvn_address target,
                           gvn_address source, size_t bytes, gvn_error *error) {
    GVN_TRY(check_range(target, bytes, error));
    GVN_TRY(check_range(source, bytes, error));
    if (bytes == 0)
        return GVN_OK;
    return device->backend->copy(device->state, queue, target, source, bytes, error);
}

/* Waits first, so that earlier kernels do not count as transfer time. */
static gvn_status begin_transfer(gvn_device *device, double *start, gvn_error *error) {
    GVN_TRY(gvn_device_sync(device, error));
    *start = omp_get_wtime();
    return GVN_OK;
}

static gvn_status end_transfer(gvn_device *device, double start, gvn_error *error) {
    GVN_TRY(gvn_device_sync(device, error));
    const double seconds = omp_get_wtime() - start;
    device->transfer_seconds += seconds;
    device->tally.transfer_seconds += seconds;
    return GVN_OK;
}

gvn_status gvn_device_put(gvn_device *device, gvn_address target, const void *source, size_t bytes,
                          gvn_error *error) {
    double start;
    GVN_TRY(begin_transfer(device, &start, error));
    GVN_TRY(gvn_device_write(device, GVN_QUEUE_COMPUTE, target, source, bytes, error));
    return end_transfer(device, start, error);
}

gvn_status gvn_device_get(gvn_device *device, void *target, gvn_address source, size_t bytes,
                          gvn_error *error) {
    double start;
    GVN_TRY(begin_transfer(device, &start, error));
    GVN_TRY(gvn_device_read(device, GVN_QUEUE_COMPUTE, target, source, bytes, error));
    return end_transfer(device, start, error);
}

gvn_status gvn_device_upload(gvn_device *device, const void *source, size_t bytes,
                             gvn_memory **memory, gvn_error *error) {
    GVN_TRY(gvn_device_allocate(device, GVN_MEMORY_DEVICE, bytes, memory, error));
    return gvn_device_put(device, gvn_at(*memory, 0), source, bytes, error);
}

gvn_status gvn_device_gemm(gvn_device *device, const gvn_gemm *gemm, gvn_error *error) {
    if (!device->backend->gemm)
        return GVN_FAIL(error, GVN_ERROR_UNSUPPORTED, "%s has no BLAS library",
                        device->capabilities.info.name);
    return device->backend->gemm(device->state, gemm, device->threads, error);
}

gvn_status gvn_device_record(gvn_device *device, gvn_queue queue, int event, gvn_error *error) {
    const gvn_backend *backend = device->backend;
    return backend->record ? backend->record(device->state, queue, event, error) : GVN_OK;
}

gvn_status gvn_device_wait(gvn_device *device, gvn_queue queue, int event, gvn_error *error) {
    const gvn_backend *backend = device->backend;
    return backend->wait ? backend->wait(device->state, queue, event, error) : GVN_OK;
}

gvn_status gvn_device_sync(gvn_device *device, gvn_error *error) {
    GVN_TRY(gvn_device_check(device, error));
    return device->backend->sync ? device->backend->sync(device->state, error) : GVN_OK;
}
