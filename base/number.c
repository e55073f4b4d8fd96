#include "base/number.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    WORD_DIGITS = 19,      /* So many digits always fit in 64 bits. */
    EXACT_POWER = 22,      /* 10^22 is the last power of ten that a double holds exactly. */
    WORD_POWER = 27,       /* 5^27 is the last power of five that fits in 63 bits. */
    DECIDING_DIGITS = 768, /* No point half way between two doubles has more digits. */
};

/* The number `digits` times ten to the `exponent`. */
typedef struct decimal {
    const char *begin, *end; /* The digits, with the mark among them. */
    uint64_t digits;         /* Valid if there are at most WORD_DIGITS of them. */
    int64_t count;
    int64_t exponent;
} decimal;

static bool is_digit(const char *at, const char *end) {
    return at < end && (unsigned char)(*at - '0') < 10;
}

/* A table's signs are as good as random, so they must not be branched on. */
static const char *read_sign(const char *at, const char *end, bool *negative) {
    const int first = at < end ? *at : 0;
    *negative = first == '-';
    return at + ((first == '-') | (first == '+'));
}

static inline const char *read_digits(const char *at, const char *end, uint64_t *digits) {
    uint64_t sum = *digits;
    for (; is_digit(at, end); at++)
        sum = sum * 10 + (uint64_t)(*at - '0');
    *digits = sum;
    return at;
}

/* For runs whose length varies, so that the end of a loop would be mispredicted. */
static inline const char *read_many_digits(const char *at, const char *end, uint64_t *digits) {
    static const uint32_t tens[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    while (end - at >= 8) {
        uint64_t value;
        const int count = gvn_digits_at(at, &value);
        *digits = *digits * tens[count] + value;
        if (count < 8)
            return at + count;
        at += 8;
    }
    return read_digits(at, end, digits);
}

/* A letter with no digits after it is not part of the number. */
static const char *read_exponent(const char *begin, const char *end, int64_t *exponent) {
    if (begin == end || ((*begin | 0x20) != 'e' && (*begin | 0x20) != 'd'))
        return begin;
    bool negative;
    const char *at = read_sign(begin + 1, end, &negative);
    if (!is_digit(at, end))
        return begin;
    int64_t power = 0;
    for (; is_digit(at, end); at++)
        if (power < INT64_MAX / 100)
            power = power * 10 + (*at - '0');
    *exponent += negative ? -power : power;
    return at;
}

/* strtod does the hard cases. It is given no decimal mark, which is all that the locale changes. */
static __attribute__((noinline)) double round_any(decimal number) {
    char text[DECIDING_DIGITS + 32] = "0";
    int length = 1;
    bool inexact = false;
    for (const char *at = number.begin; at < number.end; at++) {
        if (!is_digit(at, number.end) || (length == 1 && *at == '0'))
            continue;
        if (length <= DECIDING_DIGITS) {
            text[length++] = *at;
        } else {
            inexact |= *at != '0';
            number.exponent++;
        }
    }
    snprintf(text + length, sizeof text - (size_t)length, "%de%" PRId64, inexact,
             number.exponent - 1);
    return strtod(text, NULL);
}

#ifdef __SIZEOF_INT128__
/* For the 17 to 19 digits that programs print: 10^-k = 2^-k / 5^k, in exact integers. */
static double round_fraction(uint64_t digits, int places) {
    const uint64_t divisor = gvn_power_of_five(places);
    int shift = __builtin_clzll(digits) + 62 - __builtin_clzll(divisor);
    unsigned __int128 dividend = (unsigned __int128)digits << shift;
    int64_t quotient = (int64_t)(dividend / divisor); /* Of 62 or 63 bits. */
    bool inexact = (unsigned __int128)quotient * divisor != dividend;
    const uint64_t power_bits = (uint64_t)(DBL_MAX_EXP - 1 - shift - places) << (DBL_MANT_DIG - 1);
    double power;
    memcpy(&power, &power_bits, sizeof power);
    return (double)(quotient | inexact) * power;
}
#endif

static double round_decimal(decimal number) {
    static const double powers[EXACT_POWER + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                   1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                   1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    for (const char *at = number.begin;
         number.count > WORD_DIGITS && (*at == '0' || !is_digit(at, number.end)); at++)
        number.count -= *at == '0';
    if (number.count > WORD_DIGITS)
        return round_any(number);
    if (number.digits == 0)
        return 0;
#ifdef __SIZEOF_INT128__
    /* This also takes some that the next case could, so that one file's numbers all go one way. */
    if (number.exponent < 0 && number.exponent >= -WORD_POWER &&
        (number.count >= DBL_DIG || number.exponent < -EXACT_POWER))
        return round_fraction(number.digits, (int)-number.exponent);
#endif
    /* Both operands are exact, so the one operation rounds correctly. */
    if (FLT_EVAL_METHOD == 0 && number.digits <= UINT64_C(1) << DBL_MANT_DIG &&
        llabs(number.exponent) <= EXACT_POWER) {
        double digits = (double)(int64_t)number.digits;
        return number.exponent < 0 ? digits / powers[-number.exponent]
                                   : digits * powers[number.exponent];
    }
    return round_any(number);
}

const char *gvn_number_read(const char *begin, const char *end, char decimal_mark, double *value) {
    bool negative;
    decimal number = {.begin = read_sign(begin, end, &negative)};
    number.end = read_digits(number.begin, end, &number.digits);
    number.count = number.end - number.begin;
    if (number.end < end && *number.end == decimal_mark) {
        const char *fraction = number.end + 1;
        number.end = read_many_digits(fraction, end, &number.digits);
        number.exponent = fraction - number.end;
        number.count -= number.exponent;
    }
    if (number.count == 0)
        return NULL;
    const char *stop = read_exponent(number.end, end, &number.exponent);
    *value = copysign(round_decimal(number), -(int)negative);
    return stop;
}

const char *gvn_integer_read(const char *begin, const char *end, int64_t *value) {
    bool negative;
    const char *first = read_sign(begin, end, &negative);
    uint64_t magnitude = 0;
    const char *stop = read_many_digits(first, end, &magnitude);
    if (stop == first)
        return NULL;
    while (stop - first > WORD_DIGITS && *first == '0')
        first++;
    if (stop - first > WORD_DIGITS || magnitude > (uint64_t)INT64_MAX + negative)
        return NULL;
    *value = (int64_t)(negative ? -magnitude : magnitude);
    return stop;
}
