/* The update on every device, against its definition in float64. No test here has a race. */
#include "bench/cases/random_graphs.h"
#include "kernels/embedding/ops.h"
#include "src/context/context.h"
#include "tests/embedding/graphs.h"

#define WORDS(negatives) (FIRST_NEGATIVE + (negatives))
static const update_rule rule = {100, 0.003F, 0.9F, 0.4F};

static double factor(const double *u, const double *v, int dimension, int label, double rate) {
    double product = 0;
    for (int k = 0; k < dimension; k++)
        product += u[k] * v[k];
    return rate *
           (label - 1 / (1 + exp((label ? rule.positive_bias : rule.negative_bias) - product)));
}

static void define_batch(double *rows, int d, int negatives, const int32_t *batch, double rate) {
    const int32_t *positives = batch + BATCH, *rivals = batch + FIRST_NEGATIVE;
    double pulls[BATCH] = {0}, pushes[BATCH][MOST_NEGATIVES] = {{0}};
    for (int i = 0; i < BATCH; i++) {
        if (positives[i] == NO_POSITIVE)
            continue;
        double bulk = 0;
        for (int k = 0; k < d; k++)
            bulk += pow(rows[batch[i] * d + k], 2) + pow(rows[positives[i] * d + k], 2);
        const double held = fmin(rate, MOST_LEVERAGE / bulk);
        pulls[i] = factor(rows + batch[i] * d, rows + positives[i] * d, d, 1, held);
        for (int j = 0; j < negatives; j++)
            if (rivals[j] != positives[i])
                pushes[i][j] = factor(rows + batch[i] * d, rows + rivals[j] * d, d, 0, held);
    }
    for (int k = 0; k < d; k++) {
        double old[MOST_NEGATIVES], moves[MOST_NEGATIVES] = {0};
        for (int j = 0; j < negatives; j++)
            old[j] = rows[rivals[j] * d + k];
        for (int i = 0; i < BATCH; i++) {
            if (positives[i] == NO_POSITIVE)
                continue;
            double *u = &rows[batch[i] * d + k], *v = &rows[positives[i] * d + k], source = *u;
            *u += pulls[i] * *v;
            *v += pulls[i] * source;
            for (int j = 0; j < negatives; j++) {
                *u += pushes[i][j] * old[j];
                moves[j] += pushes[i][j] * source;
            }
        }
        for (int j = 0; j < negatives; j++)
            rows[rivals[j] * d + k] += moves[j];
    }
}

/* Each batch draws from `spread` rows, which start `stride` after those of the one before. */
static int32_t *draw_pool(int batches, int negatives, int spread, int stride, uint64_t *state) {
    int32_t *pool = gvn_allocate((size_t)batches * WORDS(negatives), sizeof *pool);
    for (int index = 0; index < batches; index++) {
        int32_t *batch = pool + index * WORDS(negatives);
        for (int word = 0; word < WORDS(negatives); word++)
            batch[word] = index * stride + (int32_t)(random_uniform(state) * spread);
        for (int i = 0; i < BATCH; i++)
            if (batch[BATCH + i] == batch[i] || i == index)
                batch[BATCH + i] = NO_POSITIVE;
    }
    return pool;
}

static void update_on_device(gvn_context *context, gvn_trainer trainer, const int32_t *pool,
                             int batches, float *rows) {
    const size_t bytes = (size_t)trainer.row_count * (size_t)trainer.dimension * sizeof *rows;
    gvn_error error;
    gvn_operation operation;
    gvn_memory *words, *matrix;
    ASSERT_OK(gvn_operation_begin(context, &(gvn_call){.name = "update"}, &operation, &error));
    gvn_device *device = trainer.device = operation.device;
    gvn_status status =
        gvn_device_upload(device, pool, gvn_pool_bytes(batches, trainer.negatives), &words, &error);
    if (status == GVN_OK)
        status = gvn_device_upload(device, rows, bytes, &matrix, &error);
    if (status == GVN_OK) {
        trainer.sources = trainer.others = gvn_at(matrix, 0);
        status = gvn_embedding_ops_of(device)->update(&trainer, gvn_at(words, 0), batches, &error);
    }
    if (status == GVN_OK)
        status = gvn_device_get(device, rows, gvn_at(matrix, 0), bytes, &error);
    ASSERT_OK(gvn_operation_end(&operation, status, &error));
}

