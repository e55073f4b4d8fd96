#include "src/graph/csr.h"

#include "base/dense_memory.h"
#include "base/error.h"
#include "base/mix.h"
#include "base/threads.h"

#include <math.h>
#include <string.h>

#define LOOKAHEAD 24 /* So many edges cover the wait for a line from memory. */

int gvn_csr_threads(const gvn_csr *rows, int threads) {
    const int useful = (int)GVN_MIN(threads, 1 + gvn_csr_entries(rows) / GVN_SMALLEST_PART);
    gvn_threads_start(useful);
    return useful;
}

gvn_status gvn_edge_list_reserve(gvn_edge_list *list, int64_t count, gvn_error *error) {
    const size_t wanted = (size_t)count;
    if (!gvn_reserve_dense(&list->sources, &list->capacities[0], wanted, sizeof(int32_t),
                           GVN_BRIEF) ||
        !gvn_reserve_dense(&list->targets, &list->capacities[1], wanted, sizeof(int32_t),
                           GVN_BRIEF) ||
        (list->weighted && !gvn_reserve_dense(&list->weights, &list->capacities[2], wanted,
                                              sizeof(float), GVN_BRIEF)))
        return GVN_OUT_OF_MEMORY(error);
    return GVN_OK;
}

gvn_status gvn_edge_list_mirror(gvn_edge_list *list, gvn_error *error) {
    int64_t listed = list->count;
    GVN_TRY(gvn_edge_list_reserve(list, 2 * listed, error));
    for (int64_t edge = 0; edge < listed; edge++) {
        list->sources[list->count] = list->targets[edge];
        list->targets[list->count] = list->sources[edge];
        if (list->weighted)
            list->weights[list->count] = list->weights[edge];
        list->count += list->sources[edge] != list->targets[edge];
    }
    return GVN_OK;
}

void gvn_edge_list_release(gvn_edge_list *list) {
    gvn_free(list->sources);
    gvn_free(list->targets);
    gvn_free(list->weights);
    *list = (gvn_edge_list){0};
}

void gvn_csr_release(gvn_csr *rows) {
    gvn_free(rows->offsets);
    gvn_free(rows->neighbours);
    gvn_free(rows->weights);
    *rows = (gvn_csr){0};
}

static gvn_status allocate_entries(gvn_csr *rows, int64_t count, bool weighted, gvn_error *error) {
    rows->neighbours = gvn_allocate_dense((size_t)count, sizeof(int32_t), GVN_KEPT);
    rows->weights = weighted ? gvn_allocate_dense((size_t)count, sizeof(float), GVN_KEPT) : NULL;
    return rows->neighbours && (rows->weights || !weighted) ? GVN_OK : GVN_OUT_OF_MEMORY(error);
}

/* Where a sort puts the edge from `source` to `target`. The last two leave out self loops. */
typedef enum placement {
    AS_LISTED,
    REVERSED,
    MIRRORED, /* Reversed, and each row has room after these for the entries that it has now. */
    FOLDED,   /* In the row of its higher end. */
} placement;

/* A stable counting sort of entries into rows. Each part of the entries has a cursor in each row.
 */
typedef struct sorting {
    placement place;
    int64_t count;
    gvn_csr from;
    const int32_t *keys; /* The sources of a list, which has no offsets; otherwise the targets. */
    int parts;
    int64_t *cursors;
} sorting;

static int64_t part_start(const sorting *sort, int part) {
    return sort->count / sort->parts * part + GVN_MIN(part, sort->count % sort->parts);
}

static void place_cursors(const sorting *sort, int64_t *offsets) {
    const int32_t vertex_count = sort->from.vertex_count;
    int64_t place = offsets[0] = 0;
    for (int32_t vertex = 0; vertex < vertex_count; vertex++) {
        for (int64_t part = 0; part < sort->parts; part++) {
            int64_t *cursor = &sort->cursors[part * vertex_count + vertex], count = *cursor;
            *cursor = place;
            place += count;
        }
        place += sort->place == MIRRORED ? gvn_csr_degree(&sort->from, vertex) : 0;
        offsets[vertex + 1] = place;
    }
}

