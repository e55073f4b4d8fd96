#include "base/threads.h"

#ifdef __linux__

#include <omp.h>
#include <sched.h>
#include <stdbool.h>

/* The thread stays bound as it was. */
static void step_aside(int processor) {
    cpu_set_t allowed, others;
    if (processor < 0 || sched_getcpu() != processor ||
        sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    others = allowed;
    CPU_CLR(processor, &others);
    if (sched_setaffinity(0, sizeof others, &others) == 0)
        sched_setaffinity(0, sizeof allowed, &allowed);
}

void gvn_threads_start(int threads) {
    static bool started;
    if (threads < 2 || omp_in_parallel() || omp_get_proc_bind() != omp_proc_bind_false ||
        __atomic_exchange_n(&started, true, __ATOMIC_RELAXED))
        return;
    const int home = sched_getcpu();
    /* A team that outnumbers the processors waits by sleeping, which lets its new threads run. */
#pragma omp parallel num_threads(threads + (threads == omp_get_num_procs()))
    if (omp_get_thread_num() > 0)
        step_aside(home);
}

#else

void gvn_threads_start(int threads) {
    (void)threads;
}

#endif
