#include "src/learning/pool.h"

#include "base/sort.h"

enum {
    SHORTLIST = 256
};

/* A round's own scores come from sums that cancel, and keep their digits only so far. */
#define DEEPEST_FALL 1e-6

/* What a score depends on. */
typedef struct standing {
    double *variances, *residuals;
    double *squares; /* Of each graph's covariances with the whole pool. */
} standing;

typedef struct shortlist {
    int64_t size, graphs[SHORTLIST];
    double bar; /* The best score that was left off the list. */
    standing standing;
    gvn_dense covariance;
    gvn_dense products; /* Of the listed graphs' covariances with the whole pool. */
    gvn_dense steps;    /* Row k has the factor's column k for the listed graphs. */
    bool taken[SHORTLIST];
    int64_t count, picks[SHORTLIST];
    double surprises[SHORTLIST]; /* Each pick's residual, in deviations. */
    gvn_dense factor;            /* Among the picks. */
} shortlist;

typedef struct chooser {
    gvn_pool *pool;
    gvn_study *study;
    double *scales;
    standing standing;
    bool *taken;
    uint64_t *keys;
    gvn_dense whole; /* For the total variance: the covariance as it stands. */
    gvn_dense rows;  /* Scratch for the listed graphs' rows of a matrix. */
    gvn_dense block; /* Scratch for a round's features, where they are not kept. */
    shortlist round;
} chooser;

static bool is_whole(const gvn_pool *pool) {
    return pool->criterion == GVN_GP_CRITERION_TOTAL_VARIANCE;
}

/* A large graph's values carry more rounding than the noise may cover. */
static double noise_of(const chooser *self, int64_t graph) {
    const double own = pow(self->scales[graph], 2) * self->pool->belief.diagonal[graph];
    return fmax(self->pool->noise, GVN_LEAST_NOISE * own);
}

/* Negative for a graph that must not be chosen. `index` is its place in the standing. */
static double score_of(const chooser *self, standing now, int64_t index, int64_t graph) {
    const double variance = fmax(now.variances[index], 0), noise = noise_of(self, graph);
    if (self->pool->weights)
        return variance > 2 * noise ? variance * self->pool->weights[graph] : -1;
    if (is_whole(self->pool))
        return fmax(now.squares[index], 0) / (variance + noise);
    return now.residuals ? pow(now.residuals[index], 2) : variance;
}

static gvn_dense gather_rows(const chooser *self, gvn_dense matrix, gvn_choice choice) {
    if (!choice.positions)
        return matrix;
    const gvn_dense rows = {self->rows.values, choice.count, matrix.columns, matrix.columns};
    for (int64_t row = 0; row < choice.count; row++)
        memcpy(&GVN_AT(rows, row, 0), &GVN_AT(matrix, choice.positions[row], 0),
               (size_t)matrix.columns * sizeof(double));
    return rows;
}

/* Between some graphs and either themselves or the whole pool, from the kernel. */
static gvn_status compute_covariance(chooser *self, double share, gvn_choice rows,
                                     gvn_choice columns, gvn_dense covariance) {
    const gvn_pool *pool = self->pool;
    GVN_TRY(gvn_study_gram(self->study, share, rows, columns, covariance));
    for (int64_t row = 0; row < rows.count; row++)
        for (int64_t column = 0; column < columns.count; column++)
            GVN_AT(covariance, row, column) *=
                self->scales[gvn_position(rows, row)] * self->scales[gvn_position(columns, column)];
    const gvn_dense parts[] = {pool->belief.added, pool->belief.explained, pool->features};
    for (size_t index = 0; index < GVN_COUNT_OF(parts); index++) {
        const gvn_dense second = gather_rows(self, parts[index], columns);
        GVN_TRY(gvn_dense_multiply(self->study->threads, GVN_A_BT, index == 0 ? 1 : -1,
                                   rows.positions ? second : parts[index], second, 1, covariance,
                                   self->study->error));
    }
    return GVN_OK;
}

static void make_shortlist(chooser *self) {
    shortlist *now = &self->round;
    const int64_t pool_size = self->pool->graphs->count;
    int64_t count = 0;
    if (is_whole(self->pool)) {
#pragma omp parallel for num_threads(self->study->threads) if (pool_size > SHORTLIST)
        for (int64_t graph = 0; graph < pool_size; graph++)
            self->standing.squares[graph] = gvn_row_square(self->whole, graph);
    }
    for (int64_t graph = 0; graph < pool_size; graph++) {
        const double score = score_of(self, self->standing, graph, graph);
        const float rank = (float)-log(score);
        uint32_t bits;
        memcpy(&bits, &rank, sizeof bits);
        if (!self->taken[graph] && score >= 0)
            self->keys[count++] = gvn_key(gvn_float_rank(bits), (int32_t)graph);
    }
    gvn_sort_keys(self->keys, count);
    now->size = GVN_MIN(count, SHORTLIST);
    now->count = 0;
    for (int64_t index = 0; index < now->size; index++) {
        const int64_t graph = now->graphs[index] = gvn_key_payload(self->keys[index]);
        now->taken[index] = false;
        now->standing.variances[index] = self->standing.variances[graph];
        if (now->standing.residuals)
            now->standing.residuals[index] = self->standing.residuals[graph];
    }
    const int64_t next = count > SHORTLIST ? gvn_key_payload(self->keys[SHORTLIST]) : -1;
    now->bar = next >= 0 ? score_of(self, self->standing, next, next) : 0;
}

