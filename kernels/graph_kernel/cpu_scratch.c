/* A solver's scratch, and the evaluation of base kernels into it. */
#include "kernels/graph_kernel/cpu_solver.h"

typedef struct carver {
    char *memory;
    size_t used;
} carver;

static void *carve(carver *self, size_t count, size_t size) {
    size_t start = self->used, bytes = gvn_size_multiply(count, size);
    self->used = gvn_size_add(start, gvn_size_add(bytes, -bytes % GVN_ALIGNMENT));
    return self->memory ? self->memory + start : NULL;
}

#define CARVE(self, pointer, count) ((pointer) = carve(self, (size_t)(count), sizeof *(pointer)))

size_t gvn_lay_out_solver(gvn_solver *solver, const gvn_extents *extents, char *memory) {
    const gvn_graph_kernel *kernel = solver->kernel;
    carver self = {memory, 0};
    size_t chunks = extents->vectors / 2, unknowns = chunks * extents->rows;
    size_t partial_chunks = GVN_MAX(extents->transposed_vectors / 2, 1);
    solver->node_evaluator.expression = &kernel->node.expression;
    solver->edge_evaluator.expression = &kernel->edge.expression;
    solver->node_deriver.expression = &kernel->node.derived;
    solver->edge_deriver.expression = &kernel->edge.derived;
    solver->capacity = extents->coefficients;
    CARVE(&self, solver->solution, unknowns);
    CARVE(&self, solver->residual, unknowns);
    CARVE(&self, solver->direction, unknowns);
    CARVE(&self, solver->change, unknowns);
    CARVE(&self, solver->product, unknowns);
    CARVE(&self, solver->settled, gvn_keeps_solutions(kernel) ? unknowns : 0);
    CARVE(&self, solver->similarities, chunks * extents->node_kinds);
    CARVE(&self, solver->weights, chunks * extents->node_kinds);
    CARVE(&self, solver->sums, extents->vectors);
    CARVE(&self, solver->squares, extents->vectors);
    CARVE(&self, solver->tallies, chunks);
    CARVE(&self, solver->totals, 3 * extents->vectors * GVN_LANES);
    CARVE(&self, solver->partial, partial_chunks * GVN_MAX(extents->shared_runs, extents->rows));
    CARVE(&self, solver->gathered,
          GVN_MAX(extents->transposed_vectors * GVN_LANES, 2 * extents->rows));
    CARVE(&self, solver->scattered, extents->transposed_vectors * GVN_LANES);
    CARVE(&self, solver->node_evaluator.strips, kernel->node.expression.instruction_count);
    CARVE(&self, solver->edge_evaluator.strips, kernel->edge.expression.instruction_count);
    CARVE(&self, solver->node_deriver.strips, kernel->node.derived.instruction_count);
    CARVE(&self, solver->edge_deriver.strips, kernel->edge.derived.instruction_count);
    CARVE(&self, solver->slope_sums, (size_t)kernel->node.slope_count * extents->vectors);
    CARVE(&self, solver->lane_items, kernel->edge.expression.item_words);
    CARVE(&self, solver->lead, extents->blocks > 0 ? extents->rows : 0);
    CARVE(&self, solver->tails, extents->blocks);
    CARVE(&self, solver->pairings, GVN_BATCH + extents->batch);
    CARVE(&self, solver->spans, extents->coefficients);
    CARVE(&self, solver->coefficients, extents->coefficients);
    return self.used;
}

void gvn_start_solver(const gvn_solver *solver) {
    const gvn_graph_kernel *kernel = solver->kernel;
    gvn_evaluator_start(&solver->node_evaluator, kernel->node.constants);
    gvn_evaluator_start(&solver->edge_evaluator, kernel->edge.constants);
    gvn_evaluator_start(&solver->node_deriver, kernel->node.derived_constants);
    gvn_evaluator_start(&solver->edge_deriver, kernel->edge.derived_constants);
}

/* Clamps the values, since a solve must end even if it is going to be refused. */
static int64_t check_range(const gvn_floats *values, const gvn_pairing *pairings,
                           const gvn_floats *factors, int count, gvn_floats *results) {
    int64_t failed = -1;
    for (int index = 0; index < count; index++) {
        gvn_floats value = values[index], factor = factors[pairings[index].right];
        gvn_integers outside =
            ~((value >= -GVN_RANGE_SLACK) & (value <= 1 + GVN_RANGE_SLACK)) & (factor > 0);
        if (gvn_any(outside))
            for (int lane = 0; failed < 0; lane++)
                failed = outside[lane] ? index * GVN_LANES + lane : -1;
        results[index] = gvn_min(gvn_max(value, gvn_splat(0)), gvn_splat(1)) * factor;
    }
    return failed;
}

int64_t gvn_compare(const gvn_solver *solver, const gvn_base_kernel *kernel, gvn_items items,
                    const gvn_pairing *pairings, int64_t count, const gvn_floats *factors,
                    gvn_floats *results) {
    const int slope = solver->edge_slope;
    const gvn_evaluator *evaluator = kernel == &solver->kernel->node ? &solver->node_evaluator
                                     : slope                         ? &solver->edge_deriver
                                                                     : &solver->edge_evaluator;
    int64_t failed = -1;
    for (int64_t first = 0; first < count; first += GVN_STRIP, pairings += GVN_STRIP) {
        int length = (int)GVN_MIN(count - first, GVN_STRIP);
        const gvn_floats *values = gvn_evaluate(evaluator, items, pairings, length);
        if (slope) {
            /* An empty lane's item is no real one, and its slope may be anything. */
            values = gvn_evaluated(evaluator, slope);
            for (int index = 0; index < length; index++) {
                const gvn_floats factor = factors[pairings[index].right];
                results[first + index] = gvn_select(factor > 0, values[index] * factor, factor);
            }
            continue;
        }
        if (kernel->bounded) {
            for (int index = 0; index < length; index++)
                results[first + index] = values[index] * factors[pairings[index].right];
            continue;
        }
        int64_t lane = check_range(values, pairings, factors, length, results + first);
        if (failed < 0 && lane >= 0)
            failed = first * GVN_LANES + lane;
    }
    return failed;
}
