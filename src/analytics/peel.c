/* Greedy peeling, and the core that it shows to be worth a search. */
#include "src/analytics/search.h"
#include "src/graph/csr.h"

#include <math.h>
#include <string.h>

enum {
    LOOKAHEAD = 16,
    BETWEEN_REPORTS = 1 << 22, /* Edges and vertices. */
    BATCH = 64,
    FEW_OUTSIDERS = 2,
    NEAR_A_CLIQUE = 8,        /* Such a set lacks at most one edge in so many. */
    FIRST_VERTICES = 1 << 13, /* The first try peels so many, and 8 for each of the k. */
    CHEAP_VERTICES = 1 << 10, /* The search has so many, and 4 for each of the k. */
    /* A larger core is cut to a share of the graph, which keeps its copy and vectors small. */
    LARGE_VERTICES = 1 << 21,
    LARGE_ENTRIES = 1 << 26,
};

typedef struct standing {
    int32_t degree; /* Among the vertices that are left; 0 once it is peeled. */
    int32_t place;
} standing;

/* The vertices that are left are a prefix of `order`, by falling degree. */
typedef struct peeler {
    standing *standings;
    int32_t *order;
    int32_t *above;     /* For each degree, how many of them have a higher one. */
    int32_t *remaining; /* Scratch for a batch of neighbours. */
    int32_t highest;
    int32_t least; /* Vertices of a lower degree are left out from the start... */
    int32_t count; /* ...and so many are not. */
} peeler;

static int threads_for(const gvn_search *search) {
    return gvn_csr_threads(&search->whole, search->workspace.operation->device->threads);
}

/* The highest degree that enough vertices reach. */
static int32_t guess_least(const gvn_search *search, peeler self) {
    const gvn_csr *rows = &search->whole;
    for (int32_t vertex = 0; vertex < rows->vertex_count; vertex++)
        self.above[gvn_csr_degree(rows, vertex)]++;
    int64_t wanted = FIRST_VERTICES + 8 * (int64_t)search->k;
    int32_t degree = self.highest;
    while (degree > 0 && (wanted -= self.above[degree]) > 0)
        degree--;
    return degree;
}

/* Lists the vertices that take part, and gives them their degrees among each other. */
static int32_t enlist(const gvn_search *search, peeler self, int32_t *listed) {
    const gvn_csr *rows = &search->whole;
    int32_t count = 0;
    for (int32_t vertex = 0; vertex < rows->vertex_count; vertex++) {
        self.standings[vertex].place = gvn_csr_degree(rows, vertex) >= self.least;
        listed[count] = vertex;
        count += self.standings[vertex].place;
    }
    /* Until they are all known, the degrees stay off the lines that the other threads read. */
#pragma omp parallel for schedule(dynamic, 256) num_threads(threads_for(search))
    for (int32_t at = 0; at < count; at++) {
        const int32_t *others = rows->neighbours + rows->offsets[listed[at]];
        const int32_t degree = (int32_t)gvn_csr_degree(rows, listed[at]);
        int32_t inside = self.least > 1 ? 0 : degree;
        for (int32_t entry = inside; entry < degree; entry++)
            inside += self.standings[others[entry]].place;
        self.order[at] = inside;
    }
    for (int32_t at = 0; at < count; at++)
        self.standings[listed[at]].degree = self.order[at];
    return count;
}

static void sort_by_degree(peeler self, const int32_t *listed) {
    memset(self.above, 0, ((size_t)self.highest + 1) * sizeof *self.above);
    for (int32_t at = 0; at < self.count; at++)
        self.above[self.standings[listed[at]].degree]++;
    for (int32_t degree = self.highest; degree > 0; degree--)
        self.above[degree - 1] += self.above[degree];
    for (int32_t at = 0; at < self.count; at++) {
        standing *own = &self.standings[listed[at]];
        own->place = --self.above[own->degree];
        self.order[own->place] = listed[at];
    }
}

/* It changes places with the last of its degree, and so becomes the first of the next. */
static void demote(peeler self, int32_t vertex) {
    const standing was = self.standings[vertex];
    const int32_t place = --self.above[was.degree - 1], other = self.order[place];
    self.order[was.place] = other;
    self.standings[other].place = was.place;
    self.order[place] = vertex;
    self.standings[vertex] = (standing){was.degree - 1, place};
}

/* The neighbours that are left are listed first, since a branch for each would be mispredicted. */
static void peel_last(const gvn_csr *rows, peeler self, int32_t left, int32_t *lower) {
    const int32_t vertex = self.order[left - 1], degree = self.standings[vertex].degree;
    lower[left - 1] = degree;
    self.standings[vertex].degree = 0;
    if (degree == 0)
        return;
    self.above[degree - 1] = left - 1;
    const int64_t end = rows->offsets[vertex + 1];
    for (int64_t first = rows->offsets[vertex]; first < end; first += BATCH) {
        int32_t count = 0;
        for (int64_t entry = first; entry < GVN_MIN(first + BATCH, end); entry++) {
            self.remaining[count] = rows->neighbours[entry];
            count += self.standings[rows->neighbours[entry]].degree > 0;
        }
        for (int32_t at = 0; at < count; at++)
            demote(self, self.remaining[at]);
    }
}

