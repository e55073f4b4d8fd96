/*
 * The sparse product and power iteration on the CPU. Most rows are short, and a loop over each
 * would mispredict its end. So the loops run over a block of entries, whatever rows they are in.
 */
#include "kernels/analytics/cpu.h"

#include <omp.h>
#include <string.h>

enum {
    BLOCK = 2048,
    STRIP = 128,
    LINE = 16, /* The neighbours in a cache line. */
    LOOKAHEAD = 96,
    STREAM_AHEAD = 1024,
    NEARBY = 1 << 19,   /* For a vector of so many elements, prefetching only costs time. */
    CHUNK = 16 * BLOCK, /* What a thread takes at a time. */
    MOST_PARTS = 64,
};

#if GVN_LANES == 8
typedef uint64_t longs __attribute__((vector_size(4 * GVN_LANES), aligned(8), may_alias));
#define MULTIPLY_HALVES(one, other) ((longs)_mm256_mul_epu32((__m256i)(one), (__m256i)(other)))
#define SHIFT_DOWN(value, places) ((longs)_mm256_srlv_epi64((__m256i)(value), (__m256i)(places)))

/* AVX2 has no whole products of 64 bits, and gcc would make each of three. Returns how many it did.
 */
GVN_INLINE int64_t weigh_vectors(const gvn_any_bits *weights, int64_t count, uint64_t *terms) {
    uint32_t widened[BLOCK];
    for (int64_t at = 0; at < count; at++)
        widened[at] = gvn_widen_weight(weights[at]);
    int64_t at = 0;
    for (; at + GVN_DOUBLE_LANES <= count; at += GVN_DOUBLE_LANES) {
        const longs weight = (longs)_mm256_cvtepu32_epi64(_mm_loadu_si128((void *)(widened + at)));
        longs *shares = (longs *)(terms + at);
        *shares = WEIGH(*shares, weight, (longs)(weight != 0), MULTIPLY_HALVES, SHIFT_DOWN);
    }
    return at;
}
#else
#define weigh_vectors(weights, count, terms) 0
#endif

/* Multiplies a block's terms by their weights, in a loop of its own that becomes vector code. */
GVN_APART void weigh(const float *weights, int64_t count, uint64_t *restrict terms) {
    const gvn_any_bits *bits = (const gvn_any_bits *)weights;
    for (int64_t at = weigh_vectors(bits, count, terms); at < count; at++)
        terms[at] = gvn_weighted(terms[at], bits[at]);
}

/*
 * Runs a statement for each entry of a block. If the vector is large, it fetches the elements that
 * will be needed, and streams the neighbours past the cache that those should stay in.
 */
#define EACH_ENTRY(vector, statement)                                                              \
    do {                                                                                           \
        int64_t entry = first;                                                                     \
        while (rows.vertex_count > NEARBY &&                                                       \
               entry + LINE <= GVN_MIN(end, entries - STREAM_AHEAD)) {                             \
            __builtin_prefetch(&rows.neighbours[entry + STREAM_AHEAD], 0, 0);                      \
            GVN_UNROLL                                                                             \
            for (int lane = 0; lane < LINE; lane++, entry++) {                                     \
                __builtin_prefetch(&(vector)[rows.neighbours[entry + LOOKAHEAD]]);                 \
                statement;                                                                         \
            }                                                                                      \
        }                                                                                          \
        _Pragma("GCC unroll 4") for (; entry < end; entry++) {                                     \
            statement;                                                                             \
        }                                                                                          \
    } while (0)

/* For a pass over a block that leaves memory idle: meanwhile it fetches the next block's edges. */
#define EACH_FETCHING(statement)                                                                   \
    do {                                                                                           \
        int64_t at = 0;                                                                            \
        while (at + LINE <= GVN_MIN(end - first, entries - end)) {                                 \
            __builtin_prefetch(&rows.neighbours[end + at], 0, 2);                                  \
            __builtin_prefetch(&rows.weights[end + at], 0, 2);                                     \
            GVN_UNROLL                                                                             \
            for (int lane = 0; lane < LINE; lane++, at++)                                          \
                statement;                                                                         \
        }                                                                                          \
        for (; at < end - first; at++)                                                             \
            statement;                                                                             \
    } while (0)

/* A row's sum is the difference of two running sums, which may wrap around. */
GVN_INLINE void gather(gvn_csr rows, int32_t row, int32_t end_row, const uint64_t *restrict values,
                       uint64_t *restrict sums) {
    const int64_t entries = gvn_csr_entries(&rows), last = rows.offsets[end_row];
    uint64_t running[BLOCK + 1] = {0}, total = 0, before = 0;
    for (int64_t first = rows.offsets[row]; first < last; first += BLOCK) {
        const int64_t end = GVN_MIN(first + BLOCK, last);
        running[0] = total;
        if (rows.weights) {
            EACH_ENTRY(values, running[entry - first + 1] = values[rows.neighbours[entry]]);
            weigh(rows.weights + first, end - first, running + 1);
            EACH_FETCHING(running[at + 1] = total += running[at + 1]);
        } else {
            EACH_ENTRY(values,
                       running[entry - first + 1] = total += values[rows.neighbours[entry]]);
        }
        for (; row < end_row && rows.offsets[row + 1] <= end; row++) {
            const uint64_t after = running[rows.offsets[row + 1] - first];
            sums[row] = after - before;
            before = after;
        }
    }
}

