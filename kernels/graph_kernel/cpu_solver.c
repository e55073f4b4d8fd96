/* The course of one solve: base kernels, iteration, and refinement of the pairs that are stiff. */
#include "kernels/graph_kernel/cpu_solver.h"

#include <math.h>

typedef double doubles __attribute__((vector_size(8 * GVN_LANES), aligned(4 * GVN_LANES)));

static size_t vector_bytes(const gvn_solver *solver) {
    return (size_t)solver->panel->chunk_count * (size_t)solver->rows->walk->node_count *
           sizeof(gvn_chunk);
}

static void compare_nodes(gvn_solver *solver) {
    const gvn_panel *panel = solver->panel;
    const gvn_walk *walk = solver->rows->walk;
    gvn_floats *similarities = *solver->similarities, *weights = *solver->weights;
    for (int32_t chunk = 0, kind = 0; chunk < panel->chunk_count;) {
        int count = 0;
        while (count < GVN_BATCH && chunk < panel->chunk_count) {
            solver->pairings[count++] = (gvn_pairing){kind, 2 * chunk};
            solver->pairings[count++] = (gvn_pairing){kind, 2 * chunk + 1};
            kind = kind + 1 < walk->node_kind_count ? kind + 1 : 0;
            chunk += kind == 0;
        }
        int64_t failed = gvn_compare(solver, &solver->kernel->node,
                                     (gvn_items){walk->node_items, panel->node_items},
                                     solver->pairings, count, panel->occupied, similarities);
        if (failed >= 0)
            gvn_note_failure(solver, GVN_NODE_KERNEL_OUT_OF_RANGE,
                             solver->pairings[failed / GVN_LANES].right * GVN_LANES +
                                 failed % GVN_LANES);
        for (int index = 0; index < count; index++, similarities++)
            *weights++ = gvn_select(*similarities >= GVN_LEAST_SIMILARITY,
                                    panel->degrees[solver->pairings[index].right] / *similarities,
                                    gvn_splat(0));
    }
}

static void compare_edges(gvn_solver *solver) {
    if (gvn_takes_blocks(solver))
        gvn_start_blocks(solver);
    else if (solver->panel->transposed)
        gvn_start_transposed(solver);
    else
        gvn_start_lookups(solver);
}

static void set_right_hand_side(gvn_solver *solver) {
    const gvn_walk *walk = solver->rows->walk;
    gvn_chunk *target = solver->kernel->lmin ? solver->direction : solver->residual;
    for (int64_t chunk = 0; chunk < solver->panel->chunk_count; chunk++)
        for (int32_t row = 0; row < walk->node_count; row++)
            memcpy(target++,
                   solver->similarities[chunk * walk->node_kind_count + walk->node_kinds[row]],
                   sizeof(gvn_chunk));
    if (solver->kernel->lmin) {
        gvn_multiply_direction(solver);
        memcpy(solver->residual, solver->product, vector_bytes(solver));
    }
}

/*
 * Adds the residual to the solution, which is one more step for free, and gives each walk's K. It
 * leaves each lane's largest value in `squares`.
 */
static void total(gvn_solver *solver, double *results) {
    const gvn_panel *panel = solver->panel;
    const gvn_walk walk = *solver->rows->walk;
    for (int32_t vector = 0; vector < 2 * panel->chunk_count; vector++) {
        gvn_chunk *solution = solver->solution + (int64_t)(vector / 2) * walk.node_count;
        const gvn_chunk *residual = solver->residual + (int64_t)(vector / 2) * walk.node_count;
        doubles sum = {0};
        gvn_floats largest = {0};
        for (int32_t row = 0; row < walk.node_count; row++) {
            gvn_floats value = solution[row][vector % 2] += residual[row][vector % 2];
            largest = gvn_max(largest, value);
            sum += __builtin_convertvector(value * walk.starts[row], doubles);
        }
        solver->squares[vector] = largest;
        memcpy(solver->totals + (int64_t)vector * GVN_LANES, &sum, sizeof sum);
    }
    for (int owner = 0; owner < panel->walk_count; owner++) {
        double sum = 0;
        for (int32_t node = 0; node < panel->walks[owner]->node_count; node++)
            sum += solver->totals[panel->lanes[owner][node]] * panel->walks[owner]->starts[node];
        results[owner] = sum;
    }
}

static gvn_integers find_stiff_walks(const gvn_solver *solver) {
    gvn_integers stiff = {0};
    for (int32_t vector = 0; vector < 2 * solver->panel->chunk_count; vector++) {
        gvn_floats factors =
            gvn_lookup(solver->hub_factors, solver->hub_factors, solver->panel->owners[vector]);
        gvn_integers large = solver->squares[vector] * factors > GVN_STIFF_VALUE;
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
        compare_edges(solver); /* The residuals have used the room of the coefficients. */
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

void gvn_solve_panel(gvn_solver *solver, const gvn_rows *rows, const gvn_panel *panel,
                     double *results) {
    solver->rows = rows;
    solver->panel = panel;
    solver->failure = 0;
    solver->hub_factors = gvn_splat(1);
    for (int owner = 0; owner < panel->walk_count; owner++)
        solver->hub_factors[owner] =
            GVN_HUB_FACTOR(rows->walk->most_arcs + panel->walks[owner]->most_arcs);
    compare_nodes(solver);
    compare_edges(solver);
    set_right_hand_side(solver);
    gvn_floats goals = gvn_splat(-1);
    gvn_integers failed = gvn_iterate(solver, &goals);
    double totals[GVN_LANES] = {0};
    total(solver, totals);
    if (gvn_may_be_stiff(solver->kernel))
        failed |= refine(solver, find_stiff_walks(solver) & ~failed, goals, totals);
    for (int owner = 0; owner < panel->walk_count; owner++)
        results[owner] = failed[owner] || !isfinite(totals[owner]) ? GVN_NOT_CONVERGED
                                                                   : GVN_MAX(totals[owner], 0);
    if (solver->failure != 0)
        results[solver->failed_walk] = solver->failure;
}
