/* The detector's scores, layouts and state. The argument is a state that version 1 wrote. */
#include "tests/moments/reference.h"

#include "bench/cases/random_graphs.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const char *stored_state;

/* Of the field below in blocks of 4 x 4, by a singular value decomposition in float64. */
static const double spatial[3][6] = {
    {0.01669852, 0.12106392, 0.16689386, 0.12315683, 0.17893377, 0},
    {0.16648308, 0.02545844, 0.08053550, 0.16817447, 0.08713994, 0},
    {0.05990072, 0.22628564, 0.34092250, 0.13938012, 0.01987677, 0}};
static const double temporal[3][6] = {
    {0, 0, 0, 0, 0, 0},
    {0.74039395, 0.45941358, 0.55175934, 0.35121167, 0.49193382, 0},
    {0.31751043, 0.07184032, 0.53721098, 0.12581433, 0.15434987, 0}};

/*
 * 7 x 9 cells, of which the last block's are alike. The variables: one that grows, one with an
 * offset, one that is flat at first, one under the noise floor, and a constant. float32 holds them
 * exactly.
 */
static held make_step(int step, gvn_type type, bool reversed) {
    held field = hold(type, SHAPE(7, 9, 5), reversed);
    for (int place = 0; place < 7 * 9 * 5; place++) {
        int variable = place % 5;
        int p = place / 45 >= 4 && place / 5 % 9 == 8 ? variable : step * 315 + place;
        double u = (p * p * 31 + p * 17) % 101 / 128.0;
        const double values[] = {u * u * (1 + 3 * step), 1024 + u * 8, step == 0 ? 0.5 : u,
                                 u * u * u * 0x1p-28, 7};
        set(&field.array, place, values[variable]);
    }
    return field;
}

static gvn_detector *make_detector(const int64_t *block, bool variables_first) {
    gvn_detector_options options = GVN_DETECTOR_OPTIONS_INIT;
    for (int axis = 0; block[axis]; axis++)
        options.block[axis] = block[axis];
    options.variables_first = variables_first;
    options.threshold = 0.4;
    gvn_detector *detector;
    gvn_error error;
    ASSERT_OK(gvn_detector_create(&options, &detector, &error));
    return detector;
}

static const gvn_scores *update(gvn_context *context, gvn_detector *detector, gvn_array field) {
    const gvn_scores *scores;
    gvn_error error;
    ASSERT_OK(gvn_detector_update(context, detector, &field, &scores, &error));
    return scores;
}

static void assert_scores(const gvn_scores *scores, int step) {
    assert_int_equal(scores->step, step);
    assert_int_equal(scores->block_count, 6);
    for (int block = 0; block < 6; block++) {
        const gvn_block_scores *found = &scores->blocks[block];
        ASSERT_CLOSE(1 + found->spatial.value, 1 + spatial[step][block], 1e-6);
        ASSERT_CLOSE(1 + found->temporal.value, 1 + temporal[step][block], 1e-6);
        assert_int_equal(found->anomalous, fmax(spatial[step][block], temporal[step][block]) > 0.4);
        assert_true(found->origin[0] == block / 3 * 4 && found->origin[1] == block % 3 * 4);
    }
    assert_int_equal(scores->scalings[1], GVN_SCALED);
    assert_int_equal(scores->scalings[2], step == 0 ? GVN_FLAT : GVN_SCALED);
    assert_int_equal(scores->scalings[3], GVN_FLOORED);
    assert_int_equal(scores->blocks[5].spatial.drivers[0], -1);
    if (step == 2)
        assert_memory_equal(scores->blocks[0].spatial.drivers, ((int32_t[]){2, 0, 1}), 12);
}

static void check_step(gvn_context *context, gvn_detector *detector, int step) {
    held field = make_step(step, GVN_FLOAT64, false);
    assert_scores(update(context, detector, field.array), step);
    release(&field);
}

static void every_layout_scores_alike(void **state) {
    for (int form = 0; form < 8; form++) {
        gvn_detector *detector = make_detector(SHAPE(4, 4), form & 1);
        for (int step = 0; step < 3; step++) {
            held field = make_step(step, form & 2 ? GVN_FLOAT32 : GVN_FLOAT64, form % 3 == 1);
            gvn_array view = show(&field, form & 4 ? *state : NULL), last = view;
            for (int axis = 0; form & 1 && axis < 3; axis++) {
                view.shape[axis] = last.shape[(axis + 2) % 3];
                view.strides[axis] = last.strides[(axis + 2) % 3];
            }
            assert_scores(update(*state, detector, view), step);
            release(&field);
        }
        gvn_detector_release(detector);
    }
}

