/*
 * Trains a level that is too large for the device, a pair of parts at a time. While the device
 * trains one pair, the copy queue swaps the third slot for the next pair's, and the host's threads
 * draw the samples of the next rotation.
 */
#include "base/error.h"
#include "src/embedding/rotation.h"

#include <pthread.h>
#include <string.h>

#define SLOTS 3
#define POOLS 3
#define NO_PART (-1)
/* With fewer, the first pairs would be trained long before the last. */
#define FEWEST_ROTATIONS 3
/* The samples of two rotations then take at most a quarter of the rows' memory. */
#define ROW_BYTES_AN_EPOCH (8 * sizeof(gvn_sample))

enum event {
    POOL_USED, /* One for each pool. */
    WRITTEN = POOL_USED + POOLS,
    READ,
    EARLIER_PAIRS_TRAINED,
};
_Static_assert(EARLIER_PAIRS_TRAINED < GVN_SYSTEM_EVENTS, "too many events");

typedef struct pipeline {
    const gvn_training *training;
    gvn_device *device;
    int64_t rotation_samples;
    int32_t part_count, part_rows, pool_batches;
    size_t part_bytes, pool_bytes;

    gvn_memory *slots[SLOTS], *arriving, *leaving; /* The last two are pinned. */
    gvn_memory *pools[POOLS], *host_pools[POOLS];
    int32_t parts[SLOTS];

    gvn_rotation *rotation;
    int64_t pools_sent, batches_sent, batches_left;
} pipeline;

/* Sizes everything for this many parts, and returns the memory that it all takes. */
static size_t cut(pipeline *self, int32_t part_count) {
    const gvn_training *training = self->training;
    const int64_t usual = self->rotation_samples / part_count / part_count / BATCH;
    self->part_count = part_count;
    self->part_rows = (int32_t)gvn_divide_up(training->sampler.rule.vertex_count, part_count);
    self->part_bytes = (size_t)self->part_rows * gvn_row_bytes(training);
    self->pool_batches = (int32_t)GVN_MIN(usual + usual / 4 + 2, INT32_MAX / 2);
    self->pool_bytes = gvn_pool_bytes(self->pool_batches, training->trainer.negatives);
    return (SLOTS + 2) * self->part_bytes + 2 * POOLS * self->pool_bytes;
}

static gvn_status choose_cut(pipeline *self, gvn_error *error) {
    const gvn_training *training = self->training;
    const int64_t count = training->sampler.rule.vertex_count;
    const int64_t epochs = (int64_t)GVN_MAX(gvn_row_bytes(training) / ROW_BYTES_AN_EPOCH, 1);
    self->rotation_samples =
        GVN_MIN(count * epochs, training->trainer.rule.batches_left * BATCH / FEWEST_ROTATIONS);
    int32_t too_few = 0, enough = (int32_t)count;
    GVN_TRY(gvn_device_check_room(self->device, cut(self, enough), error));
    while (enough - too_few > 1) {
        const int32_t middle = too_few + (enough - too_few) / 2;
        if (cut(self, middle) <= gvn_device_spare_memory(self->device) &&
            GVN_MAX(self->part_bytes, self->pool_bytes) <=
                self->device->capabilities.largest_allocation)
            enough = middle;
        else
            too_few = middle;
    }
    cut(self, enough);
    return GVN_OK;
}

static gvn_status allocate(pipeline *self, gvn_error *error) {
    gvn_device *device = self->device;
    const size_t part = self->part_bytes, pool = self->pool_bytes;
    for (int slot = 0; slot < SLOTS; slot++) {
        GVN_TRY(gvn_device_allocate(device, GVN_MEMORY_DEVICE, part, &self->slots[slot], error));
        self->parts[slot] = NO_PART;
    }
    for (int at = 0; at < POOLS; at++) {
        GVN_TRY(gvn_device_allocate(device, GVN_MEMORY_DEVICE, pool, &self->pools[at], error));
        GVN_TRY(gvn_device_allocate(device, GVN_MEMORY_PINNED, pool, &self->host_pools[at], error));
    }
    GVN_TRY(gvn_device_allocate(device, GVN_MEMORY_PINNED, part, &self->arriving, error));
    return gvn_device_allocate(device, GVN_MEMORY_PINNED, part, &self->leaving, error);
}

static void release(pipeline *self) {
    for (int slot = 0; slot < SLOTS; slot++)
        gvn_device_free(self->device, self->slots[slot]);
    for (int at = 0; at < POOLS; at++) {
        gvn_device_free(self->device, self->pools[at]);
        gvn_device_free(self->device, self->host_pools[at]);
    }
    gvn_device_free(self->device, self->arriving);
    gvn_device_free(self->device, self->leaving);
}

