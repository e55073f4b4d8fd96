/* Applying a panel's arcs with lookups in registers, which needs no transposes. */
#include "kernels/graph_kernel/cpu_solver.h"

/* Moves a window to the slots of its band whose keys are within reach of a higher key. */
static void advance_window(gvn_band *window, gvn_band band, const gvn_slots *slots, float key,
                           float reach) {
    int32_t first = window->first, end = first + window->count;
    while (end < band.first + band.count && slots->lowest[end] <= key + reach)
        end++;
    while (first < end && slots->highest[first] < key - reach)
        first++;
    window->first = first;
    window->count = end - first;
}

static void note_failed_slot(gvn_solver *solver, int32_t chunk, int64_t failed) {
    const gvn_slots *slots = &solver->panel->slots;
    int32_t slot = solver->pairings[failed / GVN_LANES].right;
    const gvn_band *second = slots->bands + slots->band_offsets[2 * chunk + 1];
    bool half = second < slots->bands + slots->band_offsets[2 * chunk + 2] && slot >= second->first;
    gvn_note_failure(solver, GVN_EDGE_KERNEL_OUT_OF_RANGE,
                     (2 * chunk + half) * GVN_LANES + failed % GVN_LANES);
}

/*
 * Writes the spans and coefficients of a batch of kinds from `kind` on, for one chunk, and returns
 * the next kind. There is a span for each kind and band.
 */
static int32_t prepare(gvn_solver *solver, int32_t chunk, int32_t kind, gvn_cursor *cursor) {
    const gvn_walk *walk = solver->rows->walk;
    const gvn_base_kernel *kernel = &solver->kernel->edge;
    const gvn_slots *slots = &solver->panel->slots;
    const gvn_band *bands = slots->bands + slots->band_offsets[2 * chunk];
    const int32_t band_count = slots->band_offsets[2 * chunk + 2] - slots->band_offsets[2 * chunk];
    gvn_band *windows = solver->windows, *spans = cursor->spans;
    gvn_pairing *pairings = solver->pairings;
    for (int32_t band = 0; kind == 0 && band < band_count; band++)
        windows[band] = (gvn_band){bands[band].chunk, bands[band].first, 0};
    int32_t count = 0;
    for (; kind < walk->edge_kind_count && GVN_MAX(count, spans - cursor->spans) < GVN_BATCH;
         kind++) {
        float key = gvn_item_key(kernel, walk->edge_items, kind);
        for (int32_t band = 0; band < band_count; band++) {
            advance_window(&windows[band], bands[band], slots, key, kernel->reach);
            gvn_band span = *spans++ = windows[band];
            for (int32_t slot = span.first; slot < span.first + span.count; slot++)
                pairings[count++] = (gvn_pairing){kind, slot};
        }
    }
    int64_t failed = gvn_compare(solver, kernel, (gvn_items){walk->edge_items, slots->items},
                                 slots->probabilities, count, cursor->coefficients);
    if (failed >= 0)
        note_failed_slot(solver, chunk, failed);
    *cursor = (gvn_cursor){cursor->coefficients + count, spans};
    return kind;
}

void gvn_start_lookups(gvn_solver *solver) {
    int32_t kind_count = solver->rows->walk->edge_kind_count;
    solver->cached = (size_t)kind_count * (size_t)solver->panel->slots.count <= solver->capacity;
    gvn_cursor cursor = {solver->coefficients, solver->spans};
    for (int32_t chunk = 0; solver->cached && chunk < solver->panel->chunk_count; chunk++)
        for (int32_t kind = 0; kind < kind_count;)
            kind = prepare(solver, chunk, kind, &cursor);
}

/* What stays the same over one chunk of a product. */
typedef struct sweep {
    const gvn_chunk *source;
    int64_t row_count;
    const gvn_integers *lanes;
    int32_t band_counts[2];
    const gvn_row_run *runs;
    gvn_chunk *partial;
} sweep;

/* Applies one kind to `count` of its runs, and returns the cursor behind that kind. */
GVN_INLINE gvn_cursor apply_runs(const sweep *self, gvn_cursor cursor, int32_t first, int count,
                                 bool shared) {
    const gvn_row_run *runs = self->runs + first;
    GVN_UNROLL
    for (int half = 0; half < 2; half++) {
        gvn_floats sums[4] = {0};
        for (int32_t band = 0; band < self->band_counts[half]; band++) {
            gvn_band span = *cursor.spans++;
            const gvn_chunk *rows = self->source + span.chunk * self->row_count;
            const gvn_integers *lanes = self->lanes + span.first;
            gvn_floats low[4], high[4];
            GVN_UNROLL
            for (int run = 0; run < count; run++) {
                low[run] = rows[runs[run].source][0];
                high[run] = rows[runs[run].source][1];
            }
            for (int32_t slot = 0; slot < span.count; slot++) {
                GVN_UNROLL
                for (int run = 0; run < count; run++)
                    sums[run] +=
                        cursor.coefficients[slot] * gvn_lookup(low[run], high[run], lanes[slot]);
            }
            cursor.coefficients += span.count;
        }
        GVN_UNROLL
        for (int run = 0; run < count; run++)
            if (shared)
                self->partial[first + run][half] = sums[run];
            else
                self->partial[runs[run].target][half] += runs[run].probability * sums[run];
    }
    return cursor;
}

GVN_INLINE gvn_cursor apply_kinds_as(sweep self, gvn_cursor cursor, const int32_t *offsets,
                                     int32_t count, bool shared) {
    for (int32_t kind = 0; kind < count; kind++) {
        int32_t run = offsets[kind], end = offsets[kind + 1];
        for (; end - run > 4; run += 4)
            apply_runs(&self, cursor, run, 4, shared);
        cursor = end - run == 4 ? apply_runs(&self, cursor, run, 4, shared)
                                : apply_runs(&self, cursor, run, 2, shared);
    }
    return cursor;
}

static gvn_cursor apply_kinds(const sweep *self, const gvn_rows *rows, gvn_cursor cursor,
                              int32_t begin, int32_t end) {
    const int32_t *offsets = rows->kind_offsets + begin;
    return rows->terms ? apply_kinds_as(*self, cursor, offsets, end - begin, true)
                       : apply_kinds_as(*self, cursor, offsets, end - begin, false);
}

void gvn_apply_lookups(gvn_solver *solver, const gvn_chunk *source, int32_t chunk,
                       gvn_cursor *cursor) {
    const gvn_rows *rows = solver->rows;
    const int32_t kind_count = rows->walk->edge_kind_count;
    const int32_t *band_offsets = solver->panel->slots.band_offsets + 2 * chunk;
    const sweep self = {source,
                        rows->walk->node_count,
                        solver->panel->slots.sources,
                        {band_offsets[1] - band_offsets[0], band_offsets[2] - band_offsets[1]},
                        rows->runs,
                        solver->partial};
    if (!rows->terms)
        memset(solver->partial, 0, (size_t)self.row_count * sizeof(gvn_chunk));
    if (solver->cached)
        *cursor = apply_kinds(&self, rows, *cursor, 0, kind_count);
    for (int32_t kind = 0; !solver->cached && kind < kind_count;) {
        gvn_cursor written = *cursor;
        int32_t next = prepare(solver, chunk, kind, &written);
        apply_kinds(&self, rows, *cursor, kind, next);
        kind = next;
    }
}
