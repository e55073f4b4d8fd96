#include "src/graph/csr.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/mix.h"

#include <float.h>
#include <string.h>

enum {
    SMALLEST_PART = 1 << 15, /* Fewer edges are not worth a thread. */
    LOOKAHEAD = 24,          /* So many edges cover the wait for a line from memory. */
};

gvn_status gvn_edge_list_reserve(gvn_edge_list *list, int64_t count, gvn_error *error) {
    size_t wanted = (size_t)count;
    if (!gvn_reserve(&list->sources, &list->capacities[0], wanted, sizeof(int32_t)) ||
        !gvn_reserve(&list->targets, &list->capacities[1], wanted, sizeof(int32_t)) ||
        (list->weighted &&
         !gvn_reserve(&list->weights, &list->capacities[2], wanted, sizeof(float))))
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
    rows->neighbours = gvn_allocate((size_t)count, sizeof(int32_t));
    rows->weights = weighted ? gvn_allocate((size_t)count, sizeof(float)) : NULL;
    if (rows->offsets && rows->neighbours && (rows->weights || !weighted))
        return GVN_OK;
    gvn_csr_release(rows);
    return GVN_OUT_OF_MEMORY(error);
}

/* A stable counting sort of entries into rows. Each part of the entries has a cursor in each row.
 */
typedef struct sorting {
    int64_t count;
    int32_t vertex_count;
    const int32_t *keys;    /* The row that each entry goes to. */
    const int32_t *values;  /* Its neighbour there, which if NULL is... */
    const int64_t *offsets; /* ...the row that it is in now. */
    const float *weights;
    int parts;
    int64_t *cursors;
} sorting;

static int64_t part_start(const sorting *sort, int part) {
    return sort->count / sort->parts * part + GVN_MIN(part, sort->count % sort->parts);
}

static void count_part(const sorting *sort, int part) {
    int64_t *counts = sort->cursors + (int64_t)part * sort->vertex_count;
    for (int64_t entry = part_start(sort, part), end = part_start(sort, part + 1); entry < end;
         entry++)
        counts[sort->keys[entry]]++;
}

static void place_cursors(const sorting *sort, int64_t *offsets) {
    int64_t place = 0;
    for (int32_t vertex = 0; vertex < sort->vertex_count; vertex++) {
        for (int64_t part = 0; part < sort->parts; part++) {
            int64_t *cursor = &sort->cursors[part * sort->vertex_count + vertex], count = *cursor;
            *cursor = place;
            place += count;
        }
        offsets[vertex + 1] = place;
    }
}

static void scatter_part(sorting sort, int part, gvn_csr rows) {
    int64_t *cursors = sort.cursors + (int64_t)part * sort.vertex_count;
    int64_t end = part_start(&sort, part + 1);
    int32_t row = 0;
    for (int64_t entry = part_start(&sort, part); entry < end; entry++) {
        if (entry + 2 * LOOKAHEAD < end) {
            __builtin_prefetch(&cursors[sort.keys[entry + 2 * LOOKAHEAD]], 1);
            __builtin_prefetch(&rows.neighbours[cursors[sort.keys[entry + LOOKAHEAD]]], 1);
        }
        while (!sort.values && sort.offsets[row + 1] <= entry)
            row++;
        int64_t place = cursors[sort.keys[entry]]++;
        rows.neighbours[place] = sort.values ? sort.values[entry] : row;
        if (rows.weights)
            rows.weights[place] = sort.weights[entry];
    }
}

static gvn_status sort_into_rows(sorting sort, int threads, gvn_csr *rows, gvn_error *error) {
    *rows = (gvn_csr){.vertex_count = sort.vertex_count,
                      .offsets = gvn_allocate((size_t)sort.vertex_count + 1, sizeof(int64_t))};
    GVN_TRY(allocate_entries(rows, sort.count, sort.weights != NULL, error));
    /* The cursors of the further parts take at most 4 bytes an entry. */
    sort.parts =
        (int)GVN_MIN(threads, 1 + sort.count / (2 * (int64_t)sort.vertex_count + SMALLEST_PART));
    sort.cursors = gvn_allocate((size_t)sort.vertex_count, (size_t)sort.parts * sizeof(int64_t));
    if (!sort.cursors) {
        gvn_csr_release(rows);
        return GVN_OUT_OF_MEMORY(error);
    }
#pragma omp parallel for num_threads(sort.parts)
    for (int part = 0; part < sort.parts; part++)
        count_part(&sort, part);
    place_cursors(&sort, rows->offsets);
#pragma omp parallel for num_threads(sort.parts)
    for (int part = 0; part < sort.parts; part++)
        scatter_part(sort, part, *rows);
    gvn_free(sort.cursors);
    return GVN_OK;
}

gvn_status gvn_csr_from_edges(const gvn_edge_list *list, int32_t vertex_count, int threads,
                              gvn_csr *rows, gvn_error *error) {
    sorting sort = {list->count, vertex_count, list->sources, .values = list->targets,
                    .weights = list->weights};
    return sort_into_rows(sort, threads, rows, error);
}

