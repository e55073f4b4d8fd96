/* The one reader of numbers in text. It ignores the locale, and never reads at or past `end`. */
#ifndef GRAVANE_BASE_NUMBER_H
#define GRAVANE_BASE_NUMBER_H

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

/* How many of the 8 bytes at `at` are digits, before any that is none, and the number they make. */
static inline int gvn_digits_at(const char *at, uint64_t *number) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    word = (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? __builtin_bswap64(word) : word) ^
           0x3030303030303030U;
    const uint64_t others = ((word + 0x7676767676767676U) | word) & 0x8080808080808080U;
    const int count = others ? __builtin_ctzll(others) / 8 : 8;
    word = word << (32 - 4 * count) << (32 - 4 * count);
    word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FFU;
    word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFFU;
    *number = (word * 10000 + (word >> 32)) & 0xFFFFFFFFU;
    return count;
}

/* For an exponent from 0 to 27. */
static inline uint64_t gvn_power_of_five(int exponent) {
    static const uint64_t small[] = {1, 5, 25, 125, 625, 3125, 15625, 78125};
    static const uint64_t large[] = {1, 390625, 152587890625, 59604644775390625};
    return small[exponent & 7] * large[exponent >> 3];
}

#endif
