#include "policy/serial.h"

#include "os/alternate_stack.h"

#include <limits.h>

CLUNK_THREAD_LOCAL long clunk_countdown;
static CLUNK_THREAD_LOCAL unsigned depth;

typedef struct {
    const ClunkEntry *entry;
    void *arguments, *result;
} Task;

static void run_task(void *argument)
{
    const Task *task = argument;
    task->entry->clunk_run_on_host(task->arguments, task->result);
}

void clunk_run_serially(const ClunkEntry *entry, void *arguments, void *result)
{
    Task task = {entry, arguments, result};
    long countdown = clunk_countdown;
    clunk_countdown = LONG_MAX;
    clunk_on_host++;
    if (depth++ == 0 && entry->clunk_needs & CLUNK_SPAWNS)
        clunk_run_on_alternate_stack(run_task, &task);
    else
        run_task(&task);
    depth--;
    clunk_on_host--;
    clunk_countdown = countdown;
}

bool clunk_is_serial(void)
{
    return depth > 0;
}
