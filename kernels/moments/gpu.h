/* Launch shapes for kernels whose lanes each take every so many elements. */
#ifndef GRAVANE_KERNELS_MOMENTS_GPU_H
#define GRAVANE_KERNELS_MOMENTS_GPU_H

#include "kernels/moments/ops.h"

static inline int gvn_wide_group(const gvn_device *device) {
    return GVN_MIN(device->capabilities.largest_group, GVN_LARGEST_GROUP);
}

static inline int64_t gvn_groups_for(const gvn_device *device, int64_t elements) {
    return GVN_MIN(gvn_divide_up(elements, 4 * gvn_wide_group(device)), 1 << 20);
}

#endif
