/* What the simulator's files share. One launch runs at a time, under the back end's lock. */
#ifndef GRAVANE_TESTS_SIMULATOR_PRIVATE_H
#define GRAVANE_TESTS_SIMULATOR_PRIVATE_H

#include "base/text.h"
#include "tests/simulator/calls.h"
#include "tests/simulator/simulator.h"

#define SIMULATOR_MOST_LANES 1024
#define SIMULATOR_MOST_TEAMS (SIMULATOR_MOST_LANES / 8)

/* lanes.c */

gvn_status simulator_run(const gvn_capabilities *capabilities, void *kernel,
                         const gvn_launch *launch, gvn_error *error);

/* Ends the launch once the running team stops. The first message is kept. */
__attribute__((format(printf, 1, 2))) void simulator_fault(const char *format, ...);

/* races.c */

/* Says whose accesses follow. Those to its own stack are left out. */
void races_enter_lane(int lane, int team, const void *stack, size_t stack_bytes);
void races_order_team(int team);
void races_order_group(void);

/* compiler.c */

/* A text in the cache folder, under a name that follows from its content. */
typedef struct simulator_file {
    char path[1024];
} simulator_file;

gvn_status simulator_store(const gvn_text *text, const char *suffix, simulator_file *file,
                           gvn_error *error);

/*
 * Runs `command`, which ends with NULL, with `input` and then "-o" and the output, unless that
 * output exists.
 */
gvn_status simulator_make(const char *const *command, const simulator_file *input,
                          const char *suffix, simulator_file *output, gvn_error *error);

/* What the command that made `output` printed. */
void simulator_read_log(const simulator_file *output, char *text, size_t size);

gvn_status simulator_compile(const char *source, simulator_file *library, gvn_error *error);

/* cross.c */

/* Compiles a text for the real GPUs that have this team width. */
gvn_status simulator_cross_compile(const gvn_capabilities *capabilities, const char *source,
                                   gvn_error *error);

#endif
