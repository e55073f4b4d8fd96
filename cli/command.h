/* A command is one file that defines a `command`, and a row of the table in commands.c. */
#ifndef GRAVANE_CLI_COMMAND_H
#define GRAVANE_CLI_COMMAND_H

#include "bench/cases/support.h"
#include "cli/options.h"

#include <gravane/gravane.h>

#include <cJSON.h>

typedef enum phase {
    PHASE_READ,
    PHASE_COMPUTE,
    PHASE_WRITE,
    PHASES
} phase;

/* One run of a command: the common options, and what is set up and reported for it. */
typedef struct invocation {
    const char *program; /* As the shell was given it. */
    char **operands;
    int operand_count;
    const option *const *tables; /* Of its options, and then NULL. */
    const char *device;          /* NULL unless it was named. */
    const char *output_path;
    int64_t threads;
    size_t memory;
    uint64_t seed;
    bool json, quiet, verbose;

    gvn_context *context;
    gvn_output *output;
    bool stores_graph; /* In that output. */
    cJSON *results;    /* The command adds to this object. */
    bool found_fault;  /* A check failed: the results are printed, and then the error. */
    gvn_error error;

    gvn_report report; /* The latest, with the times and peak memory of all so far. */
    /* The stretch of the progress bar for the next operation, where a command makes many. */
    double part_begin, part_end;
    phase phase;
    double started, phase_started, seconds[PHASES];
} invocation;

typedef struct command {
    const char *name;
    const char *summary;
    const char *usage;   /* What follows the name. */
    const char *details; /* Whole lines for --help. */
    const char *example;
    const option *options;
    const option *shared_options; /* A table that another command has too. */
    int fewest_operands, most_operands;
    bool needs_context; /* It is opened before `run`. */
    bool needs_output;  /* Likewise, from -o. */
    bool takes_output;  /* Likewise, if -o is given. */
    gvn_output_kind output_kind;
    const char *output_endings; /* For the help, if it takes fewer than its kind does. */
    bool reads_graph;           /* It takes the options of cli/graph_input.h. */
    bool reads_graphs;          /* It takes `graphs_options` of cli/graphs_input.h. */
    bool takes_kernel;          /* And `kernel_options`. */
    bool shares_devices;        /* It takes a list of them. */
    gvn_status (*run)(invocation *call);
} command;

extern const command densest_command, pagerank_command;
extern const command anomaly_command, moments_command;
extern const command check_command, demo_command, devices_command, gram_command;
extern const command gp_fit_command, gp_outliers_command, gp_predict_command, gp_select_command;
extern const command bench_command, kpca_command;
extern const command gnn_predict_command, gnn_train_command;
extern const command convert_command, embed_command, linkpred_command;

/* All of them, and then NULL. */
extern const command *const commands[];

/* The command that the first of `words` name, or NULL. `*used` is set to their number. */
const command *command_find(char **words, int *used);

/* The second word of a command in this family, or NULL. */
const char *command_member(const command *self, const char *family);

bool command_is_family(const char *word);

/* Sets up, runs the command, prints its JSON and cleans up. */
gvn_status invocation_run(invocation *call, const command *chosen);

/* Opens a context with the common options. */
gvn_status invocation_open(invocation *call, const char *device, gvn_context **context);

/* Counts the time from now on towards a phase. A command starts in PHASE_COMPUTE. */
void invocation_enter(invocation *call, phase next);

/* Takes note of where and how the latest operation on a context ran. */
void invocation_record(invocation *call, gvn_context *context);

/* Gives a host array, with a type and a shape, its memory, for free(). */
gvn_status invocation_allocate(invocation *call, gvn_array *array);

/* Refuses an output, which may be NULL, that would replace an input, or -o. */
gvn_status invocation_spare_inputs(invocation *call, const gvn_output *output);

/* Likewise for another input, FILE or FILE:COLUMN; that may be NULL too. */
gvn_status invocation_spare(invocation *call, const gvn_output *output, const char *input);

/* Writes the output, in PHASE_WRITE. */
gvn_status invocation_write(invocation *call, const gvn_array *array);

/* Like invocation_write, for the other kinds of output. */
gvn_status invocation_write_rows(invocation *call, const gvn_rows *rows);
gvn_status invocation_write_graph(invocation *call, const gvn_graph *graph);

/* These go around the writing of any output, so that it is timed and Ctrl-C leaves nothing. */
void invocation_begin_output(invocation *call, const gvn_output *output);
gvn_status invocation_end_output(invocation *call, gvn_status status);

/* Prints for a person: not under --json or --quiet. Only the format's own line ends are any. */
__attribute__((format(printf, 2, 3))) void say(const invocation *call, const char *format, ...);

/* Prints the summary's lines on the device and the times. */
void say_device(const invocation *call);
void say_times(const invocation *call);

/* Prints the results, with the device and the times. */
void say_json(const invocation *call);

/* Appends an empty object to a JSON array. */
cJSON *json_append_object(cJSON *array);

#endif
