/* The residual of a stiff pair, arc by arc. rules.h has the formula. */
#include "kernels/graph_kernel/cpu_solver.h"

#include <math.h>

typedef struct pair {
    gvn_solver *solver;
    const gvn_walk *left, *right;
    const int32_t *lanes;
    /* One row of x and of the sums, and the row that an arc leads to, by the right graph's nodes.
     */
    float *here, *there;
    double *sums;
} pair;

static float *element(gvn_chunk *vector, int64_t row_count, int32_t row, int32_t lane) {
    return (float *)vector[lane / GVN_CHUNK * row_count + row] + lane % GVN_CHUNK;
}

static float similarity(const pair *self, int32_t row, int32_t node) {
    return *element(self->solver->similarities, self->left->node_kind_count,
                    self->left->node_kinds[row], self->lanes[node]);
}

/* With lmin = 1 the solver's unknown is x - V. */
static void load_row(const pair *self, int32_t row, float *values) {
    for (int32_t node = 0; node < self->right->node_count; node++)
        values[node] =
            *element(self->solver->settled, self->left->node_count, row, self->lanes[node]) +
            (self->solver->kernel->lmin ? similarity(self, row, node) : 0);
}

/* Compares the vector of the left graph's arcs that starts at `first` with each right kind. */
static void compare_arcs(const pair *self, int32_t first) {
    gvn_solver *solver = self->solver;
    const int words = solver->kernel->edge.expression.item_words;
    for (int lane = 0; lane < GVN_LANES; lane++) {
        int64_t kind = self->left->arcs[GVN_MIN(first + lane, self->left->arc_count - 1)].kind;
        gvn_place_item(solver->lane_items, lane, self->left->edge_items + kind * words, words);
    }
    for (int32_t kind = 0; kind < self->right->edge_kind_count; kind++)
        solver->pairings[kind] = (gvn_pairing){kind, 0};
    const gvn_floats one = gvn_splat(1);
    gvn_compare(solver, &solver->kernel->edge,
                (gvn_items){self->right->edge_items, solver->lane_items}, solver->pairings,
                self->right->edge_kind_count, &one, solver->coefficients);
}

static void add_arc(const pair *self, int32_t index) {
    const gvn_walk *right = self->right;
    const float *kernels = (const float *)self->solver->coefficients + index % GVN_LANES;
    gvn_arc arc = self->left->arcs[index];
    load_row(self, arc.target, self->there);
    for (int32_t node = 0; node < right->node_count; node++) {
        double sum = 0;
        for (int32_t step = right->arc_offsets[node]; step < right->arc_offsets[node + 1]; step++) {
            gvn_arc other = right->arcs[step];
            double kernel = kernels[(int64_t)other.kind * GVN_LANES];
            sum += other.probability * (kernel * self->there[other.target] - self->here[node]);
        }
        self->sums[node] += arc.probability * sum;
    }
}

static void finish_row(const pair *self, int32_t row) {
    const double going_on = pow(1 - self->solver->kernel->stop, 2);
    const bool row_walks = self->left->arc_offsets[row] < self->left->arc_offsets[row + 1];
    for (int32_t node = 0; node < self->right->node_count; node++) {
        bool walks =
            row_walks && self->right->arc_offsets[node] < self->right->arc_offsets[node + 1];
        double value = similarity(self, row, node);
        *element(self->solver->residual, self->left->node_count, row, self->lanes[node]) =
            (float)(value * (1 + self->sums[node]) -
                    (1 - (walks ? value * going_on : 0)) * self->here[node]);
    }
}

void gvn_exact_residual(gvn_solver *solver, int owner) {
    const gvn_walk *left = solver->rows->walk, *right = solver->panel->walks[owner];
    /* The other vectors of the solve are idle, and each has room for a row. */
    const pair self = {solver,
                       left,
                       right,
                       solver->panel->lanes[owner],
                       (float *)solver->solution,
                       (float *)solver->direction,
                       solver->totals};
    for (int32_t row = 0; row < left->node_count; row++) {
        load_row(&self, row, self.here);
        memset(self.sums, 0, (size_t)right->node_count * sizeof *self.sums);
        for (int32_t index = left->arc_offsets[row]; index < left->arc_offsets[row + 1]; index++) {
            if (index % GVN_LANES == 0)
                compare_arcs(&self, index);
            add_arc(&self, index);
        }
        finish_row(&self, row);
    }
}
