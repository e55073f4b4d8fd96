#include "kernels/common/launch.h"
#include "kernels/roofline/arguments.h"
#include "kernels/roofline/ops.h"
#include "kernels/roofline/probes.cl.h"

/* Several times what a multiprocessor holds at once, so that the last wave matters little. */
enum {
    GROUPS_A_UNIT = 48
};

static gvn_status launch(gvn_device *device, const char *name, gvn_type type, int64_t lanes,
                         const gvn_memory *array, gvn_roofline_arguments arguments,
                         gvn_error *error) {
    const gvn_address addresses[] = {gvn_at(array, 0)};
    const gvn_kernel_text text = {
        probes_source, type == GVN_FLOAT32 ? "#define REAL float\n" : "#define REAL double\n",
        .name = name};
    return gvn_launch_text(device, text, lanes, GVN_LAUNCH_WITH(addresses, arguments), error);
}

static gvn_status spin(gvn_device *device, gvn_type type, int64_t rounds, const gvn_memory *array,
                       double *flops, gvn_error *error) {
    const gvn_capabilities *capabilities = &device->capabilities;
    const int64_t lanes = (int64_t)capabilities->info.compute_units * GROUPS_A_UNIT *
                          GVN_MIN(capabilities->largest_group, GVN_LARGEST_GROUP);
    *flops = 2.0 * GVN_ROOFLINE_CHAINS * (double)rounds * (double)lanes;
    const gvn_roofline_arguments arguments = {rounds, .factor = GVN_ROOFLINE_FACTOR};
    return launch(device, "spin", type, lanes, array, arguments, error);
}

static gvn_status sweep(gvn_device *device, float factor, const gvn_memory *array,
                        gvn_error *error) {
    const gvn_roofline_arguments arguments = {(int64_t)array->bytes / 4, .factor = factor};
    return launch(device, "sweep", GVN_FLOAT32, arguments.count / GVN_ROOFLINE_STREAMS, array,
                  arguments, error);
}

const gvn_roofline_ops gvn_roofline_gpu = {spin, sweep};
