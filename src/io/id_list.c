/* A set's ids as keys, and lists of them that keep some graphs or leave them out. */
#include "src/io/conventions.h"
#include "src/io/keyed_rows.h"
#include "src/io/source.h"

#include <gravane/files.h>

/* A property that only counts the graphs, such as a rank, equals the default ids by chance. */
static bool holds_ids(const gvn_graphs *graphs, const char *property) {
    bool named = false;
    for (int64_t index = 0, number; index < graphs->count; index++) {
        const char *value = gvn_graphs_property(graphs, index, property);
        if (!value || !*value)
            continue;
        if (strcmp(value, graphs->ids[index]) != 0)
            return false;
        named |= !gvn_field_integer(gvn_span_of(value), ' ', &number) ||
                 number != gvn_graphs_number(graphs, index);
    }
    return named;
}

gvn_status gvn_graphs_keys(const gvn_graphs *graphs, gvn_names *names, gvn_keyed_request *request,
                           gvn_error *error) {
    GVN_TRY(gvn_names_open(names, NULL, error));
    for (int64_t index = 0; index < graphs->count; index++) {
        const gvn_name name = gvn_name_of(names, gvn_span_of(graphs->ids[index]), 0);
        GVN_TRY(gvn_names_add(names, &name, &(int32_t){0}, error));
    }
    request->keys = (gvn_keys){names, names->count};
    request->rows = graphs->limited ? -1 : graphs->records;
    const char *property;
    for (int place = 0, found = 0;
         found < GVN_MOST_ID_HEADINGS && (property = gvn_graphs_property_name(graphs, 0, place));
         place++)
        if (holds_ids(graphs, property))
            request->id_headings[found++] = property;
    return GVN_OK;
}

typedef struct id_list {
    gvn_keyed_request request;
    gvn_keyed_rows rows; /* Their values, if any, are the graphs' numbers. */
    const gvn_graphs *graphs;
    bool *listed;                 /* For each key, or with numbers for each record. */
    int64_t *keys;                /* Of each record; -1 if it gave no graph. */
    const gvn_keyed_row *unknown; /* The first row that names no graph. */
} id_list;

static void mark_rows(id_list *self) {
    const gvn_keyed_rows *rows = &self->rows;
    for (int64_t index = 0; index < rows->count; index++) {
        const gvn_keyed_row *row = &rows->rows[index];
        int64_t number = 0;
        const bool known = row->key >= 0 &&
                           (!rows->has_values || (gvn_field_integer(row->value, ' ', &number) &&
                                                  number >= 1 && number <= self->graphs->records &&
                                                  self->keys[number - 1] == row->key));
        if (known)
            self->listed[rows->has_values ? number - 1 : row->key] = true;
        else if (!self->unknown)
            self->unknown = row;
    }
}

static gvn_status refuse_unknown(const id_list *self, gvn_error *error) {
    const gvn_keyed_row *row = self->unknown;
    if (self->rows.has_values)
        return GVN_FAIL_AT(error, self->request.path, row->line,
                           "no graph has both the number %.*s and the id '%.*s'",
                           GVN_EXCERPT(row->value), GVN_EXCERPT(gvn_unguarded(row->id)));
    return GVN_FAIL_AT(error, self->request.path, row->line,
                       "no graph has the id '%.*s'; that of the first is '%s'",
                       GVN_EXCERPT(row->id), self->graphs->ids[0]);
}

static gvn_status choose_graphs(id_list *self, bool keep, gvn_graphs **subset, gvn_error *error) {
    const gvn_graphs *graphs = self->graphs;
    gvn_arena *arena = &self->rows.arena;
    int64_t *chosen, count = 0;
    if (!GVN_NEW(arena, chosen, graphs->count) || !GVN_NEW(arena, self->listed, graphs->records) ||
        !GVN_NEW(arena, self->keys, graphs->records))
        return GVN_OUT_OF_MEMORY(error);
    memset(self->keys, -1, (size_t)graphs->records * sizeof *self->keys);
    for (int64_t index = 0; index < graphs->count; index++)
        self->keys[graphs->origins[index].record] =
            gvn_key_of(self->request.keys, gvn_span_of(graphs->ids[index]));
    mark_rows(self);
    for (int64_t index = 0; index < graphs->count; index++) {
        const int64_t record = graphs->origins[index].record;
        if (self->listed[self->rows.has_values ? record : self->keys[record]] == keep)
            chosen[count++] = index;
    }
    if (self->unknown && (keep ? !graphs->limited : count == graphs->count))
        return refuse_unknown(self, error);
    if (count == 0)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "%s leaves no graph", self->request.path);
    const gvn_array indices = gvn_vector(chosen, GVN_INT64, count);
    return gvn_graphs_subset(graphs, &indices, subset, error);
}

gvn_status gvn_graphs_filter(gvn_graphs **graphs, const char *path, bool keep, gvn_error *error) {
    gvn_graphs *whole = *graphs, *subset = NULL;
    id_list list = {{path, GVN_KEYED_IDS, .headings = (const char *const[]){"graph_number", NULL}},
                    .graphs = whole};
    gvn_names names = {0};
    gvn_status status = gvn_graphs_keys(whole, &names, &list.request, error);
    if (status == GVN_OK)
        status = gvn_keyed_rows_read(&list.request, &list.rows, error);
    if (status == GVN_OK)
        status = choose_graphs(&list, keep, &subset, error);
    gvn_names_close(&names);
    gvn_arena_release(&list.rows.arena);
    GVN_TRY(status);
    subset->skipped = whole->skipped;
    subset->skipped_count = whole->skipped_count;
    whole->skipped = NULL;
    whole->skipped_count = 0;
    gvn_graphs_release(whole);
    *graphs = subset;
    return GVN_OK;
}
