/* Applying a panel's arcs with lookups in registers, which needs no transposes. */
#include "kernels/graph_kernel/cpu_solver.h"

/* The stretch of some slots that holds all those within reach of a key. */
static gvn_stretch narrow(const gvn_slots *slots, gvn_stretch all, float key, float squared_reach) {
    int32_t first = all.count, end = 0;
    for (int32_t base = 0; base < all.count; base += GVN_LANES) {
        gvn_floats gap = gvn_max(gvn_load(slots->lowest + all.first + base) - key,
                                 key - gvn_load(slots->highest + all.first + base));
        gap = gvn_max(gap, gvn_splat(0));
        unsigned near = gvn_lane_bits(
            (gap * gap <= squared_reach - gvn_load(slots->discounts + all.first + base)) &
            (gvn_lane_numbers() < all.count - base));
        first = near ? GVN_MIN(first, base + __builtin_ctz(near)) : first;
        end = near ? base + 32 - __builtin_clz(near) : end;
    }
    return (gvn_stretch){all.first + first, GVN_MAX(end - first, 0)};
}

/* Writes whole groups, with no branch on the count; there is room for the excess. */
static void pair_up(gvn_pairing *pairings, int32_t kind, gvn_stretch slots) {
    const gvn_integers odd = -(gvn_lane_numbers() & 1);
    gvn_integers group = (odd & (slots.first + (gvn_lane_numbers() >> 1))) | (~odd & kind);
    for (int32_t base = 0; base < GVN_MAX(slots.count, 1); base += GVN_LANES)
        for (int half = 0; half < 2; half++, group += odd & GVN_LANES / 2)
            memcpy(pairings + base + half * GVN_LANES / 2, &group, sizeof group);
}

static void note_failed_slot(gvn_solver *solver, int32_t chunk, int64_t failed) {
    const gvn_slots *slots = &solver->panel->slots;
    const int32_t slot = solver->pairings[failed / GVN_LANES].right;
    const gvn_band *band = slots->bands + slots->band_offsets[chunk];
    while (slot >= band->halves[1].first + band->halves[1].count)
        band++;
    gvn_note_failure(solver, GVN_EDGE_KERNEL_OUT_OF_RANGE,
                     (2 * chunk + (slot >= band->halves[1].first)) * GVN_LANES +
                         failed % GVN_LANES);
}

/*
 * Writes the spans and coefficients of a batch of kinds from `kind` on, for one chunk, and returns
 * the next kind. A span is what one kind needs of one band.
 */
static int32_t prepare(gvn_solver *solver, int32_t chunk, int32_t kind, gvn_cursor *cursor) {
    const gvn_walk *walk = solver->rows->walk;
    const gvn_base_kernel *kernel = &solver->kernel->edge;
    const gvn_slots slots = solver->panel->slots;
    const gvn_band *begin = slots.bands + slots.band_offsets[chunk];
    const gvn_band *end = slots.bands + slots.band_offsets[chunk + 1];
    gvn_band *span = cursor->spans;
    int32_t count = 0;
    for (; kind < walk->edge_kind_count && GVN_MAX(count, span - cursor->spans) < GVN_BATCH;
         kind++) {
        const float key = gvn_item_key(kernel, walk->edge_items, kind);
        const float squared_reach = solver->rows->squared_reaches[kind];
        for (const gvn_band *band = begin; band < end; band++, span++) {
            span->source = band->source * walk->node_count;
            for (int half = 0; half < 2; half++) {
                gvn_stretch near = band->halves[half];
                near = kernel->key < 0 ? near : narrow(&slots, near, key, squared_reach);
                span->halves[half] = near;
                pair_up(solver->pairings + count, kind, near);
                count += near.count;
            }
        }
    }
    int64_t failed = gvn_compare(solver, kernel, (gvn_items){walk->edge_items, slots.items},
                                 slots.probabilities, count, cursor->coefficients);
    if (failed >= 0)
        note_failed_slot(solver, chunk, failed);
    *cursor = (gvn_cursor){cursor->coefficients + count, span};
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
    const gvn_integers *lanes;
    int64_t band_count;
    const gvn_row_run *runs;
    gvn_chunk *partial;
} sweep;

