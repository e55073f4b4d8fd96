/* Lets a header of dialect functions compile on the host too. In a kernel it does nothing. */
#ifndef FUNCTION
#include <stdbool.h>
#include <stdint.h>

#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL
#define multiply_high(a, b) ((uint64_t)((unsigned __int128)(a) * (b) >> 64))
#define float_to_bits(value)                                                                       \
    (((union {                                                                                     \
         float real;                                                                               \
         uint32_t bits;                                                                            \
     }){(float)(value)})                                                                           \
         .bits)
#define UNROLL _Pragma("GCC unroll 16")
#endif
