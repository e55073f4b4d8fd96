/* Runs a work-group as coroutines: a team's lanes in turn, each up to its next collective. */

/* A fortified longjmp refuses to change stacks. */
#undef _FORTIFY_SOURCE

#include "tests/simulator/private.h"

#include "base/error.h"
#include "base/memory.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

/* ucontext only starts a lane: swapcontext makes a system call at every switch. */
#if defined(__clang__) && !defined(__x86_64__)
typedef jmp_buf resume_point;
#define SAVE(point) _setjmp(point)
#define RESUME(point) _longjmp(point, 1)
#else
typedef void *resume_point[5];
#define SAVE(point) __builtin_setjmp(point)
#define RESUME(point) __builtin_longjmp(point, 1)
#endif

/* Callers must assume nothing, least of all which registers survive the call. */
#if __has_attribute(noipa)
#define OPAQUE __attribute__((noipa))
#else
#define OPAQUE __attribute__((noinline))
#endif

enum {
    STACK_BYTES = 65536 + 320, /* The odd part spreads the stacks over the cache's sets. */
    MOST_ARRAYS = 64,
    PARAMETERS = 2 * GVN_MAX_ADDRESSES + 1,
};

/* Where a lane waits. */
typedef struct stop {
    simulator_operation operation;
    const char *file;
    int line;
    uint32_t way; /* A hash of the lines that it passed since the last stop. */
} stop;

typedef struct lane {
    resume_point point;
    bool started;
    stop stop;
    uint32_t way;
    uint32_t value;
    int source;
    uint64_t result;
} lane;

static struct run {
    const gvn_capabilities *capabilities;
    const gvn_launch *launch;
    void *kernel;
    uintptr_t parameters[PARAMETERS];
    char *stacks;
    lane *lanes;
    int lane;
    int64_t group;
    resume_point scheduler;
    uint32_t random;
    void *arrays[MOST_ARRAYS];
    int array_count;
    size_t local_bytes;
    char fault[512];
} run;

void simulator_fault(const char *format, ...) {
    if (run.fault[0])
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(run.fault, sizeof run.fault, format, arguments);
    va_end(arguments);
}

OPAQUE static void resume(resume_point point) {
    RESUME(point);
}

OPAQUE static void switch_stacks(resume_point from, resume_point to) {
    if (SAVE(from) == 0)
        resume(to);
}

/* What kernels call */

int simulator_lane(void) {
    return run.lane;
}

int64_t simulator_group(void) {
    return run.group;
}

int64_t simulator_groups(void) {
    return run.launch->groups;
}

void simulator_pass(int line) {
    lane *self = &run.lanes[run.lane];
    self->way = self->way * 65599 + (uint32_t)line;
}

uint64_t simulator_collective(simulator_operation operation, uint32_t value, int source,
                              const char *file, int line) {
    lane *self = &run.lanes[run.lane];
    self->stop = (stop){operation, file, line, self->way};
    self->way = 0;
    self->value = value;
    self->source = source;
    switch_stacks(self->point, run.scheduler);
    return self->result;
}

static void stop_at_return(void) {
    simulator_collective(SIMULATOR_RETURN, 0, 0, "the kernel's end", 0);
}

/* All bits set is NaN as a float, and -1 as an index. */
void simulator_declare_local(void *array, size_t bytes) {
    for (int i = 0; i < run.array_count; i++)
        if (run.arrays[i] == array)
            return;
    memset(array, 0xff, bytes);
    run.local_bytes += (size_t)gvn_round_up((int64_t)bytes, 16);
    if (run.local_bytes > run.capabilities->local_memory || run.array_count == MOST_ARRAYS)
        simulator_fault("it declares too much local memory: %zu bytes", run.local_bytes);
    else
        run.arrays[run.array_count++] = array;
}

void simulator_check_launch(const void *arguments, size_t bytes, int group_size) {
    if (arguments != run.launch->arguments)
        simulator_fault("it does not take %d addresses", run.launch->address_count);
    else if (bytes != run.launch->argument_bytes)
        simulator_fault("it takes %zu bytes of arguments, not %zu", bytes,
                        run.launch->argument_bytes);
    else if (group_size != run.launch->group_size)
        simulator_fault("it was built for groups of %d", group_size);
    if (run.fault[0])
        stop_at_return();
}

void simulator_check_alignment(const void *address) {
    if ((uintptr_t)address % 16 != 0)
        simulator_fault("lane %d makes a misaligned 16-byte access", run.lane);
}

/* The scheduler */

/* The caller removes its own arguments on every ABI, so those beyond a kernel's do no harm. */
#define EIGHT(item, at)                                                                            \
    item(at), item((at) + 1), item((at) + 2), item((at) + 3), item((at) + 4), item((at) + 5),      \
        item((at) + 6), item((at) + 7)
#define EVERY(item)                                                                                \
    EIGHT(item, 0), EIGHT(item, 8), EIGHT(item, 16), EIGHT(item, 24), EIGHT(item, 32),             \
        EIGHT(item, 40), EIGHT(item, 48), EIGHT(item, 56), item(64)