/* Applies one kind to `count` of its runs, and returns the cursor behind that kind. */
GVN_INLINE gvn_cursor apply_runs(const sweep *self, gvn_cursor cursor, const gvn_row_run *runs,
                                 int count, gvn_chunk *sums) {
    GVN_UNROLL
    for (int run = 0; run < count; run++)
        sums[run][0] = sums[run][1] = gvn_splat(0);
    for (const gvn_band *end = cursor.spans + self->band_count; cursor.spans < end;
         cursor.spans++) {
        const gvn_chunk *rows = self->source + cursor.spans->source;
        gvn_chunk values[4];
        GVN_UNROLL
        for (int run = 0; run < count; run++) {
            values[run][0] = (*GVN_AT(rows, runs[run].source))[0];
            values[run][1] = (*GVN_AT(rows, runs[run].source))[1];
        }
        GVN_UNROLL
        for (int half = 0; half < 2; half++) {
            const gvn_integers *lanes = self->lanes + cursor.spans->halves[half].first;
            const gvn_floats *last = cursor.coefficients + cursor.spans->halves[half].count;
            for (; cursor.coefficients != last; cursor.coefficients++, lanes++) {
                const gvn_floats coefficient = *cursor.coefficients;
                const gvn_integers sources = *lanes;
                GVN_UNROLL
                for (int run = 0; run < count; run++)
                    sums[run][half] +=
                        coefficient * gvn_lookup(values[run][0], values[run][1], sources);
            }
        }
    }
    return cursor;
}

GVN_INLINE gvn_cursor store_runs(const sweep *self, gvn_cursor cursor, int64_t first, int count) {
    gvn_chunk sums[4];
    cursor = apply_runs(self, cursor, self->runs + first, count, sums);
    GVN_UNROLL
    for (int run = 0; run < count; run++) {
        self->partial[first + run][0] = sums[run][0];
        self->partial[first + run][1] = sums[run][1];
    }
    return cursor;
}

GVN_APART gvn_cursor apply_shared(sweep self, gvn_cursor cursor, const int32_t *offsets,
                                  const int32_t *last) {
    for (; offsets < last; offsets++) {
        int64_t run = offsets[0], end = offsets[1];
        for (; end - run > 4; run += 4)
            store_runs(&self, cursor, run, 4);
        cursor =
            end - run == 4 ? store_runs(&self, cursor, run, 4) : store_runs(&self, cursor, run, 2);
    }
    return cursor;
}

GVN_INLINE gvn_cursor apply_unshared_as(sweep self, gvn_cursor cursor, const gvn_row_run *runs,
                                        const gvn_row_run *end) {
    for (; runs < end; runs += 2) {
        gvn_chunk sums[2];
        gvn_cursor behind = apply_runs(&self, cursor, runs, 2, sums);
        GVN_UNROLL
        for (int run = 0; run < 2; run++) {
            const float probability = runs[run].probability;
            gvn_floats *target = *GVN_AT(self.partial, runs[run].target);
            target[0] += probability * sums[run][0];
            target[1] += probability * sums[run][1];
        }
        if (runs[2].kind != runs[0].kind || runs + 2 == end)
            cursor = behind;
    }
    return cursor;
}

GVN_APART gvn_cursor apply_unshared(sweep self, gvn_cursor cursor, const int32_t *offsets,
                                    const int32_t *last) {
    if (self.band_count != 1)
        return apply_unshared_as(self, cursor, self.runs + *offsets, self.runs + *last);
    self.band_count = 1; /* Small molecules: the compiler can now drop a loop. */
    return apply_unshared_as(self, cursor, self.runs + *offsets, self.runs + *last);
}

void gvn_apply_lookups(gvn_solver *solver, const gvn_chunk *source, int32_t chunk,
                       gvn_cursor *cursor) {
    const gvn_rows *rows = solver->rows;
    const gvn_slots *slots = &solver->panel->slots;
    const int32_t kind_count = rows->walk->edge_kind_count;
    const sweep self = {source, slots->sources,
                        slots->band_offsets[chunk + 1] - slots->band_offsets[chunk], rows->runs,
                        solver->partial};
    if (!rows->shared)
        memset(solver->partial, 0, (size_t)rows->walk->node_count * sizeof(gvn_chunk));
    for (int32_t kind = 0, next = kind_count; kind < kind_count; kind = next) {
        gvn_cursor written = *cursor;
        if (!solver->cached)
            next = prepare(solver, chunk, kind, &written);
        gvn_cursor behind = (rows->shared ? apply_shared : apply_unshared)(
            self, *cursor, rows->kind_offsets + kind, rows->kind_offsets + next);
        if (solver->cached)
            *cursor = behind;
    }
}
