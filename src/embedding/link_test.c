/* gvn_links_test: hold edges out, embed the rest, and rank them against pairs that are no edges. */
#include "base/error.h"
#include "base/memory.h"
#include "base/sort.h"
#include "kernels/common/philox.h"
#include "src/context/context.h"
#include "src/embedding/inputs.h"
#include "src/embedding/settings.h"

/* Far above the training's streams. */
#define STREAM_SPLIT 0x10000U
#define STREAM_PAIRS 0x10001U
#define MOST_ATTEMPTS 1000 /* At each pair that is no edge. */
/* A larger test is thinned to about this many edges, which give the AUC to 0.0003. */
#define MOST_SCORED 1000000

typedef struct tester {
    uint64_t seed;
    double share;
    int threads;
    gvn_candidates whole;
    gvn_graph kept;
    const float *rows;
    int64_t dimension;
    gvn_arena arena;
} tester;

/* An edge is held out if this is under the share. */
static double lot_of(const tester *self, int32_t u, int32_t v) {
    const uint64_t pair = (uint64_t)GVN_MIN(u, v) << 32 | (uint32_t)GVN_MAX(u, v);
    return gvn_random_fraction(gvn_philox(self->seed, pair, STREAM_SPLIT, 0).x);
}

static bool split(tester *self) {
    const gvn_csr *whole = &self->whole.graph.rows;
    gvn_csr *kept = &self->kept.rows;
    const int32_t count = kept->vertex_count = whole->vertex_count;
    if (!GVN_NEW(&self->arena, kept->offsets, (int64_t)count + 1))
        return false;
#pragma omp parallel for num_threads(self->threads) schedule(dynamic, 1024)
    for (int32_t u = 0; u < count; u++)
        for (int64_t arc = whole->offsets[u]; arc < whole->offsets[u + 1]; arc++)
            kept->offsets[u + 1] += lot_of(self, u, whole->neighbours[arc]) >= self->share;
    for (int32_t u = 0; u < count; u++)
        kept->offsets[u + 1] += kept->offsets[u];
    if (!GVN_NEW(&self->arena, kept->neighbours, kept->offsets[count]) ||
        (whole->weights && !GVN_NEW(&self->arena, kept->weights, kept->offsets[count])))
        return false;
#pragma omp parallel for num_threads(self->threads) schedule(dynamic, 1024)
    for (int32_t u = 0; u < count; u++)
        for (int64_t arc = whole->offsets[u], at = kept->offsets[u]; arc < whole->offsets[u + 1];
             arc++) {
            if (lot_of(self, u, whole->neighbours[arc]) < self->share)
                continue;
            if (whole->weights)
                kept->weights[at] = whole->weights[arc];
            kept->neighbours[at++] = whole->neighbours[arc];
        }
    self->kept.edge_count = kept->offsets[count] / 2;
    self->kept.simple = true;
    return true;
}

static bool is_trained(const tester *self, int32_t vertex) {
    return self->kept.rows.offsets[vertex + 1] > self->kept.rows.offsets[vertex];
}

typedef struct pair {
    int32_t u, v;
} pair;

/* Counts the testable edges whose lot is under `share`, and lists them if there is a list. */
static int64_t list_edges(const tester *self, double share, pair *list) {
    const gvn_csr *whole = &self->whole.graph.rows;
    int64_t count = 0;
    for (int32_t u = 0; u < whole->vertex_count; u++)
        for (int64_t arc = whole->offsets[u]; arc < whole->offsets[u + 1]; arc++) {
            const int32_t v = whole->neighbours[arc];
            if (v < u || lot_of(self, u, v) >= share || !is_trained(self, u) ||
                !is_trained(self, v))
                continue;
            if (list)
                list[count] = (pair){u, v};
            count++;
        }
    return count;
}