#define WORD(index) uintptr_t
#define PARAMETER(index) run.parameters[index]
_Static_assert(PARAMETERS == 65, "EVERY must list each parameter");

static void live(void) {
    for (;;) {
        ((void (*)(EVERY(WORD)))run.kernel)(EVERY(PARAMETER));
        stop_at_return();
    }
}

OPAQUE static void start_lane(char *stack) {
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    makecontext(&context, live, 0);
    if (SAVE(run.scheduler) == 0)
        setcontext(&context);
}

static void run_lane(int index, int team) {
    lane *next = &run.lanes[index];
    char *stack = run.stacks + (size_t)index * STACK_BYTES;
    run.lane = index;
    races_enter_lane(index, team, stack, STACK_BYTES);
    if (next->started) {
        switch_stacks(run.scheduler, next->point);
    } else {
        next->started = true;
        start_lane(stack);
    }
}

static int next_random(void) {
    run.random = run.random * 1664525 + 1013904223;
    return (int)(run.random >> 16);
}

static void require_same_stop(int first, int second) {
    const stop *a = &run.lanes[first].stop, *b = &run.lanes[second].stop;
    if (a->operation != b->operation || a->line != b->line || a->way != b->way ||
        (a->file != b->file && strcmp(a->file, b->file) != 0))
        simulator_fault("lanes diverge: %d came to %s:%d, and %d another way to %s:%d", first,
                        a->file, a->line, second, b->file, b->line);
}

static void exchange(lane *team, int width) {
    uint64_t votes = 0;
    for (int i = 0; i < width; i++) {
        votes |= (uint64_t)team[i].value << i;
        if (team[i].source < 0 || team[i].source >= width)
            simulator_fault("%s:%d shuffles from lane %d", team->stop.file, team->stop.line,
                            team[i].source);
    }
    for (int i = 0; i < width && !run.fault[0]; i++)
        team[i].result =
            team->stop.operation == SIMULATOR_BALLOT ? votes : team[team[i].source].value;
}

/* Takes a team to its next stop, in a new order of lanes. False if it must wait for the group. */
static bool step_team(int team) {
    int width = run.capabilities->team_width, first = team * width;
    int start = next_random(), stride = next_random() | 1;
    for (int i = 0; i < width; i++)
        run_lane(first + ((start + i * stride) & (width - 1)), team);
    for (int i = 1; i < width; i++)
        require_same_stop(first, first + i);
    simulator_operation operation = run.lanes[first].stop.operation;
    if (operation == SIMULATOR_GROUP_BARRIER || operation == SIMULATOR_RETURN)
        return false;
    if (operation == SIMULATOR_TEAM_BARRIER)
        races_order_team(team);
    else
        exchange(&run.lanes[first], width);
    return true;
}

/* Takes all teams to a group barrier or to the end, interleaving them at random. */
static void step_group(void) {
    int width = run.capabilities->team_width, teams = run.launch->group_size / width;
    int running[SIMULATOR_MOST_TEAMS] = {0};
    for (int team = 0; team < teams; team++)
        running[team] = team;
    for (int count = teams; count > 0 && !run.fault[0];) {
        int chosen = next_random() % count;
        if (!step_team(running[chosen]))
            running[chosen] = running[--count];
    }
    for (int team = 1; team < teams && !run.fault[0]; team++)
        require_same_stop(0, team * width);
}

static void run_group(int64_t group) {
    run.group = group;
    run.array_count = 0;
    run.local_bytes = 0;
    do {
        races_order_group();
        step_group();
    } while (!run.fault[0] && run.lanes[0].stop.operation != SIMULATOR_RETURN);
}

gvn_status simulator_run(const gvn_capabilities *capabilities, void *kernel,
                         const gvn_launch *launch, gvn_error *error) {
    run = (struct run){.capabilities = capabilities, .launch = launch, .kernel = kernel};
    for (int i = 0; i < launch->address_count; i++) {
        gvn_address address = launch->addresses[i];
        run.parameters[2 * i + 1] =
            address.memory ? (uintptr_t)address.memory->handle + address.offset : 0;
    }
    run.parameters[2 * launch->address_count] = (uintptr_t)launch->arguments;
    run.stacks = malloc((size_t)launch->group_size * STACK_BYTES);
    run.lanes = calloc((size_t)launch->group_size, sizeof *run.lanes);
    if (!run.stacks || !run.lanes)
        simulator_fault("there is no memory for its lanes");
    /* Backwards, since a GPU promises no order. */
    for (int64_t group = launch->groups - 1; group >= 0 && run.lanes && !run.fault[0]; group--)
        run_group(group);
    free(run.lanes);
    free(run.stacks);
    if (run.fault[0])
        return GVN_FAIL(error, GVN_ERROR_DEVICE, "in group %d, %s", (int)run.group, run.fault);
    return GVN_OK;
}
