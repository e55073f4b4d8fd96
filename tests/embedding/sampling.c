/* What the host prepares: random bits, walks, levels, the schedule and rotations. */
#include "base/graph.h"
#include "src/embedding/levels.h"
#include "src/embedding/rotation.h"
#include "src/embedding/settings.h"
#include "tests/embedding/graphs.h"

#if __has_include(<Random123/philox.h>)
#include <Random123/philox.h>
#endif

static void philox_is_that_of_random123(void **state) {
#if __has_include(<Random123/philox.h>)
    gvn_random bits = {0}, more = {0};
    for (int trial = 0; trial < 1000; trial++) {
        const philox4x32_ctr_t expected =
            philox4x32(((philox4x32_ctr_t){{bits.x, bits.y, bits.z, bits.w}}),
                       ((philox4x32_key_t){{more.x, more.y}}));
        const gvn_random found = gvn_philox((uint64_t)more.y << 32 | more.x,
                                            (uint64_t)bits.y << 32 | bits.x, bits.z, bits.w);
        assert_memory_equal(&found, expected.v, sizeof found);
        more = bits;
        bits = found;
    }
#else
    skip();
#endif
}

static gvn_level level_of(const gvn_graph *graph) {
    return (gvn_level){.vertex_count = graph->rows.vertex_count,
                       .offsets = graph->rows.offsets,
                       .targets = graph->rows.neighbours,
                       .weights = graph->rows.weights};
}

static gvn_sampler sampler_of(gvn_level *level, double walk) {
    gvn_sampler sampler = {
        .rule = {5, 0, (uint32_t)(walk * 0x1p32), level->vertex_count, level->weights != NULL},
        .offsets = level->offsets,
        .targets = level->targets};
    assert_true(!level->weights || gvn_make_thresholds(level, 2, &sampler.thresholds));
    return sampler;
}

enum {
    FEW = 9
};

/* The chance that a walk from `source` ends at each vertex. */
static void define_walk(const gvn_level *level, int source, double walk, double ends[FEW]) {
    double here[FEW] = {0};
    here[source] = 1;
    for (int step = 0; step < 100; step++) {
        double next[FEW] = {0};
        for (int u = 0; u < FEW; u++) {
            double total = 0;
            for (int64_t arc = level->offsets[u]; arc < level->offsets[u + 1]; arc++)
                total += level->weights ? level->weights[arc] : 1;
            for (int64_t arc = level->offsets[u]; arc < level->offsets[u + 1]; arc++)
                next[level->targets[arc]] +=
                    here[u] * (level->weights ? level->weights[arc] : 1) / total;
        }
        for (int u = 0; u < FEW; u++) {
            ends[u] += next[u] * (1 - walk);
            here[u] = next[u] * walk;
        }
    }
}

static void check_walks(gvn_context *context, bool weighted, double walk) {
    enum {
        EPOCHS = 40000
    };
    static int32_t positives[FEW * EPOCHS];
    gvn_graph *graph = communities(context, (community_recipe){FEW, 1, 6, 0, weighted, true});
    gvn_level level = level_of(graph);
    const gvn_sampler sampler = sampler_of(&level, walk);
    const gvn_device device = {.capabilities = *test_capabilities(context)};
    gvn_walk_ops_of(&device)->draw(&sampler, (gvn_range){0, FEW * EPOCHS}, positives);
    for (int source = 0; source < FEW; source++) {
        double expected[FEW] = {0}, found[FEW] = {0};
        define_walk(&level, source, walk, expected);
        expected[source] = 0;
        for (int at = source; at < FEW * EPOCHS; at += FEW)
            if (positives[at] != NO_POSITIVE)
                found[positives[at]]++;
        for (int end = 0; end < FEW; end++)
            assert_true(fabs(found[end] - expected[end] * EPOCHS) <=
                        5 * sqrt(expected[end] * EPOCHS));
    }
    gvn_arena_release(&level.arena);
    gvn_graph_release(graph);
}

static void walks_end_as_they_should(void **state) {
    for (int weighted = 0; weighted < 2; weighted++) {
        check_walks(*state, weighted, 0);
        check_walks(*state, weighted, 0.7);
    }
}

/* Each super vertex holds at most one hub, and its arcs are its members', summed. */
static void check_level(const gvn_level *fine, const gvn_level *coarse) {
    const size_t count = (size_t)coarse->vertex_count;
    double *weights = gvn_allocate(count * count, sizeof *weights);
    int *hubs = gvn_allocate(count, sizeof *hubs), next = 0;
    for (int32_t u = 0; u < fine->vertex_count; u++) {
        const int32_t parent = fine->parents[u];
        assert_in_range(parent, 0, next);
        next += parent == next;
        hubs[parent] +=
            gvn_degree(fine, u) * fine->vertex_count > fine->offsets[fine->vertex_count];
        assert_true(hubs[parent] <= 1);
        for (int64_t arc = fine->offsets[u]; arc < fine->offsets[u + 1]; arc++)
            if (fine->parents[fine->targets[arc]] != parent)
                weights[parent * count + fine->parents[fine->targets[arc]]] += fine->weights[arc];
    }
    assert_int_equal(next, count);
    for (size_t u = 0; u < count; u++)
        for (int64_t arc = coarse->offsets[u]; arc < coarse->offsets[u + 1]; arc++) {
            ASSERT_CLOSE(coarse->weights[arc], weights[u * count + coarse->targets[arc]], 1e-5);
            weights[u * count + coarse->targets[arc]] = 0;
        }
    for (size_t at = 0; at < count * count; at++)
        if (weights[at] != 0)
            TEST_FAIL("an arc is missing");
    gvn_free(weights);
    gvn_free(hubs);
}

