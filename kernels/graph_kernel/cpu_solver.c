/* The course of one solve: base kernels, iteration, and refinement of the pairs that are stiff. */
#include "kernels/graph_kernel/cpu_solver.h"

#include <math.h>

static size_t vector_bytes(const gvn_solver *solver) {
    return (size_t)solver->panel->chunk_count * (size_t)solver->rows->walk->node_count *
           sizeof(gvn_chunk);
}

int gvn_pair_nodes(const gvn_solver *solver, int64_t first) {
    const int32_t kind_count = solver->rows->walk->node_kind_count;
    int32_t chunk = (int32_t)(first / 2 / kind_count), kind = (int32_t)(first / 2 % kind_count);
    int count = 0;
    while (count < GVN_STRIP && chunk < solver->panel->chunk_count) {
        solver->pairings[count++] = (gvn_pairing){kind, 2 * chunk};
        solver->pairings[count++] = (gvn_pairing){kind, 2 * chunk + 1};
        kind = kind + 1 < kind_count ? kind + 1 : 0;
        chunk += kind == 0;
    }
    return count;
}

static void compare_nodes(gvn_solver *solver) {
    const gvn_panel *panel = solver->panel;
    const gvn_walk *walk = solver->rows->walk;
    const int64_t total = 2 * (int64_t)panel->chunk_count * walk->node_kind_count;
    for (int64_t first = 0; first < total; first += GVN_STRIP) {
        int64_t failed = gvn_compare(solver, &solver->kernel->node,
                                     (gvn_items){walk->node_items, panel->node_items},
                                     solver->pairings, gvn_pair_nodes(solver, first),
                                     panel->occupied, (gvn_floats *)solver->similarities + first);
        if (failed >= 0)
            gvn_note_failure(solver, GVN_NODE_KERNEL_OUT_OF_RANGE,
                             solver->pairings[failed / GVN_LANES].right * GVN_LANES +
                                 failed % GVN_LANES);
    }
}

void gvn_weigh_nodes(const gvn_solver *solver) {
    const gvn_panel *panel = solver->panel;
    const int32_t kind_count = solver->rows->walk->node_kind_count;
    const gvn_floats *similarities = *solver->similarities;
    gvn_floats *weights = *solver->weights;
    for (int32_t chunk = 0; chunk < panel->chunk_count; chunk++)
        for (int32_t index = 0; index < 2 * kind_count; index++, similarities++)
            *weights++ =
                gvn_select(*similarities >= GVN_LEAST_SIMILARITY,
                           panel->degrees[2 * chunk + index % 2] / *similarities, gvn_splat(0));
}

void gvn_compare_edges(gvn_solver *solver) {
    if (solver->panel->transposed && !solver->rows->shared)
        memset(solver->partial, 0, vector_bytes(solver));
    if (gvn_takes_blocks(solver))
        gvn_start_blocks(solver);
    else if (solver->panel->transposed)
        gvn_start_transposed(solver);
    else
        gvn_start_lookups(solver);
}

static void set_right_hand_side(const gvn_solver *solver) {
    const gvn_walk *walk = solver->rows->walk;
    gvn_chunk *target = solver->residual;
    for (int64_t chunk = 0; chunk < solver->panel->chunk_count; chunk++)
        for (int32_t row = 0; row < walk->node_count; row++)
            memcpy(target++,
                   solver->similarities[chunk * walk->node_kind_count + walk->node_kinds[row]],
                   sizeof(gvn_chunk));
}

void gvn_skip_empty_walks(gvn_solver *solver) {
    if (!solver->kernel->lmin)
        return;
    gvn_multiply_walks(solver, solver->residual);
    memcpy(solver->residual, solver->product, vector_bytes(solver));
}

/* Gives each walk's K. */
static void total(const gvn_solver *solver, double *results) {
    const gvn_panel *panel = solver->panel;
    for (int owner = 0; owner < panel->walk_count; owner++) {
        double sum = 0;
        for (int32_t node = 0; node < panel->walks[owner]->node_count; node++)
            sum += solver->totals[panel->lanes[owner][node]] * panel->walks[owner]->starts[node];
        results[owner] = sum;
    }
}

static gvn_integers find_stiff_walks(const gvn_solver *solver) {
    const int64_t row_count = solver->rows->walk->node_count;
    gvn_integers stiff = {0};
    for (int32_t vector = 0; vector < 2 * solver->panel->chunk_count; vector++) {
        gvn_floats factors = gvn_spread_to_lanes(solver->panel, solver->hub_factors, vector);
        const gvn_chunk *solution = solver->solution + vector / 2 * row_count;
        gvn_floats largest = {0};
        for (int64_t row = 0; row < row_count; row++)
            largest = gvn_max(largest, solution[row][vector % 2]);
        gvn_integers large = largest * factors > GVN_STIFF_VALUE;
        for (int lane = 0; lane < GVN_LANES && gvn_any(large); lane++)
            stiff[solver->panel->owners[vector][lane]] |= large[lane];
    }
    return stiff;
}

