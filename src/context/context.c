/* The life and the settings of a context. */
#include "src/context/private.h"

#include "backends/cpu/cpu.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/options.h"

#include <stdlib.h>
#include <string.h>

/* OpenMP ends the process if it cannot start a thread, so a slip must not reach it. */
enum {
    MOST_THREADS = 1024
};

const char *gvn_version(void) {
    return GVN_VERSION;
}

void gvn_context_options_init(gvn_context_options *options, size_t size) {
    gvn_options_write(options, size, &(gvn_context_options)GVN_CONTEXT_OPTIONS_INIT);
}

static gvn_status read_options(gvn_context_options *ours, const gvn_context_options *theirs,
                               gvn_error *error) {
    *ours = (gvn_context_options)GVN_CONTEXT_OPTIONS_INIT;
    GVN_TRY(gvn_options_read(ours, theirs, error));
    if (ours->threads < 0 || ours->threads > MOST_THREADS)
        return GVN_FAIL(
            error, GVN_ERROR_ARGUMENT,
            "the number of threads is %d, and must be from 1 to %d, or 0 for one a core",
            ours->threads, MOST_THREADS);
    return GVN_OK;
}

static gvn_status check_stream(bool one_device, const void *stream, gvn_error *error) {
    if (!one_device && stream)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "a stream belongs to one device: name it, in place of \"auto\" or a list");
    return GVN_OK;
}

gvn_status gvn_context_add_device(gvn_context *context, const gvn_backend *backend, int index,
                                  gvn_device **device, gvn_error *error) {
    if (!gvn_reserve(&context->devices, &context->device_capacity, context->device_count + 1,
                     sizeof(gvn_device *)))
        return GVN_OUT_OF_MEMORY(error);
    GVN_TRY(gvn_device_open(backend, index, context->options.stream, device, error));
    context->devices[context->device_count++] = *device;
    return GVN_OK;
}

gvn_status gvn_context_extend(gvn_context *context, const gvn_backend *backend, int index,
                              gvn_error *error) {
    for (size_t i = 0; i < context->device_count; i++)
        if (context->devices[i]->backend == backend &&
            (context->devices[i]->index == index || backend == &gvn_cpu_backend))
            return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the list of devices has %s twice",
                            context->devices[i]->capabilities.info.name);
    if (context->device_count == GVN_MOST_DEVICES)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "a list has at most %d devices",
                        GVN_MOST_DEVICES);
    gvn_device *device;
    GVN_TRY(gvn_context_add_device(context, backend, index, &device, error));
    if (backend == &gvn_cpu_backend) {
        memmove(context->devices + 1, context->devices,
                (context->device_count - 1) * sizeof(gvn_device *));
        context->devices[0] = device;
    }
    return GVN_OK;
}

static void make_lock(pthread_mutex_t *lock) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
    pthread_mutex_init(lock, &attributes);
    pthread_mutexattr_destroy(&attributes);
}

gvn_status gvn_context_open_on(const gvn_backend *backend, int index,
                               const gvn_context_options *options, gvn_context **context,
                               gvn_error *error) {
    gvn_context_options settings;
    GVN_TRY(read_options(&settings, options, error));
    gvn_context *opened = gvn_allocate(1, sizeof *opened);
    if (!opened)
        return GVN_OUT_OF_MEMORY(error);
    atomic_init(&opened->references, 1);
    make_lock(&opened->lock);
    pthread_mutex_init(&opened->log_lock, NULL);
    opened->options = settings;
    opened->cores = gvn_cpu_cores();
    gvn_status status = gvn_context_add_device(opened, backend, index, &opened->first_named, error);
    if (status != GVN_OK) {
        gvn_context_close(opened);
        return status;
    }
    *context = opened;
    return GVN_OK;
}

/* Opens the context on the first name, and extends it by a later one. */
static gvn_status add_named(const char *name, const gvn_context_options *options,
                            gvn_context **context, gvn_error *error) {
    const gvn_backend *backend;
    int index;
    gvn_status status = gvn_find_device(name, &backend, &index, error);
    if (status == GVN_OK)
        status = *context ? gvn_context_extend(*context, backend, index, error)
                          : gvn_context_open_on(backend, index, options, context, error);
    if (status == GVN_ERROR_DEVICE)
        gvn_error_prefix(error, "the device %s is not available: ", name);
    return status;
}

static gvn_status add_listed(const char *list, const gvn_context_options *options,
                             gvn_context **context, gvn_error *error) {
    for (;;) {
        char name[128];
        size_t length = strcspn(list, ",");
        snprintf(name, sizeof name, "%.*s", (int)GVN_MIN(length, sizeof name), list);
        if (strcmp(name, "auto") == 0)
            return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "a list of devices cannot hold \"auto\"");
        GVN_TRY(add_named(name, options, context, error));
        if (!list[length])
            return GVN_OK;
        list += length + 1;
        list += strspn(list, " ");
    }
}

static gvn_status open_named(const char *name, const gvn_context_options *options,
                             gvn_context **context, gvn_error *error) {
    bool automatic = strcmp(name, "auto") == 0;
    GVN_TRY(check_stream(!automatic && !strchr(name, ','), options->stream, error));
    gvn_status status = automatic
                            ? gvn_context_open_on(&gvn_cpu_backend, 0, options, context, error)
                            : add_listed(name, options, context, error);
    if (status == GVN_OK) {
        (*context)->automatic = automatic;
    } else {
        gvn_context_close(*context);
        *context = NULL;
    }
    return status;
}

