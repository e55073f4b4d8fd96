/*
 * When the neighbours' rows far outgrow a cache but a slab of their columns mostly fits it, a fold
 * copies one slab at a time to aligned, contiguous memory, and so reads each row from further away
 * once and not once for each edge. Each column's sum keeps its order, and so its bits.
 */
#include "kernels/message_passing/cpu.h"

#include "base/error.h"

/* A copy pays once each row is read about so many times. */
#define FEWEST_READS 8
/* For a core's own cache, by that core; and narrower slabs cost more in passes than they save. */
#define FEWEST_OWN_READS 16
#define OWN_COLUMNS 64
#define ROWS_AHEAD 24
#define WEIGHTS_AHEAD (GVN_READ_AHEAD / 2)

typedef struct slabs {
    int roles[3], role_count; /* The operands that go by neighbour. */
    int64_t columns;          /* Of a slab; 0 for no slabs. */
    size_t bytes;             /* Of the copies of all those operands. */
} slabs;

/* The columns of a slab, or 0. */
static int64_t slab_columns(const gvn_device *device, const gvn_step *step, int64_t column_bytes) {
    const gvn_side *side = step->side;
    const int64_t width = gvn_step_width(step),
                  reads = side->positions / GVN_MAX(side->neighbour_count, 1);
    const int64_t near = 3 * (int64_t)device->capabilities.cache_bytes[1];
    if (reads >= FEWEST_OWN_READS * device->threads && OWN_COLUMNS * column_bytes <= near &&
        width * column_bytes > near)
        return OWN_COLUMNS;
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
    plan.columns = slab_columns(device, step, column_bytes);
    plan.bytes = (size_t)(plan.columns * column_bytes);
    const size_t more = (size_t)(2 * side->slot_count * plan.columns);
    return plan.bytes + more * sizeof(float) <= gvn_device_spare_memory(device) ? plan : (slabs){0};
}

static void copy_slab(const gvn_device *device, gvn_row_major from, gvn_row_major to, int64_t rows,
                      int64_t columns) {
    const float *source = gvn_host_pointer(from.address);
    float *target = gvn_host_pointer(to.address);
#pragma omp parallel for num_threads(threads_for(device, rows, columns))
    for (int64_t row = 0; row < rows; row++)
        for (int64_t column = 0; column < columns; column += GVN_LANES) {
            prefetch_once(source, (row + ROWS_AHEAD) * from.stride + column);
            *(gvn_floats *)(target + row * to.stride + column) = gvn_load_first(
                source + row * from.stride + column, (int)GVN_MIN(columns - column, GVN_LANES));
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
    for (int64_t position = 0; position < count; position++) {
        prefetch_row(weights, edges[position + WEIGHTS_AHEAD] * stride, 1);
        in_order[position] = weights[edges[position] * stride];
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
    return (read_again || bytes > 4 * device->capabilities.cache_bytes[1]) &&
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
        for (int i = 0; i < plan.role_count; i++) {
            gvn_row_major *array = &slab.views[plan.roles[i]].dense;
            gvn_row_major copy = {gvn_at(copies, (size_t)(i * plan.columns) * sizeof(float)),
                                  plan.role_count * plan.columns};
            copy_slab(device, *array, copy, step->side->neighbour_count, slab.settings.head_width);
            *array = copy;
        }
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
