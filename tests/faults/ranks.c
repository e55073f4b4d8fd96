/* libgravane-mpi on two ranks, with each thing that can fail on one of them doing so in turn. */
#include "src/context/private.h"
#include "tests/faults/injector.h"
#include "tests/faults/trial.h"

#include <gravane/mpi.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SECONDS_FOR_A_TRIAL = 60, /* A longer one hangs, and the alarm ends it. */
    BLOCK = 8,
    VARIABLES = 3
};

static int rank;

static struct {
    int victim, call;
    fault_plan plan;
    int attempt;
    bool struck;
    int failures[2][FAULT_KINDS];
} sweep;

/* Scenarios. A CALL is collective. */

static void gram_in_memory(trial *self) {
    const gvn_gram_target target = {sizeof target,
                                    .array = *DOUBLES(inputs.set_size, inputs.set_size)};
    CALL(gvn_mpi_gram_write, MPI_COMM_WORLD, self->context, inputs.molecules, NULL, NULL,
         rank == 0 ? &target : NULL, NULL);
}

static void gram_in_a_file(trial *self) {
    gvn_error error;
    gvn_gram_target target = GVN_GRAM_TARGET_INIT;
    if (rank == 0)
        ASSERT_OK(gvn_output_open(trial_older_file(self, "K.npy"), &target.output, &error));
    CALL(gvn_mpi_gram_write, MPI_COMM_WORLD, self->context, inputs.molecules, NULL, NULL, &target,
         &(gvn_gram_layout){0});
    gvn_output_close(target.output);
    note_files(self);
}

static void note_scores(trial *self, const gvn_scores *scores) {
    note(self, (double)scores->step);
    for (int block = 0; block < scores->block_count; block++) {
        note(self, scores->blocks[block].spatial.value);
        note(self, scores->blocks[block].temporal.value);
    }
}

/* The variant is rank 0's number of blocks. */
static void detect(trial *self) {
    gvn_error error;
    gvn_detector *detector;
    const gvn_scores *scores;
    gvn_detector_options options = GVN_DETECTOR_OPTIONS_INIT;
    options.block[0] = BLOCK;
    ASSERT_OK(gvn_detector_create(&options, &detector, &error));
    const int64_t first_cells = (int64_t)BLOCK * self->scenario->variant,
                  origin = rank * first_cells;
    gvn_array steps[] = {*DOUBLES(2 * BLOCK, VARIABLES), *DOUBLES(2 * BLOCK, VARIABLES)};
    if (rank == 0)
        steps[0].shape[0] = steps[1].shape[0] = first_cells;
    CALL(gvn_mpi_detector_update, MPI_COMM_WORLD, self->context, detector, &steps[0], &origin,
         &scores);
    note_scores(self, scores);
    CALL(gvn_mpi_detector_update_fortran, MPI_Comm_c2f(MPI_COMM_WORLD), self->context, detector,
         &steps[1], &origin, &scores);
    note_scores(self, scores);
    gvn_detector_release(detector);
}

static void open_contexts(trial *self) {
    gvn_context *context;
    gvn_context_options options = GVN_CONTEXT_OPTIONS_INIT;
    options.device = "cpu";
    CALL(gvn_mpi_context_open, MPI_COMM_WORLD, &options, &context);
    gvn_context_close(context);
    options.device = "cpu,cpu";
    CALL(gvn_mpi_context_open_fortran, MPI_Comm_c2f(MPI_COMM_WORLD), &options, &context);
    gvn_context_close(context);
}

static const scenario scenarios[] = {
    {"contexts", open_contexts, ON_THE_HOST, 0},
    {"gram in memory", gram_in_memory, ON_A_DEVICE | ON_A_LIST, 0},
    {"gram in a file", gram_in_a_file, ON_THE_HOST, 0},
    {"detector", detect, ON_A_DEVICE | ON_A_LIST, 2},
    {"detector with an empty part", detect, ON_THE_HOST, 0},
};

/* Around each call */

static int largest(int own) {
    MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    return own;
}

static bool go_on(void *data, const char *task, double done) {
    return !fault_strikes(FAULT_CANCEL);
}

static void begin_call(trial *self) {
    sweep.attempt = 0;
    if (rank == sweep.victim && self->call == sweep.call)
        fault_arm(sweep.plan);
}

