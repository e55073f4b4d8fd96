/*
 * GEMM through OpenBLAS. Its own threading is slow inside OpenMP and changes the bits with the
 * thread count, so the result is cut into tiles that only its shape fixes, each for one of our
 * threads. Where that gives few tiles, a long depth is cut too, into slabs that are added in order.
 */
#include "backends/cpu/cpu.h"

#include "backends/cpu/blas.h"
#include "base/error.h"
#include "base/memory.h"

#include <omp.h>

enum {
    SIDE_MULTIPLE = 16,
    MOST_PIECES = 64,
    SHORTEST_SLAB = 2048,
    SMALLEST_SHARED = 1 << 19, /* In multiplications. */
    SMALLEST_THIN_TILE = 1 << 13,
    MOST_PARTIAL_BYTES = 1 << 22,
};

typedef struct tiling {
    int64_t rows, columns; /* Of one tile. */
    int64_t across, count;
    int64_t depth, slabs;
} tiling;

/*
 * Each tile packs its own rows and columns, so small ones pay only while threads would stand idle.
 * A thin one has little to pack again, and gains from staying in the cache.
 */
static bool is_worth_cutting(tiling tiles) {
    const int64_t side = GVN_MAX(tiles.rows, tiles.columns);
    const int64_t area = tiles.rows * tiles.columns;
    return (tiles.count < 2 && side > 64 && tiles.depth > SMALLEST_SHARED / area) ||
           (tiles.count < 4 && side > 128) || (tiles.count < 64 && side > 384) ||
           (side > 512 && area <= 64 * side && area > SMALLEST_THIN_TILE);
}

static tiling choose_tiles(const gvn_gemm *gemm) {
    tiling tiles = {gemm->rows, gemm->columns, 1, 1, gemm->depth, 1};
    while (is_worth_cutting(tiles)) {
        int64_t *side = tiles.rows >= tiles.columns ? &tiles.rows : &tiles.columns;
        *side = gvn_round_up(gvn_divide_up(*side, 2), SIDE_MULTIPLE);
        tiles.across = gvn_divide_up(gemm->columns, tiles.columns);
        tiles.count = tiles.across * gvn_divide_up(gemm->rows, tiles.rows);
    }
    int64_t room =
        MOST_PARTIAL_BYTES / (int64_t)gvn_type_size(gemm->type) / gemm->rows / gemm->columns;
    int64_t slabs = GVN_MIN(GVN_MIN(MOST_PIECES / tiles.count, room), gemm->depth / SHORTEST_SLAB);
    if (slabs > 1) {
        tiles.depth = gvn_round_up(gvn_divide_up(gemm->depth, slabs), SIDE_MULTIPLE);
        tiles.slabs = gvn_divide_up(gemm->depth, tiles.depth);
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

/* The product over one slab. The first goes to c, and each other to its own rows of `partials`. */
static gvn_gemm slab_of(const gvn_gemm *gemm, const tiling *tiles, const gvn_memory *partials,
                        int64_t slab) {
    const size_t size = gvn_type_size(gemm->type);
    const int64_t first = slab * tiles->depth;
    gvn_gemm part = *gemm;
    part.depth = GVN_MIN(tiles->depth, gemm->depth - first);
    part.a.address.offset += (size_t)(first * (gemm->a.transposed ? gemm->a.stride : 1)) * size;
    part.b.address.offset += (size_t)(first * (gemm->b.transposed ? 1 : gemm->b.stride)) * size;
    if (slab > 0) {
        part.beta = 0;
        part.c = (gvn_operand){{partials, (size_t)((slab - 1) * gemm->rows * gemm->columns) * size},
                               gemm->columns,
                               false};
    }
    return part;
}

static void add_row(const gvn_gemm *gemm, gvn_operand partial, int64_t row) {
    void *sums = element(gemm->c, gemm->type, row, 0);
    const void *terms = element(partial, gemm->type, row, 0);
    for (int64_t column = 0; column < gemm->columns; column++)
        if (gemm->type == GVN_FLOAT32)
            ((float *)sums)[column] += ((const float *)terms)[column];
        else
            ((double *)sums)[column] += ((const double *)terms)[column];
}

static void multiply_pieces(const gvn_gemm *gemm, const tiling *tiles, const gvn_memory *partials,
                            int threads) {
#pragma omp parallel num_threads(threads)
    {
        omp_set_num_threads(1);
#pragma omp for schedule(dynamic)
        for (int64_t piece = 0; piece < tiles->count * tiles->slabs; piece++) {
            gvn_gemm part = slab_of(gemm, tiles, partials, piece / tiles->count);
            multiply_tile(&part, tiles, piece % tiles->count);
        }
#pragma omp for nowait
        for (int64_t row = 0; row < (tiles->slabs > 1 ? gemm->rows : 0); row++)
            for (int64_t slab = 1; slab < tiles->slabs; slab++)
                add_row(gemm, slab_of(gemm, tiles, partials, slab).c, row);
    }
}

gvn_status gvn_cpu_gemm(void *state, const gvn_gemm *gemm, int threads, gvn_error *error) {
    tiling tiles = choose_tiles(gemm);
    threads = (int)GVN_MIN(threads, tiles.count * tiles.slabs);
    gvn_memory partials = {0};
    if (tiles.slabs > 1) {
        partials.host = gvn_allocate((size_t)((tiles.slabs - 1) * gemm->rows * gemm->columns),
                                     gvn_type_size(gemm->type));
        if (!partials.host)
            return GVN_OUT_OF_MEMORY(error);
    }
    gvn_status status = gvn_blas_enter(&threads, error);
    if (status == GVN_OK) {
        multiply_pieces(gemm, &tiles, &partials, threads);
        gvn_blas_leave();
    }
    gvn_free(partials.host);
    return status;
}
