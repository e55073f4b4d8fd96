/*
 * Conjugate gradients, for all the walks of a panel in step; a vector of scalars has a lane for
 * each. They take the form of Chronopoulos and Gear, which multiplies the residual and not the
 * direction. So where only K is wanted, neither the direction nor the solution need be stored.
 *
 * Where products are cheap, it solves (I - N^2) z = b, with x = (I + N) z. That takes half the
 * steps at two products each, and so halves the vector work and the sums, for about one more
 * product. Otherwise, if the blocks have a head H, I + H is a preconditioner.
 */
#include "kernels/graph_kernel/cpu_solver.h"

#define CHEAP_ARCS_A_NODE 6
#define ENOUGH_UNKNOWNS 400.0F
#define HEAD_MARGIN 2.0F

GVN_INLINE void do_chunks(gvn_solver *solver, gvn_part_work *work, const gvn_chunk *source) {
    gvn_do_parts(solver, work, source, solver->panel->chunk_count);
}

GVN_INLINE void multiply(gvn_solver *solver, gvn_pass which, const gvn_chunk *source) {
    if (gvn_takes_blocks(solver))
        gvn_apply_blocks(solver, source);
    else if (solver->panel->transposed)
        gvn_apply_transposed(solver, source);
    do_chunks(solver, gvn_passes[which], source);
}

void gvn_multiply_walks(gvn_solver *solver, const gvn_chunk *source) {
    solver->leeways = gvn_splat(0);
    multiply(solver, GVN_ONLY_PRODUCT, source);
}

/* The solution */

static bool takes_two_products(const gvn_solver *solver) {
    const gvn_walk *walk = solver->rows->walk;
    return walk->arc_count <= CHEAP_ARCS_A_NODE * (int64_t)walk->node_count;
}

/*
 * Whether K is added up from each step's sums over the rows. Beside a dear product that would save
 * next to nothing. It does not depend on the details, so that they change none of K's bits.
 */
static bool takes_tallies(const gvn_solver *solver) {
    return takes_two_products(solver) && !gvn_may_be_stiff(solver->kernel);
}

static bool stores_solution(const gvn_solver *solver) {
    return gvn_keeps_solutions(solver->kernel) || !takes_tallies(solver);
}

typedef float half_floats __attribute__((vector_size(2 * GVN_LANES)));

GVN_INLINE gvn_doubles widen(const gvn_floats *chunk, int quarter) {
    return __builtin_convertvector(((const half_floats *)chunk)[quarter], gvn_doubles);
}

static gvn_doubles *totals_of(const gvn_solver *solver, int32_t chunk) {
    return (gvn_doubles *)solver->totals + 4 * (int64_t)chunk;
}

static void clear_solution(gvn_solver *solver, const gvn_chunk *source, int32_t chunk) {
    const size_t row_count = (size_t)solver->rows->walk->node_count;
    memset(totals_of(solver, chunk), 0, GVN_CHUNK * sizeof(double));
    solver->tallies[chunk] = (gvn_row_sums){0};
    if (!stores_solution(solver))
        return;
    memset(solver->solution + (size_t)chunk * row_count, 0, row_count * sizeof(gvn_chunk));
    memset(solver->direction + (size_t)chunk * row_count, 0, row_count * sizeof(gvn_chunk));
}

/* Adds up a chunk's rows of the sum of two vectors, with their starting weights. */
GVN_INLINE void add_rows(const gvn_solver *solver, const gvn_chunk *first, const gvn_chunk *second,
                         int32_t chunk, gvn_doubles *quarters) {
    const gvn_walk *walk = solver->rows->walk;
    const int64_t top = (int64_t)chunk * walk->node_count;
    gvn_doubles sums[4] = {0};
    for (int32_t row = 0; row < walk->node_count; row++) {
        const gvn_chunk values = {first[top + row][0] + second[top + row][0],
                                  first[top + row][1] + second[top + row][1]};
        GVN_UNROLL
        for (int part = 0; part < 4; part++)
            sums[part] += (double)walk->starts[row] * widen(values, part);
    }
    memcpy(quarters, sums, sizeof sums);
}

/* Does to the tallies what GVN_BETWEEN_PRODUCTS does to the rows. */
static void move_tallies(gvn_solver *solver, const gvn_chunk *source, int32_t chunk) {
    gvn_row_sums *tally = &solver->tallies[chunk];
    gvn_doubles leads[4] = {0}, *totals = totals_of(solver, chunk);
    /* The first step makes most of K, so the rounding of its tallies would be most of K's noise. */
    if (!gvn_any(solver->turns != 0)) {
        add_rows(solver, solver->residual, solver->product, chunk, leads);
    } else {
        for (int part = 0; part < 4; part++)
            leads[part] = widen(tally->residual, part) + widen(tally->product, part);
    }
    gvn_chunk turn, step;
    gvn_spread_to_chunk(solver->panel, solver->turns, chunk, turn);
    gvn_spread_to_chunk(solver->panel, solver->steps, chunk, step);
    GVN_UNROLL
    for (int part = 0; part < 4; part++) {
        tally->direction[part] = leads[part] + widen(turn, part) * tally->direction[part];
        totals[part] += widen(step, part) * tally->direction[part];
    }
}

/* Adds the residual to the solution, which is one more step for free, and sets the totals. */
static void end_solution(gvn_solver *solver, const gvn_chunk *source, int32_t chunk) {
    const int64_t row_count = solver->rows->walk->node_count;
    gvn_doubles *totals = totals_of(solver, chunk);
    if (takes_tallies(solver))
        for (int part = 0; part < 4; part++)
            totals[part] += widen(solver->tallies[chunk].residual, part);
    else
        add_rows(solver, solver->solution, solver->residual, chunk, totals);
    if (!gvn_keeps_solutions(solver->kernel))
        return;
    gvn_floats *solution = solver->solution[chunk * row_count];
    const gvn_floats *residual = solver->residual[chunk * row_count];
    for (int64_t index = 0; index < 2 * row_count; index++)
        solution[index] += residual[index];
}

