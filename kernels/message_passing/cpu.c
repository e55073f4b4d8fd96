/* The CPU's table of steps, and the loop in which threads take pieces of a side. */
#include "kernels/message_passing/cpu.h"

#include "base/error.h"

#include <omp.h>

void gvn_cpu_prepare(const gvn_step *step, sweep *job) {
    const gvn_side *side = step->side;
    *job = (sweep){.settings = step->settings,
                   .starts = gvn_host_pointer(side->starts),
                   .edges = gvn_host_pointer(side->edges),
                   .width = gvn_step_width(step)};
    const int32_t *const indexes[GVN_BY_POSITION + 1] = {
        [GVN_BY_ROW] = gvn_host_pointer(side->owners),
        [GVN_BY_NEIGHBOUR] = gvn_host_pointer(side->neighbours),
        [GVN_BY_EDGE] = job->edges,
    };
    for (int role = 0; role < GVN_MOST_VIEWS; role++) {
        const gvn_view *view = &step->views[role];
        job->arrays[role] =
            (operand){gvn_host_pointer(view->dense.address), view->dense.stride, indexes[view->by]};
    }
}

/* The widest tile from a column on. Returns the logarithm of its vectors. */
static int cut_tile(const sweep *job, int64_t column, tile *columns) {
    int head_width = job->settings.head_width, power = TILE_SIZES - 1;
    while (power > 0 && !job->run_piece[power])
        power--;
    int64_t left = job->width - column;
    columns->column = column;
    columns->head = (int)(column / head_width);
    for (;; power--) {
        columns->vectors = 1 << power;
        int64_t count = GVN_MIN(left, columns->vectors * GVN_LANES);
        const int spare = columns->vectors * GVN_LANES - (int)count;
        const bool overlaps = job->overlapping && power > 0 && 2 * spare < spare + count;
        columns->overlap = overlaps ? spare : 0;
        columns->last = GVN_LANES - spare + columns->overlap;
        columns->heads = (int)((column + count - 1) / head_width) - columns->head + 1;
        if (power == 0 ||
            ((job->overlapping ? overlaps : columns->last > 0) && columns->heads <= GVN_LANES))
            break;
    }
    int within = (int)(column % head_width);
    for (int vector = 0; vector < columns->vectors; vector++) {
        const int early = 2 * vector < columns->vectors ? 0 : columns->overlap;
        gvn_integers place = gvn_lane_numbers() + (within + vector * GVN_LANES - early);
        columns->head_of_lane[vector] = (gvn_integers){0};
        for (int head = 1; head < columns->heads; head++)
            columns->head_of_lane[vector] -= place >= head * head_width;
    }
    return power;
}

static void run_piece(const sweep *job, const gvn_piece *piece) {
    tile columns;
    for (int64_t column = 0; column < job->width; column += columns.vectors * GVN_LANES)
        job->run_piece[cut_tile(job, column, &columns)](job, &columns, piece);
    if (job->passing)
        gvn_finish_passing();
}

static void finish_split(const sweep *job, const gvn_split *split) {
    tile columns;
    for (int64_t column = 0; column < job->width; column += columns.vectors * GVN_LANES) {
        cut_tile(job, column, &columns);
        job->finish_split(job, &columns, split);
    }
    if (job->passing)
        gvn_finish_passing();
}

/* A large result in whole lines would only push the neighbours' rows out of the cache. */
static bool should_pass(const gvn_device *device, const sweep *job, int64_t rows) {
    operand out = job->arrays[GVN_OUT];
    return out.base && (uintptr_t)out.base % GVN_ALIGNMENT == 0 && out.stride % LINE_FLOATS == 0 &&
           job->width % LINE_FLOATS == 0 && job->arrays[GVN_ADDEND].base != out.base &&
           (size_t)(rows * out.stride) * sizeof(float) > device->capabilities.cache_bytes[2] / 4;
}

static int64_t pieces_together(const gvn_side *side) {
    return GVN_MIN(1 + side->piece_count / (8 * omp_get_num_threads()), 32);
}

gvn_status gvn_cpu_sweep(gvn_device *device, const gvn_side *side, sweep *job, gvn_error *error) {
    gvn_memory *partials = NULL;
    if (side->slot_count > 0) {
        size_t bytes = (size_t)(side->slot_count * job->slot_floats) * sizeof(float);
        GVN_TRY(gvn_device_allocate(device, GVN_MEMORY_DEVICE, bytes, &partials, error));
        job->partials = partials->host;
    }
    job->passing = should_pass(device, job, side->rows);
    const gvn_piece *pieces = gvn_host_pointer(side->pieces);
    const gvn_split *splits = gvn_host_pointer(side->splits);
#pragma omp parallel num_threads(threads_for(device, side->positions + side->rows, job->width))
#pragma omp for schedule(dynamic, pieces_together(side)) nowait
    for (int64_t piece = 0; piece < side->piece_count; piece++)
        run_piece(job, &pieces[piece]);
    if (!partials)
        return GVN_OK;
#pragma omp parallel for num_threads(threads_for(device, side->slot_count, job->width))
    for (int64_t split = 0; split < side->split_count; split++)
        finish_split(job, &splits[split]);
    gvn_device_free(device, partials);
    return GVN_OK;
}

const gvn_step_ops GVN_VARIANT_OF(gvn_steps_cpu) = {
    {gvn_cpu_fold_in_slabs, gvn_cpu_map, gvn_cpu_attend}};
