// A process whose main thread has called pthread_exit ends with its last thread. The OpenCL
// driver's threads never end, so one of ours then waits for the program's, and exits for them.
#pragma once

#include <signal.h>
#include <stdatomic.h>

typedef struct {
    atomic_uint events; // Our thread starts once both have happened.
    sigset_t main_mask; // The exit handlers run with it.
} ClunkLastThread;

// Called as the runtime is loaded. Only on the main thread can it arrange to be told of its end.
void clunk_watch_main_thread(void);

// Called from within the runtime, before it or the OpenCL driver starts a thread that may never
// end.
void clunk_note_lasting_threads(void);
