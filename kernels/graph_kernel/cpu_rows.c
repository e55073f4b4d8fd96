/* Packing a graph as rows and runs. */
#include "kernels/graph_kernel/cpu_layout.h"

/* Shared runs are stored, a row of lanes each, so their number is bounded. */
#define MOST_RUNS_A_NODE 6
#define ALWAYS_STORABLE_RUNS 8192

/* Counts each kind's runs into the offset after its own, and returns how many there are. */
static int64_t count_runs(gvn_rows *rows, bool shared) {
    const gvn_walk *walk = rows->walk;
    int64_t total = 0;
    memset(rows->kind_offsets, 0, (size_t)(walk->edge_kind_count + 1) * sizeof(int32_t));
    for (int32_t node = 0; node < walk->node_count; node++)
        for (int32_t arc = walk->arc_offsets[node]; arc < walk->arc_offsets[node + 1]; arc++) {
            int32_t kind = walk->arcs[arc].kind;
            bool fresh =
                !shared || arc == walk->arc_offsets[node] || kind != walk->arcs[arc - 1].kind;
            rows->kind_offsets[kind + 1] += fresh;
            total += fresh;
        }
    return total;
}

/* Each kind's runs rise with their sources, until the padding, which repeats the last. */
static int32_t find_run(const gvn_rows *rows, gvn_arc arc) {
    int32_t low = rows->kind_offsets[arc.kind], high = rows->kind_offsets[arc.kind + 1] - 1;
    while (low < high) {
        int32_t middle = low + (high - low) / 2;
        if (rows->runs[middle].source < arc.target)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void pad_runs(gvn_row_run *runs, int32_t begin, int32_t end) {
    for (int32_t run = begin; run < end; run++) {
        runs[run] = runs[begin - 1];
        runs[run].probability = 0;
    }
}

/* An arc's reverse has its kind, so the kinds that reach a node are those that leave it. */
static void fill_runs(gvn_rows *rows, bool shared, int32_t *next) {
    const gvn_walk *walk = rows->walk;
    for (int32_t node = 0; node < walk->node_count; node++)
        for (int32_t index = walk->arc_offsets[node]; index < walk->arc_offsets[node + 1];
             index++) {
            gvn_arc arc = walk->arcs[index];
            if (!shared)
                rows->runs[next[arc.kind]++] =
                    (gvn_row_run){arc.target, arc.kind, node, arc.probability};
            else if (index == walk->arc_offsets[node] || arc.kind != walk->arcs[index - 1].kind)
                rows->runs[next[arc.kind]++] = (gvn_row_run){.source = node, .kind = arc.kind};
        }
    for (int32_t kind = 0; kind < walk->edge_kind_count; kind++)
        pad_runs(rows->runs, next[kind], rows->kind_offsets[kind + 1]);
    pad_runs(rows->runs, rows->run_count, (int32_t)gvn_round_up(rows->run_count, GVN_LANES));
}

bool gvn_pack_rows(gvn_rows *rows, const gvn_walk *walk) {
    rows->walk = walk;
    int32_t *next;
    if (!GVN_NEW(&rows->arena, rows->kind_offsets, walk->edge_kind_count + 1) ||
        !GVN_NEW(&rows->arena, next, walk->edge_kind_count))
        return false;
    int64_t runs = count_runs(rows, true);
    bool shared =
        5 * runs <= 4 * (int64_t)walk->arc_count &&
        runs <= GVN_MAX(MOST_RUNS_A_NODE * (int64_t)walk->node_count, ALWAYS_STORABLE_RUNS);
    if (!shared)
        count_runs(rows, false);
    for (int32_t kind = 0; kind < walk->edge_kind_count; kind++) {
        next[kind] = rows->run_count;
        rows->run_count += (int32_t)gvn_round_up(rows->kind_offsets[kind + 1], 2);
        rows->kind_offsets[kind + 1] = rows->run_count;
    }
    if (!GVN_NEW(&rows->arena, rows->runs, gvn_round_up(rows->run_count, GVN_LANES)) ||
        (shared && !GVN_NEW(&rows->arena, rows->terms, walk->arc_count)))
        return false;
    fill_runs(rows, shared, next);
    for (int32_t arc = 0; shared && arc < walk->arc_count; arc++)
        rows->terms[arc] = (gvn_term){find_run(rows, walk->arcs[arc]), walk->arcs[arc].probability};
    return true;
}
