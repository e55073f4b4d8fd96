#include "bench/cases/random_graphs.h"

#include "bench/cases/support.h"

#include <math.h>
#include <stdlib.h>

/* SplitMix64. */
uint64_t random_bits(uint64_t *state) {
    uint64_t bits = *state += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return bits ^ bits >> 31;
}

double random_uniform(uint64_t *state) {
    return (double)(random_bits(state) >> 11) * 0x1p-53;
}

static int random_below(uint64_t *state, int limit) {
    return (int)(random_uniform(state) * limit);
}

enum {
    FEATURES = 4,
    MOST_TAGS = 3
};

/* A node or an edge. All fields are doubles, so that each is a strided view of an array of these.
 */
typedef struct item {
    double ends[2];
    double weight;
    double label, length, attributes[3];
    double first_tag;
} item;

typedef struct items {
    item *rows; /* With one more at the end, for the last list's offset. */
    double *tags;
    int64_t count;
} items;

static gvn_array view(const double *field, int64_t count, int width) {
    gvn_array array = width == 1 ? gvn_vector(field, GVN_FLOAT64, count)
                                 : gvn_matrix(field, GVN_FLOAT64, count, width);
    array.strides[0] = sizeof(item) / sizeof(double);
    return array;
}

static bool allocate_items(items *self) {
    self->rows = calloc((size_t)self->count + 1, sizeof(item));
    self->tags = calloc((size_t)self->count + 1, MOST_TAGS * sizeof(double));
    return self->rows && self->tags;
}

static void draw_features(const items *self, int labels, gvn_feature *features, uint64_t *state) {
    item *rows = self->rows;
    int64_t count = self->count, tags = 0;
    for (item *row = rows; row < rows + count; row++) {
        row->weight = pow(100, random_uniform(state)) / 10;
        row->label = random_below(state, labels);
        row->length = 1 + 2 * random_uniform(state);
        for (int place = 0; place < 3; place++)
            row->attributes[place] = 0.1 + 0.9 * random_uniform(state);
        for (int left = 1 + random_below(state, MOST_TAGS); left > 0; left--)
            self->tags[tags++] = random_below(state, 4);
        row[1].first_tag = (double)tags;
    }
    features[0] = (gvn_feature){.name = "label", .values = view(&rows->label, count, 1)};
    features[1] = (gvn_feature){.name = "length", .values = view(&rows->length, count, 1)};
    features[2] = (gvn_feature){.name = "attributes", .values = view(rows->attributes, count, 3)};
    features[3] = (gvn_feature){.name = "tags",
                                .values = gvn_vector(self->tags, GVN_FLOAT64, tags),
                                .offsets = view(&rows->first_tag, count + 1, 1)};
}

static bool are_joined(int low, int high, int nodes, const graph_recipe *recipe, uint64_t *state) {
    if (recipe->isolated && (low % 5 == 4 || high % 5 == 4))
        return false;
    if (low == high)
        return recipe->loops && low % 3 == 0;
    int hub = nodes / 10 * 5;
    return (recipe->hub && (low == hub || high == hub)) ||
           random_uniform(state) * (nodes - 1) < recipe->degree;
}

/* Counts the edges, and stores them if `rows` is not NULL. */
static int64_t draw_edges(int nodes, const graph_recipe *recipe, uint64_t state, item *rows) {
    int64_t count = 0;
    for (int low = 0; low < nodes; low++)
        for (int high = low; high < nodes; high++) {
            if (!are_joined(low, high, nodes, recipe, &state))
                continue;
            if (rows)
                rows[count] = (item){.ends = {low, high}};
            count++;
        }
    return count;
}