static gvn_status compare_shortlist(chooser *self) {
    shortlist *now = &self->round;
    const gvn_choice list = {self->pool->graphs, now->graphs, now->size};
    const gvn_dense covariance = gvn_dense_part(now->covariance, 0, 0, now->size, now->size);
    if (!is_whole(self->pool))
        return compute_covariance(self, 0, list, list, covariance);
    const gvn_dense rows = gather_rows(self, self->whole, list);
    for (int64_t row = 0; row < now->size; row++) {
        now->standing.squares[row] = self->standing.squares[now->graphs[row]];
        for (int64_t column = 0; column < now->size; column++)
            GVN_AT(covariance, row, column) = GVN_AT(rows, row, now->graphs[column]);
    }
    return gvn_dense_multiply(self->study->threads, GVN_A_BT, 1, rows, rows, 0,
                              gvn_dense_part(now->products, 0, 0, now->size, now->size),
                              self->study->error);
}

/* The covariance S loses u u^T, so S S loses u v^T + v u^T, with v = S u - |u|^2 u / 2. */
static void update_products(shortlist *now, int64_t pick, double deviation, const double *step) {
    double other[SHORTLIST];
    const double square = GVN_AT(now->products, pick, pick) / (deviation * deviation);
    for (int64_t index = 0; index < now->size; index++)
        other[index] = GVN_AT(now->products, pick, index) / deviation - square * step[index] / 2;
    for (int64_t row = 0; row < now->size; row++) {
        for (int64_t column = 0; column < now->size; column++)
            GVN_AT(now->products, row, column) -=
                step[row] * other[column] + other[row] * step[column];
        now->standing.squares[row] = GVN_AT(now->products, row, row);
    }
}

static void take(chooser *self, int64_t pick) {
    shortlist *now = &self->round;
    gvn_pool *pool = self->pool;
    const int64_t turn = now->count++, graph = now->graphs[pick];
    const double variance = fmax(now->standing.variances[pick], 0) + noise_of(self, graph);
    const double deviation = sqrt(variance);
    now->picks[turn] = pick;
    now->taken[pick] = self->taken[graph] = true;
    now->surprises[turn] = pool->residuals ? now->standing.residuals[pick] / deviation : 0;
    pool->chosen[pool->count + turn] = graph;
    pool->chosen_variances[pool->count + turn] = variance;
    double *step = &GVN_AT(now->steps, turn, 0);
    memcpy(step, &GVN_AT(now->covariance, pick, 0), (size_t)now->size * sizeof *step);
    for (int64_t earlier = 0; earlier < turn; earlier++) {
        const double part = GVN_AT(now->factor, turn, earlier) = GVN_AT(now->steps, earlier, pick);
        for (int64_t index = 0; index < now->size; index++)
            step[index] -= part * GVN_AT(now->steps, earlier, index);
    }
    GVN_AT(now->factor, turn, turn) = deviation;
    for (int64_t index = 0; index < now->size; index++) {
        step[index] /= deviation;
        now->standing.variances[index] -= step[index] * step[index];
        if (pool->residuals)
            now->standing.residuals[index] -= step[index] * now->surprises[turn];
    }
    if (is_whole(pool))
        update_products(now, pick, deviation, step);
}

/* Takes the best of the list for as long as it beats what those off the list had at the start. */
static void choose_from_shortlist(chooser *self) {
    shortlist *now = &self->round;
    while (self->pool->count + now->count < self->pool->wanted) {
        double best = -1;
        int64_t pick = -1;
        for (int64_t index = 0; index < now->size; index++) {
            const double score = score_of(self, now->standing, index, now->graphs[index]);
            if (!now->taken[index] && score > best) {
                best = score;
                pick = index;
            }
        }
        if (pick < 0 || (now->count > 0 && best < now->bar))
            return;
        if (is_whole(self->pool) && now->count == 0)
            now->bar = fmax(now->bar, DEEPEST_FALL * best);
        take(self, pick);
    }
}

