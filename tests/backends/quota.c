/* Control groups, in folders laid out as the kernel shows them. */
#include "backends/cpu/cpu.h"
#include "tests/files/scratch.h"

#include <limits.h>

static void make_folders(const char *folders) {
    const char *output;
    assert_int_equal(test_shell(&output, "mkdir -p %s", folders), 0);
}

static void assert_quota(const char *memberships, size_t memory, int cores) {
    scratch_write("memberships", memberships);
    const gvn_quota quota = gvn_quota_read("memberships", "mount");
    assert_int_equal(quota.memory, memory);
    assert_int_equal(quota.cores, cores);
}

static void the_least_limit_above_a_job_counts(void **state) {
    make_folders("mount/batch/job/task mount/other");
    scratch_write("mount/batch/memory.max", "9000\n");
    scratch_write("mount/batch/job/memory.max", "4096\n");
    scratch_write("mount/batch/job/task/memory.max", "max\n");
    scratch_write("mount/batch/cpu.max", "250000 100000\n");
    scratch_write("mount/batch/job/cpu.max", "max 100000\n");
    assert_quota("0::/batch/job/task\n", 4096, 3);
    assert_quota("0::/other\n", SIZE_MAX, INT_MAX);
    scratch_write("mount/memory.max", "100\n");
    assert_quota("0::/\n", 100, INT_MAX);
}

static void version_1_has_a_hierarchy_for_each_controller(void **state) {
    make_folders("mount/memory/job mount/cpu");
    scratch_write("mount/memory/memory.limit_in_bytes", "9223372036854771712\n");
    scratch_write("mount/memory/job/memory.limit_in_bytes", "8192\n");
    scratch_write("mount/cpu/cpu.cfs_quota_us", "-1\n");
    scratch_write("mount/cpu/cpu.cfs_period_us", "100000\n");
    const char *memberships = "4:memory:/job\n3:cpuset:/\n2:cpu,cpuacct:/not/shown\n0::/\n";
    assert_quota(memberships, 8192, INT_MAX);
    scratch_write("mount/cpu/cpu.cfs_quota_us", "50000\n");
    assert_quota(memberships, 8192, 1);
}

static void without_groups_there_is_no_limit(void **state) {
    assert_int_equal(gvn_quota_read("absent", "mount").memory, SIZE_MAX);
    assert_quota("nonsense\n0::/absent\n", SIZE_MAX, INT_MAX);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(the_least_limit_above_a_job_counts),
        SCRATCH_TEST(version_1_has_a_hierarchy_for_each_controller),
        SCRATCH_TEST(without_groups_there_is_no_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
