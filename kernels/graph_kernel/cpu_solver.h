/* One thread's solver of a graph against a panel. */
#ifndef GRAVANE_KERNELS_GRAPH_KERNEL_CPU_SOLVER_H
#define GRAVANE_KERNELS_GRAPH_KERNEL_CPU_SOLVER_H

#include "kernels/graph_kernel/cpu_layout.h"

#define gvn_lay_out_solver GVN_VARIANT_OF(gvn_lay_out_solver)
#define gvn_compare GVN_VARIANT_OF(gvn_compare)
#define gvn_solve_panel GVN_VARIANT_OF(gvn_solve_panel)
#define gvn_multiply_direction GVN_VARIANT_OF(gvn_multiply_direction)
#define gvn_iterate GVN_VARIANT_OF(gvn_iterate)
#define gvn_start_lookups GVN_VARIANT_OF(gvn_start_lookups)
#define gvn_apply_lookups GVN_VARIANT_OF(gvn_apply_lookups)
#define gvn_start_transposed GVN_VARIANT_OF(gvn_start_transposed)
#define gvn_apply_transposed GVN_VARIANT_OF(gvn_apply_transposed)
#define gvn_start_blocks GVN_VARIANT_OF(gvn_start_blocks)
#define gvn_apply_blocks GVN_VARIANT_OF(gvn_apply_blocks)
#define gvn_exact_residual GVN_VARIANT_OF(gvn_exact_residual)

/* Edge kernels are evaluated about this many vectors at a time. */
#define GVN_BATCH 256

/* The most that any graph or panel of a job needs. */
typedef struct gvn_extents {
    size_t rows, node_kinds, shared_runs; /* Of a row graph. */
    size_t vectors;                       /* Of a panel. */
    size_t transposed_vectors;
    size_t batch;        /* Pairings that one step of a batch can add. */
    size_t coefficients; /* Room for edge kernels: at least GVN_BATCH + batch vectors. */
} gvn_extents;

typedef struct gvn_solver {
    const gvn_graph_kernel *kernel;
    gvn_evaluator node_evaluator, edge_evaluator;
    const gvn_rows *rows;
    const gvn_panel *panel;

    /* [chunk][row]. `product` is N times `direction`; refinement adds up in `settled`. */
    gvn_chunk *solution, *residual, *direction, *product, *settled;
    /* [chunk][node kind]: V, and the lane's share of the weights of the inner product. */
    gvn_chunk *similarities, *weights;
    gvn_floats *sums, *squares; /* For each vector of the panel. */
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
    int32_t *windows;
    gvn_pairing *pairings;
    gvn_integers *lane_items; /* One vector of edge items. */

    /* The first base kernel that was found out of range. */
    float failure;
    int failed_walk;
} gvn_solver;

/* Points the solver's arrays into `memory`, unless that is NULL, and returns their bytes. */
size_t gvn_lay_out_solver(gvn_solver *solver, const gvn_extents *extents, char *memory);

/* Gives a result for each of the panel's walks. */
void gvn_solve_panel(gvn_solver *solver, const gvn_rows *rows, const gvn_panel *panel,
                     double *results);

/*
 * Evaluates a base kernel for some pairings, each times the factor of its
 * right vector. Returns the first lane of `results` with a factor that was out of range, or -1.
 */
int64_t gvn_compare(const gvn_solver *solver, const gvn_base_kernel *kernel, gvn_items items,
                    const gvn_pairing *pairings, int64_t count, const gvn_floats *factors,
                    gvn_floats *results);

/* Sets `product` to N times `direction`. */
void gvn_multiply_direction(gvn_solver *solver);

/*
 * Solves (I - N) solution = residual, until each walk's squared residual is within its goal. A goal
 * that is negative is first set from the tolerance. Returns the walks that did not get there.
 */
gvn_integers gvn_iterate(gvn_solver *solver, gvn_floats *goals);

/* The three routes for the panel's arcs. Each fills `partial` from a vector of unknowns. */

/* A solve's position in its cached coefficients and spans. */
typedef struct gvn_cursor {
    gvn_floats *coefficients;
    gvn_stretch *spans;
} gvn_cursor;

void gvn_start_lookups(gvn_solver *solver);
/* Fills the start of `partial` with one chunk. */
void gvn_apply_lookups(gvn_solver *solver, const gvn_chunk *source, int32_t chunk);

void gvn_start_blocks(gvn_solver *solver);
void gvn_apply_blocks(gvn_solver *solver, const gvn_chunk *source);

void gvn_start_transposed(gvn_solver *solver);
void gvn_apply_transposed(gvn_solver *solver, const gvn_chunk *source);

/* Sets one walk's lanes of `residual` to that of `settled`, free of float32's rounding. */
void gvn_exact_residual(gvn_solver *solver, int owner);

static inline bool gvn_takes_blocks(const gvn_solver *solver) {
    return solver->panel->blocks.count > 0 && solver->rows->edges.count > 0;
}

/* The most that one block needs of `coefficients`. */
static inline size_t gvn_block_coefficients(const gvn_rows *rows) {
    return (size_t)(rows->edges.count +
                    gvn_divide_up(2 * (int64_t)rows->walk->node_count, GVN_LANES));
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
