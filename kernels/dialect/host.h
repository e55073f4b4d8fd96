/* Lets a header of dialect functions compile on the host too. In a kernel it does nothing. */
#ifndef FUNCTION
#include <stdbool.h>
#include <stdint.h>

#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL
#define UNROLL _Pragma("GCC unroll 16")
#endif
