/* Opens the CUDA driver, and describes its cards. */
#include "backends/cuda/cuda.h"

#include "backends/library.h"
#include "base/error.h"
#include "base/memory.h"

#include <stdio.h>

struct gvn_cuda_functions gvn_cu;

static int card_count, driver_version;

/* After a kernel of any library has faulted or timed out, every call fails with the same result. */
static bool is_lasting(unsigned result) {
    return result == GVN_CUDA_ERROR_ILLEGAL_ADDRESS || result == GVN_CUDA_ERROR_LAUNCH_TIMEOUT ||
           (result >= GVN_CUDA_ERROR_HARDWARE_STACK_ERROR &&
            result <= GVN_CUDA_ERROR_LAUNCH_FAILED);
}

gvn_status gvn_cuda_check(unsigned result, const char *call, gvn_error *error) {
    if (result == GVN_CUDA_SUCCESS)
        return GVN_OK;
    const char *meaning = NULL;
    gvn_cu.cuGetErrorString(result, &meaning);
    gvn_status status =
        result == GVN_CUDA_ERROR_OUT_OF_MEMORY ? GVN_ERROR_MEMORY : GVN_ERROR_DEVICE;
    return GVN_FAIL(error, status, "%s failed with CUDA error %u: %s%s", call, result,
                    meaning ? meaning : "unknown",
                    is_lasting(result) ? "; the process must start anew to use this card" : "");
}

gvn_status gvn_cuda_enter(const gvn_cuda_state *state, gvn_error *error) {
    return GVN_CUDA(error, cuCtxPushCurrent, state->context);
}

gvn_status gvn_cuda_leave(gvn_status status) {
    gvn_cuda_context ours;
    gvn_cu.cuCtxPopCurrent(&ours);
    return status;
}

static gvn_status load(void *data, gvn_error *error) {
    static const char *const files[] = {"libcuda.so.1", NULL};
#define X(result, name, suffix, parameters) {#name #suffix, &gvn_cu.name},
    static const gvn_symbol symbols[] = {GVN_CUDA_FUNCTIONS(X)};
#undef X
    if (gvn_library_open(files, symbols, GVN_COUNT_OF(symbols), error) != GVN_OK) {
        gvn_error_prefix(error, "no NVIDIA driver: ");
        return GVN_ERROR_DEVICE;
    }
    GVN_TRY(GVN_CUDA(error, cuInit, 0));
    GVN_TRY(GVN_CUDA(error, cuDriverGetVersion, &driver_version));
    if (driver_version < 12000)
        return GVN_FAIL(error, GVN_ERROR_DEVICE, "the driver is for CUDA %d, and 12 is needed",
                        driver_version / 1000);
    GVN_TRY(GVN_CUDA(error, cuDeviceGetCount, &card_count));
    if (card_count == 0)
        return GVN_FAIL(error, GVN_ERROR_DEVICE, "the NVIDIA driver has no device");
    return GVN_OK;
}

gvn_status gvn_cuda_enumerate(int *count, gvn_error *error) {
    static gvn_once once = GVN_ONCE_INIT;
    GVN_TRY(gvn_once_run(&once, load, NULL, error));
    *count = card_count;
    return gvn_check_process(once.process, error);
}

#define ASK(card, attribute, value)                                                                \
    GVN_TRY(GVN_CUDA(error, cuDeviceGetAttribute, value, GVN_CU_DEVICE_ATTRIBUTE_##attribute,      \
                     (card)->device))

gvn_status gvn_cuda_find_card(int index, gvn_cuda_card *card, gvn_error *error) {
    int major, minor;
    GVN_TRY(GVN_CUDA(error, cuDeviceGet, &card->device, index));
    ASK(card, COMPUTE_CAPABILITY_MAJOR, &major);
    ASK(card, COMPUTE_CAPABILITY_MINOR, &minor);
    card->architecture = major * 10 + minor;
    card->driver_version = driver_version;
    return GVN_OK;
}

static gvn_status locate(const gvn_cuda_card *card, gvn_device_info *info, gvn_error *error) {
    int domain, bus, slot;
    ASK(card, PCI_DOMAIN_ID, &domain);
    ASK(card, PCI_BUS_ID, &bus);
    ASK(card, PCI_DEVICE_ID, &slot);
    gvn_set_pci_address(info, (unsigned)domain, (unsigned)bus, (unsigned)slot, 0);
    return GVN_OK;
}

gvn_status gvn_cuda_describe(int index, gvn_capabilities *capabilities, gvn_error *error) {
    gvn_cuda_card card;
    gvn_cuda_compiler compiler;
    GVN_TRY(gvn_cuda_find_card(index, &card, error));
    GVN_TRY(gvn_cuda_find_compiler(&card, &compiler, error));
    gvn_device_info *info = &capabilities->info;
    int integrated, shared_memory;
    ASK(&card, INTEGRATED, &integrated);
    ASK(&card, MAX_SHARED_MEMORY_PER_BLOCK, &shared_memory);
    ASK(&card, MULTIPROCESSOR_COUNT, &info->compute_units);
    GVN_TRY(GVN_CUDA(error, cuDeviceGetName, info->model, sizeof info->model - 1, card.device));
    GVN_TRY(GVN_CUDA(error, cuDeviceTotalMem, &info->memory, card.device));
    GVN_TRY(locate(&card, info, error));
    snprintf(info->name, sizeof info->name, "cuda:%d", index);
    snprintf(info->driver, sizeof info->driver, "CUDA %d.%d, NVRTC %d.%d", driver_version / 1000,
             driver_version % 1000 / 10, compiler.version / 1000, compiler.version % 1000 / 10);
    info->kind = integrated ? GVN_DEVICE_INTEGRATED_GPU : GVN_DEVICE_DISCRETE_GPU;
    info->float64 = true;
    capabilities->available_memory = capabilities->largest_allocation = info->memory;
    capabilities->dialect = GVN_DIALECT_CUDA;
    capabilities->team_width = 32;
    capabilities->largest_group = GVN_LARGEST_GROUP;
    capabilities->local_memory = (size_t)shared_memory;
    return GVN_OK;
}
