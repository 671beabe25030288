// Which functions may hold a lock while other tasks get their worker. The results are for each
// function by index.
#pragma once

#include "ir/ir.h"

// A spawn, a sync or a call that leads to one, at which it may hold one of the library's locks; or
// NULL.
const Instruction **find_spawns_under_locks(const Program *program);

// Whether it may spin on a lock of the program's own making, whose release cannot be recognised.
bool *find_own_lock_takers(const Program *program);
