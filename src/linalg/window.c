#include "src/linalg/window.h"

#include "base/error.h"
#include "base/memory.h"
#include "src/context/context.h"
#include "src/linalg/product.h"

#include <stdlib.h>
#include <string.h>

gvn_window gvn_window_on(gvn_device *device, const gvn_array *array) {
    gvn_window window = {.device = device, .array = *array};
    if (gvn_device_runs_kernels(device)) {
        window.copied = !array->buffer;
    } else {
        window.array = gvn_array_on_host(array);
        window.copied = !gvn_suits_blas(array->strides, array->shape[0], array->shape[1]);
    }
    window.inner = llabs(array->strides[0]) < llabs(array->strides[1]) ? 0 : 1;
    return window;
}

static size_t bytes_of(const gvn_window *window, const int64_t shape[2]) {
    return gvn_size_multiply(gvn_size_multiply((size_t)shape[0], (size_t)shape[1]),
                             gvn_type_size(window->array.type));
}

/* A block goes between the host and the device in one transfer, so it must be contiguous. */
static bool needs_packing(const gvn_window *window, const int64_t shape[2]) {
    const int64_t *strides = window->array.strides;
    int inner = window->inner, outer = 1 - inner;
    bool whole_lines = shape[inner] == window->array.shape[inner];
    bool contiguous = (shape[inner] <= 1 || strides[inner] == 1) &&
                      (shape[outer] <= 1 || (whole_lines && strides[outer] == shape[inner]));
    return gvn_device_runs_kernels(window->device) && !contiguous;
}

size_t gvn_window_bytes(const gvn_window *window, const int64_t shape[2]) {
    if (!window->copied)
        return 0;
    return gvn_size_multiply(bytes_of(window, shape), needs_packing(window, shape) ? 2 : 1);
}

gvn_status gvn_window_allocate(gvn_window *window, const int64_t shape[2], gvn_error *error) {
    if (!window->copied)
        return GVN_OK;
    size_t bytes = bytes_of(window, shape);
    if (needs_packing(window, shape))
        GVN_TRY(
            gvn_device_allocate(window->device, GVN_MEMORY_PINNED, bytes, &window->packed, error));
    return gvn_device_allocate(window->device, GVN_MEMORY_DEVICE, bytes, &window->copy, error);
}

/* From the array's first element to the shown block's, in bytes. */
static ptrdiff_t distance(const gvn_window *window) {
    const int64_t *start = window->shown.start, *strides = window->array.strides;
    return (start[0] * strides[0] + start[1] * strides[1]) *
           (ptrdiff_t)gvn_type_size(window->array.type);
}

static char *shown_on_host(const gvn_window *window) {
    return (char *)window->array.data + distance(window);
}

static void copy_line(char *target, ptrdiff_t target_step, const char *source,
                      ptrdiff_t source_step, int64_t count, ptrdiff_t size) {
    if (target_step == size && source_step == size) {
        memcpy(target, source, (size_t)(count * size));
        return;
    }
    for (int64_t i = 0; i < count; i++)
        if (size == sizeof(float))
            memcpy(target + i * target_step, source + i * source_step, sizeof(float));
        else
            memcpy(target + i * target_step, source + i * source_step, sizeof(double));
}

/* Copies the shown block from the caller's array to contiguous memory, or back. */
static void exchange(const gvn_window *window, char *packed, bool back) {
    ptrdiff_t size = (ptrdiff_t)gvn_type_size(window->array.type);
    int inner = window->inner, outer = 1 - inner;
    int64_t length = window->shown.shape[inner], lines = window->shown.shape[outer];
    ptrdiff_t step = window->array.strides[inner] * size;
#pragma omp parallel for num_threads(window->device->threads) if (lines * length > 1 << 16)
    for (int64_t line = 0; line < lines; line++) {
        char *theirs = shown_on_host(window) + line * window->array.strides[outer] * size;
        char *ours = packed + line * length * size;
        if (back)
            copy_line(theirs, step, ours, size, length, size);
        else
            copy_line(ours, size, theirs, step, length, size);
    }
}

static gvn_status load_copy(gvn_window *window, gvn_error *error) {
    size_t bytes = bytes_of(window, window->shown.shape);
    if (bytes == 0)
        return GVN_OK;
    if (window->copy->host) {
        exchange(window, window->copy->host, false);
        return GVN_OK;
    }
    if (window->packed)
        exchange(window, window->packed->host, false);
    const void *source = window->packed ? window->packed->host : shown_on_host(window);
    return gvn_device_put(window->device, gvn_at(window->copy, 0), source, bytes, error);
}

gvn_status gvn_window_store(gvn_window *window, gvn_error *error) {
    if (!window->copied)
        return GVN_OK;
    if (window->copy->host) {
        exchange(window, window->copy->host, true);
        return GVN_OK;
    }
    void *target = window->packed ? window->packed->host : shown_on_host(window);
    GVN_TRY(gvn_device_get(window->device, target, gvn_at(window->copy, 0),
                           bytes_of(window, window->shown.shape), error));
    if (window->packed)
        exchange(window, window->packed->host, true);
    return GVN_OK;
}

static gvn_address address_in_place(gvn_window *window) {
    if (window->array.buffer) {
        gvn_address first = gvn_array_address(&window->array);
        return gvn_at(first.memory, first.offset + (size_t)distance(window));
    }
    window->in_place.host = window->in_place.handle = window->array.data;
    return gvn_at(&window->in_place, (size_t)distance(window));
}

gvn_status gvn_window_show(gvn_window *window, gvn_matrix_block block, bool load,
                           gvn_strided *matrix, gvn_error *error) {
    bool moved = memcmp(&block, &window->shown, sizeof block) != 0;
    window->shown = block;
    if (!window->copied) {
        const int64_t *strides = window->array.strides;
        *matrix = (gvn_strided){address_in_place(window), {strides[0], strides[1]}};
        return GVN_OK;
    }
    matrix->address = gvn_at(window->copy, 0);
    matrix->strides[window->inner] = 1;
    matrix->strides[1 - window->inner] = block.shape[window->inner];
    return moved && load ? load_copy(window, error) : GVN_OK;
}
