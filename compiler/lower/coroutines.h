#pragma once

#include "ir/ir.h"

// Whether other work may run on the work-item before the instruction is over. Needs
// find_coroutines.
bool may_suspend(const Instruction *instruction);
