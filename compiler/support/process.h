// Runs other programs. No shell is involved, so arguments stay text.
#pragma once

#include "support/list.h"

// Runs `command`, searching PATH, and returns whether it exited with status 0. If `output` is not
// NULL it receives the standard output, NUL-terminated. A program that cannot be started or that
// dies of a signal is reported on stderr.
bool run_process(Arena *arena, const TextList *command, char **output, size_t *output_size);

// For this process and those that it starts. The first returns what the second needs.
int mute_standard_error(void);
void restore_standard_error(int kept);
