#include "src/moments/checks.h"

#include "base/array.h"
#include "base/error.h"
#include "base/options.h"
#include "kernels/moments/arguments.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

gvn_status gvn_tensor_check(const gvn_array *tensor, int64_t blocks, int64_t variables, int order,
                            int needs, gvn_error *error) {
    int64_t shape[GVN_MAX_RANK] = {blocks};
    int rank = blocks >= 0;
    if (tensor && tensor->rank == rank + 1)
        shape[rank++] = gvn_packed_size(variables, order);
    else
        for (int axis = 0; axis < order; axis++)
            shape[rank++] = variables;
    return gvn_array_require(tensor, "the tensor", rank, shape, needs | GVN_REALS, error);
}

gvn_array gvn_with_leading_axis(const gvn_array *array) {
    gvn_array view = *array;
    for (int axis = view.rank++; axis > 0; axis--) {
        view.shape[axis] = view.shape[axis - 1];
        view.strides[axis] = view.strides[axis - 1];
    }
    view.shape[0] = 1;
    view.strides[0] = 0;
    return view;
}

void gvn_moments_options_init(gvn_moments_options *options, size_t size) {
    gvn_options_write(options, size, &(gvn_moments_options)GVN_MOMENTS_OPTIONS_INIT);
}

gvn_status gvn_route_check(gvn_moment_route route, gvn_error *error) {
    if ((unsigned)route > GVN_ROUTE_GEMM)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "there is no route %d", (int)route);
    return GVN_OK;
}

gvn_status gvn_moments_options_read(const gvn_moments_options *given, gvn_moments_options *options,
                                    gvn_error *error) {
    *options = (gvn_moments_options)GVN_MOMENTS_OPTIONS_INIT;
    GVN_TRY(gvn_options_read(options, given, error));
    if (options->order < 2 || options->order > 4)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the order must be 2, 3 or 4, not %d",
                        options->order);
    if ((unsigned)options->kind > GVN_MOMENT_CUMULANT)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "there is no kind of moment %d",
                        (int)options->kind);
    return gvn_route_check(options->route, error);
}

static double rough_packed_size(int64_t variables, int order) {
    double entries = 1;
    for (int i = 0; i < order; i++)
        entries *= ((double)variables + i) / (i + 1);
    return entries;
}

int64_t gvn_packed_size(int64_t variables, int order) {
    if (order < 2 || order > 4 || variables < 0 || rough_packed_size(variables, order) > 0x1p56)
        return -1;
    return gvn_multisets(variables, order);
}

gvn_status gvn_tensors_check_room(int64_t variables, int order, double copies, size_t room,
                                  gvn_error *error) {
    if (variables < 1)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "there must be at least one variable");
    double entries = rough_packed_size(variables, order), bytes = entries * sizeof(double) * copies;
    if (bytes <= (double)room && entries <= 0x1p56)
        return GVN_OK;
    /* Whole numbers, since a decimal mark would follow the host program's locale. */
    int shift = room >> 30 >= 10 ? 30 : room >> 20 >= 10 ? 20 : 10;
    const char *unit = shift == 30 ? "GiB" : shift == 20 ? "MiB" : "KiB";
    return GVN_FAIL(error, GVN_ERROR_MEMORY,
                    "%" PRId64 " variables give a tensor of order %d with %.0f unique entries; the "
                    "work needs at least %.0f %s, and the limit is %zu %s",
                    variables, order, entries, ceil(ldexp(bytes, -shift)), unit, room >> shift,
                    unit);
}

gvn_status gvn_reach_check(double reach, int64_t variable, int order, int64_t samples,
                           gvn_type type, gvn_error *error) {
    /* A cumulant, or a move to another mean, adds up to 16 such terms. */
    double power = pow(reach, order);
    bool fits = power * 16 * (double)samples <= DBL_MAX;
    if (fits && (type != GVN_FLOAT32 || power * 3 <= FLT_MAX))
        return GVN_OK;
    return GVN_FAIL(error, GVN_ERROR_INPUT,
                    "variable %" PRId64 " is too large for moments of order %d in %s: rescale it",
                    variable, order, fits ? "float32" : "float64");
}

gvn_capabilities gvn_host_capabilities(void) {
    gvn_capabilities host = {0};
    gvn_cpu_backend.describe(0, &host, NULL);
    return host;
}
