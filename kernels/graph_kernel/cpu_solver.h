/* One thread's solver of a graph against a panel. */
#ifndef GRAVANE_KERNELS_GRAPH_KERNEL_CPU_SOLVER_H
#define GRAVANE_KERNELS_GRAPH_KERNEL_CPU_SOLVER_H

#include "kernels/graph_kernel/cpu_layout.h"

#include <math.h>

#define gvn_lay_out_solver GVN_VARIANT_OF(gvn_lay_out_solver)
#define gvn_compare GVN_VARIANT_OF(gvn_compare)
#define gvn_solve_panel GVN_VARIANT_OF(gvn_solve_panel)
#define gvn_start_solver GVN_VARIANT_OF(gvn_start_solver)
#define gvn_pair_nodes GVN_VARIANT_OF(gvn_pair_nodes)
#define gvn_weigh_nodes GVN_VARIANT_OF(gvn_weigh_nodes)
#define gvn_compare_edges GVN_VARIANT_OF(gvn_compare_edges)
#define gvn_skip_empty_walks GVN_VARIANT_OF(gvn_skip_empty_walks)
#define gvn_find_slopes GVN_VARIANT_OF(gvn_find_slopes)
#define gvn_multiply_walks GVN_VARIANT_OF(gvn_multiply_walks)
#define gvn_share_parts GVN_VARIANT_OF(gvn_share_parts)
#define gvn_passes GVN_VARIANT_OF(gvn_passes)
#define gvn_iterate GVN_VARIANT_OF(gvn_iterate)
#define gvn_start_lookups GVN_VARIANT_OF(gvn_start_lookups)
#define gvn_apply_lookups GVN_VARIANT_OF(gvn_apply_lookups)
#define gvn_start_transposed GVN_VARIANT_OF(gvn_start_transposed)
#define gvn_apply_transposed GVN_VARIANT_OF(gvn_apply_transposed)
#define gvn_start_blocks GVN_VARIANT_OF(gvn_start_blocks)
#define gvn_apply_head GVN_VARIANT_OF(gvn_apply_head)
#define gvn_apply_blocks GVN_VARIANT_OF(gvn_apply_blocks)
#define gvn_exact_residual GVN_VARIANT_OF(gvn_exact_residual)

/* Edge kernels are evaluated about this many vectors at a time. */
#define GVN_BATCH 256
/* A block takes so many of a row graph's edges at a time: whole batches of gvn_row_edges. */
#define GVN_EDGES_AT_ONCE (1 << 14)

/* The most that any graph or panel of a job needs. */
typedef struct gvn_extents {
    size_t rows, node_kinds, shared_runs; /* Of a row graph. */
    size_t vectors;                       /* Of a panel. */
    size_t transposed_vectors;
    size_t blocks;
    size_t batch;        /* Pairings that one step of a batch can add. */
    size_t coefficients; /* Room for edge kernels: at least GVN_BATCH + batch vectors. */
} gvn_extents;

/* Whether it is known how much of a step each tail of the blocks can carry. */
typedef enum gvn_tails_state {
    GVN_TAILS_UNKNOWN,
    GVN_TAILS_WANTED, /* The next product is of at least V, and finds that out. */
    GVN_TAILS_KNOWN,
} gvn_tails_state;

/* For one chunk of the panel: sums over the rows, with their starting weights. */
typedef struct gvn_row_sums {
    gvn_chunk residual, product;
    gvn_doubles direction[4];
} gvn_row_sums;

