/* Central sums of every order, which merge exactly by moving both parts to their common mean. */
#include "base/array.h"
#include "base/error.h"
#include "src/moments/checks.h"
#include "src/moments/job.h"
#include "src/moments/shift.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* What is known of some samples. */
typedef struct summary {
    int64_t count;
    gvn_centre *centres;
    double *lows, *highs, *sums;
} summary;

struct gvn_accumulator {
    gvn_moments_options options;
    gvn_staircase layout;
    gvn_packing packing;
    summary all;
    double *shifts; /* Scratch for each of two parts. */
    gvn_arena arena;
};

gvn_status gvn_accumulator_create(int64_t variables, const gvn_moments_options *options,
                                  gvn_accumulator **accumulator, gvn_error *error) {
    if (!accumulator)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "there is no place to put the accumulator");
    *accumulator = NULL;
    gvn_moments_options chosen;
    GVN_TRY(gvn_moments_options_read(options, &chosen, error));
    GVN_TRY(gvn_tensors_check_room(variables, chosen.order, 1,
                                   gvn_host_capabilities().available_memory, error));
    gvn_accumulator *self = gvn_allocate(1, sizeof *self);
    if (!self)
        return GVN_OUT_OF_MEMORY(error);
    self->options = chosen;
    self->layout = gvn_staircase_measure(variables, (gvn_orders){chosen.order, true, true});
    gvn_arena *arena = &self->arena;
    if (gvn_packing_build(&self->packing, variables, chosen.order, arena) &&
        GVN_NEW(arena, self->all.centres, variables) && GVN_NEW(arena, self->all.lows, variables) &&
        GVN_NEW(arena, self->all.highs, variables) && GVN_NEW(arena, self->shifts, 2 * variables) &&
        GVN_NEW(arena, self->all.sums, self->layout.entries)) {
        *accumulator = self;
        return GVN_OK;
    }
    gvn_accumulator_release(self);
    return GVN_OUT_OF_MEMORY(error);
}

void gvn_accumulator_release(gvn_accumulator *accumulator) {
    if (!accumulator)
        return;
    gvn_arena_release(&accumulator->arena);
    gvn_free(accumulator);
}

int64_t gvn_accumulator_count(const gvn_accumulator *accumulator) {
    return accumulator ? accumulator->all.count : 0;
}

/* Whether the moments of the accumulator's samples and those of `part` together can be held. */
static gvn_status check_reach(const gvn_accumulator *self, const summary *part, gvn_type type,
                              gvn_error *error) {
    const summary *own = self->all.count > 0 ? &self->all : part;
    for (int64_t i = 0; i < self->layout.variables; i++) {
        double low = fmin(own->lows[i], part->lows[i]), high = fmax(own->highs[i], part->highs[i]);
        double reach = self->options.kind == GVN_MOMENT_RAW ? fmax(high, -low) : high - low;
        GVN_TRY(gvn_reach_check(reach, i, self->options.order, self->all.count + part->count, type,
                                error));
    }
    return GVN_OK;
}

static void take_first(gvn_accumulator *self, const summary *part) {
    size_t variables = (size_t)self->layout.variables;
    memcpy(self->all.centres, part->centres, variables * sizeof(gvn_centre));
    memcpy(self->all.lows, part->lows, variables * sizeof(double));
    memcpy(self->all.highs, part->highs, variables * sizeof(double));
    memcpy(self->all.sums, part->sums, (size_t)self->layout.entries * sizeof(double));
}

static void take_more(gvn_accumulator *self, const summary *part) {
    summary *all = &self->all;
    double *own_shift = self->shifts, *their_shift = own_shift + self->layout.variables;
    double total = (double)(all->count + part->count);
    for (int64_t i = 0; i < self->layout.variables; i++) {
        gvn_centre *own = &all->centres[i], theirs = part->centres[i];
        double distance = (theirs.origin - own->origin) + (theirs.mean - own->mean);
        own_shift[i] = -distance * ((double)part->count / total);
        their_shift[i] = distance * ((double)all->count / total);
        own->mean -= own_shift[i];
        all->lows[i] = fmin(all->lows[i], part->lows[i]);
        all->highs[i] = fmax(all->highs[i], part->highs[i]);
    }
    gvn_add_shifted(&self->layout, all->sums, (double)all->count, own_shift, all->sums);
    gvn_add_shifted(&self->layout, part->sums, (double)part->count, their_shift, all->sums);
}

