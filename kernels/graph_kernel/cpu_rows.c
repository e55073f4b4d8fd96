/* Packing a graph as rows and runs. */
#include "kernels/graph_kernel/cpu_layout.h"

/* Shared runs are stored, a row of lanes each, so their number is bounded. */
#define MOST_RUNS_A_NODE 6
#define ALWAYS_STORABLE_RUNS 8192
/* So many that the keys within each vector of them are still close. */
#define ARCS_IN_A_SLAB 2048
/* For the route by blocks, which has no slabs to stay in the cache, and counts edges in floats. */
#define MOST_ROWS_FOR_BLOCKS 2048
#define MOST_EDGES_FOR_BLOCKS (1 << 20)
/* Of shared runs, a slab is only what one thread takes at once. */
#define SHARED_RUNS_IN_A_SLAB 64

static uint32_t bytes_before(int32_t chunks) {
    return (uint32_t)chunks * sizeof(gvn_chunk);
}

/* An arc's reverse has its kind, so the kinds that reach a node are those that leave it. */
static bool starts_run(const gvn_rows *rows, int32_t node, int32_t arc) {
    const gvn_walk *walk = rows->walk;
    return !rows->shared || arc == walk->arc_offsets[node] ||
           walk->arcs[arc].kind != walk->arcs[arc - 1].kind;
}

/* Counts each kind's runs into the offset after its own, and returns how many there are. */
static int64_t count_runs(gvn_rows *rows) {
    const gvn_walk *walk = rows->walk;
    int64_t total = 0;
    memset(rows->kind_offsets, 0, (size_t)(walk->edge_kind_count + 1) * sizeof(int32_t));
    for (int32_t node = 0; node < walk->node_count; node++)
        for (int32_t arc = walk->arc_offsets[node]; arc < walk->arc_offsets[node + 1]; arc++) {
            bool fresh = starts_run(rows, node, arc);
            rows->kind_offsets[walk->arcs[arc].kind + 1] += fresh;
            total += fresh;
        }
    return total;
}

static void pad_runs(gvn_row_run *runs, int32_t begin, int32_t end) {
    for (int32_t run = begin; run > 0 && run < end; run++) {
        runs[run] = runs[begin - 1];
        runs[run].probability = 0;
    }
}

/* Gives in `arc_runs` the run that starts from each arc's node with that arc's kind. */
static void fill_runs(gvn_rows *rows, int32_t *next, int32_t *arc_runs) {
    const gvn_walk *walk = rows->walk;
    for (int32_t node = 0; node < walk->node_count; node++)
        for (int32_t index = walk->arc_offsets[node]; index < walk->arc_offsets[node + 1];
             index++) {
            gvn_arc arc = walk->arcs[index];
            if (starts_run(rows, node, index))
                rows->runs[next[arc.kind]++] =
                    (gvn_row_run){bytes_before(node), arc.kind, bytes_before(arc.target),
                                  walk->arcs[arc.reverse].probability};
            arc_runs[index] = next[arc.kind] - 1;
        }
    for (int32_t kind = 0; kind < walk->edge_kind_count; kind++)
        pad_runs(rows->runs, next[kind], rows->kind_offsets[kind + 1]);
    pad_runs(rows->runs, rows->run_count, (int32_t)gvn_round_up(rows->run_count, GVN_LANES));
}

static void list_visits(gvn_rows *rows, const int32_t *arc_runs) {
    const gvn_walk *walk = rows->walk;
    gvn_visit *visit = rows->visits;
    gvn_term *term = rows->terms;
    for (int group = 0; group <= GVN_UNROLLED_TERMS; group++) {
        for (int32_t node = 0; node < walk->node_count; node++) {
            const int32_t first = walk->arc_offsets[node];
            const int32_t count = rows->shared ? walk->arc_offsets[node + 1] - first : 0;
            if ((count > GVN_UNROLLED_TERMS ? 0 : count) != group)
                continue;
            *visit++ = (gvn_visit){bytes_before(node), bytes_before(walk->node_kinds[node]),
                                   walk->degrees[node], walk->starts[node], count};
            for (const gvn_arc *arc = walk->arcs + first; arc < walk->arcs + first + count; arc++)
                *term++ = (gvn_term){bytes_before(arc_runs[arc->reverse]), arc->probability};
        }
        rows->group_ends[group] = visit;
    }
}

static int32_t slab_of(const gvn_slabs *slabs, const gvn_row_run *run) {
    return (int32_t)(run->target / bytes_before(slabs->height));
}

