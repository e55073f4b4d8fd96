/*
 * Applying a panel's arcs block by block, with an edge in each lane. One vector of edge kernels
 * then serves four products, and a block's keys are so close that few of the row graph's edges are
 * within their reach.
 */
#include "kernels/graph_kernel/cpu_solver.h"

static gvn_stretch whole_batches(const gvn_row_edges *list, int32_t first, int32_t end) {
    const int32_t within = (1 << list->batch_bits) - 1, start = first & ~within;
    return (gvn_stretch){start, GVN_MIN((end + within) & ~within, list->count) - start};
}

/* Sets the span of the row graph's edges that are within reach, for one vector of blocks. */
static void find_spans(const gvn_solver *solver, int32_t vector) {
    const gvn_row_edges *list = &solver->rows->edges;
    const gvn_blocks *blocks = &solver->panel->blocks;
    const gvn_floats lowest = blocks->lowest[vector], highest = blocks->highest[vector];
    const gvn_floats discounts = blocks->discounts[vector], zero = {0};
    /* Counts from each end of the list to the furthest edge that is within reach. */
    gvn_floats forward = zero, backward = gvn_splat((float)list->count + 1);
    gvn_floats end = zero, rest = zero;
    for (const gvn_row_edge *edge = list->edges; edge < list->edges + list->count; edge++) {
        const gvn_floats gap = gvn_max(gvn_max(lowest - edge->key, edge->key - highest), zero);
        const gvn_integers within = gap * gap + discounts <= edge->squared_reach;
        forward += 1;
        backward -= 1;
        end = gvn_max(end, (gvn_floats)(within & (gvn_integers)forward));
        rest = gvn_max(rest, (gvn_floats)(within & (gvn_integers)backward));
    }
    const gvn_floats first = gvn_min((float)list->count - rest, end);
    for (int lane = 0; lane < GVN_LANES; lane++)
        solver->spans[vector * GVN_LANES + lane] =
            whole_batches(list, (int32_t)first[lane], (int32_t)end[lane]);
}

/* Writes a block's coefficients, with the weights of the row graph's edges. */
static void prepare(gvn_solver *solver, int32_t index, gvn_stretch span, gvn_floats *coefficients) {
    const gvn_base_kernel *kernel = &solver->kernel->edge;
    const gvn_row_edges *list = &solver->rows->edges;
    const gvn_blocks *blocks = &solver->panel->blocks;
    const gvn_row_edge *edges = list->edges + span.first;
    const gvn_integers *items = blocks->items + (int64_t)index * kernel->expression.item_words;
    if (gvn_takes_gaussian(solver)) {
        const gvn_floats keys = (gvn_floats)*items;
        const float rate = kernel->rate;
        for (int32_t edge = 0; edge < span.count; edge++)
            coefficients[edge] = gvn_gaussian(rate, edges[edge].key - keys) * edges[edge].weight;
        return;
    }
    const gvn_block *block = &blocks->blocks[index];
    int64_t failed =
        gvn_compare(solver, kernel, (gvn_items){solver->rows->walk->edge_items, items},
                    list->pairings + span.first, span.count, &block->occupied, coefficients);
    if (failed >= 0)
        gvn_note_failure(solver, GVN_EDGE_KERNEL_OUT_OF_RANGE, block->ends[0][failed % GVN_LANES]);
    for (int32_t edge = 0; edge < span.count; edge++)
        coefficients[edge] *= edges[edge].weight;
}

/* Blocks are cached, and applied, from the last to the first. */
void gvn_start_blocks(gvn_solver *solver) {
    const int32_t count = solver->panel->blocks.count;
    for (int32_t vector = 0; vector * GVN_LANES < count; vector++)
        find_spans(solver, vector);
    solver->cached = (size_t)count * (size_t)solver->rows->edges.count <= solver->capacity;
    gvn_floats *coefficients = solver->coefficients;
    for (int32_t index = count - 1; solver->cached && index >= 0; index--) {
        prepare(solver, index, solver->spans[index], coefficients);
        coefficients += solver->spans[index].count;
    }
}

GVN_INLINE void take_step(gvn_step step, uintptr_t coefficients, const gvn_chunk *far_ends,
                          gvn_floats *sums) {
    const uintptr_t address = coefficients + (uint32_t)step;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer could not start before its array. */
    const gvn_floats coefficient = *(const gvn_floats *)address;
    const gvn_floats *values = *GVN_AT(far_ends, (size_t)(step >> 32));
    sums[0] += coefficient * values[0];
    sums[1] += coefficient * values[1];
}

static const uint32_t *places_from(const gvn_rows *rows, int32_t edge) {
    const int bits = rows->edges.batch_bits;
    return rows->edges.places +
           ((edge + ((int64_t)1 << bits) - 1) >> bits) * rows->walk->node_count;
}

