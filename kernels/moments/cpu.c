/* The steps of ops.h on the CPU. */
#include "kernels/moments/cpu.h"

#include <omp.h>
#include <string.h>

enum {
    FOLD_RUN = 2048,
    WIDE_VARIABLES = 64,
};

static double *on_host(gvn_address address) {
    return (double *)((char *)address.memory->host + address.offset);
}

static int threads_for(const gvn_moment_plan *plan, int64_t count, int64_t each) {
    return (double)count * (double)each > GVN_WORK_FOR_THREADS ? plan->device->threads : 1;
}

static gvn_chunk measure_chunk(const gvn_moment_plan *plan) {
    gvn_capabilities host = plan->device->capabilities;
    host.cache_bytes[1] = plan->panel_cache;
    return gvn_chunk_measure(&host, &plan->stairs, plan->blocking.piece_samples);
}

/* Otherwise the kernel whose vectors run along the samples is as fast, or faster. */
static bool is_wide_covariance(const gvn_moment_plan *plan) {
    return GVN_LANES >= 8 && plan->stairs.orders.highest == 2 &&
           plan->blocking.variable_stride == 1 && plan->blocking.variables >= WIDE_VARIABLES;
}

static size_t thread_bytes(const gvn_moment_plan *plan) {
    return is_wide_covariance(plan) ? gvn_covariance_bytes(&plan->blocking)
                                    : measure_chunk(plan).bytes;
}

static size_t scratch_bytes(const gvn_moment_plan *plan) {
    return gvn_size_multiply(thread_bytes(plan), (size_t)plan->device->threads);
}

/*
 * Half of the room stays for the sums, and at least a unit's with those of its block so far: panels
 * get narrower, and then threads fewer.
 */
static gvn_status open_plan(gvn_moment_plan *plan, gvn_error *error) {
    gvn_device *device = plan->device;
    const size_t spare = gvn_device_spare_memory(device);
    const size_t sums = gvn_size_multiply((size_t)plan->stairs.entries,
                                          (plan->blocking.pieces > 1 ? 2 : 1) * sizeof(double));
    const size_t room = GVN_MIN(spare / 2, spare - GVN_MIN(sums, spare));
    plan->panel_cache = device->capabilities.cache_bytes[1];
    while (scratch_bytes(plan) > room && plan->panel_cache > 0)
        plan->panel_cache /= 2;
    while (scratch_bytes(plan) > room && device->threads > 1)
        device->threads--;
    return gvn_device_allocate(device, GVN_MEMORY_DEVICE, scratch_bytes(plan), &plan->scratch,
                               error);
}

/* Each share of a unit repeats the columns' products, so there are no more than keep threads busy.
 */
static int count_shares(const gvn_staircase *stairs, int64_t units, int threads) {
    int shares = 1;
    while (shares < GVN_MIN(threads, stairs->row_count / 16) &&
           units * shares * 8 < gvn_round_up(units * shares, threads) * 7)
        shares++;
    return shares;
}

static void sum_unit(const gvn_moment_plan *plan, gvn_batch batch, int64_t unit,
                     const gvn_chunk *chunk, void *scratch, gvn_share share, double *sums) {
    gvn_piece piece = gvn_unit_at(&plan->blocking, batch, unit);
    const gvn_centre *centres =
        plan->centres + (batch.first_block + unit % batch.blocks) * plan->blocking.variables;
    if (is_wide_covariance(plan)) {
        gvn_covariance_sum(plan, &piece, centres, share, scratch, sums);
        return;
    }
    int64_t begin = piece.begin;
    do {
        int64_t count = GVN_MIN(chunk->capacity, piece.end - begin);
        gvn_gather_samples(plan, &piece, centres, begin, count, chunk->samples, chunk->pitch);
        gvn_chunk_sum(chunk, count, share, begin > piece.begin, sums);
        begin += count;
    } while (begin < piece.end);
}

