/*
 * The grid wraps around on every axis. Along a lattice vector, that leads to the next image. In
 * open space it only lets far regions share cells, so that an outlying atom costs no memory.
 */
#include "src/graph/cells.h"

#include "base/error.h"

#include <math.h>
#include <string.h>

/* Up to this many atoms in open space, trying all pairs is quicker. */
#define FEW_ATOMS 64
/* In angstrom: no crystal has lattice planes so close, and their images would be countless. */
#define NARROWEST 0.2
#define LEAST_VOLUME 0.5
#define LAST_CELL 0x1p30
/* Finding a run of cells takes as long as trying so many atoms. */
#define RUN_COST 8

static double dot(const double a[3], const double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static void cross(const double a[3], const double b[3], double product[3]) {
    for (int axis = 0; axis < 3; axis++)
        product[axis] =
            a[(axis + 1) % 3] * b[(axis + 2) % 3] - a[(axis + 2) % 3] * b[(axis + 1) % 3];
}

static void scale(double vector[3], double factor) {
    for (int axis = 0; axis < 3; axis++)
        vector[axis] *= factor;
}

static void complete_basis(gvn_lattice *lattice) {
    double(*vectors)[3] = lattice->vectors;
    bool known[3] = {lattice->periodic[0], lattice->periodic[1], lattice->periodic[2]};
    for (int row = 0; row < 3; known[row++] = true) {
        int next = (row + 1) % 3, last = (row + 2) % 3;
        if (known[row])
            continue;
        double other[3] = {0};
        if (known[next] && known[last]) {
            cross(vectors[next], vectors[last], vectors[row]);
        } else if (known[next] || known[last]) {
            const double *given = vectors[known[next] ? next : last];
            other[fabs(given[2]) < fabs(given[1]) ? 2 : 1] = 1;
            cross(other, given, vectors[row]);
        } else {
            other[row] = 1;
            memcpy(vectors[row], other, sizeof other);
        }
        scale(vectors[row], 1 / sqrt(dot(vectors[row], vectors[row])));
    }
}

/* The duals then give places in units of the lattice's vectors. */
static gvn_status invert_lattice(gvn_cells *self, gvn_error *error) {
    double(*vectors)[3] = self->lattice.vectors, shortest = INFINITY;
    complete_basis(&self->lattice);
    for (int row = 0; row < 3; row++) {
        cross(vectors[(row + 1) % 3], vectors[(row + 2) % 3], self->duals[row]);
        scale(self->duals[row], 1 / dot(self->duals[row], vectors[row]));
        self->density[row] = sqrt(dot(self->duals[row], self->duals[row]));
        if (!(self->density[row] > 0 && self->density[row] < 1 / NARROWEST))
            return GVN_FAIL(error, GVN_ERROR_INPUT,
                            "the periodic cell is flat, or its vectors are not finite");
        if (self->lattice.periodic[row]) {
            double length = sqrt(dot(vectors[row], vectors[row]));
            self->furthest += length / 2;
            shortest = GVN_MIN(shortest, length);
        }
    }
    self->furthest = self->furthest > 0 ? 1.001 * GVN_MAX(self->furthest, shortest) : 0;
    return GVN_OK;
}

/* Even diamond has 5.7 cubic angstrom for an atom. */
static gvn_status check_density(const gvn_cells *self, int32_t count, gvn_error *error) {
    const gvn_lattice *lattice = &self->lattice;
    double normal[3];
    cross(lattice->vectors[0], lattice->vectors[1], normal);
    if (lattice->periodic[0] && lattice->periodic[1] && lattice->periodic[2] &&
        fabs(dot(normal, lattice->vectors[2])) < LEAST_VOLUME * count)
        return GVN_FAIL(error, GVN_ERROR_INPUT,
                        "the periodic cell is too small for its atoms; is it in angstrom?");
    return GVN_OK;
}

static gvn_status wrap_positions(gvn_cells *self, int32_t count, gvn_error *error) {
    for (int row = 0; row < 3; row++)
        for (int32_t atom = 0; self->lattice.periodic[row] && atom < count; atom++) {
            double turns = floor(dot(self->positions[atom], self->duals[row]));
            if (!(fabs(turns) < LAST_CELL))
                return GVN_FAIL(error, GVN_ERROR_INPUT, "atom %d is too far from the cell", atom);
            for (int axis = 0; axis < 3; axis++)
                self->positions[atom][axis] -= turns * self->lattice.vectors[row][axis];
        }
    return GVN_OK;
}

static double extent_of(const gvn_cells *self, int32_t count, int row) {
    double least = INFINITY, most = -INFINITY;
    for (int32_t atom = 0; atom < count; atom++) {
        double place = dot(self->positions[atom], self->duals[row]);
        least = GVN_MIN(least, place);
        most = GVN_MAX(most, place);
    }
    return most - least;
}

/* Cells are about `side` wide, and at most twice as many as the atoms. */
static void choose_grid(gvn_cells *self, int32_t count, double side) {
    const bool *periodic = self->lattice.periodic;
    double counts[3];
    for (int row = 0; row < 3; row++) {
        double width =
            periodic[row] ? 1 / self->density[row] : extent_of(self, count, row) + 2 * side;
        counts[row] = fmax(1, fmin(floor(width / side), count));
    }
    while (counts[0] * counts[1] * counts[2] > fmin(2.0 * count, LAST_CELL)) {
        int most = counts[1] > counts[0];
        most = counts[2] > counts[most] ? 2 : most;
        counts[most] = floor(0.75 * counts[most]);
    }
    for (int row = 0; row < 3; row++) {
        double factor = periodic[row] ? counts[row] : 1 / side;
        self->counts[row] = (int32_t)counts[row];
        self->density[row] *= factor;
        scale(self->duals[row], factor);
    }
}

static int64_t cell_at(double place) {
    return (int64_t)floor(place < LAST_CELL ? GVN_MAX(place, -LAST_CELL) : LAST_CELL);
}

static int64_t wrapped(int64_t cell, int32_t count) {
    return cell >= 0 && cell < count ? cell : (cell % count + count) % count;
}

static int32_t cell_of(const gvn_cells *self, int32_t atom) {
    int64_t index = 0;
    for (int row = 0; row < 3; row++) {
        int32_t count = self->counts[row];
        int64_t cell = count > 1 ? cell_at(dot(self->positions[atom], self->duals[row])) : 0;
        /* Rounding may leave a wrapped atom just outside; it belongs to this image still. */
        cell = self->lattice.periodic[row] ? GVN_MAX(0, GVN_MIN(cell, count - 1)) : cell;
        index = index * count + wrapped(cell, count);
    }
    return (int32_t)index;
}

gvn_status gvn_cells_create(double (*positions)[3], int32_t count, const gvn_lattice *lattice,
                            double radius, gvn_arena *arena, gvn_cells *cells, gvn_error *error) {
    *cells = (gvn_cells){.lattice = *lattice, .counts = {1, 1, 1}, .positions = positions};
    if (count > FEW_ATOMS || lattice->periodic[0] || lattice->periodic[1] || lattice->periodic[2]) {
        GVN_TRY(invert_lattice(cells, error));
        GVN_TRY(check_density(cells, count, error));
        GVN_TRY(wrap_positions(cells, count, error));
        choose_grid(cells, count, radius / 2);
    }
    int32_t total = cells->counts[0] * cells->counts[1] * cells->counts[2];
    if (!GVN_NEW(arena, cells->points, count) || !GVN_NEW(arena, cells->starts, total + 2) ||
        !GVN_NEW(arena, cells->found, (int64_t)count + 1) || !GVN_NEW(arena, cells->places, count))
        return GVN_OUT_OF_MEMORY(error);
    for (int32_t atom = 0; atom < count; atom++) {
        cells->places[atom] = cell_of(cells, atom);
        cells->starts[cells->places[atom] + 2]++;
    }
    for (int32_t cell = 0; cell < total; cell++)
        cells->starts[cell + 2] += cells->starts[cell + 1];
    for (int32_t atom = 0; atom < count; atom++)
        cells->points[cells->starts[cells->places[atom] + 1]++] =
            (gvn_cells_point){{positions[atom][0], positions[atom][1], positions[atom][2]}, atom};
    return GVN_OK;
}

typedef struct search {
    int32_t atom, count;
    double squared_radius;
    int64_t first[3], last[3]; /* Cells, before they wrap. */
} search;

static void scan_open(gvn_cells *self, search *query, int32_t begin, int32_t end) {
    const double *centre = self->positions[query->atom];
    int32_t count = query->count;
    for (const gvn_cells_point *point = self->points + begin; point < self->points + end; point++) {
        double step[3] = {point->position[0] - centre[0], point->position[1] - centre[1],
                          point->position[2] - centre[2]};
        double distance = dot(step, step);
        self->found[count] = (gvn_neighbour){distance, point->atom};
        count += (distance < query->squared_radius) & (point->atom != query->atom);
    }
    query->count = count;
}

/* The shift is added last, so that both atoms of a pair find the same distance to the bit. */
static void scan_image(gvn_cells *self, search *query, const int64_t cell[3], int32_t begin,
                       int32_t end) {
    const double *centre = self->positions[query->atom];
    double shift[3] = {0};
    for (int row = 0; row < 3; row++) {
        int64_t turns = (cell[row] - wrapped(cell[row], self->counts[row])) / self->counts[row];
        for (int axis = 0; self->lattice.periodic[row] && axis < 3; axis++)
            shift[axis] += (double)turns * self->lattice.vectors[row][axis];
    }
    for (const gvn_cells_point *point = self->points + begin; point < self->points + end; point++) {
        double step[3];
        for (int axis = 0; axis < 3; axis++)
            step[axis] = (point->position[axis] - centre[axis]) + shift[axis];
        double distance = dot(step, step);
        if (!(distance < query->squared_radius) || (point->atom == query->atom && distance == 0))
            continue;
        int32_t *place = &self->places[point->atom];
        if (*place >= query->count || self->found[*place].atom != point->atom)
            *place = query->count++;
        else if (self->found[*place].squared_distance <= distance)
            continue;
        self->found[*place] = (gvn_neighbour){distance, point->atom};
    }
}

/* Cells that follow each other on the last axis have their points in one run. */
static void scan_row(gvn_cells *self, search *query, int64_t cell[3]) {
    const int32_t *counts = self->counts;
    const int32_t *starts =
        self->starts +
        (wrapped(cell[0], counts[0]) * counts[1] + wrapped(cell[1], counts[1])) * counts[2];
    for (cell[2] = query->first[2]; cell[2] <= query->last[2] && self->allowance >= 0;) {
        int64_t first = wrapped(cell[2], counts[2]);
        int64_t run = GVN_MIN(query->last[2] - cell[2] + 1, counts[2] - first);
        if (self->furthest > 0)
            scan_image(self, query, cell, starts[first], starts[first + run]);
        else
            scan_open(self, query, starts[first], starts[first + run]);
        self->allowance -= RUN_COST + starts[first + run] - starts[first];
        cell[2] += run;
    }
}

int32_t gvn_cells_search(gvn_cells *cells, int32_t atom, double radius) {
    search query = {.atom = atom, .squared_radius = radius * radius};
    if (cells->furthest == 0 && cells->counts[0] * cells->counts[1] * cells->counts[2] == 1) {
        scan_open(cells, &query, 0, cells->starts[1]);
        cells->allowance -= cells->starts[1];
        return query.count;
    }
    for (int row = 0; row < 3; row++) {
        bool periodic = cells->lattice.periodic[row];
        double place = dot(cells->positions[atom], cells->duals[row]);
        double reach = (periodic ? GVN_MIN(radius, cells->furthest) : radius) * cells->density[row];
        query.first[row] = cell_at(place - reach);
        query.last[row] = cell_at(place + reach);
        if (!periodic)
            query.last[row] = GVN_MIN(query.last[row], query.first[row] + cells->counts[row] - 1);
    }
    int64_t cell[3];
    for (cell[0] = query.first[0]; cell[0] <= query.last[0] && cells->allowance >= 0; cell[0]++)
        for (cell[1] = query.first[1]; cell[1] <= query.last[1] && cells->allowance >= 0; cell[1]++)
            scan_row(cells, &query, cell);
    return query.count;
}
