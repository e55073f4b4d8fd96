#include "cli/text_files.h"
#include "cli/printable.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

gvn_status open_second_output(invocation *call, const char *path, gvn_output_kind kind,
                              gvn_output **output) {
    TRY(gvn_output_open_as(path, kind, output, &call->error));
    return invocation_spare_inputs(call, *output);
}

gvn_status open_plot(invocation *call, const char *path, gvn_output **output) {
    const char *ending = strrchr(path, '.');
    if (!ending || strcasecmp(ending, ".svg") != 0)
        return FAIL(&call->error, GVN_ERROR_ARGUMENT, "the plot '%s' must end in .svg", path);
    return open_second_output(call, path, GVN_OUTPUT_TEXT, output);
}

gvn_status write_printed(invocation *call, gvn_output *output, text_printer *print,
                         const void *subject) {
    char *text = NULL;
    size_t length = 0;
    FILE *file = open_memstream(&text, &length);
    if (!file)
        return OUT_OF_MEMORY(&call->error);
    invocation_begin_output(call, output);
    print(file, subject);
    bool failed = ferror(file);
    failed |= fclose(file) != 0;
    gvn_status status = failed ? OUT_OF_MEMORY(&call->error)
                               : gvn_output_write_text(output, text, length, &call->error);
    free(text);
    return invocation_end_output(call, status);
}

gvn_status read_json(invocation *call, const char *path, cJSON **root) {
    *root = NULL;
    FILE *file = fopen(path, "r");
    if (!file)
        return FAIL(&call->error, GVN_ERROR_FILE, "cannot read %s: %s", path, strerror(errno));
    char *text = NULL;
    size_t capacity = 0;
    if (getdelim(&text, &capacity, '\0', file) > 0)
        *root = cJSON_Parse(text);
    fclose(file);
    free(text);
    return GVN_OK;
}

void print_csv_text(FILE *file, const char *text) {
    const char *opening = gvn_csv_opening(text);
    fputs(opening, file);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', file);
        fputc(*text, file);
    }
    if (*opening == '"')
        fputc('"', file);
}

/* XML has no way to write most control characters, nor U+FFFE and U+FFFF. */
void print_xml_text(FILE *file, const char *text) {
    for (int length; *text; text += length > 0 ? length : 1) {
        length = character_length(text);
        if (strchr("<>&\"\t\n\r", *text))
            fprintf(file, "&#%d;", *text);
        else if ((unsigned char)*text < ' ')
            fputc(' ', file);
        else if (length == 0 || strncmp(text, "\xEF\xBF\xBE", 3) == 0 ||
                 strncmp(text, "\xEF\xBF\xBF", 3) == 0)
            fputs("\uFFFD", file);
        else
            fwrite(text, 1, (size_t)length, file);
    }
}