typedef struct gvn_solver {
    const gvn_graph_kernel *kernel;
    const struct gvn_solver *team; /* Each thread's solver as it started, for its scratch. */
    gvn_evaluator node_evaluator, edge_evaluator;
    const gvn_rows *rows;
    const gvn_panel *panel;

    /* [chunk][row]. `change` is the system times `direction`; refinement adds up in `settled`. */
    gvn_chunk *solution, *residual, *direction, *change, *product, *settled;
    /* [chunk][node kind]: V, and the lane's share of the weights of the inner product. */
    gvn_chunk *similarities, *weights;
    gvn_floats *sums, *squares; /* For each vector of the panel. */
    gvn_row_sums *tallies;      /* For each chunk. */
    gvn_floats steps, turns;    /* For each walk, in the current step. */
    gvn_floats hub_factors;     /* For each walk. */
    double *totals;             /* Three for each lane. */

    /* What the panel's arcs make of a vector: [chunk][run], or [chunk][row] if none are shared. */
    gvn_chunk *partial;
    gvn_floats *gathered, *scattered; /* Transposed runs, before and after: one for each lane. */

    /* Edge kernels are kept for a whole solve if they fit, and else made again for each product. */
    bool cached;
    size_t capacity;
    gvn_floats *coefficients;
    gvn_stretch *spans; /* The panel's kinds, or the row graph's edges, that they are for. */
    gvn_pairing *pairings;
    gvn_integers *lane_items; /* One vector of edge items. */

    /* Late in a solve, a product leaves out the blocks that carry under each walk's leeway. */
    gvn_tails_state tails_state;
    gvn_chunk *tails;   /* For each block: a bound on what it and the later ones carry. */
    gvn_chunk *lead;    /* The preconditioned residual. */
    gvn_floats leeways; /* At most the goal's share of the residual. */
    float norm_bound;   /* Of N, once the tails are known. */

    /* For gradients. */
    const gvn_rows *adjoint_rows;
    const gvn_panel *adjoint_panel;
    gvn_evaluator node_deriver, edge_deriver;
    int edge_slope;         /* From 1: the derivative that stands in for the edge kernel. Else 0. */
    gvn_floats *slope_sums; /* [node parameter][vector] */

    /* The first base kernel that was found out of range. */
    float failure;
    int failed_walk;
} gvn_solver;

/* Whether a product takes so long that handing out its parts costs little. */
static inline bool gvn_is_worth_sharing(const gvn_walk *rows, const gvn_panel *panel) {
    return ((int64_t)rows->node_count + rows->arc_count) *
               ((int64_t)panel->chunk_count * GVN_CHUNK + panel->arc_count) >=
           (int64_t)1 << 22;
}

/* Points the solver's arrays into `memory`, unless that is NULL, and returns their bytes. */
size_t gvn_lay_out_solver(gvn_solver *solver, const gvn_extents *extents, char *memory);

/* Fills the evaluators of a solver that has its memory. */
void gvn_start_solver(const gvn_solver *solver);

/* Solves `rows` against `panel`, and fills the record of each walk that has one that is not NULL.
 */
void gvn_solve_panel(gvn_solver *solver, double *const *records);

/* Adds the slopes to the records, given their K, and in `settled` what was solved for. */
void gvn_find_slopes(gvn_solver *solver, double *const *records);

/* Lists a strip of the pairings of node kinds with the panel, from the `first`; returns its length.
 */
int gvn_pair_nodes(const gvn_solver *solver, int64_t first);

/* Sets `weights` from `similarities`. */
void gvn_weigh_nodes(const gvn_solver *solver);

/* Prepares the route that the next products take. */
void gvn_compare_edges(gvn_solver *solver);

/* With lmin = 1, makes the right-hand side in `residual` N times what it was. */
void gvn_skip_empty_walks(gvn_solver *solver);

/*
 * Evaluates a base kernel for some pairings, each times the factor of its
 * right vector. Returns the first lane of `results` with a factor that was out of range, or -1.
 */
int64_t gvn_compare(const gvn_solver *solver, const gvn_base_kernel *kernel, gvn_items items,
                    const gvn_pairing *pairings, int64_t count, const gvn_floats *factors,
                    gvn_floats *results);

/* Sets `product` to N times `source`. */
void gvn_multiply_walks(gvn_solver *solver, const gvn_chunk *source);

typedef void gvn_part_work(gvn_solver *solver, const gvn_chunk *source, int32_t part);

/* Lets threads that have no pair left take parts, each with a solver that has their scratch. */
void gvn_share_parts(gvn_solver *solver, gvn_part_work *work, const gvn_chunk *source,
                     int32_t count);

/* Does the parts of a step that need nothing from one another. */
GVN_INLINE void gvn_do_parts(gvn_solver *solver, gvn_part_work *work, const gvn_chunk *source,
                             int32_t count) {
    if (count > 1 && gvn_is_worth_sharing(solver->rows->walk, solver->panel)) {
        gvn_share_parts(solver, work, source, count);
        return;
    }
    for (int32_t part = 0; part < count; part++)
        work(solver, source, part);
}

