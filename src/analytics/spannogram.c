/* The Spannogram (Papailiopoulos et al.): each direction's k highest vertices are a candidate. */
#include "src/analytics/search.h"

#include <math.h>

#define BATCH_BYTES ((size_t)1 << 30) /* The scores that a device holds at a time. */
#define BATCH_FOR_A_THREAD 4
#define MEMBERS_A_THREAD 8192

typedef struct sweep {
    gvn_mirror leading, directions, scores, keys, floors, edges;
} sweep;

static float draw_normal(uint64_t seed, int direction, int axis) {
    const gvn_random bits = gvn_philox(seed, (uint64_t)direction, 1, (uint32_t)axis);
    return sqrtf(-2 * logf(1 - gvn_random_fraction(bits.x))) *
           cosf(2 * (float)M_PI * gvn_random_fraction(bits.y));
}

/* First each axis, both ways. Then random directions, in the first 2, 3... dimensions in turn. */
static void fill_directions(const gvn_densest_options *options, float *directions) {
    const int rank = options->rank;
    for (int direction = 0; direction < options->directions; direction++) {
        float *row = directions + (int64_t)direction * rank;
        if (direction < 2 * rank) {
            row[direction / 2] = direction % 2 ? -1 : 1;
            continue;
        }
        const int dimensions = rank == 1 ? 1 : 2 + direction % (rank - 1);
        for (int axis = 0; axis < dimensions; axis++)
            row[axis] = draw_normal(options->seed, direction, axis);
    }
}

/* A core that is too small to share out may still have candidates enough. */
static int threads_for(const gvn_search *search) {
    const double members = (double)search->options.directions * search->k;
    return (int)fmin(search->workspace.operation->device->threads, 1 + members / MEMBERS_A_THREAD);
}

static gvn_status prepare(gvn_search *search, sweep *self, int *batch, gvn_error *error) {
    gvn_workspace *workspace = &search->workspace;
    const int32_t length = search->core.rows.vertex_count;
    const int count = search->options.directions, rank = search->options.rank;
    const size_t row_bytes = (size_t)length * sizeof(float);
    const size_t key_bytes = (size_t)search->k * sizeof(uint64_t);
    const size_t direction_bytes = (size_t)rank * sizeof(float);
    size_t largest, bytes = gvn_lanczos_bytes(length, rank, &largest) + row_bytes;
    bytes += (size_t)count * (direction_bytes + key_bytes + 2 * sizeof(uint64_t));
    largest = GVN_MAX(largest, (size_t)count * GVN_MAX(key_bytes, direction_bytes));
    GVN_TRY(gvn_workspace_open(workspace, &search->core.rows, bytes, largest, error));
    GVN_TRY(gvn_lanczos(search, &self->leading, error));
    GVN_TRY(gvn_mirror_create(workspace, count, key_bytes, &self->keys, error));
    GVN_TRY(gvn_mirror_create(workspace, count, sizeof(uint64_t), &self->floors, error));
    GVN_TRY(gvn_mirror_zeros(workspace, count, sizeof(uint64_t), &self->edges, error));
    GVN_TRY(gvn_mirror_create(workspace, count, direction_bytes, &self->directions, error));
    fill_directions(&search->options, self->directions.host);
    GVN_TRY(gvn_mirror_push(workspace, &self->directions, error));
    workspace->graph.threads = GVN_MAX(workspace->graph.threads, threads_for(search));
    const size_t wanted = workspace->resident
                              ? BATCH_BYTES / row_bytes
                              : (size_t)BATCH_FOR_A_THREAD * (size_t)workspace->graph.threads;
    *batch = (int)GVN_MIN(wanted, (size_t)count);
    return gvn_mirror_copies(workspace, row_bytes, batch, &self->scores, error);
}

/* The part of a vector that belongs to the directions from `first` on. */
static gvn_address from(const gvn_search *search, const gvn_mirror *vector, int first) {
    return gvn_at(vector->at.memory,
                  vector->bytes / (size_t)search->options.directions * (size_t)first);
}

gvn_status gvn_spannogram(gvn_search *search, gvn_error *error) {
    gvn_workspace *workspace = &search->workspace;
    const int32_t length = search->core.rows.vertex_count;
    const int count = search->options.directions;
    sweep self;
    int batch;
    GVN_TRY(prepare(search, &self, &batch, error));
    for (int first = 0; first < count; first += batch) {
        const int rows = GVN_MIN(batch, count - first);
        const combine_arguments product = {rows, search->options.rank, length};
        GVN_TRY(workspace->ops->combine(&workspace->graph, product,
                                        from(search, &self.directions, first), self.leading.at,
                                        self.scores.at, error));
        const gvn_candidate_vectors vectors = {self.scores.at, from(search, &self.keys, first),
                                               from(search, &self.floors, first),
                                               from(search, &self.edges, first)};
        GVN_TRY(workspace->ops->select(
            &workspace->graph, (top_k_arguments){rows, length, search->k}, &vectors, error));
        const double done = (GVN_POLISH_PROGRESS - GVN_SPANNOGRAM_PROGRESS) * first / count;
        GVN_TRY(gvn_workspace_progress(workspace, GVN_SPANNOGRAM_PROGRESS + done, error));
    }
    search->candidates = self.keys.host;
    search->candidate_edges = self.edges.host;
    GVN_TRY(gvn_mirror_pull(workspace, &self.keys, error));
    return gvn_mirror_pull(workspace, &self.edges, error);
}
