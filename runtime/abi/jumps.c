#include "abi/jumps.h"

#include "os/crashes.h"
#include "os/threads.h"
#include "policy/trial.h"
#include "support/symbols.h"

// <setjmp.h> may rename these functions, so it is left out.
typedef void Jump(void *place, int value);

static Jump *next_jump, *next_checked_jump;

// In glibc, all the unchecked ones are one function.
void clunk_find_jumps(void)
{
    clunk_find_next((void *)&next_jump, "siglongjmp");
    clunk_find_next((void *)&next_checked_jump, "__longjmp_chk");
}

// Nothing tells where the jump will land, so all this is harmless to one that stays within a task.
static void prepare_to_jump(void)
{
    if (clunk_thread_is_in_runtime())
        clunk_end_at_once("a signal handler jumped out of a job; let it set a flag instead, or run "
                          "with CLUNK_DEVICE=host");
    clunk_settle();
    clunk_abandon_trial();
    clunk_host_loop = NULL;
    if (!next_jump)
        clunk_find_jumps();
}

static void own_jump(void *place, int value)
{
    prepare_to_jump();
    next_jump(place, value);
}

static void own_checked_jump(void *place, int value)
{
    prepare_to_jump();
    next_checked_jump(place, value);
}

// Hidden, since the driver's jumps are its own affair. Weak, so that a sanitizer may have its own.
#define STAND_IN(function) __attribute__((weak, visibility("hidden"), alias(#function)))
Jump clunk_longjmp __asm__("longjmp") STAND_IN(own_jump);
Jump clunk_bsd_longjmp __asm__("_longjmp") STAND_IN(own_jump);
Jump clunk_siglongjmp __asm__("siglongjmp") STAND_IN(own_jump);
Jump clunk_longjmp_chk __asm__("__longjmp_chk") STAND_IN(own_checked_jump);
