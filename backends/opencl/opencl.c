/* The OpenCL back end: its queues, memory and events. */
#include "backends/opencl/opencl.h"

#include "base/error.h"
#include "base/memory.h"

static gvn_status opencl_describe(int index, gvn_capabilities *capabilities, gvn_error *error) {
    *capabilities = gvn_opencl_device_at(index)->capabilities;
    return GVN_OK;
}

static void opencl_close(void *opaque) {
    gvn_opencl_state *state = opaque;
    for (int event = 0; event < GVN_EVENTS; event++)
        if (state->events[event])
            gvn_cl.clReleaseEvent(state->events[event]);
    cl_command_queue queues[] = {state->queues[0], state->queues[1], state->own_queue};
    for (size_t i = 0; i < GVN_COUNT_OF(queues); i++)
        if (queues[i])
            gvn_cl.clReleaseCommandQueue(queues[i]);
    if (state->context)
        gvn_cl.clReleaseContext(state->context);
    gvn_free(state);
}

/* Checks that the caller's queue suits the device, and gives its context. */
static gvn_status inspect_queue(const gvn_opencl_device *device, cl_command_queue queue,
                                cl_context *context, gvn_error *error) {
    cl_device_id id;
    cl_command_queue_properties properties;
    GVN_OPENCL_TRY(clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &id, NULL);
    GVN_OPENCL_TRY(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES, sizeof properties,
                   &properties, NULL);
    if (id != device->id)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the queue does not belong to %s (%s)",
                        device->capabilities.info.name, device->capabilities.info.model);
    if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the queue must run its commands in order");
    GVN_OPENCL_TRY(clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT, sizeof(cl_context), context,
                   NULL);
    return GVN_OK;
}

static gvn_status opencl_stream(void *opaque, void *stream, gvn_error *error) {
    gvn_opencl_state *state = opaque;
    cl_command_queue queue = stream ? stream : state->own_queue;
    cl_context context;
    GVN_TRY(inspect_queue(state->device, queue, &context, error));
    if (context != state->context)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "the queue is of another cl_context: give it when opening the context");
    GVN_OPENCL_TRY(clRetainCommandQueue, queue);
    if (state->queues[GVN_QUEUE_COMPUTE])
        gvn_cl.clReleaseCommandQueue(state->queues[GVN_QUEUE_COMPUTE]);
    state->queues[GVN_QUEUE_COMPUTE] = queue;
    return GVN_OK;
}

static gvn_status make_context(gvn_opencl_state *state, cl_command_queue stream, gvn_error *error) {
    const gvn_opencl_device *device = state->device;
    cl_context context = device->lasting_context;
    state->own_context = !stream;
    if (stream)
        GVN_TRY(inspect_queue(device, stream, &context, error));
    if (context) {
        GVN_OPENCL_TRY(clRetainContext, context);
        state->context = context;
        return GVN_OK;
    }
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                          (cl_context_properties)device->platform, 0};
    cl_int result;
    state->context = gvn_cl.clCreateContext(properties, 1, &device->id, NULL, NULL, &result);
    return gvn_opencl_check(result, "clCreateContext", error);
}

static gvn_status make_queue(gvn_opencl_state *state, cl_command_queue *queue, gvn_error *error) {
    cl_int result;
    *queue = gvn_cl.clCreateCommandQueue(state->context, state->device->id, 0, &result);
    return gvn_opencl_check(result, "clCreateCommandQueue", error);
}

static gvn_status start(gvn_opencl_state *state, void *stream, gvn_error *error) {
    GVN_TRY(make_context(state, stream, error));
    GVN_TRY(make_queue(state, &state->own_queue, error));
    GVN_TRY(make_queue(state, &state->queues[GVN_QUEUE_COPY], error));
    return opencl_stream(state, stream, error);
}

static gvn_status opencl_open(int index, void *stream, gvn_capabilities *capabilities,
                              void **opaque, gvn_error *error) {
    gvn_opencl_state *state = gvn_allocate(1, sizeof *state);
    if (!state)
        return GVN_OUT_OF_MEMORY(error);
    state->device = gvn_opencl_device_at(index);
    gvn_opencl_save_signals();
    gvn_status status = start(state, stream, error);
    gvn_opencl_restore_signals();
    if (status == GVN_OK)
        *opaque = state;
    else
        opencl_close(state);
    return status;
}

/* OpenCL pins host memory only as a buffer that stays mapped. */
static gvn_status opencl_allocate(void *opaque, gvn_memory *memory, gvn_error *error) {
    gvn_opencl_state *state = opaque;
    bool pinned = memory->kind == GVN_MEMORY_PINNED;
    cl_mem_flags flags = CL_MEM_READ_WRITE | (pinned ? CL_MEM_ALLOC_HOST_PTR : 0);
    cl_int result;
    memory->handle = gvn_cl.clCreateBuffer(state->context, flags, memory->bytes, NULL, &result);
    GVN_TRY(gvn_opencl_check(result, "clCreateBuffer", error));
    if (!pinned)
        return GVN_OK;
    memory->host = gvn_cl.clEnqueueMapBuffer(state->queues[GVN_QUEUE_COPY], memory->handle, CL_TRUE,
                                             CL_MAP_READ | CL_MAP_WRITE, 0, memory->bytes, 0, NULL,
                                             NULL, &result);
    if (result != CL_SUCCESS)
        gvn_cl.clReleaseMemObject(memory->handle);
    return gvn_opencl_check(result, "clEnqueueMapBuffer", error);
}

