/* gravane convert */
#include "cli/graph_input.h"

static bool simple;

static const option options[] = {
    {"simple", NULL, OPTION_FLAG, &simple,
     .help = "store it undirected, without self loops or repeated edges"},
    {0},
};

static gvn_status run(invocation *call) {
    gvn_graph *graph;
    TRY(graph_input_read(call, simple ? GVN_GRAPH_SIMPLE : GVN_GRAPH_AS_LISTED, &graph));
    gvn_status status = invocation_write_graph(call, graph);
    if (status == GVN_OK) {
        say_graph(call, graph);
        say(call, "output   %s\n", call->output_path);
        say_times(call);
    }
    gvn_graph_release(graph);
    return status;
}

const command convert_command = {
    .name = "convert",
    .summary = "store a large graph in a binary file that opens without parsing",
    .usage = "GRAPH -o FILE.gvn [options]",
    .details =
        "GRAPH is an edge list (text or CSV), a Matrix Market file or a METIS file, each perhaps\n"
        "gzipped. The binary file keeps the ids, the weights and every edge as it was listed, so\n"
        "it gives the same results as its source does with the same options.\n",
    .example =
        "gravane convert ratings.csv.gz --columns user,film,stars --bipartite -o ratings.gvn",
    .options = options,
    .fewest_operands = 1,
    .most_operands = 1,
    .needs_context = true,
    .needs_output = true,
    .output_kind = GVN_OUTPUT_GRAPH,
    .reads_graph = true,
    .run = run,
};
