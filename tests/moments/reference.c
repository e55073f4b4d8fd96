#include "tests/moments/reference.h"

#include "base/array.h"
#include "bench/cases/random_graphs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Arrays start this far into their memory, and so are aligned to no vector. */
enum {
    OFFSET = 24
};

held hold(gvn_type type, const int64_t *shape, bool reversed) {
    held made = {.array.type = type};
    gvn_array *array = &made.array;
    for (; shape[array->rank]; array->rank++)
        array->shape[array->rank] = shape[array->rank];
    int64_t count = 1;
    for (int i = 0; i < array->rank; i++) {
        int axis = reversed ? i : array->rank - 1 - i;
        array->strides[axis] = count;
        count *= shape[axis];
    }
    made.bytes = (size_t)count * (type == GVN_FLOAT32 ? 4 : 8);
    made.memory = malloc(OFFSET + made.bytes);
    if (!made.memory)
        TEST_FAIL("out of memory");
    array->data = (char *)memset(made.memory, 0xFF, OFFSET + made.bytes) + OFFSET;
    return made;
}

void release(held *memory) {
    free(memory->memory);
    gvn_buffer_release(memory->buffer);
}

gvn_array show(held *memory, gvn_context *context) {
    gvn_array view = memory->array;
    gvn_error error;
    if (!context)
        return view;
    view.offset = OFFSET;
    size_t bytes = OFFSET + memory->bytes;
    if (!memory->buffer)
        ASSERT_OK(gvn_buffer_create(context, bytes, &memory->buffer, &error));
    ASSERT_OK(gvn_buffer_write(memory->buffer, 0, memory->memory, bytes, &error));
    view.data = NULL;
    view.buffer = memory->buffer;
    return view;
}

void bring_back(held *memory) {
    gvn_error error;
    if (memory->buffer)
        ASSERT_OK(
            gvn_buffer_read(memory->buffer, OFFSET, memory->array.data, memory->bytes, &error));
}

static int64_t index_of(const gvn_array *array, int64_t place) {
    int64_t index = 0;
    for (int axis = array->rank - 1; axis >= 0; place /= array->shape[axis--])
        index += place % array->shape[axis] * array->strides[axis];
    return index;
}

double get(const gvn_array *array, int64_t place) {
    return gvn_array_at(array, index_of(array, place));
}

void set(const gvn_array *array, int64_t place, double value) {
    gvn_array_set(array, index_of(array, place), value);
}

int64_t count_of(const gvn_array *array) {
    int64_t count = 1;
    for (int axis = 0; axis < array->rank; axis++)
        count *= array->shape[axis];
    return count;
}

void fill(const gvn_array *array, uint64_t seed, double offset) {
    double value = 0;
    for (int64_t place = 0; place < count_of(array); place++) {
        value = 0.5 * value + 2 * pow(random_uniform(&seed), 3) - 0.3;
        set(array, place, offset + value);
    }
}

gvn_array slice(const gvn_array *array, int64_t index) {
    gvn_array view = *array;
    view.data = (char *)view.data + index * view.strides[0] * (int64_t)gvn_type_size(view.type);
    view.rank--;
    for (int axis = 0; axis < view.rank; axis++) {
        view.shape[axis] = array->shape[axis + 1];
        view.strides[axis] = array->strides[axis + 1];
    }
    return view;
}

held hold_tensor(gvn_type type, int64_t blocks, int64_t variables, int order, bool full,
                 bool reversed) {
    int64_t shape[GVN_MAX_RANK] = {blocks};
    for (int axis = 0; axis < (full ? order : 1); axis++)
        shape[axis + (blocks > 0)] = full ? variables : gvn_packed_size(variables, order);
    return hold(type, shape, reversed);
}

typedef struct table {
    const double *values;
    int64_t samples, variables;
} table;

static double mean_product(table x, int count, const int *indices) {
    double sum = 0;
    for (int64_t sample = 0; sample < x.samples; sample++) {
        double product = 1;
        for (int i = 0; i < count; i++)
            product *= x.values[sample * x.variables + indices[i]];
        sum += product;
    }
    return sum / (double)x.samples;
}

static double covariance(table x, int i, int j) {
    return mean_product(x, 2, (const int[]){i, j});
}

static double entry_of(table x, const gvn_moments_options *options, const int *at) {
    double moment = mean_product(x, options->order, at);
    for (int i = 0; options->order == 4 && options->kind == GVN_MOMENT_CUMULANT && i < 3; i++)
        moment -= covariance(x, at[0], at[1 + i]) *
                  covariance(x, at[1 + (i + 1) % 3], at[1 + (i + 2) % 3]);
    return moment;
}

static held centre(const gvn_array *samples, bool raw) {
    int64_t n = samples->shape[0], d = samples->shape[1];
    held centred = hold(GVN_FLOAT64, SHAPE(n, d), false);
    for (int64_t i = 0; i < d; i++) {
        double first = raw ? 0 : get(samples, i), mean = 0;
        for (int64_t sample = 0; !raw && sample < n; sample++)
            mean += (get(samples, sample * d + i) - first) / (double)n;
        for (int64_t sample = 0; sample < n; sample++)
            set(&centred.array, sample * d + i, get(samples, sample * d + i) - first - mean);
    }
    return centred;
}

void assert_tensor(const gvn_array *samples, const gvn_moments_options *options,
                   const gvn_array *tensor) {
    if (samples->shape[1] < 1)
        TEST_FAIL("the samples have no variable");
    held centred = centre(samples, options->kind == GVN_MOMENT_RAW);
    table x = {centred.array.data, samples->shape[0], samples->shape[1]};
    double largest = 0, worst = 0;
    int64_t place = 0, all = llround(pow((double)x.variables, options->order));
    for (int64_t number = 0; number < all; number++) {
        int at[4] = {0};
        bool rising = true;
        for (int64_t i = options->order - 1, rest = number; i >= 0; i--, rest /= x.variables) {
            at[i] = (int)(rest % x.variables);
            rising &= i == options->order - 1 || at[i] <= at[i + 1];
        }
        if (tensor->rank == 1 && !rising)
            continue;
        double expected = entry_of(x, options, at), error = fabs(get(tensor, place++) - expected);
        largest = fmax(largest, fabs(expected));
        worst = isnan(error) ? INFINITY : fmax(worst, error);
    }
    release(&centred);
    assert_int_equal(place, count_of(tensor));
    if (worst > (tensor->type == GVN_FLOAT32 ? 1e-7 : 1e-11) * largest)
        TEST_FAIL("%d x %d, order %d, kind %d, route %d: an error of %g in %g", (int)x.samples,
                  (int)x.variables, options->order, options->kind, options->route, worst, largest);
}
