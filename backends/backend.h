/* What a back end provides: memory, compilation, launches and GEMM. It holds no algorithm. */
#ifndef GRAVANE_BACKENDS_BACKEND_H
#define GRAVANE_BACKENDS_BACKEND_H

#include <gravane/core.h>

#include <stdio.h>

/* The builds of each system's cpu.c. */
typedef enum gvn_instruction_set {
    GVN_BASELINE,
    GVN_AVX2,
    GVN_AVX512,
    GVN_INSTRUCTION_SETS,
} gvn_instruction_set;

/* Declares the builds of a system's table of operations, and lists them by instruction set. */
#define GVN_DECLARE_CPU_BUILDS(type, name)                                                         \
    extern const type name##_baseline, name##_avx2, name##_avx512
#if defined(__x86_64__)
#define GVN_CPU_BUILDS(name)                                                                       \
    { &name##_baseline, &name##_avx2, &name##_avx512 }
#else
#define GVN_CPU_BUILDS(name)                                                                       \
    { &name##_baseline }
#endif

/* How kernels/dialect carries out team operations. */
typedef enum gvn_dialect {
    GVN_DIALECT_NONE, /* The CPU back end runs cpu.c, and no kernels. */
    GVN_DIALECT_CUDA,
    GVN_DIALECT_OPENCL_PTX,       /* NVIDIA's OpenCL, which has no subgroup extension. */
    GVN_DIALECT_OPENCL_SUBGROUPS, /* cl_khr_subgroups or cl_intel_subgroups. */
    GVN_DIALECT_OPENCL_EMULATED,  /* Through local memory; a work-group holds one team. */
    GVN_DIALECT_C,                /* Plain C, for the tests' lane simulator. */
} gvn_dialect;

/* A source with this line of kernels/common/no_barriers.cl is safe with any optimiser. */
#define GVN_WITHOUT_BARRIERS "#define WITHOUT_BARRIERS\n"

/* Every GPU can launch a group of this size, however many registers its kernel takes. */
#define GVN_LARGEST_GROUP 256

typedef struct gvn_capabilities {
    gvn_device_info info;
    size_t available_memory; /* The default memory limit. */
    size_t largest_allocation;
    /* For devices that run kernels. */
    gvn_dialect dialect;
    int team_width;
    int largest_group;   /* Lanes in a work-group: a multiple of team_width. */
    size_t local_memory; /* The most that one work-group can declare. */
    bool unoptimised;    /* The compiler's optimiser gets barriers wrong, and is turned off. */
    /* For the CPU. */
    gvn_instruction_set instruction_set;
    size_t cache_bytes[3]; /* Levels 1 to 3, as one core sees them. */
} gvn_capabilities;

static inline void gvn_set_pci_address(gvn_device_info *info, unsigned domain, unsigned bus,
                                       unsigned slot, unsigned function) {
    snprintf(info->pci, sizeof info->pci, "%04x:%02x:%02x.%x", domain, bus & 0xff, slot & 0x1f,
             function & 7);
}

typedef enum gvn_queue {
    GVN_QUEUE_COMPUTE, /* The caller's, if one was given. */
    GVN_QUEUE_COPY,
    GVN_QUEUE_HOST, /* The calling thread, which can only wait for an event. */
} gvn_queue;

/* A device has this many events, named by number. Recording one again moves it. */
#define GVN_EVENTS 8

typedef enum gvn_memory_kind {
    GVN_MEMORY_DEVICE,
    GVN_MEMORY_PINNED, /* Host memory that copies reach at full speed; kernels cannot use it. */
} gvn_memory_kind;

typedef struct gvn_memory {
    void *handle; /* A device pointer, a cl_mem, or on the CPU a pointer aligned to 64 bytes. */
    void *host;   /* Where the host reaches it, if it is pinned or on the CPU; else NULL. */
    size_t bytes;
    gvn_memory_kind kind;
} gvn_memory;

typedef struct gvn_address {
    const gvn_memory *memory; /* NULL gives a kernel a null pointer. */
    size_t offset;            /* In bytes. */
} gvn_address;

/*
 * Every kernel has the same form of parameters: for each address a base pointer and a 64-bit
 * offset in bytes, and then one struct of plain numbers, by value. The grid has one dimension.
 */
typedef struct gvn_launch {
    int64_t groups;
    int group_size;
    const gvn_address *addresses;
    int address_count;
    const void *arguments;
    size_t argument_bytes;
} gvn_launch;

/* Together these make the 1024 bytes of parameters that OpenCL promises. */
#define GVN_MAX_ADDRESSES 32
#define GVN_MAX_ARGUMENT_BYTES 512

/* A row-major matrix, or the transpose of one. */
typedef struct gvn_operand {
    gvn_address address;
    int64_t stride; /* Elements from one stored row to the next: at least the row's length. */
    bool transposed;
} gvn_operand;

/*
 * c = alpha a b + beta c. Extents and strides are from 1 to INT32_MAX, though the CPU also takes a
 * depth of 0. c is not transposed, and if beta is 0 it is not read.
 */
typedef struct gvn_gemm {
    gvn_type type;
    int64_t rows, columns, depth;
    double alpha, beta;
    gvn_operand a, b, c;
} gvn_gemm;

/*
 * Callers go through backends/device.h, which has checked every argument, and never use one `state`
 * from two threads at once. Copies, launches and GEMM may return before they are done.
 *
 * A back end whose work is done when its calls return leaves `record`, `wait` and `sync` NULL. So
 * it may `stream`, `wrap`, `unload` and `gemm`, and the CPU does all the entries for kernels.
 */
typedef struct gvn_backend {
    const char *name;

    /* Loads the driver. Having no device is a failure, whose message gives the reason. */
    gvn_status (*enumerate)(int *count, gvn_error *error);
    /* Fills zeroed capabilities without opening the device. */
    gvn_status (*describe)(int index, gvn_capabilities *capabilities, gvn_error *error);
    /* `stream` may be NULL. It corrects what `describe` could only estimate. */
    gvn_status (*open)(int index, void *stream, gvn_capabilities *capabilities, void **state,
                       gvn_error *error);
    void (*close)(void *state);
    /* Makes the caller's stream the compute queue; NULL goes back to the back end's own. */
    gvn_status (*stream)(void *state, void *stream, gvn_error *error);

    /* Sets `handle` and `host` from `bytes`, which is not 0, and `kind`. */
    gvn_status (*allocate)(void *state, gvn_memory *memory, gvn_error *error);
    /* Checks the caller's `handle` and `bytes`, and sets `host`. Such memory is never freed. */
    gvn_status (*wrap)(void *state, gvn_memory *memory, gvn_error *error);
    void (*free)(void *state, gvn_memory *memory);
    gvn_status (*write)(void *state, gvn_queue queue, gvn_address target, const void *source,
                        size_t bytes, gvn_error *error);
    gvn_status (*read)(void *state, gvn_queue queue, void *target, gvn_address source, size_t bytes,
                       gvn_error *error);
    gvn_status (*copy)(void *state, gvn_queue queue, gvn_address target, gvn_address source,
                       size_t bytes, gvn_error *error);

    /* `cached` is set if the disk cache had it. */
    gvn_status (*build)(void *state, const char *source, void **program, bool *cached,
                        gvn_error *error);
    /* Frees a program and its kernels, none of which is running. Each is freed before `close`. */
    void (*unload)(void *state, void *program);
    gvn_status (*kernel)(void *state, void *program, const char *name, void **kernel,
                         gvn_error *error);
    gvn_status (*launch)(void *state, void *kernel, const gvn_launch *launch, gvn_error *error);
    /* GVN_ERROR_UNSUPPORTED says that the vendor's library cannot serve, and nothing was done. */
    gvn_status (*gemm)(void *state, const gvn_gemm *gemm, int threads, gvn_error *error);

    gvn_status (*record)(void *state, gvn_queue queue, int event, gvn_error *error);
    /* An event that was never recorded has happened. */
    gvn_status (*wait)(void *state, gvn_queue queue, int event, gvn_error *error);
    /* Waits for both queues. */
    gvn_status (*sync)(void *state, gvn_error *error);
} gvn_backend;

extern const gvn_backend gvn_cpu_backend, gvn_cuda_backend, gvn_opencl_backend;

#endif
