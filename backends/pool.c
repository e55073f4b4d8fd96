/*
 * The memory pool. A block is reused only for a request of its own size, which is what repeated
 * operations make, so that what fits under the limit never depends on what ran before.
 */
#include "backends/private.h"

#include "base/error.h"
#include "base/memory.h"

#include <stdio.h>

/* Far more than an operation uses. Small blocks of ever new sizes pile up within any bytes. */
#define MOST_IDLE_BLOCKS 1024

typedef enum block_use {
    IDLE,
    SCRATCH,
    KEPT
} block_use;

/* The device lists its blocks from the most recently handed out. */
typedef struct gvn_block {
    gvn_memory memory;
    block_use use;
    struct gvn_block *next;
} gvn_block;

typedef struct size_text {
    char text[32];
} size_text;

/* With a decimal point in every locale. */
static size_text describe_size(size_t bytes) {
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
    size_text size;
    snprintf(size.text, sizeof size.text, "%zu bytes", bytes);
    size_t unit = 1024;
    for (size_t i = 0; i < GVN_COUNT_OF(units) && bytes / unit > 0; i++, unit *= 1024)
        snprintf(size.text, sizeof size.text, "%zu.%zu %s", bytes / unit, bytes % unit * 10 / unit,
                 units[i]);
    return size;
}

size_t gvn_device_spare_memory(const gvn_device *device) {
    return device->memory_limit - GVN_MIN(device->used_memory, device->memory_limit);
}

static void destroy(gvn_device *device, gvn_block *block) {
    if (block->memory.bytes > 0)
        device->backend->free(device->state, &block->memory);
    gvn_free(block);
}

static int count_idle(const gvn_device *device) {
    int count = 0;
    for (const gvn_block *block = device->blocks; block; block = block->next)
        count += block->use == IDLE;
    return count;
}

/* Frees idle blocks, the oldest first, until they are few and hold at most `allowed` bytes. */
static void trim(gvn_device *device, size_t allowed) {
    if (device->idle_memory <= allowed && count_idle(device) <= MOST_IDLE_BLOCKS)
        return;
    gvn_device_sync(device, NULL);
    device->idle_memory = 0;
    int kept = 0;
    for (gvn_block **link = &device->blocks; *link;) {
        gvn_block *block = *link;
        if (block->use == IDLE &&
            (block->memory.bytes > allowed - device->idle_memory || kept == MOST_IDLE_BLOCKS)) {
            *link = block->next;
            destroy(device, block);
        } else {
            device->idle_memory += block->use == IDLE ? block->memory.bytes : 0;
            kept += block->use == IDLE;
            link = &block->next;
        }
    }
}

static gvn_block *take_idle(gvn_device *device, gvn_memory_kind kind, size_t bytes) {
    for (gvn_block **link = &device->blocks; *link; link = &(*link)->next) {
        gvn_block *block = *link;
        if (block->use == IDLE && block->memory.kind == kind && block->memory.bytes == bytes) {
            *link = block->next;
            device->idle_memory -= bytes;
            return block;
        }
    }
    return NULL;
}

static gvn_status ask_backend(gvn_device *device, gvn_memory *memory, gvn_error *error) {
    /* Buffers come and go with no operation's end to shrink the pool. */
    const size_t plenty = gvn_size_multiply(device->most_memory, 2);
    trim(device, GVN_MIN(plenty, gvn_device_spare_memory(device) - memory->bytes));
    if (device->idle_memory > 0) {
        if (device->backend->allocate(device->state, memory, NULL) == GVN_OK)
            return GVN_OK;
        trim(device, 0);
    }
    gvn_status status = device->backend->allocate(device->state, memory, error);
    if (status != GVN_OK)
        gvn_error_prefix(error, "cannot allocate %s on %s: ", describe_size(memory->bytes).text,
                         device->capabilities.info.name);
    return status;
}

static gvn_status create(gvn_device *device, gvn_memory_kind kind, size_t bytes, gvn_block **block,
                         gvn_error *error) {
    *block = gvn_allocate(1, sizeof **block);
    if (!*block)
        return GVN_OUT_OF_MEMORY(error);
    (*block)->memory = (gvn_memory){.bytes = bytes, .kind = kind};
    gvn_status status = bytes > 0 ? ask_backend(device, &(*block)->memory, error) : GVN_OK;
    if (status != GVN_OK)
        gvn_free(*block);
    return status;
}

gvn_status gvn_device_check_room(const gvn_device *device, size_t bytes, gvn_error *error) {
    if (bytes > gvn_device_spare_memory(device))
        return GVN_FAIL(error, GVN_ERROR_MEMORY,
                        "too little memory on %s: at least %s is needed, and the limit is %s",
                        device->capabilities.info.name,
                        describe_size(gvn_size_add(device->used_memory, bytes)).text,
                        describe_size(device->memory_limit).text);
    return GVN_OK;
}

static gvn_status check_size(const gvn_device *device, size_t bytes, gvn_error *error) {
    const gvn_capabilities *capabilities = &device->capabilities;
    GVN_TRY(gvn_device_check_room(device, bytes, error));
    if (bytes > capabilities->largest_allocation)
        return GVN_FAIL(error, GVN_ERROR_MEMORY,
                        "too little memory on %s: %s is needed in one piece, and the limit is %s",
                        capabilities->info.name, describe_size(bytes).text,
                        describe_size(capabilities->largest_allocation).text);
    return GVN_OK;
}

gvn_status gvn_device_allocate(gvn_device *device, gvn_memory_kind kind, size_t bytes,
                               gvn_memory **memory, gvn_error *error) {
    GVN_TRY(gvn_device_check(device, error));
    GVN_TRY(check_size(device, bytes, error));
    gvn_block *block = take_idle(device, kind, bytes);
    if (!block)
        GVN_TRY(create(device, kind, bytes, &block, error));
    block->use = SCRATCH;
    block->next = device->blocks;
    device->blocks = block;
    device->used_memory += bytes;
    device->peak_memory = GVN_MAX(device->peak_memory, device->used_memory);
    device->most_memory = GVN_MAX(device->most_memory, device->used_memory);
    *memory = &block->memory;
    return GVN_OK;
}

void gvn_device_keep(gvn_memory *memory) {
    ((gvn_block *)memory)->use = KEPT;
}

void gvn_device_free(gvn_device *device, gvn_memory *memory) {
    if (!memory)
        return;
    ((gvn_block *)memory)->use = IDLE;
    device->used_memory -= memory->bytes;
    device->idle_memory += memory->bytes;
}

void gvn_pool_collect(gvn_device *device) {
    for (gvn_block *block = device->blocks; block; block = block->next)
        if (block->use == SCRATCH)
            gvn_device_free(device, &block->memory);
    trim(device, GVN_MIN(device->most_memory, gvn_device_spare_memory(device)));
}

void gvn_pool_release(gvn_device *device) {
    while (device->blocks) {
        gvn_block *block = device->blocks;
        device->blocks = block->next;
        destroy(device, block);
    }
}
