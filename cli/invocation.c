/* What every command shares: its context, its output and its times. */
#include "cli/command.h"
#include "cli/ranks.h"
#include "cli/terminal.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void print_note(void *data, const char *message) {
    (void)data;
    progress_clear();
    fprintf(stderr, "gravane: %s\n", message);
}

static bool show_part(void *data, const char *task, double done) {
    const invocation *call = data;
    return progress_show(NULL, task, (1 - done) * call->part_begin + done * call->part_end);
}

gvn_status invocation_open(invocation *call, const char *device, gvn_context **context) {
    gvn_context_options options = GVN_CONTEXT_OPTIONS_INIT;
    options.device = device;
    options.threads = call->threads < INT_MAX ? (int)call->threads : INT_MAX;
    options.memory_limit = call->memory;
    options.progress = !call->quiet && ranks_is_first() && isatty(STDERR_FILENO) ? show_part : NULL;
    options.progress_data = call;
    options.log = call->verbose ? print_note : NULL;
    return ranks_open(&options, context, &call->error);
}

void invocation_enter(invocation *call, phase next) {
    double now = clock_seconds();
    call->seconds[call->phase] += now - call->phase_started;
    call->phase = next;
    call->phase_started = now;
}

void invocation_record(invocation *call, gvn_context *context) {
    gvn_report before = call->report;
    call->report = gvn_context_report(context);
    call->report.compile_seconds += before.compile_seconds;
    call->report.transfer_seconds += before.transfer_seconds;
    if (before.peak_memory > call->report.peak_memory)
        call->report.peak_memory = before.peak_memory;
    if (call->part_end == 1)
        progress_clear();
}

/* Rows that are visited at random gain much from whole cache lines, and from large pages. */
static void *allocate_aligned(size_t bytes) {
    const size_t cache_line = 64, large_page = 1 << 21;
    void *memory;
    if (posix_memalign(&memory, bytes < large_page ? cache_line : large_page, bytes + !bytes) != 0)
        return NULL;
#ifdef MADV_HUGEPAGE
    if (bytes >= large_page)
        madvise(memory, bytes, MADV_HUGEPAGE);
#endif
    return memory;
}

gvn_status invocation_allocate(invocation *call, gvn_array *array) {
    double bytes = (double)gvn_type_size(array->type);
    for (int axis = 0; axis < array->rank; axis++)
        bytes *= (double)array->shape[axis];
    /* malloc may promise more than there is, and the process then be killed after hours of work. */
    bool fits = bytes < (double)gvn_host_memory();
    array->data = fits ? allocate_aligned((size_t)bytes) : NULL;
    if (!array->data)
        return FAIL(&call->error, GVN_ERROR_MEMORY,
                    "too little host memory for the result, which takes %.3g GiB", bytes / 0x1p30);
    return GVN_OK;
}

void invocation_begin_output(invocation *call, const gvn_output *output) {
    invocation_enter(call, PHASE_WRITE);
    if (output == call->output)
        cJSON_AddStringToObject(call->results, "output", call->output_path);
    interrupt_removes(gvn_output_temporary_path(output));
}

gvn_status invocation_end_output(invocation *call, gvn_status status) {
    interrupt_removes(NULL);
    invocation_enter(call, PHASE_WRITE);
    return status;
}

gvn_status invocation_write(invocation *call, const gvn_array *array) {
    invocation_begin_output(call, call->output);
    return invocation_end_output(call, gvn_output_write(call->output, array, &call->error));
}

gvn_status invocation_write_rows(invocation *call, const gvn_rows *rows) {
    const gvn_output *ids = gvn_output_ids(call->output);
    invocation_begin_output(call, call->output);
    if (ids) {
        cJSON_AddStringToObject(call->results, "output_ids", gvn_output_path(ids));
        interrupt_removes_too(gvn_output_temporary_path(ids));
    }
    return invocation_end_output(
        call, gvn_output_write_rows(call->context, call->output, rows, &call->error));
}

gvn_status invocation_write_graph(invocation *call, const gvn_graph *graph) {
    invocation_begin_output(call, call->output);
    return invocation_end_output(call, gvn_output_write_graph(call->output, graph, &call->error));
}

/* cJSON would silently leave out what it has no memory for. */
static void *allocate_or_exit(size_t bytes) {
    void *memory = malloc(bytes);
    if (!memory) {
        fputs("gravane: out of host memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return memory;
}

static gvn_status set_up_and_run(invocation *call, const command *chosen) {
    call->stores_graph = chosen->output_kind == GVN_OUTPUT_GRAPH;
    if (call->output_path && ranks_is_first())
        TRY(gvn_output_open_as(call->output_path, chosen->output_kind, &call->output,
                               &call->error));
    TRY(invocation_spare_inputs(call, call->output));
    if (chosen->needs_context)
        TRY(invocation_open(call, call->device, &call->context));
    if (!chosen->shares_devices && gvn_context_share(call->context, 0, &(gvn_device_share){0}))
        return FAIL(&call->error, GVN_ERROR_ARGUMENT, "%s runs on one device, and not on a list",
                    chosen->name);
    call->phase = PHASE_COMPUTE;
    call->phase_started = clock_seconds();
    TRY(chosen->run(call));
    if (call->phase != PHASE_WRITE)
        invocation_enter(call, call->phase);
    if (call->json)
        say_json(call);
    return call->found_fault ? call->error.status : GVN_OK;
}

gvn_status invocation_run(invocation *call, const command *chosen) {
    cJSON_InitHooks(&(cJSON_Hooks){allocate_or_exit, free});
    call->started = clock_seconds();
    call->part_end = 1;
    call->results = cJSON_CreateObject();
    gvn_status status = set_up_and_run(call, chosen);
    progress_clear();
    cJSON_Delete(call->results);
    gvn_context_close(call->context);
    gvn_output_close(call->output);
    return status;
}
