#include "tests/cuda/double.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    INVALID_VALUE = 1,
    NOT_FOUND = 500,
    UNKNOWN = 999,
    MOST_PUSHED = 8
};

/* Added to the host's addresses, so that the host crashes on a device pointer. */
#define DEVICE_BIAS (1ULL << 60)
#define LEGACY_STREAM 1

struct driver_double driver;

static const int architectures[CARDS] = {[FUTURE_CARD] = 990, [HOPPER_CARD] = 90, 30};

static struct CUctx_st { int references; } contexts[CARDS];

static gvn_cuda_context stack[MOST_PUSHED];

typedef enum kind {
    DEVICE_MEMORY,
    HOST_MEMORY,
    STREAM,
    EVENT,
    MODULE,
    FUNCTION
} kind;

/* Every handle is one of these; a pointer to memory is its `data`. */
typedef struct object {
    struct object *next;
    kind kind;
    gvn_cuda_context context;
    char *data;
    size_t bytes;
    struct object *module; /* A function's. */
    kernel_facts facts;    /* A function's; zero if its module is PTX. */
    bool blocking;         /* A stream's. */
} object;

static object *objects;

unsigned breach(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!driver.breach[0])
        vsnprintf(driver.breach, sizeof driver.breach, format, arguments);
    va_end(arguments);
    return INVALID_VALUE;
}

static gvn_cuda_context current(void) {
    return driver.pushed > 0 ? stack[driver.pushed - 1] : NULL;
}

bool has_current_context(void) {
    return current() != NULL;
}

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return breach("%s needs %s", __func__, #condition);                                    \
    } while (0)

/* Starts a call that needs a context, and that a test can make fail. */
#define BEGIN                                                                                      \
    do {                                                                                           \
        REQUIRE(current());                                                                        \
        if (driver.calls_until_failure > 0 && --driver.calls_until_failure == 0)                   \
            return driver.failure ? driver.failure : UNKNOWN;                                      \
    } while (0)

static void *create(kind which, size_t bytes) {
    object *made = calloc(1, sizeof *made);
    char *data = calloc(bytes + !bytes, 1);
    if (!made || !data)
        abort();
    *made = (object){objects, which, current(), data, bytes, NULL, {0}, false};
    driver.objects++;
    return objects = made;
}

static object *find(kind which, const void *handle) {
    for (object *each = objects; each; each = each->next)
        if (each == handle && each->kind == which && each->context == current())
            return each;
    return NULL;
}

static object *find_memory(kind which, uintptr_t address) {
    for (object *each = objects; each; each = each->next)
        if (each->kind == which && address - (uintptr_t)each->data < each->bytes)
            return each;
    return NULL;
}

static unsigned destroy(const object *doomed) {
    REQUIRE(doomed && doomed->context == current());
    if (doomed->kind == DEVICE_MEMORY || doomed->kind == HOST_MEMORY)
        order_wait(NULL);
    order_forget(doomed);
    for (object **link = &objects; *link;) {
        object *each = *link;
        if (each == doomed || each->module == doomed) {
            *link = each->next;
            driver.objects--;
            free(each->data);
            free(each);
        } else {
            link = &each->next;
        }
    }
    return 0;
}

static bool is_stream(gvn_cuda_stream stream) {
    return (uintptr_t)stream == LEGACY_STREAM || find(STREAM, stream);
}

/* Blocking streams take turns with the default one, and count as that. */
const void *timeline_of(gvn_cuda_stream stream) {
    const object *found = find(STREAM, stream);
    return found && !found->blocking ? (const void *)found : current();
}

void *reach(gvn_cuda_pointer pointer, size_t bytes) {
    const object *memory = find_memory(DEVICE_MEMORY, pointer - DEVICE_BIAS);
    size_t offset = memory ? pointer - DEVICE_BIAS - (uintptr_t)memory->data : 0;
    if (memory && memory->context == current() && bytes <= memory->bytes - offset)
        return memory->data + offset;
    breach("%zu bytes at %#llx are not in device memory", bytes, pointer);
    return NULL;
}

