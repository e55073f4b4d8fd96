/* PageRank by power iteration. */
#include "src/analytics/ranking.h"
#include "src/graph/csr.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define BURST 4     /* The iterations that run before the host looks. */
#define SAFETY 0.94 /* Leaves room for rounding the scores to float32. */
#define TOLERABLE_ROUNDING 1e-7

typedef struct iteration {
    gvn_ranking *ranking;
    gvn_workspace *workspace;
    update_arguments rule;
    gvn_mirror sums, factors, restarts, scores, shares, steps, ledger;
    double rounding; /* The most that it can add to the L1 error. */
    double allowed;  /* The error that stopping early may add. */
    int64_t done;
    double worst;    /* The error is at most this, however the change behaves. */
    int64_t sped_up; /* The iteration after which momentum began, or 0. */
} iteration;

/*
 * Gathering needs the edges reversed, which costs some twenty iterations. The CPU can scatter
 * instead, into a vector for each thread, for as long as adding those up costs less than the edges.
 */
static bool scatters(const gvn_csr *rows, const gvn_device *device) {
    if (gvn_device_runs_kernels(device))
        return false;
    const size_t reversed_bytes =
        (size_t)gvn_csr_entries(rows) * (rows->weights ? 12 : 8) + (size_t)rows->vertex_count * 16;
    const int64_t further = gvn_csr_threads(rows, device->threads) - 1;
    return further * rows->vertex_count <= gvn_csr_entries(rows) / 2 ||
           reversed_bytes > gvn_device_spare_memory(device);
}

static gvn_status open_graph(iteration *self, gvn_error *error) {
    gvn_ranking *ranking = self->ranking;
    const gvn_device *device = self->workspace->operation->device;
    const gvn_csr *rows = &ranking->graph->rows;
    const bool outgoing = ranking->graph->directed && scatters(rows, device);
    if (ranking->graph->directed && !outgoing) {
        GVN_TRY(gvn_csr_transpose(rows, device->threads, &ranking->transposed, error));
        rows = &ranking->transposed;
    }
    const size_t vector = (size_t)rows->vertex_count * sizeof(uint64_t);
    const size_t bytes =
        (5 + gvn_is_personalized(ranking)) * vector + (BURST + 1) * sizeof(ledger_entry);
    GVN_TRY(gvn_workspace_open(self->workspace, rows, bytes, vector, error));
    gvn_sparse *graph = &self->workspace->graph;
    graph->outgoing = outgoing;
    graph->copies = outgoing ? graph->threads : 1;
    GVN_TRY(gvn_mirror_copies(self->workspace, vector, &graph->copies, &self->sums, error));
    return gvn_mirror_push(self->workspace, &self->sums, error);
}

/* A row's weight over a power of two near its heaviest, whose exponent goes in `*exponent`. */
static double weigh_row(const gvn_csr *rows, int32_t vertex, uint64_t *exponent) {
    double total = 0;
    float heaviest = 0;
    for (int64_t entry = rows->offsets[vertex]; entry < rows->offsets[vertex + 1]; entry++) {
        total += rows->weights[entry];
        heaviest = GVN_MAX(heaviest, rows->weights[entry]);
    }
    uint32_t bits;
    memcpy(&bits, &heaviest, sizeof bits);
    *exponent = gvn_widen_weight(bits) >> 23;
    return ldexp(total, 150 - (int)*exponent);
}

/* Returns the most that rounding moves in an iteration, in units of the last place. */
static double fill_factors(const iteration *self, uint64_t *factors) {
    const gvn_csr *rows = &self->ranking->graph->rows;
    const double damping = self->ranking->options.damping * 0x1p64;
    const int64_t entries = gvn_csr_entries(rows);
    int64_t spread = 0;
#pragma omp parallel for num_threads(self->workspace->graph.threads) reduction(+ : spread)
    for (int32_t vertex = 0; vertex < rows->vertex_count; vertex++) {
        if (!rows->weights) {
            const uint64_t degree = (uint64_t)gvn_csr_degree(rows, vertex);
            factors[vertex] = self->rule.damping / (degree + !degree) * (degree > 0);
            continue;
        }
        uint64_t exponent;
        const double weight = weigh_row(rows, vertex, &exponent);
        const uint64_t factor = weight > 0 ? (uint64_t)(damping / weight) + EXPONENT_MASK / 2 : 0;
        factors[vertex] = (factor & ~(uint64_t)EXPONENT_MASK) | exponent;
        spread += (int64_t)weight + 1;
    }
    return 320 * (double)spread + 2 * (double)(entries + rows->vertex_count) + 0x1p12;
}

