/* Fills a pool from a graph on the device: a lane for each sample. */
#include "kernels/common/no_barriers.cl"
#include "kernels/embedding/batch.h"

KERNEL(draw)
(INPUT(int64_t, offsets), INPUT(int32_t, targets), INPUT(uint32_t, thresholds),
 OUTPUT(int32_t, pool), ARGUMENTS(draw_arguments)) {
    BEGIN_KERNEL;
    BIND(offsets);
    BIND(targets);
    BIND(thresholds);
    BIND(pool);
    const sampling_rule rule = arguments.rule;
    const int64_t place = group_index() * GROUP_SIZE + group_lane();
    if (place >= (int64_t)arguments.batch_count * BATCH)
        return;
    const int64_t sample = arguments.first_batch * BATCH + place;
    const int32_t source = (int32_t)(sample % rule.vertex_count);
    int32_t vertex = source;
    bool goes_on = offsets[source + 1] > offsets[source];
    for (uint32_t steps = 0; goes_on; steps++) {
        const gvn_random bits = gvn_step_bits(rule, sample, steps);
        const int64_t first = offsets[vertex];
        const int32_t degree = (int32_t)(offsets[vertex + 1] - first);
        vertex = targets[gvn_choose_arc(rule, thresholds, first, degree, bits.x)];
        goes_on = bits.y < rule.onward;
    }
    GLOBAL int32_t *batch = pool + place / BATCH * (FIRST_NEGATIVE + arguments.negatives);
    const int i = (int)(place % BATCH);
    batch[i] = source;
    batch[BATCH + i] = vertex == source || i >= rule.vertex_count ? NO_POSITIVE : vertex;
    for (int j = i; j < arguments.negatives; j += BATCH)
        batch[FIRST_NEGATIVE + j] = gvn_draw_negative(rule, sample / BATCH, j, rule.vertex_count);
}
