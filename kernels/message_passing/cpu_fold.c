/*
 * GVN_FOLD on the CPU. One loop is specialised for the common folds, and decides the rest as it
 * runs. It is built many times over, so a row of several vectors has no mask: its last columns
 * overlap the ones before, and both vectors find the same bits.
 */
#include "kernels/message_passing/cpu.h"

#include "base/error.h"

#define ROWS_AHEAD 8
#define POSITIONS_AHEAD (3 * GVN_READ_AHEAD)

typedef enum weighting {
    UNWEIGHTED,
    BY_SCALAR,
    BY_HEAD,
} weighting;

/* A minimum is GVN_GREATEST, with signs flipped before and after. */
typedef struct variant {
    int formula, combination;
    weighting weighting;
    bool arg;
} variant;

typedef struct running {
    gvn_floats value;
    gvn_integers mark; /* The edge of the extreme; without an arg, all ones once there is a NaN. */
} running;

/* What the loop over rows reads and writes, where the compiler can keep it in registers. */
typedef struct folder {
    variant kind;
    int room, vectors; /* The vectors that the loop is built for, and over half as many in use. */
    int count, lanes;
    const tile *columns;
    operand operands[3], weights, scales;
    const float *factors;
    const int32_t *edges;
    int64_t begin;     /* The piece's first position. */
    int64_t first_out; /* The row that `out` starts with. */
    int32_t flip;      /* The sign bit, for a minimum. */
    bool far, straddles;
    /* A piece of a long row only leaves its values, and then its args, in a slot. */
    operand out, arg, addend, row_scales, shares;
    const float *bias; /* Only beside an addend: one that is alone takes its place. */
    float factor;
    bool passing, staged;
} folder;

#define EACH_VECTOR GVN_UNROLL for (int vector = 0; vector < self->room; vector++)
/* For what touches memory. Its branches always go the same way. */
#define IN_USE (2 * vector <= self->room || vector < self->vectors)

static variant variant_of(const sweep *job) {
    weighting how = UNWEIGHTED;
    if (job->arrays[GVN_WEIGHTS].base || job->arrays[GVN_SCALES].base)
        how = job->arrays[GVN_WEIGHTS].base && job->settings.heads > 1 ? BY_HEAD : BY_SCALAR;
    const int combination = job->settings.combination;
    return (variant){job->settings.formula, combination == GVN_LEAST ? GVN_GREATEST : combination,
                     how, job->arrays[GVN_ARG].base != NULL};
}

/* `slot` is where the results go, or -1 for their rows. */
GVN_APART folder folder_of(const sweep *job, const tile *columns, int64_t slot) {
    const operand *arrays = job->arrays;
    const int64_t column = columns->column;
    folder self = {.kind = variant_of(job),
                   .vectors = columns->vectors,
                   .count = columns->count,
                   .columns = columns,
                   .far = job->far,
                   .weights = arrays[GVN_WEIGHTS],
                   .scales = arrays[GVN_SCALES],
                   .factors = job->factors,
                   .edges = job->edges,
                   .flip = job->settings.combination == GVN_LEAST ? INT32_MIN : 0,
                   .factor = 1};
    for (int role = 0; role < gvn_operand_count(self.kind.formula); role++) {
        self.operands[role] = from_column(arrays[role], column);
        self.straddles |= straddles(self.operands[role], columns->count);
    }
    if (slot >= 0) {
        self.out.base = job->partials + slot * job->slot_floats + column;
        self.arg.base = self.out.base + job->width;
        return self;
    }
    self.out = from_column(arrays[GVN_OUT], column);
    if (job->staged)
        self.out = (operand){job->staged + column, job->width, NULL};
    self.arg = from_column(arrays[GVN_ARG], column);
    self.addend = from_column(arrays[arrays[GVN_ADDEND].base ? GVN_ADDEND : GVN_BIAS], column);
    self.bias = arrays[GVN_ADDEND].base ? from_column(arrays[GVN_BIAS], column).base : NULL;
    self.shares = from_column(arrays[GVN_C], column);
    self.row_scales = arrays[GVN_ROW_SCALES];
    self.factor = job->settings.factor;
    self.passing = job->passing;
    return self;
}

GVN_INLINE int offset_of(const folder *self, int vector) {
    return overlapping_offset(vector, self->room, self->count);
}

/* A narrow load spares a short row a second cache line, at the price of a branch. */
GVN_INLINE gvn_floats load(const folder *self, const float *row, int vector) {
    return gvn_load_short(row + offset_of(self, vector), self->lanes);
}

GVN_INLINE void store(const folder *self, float *row, int vector, gvn_floats value) {
    gvn_store_first(row + offset_of(self, vector), value, self->lanes);
}

