/* Active learning: what is believed of a pool at the start, from which pool.c chooses. */
#include "base/array.h"
#include "base/options.h"
#include "src/learning/pool.h"
#include "src/learning/regression.h"

#include <inttypes.h>

#define DEFAULT_NOISE 1e-5

/* The prior deviation of each of the baseline's terms, in units of the signal's: nearly flat. */
#define TERM_DEVIATION 10

enum {
    SMALLEST_SAMPLE = 4096,
    SAMPLE_A_CHOICE = 4,
    PILOT_GRAPHS = 500,
};

typedef struct selection {
    gvn_study study;
    gvn_gp_select_options options;
    gvn_choice sample;
    gvn_graphs *copies[3]; /* Of the sample, and of the pilot's graphs with and without repeats. */
    gvn_pool pool;
    double signal;
} selection;

void gvn_gp_select_options_init(gvn_gp_select_options *options, size_t size) {
    gvn_options_write(options, size, &(gvn_gp_select_options)GVN_GP_SELECT_OPTIONS_INIT);
}

/* Fits a few of the targets, for the noise, the scaling and the signal. */
static gvn_status run_pilot(selection *self, const double *targets) {
    gvn_study *study = &self->study;
    gvn_choice sample;
    GVN_TRY(gvn_study_sample(study, self->pool.graphs, PILOT_GRAPHS, &sample));
    GVN_TRY(gvn_choice_copy(sample, &self->copies[1], study->error));
    double *chosen = gvn_study_gather(study, sample, targets);
    if (!chosen)
        return GVN_OUT_OF_MEMORY(study->error);
    gvn_regression pilot;
    gvn_status status = gvn_regression_exact(study, 0.02, self->copies[1], chosen, &pilot);
    self->copies[2] = pilot.copy;
    GVN_TRY(status);
    GVN_TRY(gvn_regression_settle(&pilot, 0, self->options.noise, true));
    self->pool.noise = pilot.noise;
    self->pool.belief.scaling = pilot.scaling;
    self->signal = gvn_regression_signal(&pilot);
    return GVN_OK;
}

static gvn_status believe_prior(selection *self, const double *targets) {
    gvn_study *study = &self->study;
    gvn_belief *belief = &self->pool.belief;
    const gvn_graphs *graphs = self->pool.graphs;
    if (!GVN_NEW(&study->arena, belief->diagonal, graphs->count) ||
        !GVN_NEW(&study->arena, belief->means, graphs->count) ||
        !gvn_dense_create(&study->arena, graphs->count, 0, &belief->explained))
        return GVN_OUT_OF_MEMORY(study->error);
    GVN_TRY(gvn_study_diagonal(study, 0, graphs, belief->diagonal));
    belief->scaling = gvn_kernel_scaling_of(belief->diagonal, graphs->count, study->normalize);
    gvn_baseline baseline;
    GVN_TRY(gvn_baseline_create(graphs, &study->arena, &baseline, study->error));
    GVN_TRY(gvn_baseline_design(&baseline, graphs, &study->arena, &belief->added, study->error));
    belief->added.columns = baseline.term_count;
    double mean = 0;
    for (int64_t graph = 0; targets && graph < graphs->count; graph++)
        mean += targets[graph] / (double)graphs->count;
    for (int64_t graph = 0; graph < graphs->count; graph++) {
        belief->means[graph] = mean;
        for (int64_t term = 0; term < baseline.term_count; term++)
            GVN_AT(belief->added, graph, term) *= TERM_DEVIATION;
    }
    const double noise = self->options.noise;
    self->pool.noise = isnan(noise) ? DEFAULT_NOISE : fmax(noise, GVN_LEAST_NOISE);
    self->signal = 1;
    return targets && graphs->count > 1 ? run_pilot(self, targets) : GVN_OK;
}

static gvn_status believe_model(selection *self) {
    const gvn_gp *model = self->options.model;
    const double known = (double)model->graphs->count;
    self->pool.noise = model->noise;
    self->signal = model->signal;
    return gvn_model_belief(&self->study, known / (known + (double)self->pool.graphs->count / 2),
                            model, self->pool.graphs, &self->study.arena, &self->pool.belief);
}

