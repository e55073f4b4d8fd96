/* The graph kernel's public calls: which jobs they run, and what becomes of the values. */
#include "base/array.h"
#include "base/error.h"
#include "src/graph_kernel/job.h"
#include "src/graph_kernel/settings.h"

/* Elements on a side of the squares that are mirrored at once. */
#define MIRROR_BLOCK 64

typedef struct request {
    gvn_pairs_shape shape;
    const gvn_graphs *graphs[2]; /* Rows and columns; one set unless the shape is a rectangle. */
    gvn_array output;            /* Always with two axes. */
    gvn_gram_settings settings;
    gvn_operation operation;
    gvn_walks walks[2];
    double *factors[2];
    gvn_arena arena;
} request;

static int set_count(const request *self) {
    return self->shape == GVN_RECTANGLE ? 2 : 1;
}

/* A graph without walks has no direction to normalise, and is like no graph. */
static double inverse_root(double value) {
    return value > 0 ? 1 / sqrt(value) : 0;
}

static gvn_status prepare_set(request *self, int set, gvn_error *error) {
    const gvn_graphs *graphs = self->graphs[set];
    GVN_TRY(gvn_walks_create(graphs, set, &self->settings.recipe, self->operation.device->threads,
                             &self->walks[set], error));
    if (!GVN_NEW(&self->arena, self->factors[set], graphs->count))
        return GVN_OUT_OF_MEMORY(error);
    gvn_graph_kernel *kernel = &self->settings.kernel;
    for (int64_t graph = 0; graph < graphs->count; graph++) {
        const gvn_walk *walk = &self->walks[set].walks[graph];
        self->factors[set][graph] = self->settings.normalize ? 1 : walk->start_scale;
        kernel->most_arcs = GVN_MAX(kernel->most_arcs, walk->most_arcs);
    }
    return GVN_OK;
}

static double count_operations(const request *self) {
    double sizes[2] = {0, 0}, squares = 0;
    for (int set = 0; set < 2; set++)
        for (int64_t graph = 0; graph < self->graphs[set]->count; graph++) {
            const int64_t *nodes = self->graphs[set]->node_offsets + graph;
            const int64_t *edges = self->graphs[set]->edge_offsets + graph;
            double size = (double)(nodes[1] - nodes[0] + 2 * (edges[1] - edges[0]));
            sizes[set] += size;
            squares += size * size / 2;
        }
    return GVN_OPERATIONS_A_TERM * (self->shape == GVN_DIAGONAL ? squares
                                    : self->shape == GVN_TRIANGLE
                                        ? (sizes[0] * sizes[1] + squares) / 2
                                        : sizes[0] * sizes[1]);
}

/* Makes a set's factors normalise, for a matrix that does not hold its diagonal. */
static gvn_status find_norms(request *self, int set, double *progress, gvn_error *error) {
    const int64_t count = self->graphs[set]->count;
    double *diagonal, *factors = self->factors[set];
    if (!GVN_NEW(&self->arena, diagonal, count))
        return GVN_OUT_OF_MEMORY(error);
    double share = 1.0 / (double)(self->graphs[!set]->count + 2);
    gvn_gram_job job = {GVN_DIAGONAL,
                        {&self->walks[set], &self->walks[set]},
                        {factors, factors},
                        gvn_matrix(diagonal, GVN_FLOAT64, count, 1),
                        .progress_begin = *progress,
                        .progress_end = *progress + share};
    GVN_TRY(gvn_run_gram_job(&self->operation, &self->settings.kernel, &job, error));
    for (int64_t graph = 0; graph < count; graph++)
        factors[graph] = inverse_root(diagonal[graph]);
    *progress += share;
    return GVN_OK;
}

/* Of two mirrored elements, the job has filled the one whose row it took first. */
static void mirror_block(const gvn_array *output, const int64_t *ranks, const double *norms,
                         int64_t top, int64_t left) {
    const gvn_array matrix = *output;
    for (int64_t row = top; row < GVN_MIN(top + MIRROR_BLOCK, matrix.shape[0]); row++)
        for (int64_t column = left; column < GVN_MIN(left + MIRROR_BLOCK, row); column++) {
            int64_t below = row * matrix.strides[0] + column * matrix.strides[1];
            int64_t above = column * matrix.strides[0] + row * matrix.strides[1];
            double value = gvn_array_at(&matrix, ranks[row] < ranks[column] ? below : above);
            value = norms ? gvn_tidy_similarity(value * norms[row] * norms[column]) : value;
            gvn_array_set(&matrix, below, value);
            gvn_array_set(&matrix, above, value);
        }
}

static gvn_status mirror(request *self, const gvn_array *matrix, gvn_error *error) {
    const int64_t count = matrix->shape[0];
    double *norms = self->settings.normalize ? self->factors[0] : NULL;
    int64_t *ranks;
    if (!GVN_NEW(&self->arena, ranks, count))
        return GVN_OUT_OF_MEMORY(error);
    for (int64_t index = 0; index < count; index++) {
        ranks[self->walks[0].order[index]->position] = index;
        if (norms)
            norms[index] = inverse_root(
                gvn_array_at(matrix, index * (matrix->strides[0] + matrix->strides[1])));
    }
#pragma omp parallel for num_threads(self->operation.device->threads) schedule(dynamic)
    for (int64_t top = (count - 1) / MIRROR_BLOCK * MIRROR_BLOCK; top >= 0; top -= MIRROR_BLOCK)
        for (int64_t left = 0; left <= top; left += MIRROR_BLOCK)
            mirror_block(matrix, ranks, norms, top, left);
    return GVN_OK;
}

