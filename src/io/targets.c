/* A number for each graph of a set: from a property, a text file or a NumPy array. */
#include "base/array.h"
#include "base/memory.h"
#include "src/graph/properties.h"
#include "src/io/keyed_rows.h"
#include "src/io/source.h"

#include <gravane/files.h>
#include <gravane/tables.h>

#include <math.h>
#include <string.h>
#include <sys/stat.h>

typedef struct request {
    const gvn_graphs *graphs;
    const gvn_array *targets;
    gvn_no_target_callback *missing;
    void *data;
    gvn_error fault; /* About the latest graph. */
} request;

/* Sets a graph's target, or passes on the fault if `status` says that it has none. */
static gvn_status settle(request *self, int64_t index, gvn_status status, double value,
                         gvn_error *error) {
    if (status != GVN_OK) {
        gvn_error_prefix(&self->fault,
                         "graph %" PRId64 " (%s): ", self->graphs->origins[index].record + 1,
                         self->graphs->ids[index]);
        if (!self->missing)
            return GVN_FAIL(error, GVN_ERROR_INPUT, "%s", self->fault.message);
        self->missing(self->data, self->fault.message);
    }
    gvn_array_set(self->targets, index * self->targets->strides[0], status ? NAN : value);
    return GVN_OK;
}

static gvn_status parse(gvn_span field, char separator, const char *name, double *value,
                        gvn_error *error) {
    if (gvn_span_length(field) == 0)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "its %s is missing", name);
    if (!gvn_field_number(field, separator, value))
        return GVN_FAIL(error, GVN_ERROR_INPUT, "its %s, '%.*s', is not a finite number", name,
                        GVN_EXCERPT(field));
    return GVN_OK;
}

static gvn_status from_property(request *self, const char *name, gvn_error *error) {
    for (int64_t index = 0; index < self->graphs->count; index++) {
        double value = 0;
        const char *text = gvn_graphs_property(self->graphs, index, name);
        gvn_status status =
            parse(gvn_span_trim(gvn_span_of(text ? text : "")), ' ', name, &value, &self->fault);
        GVN_TRY(settle(self, index, status, value, error));
    }
    return GVN_OK;
}

static gvn_status check_rows(const gvn_graphs *graphs, const char *path, int64_t rows,
                             gvn_error *error) {
    if (rows == graphs->records || (graphs->limited && rows > graphs->records))
        return GVN_OK;
    return GVN_FAIL(error, GVN_ERROR_INPUT,
                    "%s has %" PRId64 " targets for %" PRId64 " graphs, and no ids to join them by",
                    path, rows, graphs->records);
}

/* Notes the first row of each key. */
static gvn_status index_rows(const char *path, const gvn_keyed_rows *rows,
                             const gvn_keyed_row **firsts, gvn_error *error) {
    for (const gvn_keyed_row *row = rows->rows; row < rows->rows + rows->count; row++) {
        if (row->key < 0)
            continue;
        firsts[row->key] = firsts[row->key] ? firsts[row->key] : row;
        if (!gvn_span_equals(firsts[row->key]->value, row->value))
            return GVN_FAIL_AT(error, path, row->line,
                               "the id '%.*s' has another value on line %" PRId64,
                               GVN_EXCERPT(row->id), firsts[row->key]->line);
    }
    return GVN_OK;
}

static gvn_status from_rows(request *self, const gvn_keyed_request *file, gvn_keyed_rows *rows,
                            gvn_error *error) {
    const gvn_graphs *graphs = self->graphs;
    const char *path = file->path;
    const gvn_keyed_row **firsts;
    if (!GVN_NEW(&rows->arena, firsts, file->keys.count))
        return GVN_OUT_OF_MEMORY(error);
    GVN_TRY(rows->has_ids ? index_rows(path, rows, firsts, error)
                          : check_rows(graphs, path, rows->count, error));
    for (int64_t index = 0; index < graphs->count; index++) {
        const gvn_keyed_row *row =
            rows->has_ids ? firsts[gvn_key_of(file->keys, gvn_span_of(graphs->ids[index]))]
                          : &rows->rows[graphs->origins[index].record];
        double value = 0;
        gvn_status status =
            row ? parse(row->value, rows->separator, "target", &value, &self->fault)
                : GVN_FAIL(&self->fault, GVN_ERROR_INPUT, "%s has no row with its id", path);
        if (row && status != GVN_OK)
            gvn_error_place(&self->fault, path, row->line);
        GVN_TRY(settle(self, index, status, value, error));
    }
    return GVN_OK;
}

