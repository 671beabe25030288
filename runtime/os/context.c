#include "os/context.h"

ClunkOs clunk_os = {.hooks_once = PTHREAD_ONCE_INIT,
                    .opencl_stacks = {.once = PTHREAD_ONCE_INIT},
                    .signal_stacks = {.once = PTHREAD_ONCE_INIT},
                    .opencl_threads = {.lock = PTHREAD_MUTEX_INITIALIZER},
                    .crashes = {.is_ending = ATOMIC_FLAG_INIT}};

CLUNK_THREAD_LOCAL ClunkOsThread clunk_os_thread;