GVN_INLINE gvn_floats flipped(const folder *self, gvn_floats value) {
    return (gvn_floats)((gvn_integers)value ^ self->flip);
}

GVN_INLINE running combine(const folder *self, running so_far, gvn_floats term, gvn_integers edge) {
    const variant kind = self->kind;
    if (kind.combination != GVN_GREATEST) {
        so_far.value = kind.combination == GVN_ADDING ? so_far.value + term : so_far.value * term;
    } else if (kind.arg) {
        gvn_integers better = GVN_BEATS(GVN_GREATEST, flipped(self, term), so_far.value);
        so_far.value = gvn_select(better, flipped(self, term), so_far.value);
        so_far.mark = (better & edge) | (~better & so_far.mark);
    } else {
        so_far.value = gvn_max(flipped(self, term), so_far.value);
        so_far.mark |= GVN_IS_NAN(flipped(self, term)); /* `term` would be loaded again. */
    }
    return so_far;
}

GVN_INLINE gvn_floats value_of(const folder *self, running result) {
    if (self->kind.combination != GVN_GREATEST)
        return result.value;
    const gvn_integers bits = (gvn_integers)flipped(self, result.value);
    return (gvn_floats)(self->kind.arg ? bits : bits | result.mark);
}

GVN_INLINE void write_row(const folder *self, int64_t row, const gvn_floats *values,
                          const running *results) {
    float *out = row_of(self->out, row - self->first_out);
    if (self->passing) {
        EACH_VECTOR if (IN_USE) gvn_store_passing(out + offset_of(self, vector), values[vector]);
    } else {
        EACH_VECTOR if (IN_USE) store(self, out, vector, values[vector]);
    }
    EACH_VECTOR if (self->kind.arg && IN_USE)
        store(self, row_of(self->arg, row), vector, (gvn_floats)results[vector].mark);
}

/* The addend may be the result, so all of a tile is read before any is written. */
GVN_INLINE void finish(const folder *self, int64_t row, const running *results) {
    const int formula = self->kind.formula;
    const bool shared =
        (formula == GVN_IS_EXTREME || formula == GVN_UNLESS_ZERO) && self->shares.base;
    gvn_floats values[MOST_VECTORS];
    EACH_VECTOR values[vector] = value_of(self, results[vector]);
    EACH_VECTOR if (shared && IN_USE) {
        const gvn_floats share = load(self, row_of(self->shares, row), vector);
        values[vector] =
            formula == GVN_IS_EXTREME ? share / values[vector] : share * values[vector];
    }
    const float scale = self->factor * (self->row_scales.base ? *row_of(self->row_scales, row) : 1);
    if (formula == GVN_WEIGHTED && self->addend.base) {
        const float *addend = row_of(self->addend, row);
        EACH_VECTOR if (IN_USE) values[vector] =
            values[vector] * scale + load(self, addend, vector);
        if (self->bias) {
            EACH_VECTOR if (IN_USE) values[vector] += load(self, self->bias, vector);
        }
    } else {
        EACH_VECTOR values[vector] *= scale;
    }
    write_row(self, row, values, results);
}

static void finish_split(const sweep *job, const tile *columns, const gvn_split *split) {
    for (int done = 0; done < columns->count; done += GVN_LANES) {
        const tile one = {.column = columns->column + done,
                          .count = GVN_MIN(columns->count - done, GVN_LANES)};
        folder self = folder_of(job, &one, -1);
        self.room = 1;
        self.lanes = one.count;
        running result = {0};
        for (int64_t slot = split->first_slot; slot < split->end_slot; slot++) {
            const float *partial = job->partials + slot * job->slot_floats + one.column;
            const gvn_floats value = gvn_load_first(partial, one.count);
            running next = {.value = flipped(&self, value)};
            if (self.kind.arg)
                next.mark = (gvn_integers)gvn_load_first(partial + job->width, one.count);
            result = slot == split->first_slot ? next : combine(&self, result, value, next.mark);
        }
        finish(&self, split->row, &result);
    }
}

GVN_INLINE gvn_floats weights_at(const folder *self, int64_t position) {
    const operand weights = self->weights, scales = self->scales;
    if (self->kind.weighting == BY_SCALAR)
        return gvn_splat(self->factors[position - self->begin]);
    const int64_t ahead = positions_ahead(4 * LINE_FLOATS);
    if (self->far && weights.index)
        prefetch_row(weights.base, weights.index[position + ahead] * weights.stride, 1);
    return (scales.base ? *at_position(scales, position) : 1.0F) *
           gvn_load_short(at_position(weights, position) + self->columns->head,
                          self->columns->heads);
}

/* Asks for each line of a tile's row, in rising order for the sake of the processor's prefetcher.
 */
