/* gvn_principal_kurtosis */
#include "base/array.h"
#include "base/error.h"
#include "src/moments/checks.h"
#include "src/moments/spectra.h"

#include <math.h>

static gvn_status read_tensor(const gvn_array *tensor, int variables, double *packed,
                              gvn_error *error) {
    const int64_t *strides = tensor->strides;
    int64_t entry = 0;
    for (int i = 0; i < variables; i++)
        for (int j = i; j < variables; j++)
            for (int k = j; k < variables; k++)
                for (int l = k; l < variables; l++, entry++) {
                    packed[entry] = gvn_array_at(tensor, tensor->rank == 1
                                                             ? entry * strides[0]
                                                             : i * strides[0] + j * strides[1] +
                                                                   k * strides[2] + l * strides[3]);
                    if (!isfinite(packed[entry]))
                        return GVN_FAIL(error, GVN_ERROR_INPUT,
                                        "entry (%d, %d, %d, %d) of the tensor is NaN or infinite",
                                        i, j, k, l);
                }
    return GVN_OK;
}

/* A variable that the problem left out is its own vector, with a value of 0. */
static void write_vector(const gvn_spectra *spectra, int k, const gvn_array *vectors) {
    const gvn_eigenproblem *problem = spectra->problems;
    const int *order = spectra->spectra->variables;
    int size = problem->size;
    const double *vector = k < size ? problem->matrix + (size - 1 - k) * size : NULL;
    double largest = 0;
    for (int i = 0; vector && i < size; i++)
        largest = fabs(vector[i]) > fabs(largest) ? vector[i] : largest;
    for (int i = 0; i < spectra->packing.variables; i++) {
        double entry = !vector ? i == k : i >= size ? 0 : largest < 0 ? -vector[i] : vector[i];
        gvn_array_set(vectors, order[i] * vectors->strides[0] + k * vectors->strides[1], entry);
    }
}

static gvn_status decompose(const gvn_array *tensor, const gvn_array *values,
                            const gvn_array *vectors, const gvn_array *metric, gvn_arena *arena,
                            gvn_error *error) {
    int variables = (int)values->shape[0];
    gvn_capabilities host = gvn_host_capabilities();
    GVN_TRY(gvn_tensors_check_room(variables, 4, 2, host.available_memory, error));
    gvn_spectra spectra;
    double *packed, *ones, *shares;
    if (!gvn_spectra_create(&spectra, &host, variables, 1, 1, arena) ||
        !GVN_NEW(arena, packed, spectra.packing.entries) || !GVN_NEW(arena, ones, variables) ||
        !GVN_NEW(arena, shares, variables))
        return GVN_OUT_OF_MEMORY(error);
    GVN_TRY(read_tensor(tensor, variables, packed, error));
    for (int i = 0; i < variables; i++)
        ones[i] = 1;
    spectra.spectra->tensor = packed;
    spectra.spectra->factors = ones;
    GVN_TRY(gvn_spectra_solve(&spectra, 1, error));
    gvn_spectra_metric(&spectra, 0, shares);
    int size = spectra.problems->size;
    for (int k = 0; k < variables; k++) {
        double value = k < size ? spectra.problems->values[size - 1 - k] : 0;
        gvn_array_set(values, k * values->strides[0], value * spectra.spectra->scale);
        if (vectors)
            write_vector(&spectra, k, vectors);
        if (metric)
            gvn_array_set(metric, k * metric->strides[0], shares[k]);
    }
    return GVN_OK;
}

gvn_status gvn_principal_kurtosis(const gvn_array *tensor, const gvn_array *values,
                                  const gvn_array *vectors, const gvn_array *metric,
                                  gvn_error *error) {
    GVN_TRY(gvn_array_require(values, "the array of values", 1, NULL, GVN_HOST_OUTPUT | GVN_REALS,
                              error));
    const int64_t shape[] = {values->shape[0], values->shape[0]};
    GVN_TRY(gvn_tensors_check_room(shape[0], 4, 1, SIZE_MAX, error));
    GVN_TRY(gvn_tensor_check(tensor, -1, shape[0], 4, GVN_ON_HOST, error));
    if (vectors)
        GVN_TRY(gvn_array_require(vectors, "the array of vectors", 2, shape,
                                  GVN_HOST_OUTPUT | GVN_REALS, error));
    if (metric)
        GVN_TRY(
            gvn_array_require(metric, "the metric", 1, shape, GVN_HOST_OUTPUT | GVN_REALS, error));
    gvn_arena arena = {0};
    gvn_status status = decompose(tensor, values, vectors, metric, &arena, error);
    gvn_arena_release(&arena);
    return status;
}
