/* The steps of training an embedding. batch.h has the rules that both implementations follow. */
#ifndef GRAVANE_KERNELS_EMBEDDING_OPS_H
#define GRAVANE_KERNELS_EMBEDDING_OPS_H

#include "backends/device.h"
#include "base/range.h"
#include "kernels/embedding/batch.h"

/* A level's graph, and how to draw from it. Each arc has its reverse. */
typedef struct gvn_sampler {
    sampling_rule rule;
    const int64_t *offsets;
    const int32_t *targets;
    const uint32_t *thresholds; /* If the rule is weighted. */
} gvn_sampler;

/* The rows that batches move. They are contiguous floats, and the two may be the same. */
typedef struct gvn_trainer {
    gvn_device *device;
    int dimension, negatives;
    gvn_address sources;
    gvn_address others; /* Positives and negatives. */
    int32_t row_count;  /* Of either. The more there are, the more batches may run at once. */
    update_rule rule;
} gvn_trainer;

/* A level that is whole on a device that runs kernels; the CPU needs none of this. */
typedef struct gvn_resident {
    gvn_memory *offsets, *targets, *thresholds;
    gvn_memory *pool; /* With room for the longest range. */
} gvn_resident;

/* Both may return before the device is done. The trainer's rule counts from their first batch. */
typedef struct gvn_embedding_ops {
    /* Draws these batches of a level, and trains on them. */
    gvn_status (*train)(const gvn_trainer *trainer, const gvn_sampler *sampler,
                        const gvn_resident *resident, gvn_range batches, gvn_error *error);
    /* Trains on a pool that the host drew. */
    gvn_status (*update)(const gvn_trainer *trainer, gvn_address pool, int32_t batch_count,
                         gvn_error *error);
} gvn_embedding_ops;

/* Gives each sample the end of its walk, or NO_POSITIVE, on the calling thread. */
typedef struct gvn_walk_ops {
    void (*draw)(const gvn_sampler *sampler, gvn_range samples, int32_t *positives);
} gvn_walk_ops;

extern const gvn_embedding_ops gvn_embedding_gpu;
GVN_DECLARE_CPU_BUILDS(gvn_embedding_ops, gvn_embedding_cpu);
GVN_DECLARE_CPU_BUILDS(gvn_walk_ops, gvn_walks_cpu);

static inline const gvn_embedding_ops *gvn_embedding_ops_of(const gvn_device *device) {
    static const gvn_embedding_ops *const builds[GVN_INSTRUCTION_SETS] =
        GVN_CPU_BUILDS(gvn_embedding_cpu);
    return gvn_device_runs_kernels(device) ? &gvn_embedding_gpu
                                           : builds[device->capabilities.instruction_set];
}

static inline const gvn_walk_ops *gvn_walk_ops_of(const gvn_device *device) {
    static const gvn_walk_ops *const builds[GVN_INSTRUCTION_SETS] = GVN_CPU_BUILDS(gvn_walks_cpu);
    return builds[device->capabilities.instruction_set];
}

/* In the units of gvn_call, of which a core does 5e9 in a few tenths of a second. */
static inline double gvn_batch_operations(int dimension, int negatives) {
    return 1.5 * BATCH * (1 + negatives) * (dimension + 16);
}

static inline size_t gvn_pool_bytes(int64_t batch_count, int negatives) {
    return (size_t)batch_count * (size_t)(FIRST_NEGATIVE + negatives) * sizeof(int32_t);
}

/*
 * Batches that run at once take no locks, and so lose some of each other's moves. Few are lost as
 * long as each has this many rows to itself. Under twice as many rows, one batch runs at a time.
 */
#define GVN_ROWS_A_CREW 64

static inline int32_t gvn_most_crews(const gvn_trainer *trainer) {
    return trainer->row_count < GVN_ROWS_A_CREW ? 1 : trainer->row_count / GVN_ROWS_A_CREW;
}

#endif
