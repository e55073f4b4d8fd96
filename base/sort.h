/* Sorting on the host, by keys that carry a 32-bit payload. */
#ifndef GRAVANE_BASE_SORT_H
#define GRAVANE_BASE_SORT_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Keys sort by rank, and then by payload, which makes a sort of positions stable. */
static inline uint64_t gvn_key(uint32_t rank, int32_t payload) {
    return (uint64_t)rank << 32 | (uint32_t)payload;
}

static inline int32_t gvn_key_payload(uint64_t key) {
    return (int32_t)(uint32_t)key;
}

/* A rank that orders as the float with these bits does. */
static inline uint32_t gvn_float_rank(uint32_t bits) {
    return bits >> 31 ? ~bits : bits | 0x80000000U;
}

static inline int gvn_compare_keys(const void *first, const void *second) {
    uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

static inline void gvn_sort_keys(uint64_t *keys, int64_t count) {
    qsort(keys, (size_t)count, sizeof *keys, gvn_compare_keys);
}

#endif
