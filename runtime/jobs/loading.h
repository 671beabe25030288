// Makes a form ready for jobs in this process. These take long, and so are the opener's work.
#pragma once

#include "device/costs.h"
#include "exec/executor.h"

typedef enum { CLUNK_LOADED, CLUNK_LOAD_MISSING, CLUNK_LOAD_FAILED } ClunkLoad;

// Opens the device if need be, obtains the kernels and rehearses them.
ClunkLoad clunk_load_form(ClunkModule *module, ClunkForm form, ClunkEffort effort);

// Obtains the kernels if the cache has them and a job may need them. They are not rehearsed, which
// would take the device's memory for a form that may never run.
void clunk_load_fallback(ClunkModule *module, ClunkForm form);

// For a process that has no builder to do it. The form has been loaded. Leaves `open_ms` alone.
bool clunk_measure_here(ClunkModule *module, ClunkForm form, ClunkDeviceCosts *costs);
