/*
 * Memory for arrays that are filled from end to end. A new process spends as long on the faults of
 * small pages as on parsing what goes into them, so all but small arrays start on a large page.
 */
#ifndef GRAVANE_BASE_DENSE_MEMORY_H
#define GRAVANE_BASE_DENSE_MEMORY_H

#include "base/memory.h"

/* Like gvn_allocate, but not zeroed. */
void *gvn_allocate_dense(size_t count, size_t size);

bool gvn_grow_dense(void *pointer, size_t *capacity, size_t count, size_t size);

/* Like gvn_reserve. Only the part of the room that is used takes memory. */
static inline bool gvn_reserve_dense(void *pointer, size_t *capacity, size_t count, size_t size) {
    return count <= *capacity || gvn_grow_dense(pointer, capacity, count, size);
}

#endif