static void check_failure(const trial *self, gvn_status status) {
    char blame[16];
    snprintf(blame, sizeof blame, "rank %d: ", sweep.victim);
    const gvn_error *error = self->error;
    if (!fault_is_told(sweep.plan.kind, status, error) ||
        (error && strncmp(error->message, blame, strlen(blame)) != 0))
        TRIAL_FAIL(self, "%s gave status %d and \"%s\"", self->function, status,
                   error ? error->message : "");
    trial_check_folder(self);
}

/* A call that fails is made with all failing from that turn, and then in peace. */
static bool end_call(trial *self, gvn_status status) {
    const bool struck = largest(fault_disarm());
    sweep.struck |= struck;
    if (largest((int)status) != (int)status)
        TRIAL_FAIL(self, "%s gave the ranks different statuses", self->function);
    if (struck && sweep.plan.kind == FAULT_CANCEL && status == GVN_OK)
        TRIAL_FAIL(self, "%s was not cancelled", self->function);
    if (!struck || status == GVN_OK)
        return true;
    check_failure(self, status);
    sweep.failures[sweep.victim][sweep.plan.kind]++;
    self->failure = (gvn_error){0};
    self->error = &self->failure;
    if (sweep.attempt++ == 0 && rank == sweep.victim) {
        self->error = NULL; /* The other rank must still learn the cause. */
        fault_arm((fault_plan){sweep.plan.kind, sweep.plan.turn, .persistent = true});
    }
    return false;
}

/* Trials */

/* MPI reuses the number of a communicator that was freed. */
static MPI_Fint next_communicator(void) {
    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    const MPI_Fint number = MPI_Comm_c2f(copy);
    MPI_Comm_free(&copy);
    return number;
}

static void run_on_a_new_context(trial *self, const scenario *chosen, int place) {
    gvn_error error;
    alarm(SECONDS_FOR_A_TRIAL);
    self->options.threads = 1;
    self->options.progress = go_on;
    self->context = place == ON_THE_HOST ? test_open("cpu", &self->options)
                                         : open_faulty_device(&self->options);
    if (place == ON_A_LIST)
        ASSERT_OK(gvn_context_extend(self->context, &gvn_cpu_backend, 0, &error));
    trial_run(self, chosen);
    gvn_context_close(self->context);
}

/* Returns whether the fault struck. */
static bool run_with_the_fault(trial *self, const trial *expected, int place) {
    snprintf(self->label, sizeof self->label,
             "rank %d in setting %d, with rank %d failing %s %d of call %d", rank, place,
             sweep.victim, fault_name(sweep.plan.kind), sweep.plan.turn, sweep.call);
    const MPI_Fint communicator = next_communicator();
    const holdings before = holdings_now();
    sweep.struck = false;
    run_on_a_new_context(self, expected->scenario, place);
    trial_check_holdings(self, before);
    if (next_communicator() != communicator)
        TRIAL_FAIL(self, "it leaks a communicator");
    trial_compare(self, expected);
    return sweep.struck;
}

static void sweep_scenario(trial *self, trial *expected, const scenario *chosen, int place) {
    run_on_a_new_context(expected, chosen, place);
    for (sweep.call = 0; sweep.call < expected->call; sweep.call++)
        for (sweep.victim = 0; sweep.victim < 2; sweep.victim++)
            for (fault_kind kind = 0; kind < FAULT_KINDS; kind++)
                for (sweep.plan = (fault_plan){kind, .turn = 0};
                     run_with_the_fault(self, expected, place);)
                    sweep.plan.turn++;
}

static void every_rank_survives_the_faults_of_one(void **state) {
    trial *self = trial_create(), *expected = trial_create();
    self->before = begin_call;
    self->after = end_call;
    for (const scenario *each = scenarios; each < scenarios + GVN_COUNT_OF(scenarios); each++)
        for (int place = ON_THE_HOST; place <= ON_A_LIST; place++)
            if (place == ON_THE_HOST || each->traits & place)
                sweep_scenario(self, expected, each, place);
    trial_release(self);
    trial_release(expected);
    for (fault_kind kind = 0; kind < FAULT_KINDS; kind++) {
        assert_true(sweep.failures[0][kind] > 0);
        assert_true(sweep.failures[1][kind] > 0 || kind == FAULT_FILE); /* Only rank 0 writes. */
    }
}

static int make_inputs(void **state) {
    return inputs_make(12, 3);
}

int main(void) {
    /* A rank that went on after a failed check would leave the other waiting. */
    setenv("CMOCKA_TEST_ABORT", "1", true);
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_rank_survives_the_faults_of_one)};
    const int failed = cmocka_run_group_tests(tests, make_inputs, inputs_release);
    MPI_Finalize();
    return failed;
}
