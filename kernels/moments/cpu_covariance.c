/*
 * Second moments of many variables. With no products to form, they are half of a matrix product:
 * the vectors run along the variables, and one packed copy of the samples serves as both factors.
 */
#include "base/range.h"
#include "kernels/linalg/cpu_tile.h"
#include "kernels/moments/cpu.h"

#include <string.h>

enum {
    LANES = GVN_DOUBLE_LANES,
    PANEL_COLUMNS = GVN_PANEL_VECTORS * LANES,
    DEEPEST_CHUNK = 256,
    SAMPLES_AHEAD = 2,
};

typedef double loose_doubles __attribute__((vector_size(sizeof(gvn_doubles)), aligned(8)));

/* One thread's scratch, for a chunk of samples. */
typedef struct chunk {
    const gvn_moment_plan *plan;
    int64_t variables, samples;
    double *origins, *means, *scales, *panels;
    bool add;
    double *sums;
} chunk;

static int64_t chunk_capacity(const gvn_blocking *blocking) {
    const int64_t samples = blocking->piece_samples;
    return gvn_divide_up(samples, gvn_divide_up(samples, DEEPEST_CHUNK));
}

static int64_t padded_variables(const gvn_blocking *blocking) {
    return gvn_round_up(blocking->variables, PANEL_COLUMNS);
}

size_t gvn_covariance_bytes(const gvn_blocking *blocking) {
    const int64_t numbers = (3 + chunk_capacity(blocking)) * padded_variables(blocking);
    return (size_t)gvn_round_up(numbers * (int64_t)sizeof(double), GVN_ALIGNMENT);
}

/* A variable in the chunk's first sample. */
static double *packed_at(const chunk *self, int64_t variable) {
    return self->panels + variable / PANEL_COLUMNS * PANEL_COLUMNS * self->samples +
           variable % PANEL_COLUMNS;
}

GVN_INLINE void centre_run(const chunk *self, bool single, const char *row, int64_t first,
                           int64_t count, double *restrict target) {
    const double *origins = self->origins, *means = self->means, *scales = self->scales;
#pragma omp simd
    for (int64_t at = first; at < first + count; at++) {
        const double value = single ? ((const float *)row)[at] : ((const double *)row)[at];
        target[at - first] = (value - origins[at] - means[at]) * scales[at];
    }
}

/* Meanwhile it fetches a later sample. */
GVN_INLINE void pack_sample(const chunk *self, bool single, const char *row, const char *ahead,
                            int64_t sample) {
    const int64_t size = single ? sizeof(float) : sizeof(double);
    double *target = self->panels + sample * PANEL_COLUMNS;
    int64_t first = 0;
    for (; first + PANEL_COLUMNS <= self->variables; first += PANEL_COLUMNS) {
        gvn_prefetch_bytes(ahead + first * size, PANEL_COLUMNS * size);
        centre_run(self, single, row, first, PANEL_COLUMNS, target + first * self->samples);
    }
    centre_run(self, single, row, first, self->variables - first, target + first * self->samples);
}

static void pack(const chunk *self, const gvn_piece *piece, int64_t begin) {
    const gvn_moment_plan *plan = self->plan;
    const int64_t size = (int64_t)gvn_type_size(plan->type);
    const int64_t last = (self->variables - 1) / PANEL_COLUMNS * PANEL_COLUMNS;
    memset(packed_at(self, last), 0, (size_t)self->samples * PANEL_COLUMNS * sizeof(double));
    for (int64_t sample = 0; sample < self->samples; sample++) {
        const int64_t later = GVN_MIN(begin + sample + SAMPLES_AHEAD, piece->end - 1);
        const char *data = plan->data;
        const char *row = data + gvn_sample_at(&plan->blocking, piece, begin + sample) * size;
        const char *ahead = data + gvn_sample_at(&plan->blocking, piece, later) * size;
        if (plan->type == GVN_FLOAT32)
            pack_sample(self, true, row, ahead, sample);
        else
            pack_sample(self, false, row, ahead, sample);
    }
}

static double *sums_at(const chunk *self, int64_t row, int64_t column) {
    return self->sums + (self->plan->stairs.rows[row].offset + column);
}

