/*
 * A set as flat arrays, whose names docs/files.md lists. They are unpacked through gvn_graphs_add,
 * so that they meet every check that a caller's arrays do.
 */
#include "base/array.h"
#include "base/error.h"
#include "base/memory.h"
#include "src/graph/set.h"

#include <inttypes.h>
#include <string.h>

#define PREFIX "graphs."
#define VERSION 1
/* The values and offsets of both sides' features, and room for the arrays of a model. */
#define MOST_PARTS (5 * GVN_MOST_FEATURES)

enum {
    HEADER, /* The version, the kind and the adjacency rule. */
    NODE_OFFSETS,
    EDGE_OFFSETS,
    EDGES,
    WEIGHTS,
    STARTS,
    IDS, /* A byte of UTF-8 in each number, and 0 after each id. */
    FIXED_PARTS
};

static const char *const fixed_names[FIXED_PARTS] = {
    "header", "node_offsets", "edge_offsets", "edges", "weights", "starts", "ids"};

/* What comes before a feature's name: for nodes and for edges. */
static const char *const value_names[2] = {"node_values.", "edge_values."};
static const char *const list_names[2] = {"node_lists.", "edge_lists."};

typedef struct packing {
    gvn_arena arena;
    int count;
    gvn_graphs_part parts[];
} packing;

/* Copies a view of one or two axes. */
static bool add_part(packing *self, const char *group, const char *name, gvn_array view) {
    size_t size = gvn_type_size(view.type), length = strlen(PREFIX) + strlen(group) + strlen(name);
    int64_t rows = view.shape[0], width = view.rank == 2 ? view.shape[1] : 1;
    char *whole, *data = gvn_arena_allocate(&self->arena, (size_t)(rows * width), size);
    if (!data || !GVN_NEW(&self->arena, whole, length + 1))
        return false;
    stpcpy(stpcpy(stpcpy(whole, PREFIX), group), name);
    for (int64_t row = 0; row < rows; row++)
        memcpy(data + (size_t)(row * width) * size,
               (const char *)view.data + (size_t)(row * view.strides[0]) * size,
               (size_t)width * size);
    view.data = data;
    view.strides[0] = width;
    self->parts[self->count++] = (gvn_graphs_part){whole, view};
    return true;
}

static bool spell_ids(const gvn_graphs *graphs, gvn_arena *arena, gvn_array *ids) {
    int64_t length = 0;
    for (int64_t index = 0; index < graphs->count; index++)
        length += (int64_t)strlen(graphs->ids[index]) + 1;
    int32_t *bytes;
    if (!GVN_NEW(arena, bytes, length))
        return false;
    *ids = gvn_vector(bytes, GVN_INT32, length);
    for (int64_t index = 0; index < graphs->count; index++, bytes++)
        for (const char *at = graphs->ids[index]; *at; at++)
            *bytes++ = (unsigned char)*at;
    return true;
}

static bool add_parts(packing *self, const gvn_graphs *graphs) {
    gvn_graphs_structure view = gvn_graphs_structure_of(graphs);
    int32_t header[] = {VERSION, (int32_t)graphs->kind, (int32_t)graphs->adjacency};
    gvn_array fixed[FIXED_PARTS] = {gvn_vector(header, GVN_INT32, GVN_COUNT_OF(header)),
                                    view.node_offsets,
                                    view.edge_offsets,
                                    view.edges,
                                    view.weights,
                                    view.starts};
    bool done = spell_ids(graphs, &self->arena, &fixed[IDS]);
    for (int part = 0; done && part < FIXED_PARTS; part++)
        done = add_part(self, fixed_names[part], "", fixed[part]);
    for (int side = 0; side < 2; side++)
        for (int place = 0; done; place++) {
            gvn_feature feature =
                (side ? gvn_graphs_edge_feature : gvn_graphs_node_feature)(graphs, place);
            if (!feature.name)
                break;
            done = add_part(self, value_names[side], feature.name, feature.values) &&
                   (!feature.offsets.type ||
                    add_part(self, list_names[side], feature.name, feature.offsets));
        }
    return done;
}

gvn_status gvn_graphs_pack(const gvn_graphs *graphs, gvn_graphs_part **parts, int *count,
                           gvn_error *error) {
    if (parts)
        *parts = NULL;
    if (!graphs || !parts || !count)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the set or a place for its parts is missing");
    size_t most = FIXED_PARTS +
                  2 * ((size_t)graphs->node_features.count + (size_t)graphs->edge_features.count);
    packing *self = gvn_allocate(1, sizeof *self + most * sizeof *self->parts);
    if (!self || !add_parts(self, graphs)) {
        gvn_graphs_parts_release(self ? self->parts : NULL);
        return GVN_OUT_OF_MEMORY(error);
    }
    *parts = self->parts;
    *count = self->count;
    return GVN_OK;
}