static void levels_keep_the_edges(void **state) {
    gvn_graph *graph = communities(*state, (community_recipe){3000, 100, 6, 0.1, true, true});
    gvn_level levels[GVN_MOST_LEVELS] = {level_of(graph)};
    int count;
    assert_true(gvn_coarsen(levels, GVN_MOST_LEVELS, 3, &count));
    assert_true(count >= 3);
    for (int level = 0; level + 1 < count; level++) {
        assert_true(levels[level].vertex_count >= 1000);
        assert_true(levels[level + 1].vertex_count <= 0.8 * levels[level].vertex_count);
        check_level(&levels[level], &levels[level + 1]);
    }
    for (int level = 0; level < count; level++)
        gvn_arena_release(&levels[level].arena);
    gvn_graph_release(graph);
}

static void coarser_levels_get_more_epochs(void **state) {
    const gvn_embed_options options = {.epochs = 300, .smoothing = 0.3};
    ASSERT_CLOSE(gvn_level_epochs(&options, 0, 1), 300, 1e-12);
    ASSERT_CLOSE(gvn_level_epochs(&options, 0, 3), 30 + 30, 1e-12);
    ASSERT_CLOSE(gvn_level_epochs(&options, 1, 3), 30 + 60, 1e-12);
    ASSERT_CLOSE(gvn_level_epochs(&options, 2, 3), 30 + 120, 1e-12);
}

enum {
    MANY = 203,
    SAMPLES = 70001
};

/* Takes the samples from one part to another out of `counts`. */
static void read_samples(gvn_rotation *rotation, int from, int to, int counts[MANY][MANY]) {
    gvn_sample_reader reader = {from, to, 0};
    int32_t batch[FIRST_NEGATIVE + 1];
    while (gvn_rotation_fill(rotation, &reader, 0, batch, 1)) {
        assert_in_range(batch[FIRST_NEGATIVE], 0, rotation->part_rows - 1);
        for (int i = 0; i < BATCH && batch[BATCH + i] != NO_POSITIVE; i++) {
            counts[gvn_vertex_in(rotation, from, batch[i])]
                  [gvn_vertex_in(rotation, to, batch[BATCH + i])]--;
            for (int earlier = 0; earlier < i; earlier++)
                assert_int_not_equal(batch[earlier], batch[i]);
        }
    }
}

static void a_rotation_has_each_sample_once(void **state) {
    static int32_t positives[SAMPLES];
    static int counts[MANY][MANY], zeros[MANY][MANY];
    gvn_graph *graph = communities(*state, (community_recipe){MANY, 4, 6, 0.1, false, true});
    gvn_level level = level_of(graph);
    gvn_device device = {.capabilities = *test_capabilities(*state), .threads = 2};
    const gvn_training training = {.sampler = sampler_of(&level, 0.5),
                                   .trainer = {.device = &device, .negatives = 1}};
    const gvn_range samples = {11, 11 + SAMPLES};
    gvn_walk_ops_of(&device)->draw(&training.sampler, samples, positives);
    const int part_counts[] = {1, 2, 5, 40, MANY};
    for (size_t trial = 0; trial < GVN_COUNT_OF(part_counts); trial++) {
        const int parts = part_counts[trial];
        for (int at = 0; at < SAMPLES; at++)
            if (positives[at] != NO_POSITIVE)
                counts[(samples.begin + at) % MANY][positives[at]]++;
        gvn_rotation rotation = {&training, parts, (int32_t)gvn_divide_up(MANY, parts),
                                 .samples = samples};
        assert_true(gvn_rotation_allocate(&rotation, SAMPLES, &level.arena));
        gvn_rotation_draw(&rotation);
        for (int later = 0; later < parts; later++)
            for (int earlier = 0; earlier <= later; earlier++) {
                read_samples(&rotation, later, earlier, counts);
                read_samples(&rotation, earlier, later, counts);
            }
        assert_memory_equal(counts, zeros, sizeof counts);
    }
    gvn_arena_release(&level.arena);
    gvn_graph_release(graph);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(philox_is_that_of_random123),
        cmocka_unit_test(walks_end_as_they_should),
        cmocka_unit_test(levels_keep_the_edges),
        cmocka_unit_test(coarser_levels_get_more_epochs),
        cmocka_unit_test(a_rotation_has_each_sample_once),
    };
    return TEST_ON_DEVICES(tests, TEST_CPU);
}
