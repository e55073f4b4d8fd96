#include "base/error.h"
#include "kernels/dialect/program.h"
#include "kernels/moments/gpu.h"
#include "kernels/moments/khatri_rao.cl.h"
#include "kernels/moments/khatri_rao_arguments.h"

#include <stdlib.h>

gvn_status gvn_khatri_rao_on_gpu(gvn_device *device, const gvn_khatri_rao_step *step,
                                 gvn_error *error) {
    gvn_kernel_text text = {
        .source = khatri_rao_source,
        .generated = step->type == GVN_FLOAT32 ? "#define REAL float\n" : "#define REAL double\n",
        .name = "khatri_rao",
        .group_size = gvn_wide_group(device),
    };
    const gvn_kernel *kernel;
    GVN_TRY(gvn_kernel_build(device, &text, &kernel, error));
    gvn_khatri_rao_arguments arguments = {
        .first_row = step->first_row,
        .rows = step->rows,
        .columns = step->columns,
        .b_rows = step->b_rows,
        .a_strides = {step->a.strides[0], step->a.strides[1]},
        .b_strides = {step->b.strides[0], step->b.strides[1]},
        .product_strides = {step->product.strides[0], step->product.strides[1]},
        .rows_fastest = llabs(step->product.strides[0]) < llabs(step->product.strides[1]),
    };
    gvn_address addresses[] = {step->a.address, step->b.address, step->product.address};
    gvn_launch launch = {
        .groups = gvn_groups_for(device, step->rows * step->columns),
        .group_size = text.group_size,
        .addresses = addresses,
        .address_count = GVN_COUNT_OF(addresses),
        .arguments = &arguments,
        .argument_bytes = sizeof arguments,
    };
    return gvn_device_launch(device, kernel, &launch, error);
}
