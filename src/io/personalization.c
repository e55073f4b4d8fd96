/* gvn_personalization_read: rows of an id, and perhaps a weight. */
#include "base/array.h"
#include "src/io/keyed_rows.h"
#include "src/io/source.h"

#include <gravane/analytics.h>

#include <float.h>

/* Each vertex is its own key. */
static gvn_status make_keys(const gvn_graph *graph, gvn_names *names, gvn_keys *keys,
                            gvn_error *error) {
    *keys = (gvn_keys){graph->ids.offsets ? names : NULL, graph->rows.vertex_count};
    if (!keys->names)
        return GVN_OK;
    GVN_TRY(gvn_names_open(names, NULL, error));
    for (int32_t vertex = 0, key; vertex < graph->rows.vertex_count; vertex++) {
        const gvn_name name = gvn_name_of(names, gvn_span_of(gvn_graph_id(graph, vertex)), 0);
        GVN_TRY(gvn_names_add(names, &name, &key, error));
        if (key != vertex)
            return GVN_FAIL(error, GVN_ERROR_INPUT, "two vertices have the id '%.*s'",
                            GVN_EXCERPT(name.text));
    }
    return GVN_OK;
}

static gvn_status add_row(const gvn_keyed_rows *rows, const gvn_keyed_row *row,
                          const gvn_array *weights, double *total, gvn_error *error) {
    double weight = 1;
    if (row->key < 0)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "the graph has no vertex '%.*s'",
                        GVN_EXCERPT(row->id));
    if (rows->has_values && !gvn_field_number(row->value, rows->separator, &weight))
        return GVN_FAIL(error, GVN_ERROR_INPUT, "the weight of '%.*s', '%.*s', is no finite number",
                        GVN_EXCERPT(row->id), GVN_EXCERPT(row->value));
    if (weight < 0)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "the weight %.*s is negative",
                        GVN_EXCERPT(row->value));
    const int64_t place = row->key * weights->strides[0];
    const double sum = gvn_array_at(weights, place) + weight;
    if (sum > (weights->type == GVN_FLOAT32 ? FLT_MAX : DBL_MAX))
        return GVN_FAIL(error, GVN_ERROR_INPUT, "the weight of '%.*s' is too large",
                        GVN_EXCERPT(row->id));
    gvn_array_set(weights, place, sum);
    *total += weight;
    return GVN_OK;
}

static gvn_status add_rows(const char *path, const gvn_keyed_rows *rows, const gvn_array *weights,
                           gvn_error *error) {
    double total = 0;
    if (rows->count == 0)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "%s has no rows of id,weight", path);
    for (int64_t vertex = 0; vertex < weights->shape[0]; vertex++)
        gvn_array_set(weights, vertex * weights->strides[0], 0);
    for (const gvn_keyed_row *row = rows->rows; row < rows->rows + rows->count; row++)
        if (add_row(rows, row, weights, &total, error) != GVN_OK) {
            gvn_error_place(error, path, row->line);
            return GVN_ERROR_INPUT;
        }
    if (total == 0)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "%s: the personalization sums to zero", path);
    return GVN_OK;
}

gvn_status gvn_personalization_read(const char *path, const gvn_graph *graph,
                                    const gvn_array *weights, gvn_error *error) {
    if (!path || !graph)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the path or the graph is missing");
    const int64_t count = graph->rows.vertex_count;
    GVN_TRY(
        gvn_array_require(weights, "the weights", 1, &count, GVN_HOST_OUTPUT | GVN_REALS, error));
    gvn_keyed_request request = {path, GVN_KEYED_WEIGHTS,
                                 .headings = (const char *const[]){"weight", NULL}};
    gvn_names names = {0};
    gvn_keyed_rows rows = {0};
    gvn_status status = make_keys(graph, &names, &request.keys, error);
    if (status == GVN_OK)
        status = gvn_keyed_rows_read(&request, &rows, error);
    if (status == GVN_OK)
        status = add_rows(path, &rows, weights, error);
    gvn_names_close(&names);
    gvn_arena_release(&rows.arena);
    return status;
}
