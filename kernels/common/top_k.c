#include "kernels/common/top_k.h"

#include "kernels/common/launch.h"
#include "kernels/common/top_k.cl.h"

#define BLOCK 64

typedef uint32_t __attribute__((may_alias)) any_bits;

/* Puts a key at a place of a heap whose least key is first, or below it. */
static void sink(uint64_t *heap, int64_t count, int64_t place, uint64_t key) {
    for (int64_t child; (child = 2 * place + 1) < count; place = child) {
        child += heap[child + (child + 1 < count)] < heap[child];
        if (key < heap[child])
            break;
        heap[place] = heap[child];
    }
    heap[place] = key;
}

/* This becomes vector code, and most blocks go no further. */
static bool any_above(const any_bits *block, uint64_t key) {
    int found = 0;
    for (int at = 0; at < BLOCK; at++)
        found |= (uint32_t)(gvn_top_key(block[at], 0) >> 32) > (uint32_t)(key >> 32);
    return found;
}

void gvn_top_k(const void *values, int32_t length, int32_t k, uint64_t *keys) {
    const any_bits *bits = values;
    for (int32_t index = k; index-- > 0;)
        sink(keys, k, index, gvn_top_key(bits[index], index));
    for (int64_t first = k; first < length; first += BLOCK) {
        if (first + BLOCK <= length && !any_above(bits + first, keys[0]))
            continue;
        for (int64_t index = first; index < GVN_MIN(first + BLOCK, length); index++) {
            const uint64_t key = gvn_top_key(bits[index], (int32_t)index);
            if (key > keys[0])
                sink(keys, k, 0, key);
        }
    }
}

gvn_status gvn_top_k_launch(gvn_device *device, top_k_arguments shape, gvn_address values,
                            gvn_address keys, gvn_address floors, gvn_error *error) {
    const gvn_address addresses[] = {values, keys, floors};
    const int64_t group = GVN_MIN(device->capabilities.largest_group, GVN_LARGEST_GROUP);
    return gvn_launch_lanes(device, top_k_source, "top_k", shape.rows * group,
                            GVN_LAUNCH_WITH(addresses, shape), error);
}
