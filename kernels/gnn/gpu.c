/* Launches the dense steps. */
#include "kernels/gnn/ops.h"

#include "kernels/common/launch.h"
#include "kernels/gnn/column_sums.cl.h"
#include "kernels/gnn/dense.cl.h"

/* The least power of two that covers `count`, but no more than `most`. */
static int lanes_for(int64_t count, int most) {
    int lanes = 1;
    while (lanes < count && lanes * 2 <= most)
        lanes *= 2;
    return lanes;
}

static bool is_aligned(const gvn_dense_step *step) {
    for (int i = 0; i < GVN_DENSE_ARRAYS; i++) {
        gvn_address address = step->arrays[i];
        if (address.memory && ((uintptr_t)address.memory->handle | address.offset) % 16 != 0)
            return false;
    }
    return true;
}

/* Sets the span and the number of groups, and names the kernel. */
static const char *lay_out(const gvn_dense_step *step, const gvn_capabilities *device,
                           gvn_dense_settings *settings, gvn_launch *launch) {
    const int kind = settings->kind, group = launch->group_size;
    if (kind <= GVN_ROOT) {
        settings->span = is_aligned(step);
        launch->groups = gvn_divide_up(settings->rows * settings->columns, 4 * (int64_t)group);
        return "dense_quads";
    }
    if (kind == GVN_COLUMN_SUMS) {
        settings->span = lanes_for(settings->columns, device->team_width);
        launch->address_count = 3;
        launch->groups = gvn_divide_up(settings->rows, settings->slab_rows) *
                         gvn_divide_up(settings->columns, settings->span);
        return "column_sums";
    }
    const int units = kind == GVN_SCORE ? settings->heads : 1;
    settings->span = lanes_for(settings->columns / units, gvn_widest_crew(device));
    launch->groups = gvn_divide_up(settings->rows * units * settings->span, group);
    return kind <= GVN_PUT             ? "dense_elements"
           : kind == GVN_CROSS_ENTROPY ? "cross_entropy"
                                       : "dense_dots";
}

static gvn_status run(gvn_device *device, const gvn_dense_step *step, gvn_error *error) {
    gvn_dense_settings settings = step->settings;
    gvn_launch launch = GVN_LAUNCH_WITH(step->arrays, settings);
    launch.group_size = lanes_for(GVN_LARGEST_GROUP, device->capabilities.largest_group);
    gvn_kernel_text text = {.source = settings.kind == GVN_COLUMN_SUMS ? column_sums_source
                                                                       : dense_source,
                            .group_size = launch.group_size};
    text.name = lay_out(step, &device->capabilities, &settings, &launch);
    const gvn_kernel *kernel;
    GVN_TRY(gvn_kernel_build(device, &text, &kernel, error));
    return gvn_device_launch(device, kernel, &launch, error);
}

const gvn_dense_ops gvn_dense_gpu = {run};
