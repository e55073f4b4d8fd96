/* NVRTC: finding one that suits a card, and compiling with it. */
#include "backends/cuda/cuda.h"

#include "backends/library.h"
#include "base/error.h"
#include "base/memory.h"

#include <stdio.h>

typedef struct gvn_nvrtc {
    int toolkit;
    const char *file;
    gvn_once once;
    int version;
    int *architectures;
    int architecture_count;
    GVN_NVRTC_FUNCTIONS(GVN_CUDA_POINTER_TO)
} gvn_nvrtc;

#define X(major) {.toolkit = (major), .file = "libnvrtc.so." #major, .once = GVN_ONCE_INIT},
static gvn_nvrtc libraries[] = {GVN_CUDA_TOOLKITS(X)};
#undef X

static gvn_status check(const gvn_nvrtc *nvrtc, unsigned result, gvn_error *error) {
    if (result == GVN_NVRTC_SUCCESS)
        return GVN_OK;
    return GVN_FAIL(error, GVN_ERROR_DEVICE, "%s failed with %s", nvrtc->file,
                    nvrtc->nvrtcGetErrorString(result));
}

/*
 * NVRTC opens this at its first compilation, and may not look beside itself. Loaded already, it is
 * found. If it is nowhere, NVRTC says so.
 */
static void load_builtins(int major, int minor) {
    char file[64];
    snprintf(file, sizeof file, "libnvrtc-builtins.so.%d.%d", major, minor);
    gvn_library_open((const char *const[]){file, NULL}, NULL, 0, NULL);
}

static gvn_status load(void *data, gvn_error *error) {
    gvn_nvrtc *nvrtc = data;
    const char *const files[] = {nvrtc->file, NULL};
#define X(result, name, suffix, parameters) {#name #suffix, &nvrtc->name},
    const gvn_symbol symbols[] = {GVN_NVRTC_FUNCTIONS(X)};
#undef X
    GVN_TRY(gvn_library_open(files, symbols, GVN_COUNT_OF(symbols), error));
    int major, minor;
    GVN_TRY(check(nvrtc, nvrtc->nvrtcVersion(&major, &minor), error));
    nvrtc->version = major * 1000 + minor * 10;
    load_builtins(major, minor);
    GVN_TRY(check(nvrtc, nvrtc->nvrtcGetNumSupportedArchs(&nvrtc->architecture_count), error));
    nvrtc->architectures = gvn_allocate((size_t)nvrtc->architecture_count, sizeof(int));
    if (!nvrtc->architectures)
        return GVN_OUT_OF_MEMORY(error);
    return check(nvrtc, nvrtc->nvrtcGetSupportedArchs(nvrtc->architectures), error);
}

static gvn_status choose_target(const gvn_nvrtc *nvrtc, const gvn_cuda_card *card,
                                gvn_cuda_compiler *compiler, gvn_error *error) {
    int nearest = 0;
    for (int i = 0; i < nvrtc->architecture_count; i++)
        if (nvrtc->architectures[i] <= card->architecture)
            nearest = GVN_MAX(nearest, nvrtc->architectures[i]);
    if (nearest == 0)
        return GVN_FAIL(error, GVN_ERROR_DEVICE, "the card is too old for %s", nvrtc->file);
    *compiler = (gvn_cuda_compiler){
        .nvrtc = nvrtc, .version = nvrtc->version, .cubin = nearest == card->architecture};
    snprintf(compiler->target, sizeof compiler->target, "--gpu-architecture=%s_%d",
             compiler->cubin ? "sm" : "compute", nearest);
    return GVN_OK;
}

gvn_status gvn_cuda_find_compiler(const gvn_cuda_card *card, gvn_cuda_compiler *compiler,
                                  gvn_error *error) {
    gvn_error first = {0}, later;
    for (size_t i = 0; i < GVN_COUNT_OF(libraries); i++) {
        gvn_nvrtc *nvrtc = &libraries[i];
        gvn_error *cause = first.status == GVN_OK ? &first : &later;
        if (gvn_cuda_suits(card, nvrtc->toolkit) &&
            gvn_once_run(&nvrtc->once, load, nvrtc, cause) == GVN_OK &&
            choose_target(nvrtc, card, compiler, cause) == GVN_OK)
            return GVN_OK;
    }
    return GVN_FAIL(error, GVN_ERROR_DEVICE, "no NVRTC for this card and driver: %s",
                    first.message);
}

/* Copies out a cubin, a PTX text or a log. */
static gvn_status fetch(const gvn_nvrtc *nvrtc, gvn_nvrtc_program program,
                        unsigned (*size)(gvn_nvrtc_program, size_t *),
                        unsigned (*get)(gvn_nvrtc_program, char *), char **data, size_t *bytes,
                        gvn_error *error) {
    GVN_TRY(check(nvrtc, size(program, bytes), error));
    *data = gvn_allocate(*bytes + 1, 1);
    if (!*data)
        return GVN_OUT_OF_MEMORY(error);
    gvn_status status = check(nvrtc, get(program, *data), error);
    if (status != GVN_OK)
        gvn_free(*data);
    return status;
}

static gvn_status report_log(const gvn_nvrtc *nvrtc, gvn_nvrtc_program program, unsigned result,
                             gvn_error *error) {
    char *log;
    size_t bytes;
    GVN_TRY(fetch(nvrtc, program, nvrtc->nvrtcGetProgramLogSize, nvrtc->nvrtcGetProgramLog, &log,
                  &bytes, error));
    gvn_error_set(error, GVN_ERROR_DEVICE, "%s: %s", nvrtc->nvrtcGetErrorString(result), log);
    gvn_free(log);
    return GVN_ERROR_DEVICE;
}

static gvn_status compile(const gvn_cuda_compiler *compiler, gvn_nvrtc_program program,
                          char **image, size_t *bytes, gvn_error *error) {
    const gvn_nvrtc *nvrtc = compiler->nvrtc;
    /* Warnings would push the errors out of the message. */
    const char *const options[] = {compiler->target, "--disable-warnings"};
    unsigned result = nvrtc->nvrtcCompileProgram(program, GVN_COUNT_OF(options), options);
    if (result != GVN_NVRTC_SUCCESS)
        return report_log(nvrtc, program, result, error);
    if (compiler->cubin)
        return fetch(nvrtc, program, nvrtc->nvrtcGetCUBINSize, nvrtc->nvrtcGetCUBIN, image, bytes,
                     error);
    return fetch(nvrtc, program, nvrtc->nvrtcGetPTXSize, nvrtc->nvrtcGetPTX, image, bytes, error);
}

gvn_status gvn_cuda_compile(const gvn_cuda_compiler *compiler, const char *source, char **image,
                            size_t *bytes, gvn_error *error) {
    const gvn_nvrtc *nvrtc = compiler->nvrtc;
    gvn_nvrtc_program program;
    GVN_TRY(check(nvrtc, nvrtc->nvrtcCreateProgram(&program, source, "gravane.cu", 0, NULL, NULL),
                  error));
    gvn_status status = compile(compiler, program, image, bytes, error);
    nvrtc->nvrtcDestroyProgram(&program);
    return status;
}
