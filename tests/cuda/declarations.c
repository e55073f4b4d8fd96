/* Compares backends/cuda/declarations.h with the toolkit, whose library folder is the argument. */
#include "tests/support/support.h"

#include "backends/cuda/declarations.h"

#include <cublas_v2.h>
#include <cuda.h>
#include <nvrtc.h>

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#define ALL_FUNCTIONS(X) GVN_CUDA_FUNCTIONS(X) GVN_NVRTC_FUNCTIONS(X) GVN_CUBLAS_FUNCTIONS(X)
#define TEXT(expanded) #expanded

static const char *folder;

static void constants_have_the_toolkits_values(void **state) {
#define X(name, value) assert_int_equal((uintptr_t)(name), value);
    GVN_CUDA_CONSTANTS(X)
#undef X
}

static void check_function(const char *ours, const char *theirs, bool same_type) {
    if (!same_type)
        TEST_FAIL("%s has another type in the toolkit", ours);
    if (strcmp(ours, theirs) != 0)
        TEST_FAIL("%s is %s in the toolkit", ours, theirs);
}

static void functions_have_the_toolkits_types_and_symbols(void **state) {
#define X(result, name, suffix, parameters)                                                        \
    check_function(#name #suffix, TEXT(name),                                                      \
                   __builtin_types_compatible_p(__typeof__(name), result parameters));
    ALL_FUNCTIONS(X)
#undef X
}

/* The toolkit's stub has the symbols of the real driver. */
static void the_driver_exports_every_symbol(void **state) {
    char path[4096];
    snprintf(path, sizeof path, "%s/stubs/libcuda.so", folder);
    void *stub = dlopen(path, RTLD_LAZY);
    if (!stub)
        skip();
#define X(result, name, suffix, parameters) assert_non_null(dlsym(stub, #name #suffix));
    GVN_CUDA_FUNCTIONS(X)
#undef X
}

int main(int count, char **arguments) {
    folder = count > 1 ? arguments[1] : ".";
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constants_have_the_toolkits_values),
        cmocka_unit_test(functions_have_the_toolkits_types_and_symbols),
        cmocka_unit_test(the_driver_exports_every_symbol),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
