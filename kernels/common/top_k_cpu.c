#include "base/memory.h"
#include "kernels/common/top_k.h"
#include "kernels/dialect/vector.h"

#define BLOCK 64
#define WORD 32
#define FEW_VALUES                                                                                 \
    (32 * GVN_LANES / 4) /* For each that is wanted: counting them many times then beats a heap.   \
                          */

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

static void select_by_heap(const any_bits *bits, int32_t length, int32_t k, uint64_t *keys) {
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

/* A signed number that orders as the value does. */
static int32_t level_of(uint32_t bits) {
    return (int32_t)((uint32_t)(gvn_top_key(bits, 0) >> 32) ^ 0x80000000U);
}

/* Only the values of the level's own sign need to be in order, which saves most of level_of. */
static int32_t count_above(const any_bits *bits, int32_t length, int32_t level) {
    const uint32_t flip = level < 0 ? INT32_MAX : 0;
    int32_t count = 0;
    for (int32_t at = 0; at < length; at++)
        count += (int32_t)(bits[at] ^ flip) > level;
    return count;
}

/* A level with at most k values above it, which `*above` counts, and at least k with its own. */
static int32_t find_level(const any_bits *bits, int32_t length, int32_t k, int32_t *above) {
    int32_t low = INT32_MAX, high = INT32_MIN;
    for (int32_t at = 0; at < length; at++) {
        low = GVN_MIN(low, level_of(bits[at]));
        high = GVN_MAX(high, level_of(bits[at]));
    }
    for (*above = 0; low < high && *above < k;) {
        const int32_t middle = (int32_t)(low + ((int64_t)high - low) / 2);
        const int32_t count = count_above(bits, length, middle);
        if (count > k) {
            low = middle + 1;
        } else {
            high = middle;
            *above = count;
        }
    }
    return high;
}

/* A bit for each of some values that reaches the level. For a whole word, this is vector code. */
GVN_INLINE uint32_t mark_reaching(const any_bits *bits, int count, int32_t level) {
    uint32_t marks = 0;
#pragma omp simd reduction(| : marks)
    for (int at = 0; at < count; at++)
        marks |= (uint32_t)(level_of(bits[at]) >= level) << at;
    return marks;
}

static void select_by_counting(const any_bits *bits, int32_t length, int32_t k, uint64_t *keys) {
    int32_t above, count = 0, least = 0;
    const int32_t level = find_level(bits, length, k, &above);
    int32_t ties = k - above;
    for (int64_t first = 0; count < k; first += WORD) {
        const int32_t wanted = level + (ties <= 0 && level < INT32_MAX);
        uint32_t marks = first + WORD <= length
                             ? mark_reaching(bits + first, WORD, wanted)
                             : mark_reaching(bits + first, (int)(length - first), wanted);
        for (; marks && count < k; marks &= marks - 1) {
            const int32_t index = (int32_t)first + __builtin_ctz(marks);
            const bool tied = level_of(bits[index]) == level;
            keys[count] = gvn_top_key(bits[index], index);
            ties -= tied;
            count += !tied | (ties >= 0);
        }
    }
    uint64_t lowest = keys[0];
    for (int32_t at = 1; at < k; at++) {
        least = keys[at] < lowest ? at : least;
        lowest = GVN_MIN(lowest, keys[at]);
    }
    keys[least] = keys[0];
    keys[0] = lowest;
}

void GVN_VARIANT_OF(gvn_top_k)(const void *values, int32_t length, int32_t k, uint64_t *keys) {
    (length / FEW_VALUES < k ? select_by_counting : select_by_heap)(values, length, k, keys);
}
