/*
 * What the host and the kernels share. Sparse products are in 64-bit fixed point. Integer sums are
 * exact in any order, so every device, thread count and cut gives the same bits, without float64.
 */
#ifndef GRAVANE_KERNELS_ANALYTICS_RULES_H
#define GRAVANE_KERNELS_ANALYTICS_RULES_H

#include "kernels/common/philox.h"

#define WHOLE_MASS ((uint64_t)1 << 62) /* What all scores add up to. */
#define EXPONENT_MASK 511U             /* The low bits of a weighted share: see gvn_weighted. */
#define WHOLE_MOMENTUM 1024
#define LANCZOS_UNIT 1073741824.0F /* 1, as an element of a Lanczos vector. */
#define LANE_ENTRIES 8             /* A group's tile has so many entries for each lane. */
#define MOST_BASIS 128
#define COMBINED 8 /* Rows of a combination that one pass over the basis makes. */

/* The entries and rows that are at hand, and the window of vertices whose vector is. */
typedef struct piece_arguments {
    int64_t first_entry, entry_count;
    int32_t first_row, row_count;
    int32_t first_vertex, vertex_count;
    int32_t weighted;
} piece_arguments;

/* A weight's bits with an exponent of 9, so that even a subnormal one has a leading 1. */
FUNCTION uint32_t gvn_widen_weight(uint32_t bits) {
    const uint32_t magnitude = bits & 0x7FFFFFFFU;
    const uint32_t subnormal = float_to_bits((float)(int32_t)magnitude) - (126U << 23);
    const uint32_t normal = magnitude + (23U << 23);
    /* Masks, where branches would keep the CPU from using vectors. */
    const uint32_t small = 0U - (magnitude < 0x800000U), any = 0U - (magnitude != 0);
    return (subnormal & small & any) | (normal & ~small);
}

/*
 * A share times a widened weight, relative to the source's heaviest, whose exponent the share ends
 * with. It serves scalars and vectors: `any` has the low 32 bits set unless the weight is 0.
 */
#define MANTISSA_OF(weight, any) ((((weight)&0x7FFFFFU) | 0x800000U) & (any))
#define WEIGH(share, weight, any, multiply_halves, shift_down)                                     \
    shift_down((multiply_halves((share) >> 32, MANTISSA_OF(weight, any)) << 9) +                   \
                   (multiply_halves((share) & ~EXPONENT_MASK, MANTISSA_OF(weight, any)) >> 23),    \
               ((share) - ((weight) >> 23)) & EXPONENT_MASK)

FUNCTION uint64_t gvn_multiply_halves(uint64_t one, uint32_t other) {
    return (uint64_t)(uint32_t)one * other;
}

FUNCTION uint64_t gvn_shift_down(uint64_t value, uint64_t places) {
    return value >> (places < 63 ? places : 63);
}

FUNCTION uint64_t gvn_weighted(uint64_t share, uint32_t weight_bits) {
    const uint32_t weight = gvn_widen_weight(weight_bits), any = 0U - (weight != 0);
    return WEIGH(share, weight, any, gvn_multiply_halves, gvn_shift_down);
}

/* Power iteration */

/* What an iteration leaves for the next. One whose change is small enough is the last to run. */
typedef struct ledger_entry {
    uint64_t change;
    uint64_t linked; /* The mass on vertices that have edges. */
} ledger_entry;

typedef struct product_arguments {
    piece_arguments piece;
    uint64_t
        enough; /* With `gated`, the product is skipped if the ledger's change is this small. */
    int32_t gated;
} product_arguments;

typedef struct update_arguments {
    uint64_t damping; /* Times 2^64. */
    uint64_t uniform; /* Each vertex's restart, times 2^63; 0 if they are in an array. */
    uint64_t enough;
    uint32_t exponent_mask; /* 0 without weights. */
    int32_t vertex_count;
    int64_t momentum; /* Times WHOLE_MOMENTUM, and under that. */
} update_arguments;

/* The mass that restarts, doubled to suit the scale of the restarts. */
FUNCTION uint64_t gvn_restarting(update_arguments rule, uint64_t linked) {
    const uint64_t following = multiply_high(linked, rule.damping);
    return following < WHOLE_MASS ? 2 * (WHOLE_MASS - following) : 0;
}

/*
 * A score that goes on beyond `plain`, away from what it was two iterations ago. Stopping at 0 adds
 * mass, so this rests while there is too much for any to restart. The total then stays under 2.
 */
FUNCTION uint64_t gvn_overshoot(update_arguments rule, uint64_t restarting, uint64_t plain,
                                uint64_t earlier) {
    const int64_t push =
        (int64_t)(plain - earlier) / WHOLE_MOMENTUM * (restarting ? rule.momentum : 0);
    return (int64_t)plain + push > 0 ? plain + (uint64_t)push : 0;
}

/* `factor` is the damping over the out-weight, times 2^64, and ends as a share does. */
FUNCTION uint64_t gvn_share(uint64_t score, uint64_t factor, uint64_t mask) {
    return ((multiply_high(score, factor & ~mask) + mask / 2) & ~mask) | (factor & mask);
}

/* Random walks */

typedef struct walk_arguments {
    piece_arguments piece;
    uint64_t seed;
    uint32_t round, wave;
    uint32_t damping; /* Times 2^32. */
} walk_arguments;

/* A vertex's coupons are numbered in each round. Two share a draw: x and z decide, y and w pick. */
FUNCTION gvn_random gvn_draw_pair(walk_arguments rule, int32_t vertex, uint32_t pair) {
    return gvn_philox(rule.seed, (uint64_t)vertex << 32 | pair, rule.round, rule.wave);
}

/* Without its lowest bit, a draw stays under the threshold of a last edge that weighs nothing. */
FUNCTION int64_t gvn_pick_entry(bool weighted, GLOBAL const uint32_t *thresholds, int64_t first,
                                int32_t degree, uint32_t bits) {
    return first + (weighted ? gvn_random_by_thresholds(bits & ~1U, thresholds + first, degree)
                             : gvn_random_below(bits, degree));
}

/* Lanczos and the Spannogram */

typedef struct lanczos_arguments {
    int32_t length;
    int32_t earlier; /* The vectors that the basis has so far. */
    int32_t phase;   /* For the kernel alone. */
} lanczos_arguments;

/* What makes a new vector a unit; 0 if it is mere rounding, as when the space is exhausted. */
FUNCTION float gvn_unit_scale(float norm, float diagonal) {
    return norm > 1e-4F * (1.0F + (diagonal < 0 ? -diagonal : diagonal)) ? 1.0F / norm : 0.0F;
}

/* (rows, depth) coefficients times (depth, length) vectors. */
typedef struct combine_arguments {
    int32_t rows, depth, length;
} combine_arguments;

#endif
