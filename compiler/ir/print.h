// The IR as text, for --dump-ir and for tests. ir/parse.h reads it back.
#pragma once

#include "ir/ir.h"
#include "ir/stage.h"

// Prints the functions that are on the device, or with `shows_host` all that have code, and
// declares what those refer to.
void print_program(FILE *out, const Program *program, IrStage stage, bool shows_host);