static gvn_status sum(const gvn_moment_plan *plan, gvn_batch batch, const gvn_memory *packed,
                      gvn_address sums, gvn_error *error) {
    int64_t units = batch.blocks * batch.pieces, entries = plan->stairs.entries;
    int threads = threads_for(plan, units * plan->blocking.piece_samples, entries);
    int shares = count_shares(&plan->stairs, units, threads);
#pragma omp parallel num_threads(threads)
    {
        gvn_chunk chunk = measure_chunk(plan);
        char *scratch =
            (char *)plan->scratch->host + thread_bytes(plan) * (size_t)omp_get_thread_num();
        if (!is_wide_covariance(plan))
            gvn_chunk_place(&chunk, scratch);
#pragma omp for schedule(dynamic) nowait
        for (int64_t task = 0; task < units * shares; task++)
            sum_unit(plan, batch, task / shares, &chunk, scratch,
                     (gvn_share){(int)(task % shares), shares},
                     on_host(sums) + task / shares * entries);
    }
    return GVN_OK;
}

static gvn_status form(const gvn_moment_plan *plan, gvn_address packed, const gvn_memory *products,
                       gvn_error *error) {
    const gvn_pair *pairs = plan->stairs.rows;
    int64_t samples = plan->blocking.piece_samples;
    int64_t count = plan->stairs.row_count + plan->stairs.column_count;
#pragma omp parallel for num_threads(threads_for(plan, samples, count))
    for (int64_t sample = 0; sample < samples; sample++) {
        const double *values = on_host(packed) + sample * (plan->blocking.variables + 1);
        double *line = (double *)products->host + sample * count;
        for (int64_t i = 0; i < count; i++)
            line[i] = values[pairs[i].first] * values[pairs[i].second];
    }
    return GVN_OK;
}

static gvn_status collect(const gvn_moment_plan *plan, const gvn_memory *matrix, gvn_address sums,
                          gvn_error *error) {
    int64_t columns = plan->stairs.column_count;
    for (int64_t i = 0; i < plan->stairs.row_count; i++) {
        const gvn_pair *row = &plan->stairs.rows[i];
        memcpy(on_host(sums) + (row->offset + row->first_column),
               (const double *)matrix->host + i * columns + row->first_column,
               (size_t)(columns - row->first_column) * sizeof(double));
    }
    return GVN_OK;
}

static gvn_status fold(const gvn_moment_plan *plan, gvn_batch batch, const gvn_memory *sums,
                       gvn_error *error) {
    int64_t length = batch.blocks * plan->stairs.entries;
#pragma omp parallel for num_threads(threads_for(plan, length, batch.pieces))
    for (int64_t begin = 0; begin < length; begin += FOLD_RUN) {
        double *totals = (double *)sums->host + begin;
        for (int64_t piece = 1; piece < batch.pieces; piece++) {
#pragma omp simd
            for (int64_t i = 0; i < GVN_MIN(FOLD_RUN, length - begin); i++)
                totals[i] += totals[piece * length + i];
        }
    }
    return GVN_OK;
}

static gvn_status normalize(const gvn_moment_plan *plan, gvn_batch batch, const gvn_memory *sums,
                            gvn_error *error) {
    int64_t variables = plan->stairs.variables, entries = plan->stairs.entries;
    /* A tensor's slices shrink, so threads take them in turn; but whole tensors if there are many.
     */
    int64_t parts = batch.blocks >= 2 * plan->device->threads ? 1 : variables;
#pragma omp parallel for schedule(static, 1) num_threads(threads_for(plan, batch.blocks, entries))
    for (int64_t task = 0; task < batch.blocks * parts; task++) {
        int64_t block = task / parts;
        int64_t samples = gvn_unit_at(&plan->blocking, batch, block).block_samples;
        for (int64_t first = task % parts; first < variables; first += parts)
            gvn_normalize_slice(&plan->stairs, plan->cumulant, samples, (int)first,
                                (double *)sums->host + block * entries);
    }
    return GVN_OK;
}

const gvn_moment_ops GVN_VARIANT_OF(gvn_moments_cpu) = {
    .survey = gvn_survey_on_cpu,
    .pack = gvn_pack_on_cpu,
    .open = open_plan,
    .sum = sum,
    .form = form,
    .collect = collect,
    .fold = fold,
    .normalize = normalize,
    .khatri_rao = gvn_khatri_rao_on_cpu,
};
