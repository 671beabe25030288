// --explain
#pragma once

#include "ir/ir.h"

// For each spawning function and cilk_for: where it runs and why, the restrictions that it keeps,
// and the size of its frame.
void explain_program(FILE *out, const Program *program);
