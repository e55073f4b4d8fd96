/*
 * The heart of a large product on the CPU, in either type: a tile of the result is summed in
 * registers, from a few rows of one factor and a panel of the other. A panel has GVN_PANEL_VECTORS
 * vectors for each step of the depth.
 */
#ifndef GRAVANE_KERNELS_LINALG_CPU_TILE_H
#define GRAVANE_KERNELS_LINALG_CPU_TILE_H

#include "kernels/dialect/vector.h"

#include <stddef.h>

enum {
    GVN_TILE_ROWS = GVN_DOUBLE_LANES,
    GVN_PANEL_VECTORS = 3,
    GVN_PANEL_BYTES = GVN_PANEL_VECTORS * sizeof(gvn_floats),
    GVN_LINE_BYTES = 64,
};

typedef struct gvn_tile_factors {
    bool single;
    int vectors; /* Those of the panel that are used. */
    const char *rows;
    ptrdiff_t down, along; /* In bytes: to the next row, and to the next step of the depth. */
    const char *panel;
} gvn_tile_factors;

/* Only one of these is used. With casts in its place, compilers keep two copies of each sum. */
typedef struct gvn_tile_sums {
    gvn_floats floats[GVN_TILE_ROWS][GVN_PANEL_VECTORS];
    gvn_doubles doubles[GVN_TILE_ROWS][GVN_PANEL_VECTORS];
} gvn_tile_sums;

/*
 * Adds one of GVN_TILE_ROWS parts of the depth. Between parts the caller can prefetch for one row:
 * a whole tile's lines at once would hold up the loads.
 */
GVN_INLINE void gvn_tile_add_part(gvn_tile_sums *sums, gvn_tile_factors from, int64_t depth,
                                  int part) {
    const int64_t length = (depth + GVN_TILE_ROWS - 1) / GVN_TILE_ROWS;
    const int64_t end = (part + 1) * length < depth ? (part + 1) * length : depth;
#if GVN_LANES == 8 /* A step is then short beside the loop's own instructions. */
#pragma GCC unroll 4
#endif
    for (int64_t step = part * length; step < end; step++) {
        const void *vectors = from.panel + step * GVN_PANEL_BYTES;
        GVN_UNROLL
        for (int i = 0; i < GVN_TILE_ROWS; i++) {
            const void *factor = from.rows + i * from.down + step * from.along;
            GVN_UNROLL
            for (int j = 0; j < from.vectors; j++)
                if (from.single)
                    sums->floats[i][j] += *(const float *)factor * ((const gvn_floats *)vectors)[j];
                else
                    sums->doubles[i][j] +=
                        *(const double *)factor * ((const gvn_doubles *)vectors)[j];
        }
    }
}

GVN_INLINE void gvn_prefetch_bytes(const void *start, int64_t bytes) {
    for (int64_t at = 0; at < bytes; at += GVN_LINE_BYTES)
        __builtin_prefetch((const char *)start + at, 0, 2);
}

#endif
