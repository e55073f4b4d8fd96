/*
 * While one range's kernels run, the copy queue takes the range before it down and the range after
 * it up. The host makes each range's schedule, so it never waits for a kernel that it just queued.
 */
#include "src/message_passing/parcels.h"

#include "base/error.h"
#include "kernels/message_passing/sorting.h"

#include <string.h>

/* The device's events. */
enum {
    COPIED,
    FIRST_COMPUTED, /* And then the second. */
};

void gvn_rows_pack(const gvn_device *device, gvn_row_selection rows, void *packed, bool back) {
    float *first = gvn_host_pointer(rows.array.address);
    const size_t row_bytes = (size_t)rows.columns * sizeof(float);
#pragma omp parallel for num_threads(device->threads) if (rows.count * rows.columns > 1 << 16)
    for (int64_t i = 0; i < rows.count; i++) {
        int64_t number = rows.index ? rows.index[rows.first + i] : rows.first + i;
        void *row = first + number * rows.array.stride;
        void *copy = (char *)packed + (size_t)i * row_bytes;
        memcpy(back ? row : copy, back ? copy : row, row_bytes);
    }
}

static bool is_map(const gvn_step *step) {
    return step->kind == GVN_MAP;
}

static bool goes_by_own_row(const gvn_step *step, const gvn_view *view) {
    return view->by == GVN_BY_ROW && !is_map(step);
}

gvn_range gvn_positions_of(const gvn_step *step, gvn_range units) {
    const int32_t *starts = gvn_host_pointer(step->side->starts);
    return is_map(step) ? units : (gvn_range){starts[units.begin], starts[units.end]};
}

/* The layout */

/* Where each array starts in a parcel. */
typedef struct layout {
    size_t neighbours, edges, rows; /* `rows` has the owners of a map, and otherwise the starts. */
    size_t pieces, splits, views[GVN_MOST_VIEWS];
    size_t outputs, scratch, end;
} layout;

static size_t take(layout *places, size_t bytes) {
    const size_t start = places->end;
    places->end = gvn_size_add(gvn_size_add(start, bytes), -bytes % GVN_ALIGNMENT);
    return start;
}

static void lay_out_views(const gvn_step *step, int64_t rows, int64_t positions, bool outputs,
                          layout *places) {
    for (int role = 0; role < GVN_MOST_VIEWS; role++) {
        const gvn_view *view = &step->views[role];
        if (gvn_is_on_host(view->dense.address) && view->output == outputs)
            places->views[role] = take(
                places, gvn_view_bytes(step, view, goes_by_own_row(step, view) ? rows : positions));
    }
}

static layout lay_out(const gvn_step *step, gvn_range units) {
    const gvn_range range = gvn_positions_of(step, units);
    const int64_t rows = units.end - units.begin, positions = range.end - range.begin;
    layout places = {0};
    places.neighbours = take(&places, (size_t)positions * sizeof(int32_t));
    places.edges = take(&places, (size_t)positions * sizeof(int32_t));
    places.rows = take(&places, (size_t)(rows + 1) * sizeof(int32_t));
    if (!is_map(step)) {
        const gvn_schedule_size size = gvn_sorting_gpu.measure(rows, positions);
        places.pieces = take(&places, (size_t)size.pieces * sizeof(gvn_piece));
        places.splits = take(&places, (size_t)size.splits * sizeof(gvn_split));
    }
    lay_out_views(step, rows, positions, false, &places);
    places.outputs = places.end;
    lay_out_views(step, rows, positions, true, &places);
    places.scratch = take(&places, gvn_step_scratch(step, rows, 2 * (positions / GVN_GPU_PIECE)));
    return places;
}

size_t gvn_parcel_bytes(const gvn_step *step, gvn_range units) {
    return lay_out(step, units).end;
}

/* Packing */

