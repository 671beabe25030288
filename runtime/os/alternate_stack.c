#include "os/alternate_stack.h"

#include "os/stack.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

enum { SHARE_BYTES = 1 << 30, MAX_SHARES = 4, GUARD_BYTES = 1 << 20, SHALLOW_BYTES = 2 << 20 };
// A pointer to the very end of a mapping would bring its neighbour into an image.
enum { TOP_MARGIN = 64 };

static _Atomic(char *) spare;

// An endless recursion is to fail before it has taken all memory.
static size_t stack_bytes(void)
{
    static atomic_size_t bytes;
    if (!bytes) {
        size_t shares = (size_t)sysconf(_SC_PHYS_PAGES) / 4 * (size_t)getpagesize() / SHARE_BYTES;
        bytes = (shares < 1 ? 1 : shares < MAX_SHARES ? shares : MAX_SHARES) * SHARE_BYTES;
    }
    return bytes;
}

static char *map_stack(void)
{
    int program_errno = errno;
    char *stack = mmap(NULL, stack_bytes(), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (stack != MAP_FAILED) {
        mprotect(stack, GUARD_BYTES, PROT_NONE);
        // Page faults are most of what a very deep recursion costs.
        madvise(stack, stack_bytes() - SHALLOW_BYTES, MADV_HUGEPAGE);
    }
    errno = program_errno;
    return stack == MAP_FAILED ? NULL : stack;
}

#ifdef __x86_64__

// swapcontext makes system calls, which take longer than a small job.
void clunk_call_on_stack(void *argument, void (*function)(void *), char *bottom, size_t size);
__asm__(".pushsection .text\n"
        ".globl clunk_call_on_stack\n"
        ".hidden clunk_call_on_stack\n"
        ".type clunk_call_on_stack, @function\n"
        "clunk_call_on_stack:\n"
        ".cfi_startproc\n"
        "push %rbp\n"
        ".cfi_def_cfa_offset 16\n"
        ".cfi_offset %rbp, -16\n"
        "mov %rsp, %rbp\n"
        ".cfi_def_cfa_register %rbp\n"
        "lea (%rdx, %rcx), %rsp\n"
        "call *%rsi\n"
        "leave\n"
        ".cfi_def_cfa %rsp, 8\n"
        "ret\n"
        ".cfi_endproc\n"
        ".size clunk_call_on_stack, . - clunk_call_on_stack\n"
        ".popsection");

#else

static _Thread_local void (*started_function)(void *), *started_argument;

static void start_function(void)
{
    started_function(started_argument);
}

static void clunk_call_on_stack(void *argument, void (*function)(void *), char *bottom, size_t size)
{
    ucontext_t caller, callee;
    getcontext(&callee);
    callee.uc_stack = (stack_t){.ss_sp = bottom, .ss_size = size};
    callee.uc_link = &caller;
    started_function = function;
    started_argument = argument;
    makecontext(&callee, start_function, 0);
    swapcontext(&caller, &callee);
}

#endif

void clunk_run_on_alternate_stack(void (*function)(void *), void *argument)
{
    uintptr_t outer_floor;
    char *stack = NULL;
    if (clunk_range_size(clunk_stack_alternate(&outer_floor)) == 0 &&
        !(stack = atomic_exchange(&spare, NULL)))
        stack = map_stack();
    if (!stack) {
        function(argument);
        return;
    }
    size_t size = stack_bytes() - TOP_MARGIN;
    clunk_stack_set_alternate(clunk_range(stack, size), (uintptr_t)__builtin_frame_address(0));
    clunk_call_on_stack(argument, function, stack, size);
    clunk_stack_set_alternate((ClunkRange){0}, 0);
    char *extra = atomic_exchange(&spare, stack);
    if (extra)
        munmap(extra, stack_bytes());
}