/* The steps */

static gvn_integers walks_with_visible_degrees(const gvn_solver *solver) {
    gvn_floats least = {0};
    for (int walk = 0; walk < solver->panel->walk_count; walk++)
        least[walk] = solver->panel->walks[walk]->least_degree;
    return least * solver->rows->walk->least_degree >= GVN_LEAST_DEGREES;
}

/* What one step leaves for the next. */
typedef struct course {
    gvn_integers visible, active, conjugate;
    gvn_floats norms, earlier_norms, curvatures;
} course;

/* Where conjugate gradients cannot be trusted, a walk takes a step of the plain iteration. */
static void choose_steps(gvn_solver *solver, course *self) {
    const gvn_floats zero = {0};
    const gvn_floats turns = gvn_select(self->conjugate, self->norms / self->earlier_norms, zero);
    self->curvatures = gvn_sum_by_walk(solver->panel, solver->sums) -
                       gvn_select(self->conjugate, turns * turns * self->curvatures, zero);
    self->conjugate = self->active & self->visible & (self->curvatures > 0) & (self->norms > 0);
    self->earlier_norms = self->norms;
    solver->turns = gvn_select(self->conjugate, turns, zero);
    solver->steps = gvn_select(self->conjugate, self->norms / self->curvatures,
                               gvn_select(self->active, gvn_splat(1), zero));
}

static void step_by_two_products(gvn_solver *solver, course *self) {
    multiply(solver, GVN_FIRST_PRODUCT, solver->residual);
    choose_steps(solver, self);
    if (takes_tallies(solver))
        do_chunks(solver, move_tallies, solver->residual);
    if (stores_solution(solver))
        do_chunks(solver, gvn_passes[GVN_BETWEEN_PRODUCTS], solver->residual);
    multiply(solver, GVN_SECOND_PRODUCT, solver->product);
}

static void step_by_one_product(gvn_solver *solver, course *self, const gvn_chunk *lead) {
    multiply(solver, GVN_ONLY_PRODUCT, lead);
    choose_steps(solver, self);
    do_chunks(solver, gvn_passes[GVN_AFTER_PRODUCT], lead);
}

static bool takes_head(const gvn_solver *solver) {
    return !takes_two_products(solver) && gvn_takes_blocks(solver) &&
           solver->panel->blocks.head > 0;
}

static void take_step(gvn_solver *solver, course *self) {
    const bool preconditions = takes_head(solver);
    if (preconditions) {
        gvn_apply_head(solver, solver->residual);
        do_chunks(solver, gvn_passes[GVN_PRECONDITION], solver->residual);
    }
    self->norms = gvn_sum_by_walk(solver->panel, preconditions ? solver->squares : solver->sums);
    if (takes_two_products(solver))
        step_by_two_products(solver, self);
    else
        step_by_one_product(solver, self, preconditions ? solver->lead : solver->residual);
}

/*
 * K's error is far below the residual, since the unknowns' errors cancel, and it must stay so for a
 * large matrix to be definite. They cancel less in a small pair, and after the head's few steps.
 * A goal counts on the free step's factor of (1 - q)^2, which what a product leaves out never gets.
 */
static gvn_floats allowances(const gvn_solver *solver) {
    const float going = 1 - (float)solver->kernel->stop;
    gvn_floats unknowns = {0};
    for (int walk = 0; walk < solver->panel->walk_count; walk++)
        unknowns[walk] = (float)solver->panel->walks[walk]->node_count;
    unknowns *= (float)solver->rows->walk->node_count;
    return gvn_min(unknowns / ENOUGH_UNKNOWNS, gvn_splat(1)) * GVN_MIN(2 * going * going, 1) /
           (takes_head(solver) ? HEAD_MARGIN : 1);
}

/* Goals allow for the free step at the end, as if N were (1 - q)^2. It may be known to be less. */
static float strictness(const gvn_solver *solver) {
    if (takes_head(solver))
        return HEAD_MARGIN * HEAD_MARGIN;
    if (solver->tails_state != GVN_TAILS_KNOWN)
        return 1;
    const float going = 1 - (float)solver->kernel->stop;
    const float share = GVN_MIN(GVN_MAX(solver->norm_bound / (going * going), 0.25F), 1);
    return share * share;
}

gvn_integers gvn_iterate(gvn_solver *solver, gvn_floats *goals) {
    const gvn_graph_kernel *kernel = solver->kernel;
    const gvn_panel *panel = solver->panel;
    do_chunks(solver, clear_solution, solver->residual);
    do_chunks(solver, gvn_passes[GVN_START], solver->residual);
    gvn_floats squares = gvn_sum_by_walk(panel, solver->squares);
    *goals = gvn_select(*goals < 0, -*goals * squares * kernel->squared_goal / solver->hub_factors,
                        *goals);
    course self = {.visible = walks_with_visible_degrees(solver), .active = squares > *goals};
    const gvn_floats allowed = allowances(solver);
    for (int count = 0; gvn_any(self.active) && count < kernel->iteration_limit;
         count += 1 + takes_two_products(solver)) {
        solver->leeways =
            gvn_select(self.active, allowed * gvn_root(*goals / squares), gvn_splat(INFINITY));
        take_step(solver, &self);
        squares = gvn_sum_by_walk(panel, solver->squares);
        self.active &= squares * strictness(solver) > *goals;
    }
    do_chunks(solver, end_solution, solver->residual);
    return self.active;
}
