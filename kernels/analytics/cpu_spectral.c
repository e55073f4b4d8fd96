/* Lanczos and the Spannogram on the CPU. Sums have fixed parts, so any threads give one result. */
#include "kernels/analytics/cpu.h"

#include <math.h>
#include <string.h>

#define STRIP 1024

static float dot(const float *one, const float *other, int64_t count) {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t at = 0; at < count; at++)
        sum += one[at] * other[at];
    return sum;
}

static void add_multiple(float *restrict target, float factor, const float *restrict source,
                         int64_t count) {
    for (int64_t at = 0; at < count; at++)
        target[at] += factor * source[at];
}

/*
 * Takes these multiples of the earlier vectors from the new one, and replaces them by its
 * projections on each vector, itself included.
 */
static void project(const gvn_sparse *graph, int32_t earlier, const gvn_lanczos_vectors *vectors,
                    float *multiples) {
    const int64_t length = graph->rows.vertex_count, parts = gvn_lanczos_parts((int32_t)length);
    float *basis = gvn_host_at(vectors->basis), *partials = gvn_host_at(vectors->partials);
#pragma omp parallel for num_threads(graph->threads)
    for (int64_t part = 0; part < parts; part++) {
        const int64_t first = length * part / parts, count = length * (part + 1) / parts - first;
        float *fresh = basis + earlier * length + first;
        for (int64_t row = 0; row < earlier; row++)
            if (multiples[row] != 0)
                add_multiple(fresh, -multiples[row], basis + row * length + first, count);
        for (int64_t row = 0; row <= earlier; row++)
            partials[row * parts + part] = dot(fresh, basis + row * length + first, count);
    }
    for (int64_t row = 0; row <= earlier; row++) {
        multiples[row] = 0;
        for (int64_t part = 0; part < parts; part++)
            multiples[row] += partials[row * parts + part];
    }
}

gvn_status GVN_VARIANT_OF(gvn_extend)(const gvn_sparse *graph, int32_t earlier,
                                      const gvn_lanczos_vectors *vectors, gvn_error *error) {
    const int64_t length = graph->rows.vertex_count;
    int64_t *sums = gvn_host_at(vectors->sums), *values = gvn_host_at(vectors->values);
    float *fresh = (float *)gvn_host_at(vectors->basis) + earlier * length;
#pragma omp parallel for num_threads(graph->threads)
    for (int64_t vertex = 0; vertex < length; vertex++) {
        fresh[vertex] = (float)sums[vertex] / LANCZOS_UNIT;
        sums[vertex] = 0;
    }
    float multiples[MOST_BASIS] = {0}, diagonal = 0;
    project(graph, earlier, vectors, multiples);
    for (int again = 0; again < 2; again++) {
        diagonal += earlier > 0 ? multiples[earlier - 1] : 0;
        project(graph, earlier, vectors, multiples);
    }
    const float norm = sqrtf(multiples[earlier]), scale = gvn_unit_scale(norm, diagonal);
    float *entry = (float *)gvn_host_at(vectors->tridiagonal) + 2 * (int64_t)earlier;
    entry[0] = diagonal;
    entry[1] = norm;
#pragma omp parallel for num_threads(graph->threads)
    for (int64_t vertex = 0; vertex < length; vertex++) {
        fresh[vertex] *= scale;
        values[vertex] = (int64_t)(fresh[vertex] * LANCZOS_UNIT);
    }
    return GVN_OK;
}

gvn_status GVN_VARIANT_OF(gvn_combine)(const gvn_sparse *graph, combine_arguments shape,
                                       gvn_address coefficients, gvn_address basis,
                                       gvn_address result, gvn_error *error) {
    const float *factors = gvn_host_at(coefficients), *vectors = gvn_host_at(basis);
#pragma omp parallel for num_threads(graph->threads)
    for (int64_t first = 0; first < shape.length; first += STRIP) {
        const int64_t count = GVN_MIN(STRIP, shape.length - first);
        for (int64_t row = 0; row < shape.rows; row++) {
            float *target = (float *)gvn_host_at(result) + row * shape.length + first;
            for (int64_t at = 0; at < count; at++)
                target[at] = 0;
            for (int64_t level = 0; level < shape.depth; level++)
                add_multiple(target, factors[row * shape.depth + level],
                             vectors + level * shape.length + first, count);
        }
    }
    return GVN_OK;
}

/* The scores have served, and their room now marks the members. */
static uint64_t count_edges(const gvn_csr *rows, gvn_any_bits *marks, const uint64_t *keys,
                            int32_t k) {
    memset(marks, 0, (size_t)rows->vertex_count * sizeof *marks);
    for (int32_t member = 0; member < k; member++)
        marks[gvn_top_index(keys[member])] = 1;
    uint64_t edges = 0;
    for (int32_t member = 0; member < k; member++) {
        const int32_t vertex = gvn_top_index(keys[member]);
        for (int64_t entry = rows->offsets[vertex], end = rows->offsets[vertex + 1];
             entry < end && rows->neighbours[entry] < vertex; entry++)
            edges += marks[rows->neighbours[entry]];
    }
    return edges;
}

gvn_status GVN_VARIANT_OF(gvn_select_candidates)(const gvn_sparse *graph, top_k_arguments shape,
                                                 const gvn_candidate_vectors *vectors,
                                                 gvn_error *error) {
#pragma omp parallel for num_threads(graph->threads) schedule(dynamic)
    for (int64_t row = 0; row < shape.rows; row++) {
        gvn_any_bits *scores = (gvn_any_bits *)gvn_host_at(vectors->scores) + row * shape.length;
        uint64_t *keys = (uint64_t *)gvn_host_at(vectors->keys) + row * shape.k;
        GVN_VARIANT_OF(gvn_top_k)(scores, shape.length, shape.k, keys);
        ((uint64_t *)gvn_host_at(vectors->edges))[row] +=
            count_edges(&graph->rows, scores, keys, shape.k);
    }
    return GVN_OK;
}
