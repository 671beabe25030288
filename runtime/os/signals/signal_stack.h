// A handler cannot run on a stack that has overflowed, so a thread that runs tasks has another.
#pragma once

// Gives this thread one until it ends. Does nothing if it has one, or there is no memory.
void clunk_provide_signal_stack(void);