static void take(gvn_accumulator *self, const summary *part) {
    (self->all.count > 0 ? take_more : take_first)(self, part);
    self->all.count += part->count;
}

static summary summarize(const gvn_moment_job *job) {
    return (summary){job->request->field.shape[0], job->plan.centres, job->lows, job->highs, NULL};
}

static gvn_status check_survey(gvn_moment_job *job, gvn_error *error) {
    summary part = summarize(job);
    return check_reach(job->request->state, &part, GVN_FLOAT64, error);
}

static gvn_status take_sums(gvn_moment_job *job, gvn_batch batch, gvn_error *error) {
    summary part = summarize(job);
    GVN_TRY(gvn_moment_job_fetch(job, batch, &part.sums, error));
    take(job->request->state, &part);
    return GVN_OK;
}

gvn_status gvn_accumulator_add(gvn_context *context, gvn_accumulator *accumulator,
                               const gvn_array *samples, gvn_error *error) {
    if (!accumulator)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the accumulator is missing");
    const int64_t shape[] = {GVN_ANY_EXTENT, accumulator->layout.variables};
    GVN_TRY(gvn_array_require(samples, "the array of samples", 2, shape, GVN_REALS, error));
    if (samples->shape[0] == 0)
        return GVN_OK;
    int64_t before = accumulator->all.count;
    gvn_moment_request request = {
        .task = "moments",
        .field = *samples,
        .block = {samples->shape[0]},
        .orders = accumulator->layout.orders,
        .route = accumulator->options.route,
        .axis_names = {"sample"},
        .origin = {before},
        .state = accumulator,
        .surveyed = check_survey,
        .summed = take_sums,
    };
    gvn_status status = gvn_moment_job_run(context, &request, error);
    /* A cancellation at the very end comes after the samples were taken in. */
    return accumulator->all.count > before ? GVN_OK : status;
}

gvn_status gvn_accumulator_merge(gvn_accumulator *accumulator, const gvn_accumulator *other,
                                 gvn_error *error) {
    if (!accumulator || !other || accumulator == other)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "a merge needs two different accumulators");
    if (accumulator->layout.variables != other->layout.variables ||
        accumulator->options.order != other->options.order)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "cannot merge order %d of %" PRId64 " variables into order %d of %" PRId64,
                        other->options.order, other->layout.variables, accumulator->options.order,
                        accumulator->layout.variables);
    if (other->all.count == 0)
        return GVN_OK;
    GVN_TRY(check_reach(accumulator, &other->all, GVN_FLOAT64, error));
    take(accumulator, &other->all);
    return GVN_OK;
}

#define STATE_VERSION 1

/* After its version and its count, a state has these numbers for each variable. */
enum {
    ORIGIN,
    MEAN,
    LOW,
    HIGH,
    NUMBERS_EACH
};

int64_t gvn_accumulator_state_length(const gvn_accumulator *accumulator) {
    return accumulator
               ? 2 + NUMBERS_EACH * accumulator->layout.variables + accumulator->layout.entries
               : 0;
}

static gvn_status check_state(const gvn_accumulator *self, const gvn_array *state,
                              gvn_error *error) {
    if (!self)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the accumulator is missing");
    const int64_t length = gvn_accumulator_state_length(self);
    GVN_TRY(gvn_host_array_check(state, "the state", 1, &length, error));
    if (state->type != GVN_FLOAT64 || state->strides[0] != 1)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the state must be contiguous float64");
    return GVN_OK;
}

