#include "src/moments/spectra.h"

#include "base/error.h"

#include <math.h>
#include <omp.h>
#include <string.h>

static const gvn_unfolding_ops *ops_of(const gvn_spectra *self) {
    static const gvn_unfolding_ops *const builds[GVN_INSTRUCTION_SETS] =
        GVN_CPU_BUILDS(gvn_unfolding_cpu);
    return builds[self->host.instruction_set];
}

/* A thread's scratch starts with its packed Gram matrix. */
static size_t gram_bytes(const gvn_spectra *self) {
    return (size_t)gvn_round_up(self->pairs.entries * (int64_t)sizeof(double), GVN_ALIGNMENT);
}

bool gvn_spectra_create(gvn_spectra *self, const gvn_capabilities *host, int64_t variables,
                        int64_t capacity, int threads, gvn_arena *arena) {
    *self = (gvn_spectra){.host = *host, .threads = (int)GVN_MIN(threads, capacity)};
    self->pairs = gvn_staircase_measure(variables, (gvn_orders){.highest = 2});
    self->thread_bytes = gram_bytes(self) + ops_of(self)->scratch_bytes(host, &self->pairs);
    self->scratch = gvn_arena_allocate(arena, (size_t)self->threads, self->thread_bytes);
    int *orders;
    double *numbers;
    int64_t each = variables * (variables + 5);
    if (!self->scratch || !gvn_staircase_build(&self->pairs, arena) ||
        !gvn_packing_build(&self->packing, variables, 4, arena) ||
        !GVN_NEW(arena, self->spectra, capacity) || !GVN_NEW(arena, self->problems, capacity) ||
        !GVN_NEW(arena, orders, capacity * variables) || !GVN_NEW(arena, numbers, capacity * each))
        return false;
    for (int64_t i = 0; i < capacity; i++, numbers += each) {
        self->spectra[i] = (gvn_spectrum){.variables = orders + i * variables, .norms = numbers};
        self->problems[i].values = numbers + variables;
        self->problems[i].matrix = numbers + 5 * variables;
    }
    return true;
}

/* Variables differ by many orders of magnitude, and LAPACK keeps the small ones if they come last.
 */
static void pose_problem(const double *gram, int variables, gvn_spectrum *spectrum,
                         gvn_eigenproblem *problem) {
    int *order = spectrum->variables, size = 0;
    for (int i = 0; i < variables; i++) {
        double norm = spectrum->scale > 0 ? sqrt(gvn_packed_row(gram, variables, i)[i]) : 0;
        spectrum->norms[i] = norm;
        size += norm > 0;
        int at = i;
        for (; at > 0 && spectrum->norms[order[at - 1]] < norm; at--)
            order[at] = order[at - 1];
        order[at] = i;
    }
    problem->size = size;
    for (int row = 0; row < size; row++)
        for (int column = row; column < size; column++) {
            int i = GVN_MIN(order[row], order[column]), j = GVN_MAX(order[row], order[column]);
            problem->matrix[row * size + column] = gvn_packed_row(gram, variables, i)[j];
        }
}

gvn_status gvn_spectra_solve(const gvn_spectra *self, int64_t count, gvn_error *error) {
#pragma omp parallel for schedule(dynamic) num_threads(self->threads)
    for (int64_t i = 0; i < count; i++) {
        gvn_spectrum *spectrum = &self->spectra[i];
        char *scratch = self->scratch + self->thread_bytes * (size_t)omp_get_thread_num();
        double *gram = (double *)scratch;
        spectrum->scale =
            ops_of(self)->gram(&self->host, &self->pairs, &self->packing, spectrum->tensor,
                               spectrum->factors, scratch + gram_bytes(self), gram);
        pose_problem(gram, self->packing.variables, spectrum, &self->problems[i]);
    }
    GVN_TRY(gvn_solve_eigenproblems(self->problems, count, self->threads, error));
    for (int64_t i = 0; i < count; i++)
        for (int k = 0; k < self->problems[i].size; k++)
            self->problems[i].values[k] = sqrt(fmax(self->problems[i].values[k], 0));
    return GVN_OK;
}

bool gvn_spectra_metric(const gvn_spectra *self, int64_t index, double *metric) {
    const gvn_spectrum *spectrum = &self->spectra[index];
    const gvn_eigenproblem *problem = &self->problems[index];
    memset(metric, 0, (size_t)self->packing.variables * sizeof *metric);
    double total = 0;
    for (int i = 0; i < problem->size; i++) {
        double share = 0;
        for (int k = 0; k < problem->size; k++) {
            double entry = problem->matrix[k * problem->size + i];
            share += problem->values[k] * entry * entry;
        }
        /* It cannot pass the row's norm, except by the rounding of an eigenvalue near 0. */
        int variable = spectrum->variables[i];
        total += metric[variable] = fmin(share, spectrum->norms[variable]);
    }
    for (int i = 0; i < problem->size; i++)
        metric[spectrum->variables[i]] /= total;
    return problem->size > 0;
}
