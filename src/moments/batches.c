/* Sums a job's units, by either route, in batches that fit the device. */
#include "src/moments/job.h"

#include "base/error.h"
#include "src/linalg/product.h"

enum {
    STAIRS = 8,
    /* Fewer rows than this make a poor GEMM. */
    SHORTEST_STAIR = 64,
};

/* The device's events. */
enum {
    COPIED,
    FIRST_BUFFER_FREE, /* And then the second. */
};

gvn_batching gvn_batching_for(const gvn_moment_job *job, gvn_range blocks, int64_t capacity) {
    gvn_batching batching = {.blocks = blocks, .pieces = job->plan.blocking.pieces};
    int64_t count = blocks.end - blocks.begin;
    batching.largest.pieces = GVN_MIN(capacity, batching.pieces);
    batching.largest.blocks = GVN_MIN(capacity / batching.largest.pieces, count);
    batching.count = gvn_divide_up(count, batching.largest.blocks) *
                     gvn_divide_up(batching.pieces, batching.largest.pieces);
    return batching;
}

gvn_batch gvn_batch_at(const gvn_batching *batching, int64_t number) {
    gvn_batch batch = batching->largest;
    int64_t parts = gvn_divide_up(batching->pieces, batch.pieces);
    batch.first_block = batching->blocks.begin + number / parts * batch.blocks;
    batch.first_piece = number % parts * batch.pieces;
    batch.blocks = GVN_MIN(batch.blocks, batching->blocks.end - batch.first_block);
    batch.pieces = GVN_MIN(batch.pieces, batching->pieces - batch.first_piece);
    return batch;
}

static bool on_gpu(const gvn_moment_job *job) {
    return gvn_device_runs_kernels(job->plan.device);
}

/* The fused route wins on the CPU, and on a GPU takes a whole batch in one launch. */
static bool uses_gemm(const gvn_moment_job *job) {
    return job->request->route == GVN_ROUTE_GEMM;
}

static size_t sum_bytes(const gvn_moment_job *job, int64_t units) {
    return gvn_size_multiply((size_t)job->plan.stairs.entries * sizeof(double), (size_t)units);
}

static size_t packed_bytes(const gvn_moment_job *job, int64_t units) {
    bool packs = on_gpu(job) || uses_gemm(job);
    return packs ? (size_t)(units * gvn_packed_unit_length(&job->plan.blocking)) * sizeof(double)
                 : 0;
}

static bool stages_input(const gvn_moment_job *job) {
    return job->reader != job->ops;
}

static bool fetches_sums(const gvn_moment_job *job) {
    return on_gpu(job) && !(job->request->output && job->request->output->buffer);
}

/* The most units in a batch. It is at least 1, so that too low a limit fails with its message. */
static int64_t choose_capacity(const gvn_moment_job *job) {
    const gvn_device *device = job->plan.device;
    double sums = (double)sum_bytes(job, 1), packed = (double)packed_bytes(job, 1);
    double centres = (double)job->plan.blocking.variables * sizeof(gvn_centre);
    double bytes = sums * (1 + fetches_sums(job)) + packed * (1 + 2 * stages_input(job)) + centres;
    /* A block in several batches keeps its earlier sums beside the batch's. */
    double fitting = ((double)gvn_device_spare_memory(device) - sums) / bytes;
    double whole = (double)device->capabilities.largest_allocation / GVN_MAX(sums, packed) - 1;
    /* The CPU's sums should stay in the cache, and a batch cannot be cancelled. */
    double threads = device->threads;
    /* The first copy has nothing to overlap with, so copied batches are smaller. */
    double gpu_bytes = stages_input(job) ? 0x1p28 : 0x1p30;
    double useful =
        on_gpu(job) ? gpu_bytes / bytes : threads * GVN_MAX(1, (int64_t)(0x1p20 / bytes));
    double work = device->capabilities.info.kind == GVN_DEVICE_CPU ? 0x1p34 * threads : 0x1p40;
    double prompt = GVN_MIN(work / gvn_unit_work(job), 0x1p20);
    return (int64_t)GVN_MAX(GVN_MIN(GVN_MIN(fitting, whole), GVN_MIN(useful, prompt)), 1);
}

