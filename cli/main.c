/* The gravane command: the common options, the choice of a command, and exit statuses. */
#include "cli/help.h"
#include "cli/printable.h"
#include "cli/ranks.h"
#include "cli/terminal.h"

#include <stdlib.h>
#include <string.h>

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

static gvn_status run_command(const command *chosen, char **arguments) {
    static const option *tables[MOST_OPTION_TABLES] = {common_options};
    own_options(chosen, &call.output_path, tables + 1);
    call.tables = tables;
    call.operands = arguments;
    gvn_status status = options_parse(tables, arguments, &call.operand_count, &call.error);
    if (wants_help) {
        print_help(chosen, common_options);
        return GVN_OK;
    }
    TRY(status);
    if (call.operand_count > chosen->most_operands)
        return FAIL(&call.error, GVN_ERROR_ARGUMENT, "unexpected argument '%s'",
                    arguments[chosen->most_operands]);
    if (call.operand_count < chosen->fewest_operands || (chosen->needs_output && !call.output_path))
        return FAIL(&call.error, GVN_ERROR_ARGUMENT, "%s is missing from: %s %s %s",
                    call.operand_count < chosen->fewest_operands ? "the input" : "-o FILE",
                    program_name, chosen->name, chosen->usage);
    TRY(gvn_set_library_path(getenv("GRAVANE_LIBRARY_PATH"), &call.error));
    interrupt_install();
    return invocation_run(&call, chosen);
}

static bool asks_for_help(const char *word) {
    return strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

/* For words that name no command: a family's help, or the reason. */
static gvn_status explain(char **words, bool help) {
    if (words[0][0] == '-')
        return FAIL(&call.error, GVN_ERROR_ARGUMENT, "expected a command before '%s'", words[0]);
    if (!command_is_family(words[0]))
        return FAIL(&call.error, GVN_ERROR_ARGUMENT, "unknown command '%s'", words[0]);
    if (words[1] ? asks_for_help(words[1]) : help) {
        print_overview(stdout, words[0]);
        return GVN_OK;
    }
    char members[128] = "";
    for (const command *const *each = commands; *each; each++) {
        const char *member = command_member(*each, words[0]);
        size_t length = strlen(members);
        if (member)
            snprintf(members + length, sizeof members - length, "%s%s", length ? ", " : "", member);
    }
    return FAIL(&call.error, GVN_ERROR_ARGUMENT, "'%s' must be followed by one of: %s", words[0],
                members);
}

static gvn_status dispatch(char **arguments, const command **chosen) {
    bool help = asks_for_help(arguments[0]);
    char **words = arguments + help;
    int used;
    if (!words[0] || asks_for_help(words[0]))
        print_overview(stdout, NULL);
    else if (strcmp(words[0], "--version") == 0 || strcmp(words[0], "version") == 0)
        printf("%s %s\n", program_name, gvn_version());
    else if (help && strcmp(words[0], "--man") == 0)
        print_manual(common_options);
    else if (!(*chosen = command_find(words, &used)))
        return explain(words, help);
    else if (help)
        print_help(*chosen, common_options);
    else
        return run_command(*chosen, words + used);
    return GVN_OK;
}

static void print_failure(gvn_status status, const command *chosen) {
    if (status == GVN_ERROR_ARGUMENT)
        complain("%s: %s (see '%s help%s%s')\n", program_name, call.error.message, program_name,
                 chosen ? " " : "", chosen ? chosen->name : "");
    else
        complain("%s: %s\n", program_name, call.error.message);
}

int main(int count, char **arguments) {
    if (count < 2) {
        print_overview(stderr, NULL);
        return EXIT_WRONG_CALL;
    }
    /* Loading these plugins of hwloc, and the libraries behind them, costs milliseconds. */
    setenv("HWLOC_PLUGINS_BLACKLIST", "hwloc_xml_libxml,hwloc_gl,hwloc_opencl,hwloc_pci", false);
    call.program = arguments[0];
    ranks_start();
    const command *chosen = NULL;
    gvn_status status = dispatch(arguments + 1, &chosen);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == GVN_OK)
        status = FAIL(&call.error, GVN_ERROR_FILE, "cannot write to standard output");
    status = ranks_finish(status, &call.error);
    if (status == GVN_OK)
        return EXIT_SUCCESS;
    if (ranks_is_first())
        print_failure(status, chosen);
    return status == GVN_ERROR_ARGUMENT ? EXIT_WRONG_CALL : EXIT_FAILURE;
}
