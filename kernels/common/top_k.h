/* The k largest of many 32-bit values, without sorting them. They come as keys, in any order. */
#ifndef GRAVANE_KERNELS_COMMON_TOP_K_H
#define GRAVANE_KERNELS_COMMON_TOP_K_H

#include "backends/device.h"
#include "kernels/common/top_k_keys.h"

/* On the host, for one row. `keys[0]` is the least of the k. */
typedef void gvn_top_k(const void *values, int32_t length, int32_t k, uint64_t *keys);
gvn_top_k gvn_top_k_baseline, gvn_top_k_avx2, gvn_top_k_avx512;

/* The build that suits the host of this device. */
gvn_top_k *gvn_top_k_for(const gvn_device *device);

/* On a device that runs kernels. Exactly k keys of a row are at least its entry of `floors`. */
gvn_status gvn_top_k_launch(gvn_device *device, top_k_arguments shape, gvn_address values,
                            gvn_address keys, gvn_address floors, gvn_error *error);

#endif
