/*
 * Watches a running simulation, in its own array, through a restart: cc in_situ.c -lgravane
 *
 * Three species mix on a grid with ghost cells, and the last starts to burn in one place.
 */
#include <gravane/gravane.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    SPECIES = 3,
    CELLS = 48,
    PADDED = CELLS + 2,
    STEPS = 10,
    RESTART_STEP = 4,
    IGNITION_STEP = 6,
};

static double grid[SPECIES][PADDED][PADDED];

static double stirring(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (double)(state >> 11) / 0x1p53;
}

static void advance(int step) {
    for (int species = 0; species < SPECIES; species++)
        for (int y = 1; y <= CELLS; y++)
            for (int x = 1; x <= CELLS; x++) {
                double(*u)[PADDED] = grid[species];
                double around = u[y - 1][x] + u[y + 1][x] + u[y][x - 1] + u[y][x + 1];
                u[y][x] = 10 + 0.02 * around + stirring();
            }
    if (step >= IGNITION_STEP)
        grid[2][1 + 20][1 + 40] += 20;
}

/* A real simulation would put these bytes in its checkpoint, and restore them in a new process. */
static gvn_status restart(gvn_detector **detector, gvn_error *error) {
    size_t size = gvn_detector_state_size(*detector);
    void *state = malloc(size);
    gvn_status status = gvn_detector_save(*detector, state, size, error);
    gvn_detector_release(*detector);
    *detector = NULL;
    if (status == GVN_OK)
        status = gvn_detector_restore(state, size, detector, error);
    free(state);
    return status;
}

static gvn_status watch(gvn_context *context, gvn_detector *detector, gvn_error *error) {
    /* The strides step over the ghost cells, so nothing is copied. */
    gvn_array field = {.type = GVN_FLOAT64,
                       .rank = 3,
                       .shape = {SPECIES, CELLS, CELLS},
                       .strides = {PADDED * PADDED, PADDED, 1},
                       .data = &grid[0][1][1]};
    const gvn_scores *scores;
    gvn_status status = gvn_detector_update(context, detector, &field, &scores, error);
    for (int64_t i = 0; status == GVN_OK && i < scores->block_count; i++) {
        const gvn_block_scores *block = &scores->blocks[i];
        if (block->anomalous)
            printf("step %d: block at (%d, %d) scores %.2f in space and %.2f in time; species %d\n",
                   (int)scores->step, (int)block->origin[0], (int)block->origin[1],
                   block->spatial.value, block->temporal.value, block->spatial.drivers[0]);
    }
    return status;
}

int main(void) {
    gvn_detector_options options = GVN_DETECTOR_OPTIONS_INIT;
    options.block[0] = options.block[1] = 16;
    options.variables_first = true;
    gvn_context *context = NULL;
    gvn_detector *detector = NULL;
    gvn_error error;
    gvn_status status = gvn_context_open(NULL, &context, &error);
    if (status == GVN_OK)
        status = gvn_detector_create(&options, &detector, &error);
    for (int step = 0; status == GVN_OK && step < STEPS; step++) {
        advance(step);
        status = watch(context, detector, &error);
        if (status == GVN_OK && step == RESTART_STEP)
            status = restart(&detector, &error);
    }
    if (status != GVN_OK)
        fprintf(stderr, "%s\n", error.message);
    gvn_detector_release(detector);
    gvn_context_close(context);
    return status != GVN_OK;
}
