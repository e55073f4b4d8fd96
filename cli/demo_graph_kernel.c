/* The graph kernel's demonstration: six known molecules, and then many generated ones. */
#include "bench/cases/cases.h"
#include "bench/cases/random_graphs.h"
#include "cli/demo.h"

#include <inttypes.h>
#include <stdlib.h>

#define TOLERANCE 1e-5
#define LONG_ENOUGH_SECONDS 0.3

enum {
    KNOWN = 6,
    CHECKED = 8,
    MOST_GENERATED = 4096
};

/* Each atom's atomic number and position, built from standard bond lengths and angles. */
static const struct {
    const char *name;
    int count;
    double atoms[12][4];
} known[KNOWN] = {
    /* clang-format off */
    {"ethane", 8, {
        {6, 0, 0, 0}, {6, 1.53, 0, 0}, {1, -0.36, -1.03, 0}, {1, -0.36, 0.51, -0.89},
        {1, -0.36, 0.51, 0.89}, {1, 1.89, 1.03, 0}, {1, 1.89, -0.51, -0.89},
        {1, 1.89, -0.51, 0.89}}},
    {"propane", 11, {
        {6, 0, 0, 0}, {6, 1.53, 0, 0}, {6, 2.1, 1.42, 0}, {1, -0.36, -1.03, 0},
        {1, -0.36, 0.51, -0.89}, {1, -0.36, 0.51, 0.89}, {1, 1.89, -0.53, 0.88},
        {1, 1.89, -0.53, -0.88}, {1, 3.19, 1.37, 0}, {1, 1.76, 1.95, 0.89},
        {1, 1.76, 1.95, -0.89}}},
    {"methanol", 6, {
        {6, 0, 0, 0}, {8, 1.43, 0, 0}, {1, 1.73, 0.91, 0}, {1, -0.36, -1.03, 0},
        {1, -0.36, 0.51, -0.89}, {1, -0.36, 0.51, 0.89}}},
    {"ethanol", 9, {
        {6, 0, 0, 0}, {6, 1.53, 0, 0}, {8, 1.97, 1.36, 0}, {1, -0.36, -1.03, 0},
        {1, -0.36, 0.51, -0.89}, {1, -0.36, 0.51, 0.89}, {1, 1.89, -0.53, 0.88},
        {1, 1.89, -0.53, -0.88}, {1, 2.93, 1.37, 0}}},
    {"benzene", 12, {
        {6, 1.39, 0, 0}, {6, 0.7, 1.2, 0}, {6, -0.69, 1.2, 0}, {6, -1.39, 0, 0},
        {6, -0.7, -1.2, 0}, {6, 0.7, -1.2, 0}, {1, 2.48, 0, 0}, {1, 1.24, 2.15, 0},
        {1, -1.24, 2.15, 0}, {1, -2.48, 0, 0}, {1, -1.24, -2.15, 0}, {1, 1.24, -2.15, 0}}},
    {"pyridine", 11, {
        {7, 0, 0, 0}, {6, 1.14, 0.7, 0}, {6, -1.14, 0.7, 0}, {6, 1.2, 2.09, 0},
        {6, -1.2, 2.09, 0}, {6, 0, 2.8, 0}, {1, 2.06, 0.11, 0}, {1, -2.06, 0.11, 0},
        {1, 2.16, 2.6, 0}, {1, -2.16, 2.6, 0}, {1, 0, 3.89, 0}}},
    /* clang-format on */
};

/* Unlike fmax, it keeps a NaN. */
static double worse(double error, double found, double expected) {
    double other = fabs(found / expected - 1);
    return isnan(error) || error > other ? error : other;
}

static gvn_status make_known(gvn_graphs **graphs, gvn_error *error) {
    TRY(gvn_graphs_create(graphs, error));
    for (int index = 0; index < KNOWN; index++) {
        const double *atoms = known[index].atoms[0];
        gvn_array elements = gvn_vector(atoms, GVN_FLOAT64, known[index].count);
        gvn_array positions = gvn_matrix(atoms + 1, GVN_FLOAT64, known[index].count, 3);
        elements.strides[0] = positions.strides[0] = 4;
        TRY(gvn_graphs_add_atoms(*graphs, known[index].name, &elements, &positions,
                                 GVN_ADJACENCY_GAUSSIAN, error));
    }
    return GVN_OK;
}

static gvn_status show_similarities(invocation *call, const gvn_graphs *graphs, cJSON *results) {
    double values[KNOWN][KNOWN] = {0};
    gvn_array gram = gvn_matrix(values, GVN_FLOAT64, KNOWN, KNOWN);
    gvn_graph_kernel_options options = GVN_GRAPH_KERNEL_OPTIONS_INIT;
    options.normalize = true;
    TRY(gvn_gram(call->context, graphs, NULL, &options, &gram, &call->error));
    invocation_record(call, call->context);
    cJSON *rows = cJSON_AddObjectToObject(results, "similarities");
    say(call, "Graph kernel: how alike are these molecules, by their atoms' positions?\n\n%9s", "");
    for (int column = 0; column < KNOWN; column++)
        say(call, "%10s", known[column].name);
    for (int row = 0; row < KNOWN; row++) {
        cJSON_AddItemToObject(rows, known[row].name, cJSON_CreateDoubleArray(values[row], KNOWN));
        say(call, "\n%-9s", known[row].name);
        for (int column = 0; column < KNOWN; column++)
            say(call, "%10.3f", values[row][column]);
    }
    say(call, "\n\n");
    return GVN_OK;
}

