/* Cutting a Gram matrix into blocks of consecutive graphs, and computing one. */
#include "src/graph_kernel/blocks.h"

#include "base/error.h"

#include <inttypes.h>

/*
 * A block takes a GPU, or a few cores, about a second: little to lose, and much beside the packing
 * of its graphs. The cut shows in the last bits, so the number of threads has no say in it.
 */
#define CPU_BLOCK_WORK 3e10
#define GPU_BLOCK_WORK 4e12
#define LONGEST_CPU_SIDE 1024
/* Gives many cores a few pairs each. */
#define SHORTEST_SIDE 24

gvn_status gvn_begin_gram_blocks(gvn_gram_blocks *self, gvn_error *error) {
    const gvn_call call = {.name = "graph kernel", .operations = self->work};
    return gvn_begin_gram_operation(self->context, &call, &self->request, error);
}

static int64_t choose_side(const gvn_gram_blocks *self) {
    const gvn_gram_request *request = &self->request;
    double work = 0;
    for (int member = 0; member < request->operation.member_count; member++)
        work += request->operation.members[member]->capabilities.info.kind == GVN_DEVICE_CPU
                    ? 0
                    : GPU_BLOCK_WORK;
    const double longest = work > 0 ? GVN_LONGEST_BLOCK_SIDE : LONGEST_CPU_SIDE;
    work += CPU_BLOCK_WORK;
    const int64_t rows = request->graphs[0]->count, columns = request->graphs[1]->count;
    const double pair_work = GVN_OPERATIONS_A_TERM * self->sizes_before[0][rows] / (double)rows *
                             self->sizes_before[1][columns] / (double)columns;
    const double side = fmin(fmax(sqrt(work / pair_work), SHORTEST_SIDE), longest);
    const int64_t extent = GVN_MAX(rows, columns);
    return gvn_divide_up(extent, gvn_divide_up(extent, (int64_t)side));
}

static gvn_status prepare_sides(gvn_gram_blocks *self, gvn_error *error) {
    gvn_gram_request *request = &self->request;
    for (int set = 0; set < 2; set++) {
        const int64_t count = request->graphs[set]->count;
        if (set == 1 && request->shape == GVN_TRIANGLE)
            request->sides[1] = request->sides[0];
        else
            GVN_TRY(
                gvn_prepare_gram_side(request, set, request->settings.options.normalize, error));
        if (!GVN_NEW(&request->arena, self->sizes_before[set], count + 1))
            return GVN_OUT_OF_MEMORY(error);
        for (int64_t graph = 0; graph < count; graph++)
            self->sizes_before[set][graph + 1] =
                self->sizes_before[set][graph] +
                gvn_walk_size(&request->sides[set].walks->walks[graph]);
    }
    return gvn_gram_blocks_cut(self, choose_side(self), error);
}

static gvn_status prepare(gvn_gram_blocks *self, const gvn_graph_kernel_options *options,
                          gvn_error *error) {
    gvn_gram_request *request = &self->request;
    if (request->graphs[0]->count == 0 || request->graphs[1]->count == 0)
        return gvn_gram_blocks_cut(self, 1, error);
    GVN_TRY(gvn_settle_options(options, request->graphs[0],
                               request->shape == GVN_RECTANGLE ? request->graphs[1] : NULL,
                               &request->arena, &request->settings, error));
    self->layout.fingerprint = gvn_gram_fingerprint(request);
    self->work = gvn_count_gram_operations(request);
    GVN_TRY(gvn_begin_gram_blocks(self, error));
    return gvn_operation_end(&request->operation, prepare_sides(self, error), error);
}

gvn_status gvn_gram_blocks_create(gvn_context *context, const gvn_graphs *rows,
                                  const gvn_graphs *columns,
                                  const gvn_graph_kernel_options *options, gvn_gram_blocks **blocks,
                                  gvn_error *error) {
    if (blocks)
        *blocks = NULL;
    if (!rows || !blocks)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "the graphs or the place for the blocks is missing");
    gvn_gram_blocks *self = gvn_allocate(1, sizeof *self);
    if (!self)
        return GVN_OUT_OF_MEMORY(error);
    columns = columns ? columns : rows;
    self->context = context;
    self->request = (gvn_gram_request){columns == rows ? GVN_TRIANGLE : GVN_RECTANGLE,
                                       .graphs = {rows, columns}};
    gvn_status status = prepare(self, options, error);
    if (status == GVN_OK)
        *blocks = self;
    else
        gvn_gram_blocks_release(self);
    return status;
}

