/* What the files of the CPU's build share. */
#ifndef GRAVANE_KERNELS_MOMENTS_CPU_H
#define GRAVANE_KERNELS_MOMENTS_CPU_H

#include "kernels/dialect/vector.h"
#include "kernels/moments/ops.h"

#define gvn_gather_samples GVN_VARIANT_OF(gvn_gather_samples)
#define gvn_survey_on_cpu GVN_VARIANT_OF(gvn_survey_on_cpu)
#define gvn_pack_on_cpu GVN_VARIANT_OF(gvn_pack_on_cpu)
#define gvn_khatri_rao_on_cpu GVN_VARIANT_OF(gvn_khatri_rao_on_cpu)
#define gvn_chunk_measure GVN_VARIANT_OF(gvn_chunk_measure)
#define gvn_chunk_place GVN_VARIANT_OF(gvn_chunk_place)
#define gvn_chunk_sum GVN_VARIANT_OF(gvn_chunk_sum)
#define gvn_covariance_bytes GVN_VARIANT_OF(gvn_covariance_bytes)
#define gvn_covariance_sum GVN_VARIANT_OF(gvn_covariance_sum)

/* Fewer operations than this are not worth waking a thread. */
#define GVN_WORK_FOR_THREADS 2e4

/* Centred samples of a piece, from `begin`, into a row of `pitch` numbers for each variable. */
void gvn_gather_samples(const gvn_moment_plan *plan, const gvn_piece *piece,
                        const gvn_centre *centres, int64_t begin, int64_t count, double *rows,
                        int64_t pitch);

gvn_status gvn_survey_on_cpu(const gvn_moment_plan *plan, gvn_batch batch, gvn_survey *surveys,
                             gvn_error *error);
gvn_status gvn_pack_on_cpu(const gvn_moment_plan *plan, gvn_batch batch, const gvn_memory *packed,
                           gvn_error *error);
gvn_status gvn_khatri_rao_on_cpu(gvn_device *device, const gvn_khatri_rao_step *step,
                                 gvn_error *error);

/* One thread's scratch for a few hundred samples, whose pair products never leave the cache. */
typedef struct gvn_chunk {
    const gvn_staircase *stairs;
    int64_t capacity, pitch; /* In samples. */
    int64_t panel_columns;
    size_t bytes;    /* A multiple of GVN_ALIGNMENT. */
    double *samples; /* A row for each variable, for the caller to fill, and one of ones. */
    gvn_doubles *rows, *panel;
} gvn_chunk;

/* Sizes chunks for the caches, so that equal ones make up `samples`. */
gvn_chunk gvn_chunk_measure(const gvn_capabilities *host, const gvn_staircase *stairs,
                            int64_t samples);
void gvn_chunk_place(gvn_chunk *chunk, void *memory);

/* Threads that share a unit each take every `count`-th row of tiles. */
typedef struct gvn_share {
    int index, count;
} gvn_share;

/* Sets the share's entries of `sums` to their sums over `samples`, or adds those. */
void gvn_chunk_sum(const gvn_chunk *chunk, int64_t samples, gvn_share share, bool add,
                   double *sums);

/* Sets a share of a piece's sums of order 2, where each sample's variables lie side by side. */
void gvn_covariance_sum(const gvn_moment_plan *plan, const gvn_piece *piece,
                        const gvn_centre *centres, gvn_share share, void *scratch, double *sums);
/* One thread's scratch for that: a multiple of GVN_ALIGNMENT. */
size_t gvn_covariance_bytes(const gvn_blocking *blocking);

#endif
