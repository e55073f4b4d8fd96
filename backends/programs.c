/* The programs and kernels that a device has compiled, and their launches. */
#include "backends/private.h"

#include "base/error.h"
#include "base/memory.h"

#include <inttypes.h>
#include <omp.h>
#include <string.h>

/* More than any job needs. A service that is given ever new expressions would otherwise grow. */
#define MOST_PROGRAMS 256

struct gvn_kernel {
    struct gvn_kernel *next;
    void *handle;
    bool unoptimised;
    char name[];
};

/* The device lists them from the most recently used. */
typedef struct gvn_program {
    struct gvn_program *next;
    void *handle;
    gvn_kernel *kernels;
    size_t length;
    char source[];
} gvn_program;

static gvn_status build(gvn_device *device, gvn_program *program, const char *name,
                        gvn_error *error) {
    double start = omp_get_wtime();
    bool cached = false;
    GVN_TRY(
        device->backend->build(device->state, program->source, &program->handle, &cached, error));
    double seconds = omp_get_wtime() - start;
    device->compile_seconds += seconds;
    device->tally.compile_seconds += seconds;
    gvn_device_log(device, "%s %s for %s in %d ms", cached ? "loaded the cached" : "compiled", name,
                   device->capabilities.info.name, (int)(seconds * 1000));
    return GVN_OK;
}

static gvn_status create(gvn_device *device, const char *source, const char *name,
                         gvn_program **made, gvn_error *error) {
    const size_t length = strlen(source);
    gvn_program *program = gvn_allocate(1, sizeof *program + length + 1);
    if (!program)
        return GVN_OUT_OF_MEMORY(error);
    memcpy(program->source, source, length + 1);
    program->length = length;
    gvn_status status = build(device, program, name, error);
    if (status == GVN_OK)
        *made = program;
    else
        gvn_free(program);
    return status;
}

static gvn_status find_program(gvn_device *device, const char *source, const char *name,
                               gvn_program **found, gvn_error *error) {
    size_t length = strlen(source);
    gvn_program **link = &device->programs;
    while (*link && ((*link)->length != length || memcmp((*link)->source, source, length) != 0))
        link = &(*link)->next;
    if (!*link)
        GVN_TRY(create(device, source, name, link, error));
    *found = *link;
    *link = (*found)->next;
    (*found)->next = device->programs;
    device->programs = *found;
    return GVN_OK;
}

static gvn_status find_kernel(gvn_device *device, const char *source, const char *name,
                              const gvn_kernel **found, gvn_error *error) {
    if (!gvn_device_runs_kernels(device))
        return GVN_FAIL(error, GVN_ERROR_UNSUPPORTED, "it runs no kernels");
    gvn_program *program;
    GVN_TRY(find_program(device, source, name, &program, error));
    for (*found = program->kernels; *found; *found = (*found)->next)
        if (strcmp((*found)->name, name) == 0)
            return GVN_OK;
    void *handle;
    GVN_TRY(device->backend->kernel(device->state, program->handle, name, &handle, error));
    size_t name_bytes = strlen(name) + 1;
    gvn_kernel *kernel = gvn_allocate(1, sizeof *kernel + name_bytes);
    if (!kernel)
        return GVN_OUT_OF_MEMORY(error);
    memcpy(kernel->name, name, name_bytes);
    kernel->handle = handle;
    kernel->unoptimised = device->capabilities.unoptimised && !strstr(source, GVN_WITHOUT_BARRIERS);
    kernel->next = program->kernels;
    *found = program->kernels = kernel;
    return GVN_OK;
}

gvn_status gvn_device_kernel(gvn_device *device, const char *source, const char *name,
                             const gvn_kernel **kernel, gvn_error *error) {
    gvn_status status = find_kernel(device, source, name, kernel, error);
    if (status != GVN_OK)
        gvn_error_prefix(error, "cannot build %s for %s: ", name, device->capabilities.info.name);
    return status;
}

static gvn_status check_launch(const gvn_capabilities *capabilities, const gvn_launch *launch,
                               gvn_error *error) {
    if (launch->groups < 0 || launch->groups > INT32_MAX || launch->group_size < 1 ||
        launch->group_size > capabilities->largest_group)
        return GVN_FAIL(error, GVN_ERROR_UNSUPPORTED, "%" PRId64 " groups of %d do not fit",
                        launch->groups, launch->group_size);
    if (launch->address_count > GVN_MAX_ADDRESSES ||
        launch->argument_bytes > GVN_MAX_ARGUMENT_BYTES)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "it has too many parameters");
    for (int i = 0; i < launch->address_count; i++) {
        const gvn_memory *memory = launch->addresses[i].memory;
        if (memory &&
            (memory->kind != GVN_MEMORY_DEVICE || launch->addresses[i].offset > memory->bytes))
            return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "address %d is not in device memory", i);
    }
    return GVN_OK;
}

gvn_status gvn_device_launch(gvn_device *device, const gvn_kernel *kernel, const gvn_launch *launch,
                             gvn_error *error) {
    if (device->capabilities.dialect == GVN_DIALECT_OPENCL_EMULATED)
        device->tally.fallbacks |= GVN_FALLBACK_EMULATED_TEAMS;
    if (kernel->unoptimised)
        device->tally.fallbacks |= GVN_FALLBACK_NO_OPTIMISER;
    gvn_status status = check_launch(&device->capabilities, launch, error);
    if (status == GVN_OK && launch->groups > 0)
        status = device->backend->launch(device->state, kernel->handle, launch, error);
    if (status != GVN_OK)
        gvn_error_prefix(error, "cannot launch %s on %s: ", kernel->name,
                         device->capabilities.info.name);
    return status;
}

static void release_from(gvn_device *device, gvn_program **link) {
    while (*link) {
        gvn_program *program = *link;
        *link = program->next;
        while (program->kernels) {
            gvn_kernel *kernel = program->kernels;
            program->kernels = kernel->next;
            gvn_free(kernel);
        }
        if (device->backend->unload)
            device->backend->unload(device->state, program->handle);
        gvn_free(program);
    }
}

void gvn_programs_collect(gvn_device *device) {
    gvn_program **link = &device->programs;
    for (int count = 0; *link && count < MOST_PROGRAMS; count++)
        link = &(*link)->next;
    if (*link && gvn_device_sync(device, NULL) == GVN_OK)
        release_from(device, link);
}

void gvn_programs_release(gvn_device *device) {
    release_from(device, &device->programs);
}
