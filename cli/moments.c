/* gravane moments */
#include "cli/text_files.h"
#include "cli/variables.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* 32 and 128 MiB of float64. */
enum {
    SMALL_PIECE = 1 << 22,
    LARGE_PIECE = 1 << 24
};

static const char *const kind_names[] = {"raw", "central", "cumulant"};

static int order_choice = 2, kind = GVN_MOMENT_CUMULANT;
static bool packed;
static const char *principal_path;

static const option options[] = {
    {"order", "2|3|4", OPTION_CHOICE, &order_choice, .help = "the tensor's order (default 4)"},
    {"kind", "raw|central|cumulant", OPTION_CHOICE, &kind, .help = "(default cumulant)"},
    {"packed", NULL, OPTION_FLAG, &packed,
     .help = "write only the entries i <= j <= k <= l, with the last index fastest"},
    {"principal", "FILE", OPTION_TEXT, &principal_path,
     .help = "also write the principal kurtosis vectors: in each row a value, then its vector"},
    {0},
};

typedef struct work {
    gvn_moments_options options;
    gvn_reader *reader;
    gvn_accumulator *accumulator;
    gvn_output *principal_output;
    variables variables;
    int64_t samples;
    gvn_array tensor, principal, metric;
} work;

static gvn_status allocate_tensor(invocation *call, work *self, int64_t count) {
    int order = self->options.order;
    int64_t entries = gvn_packed_size(count, order);
    gvn_array *tensor = &self->tensor;
    *tensor = packed && entries >= 0
                  ? gvn_vector(NULL, GVN_FLOAT64, entries)
                  : (gvn_array){GVN_FLOAT64, order, .shape = {count, count, count, count}};
    if (invocation_allocate(call, tensor) != GVN_OK) {
        gvn_error cause = call->error;
        return FAIL(&call->error, cause.status, "%" PRId64 " variables at order %d: %.200s%s",
                    count, order, cause.message, packed ? "" : "; --packed takes less");
    }
    for (int64_t axis = tensor->rank - 1, stride = 1; axis >= 0; stride *= tensor->shape[axis--])
        tensor->strides[axis] = stride;
    return GVN_OK;
}

static gvn_status read_piece(invocation *call, work *self, int64_t rows, gvn_array *piece) {
    invocation_enter(call, PHASE_READ);
    TRY(gvn_reader_next(self->reader, rows, piece, &call->error));
    invocation_enter(call, PHASE_COMPUTE);
    piece->rank = 2;
    piece->shape[1] = self->variables.count;
    double all = (double)gvn_reader_describe(self->reader)->shape[0];
    if (all > 0) {
        call->part_begin = (double)self->samples / all;
        call->part_end = (double)(self->samples + piece->shape[0]) / all;
    }
    self->samples += piece->shape[0];
    return GVN_OK;
}

/* Each piece costs several passes over the sums, so larger tensors get larger pieces. */
static int64_t rows_of_a_piece(const work *self) {
    const int64_t entries = gvn_packed_size(self->variables.count, self->options.order);
    const int64_t numbers = entries < LARGE_PIECE / 32 ? 32 * entries : LARGE_PIECE;
    return 1024 + (numbers > SMALL_PIECE ? numbers : SMALL_PIECE) / self->variables.count;
}

/* A table that is one piece needs no accumulator, which would also sum the lower orders. */
static gvn_status compute(invocation *call, work *self) {
    const char *path = call->operands[0];
    int64_t rows = rows_of_a_piece(self);
    gvn_array piece;
    TRY(read_piece(call, self, rows, &piece));
    gvn_status status;
    if (piece.shape[0] < rows) {
        status = gvn_moments(call->context, &piece, &self->options, &self->tensor, &call->error);
        invocation_record(call, call->context);
        return blame_file(call, status, path, -1);
    }
    TRY(gvn_accumulator_create(self->variables.count, &self->options, &self->accumulator,
                               &call->error));
    while (piece.shape[0] > 0) {
        status = gvn_accumulator_add(call->context, self->accumulator, &piece, &call->error);
        TRY(blame_file(call, status, path, -1));
        invocation_record(call, call->context);
        TRY(read_piece(call, self, rows, &piece));
    }
    return gvn_accumulator_result(self->accumulator, &self->tensor, &call->error);
}

static gvn_status decompose(invocation *call, work *self) {
    int64_t count = self->variables.count;
    self->principal = gvn_matrix(NULL, GVN_FLOAT64, count, count + 1);
    self->metric = gvn_vector(NULL, GVN_FLOAT64, count);
    TRY(invocation_allocate(call, &self->principal));
    TRY(invocation_allocate(call, &self->metric));
    double *rows = self->principal.data;
    gvn_array values = {GVN_FLOAT64, 1, {count}, {count + 1}, .data = rows};
    gvn_array vectors = {GVN_FLOAT64, 2, {count, count}, {1, count + 1}, .data = rows + 1};
    TRY(gvn_principal_kurtosis(&self->tensor, &values, &vectors, &self->metric, &call->error));
    cJSON *list = cJSON_AddArrayToObject(call->results, "principal_values");
    for (int64_t k = 0; k < count; k++)
        cJSON_AddItemToArray(list, cJSON_CreateNumber(rows[k * (count + 1)]));
    cJSON_AddItemToObject(call->results, "metric",
                          cJSON_CreateDoubleArray(self->metric.data, (int)count));
    return GVN_OK;
}

