/* The CUDA back end: its context, streams, memory and events. */
#include "backends/cuda/cuda.h"

#include "base/error.h"
#include "base/memory.h"

static void release_objects(gvn_cuda_state *state) {
    gvn_cuda_release_cublas(state);
    for (int event = 0; event < GVN_EVENTS; event++)
        if (state->events[event])
            gvn_cu.cuEventDestroy(state->events[event]);
    if (state->queues[GVN_QUEUE_COPY])
        gvn_cu.cuStreamDestroy(state->queues[GVN_QUEUE_COPY]);
    if (state->own_queue)
        gvn_cu.cuStreamDestroy(state->own_queue);
}

static void cuda_close(void *opaque) {
    gvn_cuda_state *state = opaque;
    if (state->context && gvn_cuda_enter(state, NULL) == GVN_OK) {
        release_objects(state);
        gvn_cuda_leave(GVN_OK);
    }
    if (state->context)
        gvn_cu.cuDevicePrimaryCtxRelease(state->card.device);
    gvn_free(state);
}

static gvn_status cuda_stream(void *opaque, void *stream, gvn_error *error) {
    gvn_cuda_state *state = opaque;
    if ((uintptr_t)stream == GVN_CU_STREAM_PER_THREAD)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "the per-thread stream cannot order a context that threads may share");
    gvn_cuda_context owner = state->context;
    if (stream)
        GVN_TRY(GVN_CUDA_IN(state, error, cuStreamGetCtx, stream, &owner));
    if (owner != state->context)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "the stream does not belong to the primary context of this device");
    state->queues[GVN_QUEUE_COMPUTE] = stream ? stream : state->own_queue;
    return GVN_OK;
}

/* A replay would use scratch that the pool has since handed to another call. */
gvn_status gvn_cuda_check_capture(const gvn_cuda_state *state, gvn_error *error) {
    gvn_cuda_stream stream = state->queues[GVN_QUEUE_COMPUTE];
    unsigned capture = GVN_CU_STREAM_CAPTURE_STATUS_NONE;
    if (stream != state->own_queue)
        GVN_TRY(GVN_CUDA_IN(state, error, cuStreamIsCapturing, stream, &capture));
    if (capture != GVN_CU_STREAM_CAPTURE_STATUS_NONE)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "a call cannot be captured into a CUDA graph");
    return GVN_OK;
}

static gvn_status make_objects(gvn_cuda_state *state, gvn_capabilities *capabilities,
                               gvn_error *error) {
    /* It takes turns with the default stream, where a caller who names no stream is working. */
    GVN_TRY(GVN_CUDA(error, cuStreamCreate, &state->own_queue, GVN_CU_STREAM_DEFAULT));
    GVN_TRY(GVN_CUDA(error, cuStreamCreate, &state->queues[GVN_QUEUE_COPY],
                     GVN_CU_STREAM_NON_BLOCKING));
    for (int event = 0; event < GVN_EVENTS; event++)
        GVN_TRY(GVN_CUDA(error, cuEventCreate, &state->events[event], GVN_CU_EVENT_DISABLE_TIMING));
    size_t unused, total;
    GVN_TRY(GVN_CUDA(error, cuMemGetInfo, &unused, &total));
    /* The rest is for modules and cuBLAS; and for the host, if it shares the memory. */
    bool shared = capabilities->info.kind == GVN_DEVICE_INTEGRATED_GPU;
    capabilities->available_memory = shared ? unused / 2 : unused / 10 * 9;
    return GVN_OK;
}

static gvn_status start(gvn_cuda_state *state, int index, void *stream,
                        gvn_capabilities *capabilities, gvn_error *error) {
    GVN_TRY(gvn_cuda_find_card(index, &state->card, error));
    GVN_TRY(gvn_cuda_find_compiler(&state->card, &state->compiler, error));
    gvn_cuda_context context;
    GVN_TRY(GVN_CUDA(error, cuDevicePrimaryCtxRetain, &context, state->card.device));
    state->context = context;
    GVN_TRY(gvn_cuda_enter(state, error));
    GVN_TRY(gvn_cuda_leave(make_objects(state, capabilities, error)));
    return cuda_stream(state, stream, error);
}

static gvn_status cuda_open(int index, void *stream, gvn_capabilities *capabilities, void **opaque,
                            gvn_error *error) {
    gvn_cuda_state *state = gvn_allocate(1, sizeof *state);
    if (!state)
        return GVN_OUT_OF_MEMORY(error);
    gvn_status status = start(state, index, stream, capabilities, error);
    if (status == GVN_OK)
        *opaque = state;
    else
        cuda_close(state);
    return status;
}

static gvn_status cuda_allocate(void *state, gvn_memory *memory, gvn_error *error) {
    if (memory->kind == GVN_MEMORY_PINNED) {
        GVN_TRY(GVN_CUDA_IN(state, error, cuMemHostAlloc, &memory->host, memory->bytes, 0));
        memory->handle = memory->host;
        return GVN_OK;
    }
    gvn_cuda_pointer pointer = 0;
    GVN_TRY(GVN_CUDA_IN(state, error, cuMemAlloc, &pointer, memory->bytes));
    memory->handle = (void *)(uintptr_t)pointer; /* NOLINT(performance-no-int-to-ptr) */
    return GVN_OK;
}

