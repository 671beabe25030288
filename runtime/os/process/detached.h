// Starts a process that the program cannot notice. It holds none of the program's descriptors, is
// in none of its process groups, sends it no SIGCHLD and is hidden from its calls of wait. Starting
// it copies no page tables, so the size of the program does not matter.
#pragma once

#include <sched.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/uio.h>

// Where the process finds its lock.
enum { CLUNK_DETACHED_LOCK = 3 };

typedef struct {
    const char *name;
    struct iovec executable;   // The bytes of its file.
    const struct iovec *input; // The parts of its standard input. Its output is discarded.
    size_t input_count;
    char *const *environment;
    const char *lock_path;  // It holds an flock on this file from the start.
    atomic_bool *has_begun; // Set once the program's exit could no longer prevent the start.
} ClunkDetached;

typedef enum {
    CLUNK_DETACHED_STARTED,
    CLUNK_DETACHED_LOCKED_OUT, // Another process has the lock.
    CLUNK_DETACHED_FAILED,
} ClunkDetachment;

// For a thread of the runtime's, which has signals blocked. If the program adopts orphans, as a
// container's first process does, this returns only once the process has ended.
ClunkDetachment clunk_start_detached(const ClunkDetached *process);

// For other go-betweens. ThreadSanitizer takes a call of clone by its usual name for a fork.
extern __typeof__(clone) clunk_clone __asm__("__clone");
void clunk_close_all_descriptors(void);
