/* Threads that have no pair left take parts of the pairs that are still running. */
#include "kernels/graph_kernel/cpu_solver.h"

#include <omp.h>
#include <pthread.h>

/* Enough to balance the threads, and few enough that they cost little where none helps. */
#define TASKS_A_THREAD 8

/* A task runs on the owner's thread or on one that has no pair left, whose scratch is thus free. */
static gvn_solver borrow_scratch(gvn_solver self) {
    const gvn_solver *helper = &self.team[omp_get_thread_num()];
    self.edge_evaluator = helper->edge_evaluator;
    self.edge_deriver = helper->edge_deriver;
    self.gathered = helper->gathered;
    self.scattered = helper->scattered;
    self.pairings = helper->pairings;
    self.lane_items = helper->lane_items;
    if (!self.panel->transposed)
        self.partial = helper->partial;
    if (!self.cached) {
        self.coefficients = helper->coefficients;
        self.spans = helper->spans;
    }
    return self;
}

static void hand_back_failure(gvn_solver *owner, const gvn_solver *self) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (owner->failure == 0) {
        owner->failure = self->failure;
        owner->failed_walk = self->failed_walk;
    }
    pthread_mutex_unlock(&lock);
}

void gvn_share_parts(gvn_solver *solver, gvn_part_work *work, const gvn_chunk *source,
                     int32_t count) {
    /* Tasks read a copy, since they may write a failure to the owner. */
    const gvn_solver copy = *solver, *given = &copy;
    const size_t tasks = (size_t)GVN_MIN(count, TASKS_A_THREAD * omp_get_num_threads());
    /* Clang 14 crashes unless the function is named here. */
#pragma omp taskloop grainsize(1) firstprivate(work)
    for (size_t task = 0; task < tasks; task++) {
        gvn_solver self = borrow_scratch(*given);
        for (size_t part = task * (size_t)count / tasks; part < (task + 1) * (size_t)count / tasks;
             part++)
            work(&self, source, (int32_t)part);
        if (self.failure != 0)
            hand_back_failure(solver, &self);
    }
}
