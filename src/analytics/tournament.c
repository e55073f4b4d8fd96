/*
 * From the candidates to one set. Each start is polished briefly. Then, round by round, each of the
 * better half takes what is good in one of the worse, and the fewer they are the longer they
 * search.
 */
#include "base/sort.h"
#include "src/analytics/search.h"
#include "src/graph/csr.h"

#include <omp.h>

enum {
    PATIENCE = 1000, /* The sets of a round share it. */
    LEAST_PATIENCE = 32,
    FIXED_STARTS = 2, /* Peeling's set, and the bound's. */
};

#define MOST_OVERLAP 0.8

typedef struct entrant {
    int32_t *vertices;
    int64_t edges;
} entrant;

typedef struct tournament {
    gvn_search *search;
    entrant *entrants;
    int count, threads;
    gvn_polisher *polishers;
    int32_t *room; /* For the entrants' vertices. */
    bool *covered, *seen;
    int64_t polished; /* How many times so far. */
} tournament;

static int32_t *enter(tournament *self) {
    self->entrants[self->count].vertices = self->room + (int64_t)self->count * self->search->k;
    return self->entrants[self->count++].vertices;
}

/* A candidate comes from a device, whose faults must not become wild indices on the host. */
static bool is_a_set(const tournament *self, const uint64_t *keys) {
    const uint32_t vertices = (uint32_t)self->search->core.rows.vertex_count;
    int32_t sound = 0;
    for (; sound < self->search->k; sound++) {
        const uint32_t vertex = (uint32_t)gvn_top_index(keys[sound]);
        if (vertex >= vertices || self->seen[vertex])
            break;
        self->seen[vertex] = true;
    }
    for (int32_t at = 0; at < sound; at++)
        self->seen[gvn_top_index(keys[at])] = false;
    return sound == self->search->k;
}

/* Takes a candidate unless most of it is in earlier starts, from which it would end the same. */
static void consider(tournament *self, const uint64_t *keys) {
    const int32_t k = self->search->k;
    if (!is_a_set(self, keys))
        return;
    int64_t overlap = 0;
    for (int32_t at = 0; at < k; at++)
        overlap += self->covered[gvn_top_index(keys[at])];
    if ((double)overlap > MOST_OVERLAP * k)
        return;
    int32_t *vertices = enter(self);
    for (int32_t at = 0; at < k; at++) {
        vertices[at] = gvn_top_index(keys[at]);
        self->covered[vertices[at]] = true;
    }
}

/* Returns the edges of the Spannogram's best candidate. */
static int64_t choose_starts(tournament *self) {
    const gvn_search *search = self->search;
    int32_t *peeled = enter(self), *loaded = search->heaviest ? enter(self) : NULL;
    for (int32_t at = 0; at < search->k; at++) {
        peeled[at] = at;
        if (loaded)
            loaded[at] = gvn_top_index(search->heaviest[at]);
    }
    /* Their counts are not needed again, and become keys that sort them. */
    uint64_t *ranking = search->candidate_edges;
    const int directions = search->options.directions, most = self->count + search->options.starts;
    for (int direction = 0; direction < directions; direction++)
        ranking[direction] = ranking[direction] * GVN_MOST_COUNT + (uint64_t)direction;
    gvn_sort_keys(ranking, directions);
    for (int place = directions; place-- > 0 && self->count < most;)
        consider(self, search->candidates + ranking[place] % GVN_MOST_COUNT * (uint64_t)search->k);
    return (int64_t)(ranking[directions - 1] / GVN_MOST_COUNT);
}

static int compare_entrants(const void *first, const void *second) {
    const entrant *one = first, *other = second;
    if (one->edges != other->edges)
        return one->edges > other->edges ? -1 : 1;
    return (one->vertices > other->vertices) - (one->vertices < other->vertices);
}

/* Puts the best first. Sets with as many edges are nearly always the same, and one of them stays.
 */
