/* moments.h */
#include "python/native/table.h"

FUNCTION(khatri_rao, CONTEXT, LIST(gvn_array, matrices), OUTPUT(out))

/* Moments */

CHOICE(gvn_moment_kind, "raw|central|cumulant")
CHOICE(gvn_moment_route, "auto|fused|gemm")
RECORD(gvn_moments_options, GVN_MOMENTS_OPTIONS_INIT, FIELD(order), FIELD_AS(gvn_moment_kind, kind),
       FIELD_AS(gvn_moment_route, route))
HANDLE_TYPE(gvn_accumulator, gvn_accumulator_release, PY_EXCLUSIVE)

QUERY(int64_t, packed_size, VALUE(int64_t, variables), VALUE(int, order))
FUNCTION(moments, CONTEXT, INPUT(samples), POINTER(gvn_moments_options, options), OUTPUT(out))
FUNCTION(accumulator_create, VALUE(int64_t, variables), POINTER(gvn_moments_options, options),
         NEW(gvn_accumulator))
FUNCTION(accumulator_add, CONTEXT, HANDLE(gvn_accumulator, accumulator), INPUT(samples))
FUNCTION(accumulator_merge, HANDLE(gvn_accumulator, accumulator), HANDLE(gvn_accumulator, other))
QUERY(int64_t, accumulator_state_length, HANDLE(gvn_accumulator, accumulator))
FUNCTION(accumulator_save, HANDLE(gvn_accumulator, accumulator), OUTPUT(state))
FUNCTION(accumulator_merge_saved, HANDLE(gvn_accumulator, accumulator), INPUT(state))
QUERY(int64_t, accumulator_count, HANDLE(gvn_accumulator, accumulator))
FUNCTION(accumulator_result, HANDLE(gvn_accumulator, accumulator), OUTPUT(out))
FUNCTION(principal_kurtosis, INPUT(tensor), OUTPUT(values), OUTPUT(vectors), OUTPUT(metric))

/* The detector */

RECORD(gvn_detector_options, GVN_DETECTOR_OPTIONS_INIT, FIXED_FIELD(int64_t, block),
       FIELD(variables_first), FIELD(threshold), LIST_FIELD(double, floors, floor_count),
       FIELD_AS(gvn_moment_route, route))
HANDLE_TYPE(gvn_detector, gvn_detector_release, PY_EXCLUSIVE)

typedef const gvn_scores *step_scores;

/* One member of each block's scores; `width` is 0 unless it is an array. */
#define COLUMN(member, format, T, width)                                                           \
    py_copy_array((const char *)scores->blocks + offsetof(gvn_block_scores, member), format,       \
                  sizeof(T), (width) ? 2 : 1, (int64_t[]){scores->block_count, width},             \
                  (int64_t[]){sizeof(gvn_block_scores), sizeof(T)})

static PyObject *scores_to(py_call *call, const py_type *type, const void *source) {
    const gvn_scores *scores = *(const step_scores *)source;
    int64_t variables = scores->variable_count;
    PyObject *metric = py_copy_array(scores->metric, "d", sizeof(double), 2,
                                     (int64_t[]){scores->block_count, variables},
                                     (int64_t[]){variables * sizeof(double), sizeof(double)});
    PyObject *scalings = py_copy_array(scores->scalings, "i", sizeof(int), 1, &variables,
                                       (int64_t[]){sizeof(gvn_scaling)});
    return Py_BuildValue("L(LLL)NNNNNNNN", (long long)scores->step, (long long)scores->grid[0],
                         (long long)scores->grid[1], (long long)scores->grid[2],
                         COLUMN(spatial.value, "d", double, 0),
                         COLUMN(temporal.value, "d", double, 0), COLUMN(anomalous, "?", bool, 0),
                         COLUMN(origin, "q", int64_t, GVN_SPACE_AXES),
                         COLUMN(spatial.drivers, "i", int32_t, GVN_DRIVERS),
                         COLUMN(temporal.drivers, "i", int32_t, GVN_DRIVERS), metric, scalings);
}

static const py_type py_step_scores = {sizeof(step_scores), .to_python = scores_to};

FUNCTION(detector_create, POINTER(gvn_detector_options, options), NEW(gvn_detector))
FUNCTION(detector_update, CONTEXT, HANDLE(gvn_detector, detector), INPUT(step), RESULT(step_scores))
QUERY(size_t, detector_state_size, HANDLE(gvn_detector, detector))
FUNCTION(detector_save, HANDLE(gvn_detector, detector), BYTES(state))
FUNCTION(detector_restore, BYTES(state), NEW(gvn_detector))
