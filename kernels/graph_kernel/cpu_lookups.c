/* Applying a panel's arcs with lookups in registers, which needs no transposes. */
#include "kernels/graph_kernel/cpu_solver.h"

/* What stays the same over one chunk of a product. */
typedef struct sweep {
    const gvn_chunk *source;
    int64_t row_count;
    const gvn_band *bands, *bands_end;
    const gvn_integers *lanes; /* Of the chunk's first slot. */
    gvn_stretch slots;
    const gvn_row_run *runs;
    gvn_chunk *partial;
} sweep;

static sweep start_sweep(const gvn_solver *solver, const gvn_chunk *source, int32_t chunk) {
    const gvn_slots *slots = &solver->panel->slots;
    const gvn_band *begin = slots->bands + slots->band_offsets[chunk];
    const gvn_band *end = slots->bands + slots->band_offsets[chunk + 1];
    return (sweep){source,
                   solver->rows->walk->node_count,
                   begin,
                   end,
                   slots->sources + begin->first,
                   {begin->first, end->first - begin->first},
                   solver->rows->runs,
                   solver->partial};
}

static void note_failed_slot(gvn_solver *solver, const sweep *self, int32_t chunk, int64_t failed) {
    const int32_t slot = solver->pairings[failed / GVN_LANES].right;
    const gvn_band *band = self->bands;
    while (slot >= band[1].first)
        band++;
    const bool half = slot >= band->first + band->counts[0];
    gvn_note_failure(solver, GVN_EDGE_KERNEL_OUT_OF_RANGE,
                     (2 * chunk + half) * GVN_LANES + failed % GVN_LANES);
}

/* Evaluates a batch of kinds from `kind` on, each for all the chunk's slots; returns the next. */
static int32_t prepare(gvn_solver *solver, const sweep *self, int32_t chunk, int32_t kind,
                       gvn_floats *coefficients) {
    const gvn_walk *walk = solver->rows->walk;
    const gvn_slots *slots = &solver->panel->slots;
    gvn_pairing *pairings = solver->pairings;
    const gvn_stretch own = self->slots;
    int32_t count = 0;
    for (; kind < walk->edge_kind_count && count < GVN_BATCH; kind++)
        for (int32_t slot = own.first; slot < own.first + own.count; slot++)
            pairings[count++] = (gvn_pairing){kind, slot};
    int64_t failed =
        gvn_compare(solver, &solver->kernel->edge, (gvn_items){walk->edge_items, slots->items},
                    pairings, count, slots->probabilities, coefficients);
    if (failed >= 0)
        note_failed_slot(solver, self, chunk, failed);
    return kind;
}

/* The cache is [chunk][kind][slot]. */
static gvn_floats *cached(const gvn_solver *solver, const sweep *self, int64_t kind) {
    return solver->coefficients + (int64_t)self->slots.first * solver->rows->walk->edge_kind_count +
           kind * self->slots.count;
}

void gvn_start_lookups(gvn_solver *solver) {
    const int32_t kind_count = solver->rows->walk->edge_kind_count;
    solver->cached = (size_t)kind_count * (size_t)solver->panel->slots.count <= solver->capacity;
    for (int32_t chunk = 0; solver->cached && chunk < solver->panel->chunk_count; chunk++) {
        const sweep self = start_sweep(solver, NULL, chunk);
        for (int32_t kind = 0; kind < kind_count;)
            kind = prepare(solver, &self, chunk, kind, cached(solver, &self, kind));
    }
}

GVN_INLINE void sum_runs(const sweep *self, const gvn_floats *coefficients, const gvn_row_run *runs,
                         int count, gvn_chunk *sums) {
    int64_t slot = 0;
    GVN_UNROLL
    for (int run = 0; run < count; run++)
        sums[run][0] = sums[run][1] = gvn_splat(0);
    for (const gvn_band *band = self->bands; band < self->bands_end; band++) {
        const size_t window = (size_t)band->source, first = window % GVN_WINDOWS_IN_CHUNK;
        const gvn_chunk *rows = self->source + window / GVN_WINDOWS_IN_CHUNK * self->row_count;
        gvn_chunk values[4];
        GVN_UNROLL
        for (int run = 0; run < count; run++) {
            values[run][0] = (*GVN_AT(rows, runs[run].source))[first];
            values[run][1] = (*GVN_AT(rows, runs[run].source))[1];
        }
        GVN_UNROLL
        for (int half = 0; half < 2; half++)
            for (const int64_t end = slot + band->counts[half]; slot != end; slot++) {
                const gvn_floats coefficient = coefficients[slot];
                const gvn_integers lanes = self->lanes[slot];
                GVN_UNROLL
                for (int run = 0; run < count; run++)
                    sums[run][half] += coefficient * gvn_lookup_window(values[run], 0, lanes);
            }
    }
}

GVN_INLINE void apply_runs(const sweep *self, const gvn_floats *coefficients, int64_t first,
                           int count, bool shared) {
    const gvn_row_run *runs = self->runs + first;
    gvn_chunk sums[4];
    sum_runs(self, coefficients, runs, count, sums);
    GVN_UNROLL
    for (int run = 0; run < count; run++) {
        const float probability = runs[run].probability;
        gvn_floats *target =
            shared ? self->partial[first + run] : *GVN_AT(self->partial, runs[run].target);
        GVN_UNROLL
        for (int half = 0; half < 2; half++)
            target[half] = shared ? sums[run][half] : target[half] + probability * sums[run][half];
    }
}

GVN_INLINE void apply_kinds(sweep self, const gvn_floats *coefficients, const int32_t *offsets,
                            const int32_t *last, bool shared) {
    for (; offsets < last; offsets++, coefficients += self.slots.count) {
        int64_t run = offsets[0], end = offsets[1];
        for (; shared && end - run >= 4; run += 4)
            apply_runs(&self, coefficients, run, 4, shared);
        for (; run < end; run += 2)
            apply_runs(&self, coefficients, run, 2, shared);
    }
}

void gvn_apply_lookups(gvn_solver *solver, const gvn_chunk *source, int32_t chunk) {
    const gvn_rows *rows = solver->rows;
    const int32_t kind_count = rows->walk->edge_kind_count, *offsets = rows->kind_offsets;
    const sweep self = start_sweep(solver, source, chunk);
    gvn_floats *coefficients = solver->cached ? cached(solver, &self, 0) : solver->coefficients;
    if (!rows->shared)
        memset(solver->partial, 0, (size_t)self.row_count * sizeof(gvn_chunk));
    for (int32_t kind = 0, next = kind_count; kind < kind_count; kind = next) {
        if (!solver->cached)
            next = prepare(solver, &self, chunk, kind, coefficients);
        if (rows->shared)
            apply_kinds(self, coefficients, offsets + kind, offsets + next, true);
        else
            apply_kinds(self, coefficients, offsets + kind, offsets + next, false);
    }
}
