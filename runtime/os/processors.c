// Short programs wait for this, so it assumes the usual mount points: the kernel is slow to list
// the real ones.
#include "os/processors.h"

#include "os/small_file.h"
#include "support/numbers.h"
#include "support/ranks.h"

#include <errno.h>
#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The caller may have the smallest stack that a thread can, so there is no room for PATH_MAX.
enum { PATH_BYTES = 768, GROUPS_BYTES = 4096 };

// One of the two versions of control groups.
typedef struct {
    const char *mount_point;
    const char *quota_file;
    const char *period_file; // NULL if the period follows the quota.
} Hierarchy;

static const Hierarchy version_1 = {"sys/fs/cgroup/cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us"};
static const Hierarchy version_2 = {"sys/fs/cgroup", "cpu.max", NULL};

// The text is empty if the file cannot be read.
static void read_text(const char *folder, const char *name, char *text, size_t capacity)
{
    char path[PATH_BYTES];
    *text = '\0';
    if (snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path)
        clunk_read_small_file(path, text, capacity);
}

static unsigned quota_of_group(const Hierarchy *hierarchy, const char *folder)
{
    char text[64], *rest;
    read_text(folder, hierarchy->quota_file, text, sizeof text);
    long quota = strtol(text, &rest, 10); // "max" and -1 mean none.
    if (quota <= 0)
        return UINT_MAX;
    if (hierarchy->period_file)
        read_text(folder, hierarchy->period_file, rest = text, sizeof text);
    long period = strtol(rest, NULL, 10);
    return period > 0 && quota / period < UINT_MAX ? (unsigned)((quota - 1) / period + 1)
                                                   : UINT_MAX;
}

static unsigned tightest_quota(const char *root, const Hierarchy *hierarchy, const char *group)
{
    char folder[PATH_BYTES];
    size_t top = (size_t)snprintf(folder, sizeof folder, "%s/%s", root, hierarchy->mount_point);
    if (top >= sizeof folder)
        return UINT_MAX;
    // A container without a cgroup namespace is told the whole path, but has only its end mounted.
    for (; group[0] && group[1]; group = strchrnul(group + 1, '/')) {
        snprintf(folder + top, sizeof folder - top, "%s", group);
        if (access(folder, F_OK) == 0)
            break;
        folder[top] = '\0';
    }
    for (unsigned tightest = UINT_MAX;;) {
        unsigned quota = quota_of_group(hierarchy, folder);
        tightest = quota < tightest ? quota : tightest;
        char *last_part = strrchr(folder + top, '/');
        if (!last_part)
            return tightest;
        *last_part = '\0';
    }
}

static bool lists_cpu(char *controllers)
{
    while (controllers)
        if (strcmp(strsep(&controllers, ","), "cpu") == 0)
            return true;
    return false;
}

// Each line reads NUMBER:CONTROLLERS:GROUP. Version 2 names no controllers, and has those that
// version 1 has not taken.
static unsigned quota_of_groups(const char *root, char *text)
{
    const char *unified_group = NULL;
    for (char *lines = text; lines;) {
        char *fields = strsep(&lines, "\n");
        strsep(&fields, ":");
        char *controllers = strsep(&fields, ":");
        if (fields && !*controllers)
            unified_group = fields;
        else if (fields && lists_cpu(controllers))
            return tightest_quota(root, &version_1, fields);
    }
    return unified_group ? tightest_quota(root, &version_2, unified_group) : UINT_MAX;
}

unsigned clunk_processor_quota(const char *root)
{
    char *text = malloc(GROUPS_BYTES);
    if (!text)
        return UINT_MAX;
    read_text(root, "proc/self/cgroup", text, GROUPS_BYTES);
    unsigned quota = quota_of_groups(root, text);
    free(text);
    return quota;
}

static unsigned allowed_processors(pid_t process)
{
    // The kernel refuses a mask that is shorter than its own, which has at most 8,192 bits.
    cpu_set_t mask[8192 / CPU_SETSIZE];
    long count = sched_getaffinity(process, sizeof mask, mask) == 0 ? CPU_COUNT_S(sizeof mask, mask)
                                                                    : sysconf(_SC_NPROCESSORS_ONLN);
    return count > 1 ? (unsigned)count : 1;
}

// A launcher puts its ranks into new process groups. A script may stand between it and us.
static pid_t find_launcher(void)
{
    char folder[32], text[256];
    snprintf(folder, sizeof folder, "/proc/%d", (int)getpgrp());
    read_text(folder, "stat", text, sizeof text);
    const char *fields = strrchr(text, ')'); // It reads PID (NAME) STATE PARENT.
    size_t skipped = strlen(") S ");
    return fields && strlen(fields) > skipped ? (pid_t)strtol(fields + skipped, NULL, 10)
                                              : getppid();
}

// A rank's mask may be its own, a socket that it shares with some others, or the whole node. The
// launcher's is what they have between them.
static unsigned share_among_ranks(unsigned allowed, unsigned quota)
{
    unsigned ranks = clunk_local_rank().count;
    if (ranks == 1)
        return quota;
    unsigned node = clunk_larger(allowed, allowed_processors(find_launcher()));
    return clunk_larger(clunk_smaller(node, quota) / ranks, 1);
}

unsigned clunk_usable_processors(void)
{
    int saved_errno = errno;
    unsigned allowed = allowed_processors(0);
    unsigned share = allowed > 1 ? share_among_ranks(allowed, clunk_processor_quota("")) : 1;
    errno = saved_errno;
    return clunk_smaller(allowed, share);
}
