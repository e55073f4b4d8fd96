/* The training of one level, whose rows are on the host before and after. */
#ifndef GRAVANE_SRC_EMBEDDING_TRAINING_H
#define GRAVANE_SRC_EMBEDDING_TRAINING_H

#include "kernels/embedding/ops.h"
#include "src/context/context.h"

typedef struct gvn_training {
    const gvn_operation *operation;
    gvn_sampler sampler;
    gvn_trainer trainer; /* With no rows yet. Its rule has all the level's batches left. */
    float *rows;
    double progress_begin, progress_end;
} gvn_training;

static inline size_t gvn_row_bytes(const gvn_training *training) {
    return (size_t)training->trainer.dimension * sizeof(float);
}

/* Whether the rows and the graph fit on the device at once. */
bool gvn_fits_whole(const gvn_training *training);
gvn_status gvn_train_whole(const gvn_training *training, gvn_error *error);

/* Keeps the graph on the host, and three of `*part_count` parts of the rows on the device. */
gvn_status gvn_train_in_parts(const gvn_training *training, int *part_count, gvn_error *error);

#endif
