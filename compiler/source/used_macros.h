// Finds the definitions of macros that a source can do without.
#pragma once

#include "source/readings.h"

// Adds them to `is_dropped`, which is by probed file and then by raw token, and already has the
// skipped text. The other parameters are those of strip_source. Returns the set of names in use.
Map drop_unused_macros(const Readings *readings, bool **is_dropped, const TextList *command_macros,
                       FileSupplier supplier);