static bool cut_shared_slabs(gvn_rows *rows) {
    gvn_slabs *slabs = &rows->slabs;
    const int32_t padded = (int32_t)gvn_round_up(rows->run_count, GVN_LANES);
    slabs->runs = rows->runs;
    slabs->count = (int32_t)gvn_divide_up(padded, SHARED_RUNS_IN_A_SLAB);
    if (!GVN_NEW(&rows->arena, slabs->offsets, slabs->count + 1))
        return false;
    for (int32_t slab = 1; slab <= slabs->count; slab++)
        slabs->offsets[slab] = GVN_MIN(slab * SHARED_RUNS_IN_A_SLAB, padded);
    return true;
}

static bool cut_slabs(gvn_rows *rows, int32_t *next) {
    const gvn_walk *walk = rows->walk;
    gvn_slabs *slabs = &rows->slabs;
    const int32_t wanted = GVN_MAX(walk->arc_count / ARCS_IN_A_SLAB, 1);
    slabs->height = (int32_t)gvn_divide_up(walk->node_count, wanted);
    slabs->count = (int32_t)gvn_divide_up(walk->node_count, slabs->height);
    if (!GVN_NEW(&rows->arena, slabs->offsets, slabs->count + 1))
        return false;
    if (slabs->count == 1) {
        slabs->runs = rows->runs;
        slabs->offsets[1] = (int32_t)gvn_round_up(rows->run_count, GVN_LANES);
        return true;
    }
    const gvn_row_run *end = rows->runs + rows->run_count;
    for (const gvn_row_run *run = rows->runs; run < end; run++)
        slabs->offsets[slab_of(slabs, run) + 1] += run->probability > 0;
    for (int32_t slab = 0; slab < slabs->count; slab++) {
        next[slab] = slabs->offsets[slab];
        slabs->offsets[slab + 1] =
            next[slab] + (int32_t)gvn_round_up(slabs->offsets[slab + 1], GVN_LANES);
    }
    if (!GVN_NEW(&rows->arena, slabs->runs, slabs->offsets[slabs->count]))
        return false;
    for (const gvn_row_run *run = rows->runs; run < end; run++)
        if (run->probability > 0)
            slabs->runs[next[slab_of(slabs, run)]++] = *run;
    for (int32_t slab = 0; slab < slabs->count; slab++)
        pad_runs(slabs->runs, next[slab], slabs->offsets[slab + 1]);
    return true;
}

/* Its weights must fit a float. */
static bool suits_blocks(const gvn_rows *rows) {
    const gvn_walk *walk = rows->walk;
    for (int32_t arc = 0; arc < walk->arc_count; arc++)
        if (walk->arcs[arc].probability == 0)
            return false;
    return walk->least_degree >= GVN_LEAST_DEGREES && walk->node_count <= MOST_ROWS_FOR_BLOCKS &&
           gvn_most_edges(walk) <= MOST_EDGES_FOR_BLOCKS;
}

bool gvn_pack_rows(gvn_rows *rows, const gvn_walk *walk, const gvn_base_kernel *kernel,
                   bool meets_blocks) {
    rows->walk = walk;
    int32_t *next;
    if (!GVN_NEW(&rows->arena, rows->kind_offsets, walk->edge_kind_count + 1) ||
        !GVN_NEW(&rows->arena, next, walk->edge_kind_count + walk->arc_count))
        return false;
    rows->shared = true;
    int64_t runs = count_runs(rows);
    rows->shared =
        5 * runs <= 4 * (int64_t)walk->arc_count &&
        runs <= GVN_MAX(MOST_RUNS_A_NODE * (int64_t)walk->node_count, ALWAYS_STORABLE_RUNS);
    if (!rows->shared)
        count_runs(rows);
    for (int32_t kind = 0; kind < walk->edge_kind_count; kind++) {
        next[kind] = rows->run_count;
        rows->run_count += (int32_t)gvn_round_up(rows->kind_offsets[kind + 1], 2);
        rows->kind_offsets[kind + 1] = rows->run_count;
    }
    if (!GVN_NEW(&rows->arena, rows->runs, gvn_round_up(rows->run_count, GVN_LANES) + 1) ||
        !GVN_NEW(&rows->arena, rows->visits, walk->node_count) ||
        !GVN_NEW(&rows->arena, rows->terms, rows->shared ? walk->arc_count : 0))
        return false;
    fill_runs(rows, next, next + walk->edge_kind_count);
    list_visits(rows, next + walk->edge_kind_count);
    if (rows->shared)
        return cut_shared_slabs(rows);
    return cut_slabs(rows, next) &&
           (!meets_blocks || !suits_blocks(rows) || gvn_pack_row_edges(rows, kernel));
}
