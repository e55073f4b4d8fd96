/* Where a Gram matrix's blocks go, and the call that computes them all. */
#include "base/array.h"
#include "base/error.h"
#include "base/options.h"
#include "src/graph_kernel/blocks.h"

#include <inttypes.h>
#include <omp.h>

void gvn_gram_target_init(gvn_gram_target *target, size_t size) {
    gvn_options_write(target, size, &(gvn_gram_target)GVN_GRAM_TARGET_INIT);
}

static gvn_patch patch_of(const gvn_gram_blocks *self, int64_t index) {
    const gvn_gram_block block = gvn_gram_blocks_at(self, index);
    const bool mirrored = self->request.shape == GVN_TRIANGLE && block.row != block.column;
    return (gvn_patch){index, block.row, block.column, block.rows, block.columns, mirrored};
}

static gvn_status read_target(gvn_gram_blocks *self, const gvn_gram_target *given,
                              gvn_error *error) {
    gvn_gram_target *target = &self->target;
    *target = (gvn_gram_target)GVN_GRAM_TARGET_INIT;
    GVN_TRY(gvn_options_read(target, given, error));
    const int64_t shape[] = {self->request.graphs[0]->count, self->request.graphs[1]->count};
    if ((target->array.type != GVN_NONE) == (target->output != NULL))
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "the target must have an array or else an output");
    if (!target->output)
        GVN_TRY(gvn_array_require(&target->array, "the target", 2, shape, GVN_HOST_OUTPUT, error));
    else if (target->output->format != GVN_FORMAT_NPY && target->output->format != GVN_FORMAT_CSV)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "%s does not take an array",
                        gvn_output_path(target->output));
    else
        target->array = gvn_matrix(NULL, target->type, shape[0], shape[1]);
    if (target->array.type != GVN_FLOAT32 && target->array.type != GVN_FLOAT64)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the target must be float32 or float64");
    return GVN_OK;
}

/* One block leaves nothing on the disk until it is whole, unless an earlier run cut it finer. */
static gvn_status open_file(gvn_gram_blocks *self, gvn_error *error) {
    gvn_array *array = &self->target.array;
    if (self->layout.blocks <= 1 && !gvn_partial_exists(self->target.output)) {
        array->data =
            gvn_arena_allocate(&self->request.arena, (size_t)(array->shape[0] * array->shape[1]),
                               gvn_type_size(array->type));
        return array->data ? GVN_OK : GVN_OUT_OF_MEMORY(error);
    }
    int64_t side = self->layout.side;
    GVN_TRY(gvn_partial_open(self->target.output, array, self->layout.fingerprint, &side,
                             &self->partial, error));
    return gvn_gram_blocks_cut(self, side, error);
}

static void find_finished(gvn_gram_blocks *self) {
    for (int64_t index = 0; index < self->layout.blocks; index++) {
        const gvn_patch patch = patch_of(self, index);
        if (!(self->finished[index] = gvn_partial_has(self->partial, patch)))
            continue;
        const bool square = self->request.shape == GVN_TRIANGLE && !patch.mirrored;
        self->layout.resumed++;
        self->layout.resumed_pairs +=
            (double)patch.rows * (square ? (double)(patch.rows + 1) / 2 : (double)patch.columns);
    }
}

gvn_status gvn_gram_blocks_aim(gvn_gram_blocks *self, const gvn_gram_target *target,
                               gvn_error *error) {
    if (!self || self->finished)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the blocks are missing, or have their target");
    gvn_partial_close(self->partial); /* Of an aim that failed. */
    self->partial = NULL;
    GVN_TRY(read_target(self, target, error));
    if (self->target.output)
        GVN_TRY(open_file(self, error));
    if (!GVN_NEW(&self->request.arena, self->finished, self->layout.blocks))
        return GVN_OUT_OF_MEMORY(error);
    if (self->partial)
        find_finished(self);
    for (int64_t index = 0; index < self->layout.blocks; index++)
        self->total_work += self->finished[index] ? 0 : gvn_gram_blocks_at(self, index).work;
    return GVN_OK;
}

static void copy_to_array(const gvn_array *array, gvn_patch patch, const double *values) {
    const int64_t *strides = array->strides;
    for (int64_t row = patch.row; row < patch.row + patch.rows; row++)
        for (int64_t column = patch.column; column < patch.column + patch.columns; column++) {
            gvn_array_set(array, row * strides[0] + column * strides[1], *values);
            if (patch.mirrored)
                gvn_array_set(array, column * strides[0] + row * strides[1], *values);
            values++;
        }
}

gvn_status gvn_gram_blocks_store(gvn_gram_blocks *self, int64_t index, const double *values,
                                 gvn_error *error) {
    GVN_TRY(gvn_check_gram_block(self, index, values, error));
    if (!self->finished)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the blocks have no target");
    const double start = omp_get_wtime();
    if (self->partial)
        GVN_TRY(gvn_partial_put(self->partial, patch_of(self, index), values, error));
    else
        copy_to_array(&self->target.array, patch_of(self, index), values);
    self->finished[index] = true;
    self->finished_work += gvn_gram_blocks_at(self, index).work;
    self->layout.write_seconds += omp_get_wtime() - start;
    return GVN_OK;
}

gvn_status gvn_gram_blocks_finish(gvn_gram_blocks *self, gvn_error *error) {
    if (!self || !self->finished)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the blocks are missing, or have no target");
    for (int64_t index = 0; index < self->layout.blocks; index++)
        if (!self->finished[index])
            return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "block %" PRId64 " is not finished", index);
    const double start = omp_get_wtime();
    if (self->partial)
        GVN_TRY(gvn_partial_finish(self->partial, error));
    else if (self->target.output)
        GVN_TRY(gvn_output_write(self->target.output, &self->target.array, error));
    self->layout.write_seconds += omp_get_wtime() - start;
    return GVN_OK;
}

static gvn_status run_unfinished(gvn_gram_blocks *self, gvn_error *error) {
    double *values;
    if (!GVN_NEW(&self->request.arena, values, self->layout.side * self->layout.side))
        return GVN_OUT_OF_MEMORY(error);
    for (int64_t index = 0; index < self->layout.blocks; index++)
        if (!self->finished[index]) {
            GVN_TRY(gvn_run_gram_block(self, index, values, error));
            GVN_TRY(gvn_gram_blocks_store(self, index, values, error));
        }
    return GVN_OK;
}

static gvn_status write_all(gvn_gram_blocks *self, const gvn_gram_target *target,
                            gvn_error *error) {
    GVN_TRY(gvn_gram_blocks_aim(self, target, error));
    GVN_TRY(gvn_begin_gram_blocks(self, error));
    GVN_TRY(gvn_operation_end(&self->request.operation, run_unfinished(self, error), error));
    return gvn_gram_blocks_finish(self, error);
}

gvn_status gvn_gram_write(gvn_context *context, const gvn_graphs *rows, const gvn_graphs *columns,
                          const gvn_graph_kernel_options *options, const gvn_gram_target *target,
                          gvn_gram_layout *layout, gvn_error *error) {
    gvn_gram_blocks *self;
    GVN_TRY(gvn_gram_blocks_create(context, rows, columns, options, &self, error));
    gvn_status status = write_all(self, target, error);
    if (layout)
        *layout = self->layout;
    gvn_gram_blocks_release(self);
    return status;
}
