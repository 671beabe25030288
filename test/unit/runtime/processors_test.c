#include "fixture.h"
#include "os/processors.h"
#include "support/numbers.h"
#include "support/ranks.h"

#include <errno.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static void put_file(const char *path, const char *text)
{
    char folder[PATH_MAX];
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        mkdir(folder, 0700);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void no_groups_mean_no_quota(void **state)
{
    (void)state;
    assert_int_equal(clunk_processor_quota("."), UINT_MAX);
}

static void quotas_round_up(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        unsigned processors;
    } cases[] = {{"200000 100000\n", 2},     {"250000 100000\n", 3}, {"1000 100000\n", 1},
                 {"max 100000\n", UINT_MAX}, {"1000 0\n", UINT_MAX}, {"", UINT_MAX}};
    put_file("proc/self/cgroup", "0::/\n");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        put_file("sys/fs/cgroup/cpu.max", cases[i].text);
        assert_int_equal(clunk_processor_quota("."), cases[i].processors);
    }
}

static void the_tightest_ancestor_decides(void **state)
{
    (void)state;
    put_file("proc/self/cgroup", "0::/pods/pod:1/task\n");
    put_file("sys/fs/cgroup/pods/cpu.max", "800000 100000\n");
    put_file("sys/fs/cgroup/pods/pod:1/cpu.max", "150000 50000\n");
    put_file("sys/fs/cgroup/pods/pod:1/task/cpu.max", "max 100000\n");
    assert_int_equal(clunk_processor_quota("."), 3);
}

static void version_1_has_the_controller_if_it_lists_it(void **state)
{
    (void)state;
    put_file("proc/self/cgroup", "3:cpuset:/other\n2:cpuacct,cpu:/jobs/one\n0::/\n");
    put_file("sys/fs/cgroup/cpu.max", "100000 100000\n");
    put_file("sys/fs/cgroup/cpu/jobs/one/cpu.cfs_quota_us", "-1\n");
    assert_int_equal(clunk_processor_quota("."), UINT_MAX);
    put_file("sys/fs/cgroup/cpu/jobs/cpu.cfs_quota_us", "500000\n");
    put_file("sys/fs/cgroup/cpu/jobs/cpu.cfs_period_us", "100000\n");
    assert_int_equal(clunk_processor_quota("."), 5);
}

static void a_container_may_mount_only_its_own_group(void **state)
{
    (void)state;
    put_file("proc/self/cgroup", "2:cpu,cpuacct:/docker/1f2e/inner\n");
    put_file("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "400000\n");
    put_file("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    assert_int_equal(clunk_processor_quota("."), 4);
    put_file("sys/fs/cgroup/cpu/inner/cpu.cfs_quota_us", "200000\n");
    put_file("sys/fs/cgroup/cpu/inner/cpu.cfs_period_us", "100000\n");
    assert_int_equal(clunk_processor_quota("."), 2);
}

// A kernel for 8,192 processors, which lets this process use the last 1,500, and others 3,000.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int sched_getaffinity(pid_t process, size_t size, cpu_set_t *mask)
{
    if (size < CPU_ALLOC_SIZE(8192)) {
        errno = EINVAL;
        return -1;
    }
    CPU_ZERO_S(size, mask);
    for (size_t processor = 8192 - (process ? 3000 : 1500); processor < 8192; processor++)
        CPU_SET_S(processor, size, mask);
    return 0;
}

static void masks_may_be_long(void **state)
{
    (void)state;
    unsigned quota = clunk_processor_quota("");
    assert_int_equal(clunk_usable_processors(), quota < 1500 ? quota : 1500);
}

static void ranks_share_what_their_launcher_has(void **state)
{
    (void)state;
    size_t node = clunk_smaller(clunk_processor_quota(""), 3000);
    setenv("MPI_LOCALRANKID", "1", 1);
    setenv("MPI_LOCALNRANKS", "2", 1);
    assert_int_equal(clunk_usable_processors(), clunk_larger(node / 2, 1));
    setenv("MPI_LOCALNRANKS", "6", 1);
    assert_int_equal(clunk_usable_processors(), clunk_larger(node / 6, 1));
    setenv("MPI_LOCALNRANKS", "4000", 1);
    assert_int_equal(clunk_usable_processors(), 1);
    unsetenv("MPI_LOCALRANKID");
}

static void slurm_lists_the_ranks_of_all_nodes(void **state)
{
    (void)state;
    static const struct {
        const char *list, *node;
        unsigned count;
    } cases[] = {{"4", "0", 4},       {"4(x2),3", "1", 4}, {"4(x2),3", "2", 3}, {"4(x2),3", "3", 1},
                 {"5,4(x9)", "9", 4}, {"4(x", "0", 1},     {"-4", "0", 1},      {"2", "0", 1},
                 {"4", "x", 1},       {"", "0", 1}};
    setenv("SLURM_LOCALID", "2", 1);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        setenv("SLURM_STEP_TASKS_PER_NODE", cases[i].list, 1);
        setenv("SLURM_NODEID", cases[i].node, 1);
        assert_int_equal(clunk_local_rank().count, cases[i].count);
        assert_int_equal(clunk_local_rank().index, cases[i].count > 1 ? 2 : 0);
    }
    unsetenv("SLURM_LOCALID");
}

int main(void)
{
    const struct CMUnitTest tests[] = {SCRATCH_TEST(no_groups_mean_no_quota),
                                       SCRATCH_TEST(quotas_round_up),
                                       SCRATCH_TEST(the_tightest_ancestor_decides),
                                       SCRATCH_TEST(version_1_has_the_controller_if_it_lists_it),
                                       SCRATCH_TEST(a_container_may_mount_only_its_own_group),
                                       cmocka_unit_test(masks_may_be_long),
                                       cmocka_unit_test(ranks_share_what_their_launcher_has),
                                       cmocka_unit_test(slurm_lists_the_ranks_of_all_nodes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
