/*
 * A trial draws a problem from a seed, solves it, and notes the results in the order in which it
 * drew things. It is run plainly on the CPU, and then in disguise on each device: renumbered, in
 * arrays of other types and strides, with other threads and less memory. The results must agree.
 */
#ifndef GRAVANE_TESTS_PROPERTIES_TRIAL_H
#define GRAVANE_TESTS_PROPERTIES_TRIAL_H

#include "base/array.h"
#include "base/memory.h"
#include "tests/support/support.h"

typedef struct trial {
    gvn_context *context;
    int seed;
    bool small; /* For the simulator's sake. */
    bool disguised;
    double nudge; /* How far each variable is moved along its direction. */
    uint64_t problem_state, disguise_state;
    gvn_arena arena;
    double *results;
    size_t result_count, result_capacity;
    double loss, slope, slope_squares;
} trial;

/* Items, such as nodes, and the place that each has in this run. */
typedef struct numbering {
    int count;
    const int *places;
} numbering;

int draw_between(trial *self, int lowest, int highest);
double draw_real(trial *self, double lowest, double highest);

/* Small numbers are as likely as large ones. */
int draw_size(trial *self, int highest);

numbering renumbered(trial *self, int count);
numbering in_order(trial *self, int count);

/* These last as long as the trial. A matrix starts as NaN, and a `columns` of 0 gives a vector. */
void *new_memory(trial *self, int64_t count, size_t size);
gvn_array new_matrix(trial *self, int rows, int columns);
gvn_array draw_matrix(trial *self, numbering rows, int columns, double lowest, double highest);

/* (2, edges), with loops, repeats, nodes without edges and a hub. */
gvn_array draw_edges(trial *self, numbering edges, numbering sources, numbering targets);

double matrix_at(const gvn_array *matrix, int row, int column);

void note(trial *self, double result);
void note_rows(trial *self, const gvn_array *matrix, numbering rows);

/* An input, with room for the gradient by it. */
typedef struct variable {
    numbering rows;
    gvn_array values, direction, gradient;
} variable;

variable draw_variable(trial *self, numbering rows, int columns, double lowest, double highest);

/* Notes an output, adds a random combination of it to the loss, and returns the coefficients. */
gvn_array note_output(trial *self, const gvn_array *output, numbering rows);

/* Notes the loss's gradient, which must agree with a difference along the variable's direction. */
void note_gradient(trial *self, const variable *input);

typedef struct property {
    void (*run)(trial *self);
    double tolerance;    /* Relative to the largest result. */
    size_t least_memory; /* That any of its problems fits in. */
    int seeds;           /* On the CPU. Other devices take fewer. */
} property;

void check_property(gvn_context *context, property checked);

/* Defines a test for TEST_ON_DEVICES. Its body follows, and is a trial called `self`. */
#define PROPERTY(name, ...)                                                                        \
    static void run_##name(trial *self);                                                           \
    static void name(void **state) {                                                               \
        check_property(*state, (property){run_##name, __VA_ARGS__});                               \
    }                                                                                              \
    static void run_##name(trial *self)

#endif
