/* The public matrix product: its checks, and its blocks, which keep it within the memory limit. */
#include <gravane/linalg.h>

#include "base/array.h"
#include "base/error.h"
#include "base/memory.h"
#include "src/context/runner.h"
#include "src/linalg/product.h"
#include "src/linalg/window.h"

#include <stdlib.h>

enum {
    ROWS,
    COLUMNS,
    DEPTH,
    AXES
};
enum {
    A,
    B,
    C,
    MATRICES
};

static const int axes_of[MATRICES][2] = {{ROWS, DEPTH}, {DEPTH, COLUMNS}, {ROWS, COLUMNS}};

/* Smaller blocks than this would be all overhead, so too low a limit is refused. */
enum {
    LARGEST_UNCUT_SIDE = 16
};

typedef struct plan {
    gvn_device *device;
    double alpha, beta;
    gvn_window windows[MATRICES];
    int64_t extents[AXES], block[AXES];
} plan;

static gvn_matrix_block block_of(int matrix, const int64_t start[AXES], const int64_t shape[AXES]) {
    const int *axes = axes_of[matrix];
    return (gvn_matrix_block){{start[axes[0]], start[axes[1]]}, {shape[axes[0]], shape[axes[1]]}};
}

static gvn_matrix_block first_block(const plan *job, int matrix) {
    return block_of(matrix, (const int64_t[AXES]){0}, job->block);
}

static double work_in(const int64_t shape[AXES]) {
    return 2.0 * (double)shape[ROWS] * (double)shape[COLUMNS] * (double)GVN_MAX(shape[DEPTH], 1);
}

static bool block_fits(const plan *job) {
    const gvn_capabilities *capabilities = &job->device->capabilities;
    size_t total = 0;
    for (int matrix = 0; matrix < MATRICES; matrix++) {
        size_t bytes = gvn_window_bytes(&job->windows[matrix], first_block(job, matrix).shape);
        if (bytes > capabilities->largest_allocation)
            return false;
        total = gvn_size_add(total, bytes);
    }
    /* A block cannot be cancelled, and should end within a second or so. */
    double most_work = capabilities->info.kind == GVN_DEVICE_DISCRETE_GPU ? 0x1p42 : 0x1p37;
    return total <= gvn_device_spare_memory(job->device) && work_in(job->block) <= most_work;
}

/* Halves the longest side until the block fits. */
static void choose_block(plan *job) {
    for (int axis = 0; axis < AXES; axis++)
        job->block[axis] = GVN_MIN(job->extents[axis], INT32_MAX);
    while (!block_fits(job)) {
        int64_t *longest = &job->block[0];
        for (int axis = 1; axis < AXES; axis++)
            longest = job->block[axis] > *longest ? &job->block[axis] : longest;
        if (*longest <= LARGEST_UNCUT_SIDE)
            return;
        *longest = gvn_round_up(gvn_divide_up(*longest, 2), LARGEST_UNCUT_SIDE);
    }
}

/* A depth of 0 still has one block, which scales c. */
static int64_t blocks_along(const plan *job, int axis) {
    return job->extents[axis] == 0 ? 1 : gvn_divide_up(job->extents[axis], job->block[axis]);
}

