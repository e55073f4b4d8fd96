/* How one rank's failure becomes every rank's. */
#include "mpi/private.h"

gvn_status gvn_mpi_check(int result, gvn_error *error) {
    if (result == MPI_SUCCESS)
        return GVN_OK;
    char text[MPI_MAX_ERROR_STRING] = "";
    MPI_Error_string(result, text, &(int){0});
    return GVN_FAIL(error, GVN_ERROR_DEVICE, "MPI failed: %s", text);
}

gvn_status gvn_mpi_place(MPI_Comm ranks, int *rank, int *count, gvn_error *error) {
    int started, ended, joins_two_groups;
    GVN_MPI_TRY(MPI_Initialized(&started));
    GVN_MPI_TRY(MPI_Finalized(&ended));
    if (!started || ended || ranks == MPI_COMM_NULL)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "MPI is not running, or the communicator is null");
    GVN_MPI_TRY(MPI_Comm_test_inter(ranks, &joins_two_groups));
    if (joins_two_groups)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the communicator is an inter-communicator");
    GVN_MPI_TRY(MPI_Comm_rank(ranks, rank));
    return gvn_mpi_check(MPI_Comm_size(ranks, count), error);
}

gvn_status gvn_mpi_agree(MPI_Comm ranks, gvn_status status, gvn_error *error) {
    int rank, count;
    GVN_TRY(gvn_mpi_place(ranks, &rank, &count, error));
    const bool failed = status != GVN_OK;
    int least[] = {failed ? rank : count, failed};
    GVN_MPI_TRY(MPI_Allreduce(MPI_IN_PLACE, least, 2, MPI_INT, MPI_MIN, ranks));
    const int first = least[0], all_failed = least[1];
    if (first == count)
        return GVN_OK;
    gvn_error cause = failed && error ? *error : (gvn_error){.message = "it kept no message"};
    cause.status = status;
    GVN_MPI_TRY(MPI_Bcast(&cause, sizeof cause, MPI_BYTE, first, ranks));
    if (!all_failed)
        gvn_error_prefix(&cause, "rank %d: ", first);
    if (error)
        *error = cause;
    return cause.status;
}
