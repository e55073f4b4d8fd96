/* Trains a level that fits on the device. */
#include "base/error.h"
#include "base/memory.h"
#include "src/context/runner.h"
#include "src/embedding/training.h"

/* A pool of this many batches keeps a large GPU busy for about a millisecond. */
#define MOST_BATCHES (1 << 17)
#define FEWEST_BATCHES (1 << 10)

typedef struct whole {
    const gvn_training *training;
    gvn_trainer trainer;
    gvn_resident resident;
} whole;

typedef struct sizes {
    size_t rows, offsets, targets, thresholds;
} sizes;

static sizes sizes_of(const gvn_training *training) {
    const gvn_sampler *sampler = &training->sampler;
    const size_t count = (size_t)sampler->rule.vertex_count;
    const size_t arc_bytes = (size_t)sampler->offsets[count] * sizeof(int32_t);
    return (sizes){count * gvn_row_bytes(training), (count + 1) * sizeof(int64_t), arc_bytes,
                   sampler->rule.weighted ? arc_bytes : 0};
}

static size_t pool_bytes(const gvn_training *training, int64_t most_batches) {
    const gvn_trainer *trainer = &training->trainer;
    return gvn_pool_bytes(GVN_MIN(most_batches, trainer->rule.batches_left), trainer->negatives);
}

bool gvn_fits_whole(const gvn_training *training) {
    const gvn_device *device = training->trainer.device;
    const sizes bytes = sizes_of(training);
    /* The CPU trains the caller's rows in place, so only a limit that the caller set applies. */
    if (!gvn_device_runs_kernels(device))
        return device->memory_limit == device->capabilities.available_memory ||
               bytes.rows <= gvn_device_spare_memory(device);
    return GVN_MAX(bytes.rows, GVN_MAX(bytes.offsets, bytes.targets)) <=
               device->capabilities.largest_allocation &&
           bytes.rows + bytes.offsets + bytes.targets + bytes.thresholds +
                   pool_bytes(training, FEWEST_BATCHES) <=
               gvn_device_spare_memory(device);
}

static double work_before(void *state, int64_t batch) {
    const whole *self = state;
    return (double)batch * gvn_batch_operations(self->trainer.dimension, self->trainer.negatives);
}

static gvn_status step(void *state, gvn_range batches, gvn_error *error) {
    const whole *self = state;
    gvn_trainer trainer = self->trainer;
    trainer.rule.batches_left -= batches.begin;
    GVN_TRY(gvn_embedding_ops_of(trainer.device)
                ->train(&trainer, &self->training->sampler, &self->resident, batches, error));
    return gvn_device_sync(trainer.device, error);
}

static gvn_status run(whole *self, const gvn_memory *rows, int64_t most_batches, gvn_error *error) {
    self->trainer.sources = self->trainer.others = gvn_at(rows, 0);
    self->trainer.row_count = self->training->sampler.rule.vertex_count;
    const gvn_job job = {.count = self->trainer.rule.batches_left,
                         .fewest = FEWEST_BATCHES,
                         .most = most_batches,
                         .progress_begin = self->training->progress_begin,
                         .progress_end = self->training->progress_end,
                         .state = self,
                         .work_before = work_before,
                         .step = step};
    return gvn_run(self->training->operation, &job, error);
}

static gvn_status upload_graph(whole *self, sizes bytes, gvn_error *error) {
    const gvn_sampler *sampler = &self->training->sampler;
    gvn_device *device = self->trainer.device;
    gvn_resident *resident = &self->resident;
    GVN_TRY(gvn_device_upload(device, sampler->offsets, bytes.offsets, &resident->offsets, error));
    GVN_TRY(gvn_device_upload(device, sampler->targets, bytes.targets, &resident->targets, error));
    if (!sampler->rule.weighted)
        return GVN_OK;
    return gvn_device_upload(device, sampler->thresholds, bytes.thresholds, &resident->thresholds,
                             error);
}

static gvn_status run_on_copies(whole *self, sizes bytes, gvn_error *error) {
    const gvn_training *training = self->training;
    gvn_device *device = self->trainer.device;
    gvn_resident *resident = &self->resident;
    gvn_memory *rows;
    GVN_TRY(gvn_device_upload(device, training->rows, bytes.rows, &rows, error));
    GVN_TRY(upload_graph(self, bytes, error));
    int64_t most_batches = MOST_BATCHES;
    while (pool_bytes(training, most_batches) > gvn_device_spare_memory(device))
        most_batches /= 2;
    GVN_TRY(gvn_device_allocate(device, GVN_MEMORY_DEVICE, pool_bytes(training, most_batches),
                                &resident->pool, error));
    GVN_TRY(run(self, rows, most_batches, error));
    GVN_TRY(gvn_device_get(device, training->rows, gvn_at(rows, 0), bytes.rows, error));
    gvn_memory *held[] = {rows, resident->offsets, resident->targets, resident->thresholds,
                          resident->pool};
    for (size_t index = 0; index < GVN_COUNT_OF(held); index++)
        gvn_device_free(device, held[index]);
    return GVN_OK;
}

gvn_status gvn_train_whole(const gvn_training *training, gvn_error *error) {
    whole self = {.training = training, .trainer = training->trainer};
    const sizes bytes = sizes_of(training);
    if (gvn_device_runs_kernels(self.trainer.device))
        return run_on_copies(&self, bytes, error);
    gvn_memory rows;
    GVN_TRY(gvn_device_wrap(self.trainer.device, training->rows, bytes.rows, &rows, error));
    return run(&self, &rows, INT32_MAX, error);
}
