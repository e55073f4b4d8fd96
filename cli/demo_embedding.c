/* The embedding's demonstration: finding the hidden edges of a generated network. */
#include "bench/cases/communities.h"
#include "cli/demo.h"

#include <inttypes.h>
#include <stdlib.h>

#define TOLERANCE 0.02
#define LONG_ENOUGH_SECONDS 0.15

enum {
    COMMUNITY = 16,
    DIMENSION = 128,
    FEWEST_VERTICES = 512,
    MOST_VERTICES = 1 << 17,
};

static gvn_status run_trial(invocation *call, int vertices, gvn_link_test *test, double *seconds) {
    const community_recipe recipe = {vertices, vertices / COMMUNITY, .degree = 12};
    gvn_embed_options options = GVN_EMBED_OPTIONS_INIT;
    options.preset = GVN_EMBED_FAST;
    options.seed = call->seed;
    gvn_graph *graph;
    TRY(communities_create(call->context, &recipe, call->seed, &graph, &call->error));
    gvn_array rows = gvn_matrix(NULL, GVN_FLOAT32, vertices, DIMENSION);
    gvn_status status = invocation_allocate(call, &rows);
    const double start = clock_seconds();
    if (status == GVN_OK)
        status = gvn_links_test(call->context, graph, 0.2, &options, &rows, test, &call->error);
    *seconds = clock_seconds() - start - gvn_context_report(call->context).compile_seconds;
    free(rows.data);
    gvn_graph_release(graph);
    return status;
}

gvn_status demo_embedding(invocation *call, cJSON *results) {
    say(call, "\nEmbedding: hide a fifth of a network's edges; do its vectors find them?\n\n");
    gvn_link_test test;
    double seconds;
    int vertices = FEWEST_VERTICES;
    for (;; vertices *= 4) {
        TRY(run_trial(call, vertices, &test, &seconds));
        invocation_record(call, call->context);
        if (seconds >= LONG_ENOUGH_SECONDS || vertices == MOST_VERTICES)
            break;
    }
    cJSON_AddNumberToObject(results, "vertices", vertices);
    cJSON_AddNumberToObject(results, "auc", test.auc);
    cJSON_AddNumberToObject(results, "seconds", seconds);
    say(call,
        "timed    %d vertices in communities of %d: AUC %.4f on %" PRId64
        " hidden edges, in %.2f s\n",
        vertices, COMMUNITY, test.auc, test.test_edges, seconds);
    say_device(call);
    /* About half of a community's pairs are no edges, and nothing tells those from hidden ones. */
    const double best = 1 - 0.25 * (COMMUNITY - 1) / vertices;
    demo_check(call, results, "the best AUC that the communities allow", fabs(test.auc / best - 1),
               TOLERANCE);
    return GVN_OK;
}
