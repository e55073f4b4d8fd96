/* What the rest of the library asks of the CPU, beside the vtable. */
#ifndef GRAVANE_BACKENDS_CPU_CPU_H
#define GRAVANE_BACKENDS_CPU_CPU_H

#include "backends/backend.h"

/* The device index that the "avx2" of "cpu:avx2" stands for, or -1. Index 0 is the best build. */
int gvn_cpu_variant(const char *name);

typedef struct gvn_quota {
    size_t memory; /* SIZE_MAX for no limit. */
    int cores;     /* Those that its share of time would keep busy; INT_MAX for no limit. */
} gvn_quota;

/* The limits of a process, from its list of control groups and the folder that has them. */
gvn_quota gvn_quota_read(const char *memberships, const char *mount);

/* The physical cores that this process may use. */
int gvn_cpu_cores(void);

/* How many threads to start, if `wanted` were asked for (0 for the default) on `cores`. */
int gvn_cpu_threads(int wanted, int cores);

/* Sets the model, cores, caches and memory. */
void gvn_cpu_describe_machine(gvn_capabilities *capabilities);

/* This machine as hwloc sees it, or NULL. */
struct hwloc_topology *gvn_cpu_load_topology(bool with_pci);

/* The NUMA node nearest a PCI address, or -1. */
int gvn_nearest_numa_node(const char *pci);

/* Keeps this thread, and the memory that it touches first, near a PCI address, where it can. */
void gvn_move_thread_near(const char *pci);

gvn_status gvn_cpu_gemm(void *state, const gvn_gemm *gemm, int threads, gvn_error *error);

#endif
