/* Passes over a vector's rows, which end a product and do an iteration's vector work as they go. */
#include "kernels/graph_kernel/cpu_solver.h"

/* One chunk of a pass over the rows. */
typedef struct finishing {
    const gvn_chunk *similarities, *weights, *source;
    gvn_chunk *partial, *product, *residual, *change, *direction, *solution, *lead;
    const gvn_visit *visit;
    const gvn_term *term;
    gvn_chunk step, turn, weighted, plain, tally;
} finishing;

/* The weight of an inner product is d d' / V, so that a product's needs no division. */
GVN_INLINE void finish_product(finishing *self, gvn_visit visit, int half, gvn_floats sum,
                               gvn_pass which) {
    const gvn_floats value = (*GVN_AT(self->similarities, visit.kind))[half] * sum;
    const gvn_floats other =
        which == GVN_FIRST_PRODUCT ? value : (*GVN_AT(self->source, visit.row))[half];
    (*GVN_AT(self->product, visit.row))[half] = value;
    self->weighted[half] += visit.degree * sum * other;
    if (which == GVN_FIRST_PRODUCT)
        self->tally[half] += visit.start * value;
}

/* direction = lead + turn direction, and solution += step direction. */
GVN_INLINE void move_unknown(const finishing *self, size_t row, int half, gvn_floats lead) {
    gvn_floats *direction = *GVN_AT(self->direction, row) + half;
    const gvn_floats next = lead + self->turn[half] * *direction;
    *direction = next;
    (*GVN_AT(self->solution, row))[half] += self->step[half] * next;
}

/* Leaves the lead's squared norm in `weighted`, and its product with the residual in `plain`. */
GVN_INLINE void finish_lead(finishing *self, gvn_visit visit, int half, gvn_floats sum) {
    const gvn_floats residual = (*GVN_AT(self->residual, visit.row))[half];
    const gvn_floats lead = residual + (*GVN_AT(self->similarities, visit.kind))[half] * sum;
    const gvn_floats weighted = (*GVN_AT(self->weights, visit.kind))[half] * visit.degree * lead;
    (*GVN_AT(self->lead, visit.row))[half] = lead;
    self->weighted[half] += weighted * lead;
    self->plain[half] += weighted * residual;
}

GVN_INLINE void finish_residual(finishing *self, gvn_visit visit, int half, gvn_floats sum,
                                gvn_pass which) {
    gvn_floats *residual = *GVN_AT(self->residual, visit.row) + half;
    gvn_floats *change = *GVN_AT(self->change, visit.row) + half;
    gvn_floats value = *residual, image = {0}; /* The system times what leads the direction. */
    if (which == GVN_AFTER_PRODUCT) {
        const gvn_floats lead = (*GVN_AT(self->source, visit.row))[half];
        image = lead - (*GVN_AT(self->product, visit.row))[half];
        move_unknown(self, visit.row, half, lead);
    } else if (which == GVN_SECOND_PRODUCT) {
        image = value - (*GVN_AT(self->similarities, visit.kind))[half] * sum;
    }
    if (which != GVN_START) {
        image += self->turn[half] * *change;
        *residual = value -= self->step[half] * image;
    }
    *change = image;
    const gvn_floats square = value * value;
    self->weighted[half] += (*GVN_AT(self->weights, visit.kind))[half] * visit.degree * square;
    self->plain[half] += square;
    if (which != GVN_AFTER_PRODUCT)
        self->tally[half] += visit.start * value;
}

GVN_INLINE void finish_row(finishing *self, const gvn_floats *sums, gvn_pass which) {
    const gvn_visit visit = *self->visit;
    GVN_UNROLL
    for (int half = 0; half < 2; half++)
        if (which == GVN_ONLY_PRODUCT || which == GVN_FIRST_PRODUCT)
            finish_product(self, visit, half, sums[half], which);
        else if (which == GVN_PRECONDITION)
            finish_lead(self, visit, half, sums[half]);
        else
            finish_residual(self, visit, half, sums[half], which);
}

GVN_INLINE void finish_group(finishing *self, const gvn_visit *end, int group, gvn_pass which) {
    for (; self->visit < end; self->visit++) {
        const int32_t count = group > 0 ? group : self->visit->term_count;
        gvn_chunk sums = {gvn_splat(-0.0F), gvn_splat(-0.0F)}; /* Adding to -0 is free. */
        for (int32_t index = 0; index < count; index++) {
            const gvn_term term = self->term[index];
            sums[0] += term.probability * (*GVN_AT(self->partial, term.run))[0];
            sums[1] += term.probability * (*GVN_AT(self->partial, term.run))[1];
        }
        self->term += count;
        finish_row(self, sums, which);
    }
}

