#include "tests/faults/sweep.h"

#include "base/text.h"
#include "src/context/private.h"
#include "tests/faults/injector.h"
#include "tests/faults/trial.h"

#include <errno.h>
#include <execinfo.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_CALLS = 32,
    LEAST_LIMIT = 256,
    PLACES = 1 << 13,
};

typedef struct setting {
    const char *name;
    bool kernels, buffers, squeezed, list;
} setting;

static const setting settings[] = {
    {"on the CPU", .kernels = false},
    {"on the CPU with little memory", .squeezed = true},
    {"on a device", .kernels = true},
    {"with arrays on a device", true, .buffers = true},
    {"on a device with little memory", true, .squeezed = true},
    {"on a list", true, .list = true},
};

typedef struct fault {
    int call;
    fault_plan plan;
} fault;

static struct {
    bool every_turn;
    const char *includes;
    gvn_text functions; /* That were called, each with a space on both sides. */
    void *seen[FAULT_KINDS][PLACES];
    int struck[FAULT_KINDS];

    /* For a scenario in a setting. */
    const setting *setting;
    trial *trial;
    size_t limits[MOST_CALLS];
    bool limits_grew;
    fault *faults;
    size_t fault_count, fault_capacity;

    /* For a trial. */
    fault fault;
    int attempt;
    bool tolerated;
    bool must_stop; /* It was cancelled with work left to do. */
} sweep;

/* Finding the faults */

/* Whether the stack has a return address that no chance of this kind has had. */
static bool is_a_new_place(fault_kind kind) {
    void *stack[64], **seen = sweep.seen[kind];
    bool fresh = false;
    for (int frame = backtrace(stack, GVN_COUNT_OF(stack)) - 1; frame >= 0; frame--) {
        size_t slot = (uintptr_t)stack[frame] % PLACES;
        while (seen[slot] && seen[slot] != stack[frame])
            slot = (slot + 1) % PLACES;
        fresh |= !seen[slot];
        seen[slot] = stack[frame];
    }
    return fresh;
}

static void list_fault(fault_kind kind, int turn) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if ((sweep.every_turn && !sweep.setting->squeezed) || is_a_new_place(kind)) {
        if (!gvn_reserve(&sweep.faults, &sweep.fault_capacity, sweep.fault_count + 1,
                         sizeof(fault)))
            abort();
        sweep.faults[sweep.fault_count++] = (fault){sweep.trial->call, {kind, .turn = turn}};
    }
    pthread_mutex_unlock(&lock);
}

/* Around each call */

static bool go_on(void *data, const char *task, double done) {
    assert_true(done >= 0 && done <= 1);
    const bool cancels = fault_strikes(FAULT_CANCEL);
    sweep.must_stop |= cancels && done < 1;
    return !cancels;
}

static void limit_memory(trial *self) {
    assert_in_range(self->call, 0, MOST_CALLS - 1);
    if (sweep.setting->squeezed)
        trial_limit_memory(self, sweep.limits[self->call]);
}

static void check_copies(const trial *self) {
    if (!device_copies_were_safe())
        TRIAL_FAIL(self, "%s did not wait for a copy", self->function);
}

/* The first runs find the least memory that will do for each call, to a factor of two. */
static bool grow_limit(trial *self, gvn_status status) {
    check_copies(self);
    if (status != GVN_ERROR_MEMORY || !sweep.setting->squeezed)
        return true;
    sweep.limits[self->call] *= 2;
    sweep.limits_grew = true;
    limit_memory(self);
    return sweep.limits[self->call] > 1 << 30;
}

static void begin_listing(trial *self) {
    char word[80];
    snprintf(word, sizeof word, " %s ", self->function);
    fault_pauses++;
    if (!sweep.functions.characters || !strstr(sweep.functions.characters, word))
        gvn_text_append(&sweep.functions, "%s", word);
    fault_pauses--;
    limit_memory(self);
    fault_arm((fault_plan){.turn = -1, .observe = list_fault});
}

static bool end_listing(trial *self, gvn_status status) {
    fault_disarm();
    return true;
}

static void begin_faulty_call(trial *self) {
    limit_memory(self);
    sweep.attempt = 0;
    if (self->call == sweep.fault.call)
        fault_arm(sweep.fault.plan);
}

static void check_failure(const trial *self, gvn_status status) {
    const fault_kind kind = sweep.fault.plan.kind;
    const gvn_error *error = self->error;
    /* Another way, that is tried when memory runs out, may meet the limit. */
    const bool limited = sweep.setting->squeezed && error && error->status == status &&
                         strstr(error->message, "the limit is");
    if (!fault_is_told(kind, status, limited ? NULL : error))
        TRIAL_FAIL(self, "%s gave status %d and \"%s\"", self->function, status,
                   error ? error->message : "");
    trial_check_folder(self);
}

/* A call that fails is made with no gvn_error and all failing from that turn, and then in peace. */
static bool end_faulty_call(trial *self, gvn_status status) {
    const bool struck = fault_disarm() > 0;
    fault_plan plan = sweep.fault.plan;
    check_copies(self);
    sweep.struck[plan.kind] += struck && sweep.attempt == 0;
    if (sweep.must_stop && status == GVN_OK)
        TRIAL_FAIL(self, "%s was not cancelled", self->function);
    sweep.must_stop = false;
    if (!struck || status == GVN_OK) {
        sweep.tolerated |= struck && sweep.attempt == 0;
        return true;
    }
    check_failure(self, status);
    plan.persistent = true;
    self->failure = (gvn_error){0};
    self->error = sweep.attempt++ == 0 ? NULL : &self->failure;
    if (!self->error)
        fault_arm(plan);
    return false;
}

