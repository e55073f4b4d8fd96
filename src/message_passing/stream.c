/*
 * Brings a step's host arrays to a GPU. If they do not fit, it takes a chunk of the columns, keeps
 * the neighbours' rows of that chunk on the GPU, and streams ranges of rows with their edges past
 * them. If not even one column of the neighbours fits, each edge brings its own neighbour's row.
 */
#include "base/error.h"
#include "src/context/runner.h"
#include "src/message_passing/parcels.h"
#include "src/message_passing/steps.h"

/* Enough to fill a large GPU. More would only lengthen the first copy, which overlaps nothing. */
#define USEFUL_PARCEL ((size_t)64 << 20)

/* Whole arrays */

/* Whether any of the array's rows may be needed in any range. */
static bool is_table(const gvn_step *step, const gvn_view *view) {
    return view->by == GVN_BY_NEIGHBOUR || (view->by == GVN_BY_ROW && step->kind == GVN_MAP);
}

static bool is_staged(const gvn_step *step, const gvn_view *view, bool only_tables) {
    return gvn_is_on_host(view->dense.address) && (!only_tables || is_table(step, view));
}

static int64_t rows_of(const gvn_step *step, const gvn_view *view) {
    if (view->by == GVN_BY_NEIGHBOUR)
        return step->side->neighbour_count;
    return view->by == GVN_BY_ROW ? step->side->rows : step->side->positions;
}

/* Moves a host array to contiguous memory on the device, or back. */
static gvn_status transfer(gvn_device *device, gvn_row_selection rows, const gvn_memory *memory,
                           bool back, gvn_error *error) {
    if (memory->bytes == 0)
        return GVN_OK;
    const bool contiguous = rows.array.stride == rows.columns;
    void *packed =
        contiguous ? gvn_host_pointer(rows.array.address) : gvn_allocate(1, memory->bytes);
    if (!packed)
        return GVN_OUT_OF_MEMORY(error);
    gvn_status status =
        back ? gvn_device_get(device, packed, gvn_at(memory, 0), memory->bytes, error) : GVN_OK;
    if (!contiguous && status == GVN_OK)
        gvn_rows_pack(device, rows, packed, back);
    if (!back)
        status = gvn_device_put(device, gvn_at(memory, 0), packed, memory->bytes, error);
    if (!contiguous)
        gvn_free(packed);
    return status;
}

/* Views that have moved to the device, and what they came from. Start it zeroed. */
typedef struct staging {
    gvn_memory *copies[GVN_MOST_VIEWS];
    gvn_row_selection origins[GVN_MOST_VIEWS];
} staging;

static gvn_status stage(gvn_device *device, gvn_step *step, bool only_tables, staging *staged,
                        gvn_error *error) {
    for (int role = 0; role < GVN_MOST_VIEWS; role++) {
        gvn_view *view = &step->views[role];
        if (!is_staged(step, view, only_tables))
            continue;
        const gvn_row_selection rows = {view->dense, .count = rows_of(step, view),
                                        .columns = gvn_view_columns(step, view)};
        gvn_memory **copy = &staged->copies[role];
        GVN_TRY(gvn_device_allocate(device, GVN_MEMORY_DEVICE,
                                    gvn_view_bytes(step, view, rows.count), copy, error));
        staged->origins[role] = rows;
        view->dense = (gvn_row_major){gvn_at(*copy, 0), rows.columns};
        if (!view->output)
            GVN_TRY(transfer(device, rows, *copy, false, error));
    }
    return GVN_OK;
}

static gvn_status unstage(gvn_device *device, const gvn_step *step, const staging *staged,
                          gvn_error *error) {
    for (int role = 0; role < GVN_MOST_VIEWS; role++) {
        if (staged->copies[role] && step->views[role].output)
            GVN_TRY(transfer(device, staged->origins[role], staged->copies[role], true, error));
        gvn_device_free(device, staged->copies[role]);
    }
    return GVN_OK;
}

static size_t if_allocatable(const gvn_device *device, size_t bytes) {
    return bytes > device->capabilities.largest_allocation ? SIZE_MAX : bytes;
}

