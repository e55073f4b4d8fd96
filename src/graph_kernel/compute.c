/* Which jobs a call runs, and how their values are normalised. */
#include "base/array.h"
#include "base/error.h"
#include "src/graph_kernel/request.h"

static int64_t count_nodes(const gvn_graphs *graphs) {
    return graphs->node_offsets[graphs->count];
}

/* A graph without walks has no direction to normalise, and is like no graph. */
static double inverse_root(double value) {
    return value > 0 ? 1 / sqrt(value) : 0;
}

static gvn_status prepare_set(gvn_gram_request *self, int set, gvn_error *error) {
    const gvn_graphs *graphs = self->graphs[set];
    gvn_gram_side *side = &self->sides[set];
    side->walks = &self->walks[set];
    GVN_TRY(
        gvn_walks_create(graphs, set, &self->settings.recipe, self->threads, side->walks, error));
    side->order = side->walks->order;
    side->count = graphs->count;
    if (!GVN_NEW(&self->arena, side->factors, graphs->count) ||
        !GVN_NEW(&self->arena, side->norm_slopes, graphs->count * self->settings.slope_count))
        return GVN_OUT_OF_MEMORY(error);
    gvn_graph_kernel *kernel = &self->settings.kernel;
    for (int64_t graph = 0; graph < graphs->count; graph++) {
        const gvn_walk *walk = &side->walks->walks[graph];
        side->factors[graph] = self->settings.options.normalize ? 1 : walk->start_scale;
        kernel->most_arcs = GVN_MAX(kernel->most_arcs, walk->most_arcs);
    }
    return GVN_OK;
}

/* A node's factor is its graph's, times its starting weight on the walk's scale. */
static gvn_status set_node_factors(gvn_gram_request *self, int set, gvn_error *error) {
    const gvn_graphs *graphs = self->graphs[set];
    gvn_gram_side *side = &self->sides[set];
    if (!GVN_NEW(&self->arena, side->node_factors, count_nodes(graphs)))
        return GVN_OUT_OF_MEMORY(error);
    for (int64_t graph = 0, node = 0; graph < graphs->count; graph++)
        for (; node < graphs->node_offsets[graph + 1]; node++)
            if (graphs->starts[node] > 0)
                side->node_factors[node] = graphs->starts[node] /
                                           side->walks->walks[graph].start_scale *
                                           side->factors[graph];
    return GVN_OK;
}

static int64_t diagonal_index(const gvn_array *array, int64_t row) {
    return row * (array->strides[0] + array->strides[1]);
}

/* Makes a side's factors normalise, by the diagonal of outputs that were computed with them. */
static void take_norms(const gvn_gram_outputs *outputs, bool nodal, const gvn_gram_side *side) {
    const gvn_array *gradient = &outputs->gradient;
    for (int64_t row = 0; row < outputs->values.shape[0]; row++) {
        double value = gvn_array_at(&outputs->values, diagonal_index(&outputs->values, row));
        (nodal ? side->node_factors : side->factors)[row] *= inverse_root(value);
        for (int64_t index = 0; value > 0 && index < gradient->shape[2]; index++)
            side->norm_slopes[row * gradient->shape[2] + index] =
                gvn_array_at(gradient,
                             diagonal_index(gradient, row) + index * gradient->strides[2]) /
                (2 * value);
    }
}

/* Runs a set's diagonal for its norms. Shares take those of whole graphs. */
static gvn_status find_norms(gvn_gram_request *self, int set, gvn_error *error) {
    gvn_graph_kernel kernel = self->settings.kernel;
    kernel.detail = self->detail == GVN_ROW_SUMS ? GVN_NO_DETAIL : self->detail;
    const bool nodal = self->detail == GVN_SOLUTIONS;
    const int64_t count = nodal ? count_nodes(self->graphs[set]) : self->graphs[set]->count;
    const int64_t slopes = self->settings.slope_count;
    double *numbers;
    if (!GVN_NEW(&self->arena, numbers, count * (1 + slopes)))
        return GVN_OUT_OF_MEMORY(error);
    const double share = 1.0 / (double)(self->graphs[!set]->count + 2);
    gvn_gram_job job = {
        GVN_DIAGONAL,
        {self->sides[set], self->sides[set]},
        {{GVN_FLOAT64, 2, {count, 1}, {1, 0}, .data = numbers},
         {GVN_FLOAT64, 3, {count, 1, slopes}, {slopes, 0, 1}, .data = numbers + count}},
        .slope_factors = self->settings.slope_factors,
        .progress_begin = self->progress,
        .progress_end = self->progress + share};
    GVN_TRY(gvn_run_gram_job(&self->operation, &kernel, &job, error));
    take_norms(&job.outputs, nodal, &self->sides[set]);
    self->progress += share;
    return GVN_OK;
}

gvn_status gvn_prepare_gram_side(gvn_gram_request *self, int set, bool normalized,
                                 gvn_error *error) {
    GVN_TRY(prepare_set(self, set, error));
    if (self->detail == GVN_SOLUTIONS)
        GVN_TRY(set_node_factors(self, set, error));
    if (normalized)
        GVN_TRY(find_norms(self, set, error));
    if (self->detail == GVN_ROW_SUMS && set == 0)
        GVN_TRY(set_node_factors(self, set, error));
    return GVN_OK;
}

static void normalize_diagonal(const gvn_gram_outputs *outputs) {
    const gvn_array *values = &outputs->values, *gradient = &outputs->gradient;
    for (int64_t row = 0; row < values->shape[0]; row++) {
        const int64_t place = diagonal_index(values, row);
        gvn_array_set(values, place, gvn_array_at(values, place) > 0);
        for (int64_t index = 0; index < gradient->shape[2]; index++)
            gvn_array_set(gradient, diagonal_index(gradient, row) + index * gradient->strides[2],
                          0);
    }
}

gvn_status gvn_compute_request(gvn_gram_request *self, const gvn_gram_outputs *outputs,
                               gvn_error *error) {
    const int last = self->shape == GVN_RECTANGLE;
    const bool normalize = self->settings.options.normalize;
    /* A triangle over graphs holds its own norms, and is normalised as it is mirrored. */
    const bool mirrored = self->shape == GVN_TRIANGLE && self->detail != GVN_SOLUTIONS;
    const bool normalized = normalize && !mirrored && self->shape != GVN_DIAGONAL;
    for (int set = 0; set <= last; set++)
        GVN_TRY(gvn_prepare_gram_side(self, set, normalized, error));
    gvn_gram_job job = {self->shape,
                        {self->sides[0], self->sides[last]},
                        *outputs,
                        normalized,
                        self->settings.slope_factors,
                        self->progress,
                        1};
    GVN_TRY(gvn_run_gram_job(&self->operation, &self->settings.kernel, &job, error));
    if (mirrored && normalize)
        take_norms(outputs, false, &self->sides[0]);
    if (mirrored)
        GVN_TRY(gvn_mirror_outputs(self, outputs, normalize ? &self->sides[0] : NULL, error));
    if (normalize && last == 0)
        normalize_diagonal(outputs);
    return GVN_OK;
}
