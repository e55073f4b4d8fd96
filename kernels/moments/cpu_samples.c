/* Reading the caller's field on the host. */
#include "base/range.h"
#include "base/threads.h"
#include "kernels/common/feeding.h"
#include "kernels/linalg/cpu_tile.h"
#include "kernels/moments/cpu.h"

#include <math.h>
#include <string.h>

enum {
    /* A field with its variables last is read across, so this many samples must stay in the cache.
     */
    RUN_SAMPLES = 64,
    SURVEY_SAMPLES = 64,
    SURVEY_VARIABLES = 32,
    SURVEY_LANES = 8,
    SURVEY_AHEAD = 4,
    WIDE_SURVEY_VARIABLES = 256,
};

typedef struct target {
    double *values;
    int64_t variable_pitch, sample_pitch;
} target;

GVN_INLINE double element(const void *data, bool single, int64_t index) {
    return single ? ((const float *)data)[index] : ((const double *)data)[index];
}

GVN_INLINE void copy_run(const void *data, bool single, int64_t start, int64_t stride,
                         int64_t count, const gvn_centre *centre, double *restrict values,
                         int64_t pitch) {
    const gvn_centre copy = centre ? *centre : (gvn_centre){0};
    for (int64_t i = 0; i < count; i++) {
        double value = element(data, single, start + i * stride);
        values[i * pitch] = centre ? (value - copy.origin - copy.mean) * copy.scale : value;
    }
}

/* Without centres it copies the values as they are. */
GVN_INLINE void gather(const gvn_moment_plan *plan, const gvn_piece *piece,
                       const gvn_centre *centres, gvn_range samples, gvn_range variables,
                       target to) {
    const gvn_blocking *blocking = &plan->blocking;
    int64_t stride = blocking->strides[2];
    for (int64_t sample = samples.begin, count; sample < samples.end; sample += count) {
        count = GVN_MIN(samples.end - sample, piece->shape[2] - sample % piece->shape[2]);
        count = stride == 1 ? count : GVN_MIN(count, RUN_SAMPLES);
        int64_t first = gvn_sample_at(blocking, piece, sample);
        double *values = to.values + (sample - samples.begin) * to.sample_pitch;
        for (int64_t variable = variables.begin; variable < variables.end; variable++) {
            int64_t start = first + variable * blocking->variable_stride;
            double *row = values + (variable - variables.begin) * to.variable_pitch;
            const gvn_centre *centre = centres ? &centres[variable] : NULL;
            if (plan->type == GVN_FLOAT32 && stride == 1)
                copy_run(plan->data, true, start, 1, count, centre, row, to.sample_pitch);
            else if (plan->type == GVN_FLOAT32)
                copy_run(plan->data, true, start, stride, count, centre, row, to.sample_pitch);
            else if (stride == 1)
                copy_run(plan->data, false, start, 1, count, centre, row, to.sample_pitch);
            else
                copy_run(plan->data, false, start, stride, count, centre, row, to.sample_pitch);
        }
    }
}

void gvn_gather_samples(const gvn_moment_plan *plan, const gvn_piece *piece,
                        const gvn_centre *centres, int64_t begin, int64_t count, double *rows,
                        int64_t pitch) {
    gather(plan, piece, centres, (gvn_range){begin, begin + count},
           (gvn_range){0, plan->blocking.variables}, (target){rows, pitch, 1});
}

/* A fixed number of lanes gives every build the same sums. */
typedef struct survey_lanes {
    double sums[SURVEY_LANES], lows[SURVEY_LANES], highs[SURVEY_LANES];
} survey_lanes;

GVN_INLINE void add_to_lanes(survey_lanes *restrict lanes, const double *restrict values,
                             double origin) {
    for (int first = 0; first < SURVEY_SAMPLES; first += SURVEY_LANES) {
#pragma omp simd
        for (int lane = 0; lane < SURVEY_LANES; lane++) {
            double value = values[first + lane];
            lanes->sums[lane] += value - origin;
            lanes->lows[lane] = value < lanes->lows[lane] ? value : lanes->lows[lane];
            lanes->highs[lane] = value > lanes->highs[lane] ? value : lanes->highs[lane];
        }
    }
}

