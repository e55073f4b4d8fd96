/* What the detector's files share. */
#ifndef GRAVANE_SRC_MOMENTS_DETECTOR_H
#define GRAVANE_SRC_MOMENTS_DETECTOR_H

#include "base/memory.h"

#include <gravane/moments.h>

/* What a step leaves for the next. */
typedef struct gvn_history {
    double *divisors;  /* Each variable was divided by this, even a flat one. */
    double *cumulants; /* A packed tensor for each block. */
} gvn_history;

struct gvn_detector {
    gvn_detector_options options; /* With floors of its own. */
    int axes;
    int64_t steps;

    /* These follow from the field's shape, which holds once a step has succeeded. */
    int64_t extents[GVN_SPACE_AXES], entries;
    gvn_history last, next; /* They change places when a step succeeds. */
    gvn_scores scores;
    gvn_block_scores *blocks;
    double *metric;
    gvn_scaling *scalings;
    gvn_arena arena;
};

/* Makes room for a field with these extents along the axes of space. */
gvn_status gvn_detector_shape(gvn_detector *detector, const int64_t *extents, int64_t variables,
                              gvn_error *error);

/* The Hellinger distance between two feature metrics, and the variables that add most to it. */
gvn_score gvn_score_between(const double *p, const double *q, int64_t variables);

#define GVN_NO_SCORE ((gvn_score){0, {-1, -1, -1}})

/* Sets the spatial scores and the flags from the metrics. `mean` is scratch for one metric. */
void gvn_score_in_space(gvn_detector *detector, double *mean);

#endif
