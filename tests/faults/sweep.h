/* Runs every scenario again and again, each time with another thing failing. */
#ifndef GRAVANE_TESTS_FAULTS_SWEEP_H
#define GRAVANE_TESTS_FAULTS_SWEEP_H

#include <stdbool.h>

/*
 * Fails every turn, or else only those with a call on their stack that no fault of that kind has
 * yet returned to. With little memory a job has hundreds of like pieces, so there the second rule
 * always holds, if only within the scenario. `includes` is the folder of the headers. Returns the
 * number of failed tests.
 */
int sweep_scenarios(bool every_turn, const char *includes);

#endif