static gvn_status prepare(iteration *self, gvn_error *error) {
    gvn_workspace *workspace = self->workspace;
    const gvn_ranking *ranking = self->ranking;
    const gvn_pagerank_options *options = &ranking->options;
    const int32_t count = ranking->graph->rows.vertex_count;
    self->rule =
        (update_arguments){.damping = (uint64_t)(options->damping * 0x1p64),
                           .exponent_mask = ranking->graph->rows.weights ? EXPONENT_MASK : 0,
                           .vertex_count = count};
    GVN_TRY(gvn_mirror_zeros(workspace, count, sizeof(uint64_t), &self->scores, error));
    GVN_TRY(gvn_mirror_create(workspace, count, sizeof(uint64_t), &self->shares, error));
    GVN_TRY(gvn_mirror_create(workspace, BURST + 1, sizeof(ledger_entry), &self->ledger, error));
    GVN_TRY(gvn_mirror_create(workspace, count, sizeof(uint64_t), &self->factors, error));
    self->rounding = fill_factors(self, self->factors.host) * 0x1p-62 / (1 - options->damping);
    self->allowed = fmax(SAFETY * options->tolerance - self->rounding, self->rounding / 4);
    /* An iteration that changes the scores by c leaves an error of at most c a / (1 - a). */
    const double enough = self->allowed * (1 - options->damping) / options->damping;
    self->rule.enough = (uint64_t)(fmin(enough, 0.5) * 0x1p62);
    GVN_TRY(gvn_mirror_push(workspace, &self->factors, error));
    if (!gvn_is_personalized(ranking)) {
        self->rule.uniform = 2 * WHOLE_MASS / (uint64_t)count;
        return GVN_OK;
    }
    GVN_TRY(gvn_mirror_create(workspace, count, sizeof(uint64_t), &self->restarts, error));
    for (int32_t vertex = 0; vertex < count; vertex++)
        ((uint64_t *)self->restarts.host)[vertex] =
            (uint64_t)(gvn_restart_of(ranking, vertex) * 0x1p63);
    return gvn_mirror_push(workspace, &self->restarts, error);
}

/* Runs on from the ledger's first entry. Iteration 0 has no product, and gives the restarts. */
static gvn_status run_burst(iteration *self, int count, gvn_error *error) {
    gvn_workspace *workspace = self->workspace;
    const gvn_power_vectors vectors = {self->sums.at,   self->factors.at, self->restarts.at,
                                       self->scores.at, self->shares.at,  self->steps.at};
    ledger_entry *ledger = self->ledger.host;
    memset(ledger + 1, 0, BURST * sizeof *ledger);
    GVN_TRY(gvn_mirror_push(workspace, &self->ledger, error));
    for (int turn = 0;
         turn < count && (workspace->resident || ledger[turn].change > self->rule.enough); turn++) {
        const gvn_address entry = gvn_at(self->ledger.at.memory, turn * sizeof *ledger);
        GVN_TRY(gvn_workspace_progress(workspace, 0, error));
        if (self->done + turn >= 0)
            GVN_TRY(gvn_workspace_multiply(workspace, vectors.shares, vectors.sums, entry,
                                           self->rule.enough, error));
        GVN_TRY(workspace->ops->update(&workspace->graph, self->rule, &vectors, entry, error));
    }
    GVN_TRY(gvn_mirror_pull(workspace, &self->ledger, error));
    for (int turn = 1; turn <= count && ledger->change > self->rule.enough; turn++) {
        ledger[0] = ledger[turn];
        self->worst *= self->done++ < 0 || self->rule.momentum ? 1 : self->ranking->options.damping;
    }
    return GVN_OK;
}

