#include "kernels/common/arithmetic.h"

#include <float.h>
#include <math.h>

#define LOG2E ((float)M_LOG2E)
#define ZEROS gvn_splat(0)
#define ONES gvn_splat(1)

GVN_INLINE gvn_floats absolute(gvn_floats x) {
    return (gvn_floats)((gvn_integers)x & INT32_MAX);
}

GVN_INLINE gvn_floats with_sign(gvn_floats size, gvn_floats sign) {
    return (gvn_floats)((gvn_integers)size | ((gvn_integers)sign & INT32_MIN));
}

/* 2^x, reaching 0 and infinity. */
GVN_INLINE gvn_floats whole_exp2(gvn_floats x) {
#if GVN_LANES == 16
    const gvn_floats power = gvn_exp2(gvn_min(gvn_splat(128), x));
#else
    /* Here gvn_exp2 stops at 2^127. */
    const gvn_floats two = gvn_select(x > 127, gvn_splat(2), ZEROS);
    const gvn_floats power = gvn_exp2(x - two) * gvn_max(two + two, ONES);
#endif
    return gvn_select(x < -126, ZEROS, power);
}

/* The logarithm of any float. */
GVN_INLINE gvn_floats whole_log(gvn_floats x) {
    gvn_integers tiny = x < FLT_MIN;
    gvn_floats ordinary = gvn_log(gvn_select(tiny, x * 0x1p24F, x)) -
                          gvn_select(tiny, gvn_splat((float)(24 * M_LN2)), ZEROS);
    gvn_floats special =
        gvn_select(x == 0, gvn_splat(-INFINITY), gvn_select(x < 0, gvn_splat(NAN), x));
    return gvn_select((x > 0) & (x <= FLT_MAX), ordinary, special);
}

GVN_INLINE gvn_floats log_of_one_plus(gvn_floats x) {
    x = gvn_min(gvn_splat(1e38F), x);
    gvn_floats sum = 1.0F + x;
    return gvn_log(sum) + (x - (sum - 1.0F)) / sum;
}

GVN_INLINE gvn_floats sigmoid(gvn_floats x) {
    return 1.0F / (1.0F + whole_exp2(x * -LOG2E));
}

/* Near 0 the quotient would lose its digits, so Taylor's series takes over. */
GVN_INLINE gvn_floats hyperbolic_tangent(gvn_floats x) {
    gvn_floats size = absolute(x), square = x * x;
    gvn_floats decay = whole_exp2(size * (-2 * LOG2E));
    gvn_floats series =
        ((62.0F / 2835 * square - 17.0F / 315) * square + 2.0F / 15) * square - 1.0F / 3;
    return with_sign(
        gvn_select(size < 0.3F, size + size * square * series, (1.0F - decay) / (1.0F + decay)), x);
}

/* Abramowitz and Stegun's 7.1.26, whose absolute error is 1.5e-7. */
GVN_INLINE gvn_floats error_function(gvn_floats x) {
    gvn_floats t = 1.0F / (1.0F + 0.3275911F * absolute(x));
    gvn_floats series = (1.061405429F * t - 1.453152027F) * t + 1.421413741F;
    series = ((series * t - 0.284496736F) * t + 0.254829592F) * t;
    return with_sign(absolute(1.0F - series * whole_exp2(x * x * -LOG2E)), x);
}

GVN_INLINE gvn_floats power(gvn_floats base, gvn_floats exponent) {
    /* Every float from 2^24 up is even. */
    gvn_floats capped = gvn_min(absolute(exponent), gvn_splat(0x1p24F));
    gvn_integers whole = __builtin_convertvector(capped, gvn_integers);
    gvn_floats size = whole_exp2(whole_log(absolute(base)) * (exponent * LOG2E));
    gvn_floats result = gvn_select((whole & 1) != 0, with_sign(size, base), size);
    result = gvn_select(gvn_to_floats(whole) == capped, result,
                        gvn_select(base < 0, gvn_splat(NAN), size));
    return gvn_select((exponent == 0) | (base == 1), ONES, result);
}

