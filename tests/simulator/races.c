/*
 * Finds accesses by two lanes of a group to one word, at least one of them a write, with no barrier
 * between. Coroutines hide such faults, since all lanes meet at each collective and a GPU's memory
 * accesses do not. Kernels are compiled with -fsanitize=thread, and this file is the run-time.
 */
#include "tests/simulator/private.h"

#include "tests/simulator/settings.h"

#include <dlfcn.h>
#include <string.h>

bool simulator_checks_races(void) {
    return SIMULATOR_RACES;
}

/* Time is the number of barriers so far. */
typedef struct visit {
    uint64_t time;
    int lane, team;
} visit;

static visit now;
static uint64_t group_barrier_time, team_barrier_times[SIMULATOR_MOST_TEAMS];
static uintptr_t stack_start, stack_size;

void races_enter_lane(int lane, int team, const void *stack, size_t stack_bytes) {
    now.lane = lane;
    now.team = team;
    stack_start = (uintptr_t)stack;
    stack_size = stack_bytes;
}

void races_order_team(int team) {
    team_barrier_times[team] = ++now.time;
}

void races_order_group(void) {
    group_barrier_time = ++now.time;
}

#if SIMULATOR_RACES

/* Addresses that collide evict each other: that can miss a race, but never invents one. */
static struct history {
    uintptr_t address;
    visit write, read, other_read;
} histories[1 << 16];

static bool is_unordered(const visit *earlier) {
    return earlier->time >= group_barrier_time && earlier->lane != now.lane &&
           (earlier->team != now.team || earlier->time >= team_barrier_times[now.team]);
}

static void report(const visit *earlier, const char *did, const char *does, const void *code) {
    Dl_info library = {0};
    dladdr(code, &library);
    simulator_fault("race: lane %d %s what lane %d %s, with no barrier between; "
                    "`addr2line -i -e %s %#tx` gives the line",
                    now.lane, does, earlier->lane, did, library.dli_fname,
                    (const char *)code - (const char *)library.dli_fbase - 1);
}

static void check(const visit *earlier, const char *did, const char *does, const void *code) {
    if (is_unordered(earlier))
        report(earlier, did, does, code);
}

static void visit_word(uintptr_t address, bool writes, const void *code) {
    struct history *history = &histories[(address / 4 + address % 4 * 16411) % (1 << 16)];
    if (history->address != address)
        *history = (struct history){.address = address};
    check(&history->write, "wrote", writes ? "writes" : "reads", code);
    if (writes) {
        check(&history->read, "read", "writes", code);
        check(&history->other_read, "read", "writes", code);
        history->write = now;
    } else {
        if (is_unordered(&history->read) &&
            (history->read.team != now.team || !is_unordered(&history->other_read)))
            history->other_read = history->read;
        history->read = now;
    }
}

static void visit_bytes(const void *address, size_t bytes, bool writes, const void *code) {
    if ((uintptr_t)address - stack_start < stack_size)
        return;
    for (size_t i = 0; i < bytes; i += 4)
        visit_word((uintptr_t)address + i, writes, code);
}

#define HOOK(name, parameters, ...)                                                                \
    void __tsan_##name parameters;                                                                 \
    void __tsan_##name parameters {                                                                \
        __VA_ARGS__;                                                                               \
    }
#define ACCESS_HOOK(name, bytes, writes)                                                           \
    HOOK(name, (void *address), visit_bytes(address, bytes, writes, __builtin_return_address(0)))
#define ACCESS_HOOKS(bytes)                                                                        \
    ACCESS_HOOK(read##bytes, bytes, false)                                                         \
    ACCESS_HOOK(write##bytes, bytes, true)                                                         \
    ACCESS_HOOK(unaligned_read##bytes, bytes, false)                                               \
    ACCESS_HOOK(unaligned_write##bytes, bytes, true)

ACCESS_HOOKS(1)
ACCESS_HOOKS(2)
ACCESS_HOOKS(4)
ACCESS_HOOKS(8)
ACCESS_HOOKS(16)
HOOK(read_range, (void *address, size_t bytes),
     visit_bytes(address, bytes, false, __builtin_return_address(0)))
HOOK(write_range, (void *address, size_t bytes),
     visit_bytes(address, bytes, true, __builtin_return_address(0)))
HOOK(init, (void), )
HOOK(func_entry, (void *caller), )
HOOK(func_exit, (void), )

/* Clang 16 and later send copies of structs here. */
HOOK(memset, (void *target, int value, size_t bytes),
     visit_bytes(target, bytes, true, __builtin_return_address(0)), memset(target, value, bytes))
#define COPY_HOOK(name)                                                                            \
    HOOK(name, (void *target, const void *source, size_t bytes),                                   \
         visit_bytes(source, bytes, false, __builtin_return_address(0)),                           \
         visit_bytes(target, bytes, true, __builtin_return_address(0)),                            \
         memmove(target, source, bytes))
COPY_HOOK(memcpy)
COPY_HOOK(memmove)

#endif