/* The last block is cut along every axis, and so has fewer pieces than the others. */
static void three_axes_match_one(void **state) {
    held field = hold(GVN_FLOAT64, SHAPE(19, 17, 21, 3), true),
         corner = hold(GVN_FLOAT64, SHAPE(4 * 3 * 5, 3), false);
    fill(&field.array, 1, 0);
    for (int place = 0; place < 180; place++) {
        int cell = ((15 + place / 45) * 17 + 14 + place / 15 % 3) * 21 + 16 + place / 3 % 5;
        /* Both then have the same scales. */
        double value = place < 3 ? 4 : get(&field.array, cell * 3 + place % 3);
        set(&field.array, cell * 3 + place % 3, value);
        set(&corner.array, place, value);
    }
    gvn_detector *whole = make_detector(SHAPE(15, 14, 16), false),
                 *part = make_detector(SHAPE(99), false);
    const gvn_scores *found = update(*state, whole, show(&field, *state));
    const gvn_scores *expected = update(*state, part, corner.array);
    assert_true(found->block_count == 8 && found->blocks[7].origin[2] == 16);
    for (int i = 0; i < 3; i++)
        ASSERT_CLOSE(found->metric[7 * 3 + i], expected->metric[i], 1e-12);
    gvn_detector_release(whole);
    gvn_detector_release(part);
    release(&field);
    release(&corner);
}

static void extreme_fields_give_finite_scores(void **state) {
    const double scales[] = {1e150, 1e-150, 0, 1e-320, 1e300};
    for (int64_t variables = 1; variables <= 3; variables += 2) {
        gvn_detector *detector = make_detector(SHAPE(4), false);
        held field = hold(GVN_FLOAT64, SHAPE(9, variables), false);
        for (size_t step = 0; step < sizeof scales / sizeof *scales; step++) {
            fill(&field.array, step, 0);
            for (int64_t place = 0; place < 9 * variables; place++)
                set(&field.array, place, get(&field.array, place) * scales[step]);
            const gvn_block_scores *blocks = update(*state, detector, field.array)->blocks;
            for (int i = 0; i < 3; i++)
                assert_true(blocks[i].spatial.value <= 1 && blocks[i].temporal.value <= 1);
            assert_true(blocks[2].spatial.value == 0); /* It has one cell. */
            if (step == 1)
                assert_int_equal(blocks[0].temporal.value > 0, variables > 1);
        }
        release(&field);
        gvn_detector_release(detector);
    }
}

static bool cancel_at_the_end(void *data, const char *task, double done) {
    return done < 1;
}

static void a_failed_step_changes_nothing(void **state) {
    gvn_detector *detector = make_detector(SHAPE(4, 4), false);
    check_step(*state, detector, 0);
    held field = make_step(2, GVN_FLOAT64, false);
    const gvn_scores *scores;
    gvn_error error;
    gvn_context_options options = GVN_CONTEXT_OPTIONS_INIT;
    options.progress = cancel_at_the_end;
    ASSERT_OK(gvn_context_configure(*state, &options, &error));
    ASSERT_FAILS(gvn_detector_update(*state, detector, &field.array, &scores, &error),
                 GVN_ERROR_CANCELLED, "anomaly");
    ASSERT_OK(gvn_context_configure(*state, NULL, &error));
    set(&field.array, (5 * 9 + 6) * 5 + 2, NAN);
    gvn_array view = show(&field, *state);
    ASSERT_FAILS(gvn_detector_update(*state, detector, &view, &scores, &error), GVN_ERROR_INPUT,
                 "cell (5, 6), variable 2");
    view.shape[1]--;
    ASSERT_FAILS(gvn_detector_update(*state, detector, &view, &scores, &error), GVN_ERROR_ARGUMENT,
                 "needs 9");
    check_step(*state, detector, 1);
    release(&field);
    gvn_detector_release(detector);
}

static gvn_detector *restarted(gvn_detector *detector) {
    size_t size = gvn_detector_state_size(detector);
    char saved[4096];
    gvn_error error;
    assert_true(size < sizeof saved);
    ASSERT_OK(gvn_detector_save(detector, saved, size, &error));
    gvn_detector_release(detector);
    ASSERT_FAILS(gvn_detector_restore(saved, size - 8, &detector, &error), GVN_ERROR_INPUT,
                 "damaged");
    for (size_t byte = 0; byte < size; byte += 7) {
        saved[byte] ^= 4;
        ASSERT_FAILS(gvn_detector_restore(saved, size, &detector, &error), GVN_ERROR_INPUT,
                     byte < 8    ? "not the saved state"
                     : byte < 16 ? "version"
                                 : "damaged");
        saved[byte] ^= 4;
    }
    ASSERT_OK(gvn_detector_restore(saved, size, &detector, &error));
    return detector;
}

static void a_restored_detector_goes_on(void **state) {
    gvn_detector *detector = make_detector(SHAPE(4, 4), false);
    for (int step = 0; step < 3; step++) {
        detector = restarted(detector);
        check_step(*state, detector, step);
    }
    gvn_detector_release(detector);
}

/* It was saved after the first step, with a floor of 1e-8 for each variable. */
static void the_state_of_version_1_still_opens(void **state) {
    char saved[4096];
    FILE *file = fopen(stored_state, "rb");
    assert_non_null(file);
    size_t size = fread(saved, 1, sizeof saved, file);
    fclose(file);
    gvn_detector *detector;
    gvn_error error;
    ASSERT_OK(gvn_detector_restore(saved, size, &detector, &error));
    check_step(*state, detector, 1);
    gvn_detector_release(detector);
}

