#include "cli/gp.h"

#include "cli/printable.h"

#include <inttypes.h>
#include <stdlib.h>

gvn_status model_read(invocation *call, const char *path, gvn_gp **model) {
    invocation_enter(call, PHASE_READ);
    return gvn_gp_read(path, model, &call->error);
}

static void add_model(invocation *call, const gvn_gp_info *info) {
    cJSON *model = cJSON_AddObjectToObject(call->results, "model");
    cJSON_AddStringToObject(model, "target", info->target);
    cJSON_AddNumberToObject(model, "graphs", (double)info->count);
    cJSON_AddNumberToObject(model, "repeats", (double)info->repeats);
    cJSON_AddNumberToObject(model, "rank", (double)info->rank);
    cJSON_AddBoolToObject(model, "low_rank", info->low_rank);
    cJSON_AddNumberToObject(model, "noise", info->noise);
    cJSON_AddNumberToObject(model, "noise_std", info->noise_std);
    cJSON_AddNumberToObject(model, "signal_std", info->signal_std);
    cJSON_AddNumberToObject(model, "evaluations", (double)info->evaluations);
    cJSON_AddNumberToObject(call->results, "log_likelihood", info->log_likelihood);
    cJSON *left_out = cJSON_AddObjectToObject(call->results, "leave_one_out");
    cJSON_AddNumberToObject(left_out, "mae", info->leave_one_out_mae);
    cJSON_AddNumberToObject(left_out, "rmse", info->leave_one_out_rmse);
}

void model_describe(invocation *call, const gvn_gp *model) {
    gvn_gp_info info;
    gvn_graph_kernel_options kernel;
    gvn_gp_describe(model, &info, sizeof info);
    gvn_gp_kernel(model, &kernel, sizeof kernel);
    add_model(call, &info);
    kernel_describe(call, &kernel);
    say(call, "model    %s from %" PRId64 " graphs", info.target, info.count);
    if (info.repeats > 0)
        say(call, ", less %" PRId64 " repeated", info.repeats);
    if (info.low_rank)
        say(call, ", through a Nystroem kernel of rank %" PRId64, info.rank);
    say(call, "\n");
    say_kernel(call, &kernel, gvn_gp_graphs(model));
    say(call, "noise    %.3g, a deviation of %.3g beside the signal's %.3g\n", info.noise,
        info.noise_std, info.signal_std);
    say(call, "fit      log likelihood %.2f; leave-one-out MAE %.4g, RMSE %.4g\n",
        info.log_likelihood, info.leave_one_out_mae, info.leave_one_out_rmse);
}

/* Even under --quiet: those predictions are guesses. */
static void name_unseen(invocation *call, const gvn_gp *model, const gvn_graphs *graphs) {
    char names[512];
    const int64_t count = gvn_graphs_count(graphs);
    if (gvn_gp_unseen(model, graphs, 0, count, names, sizeof names) == 0)
        return;
    cJSON *unseen = cJSON_AddObjectToObject(call->results, "unseen");
    cJSON_AddStringToObject(unseen, "names", names);
    cJSON *ids = cJSON_AddArrayToObject(unseen, "ids");
    for (int64_t graph = 0; graph < count; graph++)
        if (gvn_gp_unseen(model, graphs, graph, 1, NULL, 0) > 0)
            cJSON_AddItemToArray(ids, cJSON_CreateString(gvn_graphs_id(graphs, graph)));
    complain("gravane: %s not seen in training: %s, in %d of the graphs (the first is '%s'); their "
             "predictions are rough, with wide deviations\n",
             gvn_graphs_kind_of(graphs) == GVN_GRAPHS_LISTED ? "labels" : "elements", names,
             cJSON_GetArraySize(ids), ids->child->valuestring);
}

gvn_status predictions_make(invocation *call, const gvn_gp *model, const gvn_graphs *graphs,
                            bool with_shares, predictions *made) {
    invocation_enter(call, PHASE_COMPUTE);
    made->graphs = graphs;
    made->mean = made->std = gvn_vector(NULL, GVN_FLOAT64, gvn_graphs_count(graphs));
    made->shares = gvn_vector(NULL, GVN_FLOAT64, with_shares ? gvn_graphs_node_count(graphs) : 0);
    TRY(invocation_allocate(call, &made->mean));
    TRY(invocation_allocate(call, &made->std));
    TRY(invocation_allocate(call, &made->shares));
    TRY(gvn_gp_predict(call->context, model, graphs, &made->mean, &made->std,
                       with_shares ? &made->shares : NULL, &call->error));
    invocation_record(call, call->context);
    name_unseen(call, model, graphs);
    return GVN_OK;
}

void predictions_score(invocation *call, cJSON *results, const predictions *made,
                       const double *targets) {
    const double *means = made->mean.data, *deviations = made->std.data;
    const int64_t count = made->mean.shape[0];
    double mean = 0, square = 0, within = 0;
    for (int64_t graph = 0; graph < count; graph++) {
        const double miss = fabs(means[graph] - targets[graph]);
        mean += miss / (double)count;
        square += miss * miss / (double)count;
        within += miss <= 2 * deviations[graph];
    }
    within /= (double)count;
    cJSON *test = cJSON_AddObjectToObject(results, "test");
    cJSON_AddNumberToObject(test, "graphs", (double)count);
    cJSON_AddNumberToObject(test, "mae", mean);
    cJSON_AddNumberToObject(test, "rmse", sqrt(square));
    cJSON_AddNumberToObject(test, "within_two_std", within);
    say(call, "test     %" PRId64 " graphs: MAE %.4g, RMSE %.4g, %.1f%% within two deviations\n",
        count, mean, sqrt(square), 100 * within);
}

void predictions_release(predictions *made) {
    free(made->mean.data);
    free(made->std.data);
    free(made->shares.data);
}
