/* What the roofline's kernels and the host share. */
#ifndef GRAVANE_KERNELS_ROOFLINE_ARGUMENTS_H
#define GRAVANE_KERNELS_ROOFLINE_ARGUMENTS_H

#include <stdint.h>

/* A lane's multiply-adds in one round, none of which waits for another. */
#define GVN_ROOFLINE_CHAINS 16

/* A sweep goes through so many parts of the array at once; one would leave prefetchers idle. */
#define GVN_ROOFLINE_STREAMS 4

/* Each step is x = x factor + 1. The factor is an argument so that no compiler can fold it. */
typedef struct gvn_roofline_arguments {
    int64_t count; /* Rounds, or the floats to sweep. */
    float factor;  /* A sweep with 0 does not read. */
    int32_t unused;
} gvn_roofline_arguments;

#endif
