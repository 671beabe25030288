// The C library's longjmp and its relatives, which the runtime stands in front of.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// <setjmp.h> may rename these functions, so it is left out.
typedef void ClunkJumpFunction(void *place, int value);

typedef struct {
    ClunkJumpFunction *plain, *checked;
} ClunkLibraryJumps;

// Looks past other copies of the runtime, which would take our own jumps for the program's.
ClunkJumpFunction *clunk_find_jump(const char *name);

// Finds them, which a signal handler could not do safely.
void clunk_find_jumps(void);
ClunkJumpFunction *clunk_library_jump(bool is_checked);

// For the runtime's own jumps, to a place that sigsetjmp has saved.
_Noreturn void clunk_jump_unseen(void *place);

// The stack pointer that the place restores, or 0 if that cannot be told.
uintptr_t clunk_jump_target(const void *place);
