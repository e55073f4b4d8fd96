/*
 * G_il = sum over a, b, c of K_iabc K_labc. Each rising triple stands for its permutations, so this
 * is a weighted second moment over the triples, which the fused kernel sums.
 */
#include "kernels/moments/cpu.h"

#include <math.h>
#include <string.h>

/* Their lists and the variables' rows then stay in the first cache. */
enum {
    CHUNK_TRIPLES = 128
};

static gvn_chunk measure_chunk(const gvn_capabilities *host, const gvn_staircase *pairs) {
    return gvn_chunk_measure(host, pairs,
                             GVN_MIN(gvn_multisets(pairs->variables, 3), CHUNK_TRIPLES));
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

/* Magnitudes order as their bits do, and compilers vectorise a maximum only of integers. */
static double largest_magnitude(const double *values, int64_t count) {
    int64_t largest = 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t bits;
        memcpy(&bits, values + i, sizeof bits);
        largest = GVN_MAX(largest, bits & INT64_MAX);
    }
    double magnitude;
    memcpy(&magnitude, &largest, sizeof magnitude);
    return magnitude;
}

/* A chunk of rising triples a <= b <= c. */
typedef struct triples {
    int count;
    int64_t indices[3][CHUNK_TRIPLES];
    /* With l put in as index p, an entry's place is starts[p] less the term for l there. */
    int64_t starts[4][CHUNK_TRIPLES];
    double weights[CHUNK_TRIPLES];
} triples;

static void add_triple(triples *list, const gvn_packing *packing, const int *rising,
                       double weight) {
    int at = list->count++;
    int64_t start = packing->entries - 1;
    for (int i = 0; i < 3; i++)
        start -= packing->after[3 - i][rising[i]];
    list->starts[0][at] = start;
    for (int i = 0; i < 3; i++) {
        start += packing->after[3 - i][rising[i]] - packing->after[4 - i][rising[i]];
        list->starts[i + 1][at] = start;
        list->indices[i][at] = rising[i];
    }
    list->weights[at] = weight;
}

/* Row l of the unfolding. Its stretches are too short for branches, so places are selected. */
static void unfold_row(const triples *list, const gvn_packing *packing, const double *tensor,
                       int64_t l, double *restrict row) {
    const int64_t terms[4] = {packing->after[4][l], packing->after[3][l], packing->after[2][l],
                              packing->after[1][l]};
    int64_t places[CHUNK_TRIPLES];
    for (int at = 0; at < list->count; at++) {
        int64_t place = list->starts[0][at] - terms[0];
        GVN_UNROLL
        for (int i = 0; i < 3; i++) {
            int64_t later = list->starts[i + 1][at] - terms[i + 1];
            place = l >= list->indices[i][at] ? later : place;
        }
        places[at] = place;
    }
    for (int at = 0; at < list->count; at++)
        row[at] = list->weights[at] * tensor[places[at]];
}

static void sum_triples(const gvn_chunk *chunk, const gvn_packing *packing, const double *tensor,
                        double scale, double *gram) {
    const double weights[3] = {sqrt(6) * scale, sqrt(3) * scale, scale};
    int variables = packing->variables;
    triples list = {0};
    bool add = false;
    for (int a = 0; a < variables; a++)
        for (int b = a; b < variables; b++)
            for (int c = b; c < variables; c++) {
                add_triple(&list, packing, (const int[]){a, b, c}, weights[(a == b) + (b == c)]);
                if (list.count < chunk->capacity && a < variables - 1)
                    continue;
                for (int l = 0; l < variables; l++)
                    unfold_row(&list, packing, tensor, l, chunk->samples + l * chunk->pitch);
                gvn_chunk_sum(chunk, list.count, (gvn_share){0, 1}, add, gram);
                list.count = 0;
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
