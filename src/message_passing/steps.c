#include "src/message_passing/steps.h"

#include "base/error.h"
#include "base/memory.h"

static gvn_view_span span_of(int role) {
    if (role < GVN_WEIGHTS)
        return GVN_SPAN_FEATURES;
    return role < GVN_SCALES ? GVN_SPAN_HEADS : GVN_SPAN_ONE;
}

const gvn_step_ops *gvn_step_ops_of(const gvn_device *device) {
    static const gvn_step_ops *const builds[GVN_INSTRUCTION_SETS] = GVN_CPU_BUILDS(gvn_steps_cpu);
    return gvn_device_runs_kernels(device) ? &gvn_steps_gpu
                                           : builds[device->capabilities.instruction_set];
}

gvn_status gvn_step_run(const gvn_operation *operation, gvn_plan *plan, gvn_order order,
                        gvn_step *step, gvn_error *error) {
    for (int role = 0; role < GVN_ROLES; role++) {
        step->views[role].span = span_of(role);
        step->views[role].output =
            role == GVN_OUT || role == GVN_ARG || role == GVN_HEAD_OUT || role == GVN_MEANS_OUT;
    }
    step->slot_scratch = step->kind == GVN_MAP ? 0 : GVN_SLOT_SCRATCH;
    step->row_scratch = step->settings.pass == GVN_ATTENTION_FORWARD ? 0 : GVN_ROW_SCRATCH;
    if (gvn_step_width(step) == 0 && !step->views[GVN_HEAD_OUT].by)
        return GVN_OK;
    const gvn_step_ops *ops = gvn_step_ops_of(operation->device);
    return gvn_step_stream(operation, plan, order, step, ops->run[step->kind], error);
}

gvn_status gvn_temporary_allocate(gvn_device *device, int64_t rows, int64_t columns,
                                  gvn_temporary *temporary, gvn_error *error) {
    size_t bytes = gvn_size_multiply((size_t)rows * sizeof(float), (size_t)columns);
    if (gvn_device_runs_kernels(device) &&
        bytes >
            GVN_MIN(gvn_device_spare_memory(device) / 4, device->capabilities.largest_allocation)) {
        temporary->on_host.host = gvn_allocate(1, bytes);
        temporary->dense = (gvn_row_major){gvn_at(&temporary->on_host, 0), columns};
        return temporary->on_host.host ? GVN_OK : GVN_OUT_OF_MEMORY(error);
    }
    GVN_TRY(gvn_device_allocate(device, GVN_MEMORY_DEVICE, bytes, &temporary->on_device, error));
    temporary->dense = (gvn_row_major){gvn_at(temporary->on_device, 0), columns};
    return GVN_OK;
}

void gvn_temporary_free(gvn_device *device, gvn_temporary *temporary) {
    gvn_device_free(device, temporary->on_device);
    gvn_free(temporary->on_host.host);
}

size_t gvn_column_scratch(const gvn_plan *plan, int temporaries) {
    gvn_plan_sizes sizes = gvn_plan_measure(plan);
    const int64_t most_slots = 2 * (sizes.edges / GVN_CPU_PIECE), floats_in_a_slot = 3;
    return (size_t)(temporaries * sizes.targets + floats_in_a_slot * most_slots) * sizeof(float);
}

gvn_status gvn_reduction_check(gvn_reduction reduction, gvn_error *error) {
    if ((unsigned)reduction > GVN_REDUCE_MUL)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "there is no reduction %d", (int)reduction);
    return GVN_OK;
}

enum gvn_combiner gvn_combination_of(gvn_reduction reduction) {
    static const enum gvn_combiner combinations[] = {GVN_ADDING, GVN_ADDING, GVN_LEAST,
                                                     GVN_GREATEST, GVN_MULTIPLYING};
    return combinations[reduction];
}
