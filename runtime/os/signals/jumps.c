#include "os/signals/jumps.h"

#include "os/context.h"
#include "support/range.h"
#include "support/symbols.h"

#include <setjmp.h>

static ClunkLibraryJumps *const jumps = &clunk_os.jumps;

static const void *library_of(const void *address)
{
    Dl_info place;
    return dladdr(address, &place) ? place.dli_fbase : NULL;
}

ClunkJumpFunction *clunk_find_jump(const char *name)
{
    __typeof__(clunk_find_jump) *in_next_copy;
    ClunkJumpFunction *next;
    clunk_find_next((void *)&next, name);
    bool is_runtimes = clunk_find_next((void *)&in_next_copy, __func__) &&
                       library_of(clunk_pointer((uintptr_t)in_next_copy)) ==
                           library_of(clunk_pointer((uintptr_t)next));
    return is_runtimes ? in_next_copy(name) : next;
}

// In glibc, all the unchecked ones are one function.
void clunk_find_jumps(void)
{
    if (jumps->plain)
        return;
    jumps->checked = clunk_find_jump("__longjmp_chk");
    jumps->plain = clunk_find_jump("siglongjmp");
}

ClunkJumpFunction *clunk_library_jump(bool is_checked)
{
    clunk_find_jumps();
    return is_checked ? jumps->checked : jumps->plain;
}

_Noreturn void clunk_jump_unseen(void *place)
{
    clunk_library_jump(false)(place, 1);
    __builtin_unreachable();
}

// glibc saves it mangled with a guard.
uintptr_t clunk_jump_target(const void *place)
{
#ifdef __x86_64__
    uintptr_t mangled = ((const uintptr_t *)place)[6], guard;
    __asm__("mov %%fs:0x30, %0" : "=r"(guard));
    return (mangled >> 17 | mangled << 47) ^ guard;
#elif defined __aarch64__
    // This guard is private to glibc, but shows in a place whose stack pointer is known.
    enum { STACK_WORD = 13 };
    sigjmp_buf own;
    uintptr_t stack;
    (void)sigsetjmp(own, false);
    __asm__ volatile("mov %0, sp" : "=r"(stack));
    return ((const uintptr_t *)place)[STACK_WORD] ^ own->__jmpbuf[STACK_WORD] ^ stack;
#else
    (void)place;
    return 0;
#endif
}
