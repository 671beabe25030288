// Lets a thread call the OpenCL driver without a trace in the program's state.
#pragma once

// Calls the function within the runtime, with room on its stack. Afterwards
// the thread's floating-point flags and the process's signal handlers are as before.
void clunk_use_opencl(void (*function)(void *), void *argument);
