#include "src/io/number_text.h"

#include "base/number.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The leading digits of a positive number, and the power of ten of the first. */
typedef struct decimal {
    char digits[24];
    int exponent;
} decimal;

static void round_any(double value, int count, decimal *result) {
    char text[GVN_NUMBER_BYTES];
    snprintf(text, sizeof text, "%.*e", count - 1, value);
    const char *letter = strrchr(text, 'e');
    result->digits[0] = text[0];
    memcpy(result->digits + 1, letter - (count - 1), (size_t)count - 1);
    result->exponent = (int)strtol(letter + 1, NULL, 10);
}

/* Eight digits at once, in the lanes of one word: halves, then quarters, then bytes. */
static void write_eight(char *target, uint64_t number) {
    uint64_t fours = number / 10000 | number % 10000 << 32;
    uint64_t hundreds = fours * 10486 >> 20 & 0x7F0000007F;
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = twos * 103 >> 10 & 0x000F000F000F000F;
    uint64_t ones = tens | (twos - 10 * tens) << 8 | 0x3030303030303030;
    ones = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? __builtin_bswap64(ones) : ones;
    memcpy(target, &ones, sizeof ones);
}

#ifdef __SIZEOF_INT128__
/* Rounds mantissa 2^binary 10^places to the nearest even integer; false if that needs more bits. */
static bool scale(uint64_t mantissa, int binary, int places, uint64_t *scaled) {
    int shift = -(binary + places);
    if (places < 0 || places > 27 || shift < 1 || shift > 120)
        return false;
    unsigned __int128 product = (unsigned __int128)mantissa * gvn_power_of_five(places);
    unsigned __int128 half = (unsigned __int128)1 << (shift - 1);
    *scaled = (uint64_t)((product + half - 1 + (product >> shift & 1)) >> shift);
    return true;
}

/* Numbers of ordinary size need only one exact product. */
static void round_decimal(double value, int count, decimal *result) {
    uint64_t bits, scaled;
    memcpy(&bits, &value, sizeof bits);
    uint64_t mantissa = (bits & ((UINT64_C(1) << 52) - 1)) | UINT64_C(1) << 52;
    int binary = (int)(bits >> 52) - 1075;
    /* 1233 / 4096 is log10(2). The guess is right, or one too small. */
    int exponent = (binary + 52 + 4096) * 1233 / 4096 - 1233;
    for (; scale(mantissa, binary, count - 1 - exponent, &scaled); exponent++) {
        if (scaled >= gvn_power_of_five(count) << count)
            continue;
        scaled *= gvn_power_of_five(17 - count) << (17 - count);
        result->digits[0] = (char)('0' + scaled / 10000000000000000);
        write_eight(result->digits + 1, scaled / 100000000 % 100000000);
        write_eight(result->digits + 9, scaled % 100000000);
        result->exponent = exponent;
        return;
    }
    round_any(value, count, result);
}
#else
#define round_decimal round_any
#endif

static char *copy(char *target, const char *source, int count) {
    memcpy(target, source, (size_t)count);
    return target + count;
}

char *gvn_number_write(char *target, double value, int digits) {
    if (isnan(value))
        return copy(target, "nan", 3);
    if (signbit(value))
        *target++ = '-';
    if (value == 0 || isinf(value))
        return value == 0 ? copy(target, "0", 1) : copy(target, "inf", 3);
    decimal number;
    round_decimal(fabs(value), digits, &number);
    bool scientific = number.exponent < -4 || number.exponent >= digits;
    int whole = scientific ? 1 : number.exponent + 1; /* Digits before the point. */
    while (digits > 1 && digits > whole && number.digits[digits - 1] == '0')
        digits--;
    if (whole <= 0)
        return copy(copy(target, "0.000", 2 - whole), number.digits, digits);
    target = copy(target, number.digits, whole);
    if (digits > whole)
        target = copy(copy(target, ".", 1), number.digits + whole, digits - whole);
    if (!scientific)
        return target;
    target = copy(target, number.exponent < 0 ? "e-0" : "e+0", 2 + (abs(number.exponent) < 10));
    return gvn_integer_write(target, abs(number.exponent));
}

char *gvn_integer_write(char *target, int64_t value) {
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    *target = '-';
    target += value < 0;
    char *end = target + 1;
    for (uint64_t power = 10; power <= rest; power *= 10)
        end++;
    for (char *at = end; at > target; rest /= 10)
        *--at = (char)('0' + rest % 10);
    return end;
}

char *gvn_decimals_write(char *target, double value, int decimals) {
    static const uint32_t tens[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000};
    double scaled = fabs(value) * tens[decimals] + 0.5;
    if (!(scaled < 10 * tens[decimals]))
        return gvn_number_write(target, value, 9);
    *target = '-';
    target += value < 0;
    write_eight(target + 1, (uint32_t)scaled * tens[GVN_MOST_DECIMALS - decimals]);
    target[0] = target[1];
    target[1] = '.';
    return target + 2 + decimals;
}