/* Moves a part's entries to `rows`, or with NULL only counts them. */
static inline __attribute__((always_inline)) void visit_part(sorting sort, placement place,
                                                             int part, const gvn_csr *rows) {
    int64_t *cursors = sort.cursors + (int64_t)part * sort.from.vertex_count;
    const int64_t begin = part_start(&sort, part), end = part_start(&sort, part + 1);
    const bool needs_row = place > REVERSED || (rows && place == REVERSED);
    int32_t row = needs_row ? gvn_csr_row_of(&sort.from, begin) : 0;
    for (int64_t entry = begin; entry < end; entry++) {
        if (entry + 2 * LOOKAHEAD < end) {
            __builtin_prefetch(&cursors[sort.keys[entry + 2 * LOOKAHEAD]], 1);
            if (rows)
                __builtin_prefetch(&rows->neighbours[cursors[sort.keys[entry + LOOKAHEAD]]], 1);
        }
        while (needs_row && sort.from.offsets[row + 1] <= entry)
            row++;
        const int32_t key = sort.keys[entry];
        if (place > REVERSED && key == row)
            continue;
        const int64_t at = cursors[place == FOLDED ? GVN_MAX(key, row) : key]++;
        if (!rows)
            continue;
        rows->neighbours[at] = place == AS_LISTED ? sort.from.neighbours[entry]
                               : place == FOLDED  ? GVN_MIN(key, row)
                                                  : row;
        if (rows->weights)
            rows->weights[at] = (place == FOLDED && key < row ? -1 : 1) * sort.from.weights[entry];
    }
}

/* Each placement gets a loop of its own. */
static inline __attribute__((always_inline)) void visit(const sorting *sort, int part,
                                                        const gvn_csr *rows) {
    if (sort->place == AS_LISTED)
        visit_part(*sort, AS_LISTED, part, rows);
    else if (sort->place == REVERSED)
        visit_part(*sort, REVERSED, part, rows);
    else if (sort->place == MIRRORED)
        visit_part(*sort, MIRRORED, part, rows);
    else
        visit_part(*sort, FOLDED, part, rows);
}

static gvn_status count_and_move(const sorting *sort, gvn_csr *rows, gvn_error *error) {
    if (!sort->cursors || !rows->offsets)
        return GVN_OUT_OF_MEMORY(error);
#pragma omp parallel for num_threads(sort->parts)
    for (int part = 0; part < sort->parts; part++) {
        const size_t count = (size_t)rows->vertex_count;
        memset(sort->cursors + (size_t)part * count, 0, count * sizeof(int64_t));
        visit(sort, part, NULL);
    }
    place_cursors(sort, rows->offsets);
    GVN_TRY(allocate_entries(rows, gvn_csr_entries(rows), sort->from.weights != NULL, error));
#pragma omp parallel for num_threads(sort->parts)
    for (int part = 0; part < sort->parts; part++) {
        const gvn_csr target = *rows;
        visit(sort, part, &target);
    }
    return GVN_OK;
}

static gvn_status sort_into_rows(sorting sort, int threads, gvn_csr *rows, gvn_error *error) {
    const int32_t count = sort.from.vertex_count;
    *rows = (gvn_csr){count,
                      .offsets = gvn_allocate_dense((size_t)count + 1, sizeof(int64_t), GVN_KEPT)};
    /* The cursors of the further parts take at most 4 bytes an entry. */
    sort.parts = (int)GVN_MIN(threads, 1 + sort.count / (2 * (int64_t)count + GVN_SMALLEST_PART));
    sort.cursors =
        gvn_allocate_dense((size_t)count, (size_t)sort.parts * sizeof(int64_t), GVN_BRIEF);
    gvn_threads_start(sort.parts);
    gvn_status status = count_and_move(&sort, rows, error);
    gvn_free(sort.cursors);
    if (status != GVN_OK)
        gvn_csr_release(rows);
    return status;
}

