/* Option structs start with their size and grow at the end, so callers' may be shorter than ours.
 */
#ifndef GRAVANE_BASE_OPTIONS_H
#define GRAVANE_BASE_OPTIONS_H

#include <gravane/core.h>

/* Lays the caller's options, which may be NULL, over `ours`, which hold the defaults. */
gvn_status gvn_options_read(void *ours, const void *theirs, gvn_error *error);

/* Copies as much of `ours` as the caller's struct of `size` bytes holds. */
void gvn_options_write(void *theirs, size_t size, const void *ours);

#endif
