/* Numbers the names of vertices in order of first appearance. */
#ifndef GRAVANE_SRC_IO_NAMES_H
#define GRAVANE_SRC_IO_NAMES_H

#include "base/graph.h"
#include "base/mix.h"
#include "base/number.h"
#include "src/io/tokens.h"

/*
 * A plain number of up to so many digits is its own key. A short text is told from all others by
 * its key and its head, which its slot holds. A long one is hashed, and compared with the ids.
 */
#define GVN_NAME_DIGITS 18
#define GVN_SHORT_NAME_BYTES 11
#define GVN_SHORT_NAME_KEYS (UINT64_C(2) << 62)
#define GVN_LONG_NAME_KEYS (UINT64_C(3) << 62)

typedef struct gvn_name {
    uint64_t key;
    gvn_span text;
} gvn_name;

typedef struct gvn_name_slot {
    uint64_t key;
    int32_t ordinal; /* The vertex plus 1, so that zeroed memory is empty. */
    uint32_t head;   /* See gvn_name_head. */
} gvn_name_slot;

/* Threads may look names up while none is adding. */
typedef struct gvn_names {
    bool two_sided;       /* The lowest bit of a key is then the side. */
    gvn_span prefixes[2]; /* What the ids of each side start with. */
    int32_t count;
    gvn_ids ids;
    size_t offset_capacity, text_capacity;
    int32_t *ordinals; /* For the keys under `direct_keys`, which grows with `count`. */
    uint64_t direct_keys;
    uint64_t direct_end;  /* Past the highest of those so far. */
    gvn_name_slot *slots; /* For all others, with linear probing. */
    int slot_bits;
    int64_t hashed;
} gvn_names;

/* `prefixes`, which must outlive the names, keep two sides apart; NULL for one side. */
gvn_status gvn_names_open(gvn_names *names, const gvn_span prefixes[2], gvn_error *error);
void gvn_names_close(gvn_names *names);

/* For text that is known to be a plain number: digits, with no 0 before them. */
static inline gvn_name gvn_name_of_number(const gvn_names *names, gvn_span text, uint64_t number,
                                          int side) {
    return (gvn_name){names->two_sided ? 2 * number + (uint64_t)side : number, text};
}

/* The first 4 bytes of a text that has more than the 7 that fit in a key. */
static inline uint32_t gvn_name_head(gvn_span text) {
    uint32_t head = 0;
    if (gvn_span_length(text) > 7)
        memcpy(&head, text.begin, sizeof head);
    return head;
}

/* The last 7 bytes and the length, in 60 bits. The head is stirred in to spread the slots. */
static inline uint64_t gvn_pack_short_text(gvn_span text) {
    const size_t length = gvn_span_length(text);
    uint64_t word = 0;
    if (length > 7) {
        memcpy(&word, text.end - sizeof word, sizeof word);
        word = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? word << 8 : word;
        return (word ^ gvn_mix(gvn_name_head(text))) >> 8 << 4 | length;
    }
    for (; text.begin < text.end; text.begin++)
        word = word << 8 | (unsigned char)*text.begin;
    return word << 4 | length;
}

static inline uint64_t gvn_hash_long_text(gvn_span text) {
    uint64_t hash = gvn_span_length(text) << 56, word;
    for (; gvn_span_length(text) > sizeof word; text.begin += sizeof word) {
        memcpy(&word, text.begin, sizeof word);
        hash = gvn_mix(hash ^ word);
    }
    /* The last word may overlap the one before. */
    memcpy(&word, text.end - sizeof word, sizeof word);
    return gvn_mix(hash ^ word);
}

static inline gvn_name gvn_name_of(const gvn_names *names, gvn_span text, int side) {
    size_t length = gvn_span_length(text);
    int64_t number;
    if (length > 0 && length <= GVN_NAME_DIGITS && *text.begin <= '9' &&
        (*text.begin > '0' || length == 1) &&
        gvn_integer_read(text.begin, text.end, &number) == text.end)
        return gvn_name_of_number(names, text, (uint64_t)number, side);
    const uint64_t key = length <= GVN_SHORT_NAME_BYTES
                             ? GVN_SHORT_NAME_KEYS | gvn_pack_short_text(text) << 1
                             : GVN_LONG_NAME_KEYS | gvn_hash_long_text(text) << 1;
    return (gvn_name){key | (uint64_t)(side & names->two_sided), text};
}

static inline size_t gvn_names_home(const gvn_names *names, uint64_t key) {
    return (size_t)((key ^ key >> 29) * 0x9E3779B97F4A7C15U >> (64 - names->slot_bits));
}

static inline void gvn_names_prefetch(const gvn_names *names, uint64_t key) {
    if (key < names->direct_keys)
        __builtin_prefetch(&names->ordinals[key]);
    else
        __builtin_prefetch(&names->slots[gvn_names_home(names, key)]);
}

/* The second step, once their slots have arrived: fetches the ids that they will be compared with.
 */
void gvn_names_prefetch_texts(const gvn_names *names, const gvn_name *wanted, int64_t count);

int32_t gvn_names_find_hashed(const gvn_names *names, const gvn_name *name);

/* The vertex, or -1. A fresh page of the ordinals would fault twice if it were read first. */
static inline int32_t gvn_names_find(const gvn_names *names, const gvn_name *name) {
    if (name->key < names->direct_end)
        return names->ordinals[name->key] - 1;
    return name->key < names->direct_keys ? -1 : gvn_names_find_hashed(names, name);
}

/* Finds a name, or else makes it the next vertex. */
gvn_status gvn_names_add(gvn_names *names, const gvn_name *name, int32_t *vertex, gvn_error *error);

/* Names `rows` vertices from 1. With `columns`, those are "row:1"..., and "column:1"... follow. */
gvn_status gvn_ids_number(gvn_ids *ids, int64_t rows, int64_t columns, gvn_error *error);

#endif
