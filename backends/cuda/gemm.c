/* GEMM through cuBLAS, which is opened when it is first needed. */
#include "backends/cuda/cuda.h"

#include "backends/library.h"
#include "base/error.h"
#include "base/memory.h"

typedef struct gvn_cublas {
    int toolkit;
    const char *file;
    gvn_once once;
    GVN_CUBLAS_FUNCTIONS(GVN_CUDA_POINTER_TO)
} gvn_cublas;

#define X(major) {.toolkit = (major), .file = "libcublas.so." #major, .once = GVN_ONCE_INIT},
static gvn_cublas libraries[] = {GVN_CUDA_TOOLKITS(X)};
#undef X

static gvn_status load(void *data, gvn_error *error) {
    gvn_cublas *cublas = data;
    const char *const files[] = {cublas->file, NULL};
#define X(result, name, suffix, parameters) {#name #suffix, &cublas->name},
    const gvn_symbol symbols[] = {GVN_CUBLAS_FUNCTIONS(X)};
#undef X
    return gvn_library_open(files, symbols, GVN_COUNT_OF(symbols), error);
}

static gvn_status check(unsigned result, const char *call, gvn_error *error) {
    if (result == GVN_CUBLAS_STATUS_SUCCESS)
        return GVN_OK;
    if (result == GVN_CUBLAS_STATUS_ALLOC_FAILED)
        return GVN_FAIL(error, GVN_ERROR_MEMORY, "%s ran out of memory", call);
    if (result == GVN_CUBLAS_STATUS_NOT_SUPPORTED)
        return GVN_FAIL(error, GVN_ERROR_UNSUPPORTED, "%s does not take this shape", call);
    return GVN_FAIL(error, GVN_ERROR_DEVICE, "%s failed with cuBLAS status %u", call, result);
}

static gvn_status start(gvn_cuda_state *state, gvn_error *error) {
    gvn_error cause = {0};
    for (size_t i = 0; i < GVN_COUNT_OF(libraries) && !state->cublas; i++) {
        gvn_cublas *cublas = &libraries[i];
        gvn_error *first = cause.status == GVN_OK ? &cause : NULL;
        if (gvn_cuda_suits(&state->card, cublas->toolkit) &&
            gvn_once_run(&cublas->once, load, cublas, first) == GVN_OK &&
            check(cublas->cublasCreate(&state->cublas_handle), "cublasCreate", first) == GVN_OK)
            state->cublas = cublas;
    }
    if (!state->cublas)
        return GVN_FAIL(error, GVN_ERROR_UNSUPPORTED, "no cuBLAS: %s", cause.message);
    /* This mode keeps float32 whole: TF32 needs another. */
    return check(state->cublas->cublasSetMathMode(state->cublas_handle, GVN_CUBLAS_DEFAULT_MATH),
                 "cublasSetMathMode", error);
}

void gvn_cuda_release_cublas(gvn_cuda_state *state) {
    if (state->cublas)
        state->cublas->cublasDestroy(state->cublas_handle);
}

static void *first_element(gvn_operand operand) {
    return (char *)operand.address.memory->handle + operand.address.offset;
}

/* cuBLAS is column-major, and sees our matrices transposed; so it is asked for c' = b' a'. */
#define FORM(operand) ((operand).transposed ? GVN_CUBLAS_OP_T : GVN_CUBLAS_OP_N)
#define MATRIX(operand) first_element(operand), (int)(operand).stride
#define GEMM_ARGUMENTS(real)                                                                       \
    state->cublas_handle, FORM(gemm->b), FORM(gemm->a), (int)gemm->columns, (int)gemm->rows,       \
        (int)gemm->depth, &(real){(real)gemm->alpha}, MATRIX(gemm->b), MATRIX(gemm->a),            \
        &(real){(real)gemm->beta}, MATRIX(gemm->c)

static gvn_status multiply(gvn_cuda_state *state, const gvn_gemm *gemm, gvn_error *error) {
    if (!state->cublas)
        GVN_TRY(start(state, error));
    const gvn_cublas *cublas = state->cublas;
    GVN_TRY(check(cublas->cublasSetStream(state->cublas_handle, state->queues[GVN_QUEUE_COMPUTE]),
                  "cublasSetStream", error));
    if (gemm->type == GVN_FLOAT32)
        return check(cublas->cublasSgemm(GEMM_ARGUMENTS(float)), "cublasSgemm", error);
    return check(cublas->cublasDgemm(GEMM_ARGUMENTS(double)), "cublasDgemm", error);
}

gvn_status gvn_cuda_gemm(void *state, const gvn_gemm *gemm, int threads, gvn_error *error) {
    GVN_TRY(gvn_cuda_check_capture(state, error));
    GVN_TRY(gvn_cuda_enter(state, error));
    return gvn_cuda_leave(multiply(state, gemm, error));
}