/* The bytes of the host arrays, or only of the tables; SIZE_MAX if one cannot be allocated. */
static size_t staged_bytes(const gvn_device *device, const gvn_step *step, bool only_tables) {
    size_t total = 0;
    for (const gvn_view *view = step->views; view < step->views + GVN_MOST_VIEWS; view++)
        if (is_staged(step, view, only_tables))
            total = gvn_size_add(
                total, if_allocatable(device, gvn_view_bytes(step, view, rows_of(step, view))));
    return total;
}

static gvn_status run_whole(gvn_device *device, gvn_step *step, size_t scratch_bytes,
                            gvn_step_function *function, gvn_error *error) {
    staging staged = {0};
    gvn_memory *scratch;
    GVN_TRY(stage(device, step, false, &staged, error));
    GVN_TRY(gvn_device_allocate(device, GVN_MEMORY_DEVICE, scratch_bytes, &scratch, error));
    step->scratch = gvn_at(scratch, 0);
    GVN_TRY(function(device, step, error));
    gvn_device_free(device, scratch);
    return unstage(device, step, &staged, error);
}

/* Choosing the chunks */

static int64_t units_of(const gvn_step *step) {
    return step->kind == GVN_MAP ? step->side->positions : step->side->rows;
}

/* How many independent parts the columns are. */
static int64_t parts_of(const gvn_step *step) {
    bool whole_heads = step->settings.heads > 1 || step->kind == GVN_ATTEND;
    for (const gvn_view *view = step->views; view < step->views + GVN_MOST_VIEWS; view++) {
        if (view->by && view->output && view->span == GVN_SPAN_ONE)
            return 1;
        whole_heads |= view->by && view->output && view->span == GVN_SPAN_HEADS;
    }
    return whole_heads ? step->settings.heads : step->settings.head_width;
}

static gvn_step cut_columns(const gvn_step *step, int64_t first, int64_t count) {
    gvn_step chunk = *step;
    int64_t parts = parts_of(step);
    for (gvn_view *view = chunk.views; view < chunk.views + GVN_MOST_VIEWS; view++)
        if (view->by)
            view->dense.address.offset +=
                (size_t)(gvn_view_columns(step, view) / parts * first) * sizeof(float);
    if (step->settings.heads > 1 && parts > 1) {
        chunk.settings.heads = (int32_t)count;
        chunk.settings.first_head += (int32_t)first;
    } else if (parts > 1) {
        chunk.settings.head_width = (int32_t)count;
    }
    return chunk;
}

static gvn_range longest_unit(const gvn_step *step) {
    int64_t longest = 0, most = 0;
    for (int64_t row = 0; step->kind != GVN_MAP && row < step->side->rows; row++) {
        gvn_range positions = gvn_positions_of(step, (gvn_range){row, row + 1});
        if (positions.end - positions.begin > most) {
            most = positions.end - positions.begin;
            longest = row;
        }
    }
    return (gvn_range){longest, longest + 1};
}

typedef struct chunking {
    int64_t parts;    /* In a chunk. */
    bool keep_tables; /* Whether the arrays of is_table stay whole on the GPU. */
    bool overlap;
    size_t capacity; /* Of a parcel. */
} chunking;

/* Sets the capacity, which is that of the longest unit if this returns that it does not fit. */
static bool fits(const gvn_device *device, const gvn_step *step, gvn_range longest,
                 chunking *tried) {
    gvn_step chunk = cut_columns(step, 0, tried->parts);
    const size_t spare = gvn_device_spare_memory(device);
    const size_t tables = tried->keep_tables ? staged_bytes(device, &chunk, true) : 0;
    for (gvn_view *view = chunk.views; view < chunk.views + GVN_MOST_VIEWS; view++)
        if (tried->keep_tables && is_table(step, view))
            *view = (gvn_view){0};
    tried->capacity = gvn_parcel_bytes(&chunk, longest);
    if (tables > spare / 4 * 3)
        return false;
    const size_t room = GVN_MIN((spare - tables) / (tried->overlap ? GVN_OVERLAPPING_BLOCKS : 1),
                                device->capabilities.largest_allocation);
    if (tried->capacity > room)
        return false;
    const size_t all = gvn_parcel_bytes(&chunk, (gvn_range){0, units_of(step)});
    tried->capacity = GVN_MIN(GVN_MAX(tried->capacity, GVN_MIN(all, USEFUL_PARCEL)), room);
    return true;
}