void gvn_graphs_parts_release(gvn_graphs_part *parts) {
    if (!parts)
        return;
    packing *self = (packing *)((char *)parts - offsetof(packing, parts));
    gvn_arena_release(&self->arena);
    gvn_free(self);
}

typedef struct unpacking {
    const gvn_graphs_part *parts;
    int count;
    const gvn_array *fixed[FIXED_PARTS];
    gvn_feature *whole[2], *slices[2]; /* Of the set, and of one graph. */
    int feature_counts[2];
    char *ids;
    gvn_arena arena;
} unpacking;

/* What follows the group in a part's name, or NULL. */
static const char *name_within(const gvn_graphs_part *part, const char *group) {
    if (!part->name || strncmp(part->name, PREFIX, strlen(PREFIX)) != 0)
        return NULL;
    const char *rest = part->name + strlen(PREFIX);
    return strncmp(rest, group, strlen(group)) == 0 ? rest + strlen(group) : NULL;
}

static const gvn_array *find_part(const unpacking *self, const char *group, const char *name) {
    for (int index = 0; index < self->count; index++) {
        const char *rest = name_within(&self->parts[index], group);
        if (rest && strcmp(rest, name) == 0)
            return &self->parts[index].array;
    }
    return NULL;
}

static double number_at(const gvn_array *vector, int64_t index) {
    return gvn_array_at(vector, index * vector->strides[0]);
}

static gvn_status take_fixed(unpacking *self, int part, int64_t length, gvn_error *error) {
    self->fixed[part] = find_part(self, fixed_names[part], "");
    if (!self->fixed[part])
        return GVN_FAIL(error, GVN_ERROR_INPUT, "the array " PREFIX "%s is missing",
                        fixed_names[part]);
    return gvn_host_array_check(self->fixed[part], fixed_names[part], part == EDGES ? 2 : 1,
                                (int64_t[]){length, 2}, error);
}

static gvn_status read_header(unpacking *self, gvn_graphs *graphs, gvn_error *error) {
    GVN_TRY(take_fixed(self, HEADER, GVN_ANY_EXTENT, error));
    const gvn_array *header = self->fixed[HEADER];
    if (header->shape[0] > 0 && number_at(header, 0) > VERSION)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "they are from a newer version of Gravane");
    GVN_TRY(take_fixed(self, HEADER, 3, error));
    double kind = number_at(header, 1), rule = number_at(header, 2);
    bool has_rule = rule == GVN_ADJACENCY_GAUSSIAN || rule == GVN_ADJACENCY_TENT;
    if (number_at(header, 0) != VERSION || !(has_rule || rule == GVN_ADJACENCY_DEFAULT) ||
        !(kind == GVN_GRAPHS_LISTED || kind == (has_rule ? GVN_GRAPHS_ATOMS : GVN_GRAPHS_BONDS)))
        return GVN_FAIL(error, GVN_ERROR_INPUT, "their header is damaged");
    graphs->kind = (gvn_graphs_kind)kind;
    graphs->adjacency = (gvn_adjacency)rule;
    return GVN_OK;
}

static gvn_status check_offsets(const unpacking *self, int part, int64_t total, gvn_error *error) {
    const gvn_array *offsets = self->fixed[part];
    bool valid = offsets->type == GVN_INT64 && offsets->shape[0] > 0 &&
                 number_at(offsets, 0) == 0 &&
                 number_at(offsets, offsets->shape[0] - 1) == (double)total;
    for (int64_t index = 1; valid && index < offsets->shape[0]; index++)
        valid = number_at(offsets, index) >= number_at(offsets, index - 1);
    return valid ? GVN_OK
                 : GVN_FAIL(error, GVN_ERROR_INPUT, "%s must be int64, and rise from 0 to %" PRId64,
                            fixed_names[part], total);
}

static gvn_status read_ids(unpacking *self, gvn_error *error) {
    GVN_TRY(take_fixed(self, IDS, GVN_ANY_EXTENT, error));
    int64_t length = self->fixed[IDS]->shape[0], ends = 0;
    if (!GVN_NEW(&self->arena, self->ids, length))
        return GVN_OUT_OF_MEMORY(error);
    for (int64_t index = 0; index < length; index++) {
        double byte = number_at(self->fixed[IDS], index);
        if (!(byte >= 0 && byte <= UINT8_MAX))
            return GVN_FAIL(error, GVN_ERROR_INPUT, "their ids are not text");
        self->ids[index] = (char)(unsigned char)byte;
        ends += self->ids[index] == 0;
    }
    if (ends != self->fixed[NODE_OFFSETS]->shape[0] - 1)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "there is not one id for each graph");
    return GVN_OK;
}

