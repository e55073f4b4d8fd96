/* The adjoint solve, and the slopes that follow from it. ops.h has the formulas. */
#include "kernels/graph_kernel/cpu_solver.h"

#include <math.h>

static void set_right_hand_side(const gvn_solver *solver) {
    const gvn_walk walk = *solver->rows->walk;
    gvn_floats *target = *solver->residual;
    for (int64_t chunk = 0; chunk < solver->panel->chunk_count; chunk++) {
        const gvn_chunk *similarities = solver->similarities + chunk * walk.node_kind_count;
        const gvn_chunk starts = {solver->panel->starts[2 * chunk],
                                  solver->panel->starts[2 * chunk + 1]};
        for (int32_t row = 0; row < walk.node_count; row++)
            for (int half = 0; half < 2; half++)
                *target++ =
                    similarities[walk.node_kinds[row]][half] * starts[half] * walk.starts[row];
    }
}

/* Gives each walk's sum of the solution. */
static gvn_floats add_up(const gvn_solver *solver) {
    const int64_t row_count = solver->rows->walk->node_count;
    const gvn_floats *solution = *solver->solution;
    for (int64_t chunk = 0; chunk < solver->panel->chunk_count; chunk++) {
        gvn_chunk sums = {0};
        for (int64_t row = 0; row < row_count; row++)
            for (int half = 0; half < 2; half++)
                sums[half] += *solution++;
        memcpy(solver->sums + 2 * chunk, sums, sizeof sums);
    }
    return gvn_sum_by_walk(solver->panel, solver->sums);
}

/* Leaves m in `solution`, less V p p' with lmin = 1, and returns what each walk's is scaled by. */
static gvn_floats solve_adjoint(gvn_solver *solver, double *const *records) {
    const gvn_rows *rows = solver->rows;
    const gvn_panel *panel = solver->panel;
    solver->rows = solver->adjoint_rows;
    solver->panel = solver->adjoint_panel;
    gvn_weigh_nodes(solver);
    gvn_compare_edges(solver);
    set_right_hand_side(solver);
    gvn_skip_empty_walks(solver);
    gvn_floats goals = gvn_splat(-GVN_ADJOINT_SLACK), scales = gvn_splat(1);
    const gvn_integers failed = gvn_iterate(solver, &goals);
    const gvn_floats sums = add_up(solver);
    for (int owner = 0; owner < panel->walk_count; owner++)
        if (records[owner] && (failed[owner] || !isfinite(sums[owner])))
            *records[owner] = GVN_NOT_CONVERGED;
        else if (records[owner] && sums[owner] > 0)
            scales[owner] = (float)*records[owner] / sums[owner];
    solver->rows = rows;
    solver->panel = panel;
    return scales;
}

/*
 * For one vector of the panel: turns `solution` into L, puts x in `direction` and what multiplies
 * dV in `residual`, by node kind, and returns the sum for q. With lmin = 1, what was solved for
 * lacks its first term, so no large terms cancel.
 */
GVN_INLINE gvn_floats combine(const gvn_solver *solver, int32_t vector, gvn_floats scale,
                              bool lmin) {
    const gvn_walk walk = *solver->rows->walk;
    const int64_t first = (int64_t)(vector / 2) * walk.node_count, half = vector % 2;
    const int64_t first_kind = (int64_t)(vector / 2) * walk.node_kind_count;
    const gvn_chunk *similarities = solver->similarities + first_kind;
    const gvn_chunk *settled = solver->settled + first;
    gvn_chunk *inverses = solver->weights + first_kind, *pulls = solver->residual + first_kind;
    gvn_chunk *multipliers = solver->solution + first, *direction = solver->direction + first;
    for (int32_t kind = 0; kind < walk.node_kind_count; kind++) {
        const gvn_floats similarity = similarities[kind][half];
        inverses[kind][half] =
            gvn_select(similarity >= GVN_LEAST_SIMILARITY, 1 / similarity, gvn_splat(0));
        pulls[kind][half] = gvn_splat(0);
    }
    const gvn_floats starts = solver->panel->starts[vector];
    gvn_floats sum = {0};
    for (int32_t row = 0; row < walk.node_count; row++) {
        const int32_t kind = walk.node_kinds[row];
        const gvn_floats similarity = similarities[kind][half], inverse = inverses[kind][half];
        const gvn_floats x = settled[row][half], solved = multipliers[row][half] * inverse * scale;
        const gvn_floats multiplier = lmin ? solved + starts * walk.starts[row] : solved;
        pulls[kind][half] +=
            lmin ? solved + multiplier * (x * inverse) : multiplier * (x * inverse);
        sum += multiplier * (lmin ? x : x - similarity);
        multipliers[row][half] = multiplier;
        direction[row][half] = lmin ? x + similarity : x;
    }
    return sum;
}