static double value_at(const gvn_moment_plan *plan, const gvn_piece *piece, int64_t sample,
                       int64_t variable) {
    return element(plan->data, plan->type == GVN_FLOAT32,
                   gvn_sample_at(&plan->blocking, piece, sample) +
                       variable * plan->blocking.variable_stride);
}

static void find_fault(const gvn_moment_plan *plan, const gvn_piece *piece, int64_t variable,
                       gvn_survey *survey) {
    for (int64_t sample = piece->end - 1; !isfinite(survey->sum) && sample >= piece->begin;
         sample--)
        if (!isfinite(value_at(plan, piece, sample, variable)))
            survey->fault = piece->end - sample;
}

static void close_survey(const gvn_moment_plan *plan, const gvn_piece *piece, int64_t variable,
                         const survey_lanes *lanes, gvn_survey *survey) {
    for (int lane = 0; lane < SURVEY_LANES; lane++) {
        survey->sum += lanes->sums[lane];
        survey->low = GVN_MIN(survey->low, lanes->lows[lane]);
        survey->high = GVN_MAX(survey->high, lanes->highs[lane]);
    }
    find_fault(plan, piece, variable, survey);
}

static void survey_variables(const gvn_moment_plan *plan, const gvn_piece *piece,
                             gvn_range variables, gvn_survey *surveys) {
    _Alignas(GVN_ALIGNMENT) double values[SURVEY_VARIABLES][SURVEY_SAMPLES];
    _Alignas(GVN_ALIGNMENT) survey_lanes lanes[SURVEY_VARIABLES];
    int64_t width = variables.end - variables.begin;
    surveys += variables.begin;
    for (int64_t i = 0; i < width; i++) {
        double origin = value_at(plan, piece, 0, variables.begin + i);
        surveys[i] = (gvn_survey){origin, 0, origin, origin, 0};
        for (int lane = 0; lane < SURVEY_LANES; lane++) {
            lanes[i].sums[lane] = 0;
            lanes[i].lows[lane] = lanes[i].highs[lane] = origin;
        }
    }
    for (int64_t begin = piece->begin; begin < piece->end; begin += SURVEY_SAMPLES) {
        int64_t count = GVN_MIN(SURVEY_SAMPLES, piece->end - begin);
        gather(plan, piece, NULL, (gvn_range){begin, begin + count}, variables,
               (target){(double *)values, SURVEY_SAMPLES, 1});
        for (int64_t i = 0; i < width; i++) {
            for (int64_t sample = count; sample < SURVEY_SAMPLES; sample++)
                values[i][sample] = surveys[i].origin;
            add_to_lanes(&lanes[i], values[i], surveys[i].origin);
        }
    }
    for (int64_t i = 0; i < width; i++)
        close_survey(plan, piece, variables.begin + i, &lanes[i], &surveys[i]);
}