static gvn_status find_features(unpacking *self, int side, int64_t items, gvn_error *error) {
    if (!GVN_NEW(&self->arena, self->whole[side], self->count) ||
        !GVN_NEW(&self->arena, self->slices[side], self->count))
        return GVN_OUT_OF_MEMORY(error);
    for (int index = 0; index < self->count; index++) {
        const char *name = name_within(&self->parts[index], value_names[side]);
        if (!name)
            continue;
        const gvn_array *lists = find_part(self, list_names[side], name);
        self->whole[side][self->feature_counts[side]++] =
            (gvn_feature){name, self->parts[index].array, lists ? *lists : (gvn_array){0}};
    }
    gvn_features found = {side ? "edge" : "node", self->whole[side], self->feature_counts[side]};
    return gvn_features_check(found, items, error);
}

static gvn_status check_parts(unpacking *self, gvn_error *error) {
    GVN_TRY(take_fixed(self, NODE_OFFSETS, GVN_ANY_EXTENT, error));
    GVN_TRY(take_fixed(self, EDGE_OFFSETS, self->fixed[NODE_OFFSETS]->shape[0], error));
    GVN_TRY(take_fixed(self, STARTS, GVN_ANY_EXTENT, error));
    GVN_TRY(take_fixed(self, EDGES, GVN_ANY_EXTENT, error));
    int64_t nodes = self->fixed[STARTS]->shape[0], edges = self->fixed[EDGES]->shape[0];
    GVN_TRY(take_fixed(self, WEIGHTS, edges, error));
    GVN_TRY(check_offsets(self, NODE_OFFSETS, nodes, error));
    GVN_TRY(check_offsets(self, EDGE_OFFSETS, edges, error));
    GVN_TRY(find_features(self, 0, nodes, error));
    GVN_TRY(find_features(self, 1, edges, error));
    return read_ids(self, error);
}

/* The rows of one graph, and `more` beyond them. */
static gvn_array slice(gvn_array array, const gvn_array *offsets, int64_t graph, int more) {
    int64_t first = (int64_t)number_at(offsets, graph);
    array.shape[0] = (int64_t)number_at(offsets, graph + 1) - first + more;
    if (array.data)
        array.data =
            (char *)array.data + first * array.strides[0] * (int64_t)gvn_type_size(array.type);
    return array;
}

static gvn_status add_graph(const unpacking *self, int64_t graph, const char *id,
                            gvn_graphs *graphs, gvn_error *error) {
    const gvn_array *offsets[2] = {self->fixed[NODE_OFFSETS], self->fixed[EDGE_OFFSETS]};
    for (int side = 0; side < 2; side++)
        for (int place = 0; place < self->feature_counts[side]; place++) {
            gvn_feature *feature = &self->slices[side][place];
            *feature = self->whole[side][place];
            if (feature->offsets.type)
                feature->offsets = slice(feature->offsets, offsets[side], graph, 1);
            else
                feature->values = slice(feature->values, offsets[side], graph, 0);
        }
    gvn_graph_arrays arrays = {.size = sizeof arrays,
                               .id = id,
                               .edges = slice(*self->fixed[EDGES], offsets[1], graph, 0),
                               .weights = slice(*self->fixed[WEIGHTS], offsets[1], graph, 0),
                               .starts = slice(*self->fixed[STARTS], offsets[0], graph, 0),
                               .node_features = self->slices[0],
                               .node_feature_count = self->feature_counts[0],
                               .edge_features = self->slices[1],
                               .edge_feature_count = self->feature_counts[1]};
    arrays.node_count = arrays.starts.shape[0];
    return gvn_graphs_add_arrays(graphs, &arrays, true, error);
}

static gvn_status unpack(unpacking *self, gvn_graphs *graphs, gvn_error *error) {
    if (self->count > MOST_PARTS)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "they are among more than %d arrays", MOST_PARTS);
    GVN_TRY(read_header(self, graphs, error));
    GVN_TRY(check_parts(self, error));
    gvn_graphs_kind kind = graphs->kind;
    const char *id = self->ids;
    for (int64_t graph = 0; graph + 1 < self->fixed[NODE_OFFSETS]->shape[0]; graph++) {
        GVN_TRY(add_graph(self, graph, id, graphs, error));
        id += strlen(id) + 1;
    }
    graphs->kind = kind;
    return GVN_OK;
}

gvn_status gvn_graphs_unpack(const gvn_graphs_part *parts, int count, gvn_graphs **graphs,
                             gvn_error *error) {
    GVN_TRY(gvn_graphs_create(graphs, error));
    unpacking self = {.parts = parts, .count = parts ? count : 0};
    gvn_status status = unpack(&self, *graphs, error);
    gvn_arena_release(&self.arena);
    if (status != GVN_OK && status != GVN_ERROR_MEMORY) {
        /* A wrong shape is the fault of what was stored, not of the call. */
        status = GVN_ERROR_INPUT;
        gvn_error_prefix(error, "the stored graphs cannot be read: ");
        if (error)
            error->status = status;
    }
    return gvn_graphs_settle(graphs, status);
}