/* Unlike a running maximum, this adds one cycle to the chain. It must not become a branch. */
GVN_INLINE int64_t newer(int64_t mark, int64_t old, int64_t row) {
    row = __builtin_expect_with_probability(mark > old, true, 0.5) ? mark : row;
    __asm__("" : "+r"(row));
    return row;
}

/* Each row marks its first entry, and an entry's row is the latest mark that is not an old one. */
GVN_INLINE void scatter(gvn_csr rows, int64_t begin, int64_t last, const uint64_t *restrict values,
                        uint64_t *restrict sums) {
    const int64_t entries = gvn_csr_entries(&rows);
    int32_t marks[BLOCK] = {0};
    int64_t row = gvn_csr_row_of(&rows, begin), next = row + 1;
    for (int64_t first = begin; first < last; first += BLOCK) {
        const int64_t end = GVN_MIN(first + BLOCK, last);
        for (; rows.offsets[next] < end; next++)
            marks[rows.offsets[next] - first] = (int32_t)next;
        const int64_t old = row;
        EACH_ENTRY(sums, row = newer(marks[entry - first], old, row);
                   sums[rows.neighbours[entry]] += values[row]);
    }
}

/*
 * Gives each entry of a block its row's value, and returns the last row. A row writes whole lines,
 * so that few need a second turn, and the next writes over what is too much.
 */
GVN_INLINE int64_t spread(const int64_t *offsets, int64_t row, int64_t first, int64_t end,
                          const uint64_t *restrict values, uint64_t *restrict terms) {
    typedef uint64_t wide __attribute__((vector_size(4 * GVN_LANES), aligned(8), may_alias));
    for (int64_t at = 0;; row++) {
        const int64_t stop = GVN_MIN(offsets[row + 1], end) - first;
        const wide value = values[row] + (wide){0};
        do {
            GVN_UNROLL
            for (int lane = 0; lane < LINE; lane += GVN_DOUBLE_LANES)
                *(wide *)(terms + at + lane) = value;
        } while ((at += LINE) < stop);
        at = stop;
        if (stop == end - first)
            return row;
    }
}

/* The terms must be in an array to be weighed. Without weights, that would only add a pass. */
GVN_INLINE void scatter_weighted(gvn_csr rows, int64_t begin, int64_t last,
                                 const uint64_t *restrict values, uint64_t *restrict sums) {
    const int64_t entries = gvn_csr_entries(&rows);
    uint64_t terms[BLOCK + LINE] = {0};
    int64_t row = gvn_csr_row_of(&rows, begin);
    for (int64_t first = begin; first < last; first += BLOCK) {
        const int64_t end = GVN_MIN(first + BLOCK, last);
        row = spread(rows.offsets, row, first, end, values, terms);
        weigh(rows.weights + first, end - first, terms);
        EACH_ENTRY(sums, sums[rows.neighbours[entry]] += terms[entry - first]);
    }
}

/* The rows that start in a chunk. The sum of an empty one may be left as it is, which is zero. */
GVN_APART void gather_chunk(const gvn_csr *rows, int64_t begin, const uint64_t *values,
                            uint64_t *sums) {
    const int32_t row = begin == 0 ? 0 : gvn_csr_row_of(rows, begin - 1) + 1;
    gather(*rows, row, gvn_csr_row_of(rows, begin + CHUNK - 1) + 1, values, sums);
}

GVN_APART void scatter_chunk(const gvn_csr *rows, int64_t begin, const uint64_t *values,
                             uint64_t *sums) {
    const int64_t last = GVN_MIN(begin + CHUNK, gvn_csr_entries(rows));
    if (rows->weights)
        scatter_weighted(*rows, begin, last, values, sums);
    else
        scatter(*rows, begin, last, values, sums);
}

static int64_t take_chunk(int64_t *taken) {
    return __atomic_fetch_add(taken, CHUNK, __ATOMIC_RELAXED);
}

/*
 * A thread clears its own copy, which brings it into its cache faster than scattering would. It
 * starts on its own part of the entries, as it did in the last product, and then helps with the
 * rest.
 */
static void scatter_all(const gvn_sparse *graph, const uint64_t *values, uint64_t *sums) {
    const gvn_csr *rows = &graph->rows;
    const size_t count = (size_t)rows->vertex_count;
    const int parts = GVN_MIN(graph->copies, MOST_PARTS);
    const int64_t entries = gvn_csr_entries(rows);
    const int64_t length = gvn_round_up(gvn_divide_up(entries, parts), CHUNK);
    int64_t taken[MOST_PARTS];
    memset(taken, 0, (size_t)parts * sizeof *taken);
#pragma omp parallel num_threads(graph->copies)
    {
        const int thread = omp_get_thread_num();
        for (int copy = thread; copy < graph->copies; copy += omp_get_num_threads())
            memset(sums + (size_t)copy * count, 0, count * sizeof *sums);
        for (int part = thread; part < thread + parts; part++) {
            const int64_t first = part % parts * length, end = GVN_MIN(first + length, entries);
            for (int64_t at; (at = first + take_chunk(&taken[part % parts])) < end;)
                scatter_chunk(rows, at, values, sums + (size_t)thread * count);
        }
    }
}

