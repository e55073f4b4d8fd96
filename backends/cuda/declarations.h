/*
 * The little of the driver API, NVRTC and cuBLAS that Gravane uses, so that building it needs no
 * toolkit. A test checks every line against the toolkit's headers.
 *
 * A function is X(result, name, the suffix of its symbol, parameters). Enumerations are `unsigned`.
 */
#ifndef GRAVANE_BACKENDS_CUDA_DECLARATIONS_H
#define GRAVANE_BACKENDS_CUDA_DECLARATIONS_H

#include <stddef.h>
#include <stdint.h>

typedef unsigned long long gvn_cuda_pointer;
typedef struct CUctx_st *gvn_cuda_context;
typedef struct CUstream_st *gvn_cuda_stream;
typedef struct CUevent_st *gvn_cuda_event;
typedef struct CUmod_st *gvn_cuda_module;
typedef struct CUfunc_st *gvn_cuda_function;
typedef struct _nvrtcProgram *gvn_nvrtc_program; /* NOLINT(bugprone-reserved-identifier) */
typedef struct cublasContext *gvn_cublas_handle;

/* clang-format off */
#define GVN_CUDA_CONSTANTS(X) \
    X(CUDA_SUCCESS, 0) \
    X(CUDA_ERROR_OUT_OF_MEMORY, 2) \
    X(CUDA_ERROR_ILLEGAL_ADDRESS, 700) \
    X(CUDA_ERROR_LAUNCH_TIMEOUT, 702) \
    X(CUDA_ERROR_HARDWARE_STACK_ERROR, 714) \
    X(CUDA_ERROR_LAUNCH_FAILED, 719) \
    X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 8) \
    X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16) \
    X(CU_DEVICE_ATTRIBUTE_INTEGRATED, 18) \
    X(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, 33) \
    X(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID, 34) \
    X(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, 50) \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75) \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76) \
    X(CU_EVENT_DISABLE_TIMING, 2) \
    X(CU_POINTER_ATTRIBUTE_CONTEXT, 1) \
    X(CU_POINTER_ATTRIBUTE_IS_MANAGED, 8) \
    X(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9) \
    X(CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, 11) \
    X(CU_POINTER_ATTRIBUTE_RANGE_SIZE, 12) \
    X(CU_STREAM_CAPTURE_STATUS_NONE, 0) \
    X(CU_STREAM_DEFAULT, 0) \
    X(CU_STREAM_NON_BLOCKING, 1) \
    X(CU_STREAM_PER_THREAD, 2) \
    X(CU_LAUNCH_PARAM_BUFFER_POINTER, 1) \
    X(CU_LAUNCH_PARAM_BUFFER_SIZE, 2) \
    X(NVRTC_SUCCESS, 0) \
    X(CUBLAS_STATUS_SUCCESS, 0) \
    X(CUBLAS_STATUS_ALLOC_FAILED, 3) \
    X(CUBLAS_STATUS_NOT_SUPPORTED, 15) \
    X(CUBLAS_OP_N, 0) \
    X(CUBLAS_OP_T, 1) \
    X(CUBLAS_DEFAULT_MATH, 0)

