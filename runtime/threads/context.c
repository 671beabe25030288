#include "threads/context.h"

ClunkScheduler clunk_scheduler = {
    .roots = {.once = PTHREAD_ONCE_INIT, .lock = PTHREAD_MUTEX_INITIALIZER},
    .pool = {.resizing = PTHREAD_MUTEX_INITIALIZER}};