GVN_INLINE void prefetch_tile(const folder *self, operand array, int64_t row, bool once) {
    const int64_t first = row * array.stride;
    EACH_VECTOR if (IN_USE && vector * GVN_LANES % LINE_FLOATS == 0) {
        if (once)
            prefetch_once(array.base, first + vector * GVN_LANES);
        else
            prefetch_row(array.base, first + vector * GVN_LANES, 1);
    }
    if (self->straddles && !once)
        prefetch_row(array.base, first + self->count - 1, 1);
}

GVN_INLINE void take_position(const folder *self, int64_t row, int64_t position, running *results) {
    const variant kind = self->kind;
    const int count = gvn_operand_count(kind.formula);
    const int floats = GVN_MAX(count - 1, 1) * GVN_MAX(self->room * GVN_LANES, LINE_FLOATS);
    /* Nothing else needs the first cache here, so rows of several lines may take more of it. */
    const int ahead = positions_ahead(GVN_MIN(floats, LINE_FLOATS + floats / 2));
    const float *rows[3];
    GVN_UNROLL
    for (int role = 0; role < 3; role++) {
        const operand array = self->operands[role];
        if (role != GVN_A && role >= count) {
            rows[role] = rows[GVN_A];
        } else if (role == gvn_operand_of_row(kind.formula)) {
            rows[role] = row_of(array, row);
        } else {
            rows[role] = row_of(array, array.index[position]);
            if (self->far)
                prefetch_tile(self, array, array.index[position + ahead], false);
        }
    }
    const gvn_floats weights =
        kind.weighting == UNWEIGHTED ? gvn_splat(1) : weights_at(self, position);
    const gvn_integers edge = gvn_splat_integer(kind.arg ? self->edges[position] : 0);
    EACH_VECTOR if (IN_USE) {
        const gvn_floats w = kind.weighting == BY_HEAD
                                 ? spread(weights, self->columns->head_of_lane[vector])
                                 : weights;
        /* A count flips no sign, but this keeps gcc from loading the row for each comparison. */
        const gvn_floats a = load(self, rows[0], vector);
        const gvn_floats term =
            gvn_fold_formula(kind.formula, kind.formula == GVN_IS_EXTREME ? flipped(self, a) : a,
                             load(self, rows[1], vector), load(self, rows[2], vector), w);
        results[vector] = combine(self, results[vector], term, edge);
    }
}

GVN_INLINE running start_of_row(const folder *self, int32_t no_edge, int64_t begin, int64_t end) {
    const variant kind = self->kind;
    if (kind.combination == GVN_GREATEST && begin == end)
        return (running){flipped(self, gvn_splat(0)), gvn_splat_integer(kind.arg ? no_edge : 0)};
    return (running){gvn_splat(gvn_identity(kind.combination)),
                     gvn_splat_integer(kind.arg ? self->edges[begin] : 0)};
}

/* In a slab, rows are too far apart for the processor's own prefetcher. */
GVN_INLINE void prefetch_own_rows(const folder *self, int64_t row) {
    const int role = gvn_operand_of_row(self->kind.formula);
    if (role != GVN_ROLES)
        prefetch_tile(self, role == GVN_A ? self->operands[GVN_A] : self->operands[GVN_B],
                      row + ROWS_AHEAD, true);
    if (self->kind.formula == GVN_IS_EXTREME)
        prefetch_tile(self, self->shares, row + ROWS_AHEAD, true);
    if (!self->passing && !self->staged)
        prefetch_tile(self, self->out, row + ROWS_AHEAD, true);
}

/* Arrays that are read in order would push the neighbours' rows out of the last cache. */
GVN_INLINE void prefetch_streams(const folder *self, int64_t position) {
    const bool second = gvn_operand_of_row(self->kind.formula) == GVN_A;
    position += POSITIONS_AHEAD;
    prefetch_once(second ? self->operands[GVN_B].index : self->operands[GVN_A].index, position);
    if (self->kind.arg)
        prefetch_once(self->edges, position);
}

/* `kind`, `vectors` and `whole` repeat what the job and the tile say, as constants. */
SPECIALISED void fold_piece(const sweep *job, const tile *columns, const gvn_piece *piece,
                            variant kind, int vectors, bool whole) {
    folder known = folder_of(job, columns, piece->slot);
    known.kind = kind;
    known.room = vectors;
    known.lanes = whole ? GVN_LANES : known.count;
    known.begin = piece->begin;
    known.staged = job->staged;
    known.first_out = job->staged ? piece->row : 0;
    const folder copy = known, *self = &copy;
    const int32_t *ends = piece->slot < 0 ? job->starts + piece->row + 1 : &piece->end;
    int64_t position = piece->begin;
    for (int64_t row = piece->row, last_row = end_row(piece); row < last_row; row++) {
        const int64_t end = *ends++;
        const running start = start_of_row(self, job->settings.no_edge, position, end);
        running results[MOST_VECTORS];
        EACH_VECTOR results[vector] = start;
        if (self->far) {
            prefetch_own_rows(self, row);
            prefetch_streams(self, position);
            prefetch_streams(self, position + LINE_FLOATS);
            for (int64_t later = position + 2 * LINE_FLOATS; later < end; later += LINE_FLOATS)
                prefetch_streams(self, later);
        }
        for (; position < end; position++)
            take_position(self, row, position, results);
        finish(self, row, results);
    }
}

