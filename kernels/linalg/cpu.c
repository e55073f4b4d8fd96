/*
 * Large products on the CPU. A thread packs a block of b into panels that stay in its second cache,
 * and takes the rows of a past them where they lie. Only the depth decides the order of a sum, so
 * the threads may cut c as suits their number.
 */
#include "base/error.h"
#include "base/memory.h"
#include "base/range.h"
#include "base/threads.h"
#include "kernels/linalg/cpu_tile.h"
#include "kernels/linalg/ops.h"

#include <math.h>
#include <omp.h>
#include <string.h>

enum {
    DEEPEST_BLOCK = 384,
    VECTOR_BYTES = sizeof(gvn_floats),
    PANEL_BYTES = GVN_PANEL_BYTES,
    WORK_A_THREAD = 1 << 20, /* In multiplications. */
    PACKING_COST = 4,        /* Of an element of b, beside the reading of one of a. */
};

typedef struct matrix {
    char *data;
    ptrdiff_t down, across; /* In bytes. */
} matrix;

/* A product, or a part of one. */
typedef struct block {
    bool single;
    matrix a, b, c;
    int64_t rows, width, depth; /* The width is in bytes. */
    double alpha, beta;
    char *panels;
} block;

static matrix matrix_of(gvn_operand operand, ptrdiff_t size) {
    const ptrdiff_t stride = operand.stride * size;
    return (matrix){(char *)operand.address.memory->host + operand.address.offset,
                    operand.transposed ? size : stride, operand.transposed ? stride : size};
}

/* How many floats' worth of a row there are in the vector that starts at this byte. */
GVN_INLINE int lanes_at(const block *self, int64_t left) {
    return (int)GVN_MIN((self->width - left) / (int64_t)sizeof(float), GVN_LANES);
}

GVN_INLINE char *packed_at(const block *self, int64_t step, int64_t left) {
    return self->panels + (left / PANEL_BYTES * self->depth + step) * PANEL_BYTES +
           left % PANEL_BYTES;
}

static void pack_rows(block self) {
    for (int64_t step = 0; step < self.depth; step++) {
        const char *row = self.b.data + step * self.b.down;
        gvn_prefetch_bytes(row + GVN_MIN(4, self.depth - 1 - step) * self.b.down, self.width);
        for (int64_t left = 0; left < self.width; left += VECTOR_BYTES) {
            const gvn_floats bits =
                gvn_load_first((const float *)(row + left), lanes_at(&self, left));
            memcpy(packed_at(&self, step, left), &bits, sizeof bits);
        }
    }
}

/* The last column is repeated to fill a vector. */
GVN_INLINE void pack_columns(block self, int size) {
    for (int64_t left = 0; left < self.width; left += VECTOR_BYTES)
        for (int64_t lane = 0; lane < VECTOR_BYTES; lane += size) {
            const char *column =
                self.b.data + GVN_MIN(left + lane, self.width - size) / size * self.b.across;
            char *target = packed_at(&self, 0, left) + lane;
            for (int64_t step = 0; step < self.depth; step++)
                memcpy(target + step * PANEL_BYTES, column + step * size, (size_t)size);
        }
}

/* For float64, a gvn_floats only carries the bits. */
GVN_INLINE gvn_floats add_scaled(bool single, gvn_floats sum, double factor, gvn_floats values) {
    return single ? sum + (float)factor * values
                  : (gvn_floats)((gvn_doubles)sum + factor * (gvn_doubles)values);
}

/* Were alpha applied with beta, tiles of different widths might fuse different multiplications. */
static void scale_panels(block self) {
    const int64_t bytes = gvn_round_up(self.width, PANEL_BYTES) * self.depth;
    for (int64_t at = 0; at < bytes; at += VECTOR_BYTES) {
        gvn_floats bits;
        memcpy(&bits, self.panels + at, sizeof bits);
        bits = add_scaled(self.single, gvn_splat(0), self.alpha, bits);
        memcpy(self.panels + at, &bits, sizeof bits);
    }
}

