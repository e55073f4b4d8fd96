#include "src/io/names.h"

#include "base/dense_memory.h"
#include "base/error.h"
#include "src/io/number_text.h"

#include <string.h>

/* Only the pages that are used take memory. The fuzzers have fewer, so that the table grows. */
#ifndef FIRST_DIRECT_KEYS
#define FIRST_DIRECT_KEYS (1 << 21)
#endif

enum {
    FIRST_SLOT_BITS = 8,
    DIRECT_KEYS_A_VERTEX = 4,
};

gvn_status gvn_names_open(gvn_names *names, const gvn_span prefixes[2], gvn_error *error) {
    *names = (gvn_names){
        .two_sided = prefixes != NULL,
        .ordinals = gvn_allocate(FIRST_DIRECT_KEYS, sizeof(int32_t)),
        .direct_keys = FIRST_DIRECT_KEYS,
        .slots = gvn_allocate(1 << FIRST_SLOT_BITS, sizeof(gvn_name_slot)),
        .slot_bits = FIRST_SLOT_BITS,
        .ids.offsets = gvn_allocate(1, sizeof(int64_t)),
    };
    for (int side = 0; side < 2; side++)
        names->prefixes[side] = prefixes ? prefixes[side] : gvn_span_of("");
    return names->ordinals && names->slots && names->ids.offsets ? GVN_OK
                                                                 : GVN_OUT_OF_MEMORY(error);
}

void gvn_names_close(gvn_names *names) {
    gvn_free(names->ordinals);
    gvn_free(names->slots);
    gvn_free(names->ids.offsets);
    gvn_free(names->ids.text);
    *names = (gvn_names){0};
}

static bool has_text(const gvn_names *names, int32_t vertex, const gvn_name *name) {
    const int64_t *offsets = names->ids.offsets + vertex;
    int64_t start = offsets[0] + (int64_t)gvn_span_length(names->prefixes[name->key & 1]);
    size_t length = gvn_span_length(name->text);
    return offsets[1] - 1 - start == (int64_t)length &&
           memcmp(names->ids.text + start, name->text.begin, length) == 0;
}

static size_t next_slot(const gvn_names *names, size_t slot) {
    return (slot + 1) & (((size_t)1 << names->slot_bits) - 1);
}

void gvn_names_prefetch_texts(const gvn_names *names, const gvn_name *wanted, int64_t count) {
    for (const gvn_name *name = wanted; name < wanted + count; name++) {
        if (name->key < GVN_LONG_NAME_KEYS)
            continue;
        const int32_t ordinal = names->slots[gvn_names_home(names, name->key)].ordinal;
        if (ordinal)
            __builtin_prefetch(names->ids.text + names->ids.offsets[ordinal - 1]);
    }
}

int32_t gvn_names_find_hashed(const gvn_names *names, const gvn_name *name) {
    const uint32_t head = gvn_name_head(name->text);
    for (size_t at = gvn_names_home(names, name->key);; at = next_slot(names, at)) {
        const gvn_name_slot slot = names->slots[at];
        if (!slot.ordinal ||
            (slot.key == name->key && slot.head == head &&
             (slot.key < GVN_LONG_NAME_KEYS || has_text(names, slot.ordinal - 1, name))))
            return slot.ordinal - 1;
    }
}

static void enter(gvn_names *names, gvn_name_slot entry) {
    if (entry.key < names->direct_keys) {
        names->ordinals[entry.key] = entry.ordinal;
        names->direct_end = GVN_MAX(names->direct_end, entry.key + 1);
        return;
    }
    size_t at = gvn_names_home(names, entry.key);
    while (names->slots[at].ordinal)
        at = next_slot(names, at);
    names->slots[at] = entry;
    names->hashed++;
}

static bool widen_direct_keys(gvn_names *names) {
    int32_t *ordinals = gvn_allocate((size_t)names->direct_keys, 2 * sizeof(int32_t));
    if (!ordinals)
        return false;
    for (uint64_t key = 0; key < names->direct_keys; key++)
        if (names->ordinals[key])
            ordinals[key] = names->ordinals[key];
    gvn_free(names->ordinals);
    names->ordinals = ordinals;
    names->direct_keys *= 2;
    return true;
}

/* Keeps the slots at most half full, and moves numbers out of them as the graph grows. */
static bool make_room(gvn_names *names) {
    size_t old_count = (size_t)1 << names->slot_bits;
    bool crowded = 2 * (size_t)names->hashed >= old_count;
    bool narrow = (uint64_t)names->count * DIRECT_KEYS_A_VERTEX > names->direct_keys;
    if (!crowded && !narrow)
        return true;
    gvn_name_slot *old = names->slots;
    gvn_name_slot *slots = gvn_allocate_dense(old_count << crowded, sizeof *slots, GVN_BRIEF);
    if (!slots || (narrow && !widen_direct_keys(names))) {
        gvn_free(slots);
        return false;
    }
    memset(slots, 0, (old_count << crowded) * sizeof *slots);
    names->slots = slots;
    names->slot_bits += crowded;
    names->hashed = 0;
    for (size_t at = 0; at < old_count; at++)
        if (old[at].ordinal)
            enter(names, old[at]);
    gvn_free(old);
    return true;
}

static char *append(char *target, gvn_span text) {
    memcpy(target, text.begin, gvn_span_length(text));
    return target + gvn_span_length(text);
}

gvn_status gvn_names_add(gvn_names *names, const gvn_name *name, int32_t *vertex,
                         gvn_error *error) {
    *vertex = gvn_names_find(names, name);
    if (*vertex >= 0)
        return GVN_OK;
    if (names->count == INT32_MAX)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "the graph has more than %d vertices", INT32_MAX);
    gvn_ids *ids = &names->ids;
    gvn_span prefix = names->prefixes[name->key & 1];
    size_t start = (size_t)ids->offsets[names->count];
    size_t end = start + gvn_span_length(prefix) + gvn_span_length(name->text) + 1;
    if (!make_room(names) ||
        !gvn_reserve_dense(&ids->text, &names->text_capacity, end, 1, GVN_KEPT) ||
        !gvn_reserve_dense(&ids->offsets, &names->offset_capacity, (size_t)names->count + 2,
                           sizeof(int64_t), GVN_KEPT))
        return GVN_OUT_OF_MEMORY(error);
    *append(append(ids->text + start, prefix), name->text) = '\0';
    *vertex = names->count++;
    ids->offsets[names->count] = (int64_t)end;
    enter(names, (gvn_name_slot){name->key, names->count, gvn_name_head(name->text)});
    return GVN_OK;
}

gvn_status gvn_ids_number(gvn_ids *ids, int64_t rows, int64_t columns, gvn_error *error) {
    size_t count = (size_t)(rows + columns);
    ids->offsets = gvn_allocate(count + 1, sizeof(int64_t));
    ids->text = gvn_allocate(count, sizeof "column:2147483647");
    if (!ids->offsets || !ids->text)
        return GVN_OUT_OF_MEMORY(error);
    char *at = ids->text;
    for (int64_t vertex = 0; vertex < rows + columns; vertex++) {
        if (columns)
            at = append(at, gvn_span_of(vertex < rows ? "row:" : "column:"));
        at = gvn_integer_write(at, vertex + 1 - (vertex < rows ? 0 : rows)) + 1;
        ids->offsets[vertex + 1] = at - ids->text;
    }
    return GVN_OK;
}