static gvn_status peel_all(gvn_search *search, peeler self, gvn_error *error) {
    const gvn_csr *rows = &search->whole;
    const double total = (double)(gvn_csr_entries(rows) + rows->vertex_count);
    int64_t done = 0, reported = 0;
    for (int32_t left = self.count; left > 0; left--) {
        /* These are likely to be next. */
        __builtin_prefetch(&rows->offsets[self.order[GVN_MAX(left - 9, 0)]]);
        __builtin_prefetch(&self.standings[self.order[GVN_MAX(left - 9, 0)]]);
        __builtin_prefetch(rows->neighbours + rows->offsets[self.order[GVN_MAX(left - 5, 0)]]);
        done += 1 + gvn_csr_degree(rows, self.order[left - 1]);
        peel_last(rows, self, left, search->core.lower);
        if (done - reported < BETWEEN_REPORTS)
            continue;
        reported = done;
        GVN_TRY(gvn_workspace_progress(&search->workspace,
                                       GVN_BOUND_PROGRESS * (double)done / total, error));
    }
    return GVN_OK;
}

/* The size of the largest subgraph whose degrees are all at least this; but at least k. */
static int32_t core_size(const gvn_search *self, int32_t size, double degree) {
    while (size > self->k && self->core.lower[size - 1] < degree)
        size--;
    return size;
}

/*
 * In the order of peeling, member i of any set has at most i lower neighbours in it, and at most
 * those that it has in the graph. The sum is greatest for the k highest counts, rising.
 */
static int64_t bound_by_order(const gvn_search *self, peeler peeled) {
    memset(peeled.above, 0, ((size_t)peeled.highest + 1) * sizeof *peeled.above);
    for (int32_t vertex = 0; vertex < peeled.count; vertex++)
        peeled.above[self->core.lower[vertex]]++;
    int64_t edges = 0;
    int32_t lower = peeled.highest;
    for (int32_t member = self->k - 1; member > 0; member--) {
        while (lower >= GVN_MAX(peeled.least, 1) && peeled.above[lower] == 0)
            lower--;
        peeled.above[lower]--;
        edges += GVN_MIN(member, lower);
    }
    return edges;
}

/*
 * Where peeling's set is nearly a clique, a better one lacks so few edges that it has at most
 * FEW_OUTSIDERS members outside the core of this degree. The last polishing looks for those.
 */
static double degree_near_a_clique(const gvn_search *self) {
    const int64_t k = self->k, all = k * (k - 1) / 2, lacking = all - self->core.peeled_edges;
    if (lacking > all / NEAR_A_CLIQUE)
        return 0;
    return floor((double)k - (double)lacking / (FEW_OUTSIDERS + 1) - FEW_OUTSIDERS / 2.0);
}

/*
 * A set that beats peeling has a part whose degrees are all above half of peeling's density. Its
 * other members may have less, so the search goes somewhat lower, and further while that is cheap.
 * The best split gives k vertices at least half the k-th core number, so for the bound a vertex
 * with fewer lower neighbours than that can bear those edges alone. Returns the least degree that
 * matters to either.
 */
static int32_t choose_core(gvn_search *self, peeler peeled) {
    gvn_core *core = &self->core;
    const int32_t count = peeled.count;
    const int64_t most_entries = GVN_MAX(LARGE_ENTRIES, gvn_csr_entries(&self->whole) / 4);
    int32_t affordable = self->k, deepest = 0;
    int64_t edges = 0;
    for (int32_t size = 1; size <= count; size++) {
        edges += core->lower[size - 1];
        if (size == self->k)
            core->peeled_edges = edges;
        if (size < self->k)
            continue;
        core->edges_a_vertex = GVN_MAX(core->edges_a_vertex, (double)edges / size);
        deepest = GVN_MAX(deepest, core->lower[size - 1]);
        if (2 * edges <= most_entries &&
            size <= GVN_MAX(LARGE_VERTICES, self->whole.vertex_count / 16))
            affordable = size;
    }
    const double promising = 0.9 * (double)core->peeled_edges / self->k;
    const int64_t cheap = GVN_MIN(CHEAP_VERTICES + 4 * (int64_t)self->k, count);
    /* The loads cannot prove less than their mean. */
    const bool balancing = core->edges_a_vertex * self->k < (double)gvn_plain_bound(self);
    core->balanced = balancing ? GVN_MIN(core_size(self, count, deepest / 2.0), affordable) : 0;
    int32_t searched =
        (int32_t)GVN_MAX(cheap, core_size(self, count, GVN_MIN(promising, deepest / 2.0)));
    searched = GVN_MIN(searched, core_size(self, count, degree_near_a_clique(self)));
    core->rows.vertex_count = GVN_MIN(GVN_MAX(searched, core->balanced), affordable);
    core->outer_load = GVN_MAX(peeled.least - 1, 0);
    for (int32_t vertex = core->balanced; vertex < count; vertex++)
        core->outer_load = GVN_MAX(core->outer_load, core->lower[vertex]);
    return (int32_t)GVN_MIN(promising, deepest / 2.0);
}

