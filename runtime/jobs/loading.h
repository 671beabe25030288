// Makes a form ready for jobs in this process. These take long, and so are the opener's work.
#pragma once

#include "exec/executor.h"

typedef enum { CLUNK_LOADED, CLUNK_LOAD_MISSING, CLUNK_LOAD_FAILED } ClunkLoad;

// Opens the device if need be, takes the kernels from the cache and rehearses them.
ClunkLoad clunk_load_form(ClunkModule *module, ClunkForm form);

// Obtains the kernels if the cache has them and a job may need them. They are not rehearsed, which
// would take the device's memory for a form that may never run.
void clunk_load_fallback(ClunkModule *module, ClunkForm form);
