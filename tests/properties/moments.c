/* The properties of moments and of the detector: samples and variables may come in any order. */
#include "tests/properties/trial.h"

/* Skewed, so that no moment is nearly 0. */
static gvn_array draw_samples(trial *self, numbering samples, numbering variables) {
    gvn_array matrix = new_matrix(self, samples.count, variables.count);
    for (int sample = 0; sample < samples.count; sample++)
        for (int column = 0; column < variables.count; column++) {
            float root = (float)draw_real(self, 0, 2);
            gvn_array_set(&matrix,
                          samples.places[sample] * matrix.strides[0] +
                              variables.places[column] * matrix.strides[1],
                          root * root);
        }
    return matrix;
}

PROPERTY(tensors, .tolerance = 1e-9, .least_memory = 2 << 20, .seeds = 16) {
    gvn_moments_options options = GVN_MOMENTS_OPTIONS_INIT;
    options.order = draw_between(self, 2, 4);
    options.kind = (gvn_moment_kind)draw_between(self, GVN_MOMENT_RAW, GVN_MOMENT_CUMULANT);
    options.route = self->disguised ? (gvn_moment_route)(self->seed / 2 % 3) : GVN_ROUTE_AUTO;
    numbering variables = renumbered(self, draw_size(self, self->small ? 4 : 48 / options.order));
    /* Over 2,048 samples are summed in pieces. */
    int least = variables.count <= 2 ? 2048 : 0;
    numbering samples = renumbered(self, least + draw_size(self, self->small ? 40 : 1500));
    gvn_array matrix = draw_samples(self, samples, variables);
    gvn_array tensor = {.type = GVN_FLOAT64, .rank = options.order};
    int size = 1;
    for (int axis = 0; axis < options.order; axis++, size *= variables.count)
        tensor.shape[axis] = variables.count, tensor.strides[axis] = size;
    tensor.data = new_memory(self, size, sizeof(double));
    gvn_error error;
    ASSERT_OK(gvn_moments(self->context, &matrix, &options, &tensor, &error));
    note(self, 1); /* One sample has central moments of 0. */
    for (int entry = 0; entry < size; entry++) {
        int64_t index = 0;
        for (int axis = 0, rest = entry; axis < options.order; axis++, rest /= variables.count)
            index += variables.places[rest % variables.count] * tensor.strides[axis];
        note(self, gvn_array_at(&tensor, index));
    }
}

static void note_block(trial *self, const gvn_scores *scores, int block, numbering variables) {
    note(self, scores->blocks[block].spatial.value);
    note(self, scores->blocks[block].temporal.value);
    for (int column = 0; column < variables.count; column++)
        note(self, scores->metric[block * variables.count + variables.places[column]]);
}

/* The blocks change places, and so do the cells within them. */
PROPERTY(anomaly_scores, .tolerance = 1e-6, .least_memory = 1 << 20, .seeds = 8) {
    numbering variables = renumbered(self, draw_size(self, self->small ? 3 : 9));
    numbering blocks = renumbered(self, draw_size(self, self->small ? 3 : 12));
    numbering cells = renumbered(self, 16 + draw_size(self, self->small ? 8 : 100));
    int count = blocks.count * cells.count, *places = new_memory(self, count, sizeof *places);
    for (int i = 0; i < count; i++)
        places[i] = blocks.places[i / cells.count] * cells.count + cells.places[i % cells.count];
    gvn_detector_options options = GVN_DETECTOR_OPTIONS_INIT;
    options.block[0] = cells.count;
    gvn_detector *detector;
    gvn_error error;
    ASSERT_OK(gvn_detector_create(&options, &detector, &error));
    for (int step = 0; step < 2; step++) {
        gvn_array field = draw_samples(self, (numbering){count, places}, variables);
        const gvn_scores *scores;
        ASSERT_OK(gvn_detector_update(self->context, detector, &field, &scores, &error));
        for (int block = 0; block < blocks.count; block++)
            note_block(self, scores, blocks.places[block], variables);
    }
    gvn_detector_release(detector);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test_setup(tensors, test_hide_the_vendors_gemm),
                                       cmocka_unit_test(anomaly_scores)};
    return TEST_ON_DEVICES(tests, TEST_EVERY_DEVICE);
}
