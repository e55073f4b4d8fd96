#include "src/graph/features.h"

#include "base/array.h"
#include "base/dense_memory.h"
#include "base/error.h"
#include "base/text.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <string.h>

static bool is_list(const gvn_feature *feature) {
    return feature->offsets.type != GVN_NONE;
}

static int width_of(const gvn_feature *feature) {
    return feature->values.rank == 2 ? (int)feature->values.shape[1] : 1;
}

/* An item's rows of `values` run from its first row to that of the next item. */
static int64_t first_row(const gvn_feature *feature, int64_t item) {
    const gvn_array *offsets = &feature->offsets;
    return is_list(feature) ? (int64_t)gvn_array_at(offsets, item * offsets->strides[0]) : item;
}

static int64_t index_of(const gvn_feature *feature, int64_t row, int place) {
    return row * feature->values.strides[0] + place * feature->values.strides[1];
}

static double value_at(const gvn_feature *feature, int64_t row, int place) {
    return gvn_array_at(&feature->values, index_of(feature, row, place));
}

static gvn_status check_offsets(const gvn_feature *feature, int64_t items, gvn_error *error) {
    GVN_TRY(gvn_host_array_check(&feature->offsets, "offsets", 1, (int64_t[]){items + 1}, error));
    double previous = 0;
    for (int64_t item = 0; item <= items; item++) {
        double offset = gvn_array_at(&feature->offsets, item * feature->offsets.strides[0]);
        if (!(offset >= previous && offset <= (double)feature->values.shape[0]) ||
            offset != floor(offset))
            return GVN_FAIL(error, GVN_ERROR_INPUT,
                            "offset %" PRId64 " is %.15g; offsets are whole numbers that rise from "
                            "0 to at most %" PRId64 ", the number of rows",
                            item, offset, feature->values.shape[0]);
        previous = offset;
    }
    return GVN_OK;
}

/* Why a value cannot be kept, or NULL. Rounding a huge label could make it equal to another. */
static const char *fault_of(const gvn_feature *feature, int64_t row, int place) {
    if (feature->values.type != GVN_INT64)
        return isfinite(value_at(feature, row, place)) ? NULL : "is not finite";
    int64_t value = ((const int64_t *)feature->values.data)[index_of(feature, row, place)];
    int64_t limit = INT64_C(1) << 53;
    return value < -limit || value > limit ? "is beyond 2^53, and would be rounded" : NULL;
}

static gvn_status check_feature(const gvn_feature *feature, const char *item_name, int64_t items,
                                gvn_error *error) {
    const gvn_array *values = &feature->values;
    int64_t shape[] = {is_list(feature) ? GVN_ANY_EXTENT : items, GVN_ANY_EXTENT};
    GVN_TRY(gvn_host_array_check(values, "values", values->rank == 2 ? 2 : 1, shape, error));
    if (values->rank == 2 && (values->shape[1] < 1 || values->shape[1] > INT_MAX))
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "a vector cannot have %" PRId64 " numbers",
                        values->shape[1]);
    if (is_list(feature))
        GVN_TRY(check_offsets(feature, items, error));
    for (int64_t item = 0; item < items; item++)
        for (int64_t row = first_row(feature, item); row < first_row(feature, item + 1); row++)
            for (int place = 0; place < width_of(feature); place++) {
                const char *fault = fault_of(feature, row, place);
                if (fault)
                    return GVN_FAIL(error, GVN_ERROR_INPUT, "the value of %s %" PRId64 " %s",
                                    item_name, item, fault);
            }
    return GVN_OK;
}

gvn_status gvn_features_check(gvn_features features, int64_t items, gvn_error *error) {
    if (features.count < 0 || (features.count > 0 && !features.features))
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "there is no array of %d %s features",
                        features.count, features.item);
    if (features.count > GVN_MOST_FEATURES)
        return GVN_FAIL(error, GVN_ERROR_INPUT,
                        "there are more than %d named %s features; join them into vectors",
                        GVN_MOST_FEATURES, features.item);
    for (int index = 0; index < features.count; index++) {
        const gvn_feature *feature = &features.features[index];
        if (!feature->name || !feature->name[0])
            return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "%s feature %d has no name", features.item,
                            index);
        gvn_status status = gvn_features_find(features, feature->name) == feature
                                ? check_feature(feature, features.item, items, error)
                                : GVN_FAIL(error, GVN_ERROR_ARGUMENT, "it is given twice");
        if (status != GVN_OK) {
            gvn_error_prefix(error, "%s feature '%s': ", features.item, feature->name);
            return status;
        }
    }
    return GVN_OK;
}

const gvn_feature *gvn_features_find(gvn_features features, const char *name) {
    for (int index = 0; index < features.count; index++)
        if (strcmp(features.features[index].name, name) == 0)
            return &features.features[index];
    return NULL;
}

static bool items_agree(const gvn_feature *feature, int64_t first, int64_t second) {
    int64_t one = first_row(feature, first), other = first_row(feature, second);
    int64_t rows = first_row(feature, first + 1) - one;
    if (rows != first_row(feature, second + 1) - other)
        return false;
    for (int64_t row = 0; row < rows; row++)
        for (int place = 0; place < width_of(feature); place++)
            if (value_at(feature, one + row, place) != value_at(feature, other + row, place))
                return false;
    return true;
}

