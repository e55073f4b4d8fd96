/* What the files behind device.h share. */
#ifndef GRAVANE_BACKENDS_PRIVATE_H
#define GRAVANE_BACKENDS_PRIVATE_H

#include "backends/device.h"

/* Takes back the operation's scratch, and shrinks the pool to the most that was ever in use. */
void gvn_pool_collect(gvn_device *device);
void gvn_pool_release(gvn_device *device);

/* Between operations: unloads the programs that have gone unused longest, if there are many. */
void gvn_programs_collect(gvn_device *device);
void gvn_programs_release(gvn_device *device);

#endif
