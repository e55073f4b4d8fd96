#include "src/context/runner.h"

#include "base/error.h"
#include "base/memory.h"

#include <math.h>
#include <omp.h>

/* Short enough for a progress bar, a prompt cancellation and a display driver's watchdog. */
#define RANGE_SECONDS 0.2
#define FIRST_RANGE_WORK 2e8
#define FASTEST_GROWTH 8

typedef struct budget {
    double work;
    size_t bytes;
} budget;

static double work_in(const gvn_job *job, gvn_range range) {
    return job->work_before(job->state, range.end) - job->work_before(job->state, range.begin);
}

static size_t bytes_for(const gvn_job *job, gvn_range range) {
    return job->bytes ? job->bytes(job->state, range) : 0;
}

static bool admits(const gvn_job *job, gvn_range range, budget limit) {
    return (range.end - range.begin <= job->fewest || work_in(job, range) <= limit.work) &&
           bytes_for(job, range) <= limit.bytes;
}

/* The longest range from `begin` that the budget admits, given that one unit fits. */
static gvn_range longest_range(const gvn_job *job, int64_t begin, budget limit) {
    int64_t admitted = begin + 1, most = begin + GVN_MIN(job->count - begin, job->most);
    while (admitted < most) {
        int64_t middle = most - (most - admitted) / 2;
        if (admits(job, (gvn_range){begin, middle}, limit))
            admitted = middle;
        else
            most = middle - 1;
    }
    return (gvn_range){begin, admitted};
}

static gvn_status report(const gvn_operation *operation, const gvn_job *job, int64_t done,
                         gvn_error *error) {
    double share = done == job->count ? 1
                                      : work_in(job, (gvn_range){0, done}) /
                                            work_in(job, (gvn_range){0, job->count});
    return gvn_operation_progress(
        operation, (1 - share) * job->progress_begin + share * job->progress_end, error);
}

gvn_status gvn_run(const gvn_operation *operation, const gvn_job *job, gvn_error *error) {
    gvn_device *device = operation->device;
    budget limit = {.work = FIRST_RANGE_WORK};
    gvn_range range = {0, 0};
    GVN_TRY(report(operation, job, 0, error));
    while (range.end < job->count) {
        limit.bytes = gvn_device_spare_memory(device);
        GVN_TRY(gvn_device_check_room(device, bytes_for(job, (gvn_range){range.end, range.end + 1}),
                                      error));
        range = longest_range(job, range.end, limit);
        double start = omp_get_wtime() - device->compile_seconds;
        GVN_TRY(job->step(job->state, range, error));
        double seconds = omp_get_wtime() - device->compile_seconds - start;
        limit.work =
            work_in(job, range) * RANGE_SECONDS / fmax(seconds, RANGE_SECONDS / FASTEST_GROWTH);
        GVN_TRY(report(operation, job, range.end, error));
    }
    return GVN_OK;
}
