// What the runtime does differently in a program that is built with a sanitizer.
#pragma once

#include <stdbool.h>
#include <stddef.h>

void clunk_start_address_sanitizer(void) __asm__("__asan_init") __attribute__((weak));

static inline bool clunk_has_address_sanitizer(void)
{
    return clunk_start_address_sanitizer != NULL;
}
