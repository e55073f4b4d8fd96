/*
 * When the neighbours' rows far outgrow a cache but a slab of their columns mostly fits it, a fold
 * copies one slab at a time to aligned, contiguous memory, and so reads each row from further away
 * once and not once for each edge. Rows that fit but straddle cache lines are copied as one slab.
 * Each column's sum keeps its order, and so its bits.
 */
#include "kernels/message_passing/cpu.h"

#include "base/error.h"

/* A copy pays once each row is read about so many times. */
#define FEWEST_READS 8
/* For a core's own cache, by that core; and narrower slabs cost more in passes than they save. */
#define FEWEST_OWN_READS 16
#define OWN_COLUMNS 64
#define ROWS_AHEAD 24

typedef struct slabs {
    int roles[3], role_count; /* The operands that go by neighbour. */
    int64_t columns;          /* Of a slab; 0 for no slabs. */
    int copies;               /* One, or one for each thread that the fold may have. */
    size_t bytes;             /* Of those copies of all those operands. */
} slabs;

static operand operand_of(gvn_row_major array) {
    return (operand){gvn_host_pointer(array.address), array.stride, NULL};
}

/* A few columns past the last whole line would cost a sum one more line for each edge. */
static bool has_tails(const gvn_step *step) {
    const int64_t width = gvn_step_width(step), rest = width % LINE_FLOATS;
    return step->settings.formula == GVN_WEIGHTED && step->settings.combination == GVN_ADDING &&
           !step->marks.address.memory && width > rest && rest > 0 && rest <= TAIL_FLOATS;
}

/*
 * The columns of a slab for a core's own cache, or 0. Each thread has its copy: cores that share no
 * cache take longer to hand each other new lines than to copy them.
 */
static int64_t own_columns(const gvn_device *device, const gvn_step *step, const slabs *plan,
                           int64_t column_bytes) {
    const gvn_side *side = step->side;
    const int64_t near = 3 * (int64_t)own_cache(device);
    const int64_t width = gvn_step_width(step), whole = gvn_round_up(width, LINE_FLOATS);
    if (side->positions / GVN_MAX(side->neighbour_count, 1) < FEWEST_OWN_READS * plan->copies)
        return 0;
    if (whole * column_bytes > near)
        return width > OWN_COLUMNS && OWN_COLUMNS * column_bytes <= near ? OWN_COLUMNS : 0;
    /* Four lanes take longer to add a row than to fetch it. */
    const bool astride =
        GVN_LANES > 4 && straddles(operand_of(step->views[plan->roles[0]].dense), LINE_FLOATS);
    return astride && (has_tails(step) || width > OWN_COLUMNS || width == whole) ? whole : 0;
}

/* Likewise, for the last cache. */
static int64_t shared_columns(const gvn_device *device, const gvn_step *step,
                              int64_t column_bytes) {
    const gvn_side *side = step->side;
    const int64_t width = gvn_step_width(step),
                  reads = side->positions / GVN_MAX(side->neighbour_count, 1);
    /* Until then, prefetching whole rows from main memory costs less than the copy. */
    const int64_t cache = (int64_t)device->capabilities.cache_bytes[2];
    const int64_t least = (side->skewed_neighbours ? 4 : 2) * cache;
    if (width < LINE_FLOATS || width * column_bytes <= least || reads < FEWEST_READS ||
        LINE_FLOATS * column_bytes > cache / 5 * 4)
        return 0;
    int64_t columns = LINE_FLOATS;
    while (columns < width && 2 * columns * column_bytes <= least / 2)
        columns *= 2;
    return columns;
}

static slabs choose_slabs(const gvn_device *device, const gvn_step *step) {
    const gvn_side *side = step->side;
    slabs plan = {0};
    for (int role = GVN_A; role <= GVN_C; role++) {
        if (step->views[role].by == GVN_BY_EDGE || step->settings.heads > 1)
            return (slabs){0};
        if (step->views[role].by == GVN_BY_NEIGHBOUR)
            plan.roles[plan.role_count++] = role;
    }
    const int64_t column_bytes = plan.role_count * side->neighbour_count * (int64_t)sizeof(float);
    plan.copies = threads_for(device, side->positions + side->rows, gvn_step_width(step));
    const int64_t own = own_columns(device, step, &plan, column_bytes);
    plan.columns = own ? own : shared_columns(device, step, column_bytes);
    plan.copies = own ? plan.copies : 1;
    plan.bytes = (size_t)(plan.copies * plan.columns * column_bytes);
    const size_t more = (size_t)(2 * side->slot_count * plan.columns);
    return plan.bytes + more * sizeof(float) <= gvn_device_spare_memory(device) ? plan : (slabs){0};
}

/* One array's slab. With `tails`, those get the last columns, and `to` the whole lines. */
typedef struct copying {
    operand from, to;
    float *tails;
    int64_t columns;
    bool once; /* Whether no other thread reads `from`, which is too large to stay in a cache. */
} copying;

/* `offset` leads to a thread's own copy. */
static void copy_rows(copying job, int64_t offset, int64_t begin, int64_t end) {
    const int64_t columns = job.tails ? job.to.stride : job.columns;
    for (int64_t row = begin; row < end; row++) {
        const float *source = row_of(job.from, row);
        for (int64_t column = 0; column < columns; column += GVN_LANES) {
            if (job.once)
                prefetch_once(source, ROWS_AHEAD * job.from.stride + column);
            else
                prefetch_row(source, ROWS_AHEAD * job.from.stride + column, 1);
            *(gvn_floats *)(row_of(job.to, row) + offset + column) =
                gvn_load_first(source + column, (int)GVN_MIN(columns - column, GVN_LANES));
        }
        if (job.tails)
            memcpy(job.tails + offset + row * TAIL_FLOATS, source + job.columns - TAIL_FLOATS,
                   TAIL_FLOATS * sizeof(float));
    }
}

