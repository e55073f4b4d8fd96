#include "base/dense_memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    LARGE_PAGE = 1 << 21,
    FIRST_LARGE_ROOM = 1 << 24, /* Growth may move an array off its alignment, so it is rare. */
};

void *gvn_allocate_dense(size_t count, size_t size, gvn_lifetime lifetime) {
    size_t bytes = gvn_size_multiply(count, size);
    if (bytes < (size_t)lifetime)
        return malloc(GVN_MAX(bytes, 1));
    if (bytes % LARGE_PAGE >= (size_t)lifetime)
        bytes = gvn_size_add(bytes, -bytes % LARGE_PAGE);
    void *memory;
    if (bytes > PTRDIFF_MAX || posix_memalign(&memory, LARGE_PAGE, bytes) != 0)
        return NULL;
    gvn_prefer_large_pages(memory, bytes);
    return memory;
}

bool gvn_grow_dense(void *pointer, size_t *capacity, size_t count, size_t size,
                    gvn_lifetime lifetime) {
    const size_t bytes = gvn_size_multiply(count, size), held = *capacity * size;
    void *array;
    if (bytes < (size_t)lifetime)
        return gvn_reserve(pointer, capacity, count, size);
    if (held >= FIRST_LARGE_ROOM / 2) {
        if (!gvn_reserve(pointer, capacity, count, size))
            return false;
        memcpy(&array, pointer, sizeof array);
        gvn_prefer_large_pages(array, *capacity * size);
        return true;
    }
    const size_t room = GVN_MAX(count, FIRST_LARGE_ROOM / size);
    void *larger = gvn_allocate_dense(room, size, lifetime);
    if (!larger)
        return false;
    memcpy(&array, pointer, sizeof array);
    if (held > 0)
        memcpy(larger, array, held);
    gvn_free(array);
    memcpy(pointer, &larger, sizeof larger);
    *capacity = room;
    return true;
}
