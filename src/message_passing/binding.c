#include "src/message_passing/binding.h"

#include "base/array.h"
#include "base/error.h"
#include "src/context/runner.h"

#include <inttypes.h>
#include <stdlib.h>

#define MOST_COLUMNS (1 << 30)
/* A range of parts is at least so much work and so many columns, since each range reads the plan.
 */
#define LEAST_OPERATIONS 2e9
#define FEWEST_COLUMNS 64
#define CONVERTED_ROWS 64

typedef struct gvn_bound bound;

gvn_status gvn_plan_check(const gvn_plan *plan, gvn_plan_sizes *sizes, gvn_error *error) {
    *sizes = gvn_plan_measure(plan);
    return plan ? GVN_OK : GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the plan is missing");
}

gvn_status gvn_heads_check(int64_t heads, int64_t features, const char *name, gvn_error *error) {
    if (heads < 1 || features % heads != 0)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "%s has columns for %" PRId64 " heads, which do not cut %" PRId64
                        " features evenly",
                        name, heads, features);
    return GVN_OK;
}

static gvn_status check(const bound *entry, const int64_t shape[2], gvn_error *error) {
    const int needs = (entry->flags & GVN_BOUND_INTEGERS ? GVN_INTEGERS : GVN_REALS) |
                      (entry->flags & GVN_BOUND_OUTPUT ? GVN_WRITTEN : 0);
    GVN_TRY(gvn_array_require(&entry->array, entry->name, 2, shape, needs, error));
    if (entry->array.shape[1] > MOST_COLUMNS)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "%s has more than %d columns", entry->name,
                        MOST_COLUMNS);
    return GVN_OK;
}

static gvn_status check_apart(const gvn_binding *binding, const bound *last, gvn_error *error) {
    for (const bound *other = binding->arrays; other < last; other++)
        if ((last->flags | other->flags) & GVN_BOUND_OUTPUT &&
            gvn_arrays_start_together(&last->array, &other->array))
            return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "%s shares memory with %s", last->name,
                            other->name);
    return GVN_OK;
}

gvn_status gvn_bind(gvn_binding *binding, const gvn_array *array, const char *name, int flags,
                    int64_t rows, int64_t *columns, gvn_row_major *dense, gvn_error *error) {
    if (flags & GVN_BOUND_OPTIONAL && !gvn_is_given(array))
        return GVN_OK;
    bound *entry = &binding->arrays[binding->count];
    *entry = (bound){.name = name, .flags = flags, .dense = dense};
    if (array)
        entry->array = *array;
    if (entry->array.rank == 1 && (*columns == 1 || *columns == GVN_ANY_EXTENT)) {
        entry->array.rank = 2;
        entry->array.shape[1] = entry->array.strides[1] = 1;
    }
    GVN_TRY(check(entry, (const int64_t[]){rows, *columns}, error));
    GVN_TRY(check_apart(binding, entry, error));
    *columns = entry->array.shape[1];
    binding->count++;
    return GVN_OK;
}

/* Copies `count` elements of a host array, `step` apart, to words that are `gap` apart, or back. */
static void convert_run(const gvn_array *array, int64_t place, int64_t step, float *words,
                        int64_t gap, int64_t count, bool back) {
#define COPY(type, word)                                                                           \
    for (int64_t i = 0; i < count && back; i++)                                                    \
        ((type *)array->data)[place + i * step] = ((const word *)words)[i * gap];                  \
    for (int64_t i = 0; i < count && !back; i++)                                                   \
    ((word *)words)[i * gap] = (word)((const type *)array->data)[place + i * step]
    if (array->type == GVN_FLOAT64) {
        COPY(double, float);
    } else if (array->type == GVN_INT64) {
        COPY(int64_t, int32_t);
    } else if (array->type == GVN_INT32) {
        COPY(int32_t, int32_t);
    } else {
        COPY(float, float);
    }
}

