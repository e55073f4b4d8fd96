/*
 * Threads that share what the headers let them, and a forked child. scripts/test-threads runs this
 * under ThreadSanitizer. An argument gives the number of nodes; "race" breaks the rules instead.
 */
#include "src/context/private.h"
#include "tests/faults/trial.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    WORKERS = 3,
    SECONDS_BEFORE_A_HANG = 120,
};

static int nodes = 12;

static int set_up(void **state) {
    return inputs_make(nodes, 6);
}

static gvn_context *open_cpu(int threads) {
    gvn_context_options options = GVN_CONTEXT_OPTIONS_INIT;
    options.threads = threads;
    return test_open("cpu", &options);
}

static void in_threads(void *(*work)(void *), void *const data[WORKERS]) {
    pthread_t threads[WORKERS];
    for (int i = 0; i < WORKERS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, work, data[i]), 0);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
}

/* It takes over a reference to the context. */
static trial *prepare(const scenario *chosen, gvn_context *context) {
    trial *self = trial_create();
    self->scenario = chosen;
    self->context = context;
    return self;
}

static trial *prepare_to_share(const scenario *chosen, gvn_context *context) {
    gvn_context_retain(context);
    return prepare(chosen, context);
}

static void *run(void *data) {
    trial *self = data;
    trial_run(self, self->scenario);
    gvn_context_report(self->context);
    gvn_context_close(self->context);
    return NULL;
}

static void finish(trial *self, const trial *expected) {
    if (!(self->scenario->traits & RACING))
        trial_compare(self, expected);
    trial_release(self);
}

static void run_in_a_child(const trial *expected) {
    trial *self = prepare(expected->scenario, open_cpu(2));
    const pid_t child = fork();
    if (child == 0) {
        alarm(SECONDS_BEFORE_A_HANG);
        run(self);
        trial_compare(self, expected);
        _exit(EXIT_SUCCESS);
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    gvn_context_close(self->context);
    trial_release(self);
}

/* Two threads take turns on one context, beside a third with its own. All share the inputs. */
static void works_in_threads_and_a_child(void **state) {
    const scenario *chosen = *state;
    if (chosen->traits & TIMED)
        return;
    gvn_context *shared = open_cpu(2);
    trial *expected = prepare(chosen, open_cpu(1));
    trial *trials[WORKERS] = {prepare_to_share(chosen, shared), prepare(chosen, shared),
                              prepare(chosen, open_cpu(3))};
    in_threads(run, (void *const *)trials);
    run(expected);
    for (int i = 0; i < WORKERS; i++)
        finish(trials[i], expected);
    run_in_a_child(expected);
    trial_release(expected);
}

static const scenario *scenario_named(const char *name) {
    size_t index = 0;
    while (strcmp(scenario_at(index)->name, name) != 0)
        index++;
    return scenario_at(index);
}

static void count_message(void *count, const char *message) {
    ++*(int *)count;
}

/* A list has threads of its own, and a fit holds the context over many operations. */
static void a_list_serves_different_calls_at_once(void **state) {
    int messages = 0;
    gvn_context_options options = GVN_CONTEXT_OPTIONS_INIT;
    options.log = count_message;
    options.log_data = &messages;
    gvn_context *list = test_open("simulator:32", &options);
    gvn_error error;
    ASSERT_OK(gvn_context_extend(list, &gvn_cpu_backend, 0, &error));
    trial *trials[WORKERS] = {prepare_to_share(scenario_named("predict"), list),
                              prepare_to_share(scenario_named("buffers"), list),
                              prepare(scenario_named("gram"), list)};
    in_threads(run, (void *const *)trials);
    trial *expected = prepare(trials[2]->scenario, open_cpu(1));
    run(expected);
    finish(trials[2], expected);
    assert_true(messages > 0);
    trial_release(trials[0]);
    trial_release(trials[1]);
    trial_release(expected);
}

static gvn_plan *shared_plan;

/* The backward call is the first to need the edges by source. */
static void use_the_plan(trial *self) {
    CALL(gvn_aggregate_backward, shared_plan, GVN_REDUCE_MEAN, NULL, NULL, NULL,
         FLOATS(nodes, FEATURES), FLOATS(nodes, FEATURES), NULL);
    CALL(gvn_plan_edges, shared_plan, HOST_ARRAY(GVN_INT32, 2, gvn_plan_measure(shared_plan).edges),
         NULL);
}

static void threads_share_a_plan(void **state) {
    static const scenario sharing = {"a shared plan", use_the_plan, ON_THE_HOST, 0};
    gvn_context *context = open_cpu(2);
    gvn_error error;
    ASSERT_OK(gvn_plan_create(context, &inputs.edges, nodes, nodes, NULL, &shared_plan, &error));
    trial *trials[WORKERS] = {prepare_to_share(&sharing, context),
                              prepare_to_share(&sharing, context), prepare(&sharing, context)};
    in_threads(run, (void *const *)trials);
    gvn_plan_release(shared_plan);
    finish(trials[1], trials[0]);
    finish(trials[2], trials[0]);
    trial_release(trials[0]);
}

static void *merge_into(void *accumulator) {
    gvn_accumulator *other;
    gvn_context *context = open_cpu(1);
    const gvn_array sample = gvn_matrix(&(double){1}, GVN_FLOAT64, 1, 1);
    gvn_error error;
    ASSERT_OK(gvn_accumulator_create(1, NULL, &other, &error));
    ASSERT_OK(gvn_accumulator_add(context, other, &sample, &error));
    gvn_context_close(context);
    ASSERT_OK(gvn_accumulator_merge(accumulator, other, &error));
    gvn_accumulator_release(other);
    return NULL;
}

/* One thread at a time may change an accumulator, so the sanitizer must object to this. */
static int race(void) {
    gvn_accumulator *one;
    gvn_error error;
    ASSERT_OK(gvn_accumulator_create(1, NULL, &one, &error));
    in_threads(merge_into, (void *const[]){one, one, one});
    gvn_accumulator_release(one);
    return EXIT_SUCCESS;
}

int main(int count, char **words) {
    setenv("CMOCKA_TEST_ABORT", "1", true); /* It cannot jump back from another thread. */
    if (count > 1 && strcmp(words[1], "race") == 0)
        return race();
    nodes = count > 1 ? (int)strtol(words[1], NULL, 10) : nodes;
    const struct CMUnitTest others[] = {
        cmocka_unit_test(a_list_serves_different_calls_at_once),
        cmocka_unit_test(threads_share_a_plan),
    };
    return test_each_scenario("works in threads and a child", works_in_threads_and_a_child, others,
                              GVN_COUNT_OF(others), set_up);
}
