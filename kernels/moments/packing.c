#include "kernels/moments/packing.h"

#include "base/array.h"

#include <string.h>

/* Fewer entries than this are not worth waking a thread. */
enum {
    ENTRIES_FOR_THREADS = 1 << 14,
    RUN_ENTRIES = 4096
};

bool gvn_packing_build(gvn_packing *packing, int64_t variables, int order, gvn_arena *arena) {
    *packing = (gvn_packing){(int)variables, order, gvn_multisets(variables, order), {NULL}};
    for (int count = 1; count <= order; count++) {
        if (!GVN_NEW(arena, packing->after[count], variables))
            return false;
        for (int64_t i = 0; i < variables; i++)
            packing->after[count][i] = gvn_multisets(variables - 1 - i, count);
    }
    return true;
}

/* K_ijkl = E[x_i x_j x_k x_l] - C_ij C_kl - C_ik C_jl - C_il C_jk */
static void make_cumulants(int variables, const double *pair_sums, double share, int i,
                           double *restrict entry) {
    const double *with_i = gvn_packed_row(pair_sums, variables, i);
    for (int j = i; j < variables; j++) {
        const double *with_j = gvn_packed_row(pair_sums, variables, j);
        for (int k = j; k < variables; k++) {
            const double *with_k = gvn_packed_row(pair_sums, variables, k);
            double ij = with_i[j] * share, ik = with_i[k] * share, jk = with_j[k] * share;
            for (int l = k; l < variables; l++, entry++)
                *entry = (*entry - (ij * with_k[l] + ik * with_j[l] + jk * with_i[l])) * share;
        }
    }
}

void gvn_normalize_slice(const gvn_staircase *stairs, bool cumulant, int64_t samples, int first,
                         double *sums) {
    int order = stairs->orders.highest;
    const int indices[4] = {first, first, first, first};
    double *slice =
        sums + stairs->starts[order] + gvn_packed_place(stairs->variables, order, indices);
    double share = 1 / (double)samples;
    if (cumulant) {
        make_cumulants((int)stairs->variables, sums + stairs->starts[2], share, first, slice);
        return;
    }
    int64_t count = gvn_multisets(stairs->variables - first, order - 1);
    for (int64_t entry = 0; entry < count; entry++)
        slice[entry] *= share;
}

static void store_run(const double *values, int64_t count, const gvn_array *output, int64_t start) {
    int64_t stride = output->strides[output->rank - 1];
    if (output->type == GVN_FLOAT64 && stride == 1)
        memcpy((double *)output->data + start, values, (size_t)count * sizeof *values);
    else
        for (int64_t i = 0; i < count; i++)
            gvn_array_set(output, start + i * stride, values[i]);
}

/* Writes, from `start` along the last axis, the entries whose other indices are the rising ones. */
static void unpack_fibre(const gvn_packing *packing, const double *tensor, const int *rising,
                         const gvn_array *output, int64_t start) {
    int order = packing->order;
    int64_t place = packing->entries - 1, stride = output->strides[order];
    for (int i = 0; i < order - 1; i++)
        place -= packing->after[order - 1 - i][rising[i]];
    for (int position = 0, l = 0; position < order; position++) {
        const int64_t *after = packing->after[order - position];
        bool last = position == order - 1;
        for (int end = last ? packing->variables : rising[position]; l < end; l++)
            gvn_array_set(output, start + l * stride, tensor[place - after[l]]);
        if (!last)
            place += packing->after[order - 1 - position][l] - after[l];
    }
}

static void copy_fibre(const gvn_array *output, int64_t target, int64_t source, int64_t count) {
    int64_t stride = output->strides[output->rank - 1];
    int64_t size = output->type == GVN_FLOAT32 ? sizeof(float) : sizeof(double);
    char *data = output->data;
    if (stride == 1)
        memmove(data + target * size, data + source * size, (size_t)(count * size));
    else
        for (int64_t i = 0; i < count; i++)
            gvn_array_set(output, target + i * stride, gvn_array_at(output, source + i * stride));
}

/* A fibre runs along the last axis. One is unpacked, and copied to the other orders of its indices.
 */
static void store_fibres(const gvn_packing *packing, const double *tensor, const int *rising,
                         const gvn_array *output, int64_t start) {
    static const int orders[6][3] = {{0, 1, 2}, {1, 0, 2}, {0, 2, 1},
                                     {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
    int order = packing->order, count = order == 4 ? 6 : order - 1;
    int64_t first = 0;
    for (int i = 0; i < count; i++) {
        int64_t place = start;
        for (int axis = 0; axis < order - 1; axis++)
            place += rising[orders[i][axis]] * output->strides[1 + axis];
        first = i == 0 ? place : first;
        if (i == 0)
            unpack_fibre(packing, tensor, rising, output, place);
        else
            copy_fibre(output, place, first, packing->variables);
    }
}

/* The fibres whose lowest index is `a`. */
static void store_slice(const gvn_packing *packing, const double *tensor, int a,
                        const gvn_array *output, int64_t start) {
    for (int b = a; b < (packing->order > 2 ? packing->variables : a + 1); b++)
        for (int c = b; c < (packing->order > 3 ? packing->variables : b + 1); c++)
            store_fibres(packing, tensor, (const int[]){a, b, c}, output, start);
}

void gvn_store_tensors(const gvn_packing *packing, const double *tensors, int64_t pitch,
                       int64_t first, int64_t count, const gvn_array *output, int threads) {
    bool packed = output->rank == 2;
    int64_t parts = packed ? gvn_divide_up(packing->entries, RUN_ENTRIES) : packing->variables;
#pragma omp parallel for schedule(static, 1)                                                       \
    num_threads(threads) if (count * packing->entries > ENTRIES_FOR_THREADS)
    for (int64_t task = 0; task < count * parts; task++) {
        const double *tensor = tensors + task / parts * pitch;
        int64_t start = (first + task / parts) * output->strides[0], part = task % parts;
        int64_t entry = part * RUN_ENTRIES;
        if (packed)
            store_run(tensor + entry, GVN_MIN(RUN_ENTRIES, packing->entries - entry), output,
                      start + entry * output->strides[1]);
        else
            store_slice(packing, tensor, (int)part, output, start);
    }
}
