/* What a compiled kernel calls in the simulator. The test program exports these. */
#ifndef GRAVANE_TESTS_SIMULATOR_CALLS_H
#define GRAVANE_TESTS_SIMULATOR_CALLS_H

#include <stddef.h>
#include <stdint.h>

typedef enum simulator_operation {
    SIMULATOR_SHUFFLE,
    SIMULATOR_BALLOT,
    SIMULATOR_TEAM_BARRIER,
    SIMULATOR_GROUP_BARRIER,
    SIMULATOR_RETURN,
} simulator_operation;

/* These are constant during a lane's life, which spares most of the calls. */
__attribute__((const)) int simulator_lane(void);
__attribute__((const)) int64_t simulator_group(void);
__attribute__((const)) int64_t simulator_groups(void);

/* Waits for the other lanes, and returns this one's result. */
uint64_t simulator_collective(simulator_operation operation, uint32_t value, int source,
                              const char *file, int line);

/* Notes a line on the way to the next collective. All lanes must come the same way. */
void simulator_pass(int line);

void simulator_declare_local(void *array, size_t bytes);
void simulator_check_launch(const void *arguments, size_t bytes, int group_size);
void simulator_check_alignment(const void *address);

#endif
