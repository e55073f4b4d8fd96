#include "tests/faults/injector.h"

#include "backends/device.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/mix.h"
#include "src/context/context.h"
#include "tests/simulator/simulator.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static gvn_status driver_call(gvn_error *error) {
    return fault_strikes(FAULT_DRIVER) ? GVN_FAIL(error, GVN_ERROR_DEVICE, "injected") : GVN_OK;
}

/* Copies. They are done at once, but a real driver may take until they are waited for. */

static pthread_mutex_t copies_lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    struct {
        uintptr_t host;
        gvn_queue queue;
        int number;
    } open[1024];
    int count, issued;
    /* For each queue and event, how many copies of each queue it has been ordered after. */
    int queues[GVN_QUEUE_HOST + 1][2], events[GVN_EVENTS][2];
    bool unsafe;
} copies;

static void begin_copy(gvn_queue queue, const void *host) {
    pthread_mutex_lock(&copies_lock);
    if (copies.count < (int)GVN_COUNT_OF(copies.open)) {
        copies.open[copies.count].host = (uintptr_t)host;
        copies.open[copies.count].queue = queue;
        copies.open[copies.count++].number = copies.queues[queue][queue] = ++copies.issued;
    }
    pthread_mutex_unlock(&copies_lock);
}

static void order_after(gvn_queue queue, const int done[2]) {
    pthread_mutex_lock(&copies_lock);
    for (int other = 0; other < 2; other++)
        copies.queues[queue][other] = GVN_MAX(copies.queues[queue][other], done[other]);
    for (int i = copies.count - 1; i >= 0; i--)
        if (copies.open[i].number <= copies.queues[GVN_QUEUE_HOST][copies.open[i].queue])
            copies.open[i] = copies.open[--copies.count];
    pthread_mutex_unlock(&copies_lock);
}

void device_check_release(const void *memory, size_t bytes) {
    pthread_mutex_lock(&copies_lock);
    for (int i = 0; i < copies.count; i++)
        copies.unsafe |= copies.open[i].host - (uintptr_t)memory < bytes;
    pthread_mutex_unlock(&copies_lock);
}

bool device_copies_were_safe(void) {
    const bool safe = !copies.unsafe && copies.count == 0;
    copies.unsafe = false;
    copies.count = 0;
    return safe;
}

static gvn_status write_memory(void *state, gvn_queue queue, gvn_address target, const void *source,
                               size_t bytes, gvn_error *error) {
    GVN_TRY(driver_call(error));
    begin_copy(queue, source);
    return simulator_backend.write(state, queue, target, source, bytes, error);
}

static gvn_status read_memory(void *state, gvn_queue queue, void *target, gvn_address source,
                              size_t bytes, gvn_error *error) {
    GVN_TRY(driver_call(error));
    begin_copy(queue, target);
    return simulator_backend.read(state, queue, target, source, bytes, error);
}

static gvn_status copy_memory(void *state, gvn_queue queue, gvn_address target, gvn_address source,
                              size_t bytes, gvn_error *error) {
    GVN_TRY(driver_call(error));
    return simulator_backend.copy(state, queue, target, source, bytes, error);
}

static gvn_status record(void *state, gvn_queue queue, int event, gvn_error *error) {
    GVN_TRY(driver_call(error));
    memcpy(copies.events[event], copies.queues[queue], sizeof copies.events[event]);
    return GVN_OK;
}

/* A wait that fails has found its work lost, so that work is over too. */
static gvn_status wait_for(void *state, gvn_queue queue, int event, gvn_error *error) {
    order_after(queue, copies.events[event]);
    return driver_call(error);
}

static gvn_status synchronize(void *state, gvn_error *error) {
    order_after(GVN_QUEUE_HOST, (int[]){copies.issued, copies.issued});
    return driver_call(error);
}

/* Memory */

static gvn_status allocate(void *state, gvn_memory *memory, gvn_error *error) {
    if (fault_strikes(FAULT_DEVICE_MEMORY))
        return GVN_FAIL(error, GVN_ERROR_MEMORY, "injected");
    return simulator_backend.allocate(state, memory, error);
}

gvn_status __real_gvn_device_allocate(gvn_device *, gvn_memory_kind, size_t, gvn_memory **,
                                      gvn_error *);
__typeof__(gvn_device_allocate) __wrap_gvn_device_allocate;

