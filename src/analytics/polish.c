/*
 * Local search from a set of k vertices: truncated power steps while they gain, and then single
 * swaps. A swap may lose edges, and what it moved must then stay put for some turns (tabu search).
 */
#include "base/mix.h"
#include "base/sort.h"
#include "src/analytics/search.h"

#include <string.h>

enum {
    SWAP_SEATS = 48, /* On each side: few vertices can move before the next survey. */
    SHED_SHARE = 4,  /* A set that is too large loses one in so many of its excess at a time. */
    SWAPS_A_SURVEY = 64,
    SHORTEST_BAN = 3,
    BAN_SPREAD = 8,
};

typedef struct gvn_seat {
    int32_t vertex;
    int32_t place;         /* Of a member, in their list. */
    uint32_t banned_until; /* A turn. */
} gvn_seat;

static int32_t most_seats(const gvn_polisher *self) {
    return SWAP_SEATS + self->k / 4;
}

gvn_status gvn_polisher_open(gvn_polisher *self, const gvn_csr *rows, gvn_search *search,
                             gvn_error *error) {
    gvn_arena *arena = &search->workspace.arena;
    *self = (gvn_polisher){.rows = *rows, .k = search->k, .top_k = search->top_k};
    if (GVN_NEW(arena, self->pulls, rows->vertex_count) &&
        GVN_NEW(arena, self->levels, rows->vertex_count) &&
        GVN_NEW(arena, self->members, 2 * (int64_t)self->k) &&
        GVN_NEW(arena, self->weakest, most_seats(self)) &&
        GVN_NEW(arena, self->strongest, most_seats(self)) &&
        GVN_NEW(arena, self->keys, most_seats(self)))
        return GVN_OK;
    return GVN_OUT_OF_MEMORY(error);
}

/* Puts a vertex in the set, or takes it out. */
static void toggle(gvn_polisher *self, int32_t vertex) {
    uint32_t *pulls = self->pulls;
    const int sign = pulls[vertex] & 1 ? -1 : 1;
    self->edges += sign * (int64_t)(pulls[vertex] / 2);
    pulls[vertex] ^= 1;
    const int32_t *others = self->rows.neighbours + self->rows.offsets[vertex];
    const int64_t degree = gvn_csr_degree(&self->rows, vertex);
#pragma GCC unroll 4
    for (int64_t at = 0; at < degree; at++)
        pulls[others[at]] += (uint32_t)(2 * sign);
    self->work += degree;
}

static void admit(gvn_polisher *self, const int32_t *vertices) {
    for (int32_t at = 0; at < self->k; at++)
        if (!(self->pulls[vertices[at]] & 1)) {
            self->members[self->size++] = vertices[at];
            toggle(self, vertices[at]);
        }
}

/* Leaves the places of the members that are pulled least in the keys. */
static void find_weakest(gvn_polisher *self, int32_t count) {
    for (int32_t place = 0; place < self->size; place++)
        self->levels[place] = INT32_MAX - self->pulls[self->members[place]] / 2;
    self->top_k(self->levels, self->size, count, self->keys);
}

static void shed(gvn_polisher *self) {
    while (self->size > self->k) {
        const int32_t count = 1 + (self->size - self->k - 1) / SHED_SHARE;
        find_weakest(self, count);
        for (int32_t at = 0; at < count; at++)
            toggle(self, self->members[gvn_top_index(self->keys[at])]);
        int32_t kept = 0;
        for (int32_t place = 0; place < self->size; place++) {
            self->members[kept] = self->members[place];
            kept += (int32_t)(self->pulls[self->members[place]] & 1);
        }
        self->size = kept;
    }
}

/* Seats the weakest members and the strongest outsiders; if asked, in that order. */
static void survey(gvn_polisher *self, int32_t seats, bool sorted) {
    const int32_t length = self->rows.vertex_count;
    self->weak_count = GVN_MIN(seats, self->k);
    find_weakest(self, self->weak_count);
    gvn_sort_keys(self->keys, sorted ? self->weak_count : 0);
    for (int32_t at = 0; at < self->weak_count; at++) {
        const int32_t place = gvn_top_index(self->keys[self->weak_count - 1 - at]);
        self->weakest[at] = (gvn_seat){self->members[place], place, 0};
    }
    self->strong_count = GVN_MIN(seats, length - self->k);
    const uint32_t *pulls = self->pulls;
    uint32_t *restrict levels = self->levels;
    for (int32_t vertex = 0; vertex < length; vertex++)
        levels[vertex] = pulls[vertex] & 1 ? 0 : 1 + pulls[vertex] / 2;
    self->top_k(levels, length, self->strong_count, self->keys);
    gvn_sort_keys(self->keys, sorted ? self->strong_count : 0);
    for (int32_t at = 0; at < self->strong_count; at++)
        self->strongest[at] =
            (gvn_seat){gvn_top_index(self->keys[self->strong_count - 1 - at]), 0, 0};
    self->work += length / 2 + 4 * (int64_t)self->k + 64 * (int64_t)seats;
}