static void rank_entrants(tournament *self) {
    qsort(self->entrants, (size_t)self->count, sizeof(entrant), compare_entrants);
    int kept = 1;
    for (int at = 1; at < self->count; at++)
        if (self->entrants[at].edges < self->entrants[kept - 1].edges)
            self->entrants[kept++] = self->entrants[at];
    self->count = kept;
}

/* Only the first `staying` go on. Threads take a few each, and then the caller hears of it. */
static gvn_status play_round(tournament *self, int staying, gvn_error *error) {
    gvn_search *search = self->search;
    const gvn_csr *rows = &search->core.rows;
    const int64_t work = GVN_POLISH_WORK + 4 * gvn_csr_entries(rows);
    const int64_t patience = GVN_MIN(GVN_MAX(PATIENCE / GVN_MAX(staying, 2), LEAST_PATIENCE),
                                     4 * (int64_t)rows->vertex_count);
    const double expected = 2.0 * (search->options.starts + FIXED_STARTS);
    for (int first = 0; first < staying; first += 4 * self->threads) {
        const double done = GVN_MIN((double)(self->polished + first) / expected, 1);
        GVN_TRY(gvn_workspace_progress(
            &search->workspace, GVN_POLISH_PROGRESS + (0.99 - GVN_POLISH_PROGRESS) * done, error));
#pragma omp parallel for num_threads(self->threads) schedule(dynamic)
        for (int at = first; at < GVN_MIN(first + 4 * self->threads, staying); at++) {
            const gvn_effort effort = {search->most_edges, patience, work,
                                       search->options.seed * GVN_MOST_COUNT +
                                           (uint64_t)(self->polished + at)};
            const entrant *partner =
                staying + at < self->count ? &self->entrants[staying + at] : NULL;
            gvn_polisher own = self->polishers[omp_get_thread_num()];
            self->entrants[at].edges = gvn_polish(&own, effort, self->entrants[at].vertices,
                                                  partner ? partner->vertices : NULL);
        }
    }
    self->polished += staying;
    self->count = staying;
    rank_entrants(self);
    return GVN_OK;
}

static gvn_status prepare(tournament *self, gvn_error *error) {
    gvn_search *search = self->search;
    gvn_arena *arena = &search->workspace.arena;
    const int most = FIXED_STARTS + search->options.starts;
    const int threads = search->workspace.operation->device->threads;
    self->threads = GVN_MIN(gvn_csr_threads(&search->core.rows, threads), most);
    if (!GVN_NEW(arena, self->entrants, most) ||
        !GVN_NEW(arena, self->room, (int64_t)most * search->k) ||
        !GVN_NEW(arena, self->covered, search->core.rows.vertex_count) ||
        !GVN_NEW(arena, self->seen, search->core.rows.vertex_count) ||
        !GVN_NEW(arena, self->polishers, self->threads))
        return GVN_OUT_OF_MEMORY(error);
    for (int thread = 0; thread < self->threads; thread++)
        GVN_TRY(gvn_polisher_open(&self->polishers[thread], &search->core.rows, search, error));
    return GVN_OK;
}

gvn_status gvn_hold_tournament(gvn_search *search, gvn_densest_summary *summary, gvn_error *error) {
    tournament self = {.search = search};
    GVN_TRY(prepare(&self, error));
    summary->spannogram_density = 2 * (double)choose_starts(&self) / search->k;
    GVN_TRY(play_round(&self, self.count, error));
    for (bool last = false; !last && self.entrants->edges < search->most_edges;) {
        last = self.count <= 2; /* Even a lone set gets a long search. */
        GVN_TRY(play_round(&self, (self.count + 1) / 2, error));
    }
    int32_t *vertices = self.entrants->vertices;
    for (int32_t at = 0; at < search->k; at++)
        vertices[at] = search->core.vertices[vertices[at]];
    memcpy(search->core.vertices, vertices, (size_t)search->k * sizeof *vertices);
    return GVN_OK;
}