/* Blocks are numbered with the depth fastest, so that c stays on the device until it is whole. */
static gvn_status multiply_block(plan *job, int64_t number, gvn_error *error) {
    int64_t start[AXES], shape[AXES];
    for (int axis = AXES - 1; axis >= 0; axis--) {
        start[axis] = number % blocks_along(job, axis) * job->block[axis];
        shape[axis] = GVN_MIN(job->block[axis], job->extents[axis] - start[axis]);
        number /= blocks_along(job, axis);
    }
    gvn_product product = {.type = job->windows[C].array.type,
                           .rows = shape[ROWS],
                           .columns = shape[COLUMNS],
                           .depth = shape[DEPTH],
                           .alpha = job->alpha,
                           .beta = start[DEPTH] == 0 ? job->beta : 1};
    gvn_strided *matrices[MATRICES] = {&product.a, &product.b, &product.c};
    for (int matrix = 0; matrix < MATRICES; matrix++)
        GVN_TRY(gvn_window_show(&job->windows[matrix], block_of(matrix, start, shape),
                                matrix != C || job->beta != 0, matrices[matrix], error));
    GVN_TRY(gvn_device_multiply(job->device, &product, error));
    bool whole = start[DEPTH] + shape[DEPTH] == job->extents[DEPTH];
    return whole ? gvn_window_store(&job->windows[C], error) : GVN_OK;
}

static gvn_status multiply_blocks(void *state, gvn_range range, gvn_error *error) {
    for (int64_t number = range.begin; number < range.end; number++)
        GVN_TRY(multiply_block(state, number, error));
    return GVN_OK;
}

static double work_before(void *state, int64_t number) {
    return work_in(((const plan *)state)->block) * (double)number;
}

static gvn_status run(const gvn_operation *operation, plan *job, gvn_error *error) {
    if (job->extents[ROWS] == 0 || job->extents[COLUMNS] == 0)
        return GVN_OK;
    choose_block(job);
    for (int matrix = 0; matrix < MATRICES; matrix++)
        GVN_TRY(gvn_window_allocate(&job->windows[matrix], first_block(job, matrix).shape, error));
    int64_t count = blocks_along(job, ROWS) * blocks_along(job, COLUMNS) * blocks_along(job, DEPTH);
    gvn_job blocks = {.count = count,
                      .fewest = 1,
                      .most = count,
                      .progress_end = 1,
                      .state = job,
                      .work_before = work_before,
                      .step = multiply_blocks};
    return gvn_run(operation, &blocks, error);
}

static gvn_status check(const gvn_array *a, const gvn_array *b, const gvn_array *c,
                        gvn_error *error) {
    GVN_TRY(gvn_array_check(a, "a", 2, (const int64_t[]){GVN_ANY_EXTENT, GVN_ANY_EXTENT}, error));
    GVN_TRY(gvn_array_check(b, "b", 2, (const int64_t[]){a->shape[1], GVN_ANY_EXTENT}, error));
    GVN_TRY(gvn_array_require(c, "c", 2, (const int64_t[]){a->shape[0], b->shape[1]}, GVN_WRITTEN,
                              error));
    if ((c->type != GVN_FLOAT32 && c->type != GVN_FLOAT64) || a->type != c->type ||
        b->type != c->type)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "a, b and c must be all float32 or all float64");
    if (gvn_arrays_start_together(a, c) || gvn_arrays_start_together(b, c))
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "c must not share memory with a or b");
    return GVN_OK;
}

gvn_status gvn_matrix_multiply(gvn_context *context, double alpha, const gvn_array *a,
                               const gvn_array *b, double beta, const gvn_array *c,
                               gvn_error *error) {
    GVN_TRY(check(a, b, c, error));
    plan job = {.alpha = alpha, .beta = beta, .extents = {c->shape[0], c->shape[1], a->shape[1]}};
    const gvn_call_array arrays[MATRICES] = {{"a", a}, {"b", b}, {"c", c}};
    /* The CPU does this at its peak, so it counts for a tenth of other systems' arithmetic. */
    gvn_call call = {"matrix multiply", 0.1 * work_in(job.extents), c->type == GVN_FLOAT64, arrays,
                     MATRICES};
    gvn_operation operation;
    GVN_TRY(gvn_operation_begin(context, &call, &operation, error));
    job.device = operation.device;
    for (int matrix = 0; matrix < MATRICES; matrix++)
        job.windows[matrix] = gvn_window_on(job.device, arrays[matrix].array);
    return gvn_operation_end(&operation, run(&operation, &job, error), error);
}
