#include "os/signals/jumps.h"

#include "os/context.h"
#include "support/symbols.h"

static ClunkLibraryJumps *const jumps = &clunk_os.jumps;

// In glibc, all the unchecked ones are one function.
void clunk_find_jumps(void)
{
    if (jumps->plain)
        return;
    clunk_find_next((void *)&jumps->checked, "__longjmp_chk");
    clunk_find_next((void *)&jumps->plain, "siglongjmp");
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

// glibc saves it as the seventh word, mangled with a guard from the thread's control block.
uintptr_t clunk_jump_target(const void *place)
{
#ifdef __x86_64__
    uintptr_t mangled = ((const uintptr_t *)place)[6], guard;
    __asm__("mov %%fs:0x30, %0" : "=r"(guard));
    return (mangled >> 17 | mangled << 47) ^ guard;
#else
    (void)place;
    return 0;
#endif
}
