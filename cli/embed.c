/* gravane embed */
#include "cli/embed_options.h"

#include <inttypes.h>

#define DECIMALS 6

static gvn_status embed(invocation *call, training *self) {
    TRY(training_prepare(call, self));
    TRY(gvn_output_check_ids(call->output, self->graph, &call->error));
    TRY(training_run(call, self));
    gvn_rows rows = GVN_ROWS_INIT;
    rows.graph = self->graph;
    rows.values = self->rows;
    rows.decimals = DECIMALS;
    TRY(invocation_write_rows(call, &rows));
    training_report(call, self);
    say(call, "output   %s, %" PRId64 " x %" PRId64, call->output_path, self->rows.shape[0],
        self->rows.shape[1]);
    if (gvn_output_ids(call->output))
        say(call, ", with its ids in %s", gvn_output_path(gvn_output_ids(call->output)));
    say(call, "\n");
    say_times(call);
    return GVN_OK;
}

static gvn_status run(invocation *call) {
    training self = {0};
    gvn_status status = embed(call, &self);
    training_release(&self);
    return status;
}

const command embed_command = {
    .name = "embed",
    .summary = "give each vertex of a large graph a vector",
    .usage = "GRAPH -o FILE [options]",
    .details =
        "Vertices that are close in GRAPH get vectors with a large dot product. GRAPH is an edge\n"
        "list, Matrix Market, METIS or .gvn file, and is taken as undirected. A .txt output is\n"
        "word2vec text, which gensim loads; E.npy comes with E.ids.txt, an id for each row.\n"
        "Rows that do not fit in --memory, or on the device, are trained in parts.\n",
    .example = "gravane embed friends.csv --dim 64 --preset fast -o friends.txt",
    .options = embed_options,
    .fewest_operands = 1,
    .most_operands = 1,
    .needs_context = true,
    .needs_output = true,
    .output_kind = GVN_OUTPUT_ROWS,
    .reads_graph = true,
    .run = run,
};
