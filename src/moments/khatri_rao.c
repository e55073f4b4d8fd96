/* gvn_khatri_rao: the factors are multiplied from the left, and the last product goes in blocks. */
#include "base/array.h"
#include "base/error.h"
#include "src/context/runner.h"
#include "src/linalg/window.h"
#include "src/moments/checks.h"
#include "src/moments/job.h"

#include <stdio.h>

/* Elements between two looks at the progress callback. */
#define LARGEST_BLOCK (1 << 26)

typedef struct plan {
    gvn_device *device;
    gvn_khatri_rao_step step;
    gvn_window product;
    int64_t rows, block_rows;
} plan;

static gvn_status show_whole(gvn_window *window, gvn_strided *matrix, gvn_error *error) {
    const int64_t *shape = window->array.shape;
    GVN_TRY(gvn_window_allocate(window, shape, error));
    return gvn_window_show(window, (gvn_matrix_block){.shape = {shape[0], shape[1]}}, true, matrix,
                           error);
}

/* Leaves in the step the product of all the factors but the last, and the last. */
static gvn_status multiply_leading(plan *self, gvn_window *factors, int count, gvn_error *error) {
    gvn_khatri_rao_step *step = &self->step;
    GVN_TRY(show_whole(&factors[0], &step->a, error));
    step->rows = factors[0].array.shape[0];
    gvn_memory *earlier = NULL, *later;
    for (int i = 1;; i++) {
        GVN_TRY(show_whole(&factors[i], &step->b, error));
        step->b_rows = factors[i].array.shape[0];
        step->rows *= step->b_rows;
        if (i == count - 1)
            return GVN_OK;
        size_t bytes = gvn_size_multiply((size_t)step->rows,
                                         (size_t)step->columns * gvn_type_size(step->type));
        GVN_TRY(gvn_device_allocate(self->device, GVN_MEMORY_DEVICE, bytes, &later, error));
        step->product = (gvn_strided){gvn_at(later, 0), {step->columns, 1}};
        GVN_TRY(gvn_moment_ops_of(self->device)->khatri_rao(self->device, step, error));
        gvn_device_free(self->device, earlier);
        earlier = later;
        step->a = step->product;
    }
}

static gvn_status multiply_blocks(void *state, gvn_range range, gvn_error *error) {
    plan *self = state;
    gvn_khatri_rao_step *step = &self->step;
    for (int64_t number = range.begin; number < range.end; number++) {
        step->first_row = number * self->block_rows;
        step->rows = GVN_MIN(self->block_rows, self->rows - step->first_row);
        gvn_matrix_block block = {{step->first_row, 0}, {step->rows, step->columns}};
        GVN_TRY(gvn_window_show(&self->product, block, false, &step->product, error));
        GVN_TRY(gvn_moment_ops_of(self->device)->khatri_rao(self->device, step, error));
        GVN_TRY(gvn_window_store(&self->product, error));
    }
    return GVN_OK;
}

static double work_before(void *state, int64_t number) {
    const plan *self = state;
    return (double)number * (double)self->block_rows * (double)self->step.columns;
}

static bool block_fits(const plan *self) {
    const int64_t shape[] = {self->block_rows, self->step.columns};
    size_t bytes = gvn_window_bytes(&self->product, shape);
    return bytes <= gvn_device_spare_memory(self->device) &&
           bytes <= self->device->capabilities.largest_allocation &&
           shape[0] <= LARGEST_BLOCK / shape[1];
}

static gvn_status run(const gvn_operation *operation, const gvn_array *matrices, int count,
                      const gvn_array *product, gvn_window *factors, gvn_error *error) {
    if (product->shape[0] == 0 || product->shape[1] == 0)
        return GVN_OK;
    plan self = {.device = operation->device,
                 .step = {.type = product->type, .columns = product->shape[1]},
                 .product = gvn_window_on(operation->device, product),
                 .rows = product->shape[0],
                 .block_rows = product->shape[0]};
    for (int i = 0; i < count; i++)
        factors[i] = gvn_window_on(self.device, &matrices[i]);
    GVN_TRY(multiply_leading(&self, factors, count, error));
    while (self.block_rows > 1 && !block_fits(&self))
        self.block_rows = gvn_divide_up(self.block_rows, 2);
    GVN_TRY(gvn_window_allocate(&self.product,
                                (const int64_t[]){self.block_rows, self.step.columns}, error));
    int64_t blocks = gvn_divide_up(self.rows, self.block_rows);
    gvn_job job = {.count = blocks,
                   .fewest = 1,
                   .most = blocks,
                   .progress_end = 1,
                   .state = &self,
                   .work_before = work_before,
                   .step = multiply_blocks};
    return gvn_run(operation, &job, error);
}

static gvn_status check(const gvn_array *matrices, int count, const gvn_array *product,
                        gvn_error *error) {
    if (!matrices || count < 2)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "a Khatri-Rao product needs at least two matrices");
    int64_t shape[] = {1, matrices[0].shape[1]};
    for (int i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "matrix %d", i);
        GVN_TRY(gvn_array_require(&matrices[i], name, 2,
                                  (const int64_t[]){GVN_ANY_EXTENT, shape[1]}, GVN_REALS, error));
        if (__builtin_mul_overflow(shape[0], matrices[i].shape[0], &shape[0]))
            return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the product would have over 2^63 rows");
    }
    GVN_TRY(gvn_array_require(product, "the product", 2, shape, GVN_REAL_OUTPUT, error));
    for (int i = 0; i < count; i++) {
        if (matrices[i].type != product->type)
            return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "matrix %d and the product differ in type",
                            i);
        if (gvn_arrays_start_together(&matrices[i], product))
            return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the product shares memory with matrix %d",
                            i);
    }
    return GVN_OK;
}

static gvn_status operate(gvn_context *context, const gvn_array *matrices, int count,
                          const gvn_array *product, gvn_arena *arena, gvn_error *error) {
    gvn_call_array *arrays;
    gvn_window *factors;
    if (!GVN_NEW(arena, arrays, count + 1) || !GVN_NEW(arena, factors, count))
        return GVN_OUT_OF_MEMORY(error);
    for (int i = 0; i < count; i++)
        arrays[i] = (gvn_call_array){"a matrix", &matrices[i]};
    arrays[count] = (gvn_call_array){"the product", product};
    /* No arithmetic is counted: a product for the host takes longer to fetch than to make there. */
    gvn_call call = {"Khatri-Rao product", 0, product->type == GVN_FLOAT64, arrays, count + 1};
    gvn_operation operation;
    GVN_TRY(gvn_operation_begin(context, &call, &operation, error));
    return gvn_operation_end(&operation, run(&operation, matrices, count, product, factors, error),
                             error);
}

gvn_status gvn_khatri_rao(gvn_context *context, const gvn_array *matrices, int count,
                          const gvn_array *product, gvn_error *error) {
    GVN_TRY(check(matrices, count, product, error));
    gvn_arena arena = {0};
    gvn_status status = operate(context, matrices, count, product, &arena, error);
    gvn_arena_release(&arena);
    return status;
}
