/* GEMM through CLBlast, which is opened when it is first needed. */
#include "backends/opencl/opencl.h"

#include "backends/library.h"
#include "base/error.h"
#include "base/memory.h"

enum {
    ROW_MAJOR = 101,
    AS_STORED = 111,
    TRANSPOSED = 112,
    TOO_LITTLE_LOCAL_MEMORY = -2046,
};

#define GEMM_PARAMETERS(real)                                                                      \
    int layout, int a_form, int b_form, size_t rows, size_t columns, size_t depth, real alpha,     \
        cl_mem a, size_t a_offset, size_t a_stride, cl_mem b, size_t b_offset, size_t b_stride,    \
        real beta, cl_mem c, size_t c_offset, size_t c_stride, cl_command_queue *queue,            \
        cl_event *event

static int (*gemm32)(GEMM_PARAMETERS(float));
static int (*gemm64)(GEMM_PARAMETERS(double));

static gvn_status load(void *data, gvn_error *error) {
    static const char *const files[] = {"libclblast.so.1", "libclblast.1.dylib", NULL};
    static const gvn_symbol symbols[] = {{"CLBlastSgemm", &gemm32}, {"CLBlastDgemm", &gemm64}};
    return gvn_library_open(files, symbols, GVN_COUNT_OF(symbols), error);
}

/* CLBlast's kernels index with int. */
static bool is_within_reach(gvn_operand operand, size_t size) {
    return operand.address.memory->bytes / size <= INT32_MAX;
}

/* Its padded copies of all three matrices do not fit one buffer, or its kernel not the device. */
static bool is_refusal(int result) {
    return result == CL_INVALID_BUFFER_SIZE || result == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
           result == CL_INVALID_WORK_GROUP_SIZE || result == CL_INVALID_WORK_ITEM_SIZE ||
           result == TOO_LITTLE_LOCAL_MEMORY;
}

#define FORM(operand) ((operand).transposed ? TRANSPOSED : AS_STORED)
#define MATRIX(operand)                                                                            \
    (operand).address.memory->handle, (operand).address.offset / size, (size_t)(operand).stride
#define GEMM_ARGUMENTS(real)                                                                       \
    ROW_MAJOR, FORM(gemm->a), FORM(gemm->b), (size_t)gemm->rows, (size_t)gemm->columns,            \
        (size_t)gemm->depth, (real)gemm->alpha, MATRIX(gemm->a), MATRIX(gemm->b),                  \
        (real)gemm->beta, MATRIX(gemm->c), &state->queues[GVN_QUEUE_COMPUTE], NULL

static int multiply(gvn_opencl_state *state, const gvn_gemm *gemm, size_t size) {
    /* Up to version 1.6.0, it fails when two threads compile the same kernel. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    /* It never lets go of a context, so later ones of ours are this one again. */
    if (state->own_context && !state->device->lasting_context &&
        gvn_cl.clRetainContext(state->context) == CL_SUCCESS)
        state->device->lasting_context = state->context;
    int result =
        gemm->type == GVN_FLOAT32 ? gemm32(GEMM_ARGUMENTS(float)) : gemm64(GEMM_ARGUMENTS(double));
    pthread_mutex_unlock(&lock);
    return result;
}

gvn_status gvn_opencl_gemm(void *state, const gvn_gemm *gemm, int threads, gvn_error *error) {
    static gvn_once once = GVN_ONCE_INIT;
    gvn_error cause;
    if (gvn_once_run(&once, load, NULL, &cause) != GVN_OK)
        return GVN_FAIL(error, GVN_ERROR_UNSUPPORTED, "no CLBlast: %s", cause.message);
    size_t size = gvn_type_size(gemm->type);
    if (!is_within_reach(gemm->a, size) || !is_within_reach(gemm->b, size) ||
        !is_within_reach(gemm->c, size))
        return GVN_FAIL(error, GVN_ERROR_UNSUPPORTED, "a buffer is too large for CLBlast");
    int result = multiply(state, gemm, size);
    if (is_refusal(result))
        return GVN_FAIL(error, GVN_ERROR_UNSUPPORTED, "CLBlast refuses with status %d", result);
    return gvn_opencl_check(result, "CLBlast's GEMM", error);
}
