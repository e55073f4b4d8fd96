/* What the files of the OpenCL back end share. */
#ifndef GRAVANE_BACKENDS_OPENCL_OPENCL_H
#define GRAVANE_BACKENDS_OPENCL_OPENCL_H

#include "backends/backend.h"

#define CL_TARGET_OPENCL_VERSION 120
#ifdef __APPLE__
#define CL_SILENCE_DEPRECATION
#include <OpenCL/cl.h>
#else
#include <CL/cl.h>
#endif

/* clang-format off */
#define GVN_OPENCL_FUNCTIONS(X) \
    X(clBuildProgram) X(clCreateBuffer) X(clCreateCommandQueue) X(clCreateContext) \
    X(clCreateKernel) X(clCreateProgramWithBinary) X(clCreateProgramWithSource) \
    X(clEnqueueBarrierWithWaitList) X(clEnqueueCopyBuffer) X(clEnqueueMapBuffer) \
    X(clEnqueueMarkerWithWaitList) X(clEnqueueNDRangeKernel) X(clEnqueueReadBuffer) \
    X(clEnqueueUnmapMemObject) X(clEnqueueWriteBuffer) X(clFinish) X(clFlush) \
    X(clGetCommandQueueInfo) X(clGetDeviceIDs) X(clGetDeviceInfo) \
    X(clGetMemObjectInfo) X(clGetPlatformIDs) X(clGetPlatformInfo) X(clGetProgramBuildInfo) \
    X(clGetProgramInfo) X(clReleaseCommandQueue) X(clReleaseContext) X(clReleaseEvent) \
    X(clReleaseKernel) X(clReleaseMemObject) X(clReleaseProgram) X(clRetainCommandQueue) \
    X(clRetainContext) X(clSetKernelArg) X(clWaitForEvents)
/* clang-format on */

/* The ICD loader's functions, once the back end has enumerated a device. */
extern struct gvn_opencl_functions {
#define X(name) __typeof__(name) *name;
    GVN_OPENCL_FUNCTIONS(X)
#undef X
} gvn_cl;

typedef struct gvn_opencl_device {
    cl_platform_id platform;
    cl_device_id id;
    gvn_capabilities capabilities;
    char build_options[64];
    char barrier_free_options[64]; /* For a source with GVN_WITHOUT_BARRIERS. */
    char compiler[640];            /* Its part of a cache key. */
    bool skips_cache;
    uint32_t most_lanes;                 /* In one launch. */
    _Atomic(cl_context) lasting_context; /* One that CLBlast holds on to, or NULL. */
} gvn_opencl_device;

typedef struct gvn_opencl_state {
    gvn_opencl_device *device;
    cl_context context;
    bool own_context;           /* Not the caller's. */
    cl_command_queue queues[2]; /* By gvn_queue. Each holds a reference. */
    cl_command_queue own_queue; /* The compute queue when the caller gives none. */
    cl_event events[GVN_EVENTS];
} gvn_opencl_state;

/* Turns the result of the function `call` into a status. */
gvn_status gvn_opencl_check(cl_int result, const char *call, gvn_error *error);

/* Calls a function that returns its result, and returns from the caller if that is a failure. */
#define GVN_OPENCL_TRY(function, ...)                                                              \
    GVN_TRY(gvn_opencl_check(gvn_cl.function(__VA_ARGS__), #function, error))

/* Drivers built on LLVM replace the process's handlers as they start. These undo that. */
void gvn_opencl_save_signals(void);
void gvn_opencl_restore_signals(void);

gvn_status gvn_opencl_enumerate(int *count, gvn_error *error);
gvn_opencl_device *gvn_opencl_device_at(int index);

/* Fills in a device from its `platform` and `id`. False if it cannot run Gravane's kernels. */
bool gvn_opencl_inspect(gvn_opencl_device *device, int index);

gvn_status gvn_opencl_build(void *state, const char *source, void **program, bool *cached,
                            gvn_error *error);
void gvn_opencl_unload(void *state, void *program);
gvn_status gvn_opencl_kernel(void *state, void *program, const char *name, void **kernel,
                             gvn_error *error);
gvn_status gvn_opencl_launch(void *state, void *kernel, const gvn_launch *launch, gvn_error *error);

gvn_status gvn_opencl_gemm(void *state, const gvn_gemm *gemm, int threads, gvn_error *error);

#endif
