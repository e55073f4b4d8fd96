/* The steps of ops.h, as launches of fused.cl and steps.cl. */
#include "kernels/moments/gpu.h"

#include "base/error.h"
#include "kernels/dialect/program.h"
#include "kernels/moments/fused.cl.h"
#include "kernels/moments/steps.cl.h"

#include <string.h>

typedef struct step {
    const char *name;
    int64_t groups;
    gvn_address addresses[4]; /* Up to the first without memory. */
    bool fused;
} step;

static gvn_moment_arguments arguments_for(const gvn_moment_plan *plan, gvn_batch batch,
                                          int64_t count) {
    const gvn_staircase *stairs = &plan->stairs;
    return (gvn_moment_arguments){
        .blocking = plan->blocking,
        .batch = batch,
        .rows = stairs->row_count,
        .columns = stairs->column_count,
        .entries = stairs->entries,
        .tensor_start = stairs->starts[stairs->orders.highest],
        .tiles = plan->tile_count,
        .count = count,
        .order = stairs->orders.highest,
        .cumulant = plan->cumulant,
        .single_input = plan->type == GVN_FLOAT32,
    };
}

static gvn_status launch(gvn_device *device, step chosen, gvn_moment_arguments arguments,
                         gvn_error *error) {
    gvn_kernel_text text = {
        .source = chosen.fused ? fused_source : steps_source,
        .name = chosen.name,
        .group_size = chosen.fused ? device->capabilities.team_width : gvn_wide_group(device),
    };
    const gvn_kernel *kernel;
    GVN_TRY(gvn_kernel_build(device, &text, &kernel, error));
    gvn_launch shape = {.groups = chosen.groups,
                        .group_size = text.group_size,
                        .addresses = chosen.addresses,
                        .arguments = &arguments,
                        .argument_bytes = sizeof arguments};
    while (shape.address_count < (int)GVN_COUNT_OF(chosen.addresses) &&
           chosen.addresses[shape.address_count].memory)
        shape.address_count++;
    return gvn_device_launch(device, kernel, &shape, error);
}

static gvn_status survey(const gvn_moment_plan *plan, gvn_batch batch, gvn_survey *surveys,
                         gvn_error *error) {
    int64_t units = batch.blocks * batch.pieces, variables = plan->blocking.variables;
    int64_t parts = gvn_divide_up(variables, GVN_SURVEYED_TOGETHER);
    size_t bytes = (size_t)(units * variables) * sizeof *surveys;
    gvn_memory *found;
    GVN_TRY(gvn_device_allocate(plan->device, GVN_MEMORY_DEVICE, bytes, &found, error));
    step chosen = {"survey", units * parts, .addresses = {plan->address, gvn_at(found, 0)}};
    GVN_TRY(launch(plan->device, chosen, arguments_for(plan, batch, parts), error));
    GVN_TRY(gvn_device_get(plan->device, surveys, gvn_at(found, 0), bytes, error));
    gvn_device_free(plan->device, found);
    return GVN_OK;
}

static gvn_status pack(const gvn_moment_plan *plan, gvn_batch batch, const gvn_memory *packed,
                       gvn_error *error) {
    int64_t variables = plan->blocking.variables;
    int64_t parts = gvn_divide_up(plan->blocking.piece_samples, GVN_PACKED_TOGETHER);
    gvn_memory *centres;
    GVN_TRY(gvn_device_upload(plan->device, plan->centres + batch.first_block * variables,
                              (size_t)(batch.blocks * variables) * sizeof(gvn_centre), &centres,
                              error));
    step chosen = {"pack", batch.blocks * batch.pieces * parts,
                   .addresses = {plan->address, gvn_at(centres, 0), gvn_at(packed, 0)}};
    GVN_TRY(launch(plan->device, chosen, arguments_for(plan, batch, parts), error));
    gvn_device_free(plan->device, centres);
    return GVN_OK;
}

/* Counts the tiles that cover the staircase, and lists them unless `tiles` is NULL. */
static int64_t list_tiles(const gvn_staircase *stairs, int side, gvn_tile *tiles) {
    int64_t count = 0;
    for (int64_t row = 0; row < stairs->row_count; row += side)
        for (int64_t column = stairs->rows[row].first_column; column < stairs->column_count;
             column += side, count++)
            if (tiles)
                tiles[count] = (gvn_tile){(int32_t)row, (int32_t)column};
    return count;
}

