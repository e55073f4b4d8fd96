/* The libFuzzer program. scripts/fuzz builds it, and names a target and the folder of the tests. */
#include "tests/fuzz/fuzz.h"

#include <dlfcn.h>
#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static const fuzz_target *target;

void fuzz_fail(const char *claim, const char *file, int line) {
    fprintf(stderr, "%s:%d: FALSE: %s (%s)\n", file, line, claim, fuzz_error.message);
    abort();
}

/* A text is read into a large buffer, whose spare room would hide a read beyond the text's end. */
int gzread(gzFile file, voidp buffer, unsigned room) {
    static int (*read)(gzFile, voidp, unsigned);
    if (!read)
        read = (int (*)(gzFile, voidp, unsigned))dlsym(RTLD_NEXT, "gzread");
    ASAN_UNPOISON_MEMORY_REGION(buffer, room);
    const int count = read(file, buffer, room);
    if (count >= 0)
        ASAN_POISON_MEMORY_REGION((char *)buffer + count, room - (unsigned)count);
    return count;
}

int LLVMFuzzerInitialize(int *count, char ***arguments) {
    const char *name = getenv("GRAVANE_FUZZ_TARGET");
    for (int index = 0; name && index < FUZZ_TARGETS; index++)
        if (strcmp(name, fuzz_targets[index].name) == 0)
            target = &fuzz_targets[index];
    REQUIRE(target);
    fuzz_start(getenv("GRAVANE_FUZZ_TESTS"));
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    fuzz_run(target, (fuzz_input){(const char *)bytes, size});
    return 0;
}