/* Copies a stretch of one of a side's arrays, less `base`, and points the array at the copy. */
static void pack_numbers(gvn_address *array, gvn_range range, int64_t base, gvn_address copy) {
    const int32_t *numbers = gvn_host_pointer(*array);
    int32_t *words = gvn_host_pointer(copy);
    if (!numbers)
        return;
    *array = copy;
    for (int64_t i = range.begin; i < range.end; i++)
        words[i - range.begin] = numbers[i] - (int32_t)base;
}

static gvn_side pack_side(const gvn_parcel *parcel, const layout *places, const gvn_step *step,
                          gvn_range units) {
    const gvn_memory host = {.host = parcel->on_host};
    const gvn_range positions = gvn_positions_of(step, units);
    const gvn_side *whole = step->side;
    gvn_side slice = {.rows = whole->rows,
                      .neighbour_count = whole->neighbour_count,
                      .positions = positions.end - positions.begin,
                      .neighbours = whole->neighbours,
                      .edges = whole->edges};
    pack_numbers(&slice.neighbours, positions, 0, gvn_at(&host, places->neighbours));
    pack_numbers(&slice.edges, positions, 0, gvn_at(&host, places->edges));
    if (is_map(step)) {
        slice.owners = whole->owners;
        pack_numbers(&slice.owners, positions, 0, gvn_at(&host, places->rows));
    } else {
        slice.rows = units.end - units.begin;
        slice.starts = whole->starts;
        pack_numbers(&slice.starts, (gvn_range){units.begin, units.end + 1}, positions.begin,
                     gvn_at(&host, places->rows));
        slice.pieces = gvn_at(&host, places->pieces);
        slice.splits = gvn_at(&host, places->splits);
        gvn_schedule_for_gpu(&slice);
    }
    gvn_address *const arrays[] = {&slice.neighbours, &slice.edges,  &slice.owners,
                                   &slice.starts,     &slice.pieces, &slice.splits};
    for (size_t i = 0; i < GVN_COUNT_OF(arrays); i++)
        arrays[i]->memory = arrays[i]->memory ? parcel->on_device : NULL;
    return slice;
}

/* Gives a view that counts its rows from the start of a range. */
static gvn_view pack_view(const gvn_device *device, gvn_parcel *parcel, size_t offset,
                          const gvn_step *step, gvn_view view, gvn_range units) {
    const bool own_row = goes_by_own_row(step, &view);
    const gvn_range range = own_row ? units : gvn_positions_of(step, units);
    if (!gvn_is_on_host(view.dense.address)) {
        if (own_row || view.by == GVN_BY_POSITION)
            view.dense.address.offset += (size_t)(range.begin * view.dense.stride) * sizeof(float);
        return view;
    }
    const gvn_address indexes[GVN_BY_POSITION + 1] = {[GVN_BY_ROW] = step->side->owners,
                                                      [GVN_BY_NEIGHBOUR] = step->side->neighbours,
                                                      [GVN_BY_EDGE] = step->side->edges};
    const gvn_row_selection rows = {view.dense, own_row ? NULL : gvn_host_pointer(indexes[view.by]),
                                    range.begin, range.end - range.begin,
                                    gvn_view_columns(step, &view)};
    if (view.output)
        parcel->outputs[parcel->output_count++] = (struct gvn_parcel_output){rows, offset};
    else
        gvn_rows_pack(device, rows, parcel->on_host + offset, false);
    view.by = own_row ? GVN_BY_ROW : GVN_BY_POSITION;
    view.dense = (gvn_row_major){gvn_at(parcel->on_device, offset), rows.columns};
    return view;
}

/* The queues */