static void check_pool(gvn_context *context, int dimension, int negatives, int batches,
                       int stride) {
    const int spread = 12, count = spread + batches * stride, values = count * dimension;
    uint64_t state = (uint64_t)dimension;
    int32_t *pool = draw_pool(batches, negatives, spread, stride, &state);
    float *found = gvn_allocate((size_t)values, sizeof *found);
    double *expected = gvn_allocate((size_t)values, sizeof *expected);
    /* Every fourth row is long enough to hold the rate back. */
    for (int at = 0; at < values; at++)
        expected[at] = found[at] = (float)((random_uniform(&state) - 0.5) *
                                           (at / dimension % 4 ? 3 : 30) / sqrt(dimension));
    for (int index = 0; index < batches; index++)
        define_batch(expected, dimension, negatives, pool + index * WORDS(negatives),
                     (double)rule.rate_step * (double)(rule.batches_left - index));
    update_on_device(
        context,
        (gvn_trainer){
            .dimension = dimension, .negatives = negatives, .row_count = count, .rule = rule},
        pool, batches, found);
    for (int at = 0; at < values; at++)
        if (!(fabs(found[at] - expected[at]) <= 1e-4))
            TEST_FAIL("dimension %d, %d negatives: element %d is %.9g, not %.9g", dimension,
                      negatives, at, found[at], expected[at]);
    gvn_free(pool);
    gvn_free(found);
    gvn_free(expected);
}

static bool compiles(gvn_context *context) {
    return test_capabilities(context)->dialect != GVN_DIALECT_NONE;
}

/* So few rows recur within each batch, in every role. */
static void batches_in_turn(void **state) {
    check_pool(*state, 128, 3, 3, 0);
    check_pool(*state, 7, 3, 3, 0);
    for (int dimension = 1; dimension <= 50 && !compiles(*state); dimension++)
        check_pool(*state, dimension, 1 + dimension % MOST_NEGATIVES, 3, 0);
}

/* Batches that share no row may run at once, several to a team, in turns that leave crews idle. */
static void crews_side_by_side(void **state) {
    check_pool(*state, 8, 2, 19, 13);
    check_pool(*state, 7, 3, 11, GVN_ROWS_A_CREW);
    check_pool(*state, 128, 3, 5, GVN_ROWS_A_CREW);
}

/* Small parts train one batch at a time, so each device must agree with the CPU. */
static void parts_agree_with_the_cpu(void **state) {
    gvn_context *cpu = test_open("cpu:baseline", NULL);
    gvn_context *contexts[] = {reopen(cpu, 0, 1600), reopen(*state, 0, 1600)};
    gvn_graph *graph = communities(cpu, (community_recipe){71, 3, 5, 0.1, true, true});
    gvn_embed_options options = GVN_EMBED_OPTIONS_INIT;
    options.epochs = test_is_slow_device(*state) ? 0.5 : 20;
    gvn_array rows[2];
    for (int at = 0; at < 2; at++) {
        gvn_embed_summary summary;
        gvn_error error;
        rows[at] = new_rows(graph, GVN_FLOAT32, 7);
        ASSERT_OK(gvn_embed(contexts[at], graph, &options, &rows[at], &summary, &error));
        assert_true(summary.parts > 3);
        assert_true(gvn_context_report(contexts[at]).peak_memory <= 1600);
        gvn_context_close(contexts[at]);
    }
    for (int at = 0; at < 71 * 7; at++)
        assert_true(fabsf(((float *)rows[0].data)[at] - ((float *)rows[1].data)[at]) <= 1e-4F);
    free(rows[0].data);
    free(rows[1].data);
    gvn_graph_release(graph);
    gvn_context_close(cpu);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(batches_in_turn),
        cmocka_unit_test(crews_side_by_side),
        cmocka_unit_test(parts_agree_with_the_cpu),
    };
    return TEST_ON_DEVICES(tests, TEST_EVERY_DEVICE);
}