/* For a tile on the diagonal, or at the last variables. */
GVN_APART void store_edge(const chunk *self, const double *tile, int64_t top, gvn_range columns) {
    const int64_t width = columns.end - columns.begin;
    for (int64_t row = top; row < GVN_MIN(top + GVN_TILE_ROWS, self->variables); row++) {
        double *sums = sums_at(self, row, 0);
        for (int64_t column = GVN_MAX(columns.begin, row);
             column < GVN_MIN(columns.end, self->variables); column++)
            sums[column] =
                (self->add ? sums[column] : 0) + tile[(row - top) * width + column - columns.begin];
    }
}

GVN_INLINE void sum_tile(const chunk *self, int vectors, int64_t top, int64_t left) {
    const gvn_tile_factors factors = {.vectors = vectors,
                                      .rows = (const char *)packed_at(self, top),
                                      .down = sizeof(double),
                                      .along = PANEL_COLUMNS * sizeof(double),
                                      .panel = (const char *)packed_at(self, left)};
    const int64_t right = left + (int64_t)vectors * LANES;
    gvn_tile_sums tile = {0};
    for (int row = 0; row < GVN_TILE_ROWS; row++) {
        gvn_prefetch_bytes(sums_at(self, GVN_MIN(top + row, self->variables - 1), left),
                           vectors * (int64_t)sizeof(gvn_doubles) + 1);
        gvn_tile_add_part(&tile, factors, self->samples, row);
    }
    const bool edge = left == top || right > self->variables;
    const bool add = self->add && !edge;
    double aside[GVN_TILE_ROWS * PANEL_COLUMNS];
    GVN_UNROLL
    for (int i = 0; i < GVN_TILE_ROWS; i++) {
        loose_doubles *sums =
            (loose_doubles *)(edge ? aside + i * (right - left) : sums_at(self, top + i, left));
        GVN_UNROLL
        for (int j = 0; j < vectors; j++)
            sums[j] = (add ? sums[j] : (gvn_doubles){0}) + tile.doubles[i][j];
    }
    if (edge)
        store_edge(self, aside, top, (gvn_range){left, right});
}

/* The columns' panels stay in the second cache while the rows pass them. */
GVN_APART void sum_columns(const chunk *self, gvn_range columns, gvn_share share) {
    for (int64_t top = (int64_t)share.index * GVN_TILE_ROWS; top < columns.end;
         top += (int64_t)share.count * GVN_TILE_ROWS)
        for (int64_t left = GVN_MAX(columns.begin, top), right; left < columns.end; left = right) {
            right = GVN_MIN((left / PANEL_COLUMNS + 1) * PANEL_COLUMNS, columns.end);
            if (right - left > (int64_t)2 * LANES)
                sum_tile(self, 3, top, left);
            else if (right - left > LANES)
                sum_tile(self, 2, top, left);
            else
                sum_tile(self, 1, top, left);
        }
}

void gvn_covariance_sum(const gvn_moment_plan *plan, const gvn_piece *piece,
                        const gvn_centre *centres, gvn_share share, void *scratch, double *sums) {
    const int64_t padded = padded_variables(&plan->blocking);
    const int64_t capacity = chunk_capacity(&plan->blocking);
    double *numbers = scratch;
    chunk self = {.plan = plan,
                  .variables = plan->blocking.variables,
                  .origins = numbers,
                  .means = numbers + padded,
                  .scales = numbers + 2 * padded,
                  .panels = numbers + 3 * padded,
                  .sums = sums};
    for (int64_t variable = 0; variable < self.variables; variable++) {
        self.origins[variable] = centres[variable].origin;
        self.means[variable] = centres[variable].mean;
        self.scales[variable] = centres[variable].scale;
    }
    const int64_t room = (int64_t)(plan->device->capabilities.cache_bytes[1] / sizeof(double)) / 2;
    const int64_t width = GVN_MAX(room / capacity / PANEL_COLUMNS, 1) * PANEL_COLUMNS;
    int64_t begin = piece->begin;
    do {
        self.samples = GVN_MIN(capacity, piece->end - begin);
        self.add = begin > piece->begin;
        pack(&self, piece, begin);
        const unsigned state = gvn_flush_subnormals();
        for (int64_t first = 0; first < self.variables; first += width)
            sum_columns(&self, (gvn_range){first, GVN_MIN(first + width, self.variables)}, share);
        gvn_restore_subnormals(state);
        begin += self.samples;
    } while (begin < piece->end);
}