static gvn_status take_sample(selection *self, const gvn_graphs *graphs) {
    const int64_t wanted = self->pool.wanted, asked = self->options.sample;
    int64_t most =
        asked ? GVN_MAX(asked, wanted) : GVN_MAX(SAMPLE_A_CHOICE * wanted, SMALLEST_SAMPLE);
    if (self->options.criterion != GVN_GP_CRITERION_TOTAL_VARIANCE)
        most = graphs->count;
    GVN_TRY(gvn_study_sample(&self->study, graphs, most, &self->sample));
    if (self->sample.positions)
        GVN_TRY(gvn_choice_copy(self->sample, &self->copies[0], self->study.error));
    self->pool.graphs = self->copies[0] ? self->copies[0] : graphs;
    return GVN_OK;
}

static gvn_status choose(selection *self, const gvn_graphs *graphs, const gvn_array *targets,
                         const gvn_array *chosen, const gvn_array *std) {
    gvn_pool *pool = &self->pool;
    *pool =
        (gvn_pool){&self->study, .criterion = self->options.criterion, .wanted = chosen->shape[0]};
    if (pool->criterion == GVN_GP_CRITERION_ERROR)
        GVN_TRY(gvn_study_targets(&self->study, graphs, targets, &pool->residuals));
    GVN_TRY(take_sample(self, graphs));
    GVN_TRY(self->options.model ? believe_model(self) : believe_prior(self, pool->residuals));
    for (int64_t graph = 0; pool->residuals && graph < graphs->count; graph++)
        pool->residuals[graph] -= pool->belief.means[graph];
    GVN_TRY(gvn_pool_choose(pool, 1));
    if (pool->count < pool->wanted)
        return GVN_FAIL(self->study.error, GVN_ERROR_CONVERGENCE,
                        "the pool's covariance is not finite; raise the noise");
    for (int64_t turn = 0; turn < pool->count; turn++) {
        const int64_t position = gvn_position(self->sample, pool->chosen[turn]);
        if (chosen->type == GVN_INT32)
            ((int32_t *)chosen->data)[turn * chosen->strides[0]] = (int32_t)position;
        else
            ((int64_t *)chosen->data)[turn * chosen->strides[0]] = position;
        gvn_fill_output(std, turn, &(double){sqrt(self->signal * pool->chosen_variances[turn])}, 1);
    }
    return GVN_OK;
}

static gvn_status check_options(const gvn_gp_select_options *options, const gvn_graphs *pool,
                                bool has_targets, bool has_kernel, gvn_error *error) {
    GVN_TRY(gvn_check_noise(options->noise, error));
    if ((unsigned)options->criterion > GVN_GP_CRITERION_ERROR || options->sample < 0)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "there is no such criterion, or the sample's size is negative");
    if (options->criterion == GVN_GP_CRITERION_ERROR && !has_targets)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "choosing by error needs the targets");
    if (options->model && (has_kernel || !isnan(options->noise)))
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "a model has its own kernel and noise, so give no others");
    return options->model ? gvn_graphs_check_alike(pool, options->model->graphs, error) : GVN_OK;
}

static gvn_status check_outputs(const gvn_graphs *pool, const gvn_array *chosen,
                                const gvn_array *std, gvn_error *error) {
    GVN_TRY(gvn_array_require(chosen, "the choices", 1, &(int64_t){GVN_ANY_EXTENT},
                              GVN_HOST_OUTPUT | GVN_INTEGERS, error));
    if (chosen->shape[0] > pool->count)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "cannot choose %" PRId64 " graphs from a pool of %" PRId64,
                        chosen->shape[0], pool->count);
    return gvn_check_output(std, "the deviation", chosen->shape[0], error);
}

gvn_status gvn_gp_select(gvn_context *context, const gvn_graphs *pool, const gvn_array *targets,
                         const gvn_graph_kernel_options *kernel,
                         const gvn_gp_select_options *options, const gvn_array *chosen,
                         const gvn_array *std, gvn_error *error) {
    if (!pool)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the graphs are missing");
    selection self = {.options = GVN_GP_SELECT_OPTIONS_INIT};
    GVN_TRY(gvn_options_read(&self.options, options, error));
    GVN_TRY(check_outputs(pool, chosen, std, error));
    if (chosen->shape[0] == 0)
        return GVN_OK;
    GVN_TRY(check_options(&self.options, pool, targets, kernel, error));
    const gvn_gp *model = self.options.model;
    GVN_TRY(gvn_study_begin(&self.study, context, "selecting", pool,
                            model ? &model->kernel : kernel, error));
    self.study.seed = self.options.seed;
    gvn_status status = choose(&self, pool, targets, chosen, std);
    for (size_t index = 0; index < GVN_COUNT_OF(self.copies); index++)
        gvn_graphs_release(self.copies[index]);
    return gvn_study_end(&self.study, status);
}
