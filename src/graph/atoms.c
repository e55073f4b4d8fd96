/*
 * Graphs from atoms in space. Both rules are functions of s = (r / scale)^2, the scale being that
 * of the two elements.
 */
#include "base/array.h"
#include "base/error.h"
#include "base/memory.h"
#include "src/graph/cells.h"
#include "src/graph/elements.h"
#include "src/graph/set.h"

#include <inttypes.h>
#include <math.h>

/* A Gaussian weight is 1e-12 of another if its s is larger by 2 ln(1e12). */
#define NEGLIGIBLE 55.27
/* From here on, exp(-s / 2) is 0 in float64. */
#define VANISHING 1491.0
/* Nearly every atom has a neighbour within this s. */
#define CLOSE 4.0
/* The atoms that searches may try. The densest solids need a fifth of this for each atom. */
#define FIRST_ALLOWANCE (1 << 26)
#define ALLOWANCE_AN_ATOM (1 << 18)
/* Atoms within 2 angstrom of one, in a molecule too large to join all pairs. Diamond has 4. */
#define MOST_CROWDED 100
#define MOST_UNCHECKED 1000

typedef struct atom {
    double reach;  /* It keeps the edges whose s is less than this. */
    double widest; /* The largest scale between it and any of the elements. */
    int32_t kind;
} atom;

typedef struct molecule {
    gvn_adjacency rule;
    gvn_lattice lattice;
    atom *atoms;
    double (*positions)[3];
    int32_t count;
    int32_t *elements;
    int kinds;      /* The number of different elements. */
    double *scales; /* 1 / scale^2, for each pair of kinds. */
    gvn_cells cells;
    bool crowded;
    gvn_edge *edges;
    double *lengths;
    size_t edge_count, edge_capacity, length_capacity;
} molecule;

static gvn_status read_atoms(molecule *self, const gvn_array *elements, const gvn_array *positions,
                             gvn_error *error) {
    for (int32_t node = 0; node < self->count; node++) {
        double element = gvn_array_at(elements, node * elements->strides[0]);
        if (!(element >= 1 && element <= GVN_LAST_ELEMENT) || element != (int32_t)element)
            return GVN_FAIL(error, GVN_ERROR_INPUT,
                            "atom %d has the atomic number %g; radii are known for 1 to %d", node,
                            element, GVN_LAST_ELEMENT);
        self->elements[node] = (int32_t)element;
        for (int axis = 0; axis < 3; axis++) {
            double place = gvn_array_at(positions, node * positions->strides[0] +
                                                       axis * positions->strides[1]);
            if (!isfinite(place))
                return GVN_FAIL(error, GVN_ERROR_INPUT, "the position of atom %d is not finite",
                                node);
            self->positions[node][axis] = place;
        }
    }
    return GVN_OK;
}

static gvn_status tabulate_scales(molecule *self, gvn_arena *arena, gvn_error *error) {
    unsigned char elements[GVN_LAST_ELEMENT] = {0};
    unsigned char kinds[GVN_LAST_ELEMENT + 1] = {0}; /* From 1. */
    for (int32_t node = 0; node < self->count; node++) {
        int32_t element = self->elements[node];
        if (!kinds[element]) {
            elements[self->kinds++] = (unsigned char)element;
            kinds[element] = (unsigned char)self->kinds;
        }
        self->atoms[node].kind = kinds[element] - 1;
    }
    if (!GVN_NEW(arena, self->scales, self->kinds * self->kinds))
        return GVN_OUT_OF_MEMORY(error);
    double widest[GVN_LAST_ELEMENT] = {0};
    for (int one = 0; one < self->kinds; one++)
        for (int other = 0; other < self->kinds; other++) {
            double scale = self->rule == GVN_ADJACENCY_TENT
                               ? 3 * gvn_mean_radius(elements[one], elements[other])
                               : gvn_bond_length(elements[one], elements[other]);
            self->scales[one * self->kinds + other] = 1 / (scale * scale);
            widest[one] = GVN_MAX(widest[one], scale);
        }
    for (int32_t node = 0; node < self->count; node++)
        self->atoms[node].widest = widest[self->atoms[node].kind];
    return GVN_OK;
}

