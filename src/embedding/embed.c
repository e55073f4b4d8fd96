/* gvn_embed: coarsen, and then train each level from the rows of the coarser one. */
#include "base/error.h"
#include "src/embedding/inputs.h"
#include "src/embedding/levels.h"
#include "src/embedding/settings.h"
#include "src/embedding/training.h"

#include <string.h>

/* Over the root of the dimension, so that rows of any dimension start equally long. */
#define START_WIDTH 0.1F

typedef struct embedder {
    gvn_embed_options options;
    gvn_operation operation;
    int dimension;
    float *rows;     /* On the host. A coarse level has the first of them. */
    gvn_level whole; /* The levels leave out its isolated vertices, which would dilute negatives. */
    gvn_level levels[GVN_MOST_LEVELS];
    gvn_embed_summary summary;
} embedder;

static int64_t count_batches(const embedder *self, int level) {
    const double epochs = gvn_level_epochs(&self->options, level, self->summary.levels);
    return (int64_t)ceil(epochs * self->levels[level].vertex_count / BATCH);
}

static void start_row(const embedder *self, int32_t vertex, uint32_t stream) {
    float *row = self->rows + (int64_t)vertex * self->dimension;
    const float width = START_WIDTH / sqrtf((float)self->dimension);
    for (int first = 0; first < self->dimension; first += 4) {
        const gvn_random bits =
            gvn_philox(self->options.seed, (uint64_t)vertex, stream, (uint32_t)first);
        const uint32_t words[4] = {bits.x, bits.y, bits.z, bits.w};
        for (int at = first; at < GVN_MIN(first + 4, self->dimension); at++)
            row[at] = (gvn_random_fraction(words[at - first]) - 0.5F) * width;
    }
}

static void start_rows(const embedder *self, int level) {
#pragma omp parallel for num_threads(self->operation.device->threads)
    for (int32_t vertex = 0; vertex < self->levels[level].vertex_count; vertex++)
        start_row(self, vertex, (uint32_t)level * STREAMS + STREAM_START);
}

static void inherit_row(const embedder *self, const gvn_level *fine, int32_t vertex) {
    const int64_t dimension = self->dimension;
    memmove(self->rows + vertex * dimension, self->rows + fine->parents[vertex] * dimension,
            (size_t)dimension * sizeof(float));
}

/*
 * Gives each vertex its parent's row, in place, from the last vertex down. Threads share each long
 * stretch of rows that is no remaining vertex's parent.
 */
static void project_rows(const embedder *self, const gvn_level *fine, int32_t needed) {
    int32_t end = fine->vertex_count;
    while (needed < end - end / 8) {
#pragma omp parallel for num_threads(self->operation.device->threads)
        for (int32_t vertex = needed; vertex < end; vertex++)
            inherit_row(self, fine, vertex);
        end = needed;
        needed = 0;
        for (int32_t vertex = 0; vertex < end; vertex++)
            needed = GVN_MAX(needed, fine->parents[vertex] + 1);
    }
    while (end > 0)
        inherit_row(self, fine, --end);
}

static gvn_status train_level(embedder *self, int index, double progress_begin, double progress_end,
                              gvn_error *error) {
    const gvn_embed_options *options = &self->options;
    gvn_level *level = &self->levels[index];
    gvn_device *device = self->operation.device;
    const int64_t batches = count_batches(self, index);
    const double count = level->vertex_count;
    gvn_training training = {
        .operation = &self->operation,
        .sampler = {{options->seed, (uint32_t)index * STREAMS, (uint32_t)(options->walk * 0x1p32),
                     level->vertex_count, level->weights != NULL},
                    .offsets = level->offsets,
                    .targets = level->targets},
        .trainer = {device, self->dimension, options->negatives,
                    .rule = {batches, (float)(options->rate / (double)batches), (float)log(count),
                             (float)log(count / options->negatives)}},
        .rows = self->rows,
        .progress_begin = progress_begin,
        .progress_end = progress_end};
    if (level->weights &&
        !gvn_make_thresholds(level, device->threads, &training.sampler.thresholds))
        return GVN_OUT_OF_MEMORY(error);
    gvn_device_log(device, "level %d: %d vertices, %lld edges, %lld samples", index,
                   level->vertex_count, (long long)level->offsets[level->vertex_count] / 2,
                   (long long)batches * BATCH);
    if (level->offsets[level->vertex_count] == 0)
        return gvn_operation_progress(&self->operation, progress_end, error);
    return gvn_fits_whole(&training) ? gvn_train_whole(&training, error)
                                     : gvn_train_in_parts(&training, &self->summary.parts, error);
}

