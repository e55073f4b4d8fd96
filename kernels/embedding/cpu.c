/* Training on the CPU: each thread takes runs of batches, and moves rows without locks. */
#include "base/memory.h"
#include "kernels/dialect/vector.h"
#include "kernels/embedding/ops.h"

#include <math.h>

#define RUN 128 /* Batches that a thread takes at once. */
#define AHEAD 2 /* How many batches before their use rows are fetched: under 4. */
/* A source's products: with its positive, and then with each negative. */
#define PRODUCTS(negatives) (BATCH * (1 + (negatives)))
#define PRODUCT_VECTORS(negatives) ((PRODUCTS(negatives) + GVN_LANES - 1) / GVN_LANES)
#define MOST_VECTORS PRODUCT_VECTORS(MOST_NEGATIVES)

typedef struct batch_rows {
    float *sources[BATCH], *positives[BATCH], *negatives[MOST_NEGATIVES];
} batch_rows;

/* Product (1 + j) BATCH + i is that of source i and negative j. */
typedef union per_product {
    gvn_floats vectors[MOST_VECTORS];
    float values[MOST_VECTORS * GVN_LANES];
} per_product;

static float *rows_at(gvn_address address) {
    return (float *)((char *)address.memory->host + address.offset);
}

GVN_INLINE void find_rows(const gvn_trainer *trainer, const int32_t *batch, int negatives,
                          batch_rows *rows) {
    float *sources = rows_at(trainer->sources), *others = rows_at(trainer->others);
    const int64_t dimension = trainer->dimension;
    for (int i = 0; i < BATCH; i++) {
        float *source = rows->sources[i] = sources + batch[i] * dimension;
        const int32_t positive = batch[BATCH + i];
        rows->positives[i] = positive == NO_POSITIVE ? source : others + positive * dimension;
    }
    for (int j = 0; j < negatives; j++)
        rows->negatives[j] = others + batch[FIRST_NEGATIVE + j] * dimension;
}

GVN_INLINE void add_products(const batch_rows *rows, int i, int negatives, int column, int width,
                             gvn_floats *sums, gvn_floats *squares) {
    const gvn_floats source = gvn_load_first(rows->sources[i] + column, width);
    const gvn_floats positive = gvn_load_first(rows->positives[i] + column, width);
    *squares += source * source + positive * positive;
    sums[0] += source * positive;
    for (int j = 0; j < negatives; j++)
        sums[1 + j] += source * gvn_load_first(rows->negatives[j] + column, width);
}

GVN_INLINE void multiply_rows(const batch_rows *rows, int negatives, int dimension,
                              per_product *products, float bulks[BATCH]) {
    gvn_floats partial[MOST_VECTORS * GVN_LANES];
    for (int i = 0; i < BATCH; i++) {
        gvn_floats sums[1 + MOST_NEGATIVES], squares = {0};
        for (int j = 0; j <= negatives; j++)
            sums[j] = gvn_splat(0);
        int column = 0;
        for (; column + GVN_LANES <= dimension; column += GVN_LANES)
            add_products(rows, i, negatives, column, GVN_LANES, sums, &squares);
        if (column < dimension)
            add_products(rows, i, negatives, column, dimension - column, sums, &squares);
        for (int j = 0; j <= negatives; j++)
            partial[j * BATCH + i] = sums[j];
        bulks[i] = gvn_sum(squares);
    }
    for (int unused = PRODUCTS(negatives); unused % GVN_LANES != 0; unused++)
        partial[unused] = gvn_splat(0);
    for (int vector = 0; vector < PRODUCT_VECTORS(negatives); vector++) {
        gvn_floats *square = partial + vector * GVN_LANES;
        gvn_transpose(square);
        GVN_UNROLL
        for (int lane = 1; lane < GVN_LANES; lane++)
            square[0] += square[lane];
        products->vectors[vector] = square[0];
    }
}