static double scaled_distance(const molecule *self, int32_t node, gvn_neighbour other) {
    return other.squared_distance *
           self->scales[self->atoms[node].kind * self->kinds + self->atoms[other.atom].kind];
}

/* Finds at least the atoms whose s is under `reach`. The margin is for rounding. */
static int32_t search(molecule *self, int32_t node, double reach) {
    const int32_t count =
        gvn_cells_search(&self->cells, node, 1.000001 * sqrt(reach) * self->atoms[node].widest);
    int32_t close = 0;
    if (count > MOST_CROWDED && self->count > MOST_UNCHECKED)
        for (int32_t found = 0; found < count; found++)
            close += self->cells.found[found].squared_distance < 2 * 2;
    self->crowded |= close > MOST_CROWDED;
    return count;
}

/* After each atom's searches. It keeps time and memory in proportion to the atoms. */
static gvn_status check_searches(molecule *self, int32_t node, gvn_error *error) {
    if (self->crowded)
        return GVN_FAIL(error, GVN_ERROR_INPUT,
                        "more than %d atoms lie within 2 angstrom of atom %d; are the positions "
                        "there, and in angstrom?",
                        MOST_CROWDED, node);
    if (self->cells.allowance < 0)
        return GVN_FAIL(error, GVN_ERROR_INPUT,
                        "the search for neighbours is past its limit at atom %d; are the positions "
                        "in angstrom, and is a periodic cell reduced?",
                        node);
    self->cells.allowance += ALLOWANCE_AN_ATOM;
    return GVN_OK;
}

/* The kernel divides by each atom's total weight, so what is negligible depends on the atom. */
static double gaussian_reach(molecule *self, int32_t node) {
    double nearest = VANISHING, reach = CLOSE / 4;
    do {
        reach = GVN_MIN(4 * reach, nearest);
        for (int32_t found = search(self, node, reach); found-- > 0;) {
            double distance = scaled_distance(self, node, self->cells.found[found]);
            nearest = GVN_MIN(nearest, distance);
        }
    } while (nearest > reach);
    return nearest + NEGLIGIBLE;
}

/* Where both atoms reach each other, the first makes the edge. */
static void join(molecule *self, int32_t node, gvn_neighbour other) {
    double distance = scaled_distance(self, node, other);
    if (distance >= self->atoms[node].reach ||
        (other.atom < node && distance < self->atoms[other.atom].reach))
        return;
    double weight = self->rule == GVN_ADJACENCY_TENT ? 1 - sqrt(distance) : exp(-0.5 * distance);
    self->edges[self->edge_count] =
        (gvn_edge){GVN_MIN(node, other.atom), GVN_MAX(node, other.atom), weight};
    self->lengths[self->edge_count] = sqrt(other.squared_distance);
    self->edge_count += weight > 0;
}

static gvn_status find_edges(molecule *self, gvn_arena *arena, gvn_error *error) {
    bool tent = self->rule == GVN_ADJACENCY_TENT;
    GVN_TRY(gvn_cells_create(self->positions, self->count, &self->lattice,
                             self->atoms->widest * (tent ? 1 : sqrt(NEGLIGIBLE)), arena,
                             &self->cells, error));
    self->cells.allowance = FIRST_ALLOWANCE;
    for (int32_t node = 0; node < self->count; node++) {
        self->atoms[node].reach = tent ? 1 : gaussian_reach(self, node);
        GVN_TRY(check_searches(self, node, error));
    }
    self->cells.allowance = FIRST_ALLOWANCE;
    for (int32_t node = 0; node < self->count; node++) {
        int32_t count = search(self, node, self->atoms[node].reach);
        GVN_TRY(check_searches(self, node, error));
        size_t room = self->edge_count + (size_t)self->count;
        if (!gvn_reserve(&self->edges, &self->edge_capacity, room, sizeof *self->edges) ||
            !gvn_reserve(&self->lengths, &self->length_capacity, room, sizeof *self->lengths))
            return GVN_OUT_OF_MEMORY(error);
        for (int32_t found = 0; found < count; found++)
            join(self, node, self->cells.found[found]);
    }
    return GVN_OK;
}

