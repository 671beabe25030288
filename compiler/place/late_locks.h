// In the serial elision a child has finished before its parent goes on to take a lock. If the
// parent kept that lock until the sync, a parallel child that needs it would wait for ever.
#pragma once

#include "ir/ir.h"

// Makes such spawns plain calls, and gives their functions an obstacle. Needs the functions'
// callees.
void check_late_locks(Program *program);
