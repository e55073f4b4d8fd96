#include "src/graph_kernel/items.h"

#include "base/error.h"

#include <float.h>
#include <math.h>

#define MOST_ITEM_WORDS (1 << 20)
/* Squares of features, and sums of those, must fit a float. */
#define LARGEST_FEATURE 1e15
/* Up to this many length scales from their centre, rounding to float hardly moves a distance. */
#define SCALES_IN_A_FLOAT 128

static gvn_status parse(const char *text, gvn_columns columns, gvn_arena *arena,
                        gvn_expression *expression, gvn_error *error) {
    gvn_feature_name *names;
    if (!GVN_NEW(arena, names, columns.count))
        return GVN_OUT_OF_MEMORY(error);
    for (int index = 0; index < columns.count; index++)
        names[index] =
            (gvn_feature_name){columns.columns[index].name, columns.columns[index].offsets != NULL};
    return gvn_expression_parse(text, names, columns.count, arena, expression, error);
}

static gvn_status find_column(gvn_columns columns, const gvn_column *wanted,
                              const gvn_column **found, gvn_error *error) {
    for (*found = columns.columns; *found < columns.columns + columns.count; ++*found) {
        if (strcmp((*found)->name, wanted->name) != 0)
            continue;
        if ((*found)->width != wanted->width || !(*found)->offsets != !wanted->offsets)
            return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                            "the feature '%s' has different shapes in the two sets", wanted->name);
        return GVN_OK;
    }
    return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "unknown feature '%s' in the second set",
                    wanted->name);
}

/* What the values of one component are like, over both sets. */
typedef struct survey {
    double lowest, highest;
    bool inexact; /* As floats. */
} survey;

static survey survey_component(const gvn_input_source *source, const gvn_item_set sets[2],
                               int component) {
    survey seen = {INFINITY, -INFINITY, false};
    for (int set = 0; set < 2; set++) {
        const gvn_column *column = source->columns[set];
        int64_t rows =
            column && column->offsets ? column->offsets[sets[set].count] : sets[set].count;
        for (int64_t row = 0; column && row < rows; row++) {
            double value = column->values[row * column->width + component];
            seen.lowest = GVN_MIN(seen.lowest, value);
            seen.highest = GVN_MAX(seen.highest, value);
            seen.inexact |= fabs(value) > FLT_MAX || (float)value != value;
        }
    }
    return seen.lowest <= seen.highest ? seen : (survey){0};
}

static int64_t longest_list(const gvn_input_source *source, const gvn_item_set sets[2]) {
    int64_t longest = 0;
    for (int set = 0; set < 2; set++)
        for (int64_t item = 0; item < sets[set].count; item++) {
            const int64_t *offsets = source->columns[set]->offsets + item;
            longest = GVN_MAX(longest, offsets[1] - offsets[0]);
        }
    return longest;
}

/* Chooses the words of a value, and gives the largest size that a component then has. */
static double choose_precision(gvn_input *input, gvn_input_source *source, int width,
                               const gvn_item_set sets[2]) {
    double largest = 0;
    for (int component = 0; component < width; component++) {
        survey seen = survey_component(source, sets, component);
        double centre = input->use == GVN_DISTANCE ? seen.lowest / 2 + seen.highest / 2 : 0;
        source->centres[component] = centre;
        source->whole_doubles |= input->use == GVN_DELTA && seen.inexact;
        largest = fmax(largest, fmax(seen.highest - centre, centre - seen.lowest));
    }
    input->split = input->use == GVN_DISTANCE && largest > SCALES_IN_A_FLOAT * input->finest_scale;
    input->width = width << (input->split || source->whole_doubles);
    return largest;
}

