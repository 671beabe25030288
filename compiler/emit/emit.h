// Prints the lowered program. Nothing is decided here.
#pragma once

#include "ir/ir.h"

// NAME.cl: the support code from runtime/kernel, then the program's functions. Returns NULL after
// reporting that the program exceeds a limit of the scheduler's.
const char *emit_kernel(const Program *program, Diagnostics *diagnostics, const char *source_name);

// The same for --schedule=levels.
const char *emit_levels_kernel(const Program *program, const char *source_name);
