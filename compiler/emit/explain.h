// --explain
#pragma once

#include "ir/ir.h"

// For each spawning function and cilk_for: where it runs and why, what would make it faster, its
// form on a device, and the restrictions that it keeps. The program has been lowered.
void explain_program(FILE *out, const Program *program);