/* Gives an input its place at the end of the items, and the largest size of its components. */
static gvn_status place_input(gvn_expression *expression, gvn_input *input,
                              gvn_input_source *source, const gvn_column *column,
                              const gvn_item_set sets[2], double *largest, gvn_error *error) {
    for (int set = 0; set < 2; set++)
        if (sets[set].count > 0)
            GVN_TRY(find_column(sets[set].features, column, &source->columns[set], error));
    *largest = choose_precision(input, source, column->width, sets);
    if (input->use != GVN_DELTA && *largest > LARGEST_FEATURE)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "the feature '%s' has values beyond 1e15; scale it",
                        column->name);
    double words =
        column->offsets ? 1 + (double)longest_list(source, sets) * input->width : input->width;
    if (expression->item_words + words > MOST_ITEM_WORDS)
        return GVN_FAIL(error, GVN_ERROR_INPUT,
                        "with '%s', the features of one item pass the limit of %d numbers",
                        column->name, MOST_ITEM_WORDS);
    if (!input->elementwise)
        input->width = (int)words;
    input->offset = expression->item_words;
    expression->item_words += (int)words;
    return GVN_OK;
}

static bool is_gaussian(const gvn_base_kernel *kernel) {
    const gvn_expression *expression = &kernel->expression;
    const gvn_instruction *last = &expression->instructions[expression->outputs[0]];
    return kernel->key == 0 && expression->item_words == 1 && last->code == GVN_DECAY &&
           expression->instructions[last->a].code == GVN_DISTANCE;
}

gvn_status gvn_bind_base_kernel(const char *text, const gvn_item_set sets[2], double negligible,
                                gvn_arena *arena, gvn_base_kernel *kernel, gvn_binding *binding,
                                gvn_error *error) {
    /* A set without edges need not have declared their features. */
    gvn_columns columns = sets[sets[0].count == 0 && sets[1].count > 0].features;
    gvn_expression *expression = &kernel->expression;
    GVN_TRY(parse(text, columns, arena, expression, error));
    binding->expression = expression;
    if (!GVN_NEW(arena, binding->sources, expression->input_count) ||
        !GVN_NEW(arena, kernel->constants, expression->instruction_count))
        return GVN_OUT_OF_MEMORY(error);
    gvn_expression_constants(expression, kernel->constants);
    gvn_envelope envelope = gvn_expression_envelope(expression);
    kernel->bounded = envelope.highest <= 1 + DBL_EPSILON;
    kernel->key = -1;
    kernel->reach = INFINITY;
    for (int index = 0; index < expression->input_count; index++) {
        gvn_input *input = &expression->inputs[index];
        const gvn_column *column = &columns.columns[input->feature];
        double largest;
        if (!GVN_NEW(arena, binding->sources[index].centres, column->width))
            return GVN_OUT_OF_MEMORY(error);
        GVN_TRY(place_input(expression, input, &binding->sources[index], column, sets, &largest,
                            error));
        if (envelope.rate > 0 && envelope.input == index) {
            kernel->key = input->offset;
            kernel->rate = (float)envelope.rate;
            kernel->reach =
                (float)(sqrt(fmax(log(envelope.highest / negligible), 0) / envelope.rate) +
                        4 * FLT_EPSILON * largest);
        }
    }
    expression->item_words = GVN_MAX(expression->item_words, 1);
    kernel->gaussian = is_gaussian(kernel);
    return GVN_OK;
}

static uint32_t *write_value(const gvn_input *input, const gvn_input_source *source,
                             const double *value, int width, uint32_t *words) {
    if (source->whole_doubles) {
        memcpy(words, value, (size_t)width * sizeof *value);
        return words + 2 * width;
    }
    for (int component = 0; component < width; component++) {
        double centred = value[component] - source->centres[component];
        words[component] = gvn_float_to_word((float)centred);
        if (input->split)
            words[width + component] = gvn_float_to_word((float)(centred - (float)centred));
    }
    return words + (width << input->split);
}

void gvn_write_item(const gvn_binding *binding, int set, int64_t item, uint32_t *words) {
    for (int index = 0; index < binding->expression->input_count; index++) {
        const gvn_input *input = &binding->expression->inputs[index];
        const gvn_input_source *source = &binding->sources[index];
        const gvn_column *column = source->columns[set];
        uint32_t *next = words + input->offset;
        gvn_range rows = {item, item + 1};
        if (column->offsets) {
            rows = (gvn_range){column->offsets[item], column->offsets[item + 1]};
            *next++ = (uint32_t)(rows.end - rows.begin);
        }
        for (int64_t row = rows.begin; row < rows.end; row++)
            next = write_value(input, source, column->values + row * column->width, column->width,
                               next);
    }
}
