/* Reading and writing numbers, against the C library. */
#include "base/memory.h"
#include "base/number.h"
#include "bench/cases/random_graphs.h"
#include "src/io/number_text.h"
#include "tests/support/support.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void assert_reads_as_strtod(const char *text) {
    double found = NAN, expected = strtod(text, NULL);
    const char *end = text + strlen(text);
    if (gvn_number_read(text, end, '.', &found) != end || found != expected ||
        signbit(found) != signbit(expected))
        TEST_FAIL("%s gave %a, not %a", text, found, expected);
}

static void assert_writes_as_printf(double value, int digits) {
    char found[GVN_NUMBER_BYTES], expected[GVN_NUMBER_BYTES];
    *gvn_number_write(found, value, digits) = '\0';
    snprintf(expected, sizeof expected, "%.*g", digits, value);
    assert_string_equal(found, expected);
}

/* Mostly of ordinary size, where the fast routes are. */
static double random_double(uint64_t *state) {
    int range = random_bits(state) % 8 ? 80 : 1020;
    return ldexp(random_uniform(state) - 0.5, (int)(random_bits(state) % (2 * range)) - range);
}

static void reads_hard_cases(void **state) {
    (void)state;
    char texts[] = "0 -0 +2 .5 5. 1e-3 1E+3 007 0.000000000000000000000000000000000001 1e22 1e23 "
                   "9007199254740993 9007199254740992.5 4503599627370496.5 4503599627370497.5 "
                   "18446744073709551616 2.2250738585072011e-308 4.9e-324 2.4e-324 1e-400 1e400 "
                   "1.7976931348623157e308 0e99999999999999999999999 1e99999999999999999999999 "
                   "0.00000000000000000000000000 1e-99999999999999999999999";
    for (char *rest, *text = strtok_r(texts, " ", &rest); text; text = strtok_r(NULL, " ", &rest))
        assert_reads_as_strtod(text);
    char tie[1100];
    for (int last = 0; last <= 1; last++) {
        snprintf(tie, sizeof tie, "9007199254740993.%01000d", last);
        assert_reads_as_strtod(tie);
    }
}

static void reads_random_numbers(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int trial = 0; trial < 200000; trial++) {
        char text[400];
        int digits = (int)(random_bits(&seed) % 23);
        snprintf(text, sizeof text, trial % 2 ? "%.*e" : "%.*f", digits, random_double(&seed));
        assert_reads_as_strtod(text);
    }
}

static void finds_the_end_of_a_number(void **state) {
    (void)state;
    static const struct {
        const char *text;
        char mark;
        int length; /* 0 for no number. */
        double value;
    } cases[] = {{"1.5)", '.', 3, 1.5}, {"1,5;", ',', 3, 1.5}, {"1,5", '.', 1, 1},
                 {"2e", '.', 1, 2},     {"2e+x", '.', 1, 2},   {"1.5D2", '.', 5, 150},
                 {"0x10", '.', 1, 0},   {"", '.', 0, 0},       {"-.", '.', 0, 0},
                 {"nan", '.', 0, 0},    {"inf", '.', 0, 0},    {" 1", '.', 0, 0}};
    for (size_t index = 0; index < GVN_COUNT_OF(cases); index++) {
        const char *text = cases[index].text;
        double value = 0;
        const char *end = gvn_number_read(text, text + strlen(text), cases[index].mark, &value);
        assert_ptr_equal(end, cases[index].length ? text + cases[index].length : NULL);
        assert_true(value == cases[index].value);
    }
    const char *text = "12345";
    double value;
    assert_ptr_equal(gvn_number_read(text, text + 2, '.', &value), text + 2);
    assert_true(value == 12);
}

/* Any text: mostly digits, with signs, points, letters and gaps anywhere among them. */
static void reads_a_cell_as_any_number(void **state) {
    (void)state;
    static const char others[] = "....--,,,\n\t +/:;eEdD\x80\xAC\xAD\xFF";
    uint64_t seed = 1;
    int fractions = 0;
    for (int trial = 0; trial < 500000; trial++) {
        char room[20], *end = room + sizeof room, *text = room + random_bits(&seed) % 6;
        for (char *at = room; at < end; at++)
            *at = (char)(random_bits(&seed) % 3 ? '0' + (int)(random_bits(&seed) % 10)
                                                : others[random_bits(&seed) % strlen(others)]);
        double found = 0, expected = 0;
        if (gvn_cell_read(text, end, &found) != gvn_number_read(text, end, '.', &expected) ||
            found != expected || signbit(found) != signbit(expected))
            TEST_FAIL("%.*s gave %a, not %a", (int)(end - text), text, found, expected);
        fractions += found != floor(found);
    }
    assert_true(fractions > 50000);
}

static bool read_integer(const char *text, int64_t *value) {
    return gvn_integer_read(text, text + strlen(text), value) != NULL;
}

static void reads_integers_that_fit(void **state) {
    (void)state;
    int64_t value;
    assert_true(read_integer("+000000000000000000000042", &value) && value == 42);
    assert_true(read_integer("9223372036854775807", &value) && value == INT64_MAX);
    assert_true(read_integer("-9223372036854775808", &value) && value == INT64_MIN);
    assert_false(read_integer("9223372036854775808", &value));
    assert_false(read_integer("18446744073709551617", &value));
    assert_false(read_integer("-", &value));
}

static void writes_as_printf_does(void **state) {
    (void)state;
    static const double special[] = {0,       -0.0,    0.5,          2.5,      0.125,
                                     DBL_MAX, DBL_MIN, DBL_TRUE_MIN, INFINITY, -INFINITY};
    for (int digits = 1; digits <= 17; digits++) {
        for (size_t index = 0; index < GVN_COUNT_OF(special); index++)
            assert_writes_as_printf(special[index], digits);
        for (int power = -30; power <= 30; power++) {
            assert_writes_as_printf(pow(10, power), digits);
            assert_writes_as_printf(nextafter(pow(10, power), 0), digits);
        }
        for (int power = -100; power <= 100; power++)
            assert_writes_as_printf(ldexp(1, power), digits);
    }
    uint64_t seed = 2;
    for (int trial = 0; trial < 200000; trial++)
        assert_writes_as_printf(random_double(&seed), trial % 2 ? 17 : 9);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_hard_cases),          cmocka_unit_test(reads_random_numbers),
        cmocka_unit_test(finds_the_end_of_a_number), cmocka_unit_test(reads_a_cell_as_any_number),
        cmocka_unit_test(reads_integers_that_fit),   cmocka_unit_test(writes_as_printf_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
