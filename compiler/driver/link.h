// Links as cc would. If that has taken in tasks that need other files, finishes them and links
// again with their new objects.
#pragma once

#include "driver/unit.h"

// `units` are the sources on the command line, already compiled if they have Cilk. Those of the
// linked objects are added. Returns false once errors have been reported.
bool link_program(const Driver *driver, UnitList *units);

// For the serial elision, with or without a tool.
bool link_serial_program(const Driver *driver, UnitList *units);
