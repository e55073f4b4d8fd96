#include "backends/dense.h"

#include "backends/cpu/blas.h"
#include "backends/cpu/cpu.h"
#include "base/error.h"

#include <omp.h>
#include <string.h>

/* Large enough for GEMM to near its peak, and small enough that 2,000 rows feed many threads. */
enum {
    TILE = 192
};

static int threads_for(int threads, int64_t tiles) {
    return (int)GVN_MAX(1, GVN_MIN(threads, tiles));
}

gvn_status gvn_dense_multiply(int threads, gvn_dense_form form, double alpha, gvn_dense a,
                              gvn_dense b, double beta, gvn_dense c, gvn_error *error) {
    if (c.rows == 0 || c.columns == 0)
        return GVN_OK;
    const gvn_memory memories[] = {{.host = a.values}, {.host = b.values}, {.host = c.values}};
    const gvn_gemm gemm = {GVN_FLOAT64,
                           c.rows,
                           c.columns,
                           form == GVN_AT_B ? a.rows : a.columns,
                           alpha,
                           beta,
                           {{&memories[0], 0}, GVN_MAX(a.stride, 1), form == GVN_AT_B},
                           {{&memories[1], 0}, GVN_MAX(b.stride, 1), form == GVN_A_BT},
                           {{&memories[2], 0}, c.stride, false}};
    if (gemm.depth == 0 && beta == 1)
        return GVN_OK;
    return gvn_cpu_gemm(NULL, &gemm, threads, error);
}

static gvn_dense tile_at(gvn_dense matrix, int64_t row, int64_t column) {
    return gvn_dense_part(matrix, row * TILE, column * TILE,
                          GVN_MIN(TILE, matrix.rows - row * TILE),
                          GVN_MIN(TILE, matrix.columns - column * TILE));
}

static void solve_rows(gvn_dense lower, bool transposed, gvn_dense vectors) {
    gvn_blas.dtrsm(CblasRowMajor, CblasRight, CblasLower, transposed ? CblasNoTrans : CblasTrans,
                   CblasNonUnit, (blasint)vectors.rows, (blasint)vectors.columns, 1, lower.values,
                   (blasint)lower.stride, vectors.values, (blasint)vectors.stride);
}

static bool factor_tile(gvn_dense tile) {
    blasint size = (blasint)tile.rows, stride = (blasint)tile.stride, outcome = 0;
    gvn_blas.dpotrf("U", &size, tile.values, &stride, &outcome, 1);
    return outcome == 0;
}

/* Takes from a tile all that the finished columns to its left explain, in one deep product. */
static void update_tile(gvn_dense matrix, int64_t row, int64_t column) {
    const gvn_dense tile = tile_at(matrix, row, column);
    const blasint stride = (blasint)matrix.stride;
    gvn_blas.dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (blasint)tile.rows,
                   (blasint)tile.columns, (blasint)(column * TILE), -1,
                   &GVN_AT(matrix, row * TILE, 0), stride, &GVN_AT(matrix, column * TILE, 0),
                   stride, 1, tile.values, stride);
}

/* Every thread of a region calls this, and they share `*definite`. */
static void factor_column(gvn_dense matrix, int64_t column, int64_t tiles, bool *definite) {
    const gvn_dense corner = tile_at(matrix, column, column);
#pragma omp for schedule(dynamic)
    for (int64_t row = column; row < tiles; row++) {
        update_tile(matrix, row, column);
        if (row == column)
            *definite = factor_tile(corner);
    }
#pragma omp for schedule(dynamic)
    for (int64_t row = column + 1; row < tiles; row++)
        if (*definite)
            solve_rows(corner, false, tile_at(matrix, row, column));
}

gvn_status gvn_dense_factor(int threads, gvn_dense matrix, bool *definite, gvn_error *error) {
    const int64_t tiles = gvn_divide_up(matrix.rows, TILE);
    threads = threads_for(threads, tiles - 1);
    GVN_TRY(gvn_blas_enter(&threads, error));
    *definite = true;
#pragma omp parallel num_threads(threads)
    {
        omp_set_num_threads(1);
        for (int64_t column = 0; column < tiles && *definite; column++) {
            /* No thread may change the flag while another has yet to read it. */
#pragma omp barrier
            factor_column(matrix, column, tiles, definite);
        }
    }
    gvn_blas_leave();
    return GVN_OK;
}

/* With `identity`, the vectors start as its rows, whose leading zeros need no work. */
static gvn_status solve_in_strips(int threads, gvn_dense lower, bool transposed, bool identity,
                                  gvn_dense vectors, gvn_error *error) {
    if (vectors.rows == 0 || lower.rows == 0)
        return GVN_OK;
    threads = threads_for(threads, gvn_divide_up(vectors.rows, TILE));
    GVN_TRY(gvn_blas_enter(&threads, error));
#pragma omp parallel num_threads(threads)
    {
        omp_set_num_threads(1);
#pragma omp for schedule(dynamic) nowait
        for (int64_t top = 0; top < vectors.rows; top += TILE) {
            const int64_t rows = GVN_MIN(TILE, vectors.rows - top), left = identity ? top : 0;
            const int64_t size = lower.rows - left;
            for (int64_t row = top; identity && row < top + rows; row++) {
                memset(&GVN_AT(vectors, row, 0), 0, (size_t)lower.rows * sizeof(double));
                GVN_AT(vectors, row, row) = 1;
            }
            solve_rows(gvn_dense_part(lower, left, left, size, size), transposed,
                       gvn_dense_part(vectors, top, left, rows, size));
        }
    }
    gvn_blas_leave();
    return GVN_OK;
}

gvn_status gvn_dense_solve(int threads, gvn_dense lower, bool transposed, gvn_dense vectors,
                           gvn_error *error) {
    return solve_in_strips(threads, lower, transposed, false, vectors, error);
}

gvn_status gvn_dense_invert(int threads, gvn_dense lower, gvn_dense upper, gvn_error *error) {
    return solve_in_strips(threads, lower, false, true, upper, error);
}
