// A stream's lock, and a recursive or error-checking mutex, belong to the thread that has taken
// them. In the serial elision a child may take them again, so while its parent holds one, the child
// has to run on the same thread.
#pragma once

#include <clunk/host.h>

// CLUNK_USES_MUTEXES and CLUNK_USES_STREAMS, for the kinds of such locks that this thread holds.
// Tasks with one of these traits stay on it.
extern CLUNK_THREAD_LOCAL unsigned clunk_owned_locks;