/* The same sums, where a sample's many variables lie side by side and so fill the vectors. */
static void survey_wide_rows(const gvn_moment_plan *plan, const gvn_piece *piece,
                             gvn_range variables, gvn_survey *surveys) {
    _Alignas(GVN_ALIGNMENT) double sums[SURVEY_LANES][WIDE_SURVEY_VARIABLES] = {0},
                                   origins[WIDE_SURVEY_VARIABLES], lows[WIDE_SURVEY_VARIABLES],
                                   highs[WIDE_SURVEY_VARIABLES];
    const int64_t width = variables.end - variables.begin;
    const void *data = plan->data;
    const bool single = plan->type == GVN_FLOAT32;
    const int64_t size = (int64_t)gvn_type_size(plan->type);
    for (int64_t i = 0; i < width; i++)
        origins[i] = lows[i] = highs[i] = value_at(plan, piece, 0, variables.begin + i);
    for (int64_t sample = piece->begin; sample < piece->end; sample++) {
        const int64_t first = gvn_sample_at(&plan->blocking, piece, sample) + variables.begin;
        const int64_t later = GVN_MIN(sample + SURVEY_AHEAD, piece->end - 1);
        const int64_t ahead = gvn_sample_at(&plan->blocking, piece, later) + variables.begin;
        gvn_prefetch_bytes((const char *)data + ahead * size, width * size);
        double *lane = sums[(sample - piece->begin) % SURVEY_LANES];
        for (int64_t i = 0; i < width; i++) {
            const double value = element(data, single, first + i);
            lane[i] += value - origins[i];
            lows[i] = value < lows[i] ? value : lows[i];
            highs[i] = value > highs[i] ? value : highs[i];
        }
    }
    for (int64_t i = 0; i < width; i++) {
        gvn_survey *survey = &surveys[variables.begin + i];
        *survey = (gvn_survey){origins[i], 0, lows[i], highs[i], 0};
        for (int lane = 0; lane < SURVEY_LANES; lane++)
            survey->sum += sums[lane][i];
        find_fault(plan, piece, variables.begin + i, survey);
    }
}

static int threads_for(const gvn_moment_plan *plan, gvn_batch batch) {
    double elements =
        (double)(batch.blocks * batch.pieces) * (double)gvn_packed_unit_length(&plan->blocking);
    return elements > GVN_WORK_FOR_THREADS ? gvn_feeding_threads(plan->device) : 1;
}

gvn_status gvn_survey_on_cpu(const gvn_moment_plan *plan, gvn_batch batch, gvn_survey *surveys,
                             gvn_error *error) {
    const int64_t variables = plan->blocking.variables;
    const bool wide = plan->blocking.variable_stride == 1 && variables > SURVEY_VARIABLES;
    const int64_t step = wide ? WIDE_SURVEY_VARIABLES : SURVEY_VARIABLES;
    gvn_threads_start(threads_for(plan, batch));
#pragma omp parallel for num_threads(threads_for(plan, batch))
    for (int64_t unit = 0; unit < batch.blocks * batch.pieces; unit++) {
        gvn_piece piece = gvn_unit_at(&plan->blocking, batch, unit);
        for (int64_t first = 0; first < variables; first += step)
            (wide ? survey_wide_rows : survey_variables)(
                plan, &piece, (gvn_range){first, GVN_MIN(first + step, variables)},
                surveys + unit * variables);
    }
    return GVN_OK;
}

gvn_status gvn_pack_on_cpu(const gvn_moment_plan *plan, gvn_batch batch, const gvn_memory *packed,
                           gvn_error *error) {
    const gvn_blocking *blocking = &plan->blocking;
    int64_t variables = blocking->variables, length = gvn_packed_unit_length(blocking);
#pragma omp parallel for num_threads(threads_for(plan, batch))
    for (int64_t unit = 0; unit < batch.blocks * batch.pieces; unit++) {
        gvn_piece piece = gvn_unit_at(blocking, batch, unit);
        const gvn_centre *centres =
            plan->centres + (batch.first_block + unit % batch.blocks) * variables;
        double *values = (double *)packed->host + unit * length;
        for (int64_t begin = piece.begin; begin < piece.end; begin += RUN_SAMPLES)
            gather(plan, &piece, centres,
                   (gvn_range){begin, GVN_MIN(begin + RUN_SAMPLES, piece.end)},
                   (gvn_range){0, variables},
                   (target){values + (begin - piece.begin) * (variables + 1), 1, variables + 1});
        int64_t filled = (piece.end - piece.begin) * (variables + 1);
        for (int64_t one = variables; one < filled; one += variables + 1)
            values[one] = 1;
        memset(values + filled, 0, (size_t)(length - filled) * sizeof *values);
    }
    return GVN_OK;
}
