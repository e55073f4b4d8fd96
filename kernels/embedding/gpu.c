/* Training on CUDA and OpenCL: one kernel draws a pool, and another trains on it. */
#include "base/error.h"
#include "base/memory.h"
#include "kernels/dialect/program.h"
#include "kernels/embedding/draw.cl.h"
#include "kernels/embedding/ops.h"
#include "kernels/embedding/update.cl.h"

#define GROUP_LANES 128

static int group_size(const gvn_device *device) {
    return GVN_MIN(GROUP_LANES, device->capabilities.largest_group);
}

/* The fewest lanes that take a row in one pass. */
static int crew_width(const gvn_capabilities *device, int pieces) {
    int width = 1;
    while (width < pieces && width < gvn_widest_crew(device))
        width *= 2;
    return width;
}

static gvn_status build_update(const gvn_trainer *trainer, int piece, int width,
                               const gvn_kernel **kernel, gvn_error *error) {
    gvn_text generated = {0};
    gvn_text_append(&generated, "#define DIMENSION %d\n#define NEGATIVES %d\n", trainer->dimension,
                    trainer->negatives);
    gvn_text_append(&generated, "#define PIECE %d\n#define CREW_WIDTH %d\n", piece, width);
    gvn_kernel_text text = {update_source, generated.characters, "update",
                            group_size(trainer->device)};
    gvn_status status = generated.failed ? GVN_OUT_OF_MEMORY(error)
                                         : gvn_kernel_build(trainer->device, &text, kernel, error);
    gvn_text_release(&generated);
    return status;
}

static gvn_status update(const gvn_trainer *trainer, gvn_address pool, int32_t batch_count,
                         gvn_error *error) {
    const gvn_capabilities *device = &trainer->device->capabilities;
    const int piece = trainer->dimension % 4 == 0 ? 4 : 1;
    const int width = crew_width(device, trainer->dimension / piece);
    const int lanes = group_size(trainer->device);
    const gvn_kernel *kernel;
    GVN_TRY(build_update(trainer, piece, width, &kernel, error));
    const int resident = device->info.compute_units * (RESIDENT_LANES / width);
    const int32_t crews = GVN_MIN(GVN_MIN(resident, batch_count), gvn_most_crews(trainer));
    const update_arguments arguments = {trainer->rule, batch_count, crews};
    const gvn_address addresses[] = {pool, trainer->sources, trainer->others};
    const gvn_launch grid = {gvn_divide_up((int64_t)crews * width, lanes),
                             lanes,
                             addresses,
                             GVN_COUNT_OF(addresses),
                             &arguments,
                             sizeof arguments};
    return gvn_device_launch(trainer->device, kernel, &grid, error);
}

static gvn_status train(const gvn_trainer *trainer, const gvn_sampler *sampler,
                        const gvn_resident *resident, gvn_range batches, gvn_error *error) {
    const int32_t batch_count = (int32_t)(batches.end - batches.begin);
    const gvn_kernel_text text = {draw_source, NULL, "draw", group_size(trainer->device)};
    const gvn_kernel *kernel;
    GVN_TRY(gvn_kernel_build(trainer->device, &text, &kernel, error));
    const draw_arguments arguments = {sampler->rule, batches.begin, batch_count,
                                      trainer->negatives};
    const gvn_address addresses[] = {gvn_at(resident->offsets, 0), gvn_at(resident->targets, 0),
                                     gvn_at(resident->thresholds, 0), gvn_at(resident->pool, 0)};
    const gvn_launch grid = {gvn_divide_up((int64_t)batch_count * BATCH, text.group_size),
                             text.group_size,
                             addresses,
                             GVN_COUNT_OF(addresses),
                             &arguments,
                             sizeof arguments};
    GVN_TRY(gvn_device_launch(trainer->device, kernel, &grid, error));
    return update(trainer, gvn_at(resident->pool, 0), batch_count, error);
}

const gvn_embedding_ops gvn_embedding_gpu = {train, update};
