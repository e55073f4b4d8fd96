#include "tests/properties/trial.h"

#include "bench/cases/random_graphs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int below(uint64_t *state, int limit) {
    return (int)(random_uniform(state) * limit);
}

int draw_between(trial *self, int lowest, int highest) {
    return lowest + below(&self->problem_state, highest - lowest + 1);
}

double draw_real(trial *self, double lowest, double highest) {
    return (float)(lowest + (highest - lowest) * random_uniform(&self->problem_state));
}

int draw_size(trial *self, int highest) {
    return (int)pow(highest + 1, random_uniform(&self->problem_state));
}

void *new_memory(trial *self, int64_t count, size_t size) {
    void *memory = gvn_arena_allocate(&self->arena, (size_t)count, size);
    if (!memory)
        TEST_FAIL("out of memory");
    return memory;
}

static numbering number(trial *self, int count, bool shuffled) {
    int *places = new_memory(self, count, sizeof *places);
    for (int item = 0; item < count; item++) {
        int other = shuffled ? below(&self->disguise_state, item + 1) : item;
        places[item] = places[other];
        places[other] = item;
    }
    return (numbering){count, places};
}

numbering renumbered(trial *self, int count) {
    return number(self, count, self->disguised);
}

numbering in_order(trial *self, int count) {
    return number(self, count, false);
}

gvn_array new_matrix(trial *self, int rows, int columns) {
    enum {
        FLOAT64,
        PADDED,
        TRANSPOSED,
        PLAIN,
    };
    int form = self->disguised ? below(&self->disguise_state, 2 * PLAIN) : PLAIN;
    gvn_type type = form == FLOAT64 ? GVN_FLOAT64 : GVN_FLOAT32;
    int64_t size = (int64_t)rows * (columns + 3);
    void *data = memset(new_memory(self, size, sizeof(double)), 0xff, size * sizeof(double));
    gvn_array matrix =
        columns ? gvn_matrix(data, type, rows, columns) : gvn_vector(data, type, rows);
    if (form == PADDED)
        matrix.strides[0] = columns + 3;
    if (form == TRANSPOSED)
        matrix.strides[0] = 1, matrix.strides[1] = rows;
    return matrix;
}

static int width_of(const gvn_array *matrix) {
    return matrix->rank == 2 ? (int)matrix->shape[1] : 1;
}

static int64_t index_of(const gvn_array *matrix, int row, int column) {
    return row * matrix->strides[0] + column * matrix->strides[1];
}

double matrix_at(const gvn_array *matrix, int row, int column) {
    return gvn_array_at(matrix, index_of(matrix, row, column));
}

gvn_array draw_matrix(trial *self, numbering rows, int columns, double lowest, double highest) {
    gvn_array matrix = new_matrix(self, rows.count, columns);
    for (int row = 0; row < rows.count; row++)
        for (int column = 0; column < width_of(&matrix); column++)
            gvn_array_set(&matrix, index_of(&matrix, rows.places[row], column),
                          draw_real(self, lowest, highest));
    return matrix;
}

gvn_array draw_edges(trial *self, numbering edges, numbering sources, numbering targets) {
    int64_t *ends = new_memory(self, 2 * (int64_t)edges.count, sizeof *ends);
    for (int edge = 0; edge < edges.count; edge++) {
        int source = draw_between(self, 0, sources.count - 1);
        ends[edges.places[edge]] = sources.places[source];
        ends[edges.count + edges.places[edge]] = targets.places[draw_size(self, targets.count) - 1];
    }
    return gvn_matrix(ends, GVN_INT64, 2, edges.count);
}

void note(trial *self, double result) {
    if (!gvn_reserve(&self->results, &self->result_capacity, self->result_count + 1, sizeof result))
        TEST_FAIL("out of memory");
    self->results[self->result_count++] = result;
}

void note_rows(trial *self, const gvn_array *matrix, numbering rows) {
    for (int row = 0; row < rows.count; row++)
        for (int column = 0; column < width_of(matrix); column++)
            note(self, matrix_at(matrix, rows.places[row], column));
}

variable draw_variable(trial *self, numbering rows, int columns, double lowest, double highest) {
    variable input = {.rows = rows, .values = draw_matrix(self, rows, columns, lowest, highest)};
    input.direction = draw_matrix(self, rows, columns, -1, 1);
    input.gradient = new_matrix(self, rows.count, columns);
    for (int row = 0; row < rows.count && self->nudge != 0; row++)
        for (int column = 0; column < width_of(&input.values); column++)
            gvn_array_set(&input.values, index_of(&input.values, row, column),
                          matrix_at(&input.values, row, column) +
                              self->nudge * matrix_at(&input.direction, row, column));
    return input;
}