/* Devices and contexts */

unsigned cuInit(unsigned flags) {
    REQUIRE(flags == 0);
    return 0;
}

unsigned cuDriverGetVersion(int *version) {
    *version = 13000;
    return 0;
}

unsigned cuGetErrorString(unsigned result, const char **text) {
    *text = "an error of the double";
    return 0;
}

unsigned cuDeviceGetCount(int *count) {
    *count = CARDS;
    return 0;
}

unsigned cuDeviceGet(int *device, int ordinal) {
    REQUIRE(ordinal >= 0 && ordinal < CARDS);
    *device = ordinal;
    return 0;
}

unsigned cuDeviceGetName(char *name, int length, int device) {
    snprintf(name, (size_t)length, "Test double %d", device);
    return 0;
}

unsigned cuDeviceGetAttribute(int *value, unsigned attribute, int device) {
    const int answers[] = {
        [GVN_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK] = 49152,
        [GVN_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = 132,
        [GVN_CU_DEVICE_ATTRIBUTE_INTEGRATED] = device == FUTURE_CARD,
        [GVN_CU_DEVICE_ATTRIBUTE_PCI_BUS_ID] = 0x3b + device,
        [GVN_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = architectures[device] / 10,
        [GVN_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR] = architectures[device] % 10,
    };
    REQUIRE(attribute < sizeof answers / sizeof *answers);
    *value = answers[attribute];
    return 0;
}

unsigned cuDeviceTotalMem_v2(size_t *bytes, int device) {
    *bytes = (size_t)4 << 30;
    return 0;
}

unsigned cuDevicePrimaryCtxRetain(gvn_cuda_context *context, int device) {
    *context = &contexts[device];
    contexts[device].references++;
    driver.objects++;
    return 0;
}

unsigned cuDevicePrimaryCtxRelease_v2(int device) {
    REQUIRE(contexts[device].references > 0);
    contexts[device].references--;
    driver.objects--;
    return 0;
}

unsigned cuCtxPushCurrent_v2(gvn_cuda_context context) {
    REQUIRE(context && context->references > 0 && driver.pushed < MOST_PUSHED);
    stack[driver.pushed++] = context;
    return 0;
}

unsigned cuCtxPopCurrent_v2(gvn_cuda_context *context) {
    REQUIRE(current());
    *context = stack[--driver.pushed];
    return 0;
}

/* Memory */

unsigned cuMemGetInfo_v2(size_t *unused, size_t *total) {
    BEGIN;
    cuDeviceTotalMem_v2(total, 0);
    *unused = *total / 2;
    return 0;
}

unsigned cuMemAlloc_v2(gvn_cuda_pointer *pointer, size_t bytes) {
    BEGIN;
    REQUIRE(bytes > 0);
    *pointer = (uintptr_t)((object *)create(DEVICE_MEMORY, bytes))->data + DEVICE_BIAS;
    return 0;
}

unsigned cuMemFree_v2(gvn_cuda_pointer pointer) {
    return destroy(find_memory(DEVICE_MEMORY, pointer - DEVICE_BIAS));
}

unsigned cuMemHostAlloc(void **pointer, size_t bytes, unsigned flags) {
    BEGIN;
    REQUIRE(bytes > 0 && flags == 0);
    *pointer = ((object *)create(HOST_MEMORY, bytes))->data;
    return 0;
}

unsigned cuMemFreeHost(void *pointer) {
    return destroy(find_memory(HOST_MEMORY, (uintptr_t)pointer));
}

unsigned cuPointerGetAttribute(void *answer, unsigned attribute, gvn_cuda_pointer pointer) {
    const object *memory = find_memory(DEVICE_MEMORY, pointer - DEVICE_BIAS);
    if (!memory)
        return INVALID_VALUE;
    if (attribute == GVN_CU_POINTER_ATTRIBUTE_CONTEXT)
        *(gvn_cuda_context *)answer =
            driver.foreign_memory ? &contexts[ANCIENT_CARD] : memory->context;
    else if (attribute == GVN_CU_POINTER_ATTRIBUTE_IS_MANAGED)
        *(unsigned *)answer = 0;
    else if (attribute == GVN_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL)
        *(int *)answer = (int)(memory->context - contexts);
    else if (attribute == GVN_CU_POINTER_ATTRIBUTE_RANGE_START_ADDR)
        *(gvn_cuda_pointer *)answer = (uintptr_t)memory->data + DEVICE_BIAS;
    else
        *(size_t *)answer = memory->bytes;
    return 0;
}

/* The driver has done with pageable memory when a copy returns. */
static void *if_pinned(const void *host) {
    return find_memory(HOST_MEMORY, (uintptr_t)host) ? (void *)host : NULL;
}

unsigned cuMemcpyHtoDAsync_v2(gvn_cuda_pointer pointer, const void *source, size_t bytes,
                              gvn_cuda_stream stream) {
    BEGIN;
    char *target = reach(pointer, bytes);
    REQUIRE(target && source && is_stream(stream));
    memcpy(target, source, bytes);
    order_add(timeline_of(stream), (device_use){target, bytes, true}, if_pinned(source));
    return 0;
}

unsigned cuMemcpyDtoHAsync_v2(void *target, gvn_cuda_pointer pointer, size_t bytes,
                              gvn_cuda_stream stream) {
    BEGIN;
    const char *source = reach(pointer, bytes);
    REQUIRE(target && source && is_stream(stream));
    order_add(timeline_of(stream), (device_use){source, bytes, false}, if_pinned(target));
    if (!if_pinned(target))
        memcpy(target, source, bytes);
    driver.reading = true;
    return 0;
}

unsigned cuMemcpyDtoDAsync_v2(gvn_cuda_pointer to, gvn_cuda_pointer from, size_t bytes,
                              gvn_cuda_stream stream) {
    BEGIN;
    char *target = reach(to, bytes), *source = reach(from, bytes);
    REQUIRE(target && source && is_stream(stream));
    memcpy(target, source, bytes);
    order_add(timeline_of(stream), (device_use){source, bytes, false}, NULL);
    order_add(timeline_of(stream), (device_use){target, bytes, true}, NULL);
    return 0;
}

/* Kernels */

unsigned cuModuleLoadData(gvn_cuda_module *module, const void *image) {
    BEGIN;
    size_t bytes = cubin_bytes(image);
    if (bytes > 0) {
        REQUIRE(cubin_architecture(image) == architectures[current() - contexts]);
        driver.cubins++;
    } else {
        REQUIRE(strstr(image, ".target sm_"));
        bytes = strlen(image) + 1;
        driver.ptx_texts++;
    }
    object *made = create(MODULE, bytes);
    memcpy(made->data, image, bytes);
    *module = (gvn_cuda_module)made;
    return 0;
}

unsigned cuModuleUnload(gvn_cuda_module module) {
    return destroy(find(MODULE, module));
}

unsigned cuModuleGetFunction(gvn_cuda_function *function, gvn_cuda_module handle,
                             const char *name) {
    BEGIN;
    object *module = find(MODULE, handle);
    REQUIRE(module);
    char entry[256];
    snprintf(entry, sizeof entry, ".entry %s(", name);
    kernel_facts facts = {0};
    if (cubin_bytes(module->data) > 0 ? !cubin_kernel(module->data, name, &facts)
                                      : !strstr(module->data, entry))
        return NOT_FOUND;
    object *made = create(FUNCTION, 0);
    made->module = module;
    made->facts = facts;
    *function = (gvn_cuda_function)made;
    return 0;
}

/* A kernel may write anywhere in each allocation that it is given. */
static unsigned take_parameters(const kernel_facts *facts, void **extra, gvn_cuda_stream stream) {
    REQUIRE(extra && (uintptr_t)extra[0] == GVN_CU_LAUNCH_PARAM_BUFFER_POINTER);
    REQUIRE((uintptr_t)extra[2] == GVN_CU_LAUNCH_PARAM_BUFFER_SIZE && !extra[4]);
    size_t bytes = *(const size_t *)extra[3];
    if (bytes != facts->parameter_bytes)
        return breach("%zu bytes of parameters go to a kernel that takes %zu", bytes,
                      facts->parameter_bytes);
    const gvn_cuda_pointer *pairs = extra[1];
    for (int i = 0; i + 1 < facts->parameter_count; i += 2) {
        if (pairs[i] == 0)
            continue;
        REQUIRE(reach(pairs[i], pairs[i + 1]));
        const object *memory = find_memory(DEVICE_MEMORY, pairs[i] - DEVICE_BIAS);
        order_add(timeline_of(stream), (device_use){memory->data, memory->bytes, true}, NULL);
    }
    return 0;
}

unsigned cuLaunchKernel(gvn_cuda_function handle, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        gvn_cuda_stream stream, void **parameters, void **extra) {
    BEGIN;
    const object *function = find(FUNCTION, handle);
    REQUIRE(function && is_stream(stream) && !parameters && shared_bytes == 0);
    REQUIRE(grid_x >= 1 && grid_x <= INT32_MAX && grid_y == 1 && grid_z == 1);
    REQUIRE(block_x >= 1 && block_y == 1 && block_z == 1);
    driver.launches++;
    driver.latest_stream = stream;
    if (function->facts.largest_block == 0)
        return 0;
    REQUIRE(block_x <= function->facts.largest_block);
    return take_parameters(&function->facts, extra, stream);
}

/* Streams and events */

unsigned cuStreamCreate(gvn_cuda_stream *stream, unsigned flags) {
    BEGIN;
    object *made = create(STREAM, 0);
    made->blocking = flags == GVN_CU_STREAM_DEFAULT;
    *stream = (gvn_cuda_stream)made;
    return 0;
}

unsigned cuStreamDestroy_v2(gvn_cuda_stream stream) {
    return destroy(find(STREAM, stream));
}

unsigned cuStreamGetCtx(gvn_cuda_stream stream, gvn_cuda_context *context) {
    BEGIN;
    *context = (uintptr_t)stream == LEGACY_STREAM ? current() : ((object *)stream)->context;
    return 0;
}

unsigned cuStreamIsCapturing(gvn_cuda_stream stream, unsigned *status) {
    BEGIN;
    REQUIRE(is_stream(stream));
    *status = driver.capturing;
    return 0;
}

unsigned cuStreamSynchronize(gvn_cuda_stream stream) {
    BEGIN;
    REQUIRE(is_stream(stream));
    order_wait(timeline_of(stream));
    driver.reading = false;
    return 0;
}

unsigned cuStreamWaitEvent(gvn_cuda_stream stream, gvn_cuda_event event, unsigned flags) {
    BEGIN;
    REQUIRE(is_stream(stream) && find(EVENT, event) && flags == 0);
    order_follow(timeline_of(stream), event);
    return 0;
}

unsigned cuEventCreate(gvn_cuda_event *event, unsigned flags) {
    BEGIN;
    *event = create(EVENT, 0);
    return 0;
}

unsigned cuEventDestroy_v2(gvn_cuda_event event) {
    return destroy(find(EVENT, event));
}

unsigned cuEventRecord(gvn_cuda_event event, gvn_cuda_stream stream) {
    BEGIN;
    REQUIRE(is_stream(stream) && find(EVENT, event));
    order_forget(event);
    order_follow(event, timeline_of(stream));
    return 0;
}

unsigned cuEventSynchronize(gvn_cuda_event event) {
    BEGIN;
    REQUIRE(find(EVENT, event));
    order_wait(event);
    driver.reading = false;
    return 0;
}

/* NVRTC asks any driver that it finds for private tables, and does without them if refused. */
unsigned cuGetExportTable(const void **table, const void *id) {
    *table = NULL;
    return NOT_FOUND;
}
