/* gvn_graph_read: which format a file has, and which options go with it. */
#include "base/memory.h"
#include "base/options.h"
#include "src/context/context.h"
#include "src/graph/graph.h"
#include "src/io/graph_formats.h"
#include "src/io/tags.h"

void gvn_graph_read_options_init(gvn_graph_read_options *options, size_t size) {
    gvn_options_write(options, size, &(gvn_graph_read_options)GVN_GRAPH_READ_OPTIONS_INIT);
}

gvn_status gvn_claim_check(const gvn_source *source, int64_t vertices, int64_t edges,
                           gvn_error *error) {
    if (vertices > INT32_MAX)
        return GVN_FAIL_HERE(error, source, "a graph has at most %d vertices, not %" PRId64,
                             INT32_MAX, vertices);
    if ((vertices - (1 << 24)) / 64 > edges)
        return GVN_FAIL_HERE(error, source,
                             "the header claims %" PRId64 " vertices for only %" PRId64
                             " edges; an edge list takes ids that are this sparse",
                             vertices, edges);
    return GVN_OK;
}

static bool has_ending(const char *path, const char *ending) {
    gvn_span name = gvn_span_of(path);
    name.end -= gvn_span_ends_with(name, ".gz") ? 3 : 0;
    return gvn_span_ends_with(name, ending);
}

/* For every format but the edge list. */
static gvn_status refuse_list_options(const gvn_graph_read_options *options, const char *path,
                                      const char *format, bool has_sides, gvn_error *error) {
    const char *option = options->columns                     ? "--columns"
                         : options->header != GVN_HEADER_AUTO ? "--header or --no-header"
                         : options->bipartite && !has_sides   ? "--bipartite"
                                                              : NULL;
    if (option)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "%s is %s, and takes no %s", path, format,
                        option);
    return GVN_OK;
}

static gvn_status refuse_ending(const char *path, gvn_error *error) {
    static const char *const others[][2] = {
        {".sif", "SIF: with one target a line, --columns 1,3 reads it"},
        {".lgl", "an LGL file: save it as an edge list (ncol)"},
        {".adjlist", "an adjacency list: save it with an edge a line, as write_edgelist does"},
        {".npy", "a NumPy array: save it as text with an edge a row, by savetxt with fmt='%d'"},
        {".npz", "a NumPy archive: save a sparse matrix as Matrix Market, by mmwrite"},
    };
    for (size_t index = 0; index < GVN_COUNT_OF(others); index++)
        if (has_ending(path, others[index][0]))
            return GVN_FAIL(error, GVN_ERROR_INPUT, "%s is %s", path, others[index][1]);
    return GVN_OK;
}

static gvn_status read_text(const gvn_graph_reading *reading, gvn_error *error) {
    const gvn_graph_read_options *options = &reading->options;
    const char *path = reading->source->path;
    gvn_span line;
    do
        GVN_TRY(gvn_source_line(reading->source, &line, error));
    while (line.begin && !gvn_is_matrix_market(line) &&
           !gvn_line_is_row(line, !has_ending(path, ".mtx")));
    if (!line.begin)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "%s has no edges", path);
    if (gvn_is_matrix_market(line)) {
        GVN_TRY(refuse_list_options(options, path, "a Matrix Market file", true, error));
        return gvn_matrix_graph_read(reading, line, error);
    }
    bool by_ending = options->format == GVN_GRAPH_FORMAT_AUTO;
    if (by_ending && (has_ending(path, ".mtx") || has_ending(path, ".gvn")))
        return GVN_FAIL_HERE(error, reading->source,
                             "the file does not start as its ending says; --format edges reads an "
                             "edge list");
    gvn_source_give_back(reading->source, line);
    if (by_ending ? has_ending(path, ".graph") || has_ending(path, ".metis")
                  : options->format == GVN_GRAPH_FORMAT_METIS) {
        GVN_TRY(refuse_list_options(options, path, "a METIS file", false, error));
        return gvn_metis_read(reading, error);
    }
    return gvn_edge_list_read(reading, error);
}

static gvn_status read_file(gvn_graph_reading reading, const char *path, gvn_error *error) {
    gvn_csr *rows = &reading.graph->rows;
    bool binary;
    GVN_TRY(gvn_binary_graph_open(path, reading.threads, reading.graph, &binary, error));
    if (binary) {
        GVN_TRY(refuse_list_options(&reading.options, path, "a binary graph", false, error));
        rows->weights = reading.options.weights == GVN_WEIGHTS_NONE ? NULL : rows->weights;
    } else {
        if (reading.options.format == GVN_GRAPH_FORMAT_AUTO && !reading.options.columns)
            GVN_TRY(refuse_ending(path, error));
        reading.graph->bipartite = reading.options.bipartite;
        gvn_source source;
        reading.source = &source;
        gvn_status status = gvn_source_open(&source, path, error);
        if (status == GVN_OK)
            status = read_text(&reading, error);
        gvn_source_close(&source);
        GVN_TRY(status);
    }
    if (reading.options.weights == GVN_WEIGHTS_REQUIRED && !rows->weights)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "%s has no weights%s", path,
                        binary ? ": convert its source with --weighted" : "");
    return GVN_OK;
}

gvn_status gvn_graph_read(gvn_context *context, const char *path,
                          const gvn_graph_read_options *options, gvn_graph **graph,
                          gvn_error *error) {
    if (graph)
        *graph = NULL;
    if (!path || !graph)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "the path or the place for the graph is missing");
    gvn_graph_reading reading = {.options = GVN_GRAPH_READ_OPTIONS_INIT};
    GVN_TRY(gvn_options_read(&reading.options, options, error));
    GVN_TRY(gvn_graph_form_check(reading.options.form, error));
    if ((unsigned)reading.options.format > GVN_GRAPH_FORMAT_METIS ||
        (unsigned)reading.options.header > GVN_HEADER_ABSENT ||
        (unsigned)reading.options.weights > GVN_WEIGHTS_NONE)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "format, header or weights is out of range");
    GVN_TRY(gvn_context_threads(context, &reading.threads, error));
    reading.graph = gvn_allocate(1, sizeof *reading.graph);
    if (!reading.graph)
        return GVN_OUT_OF_MEMORY(error);
    return gvn_graph_finish(reading.graph, read_file(reading, path, error), reading.options.form,
                            reading.threads, graph, error);
}

int gvn_graph_unused_column(const gvn_graph *graph) {
    return graph ? graph->unused_column : 0;
}