gvn_array note_output(trial *self, const gvn_array *output, numbering rows) {
    note_rows(self, output, rows);
    gvn_array weights = draw_matrix(self, rows, output->rank == 2 ? width_of(output) : 0, -1, 1);
    for (int row = 0; row < rows.count; row++)
        for (int column = 0; column < width_of(output); column++)
            self->loss += matrix_at(output, row, column) * matrix_at(&weights, row, column);
    return weights;
}

void note_gradient(trial *self, const variable *input) {
    note_rows(self, &input->gradient, input->rows);
    for (int row = 0; row < input->rows.count; row++)
        for (int column = 0; column < width_of(&input->gradient); column++) {
            double term = matrix_at(&input->gradient, row, column) *
                          matrix_at(&input->direction, row, column);
            self->slope += term;
            self->slope_squares += term * term;
        }
}

static trial run_trial(const property *checked, trial settings) {
    settings.problem_state = (uint64_t)settings.seed;
    settings.disguise_state = ~settings.problem_state;
    checked->run(&settings);
    gvn_arena_release(&settings.arena);
    return settings;
}

static void compare_results(const trial *plain, const trial *disguised, double tolerance) {
    assert_int_equal(plain->result_count, disguised->result_count);
    double largest = 0;
    for (size_t i = 0; i < plain->result_count; i++)
        largest = fmax(largest, fabs(plain->results[i]));
    for (size_t i = 0; i < plain->result_count; i++)
        if (!(fabs(disguised->results[i] - plain->results[i]) <= tolerance * largest))
            TEST_FAIL("with seed %d, result %zu of %zu is %.9g, and not %.9g", plain->seed, i,
                      plain->result_count, disguised->results[i], plain->results[i]);
}

static double loss_at(const property *checked, const trial *plain, double nudge) {
    trial nudged = run_trial(checked, (trial){.context = plain->context,
                                              .seed = plain->seed,
                                              .small = plain->small,
                                              .nudge = nudge});
    gvn_free(nudged.results);
    return nudged.loss;
}

/*
 * Across one kink, as of ReLU, the two differences part, and the slope lies between them. A step
 * may cross several kinks or drown in rounding, but a wrong slope agrees with no step.
 */
static void compare_with_differences(const property *checked, const trial *plain) {
    static const double steps[] = {0x1p-10, 0x1p-14, 0x1p-7};
    double ahead = 0, behind = 0;
    for (const double *step = steps; step < steps + GVN_COUNT_OF(steps); step++) {
        ahead = (loss_at(checked, plain, *step) - plain->loss) / *step;
        behind = (plain->loss - loss_at(checked, plain, -*step)) / *step;
        double allowed = fabs(ahead - behind) / 2 + 0.005 * sqrt(plain->slope_squares) + 0.001;
        if (fabs((ahead + behind) / 2 - plain->slope) <= allowed)
            return;
    }
    TEST_FAIL("with seed %d, the slope is %g, and the differences are %g and %g", plain->seed,
              plain->slope, behind, ahead);
}

static void check_seed(gvn_context *context, gvn_context *cpu, const property *checked, int seed) {
    trial settings = {.context = cpu, .seed = seed, .small = test_is_slow_device(context)};
    trial plain = run_trial(checked, settings);
    if (plain.slope_squares != 0)
        compare_with_differences(checked, &plain);
    gvn_context_options options = GVN_CONTEXT_OPTIONS_INIT;
    options.threads = 1 + seed % 3;
    options.memory_limit = seed % 2 ? checked->least_memory : 0;
    gvn_error error;
    ASSERT_OK(gvn_context_configure(context, &options, &error));
    settings.context = context;
    settings.disguised = true;
    trial disguised = run_trial(checked, settings);
    compare_results(&plain, &disguised, checked->tolerance);
    gvn_free(plain.results);
    gvn_free(disguised.results);
}

/* Each device has seeds of its own, and $GRAVANE_TEST_ROUNDS gives it more. */
void check_property(gvn_context *context, property checked) {
    const gvn_device_info device = test_device_info(context);
    const char *rounds = getenv("GRAVANE_TEST_ROUNDS");
    int fewer = test_is_slow_device(context) ? 4 : strncmp(device.name, "cpu", 3) != 0 ? 2 : 1;
    int count = (int)gvn_divide_up(checked.seeds, fewer), first = 0;
    for (const char *letter = device.name; *letter; letter++)
        first = (first * 31 + *letter) % 1000003;
    count *= rounds ? (int)strtol(rounds, NULL, 10) : 1;
    gvn_context *cpu = test_open("cpu", NULL);
    for (int seed = first; seed < first + count; seed++)
        check_seed(context, cpu, &checked, seed);
    gvn_context_close(cpu);
}
