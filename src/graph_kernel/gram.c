/* The graph kernel's public calls: their arguments, their device, and where their outputs go. */
#include "base/array.h"
#include "base/error.h"
#include "src/graph_kernel/request.h"

#include <inttypes.h>

/* Operations that one core does in under a millisecond. Starting threads can take several. */
#define SMALL_JOB 4e6

double gvn_count_gram_operations(const gvn_gram_request *self) {
    double sizes[2] = {0, 0}, squares = 0;
    for (int set = 0; set < 2; set++)
        for (int64_t graph = 0; graph < self->graphs[set]->count; graph++) {
            const int64_t *nodes = self->graphs[set]->node_offsets + graph;
            const int64_t *edges = self->graphs[set]->edge_offsets + graph;
            double size = (double)(nodes[1] - nodes[0] + 2 * (edges[1] - edges[0]));
            sizes[set] += size;
            squares += size * size / 2;
        }
    double terms = self->shape == GVN_DIAGONAL   ? squares
                   : self->shape == GVN_TRIANGLE ? (sizes[0] * sizes[1] + squares) / 2
                                                 : sizes[0] * sizes[1];
    return GVN_OPERATIONS_A_TERM * terms * (self->detail == GVN_SLOPES ? 2 : 1);
}

gvn_status gvn_begin_gram_operation(gvn_context *context, const gvn_call *call,
                                    gvn_gram_request *self, gvn_error *error) {
    GVN_TRY(gvn_operation_begin_shared(context, call, &self->operation, error));
    const bool small = call->operations < SMALL_JOB;
    self->threads = small ? 1 : self->operation.threads;
    for (int member = 0; small && member < self->operation.member_count; member++)
        self->operation.members[member]->threads = 1;
    return GVN_OK;
}

/* Values are placed on the host, so an output on a device is a copy of a host array. */
typedef struct staging {
    int axes[3]; /* By the output's strides, the shortest first. */
    int64_t count;
    gvn_array host;
} staging;

static bool stage(const gvn_array *output, gvn_arena *arena, staging *staged) {
    *staged = (staging){.host = gvn_array_on_host(output)};
    if (!output->buffer || staged->host.data)
        return true;
    for (int axis = 0; axis < output->rank; axis++) {
        int place = axis;
        for (; place > 0 && output->strides[staged->axes[place - 1]] > output->strides[axis];
             place--)
            staged->axes[place] = staged->axes[place - 1];
        staged->axes[place] = axis;
    }
    staged->count = 1;
    for (int place = 0; place < output->rank; place++) {
        const int axis = staged->axes[place];
        staged->host.strides[axis] = output->shape[axis] > 1 ? staged->count : 0;
        staged->count *= output->shape[axis];
    }
    staged->host.data =
        gvn_arena_allocate(arena, (size_t)staged->count, gvn_type_size(output->type));
    return staged->host.data != NULL;
}

/* Copies in runs as long as the output is contiguous. */
static gvn_status deliver(gvn_device *device, const staging *staged, const gvn_array *output,
                          gvn_error *error) {
    const size_t size = gvn_type_size(output->type);
    int64_t run = 1;
    for (int place = 0; place < output->rank; place++) {
        const int axis = staged->axes[place];
        if (output->strides[axis] == run && staged->host.strides[axis] == run)
            run *= output->shape[axis];
    }
    for (int64_t index = 0; index < staged->count; index += run) {
        gvn_address target = gvn_array_address(output);
        for (int64_t place = 0, rest = index; place < output->rank; place++) {
            const int axis = staged->axes[place];
            target.offset += size * (size_t)(rest % output->shape[axis] * output->strides[axis]);
            rest /= output->shape[axis];
        }
        GVN_TRY(gvn_device_put(device, target, (char *)staged->host.data + size * (size_t)index,
                               size * (size_t)run, error));
    }
    return GVN_OK;
}

static gvn_status compute(gvn_gram_request *self, const gvn_gram_outputs *outputs,
                          gvn_error *error) {
    staging values, gradient;
    if (!stage(&outputs->values, &self->arena, &values) ||
        !stage(&outputs->gradient, &self->arena, &gradient))
        return GVN_OUT_OF_MEMORY(error);
    GVN_TRY(gvn_compute_request(self, &(gvn_gram_outputs){values.host, gradient.host}, error));
    GVN_TRY(deliver(self->operation.device, &values, &outputs->values, error));
    return deliver(self->operation.device, &gradient, &outputs->gradient, error);
}

/* Checks an array with `last_axes` after those over the sets, and gives a diagonal its second. */
static gvn_status take_output(const gvn_gram_request *self, const gvn_array *given,
                              const char *name, int last_axes, gvn_array *output,
                              gvn_error *error) {
    const bool diagonal = self->shape == GVN_DIAGONAL;
    const gvn_graphs *rows = self->graphs[0], *columns = self->graphs[1];
    int64_t shape[] = {
        self->detail >= GVN_ROW_SUMS ? gvn_graphs_node_count(rows) : rows->count,
        self->detail == GVN_SOLUTIONS ? gvn_graphs_node_count(columns) : columns->count, 0};
    shape[2 - diagonal] = GVN_ANY_EXTENT;
    GVN_TRY(
        gvn_array_require(given, name, 2 - diagonal + last_axes, shape, GVN_REAL_OUTPUT, error));
    *output = *given;
    if (diagonal) {
        output->rank++;
        output->shape[2] = given->shape[1];
        output->strides[2] = given->strides[1];
        output->shape[1] = 1;
        output->strides[1] = 0;
    }
    return GVN_OK;
}

