// The state of this layer, of which the process has one.
//
// Note [Contexts]
//
// Each layer keeps what belongs to the process in one struct, and what belongs to a thread in
// another. The files that own the parts declare them. Contexts are initialised statically, since
// malloc, a signal handler or another library's constructor may come before any code of ours. They
// are exported like the functions, so copies of the runtime that share those share the state too.
#pragma once

#include "support/recorder.h"
#include "support/settings.h"

typedef struct {
    ClunkSettingsCache settings;
    ClunkRecorder recorder;
} ClunkSupport;

extern ClunkSupport clunk_support;
