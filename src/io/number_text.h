/* Numbers as text, quickly and whatever the locale. */
#ifndef GRAVANE_SRC_IO_NUMBER_TEXT_H
#define GRAVANE_SRC_IO_NUMBER_TEXT_H

#include <stdint.h>

/* The room that a number needs. */
#define GVN_NUMBER_BYTES 48

/* Writes what "%.*g" does in the C locale, for 1 to 17 digits. Returns the end, with no NUL. */
char *gvn_number_write(char *target, double value, int digits);

/* Likewise for a whole number. */
char *gvn_integer_write(char *target, int64_t value);

#define GVN_MOST_DECIMALS 7

/* Likewise with so many decimals, from 1, and faster. From 10 up it gives 9 digits in all. */
char *gvn_decimals_write(char *target, double value, int decimals);

#endif