/* What a public call was given. */
typedef struct arguments {
    gvn_context *context;
    const gvn_graphs *rows, *columns;
    const gvn_graph_kernel_options *options;
    const gvn_array *values, *gradient;
} arguments;

static gvn_status run(gvn_gram_request *self, arguments given, gvn_error *error) {
    const bool slopes = self->detail == GVN_SLOPES;
    gvn_gram_outputs outputs = {0};
    GVN_TRY(take_output(self, given.values, "the output", 0, &outputs.values, error));
    if (slopes)
        GVN_TRY(take_output(self, given.gradient, "the gradient", 1, &outputs.gradient, error));
    if (self->graphs[0]->count == 0 || self->graphs[1]->count == 0)
        return GVN_OK;
    GVN_TRY(gvn_settle_options(given.options, self->graphs[0],
                               self->shape == GVN_RECTANGLE ? self->graphs[1] : NULL, &self->arena,
                               &self->settings, error));
    if (slopes)
        GVN_TRY(gvn_derive_settings(&self->settings, &self->arena, error));
    if (outputs.gradient.shape[2] != self->settings.slope_count)
        return GVN_FAIL(
            error, GVN_ERROR_ARGUMENT,
            "the gradient's last axis needs one for each hyperparameter: %d, not %" PRId64,
            self->settings.slope_count, outputs.gradient.shape[2]);
    if (slopes && self->settings.slope_count == 0) {
        self->detail = GVN_NO_DETAIL;
        outputs.gradient = (gvn_array){0};
    }
    self->settings.kernel.detail = self->detail;
    const gvn_call_array arrays[] = {{"the output", &outputs.values},
                                     {"the gradient", &outputs.gradient}};
    gvn_call call = {"graph kernel", gvn_count_gram_operations(self), false, arrays,
                     self->detail == GVN_SLOPES ? 2 : 1};
    GVN_TRY(gvn_begin_gram_operation(given.context, &call, self, error));
    return gvn_operation_end(&self->operation, compute(self, &outputs, error), error);
}

void gvn_release_gram_request(gvn_gram_request *self) {
    gvn_walks_release(&self->walks[0]);
    gvn_walks_release(&self->walks[1]);
    gvn_arena_release(&self->arena);
}

/* A rectangle of one set becomes a triangle, where its two halves mirror each other. */
static gvn_status call(gvn_pairs_shape shape, gvn_detail detail, arguments given,
                       gvn_error *error) {
    if (!given.rows)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the graphs are missing");
    const gvn_graphs *columns = given.columns ? given.columns : given.rows;
    if (shape == GVN_RECTANGLE && columns == given.rows && detail != GVN_ROW_SUMS)
        shape = GVN_TRIANGLE;
    gvn_gram_request self = {shape, detail, .graphs = {given.rows, columns}};
    gvn_status status = run(&self, given, error);
    gvn_release_gram_request(&self);
    return status;
}

gvn_status gvn_gram(gvn_context *context, const gvn_graphs *rows, const gvn_graphs *columns,
                    const gvn_graph_kernel_options *options, const gvn_array *gram,
                    gvn_error *error) {
    return call(GVN_RECTANGLE, GVN_NO_DETAIL,
                (arguments){context, rows, columns, options, gram, NULL}, error);
}

gvn_status gvn_gram_diagonal(gvn_context *context, const gvn_graphs *graphs,
                             const gvn_graph_kernel_options *options, const gvn_array *diagonal,
                             gvn_error *error) {
    return call(GVN_DIAGONAL, GVN_NO_DETAIL,
                (arguments){context, graphs, NULL, options, diagonal, NULL}, error);
}

gvn_status gvn_gram_gradient(gvn_context *context, const gvn_graphs *rows,
                             const gvn_graphs *columns, const gvn_graph_kernel_options *options,
                             const gvn_array *gram, const gvn_array *gradient, gvn_error *error) {
    return call(GVN_RECTANGLE, GVN_SLOPES,
                (arguments){context, rows, columns, options, gram, gradient}, error);
}

gvn_status gvn_gram_diagonal_gradient(gvn_context *context, const gvn_graphs *graphs,
                                      const gvn_graph_kernel_options *options,
                                      const gvn_array *diagonal, const gvn_array *gradient,
                                      gvn_error *error) {
    return call(GVN_DIAGONAL, GVN_SLOPES,
                (arguments){context, graphs, NULL, options, diagonal, gradient}, error);
}

gvn_status gvn_gram_nodal(gvn_context *context, const gvn_graphs *rows, const gvn_graphs *columns,
                          const gvn_graph_kernel_options *options, const gvn_array *similarities,
                          gvn_error *error) {
    return call(GVN_RECTANGLE, GVN_SOLUTIONS,
                (arguments){context, rows, columns, options, similarities, NULL}, error);
}

gvn_status gvn_gram_nodal_diagonal(gvn_context *context, const gvn_graphs *graphs,
                                   const gvn_graph_kernel_options *options,
                                   const gvn_array *diagonal, gvn_error *error) {
    return call(GVN_DIAGONAL, GVN_SOLUTIONS,
                (arguments){context, graphs, NULL, options, diagonal, NULL}, error);
}

gvn_status gvn_gram_shares(gvn_context *context, const gvn_graphs *rows, const gvn_graphs *columns,
                           const gvn_graph_kernel_options *options, const gvn_array *shares,
                           gvn_error *error) {
    return call(GVN_RECTANGLE, GVN_ROW_SUMS,
                (arguments){context, rows, columns, options, shares, NULL}, error);
}
