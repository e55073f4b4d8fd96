/* An allocator that can fail, and knows what is live, over glibc's or a sanitizer's. */
#include "tests/faults/injector.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

#define DECLARE(result, name, parameters)                                                          \
    result __libc_##name parameters;                                                               \
    __attribute__((weak)) result __interceptor_##name parameters

DECLARE(void *, malloc, (size_t));
DECLARE(void *, calloc, (size_t, size_t));
DECLARE(void *, realloc, (void *, size_t));
DECLARE(void *, memalign, (size_t, size_t));
DECLARE(void, free, (void *));

#define REAL(name) (__interceptor_##name ? __interceptor_##name : __libc_##name)
#define CALLER __builtin_return_address(0)

enum {
    BUCKETS = 4099
};

typedef struct block {
    void *memory;
    size_t bytes;
    struct block *next;
} block;

static block *buckets[BUCKETS];
static size_t live_blocks, live_bytes;
static atomic_flag busy = ATOMIC_FLAG_INIT;

static block **lock_bucket(const void *memory) {
    while (atomic_flag_test_and_set(&busy))
        continue;
    return &buckets[(uintptr_t)memory / 16 % BUCKETS];
}

static void *remember(void *memory, size_t bytes, bool heeded) {
    block *entry = memory && heeded && fault_pauses == 0 ? REAL(malloc)(sizeof *entry) : NULL;
    if (entry) {
        block **bucket = lock_bucket(memory);
        *entry = (block){memory, bytes, *bucket};
        *bucket = entry;
        live_blocks++;
        live_bytes += bytes;
        atomic_flag_clear(&busy);
    }
    return memory;
}

static void forget(void *memory) {
    block **link = lock_bucket(memory);
    while (*link && (*link)->memory != memory)
        link = &(*link)->next;
    block *entry = *link;
    if (entry) {
        *link = entry->next;
        live_blocks--;
        live_bytes -= entry->bytes;
    }
    atomic_flag_clear(&busy);
    if (entry) {
        device_check_release(memory, entry->bytes);
        REAL(free)(entry);
    }
}

static bool fails(bool heeded) {
    if (!heeded || !fault_strikes(FAULT_HOST_MEMORY))
        return false;
    errno = ENOMEM;
    return true;
}

void *malloc(size_t bytes) {
    const bool heeded = fault_heeds(CALLER);
    return fails(heeded) ? NULL : remember(REAL(malloc)(bytes), bytes, heeded);
}

void *calloc(size_t count, size_t size) {
    const bool heeded = fault_heeds(CALLER);
    return fails(heeded) ? NULL : remember(REAL(calloc)(count, size), count * size, heeded);
}

void *realloc(void *memory, size_t bytes) {
    const bool heeded = fault_heeds(CALLER);
    if (fails(heeded))
        return NULL;
    forget(memory);
    return remember(REAL(realloc)(memory, bytes), bytes, heeded);
}

int posix_memalign(void **memory, size_t alignment, size_t bytes) {
    const bool heeded = fault_heeds(CALLER);
    *memory = fails(heeded) ? NULL : remember(REAL(memalign)(alignment, bytes), bytes, heeded);
    return *memory ? 0 : ENOMEM;
}

void free(void *memory) {
    if (!memory)
        return;
    forget(memory);
    REAL(free)(memory);
}

void heap_count(holdings *held) {
    held->blocks = live_blocks;
    held->bytes = live_bytes;
}