/* Copies a part's rows between the matrix and `arriving` or `leaving`. */
static void stage(const pipeline *self, int32_t part, const gvn_memory *staging) {
    const gvn_training *training = self->training;
    const size_t bytes = gvn_row_bytes(training);
#pragma omp parallel for num_threads(self->device->threads) if (self->part_bytes > 1 << 20)
    for (int32_t row = 0; row < self->part_rows; row++) {
        const int64_t vertex = gvn_vertex_in(self->rotation, part, row);
        char *staged = (char *)staging->host + (size_t)row * bytes;
        if (vertex >= training->sampler.rule.vertex_count)
            memset(staged, 0, bytes);
        else if (staging == self->arriving)
            memcpy(staged, (char *)training->rows + (size_t)vertex * bytes, bytes);
        else
            memcpy((char *)training->rows + (size_t)vertex * bytes, staged, bytes);
    }
}

static gvn_status send(pipeline *self, const gvn_memory *target, const gvn_memory *pinned,
                       size_t bytes, gvn_error *error) {
    GVN_TRY(gvn_device_write(self->device, GVN_QUEUE_COPY, gvn_at(target, 0), pinned->host, bytes,
                             error));
    return gvn_device_record(self->device, GVN_QUEUE_COPY, WRITTEN, error);
}

/* Changes the part in a slot that only the earlier pairs have used. Either may be NO_PART. */
static gvn_status swap(pipeline *self, int slot, int32_t part, gvn_error *error) {
    gvn_device *device = self->device;
    const int32_t old = self->parts[slot];
    self->parts[slot] = part;
    GVN_TRY(gvn_device_wait(device, GVN_QUEUE_COPY, EARLIER_PAIRS_TRAINED, error));
    if (old != NO_PART) {
        GVN_TRY(gvn_device_read(device, GVN_QUEUE_COPY, self->leaving->host,
                                gvn_at(self->slots[slot], 0), self->part_bytes, error));
        GVN_TRY(gvn_device_record(device, GVN_QUEUE_COPY, READ, error));
    }
    if (part != NO_PART) {
        GVN_TRY(gvn_device_wait(device, GVN_QUEUE_HOST, WRITTEN, error));
        stage(self, part, self->arriving);
        GVN_TRY(send(self, self->slots[slot], self->arriving, self->part_bytes, error));
    }
    if (old != NO_PART) {
        GVN_TRY(gvn_device_wait(device, GVN_QUEUE_HOST, READ, error));
        stage(self, old, self->leaving);
    }
    return GVN_OK;
}

typedef struct pair {
    int32_t later, earlier;
} pair;

static int slot_of(const pipeline *self, int32_t part) {
    int slot = 0;
    while (slot < SLOTS && self->parts[slot] != part)
        slot++;
    return slot;
}

static bool has(pair parts, int32_t part) {
    return part != NO_PART && (parts.later == part || parts.earlier == part);
}

/* One pair and the next have at most three parts between them. */
static gvn_status fetch(pipeline *self, pair busy, pair next, gvn_error *error) {
    const int32_t wanted[] = {next.later, next.earlier};
    for (size_t at = 0; at < GVN_COUNT_OF(wanted); at++)
        for (int slot = 0; slot < SLOTS && slot_of(self, wanted[at]) == SLOTS; slot++)
            if (!has(busy, self->parts[slot]) && !has(next, self->parts[slot]))
                GVN_TRY(swap(self, slot, wanted[at], error));
    return GVN_OK;
}

static gvn_status train_one_way(pipeline *self, int32_t from, int32_t to, gvn_error *error) {
    gvn_device *device = self->device;
    gvn_sample_reader reader = {from, to, 0};
    gvn_trainer trainer = self->training->trainer;
    trainer.sources = gvn_at(self->slots[slot_of(self, from)], 0);
    trainer.others = gvn_at(self->slots[slot_of(self, to)], 0);
    trainer.row_count = self->part_rows;
    for (int32_t count = self->pool_batches; count == self->pool_batches; self->pools_sent++) {
        const int at = (int)(self->pools_sent % POOLS);
        GVN_TRY(gvn_device_wait(device, GVN_QUEUE_HOST, POOL_USED + at, error));
        count = gvn_rotation_fill(self->rotation, &reader, self->batches_sent,
                                  self->host_pools[at]->host, self->pool_batches);
        if (count == 0)
            break;
        GVN_TRY(send(self, self->pools[at], self->host_pools[at],
                     gvn_pool_bytes(count, trainer.negatives), error));
        GVN_TRY(gvn_device_wait(device, GVN_QUEUE_COMPUTE, WRITTEN, error));
        trainer.rule.batches_left = GVN_MAX(self->batches_left, count);
        GVN_TRY(gvn_embedding_ops_of(device)->update(&trainer, gvn_at(self->pools[at], 0), count,
                                                     error));
        GVN_TRY(gvn_device_record(device, GVN_QUEUE_COMPUTE, POOL_USED + at, error));
        self->batches_sent += count;
    }
    return GVN_OK;
}

