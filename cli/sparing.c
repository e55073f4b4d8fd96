/* No output may replace an input, or another output. */
#include "cli/command.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_same_file(const char *one, const char *other) {
    struct stat first, second;
    return stat(one, &first) == 0 && stat(other, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

/* Whether two paths lead to one name in one folder, though there may be no such file yet. */
static bool is_same_place(const char *one, const char *other) {
    const char *paths[] = {one, other}, *names[2];
    struct stat folders[2];
    for (int index = 0; index < 2; index++) {
        const char *slash = strrchr(paths[index], '/');
        names[index] = slash ? slash + 1 : paths[index];
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%.*s.", (int)(names[index] - paths[index]), paths[index]);
        if (stat(folder, &folders[index]) != 0)
            return false;
    }
    return folders[0].st_dev == folders[1].st_dev && folders[0].st_ino == folders[1].st_ino &&
           strcmp(names[0], names[1]) == 0;
}

static gvn_status spare_first_output(invocation *call, const gvn_output *second) {
    const char *path = gvn_output_path(second);
    for (const gvn_output *first = call->output; first; first = gvn_output_ids(first)) {
        const char *taken = gvn_output_path(first);
        if (is_same_place(path, taken) || is_same_file(path, taken))
            return FAIL(&call->error, GVN_ERROR_ARGUMENT, "the outputs %s and %s are the same file",
                        taken, path);
    }
    return GVN_OK;
}

gvn_status invocation_spare(invocation *call, const gvn_output *output, const char *input) {
    const char *path = gvn_output_path(output);
    if (!path || !input)
        return GVN_OK;
    const char *colon = strrchr(input, ':');
    char table[PATH_MAX];
    snprintf(table, sizeof table, "%.*s", colon ? (int)(colon - input) : 0, input);
    if (is_same_file(path, access(input, F_OK) == 0 ? input : table))
        return FAIL(&call->error, GVN_ERROR_ARGUMENT, "the output %s would replace the input %s",
                    path, input);
    return GVN_OK;
}

gvn_status invocation_spare_inputs(invocation *call, const gvn_output *output) {
    if (output && output != call->output)
        TRY(spare_first_output(call, output));
    for (; output; output = gvn_output_ids(output)) {
        const char *path = gvn_output_path(output), *ending = strrchr(path, '.');
        /* A binary graph that is stored again is still the graph. */
        if (call->stores_graph && ending && strcmp(ending, ".gvn") == 0)
            continue;
        for (int index = 0; index < call->operand_count; index++)
            TRY(invocation_spare(call, output, call->operands[index]));
        for (const option *const *table = call->tables; *table; table++)
            for (const option *each = *table; each->name; each++)
                if (each->kind == OPTION_INPUT)
                    TRY(invocation_spare(call, output, *(const char **)each->target));
    }
    return GVN_OK;
}