gvn_status gvn_csr_from_edges(const gvn_edge_list *list, int32_t vertex_count, int threads,
                              gvn_csr *rows, gvn_error *error) {
    const gvn_csr from = {vertex_count, NULL, list->targets, list->weights};
    return sort_into_rows((sorting){AS_LISTED, list->count, from, .keys = list->sources},
                          list->count < GVN_SHORT_LIST ? 1 : threads, rows, error);
}

static gvn_status sort_rows(const gvn_csr *rows, placement place, int threads, gvn_csr *sorted,
                            gvn_error *error) {
    const sorting sort = {place, gvn_csr_entries(rows), *rows, .keys = rows->neighbours};
    return sort_into_rows(sort, threads, sorted, error);
}

gvn_status gvn_csr_transpose(const gvn_csr *rows, int threads, gvn_csr *transposed,
                             gvn_error *error) {
    return sort_rows(rows, REVERSED, threads, transposed, error);
}

gvn_status gvn_csr_fold(const gvn_csr *rows, int threads, gvn_csr *folded, gvn_error *error) {
    return sort_rows(rows, FOLDED, threads, folded, error);
}

gvn_status gvn_csr_mirror(const gvn_csr *rows, int threads, gvn_csr *mirrored, gvn_error *error) {
    GVN_TRY(sort_rows(rows, MIRRORED, threads, mirrored, error));
#pragma omp parallel for num_threads(gvn_csr_threads(rows, threads)) schedule(dynamic, 1024)
    for (int32_t vertex = 0; vertex < rows->vertex_count; vertex++) {
        const int64_t count = gvn_csr_degree(rows, vertex), from = rows->offsets[vertex];
        const int64_t to = mirrored->offsets[vertex + 1] - count;
        if (count > 0)
            memcpy(mirrored->neighbours + to, rows->neighbours + from,
                   (size_t)count * sizeof(int32_t));
        if (count > 0 && rows->weights)
            memcpy(mirrored->weights + to, rows->weights + from, (size_t)count * sizeof(float));
    }
    return GVN_OK;
}

void gvn_csr_thresholds(const gvn_csr *rows, int threads, uint32_t *thresholds) {
#pragma omp parallel for num_threads(gvn_csr_threads(rows, threads)) schedule(dynamic, 1024)
    for (int32_t vertex = 0; vertex < rows->vertex_count; vertex++) {
        const int64_t first = rows->offsets[vertex], end = rows->offsets[vertex + 1];
        double total = 0, before = 0;
        for (int64_t entry = first; entry < end; entry++)
            total += rows->weights[entry];
        for (int64_t entry = first; entry < end; entry++) {
            thresholds[entry] =
                total > 0 ? (uint32_t)fmin(before / total * 0x1p32, UINT32_MAX) : UINT32_MAX;
            before += rows->weights[entry];
        }
    }
}

bool gvn_csr_is_symmetric(const gvn_csr *rows, int threads) {
    uint64_t balance = 0;
#pragma omp parallel for num_threads(gvn_csr_threads(rows, threads)) schedule(dynamic, 256) reduction(+ : balance)
    for (int32_t vertex = 0; vertex < rows->vertex_count; vertex++)
        for (int64_t entry = rows->offsets[vertex]; entry < rows->offsets[vertex + 1]; entry++) {
            int32_t other = rows->neighbours[entry];
            uint32_t weight = 0;
            if (rows->weights)
                memcpy(&weight, &rows->weights[entry], sizeof weight);
            uint64_t pair =
                (uint64_t)GVN_MIN(vertex, other) << 32 | (uint32_t)GVN_MAX(vertex, other);
            balance +=
                gvn_mix(gvn_mix(pair) + weight) * (uint64_t)((vertex < other) - (vertex > other));
        }
    return balance == 0;
}
