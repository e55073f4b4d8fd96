#include "tests/faults/injector.h"

#include "base/memory.h"

#include <link.h>
#include <stdatomic.h>
#include <string.h>

_Thread_local int fault_pauses;
_Thread_local bool fault_inside_libc;

/* The statuses and words that tell a user of each kind of fault. */
static const struct {
    const char *name;
    gvn_status status, other_status;
    const char *words;
} kinds[FAULT_KINDS] = {
    [FAULT_HOST_MEMORY] = {"host allocation", GVN_ERROR_MEMORY, GVN_ERROR_FILE, "memory"},
    [FAULT_FILE] = {"file operation", GVN_ERROR_FILE, .words = "Input/output error"},
    [FAULT_THREAD] = {"thread", GVN_ERROR_MEMORY, .words = "thread"},
    [FAULT_DEVICE_MEMORY] = {"device allocation", GVN_ERROR_MEMORY, .words = "injected"},
    [FAULT_DRIVER] = {"driver call", GVN_ERROR_DEVICE, .words = "injected"},
    [FAULT_CANCEL] = {"progress call", GVN_ERROR_CANCELLED, .words = "cancelled"},
};

const char *fault_name(fault_kind kind) {
    return kinds[kind].name;
}

bool fault_is_told(fault_kind kind, gvn_status status, const gvn_error *error) {
    return (status == kinds[kind].status || status == kinds[kind].other_status) &&
           (!error || (error->status == status && strstr(error->message, kinds[kind].words)));
}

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
