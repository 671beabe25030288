// What the runtime does differently in a program that is built with a sanitizer.
#pragma once

#include <stdbool.h>
#include <stddef.h>

void clunk_start_address_sanitizer(void) __asm__("__asan_init") __attribute__((weak));

static inline bool clunk_has_address_sanitizer(void)
{
    return clunk_start_address_sanitizer != NULL;
}

// Whether the user relies on it to check the tasks. Where the runtime itself is built with it, it
// is there to check the runtime, on its way to a device too.
static inline bool clunk_tasks_are_sanitized(void)
{
#ifdef __SANITIZE_ADDRESS__
    return false;
#else
    return clunk_has_address_sanitizer();
#endif
}
