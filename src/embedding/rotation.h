/*
 * One rotation's parts and positive samples, which the host draws.
 *
 * Row r of the parts holds the vertices from r K to r K + K - 1, one in each of the K parts, turned
 * by a shift that is drawn anew for each rotation. A part is thus a fair sample of the vertices, so
 * that it can supply negatives, and all pairs of parts have about as many edges.
 */
#ifndef GRAVANE_SRC_EMBEDDING_ROTATION_H
#define GRAVANE_SRC_EMBEDDING_ROTATION_H

#include "base/memory.h"
#include "src/embedding/training.h"

/* Each end is its part times the rows of a part, plus its row. */
typedef struct gvn_sample {
    uint32_t source, positive;
} gvn_sample;

typedef struct gvn_rotation {
    const gvn_training *training;
    int32_t part_count, part_rows;
    int64_t sheet_size;

    uint32_t number;
    gvn_range samples;
    int32_t *shifts;
    /*
     * A thread draws a sheet of samples at a time, and sorts it in the order of the pairs: (0, 0),
     * (1, 0), (1, 1), (2, 0)..., with the sources of the later part first.
     */
    gvn_sample *sheets;
    gvn_range *unread; /* Of each sheet. */
    bool failed;       /* Memory ran out. */
} gvn_rotation;

/* Given the first three fields, makes room for rotations of up to this many samples. */
bool gvn_rotation_allocate(gvn_rotation *rotation, int64_t most_samples, gvn_arena *arena);

/* Given `number` and `samples`, fills the rest. It has the form of a thread's function. */
void *gvn_rotation_draw(void *rotation);

/* The vertex in a row of a part. In the last row it may be past the last vertex. */
static inline int64_t gvn_vertex_in(const gvn_rotation *rotation, int32_t part, int32_t row) {
    const int32_t turned = part - rotation->shifts[row];
    return (int64_t)row * rotation->part_count + turned + (turned < 0 ? rotation->part_count : 0);
}

/* The samples from one part to another, which are asked for in the order of the pairs. */
typedef struct gvn_sample_reader {
    int32_t source_part, other_part;
    int64_t sheet; /* Starts at 0. */
} gvn_sample_reader;

/*
 * Moves the next of them to a pool, and returns how many batches they make, which is 0 at the end.
 * `first_batch` is a number for the negatives that no other batch of the level has.
 */
int32_t gvn_rotation_fill(gvn_rotation *rotation, gvn_sample_reader *reader, int64_t first_batch,
                          int32_t *pool, int32_t most_batches);

#endif