/* A tile that would pass the last row moves up, and stores only the rows from `top` on. */
GVN_INLINE void multiply_tile(const block *self, bool single, int vectors, int64_t top,
                              int64_t left) {
    const int64_t first = GVN_MIN(top, self->rows - GVN_TILE_ROWS);
    const int64_t size = single ? sizeof(float) : sizeof(double);
    const gvn_tile_factors factors = {single,       vectors, self->a.data + first * self->a.down,
                                      self->a.down, size,    packed_at(self, 0, left)};
    /* Each tile of these rows fetches its share of the next. */
    const int64_t next = GVN_MIN(top + GVN_TILE_ROWS, self->rows - GVN_TILE_ROWS);
    const int64_t begin = self->depth * size * left / self->width;
    const int64_t end = self->depth * size * GVN_MIN(left + PANEL_BYTES, self->width) / self->width;
    char *results = self->c.data + first * self->c.down + left;
    gvn_tile_sums sums = {0};
    for (int row = 0; row < GVN_TILE_ROWS; row++) {
        gvn_prefetch_bytes(results + row * self->c.down, vectors * VECTOR_BYTES + 1);
        gvn_prefetch_bytes(self->a.data + (next + row) * self->a.down + begin, end - begin);
        gvn_tile_add_part(&sums, factors, self->depth, row);
    }
    const double beta = self->beta;
    const ptrdiff_t down = self->c.down;
    const int last_lanes = lanes_at(self, left + (int64_t)(vectors - 1) * VECTOR_BYTES);
    GVN_UNROLL
    for (int i = 0; i < GVN_TILE_ROWS; i++) {
        GVN_UNROLL
        for (int j = 0; j < vectors; j++) {
            float *target = (float *)(results + i * down) + j * GVN_LANES;
            const int lanes = j + 1 < vectors ? GVN_LANES : last_lanes;
            if (first + i < top)
                continue;
            gvn_floats value = single ? sums.floats[i][j] : (gvn_floats)sums.doubles[i][j];
            if (beta != 0)
                value = add_scaled(single, value, beta, gvn_load_first(target, lanes));
            gvn_store_first(target, value, lanes);
        }
    }
}

GVN_INLINE void multiply_strip(const block *self, bool single, int64_t top) {
    for (int64_t left = 0; left < self->width; left += PANEL_BYTES)
        if (self->width - left > (int64_t)2 * VECTOR_BYTES)
            multiply_tile(self, single, 3, top, left);
        else if (self->width - left > VECTOR_BYTES)
            multiply_tile(self, single, 2, top, left);
        else
            multiply_tile(self, single, 1, top, left);
}

/* Threads start at different rows, or they would all wait for the same fresh page of c. */
GVN_INLINE void multiply_tiles(const block *self, bool single) {
    const int64_t strips = gvn_divide_up(self->rows, GVN_TILE_ROWS);
    int64_t strip = strips * omp_get_thread_num() / omp_get_num_threads();
    for (int64_t done = 0; done < strips; done++, strip = strip + 1 < strips ? strip + 1 : 0)
        multiply_strip(self, single, strip * GVN_TILE_ROWS);
}

GVN_APART void multiply_block(const block *self) {
    if (self->b.across == self->c.across)
        pack_rows(*self);
    else if (self->single)
        pack_columns(*self, sizeof(float));
    else
        pack_columns(*self, sizeof(double));
    if (self->alpha != 1)
        scale_panels(*self);
    if (self->single)
        multiply_tiles(self, true);
    else
        multiply_tiles(self, false);
}

/* Parts of c, of which each thread gets as many. */
typedef struct grid {
    int64_t down, across;
    int64_t depth, panels; /* The most of a block. */
} grid;

/* Each part down packs b again, and each part across reads a again. */
static grid choose_grid(const block *whole, size_t cache_bytes, int threads) {
    const int64_t slabs = gvn_divide_up(whole->depth, DEEPEST_BLOCK);
    grid best = {.down = 1, .across = 1, .depth = gvn_divide_up(whole->depth, slabs)};
    const int64_t room = (int64_t)cache_bytes / 2;
    best.panels = GVN_MAX(room / (best.depth * PANEL_BYTES), 1);
    const int64_t fewest = gvn_divide_up(whole->width, best.panels * PANEL_BYTES);
    double least = INFINITY;
    for (int64_t down = 1; down <= threads; down++) {
        if (threads % down != 0)
            continue;
        const int64_t across = gvn_round_up(fewest, threads / down);
        const double cost = (double)(down * PACKING_COST) * (double)whole->width +
                            (double)(across * whole->c.across) * (double)whole->rows;
        if (cost < least) {
            least = cost;
            best.down = down;
            best.across = across;
        }
    }
    best.down = GVN_MIN(best.down, whole->rows / GVN_TILE_ROWS);
    best.across = GVN_MIN(best.across, gvn_divide_up(whole->width, VECTOR_BYTES));
    best.panels = gvn_divide_up(whole->width, best.across * PANEL_BYTES);
    return best;
}

