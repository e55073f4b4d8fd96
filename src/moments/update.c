/* One step of the detector: scales, cumulants, feature metrics and scores. */
#include "base/array.h"
#include "base/error.h"
#include "base/options.h"
#include "src/moments/checks.h"
#include "src/moments/detector.h"
#include "src/moments/job.h"
#include "src/moments/spectra.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* A smaller range than this share of the magnitude is the rounding of float32. */
#define FLAT 1e-6
#define NOISE 1e-8
/* Its reciprocal is finite. */
#define SMALLEST_DIVISOR 1e-300

/* The last stretch of a step's progress. */
#define SCORING 0.25

enum {
    /* The host's Gram matrices are made for this many blocks at a time, for each thread. */
    BLOCKS_FOR_A_THREAD = 64
};

typedef struct step {
    gvn_detector *detector;
    gvn_field_part part;
    bool scaled;
    bool told; /* The other parts know of the failure. */
    gvn_arena arena;
    double *reaches; /* Each variable's highest value, and then its lowest, negated. */
    gvn_spectra spectra;
    /* What turns the new and the old cumulants into ones of this step's scaled, live variables. */
    double *new_factors, *old_factors;
    double *spare_metric; /* With room for one number more. */
} step;

static double noise_floor(const gvn_detector_options *options, int64_t variable, double largest) {
    if (options->floor_count == 0)
        return NOISE * fmin(1, largest);
    return options->floors[options->floor_count > 1 ? variable : 0];
}

