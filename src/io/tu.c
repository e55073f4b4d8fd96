/* The TU format: a folder of tables, whose rows are the edges, nodes or graphs of the whole set. */
#include "base/memory.h"
#include "base/text.h"
#include "src/graph/properties.h"
#include "src/graph/set.h"
#include "src/io/formats.h"
#include "src/io/number_text.h"
#include "src/io/source.h"
#include "src/io/table.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

enum {
    INDICATOR,
    EDGES,
    NODE_LABELS,
    NODE_ATTRIBUTES,
    EDGE_LABELS,
    EDGE_ATTRIBUTES,
    GRAPH_LABELS,
    GRAPH_ATTRIBUTES,
    PARTS
};

static const char *const part_names[PARTS] = {"graph_indicator", "A",
                                              "node_labels",     "node_attributes",
                                              "edge_labels",     "edge_attributes",
                                              "graph_labels",    "graph_attributes"};

typedef struct part {
    gvn_text path;
    gvn_table table;
    bool present;
} part;

/* Graph g has the rows of a part that are at the places `offsets[g]` to `offsets[g + 1] - 1`. */
typedef struct grouping {
    int64_t *offsets;
    int64_t *rows; /* NULL if they are in order, as they nearly always are. */
} grouping;

static int64_t row_at(grouping groups, int64_t place) {
    return groups.rows ? groups.rows[place] : place;
}

typedef struct reader {
    part parts[PARTS];
    int64_t graph_count;
    int64_t *node_places; /* The inverse of `nodes.rows`, and NULL with it. */
    grouping nodes, edges;
    gvn_arena arena;
} reader;

static bool is_absent(const gvn_text *path) {
    struct stat facts;
    return !path->failed && lstat(path->characters, &facts) != 0 && errno == ENOENT;
}

static gvn_status read_part(part *self, const char *stem, int kind, gvn_error *error) {
    gvn_text_append(&self->path, "%s_%s.txt", stem, part_names[kind]);
    if (is_absent(&self->path))
        gvn_text_append(&self->path, ".gz");
    if (self->path.failed)
        return GVN_OUT_OF_MEMORY(error);
    self->present = !is_absent(&self->path);
    if (self->present)
        return gvn_table_read(self->path.characters, &self->table, error);
    if (kind == INDICATOR || kind == EDGES)
        return GVN_FAIL(error, GVN_ERROR_FILE, "%s_%s.txt is missing; a TU folder needs it", stem,
                        part_names[kind]);
    return GVN_OK;
}

/* Checks that a part has `columns` numbers a row, each counting one of `count` things from 1. */
static gvn_status check_numbers(const part *self, int64_t columns, const char *thing, int64_t count,
                                const char *source, gvn_error *error) {
    const gvn_table *table = &self->table;
    if (table->rows > 0 && table->columns != columns)
        return GVN_FAIL_AT(error, self->path.characters, gvn_table_line(table, 0),
                           "expected %" PRId64 " %s number%s, and found %" PRId64, columns, thing,
                           columns == 1 ? "" : "s", table->columns);
    for (int64_t index = 0; index < table->rows * columns; index++) {
        double value = table->values[index];
        if (value < 1 || value > (double)count || value != (double)(int64_t)value)
            return GVN_FAIL_AT(error, self->path.characters, gvn_table_line(table, index / columns),
                               "there is no %s %.15g: they count from 1, and %s has %" PRId64
                               " nodes",
                               thing, value, source, count);
    }
    return GVN_OK;
}

/* Checks that a part, if present, has a row for each of the things that `source` lists. */
static gvn_status check_rows(const part *self, int64_t count, const char *things,
                             const part *source, gvn_error *error) {
    int64_t rows = self->table.rows;
    if (!self->present || rows == count)
        return GVN_OK;
    return GVN_FAIL_AT(error, self->path.characters,
                       rows ? gvn_table_line(&self->table, GVN_MIN(rows - 1, count)) : 1,
                       "it has %" PRId64 " rows of numbers, from line %" PRId64
                       " on, for the %" PRId64 " %s of %s; is %s truncated?",
                       rows, rows ? gvn_table_line(&self->table, 0) : 1, count, things,
                       source->path.characters, rows < count ? "it" : "that file");
}

/* One end of the edge on a row, as a row of the indicator. */
static int64_t end_of(const reader *self, int64_t row, int side) {
    return (int64_t)self->parts[EDGES].table.values[2 * row + side] - 1;
}