static void copy_slab(const gvn_device *device, const gvn_step *slab, int copies, copying job) {
    const int64_t rows = slab->side->neighbour_count, apart = slab->copy_floats;
    const int threads = apart ? copies : threads_for(device, rows, job.columns);
#pragma omp parallel for num_threads(threads) schedule(static, 1)
    for (int thread = 0; thread < threads; thread++)
        if (apart)
            copy_rows(job, thread * apart, 0, rows);
        else
            copy_rows(job, 0, rows * thread / threads, rows * (thread + 1) / threads);
}

/* Points the slab's operands at copies of themselves. */
static void copy_operands(const gvn_device *device, const slabs *plan, const gvn_memory *copies,
                          gvn_step *slab) {
    const int64_t rows = slab->side->neighbour_count, columns = slab->settings.head_width;
    int64_t each = gvn_round_up(columns, LINE_FLOATS);
    if (plan->copies > 1)
        slab->copy_floats = (int64_t)(plan->bytes / sizeof(float)) / plan->copies;
    if (has_tails(slab)) {
        each -= LINE_FLOATS;
        slab->tails = gvn_at(copies, (size_t)(rows * each) * sizeof(float));
    }
    for (int i = 0; i < plan->role_count; i++) {
        gvn_row_major *array = &slab->views[plan->roles[i]].dense;
        const gvn_row_major copy = {gvn_at(copies, (size_t)(i * each) * sizeof(float)),
                                    plan->role_count * each};
        const operand from = operand_of(*array);
        copy_slab(device, slab, plan->copies,
                  (copying){from, operand_of(copy), gvn_host_pointer(slab->tails), columns,
                            plan->copies == 1 && is_large(device, from, rows)});
        *array = copy;
    }
}

static gvn_status sort_weights(gvn_device *device, gvn_step *step, gvn_memory **sorted,
                               gvn_error *error) {
    size_t bytes = (size_t)step->side->positions * sizeof(float);
    GVN_TRY(gvn_device_allocate(device, GVN_MEMORY_DEVICE, bytes, sorted, error));
    const gvn_row_major given = step->views[GVN_WEIGHTS].dense;
    const float *weights = gvn_host_pointer(given.address);
    const int32_t *edges = gvn_host_pointer(step->side->edges);
    float *in_order = (*sorted)->host;
    const int64_t count = step->side->positions, stride = given.stride;
#pragma omp parallel for num_threads(threads_for(device, count, 1))
    for (int64_t first = 0; first < count; first += LINE_FLOATS) {
        prefetch_once(edges, first + 4 * GVN_READ_AHEAD);
        for (int64_t position = first; position < GVN_MIN(first + LINE_FLOATS, count); position++) {
            prefetch_row(weights, edges[position + GVN_READ_AHEAD] * stride, 1);
            in_order[position] = weights[edges[position] * stride];
        }
    }
    step->views[GVN_WEIGHTS].dense = (gvn_row_major){gvn_at(*sorted, 0), 1};
    step->views[GVN_WEIGHTS].by = GVN_BY_POSITION;
    return GVN_OK;
}

/*
 * Weights that are out of order are gathered first if several slabs read them, or if they are many:
 * then they and the neighbours' rows have the caches in turn.
 */
static bool sorts_weights(const gvn_device *device, const gvn_step *step, const slabs *plan) {
    const gvn_side *side = step->side;
    if (step->views[GVN_WEIGHTS].by != GVN_BY_EDGE || side->in_order || step->settings.heads > 1)
        return false;
    const size_t bytes = (size_t)side->positions * sizeof(float);
    const size_t partials = (size_t)(2 * side->slot_count * gvn_step_width(step)) * sizeof(float);
    const bool read_again = plan->columns > 0 && gvn_step_width(step) > plan->columns;
    return (read_again || has_far_weights(device, side)) &&
           plan->bytes + bytes + partials <= gvn_device_spare_memory(device);
}

static gvn_status fold_slabs(gvn_device *device, const gvn_step *step, slabs plan,
                             gvn_error *error) {
    gvn_memory *copies;
    GVN_TRY(gvn_device_allocate(device, GVN_MEMORY_DEVICE, plan.bytes, &copies, error));
    for (int64_t first = 0, width = gvn_step_width(step); first < width; first += plan.columns) {
        gvn_step slab = *step;
        slab.settings.head_width = (int32_t)GVN_MIN(plan.columns, width - first);
        for (int role = 0; role < GVN_ROLES; role++)
            if (slab.views[role].span == GVN_SPAN_FEATURES)
                slab.views[role].dense.address.offset += (size_t)first * sizeof(float);
        slab.marks.address.offset += (size_t)gvn_marks_for(first) * sizeof(uint16_t);
        copy_operands(device, &plan, copies, &slab);
        GVN_TRY(gvn_cpu_fold(device, &slab, error));
    }
    gvn_device_free(device, copies);
    return GVN_OK;
}

gvn_status gvn_cpu_fold_in_slabs(gvn_device *device, const gvn_step *step, gvn_error *error) {
    const slabs plan = choose_slabs(device, step);
    gvn_step sorted;
    gvn_memory *weights = NULL;
    if (sorts_weights(device, step, &plan)) {
        sorted = *step;
        GVN_TRY(sort_weights(device, &sorted, &weights, error));
        step = &sorted;
    }
    GVN_TRY(plan.columns ? fold_slabs(device, step, plan, error)
                         : gvn_cpu_fold(device, step, error));
    gvn_device_free(device, weights);
    return GVN_OK;
}
