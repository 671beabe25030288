// The linker sends calls of some library functions to the detector's __wrap_NAME, and those of
// __real_NAME to the library. CMakeLists.txt lists them. The detector's own calls must not be
// checked, so it makes them by the second name.
#pragma once

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define REAL(name) extern __typeof__(name) real_##name __asm__("__real_" #name)

// Starts the definition of a wrapper. A function that this C library lacks is never called.
#define WRAPPER(result, name, ...) \
    extern result real_##name(__VA_ARGS__) __asm__("__real_" #name) __attribute__((weak)); \
    result wrap_##name(__VA_ARGS__) __asm__("__wrap_" #name); \
    result wrap_##name(__VA_ARGS__)

// The place in the program that has called the running hook.
#define CALLER ((uintptr_t)__builtin_return_address(0))

REAL(memcpy);
REAL(memset);
REAL(mmap);
REAL(pthread_mutex_lock);
REAL(pthread_mutex_unlock);
REAL(pthread_once);
REAL(_exit);