/* When all labels are alike, K = n n' / (q (2 - q)) whatever the graphs' shape. */
static gvn_status check_closed_form(invocation *call, const gvn_graphs *graphs, cJSON *results) {
    double values[KNOWN][KNOWN] = {0}, error = 0;
    gvn_array gram = gvn_matrix(values, GVN_FLOAT64, KNOWN, KNOWN);
    gvn_graph_kernel_options options = GVN_GRAPH_KERNEL_OPTIONS_INIT;
    options.node = options.edge = "constant(1)";
    options.stop = 0.05;
    TRY(gvn_gram(call->context, graphs, NULL, &options, &gram, &call->error));
    invocation_record(call, call->context);
    for (int row = 0; row < KNOWN; row++)
        for (int column = 0; column < KNOWN; column++)
            error =
                worse(error, values[row][column],
                      known[row].count * known[column].count / (options.stop * (2 - options.stop)));
    demo_check(call, results, "the closed form for unlabelled graphs", error, TOLERANCE);
    return GVN_OK;
}

typedef struct trial {
    gvn_graphs *graphs;
    gvn_array gram;
    double seconds; /* Without compilation. */
} trial;

static void release_trial(trial *self) {
    gvn_graphs_release(self->graphs);
    free(self->gram.data);
    *self = (trial){0};
}

/* Compares the first `count` molecules of the seed's sequence with each other. */
static gvn_status run_trial(invocation *call, gvn_context *context, int count, trial *self) {
    release_trial(self);
    TRY(gvn_graphs_create(&self->graphs, &call->error));
    uint64_t state = call->seed;
    for (int index = 0; index < count; index++)
        TRY(random_molecule_add(self->graphs, 9 + (int)(random_bits(&state) % 15),
                                GVN_ADJACENCY_GAUSSIAN, &state, &call->error));
    self->gram = gvn_matrix(NULL, GVN_FLOAT64, count, count);
    TRY(invocation_allocate(call, &self->gram));
    double start = clock_seconds();
    TRY(gvn_gram(context, self->graphs, NULL, NULL, &self->gram, &call->error));
    self->seconds = clock_seconds() - start - gvn_context_report(context).compile_seconds;
    return GVN_OK;
}

/* Devices differ ten thousand times in speed, so the set doubles until it is worth timing. */
static gvn_status time_generated(invocation *call, trial *timed, cJSON *results) {
    for (int count = CHECKED; count <= MOST_GENERATED; count *= 2) {
        TRY(run_trial(call, call->context, count, timed));
        invocation_record(call, call->context);
        if (timed->seconds >= LONG_ENOUGH_SECONDS)
            break;
    }
    int64_t count = timed->gram.shape[0], pairs = count * (count + 1) / 2;
    cJSON_AddNumberToObject(results, "graphs", (double)count);
    cJSON_AddNumberToObject(results, "pairs", (double)pairs);
    cJSON_AddNumberToObject(results, "seconds", timed->seconds);
    say(call,
        "timed    %" PRId64 " generated molecules of 9 to 23 atoms: %" PRId64
        " pairs in %.2f s, %.0f a second\n",
        count, pairs, timed->seconds, (double)pairs / timed->seconds);
    say_device(call);
    return GVN_OK;
}

static gvn_status check_generated(invocation *call, const trial *timed, cJSON *results) {
    gvn_context *reference;
    TRY(case_open_reference(call->report.device, 1, &reference, &call->error));
    trial expected = {0};
    gvn_status status = run_trial(call, reference, CHECKED, &expected);
    if (status == GVN_OK) {
        const double *found = timed->gram.data, *right = expected.gram.data;
        double error = 0;
        for (int row = 0; row < CHECKED; row++)
            for (int column = 0; column < CHECKED; column++)
                error = worse(error, found[row * timed->gram.strides[0] + column],
                              right[row * CHECKED + column]);
        demo_check(call, results, "the CPU reference, on the first 8 molecules", error, TOLERANCE);
    }
    release_trial(&expected);
    gvn_context_close(reference);
    return status;
}

gvn_status demo_graph_kernel(invocation *call, cJSON *results) {
    gvn_graphs *graphs = NULL;
    trial timed = {0};
    gvn_status status = make_known(&graphs, &call->error);
    if (status == GVN_OK)
        status = show_similarities(call, graphs, results);
    if (status == GVN_OK)
        status = check_closed_form(call, graphs, results);
    if (status == GVN_OK)
        status = time_generated(call, &timed, results);
    if (status == GVN_OK)
        status = check_generated(call, &timed, results);
    gvn_graphs_release(graphs);
    release_trial(&timed);
    return status;
}
