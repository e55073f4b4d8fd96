/* What a command prints: lines for a person, or one JSON object. */
#include "cli/command.h"
#include "cli/printable.h"
#include "cli/terminal.h"

#include <stdarg.h>
#include <string.h>

void say(const invocation *call, const char *format, ...) {
    if (call->json || call->quiet)
        return;
    progress_clear();
    va_list arguments;
    va_start(arguments, format);
    print_visibly(stdout, format, arguments);
    va_end(arguments);
    fflush(stdout);
}

void say_device(const invocation *call) {
    const gvn_report *report = &call->report;
    gvn_device_share each;
    int listed = 0;
    say(call, "device   ");
    while (gvn_context_share(call->context, listed, &each))
        say(call, "%s%s %.0f%%", listed++ ? ", " : "", each.device, 100 * each.share);
    say(call, "%s, %d thread%s", listed ? "" : report->device, report->threads,
        report->threads == 1 ? "" : "s");
    if (report->passed_over[0])
        say(call, " (no GPU: %s)", report->passed_over);
    say(call, "\n");
}

void say_times(const invocation *call) {
    say(call, "seconds  %.3f to read, %.3f to compute", call->seconds[PHASE_READ],
        call->seconds[PHASE_COMPUTE]);
    if (call->report.compile_seconds > 0)
        say(call, " (%.3f of it to compile)", call->report.compile_seconds);
    say(call, ", %.3f to write\n", call->seconds[PHASE_WRITE]);
}

cJSON *json_append_object(cJSON *array) {
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(array, object);
    return object;
}

static void add_devices(const invocation *call, cJSON *root) {
    gvn_device_share each;
    if (!gvn_context_share(call->context, 0, &each)) {
        const char *name = call->report.device;
        cJSON_AddStringToObject(root, "device", name[0] ? name : "cpu");
        return;
    }
    char list[1024] = "";
    cJSON *shares = cJSON_CreateObject();
    for (int index = 0; gvn_context_share(call->context, index, &each); index++) {
        size_t length = strlen(list);
        snprintf(list + length, sizeof list - length, "%s%s", index ? "," : "", each.device);
        cJSON_AddNumberToObject(shares, each.device, each.share);
    }
    cJSON_AddStringToObject(root, "device", list);
    cJSON_AddItemToObject(root, "shares", shares);
}

void say_json(const invocation *call) {
    const gvn_report *report = &call->report;
    cJSON *root = cJSON_CreateObject();
    if (!cJSON_HasObjectItem(call->results, "device"))
        add_devices(call, root);
    if (report->passed_over[0])
        cJSON_AddStringToObject(root, "passed_over", report->passed_over);
    if (report->device[0]) {
        cJSON_AddNumberToObject(root, "threads", report->threads);
        cJSON_AddNumberToObject(root, "peak_memory", (double)report->peak_memory);
    }
    cJSON *seconds = cJSON_AddObjectToObject(root, "seconds");
    cJSON_AddNumberToObject(seconds, "read", call->seconds[PHASE_READ]);
    cJSON_AddNumberToObject(seconds, "compute", call->seconds[PHASE_COMPUTE]);
    cJSON_AddNumberToObject(seconds, "write", call->seconds[PHASE_WRITE]);
    cJSON_AddNumberToObject(seconds, "compile", report->compile_seconds);
    cJSON_AddNumberToObject(seconds, "transfer", report->transfer_seconds);
    cJSON_AddNumberToObject(seconds, "total", clock_seconds() - call->started);
    for (cJSON *item = call->results->child; item; item = item->next)
        cJSON_AddItemReferenceToObject(root, item->string, item);
    char *text = cJSON_PrintUnformatted(root);
    print_json_text(stdout, text);
    cJSON_free(text);
    cJSON_Delete(root);
}