/* Turns each product of a vector into rate (label - sigmoid(product - bias)). */
GVN_INLINE void weigh_vector(const update_rule *rule, float rate, const int32_t *batch,
                             int negatives, const float bulks[BATCH], int vector,
                             per_product *products) {
    gvn_integers partners, rivals;
    gvn_floats bulk;
    GVN_UNROLL
    for (int lane = 0; lane < GVN_LANES; lane++) {
        const int product = vector * GVN_LANES + lane, j = product / BATCH - 1;
        bulk[lane] = bulks[product % BATCH];
        partners[lane] = batch[BATCH + product % BATCH];
        rivals[lane] = j >= 0 && j < negatives ? batch[FIRST_NEGATIVE + j] : NO_POSITIVE;
    }
    const gvn_integers positive = gvn_lane_numbers() + vector * GVN_LANES < BATCH;
    const gvn_floats bias =
        gvn_select(positive, gvn_splat(rule->positive_bias), gvn_splat(rule->negative_bias));
    const gvn_floats power = (bias - products->vectors[vector]) * (float)M_LOG2E;
    const gvn_floats odds = gvn_exp2(gvn_min(power, gvn_splat(100)));
    const gvn_floats rates = rate / gvn_max(bulk * (rate / MOST_LEVERAGE), gvn_splat(1));
    const gvn_floats miss = gvn_select(positive, odds, gvn_splat(-1)) / (1.0F + odds);
    products->vectors[vector] =
        gvn_select((partners != NO_POSITIVE) & (partners != rivals), rates * miss, gvn_splat(0));
}

/* Only a known count is unrolled: that fixes each lane's place, and otherwise just slows the build.
 */
GVN_INLINE void weigh_products(const update_rule *rule, float rate, const int32_t *batch,
                               int negatives, const float bulks[BATCH], per_product *products) {
    const int unrolled = __builtin_constant_p(negatives) ? PRODUCT_VECTORS(negatives) : 0;
    GVN_UNROLL
    for (int vector = 0; vector < unrolled; vector++)
        weigh_vector(rule, rate, batch, negatives, bulks, vector, products);
#pragma GCC unroll 1
    for (int vector = unrolled; vector < PRODUCT_VECTORS(negatives); vector++)
        weigh_vector(rule, rate, batch, negatives, bulks, vector, products);
}

/* Meanwhile it fetches the same columns of a coming batch. */
GVN_INLINE void move_columns(const batch_rows *rows, const batch_rows *coming, const float *factors,
                             int negatives, int column, int width) {
    gvn_floats old[MOST_NEGATIVES], moves[MOST_NEGATIVES];
    for (int j = 0; j < negatives; j++) {
        __builtin_prefetch(coming->negatives[j] + column, 1);
        old[j] = gvn_load_first(rows->negatives[j] + column, width);
        moves[j] = gvn_splat(0);
    }
    GVN_UNROLL
    for (int i = 0; i < BATCH; i++) {
        __builtin_prefetch(coming->sources[i] + column, 1);
        __builtin_prefetch(coming->positives[i] + column, 1);
        const gvn_floats source = gvn_load_first(rows->sources[i] + column, width);
        const gvn_floats positive = gvn_load_first(rows->positives[i] + column, width);
        gvn_floats moved = source + factors[i] * positive;
        const gvn_floats moved_positive = positive + factors[i] * source;
        for (int j = 0; j < negatives; j++) {
            moved += factors[(1 + j) * BATCH + i] * old[j];
            moves[j] += factors[(1 + j) * BATCH + i] * source;
        }
        gvn_store_first(rows->sources[i] + column, moved, width);
        gvn_store_first(rows->positives[i] + column, moved_positive, width);
    }
    for (int j = 0; j < negatives; j++) {
        float *negative = rows->negatives[j] + column;
        gvn_store_first(negative, gvn_load_first(negative, width) + moves[j], width);
    }
}

