// Runs a task's serial elision on the host.
#pragma once

#include <clunk/runtime.h>

void clunk_run_serially(const ClunkEntry *entry, void *arguments, void *result);
