/* Errors, arrays, devices and contexts: what every system shares. */
#ifndef GRAVANE_CORE_H
#define GRAVANE_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define GVN_API extern "C" __attribute__((visibility("default")))
#else
#define GVN_API extern __attribute__((visibility("default")))
#endif

/** The library's version, such as "0.1.0". */
GVN_API const char *gvn_version(void);

/* Errors */

typedef enum gvn_status {
    GVN_OK = 0,
    GVN_ERROR_ARGUMENT,    /**< A wrong call: a bad option, shape, name or expression. */
    GVN_ERROR_INPUT,       /**< Data that is malformed or out of range. */
    GVN_ERROR_FILE,        /**< A file that cannot be read or written. */
    GVN_ERROR_MEMORY,      /**< Out of memory, or over the context's limit. */
    GVN_ERROR_DEVICE,      /**< A device that is absent, or whose driver failed. */
    GVN_ERROR_UNSUPPORTED, /**< Work that the chosen device cannot do. */
    GVN_ERROR_CONVERGENCE, /**< An iteration that did not reach its tolerance. */
    GVN_ERROR_CANCELLED,   /**< The progress callback asked to stop. */
} gvn_status;

/** Filled by a call that fails, and untouched otherwise. Every `error` parameter may be NULL. */
typedef struct gvn_error {
    gvn_status status;
    char message[1024];
} gvn_error;

/* Arrays */

typedef enum gvn_type {
    GVN_NONE = 0, /**< Marks an optional array as absent, as in a zeroed gvn_array. */
    GVN_FLOAT32,
    GVN_FLOAT64,
    GVN_INT32,
    GVN_INT64,
} gvn_type;

#define GVN_MAX_RANK 6

/** Memory on a device. It keeps its context alive. */
typedef struct gvn_buffer gvn_buffer;

/** A borrowed view of host memory (`data`) or of device memory (`buffer` and `offset`). */
typedef struct gvn_array {
    gvn_type type;
    int rank;
    int64_t shape[GVN_MAX_RANK];
    int64_t strides[GVN_MAX_RANK]; /**< In elements. */
    void *data;
    gvn_buffer *buffer;
    size_t offset; /**< In bytes, from the start of `buffer`. */
} gvn_array;

/** The size of one element in bytes, or 0 for GVN_NONE. */
GVN_API size_t gvn_type_size(gvn_type type);

/** A view of contiguous host memory. Only an array passed as an output is ever written. */
GVN_API gvn_array gvn_vector(const void *data, gvn_type type, int64_t length);

/** A row-major view of contiguous host memory. */
GVN_API gvn_array gvn_matrix(const void *data, gvn_type type, int64_t rows, int64_t columns);

/* Devices */

typedef enum gvn_device_kind {
    GVN_DEVICE_CPU, /**< Also an OpenCL device that is a CPU. */
    GVN_DEVICE_INTEGRATED_GPU,
    GVN_DEVICE_DISCRETE_GPU,
} gvn_device_kind;

typedef struct gvn_device_info {
    char name[32];    /**< What gvn_context_options.device takes: "cpu", "cuda:0", "opencl:1". */
    char model[128];  /**< As the vendor calls it. */
    char driver[128]; /**< The driver and its version; the instruction set for the CPU. */
    gvn_device_kind kind;
    int compute_units; /**< Physical cores, or multiprocessors. */
    size_t memory;     /**< In bytes. */
    bool float64;
    char pci[20];  /**< Its address, such as "0000:3b:00.0"; empty if it has none. */
    int numa_node; /**< The one that it is nearest, or -1. */
} gvn_device_info;

/** Receives a device, which is valid during the call. */
typedef void gvn_device_callback(void *data, const gvn_device_info *device);

/** Receives the name of a back end that has no device, and the reason. */
typedef void gvn_missing_callback(void *data, const char *backend, const char *reason);

/** Reports every device, loading the drivers that are installed. `missing` may be NULL. */
GVN_API void gvn_list_devices(gvn_device_callback *found, gvn_missing_callback *missing,
                              void *data);

/** The physical cores that the calling thread may use. */
GVN_API int gvn_core_count(void);

/** The bytes that this process may use: the machine's, within its job's or container's limit. */
GVN_API size_t gvn_host_memory(void);

/** Processors, and the memory that is nearest them. */
typedef struct gvn_numa_node {
    int number;
    char processors[128]; /**< As the system numbers them: "0-15,32-47". */
    size_t memory;        /**< In bytes. */
} gvn_numa_node;

/** Receives a node, which is valid during the call. */
typedef void gvn_numa_callback(void *data, const gvn_numa_node *node);