static gvn_status fetch(gvn_parcels *self, int number, gvn_error *error) {
    gvn_device *device = self->device;
    gvn_parcel *parcel = &self->parcels[number];
    if (!parcel->launched)
        return GVN_OK;
    parcel->launched = false;
    GVN_TRY(gvn_device_wait(device, GVN_QUEUE_COPY, FIRST_COMPUTED + number, error));
    GVN_TRY(gvn_device_read(device, GVN_QUEUE_COPY, parcel->on_host + parcel->outputs_begin,
                            gvn_at(parcel->on_device, parcel->outputs_begin),
                            parcel->outputs_end - parcel->outputs_begin, error));
    GVN_TRY(gvn_device_record(device, GVN_QUEUE_COPY, COPIED, error));
    GVN_TRY(gvn_device_wait(device, GVN_QUEUE_HOST, COPIED, error));
    for (int i = 0; i < parcel->output_count; i++)
        gvn_rows_pack(device, parcel->outputs[i].rows, parcel->on_host + parcel->outputs[i].offset,
                      true);
    return GVN_OK;
}

gvn_status gvn_parcels_send(gvn_parcels *self, const gvn_step *step, gvn_range units,
                            gvn_step_function *function, gvn_error *error) {
    gvn_device *device = self->device;
    gvn_parcel *parcel = &self->parcels[self->next];
    const layout places = lay_out(step, units);
    const gvn_side slice = pack_side(parcel, &places, step, units);
    gvn_step part = *step;
    part.side = &slice;
    part.scratch = gvn_at(parcel->on_device, places.scratch);
    parcel->output_count = 0;
    parcel->outputs_begin = places.outputs;
    parcel->outputs_end = places.scratch;
    for (int role = 0; role < GVN_MOST_VIEWS; role++)
        part.views[role] =
            pack_view(device, parcel, places.views[role], step, step->views[role], units);
    GVN_TRY(gvn_device_write(device, GVN_QUEUE_COPY, gvn_at(parcel->on_device, 0), parcel->on_host,
                             places.outputs, error));
    GVN_TRY(gvn_device_record(device, GVN_QUEUE_COPY, COPIED, error));
    GVN_TRY(gvn_device_wait(device, GVN_QUEUE_COMPUTE, COPIED, error));
    GVN_TRY(function(device, &part, error));
    GVN_TRY(gvn_device_record(device, GVN_QUEUE_COMPUTE, FIRST_COMPUTED + self->next, error));
    parcel->launched = true;
    self->next = (self->next + 1) % self->count;
    return fetch(self, self->next, error);
}

gvn_status gvn_parcels_flush(gvn_parcels *self, gvn_error *error) {
    return fetch(self, (self->next + 1) % self->count, error);
}

gvn_status gvn_parcels_open(gvn_device *device, size_t capacity, bool overlap, gvn_parcels *self,
                            gvn_error *error) {
    *self = (gvn_parcels){device, capacity, .count = overlap ? 2 : 1};
    for (gvn_parcel *parcel = self->parcels; parcel < self->parcels + self->count; parcel++) {
        GVN_TRY(
            gvn_device_allocate(device, GVN_MEMORY_DEVICE, capacity, &parcel->on_device, error));
        if (overlap)
            GVN_TRY(
                gvn_device_allocate(device, GVN_MEMORY_PINNED, capacity, &parcel->pinned, error));
        parcel->on_host = overlap ? parcel->pinned->host : gvn_allocate(1, capacity);
        if (!parcel->on_host)
            return GVN_OUT_OF_MEMORY(error);
    }
    /* Earlier work on the compute queue may still use memory from the pool. */
    GVN_TRY(gvn_device_record(device, GVN_QUEUE_COMPUTE, FIRST_COMPUTED, error));
    return gvn_device_wait(device, GVN_QUEUE_COPY, FIRST_COMPUTED, error);
}

void gvn_parcels_close(gvn_parcels *self) {
    /* After a failure, a copy may be under way. */
    gvn_device_sync(self->device, NULL);
    for (gvn_parcel *parcel = self->parcels; parcel < self->parcels + self->count; parcel++) {
        if (!parcel->pinned)
            gvn_free(parcel->on_host);
        gvn_device_free(self->device, parcel->pinned);
        gvn_device_free(self->device, parcel->on_device);
    }
}
