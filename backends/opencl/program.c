/* Building OpenCL programs, through the disk cache, and launching their kernels. */
#include "backends/opencl/opencl.h"

#include "backends/cache.h"
#include "base/error.h"
#include "base/memory.h"

#include <string.h>

typedef struct built {
    cl_program program;
    cl_kernel *kernels;
    size_t kernel_count, kernel_capacity;
} built;

void gvn_opencl_unload(void *state, void *program) {
    built *self = program;
    for (size_t i = 0; i < self->kernel_count; i++)
        gvn_cl.clReleaseKernel(self->kernels[i]);
    if (self->program)
        gvn_cl.clReleaseProgram(self->program);
    gvn_free(self->kernels);
    gvn_free(self);
}

static cl_int build(const gvn_opencl_device *device, cl_program program, const char *source) {
    const char *options =
        strstr(source, GVN_WITHOUT_BARRIERS) ? device->barrier_free_options : device->build_options;
    return gvn_cl.clBuildProgram(program, 1, &device->id, options, NULL, NULL);
}

static cl_program load_cached(const gvn_opencl_state *state, gvn_cache_key key) {
    size_t bytes;
    unsigned char *binary = gvn_cache_load(key, &bytes);
    if (!binary)
        return NULL;
    const unsigned char *binaries[] = {binary};
    cl_program program = gvn_cl.clCreateProgramWithBinary(state->context, 1, &state->device->id,
                                                          &bytes, binaries, NULL, NULL);
    gvn_free(binary);
    if (program && build(state->device, program, key.source) != CL_SUCCESS) {
        gvn_cl.clReleaseProgram(program);
        return NULL;
    }
    return program;
}

/* In a caller's context of several devices there are several binaries, and none is stored. */
static void store(cl_program program, gvn_cache_key key) {
    size_t bytes = 0;
    if (gvn_cl.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof bytes, &bytes, NULL) !=
        CL_SUCCESS)
        return;
    unsigned char *binary = bytes > 0 ? gvn_allocate(bytes, 1) : NULL;
    if (binary && gvn_cl.clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary,
                                          NULL) == CL_SUCCESS)
        gvn_cache_store(key, binary, bytes);
    gvn_free(binary);
}

static gvn_status report_log(const gvn_opencl_device *device, cl_program program,
                             gvn_error *error) {
    size_t bytes = 0;
    gvn_cl.clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
    char *log = gvn_allocate(bytes + 1, 1);
    if (!log)
        return GVN_OUT_OF_MEMORY(error);
    gvn_cl.clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, bytes, log, NULL);
    gvn_error_set(error, GVN_ERROR_DEVICE, "the compiler says: %s", log);
    gvn_free(log);
    return GVN_ERROR_DEVICE;
}

static gvn_status compile(const gvn_opencl_state *state, gvn_cache_key key, cl_program *program,
                          gvn_error *error) {
    cl_int result;
    *program = gvn_cl.clCreateProgramWithSource(state->context, 1, &key.source, NULL, &result);
    GVN_TRY(gvn_opencl_check(result, "clCreateProgramWithSource", error));
    result = build(state->device, *program, key.source);
    if (result == CL_BUILD_PROGRAM_FAILURE)
        return report_log(state->device, *program, error);
    GVN_TRY(gvn_opencl_check(result, "clBuildProgram", error));
    if (!state->device->skips_cache)
        store(*program, key);
    return GVN_OK;
}

gvn_status gvn_opencl_build(void *opaque, const char *source, void **program, bool *cached,
                            gvn_error *error) {
    gvn_opencl_state *state = opaque;
    built *self = gvn_allocate(1, sizeof *self);
    if (!self)
        return GVN_OUT_OF_MEMORY(error);
    const gvn_cache_key key = {state->device->compiler, source};
    self->program = load_cached(state, key);
    *cached = self->program != NULL;
    gvn_status status = *cached ? GVN_OK : compile(state, key, &self->program, error);
    if (status == GVN_OK)
        *program = self;
    else
        gvn_opencl_unload(state, self);
    return status;
}

gvn_status gvn_opencl_kernel(void *state, void *program, const char *name, void **kernel,
                             gvn_error *error) {
    built *self = program;
    if (!gvn_reserve(&self->kernels, &self->kernel_capacity, self->kernel_count + 1,
                     sizeof(cl_kernel)))
        return GVN_OUT_OF_MEMORY(error);
    cl_int result;
    *kernel = gvn_cl.clCreateKernel(self->program, name, &result);
    GVN_TRY(gvn_opencl_check(result, "clCreateKernel", error));
    self->kernels[self->kernel_count++] = *kernel;
    return GVN_OK;
}

/*
 * A launch of too many lanes goes in parts. Each has its first group and the count of all groups as
 * the offsets of two more axes, where kernels/dialect/opencl.cl looks for them.
 */
static gvn_status enqueue(const gvn_opencl_state *state, cl_kernel kernel, size_t groups,
                          size_t group_size, gvn_error *error) {
    const size_t most = state->device->most_lanes / group_size;
    const bool whole = groups <= most;
    for (size_t first = 0; first < groups; first += most) {
        const size_t offsets[] = {0, first, groups}, group[] = {group_size, 1, 1};
        const size_t lanes[] = {GVN_MIN(most, groups - first) * group_size, 1, 1};
        GVN_OPENCL_TRY(clEnqueueNDRangeKernel, state->queues[GVN_QUEUE_COMPUTE], kernel,
                       whole ? 1 : 3, whole ? NULL : offsets, lanes, group, 0, NULL, NULL);
    }
    return GVN_OK;
}

gvn_status gvn_opencl_launch(void *opaque, void *kernel, const gvn_launch *launch,
                             gvn_error *error) {
    gvn_opencl_state *state = opaque;
    cl_uint position = 0;
    for (int i = 0; i < launch->address_count; i++) {
        gvn_address address = launch->addresses[i];
        cl_mem buffer = address.memory ? address.memory->handle : NULL;
        cl_ulong offset = address.offset;
        GVN_OPENCL_TRY(clSetKernelArg, kernel, position++, sizeof(cl_mem), &buffer);
        GVN_OPENCL_TRY(clSetKernelArg, kernel, position++, sizeof offset, &offset);
    }
    if (launch->argument_bytes > 0)
        GVN_OPENCL_TRY(clSetKernelArg, kernel, position, launch->argument_bytes, launch->arguments);
    GVN_TRY(enqueue(state, kernel, (size_t)launch->groups, (size_t)launch->group_size, error));
    /* Without this a driver may hold the kernel back while the host prepares the next. */
    GVN_OPENCL_TRY(clFlush, state->queues[GVN_QUEUE_COMPUTE]);
    return GVN_OK;
}