gvn_status gvn_context_open(const gvn_context_options *options, gvn_context **context,
                            gvn_error *error) {
    if (!context)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "there is no place to put the context");
    *context = NULL;
    gvn_context_options settings;
    GVN_TRY(read_options(&settings, options, error));
    if (settings.device)
        return open_named(settings.device, &settings, context, error);
    const char *name = getenv("GRAVANE_DEVICE");
    if (!name || !*name)
        return open_named("auto", &settings, context, error);
    gvn_status status = open_named(name, &settings, context, error);
    if (status != GVN_OK)
        gvn_error_prefix(error, "GRAVANE_DEVICE: ");
    return status;
}

void gvn_context_retain(gvn_context *context) {
    atomic_fetch_add(&context->references, 1);
}

void gvn_context_close(gvn_context *context) {
    if (!context || atomic_fetch_sub(&context->references, 1) > 1)
        return;
    for (size_t i = 0; i < context->device_count; i++)
        gvn_device_close(context->devices[i]);
    gvn_free(context->devices);
    pthread_mutex_destroy(&context->lock);
    pthread_mutex_destroy(&context->log_lock);
    gvn_free(context);
}

gvn_status gvn_context_lock(gvn_context *context, gvn_error *error) {
    if (!context)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the context is missing");
    if (pthread_mutex_lock(&context->lock) != 0)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "a callback cannot use the context that called it");
    return GVN_OK;
}

void gvn_context_unlock(gvn_context *context) {
    pthread_mutex_unlock(&context->lock);
}

gvn_status gvn_context_threads(gvn_context *context, int *threads, gvn_error *error) {
    GVN_TRY(gvn_context_lock(context, error));
    *threads = gvn_cpu_threads(context->options.threads, context->cores);
    gvn_context_unlock(context);
    return GVN_OK;
}

int gvn_host_threads(int wanted) {
    return gvn_cpu_threads(wanted, gvn_cpu_cores());
}

static void log_in_turn(void *data, const char *message) {
    gvn_context *context = data;
    pthread_mutex_lock(&context->log_lock);
    context->options.log(context->options.log_data, message);
    pthread_mutex_unlock(&context->log_lock);
}

void gvn_context_apply(gvn_context *context, gvn_device *device) {
    const gvn_context_options *options = &context->options;
    device->threads = gvn_cpu_threads(options->threads, context->cores);
    device->memory_limit =
        options->memory_limit > 0 ? options->memory_limit : device->capabilities.available_memory;
    bool in_turn = options->log && gvn_context_has_list(context);
    device->log = in_turn ? log_in_turn : options->log;
    device->log_data = in_turn ? context : options->log_data;
}

gvn_status gvn_context_configure(gvn_context *context, const gvn_context_options *options,
                                 gvn_error *error) {
    gvn_context_options settings;
    GVN_TRY(read_options(&settings, options, error));
    GVN_TRY(gvn_context_lock(context, error));
    gvn_status status =
        check_stream(!context->automatic && context->device_count == 1, settings.stream, error);
    if (status == GVN_OK)
        status = gvn_device_use_stream(context->devices[0], settings.stream, error);
    if (status == GVN_OK)
        context->options = settings;
    gvn_context_unlock(context);
    return status;
}

gvn_report gvn_context_report(gvn_context *context) {
    if (gvn_context_lock(context, NULL) != GVN_OK)
        return (gvn_report){0};
    gvn_report report = context->report;
    gvn_context_unlock(context);
    return report;
}

gvn_status gvn_context_tally(gvn_context *context, gvn_tally *tally, size_t size,
                             gvn_error *error) {
    if (!tally)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "tally is NULL");
    GVN_TRY(gvn_context_lock(context, error));
    gvn_tally sum = {.size = sizeof sum};
    for (size_t index = 0; index < context->device_count; index++) {
        gvn_tally *part = &context->devices[index]->tally;
        sum.compile_seconds += part->compile_seconds;
        sum.transfer_seconds += part->transfer_seconds;
        sum.fallbacks |= part->fallbacks;
        *part = (gvn_tally){0};
    }
    gvn_context_unlock(context);
    gvn_options_write(tally, size, &sum);
    return GVN_OK;
}

bool gvn_context_share(gvn_context *context, int index, gvn_device_share *share) {
    if (!share || gvn_context_lock(context, NULL) != GVN_OK)
        return false;
    bool exists = gvn_context_has_list(context) && (size_t)index < context->device_count;
    if (exists) {
        double all = 0;
        for (size_t i = 0; i < context->device_count; i++)
            all += context->paces[i].work;
        share->share = all > 0 ? context->paces[index].work / all : 0;
        memcpy(share->device, context->devices[index]->capabilities.info.name,
               sizeof share->device);
    }
    gvn_context_unlock(context);
    return exists;
}

gvn_status gvn_context_synchronize(gvn_context *context, gvn_error *error) {
    GVN_TRY(gvn_context_lock(context, error));
    gvn_status status = GVN_OK;
    for (size_t i = 0; i < context->device_count && status == GVN_OK; i++)
        status = gvn_device_sync(context->devices[i], error);
    gvn_context_unlock(context);
    return status;
}
