/* gvn_pagerank: its arguments, and its result. */
#include "base/array.h"
#include "base/options.h"
#include "src/analytics/ranking.h"
#include "src/graph/csr.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#define FEWEST_COUPONS 64
#define AMPLE_COUPONS 4096
#define AMPLE_WALKS (1 << 22)
#define MOST_WALKS 0x1p40

void gvn_pagerank_options_init(gvn_pagerank_options *options, size_t size) {
    gvn_options_write(options, size, &(gvn_pagerank_options)GVN_PAGERANK_OPTIONS_INIT);
}

static double restart_weight(const gvn_ranking *self, int64_t vertex) {
    const gvn_array *weights = &self->options.personalization;
    return gvn_array_at(weights, vertex * weights->strides[0]);
}

double gvn_restart_of(const gvn_ranking *self, int64_t vertex) {
    return restart_weight(self, vertex) / self->largest_restart / self->restart_sum;
}

static gvn_status check_personalization(gvn_ranking *self, int64_t count, gvn_error *error) {
    GVN_TRY(gvn_host_array_check(&self->options.personalization, "the personalization", 1, &count,
                                 error));
    for (int64_t vertex = 0; vertex < count; vertex++) {
        const double weight = restart_weight(self, vertex);
        if (!(weight >= 0 && weight <= DBL_MAX))
            return GVN_FAIL(error, GVN_ERROR_INPUT,
                            "the personalization of vertex %" PRId64 " is negative, or not finite",
                            vertex);
        self->largest_restart = GVN_MAX(self->largest_restart, weight);
    }
    if (self->largest_restart == 0)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "the personalization sums to zero");
    for (int64_t vertex = 0; vertex < count; vertex++)
        self->restart_sum += restart_weight(self, vertex) / self->largest_restart;
    return GVN_OK;
}

static gvn_status check_options(gvn_pagerank_options *options, int64_t count, gvn_error *error) {
    if ((unsigned)options->method > GVN_PAGERANK_WALKS)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "%d is not a gvn_pagerank_method",
                        (int)options->method);
    if (!(options->damping >= 0 && options->damping < 1))
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the damping must be at least 0, and under 1");
    if (!(options->tolerance > 0 && options->tolerance <= 1))
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the tolerance must be above 0, and at most 1");
    if (options->most_iterations < 1)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "most_iterations must be at least 1");
    if (options->coupons < 0 || (double)options->coupons * (double)count > MOST_WALKS)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "the coupons must not be negative, or over 2^40 for all vertices together");
    if (options->coupons == 0)
        options->coupons = GVN_MAX(FEWEST_COUPONS, GVN_MIN(AMPLE_COUPONS, AMPLE_WALKS / count));
    return GVN_OK;
}

static gvn_status check_scores(const gvn_array *scores, int64_t count, gvn_error *error) {
    GVN_TRY(gvn_array_require(scores, "the scores", 1, &count, GVN_REAL_OUTPUT, error));
    if (count > 1 && scores->buffer && scores->strides[0] != 1)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "on a device the scores must be contiguous");
    return GVN_OK;
}

static gvn_status rank(gvn_ranking *self, const gvn_array *scores, gvn_error *error) {
    gvn_workspace *workspace = &self->workspace;
    GVN_TRY(gvn_workspace_progress(workspace, 0, error));
    GVN_TRY(self->options.method == GVN_PAGERANK_POWER ? gvn_rank_by_power(self, error)
                                                       : gvn_rank_by_walks(self, error));
    GVN_TRY(gvn_workspace_progress(workspace, 1, error));
    const int64_t count = scores->shape[0];
    const size_t bytes = (size_t)count * gvn_type_size(scores->type);
    gvn_array host = gvn_array_on_host(scores);
    if (host.buffer)
        host.data = gvn_arena_allocate(&workspace->arena, bytes, 1);
    if (!host.data)
        return GVN_OUT_OF_MEMORY(error);
#pragma omp parallel for num_threads(workspace->graph.threads)
    for (int64_t vertex = 0; vertex < count; vertex++)
        gvn_array_set(&host, vertex * host.strides[0],
                      (double)(int64_t)self->masses[vertex] / self->total);
    return host.buffer ? gvn_device_put(workspace->graph.device, gvn_array_address(scores),
                                        host.data, bytes, error)
                       : GVN_OK;
}

/* An edge or a step misses the cache, which costs as much as some dozens of operations. */
static double count_operations(const gvn_ranking *self) {
    const gvn_pagerank_options *options = &self->options;
    const double vertices = self->graph->rows.vertex_count;
    if (options->method == GVN_PAGERANK_WALKS)
        return 100 * vertices * (double)options->coupons / (1 - options->damping);
    return 20 * (vertices + (double)gvn_csr_entries(&self->graph->rows)) / (1 - options->damping);
}

gvn_status gvn_pagerank(gvn_context *context, const gvn_graph *graph,
                        const gvn_pagerank_options *options, const gvn_array *scores,
                        gvn_pagerank_summary *summary, gvn_error *error) {
    if (!graph)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the graph is NULL");
    gvn_operation operation;
    gvn_ranking self = {graph, GVN_PAGERANK_OPTIONS_INIT, .workspace.operation = &operation};
    const int64_t count = graph->rows.vertex_count;
    GVN_TRY(gvn_options_read(&self.options, options, error));
    GVN_TRY(check_options(&self.options, count, error));
    GVN_TRY(check_scores(scores, count, error));
    if (gvn_is_personalized(&self))
        GVN_TRY(check_personalization(&self, count, error));
    const gvn_call call = {.name = "pagerank",
                           .operations = count_operations(&self),
                           .arrays = &(gvn_call_array){"the scores", scores},
                           .array_count = 1};
    GVN_TRY(gvn_operation_begin(context, &call, &operation, error));
    const gvn_status status = gvn_operation_end(&operation, rank(&self, scores, error), error);
    gvn_arena_release(&self.workspace.arena);
    gvn_csr_release(&self.transposed);
    if (summary && status == GVN_OK)
        *summary = self.summary;
    return status;
}
