/* The targets for saved states, and for the blocks of an unfinished Gram matrix. */
#include "base/error.h"
#include "src/io/partial.h"
#include "src/moments/detector.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>
#include <zlib.h>

enum {
    MOST_CELLS = 1024,
    MATRIX_SIDE = 3
};

static void take_a_step(gvn_detector *detector) {
    const int axes = detector->axes, first = detector->options.variables_first;
    gvn_array field = {.type = GVN_FLOAT64, .rank = axes + 1};
    memcpy(field.shape + first, detector->extents, (size_t)axes * sizeof(int64_t));
    field.shape[first ? 0 : axes] = detector->scores.variable_count;
    size_t cells = 1;
    for (int axis = axes; axis >= 0; axis--) {
        field.strides[axis] = (int64_t)cells;
        cells = gvn_size_multiply(cells, (size_t)field.shape[axis]);
    }
    if (cells == 0 || cells > MOST_CELLS)
        return;
    double *values = field.data = fuzz_allocate(cells, sizeof *values);
    for (size_t cell = 0; cell < cells; cell++)
        values[cell] = (double)(cell * cell % 11);
    const gvn_scores *scores;
    if (gvn_detector_update(fuzz_context, detector, &field, &scores, NULL) == GVN_OK)
        REQUIRE(scores->blocks[0].temporal.value >= 0 && scores->blocks[0].temporal.value <= 1.001);
}

/* The input lacks the checksum. */
gvn_status fuzz_detector(fuzz_input input, const char *file) {
    const size_t size = input.size + 8;
    char *state = memcpy(fuzz_allocate(size, 1), input.bytes, input.size);
    memcpy(state + input.size, &(uint64_t){crc32_z(0, (const Bytef *)state, input.size)}, 8);
    gvn_detector *detector;
    GVN_TRY(gvn_detector_restore(state, size, &detector, &fuzz_error));
    char *again = fuzz_allocate(size, 1);
    REQUIRE_OK(gvn_detector_save(detector, again, size, &fuzz_error));
    REQUIRE(memcmp(again, state, size) == 0);
    take_a_step(detector);
    gvn_detector_release(detector);
    return GVN_OK;
}

static gvn_array zeros(int64_t length) {
    return gvn_vector(fuzz_allocate((size_t)length, sizeof(double)), GVN_FLOAT64, length);
}

static gvn_status take_state(gvn_accumulator *accumulator, const gvn_array *tensor,
                             fuzz_input input) {
    const gvn_array state = zeros(gvn_accumulator_state_length(accumulator)),
                    again = zeros(state.shape[0]);
    const size_t size = (size_t)state.shape[0] * sizeof(double);
    memcpy(state.data, input.bytes, GVN_MIN(input.size, size));
    const gvn_status status = gvn_accumulator_merge_saved(accumulator, &state, &fuzz_error);
    if (gvn_accumulator_count(accumulator) == 0)
        return status;
    REQUIRE(status == GVN_OK);
    REQUIRE_OK(gvn_accumulator_save(accumulator, &again, &fuzz_error));
    REQUIRE(memcmp(again.data, state.data, size) == 0);
    gvn_accumulator_merge_saved(accumulator, &state, NULL);
    REQUIRE(gvn_accumulator_result(accumulator, tensor, NULL) != GVN_ERROR_ARGUMENT);
    return GVN_OK;
}

/* Three bytes choose the variables, order and kind. The state follows, and zeros fill it up. */
gvn_status fuzz_accumulator(fuzz_input input, const char *file) {
    gvn_moments_options options = GVN_MOMENTS_OPTIONS_INIT;
    const int variables = 1 + fuzz_take_choice(&input, 3);
    options.order -= fuzz_take_choice(&input, 3);
    options.kind = (gvn_moment_kind)fuzz_take_choice(&input, 3);
    gvn_accumulator *accumulator;
    GVN_TRY(gvn_accumulator_create(variables, &options, &accumulator, &fuzz_error));
    const gvn_array tensor = zeros(gvn_packed_size(variables, options.order));
    const gvn_status status = take_state(accumulator, &tensor, input);
    gvn_accumulator_release(accumulator);
    return status;
}

static void complete(gvn_partial *partial, int64_t side) {
    static const double values[MATRIX_SIDE * MATRIX_SIDE] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
    int64_t index = 0;
    for (int64_t row = 0; row < MATRIX_SIDE; row += side)
        for (int64_t column = row; column < MATRIX_SIDE; column += side) {
            const gvn_patch patch = {index++,
                                     row,
                                     column,
                                     GVN_MIN(side, MATRIX_SIDE - row),
                                     GVN_MIN(side, MATRIX_SIDE - column),
                                     row != column};
            if (!gvn_partial_has(partial, patch))
                REQUIRE_OK(gvn_partial_put(partial, patch, values, &fuzz_error));
            REQUIRE(gvn_partial_has(partial, patch));
        }
}

/* The input is the list of blocks, whose fingerprint is 8, and then the matrix. */
gvn_status fuzz_gram_blocks(fuzz_input input, const char *file) {
    const gvn_array matrix = gvn_matrix(NULL, GVN_FLOAT64, MATRIX_SIDE, MATRIX_SIDE);
    gvn_output *output;
    gvn_partial *partial;
    int64_t side = 2;
    fuzz_take_file(&input, "K.npy.gravane-blocks");
    fuzz_write("K.npy.gravane-partial", input);
    REQUIRE_OK(gvn_output_open(file, &output, &fuzz_error));
    gvn_status status = gvn_partial_open(output, &matrix, 0, &side, &partial, &fuzz_error);
    if (status == GVN_OK)
        complete(partial, side);
    gvn_partial_close(partial);
    gvn_output_close(output);
    return status;
}
