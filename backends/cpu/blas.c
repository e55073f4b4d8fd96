/* OpenBLAS is opened when first needed, because loading it maps a large buffer for every core. */
#include "backends/cpu/blas.h"

#include "backends/library.h"
#include "base/error.h"
#include "base/memory.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

gvn_blas_functions gvn_blas;

static __typeof__(openblas_get_config) *get_configuration;

/* Past the threads that it was built for, it runs out of buffers, and prints or ends the process.
 */
static int most_callers = 25; /* Every build has buffers for twice as many. */

static gvn_status load(void *data, gvn_error *error) {
    static const char *const files[] = {"libopenblas.so.0", GVN_OPENBLAS_FILE, NULL};
    static const gvn_symbol symbols[] = {
        {"cblas_sgemm", &gvn_blas.sgemm},
        {"cblas_dgemm", &gvn_blas.dgemm},
        {"cblas_dtrsm", &gvn_blas.dtrsm},
        {"dsyev_", &gvn_blas.dsyev},
        {"dsyevr_", &gvn_blas.dsyevr},
        {"dpotrf_", &gvn_blas.dpotrf},
        {"openblas_get_config", &get_configuration},
        {"openblas_get_parallel", &gvn_blas.threading},
        {"openblas_get_num_threads", &gvn_blas.get_threads},
        {"openblas_set_num_threads", &gvn_blas.set_threads},
    };
    GVN_TRY(gvn_library_open(files, symbols, GVN_COUNT_OF(symbols), error));
    const char *most = strstr(get_configuration(), "MAX_THREADS=");
    if (most)
        most_callers = (int)GVN_MAX(strtol(strchr(most, '=') + 1, NULL, 10), most_callers);
    return GVN_OK;
}

/* OpenBLAS tries for ever to map 128 MiB for each of its threads and each of its callers. */
static gvn_status check_address_space(int threads, gvn_error *error) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return GVN_OK;
    size_t mebibytes = 64 + 144 * (size_t)(threads + omp_get_num_procs());
    void *room = mmap(NULL, mebibytes << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return GVN_FAIL(error, GVN_ERROR_MEMORY,
                        "OpenBLAS needs %zu MiB of address space, which the process's limit "
                        "(ulimit -v) does not leave",
                        mebibytes);
    munmap(room, mebibytes << 20);
    return GVN_OK;
}

/* The pthreads build has one count for the process: it is 1 while any call of ours runs. */
static void count_callers(int change) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static int callers, threads_before;
    if (gvn_blas.threading() != OPENBLAS_THREAD)
        return;
    pthread_mutex_lock(&lock);
    if (callers == 0)
        threads_before = gvn_blas.get_threads();
    callers += change;
    gvn_blas.set_threads(callers > 0 ? 1 : threads_before);
    pthread_mutex_unlock(&lock);
}

gvn_status gvn_blas_enter(int *threads, gvn_error *error) {
    static gvn_once once = GVN_ONCE_INIT;
    GVN_TRY(check_address_space(*threads, error));
    gvn_error cause;
    if (gvn_once_run(&once, load, NULL, &cause) != GVN_OK)
        return GVN_FAIL(error, GVN_ERROR_UNSUPPORTED, "no OpenBLAS: %s", cause.message);
    *threads = GVN_MIN(*threads, most_callers);
    count_callers(1);
    return GVN_OK;
}

void gvn_blas_leave(void) {
    count_callers(-1);
}