#define FOR_STRIP(value)                                                                           \
    _Pragma("GCC unroll 4") for (int index = 0; index < count; index++) {                          \
        const gvn_floats x = a[index], y __attribute__((unused)) = b[index];                       \
        results[index] = (value);                                                                  \
    }                                                                                              \
    break

/* `exponent` is NaN unless it is the same everywhere. The commonest need no logarithm. */
static void raise(const gvn_floats *a, const gvn_floats *b, float exponent, bool finite, int count,
                  gvn_floats *results) {
    switch (exponent == 1 ? 1 : exponent == 2 ? 2 : exponent == 3 ? 3 : finite ? -1 : 0) {
    case 1:
        FOR_STRIP(x);
    case 2:
        FOR_STRIP(x * x);
    case 3:
        FOR_STRIP(x * x * x);
    case 0:
        FOR_STRIP(power(x, y));
    default:
        FOR_STRIP(gvn_select((x == 0) & (y < 0), ZEROS, power(x, y)));
    }
}

static void calculate_unary(gvn_opcode code, const gvn_floats *a, int count, gvn_floats *results) {
    const gvn_floats *b = a;
    switch (code) {
    case GVN_ABSOLUTE:
        FOR_STRIP(absolute(x));
    case GVN_SIGN:
        FOR_STRIP(gvn_select(absolute(x) > 0, with_sign(ONES, x), ZEROS));
    case GVN_EXP:
        FOR_STRIP(whole_exp2(x * LOG2E));
    case GVN_LOG:
        FOR_STRIP(whole_log(x));
    case GVN_LOG1P:
        FOR_STRIP(log_of_one_plus(x));
    case GVN_ROOT:
        FOR_STRIP(gvn_root(x));
    case GVN_INVERSE_ROOT:
        FOR_STRIP(gvn_select(x == 0, ZEROS, 1.0F / gvn_root(x)));
    case GVN_TANH:
        FOR_STRIP(hyperbolic_tangent(x));
    case GVN_SIGMOID:
        FOR_STRIP(sigmoid(x));
    case GVN_SOFTPLUS:
        FOR_STRIP(gvn_max(ZEROS, x) + log_of_one_plus(whole_exp2(absolute(x) * -LOG2E)));
    default:
        FOR_STRIP(error_function(x));
    }
}

static void calculate_binary(gvn_opcode code, const gvn_floats *a, const gvn_floats *b, int count,
                             gvn_floats *results) {
    const float rate = b[0][0] * -LOG2E;
    switch (code) {
    case GVN_ADD:
        FOR_STRIP(x + y);
    case GVN_SUBTRACT:
        FOR_STRIP(x - y);
    case GVN_MULTIPLY:
        FOR_STRIP(x * y);
    case GVN_DIVIDE:
        FOR_STRIP(x / y);
    case GVN_SCALE:
        FOR_STRIP(gvn_select(x == 0, ZEROS, x * y));
    case GVN_DECAY:
        FOR_STRIP(whole_exp2(x * rate));
    case GVN_MINIMUM:
        FOR_STRIP(gvn_select(gvn_is_nan(x), x, gvn_min(x, y)));
    case GVN_MAXIMUM:
        FOR_STRIP(gvn_select(gvn_is_nan(x), x, gvn_max(x, y)));
    case GVN_GATE:
        FOR_STRIP(gvn_select(x <= 0, ZEROS, y));
    case GVN_SLOPE:
        FOR_STRIP(gvn_select(x > 0, ONES, y));
    default:
        FOR_STRIP(gvn_select((x == y) | (gvn_is_nan(x) & gvn_is_nan(y)), ONES, ZEROS));
    }
}

void gvn_calculate(const gvn_expression *expression, const gvn_instruction *instruction,
                   const gvn_floats *a, const gvn_floats *b, int count, gvn_floats *results) {
    const gvn_opcode code = instruction->code;
    if (instruction->b < 0)
        calculate_unary(code, a, count, results);
    else if (code == GVN_POWER || code == GVN_FINITE_POWER)
        raise(a, b, expression->instructions[instruction->b].uniform ? b[0][0] : NAN,
              code == GVN_FINITE_POWER, count, results);
    else
        calculate_binary(code, a, b, count, results);
}
