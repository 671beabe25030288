// The main thread's stack, for code that recurses as deep as its input nests.
#pragma once

#include <stdbool.h>

// Returns whether it can now grow to 100 MiB.
bool enlarge_stack(void);

// Makes its overflow an error with status 1. Other faults go to the handler that was in place.
void catch_stack_overflow(void);
