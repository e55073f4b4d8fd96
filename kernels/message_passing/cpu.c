/* The CPU's table of steps, and the loop in which threads take pieces of a side. */
#include "kernels/message_passing/cpu.h"

#include "base/error.h"

#include <omp.h>

/* The floats of a piece's results that may wait in a core's cache. */
#define MOST_STAGED (1 << 16)

void gvn_cpu_prepare(const gvn_step *step, sweep *job) {
    const gvn_side *side = step->side;
    *job = (sweep){.settings = step->settings,
                   .starts = gvn_host_pointer(side->starts),
                   .edges = gvn_host_pointer(side->edges),
                   .marks = gvn_host_pointer(step->marks.address),
                   .tails = gvn_host_pointer(step->tails),
                   .width = gvn_step_width(step),
                   .mark_stride = step->marks.stride};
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

/* The widest tile from a column on. Returns the logarithm of the vectors that it has room for. */
static int cut_tile(const sweep *job, int64_t column, tile *columns) {
    const int head_width = job->settings.head_width, within = (int)(column % head_width);
    int power = TILE_SIZES - 1;
    while (power > 0 && !job->run_piece[power])
        power--;
    columns->column = column;
    columns->head = (int)(column / head_width);
    for (;; power--) {
        const int count = columns->count = (int)GVN_MIN(job->width - column, GVN_LANES << power);
        columns->vectors = (int)gvn_divide_up(count, GVN_LANES);
        const int fewest = job->overlapping ? (1 << power) / 2 + 1 : 1 << power;
        if (power > 0 && columns->vectors < fewest)
            continue;
        columns->last = count - (columns->vectors - 1) * GVN_LANES;
        columns->heads = (within + count - 1) / head_width + 1;
        if (columns->heads <= GVN_LANES)
            break;
    }
    for (int vector = 0; vector < columns->vectors; vector++) {
        const int offset = job->overlapping
                               ? overlapping_offset(vector, columns->vectors, columns->count)
                               : vector * GVN_LANES;
        const gvn_integers place = gvn_lane_numbers() + (within + offset);
        columns->head_of_lane[vector] = (gvn_integers){0};
        for (int head = 1; head < columns->heads; head++)
            columns->head_of_lane[vector] -= place >= head * head_width;
    }
    return power;
}

static void run_tiles(const sweep *job, const gvn_piece *piece) {
    tile columns;
    for (int64_t column = 0; column < job->width; column += columns.count)
        job->run_piece[cut_tile(job, column, &columns)](job, &columns, piece);
}

/* The products of a piece's weights and scales. A loop of their own has many loads in flight. */
static const float *list_factors(const sweep *job, const gvn_piece *piece, float *restrict room) {
    const operand weights = job->arrays[GVN_WEIGHTS], scales = job->arrays[GVN_SCALES];
    const int64_t begin = piece->begin, count = piece->end - begin;
    if (!scales.base && !weights.index && weights.stride == 1)
        return weights.base + begin;
    const operand first = weights.base ? weights : scales;
    GVN_UNROLL
    for (int64_t i = 0; i < count; i++)
        room[i] = *at_position(first, begin + i);
    for (int64_t i = 0; i < count && weights.base && scales.base; i++)
        room[i] *= *row_of(scales, scales.index[begin + i]);
    return room;
}

/* A thread's copy of the job, and its memory. */
typedef struct worker {
    sweep job;
    float *factors, *staged; /* NULL if they are not wanted. */
} worker;

static void run_piece(worker *self, const gvn_piece *piece) {
    sweep *job = &self->job;
    job->factors = self->factors ? list_factors(job, piece, self->factors) : NULL;
    const int64_t floats = (end_row(piece) - piece->row) * job->width;
    job->staged = piece->slot < 0 && floats <= MOST_STAGED ? self->staged : NULL;
    run_tiles(job, piece);
    if (job->staged)
        pass_floats(row_of(job->arrays[GVN_OUT], piece->row), job->staged, floats);
}

static void finish_split(const sweep *job, const gvn_split *split) {
    tile columns;
    for (int64_t column = 0; column < job->width; column += columns.count) {
        cut_tile(job, column, &columns);
        job->finish_split(job, &columns, split);
    }
    if (job->passing)
        gvn_finish_passing();
}

static int64_t pieces_together(const gvn_side *side) {
    return GVN_MIN(1 + side->piece_count / (8 * omp_get_num_threads()), 32);
}

static void choose_routes(const gvn_device *device, const gvn_step *step, sweep *job) {
    const gvn_side *side = step->side;
    const operand out = job->arrays[GVN_OUT];
    job->passing =
        out.base && is_large(device, out, side->rows) && job->arrays[GVN_ADDEND].base != out.base &&
        ((uintptr_t)out.base / sizeof(float) | out.stride | job->width) % LINE_FLOATS == 0;
    job->far = is_far(device, step);
}

/* `memory` has `factors` floats for each thread, and then `staged` more. */
typedef struct workplace {
    float *memory;
    int64_t factors, staged;
} workplace;

static void start_worker(worker *self, const gvn_step *step, const sweep *job, workplace place,
                         int thread) {
    self->job = *job;
    const int64_t first = thread * (place.factors + place.staged);
    self->factors = place.factors ? place.memory + first : NULL;
    self->staged = place.staged ? place.memory + first + place.factors : NULL;
    for (int role = GVN_A; role <= GVN_C; role++)
        if (step->views[role].by == GVN_BY_NEIGHBOUR)
            self->job.arrays[role].base += thread * step->copy_floats;
    if (job->tails)
        self->job.tails += thread * step->copy_floats;
}

static void share_pieces(const gvn_step *step, const sweep *job, workplace place, int threads) {
    const gvn_side *side = step->side;
    const gvn_piece *pieces = gvn_host_pointer(side->pieces);
    worker self;
    /* Even a team of one costs a mini-batch an eighth of its time. */
    if (threads == 1) {
        start_worker(&self, step, job, place, 0);
        for (int64_t piece = 0; piece < side->piece_count; piece++)
            run_piece(&self, &pieces[piece]);
        gvn_finish_passing();
        return;
    }
#pragma omp parallel num_threads(threads) private(self)
    {
        start_worker(&self, step, job, place, omp_get_thread_num());
#pragma omp for schedule(dynamic, pieces_together(side)) nowait
        for (int64_t piece = 0; piece < side->piece_count; piece++)
            run_piece(&self, &pieces[piece]);
        gvn_finish_passing();
    }
}

static gvn_status run_pieces(const gvn_device *device, const gvn_step *step, const sweep *job,
                             gvn_error *error) {
    const gvn_side *side = step->side;
    const operand *arrays = job->arrays, out = arrays[GVN_OUT];
    const bool folds = step->kind == GVN_FOLD;
    /* Rows that are not whole lines can pass the caches only together. */
    const bool stages = DEEP_CORE && folds && !job->passing && out.stride == job->width &&
                        arrays[GVN_ADDEND].base != out.base && is_large(device, out, side->rows);
    workplace place = {
        .factors = job->listing ? gvn_piece_length((int32_t)side->positions, 2 * GVN_CPU_PIECE) : 0,
        .staged = stages ? MOST_STAGED : 0};
    /* A sum does so little with a vector that a thread needs twice as many. */
    const bool sums =
        folds && job->settings.formula == GVN_WEIGHTED && job->settings.combination == GVN_ADDING;
    const int threads =
        threads_for(device, (side->positions + side->rows) / (1 + sums), job->width);
    if (!gvn_reserve(&place.memory, &(size_t){0},
                     (size_t)(threads * (place.factors + place.staged)), sizeof(float)))
        return GVN_OUT_OF_MEMORY(error);
    share_pieces(step, job, place, threads);
    gvn_free(place.memory);
    return GVN_OK;
}

gvn_status gvn_cpu_sweep(gvn_device *device, const gvn_step *step, sweep *job, gvn_error *error) {
    const gvn_side *side = step->side;
    choose_routes(device, step, job);
    if (side->slot_count == 0)
        return run_pieces(device, step, job, error);
    gvn_memory *partials;
    const size_t bytes = (size_t)(side->slot_count * job->slot_floats) * sizeof(float);
    GVN_TRY(gvn_device_allocate(device, GVN_MEMORY_DEVICE, bytes, &partials, error));
    job->partials = partials->host;
    GVN_TRY(run_pieces(device, step, job, error));
    const gvn_split *splits = gvn_host_pointer(side->splits);
#pragma omp parallel for num_threads(threads_for(device, side->slot_count, job->width))
    for (int64_t split = 0; split < side->split_count; split++)
        finish_split(job, &splits[split]);
    gvn_device_free(device, partials);
    return GVN_OK;
}

const gvn_step_ops GVN_VARIANT_OF(gvn_steps_cpu) = {
    {gvn_cpu_fold_in_slabs, gvn_cpu_map, gvn_cpu_attend}, GVN_BIT_MASKS, gvn_cpu_to_winners};
