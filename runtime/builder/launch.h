// Starts the builder: a program of its own (builder/main.c) that puts kernels into the cache, and
// may outlive the process that asked for them.
#pragma once

#include "builder/request.h"
#include "os/process/detached.h"

// The present environment, with the settings that bear on a build as the runtime has read them. It
// lasts as long as the process. Returns NULL when out of memory.
char **clunk_builder_environment(void);

// See clunk_start_detached. Starts nothing if the first form is being built already.
ClunkDetachment clunk_launch_builder(const ClunkBuildRequest *request, const ClunkForm *forms,
                                     char *const *environment, atomic_bool *has_begun);
