#include "src/embedding/settings.h"

#include "base/error.h"
#include "base/graph.h"
#include "base/options.h"
#include "kernels/embedding/batch.h"
#include "src/embedding/levels.h"

#define MOST_EPOCHS 1e6
#define MOST_WALK 0.99

void gvn_embed_options_init(gvn_embed_options *options, size_t size) {
    gvn_options_write(options, size, &(gvn_embed_options)GVN_EMBED_OPTIONS_INIT);
}

typedef struct recipe {
    double epochs, rate, smoothing, walk;
} recipe;

/*
 * Coarsening pays on a large graph, whose distant parts would take long to sort themselves out. On
 * a small one it saves little, and blurs what tells neighbours apart. By preset: normal, fast,
 * slow.
 */
static const recipe one_level[] = {{300, 0.07, 1, 0.2}, {80, 0.15, 1, 0.2}, {1000, 0.03, 1, 0.3}};
static const recipe several_levels[] = {
    {200, 0.2, 0.7, 0.7}, {70, 0.25, 0.3, 0.55}, {700, 0.06, 1, 0.7}};
/* The size that coarsening aims for, at about a third of the vertices from level to level. */
static const double coarsest_size[] = {50000, 30000, 50000};

static double or_else(double given, double preset) {
    return isnan(given) ? preset : given;
}

/* Counts the vertices that are not isolated, in a graph of any form. False if memory ran out. */
static bool count_linked(const gvn_graph *graph, int64_t *count) {
    const gvn_csr *rows = &graph->rows;
    bool *linked = gvn_allocate((size_t)rows->vertex_count, sizeof *linked);
    if (!linked)
        return false;
    for (int32_t vertex = 0; vertex < rows->vertex_count; vertex++) {
        const int64_t first = rows->offsets[vertex], end = rows->offsets[vertex + 1];
        linked[vertex] |= graph->simple && first < end;
        for (int64_t arc = first; !graph->simple && arc < end; arc++)
            if (rows->neighbours[arc] != vertex && (!rows->weights || rows->weights[arc] > 0))
                linked[vertex] = linked[rows->neighbours[arc]] = true;
    }
    *count = 0;
    for (int32_t vertex = 0; vertex < rows->vertex_count; vertex++)
        *count += linked[vertex];
    gvn_free(linked);
    return true;
}

static gvn_status fill(const gvn_graph *graph, gvn_embed_options *options, gvn_error *error) {
    if (options->levels == 0) {
        int64_t count;
        if (!count_linked(graph, &count))
            return GVN_OUT_OF_MEMORY(error);
        const double excess = fmax((double)count / coarsest_size[options->preset], 1);
        options->levels = 1 + (int)ceil(log(excess) / log(3));
    }
    const recipe *preset = &(options->levels == 1 ? one_level : several_levels)[options->preset];
    options->epochs = or_else(options->epochs, preset->epochs);
    options->rate = or_else(options->rate, preset->rate);
    options->smoothing = or_else(options->smoothing, preset->smoothing);
    options->walk = or_else(options->walk, preset->walk);
    return GVN_OK;
}

void gvn_embed_defaults(const gvn_graph *graph, gvn_embed_options *options) {
    gvn_embed_options settled;
    if (gvn_embed_settle(graph, options, &settled, NULL) == GVN_OK)
        gvn_options_write(options, options->size, &settled);
}

static gvn_status check(const gvn_embed_options *options, gvn_error *error) {
    const char *fault = NULL;
    if ((unsigned)options->preset > GVN_EMBED_SLOW)
        fault = "the preset must be fast, normal or slow";
    else if (options->levels < 0)
        fault = "the number of levels must not be negative";
    else if (options->negatives < 1 || options->negatives > MOST_NEGATIVES)
        fault = "the number of negatives must be from 1 to 20";
    else if (options->epochs <= 0 || options->epochs > MOST_EPOCHS)
        fault = "the number of epochs must be above 0, and at most a million";
    else if (options->rate <= 0 || options->rate > 1)
        fault = "the rate must be above 0, and at most 1";
    else if (options->smoothing < 0 || options->smoothing > 1)
        fault = "the smoothing must be from 0 to 1";
    else if (options->walk < 0 || options->walk > MOST_WALK)
        fault = "the chance that a walk goes on must be from 0 to 0.99";
    return fault ? GVN_FAIL(error, GVN_ERROR_ARGUMENT, "%s", fault) : GVN_OK;
}

gvn_status gvn_embed_settle(const gvn_graph *graph, const gvn_embed_options *given,
                            gvn_embed_options *settled, gvn_error *error) {
    *settled = (gvn_embed_options)GVN_EMBED_OPTIONS_INIT;
    if (!graph)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the graph is NULL");
    GVN_TRY(gvn_options_read(settled, given, error));
    GVN_TRY(check(settled, error));
    GVN_TRY(fill(graph, settled, error));
    settled->levels = GVN_MIN(settled->levels, GVN_MOST_LEVELS);
    return GVN_OK;
}

/* Of what is not spread evenly, each level gets twice as much as the next finer one. */
double gvn_level_epochs(const gvn_embed_options *settled, int level, int level_count) {
    const double halving = exp2(level) / (exp2(level_count) - 1);
    return settled->epochs *
           (settled->smoothing / level_count + (1 - settled->smoothing) * halving);
}