gvn_status gvn_gram_blocks_cut(gvn_gram_blocks *self, int64_t side, gvn_error *error) {
    if (!self || self->finished)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the blocks are missing, or have their target");
    if (side < 1 || side > GVN_LONGEST_BLOCK_SIDE)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "a block's side must be from 1 to %d",
                        GVN_LONGEST_BLOCK_SIDE);
    self->grid = (gvn_pairs){self->request.shape,
                             .row_count = gvn_divide_up(self->request.graphs[0]->count, side),
                             .column_count = gvn_divide_up(self->request.graphs[1]->count, side)};
    self->layout.side = side;
    self->layout.blocks = gvn_first_pair(&self->grid, self->grid.row_count);
    return GVN_OK;
}

gvn_gram_layout gvn_gram_blocks_layout(const gvn_gram_blocks *self) {
    return self ? self->layout : (gvn_gram_layout){0};
}

static bool is_on_diagonal(const gvn_gram_blocks *self, gvn_gram_block block) {
    return self->request.shape == GVN_TRIANGLE && block.row == block.column;
}

gvn_gram_block gvn_gram_blocks_at(const gvn_gram_blocks *self, int64_t index) {
    if (!self || index < 0 || index >= self->layout.blocks)
        return (gvn_gram_block){0};
    const int64_t side = self->layout.side, band = gvn_row_of_pair(&self->grid, index);
    gvn_gram_block block = {band * side, (index - gvn_pair_origin(&self->grid, band)) * side,
                            .finished = self->finished && self->finished[index]};
    block.rows = GVN_MIN(side, self->request.graphs[0]->count - block.row);
    block.columns = GVN_MIN(side, self->request.graphs[1]->count - block.column);
    const double *rows = self->sizes_before[0] + block.row;
    const double *columns = self->sizes_before[1] + block.column;
    block.work = GVN_OPERATIONS_A_TERM * (rows[block.rows] - rows[0]) *
                 (columns[block.columns] - columns[0]) / (1 + is_on_diagonal(self, block));
    return block;
}

/* Of two mirrored elements the job has filled one, and the other is still 0, or is alike
 * if a piece was tried again in halves. */
static void complete_square(double *values, int64_t side, bool normalized) {
    for (int64_t row = 0; row < side; row++) {
        for (int64_t column = 0; column < row; column++)
            values[column * side + row] = values[row * side + column] =
                GVN_MAX(values[row * side + column], values[column * side + row]);
        if (normalized)
            values[row * side + row] = values[row * side + row] > 0;
    }
}

/* The norms have had the start. */
static double progress_at(const gvn_gram_blocks *self, double work) {
    const double first = self->request.progress;
    return work < self->total_work ? first + (1 - first) * work / self->total_work : 1;
}

gvn_status gvn_run_gram_block(gvn_gram_blocks *self, int64_t index, double *values,
                              gvn_error *error) {
    gvn_gram_request *request = &self->request;
    const gvn_gram_block block = gvn_gram_blocks_at(self, index);
    const bool square = is_on_diagonal(self, block);
    gvn_gram_job job = {
        square ? GVN_TRIANGLE : GVN_RECTANGLE,
        {request->sides[0], request->sides[1]},
        {.values = gvn_matrix(values, GVN_FLOAT64, block.rows, block.columns)},
        request->settings.options.normalize,
        .progress_begin = self->finished ? progress_at(self, self->finished_work) : 0,
        .progress_end = self->finished ? progress_at(self, self->finished_work + block.work) : 1};
    for (int set = 0; set < 2; set++) {
        gvn_gram_side *side = &job.sides[set];
        side->origin = set == 0 ? block.row : block.column;
        side->count = set == 0 ? block.rows : block.columns;
        side->order += side->origin;
        for (int64_t graph = 0; graph < side->count; graph++)
            side->order[graph] = &side->walks->walks[side->origin + graph];
    }
    if (square)
        memset(values, 0, (size_t)(block.rows * block.columns) * sizeof *values);
    GVN_TRY(gvn_run_gram_job(&request->operation, &request->settings.kernel, &job, error));
    if (square)
        complete_square(values, block.rows, job.normalized);
    return GVN_OK;
}

gvn_status gvn_check_gram_block(const gvn_gram_blocks *self, int64_t index, const double *values,
                                gvn_error *error) {
    if (!self || !values)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the blocks or the values are missing");
    if (index < 0 || index >= self->layout.blocks)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "there is no block %" PRId64, index);
    return GVN_OK;
}

gvn_status gvn_gram_blocks_compute(gvn_gram_blocks *self, int64_t index, double *values,
                                   gvn_error *error) {
    GVN_TRY(gvn_check_gram_block(self, index, values, error));
    GVN_TRY(gvn_begin_gram_blocks(self, error));
    return gvn_operation_end(&self->request.operation,
                             gvn_run_gram_block(self, index, values, error), error);
}

void gvn_gram_blocks_release(gvn_gram_blocks *self) {
    if (!self)
        return;
    gvn_partial_close(self->partial);
    gvn_release_gram_request(&self->request);
    gvn_free(self);
}
