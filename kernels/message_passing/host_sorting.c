/* A plan's arrays on the host: counting sorts, and runs of rows for threads to take. */
#include "base/error.h"
#include "base/memory.h"
#include "kernels/message_passing/sorting.h"

#include <string.h>

/* Fewer edges than this are not worth another thread. */
#define EDGES_FOR_A_THREAD 16384
/* The positions in a run of rows, where a row counts as ROW_COST more. */
#define RUN_COST 1024
#define ROW_COST 2
/* The rows that a GPU takes in the order of their lengths. */
#define GROUP_ROWS 256
#define OWNERS_TOGETHER 4096

static int threads_for(const gvn_device *device, int64_t edges) {
    return (int)GVN_MIN(device->threads, 1 + edges / EDGES_FOR_A_THREAD);
}

static gvn_status survey(gvn_device *device, const gvn_given_edges *given, gvn_edge_survey *found,
                         gvn_error *error) {
    const int32_t *first = gvn_host_pointer(given->first);
    gvn_edge_form form = given->form;
    int64_t first_bad = form.count, loops = 0;
#pragma omp parallel for num_threads(threads_for(device, form.count)) reduction(min : first_bad)  \
    reduction(+ : loops) firstprivate(form)
    for (int64_t edge = 0; edge < form.count; edge++) {
        gvn_ends ends = gvn_ends_of(first, form, edge);
        if (!gvn_ends_exist(form, ends))
            first_bad = GVN_MIN(first_bad, edge);
        loops += ends.source == ends.target;
    }
    *found = (gvn_edge_survey){first_bad, loops};
    return GVN_OK;
}

static void copy_edges(const gvn_given_edges *given, const gvn_side *side, int threads) {
    const int32_t *first = gvn_host_pointer(given->first);
    int32_t *sources = gvn_host_pointer(side->neighbours);
    int32_t *targets = gvn_host_pointer(side->owners);
    gvn_edge_form form = given->form;
#pragma omp parallel for num_threads(threads) firstprivate(form)
    for (int64_t edge = 0; edge < form.count; edge++) {
        gvn_ends ends = gvn_ends_of(first, form, edge);
        sources[edge] = (int32_t)ends.source;
        targets[edge] = (int32_t)ends.target;
    }
    if (form.index)
        sources[form.count] = (int32_t)form.count;
}

static void replace_loops(const gvn_given_edges *given, const gvn_plan_arrays *arrays) {
    const int32_t *first = gvn_host_pointer(given->first);
    int32_t *sources = gvn_host_pointer(arrays->as_given.neighbours);
    int32_t *targets = gvn_host_pointer(arrays->as_given.owners);
    int32_t *origins = gvn_host_pointer(arrays->origins);
    gvn_edge_form form = given->form;
    int64_t first_loop = arrays->as_given.positions - form.targets, kept = 0;
    for (int32_t node = 0; node < form.targets; node++) {
        sources[first_loop + node] = targets[first_loop + node] = node;
        origins[first_loop + node] = -1;
    }
    for (int32_t edge = 0; edge < form.count; edge++) {
        gvn_ends ends = gvn_ends_of(first, form, edge);
        int64_t place = ends.source == ends.target ? first_loop + ends.target : kept++;
        sources[place] = (int32_t)ends.source;
        targets[place] = (int32_t)ends.target;
        origins[place] = edge;
    }
}

/* Turns each part's count for each row into the position where that part's edges start. */
static void place_rows(int32_t *counts, int parts, const gvn_side *side) {
    int32_t *starts = gvn_host_pointer(side->starts), position = 0;
    for (int64_t row = 0; row < side->rows; row++) {
        starts[row] = position;
        for (int part = 0; part < parts; part++) {
            int32_t count = counts[part * side->rows + row];
            counts[part * side->rows + row] = position;
            position += count;
        }
    }
    starts[side->rows] = position;
}

/* Fills in the owners of some rows. Whole groups spare short rows a branch that is hard to guess.
 */
static void list_owners(const int32_t *starts, int32_t first, int32_t end, int32_t *owners) {
    const int32_t group = 8, last = starts[end];
    for (int32_t row = first; row < end; row++) {
        int32_t position = starts[row];
        const int32_t stop = starts[row + 1];
        for (; position < stop && last - position >= group; position += group)
            for (int32_t i = 0; i < group; i++)
                (owners + position)[i] = row;
        for (; position < stop; position++)
            owners[position] = row;
    }
}

