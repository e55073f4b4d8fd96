/* For tables of wrong calls. Each suite has a context on the CPU, and an error for all its calls.
 */
#ifndef GRAVANE_TESTS_REFUSALS_REFUSALS_H
#define GRAVANE_TESTS_REFUSALS_REFUSALS_H

#include "tests/support/support.h"

static gvn_error error;

#define REFUSED(call, words) ASSERT_FAILS(call, GVN_ERROR_ARGUMENT, words)
#define BAD_INPUT(call, words) ASSERT_FAILS(call, GVN_ERROR_INPUT, words)

/* Makes a call while one field has another value. */
#define WITH(field, value, check)                                                                  \
    {                                                                                              \
        const __typeof__(field) before = (field);                                                  \
        (field) = (value);                                                                         \
        check;                                                                                     \
        (field) = before;                                                                          \
    }

/* Row-major arrays that last as long as their block. */
#define ARRAY(element, kind, axes, rows, columns, ...)                                             \
    (&(gvn_array){kind,                                                                            \
                  axes,                                                                            \
                  {rows, columns},                                                                 \
                  {columns, 1},                                                                    \
                  .data = (element[(rows) * (columns) + 1]){__VA_ARGS__}})
#define REALS(rows, columns, ...) ARRAY(double, GVN_FLOAT64, 2, rows, columns, __VA_ARGS__)
#define FLOATS(rows, columns, ...) ARRAY(float, GVN_FLOAT32, 2, rows, columns, __VA_ARGS__)
#define INTEGERS(rows, columns, ...) ARRAY(int32_t, GVN_INT32, 2, rows, columns, __VA_ARGS__)
#define REAL_VECTOR(length, ...) ARRAY(double, GVN_FLOAT64, 1, length, 1, __VA_ARGS__)
#define INTEGER_VECTOR(length, ...) ARRAY(int32_t, GVN_INT32, 1, length, 1, __VA_ARGS__)

static inline int open_the_cpu(void **state) {
    *state = test_open("cpu", NULL);
    return 0;
}

static inline int close_the_cpu(void **state) {
    gvn_context_close(*state);
    return 0;
}

#define RUN_ON_THE_CPU(tests) cmocka_run_group_tests(tests, open_the_cpu, close_the_cpu)

#endif
