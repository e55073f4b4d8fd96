/* Builds a kernel that is written in the dialect of docs/kernels.md. */
#ifndef GRAVANE_KERNELS_DIALECT_PROGRAM_H
#define GRAVANE_KERNELS_DIALECT_PROGRAM_H

#include "backends/device.h"
#include "base/text.h"

typedef struct gvn_kernel_text {
    const char *source;    /* An embedded kernel file. */
    const char *generated; /* Defines and functions to put before it, or NULL. */
    const char *name;
    int group_size; /* A multiple of the device's team width, up to its largest group. */
} gvn_kernel_text;

/*
 * The most lanes that may share an item in a text without barriers. A CPU may carry out a shuffle
 * as a barrier, so there each lane works alone.
 */
static inline int gvn_widest_crew(const gvn_capabilities *device) {
    const bool alone = device->info.kind == GVN_DEVICE_CPU && device->dialect != GVN_DIALECT_C;
    return alone ? 1 : device->team_width;
}

/* The kernel belongs to the device, which compiles each text only once. */
gvn_status gvn_kernel_build(gvn_device *device, const gvn_kernel_text *text,
                            const gvn_kernel **kernel, gvn_error *error);

/* A whole text is what this appends, the line below, the generated text and the source. */
void gvn_dialect_append(gvn_text *whole, const gvn_capabilities *capabilities, int group_size);
#define GVN_END_OF_DIALECT "#line 1 \"generated\"\n"

#endif