static void list_ends(const gvn_side *side, const int32_t *others, int threads) {
    const int32_t *edges = gvn_host_pointer(side->edges), *starts = gvn_host_pointer(side->starts);
    int32_t *neighbours = gvn_host_pointer(side->neighbours);
    int32_t *owners = gvn_host_pointer(side->owners);
    /* In a plan of an index, the edges are the neighbours. */
    const int64_t count = neighbours == edges ? 0 : side->positions;
#pragma omp parallel num_threads(threads)
    {
#pragma omp for nowait
        for (int64_t position = 0; position < count; position++)
            neighbours[position] = others[edges[position]];
#pragma omp for schedule(dynamic)
        for (int64_t row = 0; row < (owners ? side->rows : 0); row += OWNERS_TOGETHER)
            list_owners(starts, (int32_t)row, (int32_t)GVN_MIN(row + OWNERS_TOGETHER, side->rows),
                        owners);
    }
}

static bool is_sorted(const int32_t *keys, int64_t count) {
    const int64_t block = 256;
    int falls = 0;
    for (int64_t first = 1; first < count && !falls; first += block)
        for (int64_t edge = first; edge < GVN_MIN(first + block, count); edge++)
            falls |= keys[edge] < keys[edge - 1];
    return !falls;
}

/* Edges often come sorted by one end, and a mini-batch's index always does. */
static void take_as_sorted(const gvn_side *side, const int32_t *keys, int threads) {
    int32_t *edges = gvn_host_pointer(side->edges), *starts = gvn_host_pointer(side->starts);
    const int64_t count = side->positions;
    memset(starts, 0, (size_t)(side->rows + 1) * sizeof *starts);
#pragma omp parallel for num_threads(threads)
    for (int part = 0; part < threads; part++) {
        const int64_t begin = count * part / threads, end = count * (part + 1) / threads;
        /* A row that goes on in the next part is ended there. */
        int64_t own = end;
        while (end < count && own > begin && keys[own - 1] == keys[end])
            own--;
        for (int64_t edge = begin; edge < own; edge++)
            starts[keys[edge] + 1] = (int32_t)edge + 1;
        for (int64_t edge = begin; edge < end; edge++)
            edges[edge] = (int32_t)edge;
    }
    for (int64_t row = 1, latest = 0; row <= side->rows; row++)
        starts[row] = (int32_t)(latest = GVN_MAX(latest, starts[row]));
}

/* Each part of the edges counts rows for itself, so there are no more counts than edges. */
static gvn_status count_and_place(const gvn_side *side, const int32_t *keys, int threads,
                                  gvn_error *error) {
    int64_t rows = side->rows, count = side->positions;
    int parts = (int)GVN_MIN(threads, 1 + count / (rows + 1));
    int32_t *counts = gvn_allocate((size_t)(parts * rows + 1), sizeof *counts);
    if (!counts)
        return GVN_OUT_OF_MEMORY(error);
    int32_t *edges = gvn_host_pointer(side->edges);
#pragma omp parallel num_threads(parts)
    {
#pragma omp for
        for (int part = 0; part < parts; part++)
            for (int64_t edge = count * part / parts, end = count * (part + 1) / parts; edge < end;
                 edge++)
                counts[part * rows + keys[edge]]++;
#pragma omp single
        place_rows(counts, parts, side);
#pragma omp for
        for (int part = 0; part < parts; part++)
            for (int64_t edge = count * part / parts, end = count * (part + 1) / parts; edge < end;
                 edge++)
                edges[counts[part * rows + keys[edge]]++] = (int32_t)edge;
    }
    gvn_free(counts);
    return GVN_OK;
}

static gvn_status sort_side(const gvn_side *side, const int32_t *keys, const int32_t *others,
                            int threads, gvn_error *error) {
    if (is_sorted(keys, side->positions))
        take_as_sorted(side, keys, threads);
    else
        GVN_TRY(count_and_place(side, keys, threads, error));
    list_ends(side, others, threads);
    return GVN_OK;
}

static gvn_status sort(gvn_device *device, const gvn_given_edges *given,
                       const gvn_plan_arrays *arrays, gvn_error *error) {
    int threads = threads_for(device, arrays->as_given.positions);
    if (given->form.self_loops)
        replace_loops(given, arrays);
    else
        copy_edges(given, &arrays->as_given, threads);
    const int32_t *sources = gvn_host_pointer(arrays->as_given.neighbours);
    const int32_t *targets = gvn_host_pointer(arrays->as_given.owners);
    GVN_TRY(sort_side(&arrays->by_target, targets, sources, threads, error));
    if (!given->form.index)
        GVN_TRY(sort_side(&arrays->by_source, sources, targets, threads, error));
    const int32_t *starts = gvn_host_pointer(arrays->by_target.starts);
    float *inverses = gvn_host_pointer(arrays->inverse_degrees);
    for (int64_t row = 0; row < arrays->by_target.rows; row++) {
        int32_t degree = starts[row + 1] - starts[row];
        inverses[row] = (float)(degree > 0) / (float)GVN_MAX(degree, 1);
    }
    return GVN_OK;
}