static gvn_status open_plan(gvn_moment_plan *plan, gvn_error *error) {
    const gvn_staircase *stairs = &plan->stairs;
    GVN_TRY(gvn_device_upload(plan->device, stairs->rows,
                              (size_t)(stairs->row_count + stairs->column_count) * sizeof(gvn_pair),
                              &plan->pairs, error));
    int side = plan->device->capabilities.team_width;
    plan->tile_count = list_tiles(stairs, side, NULL);
    gvn_tile *tiles = gvn_allocate((size_t)plan->tile_count, sizeof *tiles);
    if (!tiles)
        return GVN_OUT_OF_MEMORY(error);
    list_tiles(stairs, side, tiles);
    gvn_status status = gvn_device_upload(
        plan->device, tiles, (size_t)plan->tile_count * sizeof *tiles, &plan->tiles, error);
    gvn_free(tiles);
    return status;
}

static gvn_status sum(const gvn_moment_plan *plan, gvn_batch batch, const gvn_memory *packed,
                      gvn_address sums, gvn_error *error) {
    step chosen = {"sum_tiles",
                   batch.blocks * batch.pieces * plan->tile_count,
                   {gvn_at(packed, 0), gvn_at(plan->pairs, 0), gvn_at(plan->tiles, 0), sums},
                   .fused = true};
    return launch(plan->device, chosen, arguments_for(plan, batch, 0), error);
}

static gvn_status form(const gvn_moment_plan *plan, gvn_address packed, const gvn_memory *products,
                       gvn_error *error) {
    int64_t count =
        plan->blocking.piece_samples * (plan->stairs.row_count + plan->stairs.column_count);
    step chosen = {"form", gvn_groups_for(plan->device, count),
                   .addresses = {packed, gvn_at(plan->pairs, 0), gvn_at(products, 0)}};
    return launch(plan->device, chosen, arguments_for(plan, (gvn_batch){0}, count), error);
}

static gvn_status collect(const gvn_moment_plan *plan, const gvn_memory *matrix, gvn_address sums,
                          gvn_error *error) {
    step chosen = {"collect", plan->stairs.row_count,
                   .addresses = {gvn_at(matrix, 0), gvn_at(plan->pairs, 0), sums}};
    return launch(plan->device, chosen, arguments_for(plan, (gvn_batch){0}, 0), error);
}

static gvn_status fold(const gvn_moment_plan *plan, gvn_batch batch, const gvn_memory *sums,
                       gvn_error *error) {
    int64_t count = batch.blocks * plan->stairs.entries;
    step chosen = {"fold", gvn_groups_for(plan->device, count), .addresses = {gvn_at(sums, 0)}};
    return launch(plan->device, chosen, arguments_for(plan, batch, count), error);
}

static gvn_status normalize(const gvn_moment_plan *plan, gvn_batch batch, const gvn_memory *sums,
                            gvn_error *error) {
    step chosen = {"normalize_sums", batch.blocks * plan->stairs.row_count,
                   .addresses = {gvn_at(plan->pairs, 0), gvn_at(sums, 0)}};
    return launch(plan->device, chosen, arguments_for(plan, batch, 0), error);
}

static gvn_status store(const gvn_moment_plan *plan, gvn_batch batch, const gvn_memory *sums,
                        const gvn_array *output, gvn_address address, gvn_error *error) {
    int64_t count = batch.blocks;
    for (int axis = 1; axis < output->rank; axis++)
        count *= output->shape[axis];
    gvn_moment_arguments arguments = arguments_for(plan, batch, count);
    memcpy(arguments.output_strides, output->strides, sizeof arguments.output_strides);
    arguments.single_output = output->type == GVN_FLOAT32;
    arguments.packed_output = output->rank == 2;
    step chosen = {"store", gvn_groups_for(plan->device, count),
                   .addresses = {gvn_at(sums, 0), address}};
    return launch(plan->device, chosen, arguments, error);
}

const gvn_moment_ops gvn_moments_gpu = {
    .survey = survey,
    .pack = pack,
    .open = open_plan,
    .sum = sum,
    .form = form,
    .collect = collect,
    .fold = fold,
    .normalize = normalize,
    .store = store,
    .khatri_rao = gvn_khatri_rao_on_gpu,
};
