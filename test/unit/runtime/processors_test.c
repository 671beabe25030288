#include "fixture.h"
#include "os/processors.h"

#include <errno.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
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

// A kernel for 8,192 processors, which lets this process use the last 1,500.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int sched_getaffinity(pid_t process, size_t size, cpu_set_t *mask)
{
    (void)process;
    if (size < CPU_ALLOC_SIZE(8192)) {
        errno = EINVAL;
        return -1;
    }
    CPU_ZERO_S(size, mask);
    for (size_t processor = 8192 - 1500; processor < 8192; processor++)
        CPU_SET_S(processor, size, mask);
    return 0;
}

static void masks_may_be_long(void **state)
{
    (void)state;
    unsigned quota = clunk_processor_quota("");
    assert_int_equal(clunk_usable_processors(), quota < 1500 ? quota : 1500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {SCRATCH_TEST(no_groups_mean_no_quota),
                                       SCRATCH_TEST(quotas_round_up),
                                       SCRATCH_TEST(the_tightest_ancestor_decides),
                                       SCRATCH_TEST(version_1_has_the_controller_if_it_lists_it),
                                       SCRATCH_TEST(a_container_may_mount_only_its_own_group),
                                       cmocka_unit_test(masks_may_be_long)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
