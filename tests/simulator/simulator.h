/*
 * A back end that compiles kernels as plain C and runs each lane as a coroutine. A launch fails on
 * a divergent collective, a race, a misaligned 16-byte access or too much local memory.
 */
#ifndef GRAVANE_TESTS_SIMULATOR_SIMULATOR_H
#define GRAVANE_TESTS_SIMULATOR_SIMULATOR_H

#include "backends/backend.h"

/* A device's index is its team width: 8, 16, 32 or 64. */
extern const gvn_backend simulator_backend;

/* The race check borrows the compiler's hooks for sanitizers, so it gives way to those. */
bool simulator_checks_races(void);

#endif
