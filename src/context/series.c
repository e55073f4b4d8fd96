#include "src/context/series.h"

#include "backends/cpu/cpu.h"
#include "base/error.h"
#include "base/memory.h"
#include "src/context/private.h"

#include <string.h>

static bool tell(const gvn_series *series, double done) {
    const gvn_context_options *options = &series->callers->options;
    return !options->progress || options->progress(options->progress_data, series->name, done);
}

static bool tell_of_part(void *data, const char *task, double done) {
    const gvn_series *series = data;
    return tell(series, GVN_MIN(series->begin + done * (series->end - series->begin), series->end));
}

/* A part may open a GPU, or time the devices of a list. */
static void copy_devices(gvn_context *target, const gvn_context *source) {
    memcpy(target->paces, source->paces, sizeof source->paces);
    target->devices = source->devices;
    target->device_count = source->device_count;
    target->device_capacity = source->device_capacity;
}

gvn_status gvn_series_begin(gvn_context *context, const char *name, gvn_series *series,
                            gvn_error *error) {
    GVN_TRY(gvn_context_lock(context, error));
    gvn_context *inner = gvn_allocate(1, sizeof *inner);
    if (!inner) {
        gvn_context_unlock(context);
        return GVN_OUT_OF_MEMORY(error);
    }
    /* Other threads may be at the context's lock and its count of references. */
    *inner = (gvn_context){1,
                           PTHREAD_MUTEX_INITIALIZER,
                           PTHREAD_MUTEX_INITIALIZER,
                           context->options,
                           context->automatic,
                           context->cores,
                           .first_named = context->first_named};
    copy_devices(inner, context);
    inner->options.progress = tell_of_part;
    inner->options.progress_data = series;
    context->report = (gvn_report){0};
    *series = (gvn_series){
        inner, gvn_cpu_threads(context->options.threads, context->cores), context, name, 0, 0};
    return GVN_OK;
}

/* Under "auto" small parts stay on the CPU, and the report names the GPU that took the others. */
static void add_report(gvn_series *series) {
    gvn_report *whole = &series->callers->report, part = series->context->report;
    series->context->report = (gvn_report){0};
    if (!part.device[0])
        return;
    if (!whole->device[0] || !part.passed_over[0] || strstr(whole->passed_over, "too small")) {
        memcpy(whole->device, part.device, sizeof part.device);
        memcpy(whole->passed_over, part.passed_over, sizeof part.passed_over);
    }
    whole->threads = part.threads;
    whole->compile_seconds += part.compile_seconds;
    whole->transfer_seconds += part.transfer_seconds;
    whole->peak_memory = GVN_MAX(whole->peak_memory, part.peak_memory);
}

static gvn_status tell_or_cancel(const gvn_series *series, double done, gvn_error *error) {
    if (!tell(series, done))
        return GVN_FAIL(error, GVN_ERROR_CANCELLED, "%s was cancelled", series->name);
    return GVN_OK;
}

gvn_status gvn_series_next(gvn_series *series, double share, gvn_error *error) {
    add_report(series);
    series->begin = series->end;
    series->end += GVN_MIN(share, 1) * (1 - series->end);
    return tell_or_cancel(series, series->begin, error);
}

gvn_status gvn_series_end(gvn_series *series, gvn_status status, gvn_error *error) {
    gvn_context *context = series->callers, *inner = series->context;
    add_report(series);
    if (status == GVN_OK)
        status = tell_or_cancel(series, 1, error);
    copy_devices(context, inner);
    pthread_mutex_destroy(&inner->log_lock);
    pthread_mutex_destroy(&inner->lock);
    gvn_free(inner);
    gvn_context_unlock(context);
    return status;
}
