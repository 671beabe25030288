// While an OpenCL driver starts up or compiles, it needs a large stack, may change its thread's
// state, and starts threads that inherit that state. So that work is not done on a thread of the
// program's.
#pragma once

// Calls the function on a thread of the runtime's, which blocks signals, and waits for it.
void clunk_run_on_opencl_thread(void (*function)(void *), void *argument);

// Says that the calling thread may do such work itself.
void clunk_become_opencl_thread(void);
