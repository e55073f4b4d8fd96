/* A hot spot in a noisy field, and a cumulant that is known in closed form. */
#include "bench/cases/random_graphs.h"
#include "cli/demo.h"

#include <math.h>
#include <stdlib.h>

enum {
    SIDE = 64,
    BLOCK = 16,
    VARIABLES = 8,
    STEPS = 4,
    HOT_STEP = 2,
    HOT_BLOCK = 6,
    HOT_VARIABLE = 3,
    SIGNS = 6,
};

/* Independent signs have a cumulant of -2 on the diagonal, and 0 elsewhere. */
static gvn_status check_signs(invocation *call, cJSON *results) {
    double samples[1 << SIGNS][SIGNS], found[SIGNS * SIGNS * SIGNS * SIGNS], error = 0;
    for (int row = 0; row < 1 << SIGNS; row++)
        for (int column = 0; column < SIGNS; column++)
            samples[row][column] = 1e9 + (row >> column & 1 ? 1 : -1);
    gvn_array table = gvn_matrix(samples, GVN_FLOAT64, 1 << SIGNS, SIGNS);
    gvn_array tensor = {GVN_FLOAT64,
                        4,
                        {SIGNS, SIGNS, SIGNS, SIGNS},
                        {SIGNS * SIGNS * SIGNS, SIGNS * SIGNS, SIGNS, 1},
                        .data = found};
    TRY(gvn_moments(call->context, &table, NULL, &tensor, &call->error));
    invocation_record(call, call->context);
    size_t diagonal = (COUNT_OF(found) - 1) / (SIGNS - 1);
    for (size_t entry = 0; entry < COUNT_OF(found); entry++) {
        double off = fabs(found[entry] - (entry % diagonal == 0 ? -2 : 0)) / 2;
        error = isnan(off) ? INFINITY : fmax(error, off);
    }
    demo_check(call, results, "the cumulant of independent signs, around 1e9", error, 1e-10);
    return GVN_OK;
}

/* Every variable has a little uniform noise, until one flares up in four cells. */
static void make_step(int step, uint64_t *state, double *field) {
    for (int i = 0; i < SIDE * SIDE * VARIABLES; i++)
        field[i] = 10 + random_uniform(state);
    int y = HOT_BLOCK / (SIDE / BLOCK) * BLOCK + 5, x = HOT_BLOCK % (SIDE / BLOCK) * BLOCK + 7;
    for (int cell = 0; step >= HOT_STEP && cell < 4; cell++)
        field[((y + cell / 2) * SIDE + x + cell % 2) * VARIABLES + HOT_VARIABLE] += 10;
}

static gvn_status watch(invocation *call, gvn_detector *detector, double *values, cJSON *results) {
    gvn_array field = {
        GVN_FLOAT64, 3, {SIDE, SIDE, VARIABLES}, {SIDE * VARIABLES, VARIABLES, 1}, .data = values};
    uint64_t state = call->seed;
    double seconds = 0;
    int wrong = 0;
    for (int step = 0; step < STEPS; step++) {
        make_step(step, &state, values);
        const gvn_scores *scores;
        double start = clock_seconds();
        TRY(gvn_detector_update(call->context, detector, &field, &scores, &call->error));
        seconds = clock_seconds() - start;
        invocation_record(call, call->context);
        for (int block = 0; block < scores->block_count; block++) {
            const gvn_block_scores *found = &scores->blocks[block];
            wrong += found->anomalous != (block == HOT_BLOCK && step >= HOT_STEP);
            if (found->anomalous)
                say(call, "step %d   block %d is anomalous: score %.2f, driven by variable %d\n",
                    step, block, found->spatial.value, found->spatial.drivers[0]);
        }
    }
    demo_check(call, results, "the place and time of the hot spot", wrong, 0);
    cJSON_AddNumberToObject(results, "seconds", seconds);
    say(call, "timed    a step of %d x %d cells and %d variables in %.2f ms\n", SIDE, SIDE,
        VARIABLES, 1e3 * seconds);
    say_device(call);
    return GVN_OK;
}

gvn_status demo_moments(invocation *call, cJSON *results) {
    say(call, "\nCo-kurtosis: a hot spot appears in block %d of a noisy field, at step %d\n\n",
        HOT_BLOCK, HOT_STEP);
    gvn_detector_options options = GVN_DETECTOR_OPTIONS_INIT;
    options.block[0] = options.block[1] = BLOCK;
    gvn_detector *detector;
    TRY(gvn_detector_create(&options, &detector, &call->error));
    double *values = malloc(sizeof(double) * SIDE * SIDE * VARIABLES);
    gvn_status status =
        values ? watch(call, detector, values, results) : OUT_OF_MEMORY(&call->error);
    free(values);
    gvn_detector_release(detector);
    if (status == GVN_OK)
        return check_signs(call, results);
    if (!lacks_float64(&call->error))
        return status;
    cJSON_AddStringToObject(results, "skipped", call->error.message);
    say(call, "skipped  %s\n", call->error.message);
    return GVN_OK;
}
