#ifndef GRAVANE_TESTS_CASES_RUN_H
#define GRAVANE_TESTS_CASES_RUN_H

#include "bench/cases/cases.h"
#include "tests/support/support.h"

/* Runs every case of that size, and names each one that disagrees with the reference. */
void assert_cases_pass(gvn_context *context, case_size size);

#endif
