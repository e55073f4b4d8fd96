/* A set of graphs as one disjoint union. Nodes get their attributes, and then a one-hot label. */
#include "src/gnn/reading.h"

#include "base/graphs.h"
#include "src/io/number_text.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const gvn_column *find_feature(const gvn_graphs *graphs, const char *name) {
    for (int i = 0; i < graphs->node_features.count; i++) {
        const gvn_column *column = &graphs->node_features.columns[i];
        if (strcmp(column->name, name) == 0 && !column->offsets)
            return column;
    }
    return NULL;
}

static int compare_numbers(const void *first, const void *second) {
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

/* The features, as sparse rows that all have the same number of entries. */
typedef struct encoding {
    int64_t nodes, width, count;
    const char **names;
    float *values;
    int32_t *columns;
} encoding;

static bool add_numbers(encoding *self, const gvn_column *numbers, gvn_arena *arena) {
    for (int place = 0; place < numbers->width; place++, self->count++) {
        for (int64_t node = 0; node < self->nodes; node++) {
            self->values[node * self->width + place] =
                (float)numbers->values[node * numbers->width + place];
            self->columns[node * self->width + place] = place;
        }
        self->names[place] = gvn_arena_print(arena, "%s[%d]", numbers->name, place);
        if (!self->names[place])
            return false;
    }
    return true;
}

/* A column for each value that occurs at `place`, in ascending order. */
static bool add_categories(encoding *self, const gvn_column *kinds, int place, double *sorted,
                           gvn_arena *arena) {
    int64_t distinct = 0, entry = self->width - kinds->width + place;
    for (int64_t node = 0; node < self->nodes; node++)
        sorted[node] = kinds->values[node * kinds->width + place];
    qsort(sorted, (size_t)self->nodes, sizeof *sorted, compare_numbers);
    for (int64_t node = 0; node < self->nodes; node++)
        if (node == 0 || sorted[node] != sorted[distinct - 1])
            sorted[distinct++] = sorted[node];
    for (int64_t node = 0; node < self->nodes; node++) {
        const double *found = bsearch(&kinds->values[node * kinds->width + place], sorted,
                                      (size_t)distinct, sizeof *sorted, compare_numbers);
        self->values[node * self->width + entry] = 1;
        self->columns[node * self->width + entry] = (int32_t)(self->count + (found - sorted));
    }
    for (int64_t i = 0; i < distinct; i++) {
        char value[GVN_NUMBER_BYTES] = {0};
        gvn_number_write(value, sorted[i], DBL_DIG);
        self->names[self->count] = gvn_arena_print(arena, "%s[%d]=%s", kinds->name, place, value);
        if (!self->names[self->count++])
            return false;
    }
    return true;
}

static bool encode_nodes(gvn_data_reading *reading, const gvn_graphs *graphs) {
    const gvn_column *numbers = find_feature(graphs, "attributes");
    const gvn_column *kinds = find_feature(graphs, "label");
    kinds = kinds ? kinds : find_feature(graphs, "element");
    kinds = kinds || numbers ? kinds : find_feature(graphs, "degree");
    int number_width = numbers ? numbers->width : 0, kind_width = kinds ? kinds->width : 0;
    encoding self = {graphs->node_offsets[graphs->count], .width = number_width + kind_width};
    gvn_arena *arena = &reading->owned->arena;
    int64_t entries = self.nodes * self.width, *offsets;
    double *sorted;
    if (!GVN_NEW(arena, self.names, number_width + kind_width * self.nodes) ||
        !GVN_NEW(arena, self.values, entries) || !GVN_NEW(arena, self.columns, entries) ||
        !GVN_NEW(arena, offsets, self.nodes + 1) ||
        !GVN_NEW(&reading->scratch, sorted, self.nodes) ||
        (numbers && !add_numbers(&self, numbers, arena)))
        return false;
    for (int place = 0; place < kind_width; place++)
        if (!add_categories(&self, kinds, place, sorted, arena))
            return false;
    for (int64_t node = 0; node <= self.nodes; node++)
        offsets[node] = node * self.width;
    gvn_gnn_data *data = &reading->owned->data;
    data->features = gvn_vector(self.values, GVN_FLOAT32, entries);
    data->feature_columns = gvn_vector(self.columns, GVN_INT32, entries);
    data->feature_offsets = gvn_vector(offsets, GVN_INT64, self.nodes + 1);
    data->feature_count = self.count;
    data->feature_names = self.names;
    return true;
}

static bool join_graphs(gvn_owned_data *owned, const gvn_graphs *graphs) {
    int64_t most = 2 * graphs->edge_offsets[graphs->count], count = 0, *ends, *offsets;
    if (!GVN_NEW(&owned->arena, ends, 2 * most) ||
        !GVN_NEW(&owned->arena, offsets, graphs->count + 1))
        return false;
    memcpy(offsets, graphs->node_offsets, (size_t)(graphs->count + 1) * sizeof *offsets);
    for (int64_t graph = 0; graph < graphs->count; graph++)
        for (int64_t at = graphs->edge_offsets[graph]; at < graphs->edge_offsets[graph + 1]; at++) {
            int64_t low = offsets[graph] + graphs->edges[at].low;
            int64_t high = offsets[graph] + graphs->edges[at].high;
            ends[count] = ends[most + count + 1] = low;
            ends[most + count] = ends[count + 1] = high;
            count += 1 + (low != high);
        }
    owned->data.edges = gvn_matrix(ends, GVN_INT64, 2, count);
    owned->data.edges.strides[0] = most;
    owned->data.graph_offsets = gvn_vector(offsets, GVN_INT64, graphs->count + 1);
    return true;
}

static gvn_status check_attributes(const gvn_graphs *graphs, gvn_error *error) {
    const gvn_column *numbers = find_feature(graphs, "attributes");
    for (int64_t i = 0; numbers && i < graphs->node_offsets[graphs->count] * numbers->width; i++)
        if (fabs(numbers->values[i]) > FLT_MAX)
            return GVN_FAIL(error, GVN_ERROR_INPUT,
                            "an attribute of node %" PRId64 " is beyond the range of float32",
                            i / numbers->width + 1);
    return GVN_OK;
}

static gvn_status convert(gvn_data_reading *reading, const gvn_graphs *graphs, gvn_error *error) {
    const char **labels;
    GVN_TRY(check_attributes(graphs, error));
    reading->items = graphs->count;
    if (!encode_nodes(reading, graphs) || !join_graphs(reading->owned, graphs) ||
        !GVN_NEW(&reading->scratch, labels, graphs->count))
        return GVN_OUT_OF_MEMORY(error);
    for (int64_t graph = 0; graph < graphs->count; graph++) {
        GVN_TRY(gvn_item_name(reading, gvn_graphs_id(graphs, graph), error));
        labels[graph] = gvn_graphs_property(graphs, graph, "label");
    }
    return labels[0] ? gvn_labels_number(reading, labels, error) : GVN_OK;
}

gvn_status gvn_graph_set_read(gvn_data_reading *reading, gvn_error *error) {
    gvn_graphs *graphs;
    GVN_TRY(gvn_graphs_read(reading->files.graphs, NULL, &graphs, error));
    gvn_status status = convert(reading, graphs, error);
    if (status != GVN_OK)
        gvn_error_prefix(error, "%s: ", reading->files.graphs);
    gvn_graphs_release(graphs);
    return status;
}