/* A long row has two pieces at most for each GVN_CPU_PIECE of its edges, and cuts a run short. */
static gvn_schedule_size measure(int64_t rows, int64_t positions) {
    int64_t long_rows = positions / GVN_CPU_PIECE;
    return (gvn_schedule_size){(positions + ROW_COST * rows) / RUN_COST + 3 * long_rows + 2,
                               long_rows};
}

static void split_row(gvn_side *side, int32_t row, int32_t begin, int32_t end, int32_t shortest) {
    gvn_piece *pieces = gvn_host_pointer(side->pieces);
    gvn_split *split = (gvn_split *)gvn_host_pointer(side->splits) + side->split_count++;
    int32_t length = gvn_piece_length(end - begin, shortest);
    *split = (gvn_split){.row = row, .first_slot = (int32_t)side->slot_count};
    for (; begin < end; begin += length)
        pieces[side->piece_count++] =
            (gvn_piece){row, begin, GVN_MIN(begin + length, end), (int32_t)side->slot_count++};
    split->end_slot = (int32_t)side->slot_count;
}

/* Whether rows of over twice the mean length have a third of the positions. */
static bool is_skewed(const gvn_side *side) {
    const int32_t *starts = gvn_host_pointer(side->starts);
    int32_t usual = (int32_t)GVN_MIN(2 * side->positions / (side->rows + 1), INT32_MAX), heavy = 0;
    for (int64_t row = 0; row < side->rows; row++) {
        int32_t degree = starts[row + 1] - starts[row];
        heavy += degree > usual ? degree : 0;
    }
    return heavy > side->positions / 3;
}

static gvn_status schedule(gvn_device *device, gvn_side *side, gvn_error *error) {
    const int32_t *starts = gvn_host_pointer(side->starts);
    gvn_piece *pieces = gvn_host_pointer(side->pieces);
    side->piece_count = side->split_count = side->slot_count = 0;
    for (int32_t row = 0; row < side->rows;) {
        int32_t first = row;
        while (row < side->rows && starts[row + 1] - starts[row] <= GVN_CPU_PIECE &&
               starts[row] - starts[first] + ROW_COST * (row - first) < RUN_COST)
            row++;
        if (row > first) {
            pieces[side->piece_count++] = (gvn_piece){first, starts[first], starts[row], -1};
        } else {
            split_row(side, row, starts[row], starts[row + 1], GVN_CPU_PIECE);
            row++;
        }
    }
    pieces[side->piece_count] = (gvn_piece){.row = (int32_t)side->rows};
    side->skewed_rows = is_skewed(side);
    side->in_order = is_sorted(gvn_host_pointer(side->edges), side->positions);
    return GVN_OK;
}

/* A long row leaves a piece to skip in its place. */
static gvn_piece whole_row(const int32_t *starts, int32_t row) {
    const int32_t begin = starts[row], end = starts[row + 1];
    return end - begin > GVN_GPU_PIECE ? (gvn_piece){-1, begin, begin, -1}
                                       : (gvn_piece){row, begin, end, -1};
}

/* As in sorting.cl, rows of like length lie together, so that a team's lanes finish together. */
static void schedule_group(gvn_side *side, int32_t first, int32_t end) {
    const int32_t *starts = gvn_host_pointer(side->starts);
    gvn_piece *pieces = gvn_host_pointer(side->pieces);
    int32_t places[GVN_GPU_PIECE + 1] = {0};
    for (int32_t row = first; row < end; row++) {
        const gvn_piece piece = whole_row(starts, row);
        places[piece.end - piece.begin]++;
    }
    for (int length = 1; length <= GVN_GPU_PIECE; length++)
        places[length] += places[length - 1];
    for (int32_t row = first; row < end; row++) {
        const gvn_piece piece = whole_row(starts, row);
        pieces[end - places[piece.end - piece.begin]--] = piece;
        if (piece.row < 0)
            split_row(side, row, starts[row], starts[row + 1], GVN_GPU_PIECE);
    }
}

void gvn_schedule_for_gpu(gvn_side *side) {
    side->piece_count = side->rows;
    side->split_count = side->slot_count = 0;
    for (int64_t first = 0; first < side->rows; first += GROUP_ROWS)
        schedule_group(side, (int32_t)first, (int32_t)GVN_MIN(first + GROUP_ROWS, side->rows));
}

const gvn_sorting_ops gvn_sorting_host = {survey, sort, measure, schedule};
