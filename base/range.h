/* A stretch of a job's units: pairs, rows or samples. */
#ifndef GRAVANE_BASE_RANGE_H
#define GRAVANE_BASE_RANGE_H

#include <stdint.h>

typedef struct gvn_range {
    int64_t begin, end;
} gvn_range;

#endif