/* Most vertices have too few edges to matter. How few that is shows once the others are peeled. */
static gvn_status peel_enough(gvn_search *search, peeler self, gvn_error *error) {
    self.least = guess_least(search, self);
    for (int attempt = 0; attempt < 2; attempt++) {
        self.count = enlist(search, self, search->core.lower);
        sort_by_degree(self, search->core.lower);
        GVN_TRY(peel_all(search, self, error));
        const int32_t needed = choose_core(search, self);
        search->core.most_edges = bound_by_order(search, self);
        if (needed >= self.least)
            break;
        self.least = needed;
    }
    return GVN_OK;
}

gvn_status gvn_peel(gvn_search *search, gvn_error *error) {
    const gvn_csr *rows = &search->whole;
    gvn_core *core = &search->core;
    const size_t count = (size_t)rows->vertex_count;
    int32_t highest = 0;
    for (int32_t vertex = 0; vertex < rows->vertex_count; vertex++)
        highest = GVN_MAX(highest, (int32_t)gvn_csr_degree(rows, vertex));
    core->vertices = gvn_allocate(count, sizeof(int32_t));
    core->lower = gvn_allocate(count, sizeof(int32_t));
    const peeler self = {gvn_allocate(count, sizeof(standing)), core->vertices,
                         gvn_allocate((size_t)highest + 1, sizeof(int32_t)), (int32_t[BATCH]){0},
                         .highest = highest};
    const gvn_status status = self.standings && self.order && self.above && core->lower
                                  ? peel_enough(search, self, error)
                                  : GVN_OUT_OF_MEMORY(error);
    gvn_free(self.standings);
    gvn_free(self.above);
    return status;
}

/* `ordinals` has each vertex's number in the core plus 1, or 0. */
static void induce_rows(const gvn_search *self, const int32_t *ordinals, bool counting) {
    const gvn_csr *whole = &self->whole, *rows = &self->core.rows;
#pragma omp parallel for schedule(dynamic, 64) num_threads(threads_for(self))
    for (int32_t vertex = 0; vertex < rows->vertex_count; vertex++) {
        const int32_t source = self->core.vertices[vertex];
        const int32_t *others = whole->neighbours + whole->offsets[source];
        const int64_t degree = gvn_csr_degree(whole, source);
        if (counting) {
            int64_t count = 0;
            for (int64_t at = 0; at < degree; at++)
                count += ordinals[others[at]] > 0;
            rows->offsets[vertex + 1] = count;
            continue;
        }
        int64_t next[2] = {rows->offsets[vertex], rows->offsets[vertex] + self->core.lower[vertex]};
        for (int64_t at = 0; at < degree; at++) {
            __builtin_prefetch(&ordinals[others[GVN_MIN(at + 2 * LOOKAHEAD, degree - 1)]]);
            const int32_t other = ordinals[others[at]] - 1;
            if (other >= 0)
                rows->neighbours[next[other > vertex]++] = other;
        }
    }
}

gvn_status gvn_core_induce(gvn_search *self, gvn_error *error) {
    gvn_csr *rows = &self->core.rows;
    int32_t *ordinals = gvn_allocate((size_t)self->whole.vertex_count, sizeof *ordinals);
    rows->offsets = gvn_allocate((size_t)rows->vertex_count + 1, sizeof(int64_t));
    rows->neighbours = NULL;
    if (ordinals && rows->offsets) {
        for (int32_t vertex = 0; vertex < rows->vertex_count; vertex++)
            ordinals[self->core.vertices[vertex]] = vertex + 1;
        induce_rows(self, ordinals, true);
        for (int32_t vertex = 0; vertex < rows->vertex_count; vertex++)
            rows->offsets[vertex + 1] += rows->offsets[vertex];
        rows->neighbours = gvn_allocate((size_t)gvn_csr_entries(rows), sizeof(int32_t));
    }
    if (rows->neighbours)
        induce_rows(self, ordinals, false);
    gvn_free(ordinals);
    return rows->neighbours ? GVN_OK : GVN_OUT_OF_MEMORY(error);
}
