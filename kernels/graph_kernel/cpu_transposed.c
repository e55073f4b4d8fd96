/*
 * Applying a panel's arcs to blocks of GVN_LANES runs that are transposed into the lanes. Its cost
 * does not depend on where the arcs lead, and it needs no fast lookup.
 */
#include "kernels/graph_kernel/cpu_solver.h"

/* The number of the panel's kinds whose key is below `bound`, or with `inclusive` not above. */
static int32_t count_kinds(const gvn_solver *solver, float bound, bool inclusive) {
    const gvn_links *links = &solver->panel->links;
    int32_t low = 0, high = links->kind_count;
    while (low < high) {
        int32_t middle = low + (high - low) / 2;
        float key = gvn_item_key(&solver->kernel->edge, links->items, middle);
        if (key < bound || (inclusive && key == bound))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Where the spans and coefficients of a slab's next block are. */
typedef struct cursor {
    gvn_floats *coefficients;
    gvn_stretch *span;
} cursor;

static cursor start_of_slab(const gvn_solver *solver, int32_t slab) {
    const int64_t block = solver->cached ? solver->rows->slabs.offsets[slab] / GVN_LANES : 0;
    return (cursor){solver->coefficients + block * solver->panel->links.kind_count,
                    solver->spans + block};
}

static cursor after(cursor at) {
    return (cursor){at.coefficients + at.span->count, at.span + 1};
}

static void evaluate(gvn_solver *solver, gvn_stretch span, gvn_floats *coefficients) {
    const gvn_links *links = &solver->panel->links;
    for (int32_t index = 0; index < span.count; index++)
        solver->pairings[index] = (gvn_pairing){span.first + index, 0};
    const gvn_floats one = gvn_splat(1);
    int64_t failed =
        gvn_compare(solver, &solver->kernel->edge, (gvn_items){links->items, solver->lane_items},
                    solver->pairings, span.count, &one, coefficients);
    if (failed >= 0)
        gvn_note_failure(solver, GVN_EDGE_KERNEL_OUT_OF_RANGE,
                         links->links[links->kind_offsets[span.first + failed / GVN_LANES]].low);
}

static void evaluate_gaussian(const gvn_solver *solver, gvn_stretch span,
                              gvn_floats *coefficients) {
    const uint32_t *keys = solver->panel->links.items + span.first;
    const gvn_floats own = (gvn_floats)*solver->lane_items;
    const float rate = solver->kernel->edge.rate;
    for (int32_t index = 0; index < span.count; index++)
        coefficients[index] = gvn_gaussian(rate, gvn_word_to_float(keys[index]) - own);
}

/* Writes the span of the panel's kinds that are within reach of a block, and their coefficients. */
static void prepare(gvn_solver *solver, const gvn_row_run *runs, cursor at) {
    const gvn_base_kernel *kernel = &solver->kernel->edge;
    const uint32_t *items = solver->rows->walk->edge_items;
    const int words = kernel->expression.item_words;
    float lowest = gvn_item_key(kernel, items, runs[0].kind) - kernel->reach;
    float highest = gvn_item_key(kernel, items, runs[GVN_LANES - 1].kind) + kernel->reach;
    const int32_t first = count_kinds(solver, lowest, false);
    *at.span = (gvn_stretch){first, count_kinds(solver, highest, true) - first};
    for (int lane = 0; lane < GVN_LANES; lane++)
        gvn_place_item(solver->lane_items, lane, items + (int64_t)runs[lane].kind * words, words);
    if (!gvn_takes_gaussian(solver))
        evaluate(solver, *at.span, at.coefficients);
    else if (solver->cached)
        evaluate_gaussian(solver, *at.span, at.coefficients);
}

static void prepare_slab(gvn_solver *solver, const gvn_chunk *source, int32_t slab) {
    const gvn_slabs *slabs = &solver->rows->slabs;
    cursor at = start_of_slab(solver, slab);
    for (int32_t run = slabs->offsets[slab]; run < slabs->offsets[slab + 1]; run += GVN_LANES) {
        prepare(solver, slabs->runs + run, at);
        at = after(at);
    }
}

void gvn_start_transposed(gvn_solver *solver) {
    const gvn_slabs *slabs = &solver->rows->slabs;
    const size_t blocks = (size_t)slabs->offsets[slabs->count] / GVN_LANES;
    solver->cached = blocks * ((size_t)solver->panel->links.kind_count + 1) <= solver->capacity;
    if (solver->cached)
        gvn_do_parts(solver, prepare_slab, NULL, slabs->count);
}

static void gather(const gvn_solver *solver, const gvn_chunk *source, const gvn_row_run *runs) {
    const int64_t row_count = solver->rows->walk->node_count;
    const int32_t vector_count = 2 * solver->panel->chunk_count;
    gvn_floats *gathered = solver->gathered, *scattered = solver->scattered;
    for (int32_t vector = 0; vector < vector_count; vector++) {
        const gvn_chunk *rows = source + vector / 2 * row_count;
        gvn_floats block[GVN_LANES];
        GVN_UNROLL
        for (int lane = 0; lane < GVN_LANES; lane++)
            block[lane] = (*GVN_AT(rows, runs[lane].source))[vector % 2];
        gvn_transpose(block);
        GVN_UNROLL
        for (int lane = 0; lane < GVN_LANES; lane++) {
            gathered[vector * GVN_LANES + lane] = block[lane];
            scattered[vector * GVN_LANES + lane] = gvn_splat(0);
        }
    }
}

/* With `fresh` it evaluates a Gaussian as it goes, which fills the time that the loads leave. */
GVN_INLINE void apply_links(const gvn_solver *solver, cursor at, bool fresh) {
    const gvn_links *links = &solver->panel->links;
    const gvn_stretch span = *at.span;
    const gvn_link *end = links->links + links->kind_offsets[span.first + span.count];
    const gvn_floats *gathered = solver->gathered, own = (gvn_floats)*solver->lane_items;
    const uint32_t *keys = links->items;
    const float rate = solver->kernel->edge.rate;
    gvn_floats *scattered = solver->scattered;
    for (const gvn_link *next = links->links + links->kind_offsets[span.first]; next < end;
         next++) {
        const gvn_link link = *next;
        const gvn_floats coefficient =
            fresh ? gvn_gaussian(rate, gvn_word_to_float(keys[link.kind]) - own)
                  : at.coefficients[link.kind - span.first];
        scattered[link.low] += coefficient * link.upward * gathered[link.high];
        scattered[link.high] += coefficient * link.downward * gathered[link.low];
    }
}

GVN_INLINE void scatter(const gvn_solver *solver, int32_t first, bool shared) {
    const gvn_row_run *runs = solver->rows->slabs.runs + first;
    const int64_t row_count = gvn_partial_rows(solver->rows);
    const int32_t vector_count = 2 * solver->panel->chunk_count;
    for (int32_t vector = 0; vector < vector_count; vector++) {
        gvn_chunk *rows = solver->partial + vector / 2 * row_count;
        const gvn_floats *scattered = solver->scattered + vector * GVN_LANES;
        gvn_floats block[GVN_LANES];
        GVN_UNROLL
        for (int lane = 0; lane < GVN_LANES; lane++)
            block[lane] = scattered[lane];
        gvn_transpose(block);
        GVN_UNROLL
        for (int lane = 0; lane < GVN_LANES; lane++)
            if (shared)
                rows[first + lane][vector % 2] = block[lane];
            else
                (*GVN_AT(rows, runs[lane].target))[vector % 2] +=
                    runs[lane].probability * block[lane];
    }
}

static void apply_slab(gvn_solver *solver, const gvn_chunk *source, int32_t slab) {
    const gvn_rows *rows = solver->rows;
    const gvn_slabs *slabs = &rows->slabs;
    cursor at = start_of_slab(solver, slab);
    for (int32_t run = slabs->offsets[slab]; run < slabs->offsets[slab + 1]; run += GVN_LANES) {
        if (!solver->cached)
            prepare(solver, slabs->runs + run, at);
        gather(solver, source, slabs->runs + run);
        if (!solver->cached && gvn_takes_gaussian(solver))
            apply_links(solver, at, true);
        else
            apply_links(solver, at, false);
        if (rows->shared)
            scatter(solver, run, true);
        else
            scatter(solver, run, false);
        if (solver->cached)
            at = after(at);
    }
}

void gvn_apply_transposed(gvn_solver *solver, const gvn_chunk *source) {
    gvn_do_parts(solver, apply_slab, source, solver->rows->slabs.count);
}
