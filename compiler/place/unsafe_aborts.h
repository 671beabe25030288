// An aborted task stops at a spawn or a sync, and would never release a lock that it holds there.
#pragma once

#include "ir/ir.h"

// Gives the trait CLUNK_ABORTS to the functions whose children can safely be aborted. In the
// others `abort` does nothing, as in the serial elision. Needs the functions' callees.
void check_aborts(Program *program);
