/* What a back end provides: memory, compilation, launches and GEMM. It holds no algorithm. */
#ifndef GRAVANE_BACKENDS_BACKEND_H
#define GRAVANE_BACKENDS_BACKEND_H

#include <gravane/core.h>

/* The builds of each system's cpu.c. */
typedef enum gvn_instruction_set {
    GVN_BASELINE,
    GVN_AVX2,
    GVN_AVX512,
    GVN_INSTRUCTION_SETS,
} gvn_instruction_set;

/* How kernels/dialect carries out team operations. */
typedef enum gvn_dialect {
    GVN_DIALECT_NONE, /* The CPU back end runs cpu.c, and no kernels. */
    GVN_DIALECT_CUDA,
    GVN_DIALECT_OPENCL_PTX,       /* NVIDIA's OpenCL, which has no subgroup extension. */
    GVN_DIALECT_OPENCL_SUBGROUPS, /* cl_khr_subgroups or cl_intel_subgroups. */
    GVN_DIALECT_OPENCL_EMULATED,  /* Through local memory; a work-group holds one team. */
    GVN_DIALECT_C,                /* Plain C, for the tests' lane simulator. */
} gvn_dialect;

typedef struct gvn_capabilities {
    gvn_device_info info;
    size_t available_memory; /* The default memory limit. */
    size_t largest_allocation;
    /* For devices that run kernels. */
    gvn_dialect dialect;
    int team_width;
    int largest_group;   /* Lanes in a work-group: a multiple of team_width. */
    size_t local_memory; /* The most that one work-group can declare. */
    /* For the CPU. */
    gvn_instruction_set instruction_set;
    size_t cache_bytes[3]; /* Levels 1 to 3, as one core sees them. */
} gvn_capabilities;

typedef enum gvn_queue {
    GVN_QUEUE_COMPUTE, /* The caller's, if one was given. */
    GVN_QUEUE_COPY,
} gvn_queue;

typedef struct gvn_memory {
    void *handle; /* A device pointer, a cl_mem, or on the CPU a pointer aligned to 64 bytes. */
    void *host;   /* Where the host reaches it, if it is pinned or on the CPU; else NULL. */
    size_t bytes;
} gvn_memory;

typedef struct gvn_address {
    const gvn_memory *memory;
    size_t offset; /* In bytes. */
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

#endif
