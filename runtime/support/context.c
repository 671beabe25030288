#include "support/context.h"

#include <clunk/thread.h>

ClunkSupport clunk_support = {
    .settings = {.once = PTHREAD_ONCE_INIT},
    .recorder = {.once = PTHREAD_ONCE_INIT, .lock = PTHREAD_MUTEX_INITIALIZER}};

// It lies beneath every layer, as the headers of the emitted code do.
CLUNK_THREAD_LOCAL ClunkThread clunk_thread = {.clunk_wants_tasks = 1};

// For <clunk/workers.h>, which plain C and C++ files include.
extern CLUNK_THREAD_LOCAL unsigned clunk_thread_number __attribute__((alias("clunk_thread")));
_Static_assert(offsetof(ClunkThread, clunk_number) == 0, "the alias names another member");