/* Copies some columns of a host array to contiguous words, or back, along its shorter stride. */
static void convert(const bound *entry, gvn_range columns, bool back, int threads) {
    const gvn_array *array = &entry->array;
    const int64_t rows = array->shape[0], width = columns.end - columns.begin;
    const int64_t down = array->strides[0], along = array->strides[1];
    const bool by_column = width == 1 || llabs(down) < llabs(along);
#pragma omp parallel for num_threads(threads) if (rows * width > 1 << 16)
    for (int64_t top = 0; top < rows; top += CONVERTED_ROWS) {
        const int64_t height = GVN_MIN(rows - top, CONVERTED_ROWS);
        const int64_t place = top * down + columns.begin * along;
        float *words = (float *)entry->host.host + top * width;
        for (int64_t column = 0; column < width && by_column; column++)
            convert_run(array, place + column * along, down, words + column, width, height, back);
        for (int64_t row = 0; row < height && !by_column; row++)
            convert_run(array, place + row * down, along, words + row * width, 1, width, back);
    }
}

static gvn_status resolve(bound *entry, const gvn_device *device, gvn_error *error) {
    if (!gvn_device_runs_kernels(device))
        entry->array = gvn_array_on_host(&entry->array);
    const gvn_array *array = &entry->array;
    int64_t rows = array->shape[0], columns = array->shape[1];
    bool empty = rows == 0 || columns == 0;
    bool suits = gvn_type_size(array->type) == sizeof(float) &&
                 (columns == 1 || array->strides[1] == 1) && (rows == 1 || array->strides[0] >= 0);
    *entry->dense =
        (gvn_row_major){gvn_at(&entry->host, 0), suits && !empty ? array->strides[0] : columns};
    /* Nothing is read from an empty array, so it serves as it is on every device. */
    entry->host = (gvn_memory){.host = empty ? entry : array->data};
    if (empty)
        return GVN_OK;
    if (array->buffer) {
        entry->dense->address = gvn_array_address(array);
        if (!suits)
            return GVN_FAIL(error, GVN_ERROR_UNSUPPORTED,
                            "on %s, %s must be %s, with contiguous rows in rising order",
                            device->capabilities.info.name, entry->name,
                            entry->flags & GVN_BOUND_INTEGERS ? "int32" : "float32");
    }
    entry->converted = !suits;
    return GVN_OK;
}

typedef struct bound_job {
    gvn_binding *binding;
    const gvn_operation *operation;
    gvn_plan *plan;
    double operations;
    gvn_bound_work *work;
    void *state;
    int64_t parts;
    bool counts_copies; /* Whether those of converted arrays are the device's memory. */
} bound_job;

static double work_before(void *state, int64_t part) {
    const bound_job *job = state;
    return (job->operations + 1) * (double)part / (double)job->parts;
}

/* An array with fewer columns than there are parts serves each of them whole. */
static gvn_range columns_for(const bound_job *job, const bound *entry, gvn_range parts) {
    const int64_t each = entry->array.shape[1] / job->parts;
    return each ? (gvn_range){parts.begin * each, parts.end * each}
                : (gvn_range){0, entry->array.shape[1]};
}

static size_t copy_bytes(const bound_job *job, const bound *entry, gvn_range parts) {
    const gvn_range columns = columns_for(job, entry, parts);
    return gvn_size_multiply(entry->converted ? (size_t)entry->array.shape[0] : 0,
                             (size_t)(columns.end - columns.begin) * sizeof(float));
}

static size_t scratch_of(void *state, gvn_range parts) {
    const bound_job *job = state;
    const gvn_binding *binding = job->binding;
    size_t bytes = gvn_size_multiply(binding->part_scratch, (size_t)(parts.end - parts.begin));
    for (int i = 0; i < binding->count && job->counts_copies; i++)
        bytes = gvn_size_add(bytes, copy_bytes(job, &binding->arrays[i], parts));
    return bytes;
}

