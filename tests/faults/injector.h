/*
 * Makes things fail, and counts what is held. The C library's functions are replaced for the whole
 * process, and heed only their callers in this program, in zlib and in cJSON.
 */
#ifndef GRAVANE_TESTS_FAULTS_INJECTOR_H
#define GRAVANE_TESTS_FAULTS_INJECTOR_H

#include "tests/faults/trial.h"

typedef enum fault_kind {
    FAULT_HOST_MEMORY,
    FAULT_FILE,
    FAULT_THREAD,
    FAULT_DEVICE_MEMORY,
    FAULT_DRIVER, /* A build, a launch, a copy or a wait. */
    FAULT_CANCEL,
    FAULT_KINDS
} fault_kind;

/* injector.c */

const char *fault_name(fault_kind kind);

/* Whether a failure's status, and its error if there is one, tell a user of such a fault. */
bool fault_is_told(fault_kind kind, gvn_status status, const gvn_error *error);

/* Each chance of a fault of this kind is a turn. They count from 0, at each arming. */
typedef struct fault_plan {
    fault_kind kind;
    int turn;        /* The one that fails; -1 for none. */
    bool persistent; /* So do all later ones. */
    /* If set, it hears of every chance of any kind. */
    void (*observe)(fault_kind kind, int turn);
} fault_plan;

void fault_arm(fault_plan plan);

/* Returns the number of faults since the arming. */
int fault_disarm(void);

bool fault_has_struck(void);

/* A chance: whether it is to fail. */
bool fault_strikes(fault_kind kind);

/* While this is above 0, its thread does the tests' own work and has no chances. */
extern _Thread_local int fault_pauses;

/* While this is set, the C library's own allocations count as its caller's. */
extern _Thread_local bool fault_inside_libc;

/* Whether the code at this address is Gravane's, or of a library that works for it. */
bool fault_heeds(const void *caller);

/* heap.c and system.c */

typedef struct holdings {
    size_t blocks, bytes; /* Host memory, which includes the simulator's device memory. */
    int mappings, descriptors;
} holdings;

holdings holdings_now(void);
/* Fails unless as much is held as before. */
void trial_check_holdings(const trial *self, holdings before);
void heap_count(holdings *held);

/* device.c */

/*
 * The simulator, behind a driver whose every call can fail. A launch that it has seen before, with
 * the same bytes in all its arrays, gets the same bytes again without being run.
 */
extern gvn_backend faulty_backend;

/* Opens a context on it. `options` may be NULL. */
gvn_context *open_faulty_device(const gvn_context_options *options);

/* Notes a fault if the host lets go of memory that a copy, not yet waited for, reads or writes. */
void device_check_release(const void *memory, size_t bytes);

/* Whether there was none since the last call, at which no copy may be under way. */
bool device_copies_were_safe(void);

#endif
