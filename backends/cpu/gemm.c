/*
 * GEMM through OpenBLAS. Its own threading is slow inside OpenMP and changes the bits with the
 * thread count, so the result is cut into tiles that only its shape fixes, each for one of our
 * threads.
 */
#include "backends/cpu/cpu.h"

#include "backends/cpu/blas.h"
#include "base/error.h"
#include "base/memory.h"

#include <omp.h>

enum {
    SIDE_MULTIPLE = 16
};

typedef struct tiling {
    int64_t rows, columns; /* Of one tile. */
    int64_t across, count;
} tiling;

/* Each tile packs its own rows and columns, so small ones pay only while threads would stand idle.
 */
static bool is_worth_cutting(tiling tiles) {
    int64_t side = GVN_MAX(tiles.rows, tiles.columns);
    return (tiles.count < 4 && side > 128) || (tiles.count < 64 && side > 384);
}

static tiling choose_tiles(const gvn_gemm *gemm) {
    tiling tiles = {gemm->rows, gemm->columns, 1, 1};
    while (is_worth_cutting(tiles)) {
        int64_t *side = tiles.rows >= tiles.columns ? &tiles.rows : &tiles.columns;
        *side = gvn_round_up(gvn_divide_up(*side, 2), SIDE_MULTIPLE);
        tiles.across = gvn_divide_up(gemm->columns, tiles.columns);
        tiles.count = tiles.across * gvn_divide_up(gemm->rows, tiles.rows);
    }
    return tiles;
}

static void *element(gvn_operand operand, gvn_type type, int64_t row, int64_t column) {
    int64_t index =
        operand.transposed ? column * operand.stride + row : row * operand.stride + column;
    return (char *)operand.address.memory->host + operand.address.offset +
           (size_t)index * gvn_type_size(type);
}

#define FORM(operand) ((operand).transposed ? CblasTrans : CblasNoTrans)
#define MATRIX(operand, i, j) element(operand, gemm->type, i, j), (blasint)(operand).stride
#define GEMM_ARGUMENTS(real)                                                                       \
    CblasRowMajor, FORM(gemm->a), FORM(gemm->b), rows, columns, (blasint)gemm->depth,              \
        (real)gemm->alpha, MATRIX(gemm->a, row, 0), MATRIX(gemm->b, 0, column), (real)gemm->beta,  \
        MATRIX(gemm->c, row, column)

static void multiply_tile(const gvn_gemm *gemm, const tiling *tiles, int64_t tile) {
    int64_t row = tile / tiles->across * tiles->rows;
    int64_t column = tile % tiles->across * tiles->columns;
    blasint rows = (blasint)GVN_MIN(tiles->rows, gemm->rows - row);
    blasint columns = (blasint)GVN_MIN(tiles->columns, gemm->columns - column);
    if (gemm->type == GVN_FLOAT32)
        gvn_blas.sgemm(GEMM_ARGUMENTS(float));
    else
        gvn_blas.dgemm(GEMM_ARGUMENTS(double));
}

gvn_status gvn_cpu_gemm(void *state, const gvn_gemm *gemm, int threads, gvn_error *error) {
    tiling tiles = choose_tiles(gemm);
    threads = (int)GVN_MIN(threads, tiles.count);
    GVN_TRY(gvn_blas_enter(threads, error));
#pragma omp parallel num_threads(threads)
    {
        omp_set_num_threads(1);
#pragma omp for schedule(dynamic) nowait
        for (int64_t tile = 0; tile < tiles.count; tile++)
            multiply_tile(gemm, &tiles, tile);
    }
    gvn_blas_leave();
    return GVN_OK;
}
