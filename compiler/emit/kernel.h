// Prints the lowered program. Nothing is decided here.
#pragma once

#include "ir/ir.h"

// NAME.cl: the support code from runtime/kernel, then the program's functions. The program must be
// within the scheduler's limits; see find_excess.
const char *emit_kernel(const Program *program, const char *source_name);
