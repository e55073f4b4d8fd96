/*
 * The contract between the graph kernel's logic and its solvers.
 *
 * With P the transition probabilities of a walk that stops with probability q, each pair solves
 *
 *     x = V + N x,    (N x)[i][k] = V[i][k] sum over j, l of P[i][j] P'[k][l] E[ij][kl] x[j][l]
 *
 * for K = sum of p[i] p'[k] x[i][k]. With lmin = 1 the first V becomes N V, which gives x - V
 * without a subtraction. N is self-adjoint under the weights d[i] d'[k] / V[i][k], so conjugate
 * gradients apply; in these variables they are the Jacobi-preconditioned ones of the usual form.
 *
 * Gradients take one more solve, of the same form: m = V p p' + N m on the two *adjoint* walks,
 * whose arcs have the probabilities of their reverses. With the multipliers L = m / V, a change
 * dN of the edges, or dV of the nodes, makes
 *
 *     dK = sum of L (dN x),    dK = sum of (L x / V - lmin p p') dV
 *
 * and q changes N by a factor, so that its slope is a multiple of the sum of L (x - V). The sum of
 * m is K, and solvers scale m to that, which removes most of the error that a small q brings.
 */
#ifndef GRAVANE_KERNELS_GRAPH_KERNEL_OPS_H
#define GRAVANE_KERNELS_GRAPH_KERNEL_OPS_H

#include "backends/device.h"
#include "base/expression/expression.h"
#include "base/range.h"
#include "kernels/graph_kernel/pairs.h"
#include "kernels/graph_kernel/rules.h"

typedef struct gvn_arc {
    int32_t target, kind;
    float probability;
    int32_t reverse; /* The arc from the target back, which is of the same kind. */
} gvn_arc;

/*
 * A graph as a random walk. A kind is a distinct item of a base kernel's expression. Each kind
 * occurs, and a node's arcs are in the order of their kinds.
 */
typedef struct gvn_walk {
    int32_t node_count, arc_count;
    int32_t most_arcs; /* At one node. */
    int32_t node_kind_count, edge_kind_count;
    int32_t *arc_offsets;
    gvn_arc *arcs;
    int32_t *node_kinds;
    uint32_t *node_items, *edge_items; /* Edge kinds rise with their key, if there is one. */
    float *degrees;                    /* Relative to the largest of their component. */
    float *starts;                     /* Relative to `start_scale`. */
    float least_degree;
    double start_scale;
    int64_t position; /* In its set. */
    int32_t *places;  /* The node that each of the graph's own has become. */
    /* For gradients. It has its own probabilities, and the inverse degrees. */
    const struct gvn_walk *adjoint;
} gvn_walk;

typedef struct gvn_base_kernel {
    gvn_expression expression;
    float *constants;
    bool bounded; /* It is certain to lie between 0 and 1, and needs no check. */
    /* It is negligible for items whose floats in the word `key` differ by more than `reach`. */
    int key;       /* -1 if there is no such word. */
    float reach;   /* Infinite then. */
    float rate;    /* It falls at least as fast as exp(-rate difference^2). */
    bool gaussian; /* It is exactly that, and an item is only its key. */
    /* For gradients: the expression with its derivatives by those parameters that can be fitted. */
    gvn_expression derived;
    float *derived_constants;
    int slope_count;
} gvn_base_kernel;

/* What follows K in the record of a pair. */
typedef enum gvn_detail {
    GVN_NO_DETAIL,
    GVN_SLOPES,    /* The sum of L (x - V), then the derivatives by node and by edge parameters. */
    GVN_ROW_SUMS,  /* x p', for each node of the row walk. */
    GVN_SOLUTIONS, /* x, row by row. */
} gvn_detail;

typedef struct gvn_graph_kernel {
    gvn_base_kernel node, edge;
    double stop;
    float squared_goal; /* For the squared residual, relative to the first. */
    int lmin;
    int iteration_limit; /* Of products with N, in one solve. */
    int32_t most_arcs;   /* At one node of any walk. */
    gvn_detail detail;
} gvn_graph_kernel;

/* A pair's details are as many as its row's height times its column's width. */
static inline int64_t gvn_detail_height(const gvn_graph_kernel *kernel, const gvn_walk *row) {
    return kernel->detail >= GVN_ROW_SUMS ? row->node_count : 1;
}

