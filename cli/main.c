/* The gravane command: the table of commands, the common options, help and exit statuses. */
#include "cli/command.h"
#include "cli/graph_input.h"
#include "cli/terminal.h"

#include <stdlib.h>
#include <string.h>

static const command *const commands[] = {
    &gram_command,    &embed_command,   &linkpred_command, &moments_command, &anomaly_command,
    &convert_command, &devices_command, &check_command,    &demo_command,
};

enum {
    EXIT_WRONG_CALL = 2
};

static invocation call = {.seed = 1};
static bool wants_help;

static const option common_options[] = {
    {"device", "NAME", OPTION_TEXT, &call.device,
     .help = "auto (default), cpu, cuda:0, opencl:0...; see 'gravane devices'"},
    {"threads", "N", OPTION_COUNT, &call.threads, .help = "CPU threads (default: one a core)"},
    {"memory", "SIZE", OPTION_BYTES, &call.memory,
     .help = "the most device memory to use, such as 64M; scratch, on the CPU"},
    {"seed", "N", OPTION_SEED, &call.seed, .help = "seed of whatever is random (default 1)"},
    {"json", NULL, OPTION_FLAG, &call.json, .help = "print one JSON object, not the summary"},
    {"quiet", NULL, OPTION_FLAG, &call.quiet, "print no summary and no progress bar", 'q'},
    {"verbose", NULL, OPTION_FLAG, &call.verbose, "note what is chosen and compiled", 'v'},
    {"help", NULL, OPTION_FLAG, &wants_help, "print this help", 'h'},
    {0},
};

static char output_help[96];
static const option output_options[] = {
    {"output", "FILE", OPTION_TEXT, &call.output_path, output_help, 'o'},
    {0},
};

static void print_overview(FILE *stream) {
    fputs("Gravane: graph and tensor work on CPUs and GPUs.\n\n"
          "Usage: gravane COMMAND [options]\n\nCommands:\n",
          stream);
    for (size_t index = 0; index < COUNT_OF(commands); index++)
        fprintf(stream, "  %-10s%s\n", commands[index]->name, commands[index]->summary);
    fprintf(stream,
            "\nExample:\n  %s\n\n'gravane help COMMAND' lists a command's options; "
            "'gravane --version' prints the version.\n",
            commands[0]->example);
}

static void print_help(const command *chosen) {
    printf("Usage: gravane %s %s\n\n%s\nOptions:\n", chosen->name, chosen->usage, chosen->details);
    snprintf(output_help, sizeof output_help, "the result: %s",
             gvn_output_endings(chosen->output_kind));
    if (chosen->needs_output)
        options_print(output_options);
    if (chosen->options)
        options_print(chosen->options);
    if (chosen->shared_options)
        options_print(chosen->shared_options);
    if (chosen->reads_graph)
        options_print(graph_options);
    options_print(common_options);
    printf("\nExample:\n  %s\n", chosen->example);
}

static gvn_status find_command(const char *name, const command **chosen) {
    for (size_t index = 0; index < COUNT_OF(commands); index++)
        if (strcmp(commands[index]->name, name) == 0) {
            *chosen = commands[index];
            return GVN_OK;
        }
    if (name[0] == '-')
        return FAIL(&call.error, GVN_ERROR_ARGUMENT, "expected a command before '%s'", name);
    return FAIL(&call.error, GVN_ERROR_ARGUMENT, "unknown command '%s'", name);
}

static gvn_status run_command(const command *chosen, char **arguments) {
    const option *tables[6] = {common_options}, **table = tables + 1;
    if (chosen->needs_output)
        *table++ = output_options;
    if (chosen->reads_graph)
        *table++ = graph_options;
    if (chosen->shared_options)
        *table++ = chosen->shared_options;
    *table = chosen->options;
    call.operands = arguments;
    gvn_status status = options_parse(tables, arguments, &call.operand_count, &call.error);
    if (wants_help) {
        print_help(chosen);
        return GVN_OK;
    }
    TRY(status);
    if (call.operand_count > chosen->most_operands)
        return FAIL(&call.error, GVN_ERROR_ARGUMENT, "unexpected argument '%s'",
                    arguments[chosen->most_operands]);
    if (call.operand_count < chosen->fewest_operands || (chosen->needs_output && !call.output_path))
        return FAIL(&call.error, GVN_ERROR_ARGUMENT, "%s is missing from: gravane %s %s",
                    call.operand_count < chosen->fewest_operands ? "the input" : "-o FILE",
                    chosen->name, chosen->usage);
    interrupt_install();
    return invocation_run(&call, chosen);
}

static bool asks_for_help(const char *word) {
    return strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static gvn_status dispatch(char **arguments, const command **chosen) {
    if (strcmp(arguments[0], "--version") == 0 || strcmp(arguments[0], "version") == 0) {
        printf("gravane %s\n", gvn_version());
    } else if (!asks_for_help(arguments[0])) {
        TRY(find_command(arguments[0], chosen));
        return run_command(*chosen, arguments + 1);
    } else if (arguments[1] && !asks_for_help(arguments[1])) {
        TRY(find_command(arguments[1], chosen));
        print_help(*chosen);
    } else {
        print_overview(stdout);
    }
    return GVN_OK;
}

int main(int count, char **arguments) {
    if (count < 2) {
        print_overview(stderr);
        return EXIT_WRONG_CALL;
    }
    const command *chosen = NULL;
    gvn_status status = dispatch(arguments + 1, &chosen);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == GVN_OK)
        status = FAIL(&call.error, GVN_ERROR_FILE, "cannot write to standard output");
    if (status == GVN_OK)
        return EXIT_SUCCESS;
    if (status != GVN_ERROR_ARGUMENT) {
        fprintf(stderr, "gravane: %s\n", call.error.message);
        return EXIT_FAILURE;
    }
    fprintf(stderr, "gravane: %s (see 'gravane help%s%s')\n", call.error.message, chosen ? " " : "",
            chosen ? chosen->name : "");
    return EXIT_WRONG_CALL;
}