/* `first` counts the batches that the trainer's rate has fallen over before these. */
GVN_INLINE void update_batches(const gvn_trainer *trainer, int negatives, const int32_t *pool,
                               int64_t first, int count) {
    const int dimension = trainer->dimension, words = FIRST_NEGATIVE + negatives;
    const update_rule rule = trainer->rule;
    batch_rows ring[4];
    for (int index = 0; index < AHEAD; index++)
        find_rows(trainer, pool + GVN_MIN(index, count - 1) * words, negatives, &ring[index]);
    for (int index = 0; index < count; index++) {
        const batch_rows *rows = &ring[index % 4];
        batch_rows *coming = &ring[(index + AHEAD) % 4];
        find_rows(trainer, pool + GVN_MIN(index + AHEAD, count - 1) * words, negatives, coming);
        per_product factors;
        float bulks[BATCH];
        multiply_rows(rows, negatives, dimension, &factors, bulks);
        weigh_products(&rule, gvn_rate_of(rule, first + index), pool + index * words, negatives,
                       bulks, &factors);
        int column = 0;
        for (; column + GVN_LANES <= dimension; column += GVN_LANES)
            move_columns(rows, coming, factors.values, negatives, column, GVN_LANES);
        if (column < dimension)
            move_columns(rows, coming, factors.values, negatives, column, dimension - column);
    }
}

static void update_run(const gvn_trainer *trainer, const int32_t *pool, int64_t first, int count) {
    const unsigned mode = gvn_flush_subnormals();
    /* A constant keeps the sums in registers. These are our default and word2vec's. */
    if (trainer->negatives == 3)
        update_batches(trainer, 3, pool, first, count);
    else if (trainer->negatives == 5)
        update_batches(trainer, 5, pool, first, count);
    else
        update_batches(trainer, trainer->negatives, pool, first, count);
    gvn_restore_subnormals(mode);
}

static void draw_run(const gvn_sampler *sampler, int negatives, int64_t first, int count,
                     int32_t *pool) {
    const sampling_rule rule = sampler->rule;
    int32_t positives[RUN * BATCH], drawn[RUN];
    GVN_VARIANT_OF(gvn_walks_cpu)
        .draw(sampler, (gvn_range){first * BATCH, (first + count) * BATCH}, positives);
    const int words = FIRST_NEGATIVE + negatives;
    int32_t source = (int32_t)(first * BATCH % rule.vertex_count);
    for (int index = 0; index < count; index++)
        for (int i = 0; i < BATCH; i++) {
            pool[index * words + i] = source;
            pool[index * words + BATCH + i] =
                i < rule.vertex_count ? positives[index * BATCH + i] : NO_POSITIVE;
            source = source + 1 < rule.vertex_count ? source + 1 : 0;
        }
    for (int j = 0; j < negatives; j++) {
        for (int index = 0; index < count; index++)
            drawn[index] = gvn_draw_negative(rule, first + index, j, rule.vertex_count);
        for (int index = 0; index < count; index++)
            pool[index * words + FIRST_NEGATIVE + j] = drawn[index];
    }
}

static int count_threads(const gvn_trainer *trainer) {
    return GVN_MIN(trainer->device->threads, gvn_most_crews(trainer));
}

static gvn_status train(const gvn_trainer *trainer, const gvn_sampler *sampler,
                        const gvn_resident *resident, gvn_range batches, gvn_error *error) {
#pragma omp parallel for num_threads(count_threads(trainer)) schedule(dynamic)
    for (int64_t first = batches.begin; first < batches.end; first += RUN) {
        const int count = (int)GVN_MIN(RUN, batches.end - first);
        int32_t pool[RUN * (FIRST_NEGATIVE + MOST_NEGATIVES)];
        draw_run(sampler, trainer->negatives, first, count, pool);
        update_run(trainer, pool, first - batches.begin, count);
    }
    return GVN_OK;
}

static gvn_status update(const gvn_trainer *trainer, gvn_address pool, int32_t batch_count,
                         gvn_error *error) {
    const int32_t *words = (const int32_t *)((const char *)pool.memory->host + pool.offset);
#pragma omp parallel for num_threads(count_threads(trainer))                                       \
    schedule(dynamic) if (batch_count > RUN)
    for (int64_t first = 0; first < batch_count; first += RUN)
        update_run(trainer, words + first * (FIRST_NEGATIVE + trainer->negatives), first,
                   (int)GVN_MIN(RUN, batch_count - first));
    return GVN_OK;
}

const gvn_embedding_ops GVN_VARIANT_OF(gvn_embedding_cpu) = {train, update};
