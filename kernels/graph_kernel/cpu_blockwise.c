/*
 * Applying a panel's arcs block by block, with an edge in each lane. One vector of edge kernels
 * then serves four products, and a block's keys are so close that few of the row graph's edges are
 * within their reach.
 */
#include "kernels/graph_kernel/cpu_solver.h"

/* The vectors that hold, for each row, the first and the end of its steps within a block's reach.
 */
static int64_t window_vectors(const gvn_walk *walk) {
    return gvn_divide_up(2 * (int64_t)walk->node_count, GVN_LANES);
}

static bool beyond_reach(float gap, const gvn_row_edge *edge, const gvn_block *block) {
    return gap > 0 && gap * gap > edge->squared_reach - block->discount;
}

static void pass_edge(int32_t *windows, const gvn_row_edge *edge, int side) {
    windows[2 * edge->ends[0] + side]++;
    windows[2 * edge->ends[1] + side] += edge->ends[0] != edge->ends[1];
}

/* Slides the stretch of edges, and each row's window with it, up to a block. */
static gvn_stretch slide(const gvn_row_edges *list, const gvn_block *block, gvn_stretch before,
                         int32_t *windows) {
    const gvn_row_edge *first = list->edges + before.first, *end = first + before.count;
    for (; end < list->edges + list->count && !beyond_reach(end->key - block->highest, end, block);
         end++)
        pass_edge(windows, end, 1);
    for (; first < end && beyond_reach(block->lowest - first->key, first, block); first++)
        pass_edge(windows, first, 0);
    return (gvn_stretch){(int32_t)(first - list->edges), (int32_t)(end - first)};
}

/* Writes a block's span, windows and coefficients. Blocks are prepared in order. */
static gvn_cursor prepare(gvn_solver *solver, int32_t index, gvn_stretch *near, gvn_cursor cursor) {
    const gvn_walk *walk = solver->rows->walk;
    const gvn_row_edges *list = &solver->rows->edges;
    const gvn_base_kernel *kernel = &solver->kernel->edge;
    const gvn_blocks *blocks = &solver->panel->blocks;
    const gvn_block *block = &blocks->blocks[index];
    int32_t *windows = solver->windows;
    for (int32_t row = 0; index == 0 && row < walk->node_count; row++)
        windows[2 * row] = windows[2 * row + 1] = walk->arc_offsets[row];
    const gvn_stretch span = *cursor.spans = *near = slide(list, block, *near, windows);
    memcpy(cursor.coefficients, windows, 2 * (size_t)walk->node_count * sizeof *windows);
    gvn_floats *coefficients = cursor.coefficients + window_vectors(walk);
    gvn_items items = {walk->edge_items,
                       blocks->items + (int64_t)index * kernel->expression.item_words};
    int64_t failed = gvn_compare(solver, kernel, items, list->pairings + span.first, span.count,
                                 &block->occupied, coefficients);
    if (failed >= 0)
        gvn_note_failure(solver, GVN_EDGE_KERNEL_OUT_OF_RANGE, block->ends[0][failed % GVN_LANES]);
    const gvn_row_edge *edges = list->edges + span.first;
    for (int32_t edge = 0; edge < span.count; edge++)
        coefficients[edge] *= edges[edge].weight;
    return (gvn_cursor){coefficients + span.count, cursor.spans + 1};
}

void gvn_start_blocks(gvn_solver *solver) {
    const int32_t count = solver->panel->blocks.count;
    solver->cached = (size_t)count * gvn_block_coefficients(solver->rows) <= solver->capacity;
    gvn_cursor cursor = {solver->coefficients, solver->spans};
    gvn_stretch near = {0, 0};
    for (int32_t index = 0; solver->cached && index < count; index++)
        cursor = prepare(solver, index, &near, cursor);
}

GVN_APART void apply_block(const gvn_solver *solver, const gvn_block *given,
                           const gvn_chunk *source, gvn_cursor cursor) {
    const gvn_block block = *given;
    const int32_t row_count = solver->rows->walk->node_count;
    const gvn_step *steps = solver->rows->edges.steps;
    const int32_t *windows = (const int32_t *)cursor.coefficients;
    const gvn_floats *coefficients = cursor.coefficients + window_vectors(solver->rows->walk);
    const uint32_t skipped = (uint32_t)cursor.spans->first * sizeof(gvn_floats);
    gvn_chunk *far_ends = (gvn_chunk *)solver->gathered, *partial = solver->partial;
    for (int32_t row = 0; row < row_count; row++) {
        const gvn_floats low = source[row][0], high = source[row][1];
        far_ends[row][0] = gvn_lookup(low, high, block.ends[1]);
        far_ends[row][1] = gvn_lookup(low, high, block.ends[0]);
    }
    for (int32_t row = 0; row < row_count; row++) {
        const gvn_step *step = steps + windows[2 * row], *end = steps + windows[2 * row + 1];
        if (step == end)
            continue;
        gvn_chunk sums = {0};
        for (; step != end; step++) {
            const gvn_floats coefficient = *GVN_AT(coefficients, (int64_t)step->edge - skipped);
            sums[0] += coefficient * (*GVN_AT(far_ends, step->target))[0];
            sums[1] += coefficient * (*GVN_AT(far_ends, step->target))[1];
        }
        GVN_UNROLL
        for (int half = 0; half < 2; half++) {
            gvn_floats total = partial[row][half];
            GVN_UNROLL
            for (int use = 0; use < GVN_BLOCK_USES; use++)
                total += block.probabilities[use][half] *
                         gvn_lookup(sums[0], sums[1], block.sources[use][half]);
            partial[row][half] = total;
        }
    }
}

void gvn_apply_blocks(gvn_solver *solver, const gvn_chunk *source) {
    const gvn_walk *walk = solver->rows->walk;
    gvn_cursor cursor = {solver->coefficients, solver->spans};
    gvn_stretch near = {0, 0};
    memset(solver->partial, 0, (size_t)walk->node_count * sizeof(gvn_chunk));
    for (int32_t index = 0; index < solver->panel->blocks.count; index++) {
        if (!solver->cached)
            prepare(solver, index, &near, cursor);
        apply_block(solver, &solver->panel->blocks.blocks[index], source, cursor);
        if (solver->cached)
            cursor = (gvn_cursor){cursor.coefficients + window_vectors(walk) + cursor.spans->count,
                                  cursor.spans + 1};
    }
    /* An edge has one weight for both its arcs, which the degrees turn into probabilities. */
    gvn_chunk *partial = solver->partial;
    const float *inverses = solver->rows->edges.inverse_degrees;
    for (int32_t row = 0; row < walk->node_count; row++) {
        const float inverse = inverses[row];
        partial[row][0] *= inverse;
        partial[row][1] *= inverse;
    }
}
