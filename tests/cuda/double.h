/*
 * Test doubles of the CUDA driver and cuBLAS, for one thread. They check that the host code keeps
 * the driver's contract. They run no kernel, so they say nothing of results on a GPU.
 */
#ifndef GRAVANE_TESTS_CUDA_DOUBLE_H
#define GRAVANE_TESTS_CUDA_DOUBLE_H

#include "backends/cuda/declarations.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>

#define X(result, name, suffix, parameters) result name##suffix parameters;
GVN_CUDA_FUNCTIONS(X)
GVN_CUBLAS_FUNCTIONS(X)
#undef X
unsigned cuGetExportTable(const void **table, const void *id);

/* The cards. */
enum {
    FUTURE_CARD, /* Integrated, and newer than any NVRTC. */
    HOPPER_CARD,
    ANCIENT_CARD, /* Older than any NVRTC. */
    CARDS,
};

extern struct driver_double {
    char breach[256]; /* The first breach of the contract; empty if there was none. */
    int objects; /* Live allocations, streams, events, modules, handles and retained contexts. */
    int pushed;  /* The depth of the stack of contexts. */
    int launches, products, cubins, ptx_texts;
    gvn_cuda_stream latest_stream; /* Of a launch or a product. */
    bool reading;                  /* A copy to the host has not been waited for. */
    int calls_until_failure;       /* The call that counts this down to 0 fails. */
    unsigned failure;              /* With this result, if it is not 0. */
    bool capturing;                /* Every stream is being captured into a graph. */
    bool foreign_memory;           /* All memory claims to be of another context. */
} driver;

extern bool cublas_will_not_start, cublas_refuses;

/* The exit status that tells Meson so. */
enum {
    SKIPPED = 77
};

/* NVRTC has no double. */
static inline bool find_nvrtc(void) {
    bool found = dlopen("libnvrtc.so.13", RTLD_LAZY) || dlopen("libnvrtc.so.12", RTLD_LAZY);
    if (!found)
        puts("Skipped: NVRTC is absent");
    return found;
}

/* For the doubles themselves. */

/* Notes a breach, and gives a result to return. */
__attribute__((format(printf, 1, 2))) unsigned breach(const char *format, ...);

/* The host memory behind device memory of the current context; NULL and a breach if outside. */
void *reach(gvn_cuda_pointer pointer, size_t bytes);

bool has_current_context(void);

/* A stretch of the host memory behind device memory. */
typedef struct device_use {
    const char *first;
    size_t bytes;
    bool writes;
} device_use;

/* Work on a stream. With `pinned` it is a copy from or to there, whose device side is done. */
void order_add(const void *stream, device_use use, void *pinned);
/* Puts one stream or event after all that another comes after. */
void order_follow(const void *follower, const void *leader);
void order_forget(const void *follower);
/* Completes what a stream or event comes after, or with NULL everything. */
void order_wait(const void *follower);

/* What the `order_` functions know a stream by. */
const void *timeline_of(gvn_cuda_stream stream);

typedef struct kernel_facts {
    size_t parameter_bytes;
    int parameter_count;
    unsigned largest_block;
} kernel_facts;

/* The size of a cubin, or 0 if the image is none. */
size_t cubin_bytes(const void *image);
int cubin_architecture(const void *image);

/* False if the cubin has no such kernel. */
bool cubin_kernel(const void *image, const char *name, kernel_facts *facts);

#endif