static gvn_status from_array(request *self, const char *path, gvn_reader *reader,
                             gvn_error *error) {
    const gvn_reader_info *info = gvn_reader_describe(reader);
    if (info->rank != 1 && (info->rank != 2 || info->shape[1] != 1))
        return GVN_FAIL(error, GVN_ERROR_INPUT, "%s is not a vector, with a number for each graph",
                        path);
    GVN_TRY(check_rows(self->graphs, path, info->shape[0], error));
    gvn_array values;
    GVN_TRY(gvn_reader_next(reader, info->shape[0], &values, error));
    for (int64_t index = 0; index < self->graphs->count; index++) {
        double value =
            gvn_array_at(&values, self->graphs->origins[index].record * values.strides[0]);
        gvn_status status = isfinite(value) ? GVN_OK
                                            : GVN_FAIL(&self->fault, GVN_ERROR_INPUT,
                                                       "its target in %s is not finite", path);
        GVN_TRY(settle(self, index, status, value, error));
    }
    return GVN_OK;
}

static gvn_status from_file(request *self, const char *path, const char *column, gvn_error *error) {
    if (!column && gvn_span_ends_with(gvn_span_of(path), ".npy")) {
        gvn_reader *reader;
        GVN_TRY(gvn_reader_open(path, NULL, &reader, error));
        gvn_status status = from_array(self, path, reader, error);
        gvn_reader_close(reader);
        return status;
    }
    gvn_keyed_request file = {path, GVN_KEYED_NUMBERS, .column = column};
    gvn_keyed_rows rows = {0};
    gvn_names names = {0};
    gvn_status status = gvn_graphs_keys(self->graphs, &names, &file, error);
    if (status == GVN_OK)
        status = gvn_keyed_rows_read(&file, &rows, error);
    if (status == GVN_OK)
        status = from_rows(self, &file, &rows, error);
    gvn_names_close(&names);
    gvn_arena_release(&rows.arena);
    return status;
}

static bool is_file(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 && !S_ISDIR(facts.st_mode);
}

/* `path` is a copy of the target, which may be cut at its last colon. */
static gvn_status from_path(request *self, const char *target, char *path, gvn_error *error) {
    char *colon = is_file(path) ? NULL : strrchr(path, ':');
    if (colon)
        *colon = '\0';
    if (is_file(path))
        return from_file(self, path, colon ? colon + 1 : NULL, error);
    char names[512];
    gvn_properties_list(gvn_graphs_properties(self->graphs, 0), names, sizeof names);
    return GVN_FAIL(error, GVN_ERROR_INPUT,
                    "the target '%s' is neither a file nor a property; graph 1 (%s) has %s", target,
                    self->graphs->ids[0], names);
}

gvn_status gvn_graphs_targets(const gvn_graphs *graphs, const char *target,
                              const gvn_array *targets, gvn_no_target_callback *missing, void *data,
                              gvn_error *error) {
    if (gvn_graphs_count(graphs) == 0 || !target)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the graphs or the target's name are missing");
    GVN_TRY(gvn_array_require(targets, "targets", 1, &graphs->count, GVN_HOST_OUTPUT | GVN_REALS,
                              error));
    request self = {.graphs = graphs, .targets = targets, .missing = missing, .data = data};
    for (int64_t index = 0; index < graphs->count; index++)
        if (gvn_graphs_property(graphs, index, target))
            return from_property(&self, target, error);
    char *path = gvn_copy_text(target);
    gvn_status status = path ? from_path(&self, target, path, error) : GVN_OUT_OF_MEMORY(error);
    gvn_free(path);
    return status;
}
