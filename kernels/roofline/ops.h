/* Work that only the arithmetic units limit, and work that only memory does. */
#ifndef GRAVANE_KERNELS_ROOFLINE_OPS_H
#define GRAVANE_KERNELS_ROOFLINE_OPS_H

#include "backends/device.h"

/* Keeps values moving, as real data does, and bounded. */
#define GVN_ROOFLINE_FACTOR (-0.999F)

/* An array's bytes are a multiple of this, and so of what any group sweeps. */
#define GVN_ROOFLINE_GRAIN 16384

typedef struct gvn_roofline_ops {
    /*
     * Runs `rounds` of independent multiply-adds on all the device, and counts them as `flops`. It
     * may overwrite `array`.
     */
    gvn_status (*spin)(gvn_device *device, gvn_type type, int64_t rounds, const gvn_memory *array,
                       double *flops, gvn_error *error);
    /* Sets each float x of `array` to x factor + 1; with a factor of 0, without reading it. */
    gvn_status (*sweep)(gvn_device *device, float factor, const gvn_memory *array,
                        gvn_error *error);
} gvn_roofline_ops;

GVN_DECLARE_CPU_BUILDS(gvn_roofline_ops, gvn_roofline_cpu);
extern const gvn_roofline_ops gvn_roofline_gpu;

#endif