static void extend_factor(const chooser *self) {
    const gvn_pool *pool = self->pool;
    for (int64_t turn = 0; turn < self->round.count; turn++) {
        double *row = &GVN_AT(pool->factor, pool->count + turn, 0);
        memcpy(row, &GVN_AT(pool->features, pool->chosen[pool->count + turn], 0),
               (size_t)pool->count * sizeof *row);
        memcpy(row + pool->count, &GVN_AT(self->round.factor, turn, 0),
               (size_t)(turn + 1) * sizeof *row);
    }
}

static gvn_status update_pool(chooser *self, double share) {
    gvn_pool *pool = self->pool;
    gvn_study *study = self->study;
    const int64_t count = self->round.count, size = pool->graphs->count;
    const gvn_choice picks = {pool->graphs, pool->chosen + pool->count, count};
    const gvn_dense block = is_whole(pool)
                                ? (gvn_dense){self->block.values, size, count, count}
                                : gvn_dense_part(pool->features, 0, pool->count, size, count);
    GVN_TRY(is_whole(pool)
                ? gvn_study_next(study, share)
                : compute_covariance(self, share, gvn_all_of(pool->graphs), picks, block));
    for (int64_t turn = 0; is_whole(pool) && turn < count; turn++)
        for (int64_t graph = 0; graph < size; graph++)
            GVN_AT(block, graph, turn) = GVN_AT(self->whole, picks.positions[turn], graph);
    GVN_TRY(gvn_dense_solve(study->threads, gvn_dense_part(self->round.factor, 0, 0, count, count),
                            false, block, study->error));
    for (int64_t graph = 0; graph < size; graph++) {
        self->standing.variances[graph] -= gvn_row_square(block, graph);
        if (pool->residuals)
            pool->residuals[graph] -=
                gvn_dot(&GVN_AT(block, graph, 0), self->round.surprises, count);
    }
    if (pool->factor.values)
        extend_factor(self);
    pool->count += count;
    if (is_whole(pool))
        return gvn_dense_multiply(study->threads, GVN_A_BT, -1, block, block, 1, self->whole,
                                  study->error);
    pool->features.columns = pool->count;
    return GVN_OK;
}

static bool allocate(chooser *self) {
    gvn_pool *pool = self->pool;
    gvn_arena *arena = &self->study->arena;
    shortlist *now = &self->round;
    const int64_t size = pool->graphs->count, list = GVN_MIN(size, SHORTLIST);
    const int64_t whole = is_whole(pool) ? size : 0;
    const int64_t kept = is_whole(pool) ? 0 : pool->wanted + pool->spare_columns;
    const int64_t widest = GVN_MAX(
        GVN_MAX(whole, kept), GVN_MAX(pool->belief.added.columns, pool->belief.explained.columns));
    return GVN_NEW(arena, pool->chosen, pool->wanted) &&
           GVN_NEW(arena, pool->chosen_variances, pool->wanted) &&
           GVN_NEW(arena, self->scales, size) && GVN_NEW(arena, self->taken, size) &&
           GVN_NEW(arena, self->keys, size) && GVN_NEW(arena, self->standing.variances, size) &&
           GVN_NEW(arena, self->standing.squares, whole) &&
           GVN_NEW(arena, now->standing.variances, list) &&
           GVN_NEW(arena, now->standing.squares, list) &&
           (!pool->residuals || GVN_NEW(arena, now->standing.residuals, list)) &&
           gvn_dense_create(arena, size, kept, &pool->features) &&
           gvn_dense_create(arena, whole, whole, &self->whole) &&
           gvn_dense_create(arena, whole, list, &self->block) &&
           gvn_dense_create(arena, list, widest, &self->rows) &&
           gvn_dense_create(arena, list, list, &now->covariance) &&
           gvn_dense_create(arena, list, list, &now->products) &&
           gvn_dense_create(arena, list, list, &now->steps) &&
           gvn_dense_create(arena, list, list, &now->factor);
}

gvn_status gvn_pool_choose(gvn_pool *pool, double share) {
    chooser self = {.pool = pool, .study = pool->study, .standing.residuals = pool->residuals};
    if (!allocate(&self))
        return GVN_OUT_OF_MEMORY(pool->study->error);
    pool->features.columns = 0;
    for (int64_t graph = 0; graph < pool->graphs->count; graph++) {
        self.scales[graph] = gvn_scale(pool->belief.scaling, pool->belief.diagonal[graph]);
        self.standing.variances[graph] = gvn_belief_variance(&pool->belief, graph);
    }
    const gvn_choice all = gvn_all_of(pool->graphs);
    if (is_whole(pool))
        GVN_TRY(compute_covariance(&self, 0.9 * share, all, all, self.whole));
    while (pool->count < pool->wanted) {
        make_shortlist(&self);
        if (self.round.size == 0)
            break;
        GVN_TRY(compare_shortlist(&self));
        choose_from_shortlist(&self);
        const double left = (double)pool->wanted - share * (double)pool->count;
        GVN_TRY(update_pool(&self, share * (double)self.round.count / left));
    }
    return GVN_OK;
}
