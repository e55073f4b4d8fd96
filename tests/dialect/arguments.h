/* What the dialect's test kernels share with their suite. */
#ifndef GRAVANE_TESTS_DIALECT_ARGUMENTS_H
#define GRAVANE_TESTS_DIALECT_ARGUMENTS_H

#include <stdint.h>

typedef struct probe_arguments {
    int64_t wide;
    int32_t count;
    float scale;
} probe_arguments;

/* Each lane of the kernel `operations` writes one word for each of these. */
enum {
    GROUP_LANE,
    TEAM_LANE,
    TEAM_INDEX,
    GROUP_INDEX,
    GROUP_COUNT,
    WIDE_ARGUMENT,
    SHUFFLE_UINT,
    SHUFFLE_INT,
    SHUFFLE_FLOAT,
    XOR_UINT,
    XOR_INT,
    XOR_FLOAT,
    BALLOT_LOW,
    BALLOT_HIGH,
    SUM_INT,
    MAX_INT,
    SCAN_INT,
    SUM_FLOAT,
    MAX_FLOAT,
    SCAN_FLOAT,
    GROUP_SUM,
    TEAM_NEIGHBOUR,
    GROUP_NEIGHBOUR,
    GLOBAL_NEIGHBOUR,
    POPCOUNT32,
    POPCOUNT64,
    ZEROS32,
    ZEROS64,
    SMALLER,
    LARGER,
    EXP,
    EXP2,
    FAST_EXP2,
    LOG,
    LOG2,
    POW,
    SQRT,
    RSQRT,
    FMA,
    CLAMPED,
    RESULT_COUNT,
};

/* The words that the kernel `atomics` updates. */
enum {
    ATOMIC_SUM,
    ATOMIC_MIN,
    ATOMIC_MAX,
    ATOMIC_OR,
    ATOMIC_FLAG,
    ATOMIC_WINNERS,
    ATOMIC_LOCAL_SUM,
    ATOMIC_COUNT,
};

#define SYSTEM_SIZE 70

#endif