gvn_status gvn_csr_transpose(const gvn_csr *rows, int threads, gvn_csr *transposed,
                             gvn_error *error) {
    sorting sort = {gvn_csr_entries(rows), rows->vertex_count, rows->neighbours,
                    .offsets = rows->offsets, .weights = rows->weights};
    return sort_into_rows(sort, threads, transposed, error);
}

/* A place in a row that ascends. */
typedef struct walk {
    const gvn_csr *rows;
    int64_t at, end;
} walk;

static int32_t next_neighbour(const walk *row) {
    return row->at < row->end ? row->rows->neighbours[row->at] : INT32_MAX;
}

static double take_weight(walk *row, int32_t neighbour) {
    double sum = 0;
    for (; next_neighbour(row) == neighbour; row->at++)
        sum += row->rows->weights[row->at];
    return sum;
}

/* Merges the edges that leave and enter a vertex. Counts them, and stores them if there is room. */
static int64_t merge_weighted(walk out, walk in, int32_t vertex, const gvn_csr *simple) {
    int64_t count = 0, first = simple->neighbours ? simple->offsets[vertex] : 0;
    while (out.at < out.end || in.at < in.end) {
        int32_t neighbour = GVN_MIN(next_neighbour(&out), next_neighbour(&in));
        double leaving = take_weight(&out, neighbour), entering = take_weight(&in, neighbour);
        double weight = GVN_MAX(leaving, entering);
        if (neighbour == vertex || weight == 0)
            continue;
        if (simple->neighbours) {
            simple->neighbours[first + count] = neighbour;
            simple->weights[first + count] = (float)GVN_MIN(weight, FLT_MAX);
        }
        count++;
    }
    return count;
}

/* Likewise without weights, and with no branch on which row is ahead. */
static int64_t merge_plain(walk out, walk in, int32_t vertex, const gvn_csr *simple) {
    int32_t *target = simple->neighbours ? simple->neighbours + simple->offsets[vertex] : NULL;
    int64_t count = 0;
    for (int32_t previous = -1; out.at < out.end || in.at < in.end;) {
        int32_t leaving = next_neighbour(&out), entering = next_neighbour(&in);
        int32_t neighbour = GVN_MIN(leaving, entering);
        out.at += leaving <= entering;
        in.at += entering <= leaving;
        bool kept = neighbour != previous && neighbour != vertex;
        if (target && kept)
            target[count] = neighbour;
        count += kept;
        previous = neighbour;
    }
    return count;
}

static int64_t merge(const gvn_csr *rows, const gvn_csr *transposed, int32_t vertex,
                     const gvn_csr *simple) {
    walk out = {rows, rows->offsets[vertex], rows->offsets[vertex + 1]};
    walk in = {transposed, transposed->offsets[vertex], transposed->offsets[vertex + 1]};
    return rows->weights ? merge_weighted(out, in, vertex, simple)
                         : merge_plain(out, in, vertex, simple);
}

static int useful_threads(const gvn_csr *rows, int threads) {
    return (int)GVN_MIN(threads, 1 + gvn_csr_entries(rows) / SMALLEST_PART);
}

static gvn_status merge_all(const gvn_csr *rows, const gvn_csr *transposed, int threads,
                            gvn_csr *simple, gvn_error *error) {
    int32_t count = rows->vertex_count;
    int64_t *offsets = gvn_allocate((size_t)count + 1, sizeof(int64_t));
    if (!offsets)
        return GVN_OUT_OF_MEMORY(error);
    *simple = (gvn_csr){.vertex_count = count, .offsets = offsets};
#pragma omp parallel for num_threads(useful_threads(rows, threads)) schedule(dynamic, 256)
    for (int32_t vertex = 0; vertex < count; vertex++)
        offsets[vertex + 1] = merge(rows, transposed, vertex, simple);
    for (int32_t vertex = 0; vertex < count; vertex++)
        offsets[vertex + 1] += offsets[vertex];
    GVN_TRY(allocate_entries(simple, offsets[count], rows->weights != NULL, error));
#pragma omp parallel for num_threads(useful_threads(rows, threads)) schedule(dynamic, 256)
    for (int32_t vertex = 0; vertex < count; vertex++)
        merge(rows, transposed, vertex, simple);
    return GVN_OK;
}

gvn_status gvn_csr_simplify(const gvn_csr *transposed, int threads, gvn_csr *simple,
                            gvn_error *error) {
    *simple = (gvn_csr){0};
    gvn_csr ascending;
    GVN_TRY(gvn_csr_transpose(transposed, threads, &ascending, error));
    gvn_status status = merge_all(&ascending, transposed, threads, simple, error);
    gvn_csr_release(&ascending);
    return status;
}

bool gvn_csr_is_symmetric(const gvn_csr *rows, int threads) {
    uint64_t balance = 0;
#pragma omp parallel for num_threads(useful_threads(rows, threads)) schedule(dynamic, 256) reduction(+ : balance)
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
