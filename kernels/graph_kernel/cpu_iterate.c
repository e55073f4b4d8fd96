/*
 * Conjugate gradients on (I - N^2) z = b, with x = (I + N) z. That takes half the steps of those on
 * I - N, at two products each, and so halves the vector work and the sums. All the walks of a panel
 * go in step; a vector of scalars has a lane for each.
 */
#include "kernels/graph_kernel/cpu_solver.h"

#include <math.h>

typedef enum stage {
    FIRST_PRODUCT,  /* product = N direction; takes its squared norm from `sums`. */
    SECOND_PRODUCT, /* residual -= step (direction - N product); gives its two squared norms. */
} stage;

static gvn_floats sum_by_walk(const gvn_panel *panel, const gvn_floats *values) {
    gvn_floats sums = {0};
    for (int walk = 0; walk < panel->walk_count; walk++) {
        gvn_floats own = {0};
        for (int32_t vector = 0; vector < 2 * panel->chunk_count; vector++)
            own += gvn_select(panel->owners[vector] == walk, values[vector], gvn_splat(0));
        sums = gvn_select(gvn_lane_numbers() == walk, gvn_splat(gvn_sum(own)), sums);
    }
    return sums;
}

GVN_INLINE gvn_floats spread_to_lanes(const gvn_panel *panel, gvn_floats scalars, int32_t vector) {
    return gvn_lookup(scalars, scalars, panel->owners[vector]);
}

/* Adds up the runs of each row of a chunk, and does the stage's vector work while they are at hand.
 */
GVN_INLINE void finish_chunk(const gvn_solver *solver, int32_t chunk, const gvn_chunk *partial,
                             gvn_floats steps, stage which, bool shared) {
    const gvn_walk walk = *solver->rows->walk;
    const gvn_term *terms = solver->rows->terms;
    const int64_t first = (int64_t)chunk * walk.node_count;
    const gvn_chunk *similarities = solver->similarities + (int64_t)chunk * walk.node_kind_count;
    const gvn_chunk *weights = solver->weights + (int64_t)chunk * walk.node_kind_count;
    const gvn_chunk *direction = solver->direction + first;
    gvn_chunk *target = (which == FIRST_PRODUCT ? solver->product : solver->residual) + first;
    gvn_chunk step = {spread_to_lanes(solver->panel, steps, 2 * chunk),
                      spread_to_lanes(solver->panel, steps, 2 * chunk + 1)};
    gvn_chunk weighted = {0}, plain = {0};
    for (int32_t row = 0, arc = 0; row < walk.node_count; row++) {
        gvn_chunk sum = {0};
        for (int32_t end = walk.arc_offsets[row + 1]; shared && arc < end; arc++) {
            sum[0] += terms[arc].probability * partial[terms[arc].run][0];
            sum[1] += terms[arc].probability * partial[terms[arc].run][1];
        }
        const int32_t kind = walk.node_kinds[row];
        const float degree = walk.degrees[row];
        GVN_UNROLL
        for (int half = 0; half < 2; half++) {
            gvn_floats value = similarities[kind][half] * (shared ? sum[half] : partial[row][half]);
            if (which == SECOND_PRODUCT)
                value = target[row][half] + step[half] * (value - direction[row][half]);
            target[row][half] = value;
            weighted[half] += weights[kind][half] * value * (degree * value);
            plain[half] += value * value;
        }
    }
    for (int half = 0; half < 2; half++) {
        gvn_floats *sum = &solver->sums[2 * chunk + half];
        *sum = which == FIRST_PRODUCT ? *sum - weighted[half] : weighted[half];
        if (which == SECOND_PRODUCT)
            solver->squares[2 * chunk + half] = plain[half];
    }
}

GVN_INLINE void multiply(gvn_solver *solver, gvn_floats steps, stage which) {
    const gvn_chunk *source = which == FIRST_PRODUCT ? solver->direction : solver->product;
    gvn_cursor cursor = {solver->coefficients, solver->spans};
    if (solver->panel->transposed)
        gvn_apply_transposed(solver, source);
    for (int32_t chunk = 0; chunk < solver->panel->chunk_count; chunk++) {
        const gvn_chunk *partial = solver->partial;
        if (solver->panel->transposed)
            partial += chunk * gvn_partial_rows(solver->rows);
        else
            gvn_apply_lookups(solver, source, chunk, &cursor);
        if (solver->rows->terms)
            finish_chunk(solver, chunk, partial, steps, which, true);
        else
            finish_chunk(solver, chunk, partial, steps, which, false);
    }
}

