#include "os/process/census.h"

#include "os/context.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_TRIES = 1000 };

static ClunkThreadCounts *const census = &clunk_os.census;

void clunk_census_expect_thread(void)
{
    census->begun++;
}

void clunk_census_confirm_thread(bool has_started)
{
    census->running += has_started;
    census->ended++;
}

void clunk_census_remove_thread(void)
{
    census->begun++;
    census->ending[census->next_end++ % CLUNK_REMEMBERED_ENDS] = gettid();
    census->running--;
    census->ended++;
}

void clunk_census_reset(void)
{
    census->begun = census->ended = 0;
    census->running = 0;
}

static int count_ending(void)
{
    int count = 0;
    for (unsigned i = 0; i < CLUNK_REMEMBERED_ENDS; i++) {
        pid_t thread = census->ending[i];
        if (thread && tgkill(getpid(), thread, 0) == 0)
            count++;
        else if (thread)
            atomic_compare_exchange_strong(&census->ending[i], &thread, 0);
    }
    return count;
}

ClunkCensus clunk_take_census(void)
{
    for (int try = 0; try < MAX_TRIES; try++) {
        unsigned ended = census->ended;
        int ending = count_ending(), known = 1 + census->running + ending;
        // The folder has two links of its own, and one from each thread's.
        struct stat status;
        if (stat("/proc/self/task", &status) != 0)
            break;
        int unknown = (int)status.st_nlink - 2 - known;
        if ((ending == 0 || count_ending() == ending) && census->begun == ended)
            return (ClunkCensus){unknown != 0, ending > 0};
        usleep(100);
    }
    return (ClunkCensus){.has_unknown = true};
}
