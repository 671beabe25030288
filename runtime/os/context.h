// The state of this layer; see Note [Contexts] in support/context.h. The files of interpose/ keep
// their own, since each copy of the runtime has its own place in the chain of definitions.
#pragma once

#include "os/in_runtime.h"
#include "os/memory/address_space.h"
#include "os/memory/alternate_stack.h"
#include "os/memory/stack.h"
#include "os/process/census.h"
#include "os/process/last_thread.h"
#include "os/process/opencl_threads.h"
#include "os/process/outsiders.h"
#include "os/signals/crashes.h"
#include "os/signals/interruptions.h"
#include "os/signals/jumps.h"
#include "os/thread_key.h"

#include <clunk/thread.h>

typedef struct {
    pthread_once_t hooks_once; // For installing the runtime's handlers of fork, exit and signals.
    ClunkHandlerHooks handler_hooks;
    const sigset_t *(*program_mask)(void); // See interpose/children.h.
    void (*before_ending)(void);           // See interpose/endings.h.
    ClunkAddressSpace address_space;
    ClunkTaskStacks task_stacks;
    ClunkThreadKey opencl_stacks, signal_stacks; // They free those of a thread that ends.
    ClunkLibraryJumps jumps;
    ClunkCrashes crashes;
    ClunkLastThread last_thread;
    ClunkOpenclThreads opencl_threads;
    ClunkOutsiders outsiders;
    ClunkThreadCounts census;
    bool has_debugger;
    atomic_bool has_memory_streams, has_conversions, has_generator; // See interpose/streams.h.
} ClunkOs;

typedef struct {
    ClunkRuntimeEntry entry;
    ClunkThreadSignals signals;
    ClunkAlternateStack alternate_stack;
    ClunkKnownStack stack;
    bool explains_overflows;
    bool had_company, may_be_cancelled; // At its last survey of outsiders.
} ClunkOsThread;

extern ClunkOs clunk_os;
extern CLUNK_THREAD_LOCAL ClunkOsThread clunk_os_thread;