/* `common` folds also have a loop for exactly one vector, which needs no mask. */
#define DEFINE_PIECE(name, vectors, common, ...)                                                   \
    static void name(const sweep *job, const tile *columns, const gvn_piece *piece) {              \
        if ((vectors) > 1 || ((common) && columns->count == GVN_LANES))                            \
            fold_piece(job, columns, piece, __VA_ARGS__, vectors, true);                           \
        else                                                                                       \
            fold_piece(job, columns, piece, __VA_ARGS__, vectors, false);                          \
    }

/* Beside the tiles of 1, 2 and 4 vectors, so many more. Only AVX-512 has registers for sixteen. */
#define DEFINE_0(name, ...)                                                                        \
    DEFINE_PIECE(name##_1, 1, __VA_ARGS__)                                                         \
    DEFINE_PIECE(name##_2, 2, __VA_ARGS__) DEFINE_PIECE(name##_4, 4, __VA_ARGS__)
#define DEFINE_1(name, ...) DEFINE_0(name, __VA_ARGS__) DEFINE_PIECE(name##_8, 8, __VA_ARGS__)
#define LIST_0(name) name##_1, name##_2, name##_4
#define LIST_1(name) LIST_0(name), name##_8
#if GVN_LANES == 16
#define DEFINE_2(name, ...) DEFINE_1(name, __VA_ARGS__) DEFINE_PIECE(name##_16, 16, __VA_ARGS__)
#define LIST_2(name) LIST_1(name), name##_16
#else
#define DEFINE_2 DEFINE_1
#define LIST_2 LIST_1
#endif

#define COMMON_FOLDS(X)                                                                            \
    X(sum, 2, true, GVN_WEIGHTED, GVN_ADDING, UNWEIGHTED, false)                                   \
    X(weighted, 2, true, GVN_WEIGHTED, GVN_ADDING, BY_SCALAR, false)                               \
    X(weighted_by_head, 0, false, GVN_WEIGHTED, GVN_ADDING, BY_HEAD, false)                        \
    X(extreme, 0, true, GVN_WEIGHTED, GVN_GREATEST, UNWEIGHTED, false)                             \
    X(extreme_with_arg, 0, false, GVN_WEIGHTED, GVN_GREATEST, UNWEIGHTED, true)                    \
    X(exponentials, 0, false, GVN_EXPONENTIAL, GVN_ADDING, UNWEIGHTED, false)                      \
    X(products, 0, false, GVN_PRODUCT, GVN_ADDING, UNWEIGHTED, false)                              \
    X(ties, 0, true, GVN_IS_EXTREME, GVN_ADDING, UNWEIGHTED, false)                                \
    X(through_extreme, 0, true, GVN_THROUGH_EXTREME, GVN_ADDING, UNWEIGHTED, false)
#define DEFINE_FOLD(name, more, common, ...) DEFINE_##more(name, common, (variant){__VA_ARGS__})
#define LIST_FOLD(name, more, common, ...) {{__VA_ARGS__}, {LIST_##more(name)}},

COMMON_FOLDS(DEFINE_FOLD)
DEFINE_0(any, false, variant_of(job))

static const struct {
    variant kind;
    piece_function *functions[TILE_SIZES];
} specialised[] = {COMMON_FOLDS(LIST_FOLD)};

static piece_function *const *functions_for(variant kind) {
    static piece_function *const general[TILE_SIZES] = {LIST_0(any)};
    for (size_t i = 0; i < GVN_COUNT_OF(specialised); i++) {
        variant other = specialised[i].kind;
        if (other.formula == kind.formula && other.combination == kind.combination &&
            other.weighting == kind.weighting && other.arg == kind.arg)
            return specialised[i].functions;
    }
    return general;
}

gvn_status gvn_cpu_fold(gvn_device *device, const gvn_step *step, gvn_error *error) {
    sweep job;
    gvn_cpu_prepare(step, &job);
    variant kind = variant_of(&job);
    job.slot_floats = kind.arg ? 2 * job.width : job.width;
    job.overlapping = true;
    job.run_piece = functions_for(kind);
    job.finish_split = finish_split;
    return gvn_cpu_sweep(device, step, &job, error);
}
