/* libgravane-mpi from C, on three ranks of which two share a communicator. It aborts at a fault. */
#include "bench/cases/random_graphs.h"

#include <gravane/mpi.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    VARIABLES = 3,
    MOST_CELLS = 4096,
    GRAPHS = 9
};

static gvn_error error;
static int64_t traffic;

#define EXPECT(truth) ((truth) ? (void)0 : give_up(#truth, __LINE__))
#define EXPECT_FAILURE(call, words) EXPECT((call) != GVN_OK && strstr(error.message, words))

static void give_up(const char *claim, int line) {
    fprintf(stderr, "line %d: not so: %s (%s)\n", line, claim, error.message);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

/* Through MPI's profiling interface. */
int MPI_Allreduce(const void *source, void *target, int count, MPI_Datatype type, MPI_Op operation,
                  MPI_Comm ranks) {
    int size;
    PMPI_Type_size(type, &size);
    traffic += (int64_t)count * size;
    return PMPI_Allreduce(source, target, count, type, operation, ranks);
}

static double field[MOST_CELLS][VARIABLES];

static gvn_detector *make_detector(int64_t block) {
    gvn_detector_options options = GVN_DETECTOR_OPTIONS_INIT;
    options.block[0] = block;
    gvn_detector *detector;
    EXPECT(gvn_detector_create(&options, &detector, &error) == GVN_OK);
    return detector;
}

static int64_t bytes_for_a_step(MPI_Comm ranks, gvn_context *context, int64_t block) {
    gvn_detector *detector = make_detector(block);
    const gvn_array part = gvn_matrix(field, GVN_FLOAT64, 2 * block, VARIABLES);
    const gvn_scores *scores;
    traffic = 0;
    EXPECT(gvn_mpi_detector_update(ranks, context, detector, &part, NULL, &scores, &error) ==
           GVN_OK);
    gvn_detector_release(detector);
    return traffic;
}

static gvn_detector *restarted(gvn_detector *detector) {
    const size_t size = gvn_detector_state_size(detector);
    void *state = malloc(size);
    EXPECT(gvn_detector_save(detector, state, size, &error) == GVN_OK);
    gvn_detector_release(detector);
    EXPECT(gvn_detector_restore(state, size, &detector, &error) == GVN_OK);
    free(state);
    return detector;
}

static void a_faulty_part_fails_on_all(MPI_Comm ranks, gvn_context *context, int rank) {
    gvn_detector *detector = make_detector(8);
    const gvn_scores *scores;
    const int64_t origin = 100 * (int64_t)rank;
    gvn_array part = gvn_matrix(field, GVN_FLOAT64, rank == 0 ? 0 : 16, VARIABLES - rank);
#define UPDATE(context, detector)                                                                  \
    gvn_mpi_detector_update(ranks, context, detector, &part, &origin, &scores, &error)
    EXPECT_FAILURE(UPDATE(context, detector), "from 2 to 3 variables");
    part = gvn_matrix(field, GVN_FLOAT64, rank == 0 ? 0 : 16, VARIABLES);
    EXPECT_FAILURE(UPDATE(context, rank ? NULL : detector), "rank 1: the detector");
    EXPECT_FAILURE(UPDATE(rank ? NULL : context, detector), "rank 1: the context is missing");
    field[9][2] = NAN;
    EXPECT_FAILURE(UPDATE(context, detector), "rank 1: cell (109), variable 2 is NaN");
    field[9][2] = 0;
    EXPECT(UPDATE(context, detector) == GVN_OK);
    detector = restarted(detector);
    EXPECT(UPDATE(context, detector) == GVN_OK);
    EXPECT(scores->step == 1 && scores->block_count == 2 * rank);
    EXPECT(rank == 0 || scores->blocks[1].origin[0] == 108);
    gvn_detector_release(detector);
}

static bool cancel_at_once(void *calls, const char *task, double done) {
    return ++*(int *)calls < 4;
}

static void gram_matrices(MPI_Comm ranks, gvn_context *context, int rank) {
    gvn_graphs *graphs;
    uint64_t state = 1;
    EXPECT(gvn_graphs_create(&graphs, &error) == GVN_OK);
    for (int index = 0; index < GRAPHS; index++)
        random_graph_add(graphs, 2 + index, &(graph_recipe){.degree = 2}, &state, &error);
    double found[GRAPHS * GRAPHS], expected[GRAPHS * GRAPHS];
    gvn_gram_target target = GVN_GRAM_TARGET_INIT;
    target.array = gvn_matrix(expected, GVN_FLOAT64, GRAPHS, GRAPHS);
    gvn_graph_kernel_options kernel = GVN_GRAPH_KERNEL_OPTIONS_INIT;
    EXPECT(gvn_gram(context, graphs, NULL, &kernel, &target.array, &error) == GVN_OK);
    target.array.data = found;
#define WRITE()                                                                                    \
    gvn_mpi_gram_write(ranks, context, graphs, NULL, &kernel, rank ? NULL : &target, NULL, &error)
    for (int failing = 0; failing < 2; failing++) {
        gvn_context_options options = GVN_CONTEXT_OPTIONS_INIT;
        options.progress = rank == failing ? cancel_at_once : NULL;
        options.progress_data = &(int){0};
        gvn_context_configure(context, &options, &error);
        EXPECT_FAILURE(WRITE(), failing ? "rank 1: graph kernel was cancelled" : "rank 0: ");
        gvn_context_configure(context, NULL, &error);
    }
    EXPECT(WRITE() == GVN_OK);
    for (int index = 0; rank == 0 && index < GRAPHS * GRAPHS; index++)
        EXPECT(fabs(found[index] - expected[index]) < 1e-5 * expected[index]);
    kernel.stop = rank ? 0.3 : 0.4;
    EXPECT_FAILURE(WRITE(), "rank 1: its graphs or its kernel differ");
    gvn_graphs_release(graphs);
}

static void an_inter_communicator_is_refused(MPI_Comm pair, int rank) {
    MPI_Comm across;
    gvn_context *context;
    MPI_Intercomm_create(MPI_COMM_SELF, 0, pair, 1 - rank, 0, &across);
    EXPECT_FAILURE(gvn_mpi_context_open(across, NULL, &context, &error), "inter-communicator");
    MPI_Comm_free(&across);
}

int main(void) {
    gvn_context *context;
    if (gvn_mpi_context_open(MPI_COMM_WORLD, NULL, &context, &error) != GVN_ERROR_ARGUMENT)
        return 1;
    MPI_Init(NULL, NULL);
    int rank;
    MPI_Comm pair;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank == 0 ? MPI_UNDEFINED : 0, 0, &pair);
    uint64_t state = (uint64_t)rank--;
    for (int cell = 0; cell < MOST_CELLS * VARIABLES; cell++)
        field[cell / VARIABLES][cell % VARIABLES] = random_uniform(&state);
    if (pair != MPI_COMM_NULL) {
        gvn_context_options options = GVN_CONTEXT_OPTIONS_INIT;
        options.device = "cpu,abacus";
        EXPECT_FAILURE(gvn_mpi_context_open(pair, &options, &context, &error),
                       "rank 1: \"abacus\"");
        options.device = "cpu";
        EXPECT(gvn_mpi_context_open(pair, &options, &context, &error) == GVN_OK);
        const int64_t bytes = bytes_for_a_step(pair, context, 8);
        EXPECT(bytes == 8 * (3 * VARIABLES + 8) &&
               bytes_for_a_step(pair, context, MOST_CELLS / 2) == bytes);
        EXPECT(gvn_context_report(context).threads <= (gvn_core_count() + 1) / 2);
        a_faulty_part_fails_on_all(pair, context, rank);
        gram_matrices(pair, context, rank);
        an_inter_communicator_is_refused(pair, rank);
        gvn_context_close(context);
        MPI_Comm_free(&pair);
    }
    MPI_Finalize();
    return 0;
}
