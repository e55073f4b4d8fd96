/* The disk cache of compiled kernels. It is never needed: whatever goes wrong is only a miss. */
#ifndef GRAVANE_BACKENDS_CACHE_H
#define GRAVANE_BACKENDS_CACHE_H

#include <stddef.h>

/* All that a binary depends on. */
typedef struct gvn_cache_key {
    const char *compiler; /* The device, its driver, the compiler and its options. */
    const char *source;
} gvn_cache_key;

/* The binary that was stored under `key`, for gvn_free, or NULL. */
void *gvn_cache_load(gvn_cache_key key, size_t *bytes);

void gvn_cache_store(gvn_cache_key key, const void *binary, size_t bytes);

#endif