static gvn_status check_finite(const embedder *self, gvn_error *error) {
    const int64_t count = (int64_t)self->levels[0].vertex_count * self->dimension;
    int faults = 0;
#pragma omp parallel for num_threads(self->operation.device->threads) reduction(| : faults)
    for (int64_t at = 0; at < count; at++)
        faults |= !isfinite(self->rows[at]);
    return faults ? GVN_FAIL(error, GVN_ERROR_CONVERGENCE, "the training diverged; lower the rate")
                  : GVN_OK;
}

static gvn_status train_levels(embedder *self, gvn_error *error) {
    gvn_embed_summary *summary = &self->summary;
    if (!gvn_coarsen(self->levels, self->options.levels, self->operation.device->threads,
                     &summary->levels))
        return GVN_OUT_OF_MEMORY(error);
    for (int level = 0; level < summary->levels; level++)
        summary->samples += count_batches(self, level) * BATCH;
    start_rows(self, summary->levels - 1);
    int64_t done = 0;
    for (int level = summary->levels - 1; level >= 0; level--) {
        const double begin = (double)done / (double)summary->samples;
        done += count_batches(self, level) * BATCH;
        GVN_TRY(train_level(self, level, begin, (double)done / (double)summary->samples, error));
        gvn_arena_release(&self->levels[level].arena);
        if (level > 0)
            project_rows(self, &self->levels[level - 1], self->levels[level].vertex_count);
    }
    return check_finite(self, error);
}

static gvn_status train_graph(embedder *self, gvn_error *error) {
    const gvn_level *whole = &self->whole;
    if (!gvn_drop_isolated(&self->whole, &self->levels[0], self->operation.device->threads))
        return GVN_OUT_OF_MEMORY(error);
    const int32_t linked = self->levels[0].vertex_count;
    if (linked > 0)
        GVN_TRY(train_levels(self, error));
    if (linked == whole->vertex_count)
        return GVN_OK;
    if (linked > 0)
        project_rows(self, whole, linked);
#pragma omp parallel for num_threads(self->operation.device->threads)
    for (int32_t vertex = 0; vertex < whole->vertex_count; vertex++)
        if (gvn_degree(whole, vertex) == 0)
            start_row(self, vertex, GVN_MOST_LEVELS * STREAMS + STREAM_START);
    return GVN_OK;
}

static gvn_status embed(embedder *self, const gvn_graph *graph, const gvn_array *embedding,
                        gvn_simple *simple, gvn_arena *arena, gvn_error *error) {
    gvn_device *device = self->operation.device;
    const int64_t count = embedding->shape[0] * self->dimension;
    GVN_TRY(gvn_simple_open(graph, device->threads, simple, error));
    self->whole = (gvn_level){.vertex_count = simple->rows.vertex_count,
                              .offsets = simple->rows.offsets,
                              .targets = simple->rows.neighbours,
                              .weights = simple->rows.weights};
    const gvn_array host = gvn_array_on_host(embedding);
    self->rows = host.data;
    if (host.buffer && !GVN_NEW(arena, self->rows, count))
        return GVN_OUT_OF_MEMORY(error);
    GVN_TRY(train_graph(self, error));
    if (!host.buffer)
        return GVN_OK;
    return gvn_device_put(device, gvn_array_address(embedding), self->rows,
                          (size_t)count * sizeof(float), error);
}

gvn_status gvn_embed(gvn_context *context, const gvn_graph *graph, const gvn_embed_options *options,
                     const gvn_array *embedding, gvn_embed_summary *summary, gvn_error *error) {
    embedder self = {.summary = {.levels = 1, .parts = 1}};
    GVN_TRY(gvn_embed_settle(graph, options, &self.options, error));
    GVN_TRY(gvn_embedding_check(graph, embedding, error));
    self.dimension = (int)embedding->shape[1];
    const double batches =
        gvn_level_epochs(&self.options, 0, self.options.levels) * embedding->shape[0] / BATCH;
    const gvn_call call = {
        .name = "embed",
        .operations = batches * gvn_batch_operations(self.dimension, self.options.negatives),
        .arrays = &(gvn_call_array){"the embedding", embedding},
        .array_count = 1};
    GVN_TRY(gvn_operation_begin(context, &call, &self.operation, error));
    gvn_simple simple = {0};
    gvn_arena arena = {0};
    gvn_status status = embed(&self, graph, embedding, &simple, &arena, error);
    status = gvn_operation_end(&self.operation, status, error);
    for (int level = 0; level < GVN_MOST_LEVELS; level++)
        gvn_arena_release(&self.levels[level].arena);
    gvn_arena_release(&self.whole.arena);
    gvn_arena_release(&arena);
    gvn_csr_release(&simple.copy);
    if (summary && status == GVN_OK)
        *summary = self.summary;
    return status;
}
