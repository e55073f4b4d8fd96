#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* From this size glibc maps each block anew, and so each of its pages faults in each call. */
#define NEVER_REUSED ((size_t)32 << 20)

struct gvn_arena_block {
    struct gvn_arena_block *next;
};

void *gvn_allocate(size_t count, size_t size) {
    size_t bytes = gvn_size_multiply(count, size);
    return bytes > PTRDIFF_MAX ? NULL : calloc(GVN_MAX(bytes, 1), 1);
}

void gvn_prefer_large_pages(void *memory, size_t bytes) {
#ifdef MADV_HUGEPAGE
    const size_t large = 1 << 21;
    if (!memory || bytes < (-(uintptr_t)memory & (large - 1)) + large)
        return;
    /* Advice on only a part would split the mapping, which realloc would then have to copy. */
    const size_t before = (uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)memory - before, before + bytes, MADV_HUGEPAGE);
#endif
}

void gvn_free(void *memory) {
    free(memory);
}

bool gvn_reserve(void *pointer, size_t *capacity, size_t count, size_t size) {
    if (count <= *capacity)
        return true;
    size_t larger = GVN_MAX(count, gvn_size_add(*capacity, *capacity / 2 + 8));
    size_t bytes = gvn_size_multiply(larger, size);
    void *array;
    memcpy(&array, pointer, sizeof array);
    array = bytes > PTRDIFF_MAX ? NULL : realloc(array, GVN_MAX(bytes, 1));
    if (!array)
        return false;
    memcpy(pointer, &array, sizeof array);
    *capacity = larger;
    return true;
}

void *gvn_arena_allocate(gvn_arena *arena, size_t count, size_t size) {
    size_t header = sizeof(struct gvn_arena_block) + GVN_ALIGNMENT - 1;
    struct gvn_arena_block *block =
        gvn_allocate(gvn_size_add(gvn_size_multiply(count, size), header), 1);
    if (!block)
        return NULL;
    if (count * size >= NEVER_REUSED)
        gvn_prefer_large_pages(block, count * size);
    block->next = arena->blocks;
    arena->blocks = block;
    char *start = (char *)(block + 1);
    return start + (-(uintptr_t)start & (GVN_ALIGNMENT - 1));
}

void gvn_arena_release(gvn_arena *arena) {
    while (arena->blocks) {
        struct gvn_arena_block *block = arena->blocks;
        arena->blocks = block->next;
        gvn_free(block);
    }
}