static void settle(gvn_solver *solver, bool first) {
    gvn_floats *settled = *solver->settled;
    const gvn_floats *solution = *solver->solution;
    for (size_t index = 0; index < vector_bytes(solver) / sizeof *settled; index++)
        settled[index] = first ? solution[index] : settled[index] + solution[index];
}

/* Corrects the results of stiff walks, and returns those that did not settle. */
static gvn_integers refine(gvn_solver *solver, gvn_integers stiff, gvn_floats goals,
                           double *results) {
    gvn_integers failed = {0};
    for (int round = 0; round < GVN_MOST_REFINEMENTS && gvn_any(stiff); round++) {
        settle(solver, round == 0);
        memset(solver->residual, 0, vector_bytes(solver));
        for (int owner = 0; owner < solver->panel->walk_count; owner++)
            if (stiff[owner])
                gvn_exact_residual(solver, owner);
        gvn_compare_edges(solver); /* The residuals have used the room of the coefficients. */
        failed |= gvn_iterate(solver, &goals);
        double changes[GVN_LANES] = {0};
        total(solver, changes);
        for (int owner = 0; owner < solver->panel->walk_count; owner++) {
            results[owner] += changes[owner];
            if (failed[owner] || !(fabs(changes[owner]) > GVN_SETTLED_CHANGE * results[owner]))
                stiff[owner] = 0;
        }
    }
    return failed | stiff;
}

/* Copies one walk's lanes of `settled`, or their sums, to its details. */
static void write_solution(const gvn_solver *solver, int owner, double *details) {
    const gvn_walk *walk = solver->panel->walks[owner];
    const int64_t row_count = solver->rows->walk->node_count;
    const bool whole = solver->kernel->detail == GVN_SOLUTIONS;
    if (!whole)
        memset(details, 0, (size_t)row_count * sizeof *details);
    for (int32_t node = 0; node < walk->node_count; node++) {
        const int32_t lane = solver->panel->lanes[owner][node];
        const float *values =
            (const float *)solver->settled[lane / GVN_CHUNK * row_count] + lane % GVN_CHUNK;
        for (int64_t row = 0; row < row_count; row++)
            if (whole)
                details[row * walk->node_count + node] = values[row * GVN_CHUNK];
            else
                details[row] += (double)values[row * GVN_CHUNK] * walk->starts[node];
    }
}

static void add_details(gvn_solver *solver, double *const *records) {
    if (solver->kernel->detail == GVN_SLOPES) {
        gvn_find_slopes(solver, records);
        return;
    }
    for (int owner = 0; owner < solver->panel->walk_count; owner++)
        if (records[owner])
            write_solution(solver, owner, records[owner] + 1);
}

void gvn_solve_panel(gvn_solver *solver, double *const *records) {
    const gvn_panel *panel = solver->panel;
    solver->failure = 0;
    solver->hub_factors = gvn_splat(1);
    for (int owner = 0; owner < panel->walk_count; owner++)
        solver->hub_factors[owner] =
            GVN_HUB_FACTOR(solver->rows->walk->most_arcs + panel->walks[owner]->most_arcs);
    compare_nodes(solver);
    gvn_weigh_nodes(solver);
    gvn_compare_edges(solver);
    set_right_hand_side(solver);
    gvn_skip_empty_walks(solver);
    gvn_floats goals = gvn_splat(-1);
    solver->tails_state = solver->kernel->lmin ? GVN_TAILS_UNKNOWN : GVN_TAILS_WANTED;
    gvn_integers failed = gvn_iterate(solver, &goals), stiff = {0};
    if (solver->tails_state == GVN_TAILS_WANTED)
        solver->tails_state = GVN_TAILS_UNKNOWN;
    double totals[GVN_LANES] = {0};
    total(solver, totals);
    if (gvn_may_be_stiff(solver->kernel)) {
        stiff = find_stiff_walks(solver) & ~failed;
        failed |= refine(solver, stiff, goals, totals);
    }
    for (int owner = 0; owner < panel->walk_count; owner++)
        if (records[owner])
            *records[owner] = failed[owner] || !isfinite(totals[owner]) ? GVN_NOT_CONVERGED
                                                                        : GVN_MAX(totals[owner], 0);
    if (solver->kernel->detail != GVN_NO_DETAIL) {
        settle(solver, !gvn_any(stiff));
        add_details(solver, records);
    }
    if (solver->failure != 0 && records[solver->failed_walk])
        *records[solver->failed_walk] = solver->failure;
}
