#include "tests/dialect/trial.h"

#include "base/error.h"
#include "src/context/context.h"
#include "tests/support/support.h"

#include <stdio.h>

static gvn_status run_on(gvn_device *device, const trial *run, gvn_error *error) {
    const gvn_kernel *kernel;
    GVN_TRY(gvn_kernel_build(device, &run->text, &kernel, error));
    gvn_address addresses[TRIAL_ARRAYS];
    int count = 0;
    for (; count < TRIAL_ARRAYS && run->arrays[count].data; count++) {
        size_t offset = 48 * (size_t)(count + 1), bytes = run->arrays[count].bytes;
        gvn_memory *memory;
        GVN_TRY(gvn_device_allocate(device, GVN_MEMORY_DEVICE, offset + bytes, &memory, error));
        addresses[count] = gvn_at(memory, offset);
        GVN_TRY(gvn_device_put(device, addresses[count], run->arrays[count].data, bytes, error));
    }
    gvn_launch launch = {run->groups, run->text.group_size, addresses,
                         count,       run->arguments,       run->argument_bytes};
    GVN_TRY(gvn_device_launch(device, kernel, &launch, error));
    for (int i = 0; i < count; i++)
        GVN_TRY(
            gvn_device_get(device, run->arrays[i].data, addresses[i], run->arrays[i].bytes, error));
    return GVN_OK;
}

gvn_status trial_run(gvn_context *context, const trial *run, gvn_error *error) {
    gvn_operation operation;
    GVN_TRY(gvn_operation_begin(context, &(gvn_call){.name = "trial"}, &operation, error));
    return gvn_operation_end(&operation, run_on(operation.device, run, error), error);
}

gvn_status trial_statements(gvn_context *context, int teams, const char *statements,
                            gvn_error *error) {
    char source[1024];
    snprintf(source, sizeof source,
             "KERNEL(statements)(OUTPUT(float, data), ARGUMENTS(int32_t)) {\n"
             "BEGIN_KERNEL; BIND(data); LOCAL_ARRAY(float, tile, GROUP_SIZE);\n"
             "int lane = group_lane();\n%s\n}\n",
             statements);
    float data[1024] = {0};
    int32_t zero = 0;
    trial run = {
        .text = {source, NULL, "statements", teams * test_capabilities(context)->team_width},
        .groups = 1,
        .arrays = {{data, sizeof data}},
        .arguments = &zero,
        .argument_bytes = sizeof zero,
    };
    return trial_run(context, &run, error);
}
