#include "kernels/common/top_k.h"

#include "base/memory.h"
#include "kernels/common/launch.h"
#include "kernels/common/top_k.cl.h"

gvn_top_k *gvn_top_k_for(const gvn_device *device) {
    static gvn_top_k *const builds[] = GVN_CPU_BUILDS(gvn_top_k);
    return builds[device->capabilities.instruction_set];
}

gvn_status gvn_top_k_launch(gvn_device *device, top_k_arguments shape, gvn_address values,
                            gvn_address keys, gvn_address floors, gvn_error *error) {
    const gvn_address addresses[] = {values, keys, floors};
    const int64_t group = GVN_MIN(device->capabilities.largest_group, GVN_LARGEST_GROUP);
    return gvn_launch_lanes(device, top_k_source, "top_k", shape.rows * group,
                            GVN_LAUNCH_WITH(addresses, shape), error);
}
