/* gravane gnn predict */
#include "cli/gnn_input.h"
#include "cli/terminal.h"
#include "cli/text_files.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static bool all;

static const option options[] = {
    {"all", NULL, OPTION_FLAG, &all, .help = "add a column with each class's probability"},
    {0},
};

typedef struct prediction {
    gvn_gnn *model;
    gvn_gnn_data *data;
    gvn_array probabilities;
} prediction;

static const float *row_of(const prediction *self, int64_t item) {
    return (const float *)self->probabilities.data + item * self->probabilities.shape[1];
}

static int64_t likeliest(const prediction *self, int64_t item) {
    const float *row = row_of(self, item);
    int64_t best = 0;
    for (int64_t other = 1; other < self->probabilities.shape[1]; other++)
        best = row[other] > row[best] ? other : best;
    return best;
}

static void print_rows(FILE *file, const void *subject) {
    const prediction *self = subject;
    const int64_t extra = all ? self->probabilities.shape[1] : 0;
    fputs("id,class,probability", file);
    for (int64_t column = 0; column < extra; column++) {
        fputc(',', file);
        print_csv_text(file, gvn_gnn_class(self->model, column));
    }
    fputc('\n', file);
    for (int64_t item = 0; item < self->probabilities.shape[0]; item++) {
        int64_t best = likeliest(self, item);
        if (self->data->ids)
            print_csv_text(file, self->data->ids[item]);
        else
            fprintf(file, "%" PRId64, item);
        fputc(',', file);
        print_csv_text(file, gvn_gnn_class(self->model, best));
        fprintf(file, ",%.7g", row_of(self, item)[best]);
        for (int64_t column = 0; column < extra; column++)
            fprintf(file, ",%.7g", row_of(self, item)[column]);
        fputc('\n', file);
    }
}

static bool are_one_number(const char *one, const char *other) {
    char *ends[2];
    return strtod(one, &ends[0]) == strtod(other, &ends[1]) && ends[0] > one && !*ends[0] &&
           ends[1] > other && !*ends[1];
}

/* The model's class for a label, or -1. pandas writes 1 as 1.0 in a column with gaps. */
static int64_t class_of(const gvn_gnn *model, const char *label) {
    int64_t alike = -1;
    for (int64_t index = 0; index < gvn_gnn_class_count(model); index++) {
        if (strcmp(label, gvn_gnn_class(model, index)) == 0)
            return index;
        if (alike < 0 && are_one_number(label, gvn_gnn_class(model, index)))
            alike = index;
    }
    return alike;
}

typedef struct tally {
    int64_t count, right, unknown;
    const char *first_unknown;
} tally;

/* Over all items that have a label, or the test items of a split. */
static tally check_labels(const prediction *self) {
    const int32_t *labels = self->data->labels.data, *split = self->data->split.data;
    tally found = {0};
    for (int64_t item = 0; labels && item < self->probabilities.shape[0]; item++) {
        if (labels[item] < 0 || (split && split[item] != GVN_SPLIT_TEST))
            continue;
        const char *label = self->data->classes[labels[item]];
        found.count++;
        const int64_t best = likeliest(self, item);
        const int64_t wanted =
            strcmp(label, gvn_gnn_class(self->model, best)) ? class_of(self->model, label) : best;
        found.right += wanted == best;
        if (wanted < 0 && found.unknown++ == 0)
            found.first_unknown = label;
    }
    return found;
}

static void report_accuracy(invocation *call, const prediction *self) {
    const tally found = check_labels(self);
    const bool split = self->data->split.data, measured = found.unknown < found.count;
    if (found.unknown > 0) {
        cJSON_AddNumberToObject(call->results, "unknown_labels", (double)found.unknown);
        progress_clear();
        fprintf(stderr,
                "gravane: %" PRId64 " of %" PRId64 " labels, such as '%s', are not among the "
                "model's classes, such as '%s'; %s\n",
                found.unknown, found.count, found.first_unknown, gvn_gnn_class(self->model, 0),
                measured ? "they count as wrong" : "there is no accuracy to give");
    }
    if (found.count == 0)
        return;
    const double accuracy = measured ? (double)found.right / (double)found.count : NAN;
    cJSON_AddNumberToObject(call->results, split ? "test_accuracy" : "accuracy", accuracy);
    if (measured)
        say(call, "%-8s accuracy %.4f, on %" PRId64 "\n", split ? "test" : "labelled", accuracy,
            found.count);
}

static gvn_status predict(invocation *call, prediction *self) {
    invocation_enter(call, PHASE_READ);
    TRY(gvn_gnn_read(call->operands[0], &self->model, &call->error));
    TRY(gnn_input_read(call, false, &self->data));
    self->probabilities = gvn_matrix(NULL, GVN_FLOAT32, gvn_gnn_item_count(self->data),
                                     gvn_gnn_class_count(self->model));
    TRY(invocation_allocate(call, &self->probabilities));
    TRY(gvn_gnn_predict(call->context, self->model, self->data, &self->probabilities,
                        &call->error));
    invocation_record(call, call->context);
    TRY(write_printed(call, call->output, print_rows, self));
    gnn_input_describe(call, self->data);
    report_accuracy(call, self);
    say(call, "output   %s, %" PRId64 " rows\n", call->output_path, self->probabilities.shape[0]);
    say_device(call);
    say_times(call);
    return GVN_OK;
}

static gvn_status run(invocation *call) {
    prediction self = {0};
    gvn_status status = predict(call, &self);
    free(self.probabilities.data);
    gvn_gnn_data_release(self.data);
    gvn_gnn_release(self.model);
    return status;
}

const command gnn_predict_command = {
    .name = "gnn predict",
    .summary = "classify nodes or graphs with a trained network",
    .usage = "MODEL --edges GRAPH --features FILE -o FILE [options]",
    .details =
        "Writes id,class,probability. The model is one of gnn train's, or one from PyTorch\n"
        "Geometric with its architecture in the metadata. With labels it gives the accuracy.\n"
        "\n" GNN_INPUT_HELP,
    .example = "gravane gnn predict M.safetensors --edges cites.txt --features words.mtx -o P.csv",
    .options = options,
    .shared_options = gnn_input_options,
    .fewest_operands = 1,
    .most_operands = 1,
    .needs_context = true,
    .needs_output = true,
    .output_kind = GVN_OUTPUT_CSV,
    .reads_graph = true,
    .run = run,
};