#define GVN_CUDA_FUNCTIONS(X) \
    X(unsigned, cuInit, , (unsigned)) \
    X(unsigned, cuDriverGetVersion, , (int *)) \
    X(unsigned, cuGetErrorString, , (unsigned, const char **)) \
    X(unsigned, cuDeviceGetCount, , (int *)) \
    X(unsigned, cuDeviceGet, , (int *, int)) \
    X(unsigned, cuDeviceGetName, , (char *, int, int)) \
    X(unsigned, cuDeviceGetAttribute, , (int *, unsigned, int)) \
    X(unsigned, cuDeviceTotalMem, _v2, (size_t *, int)) \
    X(unsigned, cuDevicePrimaryCtxRetain, , (gvn_cuda_context *, int)) \
    X(unsigned, cuDevicePrimaryCtxRelease, _v2, (int)) \
    X(unsigned, cuCtxPushCurrent, _v2, (gvn_cuda_context)) \
    X(unsigned, cuCtxPopCurrent, _v2, (gvn_cuda_context *)) \
    X(unsigned, cuMemGetInfo, _v2, (size_t *, size_t *)) \
    X(unsigned, cuMemAlloc, _v2, (gvn_cuda_pointer *, size_t)) \
    X(unsigned, cuMemFree, _v2, (gvn_cuda_pointer)) \
    X(unsigned, cuMemHostAlloc, , (void **, size_t, unsigned)) \
    X(unsigned, cuMemFreeHost, , (void *)) \
    X(unsigned, cuPointerGetAttribute, , (void *, unsigned, gvn_cuda_pointer)) \
    X(unsigned, cuMemcpyHtoDAsync, _v2, (gvn_cuda_pointer, const void *, size_t, gvn_cuda_stream)) \
    X(unsigned, cuMemcpyDtoHAsync, _v2, (void *, gvn_cuda_pointer, size_t, gvn_cuda_stream)) \
    X(unsigned, cuMemcpyDtoDAsync, _v2, \
      (gvn_cuda_pointer, gvn_cuda_pointer, size_t, gvn_cuda_stream)) \
    X(unsigned, cuModuleLoadData, , (gvn_cuda_module *, const void *)) \
    X(unsigned, cuModuleUnload, , (gvn_cuda_module)) \
    X(unsigned, cuModuleGetFunction, , (gvn_cuda_function *, gvn_cuda_module, const char *)) \
    X(unsigned, cuLaunchKernel, , \
      (gvn_cuda_function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
       gvn_cuda_stream, void **, void **)) \
    X(unsigned, cuStreamCreate, , (gvn_cuda_stream *, unsigned)) \
    X(unsigned, cuStreamDestroy, _v2, (gvn_cuda_stream)) \
    X(unsigned, cuStreamGetCtx, , (gvn_cuda_stream, gvn_cuda_context *)) \
    X(unsigned, cuStreamIsCapturing, , (gvn_cuda_stream, unsigned *)) \
    X(unsigned, cuStreamSynchronize, , (gvn_cuda_stream)) \
    X(unsigned, cuStreamWaitEvent, , (gvn_cuda_stream, gvn_cuda_event, unsigned)) \
    X(unsigned, cuEventCreate, , (gvn_cuda_event *, unsigned)) \
    X(unsigned, cuEventDestroy, _v2, (gvn_cuda_event)) \
    X(unsigned, cuEventRecord, , (gvn_cuda_event, gvn_cuda_stream)) \
    X(unsigned, cuEventSynchronize, , (gvn_cuda_event))

#define GVN_NVRTC_FUNCTIONS(X) \
    X(unsigned, nvrtcVersion, , (int *, int *)) \
    X(const char *, nvrtcGetErrorString, , (unsigned)) \
    X(unsigned, nvrtcGetNumSupportedArchs, , (int *)) \
    X(unsigned, nvrtcGetSupportedArchs, , (int *)) \
    X(unsigned, nvrtcCreateProgram, , (gvn_nvrtc_program *, const char *, const char *, int, \
                                       const char *const *, const char *const *)) \
    X(unsigned, nvrtcDestroyProgram, , (gvn_nvrtc_program *)) \
    X(unsigned, nvrtcCompileProgram, , (gvn_nvrtc_program, int, const char *const *)) \
    X(unsigned, nvrtcGetProgramLogSize, , (gvn_nvrtc_program, size_t *)) \
    X(unsigned, nvrtcGetProgramLog, , (gvn_nvrtc_program, char *)) \
    X(unsigned, nvrtcGetCUBINSize, , (gvn_nvrtc_program, size_t *)) \
    X(unsigned, nvrtcGetCUBIN, , (gvn_nvrtc_program, char *)) \
    X(unsigned, nvrtcGetPTXSize, , (gvn_nvrtc_program, size_t *)) \
    X(unsigned, nvrtcGetPTX, , (gvn_nvrtc_program, char *))

#define GVN_CUBLAS_GEMM(real) \
    (gvn_cublas_handle, unsigned, unsigned, int, int, int, const real *, const real *, int, \
     const real *, int, const real *, real *, int)

#define GVN_CUBLAS_FUNCTIONS(X) \
    X(unsigned, cublasCreate, _v2, (gvn_cublas_handle *)) \
    X(unsigned, cublasDestroy, _v2, (gvn_cublas_handle)) \
    X(unsigned, cublasSetStream, _v2, (gvn_cublas_handle, gvn_cuda_stream)) \
    X(unsigned, cublasSetMathMode, , (gvn_cublas_handle, unsigned)) \
    X(unsigned, cublasSgemm, _v2, GVN_CUBLAS_GEMM(float)) \
    X(unsigned, cublasDgemm, _v2, GVN_CUBLAS_GEMM(double))
/* clang-format on */

enum {
#define X(name, value) GVN_##name = (value),
    GVN_CUDA_CONSTANTS(X)
#undef X
};

#endif
