/* What the host and the kernels agree on: how a field is cut, and how a tensor is laid out. */
#ifndef GRAVANE_KERNELS_MOMENTS_ARGUMENTS_H
#define GRAVANE_KERNELS_MOMENTS_ARGUMENTS_H

#include <stdint.h>

#ifdef GROUP_SIZE
#define GVN_MOMENT_FUNCTION FUNCTION
#else
#define GVN_MOMENT_FUNCTION static inline
#endif

/*
 * A field of three axes, cut into blocks. A block's samples are numbered with the last axis
 * fastest, and cut into pieces. Every block has as many pieces, so those of a small block may be
 * empty.
 */
typedef struct gvn_blocking {
    int64_t extents[3], block[3], grid[3], strides[3];
    int64_t variables, variable_stride;
    int64_t pieces, piece_samples;
} gvn_blocking;

/* The same pieces of consecutive blocks. They are numbered as units, with the block fastest. */
typedef struct gvn_batch {
    int64_t first_block, blocks, first_piece, pieces;
} gvn_batch;

typedef struct gvn_piece {
    int64_t start; /* The element of the field where its block starts. */
    int64_t origin[3], shape[3], block_samples;
    int64_t begin, end;
} gvn_piece;

GVN_MOMENT_FUNCTION gvn_piece gvn_piece_at(const gvn_blocking *blocking, int64_t block,
                                           int64_t number) {
    gvn_piece piece;
    piece.start = 0;
    piece.block_samples = 1;
    for (int axis = 2; axis >= 0; axis--) {
        piece.origin[axis] = block % blocking->grid[axis] * blocking->block[axis];
        block /= blocking->grid[axis];
        int64_t left = blocking->extents[axis] - piece.origin[axis];
        piece.shape[axis] = left < blocking->block[axis] ? left : blocking->block[axis];
        piece.start += piece.origin[axis] * blocking->strides[axis];
        piece.block_samples *= piece.shape[axis];
    }
    piece.begin = number * blocking->piece_samples;
    piece.end = piece.begin + blocking->piece_samples;
    piece.begin = piece.begin < piece.block_samples ? piece.begin : piece.block_samples;
    piece.end = piece.end < piece.block_samples ? piece.end : piece.block_samples;
    return piece;
}

GVN_MOMENT_FUNCTION gvn_piece gvn_unit_at(const gvn_blocking *blocking, gvn_batch batch,
                                          int64_t unit) {
    return gvn_piece_at(blocking, batch.first_block + unit % batch.blocks,
                        batch.first_piece + unit / batch.blocks);
}

/* The element of the field that holds the first variable of a sample. */
GVN_MOMENT_FUNCTION int64_t gvn_sample_at(const gvn_blocking *blocking, const gvn_piece *piece,
                                          int64_t sample) {
    int64_t line = sample / piece->shape[2];
    return piece->start + line / piece->shape[1] * blocking->strides[0] +
           line % piece->shape[1] * blocking->strides[1] +
           sample % piece->shape[2] * blocking->strides[2];
}

/* One variable over one piece. */
typedef struct gvn_survey {
    double origin; /* In the block's first sample. */
    double sum;    /* Of the differences from the origin. */
    double low, high;
    int64_t fault; /* From the first sample that is not finite to the piece's end; else 0. */
} gvn_survey;

/* A value x enters the sums as (x - origin - mean) scale, so that an offset costs no digits. */
typedef struct gvn_centre {
    double origin, mean, scale;
} gvn_centre;

/* The product of two variables. Variable d is the constant 1. */
typedef struct gvn_pair {
    int32_t first, second;
    /* For a row of the staircase: from `first_column` on, column c is entry `offset + c`. */
    int64_t first_column, offset;
} gvn_pair;

/* The ways to choose `count`, up to 4, of `choices`, with repetition. */
GVN_MOMENT_FUNCTION int64_t gvn_multisets(int64_t choices, int count) {
    int64_t ways = count > 0 ? choices : 1;
    ways = count > 1 ? ways * (choices + 1) / 2 : ways;
    ways = count > 2 ? ways * (choices + 2) / 3 : ways;
    return count > 3 ? ways * (choices + 3) / 4 : ways;
}

/* The place of rising indices in a packed tensor: its last place, less the entries after them. */
GVN_MOMENT_FUNCTION int64_t gvn_packed_place(int64_t variables, int order, const int *indices) {
    int64_t place = gvn_multisets(variables, order) - 1;
    for (int i = 0; i < order; i++)
        place -= gvn_multisets(variables - 1 - indices[i], order - i);
    return place;
}

/* The survey's kernel gives each group this many variables, and the packing's this many samples. */
#define GVN_SURVEYED_TOGETHER 8
#define GVN_PACKED_TOGETHER 64

/* A tile of the fused kernel has a row and a column for each lane of a team. */
typedef struct gvn_tile {
    int32_t row, column;
} gvn_tile;

typedef struct gvn_moment_arguments {
    gvn_blocking blocking;
    gvn_batch batch;
    int64_t rows, columns, entries, tensor_start, tiles; /* Of the staircase. */
    int64_t count;                                       /* What a step says. */
    int64_t output_strides[5];                           /* For the block, and each index. */
    int32_t order, cumulant;
    int32_t single_input, single_output, packed_output, unused;
} gvn_moment_arguments;

#endif
