/* Opens the ICD loader, and lists the devices of all its platforms. */
#include "backends/opencl/opencl.h"

#include "backends/library.h"
#include "base/error.h"
#include "base/memory.h"

#include <signal.h>

enum {
    MOST_PLATFORMS = 16,
    MOST_DEVICES = 64
};

struct gvn_opencl_functions gvn_cl;

static gvn_opencl_device devices[MOST_DEVICES];
static int device_count;

gvn_status gvn_opencl_check(cl_int result, const char *call, gvn_error *error) {
    if (result == CL_SUCCESS)
        return GVN_OK;
    if (result == CL_MEM_OBJECT_ALLOCATION_FAILURE || result == CL_OUT_OF_HOST_MEMORY)
        return GVN_FAIL(error, GVN_ERROR_MEMORY, "%s ran out of memory", call);
    /* NVIDIA's driver also reports an earlier kernel's fault or timeout so. */
    return GVN_FAIL(error, GVN_ERROR_DEVICE, "%s failed with OpenCL error %d%s", call, (int)result,
                    result == CL_OUT_OF_RESOURCES ? ": out of resources, or a kernel failed" : "");
}

/* The lock keeps one thread from saving the handlers that another is about to take out. */
static struct {
    pthread_mutex_t lock;
    struct sigaction actions[NSIG];
    stack_t stack;
} saved = {.lock = PTHREAD_MUTEX_INITIALIZER};

void gvn_opencl_save_signals(void) {
    pthread_mutex_lock(&saved.lock);
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &saved.actions[number]);
    sigaltstack(NULL, &saved.stack);
}

void gvn_opencl_restore_signals(void) {
    for (int number = 1; number < NSIG; number++) {
        struct sigaction now;
        if (sigaction(number, NULL, &now) == 0 &&
            now.sa_handler != saved.actions[number].sa_handler)
            sigaction(number, &saved.actions[number], NULL);
    }
    sigaltstack(&saved.stack, NULL);
    pthread_mutex_unlock(&saved.lock);
}

static void add_devices(cl_platform_id platform) {
    cl_device_id ids[MOST_DEVICES];
    cl_uint count;
    if (gvn_cl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MOST_DEVICES, ids, &count) !=
        CL_SUCCESS)
        return;
    for (cl_uint i = 0; i < GVN_MIN(count, MOST_DEVICES) && device_count < MOST_DEVICES; i++) {
        devices[device_count] = (gvn_opencl_device){.platform = platform, .id = ids[i]};
        if (gvn_opencl_inspect(&devices[device_count], device_count))
            device_count++;
    }
}

static gvn_status find_devices(gvn_error *error) {
    static const char *const files[] = {"libOpenCL.so.1",
                                        "/System/Library/Frameworks/OpenCL.framework/OpenCL", NULL};
#define X(name) {#name, &gvn_cl.name},
    static const gvn_symbol symbols[] = {GVN_OPENCL_FUNCTIONS(X)};
#undef X
    if (gvn_library_open(files, symbols, GVN_COUNT_OF(symbols), error) != GVN_OK) {
        gvn_error_prefix(error, "no OpenCL loader: ");
        return GVN_ERROR_DEVICE;
    }
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count;
    if (gvn_cl.clGetPlatformIDs(MOST_PLATFORMS, platforms, &count) != CL_SUCCESS || count == 0)
        return GVN_FAIL(error, GVN_ERROR_DEVICE, "no OpenCL driver is installed");
    for (cl_uint i = 0; i < GVN_MIN(count, MOST_PLATFORMS); i++)
        add_devices(platforms[i]);
    if (device_count == 0)
        return GVN_FAIL(error, GVN_ERROR_DEVICE,
                        "the installed drivers have no device with OpenCL 1.2 and a compiler");
    return GVN_OK;
}

static gvn_status load(void *data, gvn_error *error) {
    gvn_opencl_save_signals();
    gvn_status status = find_devices(error);
    gvn_opencl_restore_signals();
    return status;
}

gvn_status gvn_opencl_enumerate(int *count, gvn_error *error) {
    static gvn_once once = GVN_ONCE_INIT;
    GVN_TRY(gvn_once_run(&once, load, NULL, error));
    *count = device_count;
    return gvn_check_process(once.process, error);
}

gvn_opencl_device *gvn_opencl_device_at(int index) {
    return &devices[index];
}
