/* Of two mirrored elements, a job has filled the one whose row it took first. */
#include "base/array.h"
#include "base/error.h"
#include "src/graph_kernel/request.h"

/* Elements on a side of the squares that are mirrored at once. */
#define MIRROR_BLOCK 64

/* `value` is the pair's normalised K. */
static void mirror_slopes(const gvn_array *gradient, const gvn_gram_side *norms, int64_t row,
                          int64_t column, double value) {
    const int64_t count = gradient->shape[2], *strides = gradient->strides;
    for (int64_t index = 0; index < count; index++) {
        int64_t filled = row * strides[0] + column * strides[1] + index * strides[2];
        double slope = gvn_array_at(gradient, filled);
        if (norms) {
            slope = slope * norms->factors[row] * norms->factors[column] -
                    value * (norms->norm_slopes[row * count + index] +
                             norms->norm_slopes[column * count + index]);
            gvn_array_set(gradient, filled, slope);
        }
        gvn_array_set(gradient, column * strides[0] + row * strides[1] + index * strides[2], slope);
    }
}

static void mirror_block(const gvn_gram_outputs *outputs, const int64_t *ranks,
                         const gvn_gram_side *norms, int64_t top, int64_t left) {
    const gvn_array matrix = outputs->values;
    for (int64_t row = top; row < GVN_MIN(top + MIRROR_BLOCK, matrix.shape[0]); row++)
        for (int64_t column = left; column < GVN_MIN(left + MIRROR_BLOCK, row); column++) {
            int64_t below = row * matrix.strides[0] + column * matrix.strides[1];
            int64_t above = column * matrix.strides[0] + row * matrix.strides[1];
            bool lower = ranks[row] < ranks[column];
            double value = gvn_array_at(&matrix, lower ? below : above);
            if (norms)
                value = gvn_tidy_similarity(value * norms->factors[row] * norms->factors[column]);
            gvn_array_set(&matrix, below, value);
            gvn_array_set(&matrix, above, value);
            if (outputs->gradient.type != GVN_NONE)
                mirror_slopes(&outputs->gradient, norms, lower ? row : column, lower ? column : row,
                              value);
        }
}

gvn_status gvn_mirror_outputs(gvn_gram_request *request, const gvn_gram_outputs *outputs,
                              const gvn_gram_side *norms, gvn_error *error) {
    const int64_t count = outputs->values.shape[0];
    int64_t *ranks;
    if (!GVN_NEW(&request->arena, ranks, count))
        return GVN_OUT_OF_MEMORY(error);
    for (int64_t index = 0; index < count; index++)
        ranks[request->walks[0].order[index]->position] = index;
#pragma omp parallel for num_threads(request->threads) schedule(dynamic)
    for (int64_t top = (count - 1) / MIRROR_BLOCK * MIRROR_BLOCK; top >= 0; top -= MIRROR_BLOCK)
        for (int64_t left = 0; left <= top; left += MIRROR_BLOCK)
            mirror_block(outputs, ranks, norms, top, left);
    return GVN_OK;
}
