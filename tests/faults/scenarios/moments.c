/* Khatri-Rao products, moments and the detector. */
#include "tests/faults/scenarios/scenarios.h"

enum {
    VARIABLES = 3,
    UNIQUE_ENTRIES = 15
};

static void khatri_rao(trial *self) {
    gvn_array factors[3];
    for (int i = 0; i < 3; i++)
        factors[i] = *FLOATS(i == 0 ? inputs.nodes : 2, 5);
    CALL(gvn_khatri_rao, self->context, factors, 3, FLOATS(4 * inputs.nodes, 5));
}

static void moments(trial *self) {
    gvn_moments_options options = GVN_MOMENTS_OPTIONS_INIT;
    options.route = self->scenario->variant;
    CALL(gvn_moments, self->context, ARRAY(GVN_FLOAT64, 2, inputs.nodes, VARIABLES), &options,
         ARRAY(GVN_FLOAT64, 2, UNIQUE_ENTRIES));
}

static void accumulators(trial *self) {
    gvn_accumulator *parts[2];
    for (int i = 0; i < 2; i++) {
        CALL(gvn_accumulator_create, VARIABLES, NULL, &parts[i]);
        CALL(gvn_accumulator_add, self->context, parts[i],
             ARRAY(GVN_FLOAT64, inputs.nodes, VARIABLES));
    }
    const gvn_array *state = DOUBLES(gvn_accumulator_state_length(parts[1]));
    CALL(gvn_accumulator_save, parts[1], state);
    CALL(gvn_accumulator_merge_saved, parts[0], state);
    CALL(gvn_accumulator_merge, parts[0], parts[1]);
    const gvn_array *tensor = DOUBLES(VARIABLES, VARIABLES, VARIABLES, VARIABLES);
    CALL(gvn_accumulator_result, parts[0], tensor);
    CALL(gvn_principal_kurtosis, tensor, DOUBLES(VARIABLES), DOUBLES(VARIABLES, VARIABLES),
         DOUBLES(VARIABLES));
    gvn_accumulator_release(parts[0]);
    gvn_accumulator_release(parts[1]);
}

static gvn_status combine_alone(void *data, gvn_status status, gvn_combination how, double *values,
                                int64_t count, gvn_error *error) {
    return status;
}

static void detector(trial *self) {
    const gvn_detector_options options = {
        sizeof options, {inputs.nodes / 2}, false, 0.5, (double[]){1e-9}, 1, GVN_ROUTE_AUTO};
    const gvn_field_part part = {sizeof part, .combine = combine_alone};
    gvn_detector *first, *restored;
    const gvn_scores *scores;
    CALL(gvn_detector_create, &options, &first);
    CALL(gvn_detector_update, self->context, first, ARRAY(GVN_FLOAT64, 2 * inputs.nodes, VARIABLES),
         &scores);
    char state[2048];
    const size_t size = gvn_detector_state_size(first);
    assert_in_range(size, 1, sizeof state);
    CALL(gvn_detector_save, first, state, size);
    CALL(gvn_detector_restore, state, size, &restored);
    CALL(gvn_detector_update_part, self->context, restored,
         ARRAY(GVN_FLOAT64, 2 * inputs.nodes, VARIABLES), &part, &scores);
    note(self, (double)scores->step);
    for (int64_t block = 0; block < scores->block_count; block++) {
        note(self, scores->blocks[block].spatial.value);
        note(self, scores->blocks[block].temporal.value);
    }
    gvn_detector_release(first);
    gvn_detector_release(restored);
}

const scenario moments_scenarios[] = {
    SCENARIO(khatri_rao, ON_A_DEVICE),
    VARIANT(moments, ON_A_DEVICE, GVN_ROUTE_FUSED),
    VARIANT(moments, ON_A_DEVICE, GVN_ROUTE_GEMM),
    SCENARIO(accumulators, ON_A_DEVICE),
    SCENARIO(detector, ON_A_DEVICE | ON_A_LIST),
    {0},
};