/* Points an array at its columns for these parts, or at a copy of them. */
static gvn_status open_columns(const bound_job *job, bound *entry, gvn_range parts,
                               gvn_memory **copy, gvn_error *error) {
    gvn_device *device = job->operation->device;
    const gvn_range columns = columns_for(job, entry, parts);
    if (!entry->converted) {
        const int64_t before = columns_for(job, entry, job->binding->parts_now).begin;
        entry->dense->address.offset += (size_t)(columns.begin - before) * sizeof(float);
        return GVN_OK;
    }
    const size_t bytes = copy_bytes(job, entry, parts);
    if (job->counts_copies)
        GVN_TRY(gvn_device_allocate(device, GVN_MEMORY_DEVICE, bytes, copy, error));
    entry->host.host = *copy ? (*copy)->host : gvn_arena_allocate(&job->binding->arena, bytes, 1);
    if (!entry->host.host)
        return GVN_OUT_OF_MEMORY(error);
    entry->dense->stride = columns.end - columns.begin;
    if (!(entry->flags & GVN_BOUND_OUTPUT))
        convert(entry, columns, false, device->threads);
    return GVN_OK;
}

static gvn_status run_parts(void *state, gvn_range parts, gvn_error *error) {
    const bound_job *job = state;
    gvn_binding *binding = job->binding;
    gvn_device *device = job->operation->device;
    gvn_memory *copies[GVN_MOST_BOUND] = {0};
    for (int i = 0; i < binding->count; i++)
        GVN_TRY(open_columns(job, &binding->arrays[i], parts, &copies[i], error));
    binding->parts_now = parts;
    gvn_operation part =
        gvn_operation_part(job->operation, (double)parts.begin / (double)job->parts,
                           (double)parts.end / (double)job->parts);
    GVN_TRY(job->work(&part, job->plan, job->state, error));
    for (int i = 0; i < binding->count; i++) {
        const bound *entry = &binding->arrays[i];
        if (entry->converted && entry->flags & GVN_BOUND_OUTPUT)
            convert(entry, columns_for(job, entry, parts), true, device->threads);
        gvn_device_free(device, copies[i]);
    }
    gvn_arena_release(&binding->arena);
    return GVN_OK;
}

static gvn_status operate(bound_job *job, gvn_error *error) {
    gvn_binding *binding = job->binding;
    const gvn_device *device = job->operation->device;
    int64_t widest = 1;
    for (int i = 0; i < binding->count; i++) {
        GVN_TRY(resolve(&binding->arrays[i], device, error));
        widest = GVN_MAX(widest, binding->arrays[i].array.shape[1]);
    }
    GVN_TRY(gvn_plan_make_room(job->plan, error));
    /* On a GPU it is each step that is cut, if it has to be. */
    bool cut = !gvn_device_runs_kernels(device);
    double share = GVN_MAX(LEAST_OPERATIONS * device->threads / (job->operations + 1),
                           FEWEST_COLUMNS / (double)widest);
    gvn_job parts = {.count = job->parts,
                     .fewest =
                         cut && share < 1 ? (int64_t)(share * (double)job->parts) : job->parts,
                     .most = job->parts,
                     .progress_end = 1,
                     .state = job,
                     .work_before = work_before,
                     .bytes = cut ? scratch_of : NULL,
                     .step = run_parts};
    /* Copies count against the limit, unless it is too low for those of one part. */
    job->counts_copies = cut;
    job->counts_copies &= scratch_of(job, (gvn_range){0, 1}) <= gvn_device_spare_memory(device);
    return gvn_run(job->operation, &parts, error);
}

gvn_status gvn_binding_run(gvn_binding *binding, gvn_plan *plan, const char *task,
                           double operations, gvn_bound_work *work, void *state, gvn_error *error) {
    gvn_call_array arrays[GVN_MOST_BOUND];
    for (int i = 0; i < binding->count; i++)
        arrays[i] = (gvn_call_array){binding->arrays[i].name, &binding->arrays[i].array};
    gvn_call call = {task, operations, false, arrays, binding->count};
    gvn_operation operation;
    GVN_TRY(gvn_operation_begin(gvn_plan_context(plan), &call, &operation, error));
    bound_job job = {
        binding, &operation, plan, operations, work, state, .parts = GVN_MAX(binding->parts, 1)};
    gvn_status status = gvn_operation_end(&operation, operate(&job, error), error);
    gvn_arena_release(&binding->arena);
    return status;
}
