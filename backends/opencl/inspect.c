/* What an OpenCL device can do, and how each vendor's teams and compiler are best used. */
#include "backends/opencl/opencl.h"

#include "base/memory.h"

/* hwloc's inline functions call the loader, which is not linked. */
#define clGetDeviceInfo gvn_cl.clGetDeviceInfo
#include <hwloc/opencl.h>
#undef clGetDeviceInfo

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    EMULATED_TEAM_WIDTH = 32,
    /* Questions of extensions, which Apple's headers lack. */
    PCI_BUS_INFO_KHR = 0x410F,
    SUB_GROUP_SIZES_INTEL = 0x4108,
    WAVEFRONT_WIDTH_AMD = 0x4043,
};

typedef struct name {
    char text[128];
} name;

/* An answer that the device does not have leaves `value` as it is. */
#define ASK(device, question, value)                                                               \
    gvn_cl.clGetDeviceInfo((device)->id, question, sizeof(value), &(value), NULL)

static name device_name(const gvn_opencl_device *device, cl_device_info question) {
    char whole[1024] = "";
    ASK(device, question, whole);
    name answer;
    snprintf(answer.text, sizeof answer.text, "%.127s", whole);
    return answer;
}

static name platform_name(const gvn_opencl_device *device, cl_platform_info question) {
    char whole[1024] = "";
    gvn_cl.clGetPlatformInfo(device->platform, question, sizeof whole, whole, NULL);
    name answer;
    snprintf(answer.text, sizeof answer.text, "%.127s", whole);
    return answer;
}

static bool has_extension(const gvn_opencl_device *device, const char *extension) {
    char list[16384] = "";
    ASK(device, CL_DEVICE_EXTENSIONS, list);
    size_t length = strlen(extension);
    for (const char *at = list; (at = strstr(at, extension)); at += length)
        if (at[length] == ' ' || at[length] == '\0')
            return true;
    return false;
}

/* 12 for a text whose first number is 1.2. */
static int version_in(name version) {
    char *end;
    long major = strtol(version.text + strcspn(version.text, "0123456789"), &end, 10);
    return (int)(major * 10 + (*end == '.' ? strtol(end + 1, NULL, 10) : 0));
}

static bool is_usable(const gvn_opencl_device *device) {
    cl_bool available = CL_FALSE, compiler = CL_FALSE, little_endian = CL_FALSE;
    cl_ulong local = 0;
    ASK(device, CL_DEVICE_LOCAL_MEM_SIZE, local);
    ASK(device, CL_DEVICE_AVAILABLE, available);
    ASK(device, CL_DEVICE_COMPILER_AVAILABLE, compiler);
    ASK(device, CL_DEVICE_ENDIAN_LITTLE, little_endian);
    /* An embedded profile promises neither 64-bit integers nor 32 KiB of local memory. */
    const bool full = strcmp(device_name(device, CL_DEVICE_PROFILE).text, "FULL_PROFILE") == 0;
    return available && compiler && little_endian &&
           (full || (has_extension(device, "cles_khr_int64") && local >= 32 << 10)) &&
           version_in(device_name(device, CL_DEVICE_OPENCL_C_VERSION)) >= 12;
}

static gvn_device_kind kind_of(const gvn_opencl_device *device) {
    cl_device_type type = 0;
    cl_bool shares_memory = CL_FALSE;
    ASK(device, CL_DEVICE_TYPE, type);
    ASK(device, CL_DEVICE_HOST_UNIFIED_MEMORY, shares_memory);
    /* Simulators claim every type, and FPGA emulators call themselves accelerators. */
    if ((type & CL_DEVICE_TYPE_CPU) || !(type & CL_DEVICE_TYPE_GPU))
        return GVN_DEVICE_CPU;
    return shares_memory ? GVN_DEVICE_INTEGRATED_GPU : GVN_DEVICE_DISCRETE_GPU;
}

static void locate(const gvn_opencl_device *device, gvn_device_info *info) {
    cl_uint at[4];
    bool found =
        has_extension(device, "cl_khr_pci_bus_info")
            ? ASK(device, PCI_BUS_INFO_KHR, at) == CL_SUCCESS
            : hwloc_opencl_get_device_pci_busid(device->id, at, at + 1, at + 2, at + 3) == 0;
    if (found)
        gvn_set_pci_address(info, at[0], at[1], at[2], at[3]);
}

static void describe(gvn_opencl_device *device, int index) {
    cl_uint units = 1;
    cl_ulong memory = 0, largest = 0, local = 0;
    ASK(device, CL_DEVICE_MAX_COMPUTE_UNITS, units);
    ASK(device, CL_DEVICE_GLOBAL_MEM_SIZE, memory);
    ASK(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, largest);
    ASK(device, CL_DEVICE_LOCAL_MEM_SIZE, local);
    gvn_capabilities *capabilities = &device->capabilities;
    gvn_device_info *info = &capabilities->info;
    snprintf(info->name, sizeof info->name, "opencl:%d", index);
    snprintf(info->model, sizeof info->model, "%s", device_name(device, CL_DEVICE_NAME).text);
    snprintf(info->driver, sizeof info->driver, "%.63s %.63s",
             platform_name(device, CL_PLATFORM_NAME).text,
             device_name(device, CL_DRIVER_VERSION).text);
    info->kind = kind_of(device);
    if (info->kind != GVN_DEVICE_CPU)
        locate(device, info);
    info->compute_units = (int)units;
    info->memory = (size_t)GVN_MIN(memory, SIZE_MAX);
    info->float64 = has_extension(device, "cl_khr_fp64");
    /* OpenCL cannot say what is free, and memory that the host shares also holds the inputs. */
    capabilities->available_memory =
        info->kind == GVN_DEVICE_DISCRETE_GPU ? info->memory / 4 * 3 : info->memory / 2;
    capabilities->largest_allocation = (size_t)GVN_MIN(largest, SIZE_MAX);
    capabilities->local_memory = (size_t)local;
    /* No question gives this. AMD's driver refuses 2^32, whatever the size of its addresses. */
    device->most_lanes = INT32_MAX;
}

