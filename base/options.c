#include "base/options.h"

#include "base/error.h"
#include "base/memory.h"

#include <string.h>

static size_t size_of(const void *options) {
    return *(const size_t *)options;
}

static void copy_fields(void *target, const void *source, size_t size) {
    memcpy((size_t *)target + 1, (const size_t *)source + 1, size - sizeof(size_t));
}

gvn_status gvn_options_read(void *ours, const void *theirs, gvn_error *error) {
    if (!theirs)
        return GVN_OK;
    if (size_of(theirs) <= sizeof(size_t) || size_of(theirs) > size_of(ours))
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "the options have a size of %zu bytes, and this library's have %zu: they "
                        "were not initialised, or belong to a newer version",
                        size_of(theirs), size_of(ours));
    copy_fields(ours, theirs, size_of(theirs));
    return GVN_OK;
}

void gvn_options_write(void *theirs, size_t size, const void *ours) {
    if (size < sizeof(size_t))
        return;
    *(size_t *)theirs = size;
    copy_fields(theirs, ours, GVN_MIN(size, size_of(ours)));
}