static void print_principal(FILE *file, const void *subject) {
    const work *self = subject;
    int64_t count = self->variables.count;
    fputs("value", file);
    for (int64_t i = 0; i < count; i++) {
        fputc(',', file);
        print_csv_text(file, self->variables.names[i]);
    }
    for (int64_t i = 0; i < count * (count + 1); i++)
        fprintf(file, "%c%.17g", i % (count + 1) ? ',' : '\n', ((double *)self->principal.data)[i]);
    fputc('\n', file);
}

static gvn_status write_results(invocation *call, const work *self) {
    const gvn_array *tensor = &self->tensor;
    gvn_array unfolding =
        gvn_matrix(tensor->data, GVN_FLOAT64, tensor->shape[0], tensor->strides[0]);
    TRY(invocation_write(call, gvn_output_takes_text(call->output) ? &unfolding : tensor));
    if (!principal_path)
        return GVN_OK;
    if (gvn_output_takes_text(self->principal_output))
        return write_printed(call, self->principal_output, print_principal, self);
    invocation_begin_output(call, self->principal_output);
    return invocation_end_output(
        call, gvn_output_write(self->principal_output, &self->principal, &call->error));
}

static void report(invocation *call, const work *self) {
    const gvn_array *tensor = &self->tensor;
    cJSON_AddNumberToObject(call->results, "samples", (double)self->samples);
    cJSON_AddNumberToObject(call->results, "order", self->options.order);
    cJSON_AddStringToObject(call->results, "kind", kind_names[kind]);
    cJSON *shape = cJSON_AddArrayToObject(call->results, "shape");
    for (int axis = 0; axis < tensor->rank; axis++)
        cJSON_AddItemToArray(shape, cJSON_CreateNumber((double)tensor->shape[axis]));
    say(call, "table    %" PRId64 " samples of %" PRId64 " variables from %s\n", self->samples,
        self->variables.count, call->operands[0]);
    if (self->variables.named)
        say_names(call, "names    ", "variables");
    say_names(call, "left out ", "left_out");
    say_device(call);
    say(call, "output   %s, the %s%s tensor of order %d: ", call->output_path,
        packed ? "packed " : "", kind_names[kind], self->options.order);
    for (int axis = 0; axis < tensor->rank; axis++)
        say(call, "%" PRId64 "%s", tensor->shape[axis], axis + 1 < tensor->rank ? " x " : "");
    say(call, "\n");
    if (principal_path)
        say(call, "vectors  %s; the largest principal value is %.6g\n", principal_path,
            *(const double *)self->principal.data);
    say_times(call);
}

static gvn_status read_compute_write(invocation *call, work *self) {
    if (principal_path) {
        TRY(gvn_output_open(principal_path, &self->principal_output, &call->error));
        TRY(invocation_spare_inputs(call, self->principal_output));
    }
    invocation_enter(call, PHASE_READ);
    TRY(open_table(call, call->operands[0], &self->reader));
    const gvn_reader_info *file = gvn_reader_describe(self->reader);
    if (file->rank > 2)
        return FAIL(&call->error, GVN_ERROR_INPUT,
                    "%s has %d axes, and a table has two: samples and variables", call->operands[0],
                    file->rank);
    int64_t count = file->rank == 2 ? file->shape[1] : 1;
    TRY(allocate_tensor(call, self, count));
    TRY(name_variables(call, file, count, &self->variables));
    TRY(compute(call, self));
    if (principal_path)
        TRY(decompose(call, self));
    TRY(write_results(call, self));
    report(call, self);
    return GVN_OK;
}

static gvn_status run(invocation *call) {
    work self = {
        .options = {sizeof self.options, 2 + order_choice, (gvn_moment_kind)kind, chosen_route()}};
    if (principal_path && self.options.order != 4)
        return FAIL(&call->error, GVN_ERROR_ARGUMENT, "--principal needs --order 4");
    gvn_status status = read_compute_write(call, &self);
    gvn_reader_close(self.reader);
    gvn_accumulator_release(self.accumulator);
    gvn_output_close(self.principal_output);
    free(self.variables.names);
    free(self.tensor.data);
    free(self.principal.data);
    free(self.metric.data);
    return status;
}

const command moments_command = {
    .name = "moments",
    .summary = "compute a table's joint moment or cumulant tensor",
    .usage = "TABLE -o FILE [options]",
    .details =
        "TABLE is a .npy array or a text table, with a sample in each row. It is read in\n"
        "pieces, and need not fit in memory. Columns of dates or text are left out. In CSV,\n"
        "a full tensor has a row for each value of its first index.\n",
    .example = "gravane moments flame.csv -o K.npy --principal vectors.csv",
    .options = options,
    .fewest_operands = 1,
    .most_operands = 1,
    .needs_context = true,
    .needs_output = true,
    .shared_options = table_options,
    .run = run,
};
