/* Stands in for the back ends that this build leaves out, so that their names still get a reason.
 */
#include "backends/backend.h"

#include "base/error.h"

#if !GVN_WITH_CUDA || !GVN_WITH_OPENCL
static gvn_status left_out(int *count, gvn_error *error) {
    return GVN_FAIL(error, GVN_ERROR_DEVICE, "this build of Gravane leaves the back end out");
}
#endif

#if !GVN_WITH_CUDA
const gvn_backend gvn_cuda_backend = {.name = "cuda", .enumerate = left_out};
#endif

#if !GVN_WITH_OPENCL
const gvn_backend gvn_opencl_backend = {.name = "opencl", .enumerate = left_out};
#endif
