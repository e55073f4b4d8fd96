/* Random walks on the CPU. Many take each step together, so that their cache misses overlap. */
#include "base/memory.h"
#include "kernels/dialect/vector.h"
#include "kernels/embedding/ops.h"

#define ABREAST 512

/* The walks that are still going. */
typedef struct walkers {
    int count;
    int32_t places[ABREAST]; /* Among the samples. */
    int32_t vertices[ABREAST];
} walkers;

static void take_step(const gvn_sampler *sampler, int64_t first_sample, uint32_t step,
                      walkers *restrict going, int32_t *restrict positives) {
    const sampling_rule rule = sampler->rule;
    const int count = going->count;
    uint32_t choices[ABREAST], chances[ABREAST];
    int64_t arcs[ABREAST];
    for (int walk = 0; walk < count; walk++) {
        gvn_random bits = gvn_step_bits(rule, first_sample + going->places[walk], step);
        choices[walk] = bits.x;
        chances[walk] = bits.y;
    }
    for (int walk = 0; walk < count; walk++) {
        const int64_t *bounds = sampler->offsets + going->vertices[walk];
        arcs[walk] = gvn_choose_arc(rule, sampler->thresholds, bounds[0],
                                    (int32_t)(bounds[1] - bounds[0]), choices[walk]);
        __builtin_prefetch(sampler->targets + arcs[walk]);
    }
    int kept = 0;
    for (int walk = 0; walk < count; walk++) {
        const int32_t place = going->places[walk], vertex = sampler->targets[arcs[walk]];
        const bool goes_on = chances[walk] < rule.onward;
        __builtin_prefetch(sampler->offsets + (goes_on ? vertex : 0));
        positives[place] = vertex;
        going->places[kept] = place;
        going->vertices[kept] = vertex;
        kept += goes_on;
    }
    going->count = kept;
}

static void draw_abreast(const gvn_sampler *sampler, int64_t first_sample, int count,
                         int32_t *positives) {
    const int32_t vertex_count = sampler->rule.vertex_count;
    int32_t sources[ABREAST], source = (int32_t)(first_sample % vertex_count);
    walkers going = {0};
    for (int place = 0; place < count; place++) {
        positives[place] = sources[place] = going.vertices[going.count] = source;
        going.places[going.count] = place;
        going.count += sampler->offsets[source + 1] > sampler->offsets[source];
        source = source + 1 < vertex_count ? source + 1 : 0;
    }
    for (uint32_t step = 0; going.count > 0; step++)
        take_step(sampler, first_sample, step, &going, positives);
    for (int place = 0; place < count; place++)
        positives[place] = positives[place] == sources[place] ? NO_POSITIVE : positives[place];
}

static void draw(const gvn_sampler *sampler, gvn_range samples, int32_t *positives) {
    for (int64_t first = samples.begin; first < samples.end; first += ABREAST)
        draw_abreast(sampler, first, (int)GVN_MIN(ABREAST, samples.end - first),
                     positives + (first - samples.begin));
}

const gvn_walk_ops GVN_VARIANT_OF(gvn_walks_cpu) = {draw};
