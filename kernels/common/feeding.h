/* The host's work between a device's launches. */
#ifndef GRAVANE_KERNELS_COMMON_FEEDING_H
#define GRAVANE_KERNELS_COMMON_FEEDING_H

#include "backends/device.h"

/*
 * The threads for that work. OpenMP's spin for milliseconds after a parallel region, which would
 * take the cores from a device that runs its kernels on the same ones.
 */
static inline int gvn_feeding_threads(const gvn_device *device) {
    const bool shares_cores =
        gvn_device_runs_kernels(device) && device->capabilities.info.kind == GVN_DEVICE_CPU;
    return shares_cores ? 1 : device->threads;
}

#endif