gvn_status gvn_accumulator_save(const gvn_accumulator *accumulator, const gvn_array *state,
                                gvn_error *error) {
    GVN_TRY(check_state(accumulator, state, error));
    const summary *all = &accumulator->all;
    double *numbers = state->data;
    *numbers++ = STATE_VERSION;
    *numbers++ = (double)all->count;
    for (int64_t i = 0; i < accumulator->layout.variables; i++, numbers += NUMBERS_EACH) {
        numbers[ORIGIN] = all->centres[i].origin;
        numbers[MEAN] = all->centres[i].mean;
        numbers[LOW] = all->lows[i];
        numbers[HIGH] = all->highs[i];
    }
    memcpy(numbers, all->sums, (size_t)accumulator->layout.entries * sizeof *numbers);
    return GVN_OK;
}

static gvn_status take_saved(gvn_accumulator *self, double *numbers, gvn_arena *arena,
                             gvn_error *error) {
    const int64_t variables = self->layout.variables;
    summary part = {.count = (int64_t)*numbers++};
    if (!GVN_NEW(arena, part.centres, variables) || !GVN_NEW(arena, part.lows, variables) ||
        !GVN_NEW(arena, part.highs, variables))
        return GVN_OUT_OF_MEMORY(error);
    for (int64_t i = 0; i < variables; i++, numbers += NUMBERS_EACH) {
        part.centres[i] = (gvn_centre){numbers[ORIGIN], numbers[MEAN], 1};
        part.lows[i] = numbers[LOW];
        part.highs[i] = numbers[HIGH];
    }
    part.sums = numbers;
    GVN_TRY(check_reach(self, &part, GVN_FLOAT64, error));
    take(self, &part);
    return GVN_OK;
}

gvn_status gvn_accumulator_merge_saved(gvn_accumulator *accumulator, const gvn_array *state,
                                       gvn_error *error) {
    GVN_TRY(gvn_host_array_check(state, "the state", 1, (int64_t[]){GVN_ANY_EXTENT}, error));
    /* A later version may have another length. */
    if (state->shape[0] > 0 && gvn_array_at(state, 0) > STATE_VERSION)
        return GVN_FAIL(error, GVN_ERROR_INPUT,
                        "the accumulator's state is from a later version of Gravane");
    GVN_TRY(check_state(accumulator, state, error));
    double *numbers = state->data;
    bool valid = *numbers++ == STATE_VERSION;
    valid &= *numbers >= 0 && *numbers <= 0x1p53 && *numbers == floor(*numbers);
    for (int64_t i = 0; i < state->shape[0] - 1; i++)
        valid &= isfinite(numbers[i]) != 0;
    if (!valid)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "the accumulator's state is damaged");
    gvn_arena arena = {0};
    const gvn_status status =
        *numbers > 0 ? take_saved(accumulator, numbers, &arena, error) : GVN_OK;
    gvn_arena_release(&arena);
    return status;
}

gvn_status gvn_accumulator_result(const gvn_accumulator *accumulator, const gvn_array *tensor,
                                  gvn_error *error) {
    if (!accumulator)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the accumulator is missing");
    const gvn_staircase *layout = &accumulator->layout;
    const summary *all = &accumulator->all;
    int order = accumulator->options.order;
    GVN_TRY(gvn_tensor_check(tensor, -1, layout->variables, order, GVN_HOST_OUTPUT, error));
    if (all->count == 0)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "there are no samples");
    summary nothing_more = {0, all->centres, all->lows, all->highs, NULL};
    GVN_TRY(check_reach(accumulator, &nothing_more, tensor->type, error));
    double *sums = gvn_allocate((size_t)(layout->entries + layout->variables), sizeof *sums);
    if (!sums)
        return GVN_OUT_OF_MEMORY(error);
    double *means = sums + layout->entries;
    for (int64_t i = 0; accumulator->options.kind == GVN_MOMENT_RAW && i < layout->variables; i++)
        means[i] = all->centres[i].origin + all->centres[i].mean;
    gvn_add_shifted(layout, all->sums, (double)all->count, means, sums);
    bool cumulant = order == 4 && accumulator->options.kind == GVN_MOMENT_CUMULANT;
    for (int first = 0; first < layout->variables; first++)
        gvn_normalize_slice(layout, cumulant, all->count, first, sums);
    gvn_array output = gvn_with_leading_axis(tensor);
    gvn_store_tensors(&accumulator->packing, sums + layout->starts[order], 0, 0, 1, &output, 1);
    gvn_free(sums);
    return GVN_OK;
}