typedef enum gvn_pass {
    GVN_START,            /* Measures the residual. */
    GVN_PRECONDITION,     /* lead = residual + H residual, H being the head of the blocks. */
    GVN_ONLY_PRODUCT,     /* product = N source, in a step of one product. */
    GVN_AFTER_PRODUCT,    /* The rest of that step, which leaves the residual measured. */
    GVN_FIRST_PRODUCT,    /* product = N source, in a step of two. */
    GVN_BETWEEN_PRODUCTS, /* Moves the direction and the solution. */
    GVN_SECOND_PRODUCT,   /* Moves and measures the residual, by N product. */
} gvn_pass;

/* Each does one chunk. Those of a product apply the lookups; other routes must have run before. */
extern gvn_part_work *const gvn_passes[];

/*
 * Solves (I - N) solution = residual, until each walk's squared residual is within its goal. A goal
 * of -g first becomes g times the one that the tolerance sets. Returns the walks that did not get
 * there. It leaves in `totals` each lane's sum of the solution, with the rows' starting weights.
 * Only a kernel that keeps its solutions can count on `solution` itself.
 */
gvn_integers gvn_iterate(gvn_solver *solver, gvn_floats *goals);

/* The three routes for the panel's arcs. Each fills `partial` from a vector of unknowns; where runs
 * are not shared, the last two add to a clear one. */

void gvn_start_lookups(gvn_solver *solver);
/* Fills the start of `partial` with one chunk. */
void gvn_apply_lookups(gvn_solver *solver, const gvn_chunk *source, int32_t chunk);

void gvn_start_blocks(gvn_solver *solver);
void gvn_apply_blocks(gvn_solver *solver, const gvn_chunk *source);
void gvn_apply_head(gvn_solver *solver, const gvn_chunk *source);

void gvn_start_transposed(gvn_solver *solver);
void gvn_apply_transposed(gvn_solver *solver, const gvn_chunk *source);

/* Sets one walk's lanes of `residual` to that of `settled`, free of float32's rounding. */
void gvn_exact_residual(gvn_solver *solver, int owner);

/* Adds up a value for each vector of the panel over each walk's lanes. */
static inline gvn_floats gvn_sum_by_walk(const gvn_panel *panel, const gvn_floats *values) {
    gvn_floats sums = {0};
    for (int walk = 0; walk < panel->walk_count; walk++) {
        gvn_floats own = {0};
        for (int32_t vector = 0; vector < 2 * panel->chunk_count; vector++)
            own += gvn_select(panel->owners[vector] == walk, values[vector], gvn_splat(0));
        sums = gvn_select(gvn_lane_numbers() == walk, gvn_splat(gvn_sum(own)), sums);
    }
    return sums;
}

GVN_INLINE gvn_floats gvn_spread_to_lanes(const gvn_panel *panel, gvn_floats scalars,
                                          int32_t vector) {
    return gvn_lookup(scalars, scalars, panel->owners[vector]);
}

GVN_INLINE void gvn_spread_to_chunk(const gvn_panel *panel, gvn_floats scalars, int32_t chunk,
                                    gvn_floats *lanes) {
    lanes[0] = gvn_spread_to_lanes(panel, scalars, 2 * chunk);
    lanes[1] = gvn_spread_to_lanes(panel, scalars, 2 * chunk + 1);
}

static inline bool gvn_takes_blocks(const gvn_solver *solver) {
    return solver->panel->blocks.count > 0 && solver->rows->edges.count > 0;
}

/* A kernel that is `gaussian`, without the evaluator's passes over memory. */
GVN_INLINE gvn_floats gvn_gaussian(float rate, gvn_floats gaps) {
    return gvn_exp2(gaps * gaps * (rate * (float)-M_LOG2E));
}

static inline bool gvn_takes_gaussian(const gvn_solver *solver) {
    return solver->kernel->edge.gaussian && solver->edge_slope == 0;
}

/* The rows in each chunk of `partial`. */
static inline int64_t gvn_partial_rows(const gvn_rows *rows) {
    return rows->shared ? gvn_round_up(rows->run_count, GVN_LANES) : rows->walk->node_count;
}

static inline void gvn_note_failure(gvn_solver *solver, float failure, int64_t lane) {
    if (solver->failure == 0) {
        solver->failure = failure;
        solver->failed_walk = GVN_LANE(solver->panel->owners, lane);
    }
}

#endif