const gvn_feature *gvn_features_compare(gvn_features features, int64_t first, int64_t second) {
    for (int index = 0; index < features.count; index++)
        if (!items_agree(&features.features[index], first, second))
            return &features.features[index];
    return NULL;
}

gvn_status gvn_columns_create(gvn_features features, gvn_columns *columns, gvn_error *error) {
    *columns = (gvn_columns){.columns = gvn_allocate((size_t)features.count, sizeof(gvn_column))};
    if (!columns->columns)
        return GVN_OUT_OF_MEMORY(error);
    for (int index = 0; index < features.count; index++) {
        const gvn_feature *feature = &features.features[index];
        gvn_column *column = &columns->columns[columns->count++];
        column->name = gvn_copy_text(feature->name);
        column->width = width_of(feature);
        column->values = gvn_allocate(0, sizeof(double));
        column->offsets = is_list(feature) ? gvn_allocate(1, sizeof(int64_t)) : NULL;
        if (!column->name || !column->values || (is_list(feature) && !column->offsets))
            return GVN_OUT_OF_MEMORY(error);
    }
    return GVN_OK;
}

static bool reserve_rows(gvn_column *column, int64_t rows) {
    size_t count = gvn_size_multiply((size_t)rows, (size_t)column->width);
    return gvn_reserve_dense(&column->values, &column->value_capacity, count, sizeof(double),
                             GVN_KEPT);
}

static void write_row(gvn_column *column, int64_t target, const gvn_feature *feature, int64_t row) {
    /* Adding 0 turns -0 into 0, so that equal values have equal bits. */
    for (int place = 0; place < column->width; place++)
        column->values[target * column->width + place] = value_at(feature, row, place) + 0.0;
}

static bool write_rows(gvn_column *column, int64_t held, const gvn_feature *feature,
                       const int64_t *items, int64_t count) {
    if (!reserve_rows(column, held + count))
        return false;
    for (int64_t index = 0; index < count; index++)
        write_row(column, held + index, feature, items ? items[index] : index);
    return true;
}

static bool write_lists(gvn_column *column, int64_t held, const gvn_feature *feature,
                        const int64_t *items, int64_t count) {
    if (!gvn_reserve(&column->offsets, &column->offset_capacity, (size_t)(held + count + 1),
                     sizeof(int64_t)) ||
        !reserve_rows(column, column->offsets[held] + feature->values.shape[0]))
        return false;
    for (int64_t index = 0; index < count; index++) {
        int64_t item = items ? items[index] : index, target = column->offsets[held + index];
        for (int64_t row = first_row(feature, item); row < first_row(feature, item + 1); row++)
            write_row(column, target++, feature, row);
        column->offsets[held + index + 1] = target;
    }
    return true;
}

static gvn_status check_match(gvn_columns columns, gvn_features features, gvn_error *error) {
    for (int index = 0; index < columns.count; index++) {
        const gvn_column *column = &columns.columns[index];
        const gvn_feature *feature = gvn_features_find(features, column->name);
        if (!feature)
            return GVN_FAIL(error, GVN_ERROR_INPUT,
                            "it lacks the %s feature '%s', which earlier graphs have",
                            features.item, column->name);
        if (width_of(feature) != column->width || is_list(feature) != (column->offsets != NULL))
            return GVN_FAIL(error, GVN_ERROR_INPUT,
                            "the %s feature '%s' is %s of width %d, and in earlier graphs %s of "
                            "width %d",
                            features.item, column->name, is_list(feature) ? "a list" : "a value",
                            width_of(feature), column->offsets ? "a list" : "a value",
                            column->width);
    }
    for (int index = 0; features.count != columns.count && index < features.count; index++) {
        const char *name = features.features[index].name;
        int place = 0;
        while (place < columns.count && strcmp(columns.columns[place].name, name) != 0)
            place++;
        if (place == columns.count)
            return GVN_FAIL(error, GVN_ERROR_INPUT,
                            "it has the %s feature '%s', which earlier graphs lack", features.item,
                            name);
    }
    return GVN_OK;
}

gvn_status gvn_columns_write(gvn_columns columns, int64_t held, gvn_features features,
                             const int64_t *items, int64_t count, gvn_error *error) {
    GVN_TRY(check_match(columns, features, error));
    for (int index = 0; index < columns.count; index++) {
        gvn_column *column = &columns.columns[index];
        const gvn_feature *feature = gvn_features_find(features, column->name);
        if (!(column->offsets ? write_lists : write_rows)(column, held, feature, items, count))
            return GVN_OUT_OF_MEMORY(error);
    }
    return GVN_OK;
}

void gvn_columns_release(gvn_columns *columns) {
    for (int index = 0; index < columns->count; index++) {
        gvn_free(columns->columns[index].name);
        gvn_free(columns->columns[index].values);
        gvn_free(columns->columns[index].offsets);
    }
    gvn_free(columns->columns);
    *columns = (gvn_columns){0};
}