/* The graph, from 0, of a row of the indicator or of the edges. */
static int64_t graph_of(const reader *self, int kind, int64_t row) {
    const int64_t node = kind == EDGES ? end_of(self, row, 0) : row;
    return (int64_t)self->parts[INDICATOR].table.values[node] - 1;
}

static gvn_status group_rows(reader *self, int kind, grouping *groups, gvn_error *error) {
    const int64_t rows = self->parts[kind].table.rows;
    int64_t *counts;
    if (!GVN_NEW(&self->arena, counts, self->graph_count + 2))
        return GVN_OUT_OF_MEMORY(error);
    bool in_order = true;
    for (int64_t row = 0, previous = 0; row < rows; row++) {
        const int64_t graph = graph_of(self, kind, row);
        counts[graph + 2]++;
        in_order &= graph >= previous;
        previous = graph;
    }
    for (int64_t graph = 0; graph < self->graph_count; graph++)
        counts[graph + 2] += counts[graph + 1];
    /* Sorting moves each start on to the next. */
    groups->offsets = counts + in_order;
    if (in_order)
        return GVN_OK;
    if (!GVN_NEW(&self->arena, groups->rows, rows))
        return GVN_OUT_OF_MEMORY(error);
    for (int64_t row = 0; row < rows; row++)
        groups->rows[counts[graph_of(self, kind, row) + 1]++] = row;
    return GVN_OK;
}

static int64_t size_of(grouping groups, int64_t graph) {
    return groups.offsets[graph + 1] - groups.offsets[graph];
}

static gvn_status group_nodes(reader *self, gvn_error *error) {
    const part *indicator = &self->parts[INDICATOR];
    int64_t count = indicator->table.rows;
    if (count == 0)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "%s lists no nodes", indicator->path.characters);
    GVN_TRY(check_numbers(indicator, 1, "graph", count, "the set", error));
    for (int64_t node = 0; node < count; node++)
        self->graph_count = GVN_MAX(self->graph_count, graph_of(self, INDICATOR, node) + 1);
    GVN_TRY(group_rows(self, INDICATOR, &self->nodes, error));
    for (int64_t graph = 0; graph < self->graph_count; graph++) {
        if (size_of(self->nodes, graph) > INT32_MAX)
            return GVN_FAIL(error, GVN_ERROR_INPUT, "%s: graph %" PRId64 " has over %d nodes",
                            indicator->path.characters, graph + 1, INT32_MAX);
        if (size_of(self->nodes, graph) == 0)
            return GVN_FAIL_AT(
                error, indicator->path.characters,
                gvn_table_line(&indicator->table, row_at(self->nodes, self->nodes.offsets[graph])),
                "graph %" PRId64 " has no nodes, though later ones do", graph + 1);
    }
    if (!self->nodes.rows)
        return GVN_OK;
    if (!GVN_NEW(&self->arena, self->node_places, count))
        return GVN_OUT_OF_MEMORY(error);
    for (int64_t place = 0; place < count; place++)
        self->node_places[self->nodes.rows[place]] = place;
    return GVN_OK;
}

static gvn_status group_edges(reader *self, gvn_error *error) {
    const part *edges = &self->parts[EDGES], *indicator = &self->parts[INDICATOR];
    GVN_TRY(
        check_numbers(edges, 2, "node", indicator->table.rows, indicator->path.characters, error));
    for (int64_t row = 0; row < edges->table.rows; row++) {
        int64_t one = end_of(self, row, 0), other = end_of(self, row, 1);
        if (indicator->table.values[one] != indicator->table.values[other])
            return GVN_FAIL_AT(error, edges->path.characters, gvn_table_line(&edges->table, row),
                               "the edge joins node %" PRId64 " of graph %" PRId64
                               " to node %" PRId64 " of graph %" PRId64,
                               one + 1, graph_of(self, INDICATOR, one) + 1, other + 1,
                               graph_of(self, INDICATOR, other) + 1);
    }
    return group_rows(self, EDGES, &self->edges, error);
}

static bool lacks_edges(const reader *self, int64_t graph) {
    return size_of(self->edges, graph) == 0 && size_of(self->nodes, graph) > 1;
}

/* The differences of the ends cancel if every edge is listed in both directions. */
static bool is_one_sided(const reader *self, int64_t graph) {
    int64_t sum = 0;
    for (int64_t at = self->edges.offsets[graph]; at < self->edges.offsets[graph + 1]; at++)
        sum += end_of(self, row_at(self->edges, at), 0) - end_of(self, row_at(self->edges, at), 1);
    return sum != 0;
}

