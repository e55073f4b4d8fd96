/* One step of the detector: scales, cumulants, feature metrics and scores. */
#include "base/error.h"
#include "src/moments/checks.h"
#include "src/moments/detector.h"
#include "src/moments/job.h"
#include "src/moments/spectra.h"

#include <math.h>
#include <string.h>

/* A smaller range than this share of the magnitude is the rounding of float32. */
#define FLAT 1e-6
#define NOISE 1e-8
/* Its reciprocal is finite. */
#define SMALLEST_DIVISOR 1e-300

enum {
    /* The host's Gram matrices are made for this many blocks at a time, for each thread. */
    BLOCKS_FOR_A_THREAD = 64
};

typedef struct step {
    gvn_detector *detector;
    gvn_spectra spectra;
    /* What turns the new and the old cumulants into ones of this step's scaled, live variables. */
    double *new_factors, *old_factors;
    double *spare_metric;
} step;

static double noise_floor(const gvn_detector_options *options, int64_t variable, double largest) {
    if (options->floor_count == 0)
        return NOISE * fmin(1, largest);
    return options->floors[options->floor_count > 1 ? variable : 0];
}

static void choose_divisors(const gvn_moment_job *job, gvn_detector *detector) {
    int64_t variables = detector->scores.variable_count;
    double largest = 0;
    for (int64_t i = 0; i < variables; i++)
        largest = fmax(largest, fmax(job->highs[i], -job->lows[i]));
    for (int64_t i = 0; i < variables; i++) {
        double magnitude = fmax(job->highs[i], -job->lows[i]);
        double least = noise_floor(&detector->options, i, largest);
        bool live = job->highs[i] - job->lows[i] > FLAT * magnitude;
        detector->scalings[i] = !live ? GVN_FLAT : magnitude < least ? GVN_FLOORED : GVN_SCALED;
        detector->next.divisors[i] = fmax(fmax(magnitude, least), SMALLEST_DIVISOR);
    }
}

/* The metric ignores a common factor, so the old ones are brought to at most 1, where none
 * overflows. */
static void choose_factors(step *self) {
    const gvn_detector *detector = self->detector;
    int64_t variables = detector->scores.variable_count;
    double largest = SMALLEST_DIVISOR;
    for (int64_t i = 0; i < variables; i++) {
        bool live = detector->scalings[i] != GVN_FLAT;
        self->new_factors[i] = live;
        self->old_factors[i] =
            live ? fmin(detector->last.divisors[i] / detector->next.divisors[i], 1e300) : 0;
        largest = fmax(largest, self->old_factors[i]);
    }
    for (int64_t i = 0; i < variables; i++)
        self->old_factors[i] /= largest;
}

static gvn_status choose_scales(gvn_moment_job *job, gvn_error *error) {
    step *self = job->request->state;
    int64_t variables = job->plan.blocking.variables;
    int threads = job->plan.device->threads;
    job->most_blocks = GVN_MIN(job->blocks, BLOCKS_FOR_A_THREAD * threads);
    if (!gvn_spectra_create(&self->spectra, &job->host, variables, 2 * job->most_blocks, threads,
                            &job->arena) ||
        !GVN_NEW(&job->arena, self->new_factors, variables) ||
        !GVN_NEW(&job->arena, self->old_factors, variables) ||
        !GVN_NEW(&job->arena, self->spare_metric, variables))
        return GVN_OUT_OF_MEMORY(error);
    for (int64_t i = 0; i < variables; i++)
        GVN_TRY(gvn_reach_check(job->highs[i] - job->lows[i], i, 1,
                                job->plan.blocking.piece_samples, GVN_FLOAT64, error));
    choose_divisors(job, self->detector);
    choose_factors(self);
    for (int64_t i = 0; i < job->blocks * variables; i++)
        job->plan.centres[i].scale = 1 / self->detector->next.divisors[i % variables];
    return GVN_OK;
}

