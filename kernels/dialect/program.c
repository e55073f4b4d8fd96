#include "kernels/dialect/program.h"

#include "base/error.h"

#include "kernels/dialect/cuda.cl.h"
#include "kernels/dialect/opencl.cl.h"
#include "kernels/dialect/opencl_emulated.cl.h"
#include "kernels/dialect/opencl_ptx.cl.h"
#include "kernels/dialect/opencl_subgroups.cl.h"
#include "kernels/dialect/portable.cl.h"

#include <string.h>

typedef struct target {
    const char *name;
    const char *language;
    const char *teams;
} target;

static const target targets[] = {
    [GVN_DIALECT_CUDA] = {"CUDA", cuda_source, ""},
    [GVN_DIALECT_OPENCL_PTX] = {"PTX", opencl_source, opencl_ptx_source},
    [GVN_DIALECT_OPENCL_SUBGROUPS] = {"SUBGROUPS", opencl_source, opencl_subgroups_source},
    [GVN_DIALECT_OPENCL_EMULATED] = {"EMULATED", opencl_source, opencl_emulated_source},
    [GVN_DIALECT_C] = {"C", "", ""}, /* The simulator brings its own. */
};

/* Each launch puts its text together, and printf would measure the parts a byte at a time. */
static void add(gvn_text *whole, const char *part) {
    gvn_text_add(whole, part, strlen(part));
}

void gvn_dialect_append(gvn_text *whole, const gvn_capabilities *capabilities, int group_size) {
    const target *chosen = &targets[capabilities->dialect];
    gvn_text_append(whole,
                    "#define DIALECT_%s\n"
                    "#define TEAM_WIDTH %d\n"
                    "#define WIDEST_CREW %d\n"
                    "#define GROUP_SIZE %d\n"
                    "#define LOCAL_MEMORY %zu\n",
                    chosen->name, capabilities->team_width, gvn_widest_crew(capabilities),
                    group_size, capabilities->local_memory);
    add(whole, chosen->language);
    add(whole, chosen->teams);
    add(whole, portable_source);
}

gvn_status gvn_kernel_build(gvn_device *device, const gvn_kernel_text *text,
                            const gvn_kernel **kernel, gvn_error *error) {
    const gvn_capabilities *capabilities = &device->capabilities;
    if (text->group_size <= 0 || text->group_size > capabilities->largest_group ||
        text->group_size % capabilities->team_width != 0)
        return GVN_FAIL(error, GVN_ERROR_UNSUPPORTED, "%s cannot run %s in groups of %d lanes",
                        capabilities->info.name, text->name, text->group_size);
    gvn_text whole = {0};
    gvn_dialect_append(&whole, capabilities, text->group_size);
    add(&whole, GVN_END_OF_DIALECT);
    add(&whole, text->generated ? text->generated : "");
    add(&whole, "\n");
    add(&whole, text->source);
    gvn_status status =
        whole.failed ? GVN_OUT_OF_MEMORY(error)
                     : gvn_device_kernel(device, whole.characters, text->name, kernel, error);
    gvn_text_release(&whole);
    return status;
}