GVN_APART void apply_block(const gvn_solver *solver, int32_t index, gvn_stretch span,
                           const gvn_chunk *source, const gvn_floats *coefficients) {
    const gvn_block block = solver->panel->blocks.blocks[index];
    const int64_t row_count = solver->rows->walk->node_count;
    const gvn_step *steps = solver->rows->edges.steps;
    const uint32_t *firsts = places_from(solver->rows, span.first);
    const uint32_t *ends = places_from(solver->rows, span.first + span.count);
    /* Where the first edge's coefficient would be. */
    const uintptr_t origin = (uintptr_t)coefficients - (size_t)span.first * sizeof(gvn_floats);
    gvn_chunk *far_ends = (gvn_chunk *)solver->gathered, *partial = solver->partial;
    for (int64_t row = 0; row < row_count; row++) {
        const gvn_floats low = source[row][0], high = source[row][1];
        far_ends[row][0] = gvn_lookup(low, high, block.ends[1]);
        far_ends[row][1] = gvn_lookup(low, high, block.ends[0]);
    }
    for (int64_t row = 0; row < row_count; row++) {
        const gvn_step *step = steps + firsts[row], *end = steps + ends[row];
        if (step == end)
            continue;
        gvn_chunk sums = {0};
        do {
            take_step(*step, origin, far_ends, sums);
        } while (++step != end);
        GVN_UNROLL
        for (int half = 0; half < 2; half++) {
            gvn_floats total = partial[row][half];
            GVN_UNROLL
            for (int use = 0; use < GVN_USES_IN(half); use++)
                total +=
                    block.probabilities[use][half] *
                    gvn_lookup_window(sums, use % GVN_WINDOWS_IN_CHUNK, block.sources[use][half]);
            partial[row][half] = total;
        }
    }
}

/*
 * With a source of at least V, `partial` bounds what the blocks so far multiply each unknown by.
 * The largest of those bounds their norm, as Collatz and Wielandt showed for any positive vector.
 */
static void bound_tail(const gvn_solver *solver, gvn_floats *tail) {
    const float *inverses = solver->rows->edges.inverse_degrees;
    gvn_chunk largest = {0};
    for (int32_t row = 0; row < solver->rows->walk->node_count; row++) {
        GVN_UNROLL
        for (int half = 0; half < 2; half++)
            largest[half] = gvn_max(largest[half], solver->partial[row][half] * inverses[row]);
    }
    memcpy(tail, largest, sizeof largest);
}

static float largest_lane(const gvn_floats *chunk) {
    const gvn_floats values = gvn_max(chunk[0], chunk[1]);
    float largest = 0;
    for (int lane = 0; lane < GVN_LANES; lane++)
        largest = GVN_MAX(largest, values[lane]);
    return largest;
}

/* What is left out grows twice by up to 1 / (1 - |N|): in the step, and in the solution. */
static int32_t count_needed_blocks(const gvn_solver *solver) {
    int32_t count = solver->panel->blocks.count;
    if (solver->tails_state != GVN_TAILS_KNOWN)
        return count;
    const float gap = 1 - solver->norm_bound;
    gvn_chunk leeways;
    gvn_spread_to_chunk(solver->panel, solver->leeways * (gap * gap), 0, leeways);
    while (count > 0 && !gvn_any((solver->tails[count - 1][0] >= leeways[0]) |
                                 (solver->tails[count - 1][1] >= leeways[1])))
        count--;
    return count;
}

static void apply_first_blocks(gvn_solver *solver, const gvn_chunk *source, int32_t count,
                               bool bounding) {
    gvn_floats *coefficients = solver->coefficients;
    for (int32_t index = solver->panel->blocks.count - 1; index >= 0; index--) {
        const gvn_stretch span = solver->spans[index];
        /* Cached coefficients are cut alike, so that the memory limit changes no bit. */
        for (int32_t done = 0; index < count && done < span.count; done += GVN_EDGES_AT_ONCE) {
            const gvn_stretch part = {span.first + done,
                                      GVN_MIN(span.count - done, GVN_EDGES_AT_ONCE)};
            if (!solver->cached)
                prepare(solver, index, part, coefficients);
            apply_block(solver, index, part, source, coefficients + (solver->cached ? done : 0));
        }
        if (bounding)
            bound_tail(solver, solver->tails[index]);
        coefficients += solver->cached ? span.count : 0;
    }
}

void gvn_apply_head(gvn_solver *solver, const gvn_chunk *source) {
    apply_first_blocks(solver, source, solver->panel->blocks.head, false);
}

void gvn_apply_blocks(gvn_solver *solver, const gvn_chunk *source) {
    const bool bounding = solver->tails_state == GVN_TAILS_WANTED;
    apply_first_blocks(solver, source, count_needed_blocks(solver), bounding);
    if (bounding) {
        solver->tails_state = GVN_TAILS_KNOWN;
        solver->norm_bound = GVN_MIN(largest_lane(solver->tails[0]), 1);
    }
}
