// Takes the steps that its arguments name on the entries of entries.c, and prints what it finds.
#include "os/in_runtime.h"
#include "entries.spec.c"

#include "jobs/job.h"
#include "jobs/readiness.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static const ClunkEntry *entry = &clunk_entry_fib;
static volatile sig_atomic_t child_signals;

static void count_signal(int number)
{
    child_signals += number == SIGCHLD;
}

static void print_state(void)
{
    static const char *const names[] = {"no device", "not built", "building",
                                        "built",     "opening",   "ready"};
    errno = EDOM;
    ClunkReadiness state = clunk_readiness(entry);
    puts(errno == EDOM ? names[state] : "errno has changed");
}

static void await_change(void)
{
    while (clunk_readiness(entry) == CLUNK_BUILDING || clunk_readiness(entry) == CLUNK_OPENING) {
        clunk_await_opening(entry, 1000);
        usleep(1000);
    }
    print_state();
}

static void run_job(void)
{
    static struct {
        ClunkTaskHeader header;
        long argument, result;
    } task;
    task.header.resume_point = entry->clunk_resume_point;
    task.argument = 10;
    ClunkJob job = {.entries = &entry, .entry_count = 1, .tasks = (char *)&task, .task_count = 1,
                    .task_stride = sizeof task, .task_room = sizeof task,
                    .stack_floor = __builtin_frame_address(0)};
    ClunkRequest ending;
    ClunkError error;
    clunk_enter_runtime();
    ClunkOutcome outcome = clunk_run_job(&job, &ending, &error);
    clunk_leave_runtime();
    if (outcome == CLUNK_JOB_DONE)
        printf("result %d after %d calls\n", (int)task.result, calls);
    else
        printf("%s after %d calls\n", outcome == CLUNK_JOB_NOT_READY ? "not ready" : "failed", calls);
}

static void print_traces(void)
{
    bool has_child = waitpid(-1, NULL, WNOHANG) != -1;
    printf("%d signals, %d children, %d drivers\n", child_signals, has_child,
           dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_NOLOAD) != NULL);
}

static void print_costs(void)
{
    ClunkDeviceCosts costs = clunk_device_costs();
    printf("costs %g %g %g %g\n", costs.open_ms, costs.job_ms, costs.bytes_per_ms_in,
           costs.bytes_per_ms_out);
}

// The child takes the remaining steps first.
static void split(void)
{
    int status;
    fflush(stdout);
    if (fork() > 0 && wait(&status) > 0)
        printf("child ended with %d\n", status);
}

int take_steps(char **step)
{
    for (; *step; step++) {
        if (!strcmp(*step, "grind"))
            entry = &clunk_entry_grind;
        else if (!strcmp(*step, "one-worker"))
            clunk_set_parameter("nworkers", "1");
        else if (!strcmp(*step, "state"))
            print_state();
        else if (!strcmp(*step, "build"))
            clunk_start_building(entry, 0);
        else if (!strcmp(*step, "open"))
            clunk_start_opening(entry);
        else if (!strcmp(*step, "await"))
            await_change();
        else if (!strcmp(*step, "job"))
            run_job();
        else if (!strcmp(*step, "costs"))
            print_costs();
        else if (!strcmp(*step, "watch"))
            signal(SIGCHLD, count_signal);
        else if (!strcmp(*step, "adopt"))
            prctl(PR_SET_CHILD_SUBREAPER, 1);
        else if (!strcmp(*step, "traces"))
            print_traces();
        else if (!strcmp(*step, "fork"))
            split();
        else
            return 2;
    }
    return 0;
}

int main(int argc, char **argv)
{
    return argc < 2 || take_steps(argv + 1);
}
