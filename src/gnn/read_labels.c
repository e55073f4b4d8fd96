/* Labels, whose text names the classes, and the split. */
#include "src/gnn/reading.h"

#include "base/array.h"
#include "src/io/number_text.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const gvn_label_headings[] = {"label", "labels", "class", "target", "y", NULL};
const char *const gvn_split_headings[] = {"split", "set", "subset", "partition", NULL};

/* Numbers first, by value, and then by bytes: an order that the rows' own has no say in. */
static int compare_classes(const void *first, const void *second) {
    const char *a = *(const char *const *)first, *b = *(const char *const *)second;
    double x, y;
    x = gvn_field_number(gvn_span_of(a), ' ', &x) ? x : INFINITY;
    y = gvn_field_number(gvn_span_of(b), ' ', &y) ? y : INFINITY;
    return x != y ? (x > y) - (x < y) : strcmp(a, b);
}

/* As NumPy, pandas and Excel write a missing value. NA and None may be names. */
static bool is_known(const char *text) {
    static const char *const missing[] = {"", "?", "nan", "NaN", "<NA>", "#N/A"};
    for (size_t i = 0; text && i < GVN_COUNT_OF(missing); i++)
        if (strcmp(text, missing[i]) == 0)
            return false;
    return text;
}

/* Numbers the labels in order of appearance, and then again in the order of their names. */
static gvn_status number_classes(gvn_data_reading *reading, const char *const *texts,
                                 gvn_names *names, gvn_error *error) {
    gvn_owned_data *owned = reading->owned;
    const char **classes;
    int32_t *labels, *places;
    if (!GVN_NEW(&owned->arena, labels, reading->items))
        return GVN_OUT_OF_MEMORY(error);
    for (int64_t item = 0; item < reading->items; item++) {
        labels[item] = -1;
        if (!is_known(texts[item]))
            continue;
        gvn_name name = gvn_name_of(names, gvn_span_of(texts[item]), 0);
        GVN_TRY(gvn_names_add(names, &name, &labels[item], error));
    }
    if (!GVN_NEW(&owned->arena, classes, names->count) ||
        !GVN_NEW(&reading->scratch, places, names->count))
        return GVN_OUT_OF_MEMORY(error);
    for (int32_t i = 0; i < names->count; i++) {
        classes[i] = gvn_arena_print(&owned->arena, "%s", names->ids.text + names->ids.offsets[i]);
        if (!classes[i])
            return GVN_OUT_OF_MEMORY(error);
    }
    qsort((void *)classes, (size_t)names->count, sizeof *classes, compare_classes);
    for (int32_t i = 0; i < names->count; i++) {
        gvn_name name = gvn_name_of(names, gvn_span_of(classes[i]), 0);
        places[gvn_names_find(names, &name)] = i;
    }
    for (int64_t item = 0; item < reading->items; item++)
        labels[item] = labels[item] < 0 ? -1 : places[labels[item]];
    owned->data.labels = gvn_vector(labels, GVN_INT32, reading->items);
    owned->data.classes = classes;
    owned->data.class_count = names->count;
    return GVN_OK;
}

gvn_status gvn_labels_number(gvn_data_reading *reading, const char *const *texts,
                             gvn_error *error) {
    gvn_names names;
    gvn_status status = gvn_names_open(&names, NULL, error);
    if (status == GVN_OK)
        status = number_classes(reading, texts, &names, error);
    gvn_names_close(&names);
    return status;
}

static gvn_status number_array(gvn_data_reading *reading, gvn_reader *reader, gvn_error *error) {
    gvn_array all;
    const char **texts;
    char(*room)[GVN_NUMBER_BYTES];
    GVN_TRY(gvn_reader_next(reader, INT64_MAX, &all, error));
    if (all.shape[0] != reading->items || all.rank > 2 || (all.rank == 2 && all.shape[1] != 1))
        return GVN_FAIL(error, GVN_ERROR_INPUT, "%s needs the shape (%" PRId64 "): a label each",
                        reading->files.labels, reading->items);
    if (!GVN_NEW(&reading->scratch, texts, reading->items) ||
        !GVN_NEW(&reading->scratch, room, reading->items))
        return GVN_OUT_OF_MEMORY(error);
    for (int64_t item = 0; item < reading->items; item++) {
        double label = gvn_array_at(&all, item * all.strides[0]);
        gvn_number_write(room[item], label, DBL_DIG);
        texts[item] = isnan(label) ? NULL : room[item];
    }
    return gvn_labels_number(reading, texts, error);
}

gvn_status gvn_labels_read(gvn_data_reading *reading, gvn_error *error) {
    const char *path = reading->files.labels;
    if (gvn_span_ends_with(gvn_span_of(path), ".npy")) {
        gvn_reader *reader;
        GVN_TRY(gvn_reader_open(path, NULL, &reader, error));
        gvn_status status = number_array(reading, reader, error);
        gvn_reader_close(reader);
        return status;
    }
    gvn_item_texts column;
    GVN_TRY(gvn_item_texts_read(reading, path, gvn_label_headings, &column, error));
    return gvn_labels_number(reading, column.texts, error);
}

gvn_status gvn_split_read(gvn_data_reading *reading, gvn_error *error) {
    static const char *const words[][6] = {
        [GVN_SPLIT_TRAIN] = {"train", "training"},
        [GVN_SPLIT_VALIDATION] = {"val", "valid", "validation", "dev"},
        [GVN_SPLIT_TEST] = {"test", "testing"},
        [GVN_SPLIT_NONE] = {"none", "unused", "", "-", "?"},
    };
    gvn_item_texts column;
    int32_t *split;
    GVN_TRY(gvn_item_texts_read(reading, reading->files.split, gvn_split_headings, &column, error));
    if (!GVN_NEW(&reading->owned->arena, split, reading->items))
        return GVN_OUT_OF_MEMORY(error);
    for (int64_t item = 0; item < reading->items; item++) {
        gvn_span word = gvn_span_of(column.texts[item] ? column.texts[item] : "");
        while (!gvn_span_among(word, words[split[item]]))
            if (++split[item] > GVN_SPLIT_NONE)
                return GVN_FAIL_AT(error, reading->files.split, column.lines[item],
                                   "'%.*s' is not train, val, test or none", GVN_EXCERPT(word));
    }
    reading->owned->data.split = gvn_vector(split, GVN_INT32, reading->items);
    return GVN_OK;
}
