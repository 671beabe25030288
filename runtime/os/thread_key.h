// A key whose destructor runs as each thread ends, and which is created when it is first needed.
#pragma once

#include <pthread.h>
#include <stdbool.h>

typedef struct {
    pthread_once_t once;
    pthread_key_t key;
    bool exists;
} ClunkThreadKey;
