#include "src/graph_kernel/draft.h"

#include <string.h>

static size_t table_size(int32_t rows) {
    size_t size = 4;
    while (size < 2 * (size_t)rows)
        size *= 2;
    return size;
}

bool gvn_numbering_create(gvn_numbering *numbering, int32_t most_rows, gvn_arena *arena) {
    return GVN_NEW(arena, numbering->table, table_size(most_rows)) &&
           GVN_NEW(arena, numbering->numbers, most_rows) &&
           GVN_NEW(arena, numbering->firsts, most_rows);
}

static uint64_t hash_row(const char *row, size_t bytes) {
    uint64_t hash = 0;
    for (size_t offset = 0; offset < bytes; offset += sizeof(uint32_t)) {
        uint32_t word;
        memcpy(&word, row + offset, sizeof word);
        hash = gvn_mix(hash + word);
    }
    return hash;
}

void gvn_number_rows(gvn_numbering *numbering, const void *rows, int32_t row_count, int words) {
    const char *bytes = rows;
    const size_t size = (size_t)words * sizeof(uint32_t), mask = table_size(row_count) - 1;
    int32_t *table = numbering->table; /* Rows, or -1. */
    memset(table, -1, (mask + 1) * sizeof *table);
    numbering->count = 0;
    for (int32_t row = 0; row < row_count; row++) {
        const char *own = bytes + (size_t)row * size;
        size_t slot = hash_row(own, size) & mask;
        while (table[slot] >= 0 && memcmp(bytes + (size_t)table[slot] * size, own, size) != 0)
            slot = (slot + 1) & mask;
        if (table[slot] < 0) {
            table[slot] = numbering->firsts[numbering->count] = row;
            numbering->numbers[row] = numbering->count++;
        } else {
            numbering->numbers[row] = numbering->numbers[table[slot]];
        }
    }
}
