// Does what a job's tasks have asked of the host: their output, their frees and their exit.
#pragma once

#include "exec/executor.h"

// Replays the requests in order, up to the first that ends the program, which is put in `ending`.
bool clunk_replay(const ClunkRun *run, int program_errno, ClunkRequest *ending, ClunkError *error);

// Separate, since exit handlers may start jobs of their own.
_Noreturn void clunk_end_program(const ClunkRequest *ending);
