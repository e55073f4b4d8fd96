/* GVN_FOLD on the CPU. One loop is specialised for the common folds, and decides the rest as it
 * runs. */
#include "kernels/message_passing/cpu_fold_row.h"

#include "base/error.h"

#define ROWS_AHEAD 8
#define POSITIONS_AHEAD (3 * GVN_READ_AHEAD)

GVN_INLINE variant variant_of(const sweep *job) {
    weighting how = UNWEIGHTED;
    if (job->arrays[GVN_WEIGHTS].base || job->arrays[GVN_SCALES].base)
        how = job->arrays[GVN_WEIGHTS].base && job->settings.heads > 1 ? BY_HEAD : BY_SCALAR;
    const int combination = job->settings.combination;
    return (variant){job->settings.formula, combination == GVN_LEAST ? GVN_GREATEST : combination,
                     how, .arg = job->arrays[GVN_ARG].base != NULL};
}

/* For the tile that ends with the columns that a slab keeps apart. It may have no others. */
static void take_tails(folder *self, float *tails) {
    operand *rows = &self->operands[GVN_A];
    if (self->count > GVN_LANES)
        self->tails = tails;
    else
        *rows = (operand){tails + TAIL_FLOATS - self->count, TAIL_FLOATS, rows->index};
    self->straddles = false;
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
                   .marks = job->marks ? job->marks + column / GVN_LANES : NULL,
                   .mark_stride = job->mark_stride,
                   .overlap = GVN_LANES - columns->last,
                   .edges = job->edges,
                   .flip = job->settings.combination == GVN_LEAST ? INT32_MIN : 0,
                   .factor = 1};
    for (int role = 0; role < gvn_operand_count(self.kind.formula); role++) {
        self.operands[role] = from_column(arrays[role], column);
        self.straddles |= straddles(self.operands[role], columns->count);
    }
    if (job->tails && column + columns->count == job->width)
        take_tails(&self, job->tails);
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

/* What a loop knows of its tile. */
typedef enum filling {
    ANY_LANES,
    EVERY_LANE,
    /* With these, is_bare holds. The last two have at most so many lanes. */
    EVERY_LANE_BARE,
    FOUR_LANES = 4,
    EIGHT_LANES = 8,
} filling;

/* Short rows spend much of their time between rows, on what these rule out. */
GVN_INLINE bool is_bare(const sweep *job) {
    return !job->far && !job->passing && !job->tails && !job->arrays[GVN_ADDEND].base &&
           !job->arrays[GVN_BIAS].base;
}

/* `kind`, `vectors` and `filled` repeat what the job and the tile say, as constants. */
SPECIALISED void fold_piece(const sweep *job, const tile *columns, const gvn_piece *piece,
                            variant kind, int vectors, filling filled) {
    folder known = folder_of(job, columns, piece->slot);
    known.kind = kind;
    known.room = vectors;
    known.lanes = filled == EVERY_LANE || filled == EVERY_LANE_BARE ? GVN_LANES : known.count;
    if (filled >= FOUR_LANES &&
        (known.lanes > (int)filled || known.lanes <= (int)filled - FOUR_LANES))
        __builtin_unreachable();
    if (filled >= EVERY_LANE_BARE) {
        known.far = known.passing = false;
        known.tails = known.addend.base = NULL;
    }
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
        take_row(self, row, position, end, results);
        position = end;
        finish(self, row, results);
    }
}

/* `common` folds also have loops for exactly one vector and for less, and sums one for bare rows.
 */
#define DEFINE_PIECE(name, vectors, common, ...)                                                   \
    static void name(const sweep *job, const tile *columns, const gvn_piece *piece) {              \
        if ((vectors) > 1 && (vectors) <= 4 && (__VA_ARGS__).shortcut == WITH_TAILS &&             \
            is_bare(job))                                                                          \
            fold_piece(job, columns, piece, __VA_ARGS__, vectors, EVERY_LANE_BARE);                \
        else if ((vectors) > 1 || ((common) && columns->count == GVN_LANES))                       \
            fold_piece(job, columns, piece, __VA_ARGS__, vectors, EVERY_LANE);                     \
        else if ((common) && columns->count <= FOUR_LANES && is_bare(job))                         \
            fold_piece(job, columns, piece, __VA_ARGS__, vectors, FOUR_LANES);                     \
        else if ((common) && columns->count <= EIGHT_LANES && GVN_LANES > 8 && is_bare(job))       \
            fold_piece(job, columns, piece, __VA_ARGS__, vectors, EIGHT_LANES);                    \
        else                                                                                       \
            fold_piece(job, columns, piece, __VA_ARGS__, vectors, ANY_LANES);                      \
    }

