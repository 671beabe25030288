// Follows the addresses of a task's variables through it and the functions that it calls.
#pragma once

#include "ir/ir.h"

// A place where such an address may reach a child: as an argument, or by being stored through a
// pointer. A zeroed location if there is none.
Location find_escape_of_local(const Program *program, Function *task);
