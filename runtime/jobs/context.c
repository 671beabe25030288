#include "jobs/context.h"

ClunkJobs clunk_jobs = {
    .candidate = {.lock = PTHREAD_MUTEX_INITIALIZER},
    .board = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER},
    .opener = {.turn = PTHREAD_MUTEX_INITIALIZER},
    .statics = {.lock = PTHREAD_MUTEX_INITIALIZER}};
