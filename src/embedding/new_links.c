/*
 * gvn_links_predict: the device scores a tile of pairs at a time, and the host keeps the best. A
 * pair scores the same from both ends, so a tile above the diagonal serves its columns too.
 */
#include <gravane/embedding.h>

#include "base/array.h"
#include "base/error.h"
#include "base/memory.h"
#include "src/context/runner.h"
#include "src/embedding/inputs.h"
#include "src/linalg/product.h"
#include "src/linalg/window.h"

#include <inttypes.h>
#include <math.h>

/* A CPU's tile should stay in its cache, and a GPU's be worth a transfer. */
#define CPU_TILE_SIDE 1024
#define GPU_TILE_SIDE 4096
#define BAND 128  /* The columns that a thread takes at a time. */
#define GLANCE 32 /* Scores that are first checked together, since few beat the worst one kept. */

enum {
    SOURCES,
    TARGETS,
    TILE,
    WINDOWS
};

typedef struct finder {
    gvn_device *device;
    gvn_candidates candidates;
    const gvn_array *embedding, *targets, *scores;
    int64_t count, dimension, side, tiles_across;
    float *tile;
    gvn_window windows[WINDOWS];
} finder;

static float *score_at(const finder *self, int64_t source, int64_t rank) {
    const int64_t *strides = self->scores->strides;
    return (float *)self->scores->data + source * strides[0] + rank * strides[1];
}

static int32_t *target_at(const finder *self, int64_t source, int64_t rank) {
    const int64_t *strides = self->targets->strides;
    return (int32_t *)self->targets->data + source * strides[0] + rank * strides[1];
}

/* Of equal scores, the earlier target stays ahead. */
static void offer(const finder *self, int32_t source, int32_t target, float score) {
    int64_t rank = self->targets->shape[1] - 1;
    if (!(score > *score_at(self, source, rank)) ||
        !gvn_is_candidate(&self->candidates, source, target))
        return;
    for (; rank > 0 && score > *score_at(self, source, rank - 1); rank--) {
        *score_at(self, source, rank) = *score_at(self, source, rank - 1);
        *target_at(self, source, rank) = *target_at(self, source, rank - 1);
    }
    *score_at(self, source, rank) = score;
    *target_at(self, source, rank) = target;
}

static void keep_best(const finder *self, int32_t source, int32_t first_target, int64_t count,
                      const float *scores) {
    const float *worst = score_at(self, source, self->targets->shape[1] - 1);
    for (int64_t first = 0; first < count; first += GLANCE) {
        const int64_t end = GVN_MIN(first + GLANCE, count);
        int better = end < first + GLANCE;
        if (!better)
            for (int at = 0; at < GLANCE; at++)
                better += scores[first + at] > *worst;
        for (int64_t at = first; better && at < end; at++)
            offer(self, source, (int32_t)(first_target + at), scores[at]);
    }
}

/* Likewise for a band of a tile's columns, whose rows are now the targets. */
static void keep_best_down(const finder *self, int32_t first_source, int count,
                           int32_t first_target, const float *scores) {
    const int64_t last_rank = self->targets->shape[1] - 1;
    float worst[BAND] = {0};
    for (int at = 0; at < count; at++)
        worst[at] = *score_at(self, first_source + at, last_rank);
    for (int32_t row = 0; row < self->side; row++, scores += self->side) {
        int better = 0;
        for (int at = 0; at < count; at++)
            better += scores[at] > worst[at];
        for (int at = 0; better > 0 && at < count; at++)
            if (scores[at] > worst[at]) {
                offer(self, first_source + at, first_target + row, scores[at]);
                worst[at] = *score_at(self, first_source + at, last_rank);
                better--;
            }
    }
}

static void keep_tile(const finder *self, int64_t source, int64_t target, int64_t rows,
                      int64_t columns) {
#pragma omp parallel num_threads(self->device->threads)
    {
#pragma omp for schedule(dynamic, 32) nowait
        for (int64_t row = 0; row < rows; row++)
            keep_best(self, (int32_t)(source + row), (int32_t)target, columns,
                      self->tile + row * self->side);
#pragma omp for schedule(dynamic) nowait
        for (int64_t first = 0; first < (target > source ? columns : 0); first += BAND)
            keep_best_down(self, (int32_t)(target + first), (int)GVN_MIN(BAND, columns - first),
                           (int32_t)source, self->tile + first);
    }
}

/* On the diagonal, each row meets itself. No score is larger than the largest of those. */
static gvn_status check_lengths(const finder *self, int64_t first, int64_t rows, gvn_error *error) {
    for (int64_t row = 0; row < rows; row++)
        if (!isfinite(self->tile[row * (self->side + 1)]))
            return GVN_FAIL(error, GVN_ERROR_INPUT,
                            "row %" PRId64 " of the embedding has NaN, infinity or numbers whose "
                            "squares overflow",
                            first + row);
    return GVN_OK;
}