void gvn_multiply_direction(gvn_solver *solver) {
    multiply(solver, gvn_splat(0), FIRST_PRODUCT);
}

/*
 * Adds the step to the solution and turns the direction, or on `starting` begins both. Gives the
 * direction's squared norm, and on starting its plain one too.
 */
GVN_INLINE void advance(const gvn_solver *solver, gvn_floats steps, gvn_floats turns,
                        bool starting) {
    const gvn_walk walk = *solver->rows->walk;
    for (int32_t chunk = 0; chunk < solver->panel->chunk_count; chunk++) {
        const int64_t first = (int64_t)chunk * walk.node_count;
        const gvn_chunk *weights = solver->weights + (int64_t)chunk * walk.node_kind_count;
        const gvn_chunk *residual = solver->residual + first, *product = solver->product + first;
        gvn_chunk *solution = solver->solution + first, *direction = solver->direction + first;
        gvn_chunk step, turn, weighted = {0}, plain = {0};
        for (int half = 0; half < 2; half++) {
            step[half] = spread_to_lanes(solver->panel, steps, 2 * chunk + half);
            turn[half] = spread_to_lanes(solver->panel, turns, 2 * chunk + half);
        }
        for (int32_t row = 0; row < walk.node_count; row++) {
            const int32_t kind = walk.node_kinds[row];
            const float degree = walk.degrees[row];
            GVN_UNROLL
            for (int half = 0; half < 2; half++) {
                gvn_floats value = residual[row][half], total = {0};
                if (!starting) {
                    gvn_floats old = direction[row][half];
                    total = solution[row][half] + step[half] * (old + product[row][half]);
                    value += turn[half] * old;
                }
                solution[row][half] = total;
                direction[row][half] = value;
                weighted[half] += weights[kind][half] * value * (degree * value);
                plain[half] += value * value;
            }
        }
        for (int half = 0; half < 2; half++) {
            solver->sums[2 * chunk + half] = weighted[half];
            if (starting)
                solver->squares[2 * chunk + half] = plain[half];
        }
    }
}

static gvn_integers walks_with_visible_degrees(const gvn_solver *solver) {
    gvn_floats least = {0};
    for (int walk = 0; walk < solver->panel->walk_count; walk++)
        least[walk] = solver->panel->walks[walk]->least_degree;
    return least * solver->rows->walk->least_degree >= GVN_LEAST_DEGREES;
}

gvn_integers gvn_iterate(gvn_solver *solver, gvn_floats *goals) {
    const gvn_panel *panel = solver->panel;
    const gvn_floats zero = {0};
    const gvn_integers visible = walks_with_visible_degrees(solver);
    advance(solver, zero, zero, true);
    gvn_floats norms = sum_by_walk(panel, solver->sums);
    gvn_floats squares = sum_by_walk(panel, solver->squares);
    const float tolerance = solver->kernel->tolerance;
    *goals = gvn_select(*goals < 0, squares * tolerance * tolerance, *goals);
    gvn_integers active = squares > *goals;
    for (int count = 0; gvn_any(active) && count < solver->kernel->iteration_limit; count += 2) {
        gvn_multiply_direction(solver);
        gvn_floats curvatures = sum_by_walk(panel, solver->sums);
        gvn_integers conjugate = active & visible & (curvatures > 0) & (norms > 0);
        gvn_floats steps =
            gvn_select(conjugate, norms / curvatures, gvn_select(active, gvn_splat(1), zero));
        multiply(solver, steps, SECOND_PRODUCT);
        gvn_floats next = sum_by_walk(panel, solver->sums);
        active &= sum_by_walk(panel, solver->squares) > *goals;
        advance(solver, steps, gvn_select(conjugate & active, next / norms, zero), false);
        norms = next;
    }
    return active;
}