/* Tiles of up to so many vectors. Without the registers of AVX-512, only sums have more than 4. */
#define DEFINE_4(name, ...)                                                                        \
    DEFINE_PIECE(name##_1, 1, __VA_ARGS__)                                                         \
    DEFINE_PIECE(name##_2, 2, __VA_ARGS__) DEFINE_PIECE(name##_4, 4, __VA_ARGS__)
#define LIST_4(name) name##_1, name##_2, name##_4
#define DEFINE_16(name, ...)                                                                       \
    DEFINE_4(name, __VA_ARGS__)                                                                    \
    DEFINE_PIECE(name##_8, 8, __VA_ARGS__) DEFINE_PIECE(name##_16, 16, __VA_ARGS__)
#define LIST_16(name) LIST_4(name), name##_8, name##_16
#if GVN_LANES == 16
#define DEFINE_8(name, ...) DEFINE_4(name, __VA_ARGS__) DEFINE_PIECE(name##_8, 8, __VA_ARGS__)
#define LIST_8(name) LIST_4(name), name##_8
#else
#define DEFINE_8 DEFINE_4
#define LIST_8 LIST_4
#endif

#if GVN_BIT_MASKS
#define MARKED_FOLDS(X)                                                                            \
    X(marking, 8, false, GVN_IS_EXTREME, .marked = true, .shortcut = WITHOUT_NAN)                  \
    X(marked, 8, false, GVN_WEIGHTED, .marked = true)
#else
#define MARKED_FOLDS(X)
#endif

#define COMMON_FOLDS(X)                                                                            \
    X(sum, 16, true, GVN_WEIGHTED, .shortcut = WITH_TAILS)                                         \
    X(weighted, 16, true, GVN_WEIGHTED, .weighting = BY_SCALAR, .shortcut = WITH_TAILS)            \
    X(weighted_by_edge, 16, true, GVN_WEIGHTED, .weighting = BY_EDGE, .shortcut = WITH_TAILS)      \
    X(weighted_by_head, 4, false, GVN_WEIGHTED, .weighting = BY_HEAD)                              \
    X(extreme, 8, true, GVN_WEIGHTED, .combination = GVN_GREATEST)                                 \
    X(extreme_with_arg, 4, false, GVN_WEIGHTED, .combination = GVN_GREATEST, .arg = true)          \
    X(exponentials, 4, false, .formula = GVN_EXPONENTIAL)                                          \
    X(products, 4, false, .formula = GVN_PRODUCT)                                                  \
    X(ties, 8, true, GVN_IS_EXTREME, .shortcut = WITHOUT_NAN)                                      \
    X(through_extreme, 4, true, GVN_THROUGH_EXTREME, .shortcut = WITHOUT_NAN)                      \
    MARKED_FOLDS(X)
#define DEFINE_FOLD(name, more, common, ...) DEFINE_##more(name, common, (variant){__VA_ARGS__})
#define LIST_FOLD(name, more, common, ...) {{__VA_ARGS__}, {LIST_##more(name)}},

COMMON_FOLDS(DEFINE_FOLD)
DEFINE_4(any, false, variant_of(job))

static const struct {
    variant kind;
    piece_function *functions[TILE_SIZES];
} specialised[] = {COMMON_FOLDS(LIST_FOLD)};

static piece_function *const *functions_for(variant kind) {
    static piece_function *const general[TILE_SIZES] = {LIST_4(any)};
    for (size_t i = 0; i < GVN_COUNT_OF(specialised); i++) {
        variant other = specialised[i].kind;
        if (other.formula == kind.formula && other.combination == kind.combination &&
            other.weighting == kind.weighting && other.arg == kind.arg &&
            other.marked == kind.marked)
            return specialised[i].functions;
    }
    return general;
}

/* With weights or rows far from the core, the misses of a list's own loop overlap better. */
static bool fetches_weights(const gvn_device *device, const gvn_step *step, const sweep *job) {
    const operand weights = job->arrays[GVN_WEIGHTS];
    return job->settings.formula == GVN_WEIGHTED && job->settings.combination == GVN_ADDING &&
           weights.index && weights.stride == 1 && !job->arrays[GVN_SCALES].base &&
           !is_far(device, step) && !has_far_weights(device, step->side);
}

gvn_status gvn_cpu_fold(gvn_device *device, const gvn_step *step, gvn_error *error) {
    sweep job;
    gvn_cpu_prepare(step, &job);
    if (step->side->in_order && step->views[GVN_WEIGHTS].by == GVN_BY_EDGE)
        job.arrays[GVN_WEIGHTS].index = NULL;
    variant kind = variant_of(&job);
    kind.marked = job.marks != NULL;
    if (kind.weighting == BY_SCALAR && fetches_weights(device, step, &job))
        kind.weighting = BY_EDGE;
    job.listing = kind.weighting == BY_SCALAR;
    job.slot_floats = kind.arg ? 2 * job.width : job.width;
    job.overlapping = true;
    job.run_piece = functions_for(kind);
    job.finish_split = finish_split;
    return gvn_cpu_sweep(device, step, &job, error);
}