/*
 * Momentum (Golub and Varga's second-order Richardson method) makes the error fall by
 * a / (1 + sqrt(1 - a^2)) in an iteration if the eigenvalues are real, as in an undirected graph.
 * It is tried once, where the plain `rate` is slower than that, and for as long as it does better
 * than a.
 */
static gvn_status steer(iteration *self, double rate, gvn_error *error) {
    ledger_entry *ledger = self->ledger.host;
    const double damping = self->ranking->options.damping;
    const double promised = damping / (1 + sqrt(1 - damping * damping));
    const bool converged = ledger->change <= self->rule.enough;
    if (self->rule.momentum) {
        const double steps = (double)(self->done - self->sped_up - BURST);
        /* Only a plain iteration has a bound, so one must follow. At first the change may rise. */
        if (converged || (rate > damping && steps * steps * (1 - damping) > 2)) {
            self->rule.momentum = 0;
            ledger->change = UINT64_MAX;
        }
        return GVN_OK;
    }
    if (self->sped_up || rate <= promised || self->done < BURST ||
        ledger->change / 8 <= self->rule.enough || self->worst <= 8 * self->allowed)
        return GVN_OK;
    self->sped_up = self->done;
    self->rule.momentum = (int64_t)(promised * promised * WHOLE_MOMENTUM);
    /* The scores may now miss a sum of 1 by as much as they change, which doubles the bound. */
    self->rule.enough /= 2;
    self->worst = 8;
    return gvn_mirror_zeros(self->workspace, self->rule.vertex_count, sizeof(uint64_t),
                            &self->steps, error);
}

static double bound_error(const iteration *self) {
    const double damping = self->ranking->options.damping;
    const double change = (double)((const ledger_entry *)self->ledger.host)->change * 0x1p-62;
    return fmin((self->sped_up ? 2 : 1) * change * damping / (1 - damping), self->worst);
}

static gvn_status iterate(iteration *self, gvn_error *error) {
    const gvn_pagerank_options *options = &self->ranking->options;
    ledger_entry *ledger = self->ledger.host;
    ledger[0] = (ledger_entry){UINT64_MAX, 0};
    while (ledger->change > self->rule.enough && self->worst > self->allowed) {
        if (self->done == options->most_iterations)
            return GVN_FAIL(error, GVN_ERROR_CONVERGENCE,
                            "PageRank did not converge in %" PRId64
                            " iterations: allow more, or lower the damping",
                            self->done);
        const double before = (double)ledger->change;
        const int64_t last = GVN_MIN(self->done + BURST, options->most_iterations);
        GVN_TRY(run_burst(self, (int)(last - self->done), error));
        const double done = log(bound_error(self) / 2) / log(self->allowed / 2);
        GVN_TRY(gvn_workspace_progress(self->workspace, done, error));
        GVN_TRY(steer(self, pow((double)ledger->change / before, 1.0 / BURST), error));
    }
    self->ranking->summary =
        (gvn_pagerank_summary){self->done, bound_error(self) + self->rounding, 0, 0};
    return GVN_OK;
}

gvn_status gvn_rank_by_power(gvn_ranking *ranking, gvn_error *error) {
    iteration self = {.ranking = ranking, .workspace = &ranking->workspace, .done = -1, .worst = 2};
    GVN_TRY(open_graph(&self, error));
    GVN_TRY(prepare(&self, error));
    if (self.rounding + self.allowed > fmax(ranking->options.tolerance, TOLERABLE_ROUNDING))
        return GVN_FAIL(error, GVN_ERROR_CONVERGENCE,
                        "with this damping and so many edges, rounding could exceed the tolerance: "
                        "lower the damping, or raise the tolerance");
    GVN_TRY(iterate(&self, error));
    ranking->masses = self.scores.host;
    ranking->total = (double)WHOLE_MASS;
    return gvn_mirror_pull(self.workspace, &self.scores, error);
}