static gvn_status score_tile(finder *self, int64_t number, gvn_error *error) {
    const int64_t source = number / self->tiles_across * self->side;
    const int64_t target = number % self->tiles_across * self->side;
    if (target < source)
        return GVN_OK;
    gvn_product product = {.type = GVN_FLOAT32,
                           .rows = GVN_MIN(self->side, self->count - source),
                           .columns = GVN_MIN(self->side, self->count - target),
                           .depth = self->dimension,
                           .alpha = 1};
    const gvn_matrix_block blocks[WINDOWS] = {{{source, 0}, {product.rows, product.depth}},
                                              {{0, target}, {product.depth, product.columns}},
                                              {{0, 0}, {product.rows, self->side}}};
    gvn_strided *matrices[WINDOWS] = {&product.a, &product.b, &product.c};
    for (int at = 0; at < WINDOWS; at++)
        GVN_TRY(gvn_window_show(&self->windows[at], blocks[at], at != TILE, matrices[at], error));
    GVN_TRY(gvn_device_multiply(self->device, &product, error));
    GVN_TRY(gvn_window_store(&self->windows[TILE], error));
    if (target == source)
        GVN_TRY(check_lengths(self, source, product.rows, error));
    keep_tile(self, source, target, product.rows, product.columns);
    return GVN_OK;
}

static gvn_status score_tiles(void *state, gvn_range tiles, gvn_error *error) {
    for (int64_t number = tiles.begin; number < tiles.end; number++)
        GVN_TRY(score_tile(state, number, error));
    return GVN_OK;
}

static double work_before(void *state, int64_t number) {
    const finder *self = state;
    const int64_t row = number / self->tiles_across, column = number % self->tiles_across;
    const int64_t skipped = row * (row - 1) / 2 + GVN_MIN(row, column);
    return 2.0 * (double)(number - skipped) * (double)(self->side * self->side * self->dimension);
}

/* It counts each window's copy, which the CPU does without, and the tile on the host. */
static void choose_side(finder *self) {
    const size_t room = GVN_MIN(gvn_device_spare_memory(self->device),
                                self->device->capabilities.largest_allocation);
    int64_t side = gvn_device_runs_kernels(self->device) ? GPU_TILE_SIDE : CPU_TILE_SIDE;
    side = GVN_MIN(side, self->count);
    while (side > 1 && (size_t)(2 * side * (side + self->dimension)) * sizeof(float) > room)
        side /= 2;
    self->side = side;
    self->tiles_across = gvn_divide_up(self->count, side);
}

static gvn_status open_windows(finder *self, gvn_error *error) {
    const int64_t side = self->side, dimension = self->dimension;
    gvn_memory *tile;
    GVN_TRY(gvn_device_allocate(self->device, GVN_MEMORY_PINNED,
                                (size_t)(side * side) * sizeof(float), &tile, error));
    self->tile = tile->host;
    gvn_array arrays[WINDOWS] = {*self->embedding, *self->embedding,
                                 gvn_matrix(self->tile, GVN_FLOAT32, side, side)};
    arrays[TARGETS].shape[0] = dimension;
    arrays[TARGETS].shape[1] = self->count;
    arrays[SOURCES].strides[0] = arrays[TARGETS].strides[1] = dimension;
    arrays[SOURCES].strides[1] = arrays[TARGETS].strides[0] = 1;
    const int64_t shapes[WINDOWS][2] = {{side, dimension}, {dimension, side}, {side, side}};
    for (int at = 0; at < WINDOWS; at++) {
        self->windows[at] = gvn_window_on(self->device, &arrays[at]);
        GVN_TRY(gvn_window_allocate(&self->windows[at], shapes[at], error));
    }
    return GVN_OK;
}

static gvn_status find(finder *self, const gvn_operation *operation, const gvn_graph *graph,
                       gvn_error *error) {
    self->device = operation->device;
    GVN_TRY(gvn_candidates_open(graph, self->device->threads, &self->candidates, error));
    for (int64_t source = 0; source < self->count; source++)
        for (int64_t rank = 0; rank < self->targets->shape[1]; rank++) {
            *score_at(self, source, rank) = -INFINITY;
            *target_at(self, source, rank) = -1;
        }
    choose_side(self);
    GVN_TRY(open_windows(self, error));
    const gvn_job job = {.count = self->tiles_across * self->tiles_across,
                         .fewest = 1,
                         .most = INT32_MAX,
                         .progress_end = 1,
                         .state = self,
                         .work_before = work_before,
                         .step = score_tiles};
    return gvn_run(operation, &job, error);
}

gvn_status gvn_links_predict(gvn_context *context, const gvn_graph *graph,
                             const gvn_array *embedding, const gvn_array *targets,
                             const gvn_array *scores, gvn_error *error) {
    GVN_TRY(gvn_embedding_check(graph, embedding, error));
    const int64_t count = embedding->shape[0], dimension = embedding->shape[1];
    GVN_TRY(gvn_array_require(targets, "targets", 2, (int64_t[]){count, GVN_ANY_EXTENT},
                              GVN_HOST_OUTPUT, error));
    GVN_TRY(gvn_array_require(scores, "scores", 2, targets->shape, GVN_HOST_OUTPUT, error));
    if (targets->type != GVN_INT32 || scores->type != GVN_FLOAT32 || targets->shape[1] < 1)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "targets must be int32 and scores float32, with at least one column");
    const gvn_call_array arrays[] = {{"the embedding", embedding}, {"targets", targets}};
    const gvn_call call = {.name = "links",
                           .operations = (double)count * (double)count * (double)dimension,
                           .arrays = arrays,
                           .array_count = GVN_COUNT_OF(arrays)};
    gvn_operation operation;
    GVN_TRY(gvn_operation_begin(context, &call, &operation, error));
    finder self = {.embedding = embedding,
                   .targets = targets,
                   .scores = scores,
                   .count = count,
                   .dimension = dimension};
    gvn_status status = find(&self, &operation, graph, error);
    gvn_candidates_close(&self.candidates);
    return gvn_operation_end(&operation, status, error);
}
