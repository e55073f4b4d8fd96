/* gvn_densest: peel, bound, and unless those meet, polish peeling's set and the Spannogram's. */
#include "base/array.h"
#include "base/options.h"
#include "base/sort.h"
#include "src/analytics/search.h"
#include "src/graph/simple.h"

#include <inttypes.h>
#include <math.h>

enum {
    MOST_RANK = 32,
    MOST_K = 1 << 30,
    DEFAULT_RANK = 8,
    DEFAULT_DIRECTIONS = 256,
    DEFAULT_STARTS = 21,
    DEFAULT_PASSES = 500,
    LAST_PATIENCE = 50,
};

#define STAGE_WORK 1e9 /* The steps along edges that a stage takes by default, or about so. */

void gvn_densest_options_init(gvn_densest_options *options, size_t size) {
    gvn_options_write(options, size, &(gvn_densest_options)GVN_DENSEST_OPTIONS_INIT);
}

static gvn_status check(const gvn_graph *graph, const gvn_densest_options *options,
                        const gvn_array *vertices, gvn_error *error) {
    if (!graph)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the graph is NULL");
    GVN_TRY(gvn_array_require(vertices, "the vertices", 1, NULL, GVN_HOST_OUTPUT | GVN_INTEGERS,
                              error));
    const int64_t k = vertices->shape[0];
    if (k > graph->rows.vertex_count)
        return GVN_FAIL(error, GVN_ERROR_INPUT,
                        "k is %" PRId64 ", and the graph has only %d vertices", k,
                        graph->rows.vertex_count);
    if (k < 1 || k > MOST_K)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "k must be from 1 to %d", MOST_K);
    if (options->rank < 0 || options->rank > MOST_RANK)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the rank must be from 1 to %d", MOST_RANK);
    if ((unsigned)options->directions > GVN_MOST_COUNT ||
        (unsigned)options->starts > GVN_MOST_COUNT || (unsigned)options->passes > GVN_MOST_COUNT)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "the directions, starts and passes must each be from 1 to %d",
                        GVN_MOST_COUNT);
    return GVN_OK;
}

static void settle(int *count, int usual, int fewest, double cost) {
    if (*count == 0)
        *count = (int)fmin(usual, fmax(fewest, STAGE_WORK / cost));
}

static void settle_options(gvn_search *self) {
    gvn_densest_options *options = &self->options;
    const gvn_csr *rows = &self->core.rows;
    const double vertices = rows->vertex_count, entries = (double)gvn_csr_entries(rows);
    const double candidate = self->k * (64 + entries / vertices);
    settle(&options->rank, DEFAULT_RANK, 2, 3 * (entries + 64 * vertices));
    options->rank = GVN_MIN(options->rank, rows->vertex_count);
    settle(&options->directions, DEFAULT_DIRECTIONS, 4 * options->rank, 4 * vertices + candidate);
    settle(&options->starts, DEFAULT_STARTS, 3, GVN_POLISH_WORK + 4 * entries);
    settle(&options->passes, DEFAULT_PASSES, 12, 1 + entries / 2);
    options->starts = GVN_MIN(options->starts, options->directions);
}

/* Replaces the first k of the core's vertices by the best set that is found. */
static gvn_status improve(gvn_search *self, gvn_densest_summary *summary, gvn_error *error) {
    GVN_TRY(gvn_spannogram(self, error));
    GVN_TRY(gvn_hold_tournament(self, summary, error));
    /* A vertex outside the core may still be better than the weakest member. */
    gvn_polisher last;
    gvn_csr_release(&self->core.rows);
    GVN_TRY(gvn_polisher_open(&last, &self->whole, self, error));
    const gvn_effort effort = {self->most_edges, LAST_PATIENCE,
                               (int64_t)GVN_POLISH_WORK + self->whole.vertex_count,
                               self->options.seed};
    summary->edges = gvn_polish(&last, effort, self->core.vertices, NULL);
    return GVN_OK;
}

static gvn_status give_vertices(gvn_search *self, const gvn_array *vertices, gvn_error *error) {
    uint64_t *keys;
    if (!GVN_NEW(&self->workspace.arena, keys, self->k))
        return GVN_OUT_OF_MEMORY(error);
    for (int32_t at = 0; at < self->k; at++)
        keys[at] = (uint64_t)self->core.vertices[at];
    gvn_sort_keys(keys, self->k);
    for (int64_t at = 0; at < self->k; at++)
        if (vertices->type == GVN_INT32)
            ((int32_t *)vertices->data)[at * vertices->strides[0]] = (int32_t)keys[at];
        else
            ((int64_t *)vertices->data)[at * vertices->strides[0]] = (int64_t)keys[at];
    return GVN_OK;
}

static gvn_status search(gvn_search *self, const gvn_graph *graph, gvn_simple *simple,
                         gvn_densest_summary *summary, gvn_error *error) {
    GVN_TRY(gvn_workspace_progress(&self->workspace, 0, error));
    GVN_TRY(gvn_simple_open(graph, self->workspace.operation->device->threads, simple, error));
    self->whole = simple->rows;
    self->top_k = gvn_top_k_for(self->workspace.operation->device);
    GVN_TRY(gvn_peel(self, error));
    const int64_t k = self->k, peeled = self->core.peeled_edges;
    *summary = (gvn_densest_summary){.edges = peeled,
                                     .peeling_density = 2 * (double)peeled / (double)k,
                                     .spannogram_density = NAN};
    self->most_edges = GVN_MIN(gvn_plain_bound(self), self->core.most_edges);
    if (peeled < self->most_edges) {
        GVN_TRY(gvn_core_induce(self, error));
        settle_options(self);
        GVN_TRY(gvn_tighten_bound(self, error));
    }
    if (peeled < self->most_edges)
        GVN_TRY(improve(self, summary, error));
    summary->density = 2 * (double)summary->edges / (double)k;
    summary->upper_bound = 2 * (double)self->most_edges / (double)k;
    return gvn_workspace_progress(&self->workspace, 1, error);
}

gvn_status gvn_densest(gvn_context *context, const gvn_graph *graph,
                       const gvn_densest_options *options, const gvn_array *vertices,
                       gvn_densest_summary *summary, gvn_error *error) {
    gvn_operation operation;
    gvn_search self = {.options = GVN_DENSEST_OPTIONS_INIT, .workspace.operation = &operation};
    GVN_TRY(gvn_options_read(&self.options, options, error));
    GVN_TRY(check(graph, &self.options, vertices, error));
    self.k = (int32_t)vertices->shape[0];
    const gvn_call call = {.name = "densest",
                           .operations = 100 * (double)gvn_csr_entries(&graph->rows)};
    GVN_TRY(gvn_operation_begin(context, &call, &operation, error));
    gvn_simple simple = {0};
    gvn_densest_summary found = {0};
    gvn_status status = search(&self, graph, &simple, &found, error);
    if (status == GVN_OK)
        status = give_vertices(&self, vertices, error);
    status = gvn_operation_end(&operation, status, error);
    gvn_csr_release(&simple.copy);
    gvn_csr_release(&self.core.rows);
    gvn_free(self.core.vertices);
    gvn_free(self.core.lower);
    gvn_arena_release(&self.workspace.arena);
    if (summary && status == GVN_OK)
        *summary = found;
    return status;
}