static gvn_status list_non_edges(tester *self, int64_t count, pair *list, gvn_error *error) {
    int32_t *trained, trained_count = 0;
    if (!GVN_NEW(&self->arena, trained, self->kept.rows.vertex_count))
        return GVN_OUT_OF_MEMORY(error);
    for (int32_t vertex = 0; vertex < self->kept.rows.vertex_count; vertex++)
        if (is_trained(self, vertex))
            trained[trained_count++] = vertex;
    for (int64_t found = 0, attempt = 0; found < count; attempt++) {
        if (attempt > (found + 100) * MOST_ATTEMPTS)
            return GVN_FAIL(error, GVN_ERROR_INPUT,
                            "the graph is too dense to test: nearly every pair is an edge");
        const gvn_random bits = gvn_philox(self->seed, (uint64_t)attempt, STREAM_PAIRS, 0);
        const pair drawn = list[found] = (pair){trained[gvn_random_below(bits.x, trained_count)],
                                                trained[gvn_random_below(bits.y, trained_count)]};
        found += gvn_is_candidate(&self->whole, drawn.u, drawn.v);
    }
    return GVN_OK;
}

static uint32_t rank_of(const tester *self, pair ends) {
    const float *u = self->rows + ends.u * self->dimension;
    const float *v = self->rows + ends.v * self->dimension;
    float score = 0;
#pragma omp simd reduction(+ : score)
    for (int64_t column = 0; column < self->dimension; column++)
        score += u[column] * v[column];
    uint32_t bits;
    memcpy(&bits, &score, sizeof bits);
    return gvn_float_rank(bits);
}

/* `pairs` has `count` edges, and then as many others. A tie counts a half. */
static double area_under_curve(const tester *self, const pair *pairs, int64_t count,
                               uint64_t *keys) {
#pragma omp parallel for num_threads(self->threads)
    for (int64_t at = 0; at < 2 * count; at++)
        keys[at] = gvn_key(rank_of(self, pairs[at]), at < count);
    gvn_sort_keys(keys, 2 * count);
    double wins = 0, others_below = 0;
    for (int64_t at = 0; at < 2 * count;) {
        double tied[2] = {0, 0};
        for (const uint64_t rank = keys[at] >> 32; at < 2 * count && keys[at] >> 32 == rank; at++)
            tied[gvn_key_payload(keys[at])]++;
        wins += tied[1] * (others_below + tied[0] / 2);
        others_below += tied[0];
    }
    return wins / (double)count / (double)count;
}

static gvn_status run(tester *self, gvn_context *context, const gvn_embed_options *options,
                      const gvn_array *embedding, gvn_link_test *test, gvn_error *error) {
    if (!split(self))
        return GVN_OUT_OF_MEMORY(error);
    test->train_edges = self->kept.edge_count;
    test->test_edges = list_edges(self, self->share, NULL);
    if (test->test_edges == 0)
        return GVN_FAIL(error, GVN_ERROR_INPUT,
                        "the graph is too small to test: no held-out edge joins two vertices "
                        "that kept an edge");
    const double share = self->share * fmin(MOST_SCORED / (double)test->test_edges, 1);
    const int64_t count = share < self->share ? list_edges(self, share, NULL) : test->test_edges;
    pair *pairs;
    uint64_t *keys;
    if (!GVN_NEW(&self->arena, pairs, 2 * count) || !GVN_NEW(&self->arena, keys, 2 * count))
        return GVN_OUT_OF_MEMORY(error);
    list_edges(self, share, pairs);
    GVN_TRY(list_non_edges(self, count, pairs + count, error));
    GVN_TRY(gvn_embed(context, &self->kept, options, embedding, &test->summary, error));
    test->auc = area_under_curve(self, pairs, count, keys);
    return GVN_OK;
}

gvn_status gvn_links_test(gvn_context *context, const gvn_graph *graph, double share,
                          const gvn_embed_options *options, const gvn_array *embedding,
                          gvn_link_test *test, gvn_error *error) {
    gvn_embed_options settled;
    GVN_TRY(gvn_embed_settle(graph, options, &settled, error));
    GVN_TRY(gvn_embedding_check(graph, embedding, error));
    if (embedding->buffer || !test)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "the embedding must be on the host, and the test needs a place");
    if (!(share > 0 && share < 1))
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the share to hold out must be between 0 and 1");
    tester self = {.seed = settled.seed,
                   .share = share,
                   .rows = embedding->data,
                   .dimension = embedding->shape[1]};
    GVN_TRY(gvn_context_threads(context, &self.threads, error));
    gvn_status status = gvn_candidates_open(graph, self.threads, &self.whole, error);
    if (status == GVN_OK)
        status = run(&self, context, &settled, embedding, test, error);
    gvn_arena_release(&self.arena);
    gvn_candidates_close(&self.whole);
    return status;
}