/* One of so many nearly equal stretches, which start at multiples of `unit`. */
static gvn_range stretch_of(int64_t length, int64_t unit, int64_t units, int64_t count,
                            int64_t number) {
    return (gvn_range){units * number / count * unit,
                       number + 1 == count ? length : units * (number + 1) / count * unit};
}

static void multiply_part(block self, grid parts, int64_t number) {
    const gvn_range rows = stretch_of(self.rows, GVN_TILE_ROWS, self.rows / GVN_TILE_ROWS,
                                      parts.down, number % parts.down);
    const gvn_range bytes =
        stretch_of(self.width, VECTOR_BYTES, gvn_divide_up(self.width, VECTOR_BYTES), parts.across,
                   number / parts.down);
    self.a.data += rows.begin * self.a.down;
    self.b.data += bytes.begin / self.c.across * self.b.across;
    self.c.data += rows.begin * self.c.down + bytes.begin;
    self.rows = rows.end - rows.begin;
    self.width = bytes.end - bytes.begin;
    for (int64_t first = 0; first < self.depth; first += parts.depth) {
        block slab = self;
        slab.a.data += first * self.a.across;
        slab.b.data += first * self.b.down;
        slab.depth = GVN_MIN(parts.depth, self.depth - first);
        slab.beta = first == 0 ? self.beta : 1;
        multiply_block(&slab);
    }
}

static gvn_status multiply(const gvn_device *device, const gvn_gemm *gemm, gvn_error *error) {
    const ptrdiff_t size = (ptrdiff_t)gvn_type_size(gemm->type);
    const block whole = {.single = gemm->type == GVN_FLOAT32,
                         .a = matrix_of(gemm->a, size),
                         .b = matrix_of(gemm->b, size),
                         .c = matrix_of(gemm->c, size),
                         .rows = gemm->rows,
                         .width = gemm->columns * size,
                         .depth = gemm->depth,
                         .alpha = gemm->alpha,
                         .beta = gemm->beta};
    const double work = (double)gemm->rows * (double)gemm->columns * (double)gemm->depth;
    const int threads = (int)fmin(device->threads, fmax(work / WORK_A_THREAD, 1));
    const grid parts = choose_grid(&whole, device->capabilities.cache_bytes[1], threads);
    const int64_t bytes = parts.panels * parts.depth * PANEL_BYTES;
    gvn_arena arena = {0};
    char *panels;
    if (!GVN_NEW(&arena, panels, threads * bytes))
        return GVN_OUT_OF_MEMORY(error);
    gvn_threads_start(threads);
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (int64_t number = 0; number < parts.down * parts.across; number++) {
        block own = whole;
        own.panels = panels + omp_get_thread_num() * bytes;
        multiply_part(own, parts, number);
    }
    gvn_arena_release(&arena);
    return GVN_OK;
}

/*
 * With four lanes it only matches OpenBLAS. Few rows do not repay the packing of b, least of
 * all across its lines, and a small result is better shared out by its depth.
 */
static bool beats_blas(const gvn_gemm *gemm) {
    return GVN_LANES >= 8 && !gemm->a.transposed && gemm->alpha != 0 &&
           gemm->rows >= (gemm->b.transposed ? 384 : 64) && gemm->columns >= 8 &&
           gemm->depth >= (GVN_LANES == 16 ? 32 : 8) &&
           gemm->rows * gemm->columns >= WORK_A_THREAD / 32;
}

const gvn_linalg_ops GVN_VARIANT_OF(gvn_linalg_cpu) = {beats_blas, multiply};
