/*
 * Compiles what the simulator runs for real GPUs too. Its devices have those GPUs' limits, so the
 * suites ask for the variants that a GPU would get, and no list of them is kept.
 */
#include "tests/simulator/private.h"

#include "base/error.h"
#include "base/memory.h"
#include "kernels/dialect/program.h"
#include "tests/simulator/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CLANG                                                                                      \
    SIMULATOR_CLANG, "-x", "cl", "-Xclang", "-finclude-default-header", "-O2", "-S", "-nogpulib"

typedef struct gpu {
    const char *name;
    int team_width;
    gvn_dialect dialect;
    const char *command[20];  /* Its first word is empty if that compiler is not installed. */
    const char *assembler[4]; /* Likewise. Only it reads the inline PTX. */
} gpu;

static const gpu gpus[] = {
    {"NVRTC sm_80", 32, GVN_DIALECT_CUDA, {SIMULATOR_NVRTC, "sm_80"}, {""}},
    {"NVRTC sm_90", 32, GVN_DIALECT_CUDA, {SIMULATOR_NVRTC, "sm_90"}, {""}},
    {"clang nvptx",
     32,
     GVN_DIALECT_OPENCL_PTX,
     {CLANG, "-cl-std=CL1.2", "--target=nvptx64-nvidia-cuda", "-march=sm_80", "-Xclang",
      "-target-feature", "-Xclang", "+ptx70"},
     {SIMULATOR_PTXAS, "--compile-only", "-arch=sm_80"}},
    {"clang amdgcn",
     64,
     GVN_DIALECT_OPENCL_SUBGROUPS,
     {CLANG, "-cl-std=CL2.0", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx90a"},
     {""}},
    {"clang with plain subgroups",
     64,
     GVN_DIALECT_OPENCL_SUBGROUPS,
     {CLANG, "-cl-std=CL2.0", "--target=spir64", "-emit-llvm", "-Xclang",
      "-cl-ext=-cl_intel_subgroups"},
     {""}},
};

static gvn_status store_for(const gpu *target, gvn_capabilities capabilities, const char *source,
                            simulator_file *file, gvn_error *error) {
    static const char define[] = "#define GROUP_SIZE ";
    const char *size = strstr(source, define), *body = strstr(source, GVN_END_OF_DIALECT);
    if (!size || !body)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "its text is not from gvn_kernel_build");
    gvn_text text = {0};
    capabilities.dialect = target->dialect;
    gvn_dialect_append(&text, &capabilities, (int)strtol(size + strlen(define), NULL, 10));
    gvn_text_append(&text, "%s", body);
    gvn_status status = simulator_store(&text, ".cl", file, error);
    gvn_text_release(&text);
    return status;
}

static gvn_status compile_for(const gpu *target, const gvn_capabilities *capabilities,
                              const char *source, gvn_error *error) {
    simulator_file input, output, object;
    GVN_TRY(store_for(target, *capabilities, source, &input, error));
    GVN_TRY(simulator_make(target->command, &input, ".out", &output, error));
    if (target->assembler[0][0] != '\0')
        GVN_TRY(simulator_make(target->assembler, &output, ".o", &object, error));
    char log[4096];
    simulator_read_log(&output, log, sizeof log);
    printf("%s compiled %s\n%s", target->name, strrchr(input.path, '/') + 1, log);
    return GVN_OK;
}

gvn_status simulator_cross_compile(const gvn_capabilities *capabilities, const char *source,
                                   gvn_error *error) {
    for (const gpu *target = gpus; target < gpus + GVN_COUNT_OF(gpus); target++) {
        if (target->team_width != capabilities->team_width)
            continue;
        if (target->command[0][0] == '\0')
            printf("Skipped: %s, which is not installed\n", target->name);
        else
            GVN_TRY(compile_for(target, capabilities, source, error));
    }
    return GVN_OK;
}
