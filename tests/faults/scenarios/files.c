/* Tables and tensors in, and every kind of output. */
#include "tests/faults/scenarios/scenarios.h"

#include <string.h>

void note_tensors(trial *self, const gvn_tensors *tensors) {
    for (int64_t i = 0; i < tensors->count; i++)
        note_array(self, &tensors->tensors[i].values);
    for (int64_t i = 0; i < tensors->metadata_count; i++)
        note_text(self, tensors->metadata[i].value);
}

static void read_table(trial *self, const char *path) {
    gvn_reader *reader;
    gvn_array piece;
    CALL(gvn_reader_open, path, NULL, &reader);
    const char *const *names = gvn_reader_describe(reader)->names;
    note_text(self, names ? names[1] : NULL);
    for (int turn = 0; turn < 2; turn++) {
        CALL(gvn_reader_next, reader, 2, &piece);
        note_array(self, &piece);
        double room[64];
        gvn_array copy = piece;
        copy.data = room;
        copy.strides[0] = piece.shape[1];
        copy.strides[1] = 1;
        CALL(gvn_reader_copy, reader, &copy);
        note_array(self, &copy);
    }
    gvn_reader_close(reader);
}

/* A read that fails may have given some names, so only the last counts. */
static void keep_length(void *length, const char *name) {
    *(double *)length = (double)strlen(name);
}

static void tables(trial *self) {
    read_table(self, "table.csv");
    read_table(self, "features.npy");
    CALL(gvn_names_read, "variables.txt", keep_length, DOUBLES(1)->data);
}

static void tensors(trial *self) {
    gvn_tensors *read;
    gvn_output *output;
    CALL(gvn_tensors_read, "classifier.model", &read);
    note_tensors(self, read);
    const char *path = trial_older_file(self, "copy.safetensors");
    CALL(gvn_output_open_as, path, GVN_OUTPUT_TENSORS, &output);
    CALL(gvn_output_write_tensors, output, read);
    gvn_output_close(output);
    gvn_tensors_release(read);
    note_files(self);
}

enum {
    NPY,
    CSV,
    GZIPPED_CSV,
    WORD2VEC
};

static const char *const file_names[] = {"out.npy", "out.csv", "out.csv.gz", "out.txt"};

static void array_output(trial *self) {
    gvn_output *output;
    const char *path = trial_older_file(self, file_names[self->scenario->variant]);
    CALL(gvn_output_open, path, &output);
    gvn_array strided = *DOUBLES(inputs.nodes, 3, 2);
    strided.rank = 2;
    CALL(gvn_output_write, output, &strided);
    gvn_output_close(output);
    note_files(self);
}

static void row_output(trial *self) {
    const int format = self->scenario->variant;
    const char *path = trial_older_file(self, file_names[format]);
    if (format == NPY)
        trial_older_file(self, "out.ids.txt");
    gvn_rows rows = {sizeof rows, inputs.graph, *HOST_ARRAY(GVN_FLOAT32, inputs.nodes, 3),
                     .decimals = format == WORD2VEC ? 6 : 0};
    gvn_output *output;
    CALL(gvn_output_open_as, path, GVN_OUTPUT_ROWS, &output);
    CALL(gvn_output_check_ids, output, inputs.graph);
    CALL(gvn_output_write_rows, self->context, output, &rows);
    gvn_output_close(output);
    note_files(self);
}

static void text_output(trial *self) {
    gvn_output *output;
    const char *path = trial_older_file(self, "plot.svg");
    CALL(gvn_output_open_text, path, &output);
    CALL(gvn_output_write_text, output, "<svg/>", 6);
    gvn_output_close(output);
    note_files(self);
}

static void graph_output(trial *self) {
    gvn_output *output;
    const char *path = trial_older_file(self, "graph.gvn");
    CALL(gvn_output_open_as, path, GVN_OUTPUT_GRAPH, &output);
    CALL(gvn_output_write_graph, output, inputs.graph);
    gvn_output_close(output);
    note_files(self);
}

const scenario file_scenarios[] = {
    SCENARIO(tables, ON_THE_HOST),
    SCENARIO(tensors, ON_THE_HOST),
    VARIANT(array_output, ON_THE_HOST, NPY),
    VARIANT(array_output, ON_THE_HOST, CSV),
    VARIANT(row_output, ON_THE_HOST, NPY),
    VARIANT(row_output, ON_THE_HOST, GZIPPED_CSV),
    VARIANT(row_output, ON_THE_HOST, WORD2VEC),
    SCENARIO(text_output, ON_THE_HOST),
    SCENARIO(graph_output, ON_THE_HOST),
    {0},
};