#define IF_WHOLE "If it is whole, add an edge_labels file of as many rows"

/*
 * Without edge labels, nothing says how many edges there are. A list that was cut still shows: it
 * breaks, just at its end, a habit that many graphs before have kept.
 */
static gvn_status check_edges_are_whole(const reader *self, gvn_error *error) {
    enum {
        MANY_GRAPHS = 10,
        SEVERAL_GRAPHS = 3
    };
    const part *edges = &self->parts[EDGES];
    int64_t rows = edges->table.rows;
    if (self->parts[EDGE_LABELS].present || self->parts[EDGE_ATTRIBUTES].present)
        return GVN_OK;
    int64_t last = self->graph_count - 1, bare_before = 0, bare_after = 0, one_sided = 0;
    for (; last >= 0 && size_of(self->edges, last) == 0; last--)
        bare_after += lacks_edges(self, last);
    if (rows == 0 && bare_after > MANY_GRAPHS)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "%s is empty. " IF_WHOLE, edges->path.characters);
    if (last < MANY_GRAPHS)
        return GVN_OK;
    for (int64_t graph = 0; graph < last; graph++) {
        bare_before += lacks_edges(self, graph);
        one_sided += is_one_sided(self, graph);
    }
    bool cut_within = one_sided == 0 && is_one_sided(self, last);
    bool cut_between = bare_before * bare_after < last / 2 && bare_after >= SEVERAL_GRAPHS;
    if (!cut_within && !cut_between)
        return GVN_OK;
    return GVN_FAIL_AT(error, edges->path.characters, gvn_table_line(&edges->table, rows - 1),
                       "the file looks truncated: %s graph %" PRId64 " of %" PRId64
                       " %s. " IF_WHOLE,
                       cut_within ? "only" : "after", last + 1, self->graph_count,
                       cut_within ? "lists an edge in one direction alone" : "there are no edges");
}

static gvn_status check_parts(reader *self, gvn_error *error) {
    const part *parts = self->parts;
    for (int kind = NODE_LABELS; kind <= NODE_ATTRIBUTES; kind++)
        GVN_TRY(check_rows(&parts[kind], parts[INDICATOR].table.rows, "nodes", &parts[INDICATOR],
                           error));
    for (int kind = EDGE_LABELS; kind <= EDGE_ATTRIBUTES; kind++)
        GVN_TRY(check_rows(&parts[kind], parts[EDGES].table.rows, "edges", &parts[EDGES], error));
    GVN_TRY(group_nodes(self, error));
    for (int kind = GRAPH_LABELS; kind <= GRAPH_ATTRIBUTES; kind++)
        GVN_TRY(check_rows(&parts[kind], self->graph_count, "graphs", &parts[INDICATOR], error));
    GVN_TRY(group_edges(self, error));
    return check_edges_are_whole(self, error);
}

/* Makes features of a graph's rows in `parts`, which are labels and attributes; -1 on failure. */
static int gather_features(const part *parts, grouping groups, int64_t graph, gvn_feature *features,
                           gvn_arena *arena) {
    const int64_t first = groups.offsets[graph], count = size_of(groups, graph);
    int found = 0;
    for (int index = 0; index < 2; index++) {
        const gvn_table *table = &parts[index].table;
        int64_t width = GVN_MAX(table->columns, 1);
        if (!parts[index].present)
            continue;
        double *values = count > 0 ? table->values + first * width : NULL;
        if ((groups.rows || !values) && !GVN_NEW(arena, values, count * width))
            return -1;
        for (int64_t item = 0; groups.rows && item < count; item++)
            for (int64_t place = 0; place < width; place++)
                values[item * width + place] =
                    table->values[groups.rows[first + item] * width + place];
        features[found++] = (gvn_feature){.name = index == 0 ? "label" : "attributes",
                                          .values = gvn_matrix(values, GVN_FLOAT64, count, width)};
    }
    return found;
}

/* A graph's edges as they are listed, with their ends numbered within it. */
static void list_edges(const reader *self, int64_t graph, gvn_edge *edges) {
    const int64_t first_node = self->nodes.offsets[graph], end = self->edges.offsets[graph + 1];
    for (int64_t place = self->edges.offsets[graph]; place < end; place++) {
        int32_t ends[2];
        for (int side = 0; side < 2; side++) {
            const int64_t node = end_of(self, row_at(self->edges, place), side);
            ends[side] =
                (int32_t)((self->node_places ? self->node_places[node] : node) - first_node);
        }
        *edges++ = (gvn_edge){GVN_MIN(ends[0], ends[1]), GVN_MAX(ends[0], ends[1]), 1};
    }
}