/* Takes each row of `partial`, and leaves it clear for the next product. */
GVN_INLINE void finish_unshared(const gvn_solver *solver, finishing *self, gvn_pass which) {
    /* By blocks, an edge has one weight for both its arcs, which degrees turn into probabilities.
     */
    const float *inverses = gvn_takes_blocks(solver) ? solver->rows->edges.inverse_degrees : NULL;
    const int32_t row_count = solver->rows->walk->node_count;
    for (int32_t row = 0; row < row_count; row++, self->visit++) {
        gvn_floats *partial = self->partial[row];
        const float scale = inverses ? inverses[row] : 1;
        const gvn_chunk sums = {scale * partial[0], scale * partial[1]};
        partial[0] = partial[1] = gvn_splat(0);
        finish_row(self, sums, which);
    }
}

GVN_INLINE finishing start_chunk(const gvn_solver *solver, const gvn_chunk *source, int32_t chunk) {
    const gvn_rows *rows = solver->rows;
    const gvn_panel *panel = solver->panel;
    const int64_t first = (int64_t)chunk * rows->walk->node_count;
    const int64_t first_kind = (int64_t)chunk * rows->walk->node_kind_count;
    finishing self = {solver->similarities + first_kind,
                      solver->weights + first_kind,
                      source + first,
                      solver->partial + (panel->transposed ? chunk * gvn_partial_rows(rows) : 0),
                      solver->product + first,
                      solver->residual + first,
                      solver->change + first,
                      solver->direction + first,
                      solver->solution + first,
                      solver->lead,
                      rows->visits,
                      .term = rows->terms};
    gvn_spread_to_chunk(panel, solver->steps, chunk, self.step);
    gvn_spread_to_chunk(panel, solver->turns, chunk, self.turn);
    return self;
}

/* Leaves an inner product in `sums`, and a residual's plain squared norm in `squares`. */
GVN_INLINE void end_chunk(const gvn_solver *solver, const finishing *self, int32_t chunk,
                          gvn_pass which) {
    GVN_UNROLL
    for (int half = 0; half < 2; half++) {
        const int32_t vector = 2 * chunk + half;
        if (which == GVN_ONLY_PRODUCT || which == GVN_FIRST_PRODUCT) {
            solver->sums[vector] -= self->weighted[half] * solver->panel->degrees[vector];
            solver->tallies[chunk].product[half] = self->tally[half];
        } else {
            solver->sums[vector] = self->weighted[half];
            solver->squares[vector] = self->plain[half];
            solver->tallies[chunk].residual[half] = self->tally[half];
        }
    }
}

GVN_INLINE void pass_chunk(gvn_solver *solver, const gvn_chunk *source, int32_t chunk,
                           gvn_pass which) {
    const gvn_rows *rows = solver->rows;
    const bool multiplies = which != GVN_START && which != GVN_AFTER_PRODUCT;
    if (multiplies && !solver->panel->transposed)
        gvn_apply_lookups(solver, source, chunk);
    finishing self = start_chunk(solver, source, chunk);
    if (multiplies && which != GVN_PRECONDITION && rows->shared) {
        GVN_UNROLL
        for (int group = 0; group <= GVN_UNROLLED_TERMS; group++)
            finish_group(&self, rows->group_ends[group], group, which);
    } else if (multiplies) {
        finish_unshared(solver, &self, which);
    } else {
        for (const gvn_visit *end = rows->group_ends[GVN_UNROLLED_TERMS]; self.visit < end;
             self.visit++)
            finish_row(&self, (gvn_chunk){0}, which);
    }
    end_chunk(solver, &self, chunk, which);
}

/* In a step of two, the direction is that of x, so it is led by (I + N) residual. */
static void move_solution(gvn_solver *solver, const gvn_chunk *source, int32_t chunk) {
    const size_t row_count = (size_t)solver->rows->walk->node_count;
    const finishing self = start_chunk(solver, source, chunk);
    for (size_t row = 0; row < row_count; row++) {
        GVN_UNROLL
        for (int half = 0; half < 2; half++)
            move_unknown(&self, row * sizeof(gvn_chunk), half,
                         self.residual[row][half] + self.product[row][half]);
    }
}

#define DEFINE_PASS(name, which)                                                                   \
    static void name(gvn_solver *solver, const gvn_chunk *source, int32_t chunk) {                 \
        pass_chunk(solver, source, chunk, which);                                                  \
    }

DEFINE_PASS(start, GVN_START)
DEFINE_PASS(precondition, GVN_PRECONDITION)
DEFINE_PASS(only_product, GVN_ONLY_PRODUCT)
DEFINE_PASS(after_product, GVN_AFTER_PRODUCT)
DEFINE_PASS(first_product, GVN_FIRST_PRODUCT)
DEFINE_PASS(second_product, GVN_SECOND_PRODUCT)

gvn_part_work *const gvn_passes[] = {
    [GVN_START] = start,
    [GVN_PRECONDITION] = precondition,
    [GVN_ONLY_PRODUCT] = only_product,
    [GVN_AFTER_PRODUCT] = after_product,
    [GVN_FIRST_PRODUCT] = first_product,
    [GVN_BETWEEN_PRODUCTS] = move_solution,
    [GVN_SECOND_PRODUCT] = second_product,
};