static inline int64_t gvn_detail_width(const gvn_graph_kernel *kernel, const gvn_walk *column) {
    if (kernel->detail == GVN_SLOPES)
        return 1 + kernel->node.slope_count + kernel->edge.slope_count;
    return kernel->detail == GVN_SOLUTIONS ? column->node_count : kernel->detail == GVN_ROW_SUMS;
}

/* Whether a pair can be stiff: x never passes 1 / (q (2 - q)). */
static inline bool gvn_may_be_stiff(const gvn_graph_kernel *kernel) {
    return kernel->stop * (2 - kernel->stop) * GVN_STIFF_VALUE <
           GVN_HUB_FACTOR(2 * kernel->most_arcs);
}

/* Whether a solver needs a vector besides those of conjugate gradients. */
static inline bool gvn_keeps_solutions(const gvn_graph_kernel *kernel) {
    return gvn_may_be_stiff(kernel) || kernel->detail != GVN_NO_DETAIL;
}

static inline float gvn_item_key(const gvn_base_kernel *kernel, const uint32_t *items,
                                 int64_t item) {
    return kernel->key < 0
               ? 0
               : gvn_word_to_float(items[item * kernel->expression.item_words + kernel->key]);
}

/* One list of pairs on one device. A solver extends it with its own packing of the graphs. */
typedef struct gvn_gram_plan {
    gvn_device *device;
    const gvn_graph_kernel *kernel;
    gvn_pairs pairs;
    int64_t fewest_pairs; /* That keep the device busy. */
    /* Set after `open`: the details of the rows before each, and the widths of the columns. */
    const int64_t *details_before, *widths_before;
} gvn_gram_plan;

/* Where a pair's record starts among those of all pairs. A row's end counts as a column. */
static inline int64_t gvn_record_at(const gvn_gram_plan *plan, int64_t row, int64_t column) {
    const gvn_pairs *pairs = &plan->pairs;
    int64_t width = plan->widths_before[column] - plan->widths_before[gvn_first_column(pairs, row)];
    return gvn_pair_origin(pairs, row) + column + plan->details_before[row] +
           gvn_detail_height(plan->kernel, pairs->rows[row]) * width;
}

static inline int64_t gvn_record_of_pair(const gvn_gram_plan *plan, int64_t pair) {
    int64_t row = gvn_row_of_pair(&plan->pairs, pair);
    return gvn_record_at(plan, row, pair - gvn_pair_origin(&plan->pairs, row));
}

/* The numbers in the records of a range of pairs. */
static inline int64_t gvn_result_count(const gvn_gram_plan *plan, gvn_range pairs) {
    return gvn_record_of_pair(plan, pairs.end) - gvn_record_of_pair(plan, pairs.begin);
}

/* The size of a buffer for them. */
static inline size_t gvn_result_bytes(const gvn_gram_plan *plan, gvn_range pairs) {
    return gvn_reusable_size(
        gvn_size_multiply((size_t)gvn_result_count(plan, pairs), sizeof(double)));
}

/* Takes the records of some pairs, while a device goes on with the next ones. */
typedef struct gvn_record_sink {
    gvn_status (*take)(void *state, gvn_range pairs, const double *records, gvn_error *error);
    void *state;
} gvn_record_sink;

typedef struct gvn_graph_kernel_ops {
    /*
     * Packs the graphs, which come largest first. The CPU reorders `pairs->columns`, and with them
     * the rows where the two are one list. `close` follows whenever it has set `plan`.
     */
    gvn_status (*open)(gvn_device *device, const gvn_graph_kernel *kernel, const gvn_pairs *pairs,
                       gvn_gram_plan **plan, gvn_error *error);
    /* The device memory that `solve` allocates. */
    size_t (*bytes)(const gvn_gram_plan *plan, gvn_range pairs);
    /*
     * Gives the sink each pair's record, by way of `results`. It starts with K over the two start
     * scales, or with one of the codes of rules.h. Rounding K to a float would be the largest noise
     * in it, and make a large matrix less definite.
     */
    gvn_status (*solve)(gvn_gram_plan *plan, gvn_range pairs, double *results, gvn_record_sink sink,
                        gvn_error *error);
    void (*close)(gvn_gram_plan *plan);
} gvn_graph_kernel_ops;

/* At least the device memory that a GPU's `open` takes for a walk as a row, or as a column. */
size_t gvn_packed_walk_bytes(const gvn_graph_kernel *kernel, const gvn_walk *walk, bool row);

extern const gvn_graph_kernel_ops gvn_graph_kernel_gpu;
GVN_DECLARE_CPU_BUILDS(gvn_graph_kernel_ops, gvn_graph_kernel_cpu);

#endif