/* Spectrum i is of the batch's block i, and those of the step before follow. */
static gvn_status solve_spectra(step *self, gvn_batch batch, gvn_error *error) {
    const gvn_detector *detector = self->detector;
    int64_t count = detector->steps > 0 ? 2 * batch.blocks : batch.blocks;
    for (int64_t i = 0; i < count; i++) {
        bool old = i >= batch.blocks;
        const double *cumulants = old ? detector->last.cumulants : detector->next.cumulants;
        self->spectra.spectra[i].tensor =
            cumulants + (batch.first_block + i % batch.blocks) * detector->entries;
        self->spectra.spectra[i].factors = old ? self->old_factors : self->new_factors;
    }
    return gvn_spectra_solve(&self->spectra, count, error);
}

static gvn_status score_blocks(gvn_moment_job *job, gvn_batch batch, gvn_error *error) {
    step *self = job->request->state;
    gvn_detector *detector = self->detector;
    const gvn_moment_plan *plan = &job->plan;
    int64_t variables = plan->blocking.variables;
    double *sums;
    GVN_TRY(job->ops->normalize(plan, batch, job->sums, error));
    GVN_TRY(gvn_moment_job_fetch(job, batch, &sums, error));
    gvn_array kept =
        gvn_matrix(detector->next.cumulants, GVN_FLOAT64, job->blocks, detector->entries);
    gvn_store_tensors(&plan->packing, sums + plan->stairs.starts[4], plan->stairs.entries,
                      batch.first_block, batch.blocks, &kept, plan->device->threads);
    GVN_TRY(solve_spectra(self, batch, error));
    for (int64_t i = 0; i < batch.blocks; i++) {
        double *metric = detector->metric + (batch.first_block + i) * variables;
        bool both_vary = gvn_spectra_metric(&self->spectra, i, metric) && detector->steps > 0 &&
                         gvn_spectra_metric(&self->spectra, batch.blocks + i, self->spare_metric);
        detector->blocks[batch.first_block + i].temporal =
            both_vary ? gvn_score_between(metric, self->spare_metric, variables) : GVN_NO_SCORE;
    }
    if (batch.first_block + batch.blocks == job->blocks)
        gvn_score_in_space(detector, self->spare_metric);
    return GVN_OK;
}

/* Checks the field, and gives a view of it with the variables last. */
static gvn_status take_field(gvn_detector *detector, const gvn_array *field, gvn_array *view,
                             gvn_error *error) {
    int axes = detector->axes, first = detector->options.variables_first;
    int variable_axis = first ? 0 : axes;
    int64_t shape[GVN_SPACE_AXES + 1];
    memcpy(shape + first, detector->extents, (size_t)axes * sizeof *shape);
    shape[variable_axis] = detector->scores.variable_count;
    GVN_TRY(gvn_real_array_check(field, "the field", axes + 1, detector->steps > 0 ? shape : NULL,
                                 false, error));
    *view = *field;
    for (int axis = 0; axis <= axes; axis++) {
        int theirs = axis < axes ? axis + first : variable_axis;
        view->shape[axis] = field->shape[theirs];
        view->strides[axis] = field->strides[theirs];
        if (view->shape[axis] == 0)
            return GVN_FAIL(error, GVN_ERROR_INPUT, "axis %d of the field is empty", theirs);
    }
    return detector->steps > 0
               ? GVN_OK
               : gvn_detector_shape(detector, view->shape, view->shape[axes], error);
}

gvn_status gvn_detector_update(gvn_context *context, gvn_detector *detector, const gvn_array *field,
                               const gvn_scores **scores, gvn_error *error) {
    if (!detector || !scores)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "the detector or the place for its scores is missing");
    *scores = NULL;
    step self = {.detector = detector};
    gvn_moment_request request = {
        .task = "anomaly detection",
        .orders = {4, .second = true},
        .cumulant = true,
        .route = detector->options.route,
        .state = &self,
        .surveyed = choose_scales,
        .summed = score_blocks,
    };
    memcpy(request.block, detector->options.block, sizeof request.block);
    GVN_TRY(take_field(detector, field, &request.field, error));
    GVN_TRY(gvn_moment_job_run(context, &request, error));
    gvn_history older = detector->last;
    detector->last = detector->next;
    detector->next = older;
    detector->scores.step = detector->steps++;
    *scores = &detector->scores;
    return GVN_OK;
}