/* Adds up a value for each vector of the panel, into one place of each record. */
static void write_sums(const gvn_solver *solver, const gvn_floats *values, double *const *records,
                       int place) {
    const gvn_floats sums = gvn_sum_by_walk(solver->panel, values);
    for (int owner = 0; owner < solver->panel->walk_count; owner++)
        if (records[owner])
            records[owner][place] = sums[owner];
}

static void find_node_slopes(const gvn_solver *solver, double *const *records, int place) {
    const gvn_walk *walk = solver->rows->walk;
    const int slope_count = solver->kernel->node.slope_count;
    const int64_t vectors = 2 * (int64_t)solver->panel->chunk_count;
    memset(solver->slope_sums, 0, (size_t)(slope_count * vectors) * sizeof(gvn_floats));
    for (int64_t first = 0; first < vectors * walk->node_kind_count; first += GVN_STRIP) {
        const gvn_floats *pulls = (const gvn_floats *)solver->residual + first;
        const gvn_pairing *pairings = solver->pairings;
        const int count = gvn_pair_nodes(solver, first);
        gvn_evaluate(&solver->node_deriver,
                     (gvn_items){walk->node_items, solver->panel->node_items}, pairings, count);
        for (int slope = 0; slope < slope_count; slope++) {
            const gvn_floats *slopes = gvn_evaluated(&solver->node_deriver, 1 + slope);
            gvn_floats *sums = solver->slope_sums + slope * vectors;
            for (int index = 0; index < count; index++)
                sums[pairings[index].right] +=
                    gvn_select(pulls[index] != 0, pulls[index] * slopes[index], pulls[index]);
        }
    }
    for (int slope = 0; slope < slope_count; slope++)
        write_sums(solver, solver->slope_sums + slope * vectors, records, place + slope);
}

/* One product, with a derivative in place of the edge kernel. */
static void find_edge_slope(gvn_solver *solver, int slope, double *const *records, int place) {
    const int64_t row_count = solver->rows->walk->node_count;
    solver->edge_slope = 1 + slope;
    gvn_compare_edges(solver);
    gvn_multiply_walks(solver, solver->direction);
    solver->edge_slope = 0;
    const gvn_floats *multipliers = *solver->solution, *product = *solver->product;
    for (int64_t chunk = 0; chunk < solver->panel->chunk_count; chunk++) {
        gvn_chunk sums = {0};
        for (int64_t row = 0; row < row_count; row++)
            for (int half = 0; half < 2; half++)
                sums[half] += *multipliers++ * *product++;
        memcpy(solver->sums + 2 * chunk, sums, sizeof sums);
    }
    write_sums(solver, solver->sums, records, place);
}

void gvn_find_slopes(gvn_solver *solver, double *const *records) {
    const gvn_graph_kernel *kernel = solver->kernel;
    const gvn_floats scales = solve_adjoint(solver, records);
    for (int32_t vector = 0; vector < 2 * solver->panel->chunk_count; vector++) {
        const gvn_floats scale = gvn_spread_to_lanes(solver->panel, scales, vector);
        solver->sums[vector] = kernel->lmin ? combine(solver, vector, scale, true)
                                            : combine(solver, vector, scale, false);
    }
    write_sums(solver, solver->sums, records, 1);
    if (kernel->node.slope_count > 0)
        find_node_slopes(solver, records, 2);
    for (int slope = 0; slope < kernel->edge.slope_count; slope++)
        find_edge_slope(solver, slope, records, 2 + kernel->node.slope_count + slope);
}