/* Keeping the tables saves the most traffic. If nothing fits, this gives the least that would. */
static chunking choose_chunks(const gvn_device *device, const gvn_step *step) {
    const gvn_range longest = longest_unit(step);
    chunking tried = {0};
    for (int keep = 1; keep >= 0; keep--)
        for (int overlap = 1; overlap >= 0; overlap--)
            for (int64_t parts = parts_of(step), before = 0; parts != before;
                 before = parts, parts = gvn_divide_up(parts, 2)) {
                tried = (chunking){parts, keep, overlap, 0};
                if (fits(device, step, longest, &tried))
                    return tried;
            }
    return tried;
}

/* Running them */

typedef struct stream {
    gvn_step_function *function;
    gvn_step chunk; /* The step, cut to some columns. Its side is on the host. */
    gvn_parcels parcels;
} stream;

static double work_before(void *state, int64_t unit) {
    const stream *self = state;
    return (double)(unit + gvn_positions_of(&self->chunk, (gvn_range){0, unit}).end) *
           (double)(gvn_step_width(&self->chunk) + 1);
}

/* A range allocates nothing, but has to fit a parcel. */
static size_t range_bytes(void *state, gvn_range units) {
    const stream *self = state;
    return gvn_parcel_bytes(&self->chunk, units) > self->parcels.capacity ? SIZE_MAX : 0;
}

static gvn_status run_range(void *state, gvn_range units, gvn_error *error) {
    stream *self = state;
    return gvn_parcels_send(&self->parcels, &self->chunk, units, self->function, error);
}

static gvn_status run_chunks(const gvn_operation *operation, const gvn_step *step, chunking chosen,
                             stream *self, gvn_error *error) {
    gvn_device *device = operation->device;
    GVN_TRY(gvn_parcels_open(device, chosen.capacity, chosen.overlap, &self->parcels, error));
    for (int64_t first = 0, parts = parts_of(step); first < parts; first += chosen.parts) {
        int64_t end = GVN_MIN(first + chosen.parts, parts);
        self->chunk = cut_columns(step, first, end - first);
        staging tables = {0};
        if (chosen.keep_tables)
            GVN_TRY(stage(device, &self->chunk, true, &tables, error));
        gvn_job job = {.count = units_of(step),
                       .fewest = 1 << 16,
                       .most = units_of(step),
                       .progress_begin = (double)first / (double)parts,
                       .progress_end = (double)end / (double)parts,
                       .state = self,
                       .work_before = work_before,
                       .bytes = range_bytes,
                       .step = run_range};
        GVN_TRY(gvn_run(operation, &job, error));
        GVN_TRY(unstage(device, &self->chunk, &tables, error));
    }
    return gvn_parcels_flush(&self->parcels, error);
}

gvn_status gvn_step_stream(const gvn_operation *operation, gvn_plan *plan, gvn_order order,
                           gvn_step *step, gvn_step_function *function, gvn_error *error) {
    gvn_device *device = operation->device;
    const gvn_plan_arrays *arrays;
    GVN_TRY(gvn_plan_near(plan, device, &arrays, error));
    step->side = gvn_side_of(arrays, order);
    if (units_of(step) == 0)
        return GVN_OK;
    if (!gvn_device_runs_kernels(device))
        return function(device, step, error);
    gvn_step moved = *step;
    for (gvn_view *view = moved.views; view < moved.views + GVN_MOST_VIEWS; view++)
        if (view->by == GVN_BY_EDGE && order == GVN_GIVEN_ORDER)
            view->by = GVN_BY_POSITION;
    const size_t scratch = gvn_step_scratch(step, step->side->rows, step->side->slot_count);
    const size_t bytes =
        gvn_size_add(staged_bytes(device, step, false), if_allocatable(device, scratch));
    if (!gvn_is_on_host(step->side->neighbours) && bytes <= gvn_device_spare_memory(device))
        return run_whole(device, &moved, scratch, function, error);
    GVN_TRY(gvn_plan_on_host(plan, &arrays, error));
    moved.side = gvn_side_of(arrays, order);
    stream self = {.function = function};
    gvn_status status = run_chunks(operation, &moved, choose_chunks(device, &moved), &self, error);
    gvn_parcels_close(&self.parcels);
    return status;
}
