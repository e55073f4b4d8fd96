#include "tests/files/graph_text.h"

#include "base/graph.h"

#include <stdio.h>
#include <string.h>

gvn_error error;

gvn_context *open_threads(int threads) {
    gvn_context_options options = GVN_CONTEXT_OPTIONS_INIT;
    options.threads = threads;
    return test_open("cpu", &options);
}

const char *describe(const gvn_graph *graph) {
    static char text[4096];
    FILE *stream = fmemopen(text, sizeof text, "w");
    const gvn_csr *rows = &graph->rows;
    for (int32_t vertex = 0; vertex < rows->vertex_count; vertex++) {
        const char *id = gvn_graph_id(graph, vertex);
        if (rows->offsets[vertex] == rows->offsets[vertex + 1])
            fprintf(stream, " %s", id);
        for (int64_t entry = rows->offsets[vertex]; entry < rows->offsets[vertex + 1]; entry++) {
            fprintf(stream, " %s>%s", id, gvn_graph_id(graph, rows->neighbours[entry]));
            if (rows->weights)
                fprintf(stream, "=%g", rows->weights[entry]);
        }
    }
    fclose(stream);
    return text + 1;
}

const char *read_path(const char *path, const gvn_graph_read_options *options) {
    gvn_context *context = open_threads(1);
    gvn_graph *graph;
    gvn_status status = gvn_graph_read(context, path, options, &graph, &error);
    const char *text = status == GVN_OK ? describe(graph) : error.message;
    gvn_graph_release(graph);
    gvn_context_close(context);
    return text;
}

const char *read_text(const char *path, const char *text, const gvn_graph_read_options *options) {
    scratch_write(path, text);
    return read_path(path, options);
}

void assert_holds_at(const char *found, const char *words, const char *file, int line) {
    if (!strstr(found, words))
        test_fail_at(file, line, "expected '%s' in: %s", words, found);
}