static gvn_status append(gvn_graphs *graphs, const char *id, const molecule *self,
                         gvn_error *error) {
    /* Gaussian graphs are complete, whatever was too light to store. */
    int32_t others = self->count - 1;
    gvn_feature node_features[] = {
        {.name = "element", .values = gvn_vector(self->elements, GVN_INT32, self->count)},
        {.name = "degree", .values = gvn_vector(&others, GVN_INT32, self->count)}};
    node_features[1].values.strides[0] = 0;
    gvn_feature length = {.name = "length",
                          .values =
                              gvn_vector(self->lengths, GVN_FLOAT64, (int64_t)self->edge_count)};
    gvn_checked_graph graph = {
        .id = id,
        .kind = GVN_GRAPHS_ATOMS,
        .node_count = self->count,
        .edges = self->edges,
        .edge_count = (int64_t)self->edge_count,
        .node_features = {"node", node_features, self->rule == GVN_ADJACENCY_TENT ? 1 : 2},
        .edge_features = {"edge", &length, 1}};
    GVN_TRY(gvn_graphs_append(graphs, &graph, error));
    graphs->adjacency = self->rule;
    return GVN_OK;
}

static gvn_status build(molecule *self, const gvn_array *elements, const gvn_array *positions,
                        gvn_arena *arena, gvn_error *error) {
    GVN_TRY(gvn_host_array_check(elements, "elements", 1, (int64_t[]){GVN_ANY_EXTENT}, error));
    int64_t count = elements->shape[0];
    GVN_TRY(gvn_host_array_check(positions, "positions", 2, (int64_t[]){count, 3}, error));
    if (count < 1 || count > INT32_MAX)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "it has %" PRId64 " atoms, and needs 1 to %d",
                        count, INT32_MAX);
    self->count = (int32_t)count;
    if (!GVN_NEW(arena, self->atoms, count) || !GVN_NEW(arena, self->elements, count) ||
        !GVN_NEW(arena, self->positions, count))
        return GVN_OUT_OF_MEMORY(error);
    GVN_TRY(read_atoms(self, elements, positions, error));
    GVN_TRY(tabulate_scales(self, arena, error));
    return find_edges(self, arena, error);
}

static gvn_status add(gvn_graphs *graphs, const char *id, const gvn_array *elements,
                      const gvn_array *positions, const gvn_lattice *lattice,
                      gvn_adjacency adjacency, gvn_error *error) {
    molecule self = {.rule = adjacency ? adjacency : GVN_ADJACENCY_GAUSSIAN, .lattice = *lattice};
    if (!graphs)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the set of graphs is missing");
    if (self.rule != GVN_ADJACENCY_GAUSSIAN && self.rule != GVN_ADJACENCY_TENT)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "%d is no adjacency rule", (int)adjacency);
    if (graphs->adjacency && graphs->adjacency != self.rule)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "the set's earlier molecules were made by the other adjacency rule");
    gvn_arena arena = {0};
    gvn_status status = build(&self, elements, positions, &arena, error);
    if (status == GVN_OK)
        status = append(graphs, id, &self, error);
    gvn_arena_release(&arena);
    gvn_free(self.edges);
    gvn_free(self.lengths);
    if (status != GVN_OK)
        gvn_graphs_name_next(graphs, id, error);
    return status;
}

gvn_status gvn_graphs_add_atoms(gvn_graphs *graphs, const char *id, const gvn_array *elements,
                                const gvn_array *positions, gvn_adjacency adjacency,
                                gvn_error *error) {
    return add(graphs, id, elements, positions, &(gvn_lattice){0}, adjacency, error);
}

gvn_status gvn_graphs_add_periodic(gvn_graphs *graphs, const char *id, const gvn_array *elements,
                                   const gvn_array *positions, const gvn_array *cell,
                                   const bool periodic[3], gvn_adjacency adjacency,
                                   gvn_error *error) {
    GVN_TRY(gvn_host_array_check(cell, "cell", 2, (int64_t[]){3, 3}, error));
    gvn_lattice lattice;
    for (int row = 0; row < 3; row++) {
        lattice.periodic[row] = !periodic || periodic[row];
        for (int axis = 0; axis < 3; axis++)
            lattice.vectors[row][axis] =
                gvn_array_at(cell, row * cell->strides[0] + axis * cell->strides[1]);
    }
    return add(graphs, id, elements, positions, &lattice, adjacency, error);
}
