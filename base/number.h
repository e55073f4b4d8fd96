/* The one reader of numbers in text. It ignores the locale, and never reads at or past `end`. */
#ifndef GRAVANE_BASE_NUMBER_H
#define GRAVANE_BASE_NUMBER_H

#include <float.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/*
 * Reads a decimal number such as -1.5e-3, +2, .5 or Fortran's 1D3, correctly rounded. Returns its
 * end, or NULL if none starts at `begin`. "nan" and "inf" are no numbers, but one that is too large
 * for a double gives infinity.
 */
const char *gvn_number_read(const char *begin, const char *end, char decimal_mark, double *value);

/* Likewise for digits with an optional sign; NULL also if they do not fit. */
const char *gvn_integer_read(const char *begin, const char *end, int64_t *value);

/* Eight characters, the first in the lowest byte, in which a digit has become its value. */
static inline uint64_t gvn_figures_at(const char *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? __builtin_bswap64(word) : word) ^
           0x3030303030303030U;
}

/* How many of those are digits, before any that is none. */
static inline int gvn_count_digits(uint64_t figures) {
    const uint64_t others = ((figures + 0x7676767676767676U) | figures) & 0x8080808080808080U;
    return others ? __builtin_ctzll(others) / 8 : 8;
}

static inline uint64_t gvn_join_digits(uint64_t figures, int count) {
    figures = figures << (32 - 4 * count) << (32 - 4 * count);
    figures = (figures * 10 + (figures >> 8)) & 0x00FF00FF00FF00FFU;
    figures = (figures * 100 + (figures >> 16)) & 0x0000FFFF0000FFFFU;
    return (figures * 10000 + (figures >> 32)) & 0xFFFFFFFFU;
}

/* How many of the 8 bytes at `at` are digits, before any that is none, and the number they make. */
static inline int gvn_digits_at(const char *at, uint64_t *number) {
    const uint64_t figures = gvn_figures_at(at);
    const int count = gvn_count_digits(figures);
    *number = gvn_join_digits(figures, count);
    return count;
}

/* How many come before a character up to ',', as a space or a line's end is, or from 0xAD on. */
static inline int gvn_count_to_gap(uint64_t figures) {
    const uint64_t gaps =
        ~((figures ^ 0x3030303030303030U) + 0x5353535353535353U) & 0x8080808080808080U;
    return (__builtin_ctzll(gaps >> 7 | UINT64_C(1) << 63) + 1) / 8;
}

/*
 * gvn_number_read for a table's inner loop. Up to eight digits around a point need no call, and no
 * branch on their sign or count. The next cell waits only for this one's length.
 */
static inline const char *gvn_cell_read(const char *begin, const char *end, double *value) {
    static const double scales[2][9] = {{1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8},
                                        {-1e0, -1e1, -1e2, -1e3, -1e4, -1e5, -1e6, -1e7, -1e8}};
    if (end - begin < 16 || FLT_EVAL_METHOD != 0)
        return gvn_number_read(begin, end, '.', value);
    const uint64_t first = gvn_figures_at(begin);
    int length = gvn_count_digits(first);
    /* In this order a sign, which is as good as random, takes the same branch as a point. */
    if (begin[length] <= ',' && length > 0) {
        *value = (double)(int64_t)gvn_join_digits(first, length);
        return begin + length;
    }
    length = gvn_count_to_gap(first);
    length += gvn_count_to_gap(gvn_figures_at(begin + 8)) & -(length / 8);
    const bool negative = *begin == '-';
    const int count = length - negative - 1;
    if (count < 1 || count > 8)
        return gvn_number_read(begin, end, '.', value);
    const char *at = begin + negative;
    const uint64_t figures = gvn_figures_at(at);
    const int whole = gvn_count_digits(figures) & 7;
    const uint64_t before = ~(~UINT64_C(0) << 8 * whole);
    const uint64_t joined = (figures & before) | (gvn_figures_at(at + 1) & ~before);
    if (at[whole] != '.' || gvn_count_digits(joined) < count)
        return gvn_number_read(begin, end, '.', value);
    *value = (double)(int64_t)gvn_join_digits(joined, count) / scales[negative][count - whole];
    return begin + length;
}

/* For an exponent from 0 to 27. */
static inline uint64_t gvn_power_of_five(int exponent) {
    static const uint64_t small[] = {1, 5, 25, 125, 625, 3125, 15625, 78125};
    static const uint64_t large[] = {1, 390625, 152587890625, 59604644775390625};
    return small[exponent & 7] * large[exponent >> 3];
}

#endif