static void choose_divisors(const step *self) {
    gvn_detector *detector = self->detector;
    int64_t variables = detector->scores.variable_count;
    const double *above = self->reaches, *below = above + variables;
    double largest = 0;
    for (int64_t i = 0; i < 2 * variables; i++)
        largest = fmax(largest, self->reaches[i]);
    for (int64_t i = 0; i < variables; i++) {
        double magnitude = fmax(above[i], below[i]);
        double least = noise_floor(&detector->options, i, largest);
        bool live = above[i] + below[i] > FLAT * magnitude;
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

/* A part that has failed still comes to the next of these, so that none waits for it. */
static gvn_status combine(step *self, gvn_status status, gvn_combination how, double *values,
                          int64_t count, gvn_error *error) {
    if (!self->part.combine || self->told)
        return status;
    gvn_status all = self->part.combine(self->part.combine_data, status, how, values, count, error);
    self->told = all != GVN_OK || status != GVN_OK;
    return all != GVN_OK ? all : status;
}

static gvn_status settle_scales(step *self, gvn_status status, gvn_error *error) {
    int64_t variables = self->detector->scores.variable_count;
    self->scaled = true;
    GVN_TRY(combine(self, status, GVN_COMBINE_MAXIMUM, self->reaches, 2 * variables, error));
    choose_divisors(self);
    choose_factors(self);
    return GVN_OK;
}

static gvn_status choose_scales(gvn_moment_job *job, gvn_error *error) {
    step *self = job->request->state;
    int64_t variables = job->plan.blocking.variables;
    for (int64_t i = 0; i < variables; i++) {
        GVN_TRY(gvn_reach_check(job->highs[i] - job->lows[i], i, 1,
                                job->plan.blocking.piece_samples, GVN_FLOAT64, error));
        self->reaches[i] = job->highs[i];
        self->reaches[variables + i] = -job->lows[i];
    }
    GVN_TRY(settle_scales(self, GVN_OK, error));
    for (int64_t i = 0; i < job->blocks * variables; i++)
        job->plan.centres[i].scale = 1 / self->detector->next.divisors[i % variables];
    return GVN_OK;
}

static gvn_status keep_cumulants(gvn_moment_job *job, gvn_batch batch, gvn_error *error) {
    const gvn_detector *detector = ((step *)job->request->state)->detector;
    const gvn_moment_plan *plan = &job->plan;
    double *sums;
    GVN_TRY(job->ops->normalize(plan, batch, job->sums, error));
    GVN_TRY(gvn_moment_job_fetch(job, batch, &sums, error));
    gvn_array kept =
        gvn_matrix(detector->next.cumulants, GVN_FLOAT64, job->blocks, detector->entries);
    gvn_store_tensors(&plan->packing, sums + plan->stairs.starts[4], plan->stairs.entries,
                      batch.first_block, batch.blocks, &kept, plan->device->threads);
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

static gvn_status score_batch(step *self, gvn_batch batch, gvn_error *error) {
    gvn_detector *detector = self->detector;
    int64_t variables = detector->scores.variable_count;
    GVN_TRY(solve_spectra(self, batch, error));
    for (int64_t i = 0; i < batch.blocks; i++) {
        double *metric = detector->metric + (batch.first_block + i) * variables;
        bool both_vary = gvn_spectra_metric(&self->spectra, i, metric) && detector->steps > 0 &&
                         gvn_spectra_metric(&self->spectra, batch.blocks + i, self->spare_metric);
        detector->blocks[batch.first_block + i].temporal =
            both_vary ? gvn_score_between(metric, self->spare_metric, variables) : GVN_NO_SCORE;
    }
    return GVN_OK;
}

static gvn_status score_in_time(gvn_moment_job *job, gvn_error *error) {
    step *self = job->request->state;
    int threads = job->operation->threads;
    int64_t most = GVN_MIN(job->blocks, BLOCKS_FOR_A_THREAD * threads);
    if (!gvn_spectra_create(&self->spectra, &job->host, job->plan.blocking.variables, 2 * most,
                            threads, &job->arena))
        return GVN_OUT_OF_MEMORY(error);
    for (int64_t first = 0; first < job->blocks; first += most) {
        gvn_batch batch = {.first_block = first, .blocks = GVN_MIN(most, job->blocks - first)};
        GVN_TRY(score_batch(self, batch, error));
        double done = (double)(first + batch.blocks) / (double)job->blocks;
        GVN_TRY(gvn_operation_progress(job->operation, 1 - SCORING * (1 - done), error));
    }
    return GVN_OK;
}

/* Checks the field, and gives a view of it with the variables last. */
static gvn_status take_field(const step *self, const gvn_array *field, gvn_array *view,
                             gvn_error *error) {
    gvn_detector *detector = self->detector;
    int axes = detector->axes, first = detector->options.variables_first;
    int variable_axis = first ? 0 : axes;
    int64_t shape[GVN_SPACE_AXES + 1];
    memcpy(shape + first, detector->extents, (size_t)axes * sizeof *shape);
    shape[variable_axis] = detector->scores.variable_count;
    GVN_TRY(gvn_array_require(field, "the field", axes + 1, detector->steps > 0 ? shape : NULL,
                              GVN_REALS, error));
    *view = *field;
    for (int axis = 0; axis <= axes; axis++) {
        int theirs = axis < axes ? axis + first : variable_axis;
        view->shape[axis] = field->shape[theirs];
        view->strides[axis] = field->strides[theirs];
        if (view->shape[axis] == 0 && (axis == axes || !self->part.combine))
            return GVN_FAIL(error, GVN_ERROR_INPUT, "axis %d of the field is empty", theirs);
    }
    return detector->steps > 0
               ? GVN_OK
               : gvn_detector_shape(detector, view->shape, view->shape[axes], error);
}

static gvn_status prepare(step *self, const gvn_array *field, gvn_array *view, gvn_error *error) {
    GVN_TRY(take_field(self, field, view, error));
    int64_t variables = self->detector->scores.variable_count;
    if (!GVN_NEW(&self->arena, self->reaches, 2 * variables) ||
        !GVN_NEW(&self->arena, self->new_factors, variables) ||
        !GVN_NEW(&self->arena, self->old_factors, variables) ||
        !GVN_NEW(&self->arena, self->spare_metric, variables + 1))
        return GVN_OUT_OF_MEMORY(error);
    for (int64_t i = 0; i < 2 * variables; i++)
        self->reaches[i] = -INFINITY;
    return GVN_OK;
}

/* The later exchanges have a length that every part must agree on. */
static gvn_status compare_parts(step *self, gvn_status status, gvn_error *error) {
    double variables = status == GVN_OK ? (double)self->detector->scores.variable_count : 0;
    double steps = status == GVN_OK ? (double)self->detector->steps : 0;
    double bounds[] = {variables, -variables, steps, -steps};
    GVN_TRY(combine(self, status, GVN_COMBINE_MAXIMUM, bounds, GVN_COUNT_OF(bounds), error));
    for (int i = 0; i < 4; i += 2)
        if (bounds[i] != -bounds[i + 1])
            return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                            "the parts of the field have from %" PRId64 " to %" PRId64 " %s",
                            (int64_t)-bounds[i + 1], (int64_t)bounds[i],
                            i == 0 ? "variables" : "earlier steps");
    return GVN_OK;
}

static gvn_status score(step *self, gvn_context *context, const gvn_array *view, gvn_error *error) {
    gvn_detector *detector = self->detector;
    gvn_moment_request request = {
        .task = "anomaly detection",
        .field = *view,
        .orders = {4, .second = true},
        .cumulant = true,
        .route = detector->options.route,
        .shared = true,
        .progress_after = SCORING,
        .state = self,
        .surveyed = choose_scales,
        .summed = keep_cumulants,
        .finished = score_in_time,
    };
    memcpy(request.block, detector->options.block, sizeof request.block);
    memcpy(request.origin, self->part.origin, sizeof request.origin);
    gvn_status status =
        detector->scores.block_count > 0 ? gvn_moment_job_run(context, &request, error) : GVN_OK;
    if (!self->scaled)
        status = settle_scales(self, status, error);
    gvn_sum_metrics(detector, self->spare_metric);
    GVN_TRY(combine(self, status, GVN_COMBINE_SUM, self->spare_metric,
                    detector->scores.variable_count + 1, error));
    gvn_score_in_space(detector, self->spare_metric);
    gvn_detector_place_blocks(detector, self->part.origin);
    return GVN_OK;
}

gvn_status gvn_detector_update_part(gvn_context *context, gvn_detector *detector,
                                    const gvn_array *field, const gvn_field_part *part,
                                    const gvn_scores **scores, gvn_error *error) {
    step self = {.detector = detector, .part = GVN_FIELD_PART_INIT};
    GVN_TRY(gvn_options_read(&self.part, part, error));
    if (!detector || !scores) {
        compare_parts(&self,
                      GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                               "the detector or the place for its scores is missing"),
                      error);
        return GVN_ERROR_ARGUMENT;
    }
    *scores = NULL;
    gvn_array view;
    gvn_status status = compare_parts(&self, prepare(&self, field, &view, error), error);
    if (status == GVN_OK)
        status = score(&self, context, &view, error);
    gvn_arena_release(&self.arena);
    GVN_TRY(status);
    gvn_history older = detector->last;
    detector->last = detector->next;
    detector->next = older;
    detector->scores.step = detector->steps++;
    *scores = &detector->scores;
    return GVN_OK;
}

gvn_status gvn_detector_update(gvn_context *context, gvn_detector *detector, const gvn_array *field,
                               const gvn_scores **scores, gvn_error *error) {
    return gvn_detector_update_part(context, detector, field, NULL, scores, error);
}
