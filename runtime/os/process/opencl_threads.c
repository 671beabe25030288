#include "os/process/opencl_threads.h"

#include "os/context.h"
#include "os/signals/signal_masks.h"
#include "os/small_file.h"
#include "support/array.h"
#include "support/own_threads.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static ClunkOpenclThreads *const threads = &clunk_os.opencl_threads;

static const char folder[] = "/proc/self/task";

// See proc(5).
static bool has_our_mask(pid_t thread)
{
    static const char label[] = "SigBlk:";
    char path[64], text[4096];
    snprintf(path, sizeof path, "%s/%d/status", folder, thread);
    clunk_read_small_file(path, text, sizeof text);
    const char *line = strstr(text, label);
    uint64_t blocked = line ? strtoull(line + strlen(label), NULL, 16) : 0;
    sigset_t ours = clunk_own_thread_mask();
    for (int number = 1; number <= SIGSYS; number++)
        if (number != SIGKILL && number != SIGSTOP &&
            !(blocked & clunk_signal_bit(number)) != !sigismember(&ours, number))
            return false;
    return true;
}

static ClunkSeenThread judge(pid_t thread, bool has_used_opencl)
{
    for (size_t i = 0; i < threads->seen.count; i++)
        if (threads->seen.items[i].id == thread)
            return threads->seen.items[i];
    return (ClunkSeenThread){thread, has_used_opencl && has_our_mask(thread)};
}

// Returns whether the list is whole.
static bool list_threads(bool has_used_opencl)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return false;
    ClunkSeenThreads seen = {0};
    bool has_room = true;
    for (const struct dirent *entry; has_room && (entry = readdir(entries));) {
        pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        if (thread && (has_room = CLUNK_MAKE_ROOM(&seen)))
            seen.items[seen.count++] = judge(thread, has_used_opencl);
    }
    closedir(entries);
    free(threads->seen.items);
    threads->seen = seen;
    return has_room;
}

// The folder has two links of its own, and one from each thread's.
static bool has_count_changed(void)
{
    struct stat status;
    return stat(folder, &status) != 0 || status.st_nlink != threads->seen.count + 2;
}

void clunk_note_new_threads(bool has_used_opencl)
{
    pthread_mutex_lock(&threads->lock);
    if (has_count_changed())
        list_threads(has_used_opencl);
    pthread_mutex_unlock(&threads->lock);
}

bool clunk_has_only_opencl_threads(void)
{
    pthread_mutex_lock(&threads->lock);
    bool has_no_other = list_threads(false);
    for (size_t i = 0; i < threads->seen.count; i++) {
        ClunkSeenThread thread = threads->seen.items[i];
        has_no_other &= thread.is_opencls || thread.id == gettid() || thread.id == getpid();
    }
    // A listing may skip entries when a thread ends meanwhile.
    has_no_other &= !has_count_changed();
    pthread_mutex_unlock(&threads->lock);
    return has_no_other;
}

void clunk_forget_opencl_threads(void)
{
    *threads = (ClunkOpenclThreads){.lock = PTHREAD_MUTEX_INITIALIZER};
}