static gvn_status allocate_for_gemm(gvn_moment_job *job, gvn_error *error) {
    const gvn_staircase *stairs = &job->plan.stairs;
    size_t products =
        (size_t)(job->plan.blocking.piece_samples * (stairs->row_count + stairs->column_count));
    GVN_TRY(gvn_device_allocate(job->plan.device, GVN_MEMORY_DEVICE, products * sizeof(double),
                                &job->products, error));
    return gvn_device_allocate(job->plan.device, GVN_MEMORY_DEVICE,
                               (size_t)(stairs->row_count * stairs->column_count) * sizeof(double),
                               &job->matrix, error);
}

static gvn_status allocate_for_batches(gvn_moment_job *job, const gvn_batching *batching,
                                       gvn_error *error) {
    gvn_device *device = job->plan.device;
    int64_t units = batching->largest.blocks * batching->largest.pieces;
    bool carries = batching->largest.pieces < batching->pieces;
    GVN_TRY(gvn_device_allocate(device, GVN_MEMORY_DEVICE, sum_bytes(job, units + carries),
                                &job->sums, error));
    if (fetches_sums(job))
        GVN_TRY(gvn_device_allocate(device, GVN_MEMORY_PINNED,
                                    sum_bytes(job, batching->largest.blocks), &job->fetched,
                                    error));
    if (stages_input(job))
        GVN_TRY(gvn_device_allocate(device, GVN_MEMORY_PINNED, packed_bytes(job, units),
                                    &job->staged, error));
    size_t bytes = packed_bytes(job, units);
    GVN_TRY(gvn_device_allocate(device, GVN_MEMORY_DEVICE, bytes, &job->packed[0], error));
    if (stages_input(job) && batching->count > 1 && bytes <= gvn_device_spare_memory(device))
        GVN_TRY(gvn_device_allocate(device, GVN_MEMORY_DEVICE, bytes, &job->packed[1], error));
    /* Earlier work on the compute queue may still use memory from the pool. */
    for (int buffer = 0; stages_input(job) && buffer < 2; buffer++)
        GVN_TRY(gvn_device_record(device, GVN_QUEUE_COMPUTE, FIRST_BUFFER_FREE + buffer, error));
    return GVN_OK;
}

/* Packs on the host, and starts the copy. */
static gvn_status stage(const gvn_moment_job *job, gvn_batch batch, int buffer, gvn_error *error) {
    gvn_device *device = job->plan.device;
    GVN_TRY(gvn_device_wait(device, GVN_QUEUE_HOST, COPIED, error));
    GVN_TRY(job->reader->pack(&job->plan, batch, job->staged, error));
    GVN_TRY(gvn_device_wait(device, GVN_QUEUE_COPY, FIRST_BUFFER_FREE + buffer, error));
    GVN_TRY(gvn_device_write(device, GVN_QUEUE_COPY, gvn_at(job->packed[buffer], 0),
                             job->staged->host, packed_bytes(job, batch.blocks * batch.pieces),
                             error));
    return gvn_device_record(device, GVN_QUEUE_COPY, COPIED, error);
}

/* Each stair multiplies a band of rows by the columns that the first of them needs. */
static gvn_status multiply_stairs(const gvn_moment_job *job, gvn_error *error) {
    const gvn_staircase *stairs = &job->plan.stairs;
    int64_t rows = stairs->row_count, columns = stairs->column_count;
    int64_t band = GVN_MAX(gvn_divide_up(rows, STAIRS), SHORTEST_STAIR);
    for (int64_t row = 0; row < rows; row += band) {
        int64_t column = stairs->rows[row].first_column;
        gvn_product product = {
            .type = GVN_FLOAT64,
            .rows = GVN_MIN(band, rows - row),
            .columns = columns - column,
            .depth = job->plan.blocking.piece_samples,
            .alpha = 1,
            .a = {gvn_at(job->products, (size_t)row * sizeof(double)), {1, rows + columns}},
            .b = {gvn_at(job->products, (size_t)(rows + column) * sizeof(double)),
                  {rows + columns, 1}},
            .c = {gvn_at(job->matrix, (size_t)(row * columns + column) * sizeof(double)),
                  {columns, 1}},
        };
        job->plan.device->tally.fallbacks |= GVN_FALLBACK_GEMM_ROUTE;
        GVN_TRY(gvn_device_multiply(job->plan.device, &product, error));
    }
    return GVN_OK;
}