static gvn_status compute(request *self, const gvn_array *matrix, gvn_error *error) {
    const int last = set_count(self) - 1;
    const bool normalize = self->settings.normalize;
    double progress = 0;
    for (int set = 0; set <= last; set++) {
        GVN_TRY(prepare_set(self, set, error));
        if (normalize && self->shape == GVN_RECTANGLE)
            GVN_TRY(find_norms(self, set, &progress, error));
    }
    gvn_gram_job job = {self->shape,
                        {&self->walks[0], &self->walks[last]},
                        {self->factors[0], self->factors[last]},
                        *matrix,
                        .normalized = normalize && self->shape == GVN_RECTANGLE,
                        .progress_begin = progress,
                        .progress_end = 1};
    GVN_TRY(gvn_run_gram_job(&self->operation, &self->settings.kernel, &job, error));
    if (self->shape == GVN_TRIANGLE)
        GVN_TRY(mirror(self, matrix, error));
    int64_t stride = matrix->strides[0] + (self->shape == GVN_TRIANGLE ? matrix->strides[1] : 0);
    for (int64_t row = 0; normalize && last == 0 && row < matrix->shape[0]; row++)
        gvn_array_set(matrix, row * stride, gvn_array_at(matrix, row * stride) > 0);
    return GVN_OK;
}

/* Values are placed on the host, so an output on a device is a copy of a host matrix. */
static gvn_status compute_for_device(request *self, gvn_error *error) {
    gvn_array output = self->output;
    const size_t size = gvn_type_size(output.type);
    const int outer = output.strides[0] == 1 && output.strides[1] != 1, inner = !outer;
    gvn_array matrix = gvn_matrix(NULL, output.type, output.shape[0], output.shape[1]);
    matrix.strides[inner] = 1;
    matrix.strides[outer] = output.shape[inner];
    const int64_t count = output.shape[0] * output.shape[1];
    if (!(matrix.data = gvn_arena_allocate(&self->arena, (size_t)count, size)))
        return GVN_OUT_OF_MEMORY(error);
    GVN_TRY(compute(self, &matrix, error));
    const int64_t length = output.shape[inner];
    const int64_t run = output.strides[inner] != 1        ? 1
                        : output.strides[outer] == length ? count
                                                          : length;
    for (int64_t index = 0; index < count; index += run) {
        gvn_address target = gvn_array_address(&output);
        target.offset += size * (size_t)(index / length * output.strides[outer] +
                                         index % length * output.strides[inner]);
        GVN_TRY(gvn_device_put(self->operation.device, target,
                               (char *)matrix.data + size * (size_t)index, size * (size_t)run,
                               error));
    }
    return GVN_OK;
}

static gvn_status run(request *self, gvn_context *context, const gvn_graph_kernel_options *options,
                      gvn_error *error) {
    if (self->output.type != GVN_FLOAT32 && self->output.type != GVN_FLOAT64)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the output must be float32 or float64");
    if (self->graphs[0]->count == 0 || self->graphs[1]->count == 0)
        return GVN_OK;
    GVN_TRY(gvn_settle_options(options, self->graphs[0],
                               set_count(self) > 1 ? self->graphs[1] : NULL, &self->arena,
                               &self->settings, error));
    gvn_call call = {"graph kernel", count_operations(self), false,
                     &(gvn_call_array){"the output", &self->output}, 1};
    GVN_TRY(gvn_operation_begin(context, &call, &self->operation, error));
    gvn_array host = gvn_array_on_host(&self->output);
    gvn_status status = host.data ? compute(self, &host, error) : compute_for_device(self, error);
    return gvn_operation_end(&self->operation, status, error);
}

static gvn_status run_and_release(request self, gvn_context *context,
                                  const gvn_graph_kernel_options *options, gvn_error *error) {
    gvn_status status = run(&self, context, options, error);
    gvn_walks_release(&self.walks[0]);
    gvn_walks_release(&self.walks[1]);
    gvn_arena_release(&self.arena);
    return status;
}

gvn_status gvn_gram(gvn_context *context, const gvn_graphs *rows, const gvn_graphs *columns,
                    const gvn_graph_kernel_options *options, const gvn_array *gram,
                    gvn_error *error) {
    if (!rows)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the graphs are missing");
    columns = columns ? columns : rows;
    GVN_TRY(
        gvn_array_check(gram, "the output", 2, (int64_t[]){rows->count, columns->count}, error));
    request self = {
        columns == rows ? GVN_TRIANGLE : GVN_RECTANGLE, {rows, columns}, .output = *gram};
    return run_and_release(self, context, options, error);
}

gvn_status gvn_gram_diagonal(gvn_context *context, const gvn_graphs *graphs,
                             const gvn_graph_kernel_options *options, const gvn_array *diagonal,
                             gvn_error *error) {
    if (!graphs)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the graphs are missing");
    GVN_TRY(gvn_array_check(diagonal, "the output", 1, &graphs->count, error));
    request self = {GVN_DIAGONAL, {graphs, graphs}, .output = *diagonal};
    self.output.rank = 2;
    self.output.shape[1] = self.output.strides[1] = 1;
    return run_and_release(self, context, options, error);
}
