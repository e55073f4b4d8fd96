/*
 * The residual of a stiff pair, in float64. Each node's probabilities are scaled to add up to
 * exactly 1 - q, which does what the differences of rules.h do, and lets arcs of one kind share
 * work.
 */
#include "kernels/graph_kernel/cpu_solver.h"

#include <math.h>

typedef struct pair {
    gvn_solver *solver;
    const gvn_walk *left, *right;
    const int32_t *lanes;
    double *gathered;      /* By lane: the rows of x that one kind of arc leads to. */
    double *sums, *scales; /* By the right graph's node. */
} pair;

static double scale_of(const gvn_solver *solver, const gvn_walk *walk, int32_t node) {
    double sum = 0;
    for (int32_t arc = walk->arc_offsets[node]; arc < walk->arc_offsets[node + 1]; arc++)
        sum += walk->arcs[arc].probability;
    return sum > 0 ? (1 - solver->kernel->stop) / sum : 0;
}

static float *chunk_of(gvn_chunk *vector, int64_t row_count, int32_t row, int32_t lane) {
    return (float *)vector[lane / GVN_CHUNK * row_count + row];
}

static const float *similarities_of(const pair *self, int32_t row, int32_t lane) {
    return chunk_of(self->solver->similarities, self->left->node_kind_count,
                    self->left->node_kinds[row], lane);
}

/* With lmin = 1 the solver's unknown is x - V. */
static void gather(const pair *self, int32_t row, double weight) {
    const double lmin = self->solver->kernel->lmin;
    for (int32_t first = 0; first < self->solver->panel->chunk_count * GVN_CHUNK;
         first += GVN_CHUNK) {
        const float *values = chunk_of(self->solver->settled, self->left->node_count, row, first);
        const float *similarities = similarities_of(self, row, first);
        for (int lane = 0; lane < GVN_CHUNK; lane++)
            self->gathered[first + lane] += weight * (values[lane] + lmin * similarities[lane]);
    }
}

static void clear_gathered(const pair *self) {
    memset(self->gathered, 0,
           (size_t)self->solver->panel->chunk_count * GVN_CHUNK * sizeof(double));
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

/* Applies the right graph's arcs to what was gathered along the kind of the left arc `index`. */
static void add_kind(const pair *self, int32_t index) {
    const gvn_walk *right = self->right;
    const float *kernels = (const float *)self->solver->coefficients + index % GVN_LANES;
    for (int32_t node = 0; node < right->node_count; node++) {
        double sum = 0;
        for (int32_t step = right->arc_offsets[node]; step < right->arc_offsets[node + 1]; step++) {
            gvn_arc arc = right->arcs[step];
            sum += (double)arc.probability * kernels[(int64_t)arc.kind * GVN_LANES] *
                   self->gathered[self->lanes[arc.target]];
        }
        self->sums[node] += sum;
    }
    clear_gathered(self);
}

static void finish_row(const pair *self, int32_t row) {
    const double scale = scale_of(self->solver, self->left, row);
    gather(self, row, 1);
    for (int32_t node = 0; node < self->right->node_count; node++) {
        const int32_t lane = self->lanes[node];
        const double similarity = similarities_of(self, row, lane)[lane % GVN_CHUNK];
        chunk_of(self->solver->residual, self->left->node_count, row, lane)[lane % GVN_CHUNK] =
            (float)(similarity * (1 + scale * self->scales[node] * self->sums[node]) -
                    self->gathered[lane]);
    }
}

void gvn_exact_residual(gvn_solver *solver, int owner) {
    const gvn_walk *left = solver->rows->walk, *right = solver->panel->walks[owner];
    const int64_t lane_count = solver->panel->chunk_count * GVN_CHUNK;
    const pair self = {solver,
                       left,
                       right,
                       solver->panel->lanes[owner],
                       solver->totals,
                       solver->totals + lane_count,
                       solver->totals + 2 * lane_count};
    for (int32_t node = 0; node < right->node_count; node++)
        self.scales[node] = scale_of(solver, right, node);
    for (int32_t row = 0; row < left->node_count; row++) {
        clear_gathered(&self);
        memset(self.sums, 0, (size_t)right->node_count * sizeof *self.sums);
        const int32_t end = left->arc_offsets[row + 1];
        for (int32_t index = left->arc_offsets[row]; index < end; index++) {
            if (index % GVN_LANES == 0)
                compare_arcs(&self, index);
            gather(&self, left->arcs[index].target, left->arcs[index].probability);
            if (index + 1 == end || left->arcs[index + 1].kind != left->arcs[index].kind)
                add_kind(&self, index);
        }
        finish_row(&self, row);
    }
}
