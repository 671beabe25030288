// Runs a task's serial elision on the host, with all that it spawns.
#pragma once

#include <clunk/runtime.h>
#include <stdbool.h>

void clunk_run_serially(const ClunkEntry *entry, void *arguments, void *result);

// Whether this thread is inside that.
bool clunk_is_serial(void);