/* Trials */

static void open_context(trial *self) {
    const setting *chosen = sweep.setting;
    gvn_error error;
    self->options.threads = 1;
    self->options.progress = go_on;
    self->options.memory_limit = 0;
    self->context =
        chosen->kernels ? open_faulty_device(&self->options) : test_open("cpu", &self->options);
    if (chosen->list)
        ASSERT_OK(gvn_context_extend(self->context, &gvn_cpu_backend, 0, &error));
    self->buffer = NULL;
    if (chosen->buffers) {
        memset(self->room, 0, self->room_bytes);
        ASSERT_OK(
            gvn_buffer_wrap(self->context, self->room, self->room_bytes, &self->buffer, &error));
    }
}

static void run_on_a_new_context(trial *self, const scenario *chosen) {
    sweep.trial = self;
    open_context(self);
    trial_run(self, chosen);
    gvn_buffer_release(self->buffer);
    for (size_t i = 0; i < self->context->device_count; i++)
        if (self->context->devices[i]->used_memory > 0)
            TRIAL_FAIL(self, "%zu bytes stay in use", self->context->devices[i]->used_memory);
    gvn_context_close(self->context);
}

static void run_with(trial *self, const trial *expected, fault chosen) {
    snprintf(self->label, sizeof self->label, "%s, failing %s %d%s of call %d", sweep.setting->name,
             fault_name(chosen.plan.kind), chosen.plan.turn,
             chosen.plan.persistent ? " and on" : "", chosen.call);
    sweep.fault = chosen;
    sweep.tolerated = false;
    const holdings before = holdings_now();
    run_on_a_new_context(self, expected->scenario);
    trial_check_holdings(self, before);
    trial_compare(self, expected);
}

static void sweep_setting(trial *self, trial *expected, const scenario *chosen) {
    snprintf(expected->label, sizeof expected->label, "%s", sweep.setting->name);
    for (int call = 0; call < MOST_CALLS; call++)
        sweep.limits[call] = LEAST_LIMIT;
    expected->before = limit_memory;
    expected->after = grow_limit;
    do {
        sweep.limits_grew = false;
        run_on_a_new_context(expected, chosen);
    } while (sweep.limits_grew);
    sweep.fault_count = 0;
    if (sweep.every_turn)
        memset(sweep.seen, 0, sizeof sweep.seen);
    expected->before = begin_listing;
    expected->after = end_listing;
    run_on_a_new_context(expected, chosen);
    for (size_t i = 0; i < sweep.fault_count; i++) {
        fault next = sweep.faults[i];
        run_with(self, expected, next);
        next.plan.persistent = true;
        if (sweep.tolerated)
            run_with(self, expected, next);
    }
}

static bool suits(const setting *each, const scenario *chosen, const trial *latest) {
    if (!(chosen->traits & ON_A_DEVICE))
        return each == settings;
    return (!each->list || chosen->traits & ON_A_LIST) &&
           (!each->buffers || latest->may_use_buffers) &&
           !(each->squeezed && chosen->traits & TIMED);
}

static void survives_faults(void **state) {
    trial *self = trial_create(), *expected = trial_create();
    self->before = begin_faulty_call;
    self->after = end_faulty_call;
    for (size_t i = 0; i < GVN_COUNT_OF(settings); i++) {
        sweep.setting = &settings[i];
        if (suits(sweep.setting, *state, expected))
            sweep_setting(self, expected, *state);
    }
    trial_release(self);
    trial_release(expected);
}

static void every_function_that_can_fail_was_called(void **state) {
    const char *names;
    test_shell(&names,
               "cat '%s'/gravane/*.h | tr '\\n' ' ' | grep -oE 'GVN_API gvn_status +[a-z_0-9]+' | "
               "awk '{printf \" %%s \", $3}'",
               sweep.includes);
    assert_non_null(strstr(names, " gvn_context_open "));
    for (char word[80]; *names; names += strlen(word)) {
        snprintf(word, sizeof word, "%.*s", (int)strcspn(names + 1, " ") + 2, names);
        if (!strstr(sweep.functions.characters, word))
            TEST_FAIL("no scenario calls%s", word);
    }
}

static void every_kind_of_fault_struck(void **state) {
    for (int kind = 0; kind < FAULT_KINDS; kind++) {
        print_message("%d times a %s\n", sweep.struck[kind], fault_name(kind));
        assert_true(sweep.struck[kind] > 0);
    }
}

int sweep_scenarios(bool every_turn, const char *includes) {
    const struct CMUnitTest last[] = {
        cmocka_unit_test(every_function_that_can_fail_was_called),
        cmocka_unit_test(every_kind_of_fault_struck),
    };
    sweep.every_turn = every_turn;
    sweep.includes = includes;
    return test_each_scenario("survives faults", survives_faults, last, GVN_COUNT_OF(last),
                              inputs_make_tiny);
}
