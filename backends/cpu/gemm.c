/*
 * GEMM through OpenBLAS. Its own threading is slow inside OpenMP and changes the bits with the
 * thread count, so the result is cut into tiles that only its shape fixes, each for one of our
 * threads. It is opened when first needed, because loading it maps a large buffer for every core.
 */
#include "backends/cpu/cpu.h"

#include "backends/library.h"
#include "base/error.h"
#include "base/memory.h"

#include <cblas.h>
#include <omp.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum {
    SIDE_MULTIPLE = 16
};

static struct {
    __typeof__(cblas_sgemm) *sgemm;
    __typeof__(cblas_dgemm) *dgemm;
    __typeof__(openblas_get_parallel) *threading;
    __typeof__(openblas_get_num_threads) *get_threads;
    __typeof__(openblas_set_num_threads) *set_threads;
} blas;

static gvn_status load(void *data, gvn_error *error) {
    static const char *const files[] = {"libopenblas.so.0", GVN_OPENBLAS_FILE, NULL};
    static const gvn_symbol symbols[] = {
        {"cblas_sgemm", &blas.sgemm},
        {"cblas_dgemm", &blas.dgemm},
        {"openblas_get_parallel", &blas.threading},
        {"openblas_get_num_threads", &blas.get_threads},
        {"openblas_set_num_threads", &blas.set_threads},
    };
    return gvn_library_open(files, symbols, GVN_COUNT_OF(symbols), error);
}

/* OpenBLAS tries for ever to map 128 MiB for each of its threads and each of its callers. */
static gvn_status check_address_space(int threads, gvn_error *error) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return GVN_OK;
    size_t mebibytes = 64 + 144 * (size_t)(threads + omp_get_num_procs());
    void *room = mmap(NULL, mebibytes << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return GVN_FAIL(error, GVN_ERROR_MEMORY,
                        "OpenBLAS needs %zu MiB of address space, which the process's limit "
                        "(ulimit -v) does not leave",
                        mebibytes);
    munmap(room, mebibytes << 20);
    return GVN_OK;
}

/* The pthreads build has one count for the process: it is 1 while any product of ours runs. */
static void count_callers(int change) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static int callers, threads_before;
    if (blas.threading() != OPENBLAS_THREAD)
        return;
    pthread_mutex_lock(&lock);
    if (callers == 0)
        threads_before = blas.get_threads();
    callers += change;
    blas.set_threads(callers > 0 ? 1 : threads_before);
    pthread_mutex_unlock(&lock);
}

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
        blas.sgemm(GEMM_ARGUMENTS(float));
    else
        blas.dgemm(GEMM_ARGUMENTS(double));
}

gvn_status gvn_cpu_gemm(void *state, const gvn_gemm *gemm, int threads, gvn_error *error) {
    static gvn_once once = GVN_ONCE_INIT;
    tiling tiles = choose_tiles(gemm);
    threads = (int)GVN_MIN(threads, tiles.count);
    GVN_TRY(check_address_space(threads, error));
    gvn_error cause;
    if (gvn_once_run(&once, load, NULL, &cause) != GVN_OK)
        return GVN_FAIL(error, GVN_ERROR_UNSUPPORTED, "no OpenBLAS: %s", cause.message);
    count_callers(1);
#pragma omp parallel num_threads(threads)
    {
        /* The OpenMP build asks for this count, which ends with the region. */
        omp_set_num_threads(1);
#pragma omp for schedule(dynamic) nowait
        for (int64_t tile = 0; tile < tiles.count; tile++)
            multiply_tile(gemm, &tiles, tile);
    }
    count_callers(-1);
    return GVN_OK;
}
