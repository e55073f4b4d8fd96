/* gvn_spring_layout: edges pull, all vertices push (Fruchterman and Reingold), and gravity holds.
 */
#include "base/array.h"
#include "base/error.h"
#include "base/memory.h"
#include "kernels/common/philox.h"
#include "src/context/context.h"
#include "src/graph/simple.h"

#include <gravane/analytics.h>

#include <inttypes.h>
#include <math.h>

enum {
    STEPS = 150,
    MOST_FELT = 384, /* A vertex feels a sample of so many others, and so many of its edges. */
};

#define GRAVITY 0.6F

typedef struct point {
    float x, y;
} point;

typedef struct drawing {
    int32_t count;
    gvn_edge_list edges;
    gvn_csr listed, folded, rows;
    point *points, *moved;
    gvn_arena arena;
} drawing;

static gvn_status number_vertices(const gvn_array *vertices, int32_t count, int32_t *ordinals,
                                  gvn_error *error) {
    for (int64_t at = 0; at < vertices->shape[0]; at++) {
        const double vertex = gvn_array_at(vertices, at * vertices->strides[0]);
        if (!(vertex >= 0 && vertex < count) || vertex != (int32_t)vertex ||
            ordinals[(int32_t)vertex] > 0)
            return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                            "element %" PRId64 " of the vertices is a repeat, or no vertex", at);
        ordinals[(int32_t)vertex] = (int32_t)at + 1;
    }
    return GVN_OK;
}

static gvn_status induce(drawing *self, const gvn_csr *whole, const gvn_array *vertices,
                         int threads, gvn_error *error) {
    gvn_edge_list *edges = &self->edges;
    int32_t *ordinals;
    if (!GVN_NEW(&self->arena, ordinals, whole->vertex_count))
        return GVN_OUT_OF_MEMORY(error);
    GVN_TRY(number_vertices(vertices, whole->vertex_count, ordinals, error));
    for (int32_t at = 0; at < self->count; at++) {
        const int32_t vertex = (int32_t)gvn_array_at(vertices, at * vertices->strides[0]);
        GVN_TRY(gvn_edge_list_reserve(edges, edges->count + gvn_csr_degree(whole, vertex), error));
        for (int64_t entry = whole->offsets[vertex]; entry < whole->offsets[vertex + 1]; entry++) {
            edges->sources[edges->count] = at;
            edges->targets[edges->count] = ordinals[whole->neighbours[entry]] - 1;
            edges->count += edges->targets[edges->count] >= 0;
        }
    }
    GVN_TRY(gvn_csr_from_edges(edges, self->count, threads, &self->listed, error));
    GVN_TRY(gvn_csr_fold(&self->listed, threads, &self->folded, error));
    return gvn_csr_simplify(&self->folded, threads, &self->rows, error);
}

/* Both the pushes and the pulls are means, so a drawing is about 1 wide at any size and density. */
static point force_on(const drawing *self, int32_t vertex, int step) {
    const point here = self->points[vertex];
    point force = {-GRAVITY * here.x, -GRAVITY * here.y};
    int64_t stride = gvn_divide_up(self->count, MOST_FELT);
    const float share = (float)stride / (float)self->count;
    for (int64_t other = step % stride; other < self->count; other += stride) {
        const float x = here.x - self->points[other].x, y = here.y - self->points[other].y;
        const float push = share / (x * x + y * y + 0.01F * share);
        force = (point){force.x + push * x, force.y + push * y};
    }
    const gvn_csr *rows = &self->rows;
    stride = 1 + gvn_csr_degree(rows, vertex) / MOST_FELT;
    const float stiffness =
        4 * (float)(stride * self->count) / (float)(gvn_csr_entries(rows) + self->count);
    for (int64_t entry = rows->offsets[vertex] + step % stride; entry < rows->offsets[vertex + 1];
         entry += stride) {
        const point there = self->points[rows->neighbours[entry]];
        const float x = there.x - here.x, y = there.y - here.y;
        const float pull = stiffness * sqrtf(x * x + y * y);
        force = (point){force.x + pull * x, force.y + pull * y};
    }
    return force;
}

static void relax(drawing *self, uint64_t seed, int threads) {
    for (int32_t vertex = 0; vertex < self->count; vertex++) {
        const gvn_random bits = gvn_philox(seed, (uint64_t)vertex, 0, 0);
        self->points[vertex] =
            (point){gvn_random_fraction(bits.x) - 0.5F, gvn_random_fraction(bits.y) - 0.5F};
    }
    for (int step = 0; step < STEPS; step++) {
        const float warmth = 1 - (float)step / STEPS, reach = 0.2F * warmth * warmth;
#pragma omp parallel for num_threads(self->count > MOST_FELT ? threads : 1)
        for (int32_t vertex = 0; vertex < self->count; vertex++) {
            const point force = force_on(self, vertex, step), here = self->points[vertex];
            const float scale = reach / (hypotf(force.x, force.y) + 0.1F);
            self->moved[vertex] = (point){here.x + scale * force.x, here.y + scale * force.y};
        }
        point *old = self->points;
        self->points = self->moved;
        self->moved = old;
    }
}

/* Centres the points in the unit square, with both axes to one scale. */
static void give_positions(const drawing *self, const gvn_array *positions) {
    point low = {INFINITY, INFINITY}, high = {-INFINITY, -INFINITY};
    for (const point *at = self->points; at < self->points + self->count; at++) {
        low = (point){fminf(low.x, at->x), fminf(low.y, at->y)};
        high = (point){fmaxf(high.x, at->x), fmaxf(high.y, at->y)};
    }
    const double width = (double)high.x - low.x, height = (double)high.y - low.y;
    const double side = fmax(fmax(width, height), 1e-9);
    for (int64_t vertex = 0; vertex < self->count; vertex++) {
        const point here = self->points[vertex];
        const int64_t index = vertex * positions->strides[0];
        gvn_array_set(positions, index, ((double)here.x - low.x + (side - width) / 2) / side);
        gvn_array_set(positions, index + positions->strides[1],
                      ((double)here.y - low.y + (side - height) / 2) / side);
    }
}

gvn_status gvn_spring_layout(gvn_context *context, const gvn_graph *graph,
                             const gvn_array *vertices, uint64_t seed, const gvn_array *positions,
                             gvn_error *error) {
    if (!graph)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the graph is NULL");
    GVN_TRY(gvn_host_array_check(vertices, "the vertices", 1, (int64_t[]){GVN_ANY_EXTENT}, error));
    const int64_t shape[] = {vertices->shape[0], 2};
    GVN_TRY(gvn_array_require(positions, "the positions", 2, shape, GVN_HOST_OUTPUT | GVN_REALS,
                              error));
    int threads;
    GVN_TRY(gvn_context_threads(context, &threads, error));
    drawing self = {.count = (int32_t)GVN_MIN(shape[0], INT32_MAX)};
    gvn_status status = induce(&self, &graph->rows, vertices, threads, error);
    if (status == GVN_OK && !(GVN_NEW(&self.arena, self.points, self.count) &&
                              GVN_NEW(&self.arena, self.moved, self.count)))
        status = GVN_OUT_OF_MEMORY(error);
    if (status == GVN_OK) {
        relax(&self, seed, threads);
        give_positions(&self, positions);
    }
    gvn_edge_list_release(&self.edges);
    gvn_csr_release(&self.listed);
    gvn_csr_release(&self.rows);
    gvn_arena_release(&self.arena);
    return status;
}