/* The host reads the ledger after each iteration, so no product here is ever one too many. */
static gvn_status multiply(const gvn_sparse *graph, gvn_address values, gvn_address sums,
                           gvn_address ledger, uint64_t enough, gvn_error *error) {
    if (graph->outgoing) {
        scatter_all(graph, gvn_host_at(values), gvn_host_at(sums));
    } else {
#pragma omp parallel for num_threads(graph->threads) schedule(dynamic)
        for (int64_t begin = 0; begin < gvn_csr_entries(&graph->rows); begin += CHUNK)
            gather_chunk(&graph->rows, begin, gvn_host_at(values), gvn_host_at(sums));
    }
    return GVN_OK;
}

/* The new scores of a block of vertices. */
GVN_INLINE void add_up(update_arguments rule, uint64_t restarting, const gvn_power_vectors *vectors,
                       int copies, int64_t first, int64_t count, uint64_t *restrict fresh) {
    const uint64_t *sums = (const uint64_t *)gvn_host_at(vectors->sums) + first;
    const uint64_t alike = multiply_high(restarting, rule.uniform);
    for (int64_t at = 0; at < count; at++)
        fresh[at] = alike + sums[at];
    for (int64_t copy = 1; copy < copies; copy++)
        for (int64_t at = 0; at < count; at++)
            fresh[at] += sums[copy * rule.vertex_count + at];
    const uint64_t *restarts = rule.uniform ? NULL : gvn_host_at(vectors->restarts);
    for (int64_t at = 0; restarts && at < count; at++)
        fresh[at] += multiply_high(restarting, restarts[first + at]);
}

GVN_APART ledger_entry update_block(update_arguments rule, uint64_t restarting,
                                    const gvn_power_vectors *vectors, int copies, int64_t first) {
    const int64_t count = GVN_MIN(STRIP, rule.vertex_count - first);
    uint64_t *restrict scores = (uint64_t *)gvn_host_at(vectors->scores) + first;
    uint64_t *restrict shares = (uint64_t *)gvn_host_at(vectors->shares) + first;
    const uint64_t *restrict factors = (uint64_t *)gvn_host_at(vectors->factors) + first;
    uint64_t fresh[STRIP], change = 0, linked = 0;
    add_up(rule, restarting, vectors, copies, first, count, fresh);
    for (int64_t at = 0; at < count; at++) {
        const int64_t step = (int64_t)(fresh[at] - scores[at]);
        change += (uint64_t)(step < 0 ? -step : step);
    }
    uint64_t *restrict steps =
        rule.momentum ? (uint64_t *)gvn_host_at(vectors->steps) + first : NULL;
    for (int64_t at = 0; steps && at < count; at++) {
        fresh[at] = gvn_overshoot(rule, restarting, fresh[at], scores[at] - steps[at]);
        steps[at] = fresh[at] - scores[at];
    }
    for (int64_t at = 0; at < count; at++) {
        linked += fresh[at] & -(uint64_t)(factors[at] > rule.exponent_mask);
        scores[at] = fresh[at];
    }
    if (rule.exponent_mask)
        for (int64_t at = 0; at < count; at++)
            shares[at] = gvn_share(fresh[at], factors[at], EXPONENT_MASK);
    else
        for (int64_t at = 0; at < count; at++)
            shares[at] = gvn_share(fresh[at], factors[at], 0);
    return (ledger_entry){change, linked};
}

static gvn_status update(const gvn_sparse *graph, update_arguments rule,
                         const gvn_power_vectors *vectors, gvn_address ledger, gvn_error *error) {
    ledger_entry *entries = gvn_host_at(ledger);
    const uint64_t restarting = gvn_restarting(rule, entries[0].linked);
    uint64_t change = 0, linked = 0;
#pragma omp parallel for num_threads(graph->threads) reduction(+ : change, linked)
    for (int64_t first = 0; first < rule.vertex_count; first += STRIP) {
        const ledger_entry part = update_block(rule, restarting, vectors, graph->copies, first);
        change += part.change;
        linked += part.linked;
    }
    entries[1] = (ledger_entry){change, linked};
    return GVN_OK;
}

const gvn_analytics_ops GVN_VARIANT_OF(gvn_analytics_cpu) = {
    multiply,
    update,
    GVN_VARIANT_OF(gvn_collect),
    GVN_VARIANT_OF(gvn_move),
    GVN_VARIANT_OF(gvn_extend),
    GVN_VARIANT_OF(gvn_combine),
    GVN_VARIANT_OF(gvn_select_candidates),
};