static bool ask_about(const gvn_cuda_state *state, gvn_cuda_pointer pointer, unsigned attribute,
                      void *answer) {
    return GVN_CUDA_IN(state, NULL, cuPointerGetAttribute, answer, attribute, pointer) == GVN_OK;
}

/* Managed memory is open to every context, and memory that is mapped or from a pool names none. */
static bool is_of_another_context(const gvn_cuda_state *state, gvn_cuda_pointer pointer) {
    gvn_cuda_context owner = NULL;
    unsigned managed = 0;
    ask_about(state, pointer, GVN_CU_POINTER_ATTRIBUTE_CONTEXT, &owner);
    ask_about(state, pointer, GVN_CU_POINTER_ATTRIBUTE_IS_MANAGED, &managed);
    return owner && owner != state->context && !managed;
}

/* A kernel that strays spoils the primary context for every library in the process. */
static gvn_status cuda_wrap(void *opaque, gvn_memory *memory, gvn_error *error) {
    gvn_cuda_state *state = opaque;
    gvn_cuda_pointer pointer = (uintptr_t)memory->handle, first = 0;
    int ordinal = -1;
    if (!ask_about(state, pointer, GVN_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, &ordinal) ||
        ordinal != state->card.device)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the pointer is not to memory of cuda:%d",
                        state->card.device);
    if (is_of_another_context(state, pointer))
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "the pointer does not belong to the primary context of cuda:%d",
                        state->card.device);
    size_t bytes = 0;
    if (ask_about(state, pointer, GVN_CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, &first) &&
        ask_about(state, pointer, GVN_CU_POINTER_ATTRIBUTE_RANGE_SIZE, &bytes) &&
        memory->bytes > first + bytes - pointer)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the pointer has %llu bytes after it, not %zu",
                        first + bytes - pointer, memory->bytes);
    return GVN_OK;
}

static void cuda_free(void *state, gvn_memory *memory) {
    if (memory->kind == GVN_MEMORY_PINNED)
        (void)GVN_CUDA_IN(state, NULL, cuMemFreeHost, memory->host);
    else
        (void)GVN_CUDA_IN(state, NULL, cuMemFree, (uintptr_t)memory->handle);
}

static gvn_status cuda_write(void *opaque, gvn_queue queue, gvn_address target, const void *source,
                             size_t bytes, gvn_error *error) {
    gvn_cuda_state *state = opaque;
    return GVN_CUDA_IN(state, error, cuMemcpyHtoDAsync, gvn_cuda_address(target), source, bytes,
                       state->queues[queue]);
}

static gvn_status cuda_read(void *opaque, gvn_queue queue, void *target, gvn_address source,
                            size_t bytes, gvn_error *error) {
    gvn_cuda_state *state = opaque;
    return GVN_CUDA_IN(state, error, cuMemcpyDtoHAsync, target, gvn_cuda_address(source), bytes,
                       state->queues[queue]);
}

static gvn_status cuda_copy(void *opaque, gvn_queue queue, gvn_address target, gvn_address source,
                            size_t bytes, gvn_error *error) {
    gvn_cuda_state *state = opaque;
    return GVN_CUDA_IN(state, error, cuMemcpyDtoDAsync, gvn_cuda_address(target),
                       gvn_cuda_address(source), bytes, state->queues[queue]);
}

static gvn_status cuda_record(void *opaque, gvn_queue queue, int event, gvn_error *error) {
    gvn_cuda_state *state = opaque;
    return GVN_CUDA_IN(state, error, cuEventRecord, state->events[event], state->queues[queue]);
}

static gvn_status cuda_wait(void *opaque, gvn_queue queue, int event, gvn_error *error) {
    gvn_cuda_state *state = opaque;
    if (queue == GVN_QUEUE_HOST)
        return GVN_CUDA_IN(state, error, cuEventSynchronize, state->events[event]);
    return GVN_CUDA_IN(state, error, cuStreamWaitEvent, state->queues[queue], state->events[event],
                       0);
}

/* Either queue may be using host memory, so a failure of one does not excuse the other. */
static gvn_status cuda_sync(void *opaque, gvn_error *error) {
    gvn_cuda_state *state = opaque;
    gvn_status copy = GVN_CUDA_IN(state, error, cuStreamSynchronize, state->queues[GVN_QUEUE_COPY]);
    return GVN_CUDA_IN(state, error, cuStreamSynchronize, state->queues[GVN_QUEUE_COMPUTE]) ?: copy;
}

const gvn_backend gvn_cuda_backend = {
    .name = "cuda",
    .enumerate = gvn_cuda_enumerate,
    .describe = gvn_cuda_describe,
    .open = cuda_open,
    .close = cuda_close,
    .stream = cuda_stream,
    .allocate = cuda_allocate,
    .wrap = cuda_wrap,
    .free = cuda_free,
    .write = cuda_write,
    .read = cuda_read,
    .copy = cuda_copy,
    .build = gvn_cuda_build,
    .unload = gvn_cuda_unload,
    .kernel = gvn_cuda_kernel,
    .launch = gvn_cuda_launch,
    .gemm = gvn_cuda_gemm,
    .record = cuda_record,
    .wait = cuda_wait,
    .sync = cuda_sync,
};