/** Reports every NUMA node that this process may use. */
GVN_API void gvn_list_numa_nodes(gvn_numa_callback *found, void *data);

/**
 * Names folders, parted by colons, to search before the system's for the libraries that are opened
 * on first use, such as NVRTC, cuBLAS and OpenBLAS. It holds for the whole process; NULL is none.
 */
GVN_API gvn_status gvn_set_library_path(const char *folders, gvn_error *error);

/* Contexts */

/** Devices and settings. Calls on one context take turns; several contexts run side by side. */
typedef struct gvn_context gvn_context;

/**
 * Receives the share of a call's work that is done, from 0 to 1, on the calling thread. Returning
 * false cancels the call. It must not use the context.
 */
typedef bool gvn_progress_callback(void *data, const char *task, double done);

/**
 * Receives notes on what the library chose or compiled. It must not use the context. With a list of
 * devices it may be called from other threads, one at a time.
 */
typedef void gvn_log_callback(void *data, const char *message);

typedef struct gvn_context_options {
    size_t size;
    /**
     * "auto", "cpu", "cpu:avx2", "cuda", "opencl:1", or a list such as "cuda:0,cuda:1". NULL is
     * $GRAVANE_DEVICE, or else "auto".
     */
    const char *device;
    int threads;         /**< 0 for one a physical core that this process may use. */
    size_t memory_limit; /**< Device memory in bytes (scratch, on the CPU); 0 asks the device. */
    /** The caller's CUstream or cl_command_queue, for a named device; NULL for one of our own. */
    void *stream;
    gvn_progress_callback *progress;
    void *progress_data;
    gvn_log_callback *log;
    void *log_data;
} gvn_context_options;

#define GVN_CONTEXT_OPTIONS_INIT                                                                   \
    { sizeof(gvn_context_options), NULL, 0, 0, NULL, NULL, NULL, NULL, NULL }

/** Sets the defaults for languages without macros; `size` is that of the caller's struct. */
GVN_API void gvn_context_options_init(gvn_context_options *options, size_t size);

/** Opens a context; `options` may be NULL. A named device that is absent is an error. */
GVN_API gvn_status gvn_context_open(const gvn_context_options *options, gvn_context **context,
                                    gvn_error *error);

/** Replaces every setting but the device. It is cheap enough to call before each operation. */
GVN_API gvn_status gvn_context_configure(gvn_context *context, const gvn_context_options *options,
                                         gvn_error *error);

/** Gives up the context, which lives on until its buffers are released. NULL is ignored. */
GVN_API void gvn_context_close(gvn_context *context);

/** Where and how the context's latest operation ran. */
typedef struct gvn_report {
    char device[32];
    char passed_over[256]; /**< Why "auto" took no GPU; empty if it did, or a device was named. */
    int threads;
    double compile_seconds;
    double transfer_seconds;
    size_t peak_memory; /**< The most that was counted against the memory limit. */
} gvn_report;

/** Describes the latest operation. */
GVN_API gvn_report gvn_context_report(gvn_context *context);

/** One device of a list, and how much it has done of all the work that was shared so far. */
typedef struct gvn_device_share {
    char device[32];
    double share; /**< From 0 to 1. */
} gvn_device_share;

/** Describes a device of the context's list. False if there is no list, or no such index. */
GVN_API bool gvn_context_share(gvn_context *context, int index, gvn_device_share *share);

/** Waits for the operations with device outputs. Those with host outputs have already ended. */
GVN_API gvn_status gvn_context_synchronize(gvn_context *context, gvn_error *error);

/* Device buffers */

/** Allocates on the context's device; under "auto", on the best one. */
GVN_API gvn_status gvn_buffer_create(gvn_context *context, size_t bytes, gvn_buffer **buffer,
                                     gvn_error *error);

/** Borrows the caller's memory on a named device: a CUDA pointer, a cl_mem or a host pointer. */
GVN_API gvn_status gvn_buffer_wrap(gvn_context *context, void *handle, size_t bytes,
                                   gvn_buffer **buffer, gvn_error *error);

/** Copies from the host, after the earlier operations, and returns when it is done. */
GVN_API gvn_status gvn_buffer_write(gvn_buffer *buffer, size_t offset, const void *source,
                                    size_t bytes, gvn_error *error);

/** Copies to the host, after the earlier operations, and returns when it is done. */
GVN_API gvn_status gvn_buffer_read(gvn_buffer *buffer, size_t offset, void *target, size_t bytes,
                                   gvn_error *error);

/** Releases a buffer. NULL is ignored. */
GVN_API void gvn_buffer_release(gvn_buffer *buffer);

#endif