static void floors_are_set_and_kept(void **state) {
    gvn_detector_options options = GVN_DETECTOR_OPTIONS_INIT;
    gvn_detector *detector;
    gvn_error error;
    ASSERT_FAILS(gvn_detector_create(&options, &detector, &error), GVN_ERROR_ARGUMENT, "extent");
    options.block[0] = options.block[1] = 4;
    options.floors = (const double[]){10, 0, 0, 0, 0};
    options.floor_count = 5;
    ASSERT_OK(gvn_detector_create(&options, &detector, &error));
    detector = restarted(detector);
    held field = make_step(0, GVN_FLOAT64, false);
    const gvn_scores *scores;
    field.array.shape[2] = 4;
    ASSERT_FAILS(gvn_detector_update(*state, detector, &field.array, &scores, &error),
                 GVN_ERROR_ARGUMENT, "5 noise floors for 4 variables");
    field.array.shape[2] = 5;
    scores = update(*state, detector, field.array);
    assert_true(scores->scalings[0] == GVN_FLOORED && scores->scalings[3] == GVN_SCALED);
    release(&field);
    gvn_detector_release(detector);
}

static gvn_array read_shared(const char *name, gvn_reader **reader) {
    gvn_array all;
    gvn_error error;
    ASSERT_OK(gvn_reader_open(test_shared_path(name), NULL, reader, &error));
    ASSERT_OK(gvn_reader_next(*reader, INT64_MAX, &all, &error));
    return all;
}

static void check_ignition(gvn_context *context, const gvn_array *arrays, double noise) {
    gvn_detector *detector = make_detector(SHAPE(18, 18), false);
    held field = hold(GVN_FLOAT64, SHAPE(72, 72, 28), false);
    uint64_t seed = 1;
    for (int step = 0; step < 12; step++) {
        const float *values = slice(&arrays[0], step).data;
        for (int place = 0; place < 72 * 72 * 28; place++)
            ((double *)field.array.data)[place] =
                values[place] + noise * (4 * random_uniform(&seed) - 2);
        const gvn_scores *scores = update(context, detector, field.array);
        for (int block = 0, row = step * 16; block < 16; block++, row++) {
            double in_space = scores->blocks[block].spatial.value;
            double in_time = scores->blocks[block].temporal.value;
            assert_int_equal(fmax(in_space, in_time) > 0.5,
                             (block == 6 && step >= 4) || (block == 12 && step >= 5));
            if (noise > 0)
                continue;
            ASSERT_CLOSE(1 + in_space, 1 + get(&arrays[1], row), 1e-6);
            ASSERT_CLOSE(1 + in_time, 1 + get(&arrays[2], row), 1e-6);
            for (int i = 0; i < 28; i++)
                ASSERT_CLOSE(1 + scores->metric[block * 28 + i], 1 + get(&arrays[3], row * 28 + i),
                             1e-6);
        }
    }
    release(&field);
    gvn_detector_release(detector);
}

static void check_ignition_on(const char *device, const gvn_array *arrays) {
    gvn_context *context = test_open(device, NULL);
    gvn_device_info info = test_device_info(context);
    /* OpenCL on a CPU would take a minute. */
    if (info.kind != GVN_DEVICE_CPU || strcmp(device, "cpu") == 0) {
        check_ignition(context, arrays, 0);
        check_ignition(context, arrays, 1e-12);
    }
    gvn_context_close(context);
}

static void the_ignition_field(void **state) {
    const char *names[] = {"data/fields/ignition_ch4.npy", "expected/moments/ignition_spatial.npy",
                           "expected/moments/ignition_temporal.npy",
                           "expected/moments/ignition_metric.npy"};
    gvn_reader *readers[4];
    gvn_array arrays[4];
    for (int i = 0; i < 4; i++)
        arrays[i] = read_shared(names[i], &readers[i]);
    check_ignition_on("cpu", arrays);
    for (const char *const *device = test_devices(TEST_DRIVERS); *device; device++)
        check_ignition_on(*device, arrays);
    for (int i = 0; i < 4; i++)
        gvn_reader_close(readers[i]);
}

int main(int count, char **arguments) {
    stored_state = arguments[count - 1];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_layout_scores_alike),
        cmocka_unit_test(three_axes_match_one),
        cmocka_unit_test(extreme_fields_give_finite_scores),
        cmocka_unit_test(a_failed_step_changes_nothing),
        cmocka_unit_test(a_restored_detector_goes_on),
        cmocka_unit_test(the_state_of_version_1_still_opens),
        cmocka_unit_test(floors_are_set_and_kept),
    };
    const struct CMUnitTest once[] = {cmocka_unit_test(the_ignition_field)};
    return TEST_ON_DEVICES(tests, TEST_CPU | TEST_DRIVERS) +
           cmocka_run_group_tests(once, NULL, NULL);
}