/* A block from the pool is as poisoned as a new one, so launches repeat whatever failed before. */
gvn_status __wrap_gvn_device_allocate(gvn_device *device, gvn_memory_kind kind, size_t bytes,
                                      gvn_memory **memory, gvn_error *error) {
    GVN_TRY(__real_gvn_device_allocate(device, kind, bytes, memory, error));
    if (device->backend == &faulty_backend && bytes > 0)
        memset((*memory)->handle, 0xff, bytes);
    return GVN_OK;
}

/* Builds and launches, with what they gave before. One thread at a time has such a device. */

typedef struct memo {
    uint64_t key;
    void *program;
    struct memo *next;
    char after[]; /* The launch's arrays. */
} memo;

static memo *memos[1 << 14];

static uint64_t mix_bytes(uint64_t key, const void *bytes, size_t count) {
    size_t at = 0;
    for (uint64_t word; at + sizeof word <= count; at += sizeof word) {
        memcpy(&word, (const char *)bytes + at, sizeof word);
        key = (key << 29 | key >> 35) * 0x9e3779b97f4a7c15 + word;
    }
    for (; at < count; at++)
        key = gvn_mix(key + ((const unsigned char *)bytes)[at]);
    return gvn_mix(key + count);
}

static memo *recall(uint64_t key) {
    memo *found = memos[key % GVN_COUNT_OF(memos)];
    while (found && found->key != key)
        found = found->next;
    return found;
}

static memo *memorize(uint64_t key, size_t bytes) {
    memo **list = &memos[key % GVN_COUNT_OF(memos)], *fresh = malloc(sizeof *fresh + bytes);
    if (!fresh)
        abort();
    *fresh = (memo){key, NULL, *list};
    return *list = fresh;
}

static gvn_status build(void *state, const char *source, void **program, bool *cached,
                        gvn_error *error) {
    GVN_TRY(driver_call(error));
    const uint64_t key = mix_bytes(0, source, strlen(source));
    if (!recall(key)) {
        fault_pauses++;
        if (simulator_backend.build(state, source, program, cached, error) == GVN_OK)
            memorize(key, 0)->program = *program;
        fault_pauses--;
    }
    *program = recall(key) ? recall(key)->program : NULL;
    return *program ? GVN_OK : GVN_ERROR_DEVICE;
}

static gvn_status find_kernel(void *state, void *program, const char *name, void **kernel,
                              gvn_error *error) {
    GVN_TRY(driver_call(error));
    return simulator_backend.kernel(state, program, name, kernel, error);
}

static size_t bytes_of(const gvn_memory *memory) {
    return memory ? memory->bytes : 0;
}

static void transfer(const gvn_launch *launch, char *stored, bool store) {
    for (int i = 0; i < launch->address_count; i++) {
        const gvn_memory *memory = launch->addresses[i].memory;
        if (bytes_of(memory) > 0)
            memcpy(store ? stored : memory->handle, store ? memory->handle : stored, memory->bytes);
        stored += bytes_of(memory);
    }
}

static gvn_status launch_kernel(void *state, void *kernel, const gvn_launch *launch,
                                gvn_error *error) {
    GVN_TRY(driver_call(error));
    uint64_t key = mix_bytes((uintptr_t)kernel + (uint64_t)launch->groups, launch->arguments,
                             launch->argument_bytes);
    size_t bytes = 0;
    for (int i = 0; i < launch->address_count; i++) {
        const gvn_address address = launch->addresses[i];
        key = mix_bytes(key + address.offset, address.memory ? address.memory->handle : NULL,
                        bytes_of(address.memory));
        bytes += bytes_of(address.memory);
    }
    if (recall(key)) {
        transfer(launch, recall(key)->after, false);
        return GVN_OK;
    }
    fault_pauses++;
    const gvn_status status = simulator_backend.launch(state, kernel, launch, error);
    if (status == GVN_OK)
        transfer(launch, memorize(key, bytes)->after, true);
    fault_pauses--;
    return status;
}

gvn_backend faulty_backend;

__attribute__((constructor)) static void wrap_the_simulator(void) {
    faulty_backend = simulator_backend;
    faulty_backend.allocate = allocate;
    faulty_backend.write = write_memory;
    faulty_backend.read = read_memory;
    faulty_backend.copy = copy_memory;
    faulty_backend.build = build;
    faulty_backend.kernel = find_kernel;
    faulty_backend.launch = launch_kernel;
    faulty_backend.record = record;
    faulty_backend.wait = wait_for;
    faulty_backend.sync = synchronize;
}

gvn_context *open_faulty_device(const gvn_context_options *options) {
    gvn_context *context;
    gvn_error error;
    ASSERT_OK(gvn_context_open_on(&faulty_backend, 32, options, &context, &error));
    return context;
}
