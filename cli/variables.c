#include "cli/variables.h"

#include "cli/text_files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MOST_NAMES_SAID = 12
};

static const char *names_path;
static bool header, no_header;
static int route;

const option table_options[] = {
    {"names", "FILE", OPTION_INPUT, &names_path,
     .help = "the variables' names: one a line, or JSON with a list \"variables\""},
    {"header", NULL, OPTION_FLAG, &header, .help = "a text table's first row holds names"},
    {"no-header", NULL, OPTION_FLAG, &no_header, .help = "a text table's first row is a sample"},
    {"route", "auto|fused|gemm", OPTION_CHOICE, &route,
     .help = "the fused kernel (default), or Khatri-Rao products and GEMM"},
    {0},
};

gvn_moment_route chosen_route(void) {
    return (gvn_moment_route)route;
}

gvn_status open_table(invocation *call, const char *path, gvn_reader **reader) {
    if (header && no_header)
        return FAIL(&call->error, GVN_ERROR_ARGUMENT, "give --header or --no-header, not both");
    gvn_reader_options options = GVN_READER_OPTIONS_INIT;
    if (header || no_header)
        options.first_row = header ? GVN_FIRST_ROW_NAMES : GVN_FIRST_ROW_DATA;
    options.threads = call->threads;
    return gvn_reader_open(path, &options, reader, &call->error);
}

static void add_name(void *list, const char *name) {
    cJSON_AddItemToArray(list, cJSON_CreateString(name));
}

static gvn_status read_json_names(invocation *call, const char *path, cJSON *list) {
    cJSON *root;
    TRY(read_json(call, path, &root));
    const cJSON *names = cJSON_IsArray(root) ? root : cJSON_GetObjectItem(root, "variables");
    bool valid = names && cJSON_IsArray(names);
    for (const cJSON *name = valid ? names->child : NULL; name && valid; name = name->next)
        if (cJSON_IsString(name))
            add_name(list, name->valuestring);
        else
            valid = false;
    cJSON_Delete(root);
    if (!valid)
        return FAIL(&call->error, GVN_ERROR_INPUT,
                    "%s is not a JSON list of names, nor an object with one called \"variables\"",
                    path);
    return GVN_OK;
}

static gvn_status read_names(invocation *call, const char *path, int64_t count, cJSON *list) {
    const char *ending = strrchr(path, '.');
    if (ending && strcasecmp(ending, ".json") == 0)
        TRY(read_json_names(call, path, list));
    else
        TRY(gvn_names_read(path, add_name, list, &call->error));
    if (cJSON_GetArraySize(list) != count)
        return FAIL(&call->error, GVN_ERROR_INPUT, "%s has %d names, for %" PRId64 " variables",
                    path, cJSON_GetArraySize(list), count);
    return GVN_OK;
}

gvn_status name_variables(invocation *call, const gvn_reader_info *file, int64_t count,
                          variables *found) {
    cJSON *list = cJSON_AddArrayToObject(call->results, "variables");
    if (names_path)
        TRY(read_names(call, names_path, count, list));
    for (int64_t i = 0; !names_path && i < count; i++) {
        char number[24];
        snprintf(number, sizeof number, "%" PRId64, i);
        add_name(list, file->names ? file->names[i] : number);
    }
    cJSON *left_out = cJSON_AddArrayToObject(call->results, "left_out");
    for (const char *const *name = file->left_out; *name; name++)
        add_name(left_out, *name);
    *found = (variables){count, calloc((size_t)count + 1, sizeof(const char *)),
                         names_path || file->names, !names_path && file->names};
    if (!found->names)
        return OUT_OF_MEMORY(&call->error);
    const char **name = found->names;
    for (const cJSON *item = list->child; item; item = item->next)
        *name++ = item->valuestring;
    return GVN_OK;
}

void say_names(const invocation *call, const char *label, const char *key) {
    const cJSON *list = cJSON_GetObjectItem(call->results, key);
    int count = cJSON_GetArraySize(list);
    for (int i = 0; i < count && i < MOST_NAMES_SAID; i++)
        say(call, "%s%s", i == 0 ? label : ", ", cJSON_GetArrayItem(list, i)->valuestring);
    if (count > MOST_NAMES_SAID)
        say(call, " and %d more", count - MOST_NAMES_SAID);
    if (count > 0)
        say(call, "\n");
}

gvn_status blame_file(invocation *call, gvn_status status, const char *path, int64_t step) {
    if (status != GVN_ERROR_INPUT)
        return status;
    gvn_error cause = call->error;
    if (step < 0)
        return FAIL(&call->error, status, "%.400s: %.500s", path, cause.message);
    return FAIL(&call->error, status, "%.400s, step %" PRId64 ": %.500s", path, step,
                cause.message);
}