/* The tables hold only finite numbers, and check_parts has seen to the rest. */
static gvn_status add_graph(const reader *self, int64_t graph, gvn_graphs *graphs, gvn_arena *arena,
                            gvn_error *error) {
    gvn_feature node_features[2], edge_features[2];
    const int node_feature_count =
        gather_features(&self->parts[NODE_LABELS], self->nodes, graph, node_features, arena);
    const int edge_feature_count =
        gather_features(&self->parts[EDGE_LABELS], self->edges, graph, edge_features, arena);
    const int64_t count = size_of(self->edges, graph);
    gvn_edge *edges;
    if (node_feature_count < 0 || edge_feature_count < 0 || !GVN_NEW(arena, edges, count))
        return GVN_OUT_OF_MEMORY(error);
    list_edges(self, graph, edges);
    const gvn_checked_graph listed = {.node_count = size_of(self->nodes, graph),
                                      .edges = edges,
                                      .edge_count = count,
                                      .node_features = {"node", node_features, node_feature_count},
                                      .edge_features = {"edge", edge_features, edge_feature_count}};
    const gvn_status status = gvn_graphs_append_listed(graphs, &listed, false, arena, error);
    if (status != GVN_OK)
        gvn_graphs_name_next(graphs, NULL, error);
    if (status != GVN_OK && count > 0)
        gvn_error_prefix(error, "%s, from line %" PRId64 ": ", self->parts[EDGES].path.characters,
                         gvn_table_line(&self->parts[EDGES].table,
                                        row_at(self->edges, self->edges.offsets[graph])));
    return status;
}

/* The shortest of the usual lengths that reads back as the same number. */
static gvn_span spell(double value, char text[GVN_NUMBER_BYTES]) {
    gvn_span brief = {text, gvn_number_write(text, value, 15)};
    double read;
    if (gvn_field_number(brief, ' ', &read) && read == value)
        return brief;
    return (gvn_span){text, gvn_number_write(text, value, 17)};
}

static gvn_status add_properties(const reader *self, int64_t graph, gvn_graphs *graphs,
                                 gvn_error *error) {
    for (int kind = GRAPH_LABELS; kind <= GRAPH_ATTRIBUTES; kind++) {
        const gvn_table *table = &self->parts[kind].table;
        const char *stem = kind == GRAPH_LABELS ? "label" : "attributes";
        for (int64_t column = 0; column < table->columns; column++) {
            char name[40], value[GVN_NUMBER_BYTES];
            if (table->columns > 1)
                snprintf(name, sizeof name, "%s_%" PRId64, stem, column + 1);
            gvn_properties_add(&graphs->properties, gvn_span_of(table->columns > 1 ? name : stem),
                               spell(table->values[graph * table->columns + column], value));
        }
    }
    return graphs->properties.failed ? GVN_OUT_OF_MEMORY(error) : GVN_OK;
}

static gvn_status read_set(reader *self, const char *stem, int64_t limit, gvn_graphs *graphs,
                           gvn_error *error) {
    for (int kind = 0; kind < PARTS; kind++)
        GVN_TRY(read_part(&self->parts[kind], stem, kind, error));
    GVN_TRY(check_parts(self, error));
    gvn_status status = GVN_OK;
    for (int64_t graph = 0; graph < GVN_MIN(self->graph_count, limit) && !status; graph++) {
        gvn_arena arena = {0};
        status = add_graph(self, graph, graphs, &arena, error);
        gvn_arena_release(&arena);
        if (status == GVN_OK)
            status = add_properties(self, graph, graphs, error);
    }
    return status;
}

gvn_status gvn_tu_read(const char *stem, const gvn_graphs_read_options *options, gvn_graphs *graphs,
                       gvn_error *error) {
    if (options->adjacency != GVN_ADJACENCY_DEFAULT)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "an adjacency rule is for atoms, but %s_A.txt lists its edges", stem);
    if (options->id)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "a TU set has no id '%s': its graphs go by their position", options->id);
    reader self = {0};
    gvn_status status = read_set(&self, stem, options->limit, graphs, error);
    for (int kind = 0; kind < PARTS; kind++) {
        gvn_text_release(&self.parts[kind].path);
        gvn_table_release(&self.parts[kind].table);
    }
    gvn_arena_release(&self.arena);
    return status;
}
