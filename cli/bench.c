/* gravane bench */
#include "cli/bench.h"
#include "cli/printable.h"
#include "cli/text_files.h"

#include <strings.h>

#define MOST_SECONDS 1e6
#define MOST_FILES 26 /* Each gets a letter. */

static bench_request request = {.largest = CASE_TIMED_LARGE - CASE_TIMED_SMALL, .seconds = 60};
static const char *report_path;
static bool compare, is_worker;

static const option options[] = {
    {"filter", "TEXT", OPTION_TEXT, &request.filter,
     .help = "only the operations with this in their name"},
    {"up-to", BENCH_SIZES, OPTION_CHOICE, &request.largest,
     .help = "the largest size (default large)"},
    {"seconds", "S", OPTION_NUMBER, &request.seconds,
     .help = "the time budget for all devices (default 60)"},
    {"report", "FILE.html", OPTION_TEXT, &report_path, .help = "write a report with charts"},
    {"compare", NULL, OPTION_FLAG, &compare,
     .help = "time nothing; set earlier runs' JSON side by side"},
    {"worker", NULL, OPTION_FLAG, &is_worker,
     .help = "time one device in this process, with a line of JSON a row"},
    {0},
};

static bool ends_with(const char *path, const char *ending) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, ending) == 0;
}

static gvn_status check_request(invocation *call) {
    gvn_error *error = &call->error;
    const char *path = call->output_path;
    if (path && !ends_with(path, ".json") && !ends_with(path, ".html"))
        return FAIL(error, GVN_ERROR_ARGUMENT, "the output '%s' must end in .json or .html", path);
    if (report_path && !ends_with(report_path, ".html"))
        return FAIL(error, GVN_ERROR_ARGUMENT, "the report '%s' must end in .html", report_path);
    if (compare && call->operand_count == 0)
        return FAIL(error, GVN_ERROR_ARGUMENT, "--compare needs files, as in: A.json B.json");
    if (!compare && call->operand_count > 0)
        return FAIL(error, GVN_ERROR_ARGUMENT, "unexpected argument '%s' without --compare",
                    call->operands[0]);
    if (!(request.seconds > 0 && request.seconds <= MOST_SECONDS))
        return FAIL(error, GVN_ERROR_ARGUMENT, "--seconds must be above 0, and at most %.0f",
                    MOST_SECONDS);
    if (!compare && !bench_case_at(&request, 0))
        return FAIL(error, GVN_ERROR_ARGUMENT, "no operation has '%s' in its name", request.filter);
    return GVN_OK;
}

static void print_json(FILE *file, const void *run) {
    char *text = cJSON_Print(run);
    print_json_text(file, text);
    cJSON_free(text);
}

static void say_counts(invocation *call) {
    int counts[2] = {0};
    for (const cJSON *row = cJSON_GetObjectItem(call->results, "results")->child; row;
         row = row->next)
        counts[cJSON_IsTrue(cJSON_GetObjectItem(row, "passed"))]++;
    const int left_out = cJSON_GetArraySize(cJSON_GetObjectItem(call->results, "left_out"));
    say(call, "%d passed, %d failed, %d left out\n", counts[true], counts[false], left_out);
    cJSON_AddNumberToObject(call->results, "passed", counts[true]);
    cJSON_AddNumberToObject(call->results, "failed", counts[false]);
}

static gvn_status run_and_write(invocation *call, gvn_output *report) {
    cJSON *run = call->results;
    cJSON_AddNumberToObject(run, "bench_format", BENCH_FORMAT_VERSION);
    const cJSON *devices = cJSON_AddArrayToObject(run, "devices");
    cJSON_AddArrayToObject(run, "results");
    cJSON_AddArrayToObject(run, "left_out");
    TRY(compare ? bench_merge(call, request.filter) : bench_measure(call, &request));
    bench_add_ratios(run);
    if (compare || cJSON_GetArraySize(devices) > 1)
        bench_say_side_by_side(call);
    say_counts(call);
    if (call->output)
        TRY(write_printed(call, call->output,
                          ends_with(call->output_path, ".json") ? print_json : bench_print_report,
                          run));
    return report ? write_printed(call, report, bench_print_report, run) : GVN_OK;
}

static gvn_status run(invocation *call) {
    TRY(check_request(call));
    if (is_worker)
        return bench_work(call, &request);
    gvn_output *report = NULL;
    gvn_status status =
        report_path ? open_second_output(call, report_path, GVN_OUTPUT_TEXT, &report) : GVN_OK;
    if (status == GVN_OK)
        status = run_and_write(call, report);
    gvn_output_close(report);
    return status;
}

const command bench_command = {
    .name = "bench",
    .summary = "time every operation on every device, or compare such runs",
    .usage = "[options] | --compare A.json B.json...",
    .details =
        "Times every operation on built-in inputs of three sizes, checks each answer against the\n"
        "CPU, and gives the share of the device's measured roofline. --device takes a list with\n"
        "commas, and without it every device is timed. Rows that would break the time budget are\n"
        "left out, and say so. The exit status is 1 if a row fails its check.\n",
    .example = "gravane bench -o laptop.json --report laptop.html",
    .options = options,
    .most_operands = MOST_FILES,
    .takes_output = true,
    .output_kind = GVN_OUTPUT_TEXT,
    .output_endings = ".json, for --compare, or .html",
    .run = run,
};
