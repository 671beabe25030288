// Tells a long strand from a thread that had to wait for a core.
#pragma once

// Call this when a job starts, so that earlier waits are left out.
void clunk_forget_preemptions(double now_ms);

// How long this thread has been kept from running since either call. Takes system calls.
double clunk_preempted_ms(double now_ms);
