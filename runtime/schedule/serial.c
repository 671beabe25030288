// On a device, depth is limited only by memory. So that a program does not fail for want of one, a
// recursion runs on a stack far larger than a thread's, whose pages cost nothing until touched.
#include "schedule/serial.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { STACK_BYTES = 1 << 30, GUARD_BYTES = 1 << 20 };

typedef struct {
    const ClunkEntry *entry;
    void *arguments, *result;
} Task;

static __thread Task current;
static _Atomic(void *) spare_stack;

static void run_current(void)
{
    current.entry->clunk_run_on_host(current.arguments, current.result);
}

static void *take_stack(void)
{
    void *stack = atomic_exchange(&spare_stack, NULL);
    if (stack)
        return stack;
    stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED)
        return NULL;
    mprotect(stack, GUARD_BYTES, PROT_NONE);
    return stack;
}

static bool run_on_large_stack(void)
{
    ucontext_t caller, task;
    void *stack = getcontext(&task) == 0 ? take_stack() : NULL;
    if (!stack)
        return false;
    task.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    task.uc_link = &caller;
    makecontext(&task, run_current, 0);
    bool has_run = swapcontext(&caller, &task) == 0;
    void *extra = atomic_exchange(&spare_stack, stack);
    if (extra)
        munmap(extra, STACK_BYTES);
    return has_run;
}

void clunk_run_serially(const ClunkEntry *entry, void *arguments, void *result)
{
    current = (Task){entry, arguments, result};
    bool is_outermost = clunk_on_host++ == 0;
    if (!is_outermost || !(entry->clunk_needs & CLUNK_SPAWNS) || !run_on_large_stack())
        run_current();
    clunk_on_host--;
}
