/* Loading CUDA modules, through the disk cache, and launching their kernels. */
#include "backends/cuda/cuda.h"

#include "backends/cache.h"
#include "base/error.h"
#include "base/memory.h"

#include <stdio.h>
#include <string.h>

static bool load_cached(const gvn_cuda_state *state, gvn_cache_key key, gvn_cuda_module *module) {
    size_t bytes;
    void *image = gvn_cache_load(key, &bytes);
    bool loaded = image && GVN_CUDA_IN(state, NULL, cuModuleLoadData, module, image) == GVN_OK;
    gvn_free(image);
    return loaded;
}

static gvn_status load_compiled(const gvn_cuda_state *state, gvn_cache_key key,
                                gvn_cuda_module *module, gvn_error *error) {
    char *image;
    size_t bytes;
    GVN_TRY(gvn_cuda_compile(&state->compiler, key.source, &image, &bytes, error));
    gvn_status status = GVN_CUDA_IN(state, error, cuModuleLoadData, module, image);
    if (status == GVN_OK)
        gvn_cache_store(key, image, bytes);
    gvn_free(image);
    return status;
}

gvn_status gvn_cuda_build(void *opaque, const char *source, void **program, bool *cached,
                          gvn_error *error) {
    gvn_cuda_state *state = opaque;
    char compiler[128];
    snprintf(compiler, sizeof compiler, "CUDA %d\nNVRTC %d\n%s", state->card.driver_version,
             state->compiler.version, state->compiler.target);
    gvn_cache_key key = {compiler, source};
    gvn_cuda_module module = NULL;
    *cached = load_cached(state, key, &module);
    if (!*cached)
        GVN_TRY(load_compiled(state, key, &module, error));
    *program = module;
    return GVN_OK;
}

void gvn_cuda_unload(void *state, void *program) {
    (void)GVN_CUDA_IN(state, NULL, cuModuleUnload, program);
}

gvn_status gvn_cuda_kernel(void *state, void *program, const char *name, void **kernel,
                           gvn_error *error) {
    gvn_cuda_function function = NULL;
    GVN_TRY(GVN_CUDA_IN(state, error, cuModuleGetFunction, &function, program, name));
    *kernel = function;
    return GVN_OK;
}

/* Parameters go as one block with its size, so that a mismatch with the kernel's can be seen. */
gvn_status gvn_cuda_launch(void *opaque, void *kernel, const gvn_launch *launch, gvn_error *error) {
    gvn_cuda_state *state = opaque;
    GVN_TRY(gvn_cuda_check_capture(state, error));
    uint64_t block[(size_t)2 * GVN_MAX_ADDRESSES + GVN_MAX_ARGUMENT_BYTES / sizeof(uint64_t)];
    size_t words = 0;
    for (int i = 0; i < launch->address_count; i++) {
        gvn_address address = launch->addresses[i];
        block[words++] = address.memory ? (uintptr_t)address.memory->handle : 0;
        block[words++] = address.offset;
    }
    if (launch->argument_bytes > 0)
        memcpy(block + words, launch->arguments, launch->argument_bytes);
    size_t bytes = words * sizeof *block + launch->argument_bytes;
    /* NOLINTBEGIN(performance-no-int-to-ptr) */
    void *extra[] = {(void *)GVN_CU_LAUNCH_PARAM_BUFFER_POINTER, block,
                     (void *)GVN_CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes, NULL};
    /* NOLINTEND(performance-no-int-to-ptr) */
    return GVN_CUDA_IN(state, error, cuLaunchKernel, kernel, (unsigned)launch->groups, 1, 1,
                       (unsigned)launch->group_size, 1, 1, 0, state->queues[GVN_QUEUE_COMPUTE],
                       NULL, bytes > 0 ? extra : NULL);
}
