#include "src/analytics/workspace.h"

#include "kernels/common/feeding.h"
#include "src/graph/csr.h"

#include <math.h>
#include <string.h>

static bool fits(const gvn_device *device, size_t bytes, size_t largest) {
    return bytes <= gvn_device_spare_memory(device) &&
           largest <= device->capabilities.largest_allocation;
}

gvn_status gvn_workspace_open(gvn_workspace *self, const gvn_csr *rows, size_t bytes,
                              size_t largest, gvn_error *error) {
    static const gvn_analytics_ops *const builds[] = GVN_CPU_BUILDS(gvn_analytics_cpu);
    gvn_device *device = self->operation->device;
    const int64_t work = gvn_csr_entries(rows) + rows->vertex_count;
    self->graph = (gvn_sparse){
        .device = device,
        .rows = *rows,
        .threads = (int)GVN_MIN(device->threads, 1 + work / GVN_SMALLEST_PART),
        .copies = 1,
        .piece = {.vertex_count = rows->vertex_count, .weighted = rows->weights != NULL}};
    self->ops = builds[device->capabilities.instruction_set];
    if (!gvn_device_runs_kernels(device))
        return GVN_OK;
    const gvn_range all_rows = {0, rows->vertex_count}, entries = {0, gvn_csr_entries(rows)};
    const size_t graph_bytes = gvn_piece_bytes(&self->graph, all_rows, entries);
    self->resident = fits(device, gvn_size_add(graph_bytes, bytes), GVN_MAX(graph_bytes, largest));
    self->streams = !self->resident;
    if (self->streams) {
        gvn_device_log(device, "the graph and its vectors do not fit, so the edges are streamed");
        self->graph.threads = GVN_MIN(self->graph.threads, gvn_feeding_threads(device));
        return GVN_OK;
    }
    self->ops = &gvn_analytics_gpu;
    gvn_memory *block;
    GVN_TRY(gvn_device_allocate(device, GVN_MEMORY_DEVICE, graph_bytes, &block, error));
    return gvn_piece_place(&self->graph, all_rows, entries, block, NULL, error);
}

gvn_status gvn_mirror_create(gvn_workspace *self, int64_t count, size_t size, gvn_mirror *vector,
                             gvn_error *error) {
    gvn_memory *memory;
    vector->bytes = gvn_size_multiply((size_t)count, size);
    vector->host = gvn_arena_allocate(&self->arena, vector->bytes, 1);
    if (!vector->host || !GVN_NEW(&self->arena, memory, 1))
        return GVN_OUT_OF_MEMORY(error);
    gvn_prefer_large_pages(vector->host, vector->bytes);
    *memory = (gvn_memory){.host = vector->host, .bytes = vector->bytes};
    if (self->resident)
        GVN_TRY(gvn_device_allocate(self->graph.device, GVN_MEMORY_DEVICE, vector->bytes, &memory,
                                    error));
    vector->at = gvn_at(memory, 0);
    return GVN_OK;
}

/* A fresh page that is read before it is written faults twice, and interrupts the other threads. */
static void clear(const gvn_workspace *self, const gvn_mirror *vector) {
    const size_t parts = (size_t)self->graph.threads, part = vector->bytes / parts + 1;
#pragma omp parallel for num_threads(self->graph.threads)
    for (size_t first = 0; first < vector->bytes; first += part)
        memset((char *)vector->host + first, 0, GVN_MIN(part, vector->bytes - first));
}

gvn_status gvn_mirror_zeros(gvn_workspace *self, int64_t count, size_t size, gvn_mirror *vector,
                            gvn_error *error) {
    GVN_TRY(gvn_mirror_create(self, count, size, vector, error));
    if (!self->resident)
        clear(self, vector);
    return gvn_mirror_push(self, vector, error);
}

gvn_status gvn_mirror_copies(gvn_workspace *self, size_t bytes, int *copies, gvn_mirror *vectors,
                             gvn_error *error) {
    gvn_device *device = self->graph.device;
    const size_t room =
        GVN_MIN(gvn_device_spare_memory(device), device->capabilities.largest_allocation);
    *copies = self->streams ? 1 : (int)GVN_MAX(1, GVN_MIN((size_t)*copies, room / bytes));
    if (self->resident)
        return gvn_mirror_create(self, *copies, bytes, vectors, error);
    if (*copies == 1)
        return gvn_mirror_zeros(self, 1, bytes, vectors, error);
    gvn_memory *memory;
    GVN_TRY(
        gvn_device_allocate(device, GVN_MEMORY_DEVICE, (size_t)*copies * bytes, &memory, error));
    *vectors = (gvn_mirror){gvn_at(memory, 0), memory->host, memory->bytes};
    clear(self, vectors);
    return GVN_OK;
}

gvn_status gvn_mirror_push(const gvn_workspace *self, const gvn_mirror *vector, gvn_error *error) {
    return self->resident
               ? gvn_device_put(self->graph.device, vector->at, vector->host, vector->bytes, error)
               : GVN_OK;
}

gvn_status gvn_mirror_pull(const gvn_workspace *self, const gvn_mirror *vector, gvn_error *error) {
    return self->resident
               ? gvn_device_get(self->graph.device, vector->host, vector->at, vector->bytes, error)
               : GVN_OK;
}

gvn_status gvn_workspace_progress(gvn_workspace *self, double done, gvn_error *error) {
    self->progress = fmax(self->progress, fmin(done, 1));
    return gvn_operation_progress(self->operation, self->progress, error);
}
