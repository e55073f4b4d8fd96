/* Contexts, buffers, the matrix product and the roofline. */
#include "tests/faults/scenarios/scenarios.h"

static void contexts(trial *self) {
    gvn_context_options options = GVN_CONTEXT_OPTIONS_INIT;
    gvn_context *automatic, *named;
    options.device = "auto";
    CALL(gvn_context_open, &options, &automatic);
    gvn_context_close(automatic);
    options.device = "cpu";
    CALL(gvn_context_open, &options, &named);
    CALL(gvn_context_configure, named, &options);
    gvn_buffer *borrowed;
    CALL(gvn_buffer_wrap, named, DOUBLES(1)->data, sizeof(double), &borrowed);
    gvn_context_close(named);
    CALL(gvn_buffer_write, borrowed, 0, &(double){7}, sizeof(double));
    gvn_buffer_release(borrowed);
    CALL(gvn_set_library_path, "set");
    CALL(gvn_set_library_path, NULL);
}

static void buffers(trial *self) {
    const size_t bytes = 8 * sizeof(double);
    gvn_buffer *buffer;
    gvn_tally tally;
    CALL(gvn_buffer_create, self->context, bytes, &buffer);
    CALL(gvn_buffer_write, buffer, 0, DOUBLES(8)->data, bytes);
    CALL(gvn_context_synchronize, self->context);
    CALL(gvn_buffer_read, buffer, 0, DOUBLES(8)->data, bytes);
    CALL(gvn_context_tally, self->context, &tally, sizeof tally);
    gvn_buffer_release(buffer);
}

static void products(trial *self) {
    const int rows = inputs.nodes;
    CALL(gvn_matrix_multiply, self->context, 1, FLOATS(rows, 9), FLOATS(9, 7), 0, FLOATS(rows, 7));
    gvn_array scattered = *HOST_ARRAY(GVN_FLOAT32, 5, rows, 4);
    scattered.rank = 2;
    gvn_array result = *HOST_ARRAY(GVN_FLOAT32, 5, 3, 2);
    result.rank = 2;
    CALL(gvn_matrix_multiply, self->context, 1, &scattered, FLOATS(rows, 3), 0, &result);
}

static void roofline(trial *self) {
    gvn_roofline measured;
    trial_limit_memory(self, 1 << 16);
    CALL(gvn_roofline_measure, self->context, &measured, sizeof measured);
    trial_limit_memory(self, 0);
    note(self, (double)measured.swept_bytes);
}

const scenario core_scenarios[] = {
    SCENARIO(contexts, ON_THE_HOST),
    SCENARIO(buffers, ON_A_DEVICE),
    SCENARIO(products, ON_A_DEVICE),
    SCENARIO(roofline, ON_A_DEVICE | TIMED),
    {0},
};