static gvn_status add_items(gvn_graphs *graphs, const items *nodes, const items *edges,
                            const graph_recipe *recipe, uint64_t *state, gvn_error *error) {
    gvn_feature node_features[FEATURES], edge_features[FEATURES];
    draw_features(nodes, 4, node_features, state);
    draw_features(edges, recipe->edge_labels, edge_features, state);
    for (int64_t node = 1; node < nodes->count; node += 4)
        nodes->rows[node].weight = 0;
    gvn_graph_arrays arrays = GVN_GRAPH_ARRAYS_INIT;
    arrays.node_count = nodes->count;
    arrays.edges = view(edges->rows->ends, edges->count, 2);
    if (recipe->weighted)
        arrays.weights = view(&edges->rows->weight, edges->count, 1);
    if (recipe->starts)
        arrays.starts = view(&nodes->rows->weight, nodes->count, 1);
    arrays.node_features = node_features;
    arrays.edge_features = edge_features;
    arrays.node_feature_count = arrays.edge_feature_count = FEATURES;
    return gvn_graphs_add(graphs, &arrays, error);
}

gvn_status random_graph_add(gvn_graphs *graphs, int nodes, const graph_recipe *recipe,
                            uint64_t *state, gvn_error *error) {
    uint64_t edge_seed = random_bits(state);
    items node_items = {.count = nodes};
    items edge_items = {.count = draw_edges(nodes, recipe, edge_seed, NULL)};
    gvn_status status;
    if (allocate_items(&node_items) && allocate_items(&edge_items)) {
        draw_edges(nodes, recipe, edge_seed, edge_items.rows);
        status = add_items(graphs, &node_items, &edge_items, recipe, state, error);
    } else {
        status = OUT_OF_MEMORY(error);
    }
    free(node_items.rows);
    free(node_items.tags);
    free(edge_items.rows);
    free(edge_items.tags);
    return status;
}

typedef double point[3];

static bool clashes(point *positions, int atom, int parent) {
    for (int other = 0; other < atom; other++) {
        double squares = 0;
        for (int axis = 0; axis < 3; axis++)
            squares += pow(positions[atom][axis] - positions[other][axis], 2);
        if (other != parent && squares < 1.8 * 1.8)
            return true;
    }
    return false;
}

/* Bonds an atom to one of the first `parents`, further off each time that no room is found. */
static void place_atom(point *positions, int atom, int parents, double length, uint64_t *state) {
    for (int attempt = 0;; attempt++) {
        int parent = random_below(state, parents);
        double height = 2 * random_uniform(state) - 1, angle = 2 * M_PI * random_uniform(state);
        double radius = sqrt(1 - height * height);
        point direction = {radius * cos(angle), radius * sin(angle), height};
        for (int axis = 0; axis < 3; axis++)
            positions[atom][axis] =
                positions[parent][axis] + direction[axis] * length * (1 + 0.0005 * attempt);
        if (!clashes(positions, atom, parent))
            return;
    }
}

gvn_status random_molecule_add(gvn_graphs *graphs, int atoms, gvn_adjacency adjacency,
                               uint64_t *state, gvn_error *error) {
    static const int32_t skeleton[] = {6, 6, 6, 6, 6, 6, 6, 7, 7, 8, 8, 16};
    int32_t *elements = calloc((size_t)atoms, sizeof *elements);
    point *positions = calloc((size_t)atoms, sizeof *positions);
    gvn_status status = elements && positions ? GVN_OK : OUT_OF_MEMORY(error);
    int heavy = (atoms + 1) / 2;
    for (int atom = 0; atom < atoms && status == GVN_OK; atom++) {
        elements[atom] = atom < heavy ? skeleton[random_below(state, COUNT_OF(skeleton))] : 1;
        double length = (atom < heavy ? 1.35 : 0.98) * (1 + 0.12 * random_uniform(state));
        if (atom > 0)
            place_atom(positions, atom, atom < heavy ? atom : heavy, length, state);
    }
    gvn_array element_array = gvn_vector(elements, GVN_INT32, atoms);
    gvn_array position_array = gvn_matrix(positions, GVN_FLOAT64, atoms, 3);
    if (status == GVN_OK)
        status =
            gvn_graphs_add_atoms(graphs, NULL, &element_array, &position_array, adjacency, error);
    free(elements);
    free(positions);
    return status;
}