/* The width of the device's subgroups, if kernels can rely on one; else 0. */
static int subgroup_width(const gvn_opencl_device *device) {
    if (has_extension(device, "cl_intel_subgroups") &&
        has_extension(device, "cl_intel_required_subgroup_size")) {
        size_t widths[16] = {0};
        ASK(device, SUB_GROUP_SIZES_INTEL, widths);
        /* Every Intel GPU has this width, and at 32 its kernels get half the registers. */
        for (size_t i = 0; i < GVN_COUNT_OF(widths); i++)
            if (widths[i] == 16)
                return 16;
    }
    cl_uint wavefront = 0;
    if (has_extension(device, "cl_amd_device_attribute_query") &&
        has_extension(device, "cl_khr_subgroups"))
        ASK(device, WAVEFRONT_WIDTH_AMD, wavefront);
    return wavefront == 32 || wavefront == 64 ? (int)wavefront : 0;
}

static bool platform_is(const gvn_opencl_device *device, const char *platform) {
    return strstr(platform_name(device, CL_PLATFORM_NAME).text, platform) != NULL;
}

static bool is_pocl(const gvn_opencl_device *device) {
    return platform_is(device, "Portable Computing Language");
}

static void choose_teams(gvn_opencl_device *device) {
    gvn_capabilities *capabilities = &device->capabilities;
    size_t most = 0;
    ASK(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, most);
    int subgroup = is_pocl(device) ? 0 : subgroup_width(device);
    capabilities->largest_group = GVN_LARGEST_GROUP;
    if (most >= GVN_LARGEST_GROUP && platform_is(device, "NVIDIA CUDA")) {
        capabilities->dialect = GVN_DIALECT_OPENCL_PTX;
        capabilities->team_width = 32;
    } else if (most >= GVN_LARGEST_GROUP && subgroup > 0) {
        capabilities->dialect = GVN_DIALECT_OPENCL_SUBGROUPS;
        capabilities->team_width = subgroup;
    } else {
        capabilities->dialect = GVN_DIALECT_OPENCL_EMULATED;
        capabilities->team_width = most >= EMULATED_TEAM_WIDTH ? EMULATED_TEAM_WIDTH : 8;
        capabilities->largest_group = capabilities->team_width;
    }
}

/*
 * By default PoCL miscompiles legal kernels with barriers. From version 7 another work-group method
 * mends that, and before it only turning the optimiser off does. True if the method is in force.
 */
static bool choose_pocl_method(const gvn_opencl_device *device) {
    if (version_in(device_name(device, CL_DRIVER_VERSION)) < 70)
        return false;
    setenv("POCL_WORK_GROUP_METHOD", "cbs", false);
    const char *method = getenv("POCL_WORK_GROUP_METHOD");
    return method && strcmp(method, "cbs") == 0;
}

static bool can_optimise_barriers(const gvn_opencl_device *device) {
    if (is_pocl(device))
        return choose_pocl_method(device);
    /* Intel's optimiser for CPUs mixes up values that live across a barrier, even without
     * subgroups. */
    return !platform_is(device, "Intel") || device->capabilities.info.kind != GVN_DEVICE_CPU;
}

/* Without -w, some compilers print their count of warnings. */
static void write_options(char options[static 64], bool version_2, bool unoptimised) {
    snprintf(options, 64, "-w -cl-std=CL%s%s", version_2 ? "2.0" : "1.2",
             unoptimised ? " -cl-opt-disable" : "");
}

static void choose_compiler(gvn_opencl_device *device) {
    /* The functions of cl_khr_subgroups are declared only from OpenCL C 2.0 on. */
    bool khronos_subgroups = device->capabilities.dialect == GVN_DIALECT_OPENCL_SUBGROUPS &&
                             !has_extension(device, "cl_intel_subgroups");
    /* Oclgrind's checks report false faults in optimised code. */
    const bool never = platform_is(device, "Oclgrind");
    device->capabilities.unoptimised = never || !can_optimise_barriers(device);
    write_options(device->build_options, khronos_subgroups, device->capabilities.unoptimised);
    write_options(device->barrier_free_options, khronos_subgroups, never);
    /* PoCL has a cache of its own, and to give a binary it compiles every kernel a second time. */
    device->skips_cache = is_pocl(device);
    const gvn_device_info *info = &device->capabilities.info;
    snprintf(device->compiler, sizeof device->compiler, "%s\n%s\n%s\n%s\n%s", info->model,
             info->driver, platform_name(device, CL_PLATFORM_VERSION).text,
             device_name(device, CL_DEVICE_VERSION).text, device->build_options);
}

bool gvn_opencl_inspect(gvn_opencl_device *device, int index) {
    if (!is_usable(device))
        return false;
    describe(device, index);
    choose_teams(device);
    choose_compiler(device);
    return true;
}
