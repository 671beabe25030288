// On a device, depth is limited only by memory. So that a program does not fail for want of one, a
// recursion on the host runs on a stack far larger than a thread's, whose pages cost nothing until
// they are touched.
#pragma once

// Calls the function where it stands if the thread is on that stack already, or there is none.
void clunk_run_on_alternate_stack(void (*function)(void *), void *argument);
