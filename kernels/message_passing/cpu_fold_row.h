/*
 * One row of a fold on the CPU, for cpu_fold.c: taking its positions, and writing its result. The
 * code is built many times over, so a row of several vectors has no mask: its last columns, which
 * are in the first vector, overlap the ones before. That vector is stored first, so only the
 * lanes that it alone has need be right.
 */
#ifndef GRAVANE_KERNELS_MESSAGE_PASSING_CPU_FOLD_ROW_H
#define GRAVANE_KERNELS_MESSAGE_PASSING_CPU_FOLD_ROW_H

#include "kernels/message_passing/cpu.h"

typedef enum weighting {
    UNWEIGHTED,
    BY_SCALAR, /* From a list, which is made for each piece. */
    BY_EDGE,   /* Fetched on the way, so that the wait for one overlaps those for rows. */
    BY_HEAD,
} weighting;

/* A second copy of the loop along a row, for the rows that allow it. */
typedef enum shortcut {
    NO_SHORTCUT,
    WITH_TAILS,  /* The first vector comes from the slab's tails. */
    WITHOUT_NAN, /* The row's own operand has none, so one comparison finds an extreme. */
} shortcut;

/* A minimum is GVN_GREATEST, with signs flipped before and after. */
typedef struct variant {
    int formula, combination;
    weighting weighting;
    bool arg, marked;
    shortcut shortcut;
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
    const float *factors, *tails;
    uint16_t *marks;
    int64_t mark_stride;
    int overlap; /* The lanes of the first vector that others have too. */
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

GVN_INLINE int offset_of(const folder *self, int vector) {
    return overlapping_offset(vector, self->room, self->count);
}

/* A narrow load spares a short row a second cache line, at the price of a branch. */
GVN_INLINE gvn_floats load(const folder *self, const float *row, int vector) {
    return gvn_load_short(row + offset_of(self, vector), self->lanes);
}

GVN_INLINE void store(const folder *self, float *row, int vector, gvn_floats value) {
    gvn_store_short(row + offset_of(self, vector), value, self->lanes);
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

GVN_INLINE gvn_floats weights_at(const folder *self, int64_t position) {
    const operand weights = self->weights, scales = self->scales;
    if (self->kind.weighting == BY_SCALAR)
        return gvn_splat(self->factors[position - self->begin]);
    if (self->kind.weighting == BY_EDGE)
        return gvn_splat(weights.base[weights.index[position]]);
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

/* The operands of one position; `own` is the one that goes by row. */
typedef struct position_rows {
    int64_t position;
    const float *rows[3];
    const gvn_floats *own;
    uint16_t *marks;
    shortcut shortcut;
} position_rows;

GVN_INLINE void find_rows(const folder *self, position_rows *at) {
    const variant kind = self->kind;
    const int count = gvn_operand_count(kind.formula);
    const int floats = GVN_MAX(count - 1, 1) * GVN_MAX(self->room * GVN_LANES, LINE_FLOATS);
    /* Nothing else needs the first cache here, so rows of several lines may take more of it. */
    const int ahead = positions_ahead(GVN_MIN(floats, LINE_FLOATS + floats / 2));
    GVN_UNROLL
    for (int role = 0; role < 3; role++) {
        const operand array = self->operands[role];
        if (role >= count || role == gvn_operand_of_row(kind.formula))
            continue;
        at->rows[role] = row_of(array, array.index[at->position]);
        if (self->far)
            prefetch_tile(self, array, array.index[at->position + ahead], false);
    }
    if (kind.marked) {
        at->marks = self->marks + self->edges[at->position] * self->mark_stride;
        __builtin_prefetch(self->marks + self->edges[at->position + ahead] * self->mark_stride);
    }
}

GVN_INLINE gvn_floats operand_at(const folder *self, const position_rows *at, int role,
                                 int vector) {
    if (role == gvn_operand_of_row(self->kind.formula))
        return at->own[vector];
    if (role >= gvn_operand_count(self->kind.formula))
        return gvn_splat(0);
    if (at->shortcut == WITH_TAILS && vector == 0)
        return gvn_load_repeated(self->tails +
                                 (int64_t)TAIL_FLOATS * self->operands[role].index[at->position]);
    return load(self, at->rows[role], vector);
}

/* The lanes in which a message is its target's extreme. */
GVN_INLINE gvn_mask find_extremes(const folder *self, const position_rows *at, int vector) {
    const gvn_floats message = operand_at(self, at, GVN_A, vector);
    const gvn_floats extreme = operand_at(self, at, GVN_B, vector);
    return at->shortcut == WITHOUT_NAN ? gvn_equal(message, extreme) : is_extreme(message, extreme);
}

/* The same, through the marks. Those of the first vector come last, without its overlap. */
GVN_INLINE gvn_mask recall_extremes(const folder *self, const position_rows *at, int vector) {
#if GVN_BIT_MASKS
    if (self->kind.marked) {
        const int place = vector > 0 ? vector - 1 : self->room > 1 ? self->vectors - 1 : 0;
        const int overlap = vector == 0 && self->room > 1 ? self->overlap : 0;
        if (self->kind.formula == GVN_WEIGHTED)
            return (gvn_mask)(at->marks[place] << overlap);
        const gvn_mask found = find_extremes(self, at, vector);
        /* Otherwise gcc would join the stores, with more work than it saves. */
        ((volatile uint16_t *)at->marks)[place] = (uint16_t)(found >> overlap);
        return found;
    }
#endif
    return find_extremes(self, at, vector);
}

/* Counts the extremes, or adds their shares. */
GVN_INLINE gvn_floats add_extreme(const folder *self, const position_rows *at, int vector,
                                  gvn_floats sum) {
    const int formula = self->kind.formula, shares = formula == GVN_WEIGHTED ? GVN_A : GVN_C;
    return gvn_add_where(recall_extremes(self, at, vector), sum,
                         formula == GVN_IS_EXTREME ? gvn_splat(1)
                                                   : operand_at(self, at, shares, vector));
}

GVN_INLINE void take_position(const folder *self, position_rows *at, running *results) {
    const variant kind = self->kind;
    find_rows(self, at);
    if (kind.marked || at->shortcut == WITHOUT_NAN) {
        EACH_VECTOR if (IN_USE) results[vector].value =
            add_extreme(self, at, vector, results[vector].value);
        return;
    }
    const gvn_floats weights =
        kind.weighting == UNWEIGHTED ? gvn_splat(1) : weights_at(self, at->position);
    const gvn_integers edge = gvn_splat_integer(kind.arg ? self->edges[at->position] : 0);
    EACH_VECTOR if (IN_USE) {
        const gvn_floats w = kind.weighting == BY_HEAD
                                 ? spread(weights, self->columns->head_of_lane[vector])
                                 : weights;
        const gvn_floats term = gvn_fold_formula(kind.formula, operand_at(self, at, GVN_A, vector),
                                                 operand_at(self, at, GVN_B, vector),
                                                 operand_at(self, at, GVN_C, vector), w);
        results[vector] = combine(self, results[vector], term, edge);
    }
}

/* Loads the operand that goes by row, if there is one. Returns whether it has a NaN. */
GVN_INLINE bool load_own(const folder *self, int64_t row, gvn_floats *own) {
    const int role = gvn_operand_of_row(self->kind.formula);
    const operand array = role == GVN_A ? self->operands[GVN_A] : self->operands[GVN_B];
    gvn_integers nan = {0};
    EACH_VECTOR {
        own[vector] =
            role != GVN_ROLES && IN_USE ? load(self, row_of(array, row), vector) : gvn_splat(0);
        nan |= GVN_IS_NAN(own[vector]);
    }
    return gvn_any(nan);
}

GVN_INLINE void take_row(const folder *self, int64_t row, int64_t begin, int64_t end,
                         running *results) {
    gvn_floats own[MOST_VECTORS];
    const bool nan = load_own(self, row, own);
    const shortcut way = self->kind.shortcut;
    if (self->room > 1 && (way == WITHOUT_NAN ? !nan : way == WITH_TAILS && self->tails)) {
        for (int64_t position = begin; position < end; position++)
            take_position(self, &(position_rows){position, .own = own, .shortcut = way}, results);
    } else {
        for (int64_t position = begin; position < end; position++)
            take_position(self, &(position_rows){position, .own = own}, results);
    }
}

#endif
