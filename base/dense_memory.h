/*
 * Memory for arrays that are filled from end to end. A new process spends as long on the faults of
 * small pages as on parsing what goes into them, so all but small arrays start on a large page.
 */
#ifndef GRAVANE_BASE_DENSE_MEMORY_H
#define GRAVANE_BASE_DENSE_MEMORY_H

#include "base/memory.h"

/* How long an array lives. The value is the fewest bytes for which it takes a whole large page. */
typedef enum gvn_lifetime {
    GVN_BRIEF = 1 << 18, /* So many bytes of small pages cost as much time as a large one. */
    GVN_KEPT = 3 << 19,  /* A program may hold thousands of these, so they must waste little. */
} gvn_lifetime;

/* Like gvn_allocate, but not zeroed. */
void *gvn_allocate_dense(size_t count, size_t size, gvn_lifetime lifetime);

bool gvn_grow_dense(void *pointer, size_t *capacity, size_t count, size_t size,
                    gvn_lifetime lifetime);

/* Like gvn_reserve. Only the pages of the room that are used take memory. */
static inline bool gvn_reserve_dense(void *pointer, size_t *capacity, size_t count, size_t size,
                                     gvn_lifetime lifetime) {
    return count <= *capacity || gvn_grow_dense(pointer, capacity, count, size, lifetime);
}

#endif
