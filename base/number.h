/* The one reader of numbers in text. It ignores the locale, and never reads at or past `end`. */
#ifndef GRAVANE_BASE_NUMBER_H
#define GRAVANE_BASE_NUMBER_H

#include <stdint.h>

/*
 * Reads a decimal number such as -1.5e-3, +2, .5 or Fortran's 1D3, correctly rounded. Returns its
 * end, or NULL if none starts at `begin`. "nan" and "inf" are no numbers, but one that is too large
 * for a double gives infinity.
 */
const char *gvn_number_read(const char *begin, const char *end, char decimal_mark, double *value);

/* Likewise for digits with an optional sign; NULL also if they do not fit. */
const char *gvn_integer_read(const char *begin, const char *end, int64_t *value);

#endif