static gvn_status opencl_wrap(void *opaque, gvn_memory *memory, gvn_error *error) {
    gvn_opencl_state *state = opaque;
    cl_context context;
    size_t bytes;
    GVN_OPENCL_TRY(clGetMemObjectInfo, memory->handle, CL_MEM_CONTEXT, sizeof(cl_context), &context,
                   NULL);
    GVN_OPENCL_TRY(clGetMemObjectInfo, memory->handle, CL_MEM_SIZE, sizeof bytes, &bytes, NULL);
    if (context != state->context)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "the cl_mem is of another cl_context: open the context on a queue of that "
                        "one");
    if (bytes < memory->bytes)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the cl_mem has %zu bytes, not %zu", bytes,
                        memory->bytes);
    return GVN_OK;
}

static void opencl_free(void *opaque, gvn_memory *memory) {
    gvn_opencl_state *state = opaque;
    if (memory->host) {
        cl_command_queue queue = state->queues[GVN_QUEUE_COPY];
        gvn_cl.clEnqueueUnmapMemObject(queue, memory->handle, memory->host, 0, NULL, NULL);
        gvn_cl.clFinish(queue);
    }
    gvn_cl.clReleaseMemObject(memory->handle);
}

static gvn_status opencl_write(void *opaque, gvn_queue queue, gvn_address target,
                               const void *source, size_t bytes, gvn_error *error) {
    gvn_opencl_state *state = opaque;
    GVN_OPENCL_TRY(clEnqueueWriteBuffer, state->queues[queue], target.memory->handle, CL_FALSE,
                   target.offset, bytes, source, 0, NULL, NULL);
    return GVN_OK;
}

static gvn_status opencl_read(void *opaque, gvn_queue queue, void *target, gvn_address source,
                              size_t bytes, gvn_error *error) {
    gvn_opencl_state *state = opaque;
    GVN_OPENCL_TRY(clEnqueueReadBuffer, state->queues[queue], source.memory->handle, CL_FALSE,
                   source.offset, bytes, target, 0, NULL, NULL);
    return GVN_OK;
}

static gvn_status opencl_copy(void *opaque, gvn_queue queue, gvn_address target, gvn_address source,
                              size_t bytes, gvn_error *error) {
    gvn_opencl_state *state = opaque;
    GVN_OPENCL_TRY(clEnqueueCopyBuffer, state->queues[queue], source.memory->handle,
                   target.memory->handle, source.offset, target.offset, bytes, 0, NULL, NULL);
    return GVN_OK;
}

static gvn_status opencl_record(void *opaque, gvn_queue queue, int event, gvn_error *error) {
    gvn_opencl_state *state = opaque;
    cl_event marker;
    GVN_OPENCL_TRY(clEnqueueMarkerWithWaitList, state->queues[queue], 0, NULL, &marker);
    if (state->events[event])
        gvn_cl.clReleaseEvent(state->events[event]);
    state->events[event] = marker;
    /* Another queue may wait only for commands that have been flushed. */
    GVN_OPENCL_TRY(clFlush, state->queues[queue]);
    return GVN_OK;
}

static gvn_status opencl_wait(void *opaque, gvn_queue queue, int event, gvn_error *error) {
    gvn_opencl_state *state = opaque;
    if (!state->events[event])
        return GVN_OK;
    if (queue == GVN_QUEUE_HOST)
        GVN_OPENCL_TRY(clWaitForEvents, 1, &state->events[event]);
    else
        GVN_OPENCL_TRY(clEnqueueBarrierWithWaitList, state->queues[queue], 1, &state->events[event],
                       NULL);
    return GVN_OK;
}

static gvn_status opencl_sync(void *opaque, gvn_error *error) {
    gvn_opencl_state *state = opaque;
    cl_int compute = gvn_cl.clFinish(state->queues[GVN_QUEUE_COMPUTE]);
    cl_int copy = gvn_cl.clFinish(state->queues[GVN_QUEUE_COPY]);
    return gvn_opencl_check(compute != CL_SUCCESS ? compute : copy, "clFinish", error);
}

const gvn_backend gvn_opencl_backend = {
    .name = "opencl",
    .enumerate = gvn_opencl_enumerate,
    .describe = opencl_describe,
    .open = opencl_open,
    .close = opencl_close,
    .stream = opencl_stream,
    .allocate = opencl_allocate,
    .wrap = opencl_wrap,
    .free = opencl_free,
    .write = opencl_write,
    .read = opencl_read,
    .copy = opencl_copy,
    .build = gvn_opencl_build,
    .unload = gvn_opencl_unload,
    .kernel = gvn_opencl_kernel,
    .launch = gvn_opencl_launch,
    .gemm = gvn_opencl_gemm,
    .record = opencl_record,
    .wait = opencl_wait,
    .sync = opencl_sync,
};