static gvn_status sum_with_gemm(const gvn_moment_job *job, gvn_batch batch,
                                const gvn_memory *packed, int64_t first_slot, gvn_error *error) {
    for (int64_t unit = 0; unit < batch.blocks * batch.pieces; unit++) {
        GVN_TRY(job->ops->form(&job->plan, gvn_at(packed, packed_bytes(job, unit)), job->products,
                               error));
        GVN_TRY(multiply_stairs(job, error));
        GVN_TRY(job->ops->collect(&job->plan, job->matrix,
                                  gvn_at(job->sums, sum_bytes(job, first_slot + unit)), error));
    }
    return GVN_OK;
}

static gvn_status start_batch(gvn_moment_job *job, gvn_batch batch, int buffer, gvn_error *error) {
    gvn_device *device = job->plan.device;
    const gvn_memory *packed = job->packed[buffer];
    int64_t carried = batch.first_piece > 0;
    if (stages_input(job))
        GVN_TRY(gvn_device_wait(device, GVN_QUEUE_COMPUTE, COPIED, error));
    else if (packed_bytes(job, 1) > 0)
        GVN_TRY(job->ops->pack(&job->plan, batch, packed, error));
    if (uses_gemm(job))
        GVN_TRY(sum_with_gemm(job, batch, packed, carried, error));
    else
        GVN_TRY(job->ops->sum(&job->plan, batch, packed, gvn_at(job->sums, sum_bytes(job, carried)),
                              error));
    if (stages_input(job))
        GVN_TRY(gvn_device_record(device, GVN_QUEUE_COMPUTE, FIRST_BUFFER_FREE + buffer, error));
    gvn_batch held = {batch.first_block, batch.blocks, 0, batch.pieces + carried};
    return held.pieces > 1 ? job->ops->fold(&job->plan, held, job->sums, error) : GVN_OK;
}

gvn_status gvn_sum_batches(gvn_moment_job *job, const gvn_batching *batching, gvn_range numbers,
                           gvn_error *error) {
    const int buffers = job->packed[1] ? 2 : 1;
    if (stages_input(job))
        GVN_TRY(stage(job, gvn_batch_at(batching, numbers.begin), numbers.begin % buffers, error));
    for (int64_t number = numbers.begin; number < numbers.end; number++) {
        gvn_batch batch = gvn_batch_at(batching, number);
        GVN_TRY(start_batch(job, batch, number % buffers, error));
        if (stages_input(job) && number + 1 < numbers.end)
            GVN_TRY(stage(job, gvn_batch_at(batching, number + 1), (number + 1) % buffers, error));
        if (batch.first_piece + batch.pieces == batching->pieces)
            GVN_TRY(job->request->summed(job, batch, error));
    }
    return GVN_OK;
}

gvn_status gvn_open_batches(gvn_moment_job *job, gvn_batching *batching, gvn_error *error) {
    GVN_TRY(job->ops->open(&job->plan, error));
    if (uses_gemm(job))
        GVN_TRY(allocate_for_gemm(job, error));
    *batching = gvn_batching_for(job, (gvn_range){0, job->blocks}, choose_capacity(job));
    return allocate_for_batches(job, batching, error);
}

gvn_status gvn_moment_job_fetch(const gvn_moment_job *job, gvn_batch batch, double **sums,
                                gvn_error *error) {
    *sums = job->fetched ? job->fetched->host : job->sums->host;
    if (!job->fetched)
        return GVN_OK;
    return gvn_device_get(job->plan.device, *sums, gvn_at(job->sums, 0),
                          sum_bytes(job, batch.blocks), error);
}