static void trade_seats(gvn_polisher *self, gvn_seat *member, gvn_seat *outsider) {
    self->members[member->place] = outsider->vertex;
    outsider->vertex = member->vertex;
    member->vertex = self->members[member->place];
}

static void exchange(gvn_polisher *self, int32_t seat) {
    toggle(self, self->weakest[seat].vertex);
    toggle(self, self->strongest[seat].vertex);
    trade_seats(self, &self->weakest[seat], &self->strongest[seat]);
}

/*
 * Trades members for all who are pulled more. If that overshoots, it undoes the less sure half. The
 * next step gets the seats that it is likely to need.
 */
static bool take_power_step(gvn_polisher *self, int32_t *seats) {
    survey(self, *seats, true);
    int32_t count = 0;
    while (count < GVN_MIN(self->weak_count, self->strong_count) &&
           self->pulls[self->strongest[count].vertex] > self->pulls[self->weakest[count].vertex])
        count++;
    *seats = GVN_MIN(SWAP_SEATS / 2 + 2 * count, most_seats(self));
    const int64_t before = self->edges;
    for (int32_t at = 0; at < count; at++)
        exchange(self, at);
    for (; count > 0 && self->edges <= before; count /= 2)
        for (int32_t at = count / 2; at < count; at++)
            exchange(self, at);
    return self->edges > before;
}

static uint32_t draw_below(gvn_polisher *self, uint32_t count) {
    return (uint32_t)((gvn_mix(++self->random) >> 32) * count >> 32);
}

/* The seat whose pull, with these bits flipped, is highest; banned ones last, and ties by lot. */
static int32_t choose(gvn_polisher *self, const gvn_seat *seats, int32_t count, uint32_t flip,
                      uint32_t turn) {
    const uint32_t lot = draw_below(self, (uint32_t)count);
    uint64_t best = 0;
    for (int32_t at = 0; at < count; at++) {
        const uint32_t pull = (self->pulls[seats[at].vertex] ^ flip) + 1;
        const uint64_t key =
            (uint64_t)(seats[at].banned_until > turn ? 0 : pull) << 32 | ((uint32_t)at ^ lot);
        best = GVN_MAX(best, key);
    }
    self->work += count;
    return (int32_t)((uint32_t)best ^ lot);
}

/* The weakest member is chosen once the strongest outsider has joined, so their edge counts. */
static void swap_one(gvn_polisher *self, uint32_t turn) {
    gvn_seat *outsider =
        self->strongest + choose(self, self->strongest, self->strong_count, 0, turn);
    toggle(self, outsider->vertex);
    gvn_seat *member = self->weakest + choose(self, self->weakest, self->weak_count, ~0U, turn);
    toggle(self, member->vertex);
    trade_seats(self, member, outsider);
    const uint32_t ban = SHORTEST_BAN + draw_below(self, BAN_SPREAD);
    member->banned_until = turn + GVN_MIN(ban, (uint32_t)self->k) / 2 + 1;
    outsider->banned_until = turn + ban;
}

static int64_t keep(const gvn_polisher *self, int32_t *vertices) {
    memcpy(vertices, self->members, (size_t)self->k * sizeof *vertices);
    return self->edges;
}

int64_t gvn_polish(gvn_polisher *self, gvn_effort effort, int32_t *vertices,
                   const int32_t *partner) {
    memset(self->pulls, 0, (size_t)self->rows.vertex_count * sizeof *self->pulls);
    self->size = 0;
    self->edges = 0;
    admit(self, vertices);
    if (self->k == self->rows.vertex_count)
        return self->edges;
    int64_t best = self->edges;
    if (partner)
        admit(self, partner);
    shed(self);
    self->random = gvn_mix(effort.seed);
    self->work = 0;
    for (int32_t seats = SWAP_SEATS; take_power_step(self, &seats) && self->work < effort.work;)
        continue;
    if (self->edges > best)
        best = keep(self, vertices);
    for (uint32_t turn = 0, idle = 0;
         idle < effort.patience && best < effort.most_edges && self->work < effort.work;
         turn++, idle++) {
        if (turn % SWAPS_A_SURVEY == 0)
            survey(self, SWAP_SEATS, false);
        swap_one(self, turn);
        if (self->edges > best) {
            best = keep(self, vertices);
            idle = 0;
        }
    }
    return best;
}
