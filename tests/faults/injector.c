#include "tests/faults/injector.h"

#include "base/memory.h"

#include <link.h>
#include <stdatomic.h>
#include <string.h>

_Thread_local int fault_pauses;
_Thread_local bool fault_inside_libc;

static fault_plan present;
static atomic_bool armed;
static atomic_int turns[FAULT_KINDS], faults;

void fault_arm(fault_plan plan) {
    present = plan;
    for (int kind = 0; kind < FAULT_KINDS; kind++)
        turns[kind] = 0;
    faults = 0;
    armed = true;
}

int fault_disarm(void) {
    return atomic_exchange(&armed, false) ? faults : 0;
}

bool fault_has_struck(void) {
    return faults > 0;
}

bool fault_strikes(fault_kind kind) {
    if (!armed || fault_pauses > 0)
        return false;
    const int turn = turns[kind]++;
    if (present.observe) {
        fault_pauses++;
        present.observe(kind, turn);
        fault_pauses--;
    }
    const bool strikes = kind == present.kind && present.turn >= 0 &&
                         (present.persistent ? turn >= present.turn : turn == present.turn);
    faults += strikes;
    return strikes;
}

static struct { uintptr_t start, bytes; } heeded[8];
static size_t heeded_count;

static int note_code(struct dl_phdr_info *object, size_t size, void *data) {
    const char *name = object->dlpi_name;
    if (*name && !strstr(name, "/libz.") && !strstr(name, "/libcjson."))
        return 0;
    for (int i = 0; i < object->dlpi_phnum && heeded_count < GVN_COUNT_OF(heeded); i++)
        if (object->dlpi_phdr[i].p_type == PT_LOAD && (object->dlpi_phdr[i].p_flags & PF_X)) {
            heeded[heeded_count].start = object->dlpi_addr + object->dlpi_phdr[i].p_vaddr;
            heeded[heeded_count++].bytes = object->dlpi_phdr[i].p_memsz;
        }
    return 0;
}

__attribute__((constructor)) static void find_code(void) {
    dl_iterate_phdr(note_code, NULL);
}

bool fault_heeds(const void *caller) {
    for (size_t i = 0; i < heeded_count; i++)
        if ((uintptr_t)caller - heeded[i].start < heeded[i].bytes)
            return true;
    return heeded_count > 0 && fault_inside_libc;
}
