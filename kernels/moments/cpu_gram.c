/*
 * G_il = sum over a, b, c of K_iabc K_labc. Each rising triple stands for its permutations, so this
 * is a weighted second moment over the triples, which the fused kernel sums.
 */
#include "kernels/moments/cpu.h"

#include <math.h>

static gvn_chunk measure_chunk(const gvn_capabilities *host, const gvn_staircase *pairs) {
    /* Short chunks keep all the variables' rows, which are written across, in the first cache. */
    return gvn_chunk_measure(host, pairs, GVN_MIN(gvn_multisets(pairs->variables, 3), 128));
}

static size_t scratch_bytes(const gvn_capabilities *host, const gvn_staircase *pairs) {
    int64_t entries = gvn_multisets(pairs->variables, 4);
    return measure_chunk(host, pairs).bytes +
           (size_t)gvn_round_up(entries * (int64_t)sizeof(double), GVN_ALIGNMENT);
}

static void rescale(int variables, const double *tensor, const double *factors,
                    double *restrict scaled) {
    for (int i = 0; i < variables; i++)
        for (int j = i; j < variables; j++)
            for (int k = j; k < variables; k++) {
                double factor = factors[i] * factors[j] * factors[k];
                for (int l = k; l < variables; l++)
                    *scaled++ = *tensor++ * factor * factors[l];
            }
}

static double largest_magnitude(const double *values, int64_t count) {
    double largest = 0;
#pragma omp simd reduction(max : largest)
    for (int64_t i = 0; i < count; i++)
        largest = fabs(values[i]) > largest ? fabs(values[i]) : largest;
    return largest;
}

static void sum_triples(const gvn_chunk *chunk, const gvn_packing *packing, const double *tensor,
                        double scale, double *gram) {
    const double weights[3] = {sqrt(6) * scale, sqrt(3) * scale, scale};
    const gvn_array rows = {.type = GVN_FLOAT64, .data = chunk->samples};
    int variables = packing->variables;
    int64_t filled = 0;
    bool add = false;
    for (int a = 0; a < variables; a++)
        for (int b = a; b < variables; b++)
            for (int c = b; c < variables; c++) {
                gvn_unpack_fibre(packing, 4, tensor, (const int[]){a, b, c},
                                 weights[(a == b) + (b == c)], &rows, filled++, chunk->pitch);
                if (filled < chunk->capacity && a < variables - 1)
                    continue;
                gvn_chunk_sum(chunk, filled, (gvn_share){0, 1}, add, gram);
                filled = 0;
                add = true;
            }
}

static double make_gram(const gvn_capabilities *host, const gvn_staircase *pairs,
                        const gvn_packing *packing, const double *tensor, const double *factors,
                        void *scratch, double *gram) {
    gvn_chunk chunk = measure_chunk(host, pairs);
    gvn_chunk_place(&chunk, scratch);
    double *scaled = (double *)((char *)scratch + chunk.bytes);
    rescale(packing->variables, tensor, factors, scaled);
    double largest = largest_magnitude(scaled, packing->entries);
    /* Below this the weights would overflow. */
    if (largest < 1e-307)
        return 0;
    sum_triples(&chunk, packing, scaled, 1 / largest, gram);
    return largest;
}

const gvn_unfolding_ops GVN_VARIANT_OF(gvn_unfolding_cpu) = {scratch_bytes, make_gram};