/* Notes that a pair is done. The rate follows the progress, since batches may be far from full. */
static gvn_status advance(pipeline *self, pair parts, gvn_error *error) {
    const gvn_training *training = self->training;
    const double batches = (double)training->trainer.rule.batches_left;
    const gvn_range samples = self->rotation->samples;
    const double pairs = (double)parts.later * (parts.later + 1) / 2 + parts.earlier + 1;
    const double turned = pairs / ((double)self->part_count * (self->part_count + 1.0) / 2);
    const double share = (samples.begin + turned * (samples.end - samples.begin)) / BATCH / batches;
    self->batches_left = (int64_t)((1 - share) * batches);
    return gvn_operation_progress(
        training->operation,
        (1 - share) * training->progress_begin + share * training->progress_end, error);
}

static gvn_status rotate(pipeline *self, gvn_error *error) {
    gvn_device *device = self->device;
    pair parts = {0, 0};
    GVN_TRY(fetch(self, parts, parts, error));
    while (parts.later < self->part_count) {
        GVN_TRY(gvn_device_record(device, GVN_QUEUE_COMPUTE, EARLIER_PAIRS_TRAINED, error));
        GVN_TRY(train_one_way(self, parts.later, parts.earlier, error));
        pair next = {parts.later + 1, 0};
        if (parts.earlier < parts.later) {
            GVN_TRY(train_one_way(self, parts.earlier, parts.later, error));
            next = (pair){parts.later, parts.earlier + 1};
        }
        if (next.later < self->part_count)
            GVN_TRY(fetch(self, parts, next, error));
        GVN_TRY(advance(self, parts, error));
        parts = next;
    }
    GVN_TRY(gvn_device_record(device, GVN_QUEUE_COMPUTE, EARLIER_PAIRS_TRAINED, error));
    for (int slot = 0; slot < SLOTS; slot++)
        GVN_TRY(swap(self, slot, NO_PART, error));
    return GVN_OK;
}

/* Gives a rotation its samples, and returns false if there are none left. */
static bool plan_rotation(const pipeline *self, uint32_t number, gvn_rotation *rotation) {
    const int64_t total = self->training->trainer.rule.batches_left * BATCH;
    const int64_t first = number * self->rotation_samples;
    rotation->number = number;
    rotation->samples = (gvn_range){first, GVN_MIN(first + self->rotation_samples, total)};
    return first < total;
}

static gvn_status run_rotations(pipeline *self, gvn_arena *arena, gvn_error *error) {
    gvn_rotation rotations[2];
    for (int at = 0; at < 2; at++) {
        rotations[at] = (gvn_rotation){.training = self->training,
                                       .part_count = self->part_count,
                                       .part_rows = self->part_rows};
        if (!gvn_rotation_allocate(&rotations[at], self->rotation_samples, arena))
            return GVN_OUT_OF_MEMORY(error);
    }
    bool more = plan_rotation(self, 0, &rotations[0]);
    gvn_rotation_draw(&rotations[0]);
    gvn_status status = GVN_OK;
    for (uint32_t number = 0; more && status == GVN_OK; number++) {
        gvn_rotation *next = &rotations[(number + 1) % 2];
        self->rotation = &rotations[number % 2];
        more = plan_rotation(self, number + 1, next);
        pthread_t sampler;
        if (self->rotation->failed ||
            (more && pthread_create(&sampler, NULL, gvn_rotation_draw, next) != 0)) {
            status = GVN_OUT_OF_MEMORY(error);
            break;
        }
        status = rotate(self, error);
        if (more)
            pthread_join(sampler, NULL);
    }
    self->rotation = NULL;
    return status;
}

gvn_status gvn_train_in_parts(const gvn_training *training, int *part_count, gvn_error *error) {
    pipeline self = {.training = training,
                     .device = training->trainer.device,
                     .batches_left = training->trainer.rule.batches_left};
    GVN_TRY(choose_cut(&self, error));
    *part_count = self.part_count;
    /* Pooled memory may come from a level that the compute queue is still working on. */
    GVN_TRY(gvn_device_sync(self.device, error));
    GVN_TRY(allocate(&self, error));
    gvn_arena arena = {0};
    gvn_status status = run_rotations(&self, &arena, error);
    gvn_arena_release(&arena);
    GVN_TRY(status);
    GVN_TRY(gvn_device_sync(self.device, error));
    release(&self);
    return GVN_OK;
}
